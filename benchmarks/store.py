"""Ten million rows a side: pulling them, reconciling them, adding to them, and asking about them."""

import tempfile
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.measuring import QSYNC, Measured, command, expect, medians, report, stop_engine, vendor, with_engine
from benchmarks.pulls import configure, pull
from benchmarks.vendor import END, START


def _reconcile(folder: Path, rows: int) -> None:
    [ours] = medians(lambda: with_engine(folder, "reconcile", "fund"))
    found = {group["kind"]: group["findings"] for group in ours.output["groups"]}
    expect(found, dict.fromkeys(("missing", "duplicate", "mismatch"), rows // 1000))
    report(f"Reconcile {rows:,} rows a side", ours)


def _many_findings(folder: Path, name: str, about: int) -> None:
    [ours] = medians(lambda: with_engine(folder, "reconcile", name, as_json=False))
    expect(
        command(
            folder, QSYNC, "sql", f"from findings where reconciliation = '{name}' limit 1 offset {about}", "--json"
        ).output
        != [],
        True,
    )
    report(f"The same, with {about:,} findings", ours)


def _exports(folder: Path, name: str, findings: int) -> None:
    for suffix in ("csv", "xlsx", "html"):
        measured = with_engine(folder, "reconcile", name, "--export", f"report.{suffix}", as_json=False)
        report(f"Reconcile and export {findings:,} findings to {suffix}", measured)


def _add(folder: Path, url: str, rows: int) -> None:
    stretch = (END - START) * 1000 // rows
    starts = count(END + stretch, 2 * stretch)

    def into(store: Path) -> Measured:
        start = next(starts)
        return pull(store, "flows", 1000, start, start + stretch)

    def into_empty() -> Measured:
        with tempfile.TemporaryDirectory(dir=folder) as empty:
            configure(Path(empty), url)
            return into(Path(empty))

    ours, empty = medians(lambda: into(folder), into_empty)
    report(f"Pull 1,000 rows into {rows:,}", ours, f"into an empty store {empty}")


def _answer(folder: Path, rows: int) -> None:
    command(folder, QSYNC, "reconcile", "fund")
    for arguments in (["status"], ["explain", f"F{rows // 2:012d}"], ["explain", f"F{rows // 2 + 7:012d}"], ["--help"]):
        [measured] = medians(partial(command, folder, QSYNC, *arguments))
        report(f"`{' '.join(arguments)}`, engine running", measured)


def _fill(folder: Path, url: str, rows: int) -> None:
    configure(folder, url, step="30d", verify="counts", memory="200MB")
    report(f"Pull {rows:,} rows as one window, `verify: counts`, `memory: 200MB`", pull(folder, "docs", rows))
    configure(folder, url)
    report(f"Pull {rows:,} rows", pull(folder, "flows", rows))


def run(scratch: Path, scale: float) -> None:
    rows = int(10_000_000 * scale)
    with vendor(rows // 10) as url, tempfile.TemporaryDirectory(dir=scratch) as smaller:
        _fill(Path(smaller), url, rows // 10)
        _reconcile(Path(smaller), rows // 10)
        _exports(Path(smaller), "stores", rows // 100)
        configure(Path(smaller), url, stores="amount")
        _many_findings(Path(smaller), "stores", rows // 10)
    with vendor(rows) as url:
        _fill(scratch, url, rows)
        report("The file, with both sides", f"{(scratch / 'qsync.duckdb').stat().st_size >> 20:,} MB")
        _reconcile(scratch, rows)
        _many_findings(scratch, "stores", rows // 10)
        try:
            _answer(scratch, rows)
        finally:
            stop_engine(scratch)
        _add(scratch, url, rows)
