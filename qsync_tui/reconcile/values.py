"""Comparing one field of a source row with one of a target row, exactly."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import reduce
from typing import Any
from zoneinfo import ZoneInfo

from qsync_tui import exact
from qsync_tui.times import HOUR, row_time

EXACT = Context(prec=1000)  # the default context would round at 28 digits

_CURRENCY = re.compile(r"\s*([¥$€£元]|CNY|RMB)\s*")
_GROUPING = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_NUMBER = re.compile(r"[-+]?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)
# A comma that can't be separating thousands.
DECIMAL_COMMA = r"[-+]?([0-9]+,([0-9]{1,2}|[0-9]{4,})|(0|[0-9]{4,}),[0-9]+|[0-9]{1,3}(\.[0-9]{3})+,[0-9]+)"


def amount(value: object) -> Decimal | None:
    """A number as people write it: 1200.5, 1,200.50, ¥1 200,50 or (1,200.50). None for anything else."""
    text = exact.text_of(value) or ""
    if not _NUMBER.fullmatch(text):
        text = _GROUPING.sub("", _CURRENCY.sub("", unicodedata.normalize("NFKC", text))).replace("−", "-").strip()
        text = re.sub(r"^\((.*)\)$|^([^-]+)-$", r"-\1\2", text)
        if re.fullmatch(DECIMAL_COMMA, text):
            text = text.replace(".", "").replace(",", ".")
    return Decimal(text.replace(",", "")) if _NUMBER.fullmatch(text) else None


@dataclass(frozen=True)
class Rule:
    source: str
    target: str
    kind: str = "text"  # or decimal, time, count, sum; `auto` is decimal where both are numbers
    tolerance: Decimal = Decimal(0)
    mapping: Mapping[str, str] | None = None
    zones: tuple[ZoneInfo, ZoneInfo] = (ZoneInfo("UTC"), ZoneInfo("UTC"))
    time_formats: tuple[str | None, str | None] = (None, None)

    @property
    def over_details(self) -> bool:
        return self.kind in ("count", "sum") or exact.EACH in exact.segments(self.source) + exact.segments(self.target)

    def read(self, value: Any) -> str | None:
        """The text to compare and to show: detail rows become their count or sum."""
        if self.kind == "count" and (value is None or isinstance(value := exact.opened(value), list) or value == "[]"):
            return str(len(value) if isinstance(value, list) else 0)
        if self.kind == "sum" and isinstance(value, list | None):
            amounts = [amount(item) for item in value or () if item not in (None, "")]
            if None not in amounts:
                return f"{reduce(EXACT.add, filter(None, amounts), Decimal(0)):f}"
        return exact.text_of(value) or None

    def difference(self, source: str | None, target: str | None) -> str | None:
        """The cause by which two values differ, or None where they agree."""
        if self.mapping is not None and source is not None:
            if source not in self.mapping:
                return "unmapped"
            source = self.mapping[source] or None
        if self.kind == "time":
            first, second = map(_instant, (source, target), self.zones, self.time_formats)
            if first is not None and second is not None:
                return self._time_difference(abs(first - second))
        return None if self.same(source, target) else "value"

    def same(self, first: str | None, second: str | None) -> bool:
        if first == second or self.kind in ("text", "time"):
            return first == second
        if len({*_currencies(first), *_currencies(second)}) > 1:
            return False
        one, other = amount(first), amount(second)
        return one is not None and other is not None and EXACT.subtract(one, other).copy_abs() <= self.tolerance

    def _time_difference(self, apart: int) -> str | None:
        slack = self.tolerance * 1000
        if apart <= slack:
            return None
        # One side often drops the milliseconds, which must not hide a whole number of hours.
        shifts = range(HOUR, 14 * HOUR + 1, HOUR // 2)
        return "timezone" if any(abs(apart - shift) <= max(slack, Decimal(999)) for shift in shifts) else "value"


def _currencies(text: str | None) -> set[str]:
    marks = _CURRENCY.findall(unicodedata.normalize("NFKC", text or ""))
    return {mark if mark in "$€£" else "¥" for mark in marks}


def _instant(text: str | None, zone: ZoneInfo, time_format: str | None) -> int | None:
    return (row_time(text, zone, time_format) if time_format else None) or row_time(text, zone)
