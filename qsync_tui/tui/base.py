"""What the app offers its panels and flows, and what every panel is."""

from collections.abc import Awaitable, Callable
from typing import Any, ClassVar, cast
from zoneinfo import ZoneInfo

from rich.text import Text
from textual.app import App
from textual.containers import Vertical
from textual.content import Content

from qsync_tui.display.parts import BAD, Answer, plain
from qsync_tui.errors import QsyncError
from qsync_tui.spans import Span
from qsync_tui.text import visible
from qsync_tui.times import show_span, show_time
from qsync_tui.tui.dialogs import Notice
from qsync_tui.tui.link import Link
from qsync_tui.tui.table import Source, Table

# The actions that read-only mode removes.
WRITING = {"rerun", "rerun_range", "recheck", "accept", "map", "deliver", "pull", "pause", "acknowledge", "cancel_job"}


class Shell(App[None]):
    link: Link
    read_only: bool
    overview: Answer  # the engine's latest word; empty until the first
    jobs: list[Answer]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.overview.get("zone", "UTC"))

    def time(self, instant: int | None, pattern: str = "%m-%d %H:%M") -> str:
        return show_time(instant, self.zone, pattern)

    def span(self, start: int, end: int) -> str:
        return show_span(Span(start, end), self.zone)

    def allows(self, action: str) -> bool:
        return not (self.read_only and action in WRITING)

    def say(self, message: Text) -> None:
        raise NotImplementedError

    def go_to(self, panel: str, **subject: Any) -> None:
        raise NotImplementedError

    def start(self, flow: Callable[..., Awaitable[object]], /, *arguments: Any, **options: Any) -> None:
        """Runs a flow of dialogs and calls. An error that an operator can act on becomes a dialog."""

        async def guarded() -> None:
            try:
                await flow(self, *arguments, **options)
            except QsyncError as error:
                await self.push_screen_wait(
                    Notice("That didn't work", [plain(part, BAD) for part in str(error).split("\n")])
                )

        self.run_worker(guarded())

    def copy(self, text: str | None) -> None:
        if text:
            self.copy_to_clipboard(text)
            self.say(plain(f"Copied {text[:60]}"))


class Panel(Vertical):
    TITLE: ClassVar[str]

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def source(self, name: str, parameters: Callable[[], Answer | None] = dict) -> Source:
        """Rows from one of the engine's calls; none while `parameters` gives None."""

        async def rows(**view: Any) -> Answer:
            if (asked := parameters()) is None:
                return {"total": 0, "rows": [], "position": None}
            return cast(Answer, await self.shell.link.call(name, **asked, **view))

        return rows

    async def reload(self) -> None:
        """Only the panel in view is reloaded."""
        for table in self.query(Table):
            await table.reload()

    def reload_soon(self) -> None:
        self.shell.start(lambda _: self.reload())

    def open(self, **subject: Any) -> None:
        """Called when the panel comes into view, with what to show."""
        self.query(Table).first().focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.shell.allows(action) and self.applies(action)

    def applies(self, action: str) -> bool:
        return True


def titled(table: Table, title: str) -> Table:
    if table.border_title != (content := Content(visible(title))).markup:
        table.border_title = content
    return table.add_class("boxed")
