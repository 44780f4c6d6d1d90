"""A statement's own opening and closing balances show lines that are lost at its ends, which no chain can.

    期初余额,,1000      a doubt: no row starts from it
    B2,100,1130
    B3,50,1180
    期末余额,,1200      a doubt: no row ends at it

Any row will do, with either sign, since a file may list several accounts, newest first, with 借 or 贷 beside each
balance.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import polars as pl

from qsync_tui.connectors.files.decimals import SUMMABLE
from qsync_tui.connectors.files.file_claims import Aside, labelled_figures
from qsync_tui.grammars.amount_columns import read_numbers
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.file_sentences import File

_BALANCE = re.compile(r"余额|结[余存]|(?i:balance)")
_OPENING = re.compile(r"[期月]初余额|上[期月]结转|(?i:opening balance)")
_CLOSING = re.compile(r"[期月]末余额|结转下[期月]|(?i:closing balance)")
_STATED = {"line": pl.Int64, "text": pl.String, "is_opening": pl.Boolean}
_SIZE, _IS_OPENING = pl.col("size"), pl.col("is_opening")


def balances_not_reached(
    file: str,
    wanted: Mapping[str, str],
    asides: Sequence[Aside],
    read: Callable[[Sequence[str]], Iterator[pl.DataFrame]],
) -> list[Message]:
    """`wanted` are the headings of the columns that were named, by place. `read` gives those of the documents."""
    places = [place for place, heading in wanted.items() if _BALANCE.search(heading)]
    if len(places) != 1 or len(wanted) == 1:
        return []
    left = _stated(asides, int(places[0]))
    for frame in read(list(wanted)) if len(left) else ():
        ends = _numbers(frame[places[0]])
        if ends.has_nulls():  # such a file gives a balance only now and then
            return []
        amounts = (_numbers(frame[place]) for place in wanted if place not in places)
        starts = pl.concat([ends, *(ends + sign * each for each in amounts for sign in (1, -1))])
        is_a_start, is_an_end = (_SIZE.is_in(each.abs().implode()) for each in (starts, ends))
        left = left.filter(~pl.when(_IS_OPENING).then(is_a_start).otherwise(is_an_end))
    said = {True: File.opens_otherwise, False: File.closes_otherwise}
    return [said[is_opening](file, str(line), text) for line, text, is_opening, _ in left.iter_rows()]


def _numbers(cells: pl.Series) -> pl.Series:
    return read_numbers(cells).number.cast(SUMMABLE)


def _stated(asides: Sequence[Aside], place: int) -> pl.DataFrame:
    """Without those of an account that closes as it opened, since that may have no rows."""
    found = pl.DataFrame([each for aside in asides for each in _stated_in(aside, place)], _STATED, orient="row")
    found = found.with_columns(size=_numbers(found["text"]).abs()).drop_nulls()
    return found.filter(_IS_OPENING.n_unique().over("size") == 1)


def _stated_in(aside: Aside, place: int) -> Iterator[tuple[int, str, bool]]:
    under_its_column = [(" ".join(aside.cells), aside.cells[place])] if aside.is_total and aside.cells[place] else []
    for label, text in under_its_column or labelled_figures(aside):
        is_opening = bool(_OPENING.search(label))
        if is_opening != bool(_CLOSING.search(label)):
            yield aside.line, text, is_opening
