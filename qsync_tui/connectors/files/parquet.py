"""Parquet, with every column that isn't nested as text."""

from collections.abc import Iterator, Sequence

import polars as pl

from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.file_bytes import Source
from qsync_tui.connectors.files.grid import LINE


class Parquet:
    def __init__(self, source: Source) -> None:
        self._scan = pl.scan_parquet(source.path or source.whole(file_limits.WHOLE_BYTES), glob=False)
        schema = self._scan.collect_schema()
        self.headings = schema.names()
        self.kinds = {str(place): kind for place, kind in enumerate(schema.dtypes())}
        self.rows: int = self._scan.select(pl.len()).collect().item()

    def batches(self, places: Sequence[str]) -> Iterator[pl.DataFrame]:
        size = min(file_limits.BATCH_ROWS, file_limits.SHEET_CELLS // max(len(places), 1))
        for start in range(0, self.rows, size):
            lines = pl.int_range(pl.len(), dtype=pl.Int64) + start + 1
            yield self._scan.slice(start, size).select(*map(self._text, places), lines.alias(LINE)).collect()

    def _text(self, place: str) -> pl.Expr:
        column, kind = pl.nth(int(place)).alias(place), self.kinds[place]
        if kind == pl.Duration:
            return column.dt.to_string()
        return column if kind.is_nested() else column.cast(pl.String)
