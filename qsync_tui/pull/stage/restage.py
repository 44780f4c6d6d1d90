"""Bringing what is stored into line with settings, or a clock, that have changed since."""

from dataclasses import replace
from typing import Any

import polars as pl

from qsync_tui import exact
from qsync_tui.context import Context
from qsync_tui.digests import digest
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.stage.commit import SKEW
from qsync_tui.pull.stage.rows import Stager
from qsync_tui.pull.state import load_state, save_state, staging_of
from qsync_tui.spans import FOREVER, Span
from qsync_tui.store.cursor import Cursor
from qsync_tui.times import FURTHEST_ZONES

_BATCH = 100_000


def start_over_if_moved(context: Context, name: str, address: str) -> None:
    """What one server proved says nothing of another. A url that holds a variable is known only to a pull."""
    config, as_written, address = context.config, digest(address), digest(address.rstrip("/"))
    with context.database.read() as cursor:
        if load_state(cursor, config, name).address == address:
            return
    with context.database.write() as cursor:
        state = load_state(cursor, config, name)
        if state.address not in ("", address, as_written):
            state = replace(
                state, coverage=Coverage(state.coverage.origin), learned=frozenset(), revision=cursor.next_id()
            )
        save_state(cursor, config, name, replace(state, address=address))


def bring_up_to_date(context: Context, name: str) -> None:
    config, now = context.config, context.clock.now()
    with context.database.read() as cursor:
        state, columns = load_state(cursor, config, name), cursor.number("records.cell_columns")
    if columns < len(config.cells[name]):
        with context.database.write() as cursor:
            cursor.run(
                "records.add_cells", numbers=range(cursor.number("records.cell_columns"), len(config.cells[name]))
            )
    if state.coverage.closed_until > max(
        now + SKEW, state.coverage.origin
    ):  # the clock was ahead, and has been set back
        with context.database.write() as cursor:
            state = load_state(cursor, config, name)
            save_state(
                cursor,
                config,
                name,
                replace(state, coverage=state.coverage.reopened(Span(now, FOREVER)), revision=cursor.next_id()),
            )
    if state.staging != staging_of(config, name):
        with context.turns.restaging[name]:
            _restage(context, name)


def _restage(context: Context, name: str) -> None:
    """A batch at a time, each committed, so that other work goes on and an interruption loses nothing."""
    stager, staging = Stager(context.config, name), staging_of(context.config, name)
    while True:
        with context.database.write() as cursor:
            stored = cursor.frame("records.to_restage", strategy=name, staging=staging, most=_BATCH)
            if len(stored):
                _update(cursor, stager, stored, staging)
            done = len(stored) < _BATCH
            cursor.run("values.forget", strategy=name)
            # Only these two: the proof of an earlier config is still good if that config comes back.
            cursor.update(
                "strategy_state", {"strategy": name}, staging=staging if done else "", revision=cursor.next_id()
            )
        if done:
            return


def _update(cursor: Cursor, stager: Stager, stored: pl.DataFrame, staging: str) -> None:
    names = set[str]().union(*stager.strategy.for_each)
    variables: Any = {}
    if names:
        as_read = (exact.loads(text or "{}") for text in stored["fields"])
        variables = [{name: row[name] for name in names if name in row} for row in as_read]
    staged = stager.frame(stored["data"].cast(pl.Binary).to_list(), variables).drop("data", "hash")
    time, gone = pl.col("time"), pl.coalesce("gone", ~pl.col("deleted"))
    same = time.eq_missing(stored["time"])
    placed = time.is_between(pl.col("start") - FURTHEST_ZONES, pl.col("end") + FURTHEST_ZONES)
    restaged = staged.hstack(stored.select("row", "gone", "place_start", "place_end", "start", "end")).with_columns(
        gone=gone,
        deleted=gone | pl.col("deleted"),
        place_start=pl.when(same).then("place_start").when(placed).then(time).otherwise("start"),
        place_end=pl.when(same).then("place_end").when(placed).then(time + 1).otherwise("end"),
    )
    # Rewriting a column costs more than all the rest, so those that haven't changed are left alone.
    columns = [name for name in restaged.columns if name not in ("row", "start", "end")]
    changed = [name for name in columns if name not in stored or not restaged[name].equals(stored[name])]
    cursor.register("restaged", restaged.select("row", *changed))
    cursor.run("records.restage", staging=staging, columns=changed)
