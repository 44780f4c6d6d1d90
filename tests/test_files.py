import csv
import io
import json

import openpyxl
import polars as pl
import pytest

from qsync_tui.basics.errors import UsageError
from tests.support.diffing import Diffed
from tests.support.site import findings

SOURCE = [("007", "1200.50"), ("7", "3"), ("收-01", "4"), ("12345678901234567890", "0.1")]
TARGET = [("7", "3.00"), ("收-01", "1,200.50"), ("12345678901234567890", "0.10")]
EXPECTED = [("mismatch", "收-01", "value"), ("missing", "007", "unknown")]


def delimited(rows, separator=",", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(rows)
    return text.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)


HEADED = [("单号", "金额"), *TARGET]
FORMS = {
    "a.csv": delimited(HEADED).encode(),
    "bom.csv": delimited(HEADED, ending="\r\n").encode("utf-8-sig"),
    "gbk.csv": delimited([("资金导出", ""), (), *HEADED, ("", "")], ";").encode("gb18030"),
    "unicode.txt": delimited(HEADED, "\t", "\r\n").encode("utf-16"),
    "mac.csv": delimited([(" 单号 ", "金额", ""), *TARGET, ("合计", "1203.6")], "|", "\r").encode(),
    "paged.csv": delimited([*HEADED[:2], *HEADED[:1], *HEADED[2:]]).encode(),
    "a.jsonl": "\n\n".join(json.dumps(dict(zip(HEADED[0], row, strict=True))) for row in TARGET).encode(),
    "a.parquet": lambda path: pl.DataFrame(TARGET, HEADED[0], orient="row").write_parquet(path),
    "a.xlsx": lambda path: workbook(path, notes=[("x",)], data=[("导出",), (), HEADED[0], (7, 3), *TARGET[1:]]),
}


@pytest.fixture
def diff(tmp_path):
    def diff(content, name="b.csv", source=SOURCE):
        (tmp_path / "source.csv").write_text(delimited([("code", "amount"), *source]))
        content(tmp_path / name) if callable(content) else (tmp_path / name).write_bytes(content)
        return Diffed(tmp_path / "source.csv", tmp_path / name, [("code", "单号")], amount=("amount", "金额"))

    return diff


@pytest.mark.parametrize("name", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_result(diff, name):
    report = diff(FORMS[name], name)
    assert (findings(report), report["matched"]) == (EXPECTED, 2)
    assert report["bridge"][0]["target"] == "1203.60"


def test_a_zero_led_key_far_down_stays_text(diff):
    rows = [(str(number), "1") for number in range(10, 60_000)]
    assert findings(diff(delimited([HEADED[0], *rows, ("007", "1")]).encode(), source=[*rows, ("007", "1")])) == []


def test_a_workbooks_numbers_gain_no_noise(diff):
    rows = [HEADED[0], ("A", 8388608.13), (1234567890123456789, 0.1 + 0.2)]
    report = diff(
        lambda path: workbook(path, data=rows), "b.xlsx", [("A", "8388608.13"), ("1234567890123456789", "0.3")]
    )
    assert findings(report) == [("altered_key", "1234567890123456789", "precision")]


def test_a_last_row_that_only_looks_like_a_total_is_kept(diff):
    for text in ("payee,单号,金额\nShell,A,5\nTotal,B,6\n", "单号,金额\nA,5\nTOTAL,6\n"):
        assert [kind for kind, *_ in findings(diff(text.encode(), source=[("A", "5")]))] == ["extra"]


def test_a_path_into_a_column_of_json(tmp_path):
    for name, amount in (("a.csv", "1.10"), ("b.csv", "1.11")):
        (tmp_path / name).write_text(delimited([("k", "form"), ("A", f'{{"amount": {amount}}}')]))
    report = Diffed(tmp_path / "a.csv", tmp_path / "b.csv", [("k", "k")], [("form.amount", "form.amount")])
    assert report["findings"][0]["detail"] == "form.amount: 1.10 ≠ 1.11"


def test_a_column_of_decimal_commas_is_read_as_one(diff):
    text = delimited([HEADED[0], ("A", "12,5"), ("B", "1.200"), ("C", "1,200")], ";")
    assert findings(diff(text.encode(), source=[("A", "12.50"), ("B", "1200"), ("C", "1.2")])) == []


def test_a_key_that_excel_damaged_is_reported_as_such(diff):
    damaged = delimited([HEADED[0], ("1.23457E+17", "1")]).encode()
    (finding,) = diff(damaged, source=[("123456789012345678", "1")])["findings"]
    assert (finding["kind"], finding["cause"], "Excel" in finding["detail"]) == ("altered_key", "precision", True)
    ambiguous = diff(damaged, source=[("123456789012345678", "1"), ("123456789012345679", "1")])["findings"]
    assert [(each["kind"], "Excel" in each["detail"]) for each in ambiguous] == [("missing", True)] * 2 + [
        ("extra", True)
    ]


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        ("单号,金额\n7,1,200.50\n".encode(), "b.csv", "b.csv:2: 3 cells under 2 headings"),
        ('单号,金额\n"7,3\n8,4\n'.encode(), "b.csv", "stray quote"),
        ("单据号,金额\n7,3\n".encode(), "b.csv", "has no column 单号. Did you mean 单据号"),
        ("单号,金额,单号\n7,3,8\n".encode(), "b.csv", "two columns called 单号"),
        ("单号;金额\nA;1,5\nB;2.25\nC;1,200\n".encode(), "b.csv", "1,200 is ambiguous"),
        (b"", "b.csv", "is empty"),
        (b"PK\x03\x04 not a workbook", "b.xlsx", "Can't read"),
        (b'{"a": 1}\n{"a": ', "b.jsonl", "b.jsonl:2"),
        (lambda path: workbook(path, May=HEADED, June=HEADED), "b.xlsx", "several sheets: May, June"),
        (lambda path: None, "nowhere.csv", "no such file"),
    ],
)
def test_a_bad_or_ambiguous_file_gets_its_cause(diff, content, name, words):
    with pytest.raises(UsageError, match=words):
        diff(content, name)


HOSTILE = ["=1+1", "@SUM(A1)", "<script>alert(1)</script>", "00123", "1234567890123456789", "http://example.com"]


@pytest.fixture
def hostile(diff):
    return diff(
        delimited([HEADED[0], ("=2", "1"), ("=2", "-3")]).encode(), source=[(key, "1") for key in [*HOSTILE, "=2"]]
    )


def test_a_workbook_keeps_text_as_text(hostile):
    book = openpyxl.load_workbook(io.BytesIO(hostile.export(".xlsx")))
    keys = [row[1] for row in book["Findings"].iter_rows(min_row=2)]
    assert {cell.value for cell in keys} == {*HOSTILE, "=2"}
    assert not any(
        cell.data_type == "f" or cell.hyperlink for sheet in book for row in sheet.iter_rows() for cell in row
    )
    assert [cell.value for cell in book["By day"][3]] == ["Total", None, 7, 2, 7, -2, 9]


def test_a_csv_has_no_live_formula(hostile):
    keys = [row["key"] for row in csv.DictReader(io.StringIO(hostile.export(".csv").decode("utf-8-sig")))]
    assert {"'=1+1", "'@SUM(A1)", "00123"} <= set(keys)
    assert hostile.export(".csv", void_list=True).decode("utf-8-sig").splitlines()[1:] == [
        "'=2,keep,target,line 2,'=2,,1",
        "'=2,review,target,line 3,'=2,,-3",
    ]


def test_a_page_has_no_markup_of_the_users_and_needs_no_network(hostile):
    page = hostile.export(".html").decode()
    assert "&lt;script&gt;alert" in page
    assert not any(tag in page for tag in ("<script", "<link", "<img", 'href="http'))


def dated(folder, theirs):
    (folder / "a.csv").write_text(
        "no,day,shop\nA,2026-03-02 10:00:00,Café Nord\nB,2026-03-13,\nC,2026-04-01,x\n", "utf-8"
    )
    first, second, third = theirs
    (folder / "b.csv").write_text(
        f'no,day,shop\nA,"{first}", Cafe\u0301\u00a0Nord \nB,"{second}",\nC,"{third}",x\n', "utf-8"
    )
    return Diffed(folder / "a.csv", folder / "b.csv", [("no", "no")], [("day", "day"), ("shop", "shop")])


@pytest.mark.parametrize(
    "theirs",
    [
        ("02/03/2026 10:00:00", "13/03/2026", "04/01/2026"),
        ("3/2/2026 10:00", "3/13/2026", "1/4/2026"),
        ("02.03.2026 10:00:00", "13.03.2026", "04.01.2026"),
        ("2 Mar 2026 10:00:00", "13-Mar-2026", "4 January 2026"),
        ("Mar 2, 2026 10:00", "March 13, 2026", "Jan 4, 2026"),
        ("46083.4166666667", "46094", "46026"),
    ],
)
def test_dates_as_a_spreadsheet_saves_them_agree_and_a_swapped_one_does_not(tmp_path, theirs):
    assert findings(dated(tmp_path, theirs)) == [("mismatch", "C", "value")]


def test_dates_that_could_be_read_either_way_are_refused(tmp_path):
    with pytest.raises(UsageError, match="01/04/2026 could have its day or its month first"):
        dated(tmp_path, ("02/03/2026", "03/03/2026", "01/04/2026"))
