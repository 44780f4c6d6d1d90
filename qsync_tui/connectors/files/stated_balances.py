"""The opening and closing balances that a file gives, in its titles, its total rows or a small table of their own.

    期初余额：1,000.00                   an opening balance
    期末余额,,0.00,0.00,1200.00         a closing one, which is one of these figures

`pull/stated_ends.py` holds the rows to them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from qsync_tui.connectors.files import balance_words as words
from qsync_tui.connectors.files.file_claims import Aside
from qsync_tui.connectors.source import StatedBalance
from qsync_tui.grammars.amounts import read_number

_LABEL = re.compile(f"({words.BALANCE})")
_REST_OF_CAPTION = re.compile(r"^[^\t:：]*[:：]")
_NEXT_CAPTION = re.compile(r"[^\W\d][^\t\d:：]*[:：]")


class _Found(NamedTuple):
    line: int
    label: str
    figures: tuple[str, ...]
    rows_above: int

    @property
    def is_opening(self) -> bool:
        return bool(re.fullmatch(words.OPENING, self.label))


def stated_balances(file: str, asides: Sequence[Aside], rows: int) -> list[StatedBalance]:
    found = sorted(_found_in(asides), key=lambda each: each.line)
    kinds = [each.is_opening for each in found]
    if len(set(kinds)) < len(kinds) or not rows:
        found = _of_busy_accounts(found, rows)
    return [
        StatedBalance(file, each.line, each.is_opening, each.figures, rows if _is_of_the_whole(each, rows) else 0)
        for each in found
    ]


def _is_of_the_whole(found: _Found, rows: int) -> bool:
    return found.rows_above in (0, rows) and not re.fullmatch(f"{words.PAGE_OPENING}|{words.PAGE_CLOSING}", found.label)


def _of_busy_accounts(found: list[_Found], rows: int) -> list[_Found]:
    """An account with no rows has nothing to bear its balances out. It is left out, unless its balance moved."""
    edges = [0, *(each.rows_above for each in found), rows]
    is_busy = [
        each.rows_above != (after if each.is_opening else before)
        for each, before, after in zip(found, edges, edges[2:], strict=False)
    ]
    for index, (first, second) in enumerate(pairwise(found)):
        if first.is_opening and not second.is_opening and first.rows_above == second.rows_above:
            has_moved = read_number(first.figures[-1]) != read_number(second.figures[-1])
            is_busy[index : index + 2] = has_moved, has_moved
    return [each for each, busy in zip(found, is_busy, strict=True) if busy]


def _found_in(asides: Sequence[Aside]) -> Iterator[_Found]:
    for index, aside in enumerate(asides):
        before, *pieces = _LABEL.split("\t".join(aside.cells))
        place = before.count("\t")
        for label, rest in zip(pieces[::2], pieces[1::2], strict=True):
            if re.fullmatch(f"{words.OPENING}|{words.CLOSING}", label):
                beside = _figures(_NEXT_CAPTION.split(_REST_OF_CAPTION.sub("", rest))[0])
                lines = [(aside, beside)] if beside else _listed_below(asides, index, place)
                yield from (_Found(each.line, label, figures, each.rows_above) for each, figures in lines)
            place += rest.count("\t")


def _listed_below(asides: Sequence[Aside], index: int, place: int) -> list[tuple[Aside, tuple[str, ...]]]:
    """A label with no figure beside it is a heading, with a line below it for each account."""
    lines = []
    for above, below in ((asides[at - 1], asides[at]) for at in range(index + 1, len(asides))):
        figures = _figures("".join(below.cells[place : place + 1]))
        if below.line != above.line + 1 or not figures or _LABEL.search("".join(below.cells)):
            break
        lines.append((below, figures))
    return lines


def _figures(text: str) -> tuple[str, ...]:
    pieces = (piece.strip(" ,，;；。[]【】") for piece in text.replace("人民币", "").split("\t"))
    return tuple(piece for piece in pieces if read_number(piece) is not None)
