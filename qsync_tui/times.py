"""Reading and writing times. Text without an offset is always read in a named zone, never the machine's."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal

from qsync_tui.display.sentences.general import General
from qsync_tui.errors import UsageError
from qsync_tui.spans import BEGINNING, FOREVER, Span

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
YEAR = 366 * DAY
FURTHEST_ZONES = 26 * HOUR
PLACEHOLDERS_END = YEAR  # systems write "no date" as 1900, 1970 or the year 1
PLAUSIBLY_AHEAD = 180 * DAY  # a row dated later counts as having no time

_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "ms": 1, "m": MINUTE, "s": SECOND}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)\s*(ms|[wdhms])\s*")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_TEXT = re.compile(r"[0-9]{9,13}(\.[0-9]+)?")
_DOT_NET = re.compile(r"/Date\((-?[0-9]{1,15})([-+][0-9]{4})?\)/")
# As an epoch, such digits would lie in the 1970s or past 2033.
_DIGITS = re.compile(
    r"(20[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01]))((?:[01][0-9]|2[0-3])(?:[0-5][0-9]){0,2})"
)
_LOOSE_DATE = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[ T](\d\d?)(?=:))?")
_PADDED = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d")
_MILLISECOND = timedelta(milliseconds=1)
_YEAR_TWO = -62_104_060_800_000
_FIRST_MILLISECOND_EPOCH = 10**11  # as seconds this is the year 5138; as milliseconds, 1973


def to_ms(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def local(instant: int, zone: tzinfo) -> datetime:
    return (_EPOCH + timedelta(milliseconds=instant)).astimezone(zone)


def midnight(instant: int, zone: tzinfo) -> int:
    return to_ms(local(instant, zone).replace(hour=0, minute=0, second=0, microsecond=0, fold=0))


def parse_duration(text: str) -> int:
    if text == "0":
        return 0
    duration = int(sum(Decimal(number) * _UNITS[unit] for number, unit in _DURATION_PART.findall(text[:100])))
    if not 0 < len(text) <= 100 or _DURATION_PART.sub("", text) or duration > 1000 * YEAR:
        raise ValueError(General.not_a_duration(text))
    return duration


def parse_text(text: str, zone: tzinfo, time_format: str | None = None) -> int:
    if time_format:
        time = datetime.strptime(text, time_format)
    else:
        time = datetime.fromisoformat(text if _PADDED.match(text) else _LOOSE_DATE.sub(_padded, text, count=1))
    return to_ms(time if time.tzinfo else datetime.combine(time, time.time(), zone))  # `replace` is far slower


def _padded(date: re.Match[str]) -> str:
    return f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}" + (f" {date[4]:0>2}" if date[4] else "")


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
    """The one reader of a row's time. None where it has none. Epochs may be seconds or milliseconds."""
    if type(value) is int and not time_format and 10**12 <= value < 10**13:
        return value
    text = str(value).strip()
    try:
        instant = parse_text(text, zone, time_format) if time_format else _without_format(text, zone)
    except (ValueError, re.error):
        return None
    return instant if _YEAR_TWO <= instant < FOREVER else None


def _without_format(text: str, zone: tzinfo) -> int:
    if digits := _DIGITS.fullmatch(text):
        return parse_text(f"{digits[1]}T{digits[2]}", zone)
    if _EPOCH_TEXT.fullmatch(text):
        epoch = Decimal(text)
        return int(epoch if epoch >= _FIRST_MILLISECOND_EPOCH else epoch * 1000)
    if wrapped := _DOT_NET.fullmatch(text):
        return int(wrapped[1])
    if text.isdecimal() and len(text) != 8:  # ISO's reader would take a digit for the mark between date and time
        raise ValueError(text)
    return parse_text(text, zone)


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
