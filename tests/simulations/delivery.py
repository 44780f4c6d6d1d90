"""Delivering to a target that makes a new document for every request, and fails in every way that hides one.

Between runs the config is mistyped, edited and renamed, the database is restored or deleted, clerks and another writer
book rows in other shapes, and rows are corrected or cancelled at the source. Then the faults stop. No row may be booked
twice or sent as it no longer is, and each must have arrived, or be held with a way on.
"""

import asyncio
import json
import random
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from unittest.mock import patch
from urllib.parse import urlsplit

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.api.engine_calls import Backup
from qsync_tui.api.pull_calls import Pull
from qsync_tui.basics.errors import QsyncError
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.deliver.recorder import Recorder
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.support.api import START, ListApi, Raw, Simulated, refusal
from tests.support.site import Site

GRACE = 30 * MINUTE
NOW = START + 6 * DAY
# What is answered, and whether the request is acted on first.
REPLIES = [
    *[({"code": 0}, True)] * 8,
    *(
        (reply, saves)
        for reply in (Raw("{}", 503), Raw("{}", 429), refusal(7, "no"), Raw(""))
        for saves in (True, False)
    ),
    *((Fault.UNCLEAR, saves) for saves in (True, True, False)),
    (Fault.UNSENT, False),
    (Raw("{}", 422), False),
]
WAYS_ON = ("--resend", "--done", "--pull", "qsync accept")


class Books:
    """Both systems. Each document knows which flows it books, whatever its key says."""

    def __init__(self, rng, clock):
        self.rng, self.clock, self.faulty, self.wrongs = rng, clock, True, []
        times = sorted(NOW - DAY - rng.randrange(DAY) for _ in range(rng.randint(4, 7)))
        self.flows = [
            {"code": f"K{n}", "at": at, "amount": f"{2**n}.25", "details": [f"{n}-{line}" for line in range(3)]}
            for n, at in enumerate(times)
        ]
        self.stamped, self.batched = rng.random() < 0.25, rng.random() < 0.3
        self.documents = []
        self.enter(self.flows[:1], at=times[0])

    def enter(self, flows, listed_after=0, **fields):
        now, rng = self.clock.now(), self.rng
        dated = now if self.stamped else rng.choice((now, flows[0]["at"], START + HOUR, now + 40 * DAY))
        document = {"id": len(self.documents), "ref": ",".join(flow["code"] for flow in flows), "at": dated}
        document |= {
            "amount": str(sum(Decimal(flow["amount"]) for flow in flows)),
            "lines": flows[0]["details"],
        } | fields
        self.documents.append((now + listed_after, [flow["code"] for flow in flows], document))

    def respond(self, sent):
        ask, path = json.loads(sent.body), urlsplit(sent.address).path
        if path in ("/save", "/lines"):
            return self.write(path, ask)
        # Reads overlap, so their order and number vary. If they drew from `rng`, a seed wouldn't replay.
        if self.faulty and random.Random(repr((self.flows[:1], self.clock.now(), path, ask))).random() < 0.01:
            return refusal(500, "down")
        listed = [document for listed_from, _, document in self.documents if listed_from <= self.clock.now()]
        if path == "/one":
            return {"code": 0, "data": {"items": [each for each in listed if each["ref"] == ask["ref"]]}}
        return ListApi(self.flows if path == "/flows" else listed)(ask)

    def write(self, path, ask):
        reply, acts = self.rng.choice(REPLIES) if self.faulty else REPLIES[0]
        flow = next((flow for flow in self.flows if flow["code"] == ask["ref"]), None)
        if path == "/save" and (not flow or flow["amount"] != ask["amount"]):
            self.wrongs.append("sent as it no longer is")
        elif acts and path == "/save":
            lag = self.rng.choice((0, 0, self.rng.randrange(GRACE), GRACE)) if self.faulty else 0
            self.enter([flow], lag, **({"lines": []} if self.batched else {}))
        elif acts and not self.wrongs:  # a wrong write made no document to add lines to
            document = next(document for _, _, document in self.documents if document["ref"] == ask["ref"])
            document["lines"] = document["lines"] + ask["lines"]
        if isinstance(reply, Fault):
            raise CallFailed(reply, "the line went dead")
        return reply

    @property
    def booked(self):
        return Counter(code for _, codes, _ in self.documents for code in codes)

    def unbooked(self):
        return self.rng.sample(flows := [flow for flow in self.flows if not self.booked[flow["code"]]], len(flows))

    def check(self):
        self.wrongs += ["booked twice" for count in self.booked.values() if count > 1]
        self.wrongs += ["lines twice" for _, _, each in self.documents if len(each["lines"]) > len({*each["lines"]})]


class Operator:
    """All that happens between two runs."""

    def __init__(self, site, books):
        self.site, self.books, self.rng, self.backup = site, books, books.rng, None
        site.config["strategies"].clear()
        self.pair = site.pair([], grace="30m")
        for strategy in site.config["strategies"].values():
            strategy["window"]["step"] = "7d"
        self.target = site.config["strategies"]["docs"]
        self.target["time_is_stamp"] = books.stamped
        if not books.stamped and self.rng.random() < 0.35:
            self.target["lookup"] = {"request": {"path": "/one", "json": {"ref": "{{KEY}}"}}}
        request = {"path": "/save", "json": {"ref": "{{code}}", "amount": "{{amount}}"}}
        self.delivery = {"reconciliation": "fund", "connection": "api", "request": request}
        if books.batched:
            lines = {"path": "/lines", "json": {"ref": "{{code}}", "lines": "{{BATCH}}"}}
            self.delivery["batches"] = {"rows": "details", "size": 2, "arrived": "lines", "request": lines}
        site.config["deliveries"] = {"save": self.delivery}

    def mishaps(self):
        names = [name for name in dir(self) if name.startswith("mishap_")]
        return [getattr(self, name) for name in self.rng.sample(names, self.rng.randint(0, 3))]

    async def mishap_typo(self):
        self.pair["target"]["key"] = self.rng.choice(("reff", "id"))

    async def mishap_edit(self):
        self.pair["compare"].append({"source": "at", "target": "at", "as": "time", "tolerance": "99d"})
        self.delivery["request"]["json"]["memo"] = str(self.rng.random())

    async def mishap_rename(self):
        config, number = self.site.config, self.rng.randrange(10**6)
        config["strategies"][f"docs{number}"] = config["strategies"].pop(self.pair["target"]["strategy"])
        self.pair["target"]["strategy"], self.delivery["reconciliation"] = f"docs{number}", f"fund{number}"
        config |= {"reconciliations": {f"fund{number}": self.pair}, "deliveries": {f"save{number}": self.delivery}}

    async def mishap_restore(self):
        await self.site.close()
        (self.site.folder / "qsync.duckdb").unlink(missing_ok=True)
        if self.backup:
            (self.site.folder / "qsync.duckdb").write_bytes(self.backup)

    async def mishap_second_writer(self):
        for flow in self.books.unbooked()[:1]:
            self.books.enter([flow])

    async def mishap_keyless(self):
        for flow in self.books.unbooked()[:1]:
            self.books.enter([flow], ref="", at=self.near(flow))

    async def mishap_merged(self):
        if len(flows := self.books.unbooked()[:2]) == 2:
            self.books.enter(flows, at=self.near(flows[0]))

    def near(self, flow):
        return self.site.clock.now() if self.books.stamped else flow["at"] + self.rng.randrange(-2 * DAY, DAY)

    async def mishap_corrected(self):
        for flow in self.books.unbooked()[:1]:
            flow["amount"] += "1"

    async def mishap_cancelled(self):
        for flow in self.books.unbooked()[:1]:
            self.books.flows.remove(flow)

    async def deliver(self, operators=1):
        request = Deliver(next(iter(self.site.config["deliveries"])), send=True)
        if not (await self.site.status())["records"]:
            await self.site.ask(Pull())
        results = await asyncio.gather(*(self.site.ask(request) for _ in range(operators)), return_exceptions=True)
        for result in (each for each in results if isinstance(each, BaseException)):
            assert isinstance(result, QsyncError) and "Internal error" not in str(result), result
        self.pair["target"]["key"] = "ref"
        return results[0]


async def simulate(site, books, crashes):
    rng, operator = books.rng, Operator(site, books)
    await site.ask(Pull())
    if rng.random() < 0.3:
        await site.ask(Backup())
        operator.backup = site.files[0].read_bytes()
    for _ in range(2):
        for mishap in operator.mishaps():
            await mishap()
        crashes[:] = [rng.randint(1, 8)] if rng.random() < 0.3 else []
        await operator.deliver(operators=rng.choice((1, 1, 1, 2)))
        site.clock.time += rng.choice((0, MINUTE, GRACE - 1, GRACE))
    books.faulty, crashes[:] = False, []
    site.clock.time += GRACE
    last = await operator.deliver()
    if any("run again" in str(row.reason) for row in last.held):
        last = await operator.deliver()
    books.check()
    held = {row.key for row in last.held if any(way in str(row.reason) for way in WAYS_ON)}
    whole = {code for _, codes, each in books.documents if len(each["lines"]) == 3 for code in codes}
    stuck = {flow["code"] for flow in books.flows} - whole - held
    return books.wrongs + ["stuck"] * len(stuck), len(held)


async def run(folder, seeds):
    outcomes, record, crashes = Counter(), Recorder.record, []

    def passing():
        if crashes and (crashes.append(crashes.pop() - 1) or crashes == [0]):
            outcomes["crashes"] += 1
            raise asyncio.CancelledError  # as in a crash, nothing more of this run reaches the journal

    def record_or_crash(recorder, *events):
        if events:
            passing()
            record(recorder, *events)
            passing()

    for seed in seeds:
        (place := folder / str(seed)).mkdir()
        site = Site(place)
        site.clock.time = NOW
        books = Books(random.Random(seed), site.clock)
        site.transport = Simulated(books.respond)
        with patch.object(Recorder, "record", record_or_crash):
            try:
                wrongs, held = await simulate(site, books, crashes)
            finally:
                await site.close()
        with suppress(OSError):
            (place / "qsync.duckdb").unlink()
        outcomes[f"WRONG at seed {seed}: {wrongs[0]}" if wrongs else "never twice"] += 1
        outcomes.update({"rows": len(books.flows), "held with a way on": held})
    return dict(outcomes)
