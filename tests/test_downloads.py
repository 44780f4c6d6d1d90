"""Bills and statements as they are downloaded: whole ones are read, and damaged ones are never trusted."""

import gzip
import io
import json

import openpyxl
import pytest
import xlsxwriter
from typer.testing import CliRunner

from qsync_tui.api.reconciliation_calls import AcceptDoubt
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import Encoding
from qsync_tui.cli.root_command import app
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.table import open_table
from tests.support.diffing import Diffed
from tests.test_tables import documents, excel_xml, page, workbook, xml_row, zipped


@pytest.fixture
def opened(tmp_path):
    def opened(content, wanted=("no", "amount"), **options):
        (tmp_path / "download").write_bytes(content.encode() if isinstance(content, str) else content)
        table = open_table(tmp_path / "download", wanted, keys=wanted[:1], **options)
        table.cells = [tuple(row[name] for name in wanted) for row in documents(table)]
        return table

    return opened


@pytest.fixture(params=[1 << 20, 24], ids=["whole", "in pieces"])
def pieces(request, monkeypatch):
    monkeypatch.setattr(file_limits, "BLOCK_BYTES", request.param)


def with_formulas(*rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def by_xlsxwriter(result):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["no", "amount"])
        sheet.write(1, 0, "A1")
        sheet.write_formula(1, 1, "=2*3", None, result)
    return content.getvalue()


HEAD = "no,amount,memo\n"
CLOSED_ROWS = "<table><tr><td>no</td><td>amount</td></tr><tr><td>A1</td><td>5</td></tr>"
DAMAGED = [
    (":3: 4 cells under 3", HEAD + "A1,5.00,\nA2,2,450.00,\n"),
    (":2: 4 cells under 3", HEAD + "A1,$2,450.00,\nA2,3,100.00,\n"),
    (":2: 4 cells under 3", HEAD + "A1,2,450,\nA2,3,100,\nA3,5,\n"),
    (":2: 5 cells under 3", HEAD + "A1,2,450,000.00,\nA2,5,\n"),
    (":3: 5 cells under 3", HEAD + "A1,5,,\nA2,12,50,,\nA3,6,,\n"),
    (":3: 5 cells under 4", "no,name,amount,memo\nA1,Li,5,\nA2,Li, Wei,5,\n"),
    (":3: 2,450.00 is two cells", HEAD + "A1,5.00\nA2,2,450.00\n"),
    (":2: a stray quote makes", HEAD + 'A1,5,"urgent\nA2,6,\nA3,7,6 ft 2"\nA4,8,\n'),
    (":3: a stray quote makes", 'no;memo;amount\r\nA0;;1\r\nA1;"x;5\r\nA2;y";6\r\n'),
    (":3: the file stops inside a row, after 2 of its 3", HEAD + "A1,5.00,x\nA2,6"),
    (":3: the file stops inside a row", HEAD + '"A1","5.00","x"\n"A2","6.00"'),
    (":3: not valid CSV", HEAD + '"A1","5.00","x"\n"A2","6.'),
    ("stops inside a row", CLOSED_ROWS + "<tr><td>A2</td><td>6"),
    ("damaged or cut short", gzip.compress((HEAD + "A1,5,\n").encode())[:-6]),
    ("unpacks to over 32 MB", gzip.compress(b"\n" * (33 << 20), 1)),
    (":2: amount holds a formula", with_formulas(["no", "amount"], ["A1", "=2*3"])),
    (":2: no holds a formula", with_formulas(["no", "amount"], ['="A"&1', 6])),
    (":2: amount holds a formula", by_xlsxwriter(0)),
    (
        ":2: amount holds a formula",
        excel_xml(xml_row("no", "amount") + xml_row("A1").replace("</Row>", '<Cell ss:Formula="=2*3"/></Row>')),
    ),
    ("in OFX format", "OFXHEADER:100\nDATA:OFXSGML\n\n<OFX>\n"),
    ("in OFX format", '<?xml version="1.0"?>\n<?OFX OFXHEADER="200"?>\n<OFX></OFX>'),
    ("in BAI2 format", "01,BANK,US,260511,0800,1,80,,2/\r\n02,US,BANK,1,260510,,USD,2/\r\n"),
]


@pytest.mark.parametrize(("words", "content"), DAMAGED, ids=range(len(DAMAGED)))
def test_a_damaged_download_is_refused(opened, words, content):
    with pytest.raises(UsageError, match=words):
        opened(content)


WHOLE = {
    "a separator after every row": "no,count,amount\nA1,2,450,\nA2,3,6,\n",
    "a separator after some": HEAD + "A1,450,x,\nA2,6,x\n",
    "an address": HEAD + 'A1,450,"Flat 2\nMill Lane, York, UK"\nA2,6,\n',
    "a price after a quantity, in some rows": "no,amount,price\nA1,450,120.00\nA2,6\n",
    "no last line end": HEAD + "A1,450,x\nA2,6,",
    "empty cells left off": HEAD + "A1,450\nA2,6",
    "a last remark": HEAD + "A1,450,\nA2,6,\n制表人：李",
    "tabs after quotes": HEAD + '"A1"\t,450,"a,"" ,b"\n"A2"\t,"6" ,x',
    "gzip": gzip.compress(f"{HEAD}A1,450,收款\nA2,6,退款\n".encode("gbk")),
    "gzip in a zip": zipped({"a.csv.gz": gzip.compress(f"{HEAD}A1,450,\nA2,6,\n".encode())}),
    "a gzipped workbook": gzip.compress(workbook(a=[("no", "amount"), ("A1", 450), ("A2", 6)])),
    "formulas elsewhere": with_formulas(
        ["no", "amount", "fee"], ["A1", 450, "=1"], ["A2", 6], ["Total", "=SUM(B2:B3)"]
    ),
}


@pytest.mark.parametrize("form", WHOLE)
def test_a_whole_download_that_looks_odd_is_read(opened, pieces, form):
    table = opened(WHOLE[form])
    assert (table.cells, table.doubts) == ([("A1", "450"), ("A2", "6")], [])


def test_a_formula_gives_its_saved_result(opened):
    assert opened(by_xlsxwriter(6)).cells == [("A1", "6")]


def test_a_slash_for_an_empty_cell_does_not_keep_the_wrapping_on_the_others(opened):
    assert opened("no,amount\n42001\t,1\n/,2\n").cells == [("42001", "1"), ("/", "2")]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ("单号", "金额", "收款")),
        ("big5", ("單號", "餘額", "轉帳")),
        ("euc_kr", ("번호", "금액", "입금")),
        ("cp932", ("日付", "残高", "お支払い")),
        ("cp1252", ("Référence", "Gebühr", "Zürich")),
        ("utf-16", ("单号", "Gebühr", "입금")),
    ],
)
def test_a_few_words_among_many_digits_show_their_encoding(opened, encoding, words):
    key, amount, memo = words
    text = f"{key},{amount}\n" + "".join(f"{memo},{number}.50\n" for number in range(3000))
    assert opened(text.encode(encoding), (key, amount)).cells[-1] == (memo, "2999.50")


def test_a_named_encoding_holds_where_the_bytes_show_another(opened):
    content = "no,amount\nA1,5元\n".encode("gbk")  # which is valid UTF-8 too
    assert opened(zipped({"a.csv": content}), encoding=Encoding("gbk")).cells == [("A1", "5元")]


@pytest.mark.parametrize(("option", "status"), [("cp1251", 0), ("utf-8=cp1251", 0), ("cp1251=cp1251", 1)])
def test_one_encoding_for_two_files_spares_the_one_in_utf8(tmp_path, option, status):
    for name in ("utf-8", "cp1251"):
        (tmp_path / name).write_text("no\nСчёт-1\n", name)
    arguments = ["diff", str(tmp_path / "utf-8"), str(tmp_path / "cp1251"), "--key", "no", "--encoding", option]
    assert CliRunner().invoke(app, arguments).exit_code == status


async def test_a_strategy_names_its_encoding(site):
    (site.folder / "bank.csv").write_text("no\nСчёт-1\n", "cp1251")
    site.config["strategies"]["bank"] = {"file": "bank.csv", "key": "no", "encoding": "windows-1251"}
    await site.pull("bank")
    assert list(await site.keys("bank")) == ["Счёт-1"]


ROWS = ["A1,收入,1200.00,", "A2,收入,64.00,", "A3,支出,-35.50,"]
SAYINGS = {
    "a count": "{rows}共3笔记录",
    "a count of each kind": "{rows}#交易合计：2笔\n#退款合计：1笔",
    "counts above": "共3笔记录\n收入：2笔 1264.00元\n支出：1笔 35.50元\n{rows}",
    "a count in English": "{rows}Total records: 3",
    "a count in a cell of its own": "{rows}Record count,3",
    "a count in a total's label": "{rows}合计(3笔)",
    "counts of both sides": "{rows}借方笔数：1,贷方笔数：2",
    "a count and a sum in a remark": "{rows}# 3 payments,1228.50",
    "a sum in English": "{rows}Total amount: 1228.50",
    "a query's count": "{rows}(3 rows)",
    "a summary table": "{rows}总交易单数,手续费总金额\n`3,`7.00",
    "a summary table above": "总笔数,总金额\n3,1228.50\n{rows}",
    "a summary for each store": "{rows}\n门店,笔数,总金额\nS1,1,1200.00\nS2,2,28.50",
    "a summary with only money": "{rows}\n币种,合计金额\nCNY,1228.50",
    "a total in words": "{rows}合计金额：1228.50元",
    "a total row": '{rows}合计,,"¥1,228.50"',
    "a total in English": "{rows}Grand Total,,1228.5",
    "a total and the opening balance": "{rows}期初余额,,100.00\n合计,,1328.50",
}


def bill(saying, rows):
    return saying.format(rows="".join(f"{row}\n" for row in ["no,way,amount,memo", *rows])) + "\n"


@pytest.mark.parametrize("saying", SAYINGS)
def test_a_file_is_held_to_its_own_count_and_total(opened, saying):
    whole = opened(bill(SAYINGS[saying], ROWS))
    assert (len(whole.cells), whole.doubts) == (3, [])
    for lost in ROWS:
        assert len(opened(bill(SAYINGS[saying], [row for row in ROWS if row != lost])).doubts) == 1, lost


HONEST = {
    "sections": "no,amount\nA1,5\nA2,6\n小计,11\nA3,7\n小计,7\n总计,18\n",
    "totals above their rows": "shop,no,amount\n合计,,18\n小计,,11\n,A1,5\n,A2,6\n小计,,7\n,A3,7\n",
    "money out with no sign": "no,way,amount\nA1,收,50\nA2,付,6\nA3,收,7\n合计,,51\n",
    "cancelled rows left out": "no,status,amount\nA1,paid,50\nA2,void,6\nA3,paid,7\nGrand total,,57\n",
    "a total for each currency": "no,ccy,amount\nA1,CNY,5\nA2,USD,6\nA3,CNY,7\n合计,CNY,12\n合计,USD,6\n",
    "rounded rows": "no,amount\nA1,0.33\nA2,0.33\nA3,0.33\n合计,1.00\n",
    "a rounded total": "no,amount\nA1,10.25\nA2,10.50\n合计,21\n",
    "decimal commas": "no;amount\nA1;1.200\nA2;0,50\nA3;-0,50\nSubtotal;1.200\n",
    "a year to date, and a balance": "no,amount,余额\nA1,5,105\nA2,6,111\n本月合计,11,111\n本年累计,900,111\n",
    "an amount that can't be read": "no,amount\nA1,5\nA2,6 or 7\n合计,11\n",
    "orders with several lines": "no,amount\nA1,5\nA1,6\n共1笔记录\n",
    "lines, and kinds": "共3笔\n收入：1笔\n支出：1笔\n中性交易：1笔\nno,amount\nA1,5\nA1,6\nA2,1\nA3,1\n",
    "a count on every page": "no,amount\nA1,5\n共2条记录\nno,amount\nA2,6\n共2条记录\n",
    "rows that stand for many": "no,笔数,amount\nD1,40,5\nD2,60,6\n共100笔记录\n",
    "numbers in titles": "最多导出5000条\nLast 90 transactions\n账号：6222\n可用额度：500.00元\nno,amount\nA1,5\n",
    "money that is in no column": "no,amount\nA1,5\n#交易合计：1笔，手续费共0.03元\n",
    "a day with no payments": "no,amount,fee\n总交易单数,总金额\n`0,`0.00\n",
}


@pytest.mark.parametrize("form", HONEST)
def test_an_honest_total_raises_no_doubt(opened, pieces, form):
    table = opened(HONEST[form])
    assert table.doubts == [] and table.notes
    assert all(no[0] in "AD" for no, _ in table.cells)


@pytest.mark.parametrize(
    "content",
    [
        workbook(a=[("no", "amount"), ("A1", 5), ("小计", 5), ("A2", 6), ("小计", 13)]),
        page([("no", "amount"), ("A1", "5"), ("合计", "18")]),
        "no,amount\nA1,5\n共计1笔，金额合计18.00元\n",
        "no,amount,贷方\nA1,5,\n合计,5,7\n",
        "no,amount,商家实收（元）\nA1,5,4.00\n#交易合计：1笔，商家实收共4.50元\n",
        "no,amount\nA1,5\n总交易单数,总金额\n1,5.00\nno,amount\nA2,6\n总交易单数,总金额\n2,13.00\n",
    ],
    ids=["a section", "a web page", "in words", "another column", "a named column", "the second day"],
)
def test_a_total_that_nothing_explains_is_a_doubt(opened, pieces, content):
    assert len(opened(content).doubts) == 1


async def test_a_short_bill_is_no_pass_until_the_operator_vouches_for_that_very_file(site):
    paths = site.folder / "bill.csv", site.folder / "books.csv"
    paths[0].write_text(bill(SAYINGS["a count"], ROWS[:2]))
    paths[1].write_text(bill("{rows}", ROWS[:2]))
    diffed = Diffed(*paths, [("no", "no")])
    assert diffed["verdict"] == "inconclusive" and "counts 3 rows, and holds 2" in json.dumps(diffed["doubts"])

    site.config["strategies"]["bill"] = {"file": "bill.csv", "key": "no"}
    assert "--doubt own_total" in (await site.pull("bill"))["gaps"][0]["reason"]
    await site.ask(AcceptDoubt("bill", "own_total", "I took the refund out"))
    assert (await site.pull("bill"))["status"] == "complete"
    paths[0].write_text(bill(SAYINGS["a count"], ROWS[1:]))
    assert (await site.pull("bill"))["status"] == "gap"
    assert set(await site.keys("bill")) == {"A1", "A2", "A3"}  # a short file deletes nothing


def test_a_count_may_be_shown_with_decimals(opened):
    assert "counts 3 rows" in opened("总笔数：,3.00\nno,amount\nA1,5\nA2,6\n").doubts[0].text("en")


def test_a_code_on_a_total_row_is_no_total(opened):
    content = "no,科目,amount\nA1,100201,5\nA2,100201,6\n合计,100201,11\nA3,100202,7\n合计,100202,7\n"
    assert opened(content, ("no", "科目", "amount")).doubts == []


def mt940(number, opening, closing, *entries):
    lines = [":20:REF", ":25:DE02120300000000202051", f":28C:{number}/1", f":60F:{opening}", *entries]
    return "\r\n".join(["{1:F01BANKDEFFXXXX}{4:", *lines, f":62F:{closing}", "-}", ""])


MONDAY = mt940(
    7,
    "C260510EUR100,",
    "D260511EUR15,50",
    ":61:2605120511C20,NTRFORDER-2026-000012345//B1",
    ":86:166?00Gutschrift?20EREF+E2E-1?21SVWZ+Rechnung 9?31DE89370400440532013000?32Müller",
    ":61:260511D35,50NCHGNONREF",
    ":86:Gebühr",
    ":61:260511RC100,00NTRFR-3",
)
TUESDAY = mt940(8, "D260511EUR15,50", "C260512EUR4,50", ":61:260512C20,NTRFR-4")


def test_mt940_gives_each_entry_with_its_balance(opened):
    table = opened((MONDAY + TUESDAY).encode("cp1252"), ("reference", "amount", "balance", "date"))
    assert table.doubts == []
    assert table.cells == [
        ("ORDER-2026-000012345", "20.00", "120.00", "2026-05-11"),
        ("", "-35.50", "84.50", "2026-05-11"),
        ("R-3", "-100.00", "-15.50", "2026-05-11"),
        ("R-4", "20.00", "4.50", "2026-05-12"),
    ]
    first = documents(table)[0]
    names = ("statement", "currency", "value_date", "bank_reference", "end_to_end_id", "party")
    assert [first[name] for name in names] == ["7/1", "EUR", "2026-05-12", "B1", "E2E-1", "Müller"]


def camt(closing, entries, count=None, version="02"):
    def balance(kind, amount):
        return f"<Bal><Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp>{money(amount)}</Bal>"

    summary = f"<TxsSummry><TtlNtries><NbOfNtries>{count}</NbOfNtries></TtlNtries></TxsSummry>" if count else ""
    return (
        '<?xml version="1.0" encoding="ISO-8859-1"?>'
        f'<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.{version}"><BkToCstmrStmt><Stmt><Id>S7</Id>'
        f"<Acct><Id><IBAN>CH93</IBAN></Id></Acct>{balance('OPBD', '100')}{balance('CLBD', closing)}{summary}"
        f"{''.join(entries)}</Stmt></BkToCstmrStmt></Document>"
    ).encode("latin-1")


def money(amount):
    return f'<Amt Ccy="CHF">{amount.lstrip("-")}</Amt><CdtDbtInd>{"DBIT" if "-" in amount else "CRDT"}</CdtDbtInd>'


def entry(amount, *payments, status="BOOK"):
    details = "".join(
        f"<TxDtls><Refs><EndToEndId>{name}</EndToEndId></Refs>{money(part)}"
        "<RltdPties><Dbtr><Pty><Nm>Zoë</Nm></Pty></Dbtr><Cdtr><Nm>Li</Nm></Cdtr></RltdPties></TxDtls>"
        for name, part in payments
    )
    booked = "<BookgDt><Dt>2026-05-11</Dt></BookgDt>"
    return f"<Ntry>{money(amount)}<Sts>{status}</Sts>{booked}<NtryDtls>{details}</NtryDtls></Ntry>"


ENTRIES = [
    entry("30", ("E1", "10"), ("E2", "20")),
    entry("-1.200", ("NOTPROVIDED", "-1.200"), status="<Cd>BOOK</Cd>"),
    entry("9", ("E4", "5"), ("E5", "5")),
    entry("7", status="PDNG"),
]


def test_camt_gives_each_payment_with_its_balance(opened):
    table = opened(camt("137.8", ENTRIES, count=4, version="08"), ("end_to_end_id", "amount", "balance", "party"))
    assert (table.doubts, [note.code for note in table.notes]) == ([], ["File.not_booked"])
    assert table.cells == [
        ("E1", "10.00", "110.00", "Zoë"),
        ("E2", "20.00", "130.00", "Zoë"),
        ("", "-1.20", "128.80", "Li"),
        ("", "9.00", "137.80", ""),
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (MONDAY.replace(":61:260511RC100,00NTRFR-3\r\n", ""), "come to 84.50, and the closing balance is -15.50"),
        (camt("137.8", ENTRIES[1:]), "come to 107.80"),
        (camt("137.8", ENTRIES, count=6), "lacks 2 entries"),
    ],
    ids=range(3),
)
def test_a_statement_is_held_to_its_balances(opened, content, words):
    [doubt] = opened(content, ("reference", "amount")).doubts
    assert words in doubt.text("en")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (MONDAY[: MONDAY.index("00NTRFR-3")], "stops before its closing balance"),
        (MONDAY.replace("260511D35", "26X511D35"), "damaged"),
        (camt("137.8", ENTRIES)[:-40], "damaged"),
        (camt("137.8", [entry("many")]), "damaged"),
    ],
    ids=range(4),
)
def test_a_damaged_statement_is_refused(opened, content, words):
    with pytest.raises(UsageError, match=words):
        opened(content, ("reference", "amount"))
