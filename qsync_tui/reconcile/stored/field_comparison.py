"""A key's rows side by side, and which of their fields differ by the judge's own rules."""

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
    columns = list(zip(terms.compared, terms.shown_columns, strict=True))
    differ = [amounts_differ(terms)] if terms.has_amounts else []
    differ += [rule_differs(rule, index) for index, rule in enumerate(terms.rules)]
    if terms.source.currency and terms.target.currency:
        columns.append(((terms.source.currency, terms.target.currency), "currency"))
        differ.append(pl.col("currency").ne_missing(pl.col("currency_t")))
    found = [
        (place, api.ComparedField(*fields, ours or None, theirs or None, id, differs and not in_parts))
        for (fields, column), verdict in zip(columns, differ, strict=True)
        for place, (ours, theirs, id, differs) in enumerate(
            compared.select(column, f"{column}_t", "id_t", verdict.alias("differs")).iter_rows()
        )
    ]
    return [field for _, field in sorted(found, key=lambda each: each[0])]
