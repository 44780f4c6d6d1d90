"""The screen in a pseudo-terminal, on a million findings. Each time is from a key to its answer on the terminal."""

import os
import pty
import select
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

import polars as pl
import yaml

from benchmarks.measuring import QSYNC, command, expect, report, stop_engine

_PATIENCE, _IDLE = 60, 35  # seconds; the idle spell takes in one of the screen's unprompted refreshes
_PAGE_DOWN, _ESCAPE, _ENTER = "\x1b[6~", "\x1b", "\r"
_STORES, _PAYERS = 200, 5000
_CONFIG = {
    "timezone": "Asia/Shanghai",
    "strategies": {
        "flows": {"file": "flows.csv", "key": "code", "time": "at"},
        "docs": {"file": "docs.csv", "key": "id", "time": "at"},
    },
    "reconciliations": {
        "fund": {
            "source": {"strategy": "flows", "key": "code", "amount": "amount"},
            "target": {"strategy": "docs", "key": "ref", "amount": "amount"},
            "totals_by": ["store"],
        }
    },
}


class _Terminal:
    def __init__(self, folder: Path, columns: int, lines: int) -> None:
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (lines, columns))
        environment = os.environ | {"TERM": "xterm-256color", "QSYNC_LANG": "en"}
        self._process = subprocess.Popen(QSYNC, cwd=folder, env=environment, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)

    def read(self, seconds: float, until: str | None = None) -> int:
        """How many bytes came."""
        shown, deadline = b"", time.perf_counter() + seconds
        while not (until and until.encode() in shown):
            if not select.select([self._ours], [], [], max(deadline - time.perf_counter(), 0))[0]:
                expect(None, until)
                break
            shown += os.read(self._ours, 1 << 16)
        return len(shown)

    def press(self, keys: str, paints: str, rest: float = 0.4) -> float:
        """The seconds until what the keys ask for is on the screen."""
        self.read(rest)
        began = time.perf_counter()
        os.write(self._ours, keys.encode())
        self.read(_PATIENCE, paints)
        return time.perf_counter() - began

    def close(self) -> None:
        os.close(self._ours)
        self._process.wait()


def _write_books(folder: Path, findings: int) -> pl.DataFrame:
    """Half of the findings are missing rows, and half are a fen out. Returns the source rows that have one."""
    number = pl.int_range(findings + findings // 10)
    fen = number.hash(1) % 10_000_000 + 100

    def money(fen: pl.Expr) -> pl.Expr:
        return pl.format("{}.{}", fen // 100, (fen % 100).cast(pl.String).str.zfill(2))

    flows = pl.select(
        number=number,
        fen=fen,
        code=pl.format("SK{}", number.cast(pl.String).str.zfill(8)),
        at=1_772_294_400_000 + (number.hash(2) % (30 * 86_400_000)).cast(pl.Int64),
        amount=money(fen),
        store=pl.format("S{}", (number.hash(3) % _STORES).cast(pl.String).str.zfill(3)),
        payer=pl.format("P{}", (number.hash(4) % _PAYERS).cast(pl.String).str.zfill(4)),
    )
    flows.drop("number", "fen").write_csv(folder / "flows.csv")
    booked = money(pl.col("fen") + (pl.col("number") < findings).cast(pl.UInt64))
    docs = flows.slice(findings // 2).select("at", "store", id=pl.format("D{}", "number"), ref="code", amount=booked)
    docs.write_csv(folder / "docs.csv")
    (folder / "qsync.yaml").write_text(yaml.safe_dump(_CONFIG))
    return flows.head(findings).with_columns(missing=pl.col("number") < findings // 2)


def _browsing(terminal: _Terminal, findings: int) -> Iterator[float]:
    """Steps and pages through the findings, with a dialog and a round of the panels now and then."""
    place = f"/{findings:,}"
    moves = [("j", place)] * 24 + [(_PAGE_DOWN, place)] * 8
    others = [("?", "Help"), ("q", place), ("1", "STRATEGY"), ("3", "PAGES"), ("8", "Source total"), ("2", place)]
    for keys, paints in others:  # the first look at a panel waits for the engine
        terminal.press(keys, paints)
    for keys, paints in (moves + others) * 4:
        yield terminal.press(keys, paints, rest=0.15)


def _filtering(terminal: _Terminal, rows: pl.DataFrame, filters: dict[str, pl.Expr]) -> Iterator[float]:
    for text, fits in filters.items():
        yield terminal.press(f"/{text}{_ENTER}", f"{len(rows.filter(fits)):,}")
        terminal.press(_ESCAPE, f"/{len(rows):,}")


def _sorting(terminal: _Terminal, rows: pl.DataFrame) -> Iterator[float]:
    """Each waits for the key that only the new order brings to the top."""
    largest = rows.filter("missing").sort("fen", descending=True)
    firsts = {
        "key": rows,
        "age": rows.sort("at"),
        "store": largest.filter(store="S000"),
        "cause": rows.filter(missing=False),
    }
    for name, ordered in firsts.items():
        terminal.press(f"s{name}", "Sort by")
        yield terminal.press(_ENTER, ordered["code"][0])
    yield terminal.press("S", largest["code"][0])


def _grouping(terminal: _Terminal, findings: int, names: list[str]) -> Iterator[float]:
    for name in names:
        terminal.press(f"g{name}", "Group by")
        yield terminal.press(_ENTER, "OPEN")
        terminal.press(_ESCAPE, f"/{findings:,}")


def _spread(seconds: list[float]) -> str:
    return f"{median(seconds) * 1000:.0f} ms median, {max(seconds) * 1000:.0f} ms at most"


def _keys(terminal: _Terminal, findings: int, size: str) -> None:
    delays = quantiles(_browsing(terminal, findings), n=20)
    report(f"Key press to paint, {size}", f"{delays[9] * 1000:.0f} ms median, {delays[18] * 1000:.0f} ms at p95")


def _triage(terminal: _Terminal, rows: pl.DataFrame) -> None:
    missing, store, large = pl.col("missing"), pl.col("store"), pl.col("fen") > 100_000
    filters = {
        "kind:missing amount>1000": missing & large,
        "kind:missing store:S014 amount>1000": missing & large & (store == "S014"),
        "cause:rounding store:S01*": ~missing & store.str.starts_with("S01"),
        "-store:S014 is:open age>2d": store != "S014",
        "SK0001": pl.col("code").str.contains("SK0001"),
    }
    report("Filter, five ways", _spread(list(_filtering(terminal, rows, filters))))
    report("Group, four ways", _spread(list(_grouping(terminal, len(rows), ["cause", "store", "day", "owner"]))))
    [first] = _grouping(terminal, len(rows), ["payer"])
    report("Group by a field that no setting names, the first time", f"{first * 1000:.0f} ms")
    report("Sort, five ways", _spread(list(_sorting(terminal, rows))))


def run(scratch: Path, scale: float) -> None:
    findings = int(1_000_000 * scale)
    rows = _write_books(scratch, findings)
    try:
        command(scratch, QSYNC, "pull")
        command(scratch, QSYNC, "reconcile", "fund")
        expect(command(scratch, QSYNC, "status", "--json").output["reconciliations"][0]["open"], findings)
        began = time.perf_counter()
        with closing(_Terminal(scratch, 80, 24)) as terminal:
            terminal.read(_PATIENCE, "(rounding)")
            report(f"The screen on {findings:,} findings: the overview", f"{time.perf_counter() - began:.2f} s")
            report("Its first list of findings", f"{terminal.press('2', f'/{findings:,}'):.2f} s")
            _keys(terminal, findings, "80×24")
            _triage(terminal, rows)
            terminal.read(1)
            report("Sent to the terminal with no key pressed", f"{terminal.read(_IDLE) / _IDLE:,.0f} B/s")
        with closing(_Terminal(scratch, 160, 48)) as terminal:
            terminal.read(_PATIENCE, "(rounding)")
            terminal.press("2", f"/{findings:,}")
            _keys(terminal, findings, "160×48")
    finally:
        stop_engine(scratch)
