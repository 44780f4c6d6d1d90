"""The parts that a group of rows is judged in. Each part is one finding at most."""

from enum import IntEnum

import polars as pl

from qsync_tui.api.kinds import Cause

SOURCE, AMOUNT, PART = pl.col("is_source"), pl.col("amount"), pl.col("part")
SIGNED = pl.when(SOURCE).then(AMOUNT).otherwise(-AMOUNT)  # what a row adds to the source less the target
SIDE_OF_GROUP = pl.col("group") * 2 + SOURCE  # one number for each side of each group
IN_TOTAL = pl.col("how").eq_missing(Cause.BY_TOTAL.value)  # a `sum` rule put the row in its group


class Part(IntEnum):
    PAIR = 0
    SOURCE_COPIES = 1
    TARGET_COPIES = 2
    SPLIT = 3  # the whole group: parts that add up, with no setting that allows it
    BOOKED_AGAIN = 4  # the whole group: one side's parts add up to the other's several times over
    CANCELLED = 5  # documents and their reversals


def is_in(*parts: Part) -> pl.Expr:
    return PART.is_in([int(part) for part in parts])


def moved_to(part: Part, condition: pl.Expr) -> pl.Expr:
    return pl.when(condition).then(int(part)).otherwise(PART).alias("part")


def in_groups_of(rows: pl.DataFrame) -> pl.Expr:
    return pl.col("group").is_in(rows["group"].implode())


def own_id(id: pl.Expr) -> pl.Expr:
    """Null for a row that has none, and so goes by its content."""
    return pl.when(~id.str.starts_with("#")).then(id)


def shared_with(number: pl.Expr, condition: pl.Expr | pl.Series) -> pl.Expr:
    """Whether a row with the same number meets the condition. Several times faster than `any` over each number."""
    return number.is_in(number.filter(condition).implode())


def in_a_group_with(condition: pl.Expr | pl.Series) -> pl.Expr:
    return shared_with(pl.col("group"), condition)


def on_a_side_with(condition: pl.Expr | pl.Series) -> pl.Expr:
    """As `in_a_group_with`, for the row's own side of its group."""
    return shared_with(SIDE_OF_GROUP, condition)


def places_among(numbers: pl.Series, among: pl.Series) -> pl.Series:
    """Where each number comes among the others. Groups are row numbers, so a table serves in the place of hashing."""
    highest = pl.concat([numbers, among]).to_frame().max().item() or 0
    table = pl.repeat(None, highest + 1, dtype=pl.get_index_type(), eager=True)
    return table.scatter(among, pl.int_range(len(among), dtype=pl.get_index_type(), eager=True)).gather(numbers)


def shares_its_side(rows: pl.DataFrame) -> pl.Series:
    """True for all but one of the rows that are on the same side of a group."""
    sides = rows.select(SIDE_OF_GROUP).to_series()
    return places_among(sides, sides) != pl.int_range(len(rows), dtype=pl.get_index_type(), eager=True)


def group_sum(rows: pl.Expr) -> pl.Expr:
    return AMOUNT.filter(rows).sum().over("group")


def group_count(rows: pl.Expr) -> pl.Expr:
    return rows.sum().over("group")


def in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Each group's earliest row first. Of two at one time, id 9 comes before id 10."""
    by_group = rows.sort("group", maintain_order=True)  # after which the sort by texts takes a fraction of its time
    return by_group.sort("group", "time", pl.col("id").str.len_bytes(), "id", "order", nulls_last=True)
