"""`python -m benchmarks [GROUP ...] [--scale 0.1]` prints the figures as a Markdown table."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import report

_GROUPS = ("diffs", "pulls", "tables", "exported_files", "month_end", "close", "store", "screen")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("groups", nargs="*", help=f"any of {', '.join(_GROUPS)}; all by default")
parser.add_argument("--scale", type=float, default=1, help="multiplies every row count")
asked = parser.parse_args()

report("Work", "qsync", "Beside", "As fast")
print("|---|---|---|---|")
for group in asked.groups or _GROUPS:
    with tempfile.TemporaryDirectory(prefix="qsync-bench-") as scratch:
        import_module(f"benchmarks.{group}").run(Path(scratch), asked.scale)
