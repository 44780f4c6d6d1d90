"""Progress bars for a job, on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from qsync_tui.api.protocol import Job
from qsync_tui.basics.terminal_text import visible
from qsync_tui.display.progress_view import progress_words


@contextmanager
def progress_bars() -> Iterator[Callable[[Job], None]]:
    name, detail = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[detail]}"))
    tasks: dict[str, TaskID] = {}
    with Progress(
        name, BarColumn(20), detail, TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bars:
        whole = bars.add_task("", total=None, detail="")

        def update(job: Job) -> None:
            bars.update(
                whole, description=visible(job.title), visible=all(part.done >= part.total for part in job.progress)
            )
            for part in job.progress:
                if part.name not in tasks:
                    tasks[part.name] = bars.add_task(visible(part.name), detail="")
                bars.update(
                    tasks[part.name],
                    total=part.total or None,
                    completed=part.done + part.partial,
                    detail=str(progress_words(part)),
                )

        yield update
