"""Groups with several rows on a side: which rows are surplus copies, and which are parts that add up."""

from enum import IntEnum

import polars as pl

from qsync_tui.api.kinds import Advice, Cause, Role
from qsync_tui.cells import UNREADABLE
from qsync_tui.reconcile.numbers import as_money
from qsync_tui.reconcile.terms import Terms
from qsync_tui.reconcile.values import amounts_differ, differs, signature, within

SOURCE, AMOUNT, PART = pl.col("is_source"), pl.col("amount"), pl.col("part")
_MOST_SHOWN = 10
_EARLIEST_FIRST = ("group", "time", pl.col("id").str.len_bytes(), "id", "order")  # id 9 comes before id 10


class Part(IntEnum):
    """What a row is judged as part of. Each part of a group is one finding at most."""

    PAIR = 0
    SOURCE_COPIES = 1
    TARGET_COPIES = 2
    SPLIT = 3  # the whole group: parts that add up, with no setting that allows it
    BOOKED_AGAIN = 4  # the whole group: one side's parts add up to the other's several times over


def _each(value: pl.Expr) -> pl.Expr:
    return value.over("group")


def _sum(rows: pl.Expr) -> pl.Expr:
    return _each(pl.when(rows).then(AMOUNT).sum())


def _count(rows: pl.Expr) -> pl.Expr:
    return _each(rows.sum())


def parted(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Gives each row its `part`, and each copy its `action`."""
    readable = (
        _each((AMOUNT.null_count() == 0) & (pl.col("currency").n_unique() == 1)) if terms.has_amounts else pl.lit(False)
    )
    rows = rows.with_columns(order=signature(terms), readable=readable, linked=_each(pl.col("how").is_not_null().any()))
    rows = rows.sort(_EARLIEST_FIRST, nulls_last=True).with_columns(ours=_sum(SOURCE), theirs=_sum(~SOURCE))
    readable, linked = pl.col("readable"), pl.col("linked")
    adds_up = (
        readable
        & (_count(SOURCE) > 0)
        & (_count(~SOURCE) > 0)
        & within(pl.col("ours"), pl.col("theirs"), terms.tolerance)
    )
    unallowed = ((_count(SOURCE) > 1) & (Role.SOURCE not in terms.many)) | (
        (_count(~SOURCE) > 1) & (Role.TARGET not in terms.many)
    )
    split = adds_up & unallowed & ~linked & _each(AMOUNT.n_unique() > 1)
    rows = rows.with_columns(part=pl.when(split).then(int(Part.SPLIT)).otherwise(int(Part.PAIR)))
    rows = _target_copies(_source_copies(rows, terms), terms)

    in_pair = PART == int(Part.PAIR)
    ours, theirs = _sum(SOURCE & in_pair), _sum(~SOURCE & in_pair)
    again = (_is_multiple(theirs, ours) & (_count(~SOURCE & in_pair) > 1)) | (
        _is_multiple(ours, theirs) & (_count(SOURCE & in_pair) > 1) & ~linked
    )
    rows = rows.with_columns(part=pl.when(in_pair & readable & again).then(int(Part.BOOKED_AGAIN)).otherwise(PART))
    return _advised(rows, terms)


def _is_multiple(total: pl.Expr, single: pl.Expr) -> pl.Expr:
    divisor = pl.when(single != 0).then(single)
    return ((total % divisor == 0) & (total.abs() > single.abs()) & ((total > 0) == (single > 0))).fill_null(False)


def _all_full(own: pl.Expr, total: pl.Expr, terms: Terms) -> pl.Expr:
    """Whether each of a side's rows is the other side's whole amount."""
    return pl.col("readable") & (_count(~own) > 0) & _each((~own | within(total, AMOUNT, terms.tolerance)).all())


def _source_copies(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Keeps the earliest of a key's rows that some document agrees with."""
    summed = pl.lit(Role.SOURCE in terms.many) & ~(_all_full(SOURCE, pl.col("theirs"), terms) & ~pl.col("linked"))
    rows = rows.with_columns(booked=(~SOURCE).any().over("group", "order"), summed=summed).sort(
        "group", ~pl.col("booked"), maintain_order=True
    )
    surplus = (
        SOURCE
        & ~pl.col("summed")
        & (PART == int(Part.PAIR))
        & ~pl.struct("group", "is_source", "node").is_first_distinct()
    )
    return rows.with_columns(part=pl.when(surplus).then(int(Part.SOURCE_COPIES)).otherwise(PART)).sort(
        _EARLIEST_FIRST, nulls_last=True
    )


def _target_copies(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Keeps the earliest document that is valued and spelled as the source has it."""
    in_pair = PART == int(Part.PAIR)
    rows = rows.with_columns(ours=_sum(SOURCE & in_pair))
    # Documents that list keys are linked by a key that they share. With no sum to check, it is booked twice.
    overlapping = _each((~SOURCE & (pl.col("how") == Cause.BY_LIST.value)).any()) & (not terms.has_amounts)
    may_add_up = (pl.col("linked") & ~overlapping) | (Role.TARGET in terms.many)
    rows = rows.with_columns(summed=may_add_up & ~_all_full(~SOURCE, pl.col("ours"), terms))
    beside = collapsed(rows.filter(SOURCE & in_pair), terms).join(rows.filter(~SOURCE), on="group", suffix="_t")
    verdicts = beside.select(row="row_t", agrees=~differs(terms), right_amount=~amounts_differ(terms))
    rows = rows.join(verdicts, on="row", how="left", maintain_order="left")
    rows = rows.sort(
        "group",
        "agrees",
        "right_amount",
        pl.col("altered").is_null(),
        descending=[False, True, True, True],
        maintain_order=True,
    )
    surplus = ~SOURCE & ~pl.col("summed") & in_pair & ~pl.struct("group", "is_source").is_first_distinct()
    return rows.with_columns(part=pl.when(surplus).then(int(Part.TARGET_COPIES)).otherwise(PART)).sort(
        _EARLIEST_FIRST, nulls_last=True
    )


def _advised(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Only a copy of the kept row's own amount is voided, and only while every row of the key was in its last read."""
    is_copy, side = PART.is_in([int(Part.SOURCE_COPIES), int(Part.TARGET_COPIES)]), ("group", "is_source")
    rows = _with_substance(rows, terms)
    what = AMOUNT.hash() ^ pl.col("currency").hash() if terms.has_amounts else pl.col("order") ^ pl.col("substance")
    rows = rows.with_columns(
        what=what,
        has_copies=is_copy.any().over(side),
        alike=(pl.col("order") ^ pl.col("substance")).n_unique().over(side) == 1,
    )
    same = pl.col("what") == pl.when(~is_copy).then("what").max().over(side)
    right = (
        pl.when(SOURCE | (_count(SOURCE) == 0)).then("alike").otherwise((~is_copy & pl.col("agrees")).any().over(side))
    )
    sure = right & ~pl.col("absent").any().over(side) & (AMOUNT.is_not_null() if terms.has_amounts else True)
    action = pl.when(sure & ~is_copy).then(pl.lit(Advice.KEEP.value)).when(sure & same).then(pl.lit(Advice.VOID.value))
    listed = pl.col("has_copies") | ((PART == int(Part.BOOKED_AGAIN)) & (pl.len().over(side) > 1))
    return rows.with_columns(
        action=pl.when(listed).then(pl.when("has_copies").then(action).fill_null(Advice.REVIEW.value))
    )


def _with_substance(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """With no amount to go by, copies are alike only if all of them is."""
    found = [
        side.substances(rows.filter(own)["hash"]).with_columns(is_source=side.role is Role.SOURCE)
        for side, own in zip(terms.sides, (SOURCE, ~SOURCE), strict=True)
        if side.substances and not terms.has_amounts and len(rows)
    ]
    if found:
        rows = rows.join(pl.concat(found), on=["hash", "is_source"], how="left", maintain_order="left")
    return rows.with_columns(substance=pl.col("substance").fill_null(0) if found else pl.lit(0, pl.UInt64))


def collapsed(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """One row for each side of each group, with its parts added up. It is then judged as any single row is."""
    several = pl.struct("group", "is_source").is_duplicated()
    one_currency = pl.col("currency").n_unique() == 1
    merged = {
        "amount": pl.when((AMOUNT.null_count() == 0) & (pl.col("mark").drop_nulls().n_unique() <= 1)).then(
            AMOUNT.sum()
        ),
        "amount_text": pl.col("amount_text").fill_null("∅").head(_MOST_SHOWN).str.join(" + "),
        "currency": pl.when(one_currency)
        .then(pl.col("currency").first())
        .otherwise(pl.col("currency").unique().sort().str.join("+")),
        "key": pl.col("key").min(),
        "id": pl.col("id").head(2 * _MOST_SHOWN).str.join(", "),
        **{name: pl.col(name).max() for name in ("mark", "altered", "how", "absent", "spelled")},
    }
    for index, rule in enumerate(terms.rules):
        merged |= _merged_rule(index, adds_up=rule.kind in ("decimal", "auto", "count", "sum"))
    firsts = (pl.col(name).first() for name in rows.columns if name not in (*merged, "group", "is_source"))
    parts = rows.filter(several).group_by("group", "is_source").agg(*firsts, **merged).select(rows.columns)
    totalled = (
        pl.when(AMOUNT.is_not_null())
        .then(pl.format("{} ({})", as_money(AMOUNT), "amount_text"))
        .otherwise("amount_text")
    )
    return pl.concat([rows.filter(~several), parts.with_columns(amount_text=totalled)])


def _merged_rule(index: int, *, adds_up: bool) -> dict[str, pl.Expr]:
    """Numbers add up, unless every row of the group has the same one, as a rate does. Texts agree as sets."""
    number, text = pl.col(f"number{index}"), pl.col(f"text{index}")
    total = (
        pl.when(pl.col(f"steady{index}").first()).then(number.first()).otherwise(number.clip(-(10**13), 10**13).sum())
    )
    flawed = text.filter(text.str.starts_with(UNREADABLE)).min()
    return {
        f"number{index}": pl.when(number.null_count() == 0, (number.abs() < 10**13).all()).then(
            total if adds_up else number.min()
        ),
        f"text{index}": pl.coalesce(flawed, text.unique().sort().str.join("\x1f")),
        f"shown{index}": pl.col(f"shown{index}").head(_MOST_SHOWN).str.join(" + " if adds_up else ", "),
        f"mark{index}": pl.col(f"mark{index}").drop_nulls().unique().sort().str.join("+").replace("", None),
    }


def steady_columns(terms: Terms) -> dict[str, pl.Expr]:
    return {
        f"steady{index}": _each(pl.col(f"number{index}").n_unique() == 1) & (rule.kind not in ("count", "sum"))
        for index, rule in enumerate(terms.rules)
    }
