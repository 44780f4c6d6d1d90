"""A table or a query as a source of pages."""

import asyncio
import re
import threading
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from qsync_tui.basics.clock import Clock
from qsync_tui.basics.secrets import VARIABLE, Masker
from qsync_tui.config import templates
from qsync_tui.config.settings import Strategy
from qsync_tui.config.template_language import ZONE, Moment, RenderError
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.connectors.databases.address import Address
from qsync_tui.connectors.databases.drivers import DRIVERS
from qsync_tui.connectors.databases.lexicons import Slots, Statement
from qsync_tui.connectors.databases.logins import Account
from qsync_tui.connectors.databases.time_forms import Form, usual_form
from qsync_tui.connectors.databases.visit import Visit
from qsync_tui.connectors.source import Page, Position, Source, Stream
from qsync_tui.connectors.window_variables import time_variables
from qsync_tui.grammars.spans import BEGINNING, Span
from qsync_tui.grammars.times import FURTHEST_ZONES, PLAUSIBLY_AHEAD, SECOND, local, midnight, next_midnight
from qsync_tui.store.queries import text_of
from qsync_tui.wording.sentences.database_sentences import Sql
from qsync_tui.wording.sentences.vendor_sentences import Remedy

_BOUND = rf"\{{\{{(?:(?!\}}\}}).)*\}}\}}|{VARIABLE.pattern.replace('(', '(?:')}"
_VALUE = re.compile(rf"'({_BOUND})'|({_BOUND})", re.DOTALL)  # quotes around a value are a habit from text templates


@dataclass(frozen=True)
class Access:
    """What a strategy's connection gives it."""

    address: Address
    account: Account
    timeout: int
    surroundings: dict[str, Any]
    mask: Masker


class DatabaseSource(Source):
    def __init__(self, access: Access, strategy: Strategy, start: int, clock: Clock):
        super().__init__(str(access.address))
        self.access = access
        self.strategy = strategy
        self.start = start
        self.clock = clock
        self.driver = DRIVERS[access.address.scheme]
        self.module = self.driver.load(access.address.scheme)
        self.errors = (self.module.Error, OSError, TypeError, ValueError, OverflowError)
        self.form: Form | None = None  # of a table's times, once some have been seen

    def listing(self, variables: Mapping[str, Any], *, deletions: bool = False) -> "DatabaseListing":
        return DatabaseListing(self, self.strategy.query, variables)

    async def look_up(self, key: str, variables: Mapping[str, Any]) -> Page:
        assert self.strategy.lookup
        listing = DatabaseListing(self, self.strategy.lookup.query, {**variables, "KEY": key}, counts=False)
        try:
            return await listing.page(None, Position(0))
        finally:
            await listing.aclose()

    def primary_key(self) -> list[str]:
        """The table's, by the database's own catalog. A view has none."""
        visit = self.new_visit()
        try:
            visit.open(self.log_in)
            return visit.primary_key(self.strategy.table or "")
        except self.errors:  # an account may have no right to the catalog
            return []
        finally:
            visit.close()

    def log_in(self) -> Any:
        return self.access.account.log_in(self._connect)

    def _connect(self) -> Any:
        try:
            return self.driver.connect(self.module, self.access.address)
        except self.errors as error:
            said = Sql.failed(self.address, error)
            if self.driver.refuses_login(error):
                raise CallFailed(Fault.LOCKED_OUT, Remedy.after(said, Remedy.login_by_hand())) from None
            raise CallFailed(Fault.UNSENT, said) from None

    def new_visit(self) -> Visit:
        """Its session is in the connection's zone, which times with no offset are in."""
        zone = self.access.surroundings[ZONE]
        offset = local(self.clock.now(), zone).isoformat()[-6:]
        session = {"zone": str(zone), "offset": offset, "seconds": self.access.timeout // SECOND + 1}
        return Visit(self.driver, self.module, self.access.address, session)


class DatabaseListing(Stream):
    def __init__(
        self, source: DatabaseSource, query: str | None, variables: Mapping[str, Any], *, counts: bool = True
    ) -> None:
        self._source = source
        self._query = query
        self._counts = counts
        self._variables = source.access.surroundings | dict(variables)
        self._visit: Visit | None = None

    def describe(self, asked: Span | None, position: Position) -> str:
        return self._source.access.mask(self._query or text_of("databases.table", **self._names))

    def read(self, asked: Span | None) -> Generator[Page, None, None]:
        self._visit = self._source.new_visit()
        return self._read(self._visit, asked)

    async def aclose(self) -> None:
        """A read that is waiting is left to end on its own thread, so that no server can hold up a cancelled job."""
        if self._visit and self._pages and self._reading and not self._reading.done():
            self._visit.cancel()
            self._reading.add_done_callback(partial(_close_later, self._pages))
            self._pages = None
            self._reading = None
        await super().aclose()

    def _read(self, visit: Visit, asked: Span | None) -> Generator[Page, None, None]:
        source = self._source
        source.traffic.requests += 1
        try:
            visit.open(source.log_in)
            yield from self._pages_of(visit, asked)
        except (CallFailed, RenderError, *source.errors) as error:
            source.traffic.errors += 1
            said = error.said if isinstance(error, CallFailed | RenderError) else Sql.failed(source.address, error)
            raise CallFailed(Fault.REFUSED, said).masked(source.access.mask) from None
        finally:
            visit.close()

    def _pages_of(self, visit: Visit, asked: Span | None) -> Generator[Page, None, None]:
        server_time = visit.server_time()
        select = self._by_days_if_dated(visit, self._query, asked) if self._query else self._of_table(visit, asked)
        counted = visit.count(select) if self._counts else None
        received = 0
        for rows in visit.batches(select, in_bulk=not (self._query and select.values)):
            received += len(rows)
            yield Page(raws=rows, next=True, server_time=server_time)
        # Where a transaction isn't a snapshot, rows may have been deleted since they were counted.
        if counted and received < counted:
            counted = min(counted, visit.count(select) or 0)
        shortfall = None
        if counted:  # which also shows that the server takes the statement inside another
            shortfall = Sql.counts_more(counted, received) if received < counted else visit.lost_characters(select)
        yield Page(server_time=server_time, shortfall=shortfall)

    def _by_days_if_dated(self, visit: Visit, query: str, asked: Span | None) -> Statement:
        """PostgreSQL reads `day < '2026-03-02 10:00'` as `day < '2026-03-02'`, which would leave today's rows out."""
        select, zone = self._of_query(query, asked), self._variables[ZONE]
        if not (asked and visit.holds_days(select, self._time_column)):
            return select
        # A window is asked for with a second to spare, which is no part of the next day.
        end = max(asked.end, next_midnight(asked.end - SECOND - 1, zone))
        return self._of_query(query, Span(max(midnight(asked.start, zone), BEGINNING), end))

    def _of_query(self, query: str, asked: Span | None) -> Statement:
        source, slots = self._source, Slots()
        now = source.clock.now()
        span = asked or Span(BEGINNING, now + FURTHEST_ZONES)
        variables = self._variables | time_variables(source.strategy, span, self._variables[ZONE], now)

        def bind(found: re.Match[str]) -> str:
            value = templates.evaluate(found[1] or found[2], variables)
            if isinstance(value, Decimal) and source.access.address.scheme == "sqlite":  # it has no such type
                return slots(str(value))
            return slots(int(value) if isinstance(value, Moment) else value)

        lexicon = source.driver.lexicon
        return lexicon.bound(lexicon.one_select(_VALUE.sub(bind, query)), slots)

    @property
    def _time_column(self) -> str:
        strategy = self._source.strategy
        return strategy.path_of(strategy.time or "")

    @property
    def _names(self) -> dict[str, str]:
        table, quoted = self._source.strategy.table or "", self._source.driver.lexicon.quoted
        return {"table": quoted(*table.split(".")), "time": quoted(self._time_column)}

    def _of_table(self, visit: Visit, asked: Span | None) -> Statement:
        source, zone = self._source, self._variables[ZONE]
        if asked and not source.form:
            ask = partial(visit.own, "table_times", scheme=source.access.address.scheme, **self._names)
            source.form = usual_form([*visit.column(ask(latest=True)), *visit.column(ask(latest=False))], zone)
        if not (asked and source.form):
            return visit.own("table", **self._names)
        return visit.own(
            "table_window",
            **self._names,
            ranges=source.form.ranges(asked, zone),
            patterns=source.form.patterns,
            plausible=source.form.ranges(Span(BEGINNING, source.clock.now() + PLAUSIBLY_AHEAD), zone),
            with_undated=_holds_first_second(asked, source.start),
        )


def _holds_first_second(asked: Span, start: int) -> bool:
    """Rows that lie in no window come with the history's first second. A window is asked for with a second to spare."""
    first = start - start % SECOND
    return asked.start <= max(first - SECOND, BEGINNING) and asked.end > first + SECOND


def _close_later(pages: Generator[Page, None, None], reading: asyncio.Future[Page]) -> None:
    if not reading.cancelled():
        reading.exception()  # asyncio logs one that nobody has looked at
        threading.Thread(target=pages.close, daemon=True).start()
