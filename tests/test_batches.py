"""Delivering a document as a header and batches of its detail rows."""

import pytest

from qsync_tui.api.delivery_calls import MarkDone
from qsync_tui.api.reconciliation_calls import Accept, Choice, Pair
from qsync_tui.grammars.times import DAY, HOUR
from qsync_tui.reconcile.stored.half_sent import lines_in
from tests.support.api import HANG_UP, START, Raw, refusal, rows_over
from tests.support.books import Target, reasons


def in_batches(site, **settings):
    request = {"path": "/lines", "json": {"id": "{{HEADER.id|default(TARGET.id)}}", "lines": "{{BATCH}}"}}
    batches = {"rows": "details", "size": 2, "arrived": "lines", "request": request} | settings
    return Target(site, rows_over(1, details=[1, 2, 3, 4, 5]), batches=batches)


@pytest.mark.parametrize(
    "fault",
    [
        {3: (Raw("no", 400), False)},
        {3: (refusal(7, "no"), True)},
        {3: (HANG_UP, True)},
        {3: (HANG_UP, False)},
        {5: (HANG_UP, True)},
        {"K0000": (HANG_UP, True)},
    ],
    ids=["refused", "error after saving", "reply lost", "request lost", "last reply lost", "header's reply lost"],
)
@pytest.mark.costly
async def test_batches_resume_midway(site, fault):
    target = in_batches(site)
    target.replies = dict(fault)
    assert (await target.deliver())["status"] == "held"
    assert (await site.reconcile())["verdict"] == "inconclusive"
    await target.deliver(after=HOUR)
    assert [each["lines"] for each in site.docs.rows[1:]] == [[1, 2, 3, 4, 5]]
    assert ((await site.reconcile())["verdict"], await site.alerts()) == ("pass", [])


@pytest.mark.parametrize(("by_hand", "lines"), [([3, 4], [1, 2, 3, 4, 5]), ([3], [1, 2, 3]), ([4, 5], [1, 2, 4, 5])])
@pytest.mark.costly
async def test_lines_that_a_clerk_added_are_not_sent_again(site, by_hand, lines):
    target = in_batches(site)
    target.replies[3] = (Raw("no", 400), False)
    await target.deliver()
    site.docs.rows[1]["lines"] += by_hand
    await target.deliver()
    assert site.docs.rows[1]["lines"] == lines


async def test_a_batch_that_cannot_be_counted_waits_for_the_operator(site):
    target = in_batches(site, arrived=None)
    target.replies[3] = (HANG_UP, True)
    await target.deliver()
    assert "--done" in reasons(await target.deliver(after=HOUR))["K0000"]
    assert await site.ask(MarkDone("save", ["K0000"])) == 1
    assert ((await site.reconcile())["verdict"], site.docs.rows[1]["lines"]) == ("pass", [1, 2, 3, 4])


def counts_its_lines(site, target):
    """The target gives the number of a document's lines, and not the lines."""
    target.settings["batches"]["arrived"] = "count"

    def count(_):
        for document in site.docs.rows:
            document["count"] = len(document.get("lines", []))

    site.docs.hook = count


@pytest.mark.parametrize("shows", ["nothing", "a count", "its lines"])
@pytest.mark.costly
async def test_no_line_is_added_to_what_a_clerk_entered_after_a_lost_header(site, shows):
    target = in_batches(site, **({"arrived": None} if shows == "nothing" else {}))
    if shows == "a count":
        counts_its_lines(site, target)
    target.replies["K0000"] = (Raw("{}", 503), False)
    await target.deliver()
    target.enter(ref="K0000", amount="1.50", lines=["goods", "freight"])
    assert "entered by hand" in reasons(await target.deliver(after=HOUR))["K0000"]
    assert (site.docs.rows[1]["lines"], (await site.reconcile())["verdict"]) == (["goods", "freight"], "inconclusive")


@pytest.mark.parametrize(("arrived", "lost"), [(None, "K0000"), ("lines", 1)])
@pytest.mark.costly
async def test_the_operator_can_say_that_a_document_in_doubt_is_the_deliverys_own(site, arrived, lost):
    target = in_batches(site, arrived=arrived)
    target.replies[lost] = (HANG_UP, True)
    await target.deliver()
    lines = site.docs.rows[1]["lines"] = [f"line {n}" for n in site.docs.rows[1]["lines"]]
    assert "--resend" in reasons(await target.deliver(after=HOUR))["K0000"]
    await target.deliver(keys=["K0000"], resend=True)
    assert (len(lines), lines[2:], (await site.reconcile())["verdict"]) == (5, [3, 4, 5], "pass")


@pytest.mark.parametrize(("lost", "by_hand"), [(3, ["a", "b"]), (5, ["a"])])
async def test_a_clerks_lines_are_not_taken_for_a_lost_batch(site, lost, by_hand):
    target = in_batches(site)
    target.replies[lost] = (HANG_UP, False)
    await target.deliver()
    site.docs.rows[1]["lines"] += by_hand
    assert "entered by hand" in reasons(await target.deliver(after=HOUR))["K0000"]
    assert site.docs.rows[1]["lines"] == [*range(1, lost), *by_hand]


@pytest.mark.parametrize("way_on", ["the lines appear", "done"])
@pytest.mark.costly
async def test_a_batch_that_was_acknowledged_and_dropped_is_no_pass_and_does_not_go_again(site, way_on):
    target = in_batches(site)
    target.replies[1] = ({"code": 0}, False)
    await target.deliver()
    assert (await site.reconcile())["verdict"] == "inconclusive"
    for _ in range(2):
        assert "fewer detail rows" in reasons(await target.deliver(after=HOUR))["K0000"]
    assert (site.docs.rows[1]["lines"], ("delivery", "save") in await site.alerts()) == ([3, 4, 5], True)
    if way_on == "done":
        await site.ask(MarkDone("save", ["K0000"]))
    else:
        site.docs.rows[1]["lines"] += [1, 2]
    assert (await target.deliver())["status"] == "complete"
    assert ((await site.reconcile())["verdict"], await site.alerts()) == ("pass", [])


@pytest.mark.parametrize(("lines", "verdict"), [([1, 2, 3, 4, 5, "tax"], "pass"), ([1, 2], "inconclusive")])
async def test_a_document_that_is_listed_late_is_counted_by_the_next_reconciliation(site, lines, verdict):
    target = in_batches(site)
    target.lists = False
    site.web.routes["/lines"] = lambda ask: {"code": 0}
    await target.deliver()
    target.enter(ref="K0000", amount="1.50", lines=lines)
    assert (await site.reconcile())["verdict"] == verdict


async def test_a_document_finished_through_a_lookup_is_read_again_where_it_lies(site):
    target = in_batches(site)
    target.proves_by("lookup")
    target.replies[3] = (Raw("no", 400), False)
    await target.deliver()
    await target.deliver(after=9 * DAY)
    assert (await site.reconcile())["verdict"] == "pass"


@pytest.mark.parametrize(("repeats", "lines"), [(False, [1, 2, 3, 4, 5]), (True, [1, 2, 3, 4, 3, 4, 5])])
async def test_an_idempotent_header_does_not_make_its_batches_so(site, repeats, lines):
    target = in_batches(site, idempotent=repeats)
    target.settings["idempotent"] = True
    target.replies[3] = (Raw("{}", 504), True)
    await target.deliver()
    await target.deliver(after=HOUR)
    assert site.docs.rows[1]["lines"] == lines
    site.flows.rows[0]["amount"] = "9"
    await site.pull(ranges=[(START, None)])
    await target.deliver(after=HOUR)
    assert len(target.keys) == 1 + repeats


async def half_sent_and_withdrawn(site, how, **settings):
    target = in_batches(site, **settings)
    target.strategy["deleted_when"] = {"void": [1]}
    site.docs.rows[0]["void"] = 0
    target.replies[3] = (Raw("no", 400), False)
    await target.deliver()
    document = site.docs.rows[1]
    if how == "voided":
        document["void"] = 1
    else:
        site.docs.rows.remove(document)
    return target, document


@pytest.mark.parametrize("arrived", ["lines", None])
@pytest.mark.parametrize("how", ["voided", "deleted"])
@pytest.mark.costly
async def test_the_rest_of_the_lines_go_neither_to_a_withdrawn_document_nor_to_its_successor(site, how, arrived):
    target, document = await half_sent_and_withdrawn(site, how, arrived=arrived)
    target.enter(ref="K0000", amount="1.50", lines=[1, 2])
    for _ in range(2):
        report = await target.deliver(after=HOUR)
    assert ("voided or deleted" in reasons(report)["K0000"], document["lines"]) == (True, [1, 2])


@pytest.mark.parametrize("arrived", ["lines", None])
@pytest.mark.parametrize("how", ["voided", "deleted"])
@pytest.mark.costly
async def test_a_row_whose_half_document_was_withdrawn_goes_whole_when_the_operator_says(site, how, arrived):
    target, document = await half_sent_and_withdrawn(site, how, arrived=arrived)
    for _ in range(2):
        report = await target.deliver(after=HOUR)
    assert "--resend" in reasons(report)["K0000"]
    await target.deliver(keys=["K0000"], resend=True)
    assert (document["lines"], site.docs.rows[-1]["lines"]) == ([1, 2], [1, 2, 3, 4, 5])
    assert ((await site.reconcile())["verdict"], await site.alerts()) == ("pass", [])


async def test_a_half_sent_row_that_both_sides_have_dropped_is_no_longer_in_doubt(site):
    target, _ = await half_sent_and_withdrawn(site, "voided")
    site.config["strategies"]["flows"]["deleted_when"] = {"void": [1]}
    site.flows.rows[0]["void"] = 1
    site.clock.time += HOUR
    await site.pull(ranges=[(START, None)])
    assert (await site.reconcile())["verdict"] == "pass"
    assert "--done" in reasons(await target.deliver())["K0000"]
    await site.ask(MarkDone("save", ["K0000"]))
    assert ((await target.deliver())["status"], await site.alerts()) == ("complete", [])


async def test_a_batch_that_needs_the_listed_document_says_so_and_goes_in_the_next_run(site):
    target = in_batches(site)
    target.settings["batches"]["request"]["json"]["id"] = "{{TARGET.id}}"
    assert "TARGET is known from the next run on" in str((await target.deliver())["failed"])
    await target.deliver()
    assert site.docs.rows[1]["lines"] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("word", ["paired", "accepted"])
@pytest.mark.costly
async def test_half_a_document_under_another_key_is_no_pass(site, word):
    target = in_batches(site)
    target.replies[3] = (Raw("no", 400), False)
    await target.deliver()
    site.docs.rows[1]["ref"] = "SO-K0000"
    site.clock.time += HOUR
    await site.pull("docs", [(START, None)])
    await site.reconcile()
    if word == "paired":
        await site.ask(Pair(name="fund", keys=["K0000"], ids=["D0"], reason="the same"))
    else:
        await site.ask(Accept("fund", "the same", Choice(keys=["K0000", "SO-K0000"])))
    assert (await site.reconcile())["verdict"] == "inconclusive"
    assert "--done" in reasons(await target.deliver())["K0000"]
    await site.ask(MarkDone("save", ["K0000"]))
    assert (await site.reconcile())["verdict"] == "pass"


async def test_a_part_that_is_not_listed_is_said_to_be_a_possible_draft(site):
    target = in_batches(site)
    target.lists = False
    site.web.routes["/lines"] = lambda ask: Raw("no", 400) if 3 in ask["lines"] else {"code": 0}
    await target.deliver()
    assert "draft" in reasons(await target.deliver(after=HOUR))["K0000"]


@pytest.mark.parametrize(("count", "lines"), [(5, 5), ("5.00", 5), ("1,200", 1200), ("5.5", None), ("many", None)])
def test_a_count_of_lines_may_be_written_with_decimals(count, lines):
    assert lines_in({"count": count}, "count") == lines
