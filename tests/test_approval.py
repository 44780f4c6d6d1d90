"""An action that needs a second person waits, and is then carried out exactly as it was shown."""

import grp
import os
import pwd
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from qsync_tui.api.close_calls import Approve, Refuse
from qsync_tui.api.delivery_calls import MarkDone
from qsync_tui.api.engine_calls import GetStatus, Resume
from qsync_tui.api.pull_calls import AcceptGaps
from qsync_tui.api.reconciliation_calls import Accept, AcceptDoubt, Choice, Pair
from qsync_tui.basics.errors import UsageError, Waits
from qsync_tui.grammars.times import MINUTE
from tests.support.api import HANG_UP, START, rows_over
from tests.support.books import Target, books, reasons
from tests.support.site import FIRST_DAY, Terminal


async def waiting(site):
    return [each["id"] for each in (await site.call(GetStatus()))["approvals"]]


async def approved(site, by="li"):
    [id] = await waiting(site)
    site.actor = by
    try:
        return await site.ask(Approve(id))
    finally:
        site.actor = "operator"


@pytest.fixture(autouse=True)
def _approval(site):
    site.config["approval"] = {"for": ["deliver", "sign-off", "accept", "pair"], "by": ["li", "operator"]}


async def test_a_delivery_waits_for_one_of_the_others_who_may_approve(site):
    target = Target(site, rows_over(2))
    for _ in range(2):
        assert "Ask li to run: qsync approve" in reasons(await target.deliver())["K0000"]
    for account, said in (("operator", "their own"), ("zhao", "not one of those")):
        with pytest.raises(UsageError, match=said):
            await approved(site, account)
    site.flows.rows.append({"code": "NEW", "at": START, "amount": "7"})
    assert target.keys == []
    assert ((await approved(site)).carried_out, target.keys, await waiting(site)) == (True, ["K0000", "K0001"], [])


async def test_saying_that_a_delivery_was_finished_by_hand_waits_too(site):
    batches = {"rows": "details", "request": {"path": "/lines", "json": {"id": "{{HEADER.id}}", "lines": "{{BATCH}}"}}}
    target = Target(site, rows_over(1, details=[1]), batches=batches)
    target.replies[1] = (HANG_UP, True)
    await target.deliver()
    await approved(site)
    with pytest.raises(Waits):
        await site.ask(MarkDone("save", ["K0000"]))
    assert (await site.reconcile())["verdict"] == "inconclusive"
    await approved(site)
    assert (await site.reconcile())["verdict"] == "pass"


async def test_a_row_that_has_changed_since_is_not_sent(site):
    target = Target(site, rows := rows_over(2))
    await target.deliver()
    rows[0]["amount"] = "9000"
    assert ((await approved(site)).carried_out, target.keys, await waiting(site)) == (False, [], [])


async def test_a_schedule_asks_too_and_keeps_one_request(site):
    target = Target(site, rows_over(1), crontab="* * * * *")
    await site.reconcile()
    await site.ask(Resume(["save"]))
    for amount in ("5", "6"):
        site.flows.rows[0]["amount"], site.clock.time = amount, site.clock.time + MINUTE
        await site.tick()
    assert target.keys == []
    await approved(site)
    assert target.saved == [{"ref": "K0000", "amount": "6"}]


async def test_an_acceptance_covers_only_the_findings_that_were_shown(site):
    books(site, [("A", "1"), ("B", "2"), ("C", "3")], [("A", "1")])
    await site.reconcile()
    with pytest.raises(Waits):
        await site.ask(Accept("fund", "known", Choice("kind:missing"), until="2026-06-01"))
    site.flows.rows.append({"code": "D", "amount": "4", "at": START})
    assert (await site.reconcile(reread=True))["accepted"] == 0
    await approved(site)
    report = await site.reconcile()
    assert {each["key"]: each["accepted"] for each in report["findings"]} == {"B": True, "C": True, "D": False}
    assert [(it["actor"], it["approved_by"], it["until"]) for it in report["acceptances"]] == [
        ("operator", "li", "2026-06-01")
    ]


async def test_an_acceptance_whose_money_has_changed_cannot_be_approved(site):
    books(site, [("A", "1"), ("B", "2")], [("A", "1")])
    await site.reconcile()
    with pytest.raises(Waits):
        await site.ask(Accept("fund", "small", Choice(keys=["B"])))
    site.flows.rows[1]["amount"] = "2000"
    await site.reconcile(reread=True)
    with pytest.raises(UsageError, match="facts have changed"):
        await approved(site)
    assert ((await site.reconcile())["accepted"], await waiting(site)) == (0, [])


@pytest.mark.parametrize("changes", [False, True])
async def test_a_sign_off_is_approved_only_on_the_same_rows(site, changes):
    books(site, [("A", "1")], [("A", "1")])
    assert not (await site.reconcile(ranges=FIRST_DAY, sign_off="May"))["sign_off"]
    if changes:
        site.flows.rows[0]["amount"] = site.docs.rows[0]["amount"] = "2"
        with pytest.raises(UsageError, match="facts have changed"):
            await approved(site)
    else:
        await approved(site)
    assert await site.sql("select actor, approved_by from sign_offs") == ([] if changes else [["operator", "li"]])


@pytest.mark.parametrize("word", ["gaps", "doubt", "pair"])
async def test_every_word_that_could_make_a_pass_waits(site, word):
    pair = books(site, [("A", "1"), ("B", "2")], [("A", "1"), ("" if word == "pair" else "B", "2")])
    pair["compare"] = [{"source": "colour", "target": "colour"}] if word == "doubt" else []
    site.flows.total = lambda count: count and count + (word == "gaps")
    assert (await site.reconcile())["verdict"] != "pass"
    words = {"gaps": AcceptGaps("flows", "so"), "doubt": AcceptDoubt("fund", "field_unseen", "so")}
    with pytest.raises(Waits):
        await site.ask(words.get(word) or Pair("fund", ["B"], ["D1"], "so"))
    assert (await site.reconcile(pull=False))["verdict"] != "pass"
    await approved(site)
    assert (await site.reconcile(pull=False))["verdict"] == "pass"


async def test_a_request_can_be_withdrawn_and_an_unknown_action_is_an_error(site):
    await Target(site, rows_over(1)).deliver()
    await site.ask(Refuse(*await waiting(site)))
    assert await waiting(site) == []
    site.config["approval"]["for"] = ["delivery"]
    with pytest.raises(UsageError, match=r"yaml:\d+: approval.for"):
        await waiting(site)


@contextmanager
def as_account(name):
    os.seteuid(pwd.getpwnam(name).pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can take another account")
def test_the_engine_tells_two_real_accounts_apart(web):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o750)
        terminal = Terminal(Path(folder), web)
        terminal.config |= {"approval": {"for": "deliver"}, "group": grp.getgrgid(os.getegid()).gr_name}
        target = Target(terminal, rows_over(1))
        target.lists = False
        for strategy in terminal.config["strategies"].values():
            strategy["window"]["step"] = "400d"
        try:
            terminal.run("pull")
            terminal.run("deliver", "save", "--yes", exits=1)
            [request] = terminal.json("approve")
            assert "POST /save" in terminal.run("approve", str(request["id"]), "--show")
            assert "their own" in terminal.run("approve", str(request["id"]), exits=2)
            with as_account("nobody"):
                terminal.client.ask_running(Approve(request["id"]))
            assert target.keys == ["K0000"]
            assert terminal.json("sql", "select actor from audit where action = 'approve'") == [{"actor": "nobody"}]
        finally:
            terminal.client.stop()
