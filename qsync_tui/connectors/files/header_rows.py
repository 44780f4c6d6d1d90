"""A header may take two rows, in which one heading stands over several columns.

单号  发生额        余额            单号  借方        贷方
      借方  贷方                         数量  金额  数量  金额

单号, 借方, 贷方, 余额              单号, 借方 数量, 借方 金额, 贷方 数量, 贷方 金额
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from qsync_tui.connectors.files.grid import Grid, has_digits
from qsync_tui.connectors.files.header import HeaderRows, bare, folded, found_in, likeliest


class _Column(NamedTuple):
    upper: str
    lower: str
    group: str = ""  # the heading over it and its neighbours


def header_rows(grid: Grid, wanted: Sequence[str], keys: Sequence[str]) -> HeaderRows:
    index, found = likeliest(grid.top, wanted)
    for first in range(len(grid.top) - 1) if found < len(wanted) else ():
        headings = _headings(_columns(grid, first), wanted)
        if found_in(headings, wanted) == len(wanted):
            return HeaderRows(first, first + 1, headings)
    if index + 1 < len(grid.top) and _has_sub_headings(columns := _columns(grid, index), keys):
        without_units = [each if each.group else _Column(each.upper or each.lower, "") for each in columns]
        headings = _headings(without_units, wanted)
        return HeaderRows(index, index + 1, headings, [column.group for column in columns])
    return HeaderRows(index, index, grid.top[index].cells)


def _columns(grid: Grid, first: int) -> list[_Column]:
    pairs = zip_longest(grid.top[first].cells, grid.top[first + 1].cells, fillvalue="")
    columns: list[_Column] = []
    for upper, lower in ((bare(upper), bare(lower)) for upper, lower in pairs):
        left = columns[-1] if columns else _Column("", "")
        group = (left.group or left.upper) if lower and left.lower and not upper else ""
        if group:
            columns[-1] = left._replace(group=group)
        columns.append(_Column(upper, lower, group))
    return columns


def _has_sub_headings(columns: list[_Column], keys: Sequence[str]) -> bool:
    """A document has a key, or else a figure, so that none is taken for headings."""
    if not any(column.group for column in columns) or any(has_digits(column.lower) for column in columns):
        return False
    undivided = [column.upper for column in columns if column.upper and column.lower in ("", column.upper)]
    return bool(found_in(undivided, keys) if keys else undivided)


def _headings(columns: list[_Column], wanted: Sequence[str]) -> list[str]:
    uses = Counter(folded(column.lower or column.upper) for column in columns)

    def headings() -> Iterator[str]:
        for upper, lower, group in columns:
            if group:
                yield f"{group} {lower}" if uses[folded(lower)] > 1 else lower
            else:  # what is below may only be its unit
                yield upper if not lower or found_in([upper], wanted) else lower

    return list(headings())
