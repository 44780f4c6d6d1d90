"""`qsync check --probe`: asks for a page, and says what is in it and what the settings should be."""

from collections.abc import Iterator
from contextlib import aclosing
from datetime import tzinfo
from typing import Any
from urllib.parse import urlsplit

from qsync_tui.api.kinds import WindowKind
from qsync_tui.api.protocol import Progress
from qsync_tui.api.pull_calls import Probed
from qsync_tui.basics.clock import Clock
from qsync_tui.basics.secrets import Masker
from qsync_tui.config.model import Config
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.http.api_listing import ApiListing
from qsync_tui.connectors.source import Page, Paging, Position, Source
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import MINUTE, show_time
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.plan.windows import Order, Planner
from qsync_tui.pull.read.assumptions import caveats, contradicted, unseen_fields
from qsync_tui.pull.read.likelihoods import columns_of, likely_key, likely_paging, likely_rows, time_columns
from qsync_tui.pull.read.pages import Reader, Reading
from qsync_tui.pull.read.served_rows import Rows
from qsync_tui.pull.read.setting_tests import asks_in_a_zone, hours_off, times_ignored
from qsync_tui.pull.read.window import asked_for
from qsync_tui.pull.stage.row_reader import Stager
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.pull_sentences import Probe

_SAMPLE = 200


async def probe(config: Config, name: str, source: Source, clock: Clock, mask: Masker) -> Probed:
    strategy, zone, report = config.strategy(name), config.zone_of(name), Probed(name)
    if (urlsplit(source.address).hostname or "").endswith(".example.com"):
        return Probed(name, mask(source.address), problems=[Probe.placeholder()])
    reading = Reading(name, source, Stager(config, name), Calendar.of(strategy, zone), clock, Progress(name))
    reader = Reader(reading, source.listing(strategy.parts[0]), strategy.parts[0])
    planned = Planner(strategy.window, reading.calendar, Coverage(config.start_of(name)), clock.now()).plan(Order())
    windows = [window for window in planned if window.kind is not WindowKind.EXPIRED]
    try:
        async with aclosing(reader.listing):
            for window in dict.fromkeys(windows[:1] + windows[-2:]):  # the later ones only if the first is empty
                if not report.rows:
                    report = await _probe_window(reader, asked_for(reading, window), zone)
    except CallFailed as failure:
        report.problems.append(failure.masked(mask).said)
    report.notes += [*unseen_fields(config, name, report), *caveats(reader)]
    report.request = report.request or mask(source.address)
    report.fields = {path: mask(value) for path, value in report.fields.items()}
    return report


async def _probe_window(reader: Reader, asked: Span | None, zone: tzinfo) -> Probed:
    listing, position = reader.listing, Position(reader.size)
    report = Probed(reader.reading.name, listing.describe(asked, position))
    if isinstance(listing, ApiListing):  # only a reply has an envelope, and settings for it that may be wrong
        documents = _of_reply(listing, await listing.session.call(listing.call(asked, position), _parsed), report)
        report.rows = len(documents)
    else:
        page, _ = await reader.page(asked, position)
        documents, report.rows = [exact_json.loads(raw) for raw in page.raws[:_SAMPLE]], len(page.raws)
    _describe(documents, asked, zone, report)
    if documents and not report.problems:
        keys, times, _ = reader.reading.stager.identify(exact_json.dumps(documents).encode(), reader.variables)
        report.problems += _unfit(reader, keys, times, report)
        if asked and listing.paging is not Paging.STREAM:
            report.problems += await _time_problems(reader, asked, sorted(filter(None, times)), zone)
        report.problems += await _second_page_problems(reader, asked) if isinstance(listing, ApiListing) else []
        report.problems += await contradicted(reader, asked, documents)
    return report


def _parsed(body: Body) -> Body:
    if body.status != 204:
        body.raw("")
    return body


def _of_reply(listing: ApiListing, body: Body, report: Probed) -> list[Any]:
    path = likely_rows(body.get("")) if body.status != 204 else None
    try:
        page = listing.parse(body)
        documents = [exact_json.loads(raw) for raw in page.raws]
        path = listing.response.rows if documents else path
        report.problems += _unseen_paths(listing, page)
    except CallFailed as failure:
        documents = exact_json.opened(body.get(path)) or []
        report.problems.append(
            Probe.set_rows(listing.response.rows, path) if path else failure.masked(listing.session.mask).said
        )
    report.likely = {"rows": path} | likely_paging(body, path or listing.response.rows, len(documents))
    return documents


def _unseen_paths(listing: ApiListing, page: Page) -> list[Message]:
    """Only a reply with rows shows anything, and a last page has no `next`."""
    expected = listing.paths.items() if page.raws else ()
    return [Probe.path_unseen(name, path) for name, path in expected if name not in page.present and name != "next"]


async def _second_page_problems(reader: Reader, asked: Span | None) -> list[Message]:
    page, rows = await reader.page(asked, Position(reader.size))
    promised = bool(page.has_more) or (page.total or 0) > len(rows)
    if not reader.listing.names_pages and page.next is None:
        return [Probe.more_unasked()] if promised or _counts_more(page) else []
    following = _second_position(reader, page, promised)
    if not following:
        return []
    return await _try_page(reader, asked, following, rows if promised else Rows())


def _second_position(reader: Reader, first: Page, promised: bool) -> Position | None:
    if reader.listing.paging is Paging.CURSOR:
        return Position(reader.size, 1, len(first.raws), first.next) if first.next is not None else None
    return Position(reader.size, 1, len(first.raws)) if promised else None


def _counts_more(page: Page) -> bool:
    return any(count.number > (1 if count.of_pages else len(page.raws)) for count in page.counts)


async def _try_page(reader: Reader, asked: Span | None, position: Position, before: Rows) -> list[Message]:
    try:
        _, rows = await reader.page(asked, position)
    except CallFailed as failure:
        return [Probe.second_page(failure.said)]
    repeats = bool(rows) and {bytes(row.raw) for row in rows} <= {bytes(row.raw) for row in before}
    is_preset = bool(reader.reading.stager.strategy.preset)  # whose own test says this, with what to do
    return [Probe.second_page_same()] if repeats and not is_preset else []


def _describe(documents: list[Any], asked: Span | None, zone: tzinfo, report: Probed) -> None:
    columns = columns_of(documents)
    times = time_columns(columns, zone)
    fits = {path: sum(map(asked.holds, values)) if asked else 0 for path, values in times.items()}
    key = likely_key(columns, list(times))
    report.likely["key"] = f"[{', '.join(key)}]" if key[1:] else next(iter(key), None)
    report.likely["time"] = " | ".join(path for path, count in fits.items() if count == max(fits.values())) or None
    report.fields = {path: next(filter(None, values), "") for path, values in columns.items()}


def _unfit(reader: Reader, keys: list[str | None], times: list[int | None], report: Probed) -> Iterator[Message]:
    strategy, present = reader.reading.stager.strategy, list(filter(None, keys))
    if strategy.request and not strategy.key:
        yield Probe.set_key(likely) if (likely := report.likely["key"]) else Probe.no_unique_field()
    elif strategy.key and not present:
        yield Probe.key_unseen("+".join(strategy.key))
    elif len(set(present)) * 2 < len(present):
        yield Probe.key_repeats("+".join(strategy.key))
    if strategy.time and not any(times):
        yield Probe.time_unseen(strategy.time)


async def _time_problems(reader: Reader, asked: Span, times: list[int], zone: tzinfo) -> list[Message]:
    calendar = reader.reading.calendar
    if doubt := await times_ignored(reader, asked, (await reader.page(asked, Position(reader.size)))[1]):
        return [doubt.said]
    if not times or calendar.tick > MINUTE or not calendar.has_end:
        return []
    hours = hours_off(Span(times[0], times[-1]), asked)
    if not (hours or asks_in_a_zone(reader)):
        return []
    shift = await _shift_around(reader, times[len(times) // 2], hours, zone)
    return [Probe.wrong_zone(shift, zone)] if shift else []


async def _shift_around(reader: Reader, time: int, hours_so_far: int, zone: tzinfo) -> Message | None:
    """The first page of a long window hides a shift. A request for the minutes around one row's time shows it."""
    narrow = reader.reading.calendar.widened(Span(time - 10 * MINUTE, time + 10 * MINUTE))
    _, rows = await reader.page(narrow, Position(reader.size))
    times = sorted(row.time for row in rows if row.time)
    if not times:
        return _shifted_by(hours_so_far) or Probe.not_at_own_time(show_time(time, zone))
    if any(map(narrow.holds, times)):
        return None
    return _shifted_by(hours_off(Span(times[0], times[-1]), narrow))


def _shifted_by(hours: int) -> Message | None:
    if hours > 0:
        return Probe.hours_after(hours)
    return Probe.hours_before(-hours) if hours else None
