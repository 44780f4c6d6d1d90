"""Committing a window: its rows, its verdict and its pages, in one transaction."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import polars as pl

from qsync_tui.pull import judge
from qsync_tui.pull.context import Context
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.pull.listing import PageLine
from qsync_tui.pull.rows import Stager
from qsync_tui.pull.state import load_state, save_state
from qsync_tui.pull.window import WindowRead
from qsync_tui.spans import Span, merged
from qsync_tui.store.database import Cursor
from qsync_tui.text import counted

_PAGE_COLUMNS = {
    name.rstrip("_"): pl.String if name in ("request", "error") else pl.Int64 for name in PageLine.__struct_fields__
}
_IDENTITY = ["key", "hash", "copy", "deleted"]
_SAMPLE_KEYS = 20


@dataclass
class Committed:
    """What is left to know of a window once its rows are stored."""

    read: WindowRead
    window_id: int = 0
    accepted: bool = False
    vanished: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    contested: list[list[int]] = field(default_factory=list)  # a stored row's span, and its key's time as served

    @property
    def whole_read(self) -> bool:
        return self.read.status in ("complete", "open")


def commit_window(context: Context, name: str, stager: Stager, run: int, read: WindowRead, seen: int) -> Committed:
    """`seen` is the last window that had been committed when the read began."""
    frame = read.frame
    if frame is None:
        frame, read.lacking = stager.frame(read.rows)
    _note_oddities(context, name, read, frame)
    done = Committed(read)
    with context.database.write() as cursor:
        done.window_id = cursor.next_id()
        state = load_state(cursor, context.config, name)
        proven_until = state.coverage.proven_until(read.window.span)
        if read.removed:
            frame = _with_removals(cursor, name, done, frame, stager.frame(read.removed)[0])
        _merge(cursor, context, name, done, frame, seen, proven_until)
        coverage = _record(cursor, context, name, run, done, state.coverage, proven_until)
        save_state(cursor, context.config, name, replace(state, coverage=coverage, revision=done.window_id))
    done.read = replace(read, rows=[], removed=[], frame=None, first_passes=[], lines=[])
    return done


def _note_oddities(context: Context, name: str, read: WindowRead, frame: pl.DataFrame) -> None:
    strategy = context.config.strategy(name)
    if strategy.key and (keyless := frame["key"].null_count()):
        read.notes[f"{counted(keyless, 'row')} without {'+'.join(strategy.key)}"] = None
    if strategy.time and (timeless := frame["time"].null_count()):
        read.notes[f"{counted(timeless, 'row')} without a readable {strategy.time}"] = None
    for required, rows in read.lacking.items():
        read.notes[f"{counted(rows, 'row')} without {required}"] = None


def _with_removals(
    cursor: Cursor, name: str, done: Committed, live: pl.DataFrame, listed: pl.DataFrame
) -> pl.DataFrame:
    """Marks the listed keys deleted. Those never seen alive are staged from the list itself, as evidence."""
    listed = listed.filter(pl.col("key").is_not_null()).with_columns(deleted=True)
    cursor.register("listed", listed)
    known = [row["key"] for row in cursor.rows("records/known_keys", strategy=name)]
    done.counts["deleted"] = cursor.value(
        "records/mark_deleted", strategy=name, listed=True, window_id=done.window_id, end=done.read.window.span.end
    )
    return pl.concat([live.join(listed, on="key", how="anti"), listed.filter(~pl.col("key").is_in(known))])


def _merge(
    cursor: Cursor, context: Context, name: str, done: Committed, frame: pl.DataFrame, seen: int, proven_until: int
) -> None:
    read = done.read
    start, end = read.window.span
    scope = {"strategy": name, "start": start, "end": end, "window_id": done.window_id}
    scope["compared_paths"] = context.config.compared_paths[name]
    if frame.is_empty() and not done.whole_read:
        return
    whole = read.window.kind == "whole"
    timeless = not whole and not context.config.strategy(name).time
    scope |= {"whole": whole, "timeless": timeless, "twins": context.config.keeps_twins(name) and not whole}
    cursor.register("incoming", frame.with_row_index("position"))
    known = cursor.value("records/known", **scope, keyless=frame["key"].has_nulls())
    if known and (others := _without_known(cursor, done, frame, known)) is not None:
        frame, known = others, 0
        cursor.register("incoming", frame)
    done.counts.update(new=len(frame), late=int(frame["time"].is_between(start, proven_until, "left").sum()))
    if not known:
        if len(frame):
            cursor.run("records/insert", **scope, compared=False)
        return
    found = cursor.row("records/compare", **scope, seen=seen, proven_until=proven_until)
    done.contested = found["contested"]
    done.counts.update({count: found[count] for count in ("changed", "unchanged", "absent")})
    done.counts.subtract({"new": found["familiar"], "late": found["familiar_in_proven_time"]})
    if found["touched"]:
        cursor.run("records/settle", **scope, whole_read=done.whole_read)
    if done.counts["new"] or found["changed"]:
        cursor.run("records/insert", **scope, compared=True)
    losses = [(known, vanished) for known, vanished in found["losses"] if judge.mostly_vanished(known, vanished)]
    if done.whole_read and losses:
        known, vanished = map(sum, zip(*losses, strict=True))
        done.vanished = True
        read.status, read.reason = "gap", vanished_reason(known, vanished)
        read.expected_rows = read.received_rows + vanished
    elif done.whole_read and found["absent"] and whole:
        done.counts["deleted"] += cursor.value("records/mark_deleted", **scope, listed=False)


def _without_known(cursor: Cursor, done: Committed, frame: pl.DataFrame, known: int) -> pl.DataFrame | None:
    """The new rows, if every known row came again just as it is stored. That is usual, and needs no comparing."""
    if known > len(frame):
        return None
    stored = cursor.frame("records/known_rows")
    if len(stored) < known:  # some are marked absent, and the mark has to be settled
        return None
    familiar = frame["key"].is_in(stored["key"].implode(), nulls_equal=True)
    ours, theirs = (rows.select(_IDENTITY).sort(_IDENTITY) for rows in (stored, frame.filter(familiar)))
    if not ours.equals(theirs):
        return None
    done.counts["unchanged"] += int(stored["own"].sum())
    return frame.filter(~familiar)


def vanished_reason(known: int, vanished: int) -> str:
    return f"{vanished:,} of {counted(known, 'known row')} have vanished; check permissions, or accept"


def _record(
    cursor: Cursor, context: Context, name: str, run: int, done: Committed, before: Coverage, proven_until: int
) -> Coverage:
    read, now = done.read, context.clock.now()
    span = read.window.span
    if late := done.counts["late"]:
        read.notes[f"{counted(late, 'row')} arrived late"] = None
    short = (read.expected_rows or 0) - read.received_rows
    if read.status == "gap" and short > 0 and not done.vanished:
        pages = f"{read.received_pages} of {counted(read.expected_pages or 0, 'page')}"
        read.reason = f"{pages}, {counted(short, 'row')} short: {read.reason}"
    facts = f"{read.status} {short}" if read.status == "gap" else ""
    coverage = before.recording(Stretch(*span, read.status, read.reason, done.window_id, facts, tried=now))
    done.accepted = all(stretch.status == "accepted" for stretch in coverage.over(span))
    counted_before = []
    if read.status != "failed":
        counted_before = list(map(Span._make, cursor.stream("ledger/supersede", strategy=name, **span._asdict())))
    line: dict[str, Any] = {"id": done.window_id, "run": run, "strategy": name, "status": read.status}
    line |= {"start_time": span.start, "end_time": span.end, "started": read.started, "finished": now}
    line |= {"reason": "; ".join(filter(None, [read.reason, *read.notes])), "superseded": False, "passes": read.passes}
    line |= {count: done.counts[count] for count in ("new", "changed", "unchanged", "late")}
    line |= {n: getattr(read, n) for n in ("expected_rows", "received_rows", "expected_pages", "received_pages")}
    # The duplicate rate counts each moment once: time that is new, and that of the windows this one replaces.
    parts = merged([Span(proven_until, span.end), *counted_before]) or [Span(span.end, span.end)]
    own = Span(parts[0].start, parts[-1].end)
    cursor.insert("window_log", line | {"counted_from": own.start, "counted_to": own.end} | _duplicates(read, own))
    if read.lines:
        pages_read = pl.DataFrame(map(msgspec.structs.astuple, read.lines), schema=_PAGE_COLUMNS, orient="row")
        cursor.append("page_log", pages_read.with_columns(window_id=pl.lit(done.window_id, pl.Int64)))
    return coverage


def _duplicates(read: WindowRead, span: Span) -> dict[str, Any]:
    if read.frame is not None:
        keys = read.frame["key"].drop_nulls()
        again = keys.filter(~keys.is_first_distinct())
        return {"served": len(read.frame), "repeats": len(again), "repeated_keys": again.head(_SAMPLE_KEYS).to_list()}
    start, end = span
    served = sum(time is None or start <= time < end for first in read.first_passes for time in first.times)
    keys_again = [r.key for first in read.first_passes for r in first.repeats if r.time is None or span.holds(r.time)]
    return {"served": served, "repeats": len(keys_again), "repeated_keys": keys_again[:_SAMPLE_KEYS]}
