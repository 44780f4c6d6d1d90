"""A strategy as it would be with some changes, which can be asked for a page. Nothing is saved or staged."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from qsync_tui.config.document import Location, stacked
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Strategy
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.connectors.http.api_listing import ApiListing
from qsync_tui.connectors.registry import read_config
from qsync_tui.connectors.reply_claims import Shape, shape_of
from qsync_tui.connectors.source import Position, Source
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.spans import Span
from qsync_tui.onboarding.reads import rewritten
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.read.likelihoods import likely_paging, likely_rows

_ANSWERS = (Fault.REFUSED, Fault.UNCLEAR, Fault.UNUSABLE)
_OF_NO_PARAMETER = (403, 404, 405)  # other times wouldn't change these


@dataclass(frozen=True)
class Reply:
    body: Body
    path: str  # of its rows, if it has any
    rows: list[Any]

    @cached_property
    def likely(self) -> dict[str, str | None]:
        return likely_paging(self.body, self.path, len(self.rows))

    @property
    def total(self) -> int | None:
        text = self.body.text(self.likely["total"])
        return int(text) if text else None

    @property
    def shape(self) -> Shape:
        return Shape() if self.body.status == 204 else shape_of(self.body.envelope(self.path), self.path, None)


@dataclass(frozen=True)
class Trial:
    config: Config  # with the changes
    name: str
    open: Callable[[Config, str], Source]
    now: int
    changes: dict[str, Any] = field(default_factory=dict)

    @property
    def strategy(self) -> Strategy:
        return self.config.strategy(self.name)

    @property
    def calendar(self) -> Calendar:
        return Calendar.of(self.strategy, self.config.zone_of(self.name))

    @cached_property
    def listing(self) -> ApiListing:
        listing = self.open(self.config, self.name).listing(self.strategy.parts[0])
        assert isinstance(listing, ApiListing)
        return listing

    @property
    def request(self) -> dict[str, Any]:
        return self.strategy.request.tree if self.strategy.request else {}

    def with_strategy(self, **settings: Any) -> "Trial":
        return self._changed({"strategies": {self.name: settings}})

    def with_connection(self, **settings: Any) -> "Trial":
        return self._changed({"connections": {self.strategy.connection: settings}})

    def with_parameters(self, values: dict[Location, str], **settings: Any) -> "Trial":
        """Each by its place in the request, whether it is there yet or not."""
        request = rewritten(self.request, lambda location, old: values.get(location, old))
        changes: dict[str, Any] = {}
        for location, value in values.items():
            changes = stacked(changes, self._change_at(location, value, request))
        return self.with_strategy(request=changes, **settings)

    def _change_at(self, location: Location, value: Any, request: Any) -> Any:
        """A list can only be changed whole."""
        if not location:
            return value
        if isinstance(request, list):
            return request
        return {location[0]: self._change_at(location[1:], value, (request or {}).get(location[0]))}

    def _changed(self, changes: dict[str, Any]) -> "Trial":
        """Raises `UsageError` if the config wouldn't be valid."""
        together = stacked(self.changes, changes)
        return replace(self, config=read_config(self.config.path, together), changes=together)

    async def ask(self, span: Span | None, position: Position | None = None) -> Reply | None:
        """None where the system turns this request down. Raises `CallFailed` where it would turn down any."""
        listing, is_first = self.listing, position is None
        try:
            call = listing.call(span, position or Position(self.strategy.paging.size))
            return await listing.session.call(call, self._reply, may_fail=True)
        except CallFailed as failure:
            if failure.fault not in _ANSWERS or (is_first and failure.status in _OF_NO_PARAMETER):
                raise
        return None

    def _reply(self, body: Body) -> Reply:
        path = self.strategy.response.rows
        if body.status == 204:
            return Reply(body, path, [])
        try:
            rows = [exact_json.loads(raw) for raw in self.listing.parse(body).raws]
        except CallFailed:
            path = likely_rows(body.get("")) or path
            listed = exact_json.opened(body.get(path))
            rows = listed if isinstance(listed, list) else []
        return Reply(body, path, rows)


@dataclass
class Sample:
    """A span that has rows, and its first page."""

    span: Span | None
    reply: Reply
    later_rows: list[Any] = field(default_factory=list)  # of other pages

    @property
    def rows(self) -> list[Any]:
        return list({exact_json.dumps(row): row for row in (*self.later_rows, *self.reply.rows)}.values())
