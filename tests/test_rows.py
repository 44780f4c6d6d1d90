import asyncio

import pytest

from qsync_tui.api.pull_calls import AcceptGaps
from qsync_tui.api.reconciliation_calls import Map
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from qsync_tui.pull.commit_queue import CommitQueue
from tests.support.api import START, ListApi, Raw, refusal, rows_over
from tests.support.site import FIRST_DAY, codes
from tests.support.waiting import PATIENCE


def serving(text, total):
    return lambda ask: Raw(f'{{"code":0,"data":{{"total":{total},"items":[{text if ask["page"] == 1 else ""}]}}}}')


async def test_rows_are_kept_byte_for_byte(site):
    rows = [
        '{"code": 98765432109876543210, "amount": 12345678901234567.80}',
        '{"code": 98765432109876543211, "amount": 0.10}',
        '{"code": 1.10, "note": "\\ud83d\\ude00"}',
        '{"code": " a ", "form": "{\\"amount\\": 1e5}"}',
    ]
    site.source(serving(",".join(rows), 4), stamp=None)
    await site.pull()
    stored = await site.sql("select key, data, coalesce(fields ->> 'amount', fields ->> '$.form.amount') from records")
    assert sorted(stored) == [
        [" a ", rows[3], "1e5"],
        ["1.10", rows[2], None],
        ["98765432109876543210", rows[0], "12345678901234567.80"],
        ["98765432109876543211", rows[1], "0.10"],
    ]


async def test_half_an_emoji_is_kept_as_its_escape(site):
    site.source(serving('{"code": 1.10, "note": "\\ud83d"}', 1), stamp=None)
    await site.pull()
    assert await site.sql("select key, data ->> 'note' from records") == [["1.10", "\\ud83d"]]


async def test_composite_keys_never_run_together(site):
    parts = [("S1", 23), ("S12", 3), ("a-b", "c"), ("a", "b-c")]
    site.source(ListApi([{"x": x, "y": y, "at": START} for x, y in parts]), key=["x", "y"])
    await site.pull()
    assert await site.keys() == ['["S1","23"]', '["S12","3"]', '["a","b-c"]', '["a-b","c"]']


async def test_keyless_rows_are_kept_and_counted(site):
    site.source(ListApi([*rows_over(2), {"at": START + 9}, {"at": START + 9}, {"code": "", "at": START + 9}]))
    for _ in range(2):
        assert (await site.pull(ranges=FIRST_DAY))["notes"] == ["3 rows without code"]
        assert (await site.status())["records"] == 5


async def test_each_version_is_kept_with_its_run_and_page(site):
    site.source(api := ListApi(rows_over(15)))
    await site.pull()
    api.rows[12]["amount"] = "99"
    result = await site.pull(ranges=FIRST_DAY)
    assert (result["new"], result["changed"], result["unchanged"]) == (0, 1, 14)
    history = await site.sql("select data ->> 'amount', current, page from history where key = 'K0012' order by run")
    assert history == [["13.50", False, 3], ["99", True, 3]]  # after the first page and the last


@pytest.mark.parametrize("still_served", [False, True])
async def test_a_key_that_comes_on_another_day_is_one_row_unless_both_are_served(site, still_served):
    site.source(api := ListApi(rows_over(8)))
    await site.pull()
    old = api.rows[2] if still_served else api.rows.pop(2)
    api.rows.append(old | {"at": START + DAY + HOUR, "amount": "new"})
    await site.pull(ranges=[(START + DAY, None)])
    await site.pull(ranges=FIRST_DAY)
    rows = await site.sql("select data ->> 'amount', deleted from records where key = 'K0002' order by time")
    assert rows == [["3.50", False]] * still_served + [["new", False]]


async def test_a_row_whose_time_was_put_back_is_followed(site):
    site.source(api := ListApi(rows_over(8, span=2 * DAY)))
    await site.pull()
    api.rows[7] |= {"at": START + HOUR, "amount": "back-dated"}
    await site.pull(ranges=FIRST_DAY)
    assert await site.sql("select data ->> 'amount' from records where key = 'K0007'") == [["back-dated"]]


async def test_a_back_dated_row_is_not_taken_for_deleted(site):
    site.source(api := ListApi(rows_over(8, site.clock.time - 9 * MINUTE, 8 * MINUTE)))
    await site.pull()
    api.rows[0]["at"] = START
    site.clock.time += MINUTE
    await site.pull()
    assert await site.keys(deleted=True) == []


async def test_one_of_two_proven_rows_changing_leaves_two(site):
    site.source(api := ListApi([{"code": "K", "at": START + hours * HOUR} for hours in (2, 19)]))
    await site.pull()
    api.rows[1]["amount"] = "1"
    await site.pull(ranges=[(START + 12 * HOUR, START + DAY)])
    assert await site.keys() == ["K", "K"]


@pytest.mark.parametrize("time", ["at", None])
async def test_one_entity_going_empty_is_a_gap_with_or_without_times(site, time):
    apis = {shop: ListApi(rows_over(4, prefix=shop)) for shop in "ABC"}
    strategy = site.source(lambda ask: apis[ask["shop"]](ask), for_each={"shop": list(apis)}, time=time)
    strategy["request"]["json"]["shop"] = "{{shop}}"
    await site.pull()
    apis["B"].rows.clear()
    assert "4 of 4 known rows have vanished" in (await site.pull(ranges=[(START, None)]))["gaps"][0]["reason"]
    assert len(await site.keys()) == 12


async def test_an_old_deletion_does_not_undo_a_restore(site, web):
    site.source(ListApi([{"code": "K", "at": START + DAY + HOUR}]), deletions={"request": {"path": "/removed"}})
    web.routes["/removed"] = ListApi([{"code": "K", "at": START + HOUR}])
    await site.pull()
    await site.pull(ranges=FIRST_DAY)
    assert await site.keys() == ["K"]


@pytest.mark.parametrize("was_staged", [False, True])
@pytest.mark.parametrize(("deleted_at", "live"), [(HOUR, ["K"]), (2 * HOUR, []), (3 * HOUR, [])])
async def test_a_row_that_is_later_than_its_deletion_on_the_same_day_lives(site, web, deleted_at, live, was_staged):
    site.source(ListApi([{"code": "K", "at": START + 2 * HOUR}]), deletions={"request": {"path": "/removed"}})
    web.routes["/removed"] = removed = ListApi([])
    if was_staged:
        await site.pull()
    removed.rows.append({"code": "K", "at": START + deleted_at})
    for _ in range(2):
        await site.pull(ranges=FIRST_DAY)
        assert (await site.keys(), len(await site.keys(deleted=True))) == (live, 1 - len(live))


@pytest.mark.parametrize("was_staged", [False, True])
@pytest.mark.parametrize("state", ["paid", "void"])
async def test_a_row_that_moves_on_before_its_old_window_is_committed_is_one_row(site, monkeypatch, state, was_staged):
    site.source(api := ListApi([{"code": "K", "at": START + HOUR, "state": "new"}]), deleted_when={"state": ["void"]})
    if was_staged:
        await site.pull()
    add, next_day = CommitQueue.add, []

    async def overtaken(queue, window, held):
        monkeypatch.setattr(CommitQueue, "add", add)
        api.rows[0] |= {"at": START + DAY + HOUR, "state": state}
        next_day.append(asyncio.create_task(site.pull(ranges=[(START + DAY, START + 2 * DAY)])))
        async with asyncio.timeout(PATIENCE):
            while [state] not in await site.sql("select data ->> 'state' from records"):
                await asyncio.sleep(0.01)
        await add(queue, window, held)

    monkeypatch.setattr(CommitQueue, "add", overtaken)
    await site.pull(ranges=FIRST_DAY)
    await next_day[0]
    assert await site.sql("select data ->> 'state' from records") == [[state]]


async def test_the_details_of_parents_that_were_voided_are_deleted(site):
    orders = ListApi(rows_over(4, state="ok"))
    site.source(orders, "orders", deleted_when={"state": ["void"]})
    lines = site.source(lambda ask: ListApi([{"code": f"{ask['order']}-{n}", "at": START} for n in range(3)])(ask))
    lines |= {"for_each": {"order": {"strategy": "orders", "field": "code"}}, "window": None}
    lines["request"]["json"] = {"order": "{{order}}", "page": "{{PAGE}}", "size": "{{PAGE_SIZE}}"}
    for voided in ([], orders.rows[:2]):
        for order in voided:
            order["state"] = "void"
        await site.pull("orders", FIRST_DAY)
        assert (await site.pull())["status"] == "complete"
    assert (len(await site.keys()), len(await site.keys(deleted=True))) == (6, 6)


async def test_absence_deletes_only_after_a_read_of_all_the_history(site):
    site.source(api := ListApi(rows_over(8)))
    await site.pull()
    gone = api.rows.pop(3)
    await site.pull(ranges=FIRST_DAY)
    assert await site.keys(deleted=True) == []
    assert (await site.pull(ranges=[(START, None)]))["deleted"] == 1
    assert await site.keys(deleted=True) == ["K0003"]
    api.rows.append(gone)
    await site.pull(ranges=FIRST_DAY)
    assert await site.keys(deleted=True) == []


@pytest.mark.parametrize("step", ["1d", "1h"])
async def test_mass_disappearance_is_a_gap_until_accepted(site, step):
    site.source(api := ListApi(rows_over(20)))["window"]["step"] = step
    await site.pull()
    del api.rows[2:]
    assert "18 of 20 known rows have vanished" in (await site.pull(ranges=[(START, None)]))["gaps"][0]["reason"]
    assert len(await site.keys()) == 20

    await site.call(AcceptGaps("flows", reason="test data was purged"))
    assert (await site.pull(ranges=[(START, None)]))["status"] == "complete"
    assert await site.keys() == ["K0000", "K0001"]


async def test_rows_that_all_moved_on_are_no_disappearance(site):
    site.source(api := ListApi(rows_over(8)))
    await site.pull()
    for row in api.rows:
        row["at"] += DAY
    assert (await site.pull(ranges=[(START, None)]))["status"] == "complete"
    assert await site.keys() == codes(api.rows)


async def test_a_failed_reread_harms_neither_the_rows_nor_the_cursor(site):
    site.source(api := ListApi(rows_over(25)))
    await site.pull()
    before = await site.status()
    api.hook = lambda ask: refusal(5, "down") if ask["from"] > START else None
    assert (await site.pull(ranges=FIRST_DAY))["status"] == "failed"
    after = await site.status()
    assert (after["records"], after["cursor"], len(after["gaps"])) == (25, before["cursor"], 1)


async def test_the_vendors_word_deletes(site, web):
    api, removed = ListApi(rows_over(4, state="ok")), ListApi([])
    site.source(api, deleted_when={"state": ["void"]}, deletions={"request": {"path": "/removed"}})
    web.routes["/removed"] = removed
    await site.pull()
    api.rows[0]["state"] = "void"
    site.clock.time += MINUTE
    removed.rows += [
        {"code": api.rows.pop()["code"], "at": site.clock.time - 1},
        {"code": "unseen", "at": site.clock.time - 1},
    ]
    await site.pull(ranges=[(START, None)])
    assert await site.keys(deleted=True) == ["K0000", "K0003", "unseen"]
    assert await site.sql("select data ->> 'amount' from records where key = 'K0003'") == [["4.50"]]


async def test_staged_names_and_required_fields(site):
    api = ListApi(rows_over(3, detail={"name": "螺栓"}))
    api.rows[1]["detail"] = {"name": " "}
    strategy = site.source(api, fields={"material_name": "detail.name"}, required=["material_name"])
    await site.pull()
    assert await site.alerts() == [("missing_fields", "flows")]

    strategy["fields"]["price"] = "amount"
    api.rows[1]["detail"] = {"name": "垫片"}
    await site.pull(ranges=[(START + 11 * HOUR, START + 13 * HOUR)])
    staged = await site.sql("select fields ->> 'material_name', fields ->> 'price' from records order by key")
    assert (staged, await site.alerts()) == ([["螺栓", "1.50"], ["垫片", "2.50"], ["螺栓", "3.50"]], [])


async def test_unmapped_values_follow_the_rows_and_the_table(site):
    api = ListApi(rows_over(4, kind="010", lines=[{"unit": "箱"}, {"unit": "个"}]))
    site.source(api, mapped={"kind": "kinds", "lines[].unit": "units"})
    site.config["mappings"] = {"kinds": {"10": "x"}, "units": {"个": "PCS"}}

    async def unmapped():
        return [(entry["value"], entry["rows"]) for entry in (await site.status())["unmapped"]]

    await site.pull()
    assert await unmapped() == [("010", 4), ("箱", 4)]
    api.rows[0] |= {"kind": 10}
    await site.pull(ranges=FIRST_DAY)
    await site.call(Map("units", [("箱", "BOX")]))
    assert await unmapped() == [("010", 3)]


async def test_a_new_row_is_stored_beside_rows_that_a_new_key_no_longer_tells_apart(site):
    strategy = site.source(api := ListApi(rows_over(1)), for_each={"org": ["A", "B"]}, key=["org", "code"])
    strategy["request"]["json"]["org"] = "{{org}}"
    await site.pull()
    strategy["key"] = "code"
    api.rows += rows_over(1, prefix="N")
    assert (await site.pull())["new"] == 1
    assert "N0000" in await site.keys()


async def test_what_one_server_proved_does_not_hold_for_another(site, web):
    site.source(ListApi(rows_over(3)))
    web.routes["/live/flows"] = ListApi(rows_over(3) + rows_over(1, prefix="L"))
    site.connection["url"], site.variables["BASE"] = "${BASE}", web.url
    await site.pull()
    site.variables["BASE"] += "/live"
    assert (await site.pull())["new"] == 1
