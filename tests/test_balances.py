"""Files that come month by month, amounts in two columns, and a running balance as proof."""

import random
from collections import Counter
from decimal import Decimal

import polars as pl
import pytest

from qsync_tui.api.pull_calls import AcceptGaps
from qsync_tui.api.reconciliation_calls import AcceptDoubt, Export
from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.files.overlaps import Overlaps
from qsync_tui.grammars.amount_columns import MONEY
from qsync_tui.grammars.signed_amounts import read_signed
from qsync_tui.grammars.times import DAY
from qsync_tui.pull.chains import chains_of
from tests.support.api import START, ListApi
from tests.support.books import books, save
from tests.support.site import findings


@pytest.mark.parametrize(
    ("plus", "minus", "expected"),
    [
        ("1,200.50", "", "1200.50"),
        ("-", "50", "-50"),
        ("-9", None, "-9"),
        ("0.00", "7", "-7"),
        ("", None, None),
        ("5", "n/a", None),
        ("$5", "€3", None),
    ],
)
def test_an_amount_in_two_columns(plus, minus, expected):
    columns = [pl.Series([each], dtype=pl.String) for each in (plus, minus)]
    assert read_signed(columns, [1, -1]).number[0] == (expected and Decimal(expected))


def lines_of(amounts, opening=0, per_day=3):
    balance, lines = Decimal(opening), []
    for place, amount in enumerate(map(Decimal, amounts)):
        balance += amount
        lines.append(
            {
                "id": f"B{place}",
                "time": START + place // per_day * DAY,
                "place": place,
                "amount": amount,
                "balance": balance,
            }
        )
    return lines


def breaks_in(lines):
    rows = pl.DataFrame(lines, schema_overrides={"amount": MONEY, "balance": MONEY}).with_columns(account=pl.lit(""))
    return chains_of(rows).breaks.select("id", "id_next", "amount").rows()


@pytest.mark.parametrize("seed", range(40))
def test_a_lost_line_is_found_among_repeated_balances_in_any_order(seed):
    rng, amounts = random.Random(seed), []
    for _ in range(6):  # the account is emptied each day
        sales = [rng.choice((10, 10, 20, 50)) for _ in range(2)]
        amounts += [*sales, -sum(sales)]
    lines = lines_of(amounts)
    assert breaks_in(rng.sample(lines, len(lines))) == []
    lost = lines.pop(rng.randrange(3, 15))
    assert [amount for *_, amount in breaks_in(rng.sample(lines, len(lines)))] == [lost["amount"]]


@pytest.mark.parametrize("place", range(1, 9))
def test_a_line_that_is_dated_out_of_turn_is_no_break(place):
    lines = lines_of([2**n for n in range(9)], 100, per_day=1)
    lines[place]["time"] = lines[place // 2]["time"] - DAY // 2 * (place < 8)
    assert breaks_in(lines) == []


@pytest.mark.parametrize("seed", range(30))
def test_an_honest_chain_has_no_break_in_whatever_order_a_days_lines_come(seed):
    rng = random.Random(seed)
    lines = lines_of([rng.choice((-20, -10, 0, 10, 20)) for _ in range(rng.randint(1, 14))], per_day=rng.randint(1, 6))
    assert breaks_in([line | {"place": rng.randrange(99)} for line in lines]) == []


def test_two_breaks_and_a_piece_that_comes_back_to_its_start():
    lines = lines_of([5, 100, 30, -30, -100, 7], 1000, per_day=1)
    assert sorted(amount for *_, amount in breaks_in([lines[0], *lines[2:4], lines[5]])) == [-100, 100]


def statement(site, name, lines, account="A"):
    def cells(line):
        sides = (line["amount"], "") if line["amount"] > 0 else ("", -line["amount"])
        day = f"2026-05-{1 + line['place'] // 3:02d}"
        return ",".join(map(str, [line["id"] + account, day, account, *sides, line["balance"]]))

    numbered = (f"{number},{cells(line)}\n" for number, line in enumerate(lines, 1))
    save(site, f"bank_{name}.csv", "序号,no,day,account,in,out,left\n" + "".join(numbered))
    money = {"amount": {"plus": "in", "minus": "out"}, "balance": "left", "account": "account"}
    site.config["strategies"]["bank"] = {"file": "bank_*.csv", "key": "no", "time": "day", **money}


LINES = lines_of([200, -50, 500, -50, -50, 75, 30, 40, -10], 1000)


async def test_each_file_adds_its_rows_and_the_chain_runs_across_them(site):
    statement(site, "1", LINES[:4])
    statement(site, "other", lines_of([1, 2]), "Z")
    statement(site, "3", LINES[5:])
    [gap] = (await site.pull("bank"))["gaps"]
    assert (gap["from"][:10], gap["to"][:10]) == ("2026-05-02", "2026-05-03")
    assert "A: the running balance leaves -50.00 unaccounted for between B3A, 2026-05-02 and B5A" in gap["reason"]
    assert (await site.status("bank"))["gaps"] == [gap]
    statement(site, "2", LINES[3:6])
    assert ((await site.pull("bank"))["status"], len(await site.keys("bank"))) == ("complete", 11)


@pytest.mark.parametrize("word", [AcceptGaps("bank", "the bank says so"), AcceptDoubt("bank", "balance", "so too")])
async def test_the_word_on_a_break_covers_no_other(site, word):
    statement(site, "1", LINES[:2] + LINES[3:])
    await site.pull("bank")
    await site.ask(word)
    assert (await site.pull("bank"))["status"] == "complete"
    statement(site, "1", LINES[:2] + LINES[3:6] + LINES[7:])
    assert ["30.00" in gap["reason"] for gap in (await site.pull("bank"))["gaps"]] == [True]


@pytest.mark.parametrize(
    "layout",
    [
        "{header}\n期初余额,,,,1000\n{rows}\n期末余额,,0,,1200\n",
        '"期初余额：1,000.00",期末余额：1200.00\n{header}\n{rows}\n',
        "账号,期初余额,期末余额\n6222,1000.00,1200.00\n{header}\n{rows}\n",
        "Opening balance,01.05.2026,1000\nClosing balance,31.05.2026,1200\n{header}\n{rows}\n",
        "{header}\n上年结转,,,,1000\n{rows}\n期末余额,,,,1200\n期初余额,,,,55\n期末余额,,,,55\n期初余额,,,,66\n",
    ],
)
async def test_a_files_opening_and_closing_balances_show_lines_lost_at_its_ends(site, layout):
    async def gaps(rows):
        save(site, "bank.csv", layout.format(header="no,amount,fee,side,left", rows="\n".join(rows)))
        return [gap["reason"] for gap in (await site.pull("bank"))["gaps"]]

    signed = {"signed": "{{ left|decimal * (-1 if side == '贷' else 1) }}"}
    money = {"amount": {"plus": "amount", "minus": "fee"}, "balance": "signed", "fields": signed}
    site.config["strategies"]["bank"] = {"file": "bank.csv", "key": "no", **money}
    rows = ["B1,32,2,借,1030", "B2,100,0,借,1130", "B3,-1150,0,贷,20", "B4,1220,0,借,1200"]
    assert await gaps(rows) == await gaps(rows[::-1]) == []
    assert ["opens with a balance of 1" in each for each in await gaps(rows[1:])] == [True]
    assert ["closes with a balance of 1200" in each for each in await gaps(rows[:-1])] == [True]
    await site.ask(AcceptDoubt("bank", "balance", "the bank's last line is of June"))
    assert await gaps(rows[:-1]) == []


async def test_a_balance_that_is_no_number_is_one_gap(site):
    statement(site, "1", [line | {"balance": "***"} if line["id"] == "B4" else line for line in LINES])
    assert ["no number in 1 row, such as B4A" in gap["reason"] for gap in (await site.pull("bank"))["gaps"]] == [True]


async def test_a_line_that_an_api_and_the_books_both_lack_is_no_pass(site):
    rows = [
        {"code": it["id"], "at": it["time"], "amount": str(it["amount"]), "left": str(it["balance"])}
        for it in LINES[:6]
    ]
    site.pair(rows[:2] + rows[3:])
    assert (await site.reconcile())["verdict"] == "pass"
    site.config["strategies"]["flows"] |= {"amount": "amount", "balance": "left"}
    report = await site.reconcile(pull=False)
    assert (report["verdict"], "500.00 unaccounted" in report["doubts"][0]) == ("inconclusive", True)


async def test_rerunning_the_gaps_reads_the_days_of_a_break_again(site):
    rows = [
        {"code": it["id"], "at": it["time"], "amount": str(it["amount"]), "left": str(it["balance"])}
        for it in LINES[:6]
    ]
    site.source(api := ListApi(rows[:2] + rows[3:]), amount="amount", balance="left")
    assert (await site.pull())["status"] == "gap"
    api.rows = rows
    rerun = await site.pull(gaps=True)
    assert (rerun["status"], rerun["new"]) == ("complete", 1)


async def test_a_side_takes_its_strategys_amount_and_skips_rows_that_come_to_nothing(site):
    rows = [{"code": "A", "at": START, "in": "", "out": "5"}, {"code": "FREE", "at": START, "in": "0", "out": ""}]
    pair = books(site, [], [("A", "-5"), ("X", "9"), ("X", "-9")])
    site.source(ListApi(rows), amount={"plus": "in", "minus": "out"})
    del pair["source"]["amount"]
    assert ("missing", "FREE", "unknown") in findings(await site.reconcile())
    pair["skip_zero"] = True
    report = await site.reconcile()
    assert (report["verdict"], report["matched"], report["compared"]) == ("pass", 1, [["in − out", "amount"]])


async def test_a_pattern_must_fit_some_file_and_no_report_is_written_into_it(site):
    statement(site, "1", LINES)
    books(site, [], [])
    with pytest.raises(UsageError, match=r"bank_report\.csv"):
        await site.reconcile(exports=[Export(".csv", path=str(site.folder / "bank_report.csv"))])
    site.config["strategies"]["bank"]["file"] = "bnak_*.csv"
    with pytest.raises(UsageError, match=r"yaml:\d+: strategies.bank.file: no file fits"):
        await site.pull("bank")


@pytest.mark.parametrize("seed", range(5))
def test_a_row_is_kept_as_often_as_any_one_file_has_it(seed):
    pick, overlaps, kept = random.Random(seed), Overlaps([]), Counter()
    for _ in range(12):
        in_this_file = Counter()
        for _ in range(pick.randint(1, 3)):
            rows = [f"R{pick.randrange(30)}" for _ in range(pick.randrange(25))]
            is_new = []
            for row in rows:
                in_this_file[row] += 1
                is_new.append(in_this_file[row] > kept[row])
            assert overlaps.is_new(pl.Series(rows, dtype=pl.String)).to_list() == is_new
        kept |= in_this_file
        overlaps.next_file()
