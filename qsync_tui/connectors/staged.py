"""A query over other strategies' staged rows, as a source of pages."""

from collections.abc import Generator, Mapping
from datetime import tzinfo
from typing import Any

from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.connectors.source import Page, Position, Source, Stream
from qsync_tui.grammars.spans import Span
from qsync_tui.store import adhoc
from qsync_tui.store.database import Database

_BATCH = 50_000
_LONGEST = 3600  # seconds


class StagedSource(Source, Stream):
    def __init__(self, database: Database, query: str, zone: tzinfo) -> None:
        super().__init__()
        self._database = database
        self._query = query
        self._zone = zone

    def listing(self, variables: Mapping[str, Any], *, deletions: bool = False) -> "StagedSource":
        return self

    def describe(self, asked: Span | None, position: Position) -> str:
        return self._query

    def read(self, asked: Span | None) -> Generator[Page, None, None]:
        with adhoc.streamed(self._database, self._query, self._zone, _LONGEST, suffix=None, only_staged=True) as rows:
            for batch in rows.collect_batches(chunk_size=_BATCH):
                yield Page(raws=RowBatch.of_frame(batch), next=True)
        yield Page()
