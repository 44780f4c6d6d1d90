"""Every dialect that this installation knows, and the config as read with them."""

import pkgutil
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from qsync_tui.config.loader import load_config
from qsync_tui.config.model import Config
from qsync_tui.connectors import vendors
from qsync_tui.connectors.auth import STANDARD
from qsync_tui.connectors.dialect import Dialect


@cache
def dialects() -> dict[str, type[Dialect]]:
    modules = [import_module(f"{vendors.__name__}.{found.name}") for found in pkgutil.iter_modules(vendors.__path__)]
    plugged_in = [point.load() for point in entry_points(group="qsync.vendors")]
    return {dialect.name: dialect for dialect in (*STANDARD, *(module.VENDOR for module in modules), *plugged_in)}


def read_config(path: Path, changes: dict[str, Any] | None = None) -> Config:
    profiles: dict[str, Any] = dialects()  # classes, whose attributes are the profile
    return load_config(path, profiles, changes)
