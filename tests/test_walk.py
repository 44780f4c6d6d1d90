"""Proof in one read: what it costs, and what makes it give way to the confirming read."""

import gc
import json

import httpx
import pytest

from qsync_tui.grammars.times import DAY, HOUR, MINUTE, SECOND
from qsync_tui.pull.read.served_rows import Rows
from tests.support.api import START, ListApi, Raw, Simulated, once_on_request, rows_over
from tests.support.site import FIRST_DAY, codes

WALKED = "what is complete was proven in one read, in order of time"


async def pulled(site, api):
    """The notes of a pull that must be complete, with each row once."""
    result = await site.pull(ranges=FIRST_DAY)
    assert result["status"] == "complete"
    assert await site.keys() == codes(api.rows)
    return result["notes"]


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(
    ("stamp", "includes"),
    [("ms", (True, False)), ("seconds", (False, False)), ("datetime", (True, True)), ("iso", (False, True))],
)
async def test_an_orderly_list_is_proven_with_no_row_from_a_deep_page(site, descending, stamp, includes):
    rows = [row | {"at": START + 7 * MINUTE + n // 2 * SECOND} for n, row in enumerate(rows_over(200))]
    api = ListApi(rows, includes=includes, descending=descending, ties="shuffled", depth=40, ignores_page=True)
    site.source(api, stamp=stamp, paging={"size": 40})
    assert await pulled(site, api) == [WALKED]
    assert len(api.asked) <= 6 + 2 + 2  # the walk, its two ends, and the test of the times
    assert (await site.status())["duplicate_rate"] == 0
    [counts] = await site.sql("select expected_rows, received_rows, expected_pages, received_pages from windows")
    assert counts == [200, 200, 5, 5]


async def test_a_pulls_rows_and_replies_are_freed_with_no_sweep_for_garbage(site):
    site.source(api := ListApi(rows_over(50)))
    gc.collect()
    before = {id(each): each for each in gc.get_objects() if type(each) in (Rows, httpx.Response)}
    gc.disable()
    try:
        assert await pulled(site, api) == [WALKED]
        assert not [
            each for each in gc.get_objects() if type(each) in (Rows, httpx.Response) and id(each) not in before
        ]
    finally:
        gc.enable()


async def test_two_rows_with_one_key_at_a_pages_edge_stay_two(site):
    rows = rows_over(25)
    site.source(api := ListApi([*rows, rows[9] | {"amount": "9"}]))
    assert await pulled(site, api) == [WALKED]


async def test_once_totals_have_held_a_small_window_takes_one_request(site):
    site.source(api := ListApi(rows_over(25) + rows_over(4, START + DAY, prefix="L")))
    await site.pull()
    api.asked.clear()
    assert (await site.pull(ranges=[(START + DAY, START + 2 * DAY)]))["status"] == "complete"
    assert len(api.asked) == 1


def by_id(back_dated):
    rows = rows_over(45)
    rows[back_dated]["at"] = START + 3 * HOUR
    return ListApi(rows, order="code")


def insert(api):
    api.rows.append({"code": "N", "at": START + DAY - 1})


@pytest.mark.parametrize("change", [insert, lambda api: api.rows.pop(0) and insert(api)], ids=["insert", "and delete"])
async def test_a_new_row_does_not_make_up_for_one_that_was_dated_back(site, change):
    site.source(api := by_id(30))
    api.hook = once_on_request(2, lambda: change(api))
    assert WALKED not in await pulled(site, api)


async def test_nor_does_it_when_a_row_in_the_middle_goes_at_the_same_moment(site):
    def swap_while_passing_it(ask):
        if ask["from"] > START + 9 * HOUR and api.rows[-1]["code"] != "N":
            api.rows.pop(12)
            insert(api)

    site.source(api := by_id(30))
    api.rows[30]["at"] = START + 7 * HOUR
    api.hook = swap_while_passing_it
    await site.pull(ranges=FIRST_DAY)
    assert set(await site.keys()) >= set(codes(api.rows))


async def test_a_server_that_refuses_deep_pages_is_still_walked(site):
    site.source(api := ListApi(rows_over(45), hook=lambda ask: Raw("too deep", 500) if ask["page"] > 2 else None))
    assert await pulled(site, api) == [WALKED]
    assert [ask["page"] for ask in api.asked if ask["page"] > 1] == [5, 5, 5]  # in case the error passes


async def test_an_error_that_passes_does_not_leave_the_end_of_a_list_unchecked(site):
    errors = [Raw("bad gateway", 502)]

    def swap_while_passing_it(ask):
        if ask["page"] > 1 and errors:
            return errors.pop()
        if ask["from"] > START + 9 * HOUR and api.rows[-1]["code"] != "N":
            api.rows.pop(12)
            insert(api)
        return None

    site.source(api := by_id(30))
    api.rows[30]["at"] = START + 7 * HOUR
    api.hook = swap_while_passing_it
    await site.pull(ranges=FIRST_DAY)
    assert set(await site.keys()) >= set(codes(api.rows))


async def test_a_list_that_was_once_out_of_order_is_not_walked_again(site):
    site.source(api := by_id(30))
    await pulled(site, api)
    api.rows[30]["at"] = api.rows[29]["at"]
    assert WALKED not in await pulled(site, api)


async def test_a_server_whose_totals_never_step_down_is_soon_left_alone(site):
    api = ListApi(rows_over(600, span=DAY), total=lambda count: min(count, 12))
    site.source(api)["window"]["step"] = "1h"
    site.connection["concurrency"] = 1
    await pulled(site, api)
    first_pages = [(ask["from"], ask["to"]) for ask in api.asked if ask["page"] == 1]
    assert len(first_pages) - len(set(first_pages)) == 3


async def test_a_failure_on_the_way_fails_the_window_and_keeps_its_rows(site):
    site.source(ListApi(rows_over(45), hook=lambda ask: Raw("boom", 500) if ask["from"] > START + 9 * HOUR else None))
    assert (await site.pull(ranges=FIRST_DAY))["status"] == "failed"
    assert len(await site.keys()) == 19


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(("rate", "shared"), [("1000/s", True), ("5/s", False)])
async def test_a_long_walk_is_shared_out_where_the_rate_limit_leaves_room(site, descending, rate, shared):
    api = ListApi(rows_over(500, span=3 * HOUR), descending=descending)

    def slowly(sent):
        site.clock.time += 50
        return api(json.loads(sent.body))

    site.source(api)
    site.transport, site.connection["rate_limit"] = Simulated(slowly), rate
    assert await pulled(site, api) == [WALKED]
    fixed_ends = {ask["from" if descending else "to"] for ask in api.asked[:-2]}
    assert (len(fixed_ends) > 1, len(api.asked) < 500 / 9 + 10) == (shared, True)
