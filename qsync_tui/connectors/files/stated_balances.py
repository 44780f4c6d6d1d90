"""The opening and closing balances that a file gives, in its titles, its total rows or a small table of their own.

    期初余额：1,000.00                   an opening balance
    期末余额,,0.00,0.00,1200.00         a closing one, which is one of these figures

`pull/stated_ends.py` holds the rows to them.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from qsync_tui.connectors.files import balance_words as words
from qsync_tui.connectors.files.file_claims import Aside
from qsync_tui.connectors.files.total_rows import LABEL
from qsync_tui.connectors.source import StatedBalance
from qsync_tui.grammars.amounts import read_number

# A pending balance is no ending balance, and interest or points that are carried forward are no balance at all.
_LABEL = re.compile(f"(?<![A-Za-z])(?!(?<=[A-Za-z] )(?i:brought|carried))({words.BALANCE})")
_CAPTION = re.compile(r"[^\W\d][^\t\d:：]*[:：]")


class _Found(NamedTuple):
    line: int
    label: str
    figures: tuple[str, ...]
    rows_above: int

    @property
    def is_opening(self) -> bool:
        return bool(re.fullmatch(words.OPENING, self.label))

    @property
    def is_of_a_page(self) -> bool:
        return bool(re.fullmatch(f"{words.PAGE_OPENING}|{words.PAGE_CLOSING}", self.label))

    @property
    def balance(self) -> Decimal | None:
        return read_number(self.figures[-1])


def stated_balances(file: str, asides: Sequence[Aside], rows: int) -> list[StatedBalance]:
    found = sorted(_found_in(asides), key=lambda each: each.line)
    pages_agree = _could_be_one_account([each for each in found if each.is_of_a_page])
    ends_agree = _could_be_one_account([each for each in found if not each.is_of_a_page])
    return [
        StatedBalance(file, each.line, each.is_opening, each.figures, rows if _is_of_the_whole(each, rows) else 0)
        for each, is_busy in zip(found, _are_busy(found, rows), strict=True)
        if is_busy or (rows and (pages_agree if each.is_of_a_page else ends_agree))
    ]


def _could_be_one_account(found: list[_Found]) -> bool:
    """They give no two figures for one end."""
    return len({(each.is_opening, each.balance) for each in found}) == len({each.is_opening for each in found})


def _is_of_the_whole(found: _Found, rows: int) -> bool:
    return found.rows_above in (0, rows) and not found.is_of_a_page


def _are_busy(found: list[_Found], rows: int) -> list[bool]:
    """An idle account has no rows to bear its balances out. One whose balance moved is not idle."""
    edges = [0, *(each.rows_above for each in found), rows]
    is_busy = [
        each.rows_above != (after if each.is_opening else before)
        for each, before, after in zip(found, edges, edges[2:], strict=False)
    ]
    for index, (first, second) in enumerate(pairwise(found)):
        if first.is_opening and not second.is_opening and first.rows_above == second.rows_above:
            has_moved = first.balance != second.balance
            is_busy[index : index + 2] = has_moved, has_moved
    return is_busy


def _found_in(asides: Sequence[Aside]) -> Iterator[_Found]:
    for index, aside in enumerate(asides):
        before, *pieces = _LABEL.split("\t".join(aside.cells))
        place = before.count("\t")
        for label, rest in zip(pieces[::2], pieces[1::2], strict=True):
            if re.fullmatch(f"{words.OPENING}|{words.CLOSING}", label):
                beside = _figures(rest, aside.is_total)
                lines = [(aside, beside)] if beside else _listed_below(asides, index, place)
                yield from (_Found(each.line, label, figures, each.rows_above) for each, figures in lines)
            place += rest.count("\t")


def _listed_below(asides: Sequence[Aside], index: int, place: int) -> list[tuple[Aside, tuple[str, ...]]]:
    """A label with no figure beside it is a heading, with a line below it for each account."""
    lines: list[tuple[Aside, tuple[str, ...]]] = []
    for above, below in ((asides[at - 1], asides[at]) for at in range(index + 1, len(asides))):
        figures = _figures("".join(below.cells[place : place + 1]))
        is_their_total = lines and any(re.fullmatch(LABEL, cell) for cell in below.cells)  # with the idle ones
        if below.line != above.line + 1 or not figures or is_their_total or _LABEL.search("".join(below.cells)):
            break
        lines.append((below, figures))
    return lines


def _figures(text: str, under_columns: bool = False) -> tuple[str, ...]:
    """In a title or a remark, those after the next word are that word's."""
    text = _CAPTION.sub(r"\t\g<0>", text.replace("人民币", ""))
    pieces = filter(None, (piece.strip(" ,，;；。[]【】") for piece in re.split("[\t:：]", text)))
    runs = [tuple(run) for is_number, run in groupby(pieces, lambda piece: read_number(piece) is not None) if is_number]
    return tuple(chain.from_iterable(runs if under_columns else runs[:1]))
