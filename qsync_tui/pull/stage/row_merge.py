"""Merging the rows of one or more windows into `versions`. Each step is taken only if the last left something to do.

    stored in the window   incoming    what it takes
    none                   A B         `insert`
    A B                    A B C       `match` finds A and B as they were, and `insert` adds C
    A B                    A' C        `match`, and then `judge`: A has a new version, and B is absent

Many windows are matched and inserted at once. But a stored row's fate depends on the windows before it, so if any has
to be judged, the windows are merged one after another.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl
from msgspec import Struct

from qsync_tui.api.kinds import DoubtCode, Status, WindowKind
from qsync_tui.context import Context
from qsync_tui.grammars.spans import FOREVER
from qsync_tui.grammars.times import HOUR, midnight, show_time
from qsync_tui.pull.read import pass_rules
from qsync_tui.pull.stage.spool import Spool
from qsync_tui.pull.stage.window_commit import Repeats, WindowCommit
from qsync_tui.pull.state import scope_of, staging_number
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.settled_doubts import Doubt, settled
from qsync_tui.wording.sentences.finding_sentences import Doubts
from qsync_tui.wording.sentences.pull_sentences import Gap

SAMPLE_KEYS = 20


class _Tally(NamedTuple):
    slot: int
    familiar: int  # rows that aren't new
    changed: int
    unchanged: int


class _Matched(Struct):
    tallies: list[_Tally]
    needs_judging: bool


class _Loss(NamedTuple):
    part: int
    known: int
    vanished: int


class _Judged(Struct):
    absent: int
    touched: int
    overtaken: int
    earlier: int  # of the absent ones, those dated before an export's first day
    losses: list[_Loss]


@dataclass(frozen=True)
class Destination:
    context: Context
    name: str
    cursor: Cursor


def merge_rows(into: Destination, commits: Sequence[WindowCommit]) -> None:
    """Of windows that don't overlap. One whose rows are in a temporary table comes alone, with that table's cursor."""
    commits = [commit for commit in commits if commit.read.spool]
    if len(commits) > 1 and all(map(_can_join_others, commits)) and _Merge(into, commits).run():
        return
    for commit in commits:
        _Merge(into, [commit]).run()


def _can_join_others(commit: WindowCommit) -> bool:
    return commit.read.is_whole and commit.read.window.kind is not WindowKind.WHOLE


class _Merge:
    def __init__(self, into: Destination, commits: Sequence[WindowCommit]) -> None:
        self._into = into
        self._cursor = into.cursor
        self._config = into.context.config
        self._commits = commits
        self._spools = [commit.read.spool for commit in commits if commit.read.spool]
        # What is done only for a lone window is done for these.
        self._commit = commits[0]
        self._read = commits[0].read
        self._is_whole_read = self._read.is_whole or bool(self._read.parents)

    @cached_property
    def _values(self) -> dict[str, Any]:
        spans = [commit.read.window.span for commit in self._commits]
        parents = [parent for commit in self._commits for parent in commit.read.parents]
        return {
            "strategy": self._into.name,
            "staging": staging_number(self._config, self._into.name),
            "neighbours": len(spans) > 1 and not parents,
            "start": min(span.start for span in spans),
            "end": max(span.end for span in spans),
            "starts": [span.start for span in spans],
            "ends": [span.end for span in spans],
            "window_ids": [commit.window_id for commit in self._commits],
            "window_id": self._commit.window_id,
            "whole": self._read.window.kind is WindowKind.WHOLE,
            "whole_read": self._is_whole_read,
            "parents": parents,
        }

    def run(self) -> bool:
        """Returns False, having written nothing, if several windows can't be merged at once."""
        self._mark_listed()
        for spool in self._spools:
            spool.finish()
        has_rows = any(spool.rows for spool in self._spools)
        if not (has_rows or self._is_whole_read):
            return True
        matched = self._match(has_rows)
        needs_judging = bool(matched and matched.needs_judging)
        if needs_judging and len(self._commits) > 1:
            return False
        self._count(matched)
        for commit in self._commits:
            commit.alters_rows = needs_judging or bool(commit.counts["new"] or commit.counts["changed"])
        if needs_judging:
            self._judge()
        else:
            self._insert(was_matched=bool(matched))
        return True

    def _mark_listed(self) -> None:
        """Marks the listed keys deleted, but for a row that is later than its deletion, and so was entered again.

        Keys that were never seen alive are staged from the list itself, as evidence.
        """
        if not self._read.removed:
            return
        [spool] = self._spools
        listed = pl.concat(map(spool.framed, self._read.removed))
        listed = listed.drop_nulls("key").with_columns(deleted=True, gone=True)
        spool.drop_deleted(listed.group_by("key").agg(deleted_at=pl.col("time").fill_null(FOREVER).max()))
        known = self._cursor.column(str, "records.known_keys", strategy=self._into.name)
        self._commit.counts["deleted"] = self._cursor.number("records.mark_deleted", **self._values, listed=True)
        spool.append(listed.filter(~pl.col("key").is_in(known)))

    def _match(self, has_rows: bool) -> _Matched | None:
        """None where the windows have nothing to say about any stored row."""
        cursor, values = self._cursor, self._values
        if has_rows:
            Spool.offer(self._spools, cursor)
        is_concerned = cursor.number("records.concerned", **values, has_rows=has_rows)
        may_share_rows = has_rows and len(self._commits) > 1
        if not (is_concerned or may_share_rows):
            return None
        if not has_rows:
            Spool.offer(self._spools, cursor)
        return cursor.one(_Matched, "records.match", **values)

    def _count(self, matched: _Matched | None) -> None:
        for slot, (commit, spool) in enumerate(zip(self._commits, self._spools, strict=True), 1):
            commit.counts["new"] = spool.rows
            commit.repeats = self._repeats_in(slot, commit, spool)
        for tally in matched.tallies if matched else ():
            counts = self._commits[tally.slot - 1].counts
            counts.update(new=-tally.familiar, changed=tally.changed, unchanged=tally.unchanged)
        if any(each.counts["new"] and each.proven_until > each.read.window.span.start for each in self._commits):
            self._count_late(was_matched=bool(matched))

    def _repeats_in(self, slot: int, commit: WindowCommit, spool: Spool) -> Repeats:
        if commit.read.first_passes or spool.has_distinct_keys:
            return Repeats(spool.rows)
        return self._cursor.one(Repeats, "records.repeats", slot=slot, most=SAMPLE_KEYS)

    def _count_late(self, *, was_matched: bool) -> None:
        proven = [commit.proven_until for commit in self._commits]
        late = self._cursor.run("records.late", **self._values, proven_until=proven, was_matched=was_matched)
        for slot, rows in late.fetchall():
            self._commits[slot - 1].counts["late"] = rows

    def _insert(self, *, was_matched: bool) -> None:
        if any(commit.counts["new"] or commit.counts["changed"] for commit in self._commits):
            self._cursor.run("records.insert", **self._values, was_matched=was_matched)

    def _judge(self) -> None:
        """Gives each stored row its fate, which the new rows must not yet be there to disturb."""
        facts = {"first_day": self._first_day, "rolls": self._is_known_to_roll(), "oldest": self._oldest_to_check()}
        judged = self._cursor.one(_Judged, "records.judge", **facts, seen=self._commit.seen)
        self._commit.counts["absent"] = judged.absent
        if judged.touched:
            self._cursor.run("records.settle", **self._values)
        self._insert(was_matched=True)
        if judged.overtaken:
            self._cursor.run("records.contest_overtaken", **self._values, oldest=facts["oldest"])
        if self._is_whole_read and judged.absent:
            self._explain_absence(judged)

    @cached_property
    def _first_day(self) -> int:
        """An export says nothing of the time before its first row's day, as when it holds the last 30 days."""
        first = self._cursor.number("records.first_time") if self._read.saved else 0
        return midnight(first, self._config.zone_of(self._into.name)) if first else 0

    def _is_known_to_roll(self) -> bool:
        word = (DoubtCode.ROLLING_EXPORT, scope_of(self._config, self._into.name))
        return bool(self._read.saved) and word in settled(self._cursor, self._into.name)

    def _oldest_to_check(self) -> int:
        """From when a row's old place can be read again, to learn whether it moved or its key was used twice."""
        window = self._config.strategy(self._into.name).window
        if window and window.max_age:
            return self._into.context.clock.now() - window.max_age + HOUR
        # A row that is placed only by a read of everything would cost another such read at each change.
        return int(not self._config.lacks_own_id(self._into.name))

    def _explain_absence(self, judged: _Judged) -> None:
        losses = [loss for loss in judged.losses if pass_rules.mostly_vanished(loss.known, loss.vanished)]
        if judged.earlier:
            self._ask_whether_it_rolls(judged.earlier)
        elif losses and self._may_have_lapsed():
            self._make_gap_of(losses)
        elif self._values["whole"] or self._read.parents:
            everywhere = self._values | {"start": 0, "end": FOREVER}
            self._commit.counts["deleted"] += self._cursor.number("records.mark_deleted", **everywhere, listed=False)
            self._commit.counts["absent"] = 0

    def _may_have_lapsed(self) -> bool:
        """Whether lost permissions could be why rows are absent."""
        read = self._read
        if self._commit.is_believed or self._config.strategy(self._into.name).reads_staged:
            return False
        # One parent's details may all be replaced, but those of several don't all come back empty.
        asked = [each for each in read.window.parents if each.digest and each.value in read.parents]
        return read.window.covers or (len(asked) > 1 and not read.received_rows)

    def _ask_whether_it_rolls(self, earlier_rows: int) -> None:
        read, config, name = self._read, self._config, self._into.name
        first_day = show_time(self._first_day, config.zone, "%Y-%m-%d")
        said = Doubts.rolling_export(config.strategy(name).file, first_day, earlier_rows, name)
        read.doubt = Doubt(DoubtCode.ROLLING_EXPORT, scope_of(config, name), said)
        read.status = Status.GAP
        read.reason = read.doubt.asked_of(name)

    def _make_gap_of(self, losses: list[_Loss]) -> None:
        read, vanished = self._read, sum(loss.vanished for loss in losses)
        self._commit.vanished = vanished
        self._commit.parts_with_losses = [loss.part for loss in losses]
        read.status = Status.GAP
        read.reason = Gap.vanished(vanished, sum(loss.known for loss in losses))
        read.parents = []
        read.expected_rows = read.received_rows + vanished
