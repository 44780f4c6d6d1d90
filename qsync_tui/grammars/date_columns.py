"""Columns of text as dates and times, by the grammar in `dates.py`.

A column of a million times has few days and at most 1,440 minutes. So each value is split into its day, its clock to
the minute, and its seconds. Python reads each distinct day and clock once.
"""

from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache, partial
from threading import Lock
from typing import Any

import polars as pl

from qsync_tui.basics.frames import by_distinct
from qsync_tui.grammars import dates
from qsync_tui.grammars.dates import ANY_ORDER, Orders
from qsync_tui.grammars.spans import FOREVER
from qsync_tui.grammars.times import SECOND, YEAR_TWO, row_time

_LOCAL_EPOCH = dates.EPOCH.replace(tzinfo=None)
_ONE_SECOND = timedelta(seconds=1)
_ZONES_CHANGE_EVERY = 900  # seconds: clocks are only ever moved on a quarter of an hour
_SPELLING = "%Y-%m-%d %H:%M:%S"
_SPELLED = r"^(?:0001|[1-9][0-9]{3})-[0-9]{2}-[0-9]{2} (?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]$"
# As Excel and most systems in China write a time: 2026/3/13 8:05:00.
_SLASHED = r"^[1-9][0-9]{3}/[0-9]{1,2}/[0-9]{1,2} (?:[01]?[0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]$"
_COMPACT = r"^20[0-9]{6}(?:[01][0-9]|2[0-3])[0-5][0-9][0-5][0-9]$"
# What may follow an ISO time's seconds.
_WITH_A_TAIL = _SPELLED.replace("$", r"(?:\.[0-9]{1,9})?(?:Z|[-+](?:[01][0-9]|2[0-3]):?[0-5][0-9])?$")
_READ_BY_POLARS = {
    _WITH_A_TAIL: _SPELLING,
    _WITH_A_TAIL.replace(" ", "T"): _SPELLING.replace(" ", "T"),
    _SLASHED: _SPELLING.replace("-", "/"),
    _COMPACT: "%Y%m%d%H%M%S",
}
_BEFORE_THE_TAIL = len("2026-03-13 10:00:00")
_SCHEMA = pl.Schema({"second": pl.Int64, "fraction": pl.String, "offset": pl.Int64})


def read_times(
    texts: pl.Series, zone: tzinfo, time_format: str | None = None, orders: Orders | None = None
) -> pl.Series:
    """Each value in epoch milliseconds, as `row_time` gives it. The column shows its own order, unless one is given."""
    if time_format:
        minutes, seconds = _without_seconds(texts) if time_format.endswith(":%S") else (texts, 0)
        read = partial(row_time, zone=zone, time_format=time_format)
        return _for_each_distinct(minutes, read, pl.Int64) + seconds * SECOND
    for pattern, unit in dates.PLAIN_EPOCHS.items():
        if _all_fit(texts, f"^{pattern}$"):
            return texts.cast(pl.Int64) * unit
    if spelling := _spelling_of(texts):
        return _instants(_as_spelled(texts, spelling), zone)
    orders = orders or dates.orders_shown(unsure_days(texts))
    return by_distinct(texts, lambda distinct: _instants(_read_dates(distinct, orders), zone))


def _instants(read: pl.DataFrame, zone: tzinfo) -> pl.Series:
    quarters = read["second"] // _ZONES_CHANGE_EVERY * _ZONES_CHANGE_EVERY
    offsets = read["offset"].fill_null(_for_each_distinct(quarters, partial(_offset_at, zone), pl.Int64))
    milliseconds = read["fraction"].str.pad_end(3, "0").str.head(3).cast(pl.Int64)
    instants = (read["second"] - offsets) * SECOND + milliseconds
    return instants.set(~instants.is_between(YEAR_TWO, FOREVER, closed="left").fill_null(True), None)


def spelled_alike(texts: pl.Series, orders: Orders = ANY_ORDER, *, numbers_too: bool = False) -> pl.Series:
    """With each date as 2026-03-13 10:00:00.12, and a Z if it had a zone. Other values stay as they are."""
    is_date = texts.str.contains(dates.STARTS_WITH_A_DAY + ("|^[0-9.]+$" if numbers_too else ""))
    is_date &= ~texts.str.contains(_SPELLED)
    if not is_date.any():
        return texts
    read = _read_dates(texts.filter(is_date), orders)
    second = pl.col("second")
    offset = pl.col("offset")
    spelled = pl.concat_str(
        pl.from_epoch(second - offset.fill_null(0)).dt.to_string(_SPELLING),
        ("." + pl.col("fraction")).str.strip_chars_end("0").str.strip_suffix("."),
        pl.when(offset.is_null()).then(pl.lit("")).otherwise(pl.lit("Z")),
    )
    found = read.select(pl.coalesce(spelled, texts.filter(is_date))).to_series()
    return texts.clone().scatter(is_date.arg_true(), found)


def unsure_days(texts: pl.Series) -> pl.Series:
    """The distinct days that are three numbers whose order isn't plain."""
    pattern = rf"^\s*({dates.THREE_NUMBERS})(?:$|[\sT,])"
    return texts.filter(texts.str.contains(pattern)).str.extract(pattern).unique()


class DayOrder:
    """What a column that comes in batches has shown so far of the order of its days and months."""

    def __init__(self) -> None:
        self.revisions = 0  # how often a batch has changed how earlier ones should have been read
        self._orders = ANY_ORDER
        self._days: set[str] = set()
        self._lock = Lock()

    def shown_with(self, texts: pl.Series) -> Orders:
        days = set(unsure_days(texts))
        with self._lock:
            if not days <= self._days:
                orders = dates.orders_shown(self._days | days)
                self.revisions += bool(self._days) and orders != self._orders
                self._days |= days
                self._orders = orders
            return self._orders


def _read_dates(texts: pl.Series, orders: Orders) -> pl.DataFrame:
    """Each value's `second` since 1970 by its own clock, the digits of its `fraction`, and any `offset`."""
    if spelling := _spelling_of(texts):
        return _as_spelled(texts, spelling)
    rest = texts.str.strip_chars().to_frame("text").with_row_index()
    found = []
    for read in (_numbers, partial(_days_and_clocks, orders=orders), partial(_one_by_one, orders=orders)):
        rows = rest.hstack(read(rest["text"]))
        found.append(rows.drop_nulls("second"))
        rest = rest.filter(rows["second"].is_null())
    return pl.concat([*found, rest], how="diagonal").sort("index").select(_SCHEMA.names())


def _spelling_of(texts: pl.Series) -> str | None:
    return next((spelling for pattern, spelling in _READ_BY_POLARS.items() if _all_fit(texts, pattern)), None)


def _all_fit(texts: pl.Series, pattern: str) -> bool:
    """The first value rules out most patterns."""
    return all(some.str.contains(pattern).all() for some in (texts.head(1), texts))


def _as_spelled(texts: pl.Series, spelling: str) -> pl.DataFrame:
    has_tails = (texts.str.len_bytes() > _BEFORE_THE_TAIL).any()
    heads = texts.str.head(_BEFORE_THE_TAIL) if has_tails else texts
    times = heads.str.to_datetime(spelling, time_unit="ms", strict=False, cache=False)
    seconds = (times.cast(pl.Int64) // SECOND).to_frame("second")
    if not has_tails:
        return seconds.with_columns(fraction=pl.lit(""), offset=pl.lit(None, pl.Int64))
    return seconds.hstack(by_distinct(texts.str.slice(_BEFORE_THE_TAIL), _read_tails).struct.unnest())


def _read_tails(tails: pl.Series) -> pl.Series:
    """Such as .120+08:00, as its `fraction` and its `offset`."""
    fractions = tails.str.extract(r"^\.([0-9]+)").fill_null("")
    zones = tails.str.strip_chars_start(".0123456789")
    offsets = _for_each_distinct(zones, lambda zone: _parts_of_clock(f"00:00{zone}")["offset"], pl.Int64)
    return pl.DataFrame({"fraction": fractions, "offset": offsets}).to_struct()


def _numbers(texts: pl.Series) -> pl.DataFrame:
    text = pl.col("text")
    is_epoch = text.str.contains(f"^{dates.EPOCH_DIGITS}$") & ~text.str.contains(f"^{dates.COMPACT}$")
    frame = texts.to_frame().select(
        epoch=pl.when(is_epoch).then(text).str.replace(r"(\.[0-9]{3})[0-9]+", "${1}").cast(pl.Decimal(18, 3)),
        serial=pl.when(text.str.contains(f"^{dates.SERIAL}$")).then(text).cast(pl.Float64),
    )
    thousandths = pl.col("epoch").to_physical().cast(pl.Int64)
    in_milliseconds = pl.col("epoch") >= dates.FIRST_MILLISECOND_EPOCH
    instant = pl.when(in_milliseconds).then(thousandths // 1000).otherwise(thousandths)
    serial_second = ((pl.col("serial") - dates.SERIAL_OF_1970) * 86_400).round().cast(pl.Int64)
    return frame.select(
        second=pl.coalesce(instant // SECOND, serial_second),
        fraction=(instant % SECOND).cast(pl.String).str.zfill(3).fill_null(""),
        offset=instant * 0,
    )


def _days_and_clocks(texts: pl.Series, orders: Orders) -> pl.DataFrame:
    def second_of_day(text: str) -> int | None:
        day = dates.read_day(text, orders)
        return None if day is None else (day - _LOCAL_EPOCH.date()) // _ONE_SECOND

    parts = texts.str.extract_groups(dates.DAY_AND_CLOCK).struct.unnest()
    days = _for_each_distinct(parts["day"], second_of_day, pl.Int64)
    minutes, seconds = _without_seconds(parts["clock"])
    clocks = _for_each_distinct(minutes + parts["suffix"].fill_null(""), _parts_of_clock, pl.Struct(_SCHEMA))
    fraction = parts["fraction"].fill_null("")
    return clocks.struct.unnest().with_columns(pl.col("second") + days + seconds, fraction=fraction)


@lru_cache(maxsize=4096)  # every batch of rows has much the same minutes
def _parts_of_clock(text: str) -> dict[str, Any]:
    clock = dates.read_clock(text)
    return _parts(None if clock is None else datetime.combine(_LOCAL_EPOCH, clock))


def _without_seconds(clocks: pl.Series) -> list[pl.Series]:
    """8:05:30 as 8:05:00 and 30. One with no seconds, or with too many, stays as it is beside a 0."""
    clock = pl.col("clock")
    frame = clocks.to_frame("clock").with_columns(has_seconds=clock.str.contains(":[0-9]{2}:[0-5][0-9]$"))
    return frame.select(
        minutes=pl.when("has_seconds").then(clock.str.head(-2) + "00").otherwise(clock),
        seconds=pl.when("has_seconds").then(clock.str.tail(2).cast(pl.Int64)).otherwise(0),
    ).get_columns()


def _one_by_one(texts: pl.Series, orders: Orders) -> pl.DataFrame:
    read = _for_each_distinct(texts, lambda text: _parts(dates.read_date(text, orders)), pl.Struct(_SCHEMA))
    return read.struct.unnest()


def _parts(time: datetime | None) -> dict[str, Any]:
    if time is None:
        return dict.fromkeys(_SCHEMA)
    offset = time.utcoffset()
    return {
        "second": (time.replace(tzinfo=None) - _LOCAL_EPOCH) // _ONE_SECOND,
        "fraction": f"{time.microsecond:06}",
        "offset": None if offset is None else offset // _ONE_SECOND,
    }


def _offset_at(zone: tzinfo, second: int) -> int:
    offset = zone.utcoffset(_LOCAL_EPOCH + timedelta(seconds=second))
    return (offset or timedelta()) // _ONE_SECOND


def _for_each_distinct(values: pl.Series, read: Callable[[Any], Any], kind: Any) -> pl.Series:
    return by_distinct(values, lambda distinct: pl.Series([read(each) for each in distinct.to_list()], dtype=kind))
