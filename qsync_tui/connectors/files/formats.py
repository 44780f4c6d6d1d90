"""What a file is, going by its content: exports are often misnamed."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto

from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.archive import entries
from qsync_tui.connectors.files.bank_statements import Statement
from qsync_tui.connectors.files.delimited import Delimited
from qsync_tui.connectors.files.file_bytes import Source
from qsync_tui.connectors.files.grid import Grid

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


class Format(Enum):
    ZIP = auto()
    WORKBOOK = auto()
    PARQUET = auto()
    JSON_LINES = auto()
    XML = auto()
    PAGE = auto()
    MT940 = auto()
    CAMT = auto()
    OFX = auto()
    BAI2 = auto()
    DELIMITED = auto()


_TEXTS = {
    Format.JSON_LINES: re.compile(rb'\s*\{\s*("[^\n]*?"\s*:|\})'),
    Format.CAMT: re.compile(rb"(?s)\s*(?=<).{0,8000}?<(\w+:)?BkToCstmr(Stmt|AcctRpt|DbtCdtNtfctn)\b"),
    Format.OFX: re.compile(rb"(?s)\s*(OFXHEADER|(?=<).{0,1000}?<\??OFX\b)"),
    Format.BAI2: re.compile(rb"01,[^\r\n]*/\s+02,"),
    Format.MT940: re.compile(rb"(?s)(.{0,2000}?[\r\n])?:20:[^\r\n]*[\r\n]+:2[15]P?:"),
    Format.XML: re.compile(rb"(?s)\s*(?=<).*?<(\w+:)?Workbook\b"),
    Format.PAGE: re.compile(rb"(?is)\s*(?=<).*?<(html|table|tr)\b"),
}


def format_of(source: Source) -> Format:
    start = next(source.chunks(file_limits.HEAD_BYTES), b"")
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        parts = {entry.filename.replace("\\", "/").lower() for entry in entries(source)}
        return Format.WORKBOOK if parts & _WORKBOOK_PARTS else Format.ZIP
    if start.startswith(_OLD_EXCEL):
        return Format.WORKBOOK
    if start.startswith(b"PAR1") and b"\0" in start:
        return Format.PARQUET
    if (
        source.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
    ):  # an empty one has no rows, and a bad line is named
        return Format.JSON_LINES
    return next((kind for kind, pattern in _TEXTS.items() if pattern.match(source.head)), Format.DELIMITED)


def statements_of(source: Source, kind: Format) -> list[Statement]:
    if kind is Format.MT940:
        from qsync_tui.connectors.files.mt940_statements import mt940_statements

        return mt940_statements(source)
    from qsync_tui.connectors.files.camt_statements import camt_statements

    return camt_statements(source)


def grids_of(source: Source, kind: Format, wanted: Sequence[str], sheet: str | None) -> Mapping[str, Grid]:
    """The grids that hold anything, by their sheets' names. Calamine and lxml load only for their own formats."""
    grids: Mapping[str, Grid]
    if kind is Format.WORKBOOK:
        from qsync_tui.connectors.files.spreadsheets import workbook_sheets

        grids = workbook_sheets(source, sheet)
    elif kind in (Format.XML, Format.PAGE):
        from qsync_tui.connectors.files.markup import page_sheet, xml_sheets

        grids = xml_sheets(source, sheet) if kind is Format.XML else {"": page_sheet(source)}
    else:
        grids = {"": Delimited(source, wanted)}
    return {name: grid for name, grid in grids.items() if any("".join(row.cells).strip() for row in grid.top)}
