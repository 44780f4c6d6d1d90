"""A file as one window, read whole."""

from collections import Counter

import msgspec
import polars as pl

from qsync_tui.config.model import Config
from qsync_tui.connectors.files import read_documents
from qsync_tui.pull.context import Context
from qsync_tui.pull.planning import Window
from qsync_tui.pull.rows import Stager
from qsync_tui.pull.window import WindowRead

_BATCH = 50_000


def documents_of(config: Config, name: str) -> tuple[pl.Series, list[str]]:
    """Refuses a file that lacks a column which the config names."""
    strategy = config.strategy(name)
    keys = [*strategy.key, *(field for side in config.sides_of(name) for field in side.key)]
    wanted = [*map(strategy.path_of, [*keys, *filter(None, [strategy.time])]), *config.compared_paths[name]]
    return read_documents(config.resolve(strategy.file or ""), list(dict.fromkeys(wanted)), strategy.sheet)


def read_file_window(context: Context, name: str, stager: Stager, window: Window) -> WindowRead:
    documents, notes = documents_of(context.config, name)

    frames, lacking = [], Counter[str]()
    for offset in range(0, max(len(documents), 1), _BATCH):
        raws = [msgspec.Raw(text.encode()) for text in documents.slice(offset, _BATCH)]
        frame, lacking_here = stager.frame(stager.rows(msgspec.json.encode(raws), raws, page=1))
        frames.append(frame)
        lacking += lacking_here
    frame = pl.concat(frames).with_columns(copy=pl.int_range(pl.len(), dtype=pl.Int32).over("data"))
    read = WindowRead(window, context.clock.now(), notes=dict.fromkeys(notes), frame=frame, lacking=lacking, passes=1)
    read.expected_rows = read.received_rows = len(frame)
    read.expected_pages = read.received_pages = 1
    return read
