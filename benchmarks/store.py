"""Ten million rows a side: pulling them, reconciling them, adding to them, and looking at them."""

import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.measuring import QSYNC, Measured, command, expect, medians, report, stop_engine, vendor, with_engine
from benchmarks.pulls import configure, pull
from benchmarks.vendor import END, START

_BARE_JOIN = """
import duckdb
print(duckdb.connect("qsync.duckdb", config={"memory_limit": "2GB"}).sql('''
    select count(*) from (select key from records where strategy = 'flows') as source
    full join (select data ->> 'biReferenceId' as key from records where strategy = 'docs') as target using (key)
    where source.key is null or target.key is null
''').fetchall()[0][0])
"""


def _reconcile(folder: Path, rows: int) -> None:
    ours, bare = medians(
        lambda: with_engine(folder, "reconcile", "fund"), lambda: command(folder, sys.executable, "-c", _BARE_JOIN)
    )
    found = {group["kind"]: group["findings"] for group in ours.output["groups"]}
    expect(found, dict.fromkeys(("missing", "duplicate", "mismatch"), rows // 1000))
    report(
        f"Reconcile {rows:,} rows a side", ours, f"a bare join {bare}", f"{ours.seconds / bare.seconds:.1f}× as long"
    )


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
    ratio = f"{ours.seconds / empty.seconds:.1f}× as long"
    report(f"Pull 1,000 rows into {rows:,}", ours, f"into an empty store {empty}", ratio)


def _answer(folder: Path) -> None:
    command(folder, QSYNC, "status")
    status, usage = medians(lambda: command(folder, QSYNC, "status"), lambda: command(folder, QSYNC, "--help"), runs=9)
    report("`status` on that store, engine running", status)
    report("`--help`", usage)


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
    with vendor(rows) as url:
        _fill(scratch, url, rows)
        report("The file, with both sides", f"{(scratch / 'qsync.duckdb').stat().st_size >> 20:,} MB")
        _reconcile(scratch, rows)
        _add(scratch, url, rows)
        try:
            _answer(scratch)
        finally:
            stop_engine(scratch)
