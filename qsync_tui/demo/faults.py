"""The faults that the demo plants: every kind and cause of finding that a pull can show."""

from qsync_tui.demo.system import ZONE, local_text
from qsync_tui.demo.world import World
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, SECOND, midnight

LOST_DOCUMENTS = 7
LOST_FLOWS = 2
NEW_TYPE_FLOWS = 24
UNWRITTEN_FLOWS = 5
REPLAYED_DOCUMENTS = 30
NEW_TYPE = "手续费"


def plant_faults(world: World) -> None:
    today = midnight(world.clock.now(), ZONE)
    _in_funds(world, today)
    _in_materials(world, today)
    _in_orders(world, today)


def _in_funds(world: World, today: int) -> None:
    morning = today - 3 * DAY + 10 * HOUR
    world.workflow.lost = world.workflow.book.between(morning, morning + 2 * HOUR)[:LOST_DOCUMENTS]
    world.finance.lost = world.finance.book.between(morning - 3 * DAY, morning - 2 * DAY)[:LOST_FLOWS]
    for index in range(NEW_TYPE_FLOWS):
        world.add_flow(today - DAY + 9 * HOUR + index * 31 * MINUTE, written=False, transTypeName=NEW_TYPE)
    for index in range(UNWRITTEN_FLOWS):
        world.add_flow(today - 5 * DAY + 14 * HOUR + index * 7 * MINUTE, written=False, storeCode="S017")
    replay = today - 2 * DAY + 16 * HOUR
    flows = world.finance.book.between(replay - 4 * HOUR, replay)
    for index, flow in enumerate(flows[:REPLAYED_DOCUMENTS]):
        world.write_document(flow, replay + index * SECOND, "retry-job")
    world.write_document(flows[-1], replay + HOUR, "manual", amount="100.00")


def _in_materials(world: World, today: int) -> None:
    def at(days_ago: int) -> int:
        return today - days_ago * DAY + 11 * HOUR + world.random.randrange(HOUR)

    respelled = {"wl-box-a4": "WL-BOX-A4", "WL-TAPE-48": "WL-TAPE-48 ", "0004521": "4521", "WL-M8": "ＷＬ-Ｍ８"}
    respelled["690123456789012345"] = "690123456789012000"
    for days_ago, (code, number) in enumerate(respelled.items(), 1):
        world.add_material(at(days_ago), {"number": number}, sku_id=code)
    _, item = world.add_material(at(2))
    world.kingdee.book.add(at(1), item | {"id": item["id"][:-6] + "999999", "number": item["number"].lower()})
    world.add_material(at(3), {"name": "瓦楞纸箱（旧）"})
    world.add_material(at(1), c_id=108)
    world.add_material(at(4), enabled=-1)
    # Renamed at the source soon after the demo starts, so that qsync holds both versions.
    sku, _ = world.add_material(at(5))
    renamed = (world.clock.now() + 30 * SECOND) // SECOND * SECOND
    next(entry for entry in world.jushuitan.book.entries if entry.row is sku).disappears = renamed
    world.jushuitan.book.add(renamed, sku | {"name": f"{sku['name']} 新款", "modified": local_text(renamed)})


def _in_orders(world: World, today: int) -> None:
    afternoon = today - 3 * DAY + 15 * HOUR
    for time in range(afternoon, afternoon + 3 * MINUTE, MINUTE):
        world.add_order(time, {"dateQD": local_text(time - DAY)[:10]})
    world.add_order(afternoon - DAY, {"moneyall": "12,800.00"}, amount="1280.00")
    world.add_order(afternoon + DAY, {"htid": ""}, order_no="")
    _, contract = world.add_order(afternoon + HOUR)
    world.zhibang.book.add(today - 2 * DAY, contract | {"ord": 900001, "htid": "HT-手工-0017"})
    order, _ = world.add_order(afternoon - 2 * DAY)
    next(entry for entry in world.okki.book.entries if entry.row is order).disappears = 0
    world.okki.removed.add(afternoon, order)
