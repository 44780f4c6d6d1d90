"""Which rows are in scope, once it is known which belong together.

    source `where`  target `where`  row  document  result
    store: S1       none            S2   S2        both are out: a side with no `where` takes its partner's scope
    none            store: S1       S2   S2        both are out, likewise
    store: S1       store: S1       S2   S1        the document is extra: a pair can't be half in scope
    store: S1       store: S1       S1   S2        the row is missing

A document that lists a key in scope brings its other keys in.
"""

import polars as pl

from qsync_tui.api.kinds import Cause
from qsync_tui.reconcile.compared_values import within
from qsync_tui.reconcile.judging.parts import in_a_group_with, in_groups_of
from qsync_tui.reconcile.terms import Terms

_SOURCE, _ALIVE, _IN_SCOPE = pl.col("is_source"), ~pl.col("deleted"), pl.col("in_scope")
_AMOUNT = pl.col("amount")


def outside_values(terms: Terms) -> pl.Expr:
    """A document's values of the fields in `where`, as in `type = fee`. They say what kind of document it is."""
    values = [
        pl.lit(f"{field} = ") + pl.col(f"where{index}").replace("", None).fill_null("∅")
        for index, field in enumerate(terms.target.where)
    ]
    return pl.concat_str(values or [pl.lit("")], separator=", ")


def _any_in_group(condition: pl.Expr) -> pl.Expr:
    return in_a_group_with(condition & _ALIVE)


def scoped(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Sets `in_scope`. A row that only its document puts out of scope gets that document's kind as `booked_outside`."""
    rows = rows.with_columns(booked_outside=pl.lit(None, pl.String))
    if terms.source.where:
        is_wanted = _any_in_group(_SOURCE & _IN_SCOPE)
        is_listed = _any_in_group(pl.col("how") == Cause.BY_LIST.value)
        follows = _any_in_group(_SOURCE) & ~is_wanted & (not terms.target.where)
        of_sources = _IN_SCOPE | (is_wanted & is_listed)
        return rows.with_columns(in_scope=pl.when(_SOURCE).then(of_sources).otherwise(_IN_SCOPE & ~follows))
    if terms.target.where:
        return _following_documents(rows, terms)
    return rows


def without_zeros(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """With `skip_zero`, rows that have no partner and come to nothing are out of scope."""
    if not terms.skip_zero:
        return rows
    own = rows.select("group", "is_source", "amount", "currency").filter(rows.select(_ALIVE & _IN_SCOPE).to_series())
    one_sided = own.filter(~in_a_group_with(_SOURCE) | ~in_a_group_with(~_SOURCE))
    nothing = (_AMOUNT.sum() == 0) & (_AMOUNT.null_count() == 0) & (pl.col("currency").n_unique() == 1)
    skipped = one_sided.group_by("group").agg(nothing=nothing).filter("nothing")
    return rows.with_columns(in_scope=_IN_SCOPE & ~in_groups_of(skipped))


def _following_documents(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """A row follows its document if it has the same values itself, or lacks those fields and has the same amount."""
    outside = rows.filter(_ALIVE, _any_in_group(_SOURCE), ~_any_in_group(~_SOURCE & _IN_SCOPE))
    documents = outside.filter(~_SOURCE)
    sources = outside.filter(_SOURCE).join(documents, on="group", how="semi")
    if sources.is_empty() or not terms.source.values_of:
        return rows

    columns = {f"where{index}": field for index, field in enumerate(terms.target.where)}
    own = {column: terms.source.values_of(field, sources["hash"]) for column, field in columns.items()}
    total = _AMOUNT.sum().over("group")
    sources = sources.select("group", total, **{f"{column}_own": values for column, values in own.items()})
    documents = documents.select("group", *columns, whole=total, single=_AMOUNT, booked_outside=outside_values(terms))
    pairs = sources.unique("group", keep="first").join(documents, on="group")

    fits = pl.lit(False)
    for column, allowed in zip(columns, terms.target.where.values(), strict=True):
        fits |= (pl.col(f"{column}_own") == pl.col(column)) & ~pl.col(column).is_in(list(allowed))
    says_nothing = pl.any_horizontal(pl.col(f"{column}_own").is_null() for column in columns)
    same_amount = pl.any_horizontal(within(_AMOUNT, pl.col(each), terms.tolerance) for each in ("whole", "single"))
    pairs = pairs.with_columns(fits=fits.fill_null(False))
    pairs = pairs.filter(pl.col("fits") | (says_nothing & (same_amount | (not terms.has_amounts))))
    kind = pl.when(~pl.col("fits").any()).then(pl.col("booked_outside").min())
    following = pairs.group_by("group").agg(booked_outside=kind, follows=True)

    rows = rows.drop("booked_outside").join(following, on="group", how="left", maintain_order="left")
    return rows.with_columns(in_scope=_IN_SCOPE & pl.col("follows").is_null()).drop("follows")
