"""A cell that is merged down belongs to each document beside it, unless it could be their total.

    day     voucher  total  line        is read as
    ┌────┐  ┌─────┐  ┌───┐  60          03-02, 1001, 100, 60
    03-02    1001     100
    └────┘  └─────┘  └───┘  40          03-02, 1001,    , 40

So a number stays on its first row, where it counts once. A key is no number.
"""

from collections.abc import Collection, Iterator, Sequence

import polars as pl

from qsync_tui.connectors.files.grid import LINE, TYPED, Batches, Merge
from qsync_tui.grammars.amount_columns import read_numbers


def filled_down(documents: Batches, merges: Sequence[Merge], keys: Collection[str]) -> Iterator[pl.DataFrame]:
    """Titles and totals have been left out by now, so no label of theirs is handed down."""
    if not (batches := list(documents())):
        return
    rows = pl.concat(batches)  # a sheet is in memory anyway, and a merge may cross from one batch to the next
    spans = pl.DataFrame(merges, dict.fromkeys(Merge._fields, pl.Int64), orient="row").sort("first")
    for (place,), own in spans.group_by(pl.col("place").cast(pl.String)):
        if place in rows:
            rows = rows.with_columns(_column(rows.select(LINE, text=place), own, is_key=place in keys).alias(place))
    yield rows


def _column(cells: pl.DataFrame, spans: pl.DataFrame, *, is_key: bool) -> pl.Series:
    tops = spans.join(cells.rename({"text": "top"}), left_on="first", right_on=LINE, maintain_order="left")
    if not is_key:
        tops = tops.filter(read_numbers(tops["top"].str.strip_suffix(TYPED)).number.is_null())
    cells = cells.join_asof(tops, left_on=LINE, right_on="first")
    is_covered = (pl.col(LINE) <= pl.col("last")) & (pl.col("text") == "")
    return cells.select(pl.when(is_covered).then("top").otherwise("text")).to_series()
