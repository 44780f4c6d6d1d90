"""`match` rules for the rows that no key has paired: one to one, a day's rows to one, and reversals.

A rule is as narrow as the rows allow. It has every column on which such rows agree, and no longer a time than they
take. No looser one is offered for what is left, since that is where the errors are: a receipt that was booked to the
wrong customer has the right amount.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from qsync_tui.api.kinds import Cause, Kind, Role
from qsync_tui.config.document import stacked
from qsync_tui.grammars.times import DAY, HOUR
from qsync_tui.inference.agreement import Link, Pairing
from qsync_tui.inference.column_kinds import Column, columns_of
from qsync_tui.inference.daily_totals import Dated, find_labels, lags_of_equal, usual_fee
from qsync_tui.inference.formulas import HABIT, cents
from qsync_tui.inference.keyless import pairing_by_amount, sharing_values
from qsync_tui.inference.samples import Sample
from qsync_tui.suggest.core_settings import days_of
from qsync_tui.suggest.field_recipes import computed, reference
from qsync_tui.suggest.habits import new_table_name
from qsync_tui.suggest.workbench import Attempt, Changes, Workbench
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.suggestion_sentences import Evidence

_UNPAIRED = [Kind.MISSING.value, Kind.EXTRA.value, Kind.NO_KEY.value]
_MOST_ROWS = 50_000  # of each side, to look at
_REACHES = {"1h": HOUR} | {f"{days}d": days * DAY for days in (1, 2, 3, 5, 7, 10, 15, 31)}
_REVERSING = re.compile(r"冲|红字|撤销|作废|退回|退票|(?i:revers|void|storno|cancel|returned)")
_NEAR = 7 * DAY
_MANY_REVERSALS = 5


@dataclass(frozen=True)
class _Left:
    """One side's rows that have no partner."""

    dated: Dated
    times: pl.Series


def suggest_rules(bench: Workbench, compared: list[Link]) -> None:
    """`compared` are the columns that agree in the rows that have keys."""
    if not all(bench.current.pair.amounts) or bench.current.findings < HABIT:
        return
    has_times = all(bench.current.config.strategy(rows.strategy).time for rows in bench.rows.values())
    same = _same_columns(bench, _left(bench), compared)
    # With nothing but the amount to go by, a single row could take a day's document by chance. So sums come first.
    if same:
        _one_to_one(bench, same)
    for role in Role if has_times else ():
        _take_best_sum(bench, _ways_to_sum(bench, role, same))
        _take_best_sum(bench, _sums_by_label(bench, role, same))
    if not same:
        _one_to_one(bench, same)
    if has_times:
        _reversals(bench)


def _left(bench: Workbench) -> dict[Role, _Left]:
    current, sides = bench.current, {}
    unpaired = current.result.findings.filter(pl.col("kind").is_in(_UNPAIRED))
    for role, rows in bench.rows.items():
        hashes = unpaired[f"{role.value}_hash"].drop_nulls().implode()
        frame = rows.frame.select("hash", time=rows.times(current.config), amount=current.amounts(role))
        frame = frame.filter(pl.col("hash").is_in(hashes)).sort("time", maintain_order=True).head(_MOST_ROWS)
        dated = Dated(columns_of(rows.flat(frame["hash"])), frame["amount"], days_of(frame["time"], bench))
        sides[role] = _Left(dated, frame["time"])
    return sides


def _reach(lags: pl.Series) -> str | None:
    """The shortest usual time that holds nearly all of them. Longer lags are chance."""
    longest = lags.filter(lags <= max(_REACHES.values())).quantile(0.99, "higher")
    return None if longest is None else next(name for name, reach in _REACHES.items() if longest <= reach)


def _by_amount(left: dict[Role, _Left]) -> Pairing:
    ours, theirs = left[Role.SOURCE].dated, left[Role.TARGET].dated
    return pairing_by_amount(Sample(ours.columns, theirs.columns, is_partial=False), ours.amounts, theirs.amounts)


def _same_columns(bench: Workbench, left: dict[Role, _Left], compared: list[Link]) -> list[Link]:
    """Those on which the rows of one amount agree."""
    pairing, pair = _by_amount(left), bench.current.pair
    known = {link.names for link in compared} - {(pair.source.currency, pair.target.currency)}
    used: set[Column] = set()
    same: list[Link] = []
    for each in pairing.agreements if len(pairing) >= HABIT else ():
        says_who = not any(
            it.is_time or it.is_number or it.is_counter or it.is_currency or it in used for it in each.link
        )
        # A memo that is usually copied would leave out the right rows whose memo wasn't.
        least = 0.95 if same else 0.8
        if says_who and each.share >= least and (each.is_telling or each.link.names in known):
            same.append(each.link)
            used |= {*each.link}
    return same


def _one_to_one(bench: Workbench, same: list[Link]) -> None:
    left = _left(bench)
    pairing = _by_amount(left)
    if len(pairing) < HABIT:
        return
    lags = (pairing.ours(left[Role.SOURCE].times) - pairing.theirs(left[Role.TARGET].times)).abs().drop_nulls()
    near = lags if same else lags.filter(lags <= _NEAR)
    if len(near) < 0.8 * len(lags):  # amounts that meet at any time meet by chance
        return
    fields, changes = _same_fields(bench, same)
    reach = _reach(near)
    rules = [_rule(fields, reach) or {"same": []}]
    # Rows of one amount, such as each week's charge, are told apart by a shorter time first.
    nearest = _reach(near.filter(near <= (near.median() or 0)))
    ways = [rules] if nearest == reach else [rules, [_rule(fields, nearest), *rules]]
    best = min((_with_rules(bench, way, changes) for way in ways), key=lambda each: bench.attempt(each).findings)
    bench.take_if_it_clears(2 * HABIT, "match", Evidence.one_to_one(len(pairing), _shown(same), reach or "–"), best)


def _same_fields(bench: Workbench, links: list[Link]) -> tuple[list[Any], Changes]:
    """A rule passes over a row whose field is empty, so where both sides often leave it so, they get a dash."""
    fields: list[Any] = []
    changes: Changes = {}
    for link in links:
        names = list(link.names)
        if all(column.text.null_count() >= HABIT for column in link):
            for index, (role, name) in enumerate(zip(Role, link.names, strict=True)):
                wanted = re.sub(r"\W+", "_", f"{name}_or_dash")
                filled = computed(bench, role, wanted, f"{reference(name)}|default('-', true)", [name])
                names[index], changes = filled.name, stacked(changes, filled.changes)
        fields.append(_either(names[0], names[1]))
    return fields, changes


def _either(ours: str, theirs: str) -> Any:
    return ours if ours == theirs else {"source": ours, "target": theirs}


def _rule(same: list[Any], within: str | None, **more: Any) -> dict[str, Any]:
    return {name: value for name, value in {**more, "same": same, "within": within}.items() if value}


def _with_rules(bench: Workbench, rules: list[dict[str, Any]], changes: Changes) -> Changes:
    return stacked(changes, bench.of_pair(match=[*bench.listed("match"), *rules]))


def _shown(links: list[Link]) -> Message:
    return joined([Evidence.the_amount(), *("=".join(dict.fromkeys(link.names)) for link in links)])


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
    left, strategy = _left(bench), bench.rows[role].strategy
    source, target = left[Role.SOURCE].dated, left[Role.TARGET].dated
    if min(len(source.days), len(target.days)) < HABIT:
        return
    summed, single = (source, target) if role is Role.SOURCE else (target, source)
    for links in _groupings(source, target, same):
        ours, theirs = (_joined_values([link[index] for link in links]) for index in range(2))
        totals = summed.totals(ours if role is Role.SOURCE else theirs)
        singles = single.frame(theirs if role is Role.SOURCE else ours)
        lags = lags_of_equal(totals, singles)
        fields, changes = _same_fields(bench, links)
        if len(lags) >= HABIT:
            rule = _rule(fields, _days(lags), sum=role.value)
            yield Evidence.sums(len(lags), strategy, _shown(links)), _with_rules(bench, [rule], changes)
        elif fee := usual_fee(totals, singles, sums_source=role is Role.SOURCE):
            rule = _rule(fields, f"{fee.lag}d", sum=role.value) | {"fee": f"{fee.percent:g}%"}
            yield Evidence.sums_less_fee(strategy, rule["fee"]), _with_rules(bench, [rule], changes)


def _groupings(source: Dated, target: Dated, same: list[Link]) -> list[list[Link]]:
    """The narrowest first. Columns on which single rows agree are never left out."""
    ours, theirs = ({each.name: each for each in side.columns} for side in (source, target))
    if same:
        return [
            [
                Link(ours[one], theirs[other])
                for one, other in (link.names for link in same)
                if one in ours and other in theirs
            ]
        ]
    links = [Link(*columns) for columns in sharing_values(source, target) if not columns[0].is_currency][:4]
    together = (
        [links] if len(links) > 1 and len({column for link in links for column in link}) == 2 * len(links) else []
    )
    return [*together, *([link] for link in links), []]


def _joined_values(columns: list[Column]) -> pl.Series | None:
    parts = [pl.lit(column.text.fill_null("")) for column in columns]
    return pl.select(pl.concat_str(parts, separator="\x1f")).to_series() if parts else None


def _days(lags: pl.Series) -> str:
    return f"{int(lags.quantile(0.95, 'higher') or 0)}d"


def _sums_by_label(bench: Workbench, role: Role, same: list[Link]) -> Iterator[tuple[Message, Changes]]:
    """Only for documents that name no customer or order: one that names the wrong one is an error."""
    left, other = _left(bench), Role.TARGET if role is Role.SOURCE else Role.SOURCE
    single = left[other].dated
    for name in (link.names[other is Role.TARGET] for link in same):
        for column in [each for each in single.columns if each.name == name]:
            single = single.only(column.text.is_null())
    if min(len(single.days), len(left[role].times)) < HABIT or not (found := find_labels(left[role].dated, single)):
        return
    table, kinds = new_table_name(bench, found.kinds), found.kinds.name
    # A kind that no document was seen for gets a code of its own, so that it isn't reported as unmapped too.
    codes = {value: value for value in bench.rows[role].values(bench.current.config, kinds).unique().sort() if value}
    coded = computed(bench, role, "label", f"{reference(kinds)}|mapped('{table}')", [kinds])
    names, changes = {role: coded.name, other: found.labels.name}, coded.changes
    if found.pattern:
        expression = f"{reference(found.labels.name)}|extract('{found.pattern}')"
        label = computed(bench, other, "label", expression, [found.labels.name])
        names[other], changes = label.name, stacked(changes, label.changes)
    changes = stacked(changes, {"mappings": {table: codes | found.codes}})
    rule = _rule([_either(names[Role.SOURCE], names[Role.TARGET])], _days(found.lags), sum=role.value)
    evidence = Evidence.sums_by_label(len(found.lags), bench.rows[role].strategy, kinds, found.labels.name)
    yield evidence, _with_rules(bench, [rule], changes)


def _reversals(bench: Workbench) -> None:
    """A missing payment and a missing refund may also be opposite. So the rows must say so, or be many."""
    if any(rule.reversal for rule in bench.current.pair.match):
        return
    for role, left in _left(bench).items():
        pairs = _opposites(left)
        says_so = int(pairs["says_so"].sum())
        is_common = len(pairs) >= _MANY_REVERSALS and 4 * len(pairs) >= len(left.times)
        is_said = says_so >= 2 and says_so >= 0.8 * len(pairs)
        if (is_said or is_common) and (reach := _reach(pairs["lag"].clip(DAY))):
            evidence = Evidence.reversals(len(pairs), bench.rows[role].strategy, reach)
            changes = _with_rules(bench, [{"reversal": True, "within": reach}], {})
            if bench.take_if_it_clears(2 * 2, "reversal", evidence, changes):
                return


def _opposites(left: _Left) -> pl.DataFrame:
    """The rows of one side that have an amount and its opposite, within a few days."""
    words = [each.text.fill_null("").str.contains(_REVERSING.pattern) for each in left.dated.columns]
    rows = pl.DataFrame({"cents": cents(left.dated.amounts), "time": left.times})
    rows = rows.with_columns(says_so=pl.any_horizontal(words or [False])).drop_nulls().with_row_index()
    rows = rows.filter(pl.len().over("cents") <= 100)  # a price that many rows have shows nothing
    pairs = rows.filter(pl.col("cents") > 0).join(rows.with_columns(-pl.col("cents")), on="cents")
    pairs = pairs.with_columns(lag=(pl.col("time") - pl.col("time_right")).abs()).filter(pl.col("lag") <= _NEAR)
    pairs = pairs.filter(pl.col("index").is_unique(), pl.col("index_right").is_unique())
    return pairs.select("lag", says_so=pl.col("says_so") | pl.col("says_so_right"))
