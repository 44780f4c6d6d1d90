"""Bringing what is stored into line with settings, or a clock, that have changed since.

Each row notes the `staging` that its key, time and cells were taken by. When one template is edited, the strategy has
a new staging, and `recipes` shows that only `fields` and one cell rest on that template. So those two are made again
from each row as it was sent, and nothing is asked of the system.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import tee

import polars as pl

from qsync_tui.api.protocol import decode, encode
from qsync_tui.basics.digests import digest
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.context import Context
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import FURTHEST_ZONES
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.stage.commit import SKEW
from qsync_tui.pull.stage.readable_rows import unmarked
from qsync_tui.pull.stage.row_frames import Framer, hashed
from qsync_tui.pull.stage.row_reader import Stager
from qsync_tui.pull.state import load_state, save_state, staging_number, staging_of
from qsync_tui.store.cursor import Cursor

_FIRST_BATCH = 20_000  # rows; it shows how many fit in the others
_BATCH_BYTES = 64 << 20
_SLICE_ROWS = 60_000
_AT_ONCE = 3  # slices; Polars computes some while Python opens the rows of another
_READ_BESIDE = {  # what making a part again needs of `versions`, beside the row as sent
    "key": ("key", "key_hash", "hash"),
    "time": ("time", "place_start", "place_end", "window_id"),
    "deleted": ("deleted", "gone"),
    "fields": ("fields",),
}


def start_over_if_moved(context: Context, name: str, address: str) -> None:
    """What one server proved says nothing of another. A url that holds a variable is known only to a pull."""
    config, address = context.config, digest(address.rstrip("/"))
    with context.database.read() as cursor:
        if load_state(cursor, config, name).address == address:
            return
    with context.database.write() as cursor:
        state = load_state(cursor, config, name)
        if state.address not in ("", address):
            state = replace(
                state, coverage=Coverage(state.coverage.origin), learned=frozenset(), revision=cursor.next_id()
            )
        save_state(cursor, config, name, replace(state, address=address))


def make_room(context: Context) -> None:
    """Gives `versions` a column for each cell that the config reads, and notes how each is made."""
    config = context.config
    framers = {staging_number(config, name): Framer(Stager(config, name)) for name in config.settings.strategies}
    needed = max((len(config.cells[name]) + len(config.side_keys[name]) for name in config.cells), default=0)
    with context.database.read() as cursor:
        known = set(cursor.column(int, "records.stagings"))
        if needed <= cursor.number("records.cell_columns") and known >= framers.keys():
            return
    with context.database.write() as cursor:
        cursor.run("records.add_cells", numbers=range(cursor.number("records.cell_columns"), needed))
        for staging in framers.keys() - known:
            cursor.insert("recipes", {"staging": staging, "parts": encode(framers[staging].recipes()).decode()})


def bring_up_to_date(context: Context, name: str) -> None:
    config, now = context.config, context.clock.now()
    with context.database.read() as cursor:
        state = load_state(cursor, config, name)
    if state.coverage.closed_until > max(now + SKEW, state.coverage.origin):
        _reopen_future(context, name, now)
    if state.staging != staging_of(config, name):
        with context.turns.restaging[name]:
            _restage(context, name)


def _reopen_future(context: Context, name: str, now: int) -> None:
    """The clock was ahead, and has been set back."""
    with context.database.write() as cursor:
        state = load_state(cursor, context.config, name)
        coverage = state.coverage.reopened(Span(now, FOREVER))
        save_state(cursor, context.config, name, replace(state, coverage=coverage, revision=cursor.next_id()))


def _restage(context: Context, name: str) -> None:
    """A batch at a time, each committed, so that other work goes on and an interruption loses nothing."""
    framer, staging = Framer(Stager(context.config, name)), staging_of(context.config, name)
    wanted = {"strategy": name, "staging": staging_number(context.config, name)}
    rows, done = _FIRST_BATCH, False
    while not done:
        with context.database.write() as cursor:
            revisions = framer.day_order.revisions
            for outdated in cursor.column(int, "records.outdated", **wanted):
                rows = _restage_batch(cursor, framer, wanted, outdated, rows)
            if framer.day_order.revisions != revisions:  # later rows showed how to read the first dates
                cursor.run("records.outdate", **wanted)
            done = not cursor.column(int, "records.outdated", **wanted)
            cursor.run("values.forget", strategy=name)
            # The scope is left alone: the proof of an earlier config is still good if that config comes back.
            changes = {"staging": staging if done else "", "revision": cursor.next_id()}
            cursor.update("strategy_state", {"strategy": name}, **changes)


def _restage_batch(cursor: Cursor, framer: Framer, wanted: dict[str, object], outdated: int, rows: int) -> int:
    """Of rows that were staged by `outdated`. Returns how many the next batch has room for."""
    parts = _changed_parts(cursor, framer, outdated)
    columns = [column for part in parts for column in _READ_BESIDE.get(part, ())]
    names = _names_of_all(cursor, wanted, outdated)
    chosen = {"outdated": outdated, "columns": columns, "variables": framer.variables, "most": rows}
    to_frame, to_keep = tee(cursor.batches(_SLICE_ROWS, "records.to_restage", **wanted, **chosen))
    with ThreadPoolExecutor(_AT_ONCE) as threads:  # each slice is framed while the next is read
        new = pl.concat(threads.map(partial(_framed, framer, parts, names), to_frame), rechunk=True)
    stored = pl.concat(to_keep)
    restaged = _restaged(cursor, stored, new, parts)
    cursor.register("restaged", restaged)
    cursor.run("records.restage", **wanted, columns=restaged.drop("row").columns)
    return max(int(len(stored) * _BATCH_BYTES / stored.estimated_size()), 1)


def _changed_parts(cursor: Cursor, framer: Framer, outdated: int) -> list[str]:
    kept = cursor.column(str, "records.recipes", staging=outdated)
    before = decode(kept[0], dict[str, str]) if kept else {}
    return [part for part, recipe in framer.recipes().items() if before.get(part) != recipe]


def _restaged(cursor: Cursor, stored: pl.DataFrame, new: pl.DataFrame, parts: list[str]) -> pl.DataFrame:
    """Each `row`, with its new values."""
    if "key" in parts:
        new = new.with_columns(key_hash=hashed(new["key"]).fill_null(stored["hash"]))
    if "deleted" in parts:
        gone = stored["gone"].fill_null(~new["deleted"])
        new = new.with_columns(gone=gone, deleted=gone | new["deleted"])
    if "time" in parts:
        new = new.hstack(_places(cursor, stored, new["time"]))
    # Rewriting a column costs more than comparing it.
    return new.drop(name for name in new.columns if name != "row" and name in stored and new[name].equals(stored[name]))


def _framed(framer: Framer, parts: list[str], names: list[str] | None, stored: pl.DataFrame) -> pl.DataFrame:
    variables = RowBatch(stored["variables"]).fields(framer.variables, {}) if framer.variables else {}
    return stored.select("row", *framer.frame(RowBatch(unmarked(stored["data"]), names=names), variables, parts))


def _names_of_all(cursor: Cursor, wanted: dict[str, object], outdated: int) -> list[str] | None:
    """Of the fields of the outdated rows, if they all came as columns. No row then has a name twice."""
    lists = cursor.frame("records.names_of", **wanted, outdated=outdated)["names"]
    return None if lists.has_nulls() else lists.explode().unique().to_list()


def _places(cursor: Cursor, stored: pl.DataFrame, times: pl.Series) -> pl.DataFrame:
    """A row whose time has changed is asked for by its new one, if that lies near its window."""
    windows = cursor.frame("records.windows_of", ids=stored["window_id"].unique().to_list())
    rows = stored.select("window_id", "place_start", "place_end", same=times.eq_missing(stored["time"]), time=times)
    rows = rows.join(windows, on="window_id", how="left", maintain_order="left")
    time, start, end = pl.col("time"), pl.col("start").fill_null(0), pl.coalesce("end", "place_end")
    is_near = time.is_between(start - FURTHEST_ZONES, end + FURTHEST_ZONES)
    return rows.select(
        place_start=pl.when("same").then("place_start").when(is_near).then(time).otherwise(start),
        place_end=pl.when("same").then("place_end").when(is_near).then(time + 1).otherwise(end),
    )
