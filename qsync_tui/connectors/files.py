"""Exported files, read as people save them. Every cell is text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path

import msgspec
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from qsync_tui import exact
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import CallFailed
from qsync_tui.errors import UsageError, suggest
from qsync_tui.files import read_text

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON_LINES = (".jsonl", ".ndjson")
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 100  # rows
_BATCH = 100_000
_TOTAL_LABEL = re.compile(r"(合\s*计|总\s*计|(grand )?totals?)\s*[:：]?", re.IGNORECASE)


def read_table(path: Path, columns: Sequence[str], sheet: str | None = None) -> tuple[pl.DataFrame, list[str]]:
    """The named columns, and notes on any rows that were left out."""
    wanted = list(dict.fromkeys(columns))
    if path.suffix.lower() in _JSON_LINES:
        documents = map(exact.loads, _json_lines(path))
        rows = ([exact.text_of(exact.dig(document, name)) for name in wanted] for document in documents)
        frame = pl.DataFrame(rows, schema=dict.fromkeys(wanted, pl.String), orient="row")
        for name in wanted:
            if len(frame) and frame[name].null_count() == len(frame):
                known = exact.leaves(exact.loads(next(_json_lines(path))))
                raise UsageError(f"{path} has no field {name}. {suggest(name, known)}")
        return frame, []
    frame, notes = _table(path, wanted, sheet, only_wanted=True)
    return pl.DataFrame({name: frame[name] if name in frame else _nested(frame, name) for name in wanted}), notes


def _nested(frame: pl.DataFrame, path: str) -> pl.Series:
    """A path into a column that holds records, or JSON as text."""
    root, *steps = exact.segments(path)
    return pl.Series([exact.text_of(exact.descend(cell, steps)) for cell in frame[root]], dtype=pl.String)


def read_documents(path: Path, wanted: Sequence[str], sheet: str | None = None) -> tuple[pl.Series, list[str]]:
    """Each row as JSON text. The `wanted` columns must be there; they also tell the header from a title."""
    if path.suffix.lower() in _JSON_LINES:
        return pl.Series(list(_json_lines(path)), dtype=pl.String), []
    frame, notes = _table(path, wanted, sheet, only_wanted=False)
    return frame.to_struct().struct.json_encode(), notes


def _table(path: Path, wanted: Sequence[str], sheet: str | None, only_wanted: bool) -> tuple[pl.DataFrame, list[str]]:
    if not path.is_file():
        raise UsageError(f"Can't read {path}: there is no such file.")
    try:
        if path.suffix.lower() == ".parquet":
            return _parquet(path, wanted, only_wanted), []
        cells = _workbook(path, wanted, sheet) if path.suffix.lower() in _WORKBOOKS else _delimited(path, wanted)
    except (pl.exceptions.PolarsError, CalamineError, OSError) as error:
        raise UsageError(f"Can't read {path} as {path.suffix}: {str(error).splitlines()[0]}") from None
    return _tidied(cells, wanted, path)


def _json_lines(path: Path) -> Iterator[str]:
    for number, line in enumerate(io.StringIO(read_text(path), newline=None), 1):
        if line := line.strip():
            line = exact.mended(line)
            try:
                msgspec.json.decode(line, type=dict[str, msgspec.Raw])
                Body(line.encode()).check_nesting(1)
            except (msgspec.DecodeError, RecursionError, CallFailed):
                raise UsageError(f"{path}:{number}: expected one JSON object on each line.") from None
            yield line


def _parquet(path: Path, wanted: Sequence[str], only_wanted: bool) -> pl.DataFrame:
    scan = pl.scan_parquet(path, glob=False)
    schema = scan.collect_schema()
    _require(wanted, schema.names(), path)
    needed = {*wanted, *(step for name in wanted for step in exact.segments(name)[:1])}
    chosen = [(index, kind) for index, (name, kind) in enumerate(schema.items()) if name in needed or not only_wanted]
    as_text = [pl.nth(index) if kind.is_nested() else pl.nth(index).cast(pl.String) for index, kind in chosen]
    frame = scan.select(as_text).collect(engine="streaming")
    if only_wanted and (nested := [name for name, kind in frame.schema.items() if kind.is_nested() and name in wanted]):
        raise UsageError(f"{path}: {nested[0]} holds lists or records, which can't be compared.")
    return frame


def _workbook(path: Path, wanted: Sequence[str], sheet: str | None) -> pl.DataFrame:
    """The header and the rows below it. Cells are read one by one: a whole column as text would pad its floats."""
    with CalamineWorkbook.from_path(path) as book:
        if sheet and sheet not in book.sheet_names:
            raise UsageError(f"{path} has no sheet {sheet}. {suggest(sheet, book.sheet_names)}")
        shown = [
            each.name
            for each in book.sheets_metadata
            if (each.visible, each.typ) == (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
        ]
        names = [sheet] if sheet else shown
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in names}
    scores = {
        name: _header_score([list(map(_cell_text, row)) for row in rows[:_HEADER_WITHIN]], wanted)
        for name, rows in sheets.items()
        if rows
    }
    holding = [name for name, score in scores.items() if score[0] == len(wanted)]
    if len(holding) > 1:
        raise UsageError(f"{path} has these columns on several sheets: {', '.join(holding)}. Name the sheet.")
    if not scores:
        raise UsageError(f"{path} is empty.")
    best = max(scores, key=lambda name: scores[name][:2])
    columns = zip(*sheets[best][-scores[best][2] :], strict=True)
    return pl.DataFrame({f"column{n}": list(map(_cell_text, cells)) for n, cells in enumerate(columns)})


def _cell_text(cell: object) -> str:
    """A number as the spreadsheet itself has it: 15 significant digits, and no exponent."""
    if isinstance(cell, bool):
        return str(cell).lower()
    return f"{Decimal(f'{cell:.15g}'):f}" if isinstance(cell, int | float) else str(cell)


def _delimited(path: Path, wanted: Sequence[str]) -> pl.DataFrame:
    """The header and the rows below it."""
    text = read_text(path).removesuffix("\x1a")
    if "\0" in text[:4096]:
        raise UsageError(f"{path} is not text. Save it as CSV, .xlsx, .parquet or .jsonl, and name it so.")
    csv.field_size_limit(1 << 24)

    def top(separator: str) -> list[list[str]]:
        return list(islice(csv.reader(io.StringIO(text[: 1 << 20], newline=""), delimiter=separator), _HEADER_WITHIN))

    separator = max(_SEPARATORS, key=lambda mark: _header_score(top(mark), wanted)[:2])
    if not any(top(separator)):
        raise UsageError(f"{path} is empty.")
    header = top(separator)[skip := -_header_score(top(separator), wanted)[2]]
    lines = io.StringIO(text, newline="")
    for _ in islice(csv.reader(lines, delimiter=separator), skip):
        pass  # titles may break the rules that the rows are held to
    reader = csv.reader(lines, delimiter=separator, strict=True)
    width = max(index + 1 for index, cell in enumerate(header) if cell.strip() or not index)

    def fitted(row: list[str]) -> list[str]:
        if any(cell.strip() for cell in row[width:]):
            hint = f"Put quotes around a value that holds {separator!r}."
            raise UsageError(f"{path}:{skip + reader.line_num}: {len(row)} cells under {width} headings. {hint}")
        return row[:width] + [""] * (width - len(row))

    rows = (row if len(row) == width else fitted(row) for row in reader)
    schema = {f"column{index}": pl.String for index in range(width)}
    try:
        frames = [pl.DataFrame(batch, schema, orient="row") for batch in iter(lambda: list(islice(rows, _BATCH)), [])]
    except csv.Error as error:
        raise UsageError(f"{path}:{skip + reader.line_num}: not valid CSV ({error}). Look for a stray quote.") from None
    # Exporters write ="007" to keep a spreadsheet from reading a key as a number.
    return pl.concat(frames).select(pl.all().str.replace(r'^="([^"]*)"$', "${1}"))


def _folded(heading: str | None) -> str:
    return " ".join((heading or "").split()).strip('"').casefold()


def _header_score(rows: Iterable[Sequence[str | None]], wanted: Sequence[str]) -> tuple[int, int, int]:
    """Of the likeliest header: how many wanted columns it has, how many in all, and its index, negated."""
    names = [{_folded(name), *map(_folded, exact.segments(name)[:1])} for name in wanted]
    scores = [(0, 0, 0)]
    for index, row in enumerate(rows):
        cells = set(map(_folded, row)) - {""}
        scores.append((sum(bool(spellings & cells) for spellings in names), len(cells), -index))
    return max(scores)


def _tidied(cells: pl.DataFrame, wanted: Sequence[str], path: Path) -> tuple[pl.DataFrame, list[str]]:
    header = cells.row(0)
    names: list[str] = []
    for index, heading in enumerate(header):
        name = (heading or "").strip()
        if name not in wanted:
            spelled = (each for each in wanted if _folded(each) == _folded(name) and each not in header)
            name = next(spelled, name)
        if name in names and name in wanted:
            raise UsageError(f"{path} has two columns called {name}. Rename one.")
        names.append(name if name and name not in names else f"{name or 'column'}_{index + 1}")
    _require(wanted, names, path)
    cell = [pl.nth(index).fill_null("") for index in range(len(names))]
    blank = pl.all_horizontal(each.str.strip_chars() == "" for each in cell)
    header_again = pl.all_horizontal(each == (heading or "") for each, heading in zip(cell, header, strict=True))
    rows = cells.filter(~blank & ~header_again)
    rows.columns = names
    if len(rows) and (label := _total_label(rows, wanted[0] if wanted and wanted[0] in names else names[0])):
        return rows.head(-1), [f"{path.name}: the last row, {label}, was left out as a total"]
    return rows, []


def _total_label(rows: pl.DataFrame, key: str) -> str | None:
    """The last row is a total if it says so and has no key, or has the word as its key and adds up."""
    last = {name: (cell or "").strip() for name, cell in rows.row(-1, named=True).items()}
    label = next(filter(None, last.values()), "")
    if not _TOTAL_LABEL.fullmatch(label) or last[key] not in ("", label):
        return None
    sums = rows.select(pl.all().str.replace_all(",", "").cast(pl.Decimal(38, 10), strict=False))
    adds_up = any(column[-1] is not None and column[-1] == column.head(-1).sum() for column in sums)
    return label if not last[key] or adds_up or not label.isascii() else None


def _require(wanted: Sequence[str], names: Sequence[str], path: Path) -> None:
    for name in wanted:
        if name not in names and not set(exact.segments(name)[:1]) & set(names):
            raise UsageError(f"{path} has no column {name}. {suggest(name, names)}")
