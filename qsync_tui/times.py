"""Reading and writing times. Text without an offset is always read in a named zone, never the machine's."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal

from qsync_tui.errors import UsageError
from qsync_tui.spans import BEGINNING, FOREVER, Span

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000

_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "ms": 1, "m": MINUTE, "s": SECOND}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)\s*(ms|[wdhms])\s*")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_TEXT = re.compile(r"\d{9,13}(\.\d+)?")
_LOOSE_DATE = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[ T](\d\d?)(?=:))?")
_FIRST_MILLISECOND_EPOCH = 10**11  # as seconds this is the year 5138; as milliseconds, 1973


def to_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def local(instant: int, zone: tzinfo) -> datetime:
    return (_EPOCH + timedelta(milliseconds=instant)).astimezone(zone)


def midnight(instant: int, zone: tzinfo) -> int:
    return to_ms(local(instant, zone).replace(hour=0, minute=0, second=0, microsecond=0, fold=0))


def parse_duration(text: str) -> int:
    if text == "0":
        return 0
    if not text or _DURATION_PART.sub("", text):
        raise ValueError(f"{text!r} is not a duration. Write it as 30s, 10m, 2h or 7d")
    return int(sum(Decimal(number) * _UNITS[unit] for number, unit in _DURATION_PART.findall(text)))


def parse_text(text: str, zone: tzinfo, time_format: str | None = None) -> int:
    if time_format:
        moment = datetime.strptime(text, time_format)
    else:
        moment = datetime.fromisoformat(_LOOSE_DATE.sub(_padded, text, count=1))
    return to_ms(moment if moment.tzinfo else moment.replace(tzinfo=zone))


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
        raise UsageError(f"{text!r} is not a time. Write 2026-03-02, '2026-03-02 14:30' or -2h.") from None
    return min(max(instant, BEGINNING), FOREVER)


def row_time(value: object, zone: tzinfo, time_format: str | None = None) -> int | None:
    """A row's time, or None where it has none that can be read. Epochs may be seconds or milliseconds."""
    if type(value) is int and not time_format and _FIRST_MILLISECOND_EPOCH <= value < 10**13:
        return value
    text = str(value).strip()
    if not time_format and _EPOCH_TEXT.fullmatch(text):
        epoch = Decimal(text)
        return int(epoch if epoch >= _FIRST_MILLISECOND_EPOCH else epoch * 1000)
    try:
        instant = parse_text(text, zone, time_format)
    except ValueError:
        return None
    return instant if BEGINNING <= instant < FOREVER else None


def iso(instant: int | None, zone: tzinfo) -> str | None:
    if instant is None:
        return None
    return local(instant, zone).isoformat(timespec="milliseconds" if instant % SECOND else "seconds")


def show_time(instant: int | None, zone: tzinfo, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return "–" if instant is None else local(instant, zone).strftime(pattern)


def show_span(span: Span, zone: tzinfo, date: str = "%m-%d") -> str:
    start, end = local(span.start, zone), local(span.end, zone)
    clock = "%H:%M:%S" if span.end - span.start < MINUTE else "%H:%M"
    if span.start <= BEGINNING:
        return "all time" if span.end >= FOREVER else f"all up to {end:{date} {clock}}"
    if span.end >= FOREVER:
        return f"from {start:{date} {clock}}"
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
