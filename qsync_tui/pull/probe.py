"""`qsync check --probe`: asks for a page, and says what is in it and what the settings should be."""

import re
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any
from urllib.parse import urlsplit

from qsync_tui import exact
from qsync_tui.clock import Clock
from qsync_tui.config.model import Config
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.session import Session
from qsync_tui.pull.calendar import Calendar
from qsync_tui.pull.context import Progress
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.file import documents_of
from qsync_tui.pull.listing import Listing, Position, Reading
from qsync_tui.pull.planning import Order, Planner
from qsync_tui.pull.proof import hours_off
from qsync_tui.pull.rows import Row, Stager
from qsync_tui.spans import Span
from qsync_tui.times import MINUTE, row_time, show_time

_KEY_NAME = re.compile(r"(id|code|no|number|key|号)$", re.IGNORECASE)
_TOTAL_NAME = re.compile(r"total|count", re.IGNORECASE)
_SAMPLE = 200


async def probe(config: Config, name: str, session: Session | None, clock: Clock) -> dict[str, Any]:
    strategy, zone = config.strategy(name), config.zone_of(name)
    report: dict[str, Any] = {
        "name": name,
        "request": strategy.file,
        "rows": 0,
        "fields": {},
        "likely": {},
        "problems": [],
    }
    if session is None or strategy.request is None:
        texts, _ = documents_of(config, name)
        return (
            report | _described([exact.loads(text) for text in texts.head(_SAMPLE)], None, zone) | {"rows": len(texts)}
        )

    if (urlsplit(session.wire.url).hostname or "").endswith(".example.com"):
        return report | {"request": session.wire.url, "problems": ["url: this is a placeholder; fill in your own"]}
    reading = Reading(session, Stager(strategy, zone), Calendar.of(strategy, zone), clock, Progress())
    listing = Listing(reading, strategy, strategy.request, strategy.response, 0)
    planned = Planner(strategy.window, reading.calendar, Coverage(config.start_of(name)), clock.now()).plan(Order())
    windows = [window for window in planned if window.kind != "expired"]
    try:
        for window in dict.fromkeys(windows[:1] + windows[-2:]):  # the later ones only if the first is empty
            asked = None if window.kind == "whole" else reading.calendar.widened(window.span)
            call = listing.call(asked, Position(strategy.paging.size))
            report["request"] = session.mask(f"{call.method} {session.wire.address(call)} {call.body}".strip())
            body = await session.call(call, _parsed)
            report |= _describe_page(listing, body, asked, zone)
            if report["rows"]:
                rows = listing.parse(body, 0).rows if not report["problems"] else []
                report["problems"] += [*_unfit(config, name, rows), *await _zone_problems(listing, asked, rows, zone)]
                break
    except CallFailed as failure:
        report["problems"].append(session.mask(failure.message)[:400])
    report["fields"] = {path: session.mask(value) for path, value in report["fields"].items()}
    report["problems"] = [session.mask(problem)[:400] for problem in report["problems"]]
    return report


def _parsed(body: Body) -> Body:
    body.raw("")
    return body


def _describe_page(listing: Listing, body: Body, asked: Span | None, zone: tzinfo) -> dict[str, Any]:
    reply, problems = body.get(""), []
    lists = dict(_lists_of_objects(reply, ""))
    path = max(lists, key=lambda each: len(lists[each]), default=None)
    try:
        page = listing.parse(body, 0)
        documents = [exact.loads(bytes(row.raw)) for row in page.rows]
        path = listing.response.rows if documents else path
        if listing.response.total and page.total is None and documents:
            problems.append(f"response.total: there is no count at {listing.response.total}")
    except CallFailed as failure:
        documents = lists.get(path or "", [])
        problems.append(failure.message.partition(" (see")[0] + (f"; set response.rows: {path}" if path else ""))
    described = _described(documents, asked, zone)
    totals = [
        name
        for name, value in exact.leaves(reply).items()
        if _TOTAL_NAME.search(name)
        and "page" not in name.rpartition(".")[2].lower()
        and not re.search(r"\.\d+\.", f".{name}")
        if (value or "").isdecimal() and int(value or 0) >= len(documents)
    ]
    described["likely"] = {"rows": path, "total": next(iter(totals), None)} | described["likely"]
    return described | {"rows": len(documents), "problems": problems}


def _lists_of_objects(value: Any, path: str) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield path or ".", value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _lists_of_objects(item, f"{path}.{name}" if path else name)


def _described(documents: list[Any], asked: Span | None, zone: tzinfo) -> dict[str, Any]:
    flat = [exact.leaves(exact.opened(document)) for document in documents]
    paths = dict.fromkeys(path for row in flat for path in row if not re.search(r"\.[1-9]\d*(\.|$)", path))
    columns = {path: [row.get(path) for row in flat] for path in paths}
    times = {
        path: [row_time(value, zone) or 0 for value in values]
        for path, values in columns.items()
        if all(row_time(value, zone) for value in values) and not _KEY_NAME.search(path)
    }
    unique = [
        path
        for path, values in columns.items()
        if all(values) and len(set(values)) == len(values) and path not in times
    ]
    key = min(unique, key=lambda path: (not _KEY_NAME.search(path), "." in path), default=None)
    fits = {path: sum(map(asked.holds, values)) if asked else 0 for path, values in times.items()}
    time = " or ".join(path for path, count in fits.items() if count == max(fits.values())) or None
    fields = {path: next(filter(None, values), "") for path, values in columns.items()}
    return {"fields": fields, "likely": {"key": key, "time": time}}


def _unfit(config: Config, name: str, rows: list[Row]) -> Iterator[str]:
    strategy = config.strategy(name)
    keys = [row.key for row in rows if row.key is not None]
    if rows and not keys:
        yield f"key: no row has {'+'.join(strategy.key)}"
    elif len(set(keys)) * 2 < len(keys):
        yield f"key: {'+'.join(strategy.key)} repeats in most rows, so it doesn't identify one"
    if rows and strategy.time and not any(row.time for row in rows):
        yield f"time: no row has a readable {strategy.time}; check its name, or set time_format"


async def _zone_problems(listing: Listing, asked: Span | None, rows: list[Row], zone: tzinfo) -> list[str]:
    calendar = listing.reading.calendar
    times = sorted(row.time for row in rows if row.time is not None)
    if not asked or not times or calendar.tick > MINUTE or not calendar.has_end:
        return []
    hours = hours_off(Span(times[0], times[-1]), asked)
    if not (hours or calendar.wall_clock):
        return []
    # The first page of a long window hides a shift; a request for one row's own minutes shows it.
    middle = times[len(times) // 2]
    narrow = calendar.widened(Span(middle - 10 * MINUTE, middle + 10 * MINUTE))
    again = sorted(row.time for row in (await listing.page(narrow, Position(listing.paging.size))).rows if row.time)
    if any(map(narrow.holds, again)) or (again and not hours_off(Span(again[0], again[-1]), narrow)):
        return []
    hours = hours_off(Span(again[0], again[-1]), narrow) if again else hours
    what = f"the rows' times are {abs(hours)} hours {'after' if hours > 0 else 'before'} the window asked for"
    otherwise = f"the row of {show_time(middle, zone)} doesn't come when its own time is asked for"
    return [f"{what if hours else otherwise}: a wrong zone. Set the connection's timezone (it is {zone})"]
