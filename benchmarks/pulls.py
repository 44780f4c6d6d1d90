"""Pulling, beside dlt."""

import json
import tempfile
from datetime import UTC
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

from benchmarks.measuring import Measured, as_fast, bare, expect, medians, peer, report, vendor, with_engine
from benchmarks.vendor import END, START
from qsync_tui.grammars.times import iso


def configure(
    folder: Path,
    url: str,
    step: str = "1d",
    verify: str = "confirm",
    memory: str = "2GB",
    stores: str = "storeCode",
    size: int = 200,
    concurrency: int = 8,
    flows: str = "/flows",
) -> None:
    def strategy(path: str, key: str) -> dict[str, Any]:
        ask = {
            "from": "{{LAST_SYNC_TIME|ms}}",
            "to": "{{CURRENT_TIME|ms}}",
            "page": "{{PAGE}}",
            "size": "{{PAGE_SIZE}}",
        }
        listing = {"request": {"path": path, "json": ask}, "response": {"rows": "data.list", "total": "data.total"}}
        rows = {"key": key, "time": "transTime", "window": {"start": iso(START, UTC), "step": step}}
        return {"connection": "api", **listing, "paging": {"size": size}, **rows, "verify": verify}

    def reconciliation(source: str, target: str, kind: str = "text") -> dict[str, Any]:
        sides = {"source": {"strategy": "flows", "key": "fundCode"}}
        sides["target"] = {"strategy": "docs", "key": "biReferenceId"}
        return sides | {"compare": [{"source": source, "target": target, "as": kind}], "grace": "0"}

    config = {
        "timezone": "Asia/Shanghai",
        "memory": memory,
        "connections": {
            "api": {"url": url, "concurrency": concurrency, "rate_limit": "100000/s", "errors": {"code": "code"}}
        },
        "strategies": {"flows": strategy(flows, "fundCode"), "docs": strategy("/docs", "id")},
        "reconciliations": {
            "fund": reconciliation("amount", "amount", "decimal"),
            "stores": reconciliation("storeCode", stores),  # a tenth differ; or all, beside another field
        },
    }
    (folder / "qsync.yaml").write_text(json.dumps(config))


def pull_arguments(name: str, start: int = START, end: int = END) -> list[object]:
    return ["pull", name, "--from", iso(start, UTC), "--to", iso(end, UTC)]


def pull(folder: Path, name: str, rows: int, start: int = START, end: int = END) -> Measured:
    measured = with_engine(folder, *pull_arguments(name, start, end))
    pulled = measured.output["strategies"][0]
    # A request is widened by a millisecond, which can bring the row just beyond each end.
    expect((pulled["status"], rows <= pulled["new"] <= rows + 2), ("complete", True))
    return measured


def _qsync(scratch: Path, url: str, rows: int, path: str = "/flows") -> Measured:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        configure(Path(folder), url, flows=path)
        return pull(Path(folder), "flows", rows)


def _dlt(scratch: Path, url: str, rows: int, path: str = "/flows") -> Measured:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        measured = peer(Path(folder), "dlt_pull", url + path, START, END)
    expect(measured.output, rows)
    return measured


def _beside_dlt(scratch: Path, rows: int, latency: int) -> None:
    with vendor(rows, latency) as url:
        least = partial(bare, scratch, rows, "api", url, START, END)
        theirs, ours, floor = medians(partial(_dlt, scratch, url, rows), partial(_qsync, scratch, url, rows), least)
    work = f"Pull {rows:,} rows with proof, {latency} ms a request"
    report(work, ours, f"dlt {theirs}; bare {floor}", as_fast(ours, theirs))


def _written_as_text(scratch: Path, rows: int) -> None:
    with vendor(rows) as url:
        theirs, ours = medians(*(partial(measure, scratch, url, rows, "/orders") for measure in (_dlt, _qsync)))
    report(f"Pull {rows:,} rows with text times and bare decimals", ours, f"dlt {theirs}", as_fast(ours, theirs))


def _small_windows(scratch: Path, windows: int) -> None:
    """With ten rows in each, a window's fixed cost is all that there is."""
    rows = 10 * windows
    with vendor(rows) as url, tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        configure(folder, url, step=f"{(END - START) // windows // 1000}s")
        first = pull(folder, "flows", rows)
        again = with_engine(folder, *pull_arguments("flows"))
    expect(again.output["strategies"][0]["unchanged"], rows)
    report(f"Pull {windows:,} windows of 10 rows", first, f"read again, unchanged {again}")


def _requests(scratch: Path, rows: int) -> None:
    """Two windows in pages of 100, at the default concurrency. A vendor's rate limit makes requests the whole cost."""
    with vendor(rows) as url, tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        configure(folder, url, step="15d", size=100, concurrency=4)
        pull(folder, "flows", rows)
        [run] = with_engine(folder, "sql", "select requests from runs").output
    report(f"Requests for a proven read of {rows:,} rows", run["requests"], f"a plain read {ceil(rows / 100)}")


def run(scratch: Path, scale: float) -> None:
    _requests(scratch, int(10_000 * scale))
    _beside_dlt(scratch, int(300_000 * scale), 0)
    _written_as_text(scratch, int(300_000 * scale))
    _beside_dlt(scratch, int(60_000 * scale), 50)
    _small_windows(scratch, int(8_640 * scale))
