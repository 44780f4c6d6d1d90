"""What panels and flows share: the engine's latest word, the open dialogs, and what can be undone."""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from enum import Enum, auto
from time import monotonic
from typing import Any
from zoneinfo import ZoneInfo

from rich.text import Text

from qsync_tui.api.base import Call, Job, Reply
from qsync_tui.api.reconciling import Choice
from qsync_tui.api.screen import Among, Overview, ReconciliationView, Shown
from qsync_tui.display.parts import plain
from qsync_tui.display.sentences.engine import Running
from qsync_tui.display.sentences.screen import Ask, Done
from qsync_tui.errors import QsyncError, UsageError
from qsync_tui.messages import Message
from qsync_tui.spans import Span
from qsync_tui.times import show_span, show_time
from qsync_tui.tui.dialogs import Answer, Dialog, Form, Notice, complaint
from qsync_tui.tui.keys import Flow
from qsync_tui.tui.link import Link

_MESSAGE_SECONDS = 12


class Tab(Enum):
    OVERVIEW = auto()
    RECONCILE = auto()
    WINDOWS = auto()
    DUPLICATES = auto()
    UNMAPPED = auto()
    RUNS = auto()
    ALERTS = auto()
    BRIDGE = auto()


@dataclass(frozen=True)
class Place:
    """A panel, and what to show in it."""

    tab: Tab
    name: str | None = None
    filter: str = ""
    row: str | None = None


@dataclass(frozen=True)
class Undo:
    what: Message
    request: Callable[[], Call[Any]]  # made when it is wanted, for the run that is shown then


class Shell(ABC):
    overview: Overview  # panels are drawn only once there is one

    def __init__(self, link: Link, *, read_only: bool) -> None:
        self.link, self.read_only = link, read_only
        self.jobs: list[Job] = []
        self.since: dict[str, int] = {}  # by reconciliation: what was first seen after this is new
        self.dialogs: list[Dialog[Any]] = []
        self.undos: list[Undo] = []
        self.changed = asyncio.Event()  # the picture has to be drawn again
        self.settled = asyncio.Event()  # no flow is between two dialogs, so the next key has somewhere to go
        self.settled.set()
        self.working_since = 0.0
        self.inputs: deque[Callable[[], None]] = deque()  # keys, pastes and clicks that wait their turn
        self._flows: dict[asyncio.Task[Any] | None, Dialog[Any] | None] = {}  # each with the dialog that it waits on
        self._tasks: set[asyncio.Task[None]] = set()
        self._message, self._message_until = Text(), 0.0

    @abstractmethod
    async def go_to(self, place: Place) -> None: ...

    @abstractmethod
    async def go_back(self) -> None: ...

    @abstractmethod
    async def update(self) -> None:
        """Asks the engine again for the overview, and for what the panel in view shows."""

    @abstractmethod
    def broke_down(self, error: Exception) -> None: ...

    @abstractmethod
    def to_clipboard(self, text: str) -> None: ...

    async def call(self, request: Call[Reply]) -> Reply:
        return await self.link.call(request)

    def time(self, instant: int | None, pattern: str = "%m-%d %H:%M") -> str:
        return show_time(instant, ZoneInfo(self.overview.zone), pattern)

    def span(self, start: int, end: int) -> str:
        return show_span(Span(start, end), ZoneInfo(self.overview.zone))

    def reconciliation(self, name: str | None) -> ReconciliationView | None:
        return next((each for each in self.overview.reconciliations if each.status.name == name), None)

    def deliveries_of(self, name: str | None) -> list[str]:
        return [each.name for each in self.overview.deliveries if each.reconciliation == name]

    def among(self, name: str, choice: Choice | None = None) -> Among:
        """In the run that is on screen."""
        view = self.reconciliation(name)
        return Among(name, view.summary.id if view and view.summary else None, choice or Choice())

    def choice(self, name: str, filter: str) -> Choice:
        """`is:new` means new to this operator, so nothing is before their first look."""
        return Choice(filter, new_since=self.since.get(name, self.overview.now) if "new" in filter else None)

    @property
    def shown(self) -> list[Shown]:
        summaries = (each.summary for each in self.overview.reconciliations if each.summary)
        return [Shown(each.name, each.id, self.since.get(each.name)) for each in summaries]

    @property
    def message(self) -> Text:
        return self._message if monotonic() < self._message_until else Text()

    def say(self, message: Text) -> None:
        self._message, self._message_until = message, monotonic() + _MESSAGE_SECONDS
        self.changed.set()

    def copy(self, text: str) -> None:
        self.to_clipboard(text)
        self.say(plain(Done.copied(text[:60])))

    def start(self, flow: Flow) -> None:
        """Keys wait while it calls the engine, so that what is typed ahead reaches the dialog that it was meant for."""

        async def guarded() -> None:
            try:
                await flow
            except QsyncError as error:
                if error.said == Running.cancelled() or asyncio.current_task() not in self._flows:
                    self.say(complaint(error)[0])
                else:
                    self.inputs.clear()  # they were meant for a dialog that didn't come
                    await self.ask(Notice(Ask.failed(), complaint(error)))

        task = self._spawn(guarded(), flow)
        self._flows[task] = None
        self.note_flows()

    def in_background(self, work: Flow) -> "asyncio.Task[None]":
        async def guarded() -> None:
            try:
                await work
            except QsyncError as error:
                self.say(complaint(error)[0])

        return self._spawn(guarded(), work)

    def _spawn(self, guarded: Coroutine[Any, Any, None], inner: Flow) -> "asyncio.Task[None]":
        def end(task: asyncio.Task[None]) -> None:
            inner.close()  # in case it was cancelled before it began
            self._tasks.discard(task)
            self._flows.pop(task, None)
            self.note_flows()
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                self.broke_down(error)

        self._tasks.add(task := asyncio.create_task(guarded))
        task.add_done_callback(end)
        return task

    async def ask(self, dialog: Dialog[Answer]) -> Answer | None:
        """Only a flow that the operator is waiting for may open a dialog: a late one would catch a key by surprise."""
        if (task := asyncio.current_task()) not in self._flows:
            return None
        self._flows[task] = dialog
        self.dialogs.append(dialog)
        self.note_flows()
        try:
            return await dialog.answer
        finally:
            self.dialogs.remove(dialog)
            self.note_flows()

    async def submit(self, form: Form, send: Callable[[], Awaitable[object]]) -> bool:
        """Shows the form until what was typed is taken, or the operator leaves it."""
        while await self.ask(form):
            try:
                await send()
            except UsageError as error:
                if asyncio.current_task() not in self._flows:
                    raise
                form.complain(error)
            else:
                return True
        return False

    def let_go(self) -> None:
        """The flow that calls this goes on by itself, and opens no more dialogs."""
        self._flows.pop(asyncio.current_task(), None)
        self.note_flows()

    def note_flows(self) -> None:
        if not any(dialog is None or dialog.answer.done() for dialog in self._flows.values()):
            self.settled.set()
        elif self.settled.is_set():
            self.settled.clear()
            self.working_since = monotonic()
        self.changed.set()

    def stop_waiting(self) -> None:
        """What the engine was asked goes on, but opens no more dialogs, so the keys meant for them are dropped."""
        self.inputs.clear()
        self._flows = {task: dialog for task, dialog in self._flows.items() if dialog and not dialog.answer.done()}
        self.note_flows()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
