"""Each compared value in one form, and whether a source's and a target's agree.

A rule's value has the columns `shown`, `text`, `number` and `mark`, each followed by the rule's place. Beside a source
row, a target row's columns end in `_t`.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import polars as pl

from qsync_tui.api.kinds import Cause, Role
from qsync_tui.basics.frames import by_distinct, lean
from qsync_tui.grammars.amount_columns import MONEY, Numbers, read_numbers
from qsync_tui.grammars.amounts import Slack
from qsync_tui.grammars.cells import BETWEEN_ITEMS, UNREADABLE
from qsync_tui.grammars.composite_keys import joined_keys
from qsync_tui.grammars.date_columns import read_times, spelled_alike
from qsync_tui.grammars.mapping_rule import unmapped_among
from qsync_tui.grammars.signed_amounts import read_signed
from qsync_tui.grammars.times import HOUR
from qsync_tui.grammars.unicode_forms import in_form
from qsync_tui.reconcile.numbers import as_money, exactly, size_of
from qsync_tui.reconcile.terms import DateStyle, Rule, Side, Terms

UNMAPPED = f"{UNREADABLE}unmapped"
_ABSENT: dict[str, Any] = {
    "id": pl.String,
    "time": pl.Int64,
    "window_id": pl.Int64,
    "amount_text": pl.String,
    "currency": pl.String,
}
_ABSENT |= {"least": MONEY, "currencies": pl.String}  # of parts that are added up
_LARGEST_ITEM = 10**14  # so that no list's sum overflows
_GLANCE = 100  # values


def cause(name: Cause) -> pl.Expr:
    return pl.lit(name.value)


def keyed(rows: pl.DataFrame, side: Side) -> pl.DataFrame:
    """With `key` in the place of its parts."""
    names = [f"key{index}" for index in range(len(side.key))]
    return rows.with_columns(key=joined_keys([rows[name] for name in names], len(rows))).drop(names)


def normalised(rows: pl.DataFrame, side: Side, terms: Terms) -> pl.DataFrame:
    rows = _with_amounts(_with_every_column(rows), side)
    start, end = terms.reach.picked
    conditions = [
        pl.col(f"where{index}").fill_null("").is_in(list(values)) for index, values in enumerate(side.where.values())
    ]
    rows = rows.with_columns(
        *(
            column
            for index, rule in enumerate(terms.rules)
            for column in _of_rule(rows[f"shown{index}"], rule, side, index)
        ),
        *(pl.col(terms.column_of(fields)).replace("", None) for fields in terms.shared),
        amount=pl.when(pl.col("amount").abs() < exactly(terms.ceiling)).then("amount"),
        currency=pl.col("currency").str.strip_chars().str.to_uppercase().replace("", None)
        if side.currency
        else "currency",
        in_range=pl.col("time").is_between(start, end, "left").fill_null(True),
        in_scope=pl.all_horizontal(conditions or [True]),
        is_source=side.role is Role.SOURCE,
    )
    return lean(rows)


def _with_every_column(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        *(pl.lit(None, kind).alias(name) for name, kind in _ABSENT.items() if name not in rows),
        *(pl.lit(False).alias(name) for name in ("deleted", "absent") if name not in rows),
    )


def _with_amounts(rows: pl.DataFrame, side: Side) -> pl.DataFrame:
    """Adds `amount` and `mark`."""
    if not side.amount:
        return rows.with_columns(amount=pl.lit(None, MONEY), mark=pl.lit(None, pl.String))
    if not side.signed:
        amounts = read_numbers(rows["amount_text"])
        return rows.with_columns(amount=amounts.number, mark=amounts.mark)
    columns = [f"signed{index}" for index in range(len(side.signed))]
    amounts = read_signed(rows[columns].get_columns(), [*side.signed.values()])
    text = pl.coalesce(as_money(pl.lit(amounts.number)), amounts.text)
    return rows.drop(columns).with_columns(amount_text=text, amount=amounts.number, mark=amounts.mark)


def _of_rule(cell: pl.Series, rule: Rule, side: Side, index: int) -> Iterator[pl.Series]:
    shown = text = cell.fill_null("").replace("", "0") if rule.kind in ("count", "sum") else cell.fill_null("")
    if rule.mapping is not None and side.role is Role.SOURCE:
        unmapped = dict.fromkeys(unmapped_among(shown.unique(), rule.mapping), UNMAPPED)
        text = shown.replace_strict({**rule.mapping, **unmapped, "": ""}, return_dtype=pl.String)
    style = rule.date_styles.get(side.role, DateStyle())
    if rule.kind == "text":
        read = Numbers(_nulls(cell, MONEY), _nulls(cell, pl.String()), text)
    elif rule.kind == "time":
        shown = text.str.replace(r"^@-?[0-9]+ ", "")
        read = Numbers(_instants(text, side, style).cast(MONEY), _nulls(cell, pl.String()), shown)
    elif rule.kind == "sum" and text.str.contains(BETWEEN_ITEMS, literal=True).any():
        read = _sums(text)
        shown = shown.str.replace_all(BETWEEN_ITEMS, " + ", literal=True)
    elif rule.kind == "auto":
        read = _once_each(text, style)
    else:
        read = read_numbers(text)
    for name, column in zip(("shown", "number", "mark", "text"), (shown, *read), strict=True):
        yield column.alias(f"{name}{index}")


def _nulls(beside: pl.Series, kind: pl.DataType) -> pl.Series:
    return pl.repeat(None, len(beside), dtype=kind, eager=True)


def _instants(cells: pl.Series, side: Side, style: DateStyle) -> pl.Series:
    """The store has read all but those that only their column can settle, such as 02/03/2026."""
    instants = cells.str.extract(r"^@(-?[0-9]+) ").cast(pl.Int64)
    unread = (instants.is_null() & (cells != "")).arg_true()
    if unread.is_empty():
        return instants
    return instants.scatter(unread, read_times(cells.gather(unread), side.zone, orders=style.orders))


def _once_each(cells: pl.Series, style: DateStyle) -> Numbers:
    """A store, a day or a memo comes many times, and telling that it is no number takes far longer than reading one."""
    if not cells.head(_GLANCE).cast(MONEY, strict=False).has_nulls():
        return _numbers_or_dates(cells, style)
    found = by_distinct(cells, lambda distinct: pl.DataFrame(_numbers_or_dates(distinct, style)._asdict()).to_struct())
    return Numbers(*found.struct.unnest())


def _numbers_or_dates(cells: pl.Series, style: DateStyle) -> Numbers:
    read = read_numbers(cells)
    if not (read.number.has_nulls() or style.numbers_too):
        return read
    # Differences that nobody can see.
    text = in_form(read.text, "NFC").str.replace_all(r"[\p{Zs}&&[^ ]]", " ").str.strip_chars(" ")
    return read._replace(text=spelled_alike(text, style.orders, numbers_too=style.numbers_too))


def _sums(lists: pl.Series) -> Numbers:
    """Amounts with different currency marks have no sum."""
    items = lists.str.split(BETWEEN_ITEMS).to_frame("item").with_row_index().explode("item")
    number, mark, _ = read_numbers(items["item"])
    usable = (pl.col("number").abs() < exactly(_LARGEST_ITEM)).fill_null(False) | (pl.len().over("index") == 1)
    items = items.with_columns(number=number, mark=mark).with_columns(number=pl.when(usable).then("number"))
    sums = items.group_by("index", maintain_order=True).agg(
        pl.col("number").sum(),
        pl.col("mark").max(),
        whole=pl.col("number").null_count() == 0,
        least=pl.col("mark").min(),
    )
    whole = pl.col("whole") & pl.col("mark").eq_missing(pl.col("least"))
    return Numbers(
        *sums.select(
            pl.when(whole).then("number"), "mark", text=pl.when(whole).then(lists).otherwise(UNREADABLE + pl.lit(lists))
        )
    )


def _both(name: str) -> tuple[pl.Expr, pl.Expr]:
    return pl.col(name), pl.col(f"{name}_t")


def within(ours: pl.Expr, theirs: pl.Expr, slack: Slack, unit: int = 1) -> pl.Expr:
    if not slack.size:
        return ours == theirs
    return (ours - theirs).abs() <= (ours.abs() * exactly(slack.size) if slack.is_share else exactly(slack.size * unit))


def _marks_clash(name: str) -> pl.Expr:
    ours, theirs = _both(name)
    return (ours != theirs).fill_null(False)


def _other_currency(terms: Terms) -> pl.Expr:
    if not terms.source.currency:
        return pl.col("currency").is_not_null()  # false, for each row
    return pl.col("currency").ne_missing(pl.col("currency_t")) | pl.col("currencies").ne_missing(pl.col("currencies_t"))


def _swallows_a_row() -> pl.Expr:
    """Whether the difference is as large as one of the rows. No tolerance allows for a row that isn't there."""
    ours, theirs = _both("amount")
    smallest_row = pl.min_horizontal(*_both("least"), pl.max_horizontal(ours.abs(), theirs.abs()))
    return (ours != theirs) & ((ours - theirs).abs() >= smallest_row)


def amounts_differ(terms: Terms) -> pl.Expr:
    if not terms.has_amounts:
        return _other_currency(terms)
    agree = within(*_both("amount"), terms.tolerance)
    if terms.tolerance.size:
        agree &= ~_swallows_a_row()
    return ~agree.fill_null(False) | _other_currency(terms) | _marks_clash("mark")


def _unreadable(index: int) -> pl.Expr:
    ours, theirs = _both(f"text{index}")
    return ours.str.starts_with(UNREADABLE) | theirs.str.starts_with(UNREADABLE)


def rule_differs(rule: Rule, index: int) -> pl.Expr:
    ours, theirs = _both(f"text{index}")
    as_text = (ours != theirs) | _unreadable(index)
    if rule.kind == "text":
        return as_text
    as_numbers = ~within(*_both(f"number{index}"), rule.tolerance, 1000 if rule.kind == "time" else 1)
    return pl.coalesce(as_numbers, as_text) | _marks_clash(f"mark{index}")


def differs(terms: Terms) -> pl.Expr:
    return pl.any_horizontal(
        amounts_differ(terms), *(rule_differs(rule, index) for index, rule in enumerate(terms.rules))
    )


def _why_amounts_differ() -> pl.Expr:
    (ours, theirs), (written, written_t) = _both("amount"), _both("amount_text")
    powers = (size_of(ours) / size_of(theirs)).log10()
    is_power_of_ten = powers.is_finite() & (powers.round() != 0) & ((powers - powers.round()).abs() < 1e-14)
    smaller = pl.min_horizontal(ours.abs(), theirs.abs())
    divides = pl.max_horizontal(ours.abs(), theirs.abs()) % pl.when(smaller != 0).then(smaller) == 0
    in_yuan = [~text.str.contains(".", literal=True) for text in (written, written_t)]
    rounded = (in_yuan[1] & (ours.round(0, "half_away_from_zero") == theirs)) | (
        in_yuan[0] & (theirs.round(0, "half_away_from_zero") == ours)
    )
    return (
        pl.when(
            pl.col("currency").ne_missing(pl.col("currency_t")) & ours.is_not_null() & theirs.is_not_null()
            | _marks_clash("mark")
            | pl.coalesce(_both("currencies")).is_not_null()
        )
        .then(cause(Cause.CURRENCY))
        .when(ours.is_null() | theirs.is_null())
        .then(cause(Cause.UNREADABLE))
        .when(ours == -theirs)
        .then(cause(Cause.SIGN))
        .when(((ours > 0) == (theirs > 0)) & is_power_of_ten & divides)
        .then(cause(Cause.SCALE))
        .when(((ours - theirs).abs() <= exactly(Decimal("0.01"))) | rounded)
        .then(cause(Cause.ROUNDING))
        .otherwise(cause(Cause.VALUE))
    )


def _why_rule_differs(rule: Rule, index: int) -> pl.Expr:
    why = (
        pl.when(pl.col(f"text{index}") == UNMAPPED)
        .then(cause(Cause.UNMAPPED))
        .when(_unreadable(index))
        .then(cause(Cause.UNREADABLE))
    )
    why = why.when(_marks_clash(f"mark{index}")).then(cause(Cause.CURRENCY))
    if rule.kind == "time":
        # One side often drops the milliseconds, which must not hide a whole number of hours.
        apart = (pl.col(f"number{index}") - pl.col(f"number{index}_t")).abs().cast(pl.Int64)
        shift = (apart + HOUR // 4) // (HOUR // 2) * (HOUR // 2)
        by_zone = shift.is_between(HOUR, 14 * HOUR) & (
            (apart - shift).abs() <= max(int(rule.tolerance.size * 1000), 999)
        )
        why = why.when(by_zone).then(cause(Cause.TIMEZONE))
    return why.otherwise(cause(Cause.VALUE))


def why_differs(terms: Terms) -> pl.Expr:
    """The gravest of the causes, so that accepting every rounding difference accepts nothing else."""
    found = [pl.when(amounts_differ(terms)).then(_why_amounts_differ() if terms.has_amounts else cause(Cause.CURRENCY))]
    found += [
        pl.when(rule_differs(rule, index)).then(_why_rule_differs(rule, index))
        for index, rule in enumerate(terms.rules)
    ]
    order = (
        Cause.UNREADABLE,
        Cause.CURRENCY,
        Cause.SIGN,
        Cause.SCALE,
        Cause.VALUE,
        Cause.UNMAPPED,
        Cause.TIMEZONE,
        Cause.ROUNDING,
    )
    gravity = pl.Enum([each.value for each in order])
    gravest = pl.min_horizontal(each.cast(gravity).to_physical() for each in found)
    return pl.lit(gravity.categories).gather(gravest)


def differences(terms: Terms) -> pl.Expr:
    """Such as `amount: 1.00 ≠ 1.50`, which needs no translating."""

    def shown(name: str, *columns: str) -> pl.Expr:
        sides = (
            pl.concat_str([f"{column}{end}" for column in columns], separator=" ", ignore_nulls=True)
            for end in ("", "_t")
        )
        ours, theirs = (
            pl.when(text == "").then(pl.lit("∅")).otherwise(text.str.strip_prefix(UNREADABLE)) for text in sides
        )
        return pl.concat_str(pl.lit(f"{name}: "), ours, pl.lit(" ≠ "), theirs)

    money = shown(
        terms.source.amount or terms.source.currency or "",
        "amount_text",
        *(("currency", "currencies") if terms.source.currency else ()),
    )
    parts = [
        pl.when(rule_differs(rule, index)).then(shown(rule.fields[0], f"shown{index}"))
        for index, rule in enumerate(terms.rules)
    ]
    with_money = [pl.when(amounts_differ(terms)).then(money)] if terms.has_amounts or terms.source.currency else []
    return pl.concat_str([*with_money, *parts] or [pl.lit("")], separator="; ", ignore_nulls=True)


def signature(terms: Terms) -> pl.Expr:
    """Equal for rows of one side that are alike in all that is compared."""
    texts = (
        pl.when(pl.col(f"number{index}").is_null()).then(f"text{index}").alias(f"text{index}")
        for index in range(len(terms.rules))
    )
    return pl.struct("amount", "currency", *texts, *(f"number{index}" for index in range(len(terms.rules)))).hash()
