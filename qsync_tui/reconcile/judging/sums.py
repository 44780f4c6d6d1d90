"""Adding up the parts on each side of a group, so that they are judged as one row is.

    amount  quantity  tax rate  store
    60.00   3         0.13      S1
    40.00   2         0.13      S1
    ------  --------  --------  -----
    100.00  5         0.13      S1      numbers add up, but for a rate; texts agree as sets

A number that is the same on every row of the group, as in 5 booked as 5 and 5, may be a rate or a quantity.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from qsync_tui.basics.frames import in_one_text
from qsync_tui.grammars.cells import BETWEEN_ITEMS, UNREADABLE
from qsync_tui.reconcile.judging.parts import (
    AMOUNT,
    SIDE_OF_GROUP,
    SOURCE,
    Part,
    in_a_group_with,
    is_in,
    shares_its_side,
)
from qsync_tui.reconcile.numbers import as_money
from qsync_tui.reconcile.terms import Rule, Terms

_MOST_SHOWN, _MOST_IDS = 10, 20
_LARGEST = 10**13  # so that no sum overflows
_QUANTITY = re.compile(r"qty|quantity|weight|amount|数量|重量|金额", re.IGNORECASE)
_RATE = re.compile(r"rate|ratio|percent|price|率|价", re.IGNORECASE)


def first_few(texts: pl.Expr, separator: str, most: int = _MOST_SHOWN) -> pl.Expr:
    """An aggregate: the texts joined, and marked where that leaves some out."""
    shown = in_one_text(texts.head(most), separator)
    return pl.when(texts.len() > most).then(shown + f"{separator}…").otherwise(shown)


def _as_a_set(texts: pl.Expr, separator: str) -> pl.Expr:
    return in_one_text(texts.unique().sort(), separator)


def _is_the_same(index: int) -> pl.Expr:
    return (pl.col(f"number{index}").n_unique() == 1).over("group")


def with_steady_numbers(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Adds `steady` for each rule: the number is the same on all of the group's rows, and isn't known to add up."""
    return rows.with_columns(
        (_is_the_same(index) & (not rule.is_quantity)).alias(f"steady{index}") for index, rule in enumerate(terms.rules)
    )


def with_quantities(rows: pl.DataFrame, terms: Terms) -> Terms:
    """Says of each rule whether its number is known to add up."""
    if not terms.rules:
        return terms
    numbers = (f"number{index}" for index in range(len(terms.rules)))
    live = rows.select("group", "is_source", "in_scope", "deleted", *numbers).filter("in_scope", ~pl.col("deleted"))
    several = live.filter(in_a_group_with(shares_its_side(live)))
    rules = [replace(rule, is_quantity=_adds_up(several, rule, index)) for index, rule in enumerate(terms.rules)]
    return replace(terms, rules=rules)


def _adds_up(rows: pl.DataFrame, rule: Rule, index: int) -> bool:
    """By its setting or its name, or because the parts of some group do add up to their whole."""
    if rule.kind in ("count", "sum") or _QUANTITY.search(" ".join(rule.fields)):
        return True
    number = pl.col(f"number{index}").clip(-_LARGEST, _LARGEST)
    balances = pl.when(SOURCE).then(number).otherwise(-number).sum() == 0
    are_parts = (SOURCE.sum() != (~SOURCE).sum()) & ((number != 0).sum() > 2) & (number.min() >= 0)
    return bool(rows.group_by("group").agg(adds_up=balances & are_parts)["adds_up"].any())


def rates_in_doubt(rows: pl.DataFrame, terms: Terms) -> Iterator[str]:
    """The fields that were taken for rates, with nothing to show that they are."""
    pairs = rows.filter(is_in(Part.PAIR))
    uneven = pairs.filter(((SOURCE.sum() != (~SOURCE).sum()) & (SOURCE.n_unique() == 2)).over("group"))
    for index, rule in enumerate(terms.rules):
        could_be_quantity = pl.col(f"steady{index}") & (pl.col(f"number{index}").abs() >= 1)
        is_number = rule.kind in ("decimal", "auto") and not _RATE.search(" ".join(rule.fields))
        if is_number and len(uneven.filter(could_be_quantity)):
            yield rule.fields[0]


def collapsed(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """One row for each side of each group."""
    currency = pl.col("currency")
    merged = {
        "amount": pl.when(AMOUNT.null_count() == 0, pl.col("mark").drop_nulls().n_unique() <= 1).then(AMOUNT.sum()),
        "amount_text": first_few(pl.col("amount_text").fill_null("∅"), " + "),
        "least": AMOUNT.filter(AMOUNT != 0).abs().min(),
        "currency": currency.first(),
        "currencies": pl.when(currency.n_unique() > 1).then(_as_a_set(currency.fill_null("∅"), "+")),
        "key": pl.col("key").min(),
        "id": first_few(pl.col("id"), ", ", _MOST_IDS),
    }
    merged |= {
        name: pl.col(name).max() for name in ("mark", "altered", "how", "absent", "spelled", "unknown_key", "fee")
    }
    for index, rule in enumerate(terms.rules):
        merged |= _merged_rule(index, adds_up=rule.kind in ("decimal", "auto", "count", "sum"))
    firsts = (pl.col(name).first() for name in rows.columns if name not in (*merged, "group", "is_source"))

    several = rows.select(SIDE_OF_GROUP).to_series().is_duplicated()
    if not several.any():
        return rows
    parts = rows.filter(several).group_by("group", "is_source").agg(*firsts, **merged).select(rows.columns)
    one_currency = pl.col("currencies").is_null()
    parts = parts.with_columns(pl.when(one_currency).then(name).alias(name) for name in ("amount", "currency"))
    with_total = pl.format("{} ({})", as_money(AMOUNT), "amount_text")
    return pl.concat([rows.filter(~several), parts.with_columns(amount_text=pl.coalesce(with_total, "amount_text"))])


def _merged_rule(index: int, *, adds_up: bool) -> dict[str, pl.Expr]:
    number, text = pl.col(f"number{index}"), pl.col(f"text{index}")
    total = number.min()
    if adds_up:
        total = pl.when(pl.col(f"steady{index}").first()).then(total).otherwise(number.clip(-_LARGEST, _LARGEST).sum())
    flawed = text.filter(text.str.starts_with(UNREADABLE)).min()
    return {
        f"number{index}": pl.when(number.null_count() == 0, (number.abs() < _LARGEST).all()).then(total),
        f"text{index}": pl.coalesce(flawed, _as_a_set(text, BETWEEN_ITEMS)),
        f"shown{index}": first_few(pl.col(f"shown{index}"), " + " if adds_up else ", "),
        f"mark{index}": _as_a_set(pl.col(f"mark{index}").drop_nulls(), "+").replace("", None),
    }
