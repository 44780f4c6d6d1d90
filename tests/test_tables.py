"""Files as people save them, through `open_table`, `read_pairs` and `read_text`."""

import csv
import io
import json
import random
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from itertools import count

import openpyxl
import polars as pl
import pytest

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import read_text
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.code_columns import read_pairs
from qsync_tui.connectors.files.table import open_table

WANTED = ["no", "amount"]
ROWS = [("007", "10.50"), ("收-2", "-3"), ("A3", "2.50")]
BODY = "007,10.50\n收-2,-3\nA3,2.50\n"
PLAIN = "no,amount\n" + BODY


def delimited(rows, separator=",", ending="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending, **options).writerows(rows)
    return text.getvalue()


def workbook(cells=None, **sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for place, value in (cells or {}).items():
            sheet[place] = value
        for cell in (sheet.cell(y, x) for y, row in enumerate(rows, 1) for x in range(1, len(row) + 1)):
            if cell.data_type == "f":
                cell.data_type = "s"
    book.save(content)
    return content.getvalue()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def parquet(columns):
    content = io.BytesIO()
    pl.DataFrame(columns).write_parquet(content)
    return content.getvalue()


def page(rows):
    return "<table>" + "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows) + "</table>"


def excel_xml(body, doctype=""):
    names = 'xmlns="{0}" xmlns:ss="{0}"'.format("urn:schemas-microsoft-com:office:spreadsheet")
    sheet = f'<Worksheet ss:Name="S"><Table>{body}</Table></Worksheet>'
    return f'<?xml version="1.0"?>\n{doctype}<Workbook {names}>{sheet}</Workbook>'


def xml_row(*cells):
    return "<Row>" + "".join(f'<Cell><Data ss:Type="String">{cell}</Data></Cell>' for cell in cells) + "</Row>"


def documents(table):
    return [json.loads(text) for batch in table.documents() for text in batch["text"]]


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="export.xls"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.fixture
def read(saved):
    """The wanted cells, which columns and documents must agree on. The notes are kept as {kind: rows}."""

    def read(content, wanted=WANTED, keys=None, **options):
        table = open_table(saved(content), wanted, keys=wanted[:1] if keys is None else keys, **options)
        rows = [row for frame in table.columns() for row in frame.drop("", strict=False).rows()]
        notes = list(table.notes)
        assert [tuple(each[name] for name in wanted) for each in documents(table)] == rows
        assert table.notes == notes
        read.notes = {note.code.removeprefix("File."): note.values[1] for note in notes}
        return rows

    return read


@pytest.fixture(params=[False, True], ids=["whole", "in pieces"])
def pieces(request, monkeypatch):
    """What holds for a file in one batch holds when nearly every row is a batch of its own."""
    if request.param:
        monkeypatch.setattr(file_limits, "BLOCK_BYTES", 16)
        monkeypatch.setattr(file_limits, "BLOCK_CELLS", 8)
        monkeypatch.setattr(file_limits, "DOCUMENT_ROWS", 2)


FORMS = {
    "UTF-8 with a mark": PLAIN.encode("utf-8-sig"),
    "GBK": PLAIN.encode("gbk"),
    "UTF-16": delimited([WANTED, *ROWS], "\t", "\r\n").encode("utf-16"),
    "old Mac": delimited([WANTED, *ROWS], "|", "\r"),
    "DOS": PLAIN + "\x1a",
    "all quoted": delimited([WANTED, *ROWS], ";", quoting=csv.QUOTE_ALL),
    "no last line end": PLAIN.rstrip(),
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "blank rows": "\n" + PLAIN.replace("\n", "\n , \n\n"),
    "other spellings": " No ,ＡＭＯＵＮＴ\n" + BODY,
    "declared separator": "sep=^\n" + PLAIN.replace(",", "^"),
    "fenced": f"```csv\n{PLAIN}```\n",
    "Markdown": "| no | amount |\n|---|---:|\n" + "".join(f"| {no} | {amount} |\n" for no, amount in ROWS),
    "workbook": workbook(notes=[("x",)], data=[("导出",), (), WANTED, *ROWS]),
    "web page": page([["Report"]]) + page([WANTED]) + page(ROWS),
    "web page in GBK": ("<html><meta charset=gb2312>" + page([WANTED, *ROWS])).encode("gbk"),
    "unclosed tags": page([WANTED, *([f"<font>{cell}" for cell in row] for row in ROWS)]),
    "rows with no <tr>": page([WANTED]).replace("</table>", "</tr>") + "".join(f"<td>{a}<td>{b}</tr>" for a, b in ROWS),
    "two pages": f"<html>{page([WANTED, ROWS[0]])}</html><html>{page([WANTED, *ROWS[1:]])}</html>",
    "tables for layout": page([[page([WANTED, *((no, page([[amount]])) for no, amount in ROWS)])]]),
    "Excel XML": excel_xml("".join(xml_row(*row) for row in [WANTED, *ROWS])),
    "Parquet": parquet(dict(zip(WANTED, zip(*ROWS, strict=True), strict=True))),
    "zip": zipped({"readme.txt": "hello", "__MACOSX/._a.csv": PLAIN, "a.csv": PLAIN, "a(汇总).csv": "no,amount\nS,1"}),
    "zipped workbook": zipped({"a.xlsx": workbook(data=[WANTED, *ROWS]), "a.png": b"\x89PNG\0\0"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cells(read, pieces, form):
    assert read(FORMS[form]) == ROWS


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        (f"日报\n账号：,622\n{PLAIN}", {"titles": 2}),
        (f"no,amount\n,元\n{BODY}", {"units": 1}),
        (f"{PLAIN}Total,10.00\n", {"totals": 1}),
        (f"{PLAIN}合 计：,999\n制表人：张三,审核：\n第 1 页\n# end\n", {"totals": 1, "remarks": 3}),
        ("no,amount\n007,10.50\n收-2,-3\nEast Total,7.5\nA3,2.50\n华西小计,2.5\nTOTAL,$10\n", {"totals": 3}),
        ("日报\nno,amount\n007,10.50\n日报\n\ufeffno,amount\n收-2,-3\nA3,2.50\n", {"titles": 2, "headers": 1}),
        (f"{PLAIN}\n门店,笔数,金额\nS1,2,7.5\nS2,1,2.5\n", {"summaries": 3}),
        (f"{PLAIN}汇总\n币种,合计金额\nCNY,10\n制表人：张三,2026-03-02\n", {"remarks": 2, "summaries": 2}),
        (workbook({"F3": "checked"}, a=[WANTED, *ROWS]), {"beyond": 1}),
        (f"{PLAIN}------\n共3笔记录\n已收入:2笔,13.00元\n", {"remarks": 3}),
    ],
    ids=count(),
)
def test_what_is_no_document_is_left_out_and_counted(read, pieces, text, notes):
    assert (read(text), read.notes) == (ROWS, notes)


def test_two_days_of_a_payment_bill_in_one_file(read, pieces):
    def day(*rows):
        lines = "".join(f"`2026-01-05 09:00:00,`{no},`{amount},`\n" for no, amount in rows)
        return f"\ufeff时间,no,amount,备注\n{lines}总交易单数,总金额\n`{len(rows)},`1.00\n"

    assert (read(day(*ROWS[:2]) + day(ROWS[2])), read.notes) == (ROWS, {"summaries": 4, "headers": 1})


@pytest.mark.parametrize(
    "line",
    [
        "Total,B2,5",
        "合计,B2,5",
        "x,TOTAL,6",
        "门店日结合计,,6",
        "备注：补款,B2,",
        "备注：补款,,6",
        "#1001,#1001,",
        "# note,B2,5",
        "总部,ABC,",
        "x,,5",
        "x,---,5",
    ],
)
def test_a_document_that_only_looks_odd_is_kept(read, pieces, line):
    rows = read(f"memo,no,amount\nx,B1,5\n\n{line}\nx,B3,1\n")
    assert (rows, read.notes) == ([("B1", "5"), tuple(line.split(",")[1:]), ("B3", "1")], {})


def test_totals_where_there_is_no_key(read):
    text = "day,payee,amount\n1/2,Shell,5\n1/3,Total,5\n1/3,本日合计,10\n1/4,合计,1\nTotal,,11\n"
    assert read(text, ["payee", "amount"], keys=[])[:3] == [("Shell", "5"), ("Total", "5"), ("合计", "1")]


def test_a_second_table_of_documents_is_not_taken_for_a_summary(read):
    assert read(f"{PLAIN}\n退款单号,退款总金额\nR1,5\n")[-1] == ("R1", "5")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["`007", "`", "`A "], ["007", "", "A "]),
        (["'007", "", "'A"], ["007", "", "A"]),
        (["'007'", "'A'"], ["007", "A"]),
        (["007\t", "\t", "A \t"], ["007", "", "A "]),
        ([" 007", "  A", " BB22"], ["007", " A", "BB22"]),
        (["A1  ", "收2 ", "A333"], ["A1", "收2", "A333"]),
        (["1\t   ", "22\t"], ["1", "22"]),
        ([" `1\t", " `22\t"], ["1", "22"]),
        (['="A"', '=""', '="1"'], ["A", "", "1"]),
        (['="007"', "7", "A", '="1234567890123456"'], ["007", "7", "A", "1234567890123456"]),
        (["A", "B", '="12"'], ["A", "B", "12"]),
        (["", "", "", "`1", "`2"], ["", "", "", "1", "2"]),
        (["`1", "`2", "`3", "`4", "5"], None),
        (["A1", "A2 ", "A3"], None),
        (["A1\t", "A2\t", "A3\t", "A4"], None),
        (['="007"', "A", "B", "008"], None),
        (["A1", '="A2"'], None),
        (["11", '="12"'], None),
    ],
)
def test_wrapping_goes_only_from_a_whole_column(read, pieces, written, meant):
    rows = [WANTED, *((cell, "1") for cell in written)]
    for content in (delimited(rows), workbook(data=rows)):
        assert [no for no, _ in read(content)] == (meant or written)


def test_a_space_after_each_comma_does_not_hide_quotes(read, pieces):
    assert read('amount, no, memo\n1, "A,1", x\n2, B, "y"\n3, C33, z\n') == [("A,1", "1"), ("B", "2"), ("C33", "3")]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (
            ["1.200", "1,200", "1.200-", "(€1.200)", "1.200.000", "", "n/a", "1.200,50"],
            ["1200", "1.200", "1200-", "(€1200)", "1200000", "", "n/a", "1.200,50"],
        ),
        (["1.200", "7", "8", "9", "35,50 €"], ["1200", "7", "8", "9", "35,50 €"]),
        (["1.200", "1,200", "35.50"], None),
        (["1.200", "7"], None),
        (["35,50", "2.25"], None),
        (["v1.200", "35,50"], None),
    ],
)
def test_decimal_commas_are_told_from_the_whole_column(read, saved, pieces, written, meant):
    text = delimited([WANTED, *(("1.200", cell) for cell in written)], ";")
    assert read(text) == [("1.200", cell) for cell in meant or written]
    assert [each["amount"] for each in documents(open_table(saved(text), ["no"], keys=["no"]))] == (meant or written)


def test_keys_and_a_sheets_own_numbers_are_never_rewritten(read):
    assert read("no;amount\n1.200;1\n3,5;2\n") == [("1.200", "1"), ("3,5", "2")]
    rows = [WANTED, (1.234, 1.234), ("B", "35,50"), ("C", "1.234")]
    assert read(workbook(data=rows)) == [("1.234", "1.234"), ("B", "35,50"), ("C", "1234")]


def test_mixed_decimals_matter_only_in_a_wanted_column(read):
    assert read("no;amount;memo\nA;1;1,5\nB;2;2.25\nC;3;1,200\n") == [("A", "1"), ("B", "2"), ("C", "3")]


def test_a_workbooks_values_are_read_as_it_has_them(read):
    values = [0.1 + 0.2, 1234567890123456, 1e-7, True, "#DIV/0!", date(2026, 1, 2), datetime(2026, 1, 2, 3, 4)]
    texts = ["0.3", "1234567890123456", "0.0000001", "true", "#DIV/0!", "2026-01-02", "2026-01-02 03:04:00"]
    assert read(workbook(data=[WANTED, *(("A1", value) for value in values)])) == [("A1", text) for text in texts]


def test_a_far_cell_takes_no_memory(saved):
    path = saved(workbook({"XFD1048576": "x", "CA900000": " ", "A700000": "Z9"}, data=[WANTED, *ROWS]))
    script = (
        "import resource, sys, pathlib; resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))\n"
        "from qsync_tui.connectors.files.table import open_table\n"
        "table = open_table(pathlib.Path(sys.argv[1]), ['no'])\n"
        "print([frame['no'][-1] for frame in table.columns()], table.notes[0].values[1:])"
    )
    result = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert result.stdout == "['Z9'] (1, '1048576')\n", result.stderr


def test_merged_and_skipped_cells_keep_their_columns(read):
    rows = "<tr><td rowspan=2>S<td>\n  <b>A</b>1\n<td>1<tr><td>B&amp;<br>2<td>&nbsp;<tr><td colspan=2>x<td><font>3"
    assert read(f"<table><tr><th>shop<th>no<th>amount{rows}</table>") == [("A1", "1"), ("B&\n2", ""), ("", "3")]
    number = '<Cell ss:Index="3"><Data ss:Type="Number">35.299999999999997</Data></Cell>'
    body = xml_row("no", "shop", "amount") + xml_row("A").replace("</Row>", f"{number}</Row>")
    assert read(excel_xml(body)) == [("A", "35.3")]


def test_an_xml_entity_reads_no_other_file(read, saved):
    doctype = f'<!DOCTYPE Workbook [<!ENTITY e SYSTEM "{saved("elsewhere", "other.txt").as_uri()}">]>'
    assert read(excel_xml(xml_row(*WANTED) + xml_row("&e;", "1"), doctype)) == [("&e;", "1")]


def test_a_sheet_or_a_member_can_be_named(read):
    assert read(workbook(May=[WANTED, ("X", "1")], June=[WANTED, *ROWS]), sheet="June") == ROWS
    assert read(zipped({"a.csv": "no,amount\nX,1", "b.csv": PLAIN}), sheet="b.csv") == ROWS
    assert read.notes.keys() == {"other_members"}


@pytest.mark.parametrize("word", ["记-", "门店", "类"])
def test_one_word_among_many_numbers_still_shows_its_encoding(read, word):
    rows = [(f"{word}{number}", "5") for number in range(200)]
    assert read(delimited([WANTED, *rows]).encode("gbk")) == rows


def test_a_summary_named_in_gbk_is_known(read):
    content = zipped({"a.csv": PLAIN, "XXXXYYYY.csv": "no,amount\nS,1"}).replace(b"XXXXYYYY", "业务汇总".encode("gbk"))
    assert read(content) == ROWS


def test_with_nothing_wanted_the_header_is_still_found(saved):
    table = open_table(saved("Report\n账号：;1;户名：;x\n;no;no\n0;A;B\n"), [])
    assert documents(table) == [{"column_1": "0", "no": "A", "no_3": "B"}]


def test_paths_and_nested_columns_are_not_flat(saved):
    table = open_table(saved(delimited([("no", "form"), ("A", '{"x": 1.10}')])), ["no", "form.x"])
    assert (table.flat, documents(table)) == (False, [{"no": "A", "form": '{"x": 1.10}'}])
    path = saved(parquet({"no": [7, None], "a.b": [Decimal("1.200")] * 2, "lines": [[{"x": "1"}], []]}))
    assert [open_table(path, [name]).flat for name in ("no", "a.b", "lines", "lines.x")] == [True, True, False, False]
    assert documents(open_table(path, []))[0] == {"no": "7", "a.b": "1.200", "lines": [{"x": "1"}]}


def test_json_lines_pass_untouched(saved):
    lines = ['{"a": 1.10, "a": 12345678901234567890123}', '{"b": "\\ud83d\\ude00 收\u2028"}', "{}"]
    table = open_table(saved("\ufeff" + "\r\n\r\n".join(lines), "a.txt"), ["absent"])
    assert (table.flat, [text for batch in table.documents() for text in batch["text"]]) == (False, lines)


def test_batches_are_bounded_and_late_chinese_is_read(saved):
    path = saved(("no,amount\n" + "7,1\n" * 1_200_000 + "收款,2\n").encode("gbk"))
    table = open_table(path, WANTED, keys=["no"])
    frames = list(table.columns())
    assert max(map(len, frames)) <= 1_000_000 and frames[-1].row(-1) == ("收款", "2", 1_200_002)
    assert sum(map(len, frames)) == 1_200_001 == pytest.approx(table.rows, rel=0.01)
    assert len(next(table.documents())) == 50_000


REFUSALS = {
    ":4: 3 cells under 2 headings": 'no,amount\n"A\n1",1\nB,1,200.50\n',
    ":3: 4 cells under 2 headings": "no,amount\nA,1,\n,,,x\n",
    ":3: not valid CSV": 'no,amount\nA,1\n"B,2\nC,3\n',
    ":2: not valid CSV": 'no,amount\n"A"B"C",1\nD,2\n',
    ":3: a character is broken": "no,amount\n门店,1\n".encode() + "总部".encode()[:4] + ",2\n收款,3\n".encode(),
    ":2: a character is broken": "no,amount\nНомер,1\n".encode("cp1251"),
    ":4: amount has both .* so 1,200 is ambiguous": "no;amount\nA;1,5\nB;2.25\nC;1,200\n",
    ":4: amount has both .* so 1.200": workbook({"B4": "1.200", "B5": "1,5", "B6": "2.5"}, a=[(), (), WANTED]),
    ":2: in amount, 1.200 is ambiguous": "no;amount;fee\nA;1.200;0,50\n",
    ":5: a second table": PLAIN + "amount,no\n5,B\n",
    "no column amount. Did you mean amout": "no,amout\n",
    "two columns called no": "no,amount,no\n",
    "several sheets: May, June": workbook(May=[WANTED], June=[WANTED]),
    "several files: a.csv, b.csv": zipped({"a.csv": PLAIN, "b.csv": PLAIN}),
    "no file with these columns.*has no column amount": zipped({"a.csv": "no\n1"}),
    "too large.* 32 MB": zipped({"a.csv": PLAIN + "\n" * (33 << 20)}),
    "too large.* 34 MB": zipped({"xl/workbook.xml": " " * (34 << 20)}),
    "damaged": workbook(a=[WANTED])[:-30],
    "not text": b"%PDF\0\1\2",
    "is empty": b" \n",
    ":2: expected one JSON object": '{"a": 1}\n{"a": 1} {"a": 2}\n',
}


@pytest.mark.parametrize("words", REFUSALS)
def test_a_bad_or_ambiguous_file_gets_its_cause(saved, pieces, words):
    with pytest.raises(UsageError, match=words) as refusal:
        documents(open_table(saved(REFUSALS[words]), WANTED, keys=["no"]))
    assert refusal.value.said.text("zh") != refusal.value.said.text("en")


def test_a_file_that_changes_under_the_reader_is_refused(saved):
    table = open_table(saved(PLAIN), WANTED)
    saved("amount,no\n1,A\n")
    with pytest.raises(UsageError, match="changed"):
        list(table.columns())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("text", ["", "a: 1\r\n", "收,IN\n", "收款,1\n付款,2\n" * 500, "BM,单号 é 😀\n"], ids=len)
def test_text_is_read_in_each_encoding(saved, text, encoding):
    assert read_text(saved(text.encode(encoding))) == text


@pytest.mark.parametrize(
    "content",
    [
        "收款,00\n\n合计,010\n收款,00\n".encode("gbk"),
        "value;code\n收款;00\n合计;010",
        "对照表\n付款方式,金蝶编码\n收款,'00\n合计,'010\n",
        workbook({"C2": "值", "D2": "编码", "C3": "收款", "D3": "00", "C4": "合计", "D4": "010"}, a=[]),
    ],
    ids=["GBK", "header", "title", "workbook"],
)
def test_pairs_keep_their_codes_as_typed(saved, content):
    assert read_pairs(saved(content)) == {"收款": "00", "合计": "010"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,1\nb,2\na,3\n", ":3: a is mapped twice, to 1 and to 3"),
        ("a,\nb,2\n", ":1: expected two columns"),
        ("a,1\nb,2,3\n", ":2: expected two columns"),
        ("编码,名称\n1,a\n", "the codes come first"),
    ],
)
def test_bad_pairs_get_their_line(saved, text, words):
    with pytest.raises(UsageError, match=words):
        read_pairs(saved(text))


@pytest.mark.parametrize("seed", range(3))
def test_odd_headings_and_cells_come_back_as_written(read, monkeypatch, seed):
    chance = random.Random(seed)
    odd = [*"\"',;\t|\r\n\0 ^$*.[]\\#=`\ufeff收é", "\r\n", "x^", '""', "^.*$", "line", "0"]

    def text():
        return "".join(chance.choices(odd, k=chance.randrange(4)))

    for _ in range(25):
        monkeypatch.setattr(file_limits, "BLOCK_BYTES", chance.choice([24, 1 << 20]))
        header = [f"{text()}h{place}{text()}".strip().lstrip("\ufeff`' \t\r\n") for place in range(3)]
        # A plain row somewhere keeps the rest from being a whole column's wrapping.
        rows = [(f"{text()}k{text()}1{text()}", text(), text()) for _ in range(5)]
        rows.insert(chance.randrange(6), ("plain-and-long-1", "plain-and-long", "plain-and-long"))
        quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        content = delimited([header, *rows], chance.choice(",;\t|"), "\r\n", quoting=quoting)
        assert read(content, header) == rows, content


def test_any_text_is_split_as_the_csv_module_splits_it_or_refused(read, monkeypatch):
    chance = random.Random(1)
    for _ in range(150):
        monkeypatch.setattr(file_limits, "BLOCK_BYTES", chance.choice([12, 1 << 20]))
        body = "".join(chance.choices(['"', '"', ",", "\n", "\n", "\r", "\r\n", "a", "x^", " a", '="a"'], k=9))
        text = f"no,amount\nplain-and-long,plain-and-long\n{body}\n"
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), strict=True))[1:]
        except csv.Error:
            rows = None
        if rows is None or any("".join(row[2:]).strip() for row in rows):
            with pytest.raises(UsageError):
                read(text)
        else:
            assert read(text) == [(*row, "", "")[:2] for row in rows if "".join(row).strip()], repr(text)


@pytest.mark.parametrize("form", ["GBK", "UTF-16", "workbook", "web page", "Excel XML", "Parquet", "zip"])
def test_damaged_bytes_are_read_or_refused(saved, form):
    chance, whole = random.Random(form), FORMS[form]
    for _ in range(30):
        content = bytearray(whole.encode() if isinstance(whole, str) else whole)
        start = chance.randrange(len(content))
        content[start : start + chance.choice([1, 1, 4, 9999])] = chance.randbytes(chance.choice([0, 1, 1, 4]))
        with suppress(UsageError):
            documents(open_table(saved(bytes(content)), WANTED, keys=["no"]))


@pytest.mark.parametrize("summary", ["笔数,总金额,\n2,11.00,\n", "币种,笔数,总金额\nCNY,1,5\nUSD,1,6\n"])
def test_documents_after_a_summary_are_kept(read, summary):
    rows = read(f"no,amount,fee\n1001,5,\n1002,6,\n{summary}1003,7,\n1004,8,\n")
    assert [key for key, _ in rows] == ["1001", "1002", "1003", "1004"]


def test_a_ledger_with_a_header_of_two_rows_and_its_balances(read):
    rows = [
        ("日期", "单号", "摘要", "发生额", None),
        (None, None, None, "借方", "贷方"),
        ("3月", None, "期初余额", None, 9),
    ]
    content = workbook(ledger=[*rows, ("3月", "A1", "期末余额", 12345678901234.56, None)], more=[("A2", 1)])
    assert read(content, ["单号", "借方"]) == [("A1", "12345678901234.56")]
    assert (read.notes["totals"], read.notes["other_sheets"]) == (1, "ledger")


STOCK_LEDGER = "单号,借方,,贷方,,余额\n,数量,金额,数量,金额,(元)\n"


def test_a_heading_over_several_columns_is_never_read_as_its_first(read):
    content = f"{STOCK_LEDGER}A1,2,50,,,50\n{STOCK_LEDGER}A2,,,1,25,25\n"
    with pytest.raises(UsageError, match="借方 stands over several columns: 借方 数量, 借方 金额"):
        read(content, ["单号", "借方"])
    assert read(content, ["单号", "借方 金额", "贷方金额", "余额"]) == [("A1", "50", "", "50"), ("A2", "", "25", "25")]
    assert read(content, ["单号", "余额"]) == [("A1", "50"), ("A2", "25")]


def test_a_unit_below_a_heading_is_not_its_name(saved):
    table = open_table(saved(f"{STOCK_LEDGER}A1,2,50,,,50\n"), ["单号"], keys=["单号"])
    assert documents(table)[0]["余额"] == "50"


def test_a_heading_over_several_columns_of_another_sheet_is_no_trouble(read):
    summary = [["day", "amount", None], [None, "count", "sum"], ["03-01", 1, 5]]
    book = workbook(summary=summary, lines=[["day", "no", "amount"], ["03-01", "A1", 5]])
    assert read(book, ["day", "no", "amount"]) == [("03-01", "A1", "5")]


def test_a_first_document_beside_a_blank_heading_is_no_header(read):
    assert read("no,name,,amount\nA,tea,green,\nB,cup,,5\n", ["no", "name"]) == [("A", "tea"), ("B", "cup")]


def test_a_date_is_no_key_of_a_totals_own(read):
    content = "日期,凭证号,摘要,金额\n2026-03-01,记-1,本月合计,5\n2026-03-31,,本月合计,5\n"
    assert read(content, ["凭证号", "日期"], keys=["日期", "凭证号"]) == [("记-1", "2026-03-01")]
    content = "day,memo,amount\n2026-03-01,Fee,5\n2026-03-02,Previous balance (invoice 17),7\n"
    assert read(content, ["amount", "day", "memo"], keys=["day", "memo"])[-1][0] == "7"


def test_a_web_page_gives_the_number_that_excel_saved_behind_a_rounded_one(read):
    assert read(page([WANTED]) + '<table><tr><td x:num="7">007<td x:num="1200.49">1,200</table>') == [
        ("007", "1200.49")
    ]


def merged(rows, merges, cells):
    book, content = openpyxl.load_workbook(io.BytesIO(workbook(cells, ledger=rows))), io.BytesIO()
    for each in merges:
        book.active.merge_cells(each)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("far_cell", [{}, {"XFD99999": "x"}])
def test_a_cell_that_is_merged_down_belongs_to_each_document(read, monkeypatch, far_cell):
    monkeypatch.setattr(file_limits, "DOCUMENT_ROWS", 2)
    wanted = ["no", "day", "line"]
    rows = [wanted, ["x", "x", "x"], [1001, "03-02", 60], [0, 0, 40], [1002, 0, 7], ["小计", 0, 107], [1003, None, 5]]
    merges = ["B2:B3", "C2:C3", "D2:D3", "B4:B5", "C4:C7", "A4:A8"]
    content = merged([[], *([None, *row] for row in rows)], merges, far_cell)
    expected = [("1001", "03-02", "60"), ("1001", "03-02", "40"), ("1002", "03-02", "7"), ("1003", "", "5")]
    assert read(content, wanted) == expected


@pytest.mark.parametrize(
    ("heading", "top", "below"),
    [
        ("named", 80, "0"),
        ("named", "`80.50", "0"),
        ("运费", 8, ""),
        ("qty", 2, ""),
        ("other", 1.125, ""),
        ("other", 20260302, "20260302"),
        ("科目", "1002.01", "1002.01"),
        ("收款账号", 6222, "6222"),
    ],
)
def test_a_merged_number_that_could_be_a_sum_counts_once(read, heading, top, below):
    content = merged([["no", heading], ["A1", top], ["A2", None]], ["B2:B3"], {})
    assert read(content, ["no", heading], amounts=["named"]) == [("A1", str(top).strip("`")), ("A2", below)]


def test_a_merge_may_start_on_a_row_that_is_left_out(read):
    rows = [["no", "account", "memo", "kind"], [None, 100201, "期初余额", None], ["A1", None, None, "x"]]
    content = merged(rows, ["B2:B3", "C2:C3"], {})
    assert read(content, ["no", "account", "memo"]) == [("A1", "100201", "")]


def test_a_cell_is_merged_down_in_a_web_page_and_in_excels_xml(read):
    spanned = "<table><tr><td>no<td>amount</tr><tr><td rowspan=2>A<td>1</tr><tr><td>2</tr><tr><td><td>3</tr></table>"
    first = xml_row("A", "1").replace("<Cell>", '<Cell ss:MergeDown="1">', 1)
    second = xml_row("2").replace("<Cell>", '<Cell ss:Index="2">')
    for content in (spanned, excel_xml(xml_row(*WANTED) + first + second + xml_row("", "3"))):
        assert read(content) == [("A", "1"), ("A", "2"), ("", "3")]


def test_an_opendocument_sheet_is_read(read):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in [WANTED, *ROWS])
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    parts["content.xml"] = f'<document><table:table table:name="S">{rows}</table:table></document>'
    assert read(zipped(parts)) == ROWS


def test_an_empty_export_that_says_so_has_no_row(read):
    assert read("no,amount\n暂无数据\n") == []
