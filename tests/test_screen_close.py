"""The close on the screen: a period's statement, signing, and a second person's approval."""

import pytest

from qsync_tui.api.reconciliation_calls import Accept, Choice
from qsync_tui.api.screen_calls import ApprovalStep
from qsync_tui.basics.errors import Waits
from qsync_tui.grammars.times import DAY, HOUR
from tests.support.api import START
from tests.support.books import books
from tests.support.screen import operator_of
from tests.test_close import bank_book, chain  # noqa: F401 (fixtures)


def typed_over(text):
    return ["end", "ctrl+u", *text]


@pytest.mark.usefixtures("bank_book")
async def test_the_statement_of_a_typed_period_is_shown(site):
    await site.reconcile()
    async with operator_of(site, size=(100, 40)) as operator:
        await operator.press("8", "b", sees=["2026-04-01", "2026-05-01"])
        await operator.press(*typed_over("2026-03-01"), "tab", *typed_over("2026-04-01"), "enter", sees="2026-03-31")
        assert operator.screen.count("1,151.00") == 2, "both adjusted balances"
        await operator.sees("1,579.00", "842.00", "B4")
        await operator.press("escape", "b", sees=["2026-03-01", "2026-04-01"])


async def test_all_are_signed_together_once_each_passes(site, chain):  # noqa: F811
    await site.ask(Accept("fund", "unpaid", Choice(keys=["O4"])))
    period = ["tab", *typed_over("2026-05-11"), "tab", *typed_over("2026-05-12 02:00")]
    all_of_them = ["tab", *typed_over(""), "tab", "right", "enter"]
    async with operator_of(site, size=(100, 40)) as operator:
        await operator.press("8", "S", *"May", *period, *all_of_them, sees=["PASS", "FAIL"])
        assert await site.sql("from sign_offs") == []
        chain.rows.append({"code": "BANK2", "amount": "35", "at": START + DAY + HOUR})
        await operator.press("escape", "S", *"May", "tab", "tab", *all_of_them, sees=["PASS", "May"], gone=["FAIL"])
    signed = await site.sql("select reconciliation, reason from sign_offs order by id")
    assert signed == [["fund", "May"], ["banked", "May"]]


@pytest.mark.usefixtures("chain")
async def test_the_findings_and_the_bridge_stay_on_one_reconciliation(site):
    async with operator_of(site) as operator:
        await operator.press("2", "right", sees="[banked]")
        await operator.press("8", sees=["[banked]", "65.00"])
        await operator.press("left", "3", "2", sees=["[fund]", "O4"])


@pytest.mark.parametrize(("keys", "accepted"), [(["a", "y"], 1), (["X", "enter"], 0)])
async def test_a_colleagues_request_is_approved_or_refused(site, keys, accepted):
    site.config["approval"] = {"for": "accept"}
    books(site, [("A", "10"), ("LOST", "70")], [("A", "10")])
    await site.reconcile()
    site.actor = "li"
    with pytest.raises(Waits):
        await site.ask(Accept("fund", "written off", Choice(keys=["LOST"])))
    async with operator_of(site) as operator:
        await operator.until(lambda: "li" in operator.selected)
        await operator.press(keys[0], sees=["written off", "LOST"])
        await operator.press(keys[1])
        await operator.until(lambda: not any(isinstance(step, ApprovalStep) for step in operator.overview.steps))
    assert (await site.reconcile())["accepted"] == accepted
