"""`qsync diff --open`: the two files as a reconciliation in a scratch folder, for the screen to show."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qsync_tui.api.kinds import Role
from qsync_tui.api.pull_calls import Pull
from qsync_tui.cli import command_parts
from qsync_tui.config.editor import as_yaml
from qsync_tui.connectors.files.file_bytes import source_of
from qsync_tui.engine.client import Client
from qsync_tui.reconcile.diff import Diff

NAME = "diff"


@contextmanager
def site_of(diff: Diff) -> Iterator[Client]:
    with tempfile.TemporaryDirectory(prefix="qsync-diff-") as folder:
        config = Path(folder, "qsync.yaml")
        config.write_text(as_yaml(_settings(diff, Path(folder))), "utf-8")
        client = Client(config)
        try:
            command_parts.run_job(client, Pull())
            yield client
        finally:
            client.stop()


def _settings(diff: Diff, folder: Path) -> dict[str, Any]:
    compare = [
        {"source": ours, "target": theirs, "as": "auto"}
        for ours, theirs in diff.compare
        if (ours, theirs) != diff.amount
    ]
    pair = {role.value: _side(diff, index, role) for index, role in enumerate(Role)}
    tolerance = dict(diff.other_options).get("--tolerance")
    return {
        "timezone": "UTC",  # as `diff` reads times
        "strategies": {role.value: _strategy(diff, index, folder / role.value) for index, role in enumerate(Role)},
        "reconciliations": {NAME: {**pair, "compare": compare, "tolerance": tolerance}},
    }


def _strategy(diff: Diff, index: int, link: Path) -> dict[str, Any]:
    """By a link, since a `*` in the file's own name would be taken for a pattern."""
    path = diff.paths[index]
    named = diff.encodings[index]
    link = link.with_suffix("".join(each for each in path.suffixes[-2:] if each[1:].isalnum()))
    link.symlink_to(path.resolve())
    return {
        "file": link.name,
        "sheet": diff.sheets[index],
        "encoding": source_of(path, named).encoding if named else None,
    }


def _side(diff: Diff, index: int, role: Role) -> dict[str, Any]:
    signs = diff.signs(index)
    amount = {way: [name for name in signs if signs[name] == sign] for way, sign in (("plus", 1), ("minus", -1))}
    return {
        "strategy": role.value,
        "label": diff.paths[index].name,
        "key": [fields[index] for fields in diff.keys],
        "amount": amount if signs else None,
        "currency": diff.currency and diff.currency[index],
    }
