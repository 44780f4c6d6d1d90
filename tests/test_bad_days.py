"""A real engine whose files are taken away, that freezes, or that is given input past a limit."""

import gzip
import os
import resource
import shutil
import signal
import stat
import time

import pytest

from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.api.pull_calls import Pull
from qsync_tui.basics import limits
from qsync_tui.basics.errors import QsyncError
from tests.support.api import ListApi, Raw, rows_over
from tests.support.waiting import until


@pytest.fixture
def pid(terminal):
    terminal.source(ListApi(rows_over(3)), stamp=None)
    terminal.run("pull")
    return terminal.json("status")["engine"]["pid"]


def has_left(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:  # noqa: PTH123
            return file.read().rpartition(")")[2].split()[0] == "Z"
    except FileNotFoundError:
        return True


def test_only_the_owner_can_read_the_data(terminal, pid):
    terminal.run("backup", "copy.duckdb")
    assert [stat.S_IMODE(path.stat().st_mode) for path in terminal.folder.glob("*.duckdb")] == [0o600] * 2


@pytest.mark.parametrize("put_back", [shutil.copyfile, os.replace])
def test_a_backup_put_in_the_place_of_the_open_database_is_noticed_and_left_whole(terminal, pid, put_back):
    terminal.run("backup", "copy.duckdb")
    terminal.web.routes["/flows"].rows = rows_over(5)
    terminal.run("pull")
    put_back(terminal.folder / "copy.duckdb", terminal.folder / "qsync.duckdb")
    until(lambda: has_left(pid))
    assert terminal.json("status")["strategies"][0]["records"] == 3
    assert terminal.json("pull")["strategies"][0]["new"] == 2


def test_the_engine_of_a_moved_folder_leaves_its_successor_alone(terminal, pid):
    os.kill(pid, signal.SIGSTOP)
    terminal.folder.rename(terminal.folder.with_name("moved"))
    terminal.folder.mkdir()
    terminal.write()
    terminal.run("pull")
    successor = terminal.json("status")["engine"]["pid"]
    os.kill(pid, signal.SIGCONT)
    until(lambda: has_left(pid))
    status = terminal.json("status")
    assert (status["engine"]["pid"], status["strategies"][0]["records"]) == (successor, 3)


def test_a_command_gives_up_on_a_frozen_engine_but_not_on_a_long_job(terminal, pid, monkeypatch):
    monkeypatch.setattr(limits, "SILENCE", 2)
    slow = iter([3])
    terminal.web.routes["/flows"].hook = lambda ask: time.sleep(next(slow, 0))
    assert terminal.client.call(Pull()).strategies[0].unchanged == 3
    os.kill(pid, signal.SIGSTOP)
    try:
        with pytest.raises(QsyncError, match=f"kill.* {pid}"):
            terminal.client.call(GetStatus())
    finally:
        os.kill(pid, signal.SIGCONT)


def test_pause_works_while_the_config_is_broken(terminal):
    terminal.source(ListApi([]), crontab="* * * * *")
    terminal.save()
    terminal.path.write_text(terminal.path.read_text() + "  oops: [")
    terminal.run("pause", "flows")
    terminal.write()
    assert terminal.json("status")["strategies"][0]["paused"]


@pytest.mark.parametrize("one_key", ["0", "4.2E+18"])
def test_one_key_on_thousands_of_documents_is_judged_in_little_memory(terminal, pid, one_key):
    resource.prlimit(pid, resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    for name, reference in (("shop", "42{:017}"), ("docs", one_key)):
        lines = (f"{n},{reference.format(n)},1.00\n" for n in range(30_000))
        (terminal.folder / f"{name}.csv").write_text("id,ref,amount\n" + "".join(lines))
        terminal.config["strategies"][name] = {"file": f"{name}.csv", "key": "id", "amount": "amount"}
    sides = {"source": {"strategy": "shop", "key": "ref"}, "target": {"strategy": "docs", "key": "ref"}}
    terminal.config["reconciliations"] = {"fund": sides}
    groups = terminal.json("reconcile", "fund", "--pull", exits=1)["groups"]
    assert {each["kind"]: each["findings"] for each in groups} == {"missing": 30_000, "duplicate": 1, "extra": 1}


def test_runaway_input_is_refused_and_the_engine_lives_on(terminal, pid):
    resource.prlimit(pid, resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    resource.prlimit(pid, resource.RLIMIT_CPU, (60, 60))
    for query in ("from range(1000000000)", "select repeat('x', 20000) from range(100000)"):
        assert "--export" in terminal.run("sql", query, exits=2)

    twice = gzip.compress(gzip.compress(b" " * (80 << 20), 1))
    terminal.web.routes["/flows"].hook = lambda ask: Raw(twice, headers={"Content-Encoding": "gzip, gzip"})
    terminal.connection["retries"] = 0
    assert "failed" in terminal.run("pull", exits=1)

    terminal.config["strategies"]["flows"]["for_each"] = {name: list(range(200)) for name in "abc"}
    assert "10,000" in terminal.run("pull", exits=2)

    levels = "".join(f"  m{n + 1}: &m{n + 1} {{<<: [{', '.join([f'*m{n}'] * 9)}]}}\n" for n in range(12))
    lists = "".join(f"  l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(12))
    terminal.path.write_text(f"timezone: UTC\nmappings:\n  m0: &m0 {{a: b}}\n{levels}  l0: &l0 [a]\n{lists}")
    assert "1,000,000" in terminal.run("pull", exits=2)
    del terminal.config["strategies"]["flows"]["for_each"]
    assert terminal.json("status")["engine"]["pid"] == pid
