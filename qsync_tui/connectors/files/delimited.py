"""CSV and its kin, split by Polars a block at a time."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import polars as pl

from qsync_tui.connectors.files import limits
from qsync_tui.connectors.files.grid import LINE, SPILL, Row, fitted, places
from qsync_tui.connectors.files.header import likeliest
from qsync_tui.connectors.files.source import Source
from qsync_tui.display.sentences.files import File
from qsync_tui.errors import UsageError
from qsync_tui.files import undecodable

_SEPARATORS = ",;\t|"
# Polars would try to inflate a block that starts so, or would drop the mark.
_MAGIC = (b"x^", b"x\x01", b"x\xda", codecs.BOM_UTF8)
_DECLARED = re.compile(rb'"?sep=([!#-~\t])"?[\r\n]', re.IGNORECASE)


class Delimited:
    def __init__(self, source: Source, wanted: Sequence[str]) -> None:
        csv.field_size_limit(limits.LINE_BYTES)
        self.name, self.rows, self._source = source.name, source.lines, source
        declared = _DECLARED.match(source.head)
        tops = {mark: _top(source, mark) for mark in (declared[1].decode() if declared else _SEPARATORS)}
        self._mark = max(tops, key=lambda mark: _fitness(tops[mark], wanted))
        self.separator: str | None = self._mark
        self.top = tops[self._mark][:-1]
        self._starts = [row.line for row in tops[self._mark]]

    def batches(self, skip: int, width: int) -> Iterator[pl.DataFrame]:
        line = self._starts[skip]
        above = b"".join(self._source.head.splitlines(keepends=True)[: line - 1])
        self._decoded(above, 1)
        header = self.top[skip - 1].cells if skip else []
        spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
        offset, unfinished = len(above), b""
        # Some exporters end each row with a separator or two.
        trailing = min(max([width, *(len(row.cells) for row in self.top[skip:])]) - width, limits.TRAILING_CELLS)
        for whole in _blocks(self._source, limits.BLOCK_CELLS // width):
            block, offset, unfinished = unfinished + whole[offset:], max(offset - len(whole), 0), b""
            frame = self._regular(block, width, trailing)
            if frame is None:
                block, unfinished = self._mended(block, width, line, spaced)
                frame = self._split(block, width + 1).rename({str(width): SPILL})
                frame = frame.with_columns(pl.col(SPILL).replace("", None))
            frame, line = _numbered(frame, block, line)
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

    def _regular(self, block: bytes, width: int, trailing: int) -> pl.DataFrame | None:
        """None where Polars refuses the block, or can't be trusted with it: it reads "a"b"c" as abc."""
        mark = pl.escape_regex(self._mark)
        cell = rf'(?:"(?:[^"]|"")*"|="[^"{mark}\r\n]*"|[^"{mark}\r\n]*)'
        with suppress(pl.exceptions.PolarsError):
            if block.startswith(_MAGIC):
                return None
            if b'"' in block and not _has(block, rf"\A(?:{cell}(?:{mark}|\r?\n))*\z"):
                return None
            if b"\r" in block and _has(block, r"\r(?:[^\n]|\z)"):
                return None
            frame = self._split(block, width + trailing)
            if all(cells.str.contains("^[ \t]*$").all() for cells in frame.get_columns()[width:]):
                return frame.select(*places(width), pl.lit(None, pl.String).alias(SPILL))
        return None

    def _mended(self, block: bytes, width: int, line: int, spaced: bool) -> tuple[bytes, bytes]:
        """The block as regular CSV with a SPILL cell, and then the row, if any, that goes on in the next block."""
        text = self._decoded(block, line)
        if spaced:  # a space after each separator mustn't hide the quote that opens a cell
            mark = re.escape(self._mark)
            text = re.sub(rf'(?<![^{mark}\r\n])( ?)"((?:[^"]++|"")*+)"(?=[{mark}\r\n])', r'"\1\2"', text)
        lines, mended, done = io.StringIO(text, newline=""), io.StringIO(), 0
        reader = csv.reader(lines, delimiter=self._mark, strict=True)
        writer = csv.writer(mended, delimiter=self._mark, quoting=csv.QUOTE_ALL, lineterminator="\n")
        try:
            for cells in reader:
                writer.writerow(fitted(cells, width))
                done = reader.line_num
        except csv.Error:
            if lines.read(1):
                raise UsageError(File.stray_quote(self.name, str(line + done))) from None
        return mended.getvalue().encode(), b"".join(block.splitlines(keepends=True)[done:])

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
    for cells in islice(reader, limits.HEADER_WITHIN_ROWS):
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
