"""`sum` rules, for a side that books a day's rows as one. `inference/daily_totals.py` has an example."""

from collections.abc import Iterator

import polars as pl

from qsync_tui.api.kinds import Cause, Kind, Role
from qsync_tui.config.document import stacked
from qsync_tui.inference.agreement import Link
from qsync_tui.inference.daily_totals import Dated, Labels, find_labels, lags_of_equal, usual_fee
from qsync_tui.inference.formulas import HABIT
from qsync_tui.inference.keyless import sharing_values
from qsync_tui.suggest.field_recipes import computed, reference, shown
from qsync_tui.suggest.habits import new_table_name
from qsync_tui.suggest.rule_parts import either, rule_of, same_fields, with_rules
from qsync_tui.suggest.workbench import Attempt, Changes, Workbench
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.suggestion_sentences import Evidence

_MOST_GROUPINGS = 4


def suggest_sums(bench: Workbench, same: list[Link]) -> None:
    """`same` are the columns on which single rows agree."""
    for role in Role:
        _take_best_sum(bench, _ways_to_sum(bench, role, same))
        _take_best_sum(bench, _sums_by_label(bench, role, same))


def _take_best_sum(bench: Workbench, ways: Iterator[tuple[Message, Changes]]) -> None:
    """The first, and so the narrowest, that matches about as many days as any."""
    before, found = _matched_by(bench.current, Cause.BY_TOTAL), []
    for evidence, changes in ways:
        tried = bench.attempt(changes)
        groups = _matched_by(tried, Cause.BY_TOTAL) - before
        # A "total" of one row would pair two rows with different keys, and so hide two errors.
        has_several_rows = bench.current.findings - tried.findings > 2.5 * groups
        if groups >= HABIT and has_several_rows:
            found.append((groups, evidence, changes, tried))
    most = max((groups for groups, *_ in found), default=0)
    for groups, evidence, changes, tried in found:
        if groups >= 0.6 * most:
            bench.take("sum", evidence, changes, tried)
            return


def _matched_by(attempt: Attempt, cause: Cause) -> int:
    return len(attempt.result.items.filter(kind=Kind.MATCHED.value, cause=cause.value))


def _ways_to_sum(bench: Workbench, role: Role, same: list[Link]) -> Iterator[tuple[Message, Changes]]:
    left, strategy = bench.current.leftovers, bench.rows[role].strategy
    source, target = left[Role.SOURCE].dated, left[Role.TARGET].dated
    if min(len(source.days), len(target.days)) < HABIT:
        return
    other = _other_than(role)
    for links in _groupings(source, target, same):
        totals = left[role].dated.totals(_joined_values(links, role))
        singles = left[other].dated.frame(_joined_values(links, other))
        lags = lags_of_equal(totals, singles)
        fields, changes = same_fields(bench, links)
        if len(lags) >= HABIT:
            rule = rule_of(fields, _days(lags), sum=role.value)
            evidence = Evidence.sums(len(lags), strategy)
            yield Evidence.for_each(evidence, shown(links)) if links else evidence, with_rules(bench, [rule], changes)
        elif fee := usual_fee(totals, singles, sums_source=role is Role.SOURCE):
            rule = rule_of(fields, f"{fee.lag}d", sum=role.value) | {"fee": f"{fee.percent:g}%"}
            yield Evidence.sums_less_fee(strategy, rule["fee"]), with_rules(bench, [rule], changes)


def _groupings(source: Dated, target: Dated, same: list[Link]) -> list[list[Link]]:
    """The narrowest first. Columns on which single rows agree are never left out."""
    if same:
        found = [(source.column(link.source.name), target.column(link.target.name)) for link in same]
        return [[Link(ours, theirs) for ours, theirs in found if ours and theirs]]
    links = [Link(ours, theirs) for ours, theirs in sharing_values(source, target) if not ours.is_currency]
    return _together_and_apart(links[:_MOST_GROUPINGS])


def _together_and_apart(links: list[Link]) -> list[list[Link]]:
    apart = [*([link] for link in links), []]
    columns = {column for link in links for column in link}
    return [links, *apart] if len(links) > 1 and len(columns) == 2 * len(links) else apart


def _joined_values(links: list[Link], role: Role) -> pl.Series | None:
    parts = [pl.lit(link[role is Role.TARGET].text.fill_null("")) for link in links]
    return pl.select(pl.concat_str(parts, separator="\x1f")).to_series() if parts else None


def _days(lags: pl.Series) -> str:
    return f"{int(lags.quantile(0.95, 'higher') or 0)}d"


def _sums_by_label(bench: Workbench, role: Role, same: list[Link]) -> Iterator[tuple[Message, Changes]]:
    """Only for documents that name no customer or order: one that names the wrong one is an error."""
    left, other = bench.current.leftovers, _other_than(role)
    summed, single = left[role].dated, left[other].dated
    for link in same:
        if column := single.column(link.names[other is Role.TARGET]):
            single = single.only(column.text.is_null())
    if min(len(single.days), len(summed.days)) >= HABIT and (found := find_labels(summed, single)):
        evidence = Evidence.sums_by_label(
            len(found.lags), bench.rows[role].strategy, found.kinds.name, found.labels.name
        )
        yield evidence, _rule_by_label(bench, role, found)


def _other_than(role: Role) -> Role:
    return Role.TARGET if role is Role.SOURCE else Role.SOURCE


def _rule_by_label(bench: Workbench, role: Role, found: Labels) -> Changes:
    other = _other_than(role)
    table, kinds = new_table_name(bench, found.kinds), found.kinds.name
    # A kind that no document was seen for gets a code of its own, so that it isn't reported as unmapped too.
    codes = {value: value for value in bench.rows[role].values(bench.current.config, kinds).unique().sort() if value}
    coded = computed(bench, role, "label", f"{reference(bench.rows[role], kinds)}|mapped('{table}')", [kinds])
    names, changes = {role: coded.name, other: found.labels.name}, coded.changes
    if found.pattern:
        expression = f"{reference(bench.rows[other], found.labels.name)}|extract('{found.pattern}')"
        label = computed(bench, other, "label", expression, [found.labels.name])
        names[other], changes = label.name, stacked(changes, label.changes)
    changes = stacked(changes, {"mappings": {table: codes | found.codes}})
    rule = rule_of([either(names[Role.SOURCE], names[Role.TARGET])], _days(found.lags), sum=role.value)
    return with_rules(bench, [rule], changes)
