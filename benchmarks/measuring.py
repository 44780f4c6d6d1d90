"""Timing whole commands, and checking that they did the work."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

QSYNC = Path(sys.executable).with_name("qsync")
_PEERS = Path(__file__).parent / "peers"
_PEERS_PYTHON = Path(sys.prefix) / "peers" / "bin" / "python"

# A process of its own, and a small one: a child's peak memory starts at its parent's.
_TIMER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
print("\\0", status, time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Measured:
    seconds: float
    megabytes: float = 0  # the peak resident memory
    output: Any = None

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def command(folder: Path, *arguments: object) -> Measured:
    environment = os.environ | {"RUNTIME__DLTHUB_TELEMETRY": "false", "PYTHONPATH": str(Path(__file__).parents[1])}
    timed = [sys.executable, "-c", _TIMER, *map(str, arguments)]
    finished = subprocess.run(timed, cwd=folder, env=environment, capture_output=True, check=True)
    output, _, figures = finished.stdout.rpartition(b"\0")
    status, seconds, kilobytes = map(float, figures.split())
    if status not in (0, 1) or not output:
        raise SystemExit(f"{arguments} failed: {finished.stderr.decode()}")
    return Measured(seconds, kilobytes / 1024, json.loads(output) if output[:1] in b"[{0123456789" else output)


def peer(folder: Path, script: str, *arguments: object) -> Measured:
    return command(folder, _PEERS_PYTHON, _PEERS / f"{script}.py", *arguments)


def bare(scratch: Path, count: int, program: str, *arguments: object) -> Measured:
    """The program that does only the necessary work. It must print `count`."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        measured = command(Path(folder), sys.executable, "-m", f"benchmarks.bare.{program}", *arguments)
    expect(measured.output, count)
    return measured


def with_engine(folder: Path, *arguments: object, as_json: bool = True) -> Measured:
    """A qsync command that has to start its engine. The memory is the command's and the engine's together."""
    try:
        measured = command(folder, QSYNC, *arguments, *["--json"] * as_json)
        engine = command(folder, QSYNC, "status", "--json").output["engine"]["pid"]
        measured.megabytes += int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{engine}/status").read_text())[0]) / 1024
    finally:
        stop_engine(folder)
    return measured


def stop_engine(folder: Path) -> None:
    subprocess.run([QSYNC, "stop"], cwd=folder, capture_output=True, check=True)


def medians(*measures: Callable[[], Measured], runs: int = 5) -> list[Measured]:
    """The measures take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [sorted(results, key=lambda each: each.seconds)[runs // 2] for results in zip(*rounds, strict=True)]


def as_fast(ours: Measured, theirs: Measured) -> str:
    return f"{theirs.seconds / ours.seconds:.1f}×"


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"Wrong result: {found}, not {wanted}")


def report(work: str, ours: object, beside: object = "", ratio: str = "") -> None:
    print(f"| {work} | {ours} | {beside} | {ratio} |", flush=True)


@contextmanager
def vendor(rows: int, latency: int = 0) -> Iterator[str]:
    arguments = [sys.executable, "-m", "benchmarks.vendor", str(rows), str(latency)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
