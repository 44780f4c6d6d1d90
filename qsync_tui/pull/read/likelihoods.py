"""What a reply's settings look like, by its names and its values. A probe then tries them against the system."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from itertools import combinations
from typing import Any

from qsync_tui.connectors.body import Body
from qsync_tui.connectors.http.envelope import lists_of_objects
from qsync_tui.connectors.http.next_page_signs import FLAG
from qsync_tui.connectors.reply_claims import Field, beside, counts_in, plain_name
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.headings import is_of_key, is_of_money, is_of_time, is_row_number, words_in
from qsync_tui.grammars.times import row_time

Columns = dict[str, list[str | None]]

_CURSOR_NAME = re.compile(r"(end|next)(page)?(cursor|token)|(page|continuation)token|cursor|next(marker)?|after")
_BESIDE_ROWS = re.compile(r"links|errors|warnings|columns|fields|facets|included|sort")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]+")


def likely_rows(reply: Any) -> str | None:
    """The path of its longest list of objects."""
    lists = {path: rows for path, rows in lists_of_objects(reply) if not _BESIDE_ROWS.fullmatch(_last_name(path))}
    path = max(lists, key=lambda each: len(lists[each]), default=None)
    if path and all(isinstance(row, dict) and isinstance(row.get("node"), dict) for row in lists[path]):
        return f"{path}[].node"  # GraphQL wraps each row
    return path


def _last_name(path: str) -> str:
    return plain_name(path.rpartition(".")[2])


def likely_paging(body: Body, rows: str, served: int) -> dict[str, str | None]:
    """The paths of the `total`, and of `next` and `has_more` where the reply has them."""
    fields = beside(body.envelope(rows), rows) if body.status != 204 else []
    counts = [count for count in counts_in(fields, body.headers) if not count.of_pages and count.number >= served]
    largest = max(counts, key=lambda count: (count.number, "total" in count.path.lower()), default=None)
    likely = {"total": largest.path if largest else None}
    for setting, pattern in (("next", _CURSOR_NAME), ("has_more", FLAG)):
        if paths := sorted(_paths_named(pattern, fields), key=lambda path: "next" not in path.lower()):
            likely[setting] = paths[0]
    return likely


def _paths_named(pattern: re.Pattern[str], fields: list[Field]) -> Iterator[str]:
    for field in fields:
        for path, text in exact_json.leaves(field.value, field.path).items():
            if text and pattern.fullmatch(_last_name(path)):
                yield path


def columns_of(documents: Sequence[Any]) -> Columns:
    """Of a list inside a row, only its first item."""
    flat = [exact_json.leaves(exact_json.opened(document)) for document in documents]
    paths = dict.fromkeys(path for row in flat for path in row if not re.search(r"\.[1-9]\d*(\.|$)", path))
    return {path: [row.get(path) for row in flat] for path in paths}


def time_columns(columns: Columns, zone: tzinfo) -> dict[str, list[int]]:
    times = {}
    for path, values in columns.items():
        instants = [instant for value in values if (instant := row_time(value, zone))]
        # A short number may as well be an amount or an id, unless its name says otherwise.
        is_number = any(re.fullmatch(r"[\d.]{1,12}", value or "") for value in values)
        if len(instants) == len(values) and not is_of_key(path) and (is_of_time(path) or not is_number):
            times[path] = instants
    return times


def likely_key(columns: Columns, times: Sequence[str] = ()) -> list[str]:
    """One field that tells the rows apart, or else two. Never a time, an amount or a row's place in the list."""
    usable = [path for path, values in columns.items() if path not in times and _could_identify(path, values)]
    usable.sort(key=lambda path: ("." in path, words_in(path) != ["id"], not is_of_key(path)))
    for fields in (*combinations(usable, 1), *combinations(usable, 2)):
        rows = list(zip(*(columns[path] for path in fields), strict=True))
        if len(set(rows)) == len(rows):
            return list(fields)
    return []


def _could_identify(path: str, values: list[str | None]) -> bool:
    texts = list(filter(None, values))
    if len(texts) < len(values) or ".0" in path or _is_money_or_a_counter(path, texts):
        return False
    if is_of_key(path) or re.search(r"(id|no|code|seq|line)$", path, re.IGNORECASE):
        return not any(re.fullmatch(r"-?\d+\.\d+|true|false", text) for text in texts)
    return all(map(_CODE.fullmatch, texts))


def _is_money_or_a_counter(path: str, texts: list[str]) -> bool:
    if is_of_money(path) and not is_of_key(path):
        return True
    return is_row_number(path) and all(map(str.isdecimal, texts))
