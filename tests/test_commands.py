"""Through the installed `qsync`, a real engine and the real clock."""

import asyncio
import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest

from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.basics.clock import Clock
from qsync_tui.basics.errors import QsyncError
from qsync_tui.engine import client
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.support.api import ListApi, refusal, rows_over
from tests.support.site import Site, codes, findings
from tests.support.waiting import until

NOW = int(time.time()) * 1000


def recent(terminal, **window):
    for strategy in terminal.config["strategies"].values():
        strategy["window"] = {"start": datetime.fromtimestamp((NOW - 2 * DAY) / 1000, UTC).isoformat()} | window


def test_an_operators_day(terminal, web):
    terminal.pair(rows := rows_over(25, NOW - DAY, HOUR, kind="\x1b[31m[/x]"))
    recent(terminal)
    terminal.config["strategies"]["flows"]["mapped"] = {"kind": "kinds"}
    request = {"path": "/save", "json": {"ref": "{{code}}", "amount": "{{amount}}"}}
    terminal.config |= {
        "mappings": {"kinds": {}},
        "deliveries": {"save": {"reconciliation": "fund", "connection": "api", "request": request}},
    }
    web.routes["/save"] = lambda ask: terminal.docs.rows.append({"id": "new", "at": NOW, **ask}) or {"code": 0}
    terminal.docs.rows[0] |= {"ref": "K0001", "amount": "2.50"}

    assert "is valid" in terminal.run("check")
    assert "3 windows" in terminal.run("pull", "flows", "--dry-run")
    assert "25 new" in terminal.run("pull")
    status = terminal.run("status")
    assert "\\x1b[31m[/x]" in status and "\x1b" not in status
    assert terminal.run("status", "--check", exits=1).startswith("QSYNC WARNING")
    report = terminal.json("reconcile", "fund", "--export", "r.html", "--void-list", "v.csv", exits=1)
    assert findings(report) == [("duplicate", "K0001", "replayed"), ("missing", "K0000", "unmapped")]
    assert "Bridge" in (terminal.folder / "r.html").read_text()
    assert "void" in (terminal.folder / "v.csv").read_text()
    assert "Map the value" in terminal.run("explain", "--field", "amount=1.5")
    terminal.run("deliver", "save", "--yes", exits=1)
    terminal.run("map", "kinds", rows[0]["kind"], "RED")
    assert "POST /save" in terminal.run("deliver", "save")
    assert terminal.json("deliver", "save", "--yes")["sent"] == ["K0000"]
    assert "the verdict is pass" in terminal.run("accept", "fund", "--kind", "duplicate", "--reason", "known")
    assert "PASS" in terminal.run("reconcile", "fund", "--pull")
    assert terminal.json("sql", "select count(*) as n from records") == [{"n": 51}]
    terminal.run("backup", "copy.duckdb")
    assert "left as it is" in terminal.run("backup", "copy.duckdb", exits=2)
    assert "backups" in terminal.run("backup", "backups/", exits=2)
    assert "Did you mean flows" in terminal.run("pull", "flow", exits=2)
    assert "not a time" in terminal.run("pull", "--from", "last tuesday", exits=2)
    assert "--filter" in terminal.run("deliver", "save", "--yes", "--filter", " ", exits=2)
    assert "--to" in terminal.run("reconcile", "fund", "--to", "2026-05-12", "--to", "2026-05-13", exits=2)
    assert terminal.client.place.socket.stat().st_mode & 0o777 == 0o600
    for _ in range(2):
        terminal.run("stop")


def test_commands_that_need_no_engine(terminal):
    assert "qsync init" in terminal.run("status", exits=2)
    (terminal.folder / "a.csv").write_text("k\n1\n")
    assert terminal.json("diff", "a.csv", "a.csv", "--key", "k")["verdict"] == "pass"
    terminal.run("init")
    terminal.run("check")
    assert "left as it is" in terminal.run("init", exits=2)
    assert "needs a terminal" in terminal.run(exits=2)
    assert not (terminal.folder / ".qsync").exists()


def test_a_mistyped_command_leaves_no_engine_and_no_files(terminal):
    def is_loading():
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.fsencode(terminal.client.place.config) in (process / "cmdline").read_bytes():
                    return True
        return False

    terminal.source(ListApi([]))
    terminal.run("status", "--jsn", exits=2)
    until(lambda: not is_loading())
    assert [path.name for path in terminal.folder.iterdir()] == ["qsync.yaml"]


def test_a_long_result_is_separated_by_tabs(terminal):
    terminal.source(ListApi([]))
    query = "select range as n, 'a' || chr(9) || chr(27) as text, 1.50 as amount from range(1001)"
    lines = terminal.run("sql", query).splitlines()
    assert (len(lines), lines[0], lines[-1]) == (1002, "n\ttext\tamount", "1000\ta⇥\\x1b\t1.50")


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("cli.root_command", {"duckdb", "polars", "aiohttp", "httpx", "pydantic", "textual"}),
        ("engine.life", {"rich", "textual", "aiohttp", "httpx"}),
    ],
)
def test_clients_and_the_engine_start_without_libraries_that_they_may_not_need(module, heavy):
    script = f"import sys, qsync_tui.{module}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def held_back(terminal):
    """A source whose second day answers only once the returned event is set."""
    api, release = ListApi(rows_over(50, NOW - 2 * DAY, 2 * DAY)), threading.Event()
    api.hook = lambda ask: release.wait(60) and None if NOW - DAY - HOUR < ask["from"] < NOW else None
    terminal.source(api)
    recent(terminal)
    pull = terminal.start("pull")
    until(lambda: terminal.json("status")["strategies"][0]["cursor"])
    return api, release, pull


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGHUP, "complete"), (signal.SIGINT, "cancelled")])
def test_a_job_outlives_its_terminal_but_not_ctrl_c(terminal, sent, status):
    _, release, pull = held_back(terminal)
    pull.send_signal(sent)
    assert "Traceback" not in pull.communicate()[1]
    release.set()
    until(lambda: terminal.json("sql", "select status from runs") == [{"status": status}])


def test_a_killed_engine_is_replaced_and_the_pull_goes_on_from_the_ledger(terminal):
    api, release, pull = held_back(terminal)
    os.kill(terminal.json("status")["engine"]["pid"], signal.SIGKILL)
    assert ("engine stopped" in pull.communicate()[1], pull.returncode) == (True, 3)
    release.set()
    assert terminal.json("status")["strategies"][0]["records"] == 25
    assert terminal.json("pull")["strategies"][0]["new"] == 25
    assert [row["key"] for row in terminal.json("sql", "select key from records order by 1")] == codes(api.rows)
    assert terminal.json("sql", "select status from runs order by id") == [
        {"status": "interrupted"},
        {"status": "complete"},
    ]


def test_a_full_disk_loses_no_committed_row_and_leaves_no_false_verdict(terminal):
    rows = [row | {"padding": os.urandom(1000).hex()} for row in rows_over(400, NOW - 2 * DAY, 2 * DAY - HOUR)]
    terminal.source(ListApi(rows), paging={"size": 100})
    recent(terminal, step="6h")
    terminal.run("pull", "--from=-3d", "--to=-40h")
    pid = terminal.json("status")["engine"]["pid"]
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (400_000, 400_000))
    assert "disk full" in terminal.run("pull", exits=3)
    terminal.run("stop")
    (counts,) = terminal.json(
        "sql", "select sum(received_rows) as proven, (select count(*) from records) as kept from windows"
    )
    assert 0 < counts["proven"] == counts["kept"] < 400
    terminal.run("pull")
    assert terminal.json("status")["strategies"][0]["records"] == 400


def test_each_command_brings_its_own_secrets_and_none_reaches_the_disk(terminal):
    terminal.source(api := ListApi([], hook=lambda ask: refusal(401, f"bad key {ask['key']}")))
    recent(terminal)
    terminal.connection["auth"] = {"type": "query", "name": "key", "value": "${API_KEY}"}
    for secret in ("first-Zq81xK", "second-Zq81xK"):
        terminal.env["API_KEY"] = secret
        assert ("bad key ***" in terminal.run("pull", exits=1), api.asked[-1]["key"]) == (True, secret)
    del terminal.env["API_KEY"]
    assert "API_KEY} is not set" in terminal.run("pull", exits=2)
    terminal.run("stop")
    assert [path for path in terminal.folder.rglob("*") if path.is_file() and b"Zq81xK" in path.read_bytes()] == []


def test_an_engine_follows_its_config_and_names_another_version(terminal, monkeypatch):
    terminal.source(ListApi([]))
    commands = [terminal.start("status", "--json") for _ in range(3)]
    assert len({json.loads(command.communicate()[0])["engine"]["pid"] for command in commands}) == 1
    terminal.config["database"] = "other/place.duckdb"
    assert terminal.json("status")["engine"]["database"].endswith("other/place.duckdb")
    terminal.config["timezon"] = "UTC"
    assert "Did you mean timezone" in terminal.run("status", exits=2)
    monkeypatch.setattr(client, "__version__", "99")
    with pytest.raises(QsyncError, match="and this is 99"):
        terminal.client.call(GetStatus())


async def miss_a_slot(terminal):
    """Starts the schedule two minutes ago, so that a run is due at once."""
    earlier = Site(terminal.folder, terminal.web)
    earlier.config, earlier.clock.time = terminal.config, Clock().now() - 2 * MINUTE
    await earlier.status()
    await earlier.close()


def test_serve_takes_over_fires_a_real_tick_notifies_and_exits_cleanly(terminal, web):
    heard = []
    web.routes["/hook"] = lambda ask: heard.append(ask["title"]) or {}
    terminal.source(api := ListApi([], hook=lambda ask: refusal(5, "down")), crontab="* * * * *")["breakers"] = {
        "failures": "off"
    }
    recent(terminal)
    terminal.config["alerts"] = {"notify": f"{web.url.replace('http', 'json')}/hook"}
    asyncio.run(miss_a_slot(terminal))
    terminal.run("status")
    with terminal.start("serve") as serve:
        try:
            until(lambda: heard)
            assert terminal.json("status")["engine"]["pid"] == serve.pid
            assert "already running" in terminal.run("serve", exits=3)
            api.hook = lambda ask: None
            terminal.run("pull")
            until(lambda: len(heard) > 1)
        finally:
            serve.terminate()
        assert (serve.wait(30), heard) == (0, ["qsync ALERT: failed, api", "qsync Cleared: failed, api"])


def test_two_tables_of_a_real_datasette(terminal):
    with sqlite3.connect(path := terminal.folder / "books.db") as database:
        database.execute("create table flows (code text primary key, amount text)")
        database.execute("create table documents (id integer primary key, ref text, amount real)")
        database.executemany("insert into flows values (?, ?)", [(f"流水,{n:03d}", f"{n}.10") for n in range(230)])
        database.execute("insert into documents (ref, amount) select * from flows where code <> '流水,007'")
        database.execute("insert into documents (ref, amount) values ('流水,008', 8.1), ('stray', 1)")
        database.execute("update documents set amount = 0 where ref = '流水,229'")
    command = [Path(sys.executable).with_name("datasette"), path, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as datasette:
        try:
            url = next(line for line in datasette.stderr if "running on" in line).split("running on ")[1].split()[0]
            terminal.pair([])
            terminal.config["connections"]["api"] = {"url": url, "rate_limit": "100/s"}
            query = {"_shape": "objects", "_size": "{{PAGE_SIZE}}", "_next": "{{NEXT}}"}
            response = {"rows": "rows", "next": "next", "total": "filtered_table_rows_count"}
            for name, table, key in (("flows", "flows", "code"), ("docs", "documents", "id")):
                request = {"path": f"/books/{table}.json", "query": query}
                terminal.config["strategies"][name] = {
                    "connection": "api",
                    "request": request,
                    "response": response,
                    "key": key,
                }
            report = terminal.json("reconcile", "fund", "--pull", exits=1)
        finally:
            datasette.terminate()
    assert (report["matched"], report["doubts"]) == (227, [])
    assert [(kind, key) for kind, key, _ in findings(report)] == [
        ("duplicate", "流水,008"),
        ("extra", "stray"),
        ("mismatch", "流水,229"),
        ("missing", "流水,007"),
    ]


def test_a_refused_sign_off_leaves_the_signed_report_alone(terminal):
    terminal.run("init", "--vendor", "file")
    terminal.path.write_text(terminal.path.read_text().replace(".xlsx", ".csv"))
    (terminal.folder / "source.csv").write_text("order_no,date,amount\nA,2026-03-05,10\n")
    (target := terminal.folder / "target.csv").write_text("document_no,reference,date,amount\nD,A,2026-03-05,10\n")
    signing = ["sign-off", "main", "--from", "2026-03-01", "--to", "2026-04-01", "--reason", "r", "--export", "m.html"]
    terminal.run(*signing)
    signed = (terminal.folder / "m.html").read_bytes()
    target.write_text(target.read_text().replace(",10", ",11"))
    assert "FAIL" in terminal.run(*signing, exits=1)
    assert (terminal.folder / "m.html").read_bytes() == signed


def test_diff_names_a_row_by_its_line_in_the_file(terminal):
    (terminal.folder / "a.csv").write_text("no,amount\nA,10\nB,7\n")
    (terminal.folder / "b.csv").write_text("凭证明细\n\nno,amount\nA,10\n\nB,7\nA,10\n")
    [finding] = terminal.json("diff", "a.csv", "b.csv", "--key", "no", "--amount", "amount", exits=1)["findings"]
    copies = [(each["action"], each["id"]) for each in finding["rows"] if each["side"] == "target"]
    assert copies == [("keep", "line 4"), ("void", "line 7")]


def test_a_row_with_no_key_in_a_later_batch(terminal):
    (terminal.folder / "a.csv").write_text("no,amount\nA,1\nB,2\n,3")
    report = terminal.json("diff", "a.csv", "a.csv", "--key", "no", "--amount", "amount", exits=1)
    assert (report["matched"], [each["kind"] for each in report["findings"]]) == (2, ["no_key", "no_key"])


@pytest.mark.parametrize(
    ("polars", "words"),
    [
        ("import os, signal; os.kill(os.getpid(), signal.SIGILL)", "polars[rtcompat]"),
        ("raise ImportError('GLIBC_2.28 not found')", "GLIBC_2.28 not found"),
    ],
)
def test_an_engine_that_cannot_load_its_libraries_says_why(terminal, tmp_path, polars, words):
    (libraries := tmp_path / "libraries").mkdir()
    (libraries / "polars.py").write_text(polars)
    terminal.source(ListApi([]))
    terminal.env["PYTHONPATH"] = str(libraries)
    assert words in terminal.run("status", exits=3)
