"""Random combinations of faulty servers and mistaken configs, judged against the simulator's own truth.

Rows are added, deleted, edited and dated anew at any request.

Every seed reads a window through the real connector, paging and proof. Those with a mistaken config, and one in ten of
the others, go through the planner and the store too. One in twenty is cut short at a random request.
"""

import json
import random
from collections import Counter
from contextlib import suppress

from qsync_tui.api.protocol import Progress
from qsync_tui.basics.errors import QsyncError
from qsync_tui.basics.secrets import Secrets
from qsync_tui.config.model import Config
from qsync_tui.config.site_settings import Settings
from qsync_tui.connectors.http.pool import Pool
from qsync_tui.connectors.source_choice import open_source
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import DAY, HOUR, SECOND
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.plan.windows import Window
from qsync_tui.pull.read.pages import Reading
from qsync_tui.pull.read.window import WindowReader
from qsync_tui.pull.stage.packed_rows import unpacked
from qsync_tui.pull.stage.row_reader import Stager
from qsync_tui.wording.sentences.pull_sentences import Note
from tests.support.api import START, ListApi, Raw, Simulated, refusal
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
MISTAKES = (
    "pages count from 0",
    "starts at page 2",
    "times misnamed",
    "paging misnamed",
    "total misspelt",
    "key reused",
)


class Scenario:
    def __init__(self, seed):
        self.seed, self.rng = seed, random.Random(seed)
        rng, chance = self.rng, self.chance
        self.size = rng.choice((3, 5, 8))
        self.stamp, self.tick = rng.choice((("ms", 1), ("seconds", SECOND), ("datetime", SECOND)))
        instants = [self.any_time() for _ in range(rng.choice((1, 3, 8, 60, 60, 60)))] + [WINDOW.start, WINDOW.end - 1]
        rows = [
            {"code": f"K{n}", "n": n, "at": rng.choice(instants), "v": 0} for n in range(rng.randrange(7 * self.size))
        ]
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
        self.mistake = rng.choice(MISTAKES) if chance(0.25) else None
        for row in rng.sample(rows, len(rows) // 4) if self.mistake == "key reused" else ():
            row |= {"code": rng.choice(rows)["code"], "at": self.any_time()}
        self.latency = rng.choice((0, 20))  # a slow server gets a long walk shared out
        if chance(0.3):
            self.make_orderly()
        self.lasting = {row["n"] for row in self.api.rows}  # in the window throughout
        self.crash_in, self.crash = None, None
        self.walked, self.redated = False, set()

    def make_orderly(self):
        """A server that invites a walk. Some sort by id, where a few rows that were dated back break the order."""
        rng, api = self.rng, self.api
        self.total = "honest"
        api.total = TOTALS["honest"]
        times = sorted(self.any_time() for _ in range(rng.randrange(self.size, 14 * self.size)))
        api.rows = [{"code": f"K{n}", "n": n, "at": at, "v": 0} for n, at in enumerate(times)]
        if self.chance(0.5):
            api.order = "n"
            for row in rng.sample(api.rows, rng.randint(1, 2)):
                row["at"] = rng.randint(WINDOW.start, row["at"])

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
            change = self.rng.choice(("insert", "delete", "both", "edit", "move", "redate"))
            if change in ("insert", "both"):
                # At any time, or after all the others, which leaves a list by id in order of time.
                at = self.rng.choice((self.any_time(), WINDOW.end - 1))
                rows.append({"code": f"N{self.changes_left}", "n": 1000 - self.changes_left, "at": at, "v": 0})
            row = self.rng.choice(rows) if rows else {"n": None, "v": 0}
            if change in ("delete", "both", "move"):
                self.lasting.discard(row["n"])
            if change in ("delete", "both") and rows:
                rows.remove(row)
            if change == "redate":
                self.redated.add(row["n"])
            edits = {"edit": {"v": row["v"] + 1}, "move": {"at": WINDOW.end + HOUR}, "redate": {"at": self.any_time()}}
            row |= edits.get(change, {})
        return self.rng.choice(ERRORS) if self.chance(self.errors) else None

    def calm(self):
        """An honest server, and a right config."""
        self.api, self.mistake, self.total = ListApi(self.api.rows, includes=self.api.includes), None, "honest"

    def respond(self, sent):
        ask = json.loads(sent.body)
        taken = {
            "pages count from 0": {"page": ask["page"] + 1},
            "times misnamed": {"from": WINDOW.start + 12 * HOUR, "to": WINDOW.end},
            "paging misnamed": {"page": 1, "size": self.size + self.seed % 3 - 1},
        }
        return self.api(ask | taken.get(self.mistake, {}))

    def configure(self, site):
        site.config["strategies"].clear()
        strategy = site.source(self.api, f"s{self.seed}", self.stamp, paging={"size": self.size})
        strategy["paging"] |= {"first": 2} if self.mistake == "starts at page 2" else {}
        strategy["response"] |= {"total": "data.totl"} if self.mistake == "total misspelt" else {}
        return f"s{self.seed}"

    def judge(self, complete, got):
        lost = [row for row in self.api.rows if row["n"] in self.lasting - got]
        if not complete or not lost:
            return "complete" if complete else "gap or failed"
        # What nothing can see: no usable total, and unreachable rows at an instant (to the filter) of those served.
        served = [row["at"] for row in self.api.rows if row["n"] in got]
        beside = all(any(abs(row["at"] - time) <= 3 * self.tick for time in served) for row in lost)
        if beside and self.total in ("absent", "lagging", "zero"):
            return "blind spot"
        # Nor a server that answers every request with no rows, and claims none.
        steady = [row for row in self.api.rows if row["n"] in self.lasting - self.redated]
        offered = [row for row in steady if WINDOW.start + 12 * HOUR <= row["at"] <= WINDOW.end]
        if self.mistake == "times misnamed" and not offered and not got:
            return "blind spot"
        # A row that is dated back into time that has just been read is late there, like one that is added.
        return "late" if all(row["n"] in self.redated for row in lost) else "FALSE COMPLETE"


class _Kept(list):
    """In the place of the spool."""

    is_worth_framing = False
    add = list.append


async def _read_alone(scenario, site):
    name = scenario.configure(site)
    config = Config(site.path, Settings.model_validate(site.config), {})
    source = open_source(
        config, name, Pool(site.clock, site.folder, site.transport), Secrets(), site.clock, scheduled=False
    )
    calendar, kept = Calendar.of(config.strategy(name), config.zone), _Kept()
    reading = Reading(name, source, Stager(config, name), calendar, site.clock, Progress(name))
    read = await WindowReader(reading, Window(WINDOW), kept).read()
    scenario.walked = Note.walked() in read.notes
    return read.is_whole, {row["n"] for batch in kept for row in unpacked([batch.rows]).documents()}


async def _pull_and_store(scenario, site):
    name = scenario.configure(site)
    scenario.crash = lambda: site.engine.jobs.running[0].task.cancel()
    with suppress(QsyncError):
        await site.pull(name, [WINDOW])
    [(status,)] = await site.sql(f"select status from runs where name = '{name}' order by id desc limit 1")
    assert status != "error", scenario.seed
    if status == "cancelled":
        await site.close()
    status = await site.status(name)
    rows = await site.sql(f"select (data ->> 'n')::integer from records where strategy = '{name}' and not deleted")
    return bool(status["cursor"]) and not status["gaps"], {number for (number,) in rows}


async def run(folder, seeds):
    outcomes, scenario = Counter(), None

    def respond(sent):
        site.clock.time += scenario.latency
        return scenario.respond(sent)

    site = Site(folder, transport=Simulated(respond))
    for count, seed in enumerate(seeds):
        if count % 500 == 0:
            await site.close()
            site.config["database"] = f"{count}.duckdb"
        scenario, site.clock.time = Scenario(seed), START + 2 * DAY
        read = _pull_and_store if seed % 10 == 0 or scenario.mistake else _read_alone
        if seed % 20 == 0:
            scenario.crash_in = scenario.rng.randint(1, 12)
        outcome = scenario.judge(*await read(scenario, site))
        outcomes["mistaken configs"] += bool(scenario.mistake)
        outcomes["walked"] += scenario.walked
        scenario.calm()
        complete, got = await read(scenario, site)
        if not complete and read is _pull_and_store:  # most of a tiny window's rows can really have been deleted
            complete = "vanished" in (await site.status(f"s{seed}"))["gaps"][0]["reason"]
        if not (complete and got >= {row["n"] for row in scenario.api.rows if WINDOW.holds(row["at"])}):
            outcomes[f"NO CONVERGENCE at seed {seed}"] += 1
        outcomes[f"{outcome} at seed {seed} ({Scenario(seed).mistake})" if outcome.isupper() else outcome] += 1
    await site.close()
    return dict(outcomes)
