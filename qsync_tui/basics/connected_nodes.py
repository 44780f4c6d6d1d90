"""Which numbered nodes are joined by some links, in columns."""

import polars as pl


def roots_of(count: int, first: pl.Series, second: pl.Series) -> pl.Series:
    """The least node of each node's connected set. Each round hooks roots onto lesser ones, halving them."""
    roots = pl.int_range(count, dtype=pl.get_index_type(), eager=True)
    while True:
        ends = pl.DataFrame({"a": roots.gather(first), "b": roots.gather(second)}).filter(pl.col("a") != pl.col("b"))
        if ends.is_empty():
            return roots
        hooks = ends.group_by(high=pl.max_horizontal("a", "b")).agg(low=pl.min_horizontal("a", "b").min())
        roots = roots.scatter(hooks["high"], hooks["low"])
        while not (higher := roots.gather(roots)).equals(roots):
            roots = higher
