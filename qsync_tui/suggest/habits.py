"""Settings for rows that have keys: what else to compare, listed keys, parts, and rounding.

None can clear a wrong amount. Listed keys and parts must add up exactly, a code is the one that most rows have, and a
cent is allowed only where it is the rule.
"""

import re
from typing import Any

import polars as pl

from qsync_tui.api.kinds import Cause, Kind, Role
from qsync_tui.config.document import Unquoted, stacked
from qsync_tui.config.editor import unused_name
from qsync_tui.config.settings import Comparison
from qsync_tui.inference.agreement import Link
from qsync_tui.inference.code_tables import CodeTable, code_table, find_code_tables
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.outline import Outline
from qsync_tui.inference.stray_money import stray_money
from qsync_tui.suggest.core_settings import replacing_amount
from qsync_tui.suggest.field_recipes import computed, reference, shown
from qsync_tui.suggest.workbench import Changes, Workbench
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.suggestion_sentences import Evidence, Guess

_SEPARATORS = ",;|/+&，；、 "
_TWICE = 2  # where the sums are exact, two cases are no chance
_ROUNDING_HABIT, _FEWEST_ROUNDED = 0.05, 10  # of the matched rows; and rows
_CENT = "0.01"


def suggest_habits(bench: Workbench, outline: Outline) -> None:
    if bench.is_new:
        _suggest_comparisons(bench, outline)
    else:
        _suggest_code_tables(bench, outline)
    if all(bench.current.pair.amounts):
        _suggest_separators(bench)
        _suggest_many(bench)
        _suggest_rounding(bench)


def _suggest_comparisons(bench: Workbench, outline: Outline) -> None:
    """For a new reconciliation."""
    sample = outline.pairing.sample
    tables = find_code_tables(outline.pairing, outline.left_out(sample.source), outline.left_out(sample.target))
    links = [link for link in outline.compare if _is_worth_comparing(bench, outline, link)]
    links += [table.link for table in tables if _mostly_agrees(outline, table.link)]
    if links:
        evidence = Evidence.compare(shown(links))
        bench.take("compare", evidence, _comparing(bench, [_comparison(outline, link) for link in links]))
    for table in tables:
        if table.link not in links:
            _take_code_table(bench, outline, table)


def _is_worth_comparing(bench: Workbench, outline: Outline, link: Link) -> bool:
    """Two times that now and then differ are those of two events."""
    amounts = zip(link.names, bench.current.pair.amounts, strict=True)
    if all(amount and name in amount.fields for name, amount in amounts):
        return False
    return not link.source.is_time or _share_equal(outline, link) > 0.98


def _mostly_agrees(outline: Outline, link: Link) -> bool:
    """Then a value that always differs is an error, and no code."""
    return _share_equal(outline, link) >= 0.5


def _take_code_table(bench: Workbench, outline: Outline, table: CodeTable) -> None:
    name, changes = _mapping(bench, table)
    rule = {"source": table.link.source.name, "target": table.link.target.name, "mapping": name}
    evidence = Evidence.codes(*table.link.names, table.rows, len(outline.pairing))
    bench.take("mapping", evidence, stacked(changes, _comparing(bench, [rule])))


def note_what_is_left_out(bench: Workbench, outline: Outline) -> None:
    sample = outline.pairing.sample
    for role, columns in zip(Role, (sample.source, sample.target), strict=True):
        used = _fields_in_use(bench, role)
        if left := [each.name for each in columns if each.name not in used]:
            bench.notes.append(Guess.not_compared(bench.rows[role].strategy, joined(left)))
    stray = [each.name for each in stray_money(outline).columns]
    if stray and not all(bench.current.pair.amounts):
        bench.notes.append(Evidence.no_amount(joined(stray)))


def _fields_in_use(bench: Workbench, role: Role) -> set[str | None]:
    pair = bench.current.pair
    side, amount = pair.sides[role is Role.TARGET], pair.amounts[role is Role.TARGET]
    strategy = bench.current.config.strategy(side.strategy)
    used = {*side.key, side.currency, strategy.balance, *(rule.of(role is Role.SOURCE) for rule in pair.compare)}
    for name in amount.fields if amount else ():
        used |= {name, *bench.rows[role].inputs.get(strategy.fields.get(name, ""), ())}
    return used


def _share_equal(outline: Outline, link: Link) -> float:
    return next((each.share for each in outline.pairing.agreements if each.link == link), 0)


def _comparison(outline: Outline, link: Link) -> dict[str, str]:
    ours, theirs = outline.pairing.ours(link.source.as_sent), outline.pairing.theirs(link.target.as_sent)
    is_spelled_alike = int((ours == theirs).sum()) >= _share_equal(outline, link) * ours.count() - 0.5
    is_text = is_spelled_alike and not (link.source.is_number or link.source.is_time)
    return dict(zip(("source", "target"), link.names, strict=True)) | ({} if is_text else {"as": "auto"})


def _comparing(bench: Workbench, rules: list[dict[str, str]]) -> Changes:
    return bench.of_pair(compare=[*bench.listed("compare"), *rules])


def _mapping(bench: Workbench, table: CodeTable) -> tuple[str, Changes]:
    name = new_table_name(bench, table.link.source)
    return name, {"mappings": {name: table.codes}}


def new_table_name(bench: Workbench, column: Column) -> str:
    wanted = re.sub(r"\W+", "_", column.name).strip("_") or "codes"
    return unused_name(wanted, bench.current.config.mappings)


def _suggest_code_tables(bench: Workbench, outline: Outline) -> None:
    """For a comparison of the config's that fails because the sides have their own codes."""
    sample = outline.pairing.sample
    ours, theirs = ({each.name: each for each in side} for side in (sample.source, sample.target))
    for place, rule in enumerate(bench.current.pair.compare):
        if not (_is_of_text(rule) and rule.source in ours and rule.target in theirs):
            continue
        link = Link(ours[rule.source], theirs[rule.target])
        if not _mostly_agrees(outline, link) and (table := code_table(outline.pairing, link)):
            name, changes = _mapping(bench, table)
            rules: list[Any] = bench.listed("compare")
            rules[place] = rules[place] | {"mapping": name}
            evidence = Evidence.codes(*link.names, table.rows, len(outline.pairing))
            bench.take_if_it_clears(_TWICE, "mapping", evidence, stacked(changes, bench.of_pair(compare=rules)))


def _is_of_text(rule: Comparison) -> bool:
    return rule.kind in ("text", "auto") and not rule.mapping


def _suggest_separators(bench: Workbench) -> None:
    pair, config = bench.current.pair, bench.current.config
    if len(pair.source.key) != 1 or len(pair.target.key) != 1:
        return
    keys = {role: bench.rows[role].values(config, side.key[0]) for role, side in zip(Role, pair.sides, strict=True)}
    for role, other, side in ((Role.TARGET, Role.SOURCE, pair.target), (Role.SOURCE, Role.TARGET, pair.source)):
        known = keys[other].implode()
        strangers = keys[role].filter(~keys[role].is_in(known)).unique()
        counts = {mark: _lists_of_known(strangers, mark, known) for mark in _SEPARATORS}
        mark = max(counts, key=counts.__getitem__)
        if counts[mark] >= _TWICE and not side.key_separator:
            evidence = Evidence.separator(side.strategy, counts[mark], mark)
            bench.take_if_it_clears(_TWICE, "key_separator", evidence, bench.of_side(role, key_separator=mark))


def _lists_of_known(keys: pl.Series, mark: str, known: pl.Series) -> int:
    parts = keys.filter(keys.str.contains(mark, literal=True)).str.split(mark).to_frame("part").with_row_index()
    if parts.is_empty():  # `is_in` would go through all the known keys even so
        return 0
    parts = parts.explode("part").filter(pl.col("part") != "", pl.col("part").str.strip_chars().is_in(known))
    return parts.filter(pl.col("index").is_duplicated())["index"].n_unique()


def _suggest_many(bench: Workbench) -> None:
    current = bench.current
    split = current.result.findings.filter(cause=Cause.SPLIT.value)
    sides = {side for side, count in split["side"].value_counts().iter_rows() if count >= _TWICE}
    if sides:
        sides |= {current.pair.many} if current.pair.many else set()
        many = sides.pop() if len(sides) == 1 else "both"
        bench.take_if_it_clears(_TWICE, "many", Evidence.many(len(split)), bench.of_pair(many=many))


def _suggest_rounding(bench: Workbench) -> None:
    """Rounding one side is exact, so it comes first. A tolerance would also let a wrong cent through."""
    current = bench.current
    rounded = len(current.result.findings.filter(kind=Kind.MISMATCH.value, cause=Cause.ROUNDING.value))
    habit = max(_FEWEST_ROUNDED, int(_ROUNDING_HABIT * (current.result.summary.matched + rounded)))
    if rounded < habit or current.pair.amount_tolerance.size:
        return
    for role, amount in zip(Role, current.pair.amounts, strict=True):
        other = current.amounts(Role.TARGET if role is Role.SOURCE else Role.SOURCE)
        places = 0 if _has_places(other, 0) else 2
        if amount and amount.signs == [1] and not _has_places(current.amounts(role), places):
            expression = f"{reference(bench.rows[role], amount.name)}|round({places})"
            field = computed(bench, role, "rounded", expression, amount.fields)
            changes = stacked(field.changes, replacing_amount(bench, role, field.name))
            evidence = Evidence.rounded(rounded, bench.rows[role].strategy, amount.name, places)
            if bench.take_if_it_clears(max(habit, int(0.9 * rounded)), "rounding", evidence, changes):
                return
    evidence = Evidence.tolerance(rounded, current.result.summary.matched + rounded)
    bench.take_if_it_clears(habit, "tolerance", evidence, bench.of_pair(tolerance=Unquoted(_CENT)))


def _has_places(amounts: pl.Series, places: int) -> bool:
    """Whether nearly all have no more."""
    return int(((amounts - amounts.round(places)).abs() > 1e-7).sum()) <= 0.01 * len(amounts)
