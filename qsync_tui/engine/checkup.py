"""`qsync check`: everything that can be known without an engine."""

import asyncio
from collections.abc import Mapping

from qsync_tui.api.pull_calls import Checkup, NextRuns, Probed
from qsync_tui.basics.clock import Clock
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.secrets import VARIABLE, Secrets
from qsync_tui.config import templates
from qsync_tui.config.document import Document
from qsync_tui.config.model import Config
from qsync_tui.connectors.registry import read_config
from qsync_tui.engine.place import Place
from qsync_tui.grammars.cron import next_slot
from qsync_tui.grammars.times import local
from qsync_tui.wording.sentences.engine_sentences import Running

_NEXT_RUNS = 3


def check_up(place: Place, environment: Mapping[str, str], probed: list[str] | None, *, write: bool = False) -> Checkup:
    """`probed` names the strategies to probe; an empty list means all."""
    config = read_config(place.config)
    secrets = Secrets({**place.file_variables(), **environment})
    _check_variables(config, secrets)
    _check_files(config)
    schedule = []
    now = Clock().now()
    for subject, entry in config.subjects.items():
        slots = [now]
        while entry.crontab and len(slots) <= _NEXT_RUNS:
            slots.append(next_slot(entry.crontab, slots[-1], config.zone))
        schedule.append(NextRuns(*subject, entry.crontab, [local(slot, config.zone) for slot in slots[1:]]))
    probes: list[Probed] = []
    if probed is not None:
        from qsync_tui.engine.probe_runs import probe_all  # loads Polars, which a plain check doesn't need

        place.folder.mkdir(0o700, parents=True, exist_ok=True)
        probes = asyncio.run(probe_all(config, secrets, probed, place.folder, Clock(), write=write))
    return Checkup(str(place.config), config.zone.key, schedule, probes)


def _check_files(config: Config) -> None:
    for name in (name for name, strategy in config.settings.strategies.items() if strategy.file):
        from qsync_tui.connectors.files.file_listing import FileSource  # loads Polars

        FileSource(config, name).check_columns()


def _check_variables(config: Config, secrets: Secrets) -> None:
    document = Document(config.path)
    for location, text in templates.located_texts(document.read()):
        if location[0] == "mappings" or not (VARIABLE.search(text) or location[:2] == ("alerts", "notify")):
            continue
        try:
            expanded = secrets.expand(text, secret=location[-1] != "url")
        except UsageError as error:
            document.complain(location, error.said)
            continue
        if location[:2] == ("alerts", "notify"):
            from qsync_tui.monitor.notices import is_understood

            if not is_understood(expanded):
                document.complain(location, Running.unknown_notifier())
    document.raise_problems()
