"""The example's five vendors, fact by fact."""

import json

import pytest

from qsync_tui.connectors.vendors import hupun, jushuitan, kingdee_yxc
from qsync_tui.demo.system import instant_of, local_text, served
from qsync_tui.demo.vendors import CREDENTIALS
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.support.api import START

NOW = START + 12 * HOUR
PRESETS = {"hupun": "transfer_orders", "jushuitan": "skus", "kingdee": "materials", "okki": "sales_orders"}
PRESETS |= {"zhibang": "contracts"}


def from_preset(example, connection, **settings):
    return example.only(connection, **{"preset": PRESETS[connection], "window": {"start": "2026-05-03"}} | settings)


def test_hupun_signing_vector():
    fields = {"_app": "demo-app", "_t": "1767225600000", "bill_code": "调拨*1", "create_time": "2026-01-01 00:00:00"}
    assert hupun.signature("demo-secret", fields | {"page": "1", "limit": "200"}) == "82c8f08baa640774ea56534102e8bca4"


def test_jushuitan_signing_vector():
    fields = {"timestamp": "100", "app_key": "app", "charset": "utf-8"}
    assert jushuitan.signature("secret", fields) == "706427ca94e342781ac36d501151cb10"


def test_kingdee_signing_vectors():
    manual = "ZDljMTI3NGIyNTE1MTRkYzlkNjc1MDNhYjUzMzgzNWMyY2M4YTdjMzdmNmM3YTVlNDkxMTkzNjdiOTFjNzUyZQ=="
    assert kingdee_yxc.mac("abc123", "abc") == manual
    query = [("search", "螺 A"), ("page_size", "100"), ("page", "1")]
    text = kingdee_yxc.signed_text("GET", "/jdy/v2/bd/material", query, "1234567890", "1767225600000")
    expected = "YTI2ZDhlMGQzNWJkODY5YjdmNTg2MWQ1MTNhMDVhODBmOGVmMzMzZGE3NDQyYzE3OGEwNGQyNzBhYTMwMTZhOA=="
    assert kingdee_yxc.mac("demo-client-secret", text) == expected


@pytest.mark.parametrize("connection", PRESETS)
async def test_a_preset_pulls_everything_over_http_through_a_throttle_and_an_expired_token(example, connection):
    example.world.populate(Span(START - 8 * DAY, NOW - HOUR))
    system, calls = example.systems[connection], []

    def handle(request):
        calls.append(request)
        if len(calls) == 4:
            system.tokens.clear()
        if len(calls) == 7:
            system.throttle_next = 2
        return system.handle(request)

    with served(handle) as url:
        example.transport = None
        from_preset(example, connection)[0]["url"] = url
        assert (await example.pull())["status"] == "complete"
    assert len(await example.keys()) == len(system.book.between()) > 200
    assert system.throttled >= 2
    assert system.logins == (0 if connection == "hupun" else 2)


@pytest.mark.parametrize(
    ("connection", "variable", "words"),
    [
        ("hupun", "HUPUN_SECRET", "签名错误. Check the key and the secret"),
        ("jushuitan", "JUSHUITAN_SECRET", "Check the connection's auth: app_key, app_secret"),
        ("kingdee", "KINGDEE_CLIENT_SECRET", "Check the connection's auth: client_id, client_secret"),
        ("kingdee", "KINGDEE_INSTANCE", "no account book with a live authorisation fits auth.outer_instance_id"),
        ("okki", "OKKI_CLIENT_SECRET", "客户端认证失败"),
        ("zhibang", "ZHIBANG_PASSWORD", "密码错误. Check the connection's auth: user, password. Failed logins lock"),
    ],
)
async def test_a_wrong_credential_is_named_and_no_secret_is_shown(example, connection, variable, words):
    from_preset(example, connection)
    example.variables[variable] = "a-wrong-value"
    reason = await example.failure()
    assert words in reason
    assert not [secret for secret in ("a-wrong-value", *CREDENTIALS.values()) if secret in reason]


async def test_hupun_history_is_cut_to_ninety_days_with_an_alert(example):
    from_preset(example, "hupun", window={"start": "2026-01-01", "step": "30d"})
    example.world.add_transfer(NOW - 89 * DAY)
    await example.pull()
    assert (len(await example.keys()), await example.alerts()) == (1, [("expired", "flows")])


async def test_hupun_cuts_a_large_limit_and_says_how_long_to_wait(example):
    for minute in range(450):
        example.world.add_transfer(START + minute * MINUTE)
    from_preset(example, "hupun", paging={"size": 500, "max_size": 500})
    replies = [(200, json.dumps({"code": 801, "message": "限制调用 37 秒"}).encode())]
    example.meddle = lambda request, answer: replies.pop() if replies else answer()
    assert ((await example.pull())["status"], len(await example.keys())) == ("complete", 450)
    assert example.clock.time >= NOW + 37_000


@pytest.mark.parametrize("orders", [2, 3, 40])
async def test_hupun_orders_made_in_one_second_are_no_gap(example, orders):
    for _ in range(orders):
        example.world.add_transfer(START + HOUR)
    from_preset(example, "hupun")
    assert ((await example.pull())["status"], len(await example.keys())) == ("complete", orders)


@pytest.mark.parametrize(
    ("quirk", "value", "setting"),
    [("timestamp_unit", 1000, "options: {timestamp: seconds}"), ("filters_by_ms", True, "preset: transfer_orders_ms")],
)
async def test_the_probe_finds_which_way_a_hupun_server_reads_times(example, quirk, value, setting):
    example.world.add_transfer(START + HOUR)
    setattr(example.world.hupun, quirk, value)
    from_preset(example, "hupun")
    assert (await example.probe())[0][-1] == f"the server gives rows with {setting}; set that"


@pytest.mark.parametrize(("autoid", "expected"), [(7, ["B"]), (None, ["A", "B"])])
async def test_jushuitan_items_are_known_by_autoid_or_else_by_their_code(example, autoid, expected):
    sku, _ = example.world.add_material(START, sku_id="A", autoid=autoid)
    if autoid is None:
        del sku["autoid"]
    from_preset(example, "jushuitan")
    await example.pull()
    assert ["a field autoid" in problem for problem in (await example.probe())[0]] == [True] * (autoid is None)
    example.world.jushuitan.book.entries[0].disappears = 0
    example.world.jushuitan.book.add(NOW, sku | {"sku_id": "B", "modified": local_text(NOW)})
    example.clock.time += MINUTE
    await example.pull()
    assert await example.values("sku_id") == expected


@pytest.mark.parametrize("token", ["fetched", "handed", "handed with its expiry"])
async def test_jushuitans_token_is_refreshed_in_its_last_hours_and_serves_until_then(example, token):
    system = example.world.jushuitan
    connection, _ = from_preset(example, "jushuitan", window={"start": "2026-05-11"})
    if token != "fetched":
        system.hands_tokens, granted = True, system.grant()
        connection["auth"] |= {name: granted[name] for name in ("access_token", "refresh_token")}
    if token == "handed with its expiry":
        connection["auth"]["token_expires"] = local_text(NOW + 30 * DAY)
    for hours in (0, 20 * 24, 28 * 24, 30 * 24 - 5, 31 * 24):
        example.clock.time = NOW + hours * HOUR
        assert (await example.pull())["status"] == "complete"
        if hours == 28 * 24:
            await example.close()
    assert system.refreshes == [False] * (3 if token == "handed" else 1) + [True]
    assert system.logins == 2


@pytest.mark.parametrize(("expires", "words"), [("2026-05-01", "Authorise the app again"), ("soon", "is not a time")])
async def test_a_handed_token_that_has_expired_says_what_to_do(example, expires, words):
    auth = {"access_token": "lapsed-token", "refresh_token": "lapsed-too", "token_expires": expires}
    from_preset(example, "jushuitan")[0]["auth"] |= auth
    assert words in await example.failure()
    assert not [request for request in example.requests if "getInitToken" in request.path]


@pytest.mark.parametrize(("code", "words"), [(110, "public IP address"), (190, "Grant the app this API")])
async def test_jushuitans_refusals_say_what_to_do(example, code, words):
    example.world.jushuitan.barred = code
    from_preset(example, "jushuitan")
    assert words in await example.failure()


async def test_kingdee_stops_at_two_live_books_until_one_is_named(example):
    example.world.add_material(START)
    example.world.kingdee.accounts[0]["status"] = 1
    connection, _ = from_preset(example, "kingdee")
    assert "1001 试用, 1003 总公司. Set auth.account_id" in await example.failure()
    connection["auth"]["account_id"] = "1003"
    assert (await example.pull())["new"] == 1


async def test_a_hand_written_request_is_signed_too(example):
    example.world.add_material(NOW - HOUR)
    request = {"path": "/jdy/v2/bd/material", "query": {"search": "螺 A~*/", "page": "{{PAGE}}", "page_size": 100}}
    example.only("kingdee", request=request, response={"rows": "data.rows"}, key="id")
    assert (await example.pull())["new"] == 1


async def test_a_rationed_token_survives_a_restart_privately_unless_its_book_was_never_checked(example):
    from_preset(example, "kingdee")
    for _ in range(3):
        assert (await example.pull())["status"] == "complete"
        await example.close()
    (token,) = example.world.kingdee.tokens
    (saved,) = [path for path in example.folder.rglob("*") if path.is_file() and token.encode() in path.read_bytes()]
    assert (saved.suffix, saved.stat().st_mode & 0o777) == (".token", 0o600)

    saved.write_text(saved.read_text().replace('"router"', '"domain"'))
    assert ((await example.pull())["status"], example.world.kingdee.logins) == ("complete", 2)


@pytest.mark.parametrize("includes_last_day", [False, True])
async def test_okki_loses_no_order_however_it_reads_its_dates(example, includes_last_day):
    example.world.okki.includes_last_day = includes_last_day
    orders = [example.world.add_order(START + hour * HOUR)[0] for hour in range(-48, 30)]
    from_preset(example, "okki")
    for wait in (0, 11 * HOUR, 8 * HOUR):
        example.clock.time += wait
        assert (await example.pull())["status"] == "complete"
    assert await example.keys() == [str(order["order_id"]) for order in orders]


async def test_okkis_sweep_finds_a_change_that_moved_no_time(example):
    order, _ = example.world.add_order(START - 7 * DAY)
    from_preset(example, "okki", crontab="0 8 * * *")
    await example.pull()
    await example.tick()
    order["amount"] = "1.00"
    example.clock.time += DAY
    await example.tick()
    assert await example.values("amount") == ["1.00"]


async def test_the_probe_notices_a_list_of_deletions_that_holds_live_rows(example):
    example.world.add_order(START - 7 * DAY)
    example.world.okki.removed = example.world.okki.book
    from_preset(example, "okki")
    [problem], [note] = await example.probe()
    assert "it lists live ones" in problem and "update_time" in note


async def test_the_probe_notices_a_lower_cap_and_pages_that_dont_turn(example):
    def stuck(request, answer):
        status, content = answer()
        if "data" in (body := json.loads(content)):
            body["data"]["list"] = example.world.okki.book.between()[: min(int(request.query["count"]), 10)]
        return status, json.dumps(body).encode() if body.get("data", {}).get("count") else content

    for _ in range(12):
        example.world.add_order(START - 7 * DAY)
    example.meddle = stuck
    from_preset(example, "okki")
    size, paging = (await example.probe())[0]
    assert size.endswith("set paging: {size: 10, max_size: 10}") and "the next page brings other rows" in paging


async def test_a_failed_zhibang_login_is_never_retried_by_a_schedule_or_a_probe(example):
    connection, _ = from_preset(example, "zhibang", crontab="* * * * *")
    connection["auth"]["password"] = "wrong"
    for _ in range(4):
        await example.tick()
        example.clock.time += MINUTE
    assert example.world.zhibang.failed_logins == 1
    await example.probe()
    assert example.world.zhibang.failed_logins == 2


@pytest.mark.parametrize("preset", ["contracts", "contracts_entered"])
async def test_zhibang_contracts_arrive_however_they_are_dated(example, preset):
    example.world.add_order(START, order_no="A")
    from_preset(example, "zhibang", preset=preset)
    await example.pull()
    for number, signed in ("B", "2025-01-01"), ("C", "2026-09-01"):
        example.world.add_order(NOW, order_no=number, account_date=signed)
    example.clock.time += MINUTE
    assert (await example.pull())["status"] == "complete"
    assert await example.values("htid") == ["A", "B", "C"]
    assert all("\t" in title for title in await example.values("title"))


async def test_an_old_zhibang_contract_that_is_edited_or_deleted_shows_at_the_next_pull(example):
    contracts = [example.world.add_order(START - days * DAY, {"moneyall": "5.00"})[1] for days in (300, 200, 100)]
    from_preset(example, "zhibang")
    await example.pull()
    contracts[1]["moneyall"], example.world.zhibang.book.entries[0].disappears = "6.00", 0
    await example.pull()
    assert await example.values("moneyall") == ["5.00", "6.00"]


async def test_zhibangs_v3_takes_the_session_as_a_header_and_logs_in_again(example):
    request = {"path": "/webapi/v3/orgs/dept/list", "json": {"page_index": "{{PAGE}}", "page_size": "{{PAGE_SIZE}}"}}
    example.only("zhibang", request=request, response={"rows": "Rows", "columns": "Cols"}, key="id")
    for _ in range(2):
        assert (await example.pull())["status"] == "complete"
        example.world.zhibang.tokens.clear()
    assert (await example.keys(), example.world.zhibang.logins) == (["1", "2", "3"], 2)
    assert "session" not in example.requests[-1].json


async def test_an_older_zhibang_site_with_its_own_columns(example):
    zhibang = example.world.zhibang
    zhibang.content_type, zhibang.columns = "application/zsml", ("ord", "htid", "dateQD")
    zhibang.book.add(instant_of("2026-05-05"), {"ord": 1, "htid": "A", "dateQD": "2026-05-05"})
    connection, _ = from_preset(example, "zhibang", required=["amount"])
    connection["options"] = {"content_type": "zsml"}
    [problem], notes = await example.probe()
    assert "a field moneyall" in problem and "strategies.flows.required names the field amount" in notes[0]
