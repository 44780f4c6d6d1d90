"""A list by time of last change, whose rows are added, edited and voided at any request of a pull of many windows.

An edit moves a row to the present, so windows that are read side by side see different versions of it. Once the list
is calm, the next pull has to leave exactly the rows that the server has, each once and in its last version.
"""

import json
import random
from collections import Counter

from qsync_tui.grammars.times import DAY, HOUR, MINUTE, SECOND
from tests.support.api import START, ListApi, Simulated
from tests.support.site import Site

DAYS = 4


class Scenario:
    def __init__(self, seed, clock):
        self.rng, self.clock = random.Random(seed), clock
        rng = self.rng
        self.stamp = rng.choice(("ms", "seconds", "date"))
        times = [START + rng.randrange(DAYS * DAY + HOUR) for _ in range(rng.randint(10, 60))]
        rows = [{"code": f"K{n}", "n": n, "at": at, "version": 0, "void": 0} for n, at in enumerate(times)]
        self.api = ListApi(rows, rng.choice((int, int, None)), order=rng.choice(("at", "at", "n")), hook=self.disturb)
        self.api.descending = rng.random() < 0.3
        self.churn, self.changes_left = 0, 0

    def disturb(self, _):
        self.clock.time += SECOND
        if not self.changes_left or self.rng.random() >= self.churn:
            return
        self.changes_left -= 1
        rows = self.api.rows
        change = self.rng.choice(("add", "edit", "edit", "edit", "void"))
        if change == "add":
            rows.append({"code": f"K{len(rows)}", "n": len(rows), "version": 0, "void": 0})
        # A few busy rows take half of the edits, so that one row changes several times in a pull.
        row = rows[-1] if change == "add" else self.rng.choice(self.rng.choice((rows, rows[:3])))
        row |= {"at": self.clock.time, "version": row["version"] + 1, "void": int(change == "void")}

    def respond(self, sent):
        return self.api(json.loads(sent.body))

    @property
    def truth(self):
        return Counter((row["code"], row["version"]) for row in self.api.rows if not row["void"])


async def _play(scenario, site, name):
    site.config["strategies"].clear()
    site.source(scenario.api, name, scenario.stamp, paging={"size": 5}, deleted_when={"void": [1]})
    for _ in range(scenario.rng.randint(1, 3)):
        scenario.churn, scenario.changes_left = scenario.rng.choice((0, 0.1, 0.3, 0.6)), 40
        await site.pull(name, scenario.rng.choice(([], [(START, None)])))
        site.clock.time += scenario.rng.choice((SECOND, HOUR, DAY))
    scenario.changes_left = 0
    site.clock.time += 10 * MINUTE
    if (await site.pull(name))["status"] != "complete":
        return "GAP"
    live = f"select key, (data ->> 'version')::integer from records where strategy = '{name}' and not deleted"
    stored = Counter(map(tuple, await site.sql(live)))
    if scenario.truth - stored:
        return "LOST"
    return "STALE" if stored - scenario.truth else "right"


async def run(folder, seeds):
    outcomes, scenario = Counter(), None
    site = Site(folder, transport=Simulated(lambda sent: scenario.respond(sent)))
    for count, seed in enumerate(seeds):
        if count % 100 == 0:
            await site.close()
            site.config["database"] = f"{count}.duckdb"
        site.clock.time = START + DAYS * DAY + 2 * HOUR
        scenario = Scenario(seed, site.clock)
        outcome = await _play(scenario, site, f"s{seed}")
        outcomes[f"{outcome} at seed {seed}" if outcome.isupper() else outcome] += 1
    await site.close()
    return dict(outcomes)
