"""What stands against a pass, what settles it, and the honest sites that look the same."""

import os

import pytest

from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.reconciliation_calls import Accept, AcceptDoubt, Choice
from qsync_tui.grammars.times import DAY, HOUR, YEAR
from qsync_tui.reconcile.flags import is_another_spelling
from tests.support.api import START, Raw, documents_of, rows_over
from tests.support.site import FIRST_DAY, findings


@pytest.fixture
def pair(site):
    rows = rows_over(6, store="S1")
    return site.pair(rows, [each | {"state": "Posted", "book": "A"} for each in documents_of(rows)])


def flag(site, **values):
    site.config["strategies"]["docs"]["deleted_when"] = values


def voided_in_another_spelling(site, pair):
    flag(site, state="void")
    site.docs.rows[0]["state"] = "Voided"


def where_value_misspelt(site, pair):
    pair["source"]["where"] = {"store": ["S1", "s2"]}
    site.flows.rows.append({"code": "X", "store": "S2", "amount": "1", "at": START})


def second_document(site, pair):
    pair["target"]["where"] = {"book": "A"}
    site.docs.rows.append(site.docs.rows[0] | {"id": "other", "book": "B"})


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda site, pair: flag(site, stat="void"), "field_unseen"),
        (voided_in_another_spelling, "deleted_when_spelling"),
        (where_value_misspelt, "where_unmatched"),
        (second_document, "second_document"),
    ],
)
async def test_a_doubt_stands_until_the_operator_gives_their_word(site, pair, change, code):
    change(site, pair)
    report = await site.reconcile()
    assert (report["verdict"], report["doubt_codes"]) == ("inconclusive", [code])
    assert f"qsync accept fund --doubt {code}" in report["doubts"][0]
    await site.ask(AcceptDoubt("fund", code, "as it should be"))
    assert (await site.reconcile())["verdict"] == "pass"
    await site.ask(AcceptDoubt("fund", code, "it was not", undo=True))
    assert (await site.reconcile())["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    "change",
    [
        lambda site, pair: flag(site, state=["void", "Unposted"]),
        lambda site, pair: pair["source"].update(where={"store": ["S1", "opens next week"]}),
        lambda site, pair: setattr(site.clock, "time", START + 9 * DAY),
    ],
    ids=["a flag that no row has had", "a new store", "closed for a holiday"],
)
async def test_an_honest_site_stays_quiet(site, pair, change):
    await site.reconcile()
    change(site, pair)
    report = await site.reconcile()
    assert (report["verdict"], report["doubts"], await site.alerts()) == ("pass", [], [])


async def test_a_source_that_no_longer_serves_what_it_served_does_not_pass(site, pair):
    await site.reconcile()
    site.flows.rows, site.clock.time = [], START + 9 * DAY
    assert (await site.reconcile())["verdict"] == "inconclusive"


@pytest.mark.parametrize("dated", [START + 30 * YEAR, "9999-12-31 00:00:00", "0001-01-01T00:00:00", 0])
async def test_a_row_on_an_implausible_date_is_judged_like_one_with_no_time(site, pair, dated):
    site.source(
        lambda ask: {"code": 0, "data": {"total": 1, "items": [{"code": "X", "amount": "1", "at": dated}]}}, stamp=None
    )
    assert ("missing", "X", "unknown") in findings(await site.reconcile())


async def test_a_reread_of_a_range_reads_a_partner_dated_outside_it(site, pair):
    site.docs.rows[0]["at"] = START + DAY + HOUR
    await site.reconcile()
    site.docs.rows[0]["amount"] = "700"
    assert findings(await site.reconcile(pull=False, ranges=FIRST_DAY, reread=True)) == [("mismatch", "K0000", "value")]


async def test_an_export_vouches_only_as_it_was_pulled_and_up_to_when_it_was_saved(site, pair):
    def save(at, lines=6):
        (path := site.folder / "docs.csv").write_text(
            "ref,amount\n" + "".join(f"K000{n},{n + 1}.50\n" for n in range(lines))
        )
        os.utime(path, (at / 1000, at / 1000))

    site.config["strategies"]["docs"] = {"file": "docs.csv"}
    save(START + DAY + 23 * HOUR)
    assert (await site.reconcile())["verdict"] == "pass"
    assert "was saved at" in (await site.reconcile(ranges=[(START, START + 2 * DAY)]))["doubts"][0]
    save(START + 2 * DAY, lines=5)
    assert "has changed since" in (await site.reconcile(pull=False))["doubts"][0]


async def test_one_name_twice_in_an_object_is_no_match(site, pair):
    row = f'{{"id": 1, "ref": "K0000", "amount": "9", "amount": "1.50", "at": {START}}}'
    site.source(lambda ask: Raw(f'{{"code": 0, "data": {{"total": 1, "items": [{row}]}}}}'), "docs", None, key="id")
    assert ("mismatch", "K0000", "unreadable") in findings(await site.reconcile())


async def test_a_group_accept_takes_only_what_was_shown_and_ends_with_its_finding(site, pair):
    first = site.docs.rows.pop(0)
    await site.reconcile()
    second = site.docs.rows.pop(0)
    await site.pull("docs", [(START, None)])
    assert (await site.ask(Accept("fund", "known", Choice("kind:missing")))).count == 1
    site.docs.rows += [first, second]
    assert (await site.reconcile(reread=True))["findings"] == []
    site.docs.rows.remove(first)
    await site.pull("docs", [(START, None)])
    assert (await site.reconcile())["verdict"] == "fail"


async def test_a_run_on_a_good_day_leaves_the_standing_verdict(site, pair):
    site.flows.rows.append({"code": "X", "amount": "1", "at": START + DAY + HOUR})
    await site.reconcile()
    assert (await site.reconcile(ranges=FIRST_DAY))["verdict"] == "pass"
    assert (await site.call(GetStatus()))["reconciliations"][0]["verdict"] == "fail"


async def test_a_clock_that_was_ahead_leaves_no_proof_behind(site, pair):
    site.web.now = lambda: START + 2 * DAY
    site.clock.time += 3 * DAY
    await site.ask(Pull())
    assert [(each["cursor"], each["gaps"]) for each in [await site.status()]] == [("2026-05-13T00:02:00+08:00", [])]
    site.web.now = site.clock.now
    site.flows.rows.append({"code": "X", "amount": "1", "at": START + 3 * DAY})
    assert findings(await site.reconcile()) == [("missing", "X", "unknown")]


@pytest.mark.parametrize(
    ("value", "other", "alike"),
    [("deleted", "DEL", True), ("STATUS_VOID", "STATUS_PAID", False), ("STATUS_VOID", "STATUS_VOIDED", True)],
)
def test_another_spelling(value, other, alike):
    assert is_another_spelling(value, other) == alike


async def test_a_name_twice_inside_what_a_template_reads_is_no_match(site, pair):
    site.config["strategies"]["docs"]["fields"] = {"total": "{{ sum.value }}"}
    pair["compare"][0]["target"] = "total"
    row = f'{{"id": 1, "ref": "K0000", "at": {START}, "sum": {{"value": "9", "value": "1.50"}}}}'
    reply = Raw(f'{{"code": 0, "data": {{"items": [{row}], "total": 1}}}}')
    site.docs.rows.clear()
    site.docs.hook = lambda ask: reply if ask["page"] == 1 and ask["from"] <= START < ask["to"] else None
    assert ("mismatch", "K0000", "unreadable") in findings(await site.reconcile())


@pytest.mark.parametrize(("seconds", "verdict"), [(1, "inconclusive"), (5, "pass")])
async def test_the_word_on_a_few_second_documents_covers_no_others(site, pair, seconds, verdict):
    pair["target"]["where"] = {"book": "A"}
    copies = [each | {"id": f"B{each['id']}", "book": "B"} for each in site.docs.rows]
    site.docs.rows += copies[:seconds]
    await site.reconcile()
    await site.ask(AcceptDoubt("fund", "second_document", "the group's book"))
    site.docs.rows.append(copies[-1])
    assert (await site.reconcile(reread=True))["verdict"] == verdict
