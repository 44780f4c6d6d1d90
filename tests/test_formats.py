import gzip
import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.api.pull_calls import Pull
from qsync_tui.grammars.times import HOUR
from qsync_tui.store import queries
from qsync_tui.store.database import Database
from tests.formats import site_with_history
from tests.formats.decided import site_with_decisions
from tests.formats.exported import BANK, site_with_exports
from tests.support.books import delete_database
from tests.support.site import FIRST_DAY, findings

VIEWS = ("records", "history", "runs", "windows", "pages", "findings", "deliveries", "alerts", "audit")


def unpacked(folder, version, make_site=site_with_history):
    stem = Path(__file__).with_name("formats") / str(version)
    (folder / "qsync.duckdb").write_bytes(gzip.decompress(stem.with_suffix(".duckdb.gz").read_bytes()))
    site = make_site(folder)
    site.config = yaml.safe_load(stem.with_suffix(".yaml").read_bytes())
    site.clock.time += HOUR
    return site


def contents(path, columns=None):
    """Every row of every view, as text."""
    with duckdb.connect(path, read_only=True) as database:
        columns = columns or {view: database.table(view).columns for view in VIEWS}
        tables = {view: database.table(view).select(*names) for view, names in columns.items()}
        return columns, {
            view: sorted(table.select("columns(*)::varchar").fetchall(), key=str) for view, table in tables.items()
        }


@pytest.mark.parametrize("version", range(1, len(queries.migrations()) + 1))
async def test_a_database_of_every_format_opens_whole_and_goes_on(tmp_path, version):
    site = unpacked(tmp_path, version)
    flows, documents = await site.status("flows"), await site.status("docs")
    assert (flows["records"], flows["cursor"], bool(flows["paused"])) == (12, "2026-05-13T00:01:00+08:00", True)
    assert [(each["value"], each["rows"]) for each in flows["unmapped"]] == [("手续费", 1)]
    assert (documents["records"], [gap["status"] for gap in documents["gaps"]]) == (12, ["gap"])
    assert await site.sql("select count(*) from history where key = 'K0003'") == [[2]]
    assert await site.sql("select key, event from deliveries order by id limit 2") == [
        ["K0001", "intent"],
        ["K0001", "acknowledged"],
    ]
    assert await site.sql("select count(*) from reconciliations where summary ->> 'by' = 'operator'") != [[0]]

    site.flows.rows[3]["remark"] = "改"
    site.docs.rows.append({"id": "saved", "ref": "K0001", "at": site.flows.rows[1]["at"], "amount": "2.50"})
    report = await site.reconcile(pull=False, reread=True)
    assert {(pull["status"], pull["new"], pull["changed"]) for pull in report["pulls"]} == {("complete", 0, 0)}
    assert findings(report) == [("duplicate", "K0002", "replayed"), ("missing", "K0000", "unmapped")]
    assert (report["accepted"], report["acceptances"][0]["reason"]) == (1, "已冲销")
    await site.close()


@pytest.mark.parametrize("loses_database", [False, True])
async def test_the_decisions_of_format_2_stand_and_its_signature_is_still_watched(tmp_path, loses_database):
    site = unpacked(tmp_path, "2_decided", site_with_decisions)
    assert ((await site.status())["cursor"], await site.alerts()) == ("2026-05-13T00:00:00+08:00", [])
    if loses_database:
        await delete_database(site)
    report = await site.reconcile(reread=True)
    assert (report["verdict"], report["accepted"], report["matched"], await site.alerts()) == ("pass", 2, 4, [])
    assert await site.sql("select reason from sign_offs") == [["五月"]]
    site.flows.rows[5]["amount"] = site.docs.rows[4]["amount"] = "9"
    await site.reconcile(reread=True)
    assert await site.sql("select changed_keys from sign_offs") == [[["K0005"]]]
    await site.close()


async def test_files_and_tables_of_format_2_are_unchanged_and_all_that_was_decided_on_them_stands(tmp_path):
    site = unpacked(tmp_path, "2_exported", site_with_exports)
    path = tmp_path / "qsync.duckdb"
    before = rows_in_views(path)
    assert await site.alerts() == [("verdict", "fund")]
    await site.sql("from staged.bank, staged.shops, staged.ledger")
    await site.close()
    assert rows_in_views(path) == before

    pulls = (await site.ask(Pull(ranges=[(0, None)]))).strategies
    assert [(each.new, each.changed, each.deleted) for each in pulls] == [(0, 0, 0)] * 3
    assert await site.sql("select count(*) from history") == [[14]]
    report = await site.reconcile(ranges=FIRST_DAY)
    assert (report["verdict"], report["matched"], report["accepted"]) == ("pass", 4, 2)
    assert ("no_key", "#773020331808", "source") in findings(report)
    assert ((await site.ask(Deliver("save", send=True))).sent, site.sent) == ([], [])
    assert await site.sql("select changed_rows from sign_offs") == [[0]]

    (tmp_path / "bank.csv").write_text(BANK.replace("35.50", "35.60"), "utf-8")
    await site.ask(Pull(["bank"]))
    assert await site.sql("select changed_keys from sign_offs") == [[['["甲","A2"]']]]
    await site.close()


def rows_in_views(path):
    with duckdb.connect(path, read_only=True) as database:
        records = database.sql("select strategy, key, time::varchar, data, deleted, fields from records order by data")
        staged = [database.sql(f"from staged.{name} order by all") for name in ("bank", "shops", "ledger")]
        rows = [(*row, json.loads(fields)) for *row, fields in records.fetchall()]
        return rows, [(view.columns, view.fetchall()) for view in staged]


async def test_a_write_of_format_1_moves_to_the_journal_and_outlives_its_database(tmp_path):
    site = unpacked(tmp_path, 1)
    await site.status()
    await site.close()
    (tmp_path / "qsync.duckdb").unlink()
    await site.ask(Pull())
    assert [row.key for row in (await site.ask(Deliver("save", send=True))).held] == ["K0000", "K0001"]
    await site.close()


@pytest.mark.parametrize("share", [None, 0.1, 0.5, 0.95])
def test_a_migration_changes_no_view_even_if_its_process_dies_midway(tmp_path, share):
    unpacked(tmp_path, 1)
    columns, before = contents(path := tmp_path / "qsync.duckdb")
    assert all(before.values())
    if share:
        assert subprocess.run([sys.executable, "-c", DIES_MIDWAY, path, str(share)]).returncode == 9
        assert contents(path) == (columns, before)
    Database.open(path).close()
    assert contents(path, columns)[1] == before


DIES_MIDWAY = """
import os, pathlib, sys
import duckdb
from qsync_tui.store import database, queries

def statements(query, values, whole=queries.statements):
    if not query.startswith("migrations"):
        yield from whole(query, values)
        return
    [(script, _)] = whole(query, values)
    listed = duckdb.extract_statements(script)
    yield from ((each.query, {}) for each in listed[: int(float(sys.argv[2]) * len(listed)) + 1])
    os._exit(9)

queries.statements = statements
database.Database.open(pathlib.Path(sys.argv[1]))
"""
