"""The SQL in `queries/`. `ledger.state` is the block after `-- name: state` in `ledger.sql`.

A block is a Jinja template for its structure only: values are bound.
"""

import re
from collections.abc import Sequence
from enum import Enum
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from qsync_tui.api.protocol import encode
from qsync_tui.wording.messages import Message

_FOLDER = files("qsync_tui") / "queries"
_PARAMETER = re.compile(r"\$([a-z_]\w*)")
_QUOTED = r"""'[^']*'|"[^"]*\""""
_COMMENT = re.compile(r"(^|\s)-- .*")
_JINJA = re.compile(r"\{[{%#]")
_STATEMENT = re.compile(rf"""(?:{_QUOTED}|[^;'"])+""")

Statement = tuple[str, dict[str, Any]]


@cache
def _blocks(file: str) -> dict[str, str]:
    _, *parts = re.split(r"(?m)^-- name: (\w+)\n", (_FOLDER / f"{file}.sql").read_text("utf-8"))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _source(name: str) -> str:
    file, _, block = name.partition(".")
    return _COMMENT.sub("", _blocks(file)[block] if block else (_FOLDER / f"{file}.sql").read_text("utf-8"))


def pointer(steps: Sequence[str]) -> str:
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps)


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


_TEMPLATES = Environment(loader=FunctionLoader(_source), undefined=StrictUndefined, auto_reload=False)
_TEMPLATES.globals.update(pointer=pointer)
# For the few statements that take no bound values.
_TEMPLATES.filters.update(literal=lambda text: _quoted(text, "'"), identifier=lambda text: _quoted(text, '"'))


def text_of(query: str, /, **values: Any) -> str:
    return _TEMPLATES.get_template(query).render(values).strip()


def statements(query: str, values: dict[str, Any]) -> list[Statement]:
    bound = dict(values)

    def bind(value: Any) -> str:
        bound[label := f"bound_{len(bound)}"] = value
        return f"${label}"

    text = _plain_text(query) or _TEMPLATES.get_template(query).render(values, bind=bind)
    return [(statement, {label: stored(bound[label]) for label in labels}) for statement, labels in _split(text)]


@cache
def _plain_text(query: str) -> str | None:
    """Most blocks have nothing for Jinja to do, and compiling them would slow every start."""
    text = _source(query)
    return None if _JINJA.search(text) else text


def stored(value: Any) -> Any:
    if isinstance(value, Message):
        return encode(value).decode()
    return value.value if isinstance(value, Enum) else value


@lru_cache(maxsize=512)
def _split(text: str) -> list[tuple[str, set[str]]]:
    """DuckDB binds values to one statement at a time. Those with none run as one, and wait for Python only once."""
    if not _PARAMETER.search(text):
        return [(text, set())] if text.strip() else []
    pieces = (piece for piece in _STATEMENT.findall(text) if piece.strip())
    return [(piece, set(_PARAMETER.findall(re.sub(_QUOTED, "", piece)))) for piece in pieces]


@cache
def migrations() -> list[str]:
    """In order. The format version is how many of them a database has had."""
    return sorted(f"migrations/{entry.name.removesuffix('.sql')}" for entry in (_FOLDER / "migrations").iterdir())
