"""Dates and times as people and systems write them. This is the only grammar for them.

    2026-03-13T10:00:00+08:00   2026/3/13 10:00   2026年3月13日   20260313   13 Mar 2026   3/13/2026 10:00 AM
    1773367200000 (an epoch)    /Date(1773367200000)/             46094.4167 (Excel's days)

A date that could be read in two ways, as 02/03/2026 can, is never guessed. It is read only with the `Order` that its
column shows: beside 13/03/2026, it is the second of March. `date_columns.py` reads a whole column by these functions.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from typing import TypeAlias


class Order(Enum):
    """Of the numbers in 13/03/26."""

    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    YEAR_FIRST = auto()


Orders: TypeAlias = frozenset[Order]
ANY_ORDER: Orders = frozenset(Order)

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRST_MILLISECOND_EPOCH = 10**11  # as seconds this is the year 5138; as milliseconds, 1973
SERIAL_OF_1970 = 25_569

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = rf"(?i:(?:{'|'.join(name[:3] for name in _MONTHS)})[a-z]{{0,6}})"
_WEEKDAY = r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_ORDINAL = r"([0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = r"([0-9]{4}|[0-9]{2})"

# The patterns with public names are read alike by Python and Polars.
_YEAR_MONTH_DAY = rf"([0-9]{{4}})[-/.年] ?([0-9]{{1,2}}|{_MONTH})[-/.月] ?([0-9]{{1,2}})日?"
_DAY_MONTH_YEAR = rf"{_WEEKDAY}{_ORDINAL}\.?[-/ ]?({_MONTH})[.,]?[-/ ]?{_YEAR}"
_MONTH_DAY_YEAR = rf"{_WEEKDAY}({_MONTH})\.?[-/ ]{_ORDINAL},?[-/ ]{_YEAR}"
# With a short year, 1.2.10 and 1-2-10 are more often a version or a shelf than a date.
THREE_NUMBERS = r"(?:[0-9]{1,2}[-/. ]){2}[0-9]{4}|(?:[0-9]{1,2}/){2}[0-9]{2}|(?:[0-9]{2}[-.]){2}[0-9]{2}"
STARTS_WITH_A_DAY = (
    rf"^\s*(?:(?:{_YEAR_MONTH_DAY}|{_DAY_MONTH_YEAR}|{_MONTH_DAY_YEAR}|{THREE_NUMBERS})(?:$|[\sT,日])|[0-9]{{8}}[ T])"
)
_CLOCK_IN_WORDS = r"[0-9]{1,2}[时時点][0-9]{1,2}分(?:[0-9]{1,2}秒)?"
DAY_AND_CLOCK = (
    r"^(?P<day>[^:]+?)(?:T|日 *|,? +)"
    rf"(?P<clock>(?:[上下]午 *)?(?:[0-9]{{1,2}}:[0-9]{{2}}(?::[0-9]{{2}})?|{_CLOCK_IN_WORDS}))"
    r"(?:[.,](?P<fraction>[0-9]+))?(?P<suffix>[^0-9:].*)?$"
)
# 20260313 to 20260313100000. As an epoch, the longer ones would lie in the 1970s or past 2033.
COMPACT = r"(20[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01]))((?:[01][0-9]|2[0-3])(?:[0-5][0-9]){0,2})"
EPOCH_DIGITS = r"([0-9]{9,13})(?:\.([0-9]+))?"
# The usual epochs, which can be nothing else, with the milliseconds in their unit. In seconds they run to 2033.
PLAIN_EPOCHS = {"[1-9][0-9]{12}": 1, "1[0-9]{9}": 1000}
# Times whose last two digits are their seconds: 2026-03-13 10:00:00, 2026/3/13 8:05:00 and 20260313100000.
TO_THE_SECOND = r"(?:[-/0-9]{8,10}[ T](?:[01]?[0-9]|2[0-3]):[0-9]{2}:|20[0-9]{10})[0-5][0-9]"
SERIAL = r"[2-7][0-9]{4}(?:\.[0-9]+)?"  # the years 1954 to 2119

_ISO = re.compile(r"[0-9]{4}-(?:[0-9]{2}-[0-9]{2}|W)|[0-9]{8}(?:$|[ T])")
_DOT_NET = re.compile(r"/Date\((-?[0-9]{1,15})(?:[-+][0-9]{4})?\)/")
_NAMED_DAYS = (
    (re.compile(_YEAR_MONTH_DAY), (1, 2, 3)),
    (re.compile(r"([0-9]{4})([0-9]{2})([0-9]{2})"), (1, 2, 3)),
    (re.compile(_DAY_MONTH_YEAR), (3, 2, 1)),
    (re.compile(_MONTH_DAY_YEAR), (3, 1, 2)),
)
_CLOCK = re.compile(
    r"(?P<before>[上下]午)? *(?P<hour>[0-9]{1,2})(?P<rest>[0-9:]+) *(?P<after>[AP]M)? *"
    r"(?P<zone>Z|UTC|GMT)?(?P<offset>[-+][0-9:]+)?",
    re.IGNORECASE,
)
_FIRST_SHORT_YEAR = 69  # 69 is 1969 and 68 is 2068, as for `strptime`

_day_and_clock = re.compile(DAY_AND_CLOCK).match
_compact = re.compile(COMPACT).fullmatch
_is_epoch = re.compile(EPOCH_DIGITS).fullmatch
_is_serial = re.compile(SERIAL).fullmatch


def read_date(text: str, orders: Orders = ANY_ORDER) -> datetime | None:
    """It has a zone only where the text gives one. A bare number is read too, so the text must be meant as a time."""
    text = text.strip()
    if text.isdecimal() and len(text) > len("20260313"):  # too long for a day
        return _from_number(text)
    return read_written_date(text, orders) or _from_number(text)


def read_written_date(text: str, orders: Orders = ANY_ORDER) -> datetime | None:
    if _ISO.match(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    parts = _day_and_clock(text)
    if not parts:
        day = read_day(text, orders)
        return None if day is None else datetime.combine(day, time())
    day = read_day(parts["day"], orders)
    clock = read_clock(parts["clock"] + (parts["suffix"] or ""))
    if day is None or clock is None:
        return None
    microsecond = int((parts["fraction"] or "")[:6].ljust(6, "0"))
    return datetime.combine(day, clock.replace(microsecond=microsecond))


def _from_number(text: str) -> datetime | None:
    if digits := _compact(text):
        return read_written_date(f"{digits[1]}T{digits[2]}")
    if _is_serial(text):
        seconds = round((float(text) - SERIAL_OF_1970) * 86_400)
        return EPOCH.replace(tzinfo=None) + timedelta(seconds=seconds)
    if _is_epoch(text):
        epoch = Decimal(text)
        return EPOCH + timedelta(milliseconds=int(epoch if epoch >= FIRST_MILLISECOND_EPOCH else epoch * 1000))
    if wrapped := _DOT_NET.fullmatch(text):
        with suppress(OverflowError):
            return EPOCH + timedelta(milliseconds=int(wrapped[1]))
    return None


def read_clock(text: str) -> time | None:
    """Such as 8:05, 08:05:00+08:00, 8:05 PM, 下午8:05 or 8时5分."""
    found = _CLOCK.fullmatch(re.sub(_CLOCK_IN_WORDS, _with_colons, text))
    if not found:
        return None
    hour = _of_the_day(int(found["hour"]), found["before"] or found["after"] or "")
    offset = found["offset"] or ("Z" if found["zone"] else "")
    try:
        return time.fromisoformat(f"{hour:02}{found['rest']}{offset}")
    except ValueError:
        return None


def _with_colons(clock: re.Match[str]) -> str:
    return ":".join(number.zfill(2) for number in re.findall("[0-9]+", clock[0]))


def _of_the_day(hour: int, half: str) -> int:
    if half.upper() in ("PM", "下午") and hour < 12:
        return hour + 12
    return 0 if half.upper() in ("AM", "上午") and hour == 12 else hour


@lru_cache(maxsize=4096)
def read_day(text: str, orders: Orders = ANY_ORDER) -> date | None:
    for pattern, places in _NAMED_DAYS:
        if found := pattern.fullmatch(text):
            return _date(*found.group(*places))
    readings = _readings(text)
    allowed = {order: day for order, day in readings.items() if order in orders} or readings
    if "." in text and Order.DAY_FIRST in allowed:  # those who put the month first don't write dots
        allowed.pop(Order.MONTH_FIRST, None)
    days = set(allowed.values())
    return days.pop() if len(days) == 1 else None


def orders_shown(days: Iterable[str]) -> Orders:
    """The orders that fit all of a column's days. Where none does, the column shows nothing, and any is possible."""
    columns = [readings for readings in map(_readings, days) if readings]
    orders = ANY_ORDER.intersection(*columns)
    if not (orders and columns):
        return ANY_ORDER
    # 02.03.26 and 13.03.26 are two days of one year, and not one day of 2002 and one of 2013.
    years = {order: len({readings[order].year for readings in columns}) for order in orders}
    return frozenset(order for order in orders if years[order] == min(years.values()))


def _readings(text: str) -> dict[Order, date]:
    if not re.fullmatch(THREE_NUMBERS, text):
        return {}
    first, second, third = re.findall("[0-9]+", text)
    days = {Order.DAY_FIRST: _date(third, second, first), Order.MONTH_FIRST: _date(third, first, second)}
    if len(text) == len("26/03/13"):
        days[Order.YEAR_FIRST] = _date(first, second, third)
    return {order: day for order, day in days.items() if day}


def _date(year: str, month: str, day: str) -> date | None:
    full_year = int(year)
    if len(year) <= 2:
        full_year += 1900 if full_year >= _FIRST_SHORT_YEAR else 2000
    if not month.isdecimal():
        month = next((str(number) for number, name in enumerate(_MONTHS, 1) if name.startswith(month.lower())), "0")
    try:
        return date(full_year, int(month), int(day))
    except ValueError:
        return None
