"""Bringing what is stored into line with settings that have changed since."""

from dataclasses import replace

import polars as pl

from qsync_tui import exact
from qsync_tui.pull.context import Context
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.rows import Stager, exact_fields, key_hashes
from qsync_tui.pull.state import digest, load_state, save_state, staging_of

_BATCH = 50_000


def start_over_if_moved(context: Context, name: str, url: str) -> None:
    """What one server proved says nothing of another. A url that holds a variable is known only to a pull."""
    config, address = context.config, digest(url)
    with context.database.read() as cursor:
        if load_state(cursor, config, name).address == address:
            return
    with context.database.write() as cursor:
        state = load_state(cursor, config, name)
        if state.address not in ("", address):
            state = replace(state, coverage=Coverage(state.coverage.origin), revision=cursor.next_id())
        save_state(cursor, config, name, replace(state, address=address))


def restage(context: Context, name: str) -> None:
    """Takes keys, times and staged names from the stored rows again, if the settings for them have changed."""
    config = context.config
    stager = Stager(config.strategy(name), config.zone_of(name))
    variables = set[str]().union(*config.strategy(name).parts)
    with context.database.read() as cursor:
        if load_state(cursor, config, name).staging == staging_of(config, name):
            return
    with context.database.write() as cursor:
        state = load_state(cursor, config, name)
        after = -1
        while batch := cursor.rows("records/to_restage", strategy=name, after=after, most=_BATCH):
            restaged = []
            for row in batch:
                staged = exact.loads(row["fields"] or "{}")
                document = stager.document(exact.loads(row["data"]), {v: exact.dig(staged, v) for v in variables})
                restaged.append((row["row"], *stager.identify(document), exact_fields(document)))
            schema = {"row": pl.Int64, "key": pl.String, "time": pl.Int64, "fields": pl.String}
            frame = pl.DataFrame(restaged, schema=schema, orient="row")
            cursor.register("restaged", frame.with_columns(key_hashes(frame["key"])))
            cursor.run("records/restage")
            after = batch[-1]["row"]
        save_state(cursor, config, name, replace(state, staging=staging_of(config, name), revision=cursor.next_id()))
