"""The five strategies of config.example.yaml, as written, from a pull to a pass."""

import polars as pl
import pytest

from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.reconciliation_calls import Accept, Choice, Map
from qsync_tui.api.story_calls import Explain
from qsync_tui.basics.errors import UsageError
from qsync_tui.demo.faults import plant_faults
from qsync_tui.demo.system import instant_of, local_text
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, SECOND
from tests.support.api import START
from tests.support.site import findings

NOW = START + 12 * HOUR
YESTERDAY = START - 12 * HOUR


async def reconciled(example, name):
    pair = example.config["reconciliations"][name]
    await example.ask(Pull([str(pair[role]["strategy"]) for role in ("source", "target")]))
    report = await example.reconcile(name=name, pull=False)
    return report["verdict"], findings(report)


async def test_transfers_are_pulled_whole_and_one_can_be_looked_up(example):
    orders = [example.world.add_transfer(START + minute * MINUTE) for minute in range(450)]
    assert (await example.pull("transfers"))["status"] == "complete"
    assert await example.keys("transfers") == sorted(order["bill_code"] for order in orders)
    assert (await example.status("transfers"))["duplicate_rate"] > 0  # its pages overlap
    await example.ask(Explain(orders[7]["bill_code"]))
    assert orders[7]["bill_code"] in [
        request.form.get("bill_code") for request in example.requests if "hupun" in request.url
    ]


async def test_a_missing_material_is_created_once_and_disabled_ones_stay_out(example):
    world = example.world
    world.add_material(YESTERDAY)
    world.add_material(YESTERDAY, {"enable": "0"})  # disabled in the target only: it is there all the same
    world.add_material(YESTERDAY, {"enable": "0"}, enabled=-1)
    world.add_material(YESTERDAY, written=False, enabled=0)
    missing, _ = world.add_material(YESTERDAY, written=False, sku_id="007 a", c_id=102)
    assert await reconciled(example, "material") == ("fail", [("missing", "007 a", "unknown")])

    assert (await example.deliver("material_save"))["sent"] == ["007 a"]
    example.clock.time += HOUR
    assert (await example.deliver("material_save"))["sent"] == []
    sent = {"number": "007 a", "name": missing["name"], "base_unit_id": "1", "check_type": "1", "parent_number": "BZ"}
    assert world.kingdee.saves == [sent | {"model": missing["properties_value"], "barcode": missing["sku_code"]}]
    assert await reconciled(example, "material") == ("pass", [])


async def test_a_missing_contract_is_created_once_however_its_neighbours_are_dated(example):
    world = example.world
    world.add_order(YESTERDAY, account_date="2025-11-02")  # before the start of any window
    world.add_order(YESTERDAY, account_date="2026-07-01")
    world.zhibang.book.add(instant_of("2025-01-05"), world.add_order(0, written=False)[1] | {"dateQD": "2025-01-05"})
    order, _ = world.add_order(YESTERDAY, written=False, account_date="2026-04-20", amount="1280.10", company_id=7002)
    number = order["order_no"]
    assert await reconciled(example, "order") == ("fail", [("missing", number, "unknown")])

    report = await example.deliver("contract_save")
    assert (report["sent"], report["money"]) == ([number], [{"currency": None, "amount": "1280.10"}])
    example.clock.time += HOUR
    assert (await example.deliver("contract_save"))["status"] == "complete"
    sent = {
        "htid": number,
        "title": f"销售合同 {number}",
        "company": "32",
        "date3": "2026-04-20",
        "premoney": "1280.10",
    }
    assert world.zhibang.saves == [sent]
    assert await reconciled(example, "order") == ("pass", [])
    assert await example.alerts() == []


async def test_todays_order_is_delivered_today(example):
    example.world.add_order(YESTERDAY)
    example.world.add_order(NOW - 3 * HOUR)
    order, _ = example.world.add_order(NOW - 2 * HOUR, written=False)
    await reconciled(example, "order")
    assert (await example.deliver("contract_save"))["sent"] == [order["order_no"]]
    example.clock.time += 15 * HOUR
    assert await reconciled(example, "order") == ("pass", [])


@pytest.mark.parametrize(
    ("delivery", "system", "reply"),
    [
        ("contract_save", "zhibang", (200, b"")),
        ("contract_save", "zhibang", (200, b'{"header": {"status": 0}}')),
        ("material_save", "kingdee", (400, b'{"errcode": 2000002000}')),
        ("material_save", "kingdee", (200, b'{"errcode": 1030002006}')),
    ],
)
@pytest.mark.costly
async def test_a_write_that_is_saved_and_answered_badly_goes_once(example, delivery, system, reply):
    target, pair = example.systems[system], str(example.config["deliveries"][delivery]["reconciliation"])
    add = example.world.add_order if system == "zhibang" else example.world.add_material
    add(YESTERDAY)
    add(YESTERDAY, written=False)

    def spoil(request, answer):
        before, answered = len(target.saves), answer()
        return reply if len(target.saves) > before else answered

    example.meddle = spoil
    await reconciled(example, pair)
    for _ in range(2):
        await example.deliver(delivery)
        example.clock.time += HOUR
    assert await example.sql("select event from outbox order by sequence") == [["intent"], ["unknown"], ["confirmed"]]
    assert (len(target.saves), await reconciled(example, pair)) == (1, ("pass", []))


async def test_zhibangs_refusal_is_quoted_and_its_own_word_for_saved_can_be_set(example):
    example.world.add_order(YESTERDAY)
    example.world.add_order(YESTERDAY, written=False, company_id=7009)
    example.config["mappings"]["customer"]["7009"] = "nobody"
    await reconciled(example, "order")
    report = await example.deliver("contract_save")
    assert (report["sent"], report["failed"][0]["outcome"]) == ([], "unknown")
    assert "关联客户不存在" in report["failed"][0]["reason"]

    example.config["mappings"]["customer"]["7009"] = "39"
    example.config["connections"]["zhibang"]["options"] = {"saved": "添加完成"}
    example.world.zhibang.saved_text = "添加完成！"
    example.clock.time += HOUR
    await example.deliver("contract_save")
    assert (await example.sql("select event from outbox order by sequence"))[-2:] == [["acknowledged"], ["confirmed"]]


async def test_a_write_preset_names_what_the_config_must_give(example):
    del example.config["deliveries"]["material_save"]["request"]["json"]["base_unit_id"]
    example.config["deliveries"]["contract_save"]["preset"] = "contracts"
    with pytest.raises(UsageError, match=r"(?s)json.base_unit_id: material needs this.*Did you mean contract\?"):
        await example.pull("materials")


@pytest.mark.parametrize(("name", "size"), [("transfers", 201), ("sales_orders", 500), ("ledger", 1001)])
async def test_a_size_that_hurts_the_source_is_refused(example, name, size):
    example.config["strategies"][name].setdefault("paging", {})["size"] = size
    with pytest.raises(UsageError, match="is over max_size"):
        await example.pull(name)


async def test_the_ledger_moves_on_to_each_new_period_and_is_exported_with_its_codes(example):
    for day in range(-40, 25):
        example.world.add_settlement(START + day * DAY)
    for wait in (0, 24 * DAY):
        example.clock.time += wait
        await example.pull("ledger")
    exported = pl.read_parquet(example.folder / "exports/ledger.parquet")
    assert sorted(exported["amount"]) == sorted(line["amount"] for line in example.world.settlement.book.between())
    assert (exported["settlementDate"].max(), set(exported["entity_code"])) == ("202606", {"001", "002"})


async def test_the_probe_finds_nothing_wrong_with_the_example(example):
    example.world.populate(Span(START - 8 * DAY, NOW), scale=0.3)
    for name in example.config["strategies"]:
        problems, notes = await example.probe(name)
        assert (name, problems, [note for note in notes if "none of these rows" in note]) == (name, [], [])


async def test_the_demos_faults_give_their_causes_and_the_fund_loop_closes(example):
    world = example.world
    world.populate(Span(START - 8 * DAY, NOW - 2 * HOUR), scale=0.5)
    plant_faults(world)
    await example.pull("materials")  # before other pulls wait, and move the clock past the planted rename
    await example.ask(Pull([name for name in example.config["strategies"] if name not in ("ledger", "transfers")]))
    example.clock.time += 2 * HOUR
    await example.ask(Pull(["materials", "kingdee_items"]))
    reports = [await example.reconcile(name=name, pull=False) for name in ("fund", "material", "order")]
    expected = {
        "missing": ["target_gap", "unknown", "unmapped"],
        "extra": ["source_gap", "unknown"],
        "altered_key": ["case", "full_width", "leading_zeros", "precision", "whitespace"],
        "duplicate": ["case", "conflicting", "replayed"],
        "mismatch": ["scale", "stale", "unmapped", "value"],
        "deleted": ["deleted_at_source"],
        "no_key": ["source", "target"],
    }
    found = {(kind, cause) for report in reports for kind, _, cause in findings(report)}
    assert found == {(kind, cause) for kind, causes in expected.items() for cause in causes}

    await example.ask(Pull(gaps=True))
    assert len((await example.deliver("fund_save"))["held"]) == 24
    await example.ask(Map("trans_type", [("手续费", "FEE")]))
    example.clock.time += SECOND
    assert len((await example.deliver("fund_save"))["sent"]) == 24
    await reconciled(example, "fund")
    assert (await example.call(Accept("fund", "voided by finance", Choice("kind:duplicate"))))["verdict"] == "pass"


async def test_an_item_whose_code_is_edited_is_not_created_again(example):
    example.world.add_material(YESTERDAY)
    sku, _ = example.world.add_material(YESTERDAY, sku_id="WL-1")
    await reconciled(example, "material")
    example.world.jushuitan.book.entries[-1].disappears = NOW
    example.world.jushuitan.book.add(NOW, sku | {"sku_id": "wl-1", "modified": local_text(NOW)})
    example.clock.time += 2 * HOUR
    assert await reconciled(example, "material") == ("fail", [("altered_key", "wl-1", "case")])
    assert (await example.deliver("material_save"))["sent"] == example.world.kingdee.saves == []
