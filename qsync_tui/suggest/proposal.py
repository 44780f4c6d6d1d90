"""The settings that a reconciliation's rows suggest, each with its evidence and its effect on the findings."""

from collections.abc import Collection

from qsync_tui.api.kinds import Role
from qsync_tui.api.setup_calls import FindingCount, Proposal
from qsync_tui.basics.digests import digest
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.editor import as_yaml
from qsync_tui.context import Context
from qsync_tui.inference.samples import sampled
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.suggest import habits
from qsync_tui.suggest.core_settings import Basics
from qsync_tui.suggest.match_rules import suggest_rules
from qsync_tui.suggest.staged_rows import StagedRows
from qsync_tui.suggest.workbench import Attempt, Workbench
from qsync_tui.wording.sentences.suggestion_sentences import Evidence

_SECTIONS = ("strategies", "mappings", "reconciliations")
_SAMPLE_ROWS = 25_000  # more than `diff` takes, since a rare code or sign has to show


def propose(context: Context, name: str, strategies: tuple[str, str], declined: Collection[str]) -> Proposal:
    config, now = context.config, context.clock.now()
    for strategy in strategies:
        bring_up_to_date(context, strategy)
    with context.database.read() as cursor:
        rows = {role: StagedRows(cursor, config, each, now) for role, each in zip(Role, strategies, strict=True)}
        if empty := [each.strategy for each in rows.values() if each.live.is_empty()]:
            raise UsageError(Evidence.no_rows(empty[0]))
        bench = Workbench(context, cursor, name, rows, declined)
        before = None if bench.is_new else bench.current
        _suggest_all(bench)
        counts = _counts(before, bench.current)
    changes = {section: bench.current.changes[section] for section in _SECTIONS if section in bench.current.changes}
    text = as_yaml(changes) if changes else ""
    return Proposal(name, bench.is_new, bench.suggestions, changes, text, counts, bench.notes, id=digest(text))


def _suggest_all(bench: Workbench) -> None:
    source, target = (rows.batches() for rows in bench.rows.values())
    basics = Basics(bench, sampled(source, target, _SAMPLE_ROWS))
    outline = basics.settle()
    if outline:
        habits.suggest_habits(bench, outline)
    suggest_rules(bench, outline.compare if outline else [])
    if not bench.is_new:
        return
    if outline:
        habits.note_what_is_left_out(bench, outline)
    elif not bench.listed("match"):
        raise UsageError(basics.nothing_in_common())


def _counts(before: Attempt | None, after: Attempt) -> list[FindingCount]:
    old, new = (
        {(it.kind, it.cause): it.findings for it in each.result.summary.groups} if each else {}
        for each in (before, after)
    )
    return [FindingCount(*group, old.get(group, 0) if before else None, new.get(group, 0)) for group in old | new]
