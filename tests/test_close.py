"""The statement, carried items, the trail, and signing several reconciliations together."""

import io
from decimal import Decimal

import openpyxl
import pytest

from qsync_tui.api.reconciliation_calls import Accept, AcceptDoubt, Choice, Export, Map
from qsync_tui.api.story_calls import Explain
from qsync_tui.grammars.times import DAY, HOUR
from tests.support.api import START, ListApi
from tests.support.books import books, delete_database, save
from tests.support.clock import at
from tests.support.site import FIRST_DAY, findings

MARCH, APRIL = ([(at(f"2026-0{month}-01 00:00"), at(f"2026-0{month + 1}-01 00:00"))] for month in (3, 4))


def account(site, name, entries, opening=1000):
    balance, lines = Decimal(opening), ["no,day,party,type,amount,left"]
    for number, (day, party, amount, *kind) in enumerate(entries):
        balance += Decimal(amount)
        lines.append(f"{name[0].upper()}{number},2026-{day},{party},{''.join(kind) or 'cash'},{amount},{balance}")
    save(site, f"{name}.csv", "\n".join([*lines, ""]))
    money = {"amount": "amount", "balance": "left"}
    site.config["strategies"][name] = {"file": f"{name}.csv", "key": "no", "time": "day", **money}


@pytest.fixture
def bank_book(site):
    bank = [("03-02", "a", "200"), ("03-05", "b", "70"), ("03-09", "c", "55"), ("03-10", "c", "-55")]
    bank += [("03-30", "d", "300"), ("03-31", "e", "9"), ("04-01", "e", "-9"), ("04-02", "f", "-400")]
    ledger = [("03-02", "a", "120"), ("03-02", "a", "80"), ("03-06", "b", "75"), ("03-12", "g", "-33")]
    ledger += [("03-29", "f", "-400"), ("04-01", "d", "300")]
    account(site, "bank", bank)
    account(site, "ledger", ledger)
    by_party = {"same": ["party"], "within": "7d"}
    sides = {"source": {"strategy": "bank", "label": "银行"}, "target": {"strategy": "ledger", "label": "账面"}}
    rules = [by_party, by_party | {"sum": "target"}, {"reversal": True, "within": "3d"}]
    site.config["reconciliations"] = {"fund": sides | {"match": rules}}
    return site.config["reconciliations"]["fund"], bank, ledger


def open_items(report):
    [statement] = report["statement"]
    assert statement["source_adjusted"] == statement["target_adjusted"]
    return [(each["key"], each["amount"], each["age"]) for each in statement["open"]]


async def test_a_statement_lists_all_that_had_no_partner_by_the_ranges_end(site, bank_book):
    march = await site.reconcile(ranges=MARCH)
    assert (march["statement"][0]["source_balance"], march["statement"][0]["target_balance"]) == ("1579.00", "842.00")
    assert open_items(march) == [
        ("B1", "5.00", 25),
        ("L3", "-33.00", 19),
        ("L4", "-400.00", 2),
        ("B4", "300.00", 1),
        ("B5", "9.00", 0),
    ]
    assert open_items(await site.reconcile(ranges=APRIL)) == [("B1", "5.00", 55), ("L3", "-33.00", 49)]


async def test_rows_outside_where_move_their_own_accounts_balance(site, bank_book):
    pair, bank, _ = bank_book
    account(site, "bank", [*bank, ("04-20", "bank", "1.50", "interest")])
    pair["source"]["where"] = {"type": "cash"}
    assert ("B8", "1.50", 10) in open_items(await site.reconcile(ranges=APRIL))


async def test_accounts_that_opened_apart_do_not_pass_unasked(site, bank_book):
    account(site, "bank", [("03-02", "a", "200")])
    account(site, "ledger", [("03-02", "a", "200")], opening=990)
    report = await site.reconcile(ranges=MARCH)
    assert (report["verdict"], report["statement"][0]["difference"]) == ("inconclusive", "10.00")
    await site.ask(AcceptDoubt("fund", "balances_differ", "a cheque of last year"))
    assert (await site.reconcile(ranges=MARCH))["verdict"] == "pass"


async def test_a_range_that_ends_a_day_short_of_its_month_says_so(site, bank_book):
    async def notes(end):
        return " ".join((await site.reconcile(ranges=[(at("2026-03-01"), at(end))]))["notes"])

    assert "2026-03-31 is not in this period" in await notes("2026-03-31")
    assert "not in this period" not in await notes("2026-04-01")


async def test_a_line_lost_from_a_signed_month_marks_its_signature_and_is_not_taken_for_an_opening(site, bank_book):
    await site.reconcile()
    await site.ask(Accept("fund", "known"))
    await site.reconcile(ranges=MARCH, sign_off="March")
    assert "takes the place" in str((await site.reconcile(ranges=MARCH, sign_off="again"))["notes"])
    lines = (site.folder / "bank.csv").read_text().splitlines(keepends=True)
    save(site, "bank.csv", "".join(lines[:2] + lines[3:]))
    report = await site.reconcile(ranges=MARCH)
    assert (report["signatures"][0]["changed"] > 0, report["doubt_codes"]) == (True, [])


async def changed_after_signing(site, change):
    await site.reconcile()
    await site.ask(Accept("fund", "known"))
    await site.reconcile(ranges=MARCH, sign_off="March")
    change()
    await site.reconcile(ranges=MARCH)
    [[keys]] = await site.sql("select changed_keys from sign_offs")
    return keys


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("L4,2026-03-29", "L4,2026-04-01", ["B7", "L4"]),
        ("L5,2026-04-01", "L5,2026-03-31", ["L5"]),
        ("03-29", "03-30", []),
    ],
)
@pytest.mark.costly
async def test_a_row_that_is_redated_over_the_end_of_a_signed_month_marks_it(site, bank_book, old, new, changed):
    redated = (site.folder / "ledger.csv").read_text().replace(old, new)
    assert await changed_after_signing(site, lambda: save(site, "ledger.csv", redated)) == changed


@pytest.mark.parametrize(("opening", "changed"), [(9000, ["ledger left"]), (1000, [])])
async def test_a_restated_balance_marks_the_signature(site, bank_book, opening, changed):
    ledger = [*bank_book[2], ("04-20", "h", "1")]
    assert await changed_after_signing(site, lambda: account(site, "ledger", ledger, opening)) == changed


async def test_amounts_that_are_swapped_on_both_sides_mark_the_signature(site, bank_book):
    def write(first, second):
        for name in ("bank", "ledger"):
            account(site, name, [("03-02", "a", first), ("03-20", "b", second), ("03-21", name, "0")])

    write("100", "900")
    assert await changed_after_signing(site, lambda: write("900", "100")) == ["B0", "B1", "L0", "L1"]


async def test_a_balance_is_not_stated_unasked_where_a_row_has_no_date(site, bank_book):
    for name in ("bank", "ledger"):
        account(site, name, [("03-02", "a", "200"), ("04-02", "b", "9")])
    save(site, "ledger.csv", (site.folder / "ledger.csv").read_text().replace("2026-04-02", ""))
    assert "undated" in (await site.reconcile(ranges=MARCH))["doubt_codes"]
    await site.ask(AcceptDoubt("fund", "undated", "it is of March"))
    assert "undated" not in (await site.reconcile(ranges=MARCH))["doubt_codes"]


async def test_the_printed_statement_has_its_four_classes_and_the_signature(site, bank_book):
    await site.reconcile()
    await site.ask(Accept("fund", "known"))
    await site.reconcile(ranges=MARCH, sign_off="三月月结")
    site.language = "zh"
    await site.reconcile(ranges=MARCH, exports=[Export(".xlsx"), Export(".html")])
    sheet = openpyxl.load_workbook(io.BytesIO(site.files[0].read_bytes()))["余额调节表"]
    amounts = {row[place]: row[place + 3] for row in sheet.values for place in (0, 5)}
    assert not any(row[4] for row in list(sheet.values)[2:]), "the two halves stand apart"
    assert (
        amounts | {"账面余额": 842, "加：银行已收、账面未收": 309, "减：账面已付、银行未付": 433, "调节后余额": 1151}
        == amounts
    )
    assert "三月月结" in str(list(sheet.values))
    assert all(text in site.files[1].read_text("utf-8") for text in ("减：银行已付、账面未付", "三月月结"))


SOON, LATE = ([(START + DAY, START + days * DAY)] for days in (3, 4))


@pytest.fixture
async def in_transit(site):
    later = {"at": START + DAY + HOUR}
    books(site, [("A", "1"), ("LATE", "300"), ("B", "2", later)], [("A", "1"), ("B", "2", later)])
    await site.reconcile()
    await site.ask(Accept("fund", "in transit", Choice(keys=["LATE"]), until="2026-05-13"))


@pytest.mark.parametrize("loses_database", [False, True])
async def test_an_item_is_carried_to_the_end_of_its_day_and_is_then_open(site, in_transit, loses_database):
    if loses_database:
        await delete_database(site)
    assert (await site.reconcile())["carried"] == [{"currency": None, "amount": "300.00"}]
    site.clock.time += 3 * DAY
    assert (await site.reconcile(pull=False))["verdict"] == "fail"
    assert (await site.reconcile(ranges=FIRST_DAY, sign_off="the 11th"))["sign_off"]
    soon, late = await site.reconcile(ranges=SOON), await site.reconcile(ranges=LATE)
    listed = [[(it["key"], it["age"], it["accepted"]) for it in each["brought_forward"]] for each in (soon, late)]
    assert listed == [[("LATE", 2, True)], [("LATE", 3, False)]]
    assert (soon["verdict"], findings(late)) == ("pass", [("missing", "LATE", "unknown")])
    assert late["bridge"][0]["unexplained"] == "0.00"
    site.docs.rows.append({"id": "came", "ref": "LATE", "amount": "300", "at": START + 3 * DAY})
    report = await site.reconcile(ranges=LATE, reread=True)
    assert (report["verdict"], report["brought_forward"]) == ("pass", [])
    assert "sign_off" not in dict(await site.alerts())


async def signed_keys(site):
    await site.alerts()
    [[keys]] = await site.sql("select changed_keys from sign_offs")
    return keys


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.costly
async def test_undoing_an_acceptance_marks_the_signature_until_it_is_accepted_again(site, in_transit, is_edited):
    await site.reconcile(ranges=FIRST_DAY, sign_off="the 11th")
    if is_edited:
        site.config["reconciliations"]["fund"]["tolerance"] = "0.01"
    await site.reconcile()
    await site.ask(Accept("fund", "a mistake", Choice(keys=["LATE"]), undo=True))
    assert await signed_keys(site) == ["LATE"]
    await site.ask(Accept("fund", "in transit after all", Choice(keys=["LATE"])))
    assert await signed_keys(site) == []


async def test_a_mapping_marks_the_signature_only_if_it_turns_the_verdict(site):
    pair = books(site, [("A", "1", {"kind": "in"})], [("A", "1", {"kind": "IN"})])
    pair["compare"] = [{"source": "kind", "target": "kind", "mapping": "kinds"}]
    site.config["mappings"] = {"kinds": {"in": "IN"}}
    await site.reconcile(ranges=FIRST_DAY, sign_off="the 11th")
    await site.ask(Map("kinds", [("out", "OUT")]))
    assert await signed_keys(site) == []
    await site.ask(Map("kinds", [("in", "OTHER")], replace=True))
    assert await signed_keys(site) == ["A"]


async def test_a_carried_item_that_meets_a_wrong_sum_in_the_next_month_marks_the_signature(site):
    first = ("03-02", "a", "200")
    account(site, "bank", [first, ("03-31", "d", "300")])
    account(site, "ledger", [first])
    rules = [{"same": ["party"], "within": "7d"}, {"same": ["party"], "within": "7d", "sum": "source"}]
    sides = {"source": {"strategy": "bank"}, "target": {"strategy": "ledger"}}
    site.config["reconciliations"] = {"fund": sides | {"match": rules}}
    await site.reconcile(ranges=MARCH)
    await site.ask(Accept("fund", "in transit", Choice(keys=["B1"]), until="2026-04-15"))
    assert (await site.reconcile(ranges=MARCH, sign_off="March"))["sign_off"]
    account(site, "ledger", [first, ("04-02", "d", "290")])
    assert (await site.reconcile(ranges=MARCH, reread=True))["verdict"] == "fail"
    assert await signed_keys(site) == ["B1"]


async def test_an_item_can_be_carried_for_longer_but_not_for_more_money(site, in_transit):
    await site.ask(Accept("fund", "still in transit", Choice(keys=["LATE"]), until="2026-05-20"))
    site.clock.time += 3 * DAY
    assert (await site.reconcile(ranges=LATE))["verdict"] == "pass"
    site.flows.rows[1]["amount"] = "900"
    await site.reconcile(reread=True)
    assert (await site.reconcile(ranges=LATE))["verdict"] == "fail"


@pytest.fixture
async def chain(site):
    """Orders, their payments, and each day's payments as one line at the bank. The second day's never came."""
    second = {"at": START + DAY + HOUR}
    orders = [("O1", "10"), ("O2", "20"), ("O3", "35", second), ("O4", "40", second)]
    books(site, orders, orders[:3])
    site.source(bank := ListApi([{"code": "BANK1", "amount": "30", "at": START + 9 * HOUR}]), "bank")
    sides = {"source": {"strategy": "docs", "amount": "amount"}, "target": {"strategy": "bank", "amount": "amount"}}
    site.config["reconciliations"]["banked"] = sides | {"match": [{"sum": "source", "within": "0d"}]}
    await site.reconcile()
    return bank


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("O1", [("fund", "matched", ["D0"]), ("banked", "matched", ["BANK1"])]),
        ("O3", [("fund", "matched", ["D2"]), ("banked", "missing", [])]),
        ("O4", [("fund", "missing", [])]),
        ("BANK1", [("fund", "matched", ["O1", "O2"]), ("banked", "matched", ["D0", "D1"])]),
    ],
)
async def test_a_row_is_followed_along_the_chain_either_way(site, chain, key, expected):
    trail = (await site.call(Explain(key)))["trail"]
    assert [(step["reconciliation"], step["status"], step["partners"]) for step in trail] == expected


async def test_several_are_signed_together_or_not_at_all(site, chain):
    both = [(START, START + DAY + 2 * HOUR)]
    await site.ask(Accept("fund", "unpaid", Choice(keys=["O4"])))
    report = await site.reconcile(name="fund banked", ranges=both, sign_off="May", exports=[Export(".xlsx")])
    assert [report["verdict"], *(each["verdict"] for each in report["reconciliations"])] == ["fail", "pass", "fail"]
    assert (site.files[0].read_bytes(), await site.sql("from sign_offs")) == (b"", [])
    chain.rows.append({"code": "BANK2", "amount": "35", "at": START + DAY + HOUR})
    await site.reconcile(name="fund banked", ranges=both, sign_off="May", exports=[Export(".xlsx")])
    book = openpyxl.load_workbook(io.BytesIO(site.files[0].read_bytes()))
    assert {"fund", "banked", 105, 65} <= {cell for row in book.worksheets[0].values for cell in row}
    assert book.worksheets[0]["B3"].value.startswith("2026-05-11 00:00:00")
    assert await site.sql("select reconciliation from sign_offs order by id") == [["fund"], ["banked"]]


@pytest.mark.parametrize("scoped_sides", [["source"], ["source", "target"]])
async def test_the_totals_in_scope_leave_out_every_row_that_is_not(site, scoped_sides):
    shop, trial = {"store": "S1"}, {"store": "TEST"}
    rows = [
        ("A", "700", shop),
        ("LOST", "8", shop),
        ("SAME", "200", trial),
        ("OFF", "60", trial),
        ("ONLY", "40", trial),
    ]
    books(site, rows, [("A", "700", shop), ("SAME", "200", trial), ("OFF", "50", trial)])
    for role in scoped_sides:
        site.config["reconciliations"]["fund"][role]["where"] = shop
    report = await site.reconcile()
    assert [(each["source"], each["target"]) for each in report["bridge"]] == [("1008.00", "950.00")]
    assert report["in_scope"] == [{"currency": None, "source": "708.00", "target": "700.00"}]


async def test_money_that_was_paid_twice_is_refunded_and_not_voided(site):
    books(site, [("A", "10")], [("A", "10"), ("A", "10")])
    site.config["strategies"]["docs"]["payments"] = True
    [finding] = (await site.reconcile())["findings"]
    assert (finding["cause"], [row["action"] for row in finding["rows"]]) == ("paid_twice", [None, "keep", "refund"])
