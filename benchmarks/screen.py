"""The TUI in a pseudo-terminal of 80×24, on a full store with a million findings, while a pull runs."""

import os
import pty
import re
import select
import signal
import subprocess
import termios
import time
from contextlib import closing
from pathlib import Path
from statistics import quantiles

from benchmarks.measuring import QSYNC, command, expect, report
from benchmarks.pulls import pull_arguments
from benchmarks.vendor import END, START

_PATIENCE, _IDLE = 20, 35  # seconds; the idle spell takes in one of the screen's unprompted refreshes
_PAGE_DOWN = b"\x1b[6~"


class _Terminal:
    def __init__(self, folder: Path) -> None:
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        environment = os.environ | {"TERM": "xterm-256color"}
        self._process = subprocess.Popen(QSYNC, cwd=folder, env=environment, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)

    def read(self, seconds: float, until: str | None = None) -> int:
        """How many bytes came."""
        shown, deadline = b"", time.perf_counter() + seconds
        while not (until and re.search(until.encode(), shown)):
            if not select.select([self._ours], [], [], max(deadline - time.perf_counter(), 0))[0]:
                expect(until, None)
                break
            shown += os.read(self._ours, 1 << 16)
        return len(shown)

    def press(self, key: bytes, paints: str) -> float:
        """The seconds until what the key asks for is on the screen."""
        self.read(0.15)
        began = time.perf_counter()
        os.write(self._ours, key)
        self.read(_PATIENCE, paints)
        return time.perf_counter() - began

    def idle_rate(self) -> str:
        self.read(1)
        return f"{self.read(_IDLE) / _IDLE:,.0f} B/s"

    def close(self) -> None:
        os.close(self._ours)
        self._process.wait()


def _browse(terminal: _Terminal, findings: int, group: int) -> list[float]:
    """Steps and pages through the group of findings at that place, with a round of the panels now and then."""
    place = f"/{findings:,}"
    for key, paints in ((b"2", "not in the target"), (b"l", f"{findings:,}"), (b"j" * group, place)):
        terminal.press(key, paints)
    moves = [(b"j", place)] * 24 + [(_PAGE_DOWN, place)] * 10
    panels = [(b"1", "STRATEGY"), (b"3", "VERDICT"), (b"6", "STARTED"), (b"2", "CAUSE"), (b"\r", "▸")]
    terminal.press(b"\r", "▸")
    return [terminal.press(*step) for step in (moves + panels) * 5]


def _during_a_pull(folder: Path, findings: int, group: int) -> None:
    began = time.perf_counter()
    with closing(_Terminal(folder)) as terminal:
        terminal.read(_PATIENCE, "matched")
        report("The TUI on that store, during a pull: first screen", f"{time.perf_counter() - began:.2f} s")
        delays = quantiles(_browse(terminal, findings, group), n=20)
        report("Key press to paint", f"{delays[9] * 1000:.0f} ms median, {delays[18] * 1000:.0f} ms at p95")
        terminal.press(b"1", "STRATEGY")
        report("Sent to the terminal with no key pressed, during the pull", terminal.idle_rate())


def run(folder: Path, rows: int) -> None:
    found = command(folder, QSYNC, "reconcile", "stores", "--json")
    group = [each["findings"] for each in found.output["groups"]].index(rows // 10)
    report(f"Reconcile {rows:,} rows a side, {rows // 10:,} mismatches", f"{found.seconds:.2f} s")
    command(folder, QSYNC, "reconcile", "fund")
    with closing(_Terminal(folder)) as terminal:
        terminal.read(_PATIENCE, "matched")
        report("Sent to the terminal with no key pressed, and no pull", terminal.idle_rate())
    later = list(map(str, pull_arguments("flows", END + (END - START), END + 9 * (END - START))))
    with subprocess.Popen([QSYNC, *later], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as pulling:
        try:
            time.sleep(3)
            _during_a_pull(folder, rows // 10, group)
            expect(pulling.poll(), None)
        finally:
            pulling.send_signal(signal.SIGINT)
