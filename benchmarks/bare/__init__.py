"""Programs that do only the work that qsync's promises need, each for one faultless input, on qsync's libraries.

Each keeps every row as it was sent, with what finds it again and tells whether it has changed. It makes each check that
applies to its input in the cheapest way, and stops at the first that fails. There is no config, engine, message or
healing, so these are limits and no peers. Each prints a count.
"""

import atexit
import gc

from qsync_tui.basics.allocator import reuse_freed_memory

gc.disable()
atexit.register(gc.freeze)
reuse_freed_memory()
