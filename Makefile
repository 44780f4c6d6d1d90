PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: install demo test test-all bench servers

# An editable install isn't compiled, and where Python can't keep its bytecode every command would pay for that.
COMPILE := $(BIN)/python -m compileall -q qsync_tui

install: .venv/.installed
	$(COMPILE)

demo: install
	$(BIN)/qsync demo

test: .venv/.installed-dev servers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(COMPILE)
	$(BIN)/pytest -n 3 --dist loadgroup $(PYTEST)

test-all: PYTEST += --every-variant
test-all: test

bench: .venv/.installed-dev .venv/peers/.installed servers
	$(COMPILE)
	$(BIN)/python -m benchmarks $(BENCH)

# The tests start these on loopback themselves. Off Debian, put `initdb` and `mariadbd` on the PATH.
servers:
	@export PATH="$$PATH:/usr/sbin:$$(echo /usr/lib/postgresql/*/bin | tr ' ' :)"; \
	command -v initdb >/dev/null && command -v mariadbd >/dev/null && command -v my_print_defaults >/dev/null || { \
	  $(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive \
	  apt-get install -y -qq --no-install-recommends postgresql mariadb-server-core mariadb-client-core; }

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.venv/peers/.installed: pyproject.toml | $(BIN)/pip
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet 'pip>=25.1'
	.venv/peers/bin/pip install --quiet --group peers
	touch $@
