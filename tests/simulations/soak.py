"""A real `qsync serve`, three real screens and a scheduled delivery, on a clock that runs a day a minute.

In the first half of the days the engine is killed, its disk fills, its config is edited and broken, and a backup is
restored. The second half is calm, so that one process shows whether its memory grows.
"""

import os
import pty
import random
import re
import resource
import shutil
import signal
import subprocess
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from qsync_tui.grammars.times import DAY, HOUR
from tests.support.api import HANG_UP, START, Raw, Server, documents_of, rows_over
from tests.support.site import QSYNC, Terminal

SPEED, ROWS_A_DAY = 1440, 200
# Every process that the soak starts loads this, engines that a screen starts included.
FAST_CLOCK = """
import time, qsync_tui.basics.clock
qsync_tui.basics.clock.Clock.now = lambda self: {start} + int((time.time() - {began}) * 1000 * {speed})
"""


class Soak:
    def __init__(self, folder, days):
        self.began, self.rng, self.faulty, self.outcomes = time.time(), random.Random(1), True, Counter()
        self.terminal = terminal = Terminal(folder, Server())
        (folder / "clock").mkdir()
        (folder / "clock/sitecustomize.py").write_text(
            FAST_CLOCK.format(start=START + 9 * HOUR, began=self.began, speed=SPEED)
        )
        terminal.env |= {"PYTHONPATH": str(folder / "clock"), "TERM": "xterm-256color"}
        flows = rows_over(ROWS_A_DAY * days, span=days * DAY)
        terminal.pair(flows, documents_of(flows[:1]), grace="6h", crontab="20 */3 * * *")
        for strategy in terminal.config["strategies"].values():
            strategy |= {"crontab": "0 */2 * * *", "paging": {"size": 100}, "breakers": {"failures": "off"}}
        terminal.config["strategies"]["docs"]["time_is_stamp"] = True
        self.delivery = {"reconciliation": "fund", "connection": "api", "crontab": "40 */4 * * *"}
        self.delivery["request"] = {"path": "/save", "json": {"ref": "{{code}}", "amount": "{{amount}}"}}
        terminal.config["deliveries"] = {"save": self.delivery | {"breakers": {"failures": "off"}}}
        terminal.web.routes["/save"], terminal.web.now = self.save, self.now
        self.engine, self.screens, self.kill_in_a_write = None, [], False

    def now(self):
        return START + 9 * HOUR + int((time.time() - self.began) * 1000 * SPEED)

    def save(self, ask):
        reply, saves = {"code": 0}, True
        if self.faulty and self.rng.random() < 0.02:
            reply, saves = self.rng.choice((HANG_UP, Raw("{}", 503), Raw("{}", 429))), self.rng.random() < 0.5
        if saves:
            self.terminal.docs.rows.append({"id": len(self.terminal.docs.rows), "at": self.now(), **ask})
        if self.kill_in_a_write:
            self.kill_in_a_write = False
            self.engine.kill()
        return reply

    def serve(self):
        """As systemd would."""
        if self.engine is None or self.engine.poll() is not None:
            self.outcomes["engines started"] += 1
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            self.engine = subprocess.Popen([QSYNC, "serve"], cwd=self.terminal.folder, env=self.terminal.env, **quiet)

    def open_screen(self):
        ours, theirs = pty.openpty()
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
        self.screens.append(
            (subprocess.Popen([QSYNC], cwd=self.terminal.folder, env=self.terminal.env, **streams), ours)
        )

        def drain():
            with suppress(OSError):
                while os.read(ours, 1 << 16):
                    pass

        threading.Thread(target=drain, daemon=True).start()

    def wait_until(self, instant):
        while self.now() < instant:
            self.serve()
            self.terminal.web.asked.clear()
            os.write(self.rng.choice(self.screens)[1], self.rng.choice("12345678jk").encode())
            time.sleep(0.5)

    def sigkill(self):
        self.engine.kill()

    def sigkill_in_a_write(self):
        self.kill_in_a_write = True

    def full_disk(self):
        with suppress(ProcessLookupError):
            resource.prlimit(self.engine.pid, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
            self.wait_until(self.now() + 6 * HOUR)
            resource.prlimit(self.engine.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    def config_edit(self):
        self.terminal.path.write_text("timezone: [")
        self.wait_until(self.now() + 4 * HOUR)
        self.delivery["request"]["json"]["memo"] = str(self.now())
        self.terminal.config["strategies"]["flows"]["fields"] = {"n": f"{{{{ amount|decimal + {self.now()} }}}}"}
        self.terminal.save()

    def restore(self):
        folder = self.terminal.folder
        self.terminal.run("backup", name := f"{self.now()}.duckdb")
        self.wait_until(self.now() + 12 * HOUR)
        for screen, _ in self.screens:  # or they would start an engine on the half-restored file
            screen.send_signal(signal.SIGSTOP)
        self.engine.terminate()
        self.engine.wait()
        (folder / "qsync.duckdb.wal").unlink(missing_ok=True)
        shutil.move(folder / name, folder / "qsync.duckdb")
        for screen, _ in self.screens:
            screen.send_signal(signal.SIGCONT)

    def run(self, days):
        terminal, memory = self.terminal, {}
        terminal.run("reconcile", "fund", "--pull", exits=1)
        terminal.run("resume", "save")
        terminal.client.stop()
        self.serve()
        for _ in range(3):
            self.open_screen()
        mishaps = (self.sigkill, self.full_disk, self.sigkill_in_a_write, self.config_edit, self.restore)
        for day in range(1, days + 1):
            self.wait_until(START + (day - 1) * DAY + self.rng.randrange(4 * HOUR, 10 * HOUR))
            if faulty := day <= days // 2:
                (mishap := mishaps[(day - 1) % len(mishaps)])()
                self.outcomes[mishap.__name__] += 1
            self.faulty = faulty
            self.wait_until(START + day * DAY)
            if not faulty:
                memory[day] = _megabytes(self.engine), max(_megabytes(screen) for screen, _ in self.screens)
        self.wait_until(START + (days + 1) * DAY)
        booked = Counter(document["ref"] for document in terminal.docs.rows)
        self.outcomes.update(f"booked {booked[flow['code']]} time(s)" for flow in terminal.flows.rows)
        report = terminal.start("reconcile", "fund", "--json").communicate()[0]
        staged = [each["records"] for each in terminal.json("status")["strategies"]]
        logged = (terminal.folder / ".qsync/qsync.yaml/engine.log").read_text()
        return dict(self.outcomes) | {
            "staged": staged,
            "verdict": re.findall(r'"verdict": ?"(\w+)"', report),
            "tracebacks in the log": logged.count("Traceback"),
            "MB of the engine and the largest screen, by day": memory,
        }

    def close(self):
        for process in [*(screen for screen, _ in self.screens), *filter(None, [self.engine])]:
            process.kill()
            process.wait()
        self.terminal.client.stop()
        self.terminal.web.close()


def _megabytes(process):
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) >> 10


async def run(folder, days):
    soak = Soak(folder, days[-1])
    try:
        return soak.run(days[-1])
    finally:
        soak.close()
