import asyncio
import subprocess
import sys
import threading

import duckdb
import pytest

from qsync_tui.api.pull_calls import Sql
from qsync_tui.basics.errors import QsyncError, UsageError
from qsync_tui.store import queries
from qsync_tui.store.database import Database
from tests.support.api import ListApi, rows_over


def is_locked(path):
    attempt = subprocess.run(
        [sys.executable, "-c", f"import duckdb; duckdb.connect({str(path)!r})"], capture_output=True
    )
    return b"lock" in attempt.stderr


async def test_sql_changes_nothing_reads_no_file_and_keeps_the_lock(site):
    site.source(ListApi(rows_over(3)))
    await site.pull()
    database = site.engine.database.path
    for query in (
        "delete from versions",
        "commit; delete from versions",
        "with gone as (delete from versions returning *) from gone",
        "select nextval('ids')",
        f"from read_blob('{database}')",
        f"from '{database}'",
        f"select (select count(*) from read_text('{site.path}'))",
        f"from query('from read_blob(''{database}'')')",
        f"copy versions to '{site.engine.scratch}/x.csv'",
        "attach 'x.duckdb'",
        "from checkpoint()",
        "selec 1",
        "from nowhere",
    ):
        with pytest.raises(UsageError):
            await site.sql(query)
    with pytest.raises(UsageError, match="took over"):
        await site.call(Sql("select sum(range) from range(1000000000000)", seconds=0.1))
    assert await site.sql("select count(*), 0.10::decimal(9, 2), min(time) from records") == [
        [3, "0.10", "2026-05-11T04:00:00+08:00"]
    ]
    assert await site.sql("select distinct time::date from records") == [["2026-05-11"]]
    assert is_locked(database)


async def test_closing_cuts_a_long_query_short(site):
    site.source(ListApi([]))
    database, began = site.engine.database, threading.Event()

    def long_query():
        with database.read() as cursor:
            began.set()
            cursor.connection.execute("select sum(range) from range(1000000000000000)").fetchall()

    running = asyncio.create_task(asyncio.to_thread(long_query))
    await asyncio.to_thread(began.wait)
    await asyncio.sleep(0.2)
    await site.close()
    with pytest.raises(duckdb.Error):
        await running


def test_another_program_holding_the_file_is_named(tmp_path):
    path = tmp_path / "qsync.duckdb"
    script = f"import duckdb; held = duckdb.connect({str(path)!r}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(QsyncError, match=f"Process {holder.pid}"):
            Database.open(path)
        holder.communicate(b"\n")


@pytest.mark.parametrize(
    ("change", "words"),
    [("update format set version = 99", "newer qsync"), ("drop table format", "not a qsync database")],
)
def test_a_database_that_is_not_ours_to_read_is_refused_untouched(tmp_path, change, words):
    Database.open(path := tmp_path / "qsync.duckdb").close()
    with duckdb.connect(path) as connection:
        connection.execute(change)
    before = path.read_bytes()
    with pytest.raises(QsyncError, match=words):
        Database.open(path)
    assert path.read_bytes() == before


def test_only_the_migrations_that_a_database_lacks_are_run(tmp_path, monkeypatch):
    Database.open(path := tmp_path / "qsync.duckdb").close()
    released = queries.migrations()
    monkeypatch.setattr(queries, "migrations", lambda: [*released, "store.next_id"])
    database = Database.open(path)
    with database.read() as cursor:
        assert cursor.number("store.version") == len(released) + 1
    database.close()
