"""The SQL in `queries/`. A file is a Jinja template for its structure only: every value is bound."""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from qsync_tui import exact

_FOLDER = files("qsync_tui") / "queries"
_PARAMETER = re.compile(r"\$([a-z_]\w*)")
_COMMENT = re.compile(r"(^|\s)-- .*")

Statement = tuple[str, dict[str, Any]]


def _pointer(steps: Sequence[str]) -> str:
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps)


def _pointers(paths: Sequence[str]) -> list[str]:
    """A path with a dot may be one name or several steps; both are read, in that order."""
    return list(dict.fromkeys(_pointer(steps) for path in paths for steps in ((path,), exact.segments(path))))


def _wildcard(path: str) -> str:
    steps = exact.segments(path)
    return "$" + "".join("[*]" if step == exact.EACH else f".{json.dumps(step, ensure_ascii=False)}" for step in steps)


_TEMPLATES = Environment(
    loader=FunctionLoader(lambda name: (_FOLDER / name).read_text("utf-8")), undefined=StrictUndefined
)
_TEMPLATES.globals.update(pointer=_pointer, pointers=_pointers, wildcard=_wildcard, segments=exact.segments)


def statements(name: str, values: dict[str, Any]) -> list[Statement]:
    bound = dict(values)

    def bind(value: Any) -> str:
        bound[label := f"bound_{len(bound)}"] = value
        return f"${label}"

    text = _TEMPLATES.get_template(f"{name}.sql").render(values, bind=bind)
    return [(statement, {label: bound[label] for label in labels}) for statement, labels in _split(text)]


@lru_cache(maxsize=512)
def _split(text: str) -> list[tuple[str, set[str]]]:
    pieces = re.split(r";\s*(?:\n|$)", _COMMENT.sub("", text))
    return [(piece, set(_PARAMETER.findall(piece))) for piece in pieces if piece.strip()]


@cache
def migrations() -> list[str]:
    """In order. The format version is how many of them a database has had."""
    return sorted(f"migrations/{entry.name.removesuffix('.sql')}" for entry in (_FOLDER / "migrations").iterdir())
