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
    page.total = _count(body.text(response.total))
    page.pages = _count(body.text(response.pages))
    page.present = _settings_borne_out(page, body, response)
    in_range = _count(body.headers.get("content-range", "").rpartition("/")[2])
    if in_range is not None:
        page.total = max(page.total or 0, in_range)
    if body.status == 206 and in_range is None:
        page.has_more = True
    elif (more := body.text(response.has_more)) is not None:
        page.has_more = is_yes(more)
    following = body.get(response.next)
    page.next = None if following == "" else following
    return page


def _settings_borne_out(page: Page, body: Body, response: Response) -> frozenset[str]:
    found = {
        "rows": bool(page.raws),
        "total": page.total is not None,
        "pages": page.pages is not None,
        "has_more": _is_present(body, response.has_more),
        "next": _is_present(body, response.next),
    }
    return frozenset(name for name, is_there in found.items() if is_there)


def _is_present(body: Body, path: str | None) -> bool:
    return path is not None and (body.get(path) is not None or body.raw(path) is not None)


def _read_rows(page: Page, body: Body, response: Response, key: Sequence[str]) -> None:
    found = body.raw(response.rows)
    if found is None:
        page.stray_list = _list_elsewhere(body, response)
        return
    members = body.level(found)
    raws = _as_rows(found, members, key)
    if raws is None:
        raise CallFailed(Fault.UNCLEAR, Reply.not_a_list(response.rows, body.excerpt))
    body.check_nesting(len(raws))
    if raws and isinstance(response.columns, list):
        raws = _named(raws, response.columns, "response.columns")
    elif raws and isinstance(response.columns, str):
        raws = _named(raws, body.get(response.columns), response.columns)
    is_as_sent = raws is members and not _is_text(found)
    page.array = found if is_as_sent else msgspec.json.encode(raws)
    page.raws = raws


def _list_elsewhere(body: Body, response: Response) -> str | None:
    """For a reply with nothing at `response.rows`. Raises `CallFailed` unless that may mean that there are no rows."""
    in_empty_element = body.is_xml and _is_empty_element(body, response.rows)
    if not (response.absent_is_empty or in_empty_element):
        raise CallFailed(Fault.UNCLEAR, Reply.no_rows(response.rows, body.excerpt))
    return next((path for path, _ in lists_of_objects(body.get(""))), None)


def _is_text(found: msgspec.Raw) -> bool:
    return bytes(memoryview(found)[:1]) == b'"'


def _as_rows(found: msgspec.Raw, members: Any, key: Sequence[str]) -> list[msgspec.Raw] | None:
    if isinstance(members, list):
        return members
    if members in ({}, "") or found == msgspec.Raw(b"null"):
        return []
    if not isinstance(members, dict):
        return None
    if all(map(str.isdecimal, members)):  # PHP writes a list with holes so
        return list(members.values())
    if members.keys().isdisjoint(name for path in key for name in first_names(path)):
        return None
    # It has the key, so it is one row.
    return [msgspec.Raw(msgspec.json.encode(members)) if _is_text(found) else found]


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
