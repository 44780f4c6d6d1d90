"""Committing a window: its rows, its verdict and its pages, in one transaction."""

from collections import Counter
from dataclasses import dataclass, field, replace

import msgspec
import polars as pl
from msgspec import Struct

from qsync_tui.api.kinds import DoubtCode, Status, WindowKind
from qsync_tui.api.protocol import encode
from qsync_tui.context import Context
from qsync_tui.grammars.spans import FOREVER, Span, merged
from qsync_tui.grammars.times import HOUR, MINUTE, midnight, show_time
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.read import pass_rules
from qsync_tui.pull.read.pages import PageLine
from qsync_tui.pull.read.window import WindowRead
from qsync_tui.pull.stage.spool import Spool
from qsync_tui.pull.state import State, load_state, save_state, scope_of, staging_of
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.settled_doubts import Doubt, raise_doubt, settled
from qsync_tui.wording.messages import Message, Plain, joined
from qsync_tui.wording.sentences.finding_sentences import Doubts
from qsync_tui.wording.sentences.pull_sentences import Gap, Note

_SAMPLE_KEYS = 20
SKEW = 2 * MINUTE  # allowed between this machine's clock and a system's


@dataclass
class Committed:
    """What is left to know of a window once its rows are stored."""

    read: WindowRead
    window_id: int = 0
    accepted: bool = False
    vanished: int = 0  # rows, where so many are gone that it is a gap
    parts_with_losses: list[int] = field(default_factory=list)
    was_proven: bool = False  # an earlier read had covered all of it
    counts: Counter[str] = field(default_factory=Counter)


class _Compared(Struct):
    absent: int
    unchanged: int
    touched: int
    familiar: int
    changed: int
    on_time: int
    earlier: int  # of the absent ones, those dated before an export's first day
    losses: list[tuple[int, int, int]]  # for each part: its number, its known rows, and how many have vanished


class _Repeats(Struct):
    served: int
    repeats: int
    repeated_keys: list[str]


class _WindowLine(_Repeats):
    id: int
    run: int
    strategy: str
    start_time: int
    end_time: int
    status: Status
    said: Message | None
    expected_rows: int | None
    received_rows: int
    expected_pages: int | None
    received_pages: int
    passes: int
    counted_from: int
    counted_to: int
    new: int
    changed: int
    unchanged: int
    late: int
    started: int
    finished: int
    superseded: bool
    names: list[str] | None


def commit_window(context: Context, name: str, run: int, read: WindowRead, seen: int, believed: bool) -> Committed:
    """`seen` is the last window that had been committed when the read began. `believed` absences are no gap."""
    if read.spool is None:
        with context.database.write() as cursor:
            return _Commit(context, name, read, cursor, believed).run(run, seen)
    with read.spool.cursor.writing():
        return _Commit(context, name, read, read.spool.cursor, believed).run(run, seen)


class _Commit:
    def __init__(self, context: Context, name: str, read: WindowRead, cursor: Cursor, believed: bool) -> None:
        self.believed = believed
        self.context, self.name, self.read, self.cursor = context, name, read, cursor
        self.strategy, self.window = context.config.strategy(name), read.window
        self.done = Committed(read, cursor.next_id())
        self.state = load_state(cursor, context.config, name)
        self.proven_until = self.state.coverage.proven_until(self.window.span)
        self.done.was_proven = self.proven_until >= self.window.span.end
        self.staging = staging_of(context.config, name)
        self.whole = self.window.kind is WindowKind.WHOLE
        start, end = self.window.span
        self.values = {"strategy": name, "start": start, "end": end, "window_id": self.done.window_id}
        self.values |= {"whole": self.whole, "parents": list(read.parents), "staging": self.staging}

    def run(self, run: int, seen: int) -> Committed:
        read, cursor = self.read, self.cursor
        if read.spool:
            self._mark_listed(read.spool)
            read.spool.finish()
            self._note_oddities(read.spool)
            self._merge(read.spool, seen)
        if self.window.kind is WindowKind.DETAILS:
            digests = {
                parent.value: parent.digest if parent.value in read.parents else None for parent in self.window.parents
            }
            cursor.run("ledger.parents_read", strategy=self.name, parents=[*digests], digests=[*digests.values()])
        if read.doubt:
            raise_doubt(cursor, self.name, read.doubt)
        state = self._recorded()
        self._log(run)
        save_state(cursor, self.context.config, self.name, state)
        self.done.read = replace(read, spool=None, removed=[], first_passes=[], lines=[])
        return self.done

    def _note_oddities(self, spool: Spool) -> None:
        notes, strategy = self.read.notes, self.strategy
        if strategy.key and spool.keyless:
            notes[Note.without(spool.keyless, "+".join(strategy.key))] = None
        if strategy.time and spool.timeless:
            notes[Note.without_time(spool.timeless, strategy.time)] = None
        notes |= dict.fromkeys(Note.without(rows, field) for field, rows in spool.lacking.items())
        self.done.counts["lacking"] = spool.lacking.total()

    def _mark_listed(self, spool: Spool) -> None:
        """Marks the listed keys deleted. Those never seen alive are staged from the list itself, as evidence."""
        if not self.read.removed:
            return
        listed = pl.concat(map(spool.framed, self.read.removed)).drop_nulls("key").with_columns(deleted=True, gone=True)
        spool.drop_keys(listed)
        known = self.cursor.column(str, "records.known_keys", strategy=self.name)
        self.done.counts["deleted"] = self.cursor.number("records.mark_deleted", **self.values, listed=True)
        spool.append(listed.filter(~pl.col("key").is_in(known)))

    def _merge(self, spool: Spool, seen: int) -> None:
        cursor, counts, values = self.cursor, self.done.counts, self.values
        whole_read = self.read.is_whole or bool(self.read.parents)
        if not (spool.rows or whole_read):
            return
        values |= {"proven_until": self.proven_until, "whole_read": whole_read}
        counts["new"] = spool.rows
        if spool.rows and self.proven_until > self.window.span.start:
            counts["late"] = cursor.number("records.late", **values)
        if not cursor.number("records.known", **values):
            if spool.rows:
                cursor.run("records.insert", **values, compared=False)
            return
        export = {"first_day": self._first_day(), "rolls": self._is_known_to_roll()}
        found = cursor.one(_Compared, "records.compare", **values, **export, seen=seen, oldest=self._oldest_to_check())
        counts.update(changed=found.changed, unchanged=found.unchanged, absent=found.absent)
        counts.subtract({"new": found.familiar, "late": found.on_time})
        if found.touched:
            cursor.run("records.settle", **values)
        if counts["new"] or found.changed:
            cursor.run("records.insert", **values, compared=True)
        if whole_read and found.absent:
            self._judge_absence(found)

    def _first_day(self) -> int:
        """An export says nothing of the time before its first row's day, as when it holds the last 30 days."""
        first = self.cursor.number("records.first_time") if self.read.saved else 0
        return midnight(first, self.context.config.zone_of(self.name)) if first else 0

    def _is_known_to_roll(self) -> bool:
        word = (DoubtCode.ROLLING_EXPORT, scope_of(self.context.config, self.name))
        return bool(self.read.saved) and word in settled(self.cursor, self.name)

    def _oldest_to_check(self) -> int:
        """From when a row's old place can be read again, to learn whether it moved or its key was used twice."""
        window = self.strategy.window
        if window and window.max_age:
            return self.context.clock.now() - window.max_age + HOUR
        # A row that is placed only by a read of everything would cost another such read at each change.
        return int(not self.context.config.lacks_own_id(self.name))

    def _judge_absence(self, found: _Compared) -> None:
        read, config = self.read, self.context.config
        losses = [(part, known, gone) for part, known, gone in found.losses if pass_rules.mostly_vanished(known, gone)]
        # One parent's details may all be replaced, but those of several don't all come back empty.
        all_empty = len(read.parents) > 1 and not read.received_rows
        may_have_lapsed = (self.window.covers or all_empty) and not (self.strategy.reads_staged or self.believed)
        if found.earlier:
            first_day = show_time(self._first_day(), config.zone, "%Y-%m-%d")
            said = Doubts.rolling_export(self.strategy.file, first_day, found.earlier, self.name)
            read.doubt = Doubt(DoubtCode.ROLLING_EXPORT, scope_of(config, self.name), said)
            read.status, read.reason = Status.GAP, read.doubt.asked_of(self.name)
        elif losses and may_have_lapsed:
            parts, known, vanished = zip(*losses, strict=True)
            self.done.vanished, self.done.parts_with_losses = sum(vanished), list(parts)
            read.status, read.reason = Status.GAP, Gap.vanished(sum(vanished), sum(known))
            read.parents, read.expected_rows = [], read.received_rows + sum(vanished)
        elif self.whole or read.parents:
            everywhere = self.values | {"start": 0, "end": FOREVER}
            self.done.counts["deleted"] += self.cursor.number("records.mark_deleted", **everywhere, listed=False)
            self.done.counts["absent"] = 0

    def _recorded(self) -> State:
        read, state = self.read, self.state
        if late := self.done.counts["late"]:
            read.notes[Note.late(late)] = None
        short = (read.expected_rows or 0) - read.received_rows
        if read.status is Status.GAP and short > 0 and not self.done.vanished:
            read.reason = Gap.short(read.received_pages, read.expected_pages or 0, short, read.reason)
        if self.window.covers:
            state = replace(state, coverage=self._covered(state.coverage, short))
        if read.spool and read.spool.rows and state.staging != self.staging:  # another job's config was newer
            state = replace(state, staging="")
        state = replace(state, saved=read.saved or state.saved, inputs=read.inputs or state.inputs)
        return replace(state, revision=self.done.window_id, learned=state.learned | read.learned)

    def _covered(self, before: Coverage, short: int) -> Coverage:
        read, span, now = self.read, self.window.span, self.context.clock.now()
        facts = f"{read.status} {short}{read.doubt.code if read.doubt else ''}" if read.status is Status.GAP else ""
        coverage = before.recording(Stretch(*span, read.status, read.reason, self.done.window_id, facts, tried=now))
        self.done.accepted = all(stretch.status is Status.ACCEPTED for stretch in coverage.over(span))
        if read.saved:  # an export knows nothing of the time after it was saved
            return coverage.replacing(Span(min(read.saved.at + 1, span.end), FOREVER), [])
        if read.server_time is None or read.status is not Status.COMPLETE:
            return coverage
        settle = self.strategy.window.settle if self.strategy.window else 0
        if (limit := read.server_time + SKEW - settle) >= span.end:
            return coverage
        calendar = Calendar.of(self.strategy, self.context.config.zone_of(self.name))
        return coverage.reopened(Span(max(calendar.floor(limit), span.start), span.end))

    def _log(self, run: int) -> None:
        read, span, counts = self.read, self.window.span, self.done.counts
        replaces = self.window.covers and read.status is not Status.FAILED
        before = self.cursor.rows(Span, "ledger.supersede", **self.values) if replaces else []
        # The duplicate rate counts each moment once: time that is new, and that of the windows this one replaces.
        parts = merged([Span(self.proven_until, span.end), *before]) or [Span(span.end, span.end)]
        own = Span(parts[0].start, parts[-1].end)
        said = [*filter(None, [read.reason]), *read.notes]
        line = _WindowLine(
            **msgspec.structs.asdict(self._repeats(own)),
            new=counts["new"],
            changed=counts["changed"],
            unchanged=counts["unchanged"],
            late=counts["late"],
            id=self.done.window_id,
            run=run,
            strategy=self.name,
            start_time=span.start,
            end_time=span.end,
            status=read.status,
            said=joined(said, Plain.semicolon) if said else None,
            expected_rows=read.expected_rows,
            received_rows=read.received_rows,
            expected_pages=read.expected_pages,
            received_pages=read.received_pages,
            passes=read.passes,
            counted_from=own.start,
            counted_to=own.end,
            started=read.started,
            finished=self.context.clock.now(),
            superseded=not self.window.covers,
            names=list(read.spool.names) if read.spool and read.spool.names else None,
        )
        self.cursor.insert("window_log", line)
        if read.lines:
            self.cursor.append("page_log", _pages(read.lines).with_columns(window_id=pl.lit(line.id, pl.Int64)))

    def _repeats(self, own: Span) -> _Repeats:
        read = self.read
        if read.spool and read.spool.rows and not read.first_passes:
            return self.cursor.one(_Repeats, "records.repeats", most=_SAMPLE_KEYS)
        keys = [key for first in read.first_passes for key in first.repeated_keys(own)]
        return _Repeats(sum(first.served_in(own) for first in read.first_passes), len(keys), keys[:_SAMPLE_KEYS])


def _pages(lines: list[PageLine]) -> pl.DataFrame:
    schema = {
        name.rstrip("_"): pl.String if name == "request" else pl.Int64 for name in PageLine.__struct_fields__[:-1]
    }
    frame = pl.DataFrame([msgspec.structs.astuple(line)[:-1] for line in lines], schema=schema, orient="row")
    errors = pl.Series([line.said and line.said.text("en") for line in lines], dtype=pl.String)
    return frame.with_columns(
        error=errors, said=pl.Series([line.said and encode(line.said).decode() for line in lines], dtype=pl.String)
    )
