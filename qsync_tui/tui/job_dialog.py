"""Watching a job: its progress, then what it changed."""

from collections.abc import Callable
from contextlib import suppress

from rich.console import Group
from rich.text import Text
from textual.binding import Binding

from qsync_tui.display.parts import BAD, QUIET, Answer, line, plain
from qsync_tui.display.progress import fraction_done, progress_words
from qsync_tui.errors import QsyncError
from qsync_tui.times import show_duration
from qsync_tui.tui.dialogs import Body, Dialog
from qsync_tui.tui.drawing import bar
from qsync_tui.tui.link import Link
from qsync_tui.tui.table import fitted


def time_left(job: Answer) -> str:
    done = fraction_done(*job["progress"].values())
    return f"{show_duration(max(job['elapsed'] * (1 - done) / done, 1000))} left" if 0.1 < done < 1 else ""


class JobDialog(Dialog[None]):
    BINDINGS = [
        Binding("x", "stop", "cancel the job"),
        Binding("escape", "leave", "back"),
        Binding("enter", "close", "ok"),
    ]

    def __init__(self, link: Link, job: Answer) -> None:
        super().__init__(job["title"], [plain("Starting…", QUIET)])
        self._link, self._job = link, job

    async def follow(self, report: Callable[[Answer], Body] | None) -> Answer | None:
        """Returns the job's result. Without a `report` the dialog closes by itself. Leaving it doesn't stop the job."""
        try:
            while self._job["state"] == "running":
                self._draw(self._progress())
                self._job = await self._link.job(self._job["id"])
        except QsyncError as error:
            self._job |= {"state": "failed", "error": {"message": str(error)}}
        if self.error:
            self._draw([plain(part, BAD) for part in self.error.split("\n")])
            return None
        result: Answer = self._job["result"]
        if report:
            self._draw(report(result))
        elif self.is_current:
            await self.dismiss(None)
        return result

    @property
    def error(self) -> str | None:
        return str(self._job["error"]["message"]) if self._job["error"] else None

    def _draw(self, body: Body) -> None:
        if self.is_attached:
            self.body.update(Group(*body))
            self.refresh_bindings()

    def _progress(self) -> list[Text]:
        parts = self._job["progress"]
        lines = [
            line(fitted(name, 14), bar(fraction_done(part), 22), f" {progress_words(part)}")
            for name, part in parts.items()
        ]
        return [
            *lines,
            plain(f"{time_left(self._job) or 'Working…'}  It goes on if you leave, or the terminal closes.", QUIET),
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        running: bool = self._job["state"] == "running"
        return {"stop": running, "close": not running}.get(action, True)

    async def action_stop(self) -> None:
        with suppress(QsyncError):  # it ended by itself just now
            await self._link.call("cancel", id=self._job["id"])

    def action_close(self) -> None:
        self.dismiss(None)
