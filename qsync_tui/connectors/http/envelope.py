"""What a reply says: its rows, how many there are, and where the next page is."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from qsync_tui.config.settings import Response
from qsync_tui.connectors.body import Body, items
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.connectors.http.next_page_signs import is_yes
from qsync_tui.connectors.source import Page
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.field_paths import dig, first_names, steps_of
from qsync_tui.wording.sentences.connection_sentences import Reply

_REFUSAL = re.compile("error|fail|denied|expired", re.IGNORECASE)


def read_page(body: Body, envelope: Any, response: Response, key: Sequence[str]) -> Page:
    """`key` tells one row, given as an object, from an object of something else."""
    for path in filter(None, (response.rows, response.total, response.pages, response.has_more, response.next)):
        if isinstance(dig(envelope, path), exact_json.Twice):
            raise CallFailed(Fault.UNUSABLE, Reply.twice(path))
    page = Page()
    _read_rows(page, body, response, key)
    in_range = _count(body.headers.get("content-range", "").rpartition("/")[2])
    page.total, page.pages = _count(body.text(response.total)), _count(body.text(response.pages))
    counts = {"total": page.total, "pages": page.pages}
    present = {name for name, count in counts.items() if count is not None}
    present |= {name for name in ("has_more", "next") if _is_present(body, getattr(response, name))}
    page.present = frozenset(present | ({"rows"} if page.raws else set()))
    page.total = max((count for count in (page.total, in_range) if count is not None), default=None)
    if body.status == 206 and in_range is None:
        page.has_more = True
    elif (more := body.text(response.has_more)) is not None:
        page.has_more = is_yes(more)
    page.next = None if (following := body.get(response.next)) == "" else following
    return page


def _is_present(body: Body, path: str | None) -> bool:
    return path is not None and (body.get(path) is not None or body.raw(path) is not None)


def _read_rows(page: Page, body: Body, response: Response, key: Sequence[str]) -> None:
    found = body.raw(response.rows)
    if found is None:
        in_empty_element = body.is_xml and _is_empty_element(body, response.rows)
        if not (response.absent_is_empty or in_empty_element):
            raise CallFailed(Fault.UNCLEAR, Reply.no_rows(response.rows, body.excerpt))
        page.stray_list = next((path for path, _ in lists_of_objects(body.get(""))), None)
        return
    members = body.level(found)
    raws = _as_rows(found, members, key)
    if raws is None:
        raise CallFailed(Fault.UNCLEAR, Reply.not_a_list(response.rows, body.excerpt))
    body.check_nesting(len(raws))
    if isinstance(response.columns, list) and raws:
        raws = _named(raws, response.columns, "response.columns")
    elif isinstance(response.columns, str) and raws:
        raws = _named(raws, body.get(response.columns), response.columns)
    as_sent = raws is members and not _is_text(found)
    page.array, page.raws = found if as_sent else msgspec.json.encode(raws), raws


def _is_text(found: msgspec.Raw) -> bool:
    return bytes(memoryview(found)[:1]) == b'"'


def _as_rows(found: msgspec.Raw, members: Any, key: Sequence[str]) -> list[msgspec.Raw] | None:
    if isinstance(members, list):
        return members
    if members in ({}, "") or found == msgspec.Raw(b"null"):
        return []
    if not isinstance(members, dict):
        return None
    if all(name.isdecimal() for name in members):  # PHP writes a list with holes so
        return list(members.values())
    is_row = any(name in members for path in key for name in first_names(path))
    return [msgspec.Raw(msgspec.json.encode(members)) if _is_text(found) else found] if is_row else None


def _is_empty_element(body: Body, path: str) -> bool:
    parent = body.raw(".".join(steps_of(path)[:-1]))
    members = None if parent is None else body.level(parent)
    if isinstance(members, dict):
        return all(name.startswith("@") and not _REFUSAL.search(str(body.level(raw))) for name, raw in members.items())
    return parent is not None and not (isinstance(members, list) or (members or "").strip())


def _named(raws: list[msgspec.Raw], names: Any, setting: object) -> list[msgspec.Raw]:
    cells = [items(raw) or [] for raw in raws]
    if not isinstance(names, list) or len(set(map(str, names))) < len(names) or {*map(len, cells)} != {len(names)}:
        raise CallFailed(Fault.UNCLEAR, Reply.bad_columns(setting))
    return [msgspec.Raw(msgspec.json.encode(dict(zip(map(str, names), row, strict=True)))) for row in cells]


def lists_of_objects(value: Any, path: str = "") -> Iterator[tuple[str, list[Any]]]:
    value = exact_json.unquoted(value) if isinstance(value, str) else value
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield path or ".", value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from lists_of_objects(item, f"{path}.{name}" if path else name)


def _count(text: str | None) -> int | None:
    digits = (text or "").strip().removesuffix(".0").replace(",", "")
    return int(digits) if digits.isdecimal() and len(digits) < 16 else None
