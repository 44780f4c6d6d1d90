"""What may explain a total that fits no row. It is only offered, and the operator decides.

a day's rows   the other side's row   offer
10, 20, 45     65                     the 10 equals the difference
10, 20, 45, 7  30                     10 and 20 add up to it
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal

import polars as pl

from qsync_tui.api.kinds import Likeness
from qsync_tui.reconcile.pairing.day_totals import DailyTotals

_MOST_ROWS = 16  # among more, some subset adds up by chance
_MOST_TRIED = 200
_MOST_NAMED = 5
_SCHEMA = {"row": pl.get_index_type(), "offer": pl.String(), "offered": pl.List(pl.String)}
_LABEL = pl.when("is_source").then(pl.coalesce("key", "id")).otherwise("id").alias("label")


def offers(totals: DailyTotals, differing: pl.DataFrame) -> pl.DataFrame:
    """For some singles, a sentence as `offer` and the rows that it names. `differing` are the mismatches."""
    return pl.concat([_equal_to_difference(totals, differing), pl.DataFrame(_subsets(totals), _SCHEMA, orient="row")])


def _equal_to_difference(totals: DailyTotals, differing: pl.DataFrame) -> pl.DataFrame:
    pairs = totals.candidates.join(differing, left_on="single", right_on="row", how="semi")
    difference = pl.col("ours") - pl.col("taken").fill_null(0) - pl.col("theirs")
    members = totals.members.join(pairs.select("total_of", "single", difference=difference), on="total_of")
    amount = pl.col("amount")
    share = amount - totals.fee.owed_on(amount) if totals.sums_source else -amount
    allowed = totals.fee.unit if totals.fee.rate else 0
    equal = members.filter((share - pl.col("difference")).abs() <= allowed)
    found = equal.group_by(row="single").agg(offered=_LABEL.sort().head(_MOST_NAMED))
    return found.select("row", offer=pl.lit(Likeness.EQUALS_DIFFERENCE.value), offered="offered")


def _subsets(totals: DailyTotals) -> Iterator[tuple[int, str, list[str]]]:
    few = totals.candidates.filter(pl.col("count").sum().over("single").is_between(2, _MOST_ROWS)).drop_nulls("amount")
    tried = few.unique("single").top_k(_MOST_TRIED, by=[pl.col("amount").abs(), "single_id"])
    few = few.join(tried, on="single", how="semi").select("single", "total_of", wanted="amount")
    members = totals.members.drop_nulls("amount").join(few, on="total_of").with_columns(_LABEL).sort("label")
    for single, wanted, labels, amounts in members.group_by("single", "wanted").agg("label", "amount").iter_rows():
        if len(places := _only_subset(amounts, wanted)) > 1:
            yield single, Likeness.ADD_UP.value, [labels[place] for place in places]


def _only_subset(amounts: Sequence[Decimal], wanted: Decimal) -> tuple[int, ...]:
    """The places of the amounts that add up to `wanted`, unless there are several such choices."""
    half = len(amounts) // 2
    first, second = _all_sums(amounts, range(half)), _all_sums(amounts, range(half, len(amounts)))
    by_sum: dict[Decimal, list[tuple[int, ...]]] = {}
    for total, places in second:
        by_sum.setdefault(total, []).append(places)
    found = [places + others for total, places in first for others in by_sum.get(wanted - total, [])[:2]]
    return found[0] if len(found) == 1 else ()


def _all_sums(amounts: Sequence[Decimal], places: range) -> list[tuple[Decimal, tuple[int, ...]]]:
    sums: list[tuple[Decimal, tuple[int, ...]]] = [(Decimal(0), ())]
    for place in places:
        sums += [(total + amounts[place], (*chosen, place)) for total, chosen in sums]
    return sums
