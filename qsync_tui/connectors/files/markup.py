"""Web pages and Excel 2003 XML, which many systems export under the name .xls."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from lxml import etree

from qsync_tui.basics.errors import UsageError, suggest
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.file_bytes import NoTable, Source, damaged
from qsync_tui.connectors.files.grid import NO_RESULT, Merge, Row, Sheet, number_text
from qsync_tui.connectors.files.html_tables import Page, Placed, count
from qsync_tui.wording.sentences.file_sentences import File

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"


def page_sheet(source: Source) -> Sheet:
    content = source.whole_text(file_limits.MARKUP_BYTES)
    if _stops_inside_a_row(content.lower()):
        raise UsageError(File.page_cut_off(source.name))
    target: Any = Page()
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, target=target)
    return _sheet(source, _parsed(source, content, parser))


def _stops_inside_a_row(page: bytes) -> bool:
    """It closes its rows, but neither its last one nor the table."""
    _, closed, rest = page.rpartition(b"</tr>")
    return bool(closed) and b"<t" in rest and b"</table" not in rest


def xml_sheets(source: Source, sheet: str | None) -> dict[str, Sheet]:
    parser = etree.XMLParser(encoding="utf-8", no_network=True, resolve_entities=False)
    root = _parsed(source, source.whole_text(file_limits.MARKUP_BYTES), parser)
    sheets = {each.get(f"{_SS}Name", ""): each for each in root.iter(f"{_SS}Worksheet")}
    if sheet and sheet not in sheets:
        raise NoTable(File.no_sheet(source.name, sheet, suggest(sheet, sheets)))
    return {name: _sheet(source, _xml_rows(sheets[name])) for name in ([sheet] if sheet else sheets)}


def _parsed(source: Source, content: bytes, parser: Any) -> Any:
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise damaged(source.name, error) from None
    if fatal := parser.error_log.filter_from_fatals():  # the HTML parser stops there, and keeps what it has
        raise damaged(source.name, fatal[0].message)
    return root


def _sheet(source: Source, placed: Iterable[Placed]) -> Sheet:
    rows, merges, span = [], [], 0
    for line, cells, begun in placed:
        merges += begun
        width = max((place + 1 for place, text in cells.items() if text), default=0)
        if (span := span + width) > file_limits.SHEET_CELLS:
            raise UsageError(File.too_many_cells(source.name, file_limits.SHEET_CELLS))
        rows.append(Row(line, [cells.get(place, "") for place in range(width)]))
    return Sheet(source.name, len(rows), partial(iter, rows), merges)


def _xml_rows(sheet: Any) -> Iterator[Placed]:
    line = 0
    for row in sheet.iter(f"{_SS}Row"):
        line = count(row.attrib, f"{_SS}Index") or line + 1
        cells, merges, position = {}, [], 0
        for cell in row.iterchildren(f"{_SS}Cell"):
            position = max(count(cell.attrib, f"{_SS}Index"), position + 1)
            cells[position - 1] = _xml_text(cell)
            if down := count(cell.attrib, f"{_SS}MergeDown"):
                merges.append(Merge(position - 1, line, line + down))
            position += count(cell.attrib, f"{_SS}MergeAcross")
        yield Placed(line, cells, merges)


def _xml_text(cell: Any) -> str:
    data = cell.find(f"{_SS}Data")
    text, kind = ("", "") if data is None else ("".join(data.itertext()), data.get(f"{_SS}Type"))
    if cell.get(f"{_SS}Formula") and not text and kind != "String":
        return NO_RESULT
    if kind == "Number" and not text.isdecimal():  # Excel writes 35.3 as 35.299999999999997
        with suppress(ValueError):
            return number_text(float(text))
    if kind == "DateTime":
        return text.removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")
    return {"0": "false", "1": "true"}.get(text, text) if kind == "Boolean" else text
