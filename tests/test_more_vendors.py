"""Galaxy, Wangdiantong and YonSuite by their presets; Feishu Bitable and Guanyi just as the manual gives them."""

import json
import re
from contextlib import nullcontext
from pathlib import Path

import pytest
import yaml

from qsync_tui.config.qeasy.translation import translate
from qsync_tui.connectors import registry
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed
from qsync_tui.connectors.vendors import kingdee_galaxy, wangdiantong, wangdiantong_flagship, yonsuite
from qsync_tui.demo.system import local_text, reply
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, SECOND
from tests.support.api import START
from tests.support.vendors import bitable, galaxy, guanyi
from tests.support.vendors import yonsuite as yon
from tests.support.vendors.wangdiantong import Enterprise, Flagship

MANUAL = (Path(__file__).parent.parent / "docs/vendors.md").read_text("utf-8")
TODAY = {"start": "2026-05-11"}
EDITIONS = {"wangdiantong": Enterprise, "wangdiantong_flagship": Flagship}


def block(language, words):
    return next(each for each in re.findall(rf"(?s)```{language}\n(.*?)```", MANUAL) if words in each)


def upset(example, system, at=3):
    """Throttles the system and loses its session, a few requests from now."""
    first = len(example.requests)

    def meddle(request, answer):
        if len(example.requests) == first + at:
            system.throttle_next = 2
        if len(example.requests) == first + at + 3:
            system.tokens.clear()
        return answer()

    example.meddle = meddle


def dialect(example, kind, auth, **options):
    example.only("it", settings={"vendor": kind.name, "auth": auth, "options": options}, request={"path": "/"})
    example.save()
    return kind(registry.read_config(example.path).settings.connections["it"], auth, example.clock, lambda secret: None)


async def test_galaxy_signing_vectors(example):
    login = kingdee_galaxy.login_signature("demo-acct", "demo-user", "demo-app", "1767225600", "demo-secret")
    assert login == "b9a1578c8d44becf5fdaf9a9a4caef080399708706f8cc8ca8411061247857f3"
    assert kingdee_galaxy.gateway_key("abcdefghijklmnopqrstuvwxyz012345") == "WYcoTZ4Ssw5GrEganogagp4B8l5U7BoK"
    signed = dialect(example, kingdee_galaxy.VENDOR, galaxy.AUTH).sign(Call("POST", "/a"), None)
    expected = "MDgyNmI3NmViYjBjOGRiNGIzMmUxODFmMzRhYTY3MGRhMDhjZjQxNzUxODQ2ZDJiZjYxOWQxMTYwZTI4MTU2ZQ=="
    assert signed.headers["X-Kd-Signature"] == expected


def test_wangdiantong_signing_vectors():
    fields = {"appkey": "test2-xx", "start_time": "2016-08-01 12:00:00", "end_time": "2016-08-01 13:00:00"}
    fields |= {"page_no": "0", "page_size": "40", "sid": "test2", "timestamp": "1470042310"}
    assert wangdiantong.signature("12345", fields) == "ad4e6fe037ea6e3ba4768317be9d1309"
    query = {"key": "demo-key", "method": "m", "salt": "demo-salt", "sid": "demo", "timestamp": "441878400", "v": "1.0"}
    body = '[{"start_time":"2026-01-01 00:00:00"}]'
    assert wangdiantong_flagship.signature("demo-secret", query, body) == "08d462fc8c4762d5eb8c12625572be94"


def test_yonsuite_signing_vector():
    assert (
        yonsuite.signature("demo-secret", "demo-app", 1767225600000) == "ZA1Zql4EYLduisajynu7+HxtW58eO6kQJxAHQV6K50U="
    )


def with_galaxy(example, count=30, **strategy):
    system = galaxy.Galaxy(example.clock)
    for n in range(count):
        row = {"FID": 100 + n, "FBillNo": f"XS{n:03d}", "FCustId.FNumber": "007", "F_OWN_AMOUNT": "0.10"}
        system.book.add(time := START + n * MINUTE, row | {"FModifyDate": local_text(time).replace(" ", "T") + ".123"})
    settings = {"vendor": "kingdee_galaxy", "url": "http://galaxy.test/k3cloud", "auth": dict(galaxy.AUTH)}
    strategy = strategy or {"preset": "sales_orders", "window": TODAY, "paging": {"size": 7}}
    return system, *example.only("galaxy", system, settings, **strategy)


@pytest.mark.parametrize(("login", "logins"), [("secret", 2), ("sign", 2), ("each_call", 0)])
async def test_galaxy_is_read_through_errors_that_come_as_rows(example, login, logins):
    system, connection, _ = with_galaxy(example)
    connection["options"] = {"login": login}
    upset(example, system)
    assert (await example.pull())["status"] == "complete"
    assert await example.keys() == [str(100 + n) for n in range(30)]
    assert (set(await example.values("FCustId.FNumber")), system.throttled, system.logins) == ({"007"}, 2, logins)


async def test_galaxys_columns_are_asked_for_as_listed_and_a_new_one_is_read_again(example):
    *_, strategy = with_galaxy(example, 3)
    await example.pull()
    example.clock.time += DAY
    strategy["response"] = yaml.safe_load(block("yaml", "kingdee_galaxy"))["strategies"]["galaxy_orders"]["response"]
    await example.pull()
    assert await example.values("F_OWN_AMOUNT") == ["0.10"] * 3


@pytest.mark.parametrize(
    ("connection", "strategy", "words"),
    [
        ({}, {"response": {"columns": ["FID", "FNope"]}}, "FNope的字段不存在. Check response.columns"),
        ({}, {"request": {"json": {"data": {"FieldKeys": "FID"}}}}, "response.columns doesn't name each column"),
        ({}, {"paging": {"size": 5000, "max_size": 10000}}, "response_error: Limit"),
        ({"auth": galaxy.AUTH | {"app_secret": "a-wrong-one"}}, {}, "第三方应用验证失败. Check the connection's auth"),
        ({"auth": galaxy.AUTH | {"app_id": "short"}, "options": {"login": "each_call"}}, {}, "auth.app_id doesn't end"),
    ],
)
async def test_galaxys_errors_are_never_staged_as_rows(example, connection, strategy, words):
    _, its_connection, its_strategy = with_galaxy(example, 3)
    its_connection |= connection
    its_strategy |= strategy
    assert (words in await example.failure(), await example.keys()) == (True, [])


async def test_a_galaxy_query_imported_from_qeasy_runs(example):
    def items(**values):
        return [{"field": field, "type": "string", "value": value} for field, value in values.items()]

    others = items(Limit="{{PAGINATION_PAGE_SIZE}}", StartRow="{{PAGINATION_START_ROW}}", FieldKeys="{{MAIN_REQUEST}}")
    others += items(FormId="SAL_SaleOrder", FilterString="FModifyDate>='{{LAST_SYNC_TIME|dateTime}}'")
    metadata = {"api": "executeBillQuery", "type": "QUERY", "id": "id", "pagination": {"pageSize": 7}}
    metadata |= {"request": items(id="FID", customer="FCustId.FNumber"), "otherRequest": others}
    strategy = translate([json.dumps(metadata)], "flows", "galaxy").config["strategies"]["flows"]
    del strategy["connection"]
    with_galaxy(example, **strategy | {"window": TODAY})
    assert ((await example.pull())["status"], await example.values("customer")) == ("complete", ["007"] * 30)


def with_wangdiantong(example, vendor, count):
    system = EDITIONS[vendor](example.clock)
    for n in range(count):
        time = START + 9 * HOUR + n * 20 * SECOND
        system.book.add(time, {"trade_id": 1000 + n, "trade_no": f"JY{n}", "modified": local_text(time)})
    settings = {"vendor": vendor, "auth": dict(system.AUTH)}
    return system, *example.only("wdt", system, settings, preset="orders", window={"start": "2026-05-11 09:00"})


@pytest.mark.parametrize("vendor", EDITIONS)
async def test_wangdiantong_is_read_by_the_hour_from_page_0_and_an_archived_order_stays(example, vendor):
    system, *_ = with_wangdiantong(example, vendor, 400)
    upset(example, system)
    assert ((await example.pull())["status"], len(await example.keys())) == ("complete", 400)
    system.archive.entries, system.book.entries = system.book.entries[:300], system.book.entries[300:]
    pulled = await example.pull(ranges=[(START + 9 * HOUR, example.clock.now())])
    assert (pulled["status"], pulled["deleted"], len(await example.keys())) == ("complete", 0, 400)
    problems, notes = await example.probe()
    assert problems == [] and "Taobao" in notes[0]


async def test_the_probe_finds_how_wangdiantong_counts_chinese_and_an_archive_that_is_barred(example):
    system, connection, strategy = with_wangdiantong(example, "wangdiantong", 3)
    system.length, strategy["request"] = lambda text: len(text.encode()), {"form": {"shop_no": "旗舰店"}}
    assert "options: {lengths: bytes}; set that" in (await example.probe())[0][-1]
    connection["options"] = {"lengths": "bytes"}
    example.meddle = lambda request, answer: (
        reply({"code": 9, "message": "无权限"}) if "his_" in request.path else answer()
    )
    [problem], _ = await example.probe()
    assert "/his_trade_query.php" in problem and "无权限" in problem


@pytest.mark.parametrize(
    ("secret", "words"), [("demo-secret", "secret:salt"), ("wrong-one:demo-salt", "签名错误. Check")]
)
async def test_a_flagship_refusal_is_not_taken_for_throttling(example, secret, words):
    _, connection, strategy = with_wangdiantong(example, "wangdiantong_flagship", 0)
    connection["auth"]["app_secret"], strategy["window"] = secret, {"start": "2026-05-11 11:30"}
    assert words in await example.failure()
    assert len(example.requests) <= 2


def with_yonsuite(example):
    system = yon.YonSuite(example.clock)
    for n in range(12):
        row = {"id": 2**60 + n, "code": f"UO{n}", "payMoney": "1.10", "vouchdate": "2026-05-11"}
        system.book.add(time := START + n * MINUTE, row | {"pubts": local_text(time)})
    settings = {"vendor": "yonsuite", "auth": dict(yon.AUTH)}
    return system, *example.only("yonsuite", system, settings, preset="sales_orders", window=TODAY, paging={"size": 5})


async def test_yonsuite_finds_its_hosts_and_keeps_long_ids(example):
    system, *_ = with_yonsuite(example)
    for _ in range(2):  # a lost token shows as plain text, and then as a code
        upset(example, system)
        assert (await example.pull(ranges=[(START, START + HOUR)]))["status"] == "complete"
    assert (await example.keys(), system.logins, system.throttled) == ([str(2**60 + n) for n in range(12)], 3, 4)
    assert not [text for (text,) in await example.sql("select request from page_log") if "access_token" in text]


async def test_yonsuites_credentials_follow_to_no_strange_host_until_it_is_configured(example):
    system, connection, _ = with_yonsuite(example)
    system.host = "http://elsewhere.test"
    assert "another host for this tenant" in await example.failure()
    connection["url"] += "/iuap-api-gateway"
    connection["auth"]["token_url"] = "http://yonsuite.test/iuap-api-auth"
    assert (await example.pull())["new"] == 12


async def test_yonsuites_code_0_fails_and_an_ignored_filter_shows_in_the_probe(example):
    system, *_ = with_yonsuite(example)
    system.filters = False
    assert "ignores the time parameters" in (await example.probe())[0][0]
    example.meddle = lambda request, answer: reply({"code": 0, "data": {}}) if "list" in request.path else answer()
    assert "error 0" in await example.failure()


SAVED = {"Result": {"ResponseStatus": {"IsSuccess": True, "SuccessEntitys": [{"Id": 1}]}}}


@pytest.mark.parametrize(
    ("vendor", "answer", "refusal"),
    [
        (kingdee_galaxy, SAVED, None),
        (kingdee_galaxy, galaxy.status(11, "校验失败"), "error 11: 校验失败"),
        (kingdee_galaxy, [], "no Result.ResponseStatus"),
        (wangdiantong_flagship, {"status": 0, "data": {"error_list": [], "new_count": 1}}, None),
        (wangdiantong_flagship, {"status": 0, "data": {"error_list": [{"no": "1", "error": "无货品"}]}}, "无货品"),
        (yonsuite, {"code": 100004, "data": {"id": 5}}, None),
        (yonsuite, {"code": 200, "data": {"failCount": 1}}, "failCount"),
        (yonsuite, {"code": 202}, "error 202"),
    ],
)
async def test_a_write_is_judged_by_the_rows_own_result(example, vendor, answer, refusal):
    it = dialect(example, vendor.VENDOR, dict.fromkeys(vendor.VENDOR.credentials, "any"))
    with pytest.raises(CallFailed, match=refusal) if refusal else nullcontext():
        it.check(body := Body(reply(answer)[1]))
        it.check_write(body)


async def test_feishu_bitable_needs_only_the_manuals_config(example):
    config, system = yaml.safe_load(block("yaml", "open.feishu.cn")), bitable.Bitable(example.clock)
    for n in range(1100):
        pieces = [{"type": "text", "text": "00"}, {"type": "text", "text": str(n)}]
        system.book.add(START, {"record_id": f"rec{n}", "fields": {"单号": pieces, "金额": 1.5} if n else {}})
    strategy = {name: value for name, value in config["strategies"]["bitable"].items() if name != "connection"}
    example.only("feishu", system, config["connections"]["feishu"] | {"url": "http://feishu.test"}, **strategy)
    example.variables |= bitable.VARIABLES
    upset(example, system)
    assert ((await example.pull())["status"], system.logins) == ("complete", 2)
    assert await example.values("order_no") == sorted(["", *(f"00{n}" for n in range(1, 1100))])

    system.may_see_rows = False
    assert ((await example.pull())["status"], len(await example.keys())) == ("gap", 1100)


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """The manual's example, installed as a package of its own."""
    (package := tmp_path / "plug-in/qsync_guanyi-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: qsync-guanyi\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[qsync.vendors]\nguanyi = qsync_guanyi:VENDOR\n")
    (package.parent / "qsync_guanyi.py").write_text(block("python", "class Guanyi"), "utf-8")
    monkeypatch.syspath_prepend(package.parent)
    registry.dialects.cache_clear()
    yield registry.dialects()["guanyi"]
    registry.dialects.cache_clear()


async def test_guanyi_signing_vector(example, plug_in):
    signed = dialect(example, plug_in, guanyi.AUTH).sign(Call("POST", "", json={"method": "gy.erp.shop.get"}), None)
    assert signed.json["sign"] == "004A70CD76C18098A59E3E112D65AFE1"


async def test_the_manuals_plug_in_reads_guanyi_and_its_archive(example, plug_in):
    system = guanyi.Guanyi(example.clock)
    for n in range(250):
        time = START - DAY + n * 8 * MINUTE
        system.book.add(time, {"code": f"SO{n}", "createtime": local_text(time), "cancle": n % 9 == 0})
    settings = {"vendor": "guanyi", "auth": dict(guanyi.AUTH)}
    strategy = {"preset": "orders", "window": {"start": "2026-05-10"}, "request": {"json": {"shop_code": "旗舰店"}}}
    connection, _ = example.only("guanyi", system, settings, **strategy)
    assert (await example.pull())["new"] == 250
    system.archive.entries, system.book.entries = system.book.entries[:150], system.book.entries[150:]
    pulled = await example.pull(ranges=[(START - DAY, example.clock.now())])
    assert (pulled["status"], pulled["deleted"], len(await example.keys())) == ("complete", 0, 250)
    connection["auth"]["secret"] = "a-wrong-one"
    assert "error 25: 签名错误. Check the key" in await example.failure()
