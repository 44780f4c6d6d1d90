"""Telling a total from a document that is merely called so."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise

import polars as pl

from qsync_tui.connectors.files.balance_words import BALANCE
from qsync_tui.connectors.files.decimals import rough_numbers
from qsync_tui.connectors.files.grid import LINE, NO_RESULT, Batches
from qsync_tui.connectors.files.remarks import DATE
from qsync_tui.grammars.amounts import looks_like_number

_CHINESE = r"[合总總小共累]\s*[计計]"
_AFTER = r"\s*(?:[:：(（].*|共?\s*\d+\s*[笔条].*)?"
_PERIOD = rf"本[页日月期季年]度?{_CHINESE}|{BALANCE}"
_PLAIN = rf"[【\[]?(?:{_PERIOD}|总?{_CHINESE}(?:金额)?|(?i:sub[- ]?totals?|grand totals?))[】\]]?{_AFTER}"
_NAMED = rf".{{1,40}}[小合总][计計]{_AFTER}"  # 华东店小计
_WORD = rf"(?:汇总|(?i:totals?|sum)){_AFTER}"  # Total is also an oil company
LABEL = rf"{_PLAIN}|{_NAMED}|{_WORD}|.{{1,40}}(?:汇总|\s(?i:(?:sub)?total)):?|(?i:(?:sub)?total)\s.{{1,40}}"
_BALANCE_CELL = re.compile(f"(?:{BALANCE}){_AFTER}")
_FILLER = re.compile(rf"{NO_RESULT}|[-—/]*|共?\s*\d+\s*[笔条].{{0,3}}")


def _only_states_balances(cells: Sequence[str]) -> bool:
    """Each with one figure at most, which may happen to stand in the key's column."""
    return all(
        _BALANCE_CELL.fullmatch(cell) or (_BALANCE_CELL.fullmatch(before) and looks_like_number(cell))
        for before, cell in pairwise(["", *filter(None, cells)])
    )


class Totals:
    def __init__(self, source: Batches, keys: Sequence[int]) -> None:
        self._source = source
        self._keys = keys
        self._adding_up: dict[tuple[int, ...], set[int]] = {}

    def is_total(self, line: int, cells: Sequence[str]) -> bool:
        at = next((place for place, cell in enumerate(cells) if re.fullmatch(LABEL, cell)), None)
        if at is None:
            return False
        # A memo may be 合计 too, but it neither leads the row nor stands for its key.
        if any(cells[:at]) and at not in self._keys and not re.match(_PERIOD, cells[at]):
            return False
        return _only_states_balances(cells) or self._is_label(line, cells, at)

    def _is_label(self, line: int, cells: Sequence[str], at: int) -> bool:
        others = {place: cell for place, cell in enumerate(cells) if place != at and not _FILLER.fullmatch(cell)}
        is_plain = bool(re.fullmatch(_PLAIN, cells[at]))
        # A ledger dates its totals, and a date is only part of a key, unless the label is the rest of it.
        if is_plain and len(self._keys) > 1 and at not in self._keys:
            others = {place: cell for place, cell in others.items() if not re.fullmatch(DATE, cell)}
        only_numbers = all(map(looks_like_number, others.values()))
        if not others.keys().isdisjoint(self._keys):  # the number in the key's column may be a count of the rows
            return is_plain and only_numbers and self._adds_up(line, tuple(others))
        return is_plain or (only_numbers and self._is_evident(line, cells, at, tuple(others)))

    def _is_evident(self, line: int, cells: Sequence[str], at: int, numbers: tuple[int, ...]) -> bool:
        """For a word such as Total, which may be a name too."""
        if NO_RESULT in cells and not numbers:  # a sum that was never worked out
            return True
        unmistakable = self._keys and re.fullmatch(_NAMED if at in self._keys else _WORD, cells[at])
        return bool(unmistakable) or self._adds_up(line, numbers)

    def _adds_up(self, line: int, places: tuple[int, ...]) -> bool:
        if places not in self._adding_up:
            self._adding_up[places] = set(self._sums(list(map(str, places))) if places else ())
        return line in self._adding_up[places]

    def _sums(self, places: list[str]) -> Iterator[int]:
        """The labelled lines in which a number is the sum of the rows since the start, or since another label."""
        carried = dict.fromkeys(places, Decimal(0))
        starts = {place: {Decimal(0)} for place in places}
        for frame in self._source():
            labelled = frame.select(pl.any_horizontal(pl.col(pl.String).str.contains(rf"^\W*(?:{LABEL})\W*$")))
            labels = labelled.to_series().fill_null(False)
            for place in places if len(frame) else ():
                amounts = rough_numbers(frame[place])
                sums = (amounts * (~labels).cast(pl.Int8)).cum_sum()
                for line, amount, so_far in pl.DataFrame([frame[LINE], amounts, sums.alias("")]).filter(labels).rows():
                    if amount and carried[place] + so_far - amount in starts[place]:
                        yield line
                    starts[place].add(carried[place] + so_far)
                carried[place] += sums[-1]
