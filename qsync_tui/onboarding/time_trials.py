"""Finding, by asking, some rows to look at, the field that the times filter on, and where the history begins.

id  created  updated       asked for 09:00, the server sends nothing;
7   09:00    15:30         asked for 15:30, it sends row 7. So `time` is `updated`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from qsync_tui.basics.errors import UsageError
from qsync_tui.config import templates
from qsync_tui.config.document import Unquoted
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.source import Paging
from qsync_tui.grammars.headings import is_of_change
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import DAY, YEAR, show_time
from qsync_tui.onboarding.reads import name_at, scalars
from qsync_tui.onboarding.trials import Reply, Sample, Trial
from qsync_tui.pull.read.likelihoods import columns_of, time_columns

_ENOUGH_ROWS = 20
_MOST_TIME_FIELDS = 6
_USUAL_HISTORY = 30 * DAY
_LONG_AGO = 1_009_843_200_000  # 2002, since when an epoch in milliseconds has had 13 digits
_STYLES = ("iso", "datetime", "ms", "seconds", "strftime('%Y-%m-%dT%H:%M:%S')", "date")
_LONE_TIME = re.compile(r"\{\{\s*(LAST_SYNC_TIME|CURRENT_TIME)\b[^{}]*\}\}")


def ways_to_ask(trial: Trial) -> Iterator[Trial]:
    """As it is; from the other first page; in UTC; and with its times written in each other way."""
    yield trial
    if trial.listing.paging is not Paging.CURSOR:
        yield trial.with_strategy(paging={"first": 0 if trial.listing.first else 1})
    window = trial.strategy.window
    if not window or window.period:
        return
    yield from _in_utc(trial)
    yield from _in_other_styles(trial)


def _in_other_styles(trial: Trial) -> Iterator[Trial]:
    edges = {at: found[1] for at, text in scalars(trial.request) if (found := _LONE_TIME.fullmatch(str(text)))}
    if not edges:
        return
    for style in _STYLES:
        with suppress(UsageError):  # such as a date with no end
            way = trial.with_parameters({at: f"{{{{{edge}|{style}}}}}" for at, edge in edges.items()})
            if way.request != trial.request:
                yield way
                yield from _in_utc(way)


def _in_utc(trial: Trial) -> Iterator[Trial]:
    connection = trial.config.settings.connections[trial.strategy.connection or ""]
    if trial.calendar.wall_clock and trial.calendar.tick < DAY and is_sole_user(trial) and not connection.timezone:
        yield trial.with_connection(timezone="UTC")


def is_sole_user(trial: Trial) -> bool:
    """A connection's settings are changed only where nothing else could suffer."""
    settings = trial.config.settings
    users = [strategy.connection for strategy in settings.strategies.values()]
    users += [delivery.connection for delivery in settings.deliveries.values()]
    return users.count(trial.strategy.connection) == 1


async def sample_of(trial: Trial) -> Sample | None:
    """From the first span that has enough rows, or else from the fullest."""
    samples = []
    for span in _spans(trial):
        reply = await trial.ask(span)
        if reply and reply.rows:
            samples.append(Sample(span, reply))
            if len(reply.rows) >= min(_ENOUGH_ROWS, trial.strategy.paging.size):
                break
    return max(samples, key=lambda sample: len(sample.reply.rows), default=None)


def _spans(trial: Trial) -> list[Span | None]:
    window, calendar, now = trial.strategy.window, trial.calendar, trial.now
    if not window:
        return [None]
    start = now - _USUAL_HISTORY if window.initial else trial.config.start_of(trial.name)
    spans = [Span(start, start + days * DAY) for days in (1, 28)]
    spans += [Span(now - DAY, now), Span(start, now), Span(_LONG_AGO, now)]
    return list(dict.fromkeys(Span(calendar.floor(span.start), calendar.ceil(min(span.end, now))) for span in spans))


async def filtered_field(trial: Trial, sample: Sample) -> str | None:
    """The field whose own time brings a row, and that lies inside every span that was asked for."""
    zone, calendar = trial.config.zone_of(trial.name), trial.calendar
    times = dict(list(time_columns(columns_of(sample.rows), zone).items())[:_MOST_TIME_FIELDS])
    seen, answered = [(sample.span, sample.reply)], []
    for path in times:
        if _fits(trial, path, seen):
            instant = calendar.floor(_most_telling(path, times))
            span = calendar.widened(Span(instant, calendar.after(instant)))
            if (reply := await trial.ask(span)) and reply.rows:
                seen.append((span, reply))
                answered.append(path)
    fitting = [path for path in answered if _fits(trial, path, seen)]
    return max(fitting, key=lambda path: (_likeness(trial, path), is_of_change(path)), default=None)


def _most_telling(path: str, times: dict[str, list[int]]) -> int:
    """Of the row in which this field is furthest from the other times."""

    def distance(row: int) -> int:
        return min((abs(times[path][row] - times[other][row]) for other in times if other != path), default=0)

    return times[path][max(range(len(times[path])), key=distance)]


def _fits(trial: Trial, path: str, seen: list[tuple[Span | None, Reply]]) -> bool:
    calendar, zone = trial.calendar, trial.config.zone_of(trial.name)
    for span, reply in seen:
        instants = time_columns(columns_of(reply.rows), zone).get(path)
        end = calendar.after(span.end) if span and calendar.has_end else FOREVER
        if not (span and instants and all(map(Span(span.start, end).holds, instants))):
            return False
    return True


def _likeness(trial: Trial, path: str) -> int:
    """Where the rows can't tell two fields apart, `updated_from` points to `updated`."""
    names = [
        name_at(at).lower() for at, text in scalars(trial.request) if "LAST_SYNC_TIME" in templates.variables_in(text)
    ]
    common = [SequenceMatcher(None, name, path.lower()).find_longest_match().size for name in names]
    return max((size for size in common if size > len("time")), default=0)


async def with_history(trial: Trial, sample: Sample) -> Trial:
    """`initial: full` stays only if a request with no times has all the rows. Otherwise the first row is looked for."""
    window, calendar = trial.strategy.window, trial.calendar
    if not (window and (window.initial or _is_before_start(trial, sample))):
        return trial
    ever = None if window.period else await trial.ask(Span(calendar.floor(_LONG_AGO), calendar.ceil(trial.now + YEAR)))
    if window.initial and await _has_all_with_no_times(trial, ever):
        return trial
    start = await _start_of_history(trial, ever, is_unknown=bool(window.initial))
    settings: dict[str, str | None] = {
        "start": Unquoted(show_time(start, trial.config.zone_of(trial.name), "%Y-%m-%d"))
    }
    if window.initial:
        settings["initial"] = None
    return trial.with_strategy(window=settings)


def _is_before_start(trial: Trial, sample: Sample) -> bool:
    return sample.span is not None and sample.span.start < trial.calendar.floor(trial.config.start_of(trial.name))


async def _has_all_with_no_times(trial: Trial, ever: Reply | None) -> bool:
    if not (ever and ever.total):
        return False
    try:
        timeless = await trial.ask(None)
    except CallFailed:
        return False
    return timeless is not None and (timeless.total or 0) >= ever.total


async def _start_of_history(trial: Trial, ever: Reply | None, *, is_unknown: bool) -> int:
    """`ever` is the reply for all of time, where the system gives one."""
    if ever and ever.rows and trial.calendar.has_end:
        return await _first_day(trial)
    if is_unknown and not trial.calendar.has_end:
        return _LONG_AGO  # with no end, all of it is one window
    return trial.now - _USUAL_HISTORY


async def _first_day(trial: Trial) -> int:
    """A time before which there is no row, within a day of the first."""
    calendar = trial.calendar
    empty_until, has_rows_by = _LONG_AGO, trial.now
    while has_rows_by - empty_until > DAY:
        middle = (empty_until + has_rows_by) // 2
        reply = await trial.ask(Span(calendar.floor(_LONG_AGO), calendar.ceil(middle)))
        if reply is None or reply.rows:
            has_rows_by = middle
        else:
            empty_until = middle
    return empty_until
