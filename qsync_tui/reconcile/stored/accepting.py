"""An operator's word that findings or gaps are understood. They stay listed, and stop counting."""

from dataclasses import replace

import msgspec

from qsync_tui.errors import UsageError, suggest
from qsync_tui.pull.context import Context
from qsync_tui.pull.state import load_state, save_state
from qsync_tui.reconcile.findings import KINDS
from qsync_tui.reconcile.listing import Choice
from qsync_tui.spans import Span
from qsync_tui.store.database import Cursor
from qsync_tui.store.runs import audit
from qsync_tui.text import counted
from qsync_tui.times import show_span


def accept_findings(context: Context, name: str, check: int, choice: Choice, reason: str, undo: bool = False) -> int:
    if choice.kind and choice.kind not in KINDS:
        raise UsageError(f"There is no kind of finding called {choice.kind}. {suggest(choice.kind, KINDS)}")
    with context.database.write() as cursor:
        acceptance = cursor.next_id()
        count: int = cursor.value(
            "findings/accept", name=name, check=check, filter=choice, acceptance=acceptance, undo=undo
        )
        if not count:
            raise UsageError(f"No {'accepted' if undo else 'open'} finding of {name} fits that.")
        what = f"{counted(count, 'finding')} ({choice.describe(context.config.zone)})"
        _record(cursor, context, acceptance, name, what, reason, "reopen" if undo else "accept")
    return count


def accept_gaps(context: Context, name: str, spans: list[Span], reason: str) -> int:
    config = context.config
    with context.database.write() as cursor:
        state = load_state(cursor, config, name)
        coverage = state.coverage
        gaps = [gap.cut_to(span) for span in spans for gap in coverage.open_gaps if gap.span.overlaps(span)]
        if not gaps:
            raise UsageError(f"{name} has no open gap there.")
        for gap in gaps:
            acceptance = cursor.next_id()
            what = f"the gap {show_span(gap.span, config.zone, '%Y-%m-%d')} ({gap.reason})"
            _record(cursor, context, acceptance, name, what, reason, "accept")
            accepted = msgspec.structs.replace(gap, status="accepted", acceptance=acceptance)
            coverage = coverage.replacing(gap.span, [accepted])
            # Rows that vanished there no longer hold the window back; the next whole read marks them deleted.
            cursor.run("records/excuse", strategy=name, start=gap.start, end=gap.end)
        save_state(cursor, config, name, replace(state, coverage=coverage, revision=acceptance))
    return len(gaps)


def _record(cursor: Cursor, context: Context, acceptance: int, name: str, what: str, reason: str, action: str) -> None:
    if not reason.strip():
        raise UsageError("Give a reason: it goes on the sign-off.")
    now = context.clock.now()
    line = {"id": acceptance, "name": name, "what": what, "reason": reason, "actor": context.actor, "made_at": now}
    cursor.insert("acceptances", line)
    audit(cursor, now, context.actor, action, f"{name}: {what}: {reason}")
