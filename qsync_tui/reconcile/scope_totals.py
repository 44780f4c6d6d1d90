"""Each side's total without its rows that are out of scope, for the cover of a close.

    source 1,000.00, of which 300.00 is a test store's    in scope 700.00
    target   950.00, of which 250.00 is a test store's    in scope 700.00

The bridge runs between the whole totals, and has only the difference of 50.00 on its line.
"""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal, localcontext

import polars as pl

from qsync_tui.api.kinds import Kind
from qsync_tui.api.reconciliation_calls import Bridge, Totals
from qsync_tui.grammars.amounts import money
from qsync_tui.reconcile.bridge import EXACT
from qsync_tui.reconcile.tallies import Tally


def in_scope_totals(
    bridges: Sequence[Bridge], source_tally: Tally, looked_at: pl.DataFrame, posted: pl.DataFrame
) -> list[Totals]:
    """`looked_at` are the rows that weren't set aside, and `posted` the same with their lines of the bridge."""
    if not bridges:
        return []
    all_outside = _by_currency(source_tally.sums_out_of_scope())
    looked_at_outside = _by_currency(looked_at.filter("is_source", "in_range", ~pl.col("deleted"), in_scope=False))
    on_the_line = posted.select("line", "is_source", "currency", "amount").filter(line=Kind.OUT_OF_SCOPE.value)
    source_outside = _by_currency(on_the_line.filter(is_source=True))
    target_outside = _by_currency(on_the_line.filter(is_source=False))
    totals = []
    with localcontext(EXACT):
        for bridge in bridges:
            currency = bridge.currency
            # A pair that was set aside has the same amount on both sides.
            set_aside = all_outside[currency] - looked_at_outside[currency]
            source = Decimal(bridge.source) - set_aside - source_outside[currency]
            target = Decimal(bridge.target) - set_aside - target_outside[currency]
            totals.append(Totals(currency, money(source), money(target)))
    return totals


def _by_currency(rows: pl.DataFrame) -> defaultdict[str | None, Decimal]:
    return defaultdict(Decimal, rows.group_by("currency").agg(pl.col("amount").sum()).iter_rows())
