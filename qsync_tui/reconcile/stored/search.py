"""From what an operator knows (a key, part of one, a field's value) to the keys it could mean."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from qsync_tui.basics import limits
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Side
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.amounts import read_number
from qsync_tui.grammars.field_paths import dig, steps_of
from qsync_tui.reconcile.stored.sides import key_column
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.queries import pointer


class Hit(NamedTuple):
    key: str
    reconciliation: str | None  # None: the row takes part in none
    strategy: str
    hash: int


class Found(Struct):
    key: str | None
    id: str
    hash: int
    document: str | None


def key_hash(key: str) -> int:
    return xxh3_64_intdigest(key.encode(errors="replace"))


def rows_called(
    cursor: Cursor, config: Config, side: Side, text: str, how: str = "key", field: str | None = None
) -> list[Found]:
    column = key_column(config, side) if config.sides_of(side.strategy) else "key"
    plain = unicodedata.normalize("NFKC", text).strip().lstrip("0") or text
    number = read_number(text)
    digits = f"{abs(number):f}".partition(".")[0] if number is not None and abs(number.adjusted()) < 40 else None
    spellings = {
        text,
        exact_json.dumps(text)[1:-1],
        text.encode("unicode_escape").decode(),
        *([digits, f"{int(digits):,}"] if digits else []),
    }
    values = {"text": text, "key_hash": key_hash(text), "pattern": "%" + re.sub(r"([%_\\])", r"\\\1", plain) + "%"}
    values |= {"spellings": sorted(spellings), "pointer": field and pointer(steps_of(field))}
    rows = cursor.rows(
        Found,
        "explain.search",
        strategy=side.strategy,
        key=column,
        how=how,
        most=limits.SEARCH_HITS * 50,
        **values,
    )
    return [row for row in rows if not row.document or _has_value(exact_json.loads(row.document), field, text)]


def search(cursor: Cursor, config: Config, text: str, field: str | None = None) -> list[Hit]:
    """The closest kind of match wins: a key or an id, then part of a key, then any field's value."""
    for how in ("value",) if field else ("key", "part", "value"):
        if hits := _hits(cursor, config, text, how, field):
            return sorted(hits, key=lambda hit: (hit.key != text, hit.key))[: limits.SEARCH_HITS]
    return []


def _hits(cursor: Cursor, config: Config, text: str, how: str, field: str | None) -> list[Hit]:
    hits: dict[tuple[str, str], Hit] = {}
    found: dict[tuple[str, ...], list[Found]] = {}  # reconciliations may share a side
    for name, side in _places(config):
        if (shared := (side.strategy, *side.key)) not in found:
            found[shared] = rows_called(cursor, config, side, text, how, field)
        for row in found[shared]:
            hit = Hit(row.key if row.key and row.key.strip(" ") else row.id, name, side.strategy, row.hash)
            hits.setdefault((hit.key, name or side.strategy), hit)
    return list(hits.values())


def _places(config: Config) -> Iterator[tuple[str | None, Side]]:
    """Each side with its reconciliation's name, and then each strategy that is on no side."""
    for name, pair in config.settings.reconciliations.items():
        yield from ((name, side) for side in pair.sides)
    for name in config.settings.strategies:
        if not config.sides_of(name):
            yield None, Side(strategy=name)


def _has_value(document: Any, path: str | None, text: str) -> bool:
    values = [value or "" for value in exact_json.leaves(dig(document, path) if path else document).values()]
    number = read_number(text)
    return any(
        value == text or (not path and text in value) or (number is not None and read_number(value) == number)
        for value in values
    )
