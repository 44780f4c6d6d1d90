"""A table or a query as a source of pages."""

import re
from collections.abc import Generator, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from decimal import Decimal
from itertools import chain, starmap
from typing import Any

import msgspec

from qsync_tui.clock import Clock
from qsync_tui.config import templates
from qsync_tui.config.language import ZONE, Moment, RenderError
from qsync_tui.config.settings import Strategy
from qsync_tui.connectors.asking import time_variables
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.connectors.databases.drivers import DRIVERS, Address
from qsync_tui.connectors.source import Page, Position, Source, Stream
from qsync_tui.display.sentences.databases import Sql
from qsync_tui.secrets import VARIABLE, Masker
from qsync_tui.spans import BEGINNING, FOREVER, Span
from qsync_tui.store.queries import text_of
from qsync_tui.times import DAY, FURTHEST_ZONES, PLACEHOLDERS_END, PLAUSIBLY_AHEAD, SECOND, local, row_time

_BATCH = 25_000
_BOUND = rf"\{{\{{(?:(?!\}}\}}).)*\}}\}}|{VARIABLE.pattern.replace('(', '(?:')}"
_VALUE = re.compile(rf"'({_BOUND})'|({_BOUND})", re.DOTALL)  # quotes around a value are a habit from text templates
_NOT_CODE = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_ONE_SELECT = re.compile(r"[\s(]*(select|with|values|table)\b[^;]*[;\s]*", re.IGNORECASE)
_ENCODER = msgspec.json.Encoder(enc_hook=str)


class DatabaseSource(Source):
    def __init__(
        self,
        address: Address,
        strategy: Strategy,
        start: int,
        timeout: int,
        surroundings: dict[str, Any],
        mask: Masker,
        clock: Clock,
    ):
        super().__init__(str(address))
        self.at, self.strategy, self.start, self.timeout = address, strategy, start, timeout
        self.surroundings, self.mask, self.clock = surroundings, mask, clock
        self.driver = DRIVERS[address.scheme]
        self.module = self.driver.load(address.scheme)
        self.latest: Any = None  # a value of a table's time column, which shows how its times are written

    def listing(self, variables: Mapping[str, Any], *, deletions: bool = False) -> "DatabaseListing":
        return DatabaseListing(self, self.strategy.query, variables)

    async def look_up(self, key: str, variables: Mapping[str, Any]) -> Page:
        assert self.strategy.lookup
        listing = DatabaseListing(self, self.strategy.lookup.query, {**variables, "KEY": key})
        try:
            return await listing.page(None, Position(0))
        finally:
            await listing.aclose()


class DatabaseListing(Stream):
    def __init__(self, source: DatabaseSource, query: str | None, variables: Mapping[str, Any]) -> None:
        self._source, self._query = source, query
        self._variables = source.surroundings | dict(variables)
        self._connection: Any = None

    def describe(self, asked: Span | None, position: Position) -> str:
        return self._source.mask(self._query or self._of_table("table"))

    def interrupt(self) -> None:
        with suppress(Exception):
            getattr(self._connection, self._source.driver.interrupt)()

    def read(self, asked: Span | None) -> Generator[Page, None, None]:
        source = self._source
        source.traffic.requests += 1
        try:
            self._connection = source.driver.connect(source.module, source.at)
            try:
                yield from self._pages_of(asked)
            finally:
                with suppress(source.module.Error):  # with no commit
                    self._connection.close()
        except (source.module.Error, RenderError, OSError, TypeError, ValueError, OverflowError) as error:
            source.traffic.errors += 1
            said = error.said if isinstance(error, RenderError) else Sql.failed(source.address, error)
            raise CallFailed(Fault.REFUSED, said).masked(source.mask) from None

    def _pages_of(self, asked: Span | None) -> Generator[Page, None, None]:
        source = self._source
        server_time = self._begin() if source.driver.knows_time else None
        statement = self._statement(asked)
        cursor = source.driver.streaming(source.module, self._connection)
        cursor.execute(*statement)
        names = [column[0] for column in cursor.description or ()]
        if twice := [name for index, name in enumerate(names) if name in names[:index]]:
            raise RenderError(Sql.column_twice(twice[0]))
        while rows := cursor.fetchmany(_BATCH):
            rows = _without_bytes(rows) if source.driver.gives_bytes else rows
            yield Page.of(_as_json(names, rows), next=True, server_time=server_time)
        yield Page(server_time=server_time)

    def _begin(self) -> Any:
        """Puts the session in the connection's zone, which times with no offset are in. Returns the server's time."""
        source, zone = self._source, self._variables[ZONE]
        offset = local(source.clock.now(), zone).isoformat()[-6:]
        values = {"zone": str(zone), "offset": offset, "seconds": source.timeout // SECOND + 1}
        self._connection.cursor().execute(text_of(f"databases.session_{source.at.scheme}"), values)
        return self._value(text_of(f"databases.now_{source.at.scheme}"))

    def _value(self, statement: str) -> Any:
        cursor = self._connection.cursor()
        cursor.execute(statement)
        return cursor.fetchall()[0][0]

    def _of_table(self, query: str, **values: Any) -> str:
        strategy, quoted = self._source.strategy, self._source.driver.quoted
        names = {"table": quoted(strategy.table or ""), "time": quoted(strategy.path_of(strategy.time or ""))}
        return text_of(f"databases.{query}", **names, **values)

    def _statement(self, asked: Span | None) -> tuple[str, list[Any]]:
        source, zone = self._source, self._variables[ZONE]
        if self._query:
            whole = Span(BEGINNING, source.clock.now() + FURTHEST_ZONES)
            times = time_variables(source.strategy, asked or whole, zone, source.clock.now())
            return self._bound(self._query, self._variables | times)
        if asked and source.latest is None:
            source.latest = self._value(self._of_table("table_latest"))
        if not asked or source.latest is None:
            return self._bound(self._of_table("table"), {})
        edges = _edges_like(source.latest, Span(asked.start, min(asked.end, FOREVER - 2 * DAY)), zone)
        plausible = _edges_like(source.latest, Span(PLACEHOLDERS_END, source.clock.now() + PLAUSIBLY_AHEAD), zone)
        form = "____-__-__ __:__:__%" if len(str(edges[0])) > 10 else "____-__-__%"
        template = self._of_table(
            "table_window", with_timeless=asked.holds(source.start), as_text=isinstance(source.latest, str)
        )
        values = zip(("FROM", "TO", "EARLIEST", "LATEST", "FORM"), (*edges, *plausible, form), strict=True)
        return self._bound(template, dict(values), as_they_are=True)

    def _bound(self, template: str, variables: dict[str, Any], as_they_are: bool = False) -> tuple[str, list[Any]]:
        marker, values = self._source.driver.marker, list[Any]()

        def bind(found: re.Match[str]) -> str:
            text = found[1] or found[2]
            value = variables[text.strip("{}")] if as_they_are else templates.evaluate(text, variables)
            values.append(
                str(value)
                if isinstance(value, Decimal) and marker == "?"
                else int(value)
                if isinstance(value, Moment)
                else value
            )
            return f"\0{len(values)}\0"

        marked = _VALUE.sub(bind, template)
        code = _NOT_CODE.sub(" ", marked)
        if not _ONE_SELECT.fullmatch(code):
            raise RenderError(Sql.one_select())
        if code.count("\0") < 2 * len(values):
            raise RenderError(Sql.value_in_text())
        escaped = marked.replace("%", "%%") if marker == "%s" else marked
        return re.sub(r"\0(\d+)\0", lambda found: marker.format(found[1]), escaped).rstrip("; \n"), values


def _edges_like(sample: Any, asked: Span, zone: tzinfo) -> list[Any]:
    """A window's edges as a column holds its times, so that the database compares like with like, by its index."""
    start, end = (local(edge, zone) for edge in asked)
    instant, text = row_time(sample, zone), str(sample)
    if instant is not None and isinstance(sample, int | Decimal | float):
        if abs(float(sample) * 1000 - instant) < 1000:
            return [asked.start // 1000, asked.end // 1000 + 1]
        if abs(float(sample) - instant) < 1:
            return list(asked)
    if isinstance(sample, datetime):
        return [edge if sample.tzinfo else edge.replace(tzinfo=None) for edge in (start, end)]
    if re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?", text):
        return [f"{start:%Y-%m-%d %H:%M:%S}", f"{end:%Y-%m-%d %H:%M:%S}"]
    if re.match(r"\d{4}-\d\d-\d\d", text):  # by whole days, which no offset or separator can upset
        days = [start.date() - timedelta(days=1), end.date() + timedelta(days=2)]
        return days if isinstance(sample, date) else list(map(str, days))
    raise RenderError(Sql.odd_times(text))


def _without_bytes(rows: list[Any]) -> list[Any]:
    """Keys are often kept in binary columns. Those that aren't text become hexadecimal."""

    def readable(value: bytes) -> str:
        text = value.decode(errors="surrogateescape")
        return text if text.isprintable() else value.hex()

    if bytes not in map(type, chain.from_iterable(rows)):
        return rows
    return [[readable(value) if isinstance(value, bytes) else value for value in row] for row in rows]


def _as_json(names: list[str], rows: list[Any]) -> bytes:
    """Decimals become text, and stay exact."""
    if any(set(name) & set('"\\') or not name.isprintable() for name in names):  # which msgspec takes for no field
        return _ENCODER.encode([dict(zip(names, row, strict=True)) for row in rows])
    fields = {f"column{index}": name for index, name in enumerate(names)}
    return _ENCODER.encode(list(starmap(msgspec.defstruct("Row", fields, rename=fields, gc=False), rows)))
