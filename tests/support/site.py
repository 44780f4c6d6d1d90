"""A folder with a config, driven in this process (`Site`) or through the installed command (`Terminal`)."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import yaml

from qsync_tui.api.close_calls import Sign
from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.api.protocol import decode, encode, public_json, reply_type
from qsync_tui.api.pull_calls import Pull, Sql
from qsync_tui.api.reconciliation_calls import Export, Reconcile
from qsync_tui.basics.errors import UsageError
from qsync_tui.engine import answers  # noqa: F401 (registers the handlers)
from qsync_tui.engine.calls import HANDLERS
from qsync_tui.engine.client import Client
from qsync_tui.engine.core import Engine
from qsync_tui.engine.place import Place
from qsync_tui.grammars.times import DAY
from qsync_tui.store.database import Database
from tests.support.api import START, ListApi, documents_of
from tests.support.clock import FakeClock

QSYNC = str(Path(sys.executable).with_name("qsync"))
FIRST_DAY = [(START, START + DAY)]


@cache
def _empty_database():
    """Running the migrations for each test would be a tenth of the suite's time."""
    with tempfile.TemporaryDirectory() as folder:
        Database.open(path := Path(folder, "empty.duckdb")).close()
        return path.read_bytes()


class Folder:
    def __init__(self, folder, web):
        self.folder, self.web, self.path = folder, web, folder / "qsync.yaml"
        self.connection = {"url": web.url if web else "http://api.test", "rate_limit": "10000/s", "retries": 2}
        self.connection["errors"] = {"code": "code", "message": "msg", "retry": [429]}
        self.config = {"timezone": "Asia/Shanghai", "connections": {"api": self.connection}, "strategies": {}}
        self._written = None

    def save(self):
        """Only when `config` has changed, so that an edit made by qsync itself stands."""
        if repr(self.config) != self._written:
            self.write()
            self._written = repr(self.config)

    def write(self):
        self.path.write_text(yaml.safe_dump(self.config, allow_unicode=True, sort_keys=False), "utf-8")

    def source(self, api, name="flows", stamp="ms", **settings):
        if self.web:
            self.web.routes[f"/{name}"] = api
        times = {"from": f"{{{{LAST_SYNC_TIME|{stamp}}}}}", "to": f"{{{{CURRENT_TIME|{stamp}}}}}"} if stamp else {}
        strategy = {
            "connection": "api",
            "request": {"path": f"/{name}", "json": times | {"page": "{{PAGE}}", "size": "{{PAGE_SIZE}}"}},
            "response": {"rows": "data.items", "total": "data.total" if getattr(api, "total", True) else None},
            "paging": {"size": 10},
            "key": "code",
            "time": "at",
            "window": {"start": "2026-05-11"} if stamp else None,
        }
        self.config["strategies"][name] = strategy = strategy | settings
        return strategy

    def pair(self, rows, documents=None, **settings):
        self.flows, self.docs = ListApi(rows), ListApi(documents_of(rows) if documents is None else documents)
        self.source(self.flows)
        self.source(self.docs, "docs", key="id")
        pair = {"source": {"strategy": "flows", "key": "code"}, "target": {"strategy": "docs", "key": "ref"}}
        pair["compare"] = [{"source": "amount", "target": "amount", "as": "decimal"}]
        self.config["reconciliations"] = {"fund": pair | settings}
        return self.config["reconciliations"]["fund"]


class Site(Folder):
    def __init__(self, folder, web=None, transport=None):
        super().__init__(folder, web)
        self.clock, self.transport = FakeClock(START + 2 * DAY), transport
        self.variables, self.actor, self.language = {}, "operator", "en"
        self._engine, self._is_new = None, True

    @property
    def engine(self):
        self.save()
        if self._engine is None:
            if self._is_new and "database" not in self.config and not (self.folder / "qsync.duckdb").exists():
                (self.folder / "qsync.duckdb").write_bytes(_empty_database())
            self._is_new = False
            self._engine = Engine(Place(self.path), clock=self.clock, transport=self.transport)
        self._engine.reload()
        if self._engine.config_error:
            raise UsageError(self._engine.config_error)
        return self._engine

    async def close(self):
        if self._engine:
            await self._engine.close()
        self._engine = None

    async def ask(self, request):
        """The typed reply, as a client would get it. The files that came with it are in `files`."""
        engine = self.engine
        context = replace(engine.context(self.actor, self.variables), language=self.language)
        reply = await HANDLERS[type(request).__name__](engine, context, decode(encode(request), type(request)))
        self.files = context.files
        return decode(encode(reply), reply_type(type(request)))

    async def call(self, request):
        """The reply as `--json` prints it."""
        return json.loads(public_json(await self.ask(request)))

    async def pull(self, name="flows", ranges=(), **options):
        return (await self.call(Pull([name], list(ranges), **options)))["strategies"][0]

    async def reconcile(self, *, pull=True, ranges=((None, None),), name="fund", exports=(), sign_off=None, **options):
        if pull:
            await self.ask(Pull())
        exports = [*exports, Export(".json")]
        if sign_off:
            await self.ask(Sign(name.split(), ranges[0], sign_off, exports, most=0))
        else:
            await self.ask(Reconcile(name, ranges[0], exports=exports, most=0, **options))
        return json.loads(self.files[-1].read_bytes())

    async def sql(self, query):
        return (await self.ask(Sql(query, 20))).rows

    async def keys(self, name="flows", deleted=False):
        rows = await self.sql(f"select key from records where strategy = '{name}' and deleted = {deleted} order by 1")
        return [key for (key,) in rows]

    async def status(self, name="flows"):
        return next(each for each in (await self.call(GetStatus()))["strategies"] if each["name"] == name)

    async def alerts(self):
        return sorted((alert["kind"], alert["subject"]) for alert in (await self.call(GetStatus()))["alerts"])

    async def tick(self):
        """Runs whatever the schedule says is due, and all that was waiting on it. Returns the titles."""
        titles = []
        while jobs := await self.engine.start_due():
            await asyncio.wait([job.task for job in jobs])
            errors = [str(job.task.exception()) for job in jobs]
            assert not [error for error in errors if "Internal error" in error]
            titles += [str(job.title) for job in jobs]
        return titles


class Terminal(Folder):
    def __init__(self, folder, web):
        super().__init__(folder, web)
        self.env = os.environ | {"TZ": "Pacific/Honolulu"}
        self.env.pop("POLARS_MAX_THREADS", None)
        self.client = Client(self.path)

    def start(self, *arguments):
        if self.config["strategies"]:
            self.save()
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([QSYNC, *arguments], cwd=self.folder, env=self.env, text=True, **streams)

    def run(self, *arguments, exits=0):
        with self.start(*arguments) as process:
            out, err = process.communicate(timeout=120)
        assert "Traceback" not in out + err and "Internal error" not in out + err, out + err
        assert process.returncode == exits, out + err
        return out + err if exits > 1 else out

    def json(self, *arguments, exits=0):
        return json.loads(self.run(*arguments, "--json", exits=exits))


def findings(report):
    return sorted((each["kind"], each["key"] or "", each["cause"]) for each in report["findings"])


def codes(rows):
    return sorted(row["code"] for row in rows)
