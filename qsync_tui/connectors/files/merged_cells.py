"""A cell that is merged down belongs to each document beside it, unless it is their sum, which must count once.

day     account  amount  weight  item       is read as
┌────┐  ┌─────┐  ┌────┐  ┌────┐  tea        03-02, 100201, 80, 1.5, tea
03-02    100201    80     1.5
└────┘  └─────┘  └────┘  └────┘  cups       03-02, 100201,  0,    , cups
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import polars as pl

from qsync_tui.connectors.files.data_rows import Rows
from qsync_tui.connectors.files.file_claims import Aside
from qsync_tui.connectors.files.grid import LINE, TYPED, Batches, Merge
from qsync_tui.connectors.files.heading_words import holds_codes, holds_money, holds_quantities
from qsync_tui.connectors.files.total_rows import LABEL
from qsync_tui.grammars.amount_columns import read_numbers


def filled_down(
    documents: Batches, walked: Rows, headings: Mapping[str, str], amounts: Collection[str]
) -> Iterator[pl.DataFrame]:
    """`headings` are by place, of every column but the keys. `amounts` are places.

    Totals have been left out by now. A day or an account that starts on one is handed down, but not its label.
    """
    if not (batches := list(documents())):
        return
    rows = pl.concat(batches)  # a sheet is in memory anyway, and a merge may cross from one batch to the next
    spans = pl.DataFrame(walked.grid.merges, dict.fromkeys(Merge._fields, pl.Int64), orient="row").sort("first")
    for (place,), own in spans.group_by(pl.col("place").cast(pl.String)):
        if place not in rows:
            continue
        cells = rows.select(LINE, text=place)
        starts = pl.concat([cells, _beside_totals(walked.asides, int(place))]).rename({"text": "below"})
        tops = own.join(starts, left_on="first", right_on=LINE, maintain_order="left")
        is_number = read_numbers(tops["below"].str.strip_suffix(TYPED)).number.is_not_null()
        if place in amounts:
            tops = tops.filter(is_number).with_columns(below=pl.lit("0"))
        elif place in headings and _could_hold_sums(headings[place], cells["text"]):
            tops = tops.filter(~is_number)
        rows = rows.with_columns(_covered(cells, tops).alias(place))
    yield rows


def _beside_totals(asides: Sequence[Aside], place: int) -> pl.DataFrame:
    cells = [(aside.line, aside.cells[place]) for aside in asides if aside.is_total]
    unlabelled = [(line, cell) for line, cell in cells if not re.fullmatch(LABEL, cell)]
    return pl.DataFrame(unlabelled, {LINE: pl.Int64, "text": pl.String}, orient="row")


def _could_hold_sums(heading: str, cells: pl.Series) -> bool:
    has_decimals = cells.str.contains(r"[.,][0-9]").any()
    return not holds_codes(heading) and (holds_money(heading) or holds_quantities(heading) or bool(has_decimals))


def _covered(cells: pl.DataFrame, tops: pl.DataFrame) -> pl.Series:
    cells = cells.join_asof(tops, left_on=LINE, right_on="first")
    is_covered = (pl.col(LINE) <= pl.col("last")) & (pl.col("text") == "")
    return cells.select(pl.when(is_covered).then("below").otherwise("text")).to_series()
