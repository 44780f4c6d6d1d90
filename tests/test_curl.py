"""A pasted curl command becomes a strategy, and the probe finishes it."""

import json
import shlex
from zoneinfo import ZoneInfo

import pytest

from qsync_tui.basics.errors import UsageError
from qsync_tui.grammars.times import DAY, HOUR, iso
from tests.support.api import START, Ask, ListApi, Raw, rows_over
from tests.support.site import codes

ROWS = rows_over(130, span=2 * DAY)
RANGE = f"from={START}&to={START + DAY}"


def renamed(api, **names):
    """The API under other names for its parameters, with `data` as JSON inside one."""

    def route(ask):
        given = ask | json.loads(ask.get("data", "{}"))
        return api(Ask({names.get(name, name): value for name, value in given.items()}))

    return route


def from_zero(api):
    return lambda ask: api(Ask(ask, page=int(ask["page"]) + 1))


def with_cursor(api):
    def route(ask):
        data = api(Ask(ask, offset=ask.get("cursor", "c0")[1:]))["data"]
        return {"items": data["items"], "next_cursor": data["next"] and f"c{data['next']}"}

    return route


def counting_its_page(api):
    def route(ask):
        items = api(ask)["data"]["items"]
        return {"count": len(items), "items": items}

    return route


def by_twenty(api):
    return lambda ask: api(Ask(ask, size=20))


def without_empty_lists(api):
    return lambda ask: (
        reply if (reply := api(ask))["data"]["items"] else {"code": 0, "data": {"total": reply["data"]["total"]}}
    )


SHAPES = {
    "page in JSON": (ListApi, f"""-d '{{"from": {START}, "to": "{START + DAY}", "page": "3", "size": 10}}'""", {}),
    "page from 0": (lambda rows: from_zero(ListApi(rows)), f"-Gd '{RANGE}&page=1&size=20'", {"first": "0"}),
    "offset": (ListApi, f"-Gd '{RANGE}&offset=40&size=20'", {}),
    "a page called offset": (
        lambda rows: renamed(ListApi(rows), offset="page"),
        f"-Gd '{RANGE}&offset=1&size=20'",
        {},
    ),
    "a limit on the size": (lambda rows: ListApi(rows, cap=25), f"-Gd '{RANGE}&page=1&size=50'", {"size": "25"}),
    "a cursor": (lambda rows: with_cursor(ListApi(rows)), f"-Gd '{RANGE}&size=20&cursor=c40'", {}),
    "a cursor that wasn't pasted": (lambda rows: with_cursor(ListApi(rows)), f"-Gd '{RANGE}&size=20'", {}),
    "a page that wasn't pasted": (lambda rows: by_twenty(ListApi(rows)), f"-Gd '{RANGE}'", {}),
    "a count of the page": (lambda rows: counting_its_page(ListApi(rows)), f"-Gd '{RANGE}&page=1&size=20'", {}),
    "no empty lists": (lambda rows: without_empty_lists(ListApi(rows)), f"-Gd '{RANGE}&page=1&size=20'", {}),
    "local times in a form": (
        lambda rows: renamed(ListApi(rows), beginTime="from", endTime="to", pageNo="page", pageSize="size"),
        "--data-urlencode 'beginTime=2026-05-11 00:00:00' -d 'endTime=2026-05-11+23:59:59&pageNo=1&pageSize=20'",
        {},
    ),
    "times in UTC": (ListApi, "-Gd 'from=2026-05-10T16:00:00.000Z&to=2026-05-11T16:00:00.000Z&page=1&size=9'", {}),
    "a server in UTC": (
        lambda rows: ListApi(rows, zone=ZoneInfo("UTC")),
        "-Gd 'from=2026-05-10+00:00&to=2026-05-12+00:00&page=1&size=20'",
        {},
    ),
    "JSON inside a form": (
        lambda rows: renamed(ListApi(rows)),
        """--data-urlencode 'data={"from": "2026-05-11", "to": "2026-05-12", "page": 1, "size": 20}'""",
        {},
    ),
    "no times": (ListApi, "-Gd 'page=1&size=20'", {}),
}


@pytest.mark.parametrize("shape", SHAPES)
async def test_a_pasted_command_is_pulled_whole_with_no_editing(newcomer, web, shape):
    api, options, paging = SHAPES[shape]
    web.routes["/flows"] = api(ROWS)
    newcomer.init(curl=f"curl {web.url}/flows {options}")
    strategy = await newcomer.finish()
    assert await newcomer.keys() == codes(ROWS)
    assert (strategy["key"], strategy["time"]) == ("code", "at")
    assert paging.items() <= strategy.get("paging", {}).items()
    assert (await newcomer.probe()).settings == {}


async def test_the_time_is_the_field_that_the_server_filters_on(newcomer, web):
    zone = ZoneInfo("Asia/Shanghai")
    rows = [{"rowNo": n, "made": iso(row["at"] - n % 2 * HOUR, zone), **row} for n, row in enumerate(ROWS[20:])]
    web.routes["/flows"] = ListApi(rows)
    newcomer.init(curl=f"curl '{web.url}/flows?{RANGE}&page=1&size=20&status=1'")
    strategy = await newcomer.finish()
    assert (strategy["key"], strategy["time"]) == ("code", "at")
    assert newcomer.written["connections"]["flows"]["errors"] == {"code": "code", "ok": ["0"]}
    assert {ask["status"] for ask in web.asked} == {"1"}


async def test_lines_of_an_order_get_a_key_of_two_fields(newcomer, web):
    rows = [
        {"orderNo": f"O{n // 3}", "lineNo": n % 3, "at": row["at"], "amount": row["amount"]}
        for n, row in enumerate(ROWS)
    ]
    web.routes["/flows"] = ListApi(rows)
    newcomer.init(curl=f"curl '{web.url}/flows?{RANGE}&page=1&size=20'")
    assert (await newcomer.finish())["key"] == ["orderNo", "lineNo"]


async def test_without_write_the_config_is_left_alone(newcomer, web):
    web.routes["/flows"] = ListApi(ROWS)
    newcomer.init(curl=f"curl '{web.url}/flows?{RANGE}&page=1&size=20'")
    before = newcomer.path.read_bytes()
    assert web.asked == []
    report = await newcomer.probe(write=False)
    assert report.settings["strategies"]["flows"]["response"] == {"rows": "data.items", "total": "data.total"}
    assert newcomer.path.read_bytes() == before


async def test_a_refused_login_is_not_tried_with_other_times(newcomer, web):
    web.routes["/flows"] = lambda ask: Raw("no", 401)
    newcomer.init(curl=f"curl '{web.url}/flows?{RANGE}&page=1&size=20' -u li:wrong-one")
    report = await newcomer.probe()
    assert (report.settings, len(report.problems)) == ({}, 1)
    assert len(web.asked) <= 2


async def test_secrets_reach_the_server_and_dot_env_and_nothing_else(newcomer, web):
    secrets = ["b'e\\ar#er $1", "sid=c00kie; x=y", "custom-value", "in-query", "in-body", "a1b2c3d4e5f6a7b8c9d0e1f2"]
    web.routes[f"/{secrets[5]}/flows"] = ListApi(ROWS)
    body = json.dumps({"page": 1, "size": 50, "login": {"password": secrets[4]}})
    words = ["curl", f"{web.url}/{secrets[5]}/flows?access_token={secrets[3]}", "-b", secrets[1], "-d", body]
    words += ["-H", f"authorization: Bearer {secrets[0]}", "-H", f"X-Acme: {secrets[2]}", "-H", "If-None-Match: 1"]
    added = newcomer.init(curl=shlex.join(words))
    report = await newcomer.probe()
    assert sorted(newcomer.saved_variables.values()) == sorted(secrets)
    assert (newcomer.folder / ".env").stat().st_mode & 0o777 == 0o600
    assert not [each for each in secrets if each in f"{added}{report}{newcomer.path.read_text()}"]
    ask = web.asked[-1]
    sent = [ask.headers[name] for name in ("Authorization", "Cookie", "X-Acme", "If-None-Match")]
    assert sent == [f"Bearer {secrets[0]}", *secrets[1:3], None]
    assert (ask["access_token"], ask["login"]) == (secrets[3], {"password": secrets[4]})


async def test_pasted_text_is_sent_as_it_is(newcomer, web):
    web.routes["/flows"] = ListApi(ROWS)
    values = {
        "a": "{{ 1 + 1 }} {% x",
        "b": "${HOME}",
        "c": "010",
        "d": "no",
        "e": "它's: #1",
        "f": None,
        "g": [],
        "h": "7",
    }
    text = json.dumps(values, ensure_ascii=False)[:-1].replace("'", "\\'")
    newcomer.variables["WHO"] = "li"
    newcomer.init(
        curl=f"""curl '{web.url}/flows' \\\n  -H "X-Who: $WHO" \\\r\n  --data-raw $'{text}, "i": 1.10}}' --compressed"""
    )
    await newcomer.probe()
    assert json.loads(web.asked[0].body) == values | {"i": 1.1}
    assert (web.asked[0].body.endswith("1.10}"), web.asked[0].headers["X-Who"]) == (True, "li")


def test_a_second_read_of_a_system_joins_the_config_and_its_connection(newcomer):
    mine = "timezone: UTC   # ours\n\nstrategies:\n    old: {file: a.csv}  # keep\n"
    newcomer.path.write_text(mine)
    (newcomer.folder / ".env").write_text("FLOWS_TOKEN=another")
    for name in ("flows", "docs"):
        newcomer.init(name, curl=f"curl https://erp.test/{name} -H 'Authorization: Bearer t0ken'")
    assert newcomer.path.read_text().startswith(mine)
    assert [each.get("connection") for each in newcomer.written["strategies"].values()] == [None, "flows", "flows"]
    assert newcomer.saved_variables == {"FLOWS_TOKEN": "another", "FLOWS_TOKEN_2": "t0ken"}
    with pytest.raises(UsageError, match="called docs already"):
        newcomer.init("docs", curl="curl https://erp.test/docs")


@pytest.mark.parametrize(
    ("address", "expected", "window"),
    [
        ("day=2026-05-11", "{{LAST_SYNC_TIME|date}}", {"start": "2026-05-11", "period": "day"}),
        ("period=202605", "{{LAST_SYNC_TIME|strftime('%Y%m')}}", {"start": "2026-05-01", "period": "month"}),
        ("since=2026-05-11T08:00:00+08:00", "{{LAST_SYNC_TIME|iso}}", {"start": "2026-05-11"}),
        ("since=2026-05-11", "2026-05-11", None),
        ("customer=1778428800", "1778428800", None),
        (
            "$filter=made ge 2026-05-11 and made lt 2026-05-12",
            "made ge {{LAST_SYNC_TIME|date}} and made lt {{CURRENT_TIME|date}}",
            {"start": "2026-05-11"},
        ),
    ],
)
def test_times_in_other_forms(newcomer, address, expected, window):
    newcomer.init(curl=f"curl 'https://erp.test/flows?{address}'")
    strategy = newcomer.written["strategies"]["flows"]
    assert (list(strategy["request"]["query"].values()), strategy.get("window")) == ([expected], window)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("wget https://erp.test/a", "starts with curl"),
        ("curl 'https://erp.test/a", "quote"),
        ('curl ^"https://erp.test/a^"', "Windows"),
        ("curl https://erp.test/a; touch made", "only a shell"),
        ('curl "https://erp.test/$(touch made)"', "only a shell"),
        ("curl https://erp.test/a -d @body.json", "local file"),
        ("curl https://erp.test/a --data-urlencode a@body.txt", "local file"),
        ("curl https://erp.test/a -H @headers", "local file"),
        ("curl https://erp.test/a -b jar.txt", "local file"),
        ("curl -K options", "local file"),
        ("curl file:///books.csv", "local file"),
        ("curl https://erp.test/a -F a=@b", "multipart"),
        ("curl https://erp.test/a -X DELETE", "a write"),
        ("curl https://erp.test/order/saveOrder -d '{}'", "a write"),
        ("curl https://erp.test/a -d '{s3cret'", "valid JSON"),
        ("curl https://erp.test/a --aws-sigv4=s3cret", "--aws-sigv4,"),
        ("curl https://erp.test/a -H", "lacks its value"),
        ("curl -H 'Token: s3cret'", "one address"),
        ("curl ftp://erp.test/a", "http://"),
    ],
)
def test_a_command_that_is_no_plain_read_is_refused_with_the_cause(newcomer, command, cause):
    with pytest.raises(UsageError) as refusal:
        newcomer.init(curl=command)
    assert cause in str(refusal.value)
    assert "s3cret" not in str(refusal.value)
    assert list(newcomer.folder.iterdir()) == []
