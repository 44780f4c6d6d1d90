"""Reading a site's config and opening its database. An engine does this while it loads the rest of itself."""

import shutil
import tempfile
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from qsync_tui.config.model import Config
from qsync_tui.connectors.registry import read_config
from qsync_tui.engine.place import Place
from qsync_tui.store.database import Database


class Opened(NamedTuple):
    config: Config
    stamp: object  # of the config's files, as they were read
    scratch: Path
    database: Database


def open_site(place: Place) -> Opened:
    config = read_config(place.config)
    stamp = stamp_of(config)
    if any(strategy.request for strategy in config.settings.strategies.values()):
        # Much of its loading is OpenSSL reading the system's certificates, which lets all else go on.
        Thread(target=import_module, args=["qsync_tui.connectors.http.transport"], daemon=True).start()
    place.folder.mkdir(0o700, parents=True, exist_ok=True)
    for left in place.folder.glob("scratch-*"):
        shutil.rmtree(left, ignore_errors=True)
    scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=place.folder))
    in_duckdb = config.settings.memory_bytes * 2 // 5  # the rest is for reading and judging, which are done outside it
    return Opened(config, stamp, scratch, Database.open(config.resolve(config.settings.database), in_duckdb, scratch))


def stamp_of(config: Config) -> list[tuple[int, ...]]:
    stats = [path.stat() if path.exists() else None for path in config.files]
    return [(stat.st_ino, stat.st_size, stat.st_ctime_ns) if stat else () for stat in stats]
