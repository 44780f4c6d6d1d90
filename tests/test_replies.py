"""The habits of real APIs: each gives every row, or a window that isn't complete."""

import gzip
import json
from unittest.mock import AsyncMock

import pytest

from qsync_tui.api.pull_calls import AcceptGaps, Pull
from qsync_tui.api.reconciliation_calls import AcceptDoubt
from qsync_tui.grammars.times import DAY
from qsync_tui.pull import follow_ups
from qsync_tui.pull.read import window
from tests.support.api import START, ListApi, Raw, rows_over
from tests.support.clock import FakeClock

ROWS = [{"code": f"K{n}"} for n in range(5)]
KEYS = [row["code"] for row in ROWS]


def listing(site, api, request=None, **response):
    site.connection |= {"errors": None, "retries": 1}
    strategy = site.source(api, stamp=None, time=None, response={"rows": "value"} | response)
    strategy["request"] = {"path": "/flows"} | (request or {})
    return strategy


def labelled(charset):
    return {"Content-Type": f"text/plain; charset={charset}"}


def paged(more):
    """Two rows a page. `more` gives the fields and the headers that lead on."""

    def api(ask):
        skip = int(ask.get("skip") or 0)
        fields, headers = more(skip + 2) if skip + 2 < len(ROWS) else ({}, {})
        return Raw(json.dumps({"value": ROWS[skip : skip + 2]} | fields), headers=headers)

    return api


@pytest.mark.parametrize(
    "more",
    [
        lambda skip: ({"@odata.nextLink": f"/flows?skip={skip}"}, {}),
        lambda skip: ({"_links": {"next": {"href": f"?skip={skip}"}}}, {}),
        lambda skip: ({"links": [{"rel": "self", "href": "/x"}, {"rel": "next", "href": f"?skip={skip}"}]}, {}),
        lambda skip: ({"meta": {"paging": {"nextPageUrl": f"flows?skip={skip}"}}}, {}),
        lambda skip: ({}, {"Link": f'</flows?skip=0>; rel="first", </flows?skip={skip}>; rel="next"'}),
    ],
)
async def test_a_link_to_the_next_page_is_followed_with_no_setting(site, more):
    listing(site, paged(more))
    assert ((await site.pull())["status"], await site.keys()) == ("complete", KEYS)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (
            {"code": 200, "value": ROWS},
            "error 200, with no message. If 200 means success in this system, add it to the connection's errors.ok",
        ),
        ({"code": 5003, "msg": "busy"}, "error 5003: busy"),
        (Raw("", 404), "HTTP 404, with an empty reply"),
        (Raw(""), "an empty reply"),
    ],
)
async def test_a_failure_with_no_words_of_its_own_is_given_some(site, reply, reason):
    listing(site, lambda ask: reply)
    site.connection["errors"] = {"code": "code", "message": "msg"}
    assert (await site.pull())["gaps"][0]["reason"] == reason


async def test_a_cursor_from_the_last_row_and_a_total_in_a_header(site):
    def api(ask):
        rows = [row for row in ROWS if row["code"] > ask.get("after", "")]
        return Raw(json.dumps(rows[:2]), headers={"X-Total-Count": len(ROWS)})

    listing(site, api, {"query": {"after": "{{LAST_ROW.code}}"}}, rows=".", total="header:X-Total-Count")
    assert ((await site.pull())["status"], await site.keys()) == ("complete", KEYS)


@pytest.mark.parametrize(
    "reply",
    [
        Raw('{"value": []}', 202),
        Raw(json.dumps({"value": ROWS}), 206),
        Raw(json.dumps({"value": ROWS}), headers={"Content-Range": "items 0-4/9"}),
        {"value": ROWS, "has_more": True},
        {"value": ROWS, "errors": [{"message": "timed out"}]},
        {"value": ROWS, "errors": ["shard 2 timed out"]},
        {"value": ROWS, "meta": {"nextPageToken": "abc"}},
        Raw('{"value": []}', 206),
        {"result": ROWS},
        Raw("<html><body>Please log in</body></html>"),
        Raw('<!DOCTYPE r [<!ENTITY e SYSTEM "qsync.yaml">]><value><code>&e;</code></value>'),
    ],
)
async def test_a_reply_that_is_partial_or_something_else_is_never_complete(site, reply):
    listing(site, lambda ask: reply)
    assert (await site.pull())["status"] in ("gap", "failed")
    assert "timezone" not in str(await site.keys())


@pytest.mark.parametrize(
    ("reply", "keys"),
    [
        (Raw(b"", 204), []),
        ({"value": json.dumps(ROWS)}, KEYS),
        ({"value": ROWS[0]}, ["K0"]),
        ({"value": ROWS, "errors": [], "next": None, "hasMore": "N", "nextReview": "/later"}, KEYS),
        (Raw(json.dumps({"value": ROWS}).encode("utf-16"), headers=labelled("utf-16")), KEYS),
        (
            Raw('<?xml version="1.0" encoding="utf-16"?><value><code>甲</code></value>', headers=labelled("utf-8")),
            ["甲"],
        ),
        (Raw('{"value": [{"code": "Köln"}]}', headers=labelled("ISO-8859-1")), ["Köln"]),
        (Raw('{"value": [{"code": "鲁A"}]}'.encode("gbk"), headers=labelled("GBK")), ["鲁A"]),  # valid UTF-8 as well
        (Raw(gzip.compress(json.dumps({"value": ROWS}).encode()), headers={"Content-Encoding": "gzip"}), KEYS),
        ({"value": {"3": ROWS[0], "7": ROWS[1]}}, ["K0", "K1"]),
        (
            Raw('{"value": [{"code": "收款"}]}'.encode("gbk"), headers={"Content-Type": "text/json; charset=gb2312"}),
            ["收款"],
        ),
        (
            Raw('{"value": [{"code": "é"}]}'.encode("latin-1"), headers={"Content-Type": "text/json; charset=latin-1"}),
            ["é"],
        ),
        (Raw('\ufeff{"value": [{"code": "a\tb", "rate": NaN}]}'), ["a\tb"]),
    ],
)
async def test_a_reply_in_an_odd_form_gives_its_rows(site, reply, keys):
    listing(site, lambda ask: reply)
    assert ((await site.pull())["status"], await site.keys()) == ("complete", keys)


@pytest.mark.parametrize("headers", [{}, labelled("utf-8")])
async def test_a_reply_in_another_encoding_than_it_says_is_refused_until_the_connection_names_it(site, headers):
    listing(site, lambda ask: Raw('{"value": [{"code": "臺北"}]}'.encode("big5"), headers=headers))
    assert "set `encoding`" in (await site.pull())["gaps"][0]["reason"]
    site.connection["encoding"] = "Big5"
    assert ((await site.pull())["status"], await site.keys()) == ("complete", ["臺北"])


@pytest.mark.parametrize("keys", [[], ["007"], ["007", "收款"]])
async def test_xml_with_no_one_or_several_rows(site, keys):
    rows = "".join(f"<row><code>{key}</code></row>" for key in keys)
    reply = Raw(f'<?xml version="1.0" encoding="GBK"?><r xmlns="urn:x"><rows>{rows}</rows></r>'.encode("gbk"))
    listing(site, lambda ask: reply, rows="r.rows.row")
    assert ((await site.pull())["status"], await site.keys()) == ("complete", keys)


async def test_a_login_request_gives_the_token_and_the_cookie(site):
    site.web.routes["/login"] = lambda ask: Raw('{"data": {"token": "T0KEN-1"}}', headers={"Set-Cookie": "node=7"})
    listing(site, lambda ask: {"value": [{"code": f"{ask.headers['X-Token'][-1]} {ask.headers['Cookie']}"}]})
    login = {"path": "/login", "json": {"user": "u"}}
    site.connection["auth"] = {"type": "login", "request": login, "token": "data.token", "header": "X-Token"}
    assert ((await site.pull())["status"], await site.keys()) == ("complete", ["1 node=7"])


async def test_details_are_read_for_new_and_changed_parents_and_a_failed_one_is_named(site):
    site.source(orders := ListApi(rows_over(3, fee=0.5)), "orders")
    asked, down = [], {"K0001"}

    def details(ask):
        asked.append(ask["order"])
        return Raw("down", 500) if ask["order"] in down else {"value": [{"code": f"{ask['order']}-1"}]}

    listing(site, details, {"query": {"order": "{{order}}"}})["for_each"] = {
        "order": {"strategy": "orders", "field": "code"}
    }
    await site.ask(Pull())
    assert "K0001" in (await site.status())["gaps"][0]["reason"]
    down.clear()
    asked.clear()
    orders.rows[2] |= {"at": START + 2 * DAY - 1}
    site.clock.time += 1000
    await site.ask(Pull())
    assert (set(asked), await site.keys()) == ({"K0001", "K0002"}, ["K0000-1", "K0001-1", "K0002-1"])
    assert (await site.status())["gaps"] == []


@pytest.mark.parametrize(
    ("mistake", "code"),
    [
        (lambda api, strategy: strategy["response"].update(total="data.totl"), "path_unseen"),
        (lambda api, strategy: setattr(api, "ignores_times", True), "times_ignored"),
        (
            lambda api, strategy: strategy.update(
                window=None,
                response={"rows": "data.items"},
                request={"path": "/flows", "json": {"size": 7, "p": "{{PAGE}}", "n": "{{PAGE_SIZE}}"}},
            ),
            "paging_ignored",
        ),
    ],
)
async def test_a_setting_that_the_server_does_not_bear_out_is_a_gap_until_the_operator_gives_their_word(
    site, mistake, code
):
    api = ListApi(rows_over(25))
    mistake(api, site.source(api))
    assert (await site.pull())["status"] == "gap"
    assert f"--doubt {code}" in (await site.status())["gaps"][0]["reason"]
    await site.ask(AcceptDoubt("flows", code, "so it is"))
    assert (await site.pull(gaps=True))["status"] == "complete"


async def test_a_page_zero_that_holds_the_rows_before_the_window_is_no_doubt(site):
    rows = rows_over(8, START - DAY, 2 * DAY)
    site.source(ListApi(rows, hook=lambda ask: {"code": 0, "data": {"items": rows[:4]}} if ask["page"] == 0 else None))
    assert (await site.pull())["status"] == "complete"


@pytest.mark.parametrize(("rows", "total"), [(0, True), (5, True), (200, True), (200, False), (900, False)])
@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.costly
async def test_testing_the_settings_adds_five_requests_at_most(site, monkeypatch, rows, total, concurrency):
    async def requests(name):
        api = ListApi(rows_over(rows, span=30 * DAY), **({} if total else {"total": None}))
        site.source(api, name)
        site.connection["concurrency"] = concurrency
        assert (await site.pull(name))["status"] == "complete"
        return len(api.asked)

    site.clock = FakeClock(START + 30 * DAY)
    with_tests = await requests("tested")
    monkeypatch.setattr(window, "contradiction", AsyncMock(return_value=None))
    monkeypatch.setattr(follow_ups.FollowUp, "run", AsyncMock())
    without = await requests("trusted")
    assert without < with_tests <= without + 5


@pytest.mark.parametrize("sign", [{"has_more": "T"}, {"next": "/flows?page=9"}])
async def test_numbered_pages_that_end_while_the_reply_says_more_are_a_gap(site, sign):
    listing(site, lambda ask: {"value": ROWS if ask["page"] == "1" else []} | sign, {"query": {"page": "{{PAGE}}"}})
    assert (await site.pull())["status"] == "gap"


async def test_a_page_that_repeats_the_one_before_does_not_end_a_cursor(site):
    pages = [ROWS[:2], ROWS[2:4], ROWS[2:4], ROWS[4:]]

    def api(ask):
        at = int(ask.get("after") or 0)
        return {"value": pages[at], "next": at + 1 if at < 3 else None}

    listing(site, api, {"query": {"after": "{{NEXT}}"}}, next="next")
    assert ((await site.pull())["status"], await site.keys()) == ("complete", KEYS)


@pytest.mark.parametrize("inclusive", [False, True])
async def test_a_cursor_that_includes_its_row_or_a_total_of_what_is_left_is_no_gap(site, inclusive):
    rows = rows_over(25)

    def api(ask):
        left = [
            row for row in rows if row["code"] > ask.get("after", "") or (inclusive and row["code"] == ask.get("after"))
        ]
        return {"value": left[: int(ask["size"])], "left": len(left)}

    query = {"after": "{{LAST_ROW.code}}", "size": "{{PAGE_SIZE}}"}
    listing(site, api, {"query": query}, total=None if inclusive else "left")
    assert ((await site.pull())["status"], len(await site.keys())) == ("complete", 25)


@pytest.mark.parametrize("login_page", ["<html></html>", "<!-- x --><script>location = '/login'</script>"])
async def test_a_form_login_that_redirects_and_a_session_that_lapses_to_the_login_page(site, login_page):
    sessions = []

    def log_in(ask):
        sessions.append(f'id="{len(sessions)}/=="')
        return Raw("", 302, {"Location": "/home", "Set-Cookie": sessions[-1]})

    site.web.routes["/login"] = log_in
    listing(site, lambda ask: {"value": ROWS} if ask.headers["Cookie"] == sessions[-1] else Raw(login_page))
    site.connection["auth"] = {"type": "login", "request": {"path": "/login", "form": {"user": "u"}}}
    assert (await site.pull())["status"] == "complete"
    sessions.append("lapsed")
    assert ((await site.pull())["status"], len(sessions)) == ("complete", 3)


async def test_details_are_a_gap_where_the_parents_lack_the_field_or_all_come_back_empty(site):
    site.source(orders := ListApi(rows_over(3)), "orders")
    lines = {row["code"]: [{"code": f"{row['code']}-1"}] for row in orders.rows}
    strategy = listing(site, lambda ask: {"value": lines.get(ask["order"], [])}, {"query": {"order": "{{order}}"}})
    strategy["for_each"] = {"order": (parent := {"strategy": "orders", "field": "cod"})}
    await site.ask(Pull())
    assert "field_unseen" in (await site.status())["gaps"][0]["reason"]
    parent["field"] = "code"
    assert (await site.pull())["status"] == "complete"
    lines.clear()
    assert ((await site.pull(ranges=[(START, None)]))["status"], len(await site.keys())) == ("gap", 3)
    await site.ask(AcceptGaps("flows", "all three were emptied", []))
    assert ((await site.pull(ranges=[(START, None)]))["status"], await site.keys()) == ("complete", [])
