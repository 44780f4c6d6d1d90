PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test bench

install: .venv/.installed

demo: install
	$(BIN)/qsync demo

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

bench: install .venv/peers/.installed
	$(BIN)/python -m compileall -q qsync_tui
	$(BIN)/python -m benchmarks $(BENCH)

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
