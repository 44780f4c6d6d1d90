"""PostgreSQL and MariaDB servers of the tests' own, on loopback. `make test` installs their programs."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg
import pymysql

from tests.support.waiting import until

PASSWORD = "p@ss:/w?rd#密%41"
_USER = "nobody" if os.geteuid() == 0 else None  # neither server runs as root
_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])


class Database:
    def __init__(self, kind, url, connect, port=None):
        self.kind, self.url, self.connect, self.port = kind, url, connect, port

    def run(self, *statements):
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def is_up(self):
        with suppress(psycopg.OperationalError, pymysql.OperationalError):
            return self.run("select 1")


def _start(program, *arguments, folder):
    path = shutil.which(program, path=_PATH)
    assert path, f"{program} is not installed; `make servers` installs it"
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([path, *map(str, arguments)], cwd=folder, user=_USER, **streams)


@contextmanager
def _place():
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        probe.close()
        if _USER:
            shutil.chown(folder, _USER)
        yield Path(folder), port


@contextmanager
def _serving(server, database):
    try:
        until(database.is_up)
        yield
    finally:
        server.send_signal(3)  # SIGQUIT: both leave without waiting for clients
        server.wait()


@contextmanager
def postgresql():
    with _place() as (folder, port):
        assert _start("initdb", "data", "-U", "admin", "-E", "UTF8", "--no-sync", folder=folder).wait() == 0
        (folder / "data/pg_hba.conf").write_text(
            "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        server = _start("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F", folder=folder)
        database = Database(
            "postgresql",
            f"postgresql://reader:${{PASSWORD}}@127.0.0.1:{port}/postgres",
            lambda: psycopg.connect(host="127.0.0.1", port=port, user="admin", dbname="postgres", autocommit=True),
            port,
        )
        with _serving(server, database):
            database.run(f"create user reader superuser password '{PASSWORD}'")
            yield database


@contextmanager
def mysql():
    with _place() as (folder, port):
        own = ("--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M")
        assert (
            _start(
                "mariadb-install-db",
                *own,
                "--auth-root-authentication-method=normal",
                "--force",
                "--skip-test-db",
                folder=folder,
            ).wait()
            == 0
        )
        address = ("--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket", "--skip-name-resolve")
        server = _start("mariadbd", *own, *address, "--character-set-server=utf8mb4", folder=folder)
        settings = {"unix_socket": f"{folder}/socket", "user": "root", "autocommit": True}
        database = Database(
            "mysql", f"mysql://reader:${{PASSWORD}}@127.0.0.1:{port}/books", lambda: pymysql.connect(**settings), port
        )
        with _serving(server, database):
            database.run("create database books", f"grant all on books.* to reader identified by '{PASSWORD}'")
            settings["database"] = "books"
            yield database


@contextmanager
def sqlite():
    with tempfile.TemporaryDirectory() as folder:
        yield Database(
            "sqlite", f"sqlite:///{folder}/erp.db", lambda: sqlite3.connect(f"{folder}/erp.db", isolation_level=None)
        )
