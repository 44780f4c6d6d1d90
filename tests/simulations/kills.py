"""A real engine, sent SIGKILL at a random request of a delivery, or a moment after it. Each seed is one kill."""

import os
import random
import signal
import threading
import time
from collections import Counter
from datetime import UTC, datetime

from qsync_tui.grammars.times import DAY
from tests.support.api import Server, documents_of, rows_over
from tests.support.site import Terminal

GRACE = 2  # seconds


class Killer:
    def __init__(self):
        self.requests_left, self.done = None, threading.Event()

    def arm(self, rng, pid):
        self.requests_left, self.pause, self.pid = rng.randint(1, 9), rng.choice((0, 0, rng.random() / 100)), pid
        self.done.clear()

    def passing(self, ask=None):
        if self.requests_left is not None:
            self.requests_left -= 1
        if self.requests_left == 0:
            self.requests_left, timer = None, threading.Timer(self.pause, self.kill)
            timer.start()
            timer.join(0 if self.pause else None)

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        self.done.set()


def simulate(terminal, seeds):
    start, killer, outcomes = int(time.time()) * 1000 - 2 * DAY, Killer(), Counter()
    flows = rows_over(1 + 5 * len(seeds), start)
    terminal.pair(flows[:1], documents_of(flows[:1]), grace=f"{GRACE}s")
    for strategy in terminal.config["strategies"].values():
        strategy |= {
            "window": {"start": datetime.fromtimestamp(start / 1000, UTC).isoformat()},
            "paging": {"size": 999},
        }
    request = {"path": "/save", "json": {"ref": "{{code}}", "at": "{{at}}", "amount": "{{amount}}"}}
    terminal.config["deliveries"] = {"save": {"reconciliation": "fund", "connection": "api", "request": request}}

    def save(ask):
        terminal.docs.rows.append({"id": len(terminal.docs.rows), **ask})
        killer.passing()
        return {"code": 0}

    terminal.web.routes["/save"], terminal.flows.hook = save, killer.passing
    for count, seed in enumerate(seeds, 1):
        terminal.flows.rows = flows[: 1 + 5 * count]
        terminal.run("pull", "--from", datetime.fromtimestamp(start / 1000, UTC).isoformat())
        killer.arm(random.Random(seed), terminal.json("status")["engine"]["pid"])
        terminal.start("deliver", "save", "--yes").communicate()
        if killer.requests_left is None:
            outcomes["kills"] += killer.done.wait(10)
        killer.requests_left = None
    time.sleep(GRACE)
    terminal.run("deliver", "save", "--yes")
    booked = Counter(document["ref"] for document in terminal.docs.rows)
    outcomes.update("booked once" if booked[flow["code"]] == 1 else f"WRONG: {flow['code']}" for flow in flows)
    return dict(outcomes)


async def run(folder, seeds):
    terminal = Terminal(folder, Server())
    try:
        return simulate(terminal, seeds)
    finally:
        terminal.client.stop()
        terminal.web.close()
