"""Money that nothing explains holds what it could be, and nothing else."""

import random
from decimal import Decimal
from itertools import combinations

import polars as pl
import pytest

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.api.reconciliation_calls import AcceptDocuments, AcceptDoubt, Pair
from qsync_tui.deliver.holds import Nearness, UnexplainedMoney
from qsync_tui.grammars.amounts import Slack
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.support.api import START, documents_of, refusal, rows_over
from tests.support.books import Target, reasons

NOON = START + 12 * HOUR


def frame(entries):
    """Each entry is an amount, or an amount and its day."""
    entries = [each if isinstance(each, tuple) else (each, 0) for each in entries]
    rows = [(f"D{n}", NOON + day * DAY, amount and Decimal(amount), None) for n, (amount, day) in enumerate(entries)]
    types = {"id": pl.String, "time": pl.Int64, "amount": pl.Decimal(38, 2), "currency": pl.String}
    return pl.DataFrame(rows, types, orient="row").with_columns(by_itself=False, repeats=False)


def held(rows, money, tolerance="0"):
    missing = frame(rows)
    sums = UnexplainedMoney(frame(money), missing, Nearness(3 * DAY, Slack(Decimal(tolerance))))
    return [bool(sums.could_be(*row)) for row in missing.select("time", "amount", "currency").rows()]


@pytest.mark.parametrize(
    ("rows", "money", "expected"),
    [
        (["120", "80", "45"], ["200"], [True, True, False]),
        (["120", "80"], ["70", "50"], [True, False]),
        (["120", "80"], ["150", "50"], [True, True]),
        (["120", "-20", "7"], ["100"], [True, True, False]),
        (["120", "80"], ["25"], [False, False]),
        (["80", "-80", "7"], ["0"], [True, True, False]),
        (["120", "80"], [None], [True, True]),
        (["120", None], ["500"], [True, True]),
        (["120"], [("120", 4)], [False]),
        ([("10", -20), ("20", -12), ("40", 0)], ["70"], [True, True, True]),
    ],
)
def test_what_some_money_could_be(rows, money, expected):
    assert held(rows, money) == expected


def test_tolerance_widens_a_sum():
    assert held(["120", "80"], ["199.97"]) == [False, False]
    assert held(["120", "80"], ["199.97"], "0.05") == [True, True]


def test_with_too_many_sums_money_holds_what_it_could_contain():
    rows = [str(2 * n) for n in range(1, 200)]
    assert held(rows, ["101"]) == [int(each) <= 101 for each in rows]


@pytest.mark.parametrize("seed", range(30))
def test_holds_agree_with_trying_every_sum(seed):
    rng = random.Random(seed)
    rows, money = ([rng.choice((-1, 1, 1, 1)) * rng.randint(1, 60) for _ in range(rng.randint(1, n))] for n in (6, 3))

    def choices(items):
        return [each for size in range(1, len(items) + 1) for each in combinations(items, size)]

    totals = {sum(each) for each in choices(money)}
    fitting = [each for each in choices(range(len(rows))) if sum(rows[n] for n in each) in totals]
    expected = [any(n in each for each in fitting) for n in range(len(rows))]
    assert held(list(map(str, rows)), list(map(str, money))) == expected


def shop(site, *amounts, way="reading"):
    target = Target(site, [{"code": f"SO-{n}", "at": NOON, "amount": each} for n, each in enumerate(amounts, 1)])
    target.proves_by(way)
    return target


@pytest.mark.parametrize("way", ["reading", "lookup"])
async def test_a_summary_voucher_holds_its_rows_until_one_word_is_said_of_it(site, way):
    target = shop(site, "120", "80", "45", way=way)
    await site.reconcile()
    target.enter(id="V1", ref="", amount="200", at=NOON + HOUR)
    report = await target.deliver(after=DAY)
    assert (report["sent"], [row["documents"] for row in report["held"]]) == (["SO-3"], [["V1"], ["V1"]])
    assert "qsync accept fund --id V1" in reasons(report)["SO-1"]
    await site.ask(AcceptDocuments("fund", ["V1"], "the rent"))
    assert (await target.deliver())["sent"] == ["SO-1", "SO-2"]


async def test_rows_stay_held_while_any_document_with_their_rounded_key_is_unexplained(site):
    keys = [f"420000123400000000{n}" for n in (1, 2)]
    target = Target(site, [{"code": key, "at": NOON, "amount": "500"} for key in keys])
    ids = [f"V{n:02}" for n in range(25)]
    for id in ids:
        target.enter(id=id, ref="4.2E+18", amount="0.01", at=NOON)
    await site.reconcile()
    assert [len(row["documents"]) for row in (await target.deliver(after=DAY))["held"]] == [20, 20]
    await site.ask(AcceptDocuments("fund", ids[:-1], "interest"))
    assert [row["documents"] for row in (await target.deliver())["held"]] == [ids[-1:]] * 2
    await site.ask(AcceptDocuments("fund", ids[-1:], "interest"))
    assert sorted((await target.deliver())["sent"]) == keys


async def test_a_summary_voucher_is_paired_with_all_its_rows(site):
    target = shop(site, "120", "80")
    target.enter(id="V1", ref="", amount="200", at=NOON)
    await site.reconcile()
    assert (await site.call(Pair("fund", ["SO-1", "SO-2"], ["V1"], "the day's total")))["verdict"] == "pass"
    assert ((await target.deliver())["status"], target.keys) == ("complete", [])


async def test_the_word_on_a_document_ends_when_its_amount_changes(site):
    target = shop(site, "120", "80")
    target.enter(id="V1", ref="", amount="200", at=NOON)
    await site.reconcile()
    await site.ask(AcceptDocuments("fund", ["V1"], "the rent"))
    site.docs.rows[-1]["amount"] = "120"
    assert list(reasons(await target.deliver())) == ["SO-1"]


@pytest.mark.parametrize("way", ["reading", "stamp", "lookup"])
@pytest.mark.parametrize("age", [HOUR, 700 * DAY])
@pytest.mark.costly
async def test_a_touched_order_is_not_booked_again_however_old_its_document(site, way, age):
    target = shop(site, "120", "80", way=way)
    target.enter(ref="SO-1", amount="120", at=START - age)
    assert (await target.deliver())["sent"] == ["SO-2"]


@pytest.mark.parametrize("answers", [True, False])
async def test_a_lookup_shows_that_a_touched_order_is_not_missing(site, answers):
    target = shop(site, "120", "80", way="lookup")
    target.enter(ref="SO-1", amount="120", at=START - 200 * DAY)
    if not answers:
        site.web.routes["/one"] = lambda ask: refusal(5, "down")
    report = await site.reconcile(reread=True)
    assert [each["key"] for each in report["findings"]] == (["SO-2"] if answers else ["SO-1", "SO-2"])


@pytest.mark.parametrize(("age", "moves"), [(0, True), (200 * DAY, True), (0, False)])
async def test_a_touched_order_is_not_booked_again_where_its_document_has_no_key(site, age, moves):
    site.clock.time += 20 * DAY
    target = shop(site, "120", "80")
    touched = {"at": NOON + 15 * DAY}
    site.flows.rows = [row | touched if moves or row["code"] != "OLD" else row for row in site.flows.rows]
    target.enter(ref="", amount="120", at=NOON - age)
    assert (await target.deliver())["sent"] == (["SO-2"] if moves else ["SO-1", "SO-2"])


async def test_a_past_that_cannot_be_read_needs_the_operators_word(site):
    target = shop(site, "120")
    site.docs.hook = lambda ask: refusal(9, "archived") if ask["from"] < START - 100 * DAY else None
    assert "--doubt past_unread" in reasons(await target.deliver())["SO-1"]
    assert "http_errors" not in dict(await site.alerts())
    await site.ask(AcceptDoubt("docs", "past_unread", "no order is that old"))
    assert (await target.deliver())["sent"] == ["SO-1"]


@pytest.mark.parametrize("ref", ["SO-1", "SO-9,SO-1"])
async def test_what_a_lookup_returns_is_judged_even_outside_the_targets_where(site, ref):
    target = shop(site, "120", "80", way="lookup")
    target.pair["target"]["where"], site.docs.rows[0]["type"] = {"type": "receipt"}, "receipt"
    target.pair["source"]["where"] = {"code": ["OLD", "SO-1", "SO-2"]}
    site.web.routes["/one"] = lambda ask: {
        "code": 0,
        "data": {"items": [row for row in site.docs.rows if ask["ref"] in row["ref"]]},
    }
    target.enter(ref=ref, amount="120", at=START - 90 * DAY, type="other")
    assert (await target.deliver())["sent"] == ["SO-2"]


async def test_a_fee_that_every_order_has_holds_nothing_but_one_of_the_whole_amount_does(site):
    target = Target(site, rows := rows_over(8))
    target.pair["target"]["where"], site.docs.rows[0]["type"] = {"type": "receipt"}, "receipt"
    site.docs.rows += [each | {"type": "receipt"} for each in documents_of(rows[2:])]
    for row in rows[1:]:
        target.enter(ref=row["code"], amount="0.02", at=row["at"], type="fee")
    target.enter(ref="K0000", amount=rows[0]["amount"], at=rows[0]["at"], type="fee")
    assert (await target.deliver())["sent"] == ["K0001"]


async def test_a_sale_made_since_the_pull_explains_its_own_document(site):
    target = shop(site, "9.90")
    await site.reconcile()
    site.clock.time += HOUR
    site.flows.rows.append({"code": "SO-2", "at": site.clock.time - 2 * MINUTE, "amount": "9.90"})
    target.enter(ref="SO-2", amount="9.90")
    assert (await target.deliver(pull=False))["sent"] == ["SO-1"]


async def test_replayed_documents_hold_only_rows_of_their_own_amounts(site):
    booked = [row | {"amount": f"{n}00.25"} for n, row in enumerate(rows_over(30, prefix="B"))]
    target = Target(site, [*booked, *rows_over(2), {"code": "SAME", "at": NOON, "amount": "700.25"}])
    site.docs.rows += documents_of(booked * 2)
    assert (await target.deliver())["sent"] == ["K0000", "K0001"]


async def test_many_documents_of_another_kind_are_asked_about_once(site):
    target = Target(site, rows_over(20))
    target.pair["target"]["where"], site.docs.rows[0]["type"] = {"type": "receipt"}, "receipt"
    for n in range(6):
        target.enter(ref="", amount=f"{900 + n}.07", type="payroll")
    assert all("--doubt other_documents" in each for each in reasons(await target.deliver()).values())
    await site.ask(AcceptDoubt("docs", "other_documents", "wages"))
    target.enter(ref="", amount="1.50", type="payroll")
    assert list(reasons(await target.deliver(send=False))) == ["K0000"]


async def test_a_row_is_held_and_not_sent_on_a_shorter_read(site):
    target = Target(site, rows := rows_over(60), max_requests=5)
    site.docs.rows += documents_of(rows[1:])
    target.proves_by("lookup")
    await site.reconcile()
    assert "--max-requests 1" in reasons(await target.deliver())["K0000"]
    assert (await target.deliver(max_requests=30))["sent"] == ["K0000"]


async def test_a_target_with_a_slow_clock_that_refuses_the_future_gets_its_rows(site):
    target = shop(site, "120")
    site.docs.hook = lambda ask: refusal(9, "too late") if ask["to"] > site.clock.time - 3 * MINUTE else None
    site.web.now = lambda: site.clock.time - 3 * MINUTE
    assert "--doubt future_unread" in reasons(await target.deliver())["SO-1"]
    await site.ask(AcceptDoubt("docs", "future_unread", "it takes no such dates either"))
    assert (await target.deliver())["sent"] == ["SO-1"]


async def test_a_plan_covers_the_headers(site):
    target = shop(site, "120")
    target.settings["request"]["headers"] = {"X-Book": "2026"}
    plan = (await target.deliver(send=False))["plan"]
    target.settings["request"]["headers"] = {"X-Book": "2025"}
    assert (await site.call(Deliver("save", True, plan=plan)))["sent"] == []
