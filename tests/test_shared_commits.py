"""Windows that share a commit leave just what they would have left one by one."""

import asyncio
import itertools
import random
import time

import pytest

from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.connectors.files import file_limits
from qsync_tui.grammars.times import DAY, HOUR
from qsync_tui.pull import commit_queue, pull_run, window_runner
from qsync_tui.pull.stage import spool
from tests.support.api import START, ListApi, rows_over
from tests.support.site import FIRST_DAY, Site

VERSIONS = (
    "select key, time, data, deleted, absence, place_start, place_end, ended_by is null from versions order by all"
)
WINDOWS = """select start_time, status, new, changed, unchanged, late, served, repeats, superseded,
    counted_from, counted_to from window_log order by run, start_time"""


def edit(rows, rng):
    row = rng.choice(rows)
    match rng.choice(["nothing", "late", "changed", "moved", "gone", "key used again"]):
        case "late":
            rows.append({"code": f"L{rng.random()}", "at": row["at"] + 1})
        case "changed":
            row["amount"] = "9.99"
        case "moved":
            row["at"] = (row["at"] - START + 7 * HOUR) % DAY + START
        case "gone":
            rows.remove(row)
        case "key used again":
            rows.append(row | {"at": (row["at"] - START + 9 * HOUR) % DAY + START})


async def history(folder, web, seed):
    """Every third row lies on a window's edge, and so comes in two windows."""
    folder.mkdir()
    site, rng = Site(folder, web), random.Random(seed)
    rows = [{"code": f"K{n}", "at": START + n * 2 * HOUR, "amount": "1"} for n in range(12)]
    site.connection["concurrency"] = 1
    site.source(ListApi(rows), window={"start": "2026-05-11", "step": "6h"})
    try:
        for _ in range(3):
            edit(rows, rng)
            await site.pull(ranges=FIRST_DAY)
        with site.engine.database.read() as cursor:
            stored = [cursor.connection.execute(query).fetchall() for query in (VERSIONS, WINDOWS)]
        return stored, site.engine.database.writer.commits
    finally:
        await site.close()


@pytest.mark.parametrize("seed", range(3))
async def test_the_rows_and_the_ledger_are_the_same_in_fewer_commits(tmp_path, web, monkeypatch, seed):
    together, shared_commits = await history(tmp_path / "together", web, seed)
    monkeypatch.setattr(commit_queue, "_MOST_WINDOWS", 1)
    apart, commits = await history(tmp_path / "apart", web, seed)
    assert together == apart
    assert shared_commits < commits


async def details(folder, web, line_key):
    """Six orders' lines are read as they are, again, with one more, with one changed, and with one gone."""
    folder.mkdir()
    site = Site(folder, web)
    site.connection["concurrency"] = 1
    site.source(orders := ListApi(rows_over(6)), "orders")
    lines = {row["code"]: [{"code": line_key.format(row["code"], n)} for n in range(3)] for row in orders.rows}
    strategy = site.source(lambda ask: ListApi([line | {"at": START} for line in lines[ask["order"]]])(ask))
    strategy |= {"for_each": {"order": {"strategy": "orders", "field": "code"}}, "window": None}
    strategy["request"]["json"] = {"order": "{{order}}", "page": "{{PAGE}}", "size": "{{PAGE_SIZE}}"}
    first, *others = lines["K0003"]
    versions = [[first, *others]] * 2 + [[first, *others, {"code": "new"}], [first | {"qty": 2}, *others], others]
    try:
        await site.pull("orders")
        for version in versions:
            lines["K0003"] = version
            assert (await site.pull(ranges=[(START, None)]))["status"] == "complete"
        with site.engine.database.read() as cursor:
            queries = (VERSIONS, f"from ({WINDOWS}) order by all", "from parents order by all")
            return [cursor.connection.execute(query).fetchall() for query in queries]
    finally:
        await site.close()


@pytest.mark.parametrize("line_key", ["{}-{}", "{1}"], ids=["their own", "numbered in each order"])
async def test_details_are_the_same_when_their_parents_share_a_commit(tmp_path, web, monkeypatch, line_key):
    monkeypatch.setattr(pull_run, "_PARENTS_AT_ONCE", 2)
    together = await details(tmp_path / "together", web, line_key)
    monkeypatch.setattr(commit_queue, "_MOST_WINDOWS", 1)
    assert await details(tmp_path / "apart", web, line_key) == together
    assert len(together[-1]) == 6


@pytest.mark.parametrize("room", [1, 200])
async def test_windows_too_large_for_memory_leave_the_same(tmp_path, web, monkeypatch, room):
    """200 bytes hold a window's key hashes, but not its rows."""
    held, _ = await history(tmp_path / "held", web, seed=1)
    monkeypatch.setattr(window_runner, "_WINDOWS_IN_MEMORY", (2 << 30) // room)
    spilled, _ = await history(tmp_path / "spilled", web, seed=1)
    assert held == spilled


@pytest.mark.parametrize("slow", ["framing", "commit"])
async def test_windows_keep_their_order_when_the_first_is_slow(site, monkeypatch, slow):
    """The first window's days show that the second's put the day first."""
    owner, name = (spool.Spool, "frame_together") if slow == "framing" else (window_runner, "commit_windows")
    step, turns = getattr(owner, name), itertools.count()

    def slow_at_first(*arguments):
        time.sleep(0.5 if next(turns) == 0 else 0)
        return step(*arguments)

    monkeypatch.setattr(commit_queue, "_MOST_WINDOWS", 1)
    monkeypatch.setattr(owner, name, slow_at_first)
    site.connection["concurrency"] = 1
    rows = [row | {"day": "30/04/2026" if n < 2 else "01/05/2026"} for n, row in enumerate(rows_over(4))]
    site.source(ListApi(rows), time="day", window={"start": "2026-05-11", "step": "12h"})
    await site.pull(ranges=FIRST_DAY)
    stored = await site.sql("select list(key order by window_id, key), count(time) from versions")
    assert stored == [[[row["code"] for row in rows], 4]]


async def test_a_files_rows_keep_their_order_whatever_pieces_they_are_stored_in(site, monkeypatch):
    monkeypatch.setattr(file_limits, "BLOCK_BYTES", 64)
    monkeypatch.setattr(spool, "_ROW_GROUP", 7)
    keys = [f"K{n * 37 % 100}" for n in range(100)]
    (site.folder / "flows.csv").write_text("code,amount\n" + "".join(f"{key},1.00\n" for key in keys))
    site.config["strategies"]["flows"] = {"file": "flows.csv", "key": "code"}
    await site.pull()
    stored = await site.sql("select list(key order by rowid), count(fields), count(distinct page) > 7 from versions")
    assert stored == [[keys, 0, True]]


async def test_a_window_is_stored_while_a_later_one_hangs(site):
    hangs = asyncio.Event()
    loop = asyncio.get_running_loop()

    def hold_the_second_day(ask):
        if START + DAY - 1 <= int(ask["from"]) < START + 2 * DAY:
            asyncio.run_coroutine_threadsafe(hangs.wait(), loop).result()

    site.source(ListApi(rows_over(3), hook=hold_the_second_day))
    pulling = asyncio.create_task(site.pull())
    try:
        async with asyncio.timeout(20):
            while len(await site.keys()) < 3:
                await asyncio.sleep(0.05)
    finally:
        hangs.set()
    assert (await pulling)["status"] == "complete"


async def test_only_a_reread_that_changes_something_outdates_the_findings(site):
    async def is_outdated_by_a_reread():
        await site.pull(ranges=FIRST_DAY)
        return (await site.call(GetStatus()))["reconciliations"][0]["outdated"]

    site.pair(rows_over(30))
    await site.reconcile()
    assert not await is_outdated_by_a_reread()
    for change in (
        lambda rows: rows[0].update(amount="9"),
        list.pop,
        lambda rows: rows.append(rows[0] | {"code": "N"}),
    ):
        change(site.flows.rows)
        assert await is_outdated_by_a_reread()
        await site.reconcile(pull=False)
