"""Random combinations of paging faults, judged against the simulator's own truth.

Every seed reads a window through the real connector, paging and proof. One in ten goes through the planner and the
store too, and is crashed at a random request.
"""

import asyncio
import json
import random
from collections import Counter

import httpx

from qsync_tui.config.model import Config
from qsync_tui.config.settings import Settings
from qsync_tui.connectors.pool import Pool
from qsync_tui.pull.calendar import Calendar
from qsync_tui.pull.context import Progress
from qsync_tui.pull.listing import Reading
from qsync_tui.pull.planning import Window
from qsync_tui.pull.rows import Stager
from qsync_tui.pull.window import read_window
from qsync_tui.secrets import Secrets
from qsync_tui.spans import Span
from qsync_tui.times import DAY, HOUR, SECOND
from tests.support.api import START, ListApi, Raw, as_raw, refusal
from tests.support.site import Site

WINDOW = Span(START, START + DAY)
ERRORS = (Raw("bad gateway", 502), Raw('{"code":0,"data":{"ite'), refusal(429, "busy"), Raw("{}", 429), {"code": 0})
TOTALS = {
    "honest": lambda count: count,
    "absent": None,
    "lagging": lambda count: count * 2 // 3,
    "zero": lambda count: 0,
    "inflated": lambda count: count + 2,
}


class Scenario:
    def __init__(self, seed):
        self.seed, self.rng = seed, random.Random(seed)
        rng, chance = self.rng, self.chance
        self.size = rng.choice((3, 5, 8))
        self.stamp, self.tick = rng.choice((("ms", 1), ("seconds", SECOND), ("datetime", SECOND)))
        instants = [self.any_time() for _ in range(rng.choice((1, 3, 8, 60, 60, 60)))] + [WINDOW.start, WINDOW.end - 1]
        rows = [{"code": f"K{n}", "at": rng.choice(instants), "v": 0} for n in range(rng.randrange(7 * self.size))]
        self.total = rng.choices(list(TOTALS), (10, 6, 2, 1, 1))[0]
        self.api = ListApi(rows, TOTALS[self.total], (chance(0.5), chance(0.5)), hook=self.disturb, rng=rng)
        self.api.cap = rng.randint(2, self.size) if chance(0.2) else None
        self.api.offsets_by_cap = chance(0.3)
        self.api.depth = self.size * rng.randint(1, 3) + rng.randint(0, 2) if chance(0.2) else None
        self.api.ignores_page = chance(0.08)
        self.api.past_the_end = rng.choice(("empty", "empty", "last", "first", "null", "404"))
        self.api.ties = rng.choices(("stable", "shuffled", "by_page"), (6, 2, 2))[0]
        self.api.descending = chance(0.4)
        self.churn, self.errors = rng.choice((0, 0, 0.1, 0.4)), rng.choice((0, 0, 0.05, 0.3))
        self.changes_left = rng.randint(1, 8)
        self.lasting = {row["code"] for row in rows}  # in the window throughout
        self.crash_in, self.crash = None, None

    def chance(self, probability):
        return self.rng.random() < probability

    def any_time(self):
        return WINDOW.start + self.rng.randrange(DAY)

    def disturb(self, ask):
        if len(self.api.asked) == self.crash_in:
            self.crash()
        rows = self.api.rows
        if self.changes_left and self.chance(self.churn):
            self.changes_left -= 1
            change = self.rng.choice(("insert", "delete", "both", "edit", "move"))
            if change in ("insert", "both"):
                rows.append({"code": f"N{self.changes_left}", "at": self.any_time(), "v": 0})
            row = self.rng.choice(rows) if rows else {"code": None, "v": 0}
            if change in ("delete", "both", "move"):
                self.lasting.discard(row["code"])
            if change in ("delete", "both") and rows:
                rows.remove(row)
            row |= {"edit": {"v": row["v"] + 1}, "move": {"at": WINDOW.end + HOUR}}.get(change, {})
        return self.rng.choice(ERRORS) if self.chance(self.errors) else None

    def calm(self):
        self.api = ListApi(self.api.rows, includes=self.api.includes)

    def respond(self, request):
        raw = as_raw(self.api(json.loads(request.content)))
        return httpx.Response(raw.status, content=raw.body)

    def configure(self, site):
        site.config["strategies"].clear()
        site.source(None, f"s{self.seed}", self.stamp, paging={"size": self.size})
        return f"s{self.seed}"

    def judge(self, complete, got):
        lost = [row for row in self.api.rows if row["code"] in self.lasting - got]
        if not complete or not lost:
            return "complete" if complete else "gap or failed"
        # What nothing can see: no usable total, and unreachable rows at an instant (to the filter) of those served.
        served = [row["at"] for row in self.api.rows if row["code"] in got]
        beside = all(any(abs(row["at"] - time) <= 3 * self.tick for time in served) for row in lost)
        return "blind spot" if beside and self.total in ("absent", "lagging", "zero") else "FALSE COMPLETE"


async def _read_alone(scenario, site):
    name = scenario.configure(site)
    config = Config(site.path, Settings.model_validate(site.config), {})
    strategy, pool = config.strategy(name), Pool(site.clock, site.folder, site.transport)
    session = pool.session(config, "api", Secrets(), scheduled=False)
    reading = Reading(
        session, Stager(strategy, config.zone), Calendar.of(strategy, config.zone), site.clock, Progress()
    )
    read = await read_window(reading, strategy, Window(WINDOW), twins=False)
    return read.status == "complete", {row.key for row in read.rows}


async def _pull_and_store(scenario, site):
    name = scenario.configure(site)
    job = site.engine.jobs.get((await site.start("pull", names=[name], ranges=[WINDOW]))["id"])
    scenario.crash = job.task.cancel
    await asyncio.wait([job.task])
    assert job.state in ("done", "cancelled"), job.error
    if job.state == "cancelled":
        await site.close()
    status = await site.status(name)
    return bool(status["cursor"]) and not status["gaps"], set(await site.keys(name))


async def run(folder, seeds):
    outcomes, scenario = Counter(), None
    site = Site(folder, transport=httpx.MockTransport(lambda request: scenario.respond(request)))
    for seed in seeds:
        scenario, site.clock.time = Scenario(seed), START + 2 * DAY
        read = _pull_and_store if seed % 10 == 0 else _read_alone
        if seed % 20 == 0:
            scenario.crash_in = scenario.rng.randint(1, 12)
        outcome = scenario.judge(*await read(scenario, site))
        scenario.calm()
        complete, got = await read(scenario, site)
        if not complete and read is _pull_and_store:  # most of a tiny window's rows can really have been deleted
            assert "vanished" in (await site.status(f"s{seed}"))["gaps"][0]["reason"], seed
        elif not (complete and got >= {row["code"] for row in scenario.api.rows if WINDOW.holds(row["at"])}):
            outcomes[f"NO CONVERGENCE at seed {seed}"] += 1
        outcomes[f"{outcome} at seed {seed}" if outcome.isupper() else outcome] += 1
    await site.close()
    return dict(outcomes)
