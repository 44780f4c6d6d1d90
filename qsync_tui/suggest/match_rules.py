"""`match` rules for the rows that no key has paired: one to one, a day's rows to one, and reversals.

A rule is as narrow as the rows allow. It has every column on which such rows agree, and no longer a time than they
take. None with fewer columns is offered for what is left, since that is where the errors are: a receipt that was
booked to the wrong customer has the right amount.
"""

import polars as pl

from qsync_tui.api.kinds import Role
from qsync_tui.inference.agreement import Link, Pairing
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.formulas import HABIT
from qsync_tui.inference.keyless import pairing_by_amount
from qsync_tui.inference.samples import Sample
from qsync_tui.suggest.field_recipes import shown
from qsync_tui.suggest.leftovers import NEAR, Leftovers, usual_reach
from qsync_tui.suggest.reversal_rule import suggest_reversals
from qsync_tui.suggest.rule_parts import rule_of, same_fields, with_rules
from qsync_tui.suggest.sum_rules import suggest_sums
from qsync_tui.suggest.workbench import Workbench
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.suggestion_sentences import Evidence


def suggest_rules(bench: Workbench, compared: list[Link]) -> None:
    """`compared` are the columns that agree in the rows that have keys."""
    if not all(bench.current.pair.amounts) or bench.current.findings < HABIT:
        return
    has_times = all(bench.current.config.strategy(rows.strategy).time for rows in bench.rows.values())
    same = _same_columns(bench, bench.current.leftovers, compared)
    # With nothing but the amount to go by, a single row could take a day's document by chance. So sums come first.
    if same:
        _one_to_one(bench, same)
    if has_times:
        suggest_sums(bench, same)
    if not same:
        _one_to_one(bench, same)
    if has_times:
        suggest_reversals(bench)
        _a_few_days_later(bench, same)


def _by_amount(left: dict[Role, Leftovers]) -> Pairing:
    ours, theirs = left[Role.SOURCE].dated, left[Role.TARGET].dated
    return pairing_by_amount(Sample(ours.columns, theirs.columns, is_partial=False), ours.amounts, theirs.amounts)


def _same_columns(bench: Workbench, left: dict[Role, Leftovers], compared: list[Link]) -> list[Link]:
    """Those on which the rows of one amount agree."""
    pairing, pair = _by_amount(left), bench.current.pair
    if len(pairing) < HABIT:
        return []
    known = {link.names for link in compared} - {(pair.source.currency, pair.target.currency)}
    used: set[Column] = set()
    same: list[Link] = []
    for each in pairing.agreements:
        # A memo that is usually copied would leave out the right rows whose memo wasn't.
        least = 0.95 if same else 0.8
        is_usual = each.share >= least and (each.is_telling or each.link.names in known)
        if is_usual and used.isdisjoint(each.link) and _says_who(each.link):
            same.append(each.link)
            used |= {*each.link}
    return same


def _says_who(link: Link) -> bool:
    return not any(each.is_time or each.is_number or each.is_counter or each.is_currency for each in link)


def _one_to_one(bench: Workbench, same: list[Link]) -> None:
    left = bench.current.leftovers
    pairing = _by_amount(left)
    if len(pairing) < HABIT:
        return
    lags = _lags(pairing, left)
    near = lags if same else lags.filter(lags <= NEAR)
    if len(near) < 0.8 * len(lags):  # amounts that meet at any time meet by chance
        return
    fields, changes = same_fields(bench, same)
    reach = usual_reach(near)
    rules = [rule_of(fields, reach) or {"same": []}]
    # Rows of one amount, such as each week's charge, are told apart by a shorter time first.
    nearest = usual_reach(near.filter(near <= (near.median() or 0)))
    ways = [rules] if nearest == reach else [rules, [rule_of(fields, nearest), *rules]]
    best = min((with_rules(bench, way, changes) for way in ways), key=lambda each: bench.attempt(each).findings)
    bench.take_if_it_clears(2 * HABIT, "match", _evidence(len(pairing), same, reach), best)


def _a_few_days_later(bench: Workbench, same: list[Link]) -> None:
    """A voucher that is entered again after its reversal is later than the others, and too rare to set their time."""
    if not same or bench.current.findings < 2 * HABIT:
        return
    left = bench.current.leftovers
    lags = _lags(_by_amount(left), left)
    near = lags.filter(lags <= NEAR)
    if len(near) >= HABIT:
        fields, changes = same_fields(bench, same)
        reach = usual_reach(near)
        changes = with_rules(bench, [rule_of(fields, reach)], changes)
        bench.take_if_it_clears(2 * HABIT, "match", _evidence(len(near), same, reach), changes)


def _lags(pairing: Pairing, left: dict[Role, Leftovers]) -> pl.Series:
    return (pairing.ours(left[Role.SOURCE].times) - pairing.theirs(left[Role.TARGET].times)).abs().drop_nulls()


def _evidence(pairs: int, same: list[Link], reach: str | None) -> Message:
    alike = joined([Evidence.the_amount(), shown(same)]) if same else Evidence.the_amount()
    evidence = Evidence.one_to_one(pairs, alike)
    return Evidence.within(evidence, reach) if reach else evidence
