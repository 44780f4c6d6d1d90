"""Pulling, beside dlt."""

import json
import tempfile
from datetime import UTC
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.measuring import Measured, as_fast, expect, medians, peer, report, vendor, with_engine
from benchmarks.vendor import END, START
from qsync_tui.times import iso


def configure(
    folder: Path, url: str, step: str = "1d", verify: str = "confirm", memory: str = "2GB", stores: str = "storeCode"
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
        return {"connection": "api", **listing, "paging": {"size": 200}, **rows, "verify": verify}

    def reconciliation(source: str, target: str, kind: str = "text") -> dict[str, Any]:
        sides = {"source": {"strategy": "flows", "key": "fundCode"}}
        sides["target"] = {"strategy": "docs", "key": "biReferenceId"}
        return sides | {"compare": [{"source": source, "target": target, "as": kind}], "grace": "0"}

    config = {
        "timezone": "Asia/Shanghai",
        "memory": memory,
        "connections": {"api": {"url": url, "concurrency": 8, "rate_limit": "100000/s", "errors": {"code": "code"}}},
        "strategies": {"flows": strategy("/flows", "fundCode"), "docs": strategy("/docs", "id")},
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


def _qsync(scratch: Path, url: str, rows: int, **settings: str) -> Measured:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        configure(Path(folder), url, **settings)
        return pull(Path(folder), "flows", rows)


def _dlt(scratch: Path, url: str, rows: int) -> Measured:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        measured = peer(Path(folder), "dlt_pull", url, START, END)
    expect(measured.output, rows)
    return measured


def _beside_dlt(scratch: Path, rows: int, latency: int, verifications: list[str]) -> None:
    with vendor(rows, latency) as url:
        pulls = [partial(_qsync, scratch, url, rows, verify=verify) for verify in verifications]
        theirs, *results = medians(partial(_dlt, scratch, url, rows), *pulls, runs=5)
        for verify, ours in zip(verifications, results, strict=True):
            work = f"Pull {rows:,} rows, {latency} ms a request, `verify: {verify}`"
            report(work, ours, f"dlt {theirs}", as_fast(ours, theirs))


def run(scratch: Path, scale: float) -> None:
    _beside_dlt(scratch, int(300_000 * scale), 0, ["confirm", "counts"])
    _beside_dlt(scratch, int(60_000 * scale), 50, ["confirm"])
