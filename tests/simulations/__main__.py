"""At full length: `python -m tests.simulations NAME FIRST LAST`, where NAME is a module of this folder."""

import asyncio
import sys
import tempfile
from importlib import import_module
from pathlib import Path

name, first, last = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
with tempfile.TemporaryDirectory() as folder:
    print(asyncio.run(import_module(f"tests.simulations.{name}").run(Path(folder), range(first, last + 1))))
