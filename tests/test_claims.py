"""What a reply says of itself is evidence, with or without a setting. Each kind has the honest server beside it."""

import json
from base64 import b64encode

import pytest

from qsync_tui.api.reconciliation_calls import AcceptDoubt
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.reply_claims import is_good, shape_of
from qsync_tui.grammars.times import DAY, HOUR
from qsync_tui.pull.read.lookup import look_up
from tests.support.api import START, ListApi, Raw, rows_over
from tests.support.site import FIRST_DAY, codes

ROWS = rows_over(5)
SECOND_DAY = [(START + DAY, START + 2 * DAY)]


def undescribed(site, api, **settings):
    site.connection |= {"errors": None, "retries": 0, "concurrency": 1}
    return site.source(api, **settings)


def unpaged(site, api, **response):
    return undescribed(site, api, stamp=None, request={"path": "/flows"}, response={"rows": "items"} | response)


def no_rows(**fields):
    return {"data": {"items": [], "total": 0}} | fields


async def outcome(site, **options):
    pulled = await site.pull(**options)
    return pulled["status"], " ".join(gap["reason"] for gap in pulled["gaps"])


@pytest.mark.parametrize(
    ("reply", "good"),
    [
        ({"id": 7}, True),
        ({"id": 7, "code": "SO-1", "status": "draft"}, True),
        ({"id": 7, "code": 1001, "status": 2}, True),
        ({"code": 0, "msg": ""}, True),
        ({"code": 1, "msg": "保存成功"}, True),
        ({"code": 10000, "msg": "Success"}, True),
        ({"status": 201}, True),
        ({"id": 1, "result": 404, "error": None}, True),
        ({"id": 1, "result": False}, True),
        ({"error": 0}, True),
        ({"error": {"code": 0, "message": "done"}}, True),
        ({"error": "none", "errors": []}, True),
        ({"code": 500}, False),
        ({"code": 1, "msg": "期间已关闭"}, False),
        ({"code": 0, "msg": "保存失败"}, False),
        ({"errcode": "A0230", "errmsg": "please sign in"}, False),
        ({"success": False}, False),
        ({"status": "error"}, False),
        ({"header": {"status": 10, "message": "会话丢失"}}, False),
        ({"code": 2, "msg": "未成功"}, False),
        ({"id": 1, "error": ["UserError", ["closed"]]}, False),
        ({"error": True}, False),
        ({}, False),
        (None, False),
    ],
)
def test_a_reply_with_no_good_one_to_compare_is_judged_by_its_own_words(reply, good):
    assert is_good(shape_of(reply, None, None), {}) == good


@pytest.mark.parametrize("bad_day", [0, 1], ids=["first", "last"])
@pytest.mark.parametrize("pulls", [[()], [FIRST_DAY, SECOND_DAY]], ids=["one pull", "two pulls"])
async def test_an_error_that_looks_like_success_is_found_out_whenever_the_good_reply_comes(site, bad_day, pulls):
    """On this server 1 is success, and 0 a failure."""
    api, down = ListApi(rows_over(8, span=2 * DAY)), [bad_day]

    def serve(ask):
        day = ((ask["from"] + ask["to"]) // 2 - START) // DAY
        return no_rows(code=0, msg="请先登录") if day in down else api(ask) | {"code": 1}

    undescribed(site, serve)
    for ranges in pulls:
        status, reason = await outcome(site, ranges=ranges)
    assert status == "gap" and "code 0, 请先登录" in reason
    down.clear()
    assert (await outcome(site, gaps=True), await site.keys()) == (("complete", ""), codes(api.rows))


async def test_an_error_in_every_reply_is_a_gap_from_the_first_pull(site):
    undescribed(site, lambda ask: no_rows(code=40001, msg="access token is stale"))
    assert "access token is stale" in (await outcome(site))[1]


async def test_an_unusual_code_for_success_is_no_doubt_once_a_reply_has_had_rows(site):
    api = ListApi(rows_over(4, START + DAY))
    undescribed(site, lambda ask: api(ask) | {"code": 7, "msg": "查询完毕"})
    assert (await outcome(site), (await site.status())["gaps"]) == (("complete", ""), [])


@pytest.mark.parametrize("empty", [no_rows(code=1002, msg="暂无数据"), {}, Raw("null"), {"message": "nothing here"}])
async def test_a_systems_own_way_of_saying_no_rows_is_asked_about_once(site, empty):
    api = ListApi(list(ROWS))

    def serve(ask):
        return reply if (reply := api(ask))["data"]["items"] else empty

    undescribed(site, serve)["response"]["absent_is_empty"] = True
    assert "--doubt reply_differs" in (await outcome(site))[1]
    await site.ask(AcceptDoubt("flows", "reply_differs", "it means no rows"))
    site.clock.time += DAY
    assert await outcome(site) == ("complete", "")
    empty = no_rows(code=401, msg="lapsed")
    site.clock.time += DAY
    assert (await outcome(site))[0] == "gap"


async def test_describing_the_codes_settles_a_reply_that_differs(site):
    api = ListApi(list(ROWS))
    undescribed(site, lambda ask: reply if (reply := api(ask))["data"]["items"] else no_rows(code=1002))
    assert (await outcome(site))[0] == "gap"
    site.connection["errors"] = {"code": "code", "ok": [0, 1002]}
    assert await outcome(site) == ("complete", "")


async def test_a_page_size_that_comes_back_as_count_counts_nothing(site):
    api = ListApi(rows_over(10) + rows_over(4, START + DAY, prefix="L"), total=None)
    undescribed(site, lambda ask: api(ask) | {"count": ask["size"]}, response={"rows": "data.items"})
    assert await outcome(site) == ("complete", "")


async def test_a_parents_own_code_and_status_beside_its_lines_are_data(site):
    site.source(ListApi(rows_over(4)), "orders")

    def details(ask):
        number = int(ask["order"][1:])
        return {"code": ask["order"], "status": number, "items": [{"code": ask["order"]}] if number % 2 == 0 else []}

    strategy = unpaged(site, details)
    strategy["request"]["query"] = {"order": "{{order}}"}
    strategy["for_each"] = {"order": {"strategy": "orders", "field": "code"}}
    await site.pull("orders")
    assert (await outcome(site), await site.keys()) == (("complete", ""), ["K0000", "K0002"])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"items": None, "error": {"code": 7, "message": "no right"}}, "no right"),
        ({"items": ROWS, "error": "shard 2 is down"}, "shard 2 is down"),
        (Raw('{"items": [{"code": "A"}], "items": [{"code": "B"}]}'), "items twice"),
        (Raw('{"items": [{"code": "A"}], "items": []}'), "items twice"),
        ({"items": ROWS, "meta": {"pagination": {"totalCount": "6"}}}, "meta.pagination.totalCount is 6"),
        ({"items": ROWS, "last_page": 2}, "last_page is 2"),
        (Raw(json.dumps({"items": ROWS}), headers={"X-WP-Total": 9}), "header:x-wp-total is 9"),
    ],
)
async def test_an_error_or_a_count_that_no_setting_names_is_heeded(site, reply, words):
    unpaged(site, lambda ask: reply)
    assert words in (await outcome(site))[1]


async def test_a_whole_total_of_money_is_asked_about_once(site):
    unpaged(site, lambda ask: {"items": ROWS, "total": 1750, "totalAmount": 1750})
    assert "--doubt unnamed_count" in (await outcome(site))[1]
    await site.ask(AcceptDoubt("flows", "unnamed_count", "it is in fen"))
    assert await outcome(site) == ("complete", "")


async def test_windows_that_cannot_page_are_split_until_their_count_is_met(site):
    api = ListApi(rows_over(30), cap=8)
    strategy = undescribed(site, api, response={"rows": "data.items"})
    del strategy["request"]["json"]["page"], strategy["request"]["json"]["size"]
    site.web.routes["/flows"] = lambda ask: {"data": api(ask)["data"] | {"next": None}}
    assert (await outcome(site), await site.keys()) == (("complete", ""), codes(api.rows))


def at_one_instant(count, at, prefix="K"):
    return [row | {"at": at} for row in rows_over(count, prefix=prefix)]


@pytest.mark.parametrize("pulls", [[()], [FIRST_DAY, SECOND_DAY]], ids=["one pull", "two pulls"])
async def test_a_number_is_a_count_once_it_has_equalled_the_rows_of_any_window(site, pulls):
    api = ListApi(at_one_instant(25, START + HOUR) + rows_over(4, START + DAY, prefix="L"), depth=20)
    undescribed(site, api, response={"rows": "data.items"})
    for ranges in pulls:
        status, reason = await outcome(site, ranges=ranges)
    assert status == "gap" and "data.total is 25" in reason


@pytest.mark.parametrize(("batch_day", "busy_day"), [(0, 1), (1, 0)])
async def test_a_limit_that_one_window_met_counts_against_the_others_until_it_is_lifted(site, batch_day, busy_day):
    rows = at_one_instant(25, START + batch_day * DAY + HOUR) + rows_over(31, START + busy_day * DAY, prefix="L")
    undescribed(site, api := ListApi(rows, total=None, depth=20, offsets_by_cap=True))
    for options in ({}, {"gaps": True}):
        assert "ends at 20 rows" in (await outcome(site, **options))[1]
    api.depth = None
    assert (await outcome(site, gaps=True), await site.keys()) == (("complete", ""), codes(rows))


@pytest.mark.parametrize("total", [lambda count: count, None], ids=["a total", "none"])
@pytest.mark.parametrize("descending", [False, True], ids=["at its tail", "at its head"])
async def test_a_list_that_only_grows_at_one_end_is_complete_up_to_where_it_was(site, total, descending):
    api = ListApi(rows_over(43), total, descending=descending)
    before = codes(api.rows)

    def sell(ask):
        if len(api.asked) % 5 == 3:
            api.rows.append({"code": f"N{len(api.asked)}", "at": START + DAY + len(api.asked)})

    api.hook = sell
    site.source(api, stamp=None)
    assert await outcome(site) == ("complete", "")
    assert set(before) <= set(await site.keys())


async def test_a_limit_on_the_offset_is_not_taken_for_growth(site):
    api = ListApi(rows_over(90), total=None)
    site.source(lambda ask: no_rows(code=0) if (ask["page"] - 1) * ask["size"] >= 30 else api(ask), stamp=None)
    site.config["strategies"]["flows"]["response"]["total"] = None
    assert (await outcome(site))[0] == "gap"


async def test_a_code_that_comes_only_with_an_error_can_be_described(site):
    sessions = []

    def log_in(ask):
        sessions.append(f"session-{len(sessions)}")
        return {"id": 1, "result": [7, sessions[-1]]}

    def serve(ask):
        wanted = f"Session {b64encode(b'clerk:7:session-1').decode()}"
        return {"items": ROWS} if ask.headers["Authorization"] == wanted else {"error": {"code": 100}}

    site.web.routes["/login"] = log_in
    unpaged(site, serve)
    site.connection |= {"errors": {"code": "error.code", "ok": [None], "reauth": [100]}, "retries": 1}
    site.connection["auth"] = {
        "type": "login",
        "request": {"path": "/login", "json": {"params": ["clerk"]}},
        "token": "{{ (REQUEST.json.params[0] ~ ':' ~ REPLY.result|join(':'))|base64 }}",
        "prefix": "Session",
    }
    assert (await outcome(site), len(sessions)) == (("complete", ""), 2)


@pytest.mark.parametrize("token", [{}, {"token": "data.token"}], ids=["a cookie", "a token"])
async def test_a_login_that_is_refused_inside_http_200_shows_the_reason_and_is_tried_once(site, web, token):
    web.routes["/login"] = lambda ask: {"success": False, "msg": "密码不正确", "salt": "hidden-1"}
    unpaged(site, lambda ask: {"items": []})
    site.connection |= {"auth": {"type": "login", "request": {"path": "/login"}} | token, "retries": 3}
    _, reason = await outcome(site)
    assert ("密码不正确" in reason, "hidden-1" in reason, len(web.asked)) == (True, False, 1)


@pytest.mark.parametrize(("content", "token"), [("", {"token": "header:X-Token"}), ("<p>welcome<br>", {})])
async def test_a_login_whose_reply_is_no_data_still_gives_its_session(site, web, content, token):
    web.routes["/login"] = lambda ask: Raw(content, headers={"X-Token": "T0KEN-1"})
    site.source(ListApi(list(ROWS)))
    site.connection["auth"] = {"type": "login", "request": {"path": "/login"}} | token
    assert await outcome(site) == ("complete", "")


async def test_a_secret_in_base64_is_sent_and_masked(site):
    site.variables["KEY"] = "hush-hush-77"
    strategy = unpaged(site, lambda ask: Raw(f"bad {ask['auth']}", 400))
    strategy["request"]["query"] = {"auth": "{{ 'me:${KEY}'|base64 }}"}
    _, reason = await outcome(site)
    assert site.web.asked[0]["auth"] == b64encode(b"me:hush-hush-77").decode()
    assert reason == "HTTP 400: bad bWU6***"


async def test_a_lookup_believes_an_error_to_mean_not_found_only_while_a_known_key_is_found(site):
    state = {"lapsed": False}

    def find(ask):
        if state["lapsed"]:
            return {"code": 401, "msg": "lapsed"}
        return {"code": 0, "items": ROWS[:1]} if ask["key"] == "K0000" else {"code": 3, "msg": "单据不存在"}

    site.web.routes["/find"] = find
    unpaged(site, None)["lookup"] = {"request": {"path": "/find", "query": {"key": "{{KEY}}"}}}
    context = site.engine.context()
    source = context.source("flows")
    found = [await look_up(context.config, "flows", source, key) for key in ("K0000", "X", "Y")]
    assert ([len(each.rows) for each in found], len(site.web.asked)) == ([1, 0, 0], 5)
    state["lapsed"] = True
    with pytest.raises(CallFailed, match="code 401, lapsed"):
        await look_up(context.config, "flows", source, "Z")
