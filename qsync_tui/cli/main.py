"""Where `qsync` begins. An engine is slow to load, so it sets about that while the command line is still being read."""

import atexit
import gc
import sys
from contextlib import nullcontext

from qsync_tui.basics.allocator import reuse_freed_memory
from qsync_tui.cli.first_glance import likely_config
from qsync_tui.engine.launch import loading_ahead

_START_NO_ENGINE = {"check", "demo", "diff", "import-qeasy", "init", "sample", "serve", "stop", "--help", "--version"}


def main() -> None:
    reuse_freed_memory()
    gc.set_threshold(50_000, 20, 20)  # loading makes many objects, and no garbage
    atexit.register(gc.freeze)  # nor is any worth looking for on the way out
    may_start_one = _START_NO_ENGINE.isdisjoint(sys.argv[1:])  # a wrong guess costs only time
    with loading_ahead(likely_config()) if may_start_one else nullcontext():
        from qsync_tui.cli.root_command import run

        run()
