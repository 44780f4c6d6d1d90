import pytest

from qsync_tui.grammars.times import DAY, HOUR
from qsync_tui.pull import window_runner
from qsync_tui.pull.read import proof
from tests.support.api import HANG_UP, START, ListApi, Raw, once_on_request, refusal, rows_over
from tests.support.site import FIRST_DAY, codes


def tied(count, instants):
    return [row | {"at": START + HOUR * (1 + n % instants)} for n, row in enumerate(rows_over(count))]


def on_the_edges():
    return [*rows_over(25), {"code": "first", "at": START}, {"code": "last", "at": START + DAY - 1}]


def changing(change):
    api = ListApi(rows_over(45))
    api.hook = once_on_request(3, lambda: change(api.rows) and None)
    return api


def delete_and_insert(rows):
    rows.pop(0)
    rows.append({"code": "new", "at": START + DAY - 5})


HEALED = {
    "no total": lambda: ListApi(rows_over(45), total=None),
    "a total that lags": lambda: ListApi(rows_over(45), total=lambda count: count // 2),
    "a total of zero": lambda: ListApi(rows_over(45), total=lambda count: 0),
    "a total as text": lambda: ListApi(rows_over(45), total=str, cap=4),
    "a total capped with the depth": lambda: ListApi(rows_over(45), total=lambda count: min(count, 20), depth=20),
    "both ends included": lambda: ListApi(on_the_edges(), includes=(True, True)),
    "both ends left out": lambda: ListApi(on_the_edges(), includes=(False, False)),
    "a capped size": lambda: ListApi(rows_over(45), cap=4),
    "a capped size, no total": lambda: ListApi(rows_over(45), cap=4, total=None),
    "a capped size that also offsets": lambda: ListApi(rows_over(45), cap=4, offsets_by_cap=True),
    "the last page for ever": lambda: ListApi(rows_over(40), total=None, past_the_end="last"),
    "the first page again": lambda: ListApi(rows_over(45), total=None, past_the_end="first"),
    "null past the end": lambda: ListApi(rows_over(40), past_the_end="null"),
    "404 past the end": lambda: ListApi(rows_over(40), past_the_end="404"),
    "the page ignored": lambda: ListApi(rows_over(45), ignores_page=True),
    "the page ignored, capped, no total": lambda: ListApi(rows_over(45), ignores_page=True, cap=4, total=None),
    "a depth limit": lambda: ListApi(rows_over(85), depth=20),
    "a depth limit, no total, newest first": lambda: ListApi(rows_over(85), depth=20, total=None, descending=True),
    "a depth limit behind one instant": lambda: ListApi(
        tied(19, 1) + rows_over(5, START + 9 * HOUR, HOUR, "L"), None, depth=20
    ),
    "shuffled ties": lambda: ListApi(tied(42, 6), ties="shuffled"),
    "ties that overlap the same way each time": lambda: ListApi(tied(42, 6), ties="by_page"),
    "a delete between pages": lambda: changing(lambda rows: rows.pop(0)),
    "an insert between pages": lambda: changing(lambda rows: rows.append({"code": "new", "at": START + 1})),
    "a delete and an insert": lambda: changing(delete_and_insert),
    "an update that moves a row": lambda: changing(lambda rows: rows[0].update(at=START + DAY - 1)),
    "an empty page by mistake": lambda: ListApi(
        rows_over(45), None, hook=once_on_request(2, {"code": 0, "data": {"items": []}})
    ),
    "busy inside HTTP 200": lambda: ListApi(rows_over(45), hook=once_on_request(2, refusal(429, "请求过于频繁"))),
    "HTTP 500": lambda: ListApi(rows_over(45), hook=once_on_request(2, Raw("oops", 500))),
    "a hang-up": lambda: ListApi(rows_over(45), hook=once_on_request(2, HANG_UP)),
    "half a body": lambda: ListApi(rows_over(45), hook=once_on_request(2, Raw('{"code":0,"data":{"items":[{"co'))),
    "a login page": lambda: ListApi(rows_over(45), hook=once_on_request(2, Raw("<html>sign in</html>"))),
    "an absent list": lambda: ListApi(rows_over(45), hook=once_on_request(2, {"code": 0, "data": None})),
}


@pytest.fixture
def numbered_pages(monkeypatch):
    """As for a listing that can't be walked."""
    monkeypatch.setattr(proof, "can_walk", lambda *_: False)


@pytest.mark.parametrize("fault", HEALED)
@pytest.mark.costly
async def test_numbered_pages_heal(site, numbered_pages, fault):
    await test_default_settings_heal(site, fault)


@pytest.mark.parametrize("fault", HEALED)
@pytest.mark.costly
async def test_default_settings_heal(site, fault):
    site.source(api := HEALED[fault]())
    assert (await site.pull(ranges=FIRST_DAY))["status"] == "complete"
    keys = await site.keys()
    assert set(codes(api.rows)) <= set(keys)
    assert len(keys) == len(set(keys))


async def test_the_ledger_says_what_was_seen_and_done(site, numbered_pages):
    site.source(ListApi(rows_over(45), cap=4))
    assert (await site.pull(ranges=FIRST_DAY))["notes"] == ["asked for 10, the server gave 4; reread at 4 rows a page"]
    pages = await site.sql("select pass, page, size, status, served, total from pages order by sequence limit 2")
    assert pages == [[1, 1, 10, 200, 4, 45], [1, 2, 4, 200, 4, 45]]


async def test_a_short_page_in_the_middle_is_looked_into(site):
    site.source(api := ListApi(rows_over(35), total=None, hides=lambda row: row["code"] == "K0013"))
    result = await site.pull(ranges=FIRST_DAY)
    assert (result["status"], result["notes"][0]) == ("complete", "a short page came before the last")
    assert len(await site.keys()) == 34
    assert 9 in {ask["size"] for ask in api.asked}


@pytest.mark.parametrize(
    ("api", "reason"),
    [
        (ListApi(tied(25, 1), ignores_page=True), "1 of 3 pages, 15 rows short"),
        (ListApi(tied(25, 1), ignores_page=True, total=None), "a full page came twice"),
        (ListApi(rows_over(25), total=lambda count: count + 1), "1 row short"),
    ],
)
async def test_what_healing_cannot_reach_is_a_gap_in_bounded_requests(site, api, reason):
    site.source(api)
    assert (await site.pull(ranges=FIRST_DAY))["status"] == "gap"
    status = await site.status()
    assert reason in status["gaps"][0]["reason"]
    assert status["cursor"] is None
    assert len(api.asked) < 400


@pytest.mark.parametrize("second", [Raw("cursor expired", 404), None], ids=["an expired cursor", "an ignored cursor"])
async def test_a_cursor_that_leads_nowhere_is_no_proof(site, second):
    page = {"code": 0, "data": {"items": rows_over(4), "next": "p2"}}
    request, response = {"path": "/flows", "query": {"after": "{{NEXT}}"}}, {"rows": "data.items", "next": "data.next"}
    site.source(
        lambda ask: second if second and "after" in ask else page, stamp=None, request=request, response=response
    )
    assert (await site.pull())["status"] == ("failed" if second else "gap")


async def test_a_request_that_says_only_since_gets_past_a_depth_limit(site):
    api = ListApi(rows_over(75), total=None, depth=20)
    strategy = site.source(lambda ask: api(ask | {"to": START + 9 * DAY}))
    del strategy["request"]["json"]["to"], strategy["response"]["total"]
    assert ((await site.pull())["status"], await site.keys()) == ("complete", codes(api.rows))


async def test_a_first_read_without_times_is_confirmed_by_timed_ones(site):
    site.source(api := ListApi(rows_over(75), total=None, depth=20), window={"initial": "full", "max_span": "7d"})
    assert ((await site.pull())["status"], await site.keys()) == ("complete", codes(api.rows))


async def test_one_short_page_that_equals_its_total_is_complete_even_if_it_comes_again(site):
    site.source(ListApi(tied(6, 1), ignores_page=True))
    assert (await site.pull())["status"] == "complete"


async def test_max_pages_is_a_gap(site):
    site.source(ListApi(rows_over(45), total=None), paging={"size": 10, "max_pages": 3})
    assert "max_pages" in (await site.pull(ranges=FIRST_DAY))["gaps"][0]["reason"]


async def test_pages_that_start_at_zero_are_not_silently_skipped(site):
    api = ListApi(rows_over(45), total=None)
    site.source(api, paging={"size": 10, "first": 2})
    assert "paging.first" in (await site.pull(ranges=FIRST_DAY))["gaps"][0]["reason"]


async def test_a_failed_page_leaves_a_hole_that_is_retried_while_later_windows_are_kept(site, numbered_pages):
    api = ListApi(rows_over(50, span=2 * DAY))
    api.hook = lambda ask: Raw("boom", 500) if ask["page"] == 2 and ask["from"] < START else None
    site.source(api)
    assert (await site.pull())["status"] == "failed"
    status = await site.status()
    assert (status["cursor"], status["gaps"][0]["reason"]) == (None, "page 2: HTTP 500: boom")
    assert "K0049" in await site.keys()

    api.hook, api.asked = lambda ask: None, []
    assert (await site.pull(gaps=True))["windows"] == 1
    assert max(ask["to"] for ask in api.asked) == START + DAY + 1
    assert (await site.keys(), (await site.status())["gaps"]) == (codes(api.rows), [])


@pytest.mark.parametrize("paging", [{"offset": "{{OFFSET}}"}, {"offset": "{{NEXT}}"}])
@pytest.mark.parametrize("where", ["query", "form", "json"])
async def test_offsets_and_cursors_in_any_part_of_a_request(site, paging, where):
    api = ListApi(rows_over(25), cap=7)
    strategy = site.source(api, stamp=None, request={"path": "/flows", where: paging | {"size": "{{PAGE_SIZE}}"}})
    strategy["response"] |= {"next": "data.next"} if "NEXT" in str(paging) else {}
    assert (await site.pull())["status"] == "complete"
    assert await site.keys() == codes(api.rows)
    assert ("offset" in api.asked[0]) == ("OFFSET" in str(paging))


async def test_counts_alone_skip_the_confirming_read_and_the_ledger_says_so(site):
    site.source(api := ListApi(rows_over(45)), verify="counts")
    assert (await site.pull(ranges=FIRST_DAY))["notes"] == ["counts only, with no confirming read"]
    api.asked.clear()
    await site.pull(ranges=FIRST_DAY)
    assert len(api.asked) == 6


async def test_only_a_repeat_inside_one_page_makes_two_rows(site):
    rows = rows_over(20)
    site.source(ListApi([*rows, rows[3] | {"amount": "9"}]))
    for _ in range(2):  # a rerun changes nothing, the rate included
        await site.pull(ranges=FIRST_DAY)
        await site.pull(ranges=[(START, START + 5 * HOUR)])
        assert (await site.keys()).count("K0003") == 2
        assert (await site.status())["duplicate_rate"] == 1 / 21


async def test_a_huge_window_is_read_in_pieces(site, monkeypatch):
    for module in (proof, window_runner):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", 30)
    site.source(api := ListApi(rows_over(100, span=HOUR)))
    assert (await site.pull(ranges=FIRST_DAY))["status"] == "complete"
    assert await site.keys() == codes(api.rows)
    assert (await site.sql("select max(received_rows) from windows"))[0][0] <= 30
