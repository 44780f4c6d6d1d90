"""Absence is news only where the row should have been, and what is derived inherits."""

import os

from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.reconciliation_calls import AcceptDoubt
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.support.api import START, ListApi, documents_of, rows_over
from tests.support.books import books
from tests.support.site import FIRST_DAY, findings


def export(site, days, name="bank"):
    """One row for each of those days of May, saved now."""
    path = site.folder / f"{name}.csv"
    path.write_text("code,at,amount\n" + "".join(f"B{day},2026-05-{day:02d} 10:00,5\n" for day in days))
    os.utime(path, (site.clock.time / 1000,) * 2)
    site.config["strategies"][name] = {"file": path.name, "key": "code", "time": "at"}


async def test_a_rolling_export_is_asked_about_once_and_keeps_its_earlier_days(site):
    export(site, [1, 2, 3])
    await site.pull("bank")
    export(site, [2, 3, 4])
    assert "--doubt rolling_export" in (await site.pull("bank"))["gaps"][0]["reason"]
    await site.ask(AcceptDoubt("bank", "rolling_export", "it has three days"))
    export(site, [3, 5])
    assert (await site.pull("bank"))["status"] == "complete"
    assert (await site.keys("bank"), await site.keys("bank", deleted=True)) == (["B1", "B2", "B3", "B5"], ["B4"])


async def test_a_sale_just_before_the_history_finds_its_document(site):
    books(site, [("A", "1", {"at": START - MINUTE}), ("B", "2")], [("A", "1", {"at": START + MINUTE}), ("B", "2")])
    assert (await site.reconcile())["verdict"] == "pass"


async def test_a_reread_looks_before_the_history_once_rows_are_seen_to_move(site):
    books(
        site, [("A", "1"), ("OLD", "2", {"at": START - 90 * DAY})], [("A", "1"), ("OLD", "2", {"at": START - 90 * DAY})]
    )
    await site.reconcile()
    for row in site.flows.rows:
        row["at"] = START + DAY
    assert (await site.reconcile(pull=False, reread=True))["verdict"] == "pass"


async def test_a_closed_day_is_signed_on_one_word_which_covers_no_empty_systems(site):
    books(site, [], [])
    assert (await site.reconcile(ranges=FIRST_DAY, sign_off="closed"))["doubt_codes"] == ["nothing_compared"]
    site.flows.rows += rows_over(1, START + DAY)
    site.docs.rows += documents_of(site.flows.rows)
    await site.reconcile(reread=True)
    assert "closed day" in (await site.reconcile(ranges=FIRST_DAY))["doubts"][0]
    await site.ask(AcceptDoubt("fund", "nothing_compared", "a holiday"))
    assert (await site.reconcile(ranges=FIRST_DAY, sign_off="closed"))["sign_off"]


async def test_a_few_rows_gone_from_one_day_are_deletions_and_the_schedule_settles_them(site):
    rows = rows_over(3) + rows_over(3, START + DAY, HOUR, "L")
    site.pair(rows, crontab="*/10 * * * *")
    await site.reconcile()
    await site.tick()
    del site.flows.rows[:3], site.docs.rows[:3]
    assert [(await site.pull(name, FIRST_DAY))["status"] for name in ("flows", "docs")] == ["complete"] * 2
    site.clock.time += 10 * MINUTE
    await site.tick()
    assert (await site.alerts(), (await site.reconcile(pull=False))["verdict"]) == ([], "pass")


async def test_a_store_put_at_the_head_of_for_each_has_not_gone_silent(site):
    stores = {"S1": ListApi(rows_over(4)), "S0": ListApi([])}
    strategy = site.source(lambda ask: stores[ask["store"]](ask), for_each={"store": ["S1"]})
    strategy["request"]["json"]["store"] = "{{store}}"
    await site.pull()
    strategy["for_each"]["store"].insert(0, "S0")
    site.clock.time += DAY
    assert ((await site.pull())["status"], len(await site.keys())) == ("complete", 4)


def joined(site, query):
    pair = books(site, [("A", "1"), ("B", "2", {"at": START + DAY})], [("A", "1"), ("B", "2", {"at": START + DAY})])
    site.config["strategies"]["both"] = {"query": query, "key": "code", "time": "at"}
    pair["source"]["strategy"] = "both"


async def test_a_query_vouches_only_for_the_time_that_all_its_inputs_were_read(site):
    joined(site, "select * from staged.flows union all by name select * from staged.web")
    site.source(ListApi(rows_over(1, prefix="W")), "web", window={"start": "2026-05-12"})
    report = await site.reconcile()
    assert (findings(report), report["doubt_codes"]) == ([], ["shorter_input"])
    assert (await site.reconcile(ranges=[(START + DAY, START + DAY + HOUR)]))["verdict"] == "pass"


async def test_a_query_does_not_choose_between_two_values_of_one_name(site):
    joined(site, 'select code, "at", amount from staged.flows')
    site.flows.rows[0]["Amount"] = "9"
    await site.ask(Pull())
    assert (await site.reconcile())["doubt_codes"] == ["name_twice"]
