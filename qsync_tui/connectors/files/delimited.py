"""CSV and its kin, split by Polars a block at a time."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import polars as pl

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import undecodable
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.file_bytes import Source
from qsync_tui.connectors.files.grid import LINE, SPILL, Merge, Row, fitted, places
from qsync_tui.connectors.files.header import likeliest
from qsync_tui.connectors.files.mishaps import MAY_SPLIT_AN_AMOUNT, Shape, swallows_rows
from qsync_tui.wording.sentences.file_sentences import File

_SEPARATORS = ",;\t|"
# Polars would try to inflate a block that starts so, or would drop the mark.
_MAGIC = (b"x^", b"x\x01", b"x\xda", codecs.BOM_UTF8)
_DECLARED = re.compile(rb'"?sep=([!#-~\t])"?[\r\n]', re.IGNORECASE)


class _Layout(NamedTuple):
    width: int  # the headings
    shape: Shape
    spaced: bool  # a space follows each separator


class Delimited:
    def __init__(self, source: Source, wanted: Sequence[str]) -> None:
        csv.field_size_limit(file_limits.LINE_BYTES)
        self.name = source.name
        self.rows = source.lines
        self._source = source
        declared = _DECLARED.match(source.head)
        tops = {mark: _top(source, mark) for mark in (declared[1].decode() if declared else _SEPARATORS)}
        self._mark = max(tops, key=lambda mark: _fitness(tops[mark], wanted))
        self.separator: str | None = self._mark
        self.merges: Sequence[Merge] = ()
        self.top = tops[self._mark][:-1]
        self._starts = [row.line for row in tops[self._mark]]

    def batches(self, skip: int, width: int) -> Iterator[pl.DataFrame]:
        line = self._starts[skip]
        above = b"".join(self._source.head.splitlines(keepends=True)[: line - 1])
        self._decoded(above, 1)
        header = self.top[skip - 1].cells if skip else []
        spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
        shape = Shape.of(header, [row.cells for row in self.top[skip:]], width)
        layout = _Layout(width, shape, spaced)
        offset, unfinished = len(above), b""
        for whole in _blocks(self._source, file_limits.BLOCK_CELLS // width):
            block, offset, unfinished = unfinished + whole[offset:], max(offset - len(whole), 0), b""
            frame = self._regular(block, layout)
            if frame is None:
                block, unfinished = self._mended(block, layout, line)
                frame = self._split(block, width + 1).rename({str(width): SPILL})
                frame = frame.with_columns(pl.col(SPILL).replace("", None))
            frame, next_line = _numbered(frame, block, line)
            if next_line - line > len(frame):
                self._check_quotes(frame, width)
            line = next_line
            yield frame
        if unfinished:
            raise UsageError(File.stray_quote(self.name, str(line)))

    def _split(self, block: bytes, width: int) -> pl.DataFrame:
        return pl.read_csv(
            block,
            has_header=False,
            separator=self._mark,
            schema=dict.fromkeys(places(width), pl.String),
            missing_columns="insert",
            raise_if_empty=False,
            empty_string_is_null=False,
            truncate_ragged_lines=False,
        )

    def _regular(self, block: bytes, layout: _Layout) -> pl.DataFrame | None:
        """None where Polars refuses the block, or can't be trusted with it: it reads "a"b"c" as abc."""
        width = layout.width
        with suppress(pl.exceptions.PolarsError):
            if self._needs_mending(block, layout):
                return None
            frame = self._split(block, min(layout.shape.usual, width + file_limits.TRAILING_CELLS))
            if all(cells.str.contains("^[ \t]*$").all() for cells in frame.get_columns()[width:]):
                return frame.select(*places(width), pl.lit(None, pl.String).alias(SPILL))
        return None

    def _needs_mending(self, block: bytes, layout: _Layout) -> bool:
        mark = pl.escape_regex(self._mark)
        cell = rf'(?:"(?:[^"]|"")*"|="[^"{mark}\r\n]*"|[^"{mark}\r\n]*)'
        if block.startswith(_MAGIC) or not block.endswith(b"\n"):
            return True
        if b'"' in block and not _has(block, rf"\A(?:{cell}(?:{mark}|\r?\n))*\z"):
            return True
        if b"\r" in block and _has(block, r"\r(?:[^\n]|\z)"):
            return True
        return bool(layout.shape.last_amount) and _has(block, MAY_SPLIT_AN_AMOUNT)

    def _mended(self, block: bytes, layout: _Layout, line: int) -> tuple[bytes, bytes]:
        """The block as regular CSV with a SPILL cell, and then the row, if any, that goes on in the next block."""
        text = self._without_padding(self._decoded(block, line), layout)
        has_line_end = text.endswith(("\n", "\r"))
        lines, mended, done = io.StringIO(text, newline=""), io.StringIO(), 0
        reader = csv.reader(lines, delimiter=self._mark, strict=True)
        writer = csv.writer(mended, delimiter=self._mark, quoting=csv.QUOTE_ALL, lineterminator="\n")
        try:
            for cells in reader:
                writer.writerow(self._fitted(cells, layout, line + done, has_line_end))
                done = reader.line_num
        except csv.Error:
            if lines.read(1):  # otherwise the quoted cell may end in the next block
                raise UsageError(File.stray_quote(self.name, str(line + done))) from None
        return mended.getvalue().encode(), b"".join(block.splitlines(keepends=True)[done:])

    def _fitted(self, cells: list[str], layout: _Layout, line: int, has_line_end: bool) -> list[str | None]:
        """With a SPILL if it is shifted or cut off, which matters only if it turns out to be a document."""
        row, shape, has_commas = fitted(cells, layout.width), layout.shape, self._mark == ","
        if has_commas and (amount := shape.split_amount(cells)):
            raise UsageError(File.split_amount(self.name, str(line), amount))
        is_cut = not has_line_end and len(cells) < shape.least and "".join(cells).strip()
        if is_cut or (has_commas and shape.is_shifted(cells)):
            row[-1] = str(len(cells))
        return row

    def _without_padding(self, text: str, layout: _Layout) -> str:
        """Spaces before an opening quote mustn't hide it, and a tab after a closing one is no part of the cell."""
        mark = re.escape(self._mark)
        before = " ?" if layout.spaced else ""
        after = " \t".replace(self._mark, "")
        quoted = rf'(?<![^{mark}\r\n])({before})"((?:[^"]++|"")*+)"[{after}]*(?![^{mark}\r\n])'
        return re.sub(quoted, r'"\1\2"', text)

    def _check_quotes(self, frame: pl.DataFrame, width: int) -> None:
        cells = pl.col(places(width))
        enclosed = pl.sum_horizontal(cells.str.count_matches(self._mark, literal=True))
        suspects = frame.filter(pl.any_horizontal(cells.str.contains("\n", literal=True)), enclosed >= width - 1)
        for *row, line in suspects.select(cells, LINE).iter_rows():
            if swallows_rows(row, self._mark):
                raise UsageError(File.swallowed_rows(self.name, str(line)))

    def _decoded(self, block: bytes, line: int) -> str:
        try:
            return block.decode()
        except UnicodeDecodeError as error:
            raise undecodable(self.name, error, line) from None


def _blocks(source: Source, most_lines: int) -> Iterator[bytes]:
    for block in source.blocks():
        if len(block) <= most_lines or max(block.count(b"\n"), block.count(b"\r")) <= most_lines:
            yield block
        else:
            lines = block.splitlines(keepends=True)
            yield from (b"".join(lines[start : start + most_lines]) for start in range(0, len(lines), most_lines))


def _top(source: Source, separator: str) -> list[Row]:
    """The first rows, and an empty one to say where they end. Titles may break the rules that rows are held to."""
    lines = io.StringIO(source.head.removesuffix(b"\x1a").decode(errors="replace"), newline="")
    reader, rows, line = csv.reader(lines, delimiter=separator), [], 1
    for cells in islice(reader, file_limits.HEADER_WITHIN_ROWS):
        rows.append(Row(line, cells))
        line = reader.line_num + 1
    return [*rows, Row(line, [])]


def _fitness(top: list[Row], wanted: Sequence[str]) -> tuple[int, int, int]:
    """The right separator shows the wanted columns or, failing that, splits the most rows alike."""
    index, found = likeliest(top, wanted)
    if found:
        return found, len(top[index].cells), 0
    widths = Counter(len(row.cells) for row in top if len(row.cells) > 1)
    return max(((0, rows, width) for width, rows in widths.items()), default=(0, 0, 0))


def _has(block: bytes, pattern: str) -> bool:
    return bool(pl.Series([block]).cast(pl.String).str.contains(pattern).item())


def _numbered(frame: pl.DataFrame, block: bytes, line: int) -> tuple[pl.DataFrame, int]:
    """The frame with each row's LINE, and the line after its last."""
    lines = pl.int_range(line, line + len(frame), dtype=pl.Int64)
    count = block.count(b"\n") if b'"' in block else len(frame)
    if count != len(frame):
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        lines += breaks.cum_sum() - breaks
    return frame.with_columns(lines.alias(LINE)), line + count
