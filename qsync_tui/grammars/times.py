"""Reading and writing times. Text without an offset is always read in a named zone, never the machine's."""

import re
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal

from qsync_tui.basics.errors import UsageError
from qsync_tui.grammars.dates import EPOCH, read_date, read_written_date
from qsync_tui.grammars.spans import BEGINNING, FOREVER, Span
from qsync_tui.wording.sentences.general_sentences import General

SECOND = 1000
MINUTE = 60_000
HOUR = 3_600_000
DAY = 86_400_000
YEAR = 366 * DAY
FURTHEST_ZONES = 26 * HOUR
PLACEHOLDERS_END = YEAR  # systems write "no date" as 1900, 1970 or the year 1
YEAR_TWO = -62_104_060_800_000  # the first year that can be shown in every zone
PLAUSIBLY_AHEAD = 180 * DAY  # a row dated later counts as having no time

_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "ms": 1, "m": MINUTE, "s": SECOND}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)\s*(ms|[wdhms])\s*")
_MILLISECOND = timedelta(milliseconds=1)


def to_ms(time: datetime) -> int:
    return (time - EPOCH) // _MILLISECOND


def local(instant: int, zone: tzinfo) -> datetime:
    return (EPOCH + timedelta(milliseconds=instant)).astimezone(zone)


def midnight(instant: int, zone: tzinfo) -> int:
    return to_ms(local(instant, zone).replace(hour=0, minute=0, second=0, microsecond=0, fold=0))


def next_midnight(instant: int, zone: tzinfo) -> int:
    """A day may have 23 or 25 hours, so this goes by the noon after."""
    return midnight(midnight(instant, zone) + DAY + DAY // 2, zone)


def parse_duration(text: str) -> int:
    if text == "0":
        return 0
    duration = int(sum(Decimal(number) * _UNITS[unit] for number, unit in _DURATION_PART.findall(text[:100])))
    if not 0 < len(text) <= 100 or _DURATION_PART.sub("", text) or duration > 1000 * YEAR:
        raise ValueError(General.not_a_duration(text))
    return duration


def parse_text(text: str, zone: tzinfo) -> int:
    """A date or a time that someone typed. A bare number is a slip there, and no epoch."""
    time = read_written_date(text)
    if time is None:
        raise ValueError(text)
    return _instant(time, zone)


def _instant(time: datetime, zone: tzinfo) -> int:
    return to_ms(time if time.tzinfo else datetime.combine(time, time.time(), zone))  # `replace` is far slower


def parse_argument(text: str, zone: tzinfo, now: int) -> int:
    """A time as an operator types it: ISO, a date, `now`, or `-2h`."""
    text = text.strip()
    try:
        if text == "now":
            return now
        instant = now - parse_duration(text[1:]) if text.startswith("-") else parse_text(text, zone)
    except ValueError:
        raise UsageError(General.not_a_time(text)) from None
    return min(max(instant, BEGINNING), FOREVER)


def row_time(value: object, zone: tzinfo, time_format: str | None = None) -> int | None:
    """A row's time, or None where it has none. `date_columns.read_times` does the same for a column."""
    if type(value) is int and not time_format and 10**12 <= value < 10**13:
        return value
    text = str(value).strip()
    try:
        time = datetime.strptime(text, time_format) if time_format else read_date(text)
    except (ValueError, re.error):
        return None
    if time is None:
        return None
    instant = _instant(time, zone)
    return instant if YEAR_TWO <= instant < FOREVER else None


def iso(instant: int, zone: tzinfo) -> str:
    return local(instant, zone).isoformat(timespec="milliseconds" if instant % SECOND else "seconds")


def moment(instant: int | None, zone: tzinfo) -> datetime | None:
    return None if instant is None else local(instant, zone)


def show_time(instant: int | None, zone: tzinfo, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return "–" if instant is None else local(instant, zone).strftime(pattern)


def show_span(span: Span, zone: tzinfo, date: str = "%m-%d") -> str:
    """With no words, so that it reads the same in every language."""
    start, end = local(span.start, zone), local(span.end, zone)
    clock = "%H:%M:%S" if span.end - span.start < MINUTE else "%H:%M"
    if span.start <= BEGINNING:
        return "…" if span.end >= FOREVER else f"…–{end:{date} {clock}}"
    if span.end >= FOREVER:
        return f"{start:{date} {clock}}–…"
    if span.end == midnight(span.start + DAY + 2 * HOUR, zone) and span.start == midnight(span.start, zone):
        return f"{start:{date}} 00:00–24:00"
    if start.date() == end.date():
        return f"{start:{date} {clock}}–{end:{clock}}"
    return f"{start:{date} {clock}}–{end:{date} {clock}}"


def show_duration(milliseconds: float) -> str:
    for unit, least in (("d", 2 * DAY), ("h", 2 * HOUR), ("m", 2 * MINUTE), ("s", SECOND)):
        if milliseconds >= least:
            return f"{milliseconds // _UNITS[unit]:.0f}{unit}"
    return f"{milliseconds:.0f}ms"
