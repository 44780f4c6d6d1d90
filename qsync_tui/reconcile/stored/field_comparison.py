"""A key's rows side by side, and which of their fields differ by the judge's own rules."""

from collections.abc import Iterator

import polars as pl

from qsync_tui.api import story_calls as api
from qsync_tui.api.kinds import Cause
from qsync_tui.reconcile.compared_values import amounts_differ, keyed, normalised, rule_differs
from qsync_tui.reconcile.terms import Terms

IN_PARTS = (Cause.SPLIT, Cause.BY_SUM, Cause.BY_LIST, Cause.BY_TOTAL)  # only their sums are compared


def side_by_side(terms: Terms) -> pl.DataFrame:
    """The first source row beside each target row, by the judge's own rules."""
    source, target = (
        normalised(keyed(pl.concat(side.rows(terms.cells(side))), side), side, terms) for side in terms.sides
    )
    target = target.filter(pl.col("in_scope") | ~pl.col("in_scope").any())  # a fee beside the booking isn't compared
    return source.sort("time").head(1).join(target.sort("time").select(pl.all().name.suffix("_t")), how="cross")


def compared_fields(compared: pl.DataFrame, terms: Terms, *, in_parts: bool) -> list[api.ComparedField]:
    """All the fields of the first target row, then those of the next."""
    by_row: list[list[api.ComparedField]] = [[] for _ in range(len(compared))]
    for fields, column, verdict in _comparisons(terms):
        values = compared.select(column, f"{column}_t", "id_t", verdict.alias("differs"))
        for found, (ours, theirs, id, differs) in zip(by_row, values.iter_rows(), strict=True):
            found.append(api.ComparedField(*fields, ours or None, theirs or None, id, differs and not in_parts))
    return [field for found in by_row for field in found]


def _comparisons(terms: Terms) -> Iterator[tuple[tuple[str, str], str, pl.Expr]]:
    """Each with the two sides' names for the field, the column that shows it, and whether it differs."""
    differ = [amounts_differ(terms)] if terms.has_amounts else []
    differ += [rule_differs(rule, index) for index, rule in enumerate(terms.rules)]
    yield from zip(terms.compared, terms.shown_columns, differ, strict=True)
    if terms.source.currency and terms.target.currency:
        fields = terms.source.currency, terms.target.currency
        yield fields, "currency", pl.col("currency").ne_missing(pl.col("currency_t"))
