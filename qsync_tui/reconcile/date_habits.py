"""How each side writes the dates in a compared column, learnt from the rows as they go by.

    source        target
    2026-03-02    02/03/2026    the same day, because of the next row
    2026-03-13    13/03/2026    shows that the target puts the day first

Beside a column of written dates, 46094 and 20260313 are dates too. Elsewhere they are only numbers.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import polars as pl

from qsync_tui.basics.errors import UsageError
from qsync_tui.grammars import dates
from qsync_tui.grammars.date_columns import unsure_days
from qsync_tui.grammars.dates import Order, Orders
from qsync_tui.reconcile.terms import DateStyle, Side, Terms
from qsync_tui.wording.sentences.finding_sentences import Unfit

_SAMPLE = 1000  # values of each batch
_READ_ALREADY = r"^@-?[0-9]+ "  # the store puts the instant before a time that it could read
_NUMBER_DATE = rf"^(?:{dates.SERIAL}|[0-9]{{8,14}})$"
_UNSURE = rf"^\s*(?:{dates.THREE_NUMBERS})"


@dataclass
class _Column:
    sampled: int = 0
    written: int = 0  # of the sampled values, those that are written as dates
    unsure: int = 0  # of those, the ones that are three numbers in some order
    numbers: int = 0  # those that are numbers, and could be dates
    days: set[str] = field(default_factory=set)  # every distinct day that is three numbers
    unread_days: set[str] = field(default_factory=set)  # of those, the ones that the store couldn't read

    def see(self, cells: pl.Series) -> None:
        sample = cells.gather_every(len(cells) // _SAMPLE + 1).str.replace(_READ_ALREADY, "")
        sample = sample.filter(sample != "")
        unsure = sample.str.count_matches(_UNSURE).sum()
        self.sampled += len(sample)
        self.written += int(sample.str.contains(dates.STARTS_WITH_A_DAY).sum())
        self.numbers += int(sample.str.contains(_NUMBER_DATE).sum())
        self.unsure += int(unsure)
        if unsure:
            was_read = cells.str.starts_with("@")
            self.unread_days.update(unsure_days(cells.filter(~was_read)))
            self.days.update(self.unread_days, unsure_days(cells.filter(was_read).str.replace(_READ_ALREADY, "")))

    def mostly(self, count: int) -> bool:
        return 2 * count > self.sampled


class DateHabits:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        places = [place for place, rule in enumerate(terms.rules) if rule.kind in ("auto", "time")]
        self._columns = {place: {side.role: _Column() for side in terms.sides} for place in places}

    def see(self, batch: pl.DataFrame, side: Side) -> None:
        for place, columns in self._columns.items():
            columns[side.role].see(batch[f"shown{place}"])

    def see_all(self) -> "DateHabits":
        for side in self._terms.sides if self._columns else ():
            for batch in side.rows(self._terms.cells(side)):
                self.see(batch, side)
        return self

    @property
    def need_other_rows(self) -> bool:
        return any(column.unread_days for columns in self._columns.values() for column in columns.values())

    def learnt(self) -> Terms:
        """The terms, with each side's style in each rule. Refuses a column whose dates can't be told."""
        rules = list(self._terms.rules)
        for place, columns in self._columns.items():
            styles = {}
            for side, other in (self._terms.sides, self._terms.sides[::-1]):
                own, theirs = columns[side.role], columns[other.role]
                orders = _orders(own, theirs)
                if day := _unreadable_day(own, theirs, orders):
                    raise UsageError(Unfit.day_or_month(side.name, side.own(rules[place].fields), day))
                styles[side.role] = DateStyle(orders, numbers_too=theirs.mostly(theirs.written))
            rules[place] = replace(rules[place], date_styles=styles)
        return replace(self._terms, rules=rules)


def with_date_styles(few: Terms, everything: Callable[[], Terms]) -> Terms:
    """For showing a few rows side by side, with their dates read as the judge reads them among all the rows."""
    habits = DateHabits(few).see_all()
    if habits.need_other_rows:
        habits = DateHabits(everything()).see_all()
    with suppress(UsageError):
        return replace(few, rules=habits.learnt().rules)
    return few


def _orders(own: _Column, theirs: _Column) -> Orders:
    orders = dates.orders_shown(own.days)
    if theirs.mostly(theirs.unsure):
        # Both sides write three numbers. Whatever order they share, equal texts must be equal dates.
        orders = (orders & dates.orders_shown(theirs.days)) or orders
        return frozenset([next(order for order in Order if order in orders)])
    # If 26/03/13 is wrongly taken for a day of 2013, that only makes a mismatch, as its text would.
    return (orders - {Order.YEAR_FIRST}) or orders


def _unreadable_day(own: _Column, theirs: _Column, orders: Orders) -> str | None:
    """A stray one is left to be a mismatch. A column of them beside real dates would be nothing but false alarms."""
    if not (own.mostly(own.unsure) and theirs.mostly(theirs.written + theirs.numbers)):
        return None
    for day in sorted(own.unread_days):
        if dates.read_day(day, orders) is None and dates.read_day(day, frozenset([Order.DAY_FIRST])):
            return day
    return None
