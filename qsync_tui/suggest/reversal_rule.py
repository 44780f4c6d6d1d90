"""A `reversal` rule, for a side that cancels a row with its opposite.

    day  memo       amount
    9    takings    128.00
    9    reversal  -128.00

A missing payment and its missing refund are opposite too, and are two errors. So the rows must say that they reverse,
or be many. The rule works on both sides, and isn't offered if it would cancel rows of a side that shows no such habit.
"""

import re

import polars as pl

from qsync_tui.api.kinds import Role
from qsync_tui.grammars.times import DAY
from qsync_tui.inference.formulas import cents
from qsync_tui.suggest.leftovers import NEAR, Leftovers, usual_reach
from qsync_tui.suggest.rule_parts import with_rules
from qsync_tui.suggest.workbench import Attempt, Workbench
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.suggestion_sentences import Evidence

_REVERSING = re.compile(r"冲|红字|撤销|作废|退回|退票|(?i:revers|void|storno|cancel|returned)")
_MANY_REVERSALS = 5


def suggest_reversals(bench: Workbench) -> None:
    if any(rule.reversal for rule in bench.current.pair.match):
        return
    left = bench.current.leftovers
    pairs = {role: _opposites(left[role]) for role in Role}
    habitual = [role for role in Role if _is_a_habit(pairs[role], left[role])]
    if habitual:
        _try_rule(bench, pairs, habitual)


def _try_rule(bench: Workbench, pairs: dict[Role, pl.DataFrame], habitual: list[Role]) -> None:
    lags = pl.concat(pairs[role]["lag"] for role in habitual)
    reach = usual_reach(lags.clip(DAY))
    changes = with_rules(bench, [{"reversal": True, "within": reach}], {})
    tried = bench.attempt(changes)
    others = {role: pairs[role] for role in Role if role not in habitual}
    if _cancels_only_reversals(bench, tried, others):
        evidence = Evidence.reversals(len(lags), joined(bench.rows[role].strategy for role in habitual), reach)
        bench.take("reversal", evidence, changes, tried)


def _is_a_habit(pairs: pl.DataFrame, left: Leftovers) -> bool:
    says_so = int(pairs["says_so"].sum())
    is_said = says_so >= 2 and says_so >= 0.8 * len(pairs)
    is_common = len(pairs) >= _MANY_REVERSALS and 4 * len(pairs) >= len(left.times)
    return is_said or is_common


def _cancels_only_reversals(bench: Workbench, tried: Attempt, others: dict[Role, pl.DataFrame]) -> bool:
    """`others` are the pairs of a side with no habit, which may lose only those that say that they reverse."""
    for role, pairs in others.items():
        cancelled = len(bench.current.unpaired_rows(role)) - len(tried.unpaired_rows(role))
        if cancelled > 2 * int(pairs["says_so"].sum()):
            return False
    return tried.findings < bench.current.findings


def _opposites(left: Leftovers) -> pl.DataFrame:
    """The rows of one side that have an amount and its opposite, within a few days."""
    words = [each.text.fill_null("").str.contains(_REVERSING.pattern) for each in left.dated.columns]
    rows = pl.DataFrame({"cents": cents(left.dated.amounts), "time": left.times})
    rows = rows.with_columns(says_so=pl.any_horizontal(words or [False])).drop_nulls().with_row_index()
    rows = rows.filter(pl.len().over("cents") <= 100)  # a price that many rows have shows nothing
    pairs = rows.filter(pl.col("cents") > 0).join(rows.with_columns(-pl.col("cents")), on="cents")
    pairs = pairs.with_columns(lag=(pl.col("time") - pl.col("time_right")).abs()).filter(pl.col("lag") <= NEAR)
    pairs = pairs.filter(pl.col("index").is_unique(), pl.col("index_right").is_unique())
    return pairs.select("lag", says_so=pl.col("says_so") | pl.col("says_so_right"))
