"""Reading one row: its staged names, its key, its time and its cells. A row's own bytes never change.

`framing.py` applies these rules to many rows at once.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import polars as pl

from qsync_tui.config import templates
from qsync_tui.config.model import Config
from qsync_tui.config.setting_types import Filter
from qsync_tui.config.template_language import MAPPINGS, ZONE
from qsync_tui.config.templates import Failed
from qsync_tui.connectors.row_batch import members, partial_decoder
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.cells import BETWEEN_ITEMS, UNREADABLE, Reading
from qsync_tui.grammars.composite_keys import joined_keys
from qsync_tui.grammars.field_paths import ABSENT, dig, first_names, steps_of
from qsync_tui.grammars.times import PLACEHOLDERS_END, row_time


def cell_text(value: Any) -> str | None:
    """One text for a value, whether it came bare, in a list of one, or as JSON in a string."""
    if isinstance(value, str):
        value = exact_json.unquoted(value)
    match value:
        case str():
            return value
        case None | []:
            return ""
        case [only]:
            return cell_text(only)
        case Failed(reason):
            return UNREADABLE + reason
        case exact_json.Twice(values):
            return UNREADABLE + " / ".join(map(exact_json.dumps, values))
        case dict() | list():
            return _of_members(value)
    return None if value is ABSENT else exact_json.dumps(value)


def _of_members(value: dict[str, Any] | list[Any]) -> str:
    texts: Any = (
        {n: cell_text(value[n]) for n in sorted(value)} if isinstance(value, dict) else [*map(cell_text, value)]
    )
    members = texts.values() if isinstance(texts, dict) else texts
    return next((text for text in members if text.startswith(UNREADABLE)), None) or exact_json.dumps(texts)


def _texts(values: list[Any]) -> list[str | None]:
    """`cell_text` of each, without a call for each where all are plain text or whole numbers."""
    kinds = set(map(type, values))
    if kinds == {int} or kinds == {exact_json.Number}:
        return list(map(str, values))
    if kinds == {str} and "{" not in (whole := "".join(values)) and "[" not in whole:
        return values
    return [value if type(value) is str and value[:1] not in "{[" else cell_text(value) for value in values]


def _items(value: Any) -> str | None:
    value = exact_json.unquoted(value) if isinstance(value, str) else value
    texts = _texts(value if isinstance(value, list) else [value])
    if unreadable := [text for text in texts if text and text.startswith(UNREADABLE)]:
        return unreadable[0]
    return None if value is ABSENT else BETWEEN_ITEMS.join(filter(None, texts))


def count_of(value: Any) -> str | None:
    """Detail rows as their count. A number is one already."""
    value = exact_json.unquoted(value) if isinstance(value, str) else value
    return str(len(value)) if isinstance(value, list) else "1" if isinstance(value, dict) else cell_text(value)


READERS = {Reading.TEXT: cell_text, Reading.TIME: cell_text, Reading.ITEMS: _items, Reading.COUNT: count_of}


def cell_of(document: Any, field: str, reading: Reading = Reading.TEXT) -> str | None:
    return READERS[reading](_column([document], field)[0])


def keys_in(documents: Sequence[Any], fields: Sequence[str]) -> list[str | None]:
    parts: list[list[Any]] = [_texts(_column(documents, field)) for field in fields]
    if len(parts) == 1 and None not in parts[0] and min(parts[0], default="") >= "!":  # none is blank
        return parts[0]
    return joined_keys([pl.Series(part, dtype=pl.String) for part in parts], len(documents)).to_list()


def passes(conditions: Filter, document: Any) -> bool:
    return all((cell_text(dig(document, field)) or "") in allowed(values) for field, values in conditions.items())


def allowed(values: Iterable[str | None]) -> list[str]:
    """A filter's values as cells hold them. Null and empty are alike, since a CSV can't tell them apart."""
    return [value or "" for value in values]


def _column(documents: Sequence[Any], field: str) -> list[Any]:
    if steps_of(field) == (field,):
        return members(documents, field)
    return [dig(document, field, ABSENT) for document in documents]


class Stager:
    def __init__(self, config: Config, name: str) -> None:
        self.config, self.name = config, name
        self.strategy = strategy = config.strategy(name)
        self.zone = config.zone_of(name)
        self.surroundings = {ZONE: self.zone, MAPPINGS: config.mappings}
        period = strategy.window and strategy.window.period
        self.period_format = {"month": "%Y%m", "day": "%Y%m%d"}.get(period or "")
        self.computed = {name: text for name, text in strategy.fields.items() if templates.is_template(text)}
        self.renamed = {name: path for name, path in strategy.fields.items() if name not in self.computed}
        identifying = [*strategy.key, *filter(None, [strategy.time])]
        self._identifying = partial_decoder(tuple(name for field in identifying for name in first_names(field)))
        self._identified_as_sent = not (strategy.for_each or set(identifying) & strategy.fields.keys())

    def identify(self, array: bytes | msgspec.Raw, variables: Mapping[str, Any]) -> tuple[list[Any], list[Any]]:
        """The keys and the times of a JSON list of rows."""
        if self._identified_as_sent:
            return self._keys_and_times(self._identifying(array))
        return self._keys_and_times([self.document(row, variables) for row in exact_json.loads(array)])

    def _keys_and_times(self, documents: list[Any]) -> tuple[list[Any], list[Any]]:
        keys = keys_in(documents, self.strategy.key)
        values = _column(documents, self.strategy.time) if self.strategy.time else None
        if values is None:
            return keys, [None] * len(documents)
        if {*map(type, values)} == {int} and all(self.time(edge) == edge for edge in (min(values), max(values))):
            return keys, values  # milliseconds already
        texts = _texts(values)
        return keys, list(map({text: self.time(text) for text in set(texts)}.__getitem__, texts))

    def time_of(self, document: Any) -> int | None:
        return self.time(dig(document, self.strategy.time)) if self.strategy.time else None

    def time(self, value: Any) -> int | None:
        value = value if type(value) in (str, int) else cell_text(value)
        instant = row_time(value, self.zone, self.strategy.time_format)
        if instant is None and self.period_format:
            instant = row_time(value, self.zone, self.period_format)
        return instant if instant is not None and instant >= PLACEHOLDERS_END else None

    def document(self, row: Any, variables: Mapping[str, Any]) -> Any:
        """The row as qsync reads it: with its staged names, and the `for_each` values that it doesn't hold itself."""
        if not ((self.strategy.fields or self.strategy.for_each) and isinstance(row, dict)):
            return row
        row = {**variables, **row}
        document = row | {
            name: found for name, path in self.renamed.items() if (found := dig(row, path, ABSENT)) is not ABSENT
        }
        for name, text in self.computed.items():
            document[name] = templates.computed(text, {**document, "ROW": row, **self.surroundings})
        return document
