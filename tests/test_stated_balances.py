"""The balances that a file gives for its ends, and bank statements that follow on from each other."""

from itertools import pairwise

import pytest

from qsync_tui.api.reconciliation_calls import AcceptDoubt
from tests.support.books import save
from tests.support.diffing import Diffed
from tests.test_downloads import MONDAY, TUESDAY, camt, entry, mt940

HEADER = "memo,no,account,amount,left"
ROWS = ["a,B1,1,30,1030", "b,B2,1,170,1200", "c,B3,1,-200,1000", "d,B4,1,50,1050", "e,B5,1,150,1200"]
WEDNESDAY = mt940(9, "C260512EUR4,50", "C260513EUR5,", ":61:260513C0,50NTRFR-5")


@pytest.fixture
def gaps(site):
    settings = {"amount": "amount", "balance": "left", "account": "account"}
    site.config["strategies"]["bank"] = {"file": "bank.csv", "key": "no", **settings}

    async def gaps(layout, rows=ROWS):
        save(site, "bank.csv", layout.format(header=HEADER, rows="\n".join(rows)))
        return [gap["reason"] for gap in (await site.pull("bank"))["gaps"]]

    return gaps


@pytest.mark.parametrize(
    "layout",
    [
        "上期期末余额：1000,本期余额：1200\n{header}\n{rows}\n",
        "本年期初余额：7,本期期初余额：人民币1000.00。,本期期末余额：[1200.00]\n{header}\n{rows}\n",
        "期初余额：1000.00 币种：1\n期末余额：1200.00 页数：1\n{header}\n{rows}\n",
        "{header}\nBalance brought forward,,,,1000\n{rows}\nEnding balance,,,,1200\n",
        "{header}\n{rows}\n期初余额：,1000,期末余额：,1200,\n",
        "{header}\nPrevious balance,1000,,,\n{rows}\nClosing balance,1200,,,\n",
        "Opening balance at 2026-03-01 00:00: 1000\nClosing balance at 2026-03-31 23:59: 1200\n{header}\n{rows}\n",
        "期初余额：,借方：,1000.00\n期末余额：,人民币：1200.00\n{header}\n{rows}\n",
        "{header}\n期初余额,,科目：银行存款,,1000\n{rows}\n期末余额,,科目：银行存款,,1200\n",
        "Closing balance: 1200\n{header}\nBalance brought forward,,,,1000\n{rows}\n",
        "期末余额：1200,期初余额：1000\n{header}\n上月结转,,,,1000.00\n{rows}\n",
    ],
)
async def test_balances_are_read_however_a_file_words_them(site, gaps, layout):
    assert {"opens with" in each for each in await gaps(layout, ROWS[4:])} == {True}
    assert ["closes with" in each for each in await gaps(layout, ROWS[:1])] == [True]
    assert await gaps(layout) == []
    assert sorted(await site.keys("bank")) == ["B1", "B2", "B3", "B4", "B5"]


@pytest.mark.parametrize(
    ("kept", "words"), [(ROWS[1:], "opens with"), (ROWS[:-1], "closes with"), (ROWS[2:], "closes with")]
)
async def test_a_lost_end_shows_though_the_rows_pass_through_its_balance(gaps, kept, words):
    [gap] = await gaps("期初余额：1000,期末余额：1200\n{header}\n{rows}\n", kept)
    assert words in gap


async def test_a_balance_of_one_page_or_month_is_not_the_files_end(gaps):
    first, rest = "\n".join(ROWS[:2]), "\n".join(ROWS[2:4])
    assert await gaps(f"{{header}}\n{first}\n过次页,,,,1200\n承前页,,,,1200\n{rest}\n") == []
    assert await gaps(f"{{header}}\n期初余额,,,,1000\n{first}\n期末余额,,,,1200\n{rest}\n") == []


async def test_the_balances_at_a_page_break_dont_hide_the_files_own(gaps):
    layout = "Closing balance: 1200\n{header}\n" + ROWS[0] + "\n过次页,,,,1030\n承前页,,,,1030\n{rows}\n"
    assert await gaps(layout, ROWS[1:]) == []
    assert ["closes with" in each for each in await gaps(layout, ROWS[1:4])] == [True]


@pytest.mark.parametrize(
    "layout",
    [
        "Pending balance:,0.00\nReward points brought forward,5400\n{header}\n{rows}\n",
        "{header}\n{rows}\nTotal carried forward,,,200,\n",
        "{header}\n{rows}\n,结转合计,,1200,\n",
    ],
)
async def test_other_figures_are_no_balances(gaps, layout):
    assert await gaps(layout) == []


async def test_each_account_in_a_table_of_balances_is_held_to_its_rows(gaps):
    layout = "账号,期初余额,期末余额\n3,9,9\n1,1000,1200\n2,70,75\n合计,1079,1284\n{header}\n{rows}\n"
    assert await gaps(layout, [*ROWS, "f,C1,2,5,75"]) == []
    assert "balance of 70" in (await gaps(layout))[0]


async def test_a_file_with_no_rows_is_a_gap_if_its_balance_moved(gaps):
    assert await gaps("期初余额：1000,期末余额：1000.00\n{header}\n") == []
    assert await gaps("期初余额,1000.00,本期收入,0.00,期末余额,1000.00\n{header}\n") == []
    assert await gaps("期初余额：1000,期末余额：1200\n{header}\n") != []


async def test_a_spreadsheets_binary_fractions_break_no_chain(gaps):
    rows = ["a,B1,1,0.1,0.1", "b,B2,1,0.2,0.30000000000000004", "c,B3,1,-0.3,5.551115123125783e-17", "d,B4,1,7,7"]
    assert await gaps("{header}\n{rows}\n", rows) == []
    assert await gaps("{header}\n{rows}\n", ["a,B1,1,1,2.00005", "b,B2,1,0.0001,2.00015"]) == []
    rows = ["a,B1,1,0.00000001,0.00000001", "c,B3,1,0.00000001,0.00000003"]
    assert ["0.00000001 unaccounted" in each for each in await gaps("{header}\n{rows}\n", rows)] == [True]


async def test_a_line_that_moves_no_money_needs_no_balance(gaps):
    assert await gaps("{header}\n{rows}\n", [*ROWS[:2], "failed,F1,1,0.00,", *ROWS[2:]]) == []
    assert await gaps("{header}\n{rows}\n", [*ROWS[:2], "failed,F1,1,5.00,", *ROWS[2:]]) != []


def page(number, is_last):
    """Of a statement whose balance ends where it began."""
    pages = f"<GrpHdr><MsgPgntn><PgNb>{number}</PgNb><LastPgInd>{is_last}</LastPgInd></MsgPgntn></GrpHdr>"
    return camt("100", [entry("5"), entry("-5")]).decode().replace("<Stmt><Id>", f"{pages}<Stmt><Id>{number}")


def days(first, *balances):
    """A statement with one entry a day. Some banks number them all 0."""
    moves = enumerate((after - before for before, after in pairwise(balances)), first)
    entries = [f":61:2605{day}{'C' if move > 0 else 'D'}{abs(move)},NTRFR-{day}" for day, move in moves]
    return mt940(0, f"C260501EUR{balances[0]},", f"C260531EUR{balances[-1]},", *entries)


FIRST_PAGE, LAST_PAGE = MONDAY.replace(":62F:", ":62M:"), TUESDAY.replace(":60F:", ":60M:")
DOWNLOADS = {
    "whole": ([WEDNESDAY, MONDAY, TUESDAY], None),
    "one twice": ([MONDAY + TUESDAY, TUESDAY + WEDNESDAY], None),
    "the month so far, twice": ([days(11, 100, 110, 130), days(11, 100, 110, 130, 170)], None),
    "overlapping days": ([days(11, 50, 100), days(12, 100, 110, 100), days(13, 110, 100, 130)], None),
    "balances that recur": ([days(11, 5, 1), days(12, 1, 2), days(13, 2, 1), days(14, 1, 2), days(15, 2, 3)], None),
    "all pages": ([FIRST_PAGE, LAST_PAGE], None),
    "all pages of CAMT": ([page(1, "false"), page(2, "false"), page(3, "true")], None),
    "a day lacking": ([MONDAY, WEDNESDAY], "statement 9/1 opens with 4.50"),
    "a day lacking before an idle one": ([MONDAY, mt940(9, "C260512EUR4,50", "C260513EUR4,50")], "9/1 opens with 4.50"),
    "no last page": ([FIRST_PAGE], "7/1 goes on to a page"),
    "no first page": ([LAST_PAGE, WEDNESDAY], "8/1 goes on from a page"),
    "no middle page of CAMT": ([page(1, "false"), page(3, "true")], "1S7 goes on to a page"),
}


@pytest.mark.parametrize("download", DOWNLOADS)
async def test_a_lacking_statement_or_page_shows_across_files(site, download):
    files, words = DOWNLOADS[download]
    for number, content in enumerate(files):
        save(site, f"bank_{number}.sta", content)
    site.config["strategies"]["bank"] = {"file": "bank_*.sta", "key": ["statement", "entry"]}
    assert [words in gap["reason"] for gap in (await site.pull("bank"))["gaps"]] == ([True] if words else [])
    if words:
        await site.ask(AcceptDoubt("bank", "own_total", "the bank has no more"))
        assert (await site.pull("bank"))["status"] == "complete"


def test_a_diff_of_statements_with_one_lacking_is_no_pass(tmp_path):
    (path := tmp_path / "bank.sta").write_text(MONDAY + WEDNESDAY, "utf-8")
    assert Diffed(path, path, [("statement", "statement"), ("entry", "entry")])["verdict"] == "inconclusive"
