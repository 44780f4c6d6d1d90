"""The example config, unattended, against the simulated vendors, with outages, restarts and late rows."""

import resource
from collections import Counter

import yaml

from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.reconciliation_calls import Recheck
from qsync_tui.config.mappings import change_mapping
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.support.api import START
from tests.support.example import ExampleSite

STEP = 5 * MINUTE


def incidents(site, day):
    """Each as its time, what happens then, and the alert that it opens, if any."""
    world, value = site.world, f"新类型{day // DAY}"
    flows = []

    def add_duplicate():
        flow = world.finance.book.between(day, day + 12 * HOUR)[0]
        flows.append(world.write_document(flow, site.clock.now()))

    def map_and_write():
        change_mapping(site.engine.config, "trans_type", {value: "RECEIPT"})
        world.write_document(flows.pop() | {"transTypeName": "收款"}, site.clock.now())

    async def void_and_recheck():
        flows.pop()["status"] = "voided"
        await site.ask(Recheck("fund"))

    def new_type():
        flows.append(world.add_flow(site.clock.now(), written=False, transTypeName=value))

    def late_row():  # far beyond the overlap, so only the sweep finds it
        world.add_transfer(site.clock.now() - 5 * HOUR)

    by_minute_after_nine = [
        (20, lambda: setattr(world.hupun, "down", True), ("failed", "hupun")),
        (30, lambda: setattr(world.hupun, "down", False), None),
        (35, site.close, None),
        (35, new_type, ("unmapped", "fund_flows.transTypeName")),
        (50, map_and_write, None),
        (50, add_duplicate, ("verdict", "fund")),
        (75, void_and_recheck, None),
        (75, late_row, None),
        (80, "engine down", ("overdue", "schedule")),
        (140, "engine up", None),
    ]
    return [(day + 9 * HOUR + minute * MINUTE, event, alert) for minute, event, alert in by_minute_after_nine]


async def simulate(folder, span, faulty_days, scale=0.2, skip=None):
    """`skip` is a stretch through which the engine is off and nobody looks."""
    site = ExampleSite(folder, span.start)
    site.world.populate(Span(START - DAY, span.end - 2 * HOUR), scale)
    planted = sorted((each for day in faulty_days for each in incidents(site, day)), key=lambda each: each[0])
    expected = Counter(alert for *_, alert in planted if alert)
    await site.ask(Pull())
    serving, growth = True, []
    for now in range(span.start, span.end, STEP):
        site.clock.time = max(site.clock.time, now)
        while planted and planted[0][0] <= now:
            event = planted.pop(0)[1]
            if isinstance(event, str):
                serving = event == "engine up"
            elif hasattr(result := event(), "__await__"):
                await result
        if not (skip and skip.holds(now)) and (not serving or await site.tick()):
            site.engine.review(site.engine.context())
        if (now - span.start) % DAY == 0:  # a month takes too long to hear of a false alarm only at its end
            alerts = await site.sql("select kind, subject, message, opened from alerts")
            assert Counter((kind, subject) for kind, subject, *_ in alerts) <= expected, alerts
        if (now - span.start) % (5 * DAY) == 0:
            growth.append(_sizes(site, (now - span.start) // DAY))
    await site.ask(Pull())
    alerts = await site.sql("select kind, subject, cleared is not null from alerts order by id")
    staged = dict(await site.sql("select strategy, count(*) from records group by all"))
    connections = {name: strategy["connection"] for name, strategy in site.config["strategies"].items()}
    held = {name: len(site.world.systems[connection].book.between()) for name, connection in connections.items()}
    runs = (await site.sql("select count(*) from runs"))[0][0]
    growth.append(_sizes(site, (span.end - span.start) // DAY))
    await site.close()
    assert staged == held
    assert Counter((kind, subject) for kind, subject, _ in alerts) == expected, alerts
    assert all(cleared for *_, cleared in alerts)
    return {"rows": sum(staged.values()), "runs": runs, "alerts": len(alerts), "growth": growth}


def _sizes(site, day):
    files = sum(path.stat().st_size for path in site.folder.glob("qsync.duckdb*") if path.is_file())
    return {
        "day": day,
        "file MB": files >> 20,
        "peak memory MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10,
    }


async def run(folder, days):
    """Days 1 to N, with incidents every seventh day from the first; from day 0, with none."""
    faulty = [START + (day - 1) * DAY for day in days[::7] if day < days[-1]] if days[0] else []
    return yaml.safe_dump(await simulate(folder, Span(START, START + days[-1] * DAY), faulty), sort_keys=False)
