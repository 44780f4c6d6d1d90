"""Exported files, read as people save them. Every cell is text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import fastexcel
import msgspec
import polars as pl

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
    return pl.DataFrame({name: frame[name] for name in wanted}), notes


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
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError, OSError) as error:
        raise UsageError(f"Can't read {path} as {path.suffix}: {str(error).splitlines()[0]}") from None
    return _tidied(cells, wanted, path)


def _json_lines(path: Path) -> Iterator[str]:
    for number, line in enumerate(io.StringIO(read_text(path), newline=None), 1):
        if line := line.strip():
            try:
                msgspec.json.decode(line, type=dict[str, msgspec.Raw])
                Body(line.encode()).check_nesting(1)
            except (msgspec.DecodeError, RecursionError, CallFailed):
                raise UsageError(f"{path}:{number}: expected one JSON object on each line.") from None
            yield line


def _parquet(path: Path, wanted: Sequence[str], only_wanted: bool) -> pl.DataFrame:
    scan = pl.scan_parquet(path, glob=False)
    schema = scan.collect_schema()
    _require(wanted, schema.names(), path, nested=not only_wanted)
    chosen = [(index, kind) for index, (name, kind) in enumerate(schema.items()) if name in wanted or not only_wanted]
    as_text = [pl.nth(index) if kind.is_nested() else pl.nth(index).cast(pl.String) for index, kind in chosen]
    frame = scan.select(as_text).collect(engine="streaming")
    if only_wanted and (nested := [name for name, kind in frame.schema.items() if kind.is_nested()]):
        raise UsageError(f"{path}: {nested[0]} holds lists or records, which can't be compared.")
    return frame


def _workbook(path: Path, wanted: Sequence[str], sheet: str | None) -> pl.DataFrame:
    book = fastexcel.read_excel(path)
    if sheet and sheet not in book.sheet_names:
        raise UsageError(f"{path} has no sheet {sheet}. {suggest(sheet, book.sheet_names)}")
    loaded = [
        book.load_sheet(name, header_row=None, dtypes="string") for name in ([sheet] if sheet else book.sheet_names)
    ]
    sheets = {each.name: each.to_polars() for each in loaded if each.height and (sheet or each.visible == "visible")}
    tops = {name: cells.head(_HEADER_WITHIN).rows() for name, cells in sheets.items()}
    holding = [name for name, top in tops.items() if _header_score(top, wanted)[0] == len(wanted)]
    if len(holding) > 1:
        raise UsageError(f"{path} has these columns on several sheets: {', '.join(holding)}. Name the sheet.")
    if not sheets:
        raise UsageError(f"{path} is empty.")
    best = max(tops, key=lambda name: _header_score(tops[name], wanted)[:2])
    return sheets[best].slice(-_header_score(tops[best], wanted)[2])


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
    _require(wanted, names, path, nested=True)
    cell = [pl.nth(index).fill_null("") for index in range(len(names))]
    blank = pl.all_horizontal(each.str.strip_chars() == "" for each in cell)
    header_again = pl.all_horizontal(each == (heading or "") for each, heading in zip(cell, header, strict=True))
    rows = cells.filter(~blank & ~header_again)
    rows.columns = names
    label = next((each.strip() for each in rows.row(-1) if each and each.strip()), "") if len(rows) else ""
    if _TOTAL_LABEL.fullmatch(label) and len(names) > 1:
        return rows.head(-1), [f"{path.name}: the last row, {label}, was left out as a total"]
    return rows, []


def _require(wanted: Sequence[str], names: Sequence[str], path: Path, nested: bool) -> None:
    for name in wanted:
        if name not in names and not (nested and set(exact.segments(name)[:1]) & set(names)):
            raise UsageError(f"{path} has no column {name}. {suggest(name, names)}")
