import pytest

from qsync_tui.connectors import registry
from qsync_tui.connectors.dialect import Vendor
from qsync_tui.connectors.vendors import hupun, jushuitan, kingdee_yxc
from qsync_tui.demo.faults import plant_faults
from qsync_tui.demo.system import local_text, served
from qsync_tui.errors import UsageError
from qsync_tui.spans import Span
from qsync_tui.times import DAY, HOUR, MINUTE, SECOND
from tests.simulations.month import ExampleSite
from tests.support.api import START, ListApi
from tests.support.site import findings

NOW = START + 12 * HOUR


@pytest.fixture
async def example(tmp_path):
    site = ExampleSite(tmp_path, NOW, history=8 * DAY)
    yield site
    await site.close()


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


@pytest.mark.parametrize(
    ("connection", "preset"),
    [
        ("hupun", "transfer_orders"),
        ("jushuitan", "skus"),
        ("kingdee", "materials"),
        ("okki", "sales_orders"),
        ("zhibang", "contracts"),
    ],
)
async def test_a_preset_pulls_everything_through_a_throttle_and_an_expired_token(example, connection, preset):
    example.world.populate(Span(START - 8 * DAY, NOW - HOUR))
    system, calls = example.world.systems[connection], []

    def handle(request):
        calls.append(request)
        if len(calls) == 4:
            system.tokens.clear()
        if len(calls) == 7:
            system.throttle_next = 2
        return system.handle(request)

    with served(handle) as url:
        example.transport = None
        settings = example.config["connections"][connection] | {"url": url}
        strategy = {"connection": "it", "preset": preset, "window": {"start": "2026-05-03"}}
        example.config = {
            "timezone": "Asia/Shanghai",
            "connections": {"it": settings},
            "strategies": {"flows": strategy},
        }
        assert (await example.pull())["status"] == "complete"
    assert len(await example.keys()) == len(system.book.between()) > 200
    assert system.throttled >= 2
    assert system.logins == (0 if connection == "hupun" else 2)


async def test_a_hand_written_request_is_signed_too(example):
    example.world.add_material(NOW - HOUR)
    request = {"path": "/jdy/v2/bd/material", "query": {"search": "螺 A~*/", "page": "{{PAGE}}", "page_size": 100}}
    example.config["strategies"]["flows"] = {
        "connection": "kingdee",
        "request": request,
        "response": {"rows": "data.rows"},
        "key": "id",
    }
    assert (await example.pull())["new"] == 1


async def test_a_rationed_token_survives_a_restart_privately_and_outside_the_database(example):
    for _ in range(3):
        assert (await example.pull("kingdee_items"))["status"] == "complete"
        await example.close()
    (token,) = example.world.kingdee.tokens
    (saved,) = [path for path in example.folder.rglob("*") if path.is_file() and token.encode() in path.read_bytes()]
    assert (saved.suffix, saved.stat().st_mode & 0o777) == (".token", 0o600)


async def test_a_failed_zhibang_login_is_never_retried_by_itself(example):
    example.variables["ZHIBANG_PASSWORD"] = "wrong"
    example.config["strategies"]["contracts"]["window"]["step"] = "1d"
    assert "login failed: error 1: 密码错误" in (await example.pull("contracts"))["gaps"][-1]["reason"]
    assert example.world.zhibang.failed_logins == 1


async def test_hupun_history_is_cut_to_ninety_days_with_an_alert(example):
    example.config["strategies"]["transfers"]["window"] |= {"start": "2026-01-01", "step": "30d"}
    example.world.add_transfer(NOW - 89 * DAY)
    await example.pull("transfers")
    assert (len(await example.keys("transfers")), await example.alerts()) == (1, [("expired", "transfers")])


async def test_hupun_cuts_a_large_limit_and_repeats_orders_at_page_edges(example):
    for second in range(450):
        example.world.add_transfer(START + second * MINUTE)
    example.config["strategies"]["transfers"]["paging"] = {"size": 500, "max_size": 500}
    assert (await example.pull("transfers"))["status"] == "complete"
    assert len(await example.keys("transfers")) == 450
    assert (await example.status("transfers"))["duplicate_rate"] > 0


@pytest.mark.parametrize("orders", [2, 3, 40])
async def test_hupun_orders_made_in_one_second_are_no_gap(example, orders):
    for _ in range(orders):
        example.world.add_transfer(START + HOUR)
    assert (await example.pull("transfers"))["status"] == "complete"
    assert len(await example.keys("transfers")) == orders


async def test_a_contract_without_a_time_is_extra_only_once_the_orders_were_read_after_it(example):
    async def verdict_after(strategy):
        example.clock.time += 3 * HOUR
        await example.pull(strategy)
        report = await example.call("reconcile", name="order")
        return report["verdict"], [cause for *_, cause in findings(report)]

    example.world.add_order(START + HOUR)
    await example.pull("sales_orders")
    example.world.add_order(NOW + HOUR)
    example.world.add_order(NOW + HOUR)
    example.world.okki.book.entries.pop()
    assert await verdict_after("contracts") == ("inconclusive", ["source_gap", "source_gap"])
    assert await verdict_after("sales_orders") == ("fail", ["unknown"])


@pytest.mark.parametrize(("name", "size"), [("transfers", 201), ("sales_orders", 500), ("ledger", 1001)])
async def test_a_size_that_hurts_the_source_is_refused(example, name, size):
    example.config["strategies"][name].setdefault("paging", {})["size"] = size
    with pytest.raises(UsageError, match="is over max_size"):
        await example.pull(name)


async def test_materials_are_staged_renamed_and_disabled_ones_stay_out(example):
    live, _ = example.world.add_material(START)
    example.world.add_material(START, {"enable": "0"}, enabled=-1)
    await example.call("pull", names=["materials", "kingdee_items"])
    assert (await example.call("reconcile", name="material"))["verdict"] == "pass"
    staged = await example.sql(
        "select fields ->> 'material_code', fields ->> 'spec_model' from records "
        "where strategy = 'materials' and not deleted"
    )
    assert staged == [[live["sku_id"], live["properties_value"]]]

    example.world.jushuitan.book.entries[0].disappears = 0
    example.world.jushuitan.book.add(NOW, live | {"enabled": -1, "modified": local_text(NOW)})
    example.clock.time += MINUTE
    await example.pull("materials")
    assert findings(await example.call("reconcile", name="material")) == [
        ("deleted", live["sku_id"], "deleted_at_source")
    ]


async def test_the_ledger_moves_on_to_each_new_period(example):
    example.world.populate(Span(START, START + 25 * DAY), scale=0.5)
    for wait in (0, 24 * DAY):
        example.clock.time += wait
        await example.pull("ledger")
    assert len(await example.keys("ledger")) == len(example.world.settlement.book.between())
    assert await example.sql("select max(data ->> 'settlementDate') from records") == [["202606"]]


async def test_the_demos_faults_give_every_kind_and_cause_and_the_fund_loop_closes(example):
    world = example.world
    world.populate(Span(START - 8 * DAY, NOW - 2 * HOUR))
    plant_faults(world)
    await example.pull("materials")  # before other pulls wait, and move the clock past the planted rename
    await example.call("pull", names=[])
    example.clock.time += 2 * HOUR
    await example.call("pull", names=["materials", "kingdee_items"])
    reports = [await example.call("reconcile", name=name) for name in ("fund", "material", "order")]
    spellings = ["case", "full_width", "leading_zeros", "precision", "whitespace"]
    expected = {
        "missing": ["target_gap", "unknown", "unmapped"],
        "extra": ["source_gap", "unknown"],
        "altered_key": spellings,
    }
    expected |= {
        "duplicate": ["case", "conflicting", "replayed"],
        "mismatch": ["stale", "timezone", "unmapped", "value"],
    }
    expected |= {"deleted": ["deleted_at_source"], "no_key": ["source", "target"]}
    found = {(kind, cause) for report in reports for kind, _, cause in findings(report)}
    assert found == {(kind, cause) for kind, causes in expected.items() for cause in causes}

    await example.call("pull", names=[], gaps=True)
    assert len((await example.call("deliver", name="fund_save", send=True))["held"]) == 24
    await example.call("map_value", table="trans_type", value="手续费", code="FEE")
    example.clock.time += SECOND
    assert len((await example.call("deliver", name="fund_save", send=True))["sent"]) == 24
    done = await example.call("accept", name="fund", choice={"kind": "duplicate"}, reason="voided by finance")
    assert done["verdict"] == "pass"


class Acme(Vendor):
    name, credentials = "acme", ("key",)

    def sign(self, call, token):
        return type(call)(call.method, call.path, {"signed": self.auth["key"][::-1]}, call.json)


async def test_a_package_adds_a_vendor_by_an_entry_point(site, tmp_path, monkeypatch):
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text(f"[qsync.vendors]\nacme = {__name__}:Acme\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry.dialects.cache_clear()
    site.source(api := ListApi([]))
    site.connection |= {"vendor": "acme", "auth": {"key": "abcdef"}}
    await site.pull()
    registry.dialects.cache_clear()
    assert api.asked[0]["signed"] == "fedcba"
