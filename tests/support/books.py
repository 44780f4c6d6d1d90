"""Two small systems to reconcile, and a target to deliver to."""

import os

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.grammars.times import HOUR
from tests.support.api import START, documents_of

OLD = {"code": "OLD", "at": START + 1, "amount": "999.00", "store": "S1"}


class Target:
    """Makes a new document for every request. `replies` maps a key to what it is answered with, once."""

    def __init__(self, site, rows, **settings):
        self.site, self.saved, self.replies, self.lists = site, [], {}, True
        self.pair = site.pair([*rows, OLD], [documents_of([OLD])[0] | {"id": "old"}])
        site.web.routes |= {"/save": self.save, "/lines": self.add_lines, "/one": self.look_up}
        request = {"path": "/save", "json": {"ref": "{{code}}", "amount": "{{amount}}"}}
        self.settings = {"reconciliation": "fund", "connection": "api", "request": request} | settings
        site.config["deliveries"] = {"save": self.settings}
        self.strategy = site.config["strategies"]["docs"]

    def save(self, ask):
        reply, saves = self.replies.pop(ask["ref"], ({"code": 0, "id": f"D{len(self.saved)}"}, True))
        if saves:
            self.saved.append(ask)
        if saves and self.lists:
            self.enter(id=f"D{len(self.saved) - 1}", lines=[], **ask)
        return reply

    def enter(self, **fields):
        self.site.docs.rows.append({"id": f"H{len(self.site.docs.rows)}", "at": self.site.clock.now() - 1} | fields)

    def add_lines(self, ask):
        reply, saves = self.replies.pop(ask["lines"][0], ({"code": 0}, True))
        next(each for each in self.site.docs.rows if each["id"] == ask["id"])["lines"] += ask["lines"] * saves
        return reply

    def look_up(self, ask):
        return {"code": 0, "data": {"items": [row for row in self.site.docs.rows if row["ref"] == ask["ref"]]}}

    def proves_by(self, way):
        lookup = {"lookup": {"request": {"path": "/one", "query": {"ref": "{{KEY}}"}}}}
        self.strategy |= {"lookup": lookup, "stamp": {"time_is_stamp": True}, "reading": {}}[way]

    @property
    def keys(self):
        return [ask["ref"] for ask in self.saved]

    async def deliver(self, after=0, send=True, name="save", pull=True, **options):
        self.site.clock.time += after
        if pull:
            await self.site.pull()
        return await self.site.call(Deliver(name, send, **options))


def reasons(report):
    return {row["key"]: row["reason"] for row in report["held"]}


def books(site, flows, documents, side=None, **settings):
    """Each row is its key, its amount and perhaps more fields."""
    rows = [{"code": key, "amount": amount, "at": START + HOUR, **dict(*more)} for key, amount, *more in flows]
    listed = [
        {"id": f"D{n}", "ref": key, "amount": amount, "at": START + HOUR, **dict(*more)}
        for n, (key, amount, *more) in enumerate(documents)
    ]
    pair = site.pair(rows, listed, compare=[], **settings)
    for role in ("source", "target"):
        pair[role] |= {"amount": "amount"} | (side or {})
    return pair


def rename_everything(site):
    config = site.config
    config["strategies"]["vouchers"] = config["strategies"].pop("docs")
    config["reconciliations"]["cash"] = config["reconciliations"].pop("fund")
    config["reconciliations"]["cash"]["target"]["strategy"] = "vouchers"
    config["deliveries"]["save"]["reconciliation"] = "cash"


async def delete_database(site):
    await site.close()
    (site.folder / "qsync.duckdb").unlink()


def save(site, name, text):
    """An export, saved at the site's present time."""
    (path := site.folder / name).write_text(text, "utf-8")
    os.utime(path, (site.clock.time / 1000,) * 2)
