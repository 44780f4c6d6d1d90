"""What was decided is never lost, and covers only what was shown."""

import pytest

from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.reconciliation_calls import Accept, Choice, Pair
from qsync_tui.grammars.times import DAY, HOUR
from tests.support.api import START, rows_over
from tests.support.books import Target, books, delete_database, reasons
from tests.support.site import FIRST_DAY, findings


async def rename_and_edit(site):
    pair = site.config["reconciliations"].pop("fund")
    site.config["reconciliations"]["cash"] = pair | {"grace": "45m"}
    for delivery in site.config.get("deliveries", {}).values():
        delivery["reconciliation"] = "cash"


async def change_the_key(site):
    for row in site.flows.rows:
        row["serial"] = f"S-{row['code']}"
    site.config["strategies"]["flows"]["key"] = "serial"


async def all_at_once(site):
    for mishap in (delete_database, rename_and_edit, change_the_key):
        await mishap(site)


MISHAPS = [delete_database, rename_and_edit, change_the_key, all_at_once]


def name_of(site):
    return next(iter(site.config["reconciliations"]))


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.costly
async def test_an_accepted_or_paired_row_stays_so_and_is_not_sent(site, mishap):
    target = Target(site, rows_over(3))
    target.enter(id="V1", ref="", amount="2.50")
    await site.reconcile()
    await site.ask(Accept("fund", "in the old books", Choice(keys=["K0000"])))
    await site.ask(Pair("fund", ["K0001"], ["V1"], "entered by hand"))
    await mishap(site)
    report = await site.reconcile(name=name_of(site))
    assert {each["key"]: each["accepted"] for each in report["findings"]} == {"K0000": True, "K0002": False}
    assert (await target.deliver())["sent"] == ["K0002"]


async def test_a_reopened_row_is_not_sent_until_the_word_is_taken_back(site):
    target = Target(site, rows := rows_over(1))
    await site.reconcile()
    await site.ask(Accept("fund", "in the old books", Choice(keys=["K0000"])))
    rows[0]["amount"] = "900"
    assert (await site.reconcile(reread=True))["verdict"] == "fail"
    assert "--undo" in reasons(await target.deliver(keys=["K0000"], resend=True))["K0000"]
    await site.ask(Accept("fund", "", Choice(keys=["K0000"]), undo=True))
    assert (await target.deliver())["sent"] == ["K0000"]


@pytest.mark.parametrize("through", ["the row", "a setting"])
async def test_accepting_a_small_difference_accepts_no_larger_one(site, through):
    pair = books(site, [("A", "10.00")], [("A", "10.01", {"gross": "9010"})])
    await site.reconcile()
    await site.ask(Accept("fund", "rounding", Choice(keys=["A"])))
    site.docs.rows[0]["remark"] = "checked"
    assert (await site.reconcile(reread=True))["verdict"] == "pass"
    if through == "the row":
        site.docs.rows[0]["amount"] = "9010"
    else:
        pair["target"]["amount"] = "gross"
    assert (await site.reconcile(reread=True))["verdict"] == "fail"


async def signed(site):
    assert (await site.reconcile(ranges=FIRST_DAY, sign_off="May"))["sign_off"]


async def is_alerted(site):
    await site.ask(Pull(ranges=[(START, None)]))
    return "sign_off" in dict(await site.alerts())


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.costly
async def test_a_signature_goes_on_watching_a_partner_dated_outside_its_range(site, mishap):
    books(site, [("A", "10")], [("A", "10", {"at": START + DAY + HOUR})])
    await signed(site)
    await mishap(site)
    assert not await is_alerted(site)
    site.docs.rows[0]["amount"] = "11"
    assert await is_alerted(site)


async def test_a_signature_heeds_only_the_verdict_the_keys_and_the_money(site):
    pair = books(site, [("A", "10", {"state": "paid"}), ("B", "5", {"state": "paid"})], [("A", "10")])
    pair["source"]["where"] = {"state": ["paid", "shipped"]}
    await site.reconcile()
    await site.ask(Accept("fund", "it comes next month", Choice(keys=["B"])))
    await signed(site)
    site.flows.rows[0]["state"], pair["totals_by"] = "shipped", ["state"]
    site.docs.rows.append({"id": "late", "ref": "B", "amount": "5", "at": START + DAY + HOUR})
    assert not await is_alerted(site)
    site.flows.rows[0]["state"] = "cancelled"
    assert await is_alerted(site)


async def test_a_signed_row_that_an_api_dates_by_its_last_change_may_be_touched(site):
    books(site, [("A", "10")], [("A", "10")])
    await signed(site)
    site.flows.rows[0]["at"] = START + DAY + HOUR
    assert not await is_alerted(site)


async def test_no_later_row_takes_the_document_of_a_signed_pair(site):
    books(site, [("A", "500")], [("", "500")], match=[{"within": "3d"}])
    await signed(site)
    site.flows.rows.append({"code": "B", "amount": "500", "at": START + DAY + HOUR})
    assert not await is_alerted(site)
    assert [each[:2] for each in findings(await site.reconcile())] == [("missing", "B")]
