"""An API as a source of pages."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from qsync_tui.config import templates
from qsync_tui.config.settings import Request, Response, Strategy
from qsync_tui.config.template_language import NOTHING_YET, ZONE, RenderError
from qsync_tui.connectors.body import Body, http_time
from qsync_tui.connectors.call import Call, CallFailed, Fault, build_call
from qsync_tui.connectors.http.envelope import read_page
from qsync_tui.connectors.http.next_page_signs import Onward, onward
from qsync_tui.connectors.http.session import Session
from qsync_tui.connectors.reply_claims import Field, Shape, beside, counts_in, is_good, shape_of
from qsync_tui.connectors.source import Listing, Page, Paging, Position, Source
from qsync_tui.connectors.window_variables import TIMES, time_variables
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.spans import Span
from qsync_tui.wording.sentences.connection_sentences import Reply

_STYLES = {"NEXT": Paging.CURSOR, "LAST_ROW": Paging.CURSOR, "PAGE": Paging.PAGE, "OFFSET": Paging.OFFSET}


class ApiListing(Listing):
    def __init__(
        self, session: Session, strategy: Strategy, request: Request, response: Response, variables: Mapping[str, Any]
    ):
        self.session = session
        self.response = response
        self._strategy = strategy
        self._request = request
        self._variables: dict[str, Any] = {**session.variables, "COLUMNS": response.column_names, **variables}
        self._key = [strategy.path_of(field) for field in strategy.key]
        used = templates.variables_in(request.tree)
        self._by = next((name for name in _STYLES if name in used), None)  # with none, links lead from page to page
        self.paging = _STYLES.get(self._by or "", Paging.CURSOR)
        self.names_pages = self._by is not None
        self._is_lookup = "KEY" in variables
        self.resizable = "PAGE_SIZE" in used
        self.first = int(self.paging is Paging.PAGE) if strategy.paging.first is None else strategy.paging.first
        names = ("total", "pages", "has_more", "next")
        self.paths = {name: path for name in names if (path := getattr(response, name))} | {"rows": response.rows}
        self._built: tuple[object, Call] | None = None

    def call(self, asked: Span | None, position: Position) -> Call:
        if self._built and self._built[0] == (asked, position):  # it was described a moment ago
            return self._built[1]
        times = time_variables(self._strategy, asked, self._variables[ZONE], self.session.clock.now())
        variables = self._variables | times | self._paging_variables(position)
        keeps_times = asked or not self._strategy.window or self._is_lookup
        request = self._request if keeps_times else _without_times(self._request)
        try:
            call = build_call(request, variables)
        except RenderError as error:
            raise CallFailed(Fault.REFUSED, error.said).masked(self.session.mask) from None
        if self._by is None and position.next:
            call = replace(call, path=self.session.wire.follow(str(position.next), call), query={})
        self._built = (asked, position), call
        return call

    def _paging_variables(self, position: Position) -> dict[str, Any]:
        first = self._strategy.paging.first
        return {
            "PAGE": position.index + (1 if first is None else first),
            "OFFSET": position.offset + (first or 0),
            "NEXT": position.next,
            "LAST_ROW": position.next or NOTHING_YET,
            "PAGE_SIZE": position.size,
        }

    def describe(self, asked: Span | None, position: Position) -> str:
        return self.session.mask(str(self.call(asked, position)))

    async def page(self, asked: Span | None, position: Position, *, may_fail: bool = False) -> Page:
        page = await self.session.call(self.call(asked, position), self.parse, may_fail=may_fail)
        if (
            self._by == "LAST_ROW"
            and position.size > 1
            and page.raws
            and exact_json.loads(page.raws[0]) == position.next
        ):
            rest = page.raws[1:]  # the server's "from" includes the row that it was given
            return replace(page, array=msgspec.json.encode(rest), raws=rest, next=page.next if rest else None)
        return page

    def parse(self, body: Body) -> Page:
        if body.status == 202:
            raise CallFailed(Fault.UNCLEAR, Reply.not_ready(body.excerpt), status=202)
        page = Page() if body.status == 204 else self._page_in(body)
        page.status = body.status
        page.server_time = http_time(body.headers.get("date", ""))
        return page

    def _page_in(self, body: Body) -> Page:
        envelope = body.envelope(self.response.rows)
        shape = shape_of(envelope, self.response.rows, self.session.settings.errors)
        if shape.error and not self._is_lookup:  # where it may only mean "not found"
            raise CallFailed(Fault.UNCLEAR, Reply.holds_error(shape.error))
        page = read_page(body, envelope, self.response, self._key)
        fields = beside(envelope, self.response.rows)
        page.shape = shape if page.raws else shape.masked(self.session.mask)
        if page.total is None:
            page.counts = counts_in(fields, body.headers)
        self._find_next(page, fields, body)
        return page

    def _find_next(self, page: Page, fields: list[Field], body: Body) -> None:
        """The one rule for the next page: the last row, else the configured path, else any link that the reply has."""
        if self._by == "LAST_ROW":
            page.next = exact_json.loads(page.raws[-1]) if page.raws else None
        if page.next is not None and self.paging is Paging.CURSOR:
            return
        signs = onward(fields, body.headers)
        if self._by is None and signs.link:
            page.next = signs.link
        elif page.has_more is None and self._says_more(signs, page):
            page.has_more = True

    def _says_more(self, signs: Onward, page: Page) -> bool:
        has_unused_cursor = self._by is None and signs.has_cursor and bool(page.raws)
        return bool(signs.link) or signs.has_more or has_unused_cursor


class ApiSource(Source):
    def __init__(self, session: Session, strategy: Strategy) -> None:
        super().__init__(session.wire.url, session.settings.concurrency, session.traffic)
        self.session = session
        self._strategy = strategy
        self._found: tuple[str, Mapping[str, Any], Shape] | None = None  # the last lookup that brought a row
        self._not_found: list[Shape] = []  # the system's own ways of saying so

    def lanes(self) -> int:
        """Beyond what the rate limit lets through in the time of one reply, more would only wait."""
        latency = self.traffic.milliseconds / max(self.traffic.requests, 1)
        allowed = min(latency * rate.requests / rate.interval for rate in self.session.settings.rate_limit)
        return min(self.concurrency, int(allowed))

    def listing(self, variables: Mapping[str, Any], *, deletions: bool = False) -> ApiListing:
        strategy = self._strategy
        asked = strategy.deletions if deletions and strategy.deletions else strategy
        assert asked.request
        return ApiListing(self.session, strategy, asked.request, asked.response or strategy.response, variables)

    async def look_up(self, key: str, variables: Mapping[str, Any]) -> Page:
        page = await self._ask_for(key, variables)
        shape = page.shape or Shape()
        if page.raws and not shape.error:
            self._found = key, variables, shape
        elif page.raws or not await self._means_not_found(shape, key, variables):
            raise CallFailed(Fault.UNCLEAR, Reply.holds_error(shape)).masked(self.session.mask)
        return page

    async def _means_not_found(self, shape: Shape, key: str, variables: Mapping[str, Any]) -> bool:
        """Many systems say so with an error. It is believed if it comes again after a known key has been found."""
        if not self._found:
            return not shape.error
        known_key, known_variables, good = self._found
        if is_good(shape, {path: [value] for path, value in good.plain_codes.items()}) or shape in self._not_found:
            return True
        if (await self._ask_for(known_key, known_variables)).raws:
            again = await self._ask_for(key, variables)
            if again.shape == shape and not again.raws:
                self._not_found.append(shape)
        return shape in self._not_found

    async def _ask_for(self, key: str, variables: Mapping[str, Any]) -> Page:
        strategy = self._strategy
        assert strategy.lookup and strategy.lookup.request
        response = (strategy.lookup.response or strategy.response).model_copy(update={"absent_is_empty": True})
        listing = ApiListing(self.session, strategy, strategy.lookup.request, response, {**variables, "KEY": key})
        try:
            return await listing.page(None, Position(strategy.paging.size))
        except CallFailed as failure:
            if failure.status != 404:
                raise
        self.traffic.errors -= 1
        return Page()


def _without_times(request: Request) -> Request:
    def blanked(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: blanked(item) for name, item in value.items()}
        if isinstance(value, list):
            # An item such as {id: from, val: "{{LAST_SYNC_TIME}}"} means nothing without its time.
            return [blanked(item) for item in value if not templates.variables_in(item) & TIMES]
        return "{{none}}" if templates.variables_in(value) & TIMES else value

    return request.model_copy(update={name: blanked(getattr(request, name)) for name in ("query", "body", "form")})
