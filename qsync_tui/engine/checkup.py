"""`qsync check`: everything that can be known without an engine."""

import asyncio
from collections.abc import Mapping
from typing import Any

from qsync_tui.clock import Clock
from qsync_tui.config import templates
from qsync_tui.config.document import Document
from qsync_tui.config.model import Config
from qsync_tui.connectors.pool import Pool
from qsync_tui.connectors.registry import read_config
from qsync_tui.cron import next_slot
from qsync_tui.engine.place import Place
from qsync_tui.errors import UsageError
from qsync_tui.secrets import VARIABLE, Secrets
from qsync_tui.times import iso

_NEXT_RUNS = 3


def check_up(place: Place, environment: Mapping[str, str], probed: list[str] | None) -> dict[str, Any]:
    """`probed` names the strategies to probe; an empty list means all."""
    config = read_config(place.config)
    secrets = Secrets({**place.file_variables(), **environment})
    _check_variables(config, secrets)
    schedule, now = [], Clock().now()
    for subject, entry in config.subjects.items():
        slots = [now]
        while entry.crontab and len(slots) <= _NEXT_RUNS:
            slots.append(next_slot(entry.crontab, slots[-1], config.zone))
        schedule.append(
            subject._asdict() | {"crontab": entry.crontab, "next_runs": [iso(s, config.zone) for s in slots[1:]]}
        )
    probes = [] if probed is None else asyncio.run(_probe(place, config, secrets, probed))
    return {"config": str(place.config), "timezone": config.zone.key, "schedule": schedule, "probes": probes}


def _check_variables(config: Config, secrets: Secrets) -> None:
    document = Document(config.path)
    for location, text in templates.located_texts(document.read()):
        if location[0] == "mappings" or not (VARIABLE.search(text) or location[:2] == ("alerts", "notify")):
            continue
        try:
            expanded = secrets.expand(text, secret=location[-1] != "url")
        except UsageError as error:
            document.complain(location, str(error))
            continue
        if location[:2] == ("alerts", "notify"):
            from qsync_tui.monitor.notify import is_understood

            if not is_understood(expanded):
                document.complain(location, "Apprise doesn't know this address. Try json://host/path or dingtalk://…")
    document.raise_problems()


async def _probe(place: Place, config: Config, secrets: Secrets, names: list[str]) -> list[dict[str, Any]]:
    from qsync_tui.pull.probe import probe  # loads Polars, which a plain check doesn't need

    place.folder.mkdir(0o700, parents=True, exist_ok=True)  # for a rationed login's token
    clock = Clock()
    pool, reports = Pool(clock, place.folder), []
    try:
        for name in names or config.settings.strategies:
            strategy = config.strategy(name)
            session = None
            if strategy.connection and strategy.request:
                session = pool.session(config, strategy.connection, secrets, strategy.request, scheduled=False)
                session.settings = session.settings.model_copy(update={"retries": 1})  # someone is waiting
            reports.append(await probe(config, name, session, clock))
    finally:
        await pool.close()
    return reports
