"""Delivering to a target that makes a new document for every request, and fails in every way that hides one."""

import asyncio
import json
import random
from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

import httpx

from qsync_tui.deliver import runner
from qsync_tui.deliver.outbox import Outbox
from qsync_tui.times import DAY, HOUR, MINUTE
from tests.support.api import START, ListApi, refusal, rows_over
from tests.support.site import Site

GRACE = 30 * MINUTE
FAULTS = ("none", "lost reply", "lost request", "5xx after saving", "5xx", "busy", "refused", "unreachable")
CRASHES = ("before the intent", "after the intent", "after the request", "after the outcome")


class Target:
    def __init__(self, seed, clock):
        self.rng, self.clock = random.Random(seed), clock
        self.flows = rows_over(self.rng.randint(2, 5), START + HOUR, 2 * HOUR)
        self.documents = []  # each with the time from which it is listed
        self.faulty = True
        self.crash = (
            (self.rng.choice(CRASHES), self.rng.randint(1, len(self.flows))) if self.rng.random() < 0.6 else None
        )

    def respond(self, request):
        ask = json.loads(request.content)
        if request.url.path == "/save":
            return self.save(ask)
        if request.url.path == "/docs" and self.faulty and self.rng.random() < 0.04:
            return httpx.Response(200, json=refusal(500, "down"))
        listed = [document for listed_from, document in self.documents if listed_from <= self.clock.now()]
        return httpx.Response(200, json=ListApi(self.flows if request.url.path == "/flows" else listed)(ask))

    def save(self, ask):
        fault = self.rng.choices(FAULTS, (5, 3, 2, 2, 1, 1, 1, 1))[0] if self.faulty else "none"
        if fault in ("none", "lost reply", "5xx after saving"):
            now = self.clock.now()
            dated = self.rng.choice((now, ask["at"], START))  # as written, as the flow, or by the day alone
            document = {"id": len(self.documents), "ref": ask["ref"], "at": dated, "amount": ask["amount"]}
            self.documents.append((now + self.rng.choice((0, self.rng.randrange(GRACE), GRACE)), document))
        if fault in ("lost reply", "lost request", "unreachable"):
            errors = (httpx.ConnectError,) if fault == "unreachable" else (httpx.ReadTimeout, httpx.RemoteProtocolError)
            raise self.rng.choice(errors)(fault)
        bodies = {"busy": refusal(429, "busy"), "refused": refusal(7, "period is closed")}
        return httpx.Response(503 if fault.startswith("5xx") else 200, json=bodies.get(fault, {"code": 0}))

    def passing(self, point):
        if self.faulty and self.crash and self.crash[0] == point:
            self.crash = (point, self.crash[1] - 1)
            if self.crash[1] == 0:
                raise asyncio.CancelledError  # as in a crash, nothing more of this run reaches the outbox


def configure(site, seed):
    """Each seed has names of its own, so that many can share a database."""
    site.pair([], grace="30m")
    strategies, pair = site.config["strategies"], site.config["reconciliations"]["fund"]
    site.config["strategies"] = {f"{name}{seed}": strategies[name] for name in ("flows", "docs")}
    pair["source"]["strategy"], pair["target"]["strategy"] = site.config["strategies"]
    site.config["reconciliations"] = {f"fund{seed}": pair}
    request = {"path": "/save", "json": {"ref": "{{code}}", "amount": "{{amount}}", "at": "{{at}}"}}
    site.config["deliveries"] = {"save": {"reconciliation": f"fund{seed}", "connection": "api", "request": request}}


async def _deliver(site, operators):
    jobs = [site.engine.jobs.get((await site.start("deliver", name="save", send=True))["id"]) for _ in range(operators)]
    await asyncio.wait([job.task for job in jobs])
    assert all(job.state in ("done", "cancelled") for job in jobs), [job.error for job in jobs]


async def run(folder, seeds):
    outcomes, target, record = Counter(), None, Outbox.record

    def record_or_crash(outbox, key, event, *rest):
        points = CRASHES[:2] if event == "intent" else CRASHES[2:]
        target.passing(points[0])
        record(outbox, key, event, *rest)
        target.passing(points[1])

    patches = ExitStack()
    patches.enter_context(patch.object(Outbox, "record", record_or_crash))
    # A quarter of the time, for a snapshot that only screens read: a delivery works out its own findings.
    patches.enter_context(patch.object(runner, "refresh", lambda *_: asyncio.sleep(0)))
    site = Site(folder, transport=httpx.MockTransport(lambda request: target.respond(request)))
    try:
        for count, seed in enumerate(seeds):
            if count % 50 == 0:
                await site.close()
                site.config["database"] = f"{count}.duckdb"
            site.clock.time = START + DAY // 2
            target = Target(seed, site.clock)
            configure(site, seed)
            await site.pull(f"flows{seed}")
            await _deliver(site, operators=target.rng.choice((1, 1, 2)))
            site.clock.time += target.rng.choice((0, MINUTE, GRACE - 1, GRACE))
            await _deliver(site, operators=1)
            target.faulty = False
            site.clock.time += GRACE
            await _deliver(site, operators=1)
            written = sorted(document["ref"] for _, document in target.documents)
            outcomes[
                "exactly once" if written == [flow["code"] for flow in target.flows] else f"WRONG at seed {seed}"
            ] += 1
            outcomes["rows"] += len(written)
            outcomes["crashes"] += bool(target.crash and target.crash[1] <= 0)
    finally:
        patches.close()
        await site.close()
    return dict(outcomes)
