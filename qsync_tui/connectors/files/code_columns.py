"""Values and their codes, in two columns."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.files.file_bytes import reading, source_of
from qsync_tui.connectors.files.formats import Format, format_of, grids_of
from qsync_tui.connectors.files.grid import LINE, SPILL, Grid, untyped
from qsync_tui.connectors.files.header import folded
from qsync_tui.connectors.files.wrapping import unwrapped
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.file_sentences import File

_VALUE = re.compile(r"(source|old)?(values?|name)|key|from|source|.{0,4}(值|名称)")
_CHINESE_CODE = re.compile(r".{0,6}(编码|代码|编号)")
_CODE = re.compile(rf"(target|new)?codes?|to|target|目标值|{_CHINESE_CODE.pattern}")  # CODE and TO may be codes, too


def read_pairs(path: Path) -> dict[str, str]:
    pairs: dict[str, str] = {}
    with reading(str(path)):
        grid = _grid(path)
        for frame in unwrapped(partial(_rows, grid, _start(grid)), ["0", "1"])():
            for value, code, line in untyped(grid, frame).select("0", "1", LINE).rows():
                if pairs.setdefault(value, code) != code:
                    raise UsageError(File.mapped_twice(path, str(line), value, pairs[value], code))
    return pairs


def _grid(path: Path) -> Grid:
    source = source_of(path)
    if (kind := format_of(source)) not in (Format.DELIMITED, Format.WORKBOOK, Format.XML, Format.PAGE):
        raise UsageError(File.not_a_pair(path, "1"))
    grids = grids_of(source, kind, (), None)
    if len(grids) != 1:
        raise UsageError(File.pairs_on_sheets(path, joined(grids)) if grids else File.empty(path))
    return next(iter(grids.values()))


def _start(grid: Grid) -> int:
    """How many rows come before the pairs. A lone cell is a title only above a header: it may have lost its code."""
    for index, row in enumerate(grid.top):
        cells = [folded(cell) for cell in row.cells if cell.strip()]
        if len(cells) < 2 or cells[0].startswith("sep="):
            continue
        if _is_header(cells[0], cells[1]):
            return index + 1
        if _CODE.fullmatch(cells[0]) and _VALUE.fullmatch(cells[1]):
            raise UsageError(File.code_first(grid.name, str(row.line)))
        break
    return int("".join(grid.top[0].cells).lower().startswith("sep="))


def _is_header(first: str, second: str) -> bool:
    return bool(_CHINESE_CODE.fullmatch(second) or (_VALUE.fullmatch(first) and _CODE.fullmatch(second)))


def _rows(grid: Grid, skip: int) -> Iterator[pl.DataFrame]:
    filled = pl.sum_horizontal(pl.col("0", "1").str.contains(r"\S"))
    for frame in grid.batches(skip, 2):
        if len(odd := frame.filter((filled == 1) | pl.col(SPILL).is_not_null())):
            raise UsageError(File.not_a_pair(grid.name, str(odd[LINE][0])))
        yield frame.filter(filled == 2)
