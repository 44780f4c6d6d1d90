"""Progress bars for a job, on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from qsync_tui.display.progress import progress_words
from qsync_tui.text import visible


@contextmanager
def progress_bars() -> Iterator[Callable[[dict[str, Any]], None]]:
    name, detail = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[detail]}"))
    tasks: dict[str, TaskID] = {}
    with Progress(
        name, BarColumn(20), detail, TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bars:
        whole = bars.add_task("", total=None, detail="")

        def update(job: dict[str, Any]) -> None:
            busy = any(part["done"] < part["total"] for part in job["progress"].values())
            bars.update(whole, description=visible(job["title"]), visible=not busy)
            for label, part in job["progress"].items():
                if label not in tasks:
                    tasks[label] = bars.add_task(visible(label), detail="")
                done = part["done"] + part["partial"]
                bars.update(tasks[label], total=part["total"] or None, completed=done, detail=progress_words(part))

        yield update
