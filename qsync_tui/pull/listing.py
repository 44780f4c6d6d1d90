"""One list endpoint: asks for a page, reads its envelope, and writes the page's line for the ledger."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec

from qsync_tui import exact
from qsync_tui.clock import Clock
from qsync_tui.config import templates
from qsync_tui.config.model import request_tree
from qsync_tui.config.settings import Request, Response, Strategy
from qsync_tui.connectors.body import Body, items
from qsync_tui.connectors.call import Call, CallFailed, Fault, build_call
from qsync_tui.connectors.session import Session
from qsync_tui.pull.calendar import Calendar
from qsync_tui.pull.context import Progress
from qsync_tui.pull.rows import Row, Stager
from qsync_tui.spans import Span

Style = Literal["page", "offset", "cursor", "link", "single"]
_TIMES = {"LAST_SYNC_TIME", "CURRENT_TIME", "PERIOD"}
_YES = ("true", "1", "y", "yes")


@dataclass(frozen=True)
class Position:
    size: int
    index: int = 0
    offset: int = 0
    next: Any = None


@dataclass
class Page:
    rows: list[Row] = field(default_factory=list)
    total: int | None = None
    pages: int | None = None
    has_more: bool | None = None
    next: Any = None
    status: int | None = None


class PageLine(msgspec.Struct):
    sequence: int
    pass_: int
    page: int
    asked_from: int | None
    asked_to: int | None
    size: int
    request: str = ""
    status: int | None = None
    served: int | None = None
    total: int | None = None
    repeats: int = 0
    milliseconds: int = 0
    error: str | None = None


@dataclass
class Reading:
    """What all the listings of one window share."""

    session: Session
    stager: Stager
    calendar: Calendar
    clock: Clock
    progress: Progress
    lines: list[PageLine] = field(default_factory=list)
    passes: int = 0


class Listing:
    def __init__(self, reading: Reading, strategy: Strategy, request: Request, response: Response, part: int) -> None:
        self.reading = reading
        self.paging = strategy.paging
        self.response = response
        self._request, self._part = request, part
        self._variables = reading.session.variables | strategy.parts[part]
        self._timeless = _without_times(request) if strategy.window else request
        used = templates.variables_in(request_tree(request))
        self.resizable = "PAGE_SIZE" in used
        styles: dict[Style, object] = {
            "cursor": "NEXT" in used,
            "page": "PAGE" in used,
            "offset": "OFFSET" in used,
            "link": response.next,
        }
        self.style: Style = next((style for style, applies in styles.items() if applies), "single")

    def call(self, asked: Span | None, position: Position) -> Call:
        first, calendar = self.paging.first, self.reading.calendar
        variables = self._variables | {
            "PAGE": position.index + (1 if first is None else first),
            "OFFSET": position.offset + (first or 0),
            "NEXT": position.next,
            "PAGE_SIZE": position.size,
            "CURRENT_TIME": templates.Moment(self.reading.clock.now()),
        }
        if asked:
            # A period is named by its own first and last moment, never by a neighbour's.
            start, end = (asked.start, calendar.after(asked.start) - 1) if calendar.periodic else asked
            variables |= {"LAST_SYNC_TIME": templates.Moment(start), "CURRENT_TIME": templates.Moment(end)}
            variables["PERIOD"] = calendar.period(start) if calendar.periodic else None
        try:
            call = build_call(self._request if asked else self._timeless, variables)
        except templates.RenderError as error:
            raise CallFailed(Fault.REFUSED, self.reading.session.mask(str(error))) from None
        if self.style == "link" and position.next:
            wire = self.reading.session.wire
            return replace(call, path=wire.follow(str(position.next), wire.address(call)), query={})
        return call

    async def page(self, asked: Span | None, position: Position) -> Page:
        reading = self.reading
        start, end = asked or (None, None)
        line = PageLine(len(reading.lines) + 1, reading.passes, position.index + 1, start, end, position.size)
        reading.lines.append(line)
        began = reading.clock.monotonic()
        try:
            call = self.call(asked, position)
            line.request = reading.session.mask(str(call))
            page = await reading.session.call(call, lambda body: self.parse(body, line.sequence))
        except CallFailed as failure:
            line.status, line.error = failure.status, failure.message
            raise
        finally:
            line.milliseconds = reading.clock.monotonic() - began
        line.status, line.served, line.total = page.status, len(page.rows), page.total
        reading.progress.pages += 1
        return page

    def parse(self, body: Body, sequence: int) -> Page:
        response = self.response
        array, raws = row_texts(body, response)
        rows = self.reading.stager.rows(array, raws, sequence, self._part)
        more = body.text(response.has_more)
        following = body.get(response.next)
        return Page(
            rows,
            _count(body.text(response.total)),
            _count(body.text(response.pages)),
            None if more is None else more.lower() in _YES,
            None if following == "" else following,
            body.status,
        )


def row_texts(body: Body, response: Response) -> tuple[bytes | msgspec.Raw, list[msgspec.Raw]]:
    """The reply's list of rows as JSON text, and each row's own text."""
    array = body.raw(response.rows)
    if array is None and not response.absent_is_empty:
        raise CallFailed(Fault.UNCLEAR, f"the reply has no {response.rows} (see response.rows): {body.excerpt}")
    if array is None or array == msgspec.Raw(b"null"):
        return b"[]", []
    if (raws := items(array)) is None:
        raise CallFailed(Fault.UNCLEAR, f"{response.rows} is not a list (see response.rows): {body.excerpt}")
    body.check_nesting(len(raws))
    if response.columns and raws:
        names = body.get(response.columns)
        cells = [items(raw) or [] for raw in raws]
        if not isinstance(names, list) or len(set(map(str, names))) < len(names) or {*map(len, cells)} != {len(names)}:
            raise CallFailed(Fault.UNCLEAR, f"{response.columns} doesn't name each column of the rows once")
        raws = [msgspec.Raw(msgspec.json.encode(dict(zip(map(str, names), row, strict=True)))) for row in cells]
        return msgspec.json.encode(raws), raws
    return array, raws


def _count(text: str | None) -> int | None:
    digits = (text or "").strip().removesuffix(".0").replace(",", "")
    return int(digits) if digits.isdecimal() and len(digits) < 16 else None


def _without_times(request: Request) -> Request:
    def blanked(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: blanked(item) for name, item in value.items()}
        if isinstance(value, list):
            return [blanked(item) for item in value if not _is_time_condition(item)]
        return "{{none}}" if templates.variables_in(value) & _TIMES else value

    parts = {name: blanked(getattr(request, name)) for name in ("query", "body", "form")}
    return request.model_copy(update=parts)


def _is_time_condition(item: Any) -> bool:
    """An item such as {id: from, val: "{{LAST_SYNC_TIME}}"}, which means nothing without its time."""
    return any(templates.variables_in(text) & _TIMES for text in exact.leaves(item).values())
