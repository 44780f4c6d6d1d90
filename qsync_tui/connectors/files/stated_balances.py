"""The opening and closing balances that a file gives, in its titles, its total rows or a small table of their own.

    期初余额：1,000.00                   an opening balance
    期末余额,,0.00,0.00,1200.00         a closing one, which is one of these figures

`pull/balances.py` holds the rows to them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from qsync_tui.connectors.files.file_claims import Aside
from qsync_tui.connectors.source import StatedBalance
from qsync_tui.grammars.amounts import read_number

_OPENING = r"[期月]初余额|上[期月年]结转|承前页|(?i:opening balance)"
_CLOSING = r"[期月]末余额|结转下[期月年]|过次页|(?i:closing balance)"
_LABEL = re.compile(f"({_OPENING}|{_CLOSING})")


class _Found(NamedTuple):
    balance: StatedBalance
    rows_above: int


def stated_balances(file: str, asides: Sequence[Aside], rows: int) -> list[StatedBalance]:
    """Among several accounts, one that has no rows has nothing to bear its balances out, and is left out."""
    found = [each for aside, below in pairwise([*asides, Aside(0, ())]) for each in _found_in(file, aside, below)]
    kinds = [each.balance.is_opening for each in found]
    if len(set(kinds)) == len(kinds):
        return [each.balance for each in found if rows]
    edges = [0, *(each.rows_above for each in found), rows]
    return [
        each.balance
        for each, before, after in zip(found, edges, edges[2:], strict=False)
        if each.rows_above != (after if each.balance.is_opening else before)
    ]


def _found_in(file: str, aside: Aside, below: Aside) -> Iterator[_Found]:
    before, *pieces = _LABEL.split("\t".join(aside.cells))
    place = before.count("\t")
    for label, rest in zip(pieces[::2], pieces[1::2], strict=True):
        is_a_heading = below.line == aside.line + 1 and not _LABEL.search("".join(below.cells))
        figures = _figures(rest) or (_figures("".join(below.cells[place : place + 1])) if is_a_heading else ())
        if figures:
            is_opening = bool(re.fullmatch(_OPENING, label))
            yield _Found(StatedBalance(file, aside.line, is_opening, figures), aside.rows_above)
        place += rest.count("\t")


def _figures(text: str) -> tuple[str, ...]:
    pieces = (piece.strip(" ,，;；") for piece in re.split("[\t:：]", text))
    return tuple(piece for piece in pieces if read_number(piece) is not None)
