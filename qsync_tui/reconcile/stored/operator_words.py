"""Accepting things other than findings: a gap, a doubt, or a document that keeps missing rows from being sent."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import polars as pl

from qsync_tui.api.kinds import Action, DoubtCode, Entry, Status
from qsync_tui.api.protocol import encode
from qsync_tui.api.pull_calls import AcceptGaps
from qsync_tui.api.reconciliation_calls import AcceptDocuments, AcceptDoubt
from qsync_tui.basics.digests import digest
from qsync_tui.basics.errors import UsageError, suggest
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import show_span
from qsync_tui.journal import approvals, decisions
from qsync_tui.journal.decisions import require_reason
from qsync_tui.journal.lines import Decision
from qsync_tui.pull.coverage import Stretch
from qsync_tui.pull.state import balance_gaps, load_state, save_state
from qsync_tui.reconcile.stored.judgement import strategies_of
from qsync_tui.reconcile.stored.snapshots import Snapshot
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.settled_doubts import Doubt
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.reconciliation_sentences import Accepting

_MOST_SHOWN = 5
DOCUMENT = "document"  # the kind of a decided row


def _open_gaps(cursor: Cursor, config: Config, name: str, spans: list[Span]) -> tuple[list[Stretch], list[Stretch]]:
    """Those of the reads, and those of the running balance."""
    coverage = load_state(cursor, config, name).coverage
    gaps = [gap.cut_to(span) for span in spans for gap in coverage.open_gaps if gap.span.overlaps(span)]
    breaks = (gap for gap in balance_gaps(cursor, config, name) if gap.status is Status.GAP)
    return gaps, [gap for gap in breaks if any(map(gap.span.overlaps, spans))]


def _require_approval(
    context: Context, request: AcceptGaps | AcceptDoubt | AcceptDocuments, facts: object, lines: list[Message]
) -> None:
    require_reason(request.reason)
    what = Approving.to_accept(request.name, lines[0], " …" if lines[1:] else "", request.reason)
    approvals.require(context, approvals.Asked(Action.ACCEPT, request.name, request, digest(facts), what, lines))


def accept_gaps(context: Context, name: str, spans: list[Span], reason: str) -> int:
    config = context.config
    with context.database.read() as cursor:
        gaps, breaks = _open_gaps(cursor, config, name, spans)
    if not (gaps or breaks):
        raise UsageError(Accepting.no_gap(name))
    lines = [Accepting.gap(show_span(gap.span, config.zone, "%Y-%m-%d"), gap.reason) for gap in (*gaps, *breaks)]
    exact = AcceptGaps(name, reason, [(span.start, span.end if span.end < FOREVER else None) for span in spans])
    _require_approval(context, exact, [(*gap.span, gap.facts) for gap in (*gaps, *breaks)], lines)
    return _accept_gaps(context, name, gaps, {gap.facts for gap in breaks}, reason)


def _accept_gaps(context: Context, name: str, gaps: list[Stretch], breaks: set[str | None], reason: str) -> int:
    """`breaks` are the facts of the breaks in a running balance, which are settled as doubts."""
    config = context.config
    with context.database.write() as cursor:
        state = load_state(cursor, config, name)
        coverage = state.coverage
        gaps, _ = _open_gaps(cursor, config, name, [gap.span for gap in gaps])  # a pull may have closed some since
        acceptance = state.revision
        if doubts := [(name, each) for each in cursor.rows(Doubt, "ledger.doubts", name=name) if each.facts in breaks]:
            acceptance = _give_word(cursor, context, AcceptDoubt(name, DoubtCode.BALANCE, reason), doubts)
        for gap in gaps:
            what = Accepting.gap(show_span(gap.span, config.zone, "%Y-%m-%d"), gap.reason)
            decision = decisions.new_decision(context, name, Action.ACCEPT, what, reason)
            acceptance = decisions.record(cursor, context, decision, pl.DataFrame())
            accepted = msgspec.structs.replace(gap, status=Status.ACCEPTED, acceptance=acceptance)
            coverage = coverage.replacing(gap.span, [accepted])
            # Rows that vanished there no longer hold the window back; the next whole read marks them deleted.
            cursor.run("records.excuse", strategy=name, start=gap.start, end=gap.end)
        save_state(cursor, config, name, replace(state, coverage=coverage, revision=acceptance))
    return len(gaps) + len(breaks)


def _doubted(config: Config, name: str) -> list[str]:
    """A doubt may be named by whatever met it: a strategy, a reconciliation that reads it, or a delivery of that."""
    kinds = {subject.kind for subject in config.subjects if subject.name == name}
    if not kinds:
        raise UsageError(General.nothing_called(name, suggest(name, (subject.name for subject in config.subjects))))
    pairs = [name] if Entry.RECONCILIATION in kinds else []
    if Entry.DELIVERY in kinds:
        pairs.append(config.delivery(name).reconciliation)
    readers = [pair for pair in config.settings.reconciliations if name in strategies_of(config, pair)]
    return list(dict.fromkeys([name, *pairs, *_parts_of(config, pairs), *readers]))


def _parts_of(config: Config, reconciliations: list[str]) -> Iterator[str]:
    """Their strategies, and then their deliveries."""
    for name in reconciliations:
        yield from strategies_of(config, name)
    for name in reconciliations:
        yield from config.deliveries_of(name)


def accept_doubt(context: Context, request: AcceptDoubt) -> list[Message]:
    """Returns what was in doubt."""
    codes = [each.value for each in DoubtCode]
    if request.code not in codes:
        raise UsageError(Accepting.no_such_doubt(request.code, suggest(request.code, codes)))
    doubts = _doubts_meant(context, request)
    if not doubts:
        none = Accepting.no_settled_doubt if request.undo else Accepting.no_open_doubt
        raise UsageError(none(request.name, request.code))
    said = [doubt.said for _, doubt in doubts]
    if not request.undo:
        _require_approval(context, request, sorted(doubt.facts for _, doubt in doubts), said)
    with context.database.write() as cursor:
        _give_word(cursor, context, request, doubts)
    return said


def _doubts_meant(context: Context, request: AcceptDoubt) -> list[tuple[str, Doubt]]:
    """Each with the name that it is filed under. They are the open ones, or for an undo the settled ones."""
    found = []
    with context.database.read() as cursor:
        for name in _doubted(context.config, request.name):
            for doubt in cursor.rows(Doubt, "ledger.doubts", name=name):
                is_named = doubt.code == request.code and request.only in (None, doubt.tag)
                if is_named and bool(doubt.acceptance) == request.undo:
                    found.append((name, doubt))
    return found


def _give_word(cursor: Cursor, context: Context, request: AcceptDoubt, doubts: list[tuple[str, Doubt]]) -> int:
    what = Accepting.doubt(str(request.code), joined([doubt.said for _, doubt in doubts[:_MOST_SHOWN]], " / "))
    rows = [("doubt", name, doubt.code.value, doubt.facts, encode(doubt.said).decode()) for name, doubt in doubts]
    decided = pl.DataFrame(rows, ["kind", "key", "id", "facts", "detail"], orient="row")
    return decisions.record(cursor, context, _word(context, request, what), decided)


def accept_documents(context: Context, request: AcceptDocuments, standing: Snapshot) -> None:
    """The word that these documents book none of the missing rows. It holds while their amounts stay the same."""
    with context.database.read() as cursor:
        if request.undo:
            accepted = decisions.standing(cursor, context.config, request.name, Action.ACCEPT).filter(kind=DOCUMENT)
            rows = decisions.undoing(accepted)
            none = Accepting.no_accepted_document
        else:
            documents = cursor.frame("findings.suspects", check=standing.id).filter(~pl.col("is_source"))
            rows = documents.select("id", amount="whole", kind=pl.lit(DOCUMENT)).unique()
            none = Accepting.no_such_suspect
    rows = rows.filter(pl.col("id").is_in(request.ids))
    if unknown := set(request.ids) - set(rows["id"]):
        raise UsageError(none(request.name, min(unknown)))
    what = Accepting.documents(joined(request.ids))
    if not request.undo:
        _require_approval(context, request, rows.sort(pl.all()).write_csv(), [what])
    with context.database.write() as cursor:
        decisions.record(cursor, context, _word(context, request, what), rows)


def _word(context: Context, request: AcceptDoubt | AcceptDocuments, what: Message) -> Decision:
    action = Action.REOPEN if request.undo else Action.ACCEPT
    return decisions.new_decision(context, request.name, action, what, request.reason)
