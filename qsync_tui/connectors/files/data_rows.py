"""The rows under a header, without those that are no documents. Any doubt keeps a row."""

from collections.abc import Iterator, Sequence
from functools import partial
from heapq import heappop, heappush

import polars as pl

from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.files import file_limits, remarks
from qsync_tui.connectors.files.file_claims import Aside
from qsync_tui.connectors.files.grid import LINE, SPILL, Grid, Row, Sieve, byte_at, fitted, places, sieved
from qsync_tui.connectors.files.header import Header, bare, found_in
from qsync_tui.connectors.files.total_rows import LABEL, Totals
from qsync_tui.wording.messages import Message, Sentence
from qsync_tui.wording.sentences.file_sentences import File


class Rows:
    """Polars picks out the few rows that have a telling word, and only those are looked at one by one."""

    def __init__(self, grid: Grid, header: Header, wanted: Sequence[str], keys: Sequence[str]) -> None:
        self.grid = grid
        self.width = header.width
        self.wanted = wanted
        self.keys = list(map(int, keys))
        self.read = partial(grid.batches, header.rows.last + 1, header.width)
        self.totals = Totals(self.read, self.keys)
        self.header = self.bared(header.rows.headings)
        self.header_rows = {self.bared(row.cells) for row in grid.top[header.rows.first : header.rows.last + 1]}
        above = [row for row in grid.top[: header.rows.first] if "".join(row.cells).strip()]
        self.above = list(_titles(above))
        self.titles = {self.bared(row.cells) for row in above}
        # These are known once a pass has ended.
        self.notes: list[Message] = []
        self.asides: list[Aside] = []
        self.kept = 0
        self._few: pl.DataFrame | None = None  # all the rows of a small file, which later passes needn't read again

        leads = [next(filter(None, row), "") for row in self.titles | self.header_rows]
        known = [text for text in [*self.header[: file_limits.GLANCE_ROWS], *leads] if text]
        words = "|".join([LABEL, remarks.MARKS, *map(pl.escape_regex, known)])
        self._mark = rf"""^[\s\ufeff`'="]*(?s:{words})["\s]*$"""

    def __call__(self, sieve: Sieve | None = None) -> Iterator[pl.DataFrame]:
        if self._few is not None and not sieve:
            yield self._few
            return
        walk, batches = _Walk(self), 0
        for frame in sieved(self.read, sieve)():
            documents = walk.sifted(*self._marked(frame))
            batches += 1
            yield documents
        is_small = batches == 1 and walk.kept <= file_limits.FEW_ROWS and not sieve
        self._few = documents if is_small else None
        self.asides = walk.asides
        self.kept = walk.kept
        self.notes = [kind(self.grid.name, count, str(line)) for kind, (line, count) in walk.left_out.items()]

    def bared(self, cells: Sequence[str]) -> tuple[str, ...]:
        return tuple(bare(cell or "")[: file_limits.LABEL_CHARS] for cell in fitted(list(cells), self.width)[:-1])

    def _marked(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, list[int]]:
        """The frame without its blank rows, and the lines that are worth a look."""
        cells, odd = pl.col(places(self.width)), self._doubtful(frame) if self.keys else frame
        if odd.is_empty():
            return frame, []
        blank = odd.filter(~pl.col("0").str.contains(r"\S")).filter(~pl.any_horizontal(cells.str.contains(r"\S")))
        marked = odd.filter(pl.any_horizontal(cells.str.contains(self._mark)))
        empty, spilling = blank.filter(pl.col(SPILL).is_null()), blank.drop_nulls(SPILL)
        frame = frame.filter(~pl.col(LINE).is_in(empty[LINE].implode())) if len(empty) else frame
        return frame, [*marked[LINE], *spilling[LINE]]

    def _doubtful(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A row with digits in its key, and no telling word there or at its start, is a document."""
        marks = {"0": self._mark} | {str(key): f"^[^0-9]*$|{self._mark}" for key in self.keys}
        alone = pl.col(str(min(self.width - 1, 1))) == ""  # as Page 1 is, which starts and ends like a code
        rest = frame.filter(~pl.all_horizontal(map(_like_code, marks)) | alone)
        if rest.is_empty():
            return rest
        return rest.filter(pl.any_horizontal(pl.col(at).str.contains(mark) for at, mark in marks.items()))


class _Walk:
    """One pass down the rows."""

    def __init__(self, rows: Rows) -> None:
        self.left_out: dict[Sentence, tuple[int, int]] = {}  # each kind's first line and count
        self.asides = list(rows.above)
        self.kept = 0
        self._rows = rows
        self._summary: tuple[str, ...] = ()  # the heading of the one that the walk is in
        self._above: tuple[str, ...] = ()  # and its latest row
        self._last_line = 0  # of the batch before
        self._last_left_out = 0
        for title in rows.above:
            self._count(File.titles, title.line)

    def sifted(self, frame: pl.DataFrame, marked: list[int]) -> pl.DataFrame:
        if frame.is_empty():
            return frame
        lines = frame[LINE]
        waiting = sorted({0, *lines.search_sorted(pl.Series(marked, dtype=pl.Int64))})
        gone: list[int] = []
        while waiting:
            index = heappop(waiting)
            line, before = lines[index], lines[index - 1] if index else self._last_line
            row = frame.row(index)
            if kind := self._kind(line, before, row):
                self._count(kind, line)
                self.asides.append(self._aside(kind, line, row)._replace(rows_above=self.kept + index - len(gone)))
                gone.append(line)
                self._last_left_out = line
            if self._summary and index + 1 < len(frame) and waiting[:1] != [index + 1]:
                heappush(waiting, index + 1)
        self._last_line = lines[-1]
        self.kept += len(frame) - len(gone)
        return self._checked(frame.filter(~pl.col(LINE).is_in(gone)) if gone else frame)

    def _aside(self, kind: Sentence, line: int, row: Sequence[str]) -> Aside:
        cells, spills = self._rows.bared(row[: self._rows.width]), row[self._rows.width]
        if kind is File.headers or cells == self._summary:
            return Aside(line, ())
        in_place = not (spills and self._rows.grid.separator)
        return Aside(line, cells, self._summary, is_total=kind is File.totals and in_place)

    def _count(self, kind: Sentence, line: int) -> None:
        first, count = self.left_out.get(kind, (line, 0))
        self.left_out[kind] = first, count + 1

    def _kind(self, line: int, before: int, row: Sequence[str]) -> Sentence | None:
        rows, written = self._rows, row[: self._rows.width]
        cells = rows.bared(written)
        summary, self._summary = self._summary, ()
        if not "".join(written).strip():  # in CSV, what spills is refused
            return None if rows.grid.separator else File.strays
        if repeated := self._repeated(line, cells):
            return repeated
        if summary and line == before + 1 and remarks.is_under(summary, self._above, cells):
            self._summary = summary
            self._above = cells
            return File.summaries
        if remarks.is_fence(written) or remarks.is_remark(cells):
            return File.remarks
        return self._of_figures(line, before, cells)

    def _of_figures(self, line: int, before: int, cells: tuple[str, ...]) -> Sentence | None:
        """A total, the units, or the heading of a summary."""
        rows = self._rows
        if rows.totals.is_total(line, cells):
            return File.totals
        if not before and remarks.is_units(cells, rows.keys):
            return File.units
        set_apart = bool(before) and (line > before + 1 or before == self._last_left_out)
        if remarks.is_summary_heading(cells, set_apart):
            self._summary = cells
            self._above = cells
            return File.summaries
        return None

    def _repeated(self, line: int, cells: tuple[str, ...]) -> Sentence | None:
        rows = self._rows
        if cells in rows.header_rows:
            return File.headers
        if found_in(cells, rows.wanted) == len(rows.wanted) and len(set(cells) & set(rows.header) - {""}) > 1:
            raise UsageError(File.second_table(rows.grid.name, str(line)))
        return File.titles if cells in rows.titles and any(cells) else None

    def _checked(self, frame: pl.DataFrame) -> pl.DataFrame:
        """In CSV, a cell too many means that the others may have shifted. A short last row means a cut."""
        grid = self._rows.grid
        if frame[SPILL].null_count() < len(frame):
            for line, cells in frame.drop_nulls(SPILL).select(LINE, SPILL).iter_rows():
                if int(cells) < self._rows.width:
                    raise UsageError(File.cut_off(grid.name, str(line), int(cells), self._rows.width))
                if grid.separator:
                    raise UsageError(
                        File.ragged(grid.name, str(line), int(cells), self._rows.width, repr(grid.separator))
                    )
                self._count(File.beyond, line)
        return frame


def _titles(rows: Sequence[Row]) -> Iterator[Aside]:
    """A summary table may stand above the header too."""
    above: list[str] = []
    for row in rows:
        cells = [bare(cell)[: file_limits.LABEL_CHARS] for cell in row.cells]
        yield Aside(row.line, cells, above if remarks.is_summary_heading(above, set_apart=True) else ())
        above = cells


def _like_code(place: str) -> pl.Expr:
    """Starts with an ASCII letter or digit and ends with a digit. It spares most rows the patterns."""
    return byte_at(place, 0).is_between(ord("0"), ord("z")) & byte_at(place, -1).is_between(ord("0"), ord("9"))
