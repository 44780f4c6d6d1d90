"""Seeded, made-up business for every simulated system, with each target faithful to its source."""

import json
import random
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from qsync_tui.basics.clock import Clock
from qsync_tui.demo.funds import Finance, Settlement, Workflow
from qsync_tui.demo.system import ZONE, Row, System, instant_of, local_text
from qsync_tui.demo.vendors.simulated_hupun import Hupun
from qsync_tui.demo.vendors.simulated_jushuitan import Jushuitan
from qsync_tui.demo.vendors.simulated_kingdee import Kingdee
from qsync_tui.demo.vendors.simulated_okki import Okki
from qsync_tui.demo.vendors.simulated_zhibang import Zhibang
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import DAY, HOUR, SECOND, local, midnight

TYPES = {"收款": "RECEIPT", "付款": "PAYMENT", "转账": "TRANSFER", "退款": "REFUND", "平台服务费": "SERVICE_FEE"}
ENTITIES = {"杭州示例贸易有限公司": "001", "上海示例电子商务有限公司": "002"}
CATEGORIES = {101: "WJ", 102: "BZ", 103: "DZ"}
CUSTOMERS = (7001, 7002, 7003)
_REMARKS = ("门店日结", "供应商货款", "线上订单结算", "备用金调拨", "客户退货", "月度推广")
_GOODS = ("不锈钢螺栓", "瓦楞纸箱", "蓝牙扫码枪", "热敏标签纸", "内六角扳手", "气泡缓冲膜", "电子台秤")
_WAREHOUSES = ("华东仓", "华南仓", "西南仓", "华北仓")
_BUSY_HOURS = (1, 1, 0, 0, 0, 0, 1, 3, 6, 9, 10, 9, 6, 7, 9, 10, 9, 8, 7, 7, 6, 5, 3, 2)


class World:
    def __init__(self, clock: Clock, seed: int = 7) -> None:
        self.clock = clock
        self.random = random.Random(seed)
        self.finance = Finance(clock)
        self.workflow = Workflow(clock)
        self.settlement = Settlement(clock)
        self.hupun = Hupun(clock)
        self.jushuitan = Jushuitan(clock)
        self.kingdee = Kingdee(clock)
        self.okki = Okki(clock)
        self.zhibang = Zhibang(clock)
        self._serial = 0

    @property
    def systems(self) -> dict[str, System]:
        """By their connections' names in the example config."""
        return {name: system for name, system in vars(self).items() if isinstance(system, System)}

    def populate(self, span: Span, scale: float = 1) -> None:
        """Rows appear when the clock reaches them, so `span` may run into the future."""
        daily = ((self.add_flow, 560), (self.add_transfer, 230), (self.add_material, 36), (self.add_order, 30))
        for add, per_day in daily:
            for time in self._times(span, per_day * scale):
                add(time)
        for time in self._times(Span(span.start - 60 * DAY, span.end), 16 * scale):
            self.add_settlement(time)

    def _times(self, span: Span, per_day: float) -> Iterator[int]:
        for day in range(midnight(span.start, ZONE), span.end, DAY):
            hours = self.random.choices(range(24), _BUSY_HOURS, k=round(per_day * self.random.uniform(0.85, 1.15)))
            yield from filter(span.holds, sorted(day + hour * HOUR + self.random.randrange(HOUR) for hour in hours))

    def _code(self, prefix: str, time: int) -> str:
        self._serial += 1
        return f"{prefix}{local(time, ZONE):%y%m%d}{self._serial:05d}"

    def _money(self) -> str:
        cents = int(self.random.lognormvariate(11, 1.2)) + 100
        return f"{cents // 100}.{cents % 100:02d}"

    def add_flow(self, time: int, *, written: bool = True, appears: int | None = None, **fields: Any) -> Row:
        pick = self.random.choice
        flow: Row = {"fundCode": self._code("ZJ", time), "listId": self._serial, "transTime": time}
        flow |= {"transTypeName": self.random.choices(list(TYPES), (10, 5, 2, 1, 1))[0], "amount": self._money()}
        flow |= {"handlerEntityName": pick(list(ENTITIES)), "storeCode": f"S{self.random.randint(1, 24):03d}"}
        flow |= {"remark": pick(_REMARKS), "details": [{"line": n + 1} for n in range(self.random.randint(1, 3))]}
        self.finance.book.add(time, flow := flow | fields, appears)
        if written:
            self.write_document(flow, (appears or time) + self.random.randint(2, 12) * SECOND)
        return flow

    def write_document(self, flow: Row, time: int, creator: str = "sync", **form: str) -> Row:
        form = {"amount": flow["amount"], "type": TYPES[flow["transTypeName"]]} | form
        form["entity"] = ENTITIES[flow["handlerEntityName"]]
        return self.workflow.write(time, flow["fundCode"], json.dumps(form), len(flow["details"]), creator)

    def add_transfer(self, time: int) -> Row:
        origin, destination = self.random.sample(_WAREHOUSES, 2)
        order = {"bill_code": self._code("DB", time), "create_time": local_text(time), "bill_status": 2}
        order |= {"from_storage": origin, "to_storage": destination, "quantity": self.random.randint(1, 400)}
        return self.hupun.book.add(time - time % SECOND, order, time).row

    def add_material(
        self, time: int, item: Row | None = None, *, written: bool = True, **fields: Any
    ) -> tuple[Row, Row]:
        """`item` overrides what the target holds."""
        size = self.random.choice(("S", "M", "L", "XL"))
        sku: Row = {"sku_id": self._code("WL", time), "name": f"{self.random.choice(_GOODS)} {size}"}
        sku |= {"autoid": self._serial, "properties_value": size, "sku_code": f"69{self._serial:011d}", "enabled": 1}
        sku |= {"c_id": self.random.choice(list(CATEGORIES)), "modified": local_text(time)}
        sku |= {"created": time // self.random.choice((1, SECOND)), **fields}
        self.jushuitan.book.add(time - time % SECOND, sku, time)
        held: Row = {"id": str(2_100_000_000_000_000_000 + self._serial), "number": sku["sku_id"], "name": sku["name"]}
        held |= {"model": size, "barcode": sku["sku_code"], "parent_number": CATEGORIES.get(sku["c_id"], "QT")}
        held |= {"enable": "1"} | (item or {})
        if written:
            self.kingdee.book.add(time + 5 * SECOND, held)
        return sku, held

    def add_order(
        self, time: int, contract: Row | None = None, *, written: bool = True, **fields: Any
    ) -> tuple[Row, Row]:
        """`contract` overrides what the target holds."""
        number = self._code("SO", time)
        text = local_text(time)
        order: Row = {"order_id": 5_000_000_000 + self._serial, "order_no": number, "amount": self._money()}
        order |= {"company_id": CUSTOMERS[self._serial % len(CUSTOMERS)], "account_date": text[:10]}
        order |= {"create_time": text, "update_time": text, **fields}
        self.okki.book.add(time - time % SECOND, order, time)
        signed: Row = {"ord": self._serial, "htid": order["order_no"], "dateQD": order["account_date"]}
        signed |= {"title": f"{self.random.choice(_GOODS)}\t销售合同", "moneyall": f"{Decimal(order['amount']):,.2f}"}
        signed |= contract or {}
        if written:
            self.zhibang.book.add(instant_of(signed["dateQD"]), signed, time + 5 * SECOND)
        return order, signed

    def add_settlement(self, time: int) -> Row:
        self._serial += 1
        line: Row = {"id": self._serial, "settlementDate": int(f"{local(time, ZONE):%Y%m}"), "amount": self._money()}
        line |= {"companyName": self.random.choice(list(ENTITIES)), "channelCode": self.random.choice(("TMALL", "JD"))}
        return self.settlement.book.add(time, line).row
