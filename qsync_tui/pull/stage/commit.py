"""Committing windows. A window's rows, its verdict and its pages are in one transaction, which others may share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from qsync_tui.api.kinds import Status
from qsync_tui.context import Context
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import MINUTE
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.read.window import WindowRead
from qsync_tui.pull.stage.ledger_lines import log_windows
from qsync_tui.pull.stage.row_merge import Destination, merge_rows
from qsync_tui.pull.stage.spool import Spool
from qsync_tui.pull.stage.window_commit import WindowCommit
from qsync_tui.pull.state import State, load_state, save_state, staging_of
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.settled_doubts import raise_doubt
from qsync_tui.wording.sentences.pull_sentences import Gap, Note

SKEW = 2 * MINUTE  # allowed between this machine's clock and a system's


def commit_windows(
    context: Context, name: str, run: int, commits: Sequence[WindowCommit]
) -> Iterator[list[WindowCommit]]:
    """Of framed windows that don't overlap, in order. Gives those of each transaction once it has been committed."""
    for own_table, members in groupby(commits, _table_of):
        group = list(members)
        with context.database.cursor() as shared:
            cursor = own_table.cursor if own_table else shared
            with cursor.writing():
                _Transaction(context, name, cursor).run(run, group)
        for commit in group:
            commit.read = replace(commit.read, spool=None, removed=[], first_passes=[], lines=[])
        yield group


def _table_of(commit: WindowCommit) -> Spool | None:
    """The spool, if its rows have to go through a temporary table. Only its own cursor can see that."""
    spool = commit.read.spool
    return spool if spool and (commit.read.removed or spool.is_in_table or spool.may_have_copies) else None


class _Transaction:
    def __init__(self, context: Context, name: str, cursor: Cursor) -> None:
        self._context = context
        self._name = name
        self._cursor = cursor
        self._strategy = context.config.strategy(name)
        self._staging = staging_of(context.config, name)

    def run(self, run: int, commits: list[WindowCommit]) -> None:
        context, name, cursor = self._context, self._name, self._cursor
        state = load_state(cursor, context.config, name)
        for commit, window_id in zip(commits, cursor.next_ids(len(commits)), strict=True):
            commit.window_id = window_id
            commit.proven_until = state.coverage.proven_until(commit.read.window.span)
        merge_rows(Destination(context, name, cursor), commits)
        self._mark_parents([commit.read for commit in commits])
        for commit in commits:
            self._note_oddities(commit)
            if commit.read.doubt:
                raise_doubt(cursor, name, commit.read.doubt)
            state = self._recording(state, commit)
        log_windows(cursor, name, run, commits, context.clock.now())
        save_state(cursor, context.config, name, state)

    def _note_oddities(self, commit: WindowCommit) -> None:
        notes, spool, strategy = commit.read.notes, commit.read.spool, self._strategy
        if not spool:
            return
        if strategy.key and spool.keyless:
            notes[Note.without(spool.keyless, "+".join(strategy.key))] = None
        if strategy.time and spool.timeless:
            notes[Note.without_time(spool.timeless, strategy.time)] = None
        notes |= dict.fromkeys(Note.without(rows, field) for field, rows in spool.lacking.items())
        commit.counts["lacking"] = spool.lacking.total()
        if late := commit.counts["late"]:
            notes[Note.late(late)] = None

    def _mark_parents(self, reads: list[WindowRead]) -> None:
        """A parent whose details weren't read whole is left with no digest, and so is asked about again."""
        whole = {parent for read in reads for parent in read.parents}
        # One that is gone stays known until its details have been deleted, since nothing else would bring it up.
        if marked := [each for read in reads for each in read.window.parents if each.digest or each.value in whole]:
            parents = [parent.value for parent in marked]
            digests = [parent.digest if parent.value in whole else None for parent in marked]
            self._cursor.run("ledger.parents_read", strategy=self._name, parents=parents, digests=digests)

    def _recording(self, state: State, commit: WindowCommit) -> State:
        read = commit.read
        if read.status is Status.GAP and read.rows_short > 0 and not commit.vanished:
            read.reason = Gap.short(read.received_pages, read.expected_pages or 0, read.rows_short, read.reason)
        after = replace(
            state,
            coverage=self._covered(state.coverage, commit) if read.window.covers else state.coverage,
            staging=self._staging_after(state, read),
            saved=read.saved or state.saved,
            inputs=read.inputs or state.inputs,
            learned=state.learned | read.learned,
        )
        return after if self._only_confirms(commit, state, after) else replace(after, revision=commit.window_id)

    def _only_confirms(self, commit: WindowCommit, before: State, after: State) -> bool:
        """A reread that finds all as it was leaves the findings current, so nothing is judged again for it."""
        read = commit.read
        if not self._strategy.window or self._strategy.reads_staged:
            return False
        is_plain = read.is_whole and not (commit.alters_rows or read.removed or read.doubt)
        return is_plain and before.staging == after.staging and before.coverage.verdicts == after.coverage.verdicts

    def _staging_after(self, state: State, read: WindowRead) -> str:
        """Empty if another job, with a newer config, has staged the other rows."""
        has_rows = read.spool and read.spool.rows
        return "" if has_rows and state.staging != self._staging else state.staging

    def _covered(self, before: Coverage, commit: WindowCommit) -> Coverage:
        read, span = commit.read, commit.read.window.span
        now = self._context.clock.now()
        verdict = Stretch(*span, read.status, read.reason, commit.window_id, _facts_of(read), tried=now)
        coverage = before.recording(verdict)
        commit.accepted = all(stretch.status is Status.ACCEPTED for stretch in coverage.over(span))
        if read.saved:  # an export knows nothing of the time after it was saved
            return coverage.replacing(Span(min(read.saved.at + 1, span.end), FOREVER), [])
        if read.server_time is None or read.status is not Status.COMPLETE:
            return coverage
        return self._up_to_its_clock(coverage, span, read.server_time)

    def _up_to_its_clock(self, coverage: Coverage, span: Span, server_time: int) -> Coverage:
        """Time that hadn't yet passed by the system's own clock stays open."""
        settle = self._strategy.window.settle if self._strategy.window else 0
        limit = server_time + SKEW - settle
        if limit >= span.end:
            return coverage
        calendar = Calendar.of(self._strategy, self._context.config.zone_of(self._name))
        return coverage.reopened(Span(max(calendar.floor(limit), span.start), span.end))


def _facts_of(read: WindowRead) -> str:
    """What an acceptance of this gap would agree to."""
    if read.status is not Status.GAP:
        return ""
    return f"{read.status} {read.rows_short}{read.doubt.code if read.doubt else ''}"
