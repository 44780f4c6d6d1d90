"""Pulling a PostgreSQL table, beside dlt on ConnectorX."""

import json
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import Measured, as_fast, bare, expect, medians, peer, report, with_engine

_FILL = """
drop table if exists flows;
create table flows as
select n as id, 'F' || lpad(n::text, 12, '0') as code, (n % 100000 / 100.0)::numeric(18, 2) as amount,
    timestamp '2026-03-02' + n * interval '1 second' as made, 'S' || n % 40 as store, '门店日结，本月货款' as remark
from generate_series(1::bigint, {rows}) as n
"""


def _qsync(scratch: Path, url: str, rows: int) -> Measured:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        flows = {"connection": "erp", "table": "flows", "key": "id"}
        config = {"timezone": "Asia/Shanghai", "connections": {"erp": {"url": url}}, "strategies": {"flows": flows}}
        Path(folder, "qsync.yaml").write_text(json.dumps(config))
        measured = with_engine(Path(folder), "pull")
    expect(measured.output["strategies"][0]["new"], rows)
    return measured


def _dlt(scratch: Path, url: str, rows: int) -> Measured:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        measured = peer(Path(folder), "dlt_table", url)
    expect(measured.output, rows)
    return measured


def run(scratch: Path, scale: float) -> None:
    with import_module("tests.support.databases").postgresql() as server:
        url, rows = f"postgresql://admin@127.0.0.1:{server.port}/postgres", int(2_000_000 * scale)
        server.run(_FILL.format(rows=rows), "vacuum flows")
        least = partial(bare, scratch, rows, "table", url)
        ours, theirs, floor = medians(partial(_qsync, scratch, url, rows), partial(_dlt, scratch, url, rows), least)
        beside = f"dlt on ConnectorX {theirs}; bare {floor}"
        report(f"Pull {rows:,} rows from PostgreSQL", ours, beside, as_fast(ours, theirs))
        server.run(_FILL.format(rows=5 * rows), "vacuum flows")
        report(f"Pull {5 * rows:,} rows from PostgreSQL", _qsync(scratch, url, 5 * rows))
