"""`qsync demo`: the example config in a scratch folder, its vendors on loopback, and an engine serving it."""

import ctypes
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from qsync_tui.api.engine_calls import Watch
from qsync_tui.api.pull_calls import Pull
from qsync_tui.basics.clock import Clock
from qsync_tui.basics.errors import QsyncError
from qsync_tui.config.document import Document, Unquoted
from qsync_tui.demo.bank import bank_config, write_statements
from qsync_tui.demo.faults import plant_faults
from qsync_tui.demo.month_end import MonthEnd
from qsync_tui.demo.system import ZONE, served
from qsync_tui.demo.vendors import CREDENTIALS
from qsync_tui.demo.world import World
from qsync_tui.engine.client import Client, EngineGone
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import DAY, HOUR, SECOND, midnight, show_time
from qsync_tui.wording.sentences.screen_sentences import Framing

_PR_SET_PDEATHSIG = 1
_LATENCY = 0.02  # seconds


class _Dumper(yaml.SafeDumper):
    def unquoted(self, text: Unquoted) -> yaml.ScalarNode:
        resolve: Callable[..., str] = self.resolve  # only some releases of the stubs give it types
        return self.represent_scalar(resolve(yaml.ScalarNode, text, (True, False)), str(text))


_Dumper.add_representer(Unquoted, _Dumper.unquoted)


def example_config(urls: Mapping[str, str], start: int) -> dict[str, Any]:
    """The example, with every connection pointed at its simulator."""
    config = Document(Path(__file__).with_name("example.yaml")).read()
    for name, connection in config["connections"].items():
        connection["url"] = urls[name]
    for strategy in config["strategies"].values():
        if "start" in (window := strategy["window"]):
            window["start"] = (
                show_time(start - 60 * DAY, ZONE, "%Y-%m-01") if "period" in window else show_time(start, ZONE)
            )
    return config


def write_site(folder: Path, config: dict[str, Any]) -> Path:
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in CREDENTIALS.items()))
    path = folder / "qsync.yaml"
    path.write_text(yaml.dump(config, Dumper=_Dumper, allow_unicode=True, sort_keys=False), "utf-8")
    return path


def _hasten(config: dict[str, Any]) -> None:
    """Shortens the example's schedules and waits, so that something happens within seconds."""
    for name in ("finance", "workflow", "settlement"):
        config["connections"][name] |= {"rate_limit": "40/s", "quiet_hours": []}
    config["strategies"]["fund_docs"]["time_is_stamp"] = True  # so a delivery needn't read all of it again
    config["strategies"]["ledger"]["window"]["pause"] = "1s"
    for offset, (name, strategy) in enumerate(config["strategies"].items()):
        seconds = f"{offset}-59/10" if name.startswith("fund") else str(8 + offset * 6)
        strategy |= {"crontab": f"* * * * * {seconds}", "breakers": {}, "sweep": "off"}
    for reconciliation in config["reconciliations"].values():
        reconciliation |= {"grace": "30s", "writer_crontab": None, "crontab": None}


def _first_pulls(config: dict[str, Any]) -> list[list[str]]:
    """One for each reconciliation, so that its figures needn't wait for the others' sides."""
    unread = list(map(str, config["strategies"]))
    pulls = []
    for pair in config["reconciliations"].values():
        pulls.append([name for name in unread if name in (pair["source"]["strategy"], pair["target"]["strategy"])])
        unread = [name for name in unread if name not in pulls[-1]]
    return [*pulls, unread]


@dataclass
class Stage:
    world: World
    month_end: MonthEnd
    pulls: list[list[str]]
    config: Path
    engine: "subprocess.Popen[bytes]"
    close: Callable[[], None]

    def client(self) -> Client:
        """Waits for the engine, and starts the first pulls."""
        client = Client(self.config)
        while self.engine.poll() is None:
            with suppress(EngineGone):
                client.ask_running(Watch())
                for started in [_start_pull(client, names) for names in self.pulls]:
                    started.wait()
                return client
            time.sleep(0.05)
        raise QsyncError(Framing.no_demo())


def _start_pull(client: Client, names: list[str]) -> threading.Event:
    """The event is set once it runs. A screen that opened before that would say that nothing was ever pulled."""
    started = threading.Event()

    def pull() -> None:
        try:
            with suppress(QsyncError):  # the screen shows how it went
                client.call(Pull(names), on_progress=lambda _: started.set())
        finally:
            started.set()

    threading.Thread(target=pull, daemon=True).start()
    return started


@contextmanager
def running_demo() -> Iterator[Stage]:
    clock = Clock()
    now = clock.now()
    world = World(clock)
    month_end = MonthEnd(clock)
    start = midnight(now, ZONE) - 7 * DAY
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="qsync-demo-")))
        systems = world.systems | month_end.systems
        urls = {name: stack.enter_context(served(partial(it.handle, latency=_LATENCY))) for name, it in systems.items()}
        config = example_config(urls, start)
        _hasten(config)
        for section, entries in month_end.config(urls).items():
            config[section] = entries | config[section]
        for section, entries in bank_config().items():
            config[section] |= entries
        month_end.populate()
        write_statements(folder, month_end)
        # The screen opens on the first reconciliation.
        config["reconciliations"] = {"fund": config["reconciliations"]["fund"]} | config["reconciliations"]
        path = write_site(folder, config)
        command = [sys.executable, "-P", "-m", "qsync_tui", "serve", "--config", str(path)]
        quiet = subprocess.DEVNULL
        die_with_parent = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGTERM)
        engine = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0, preexec_fn=die_with_parent
        )
        stack.callback(Client(path).stop)  # in case a screen has started another in its place
        stack.callback(engine.wait)
        stack.callback(engine.terminate)
        world.populate(Span(start, now + DAY))
        for time_to_come in range(now, now + 2 * HOUR, 4 * SECOND):
            world.add_flow(time_to_come)
        plant_faults(world)
        yield Stage(world, month_end, _first_pulls(config), path, engine, stack.close)
