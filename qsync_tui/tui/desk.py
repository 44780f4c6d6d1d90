"""What panels and flows share: the engine's latest overview, the message in the status line, and what can be undone."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any
from zoneinfo import ZoneInfo

from rich.text import Text
from textual.app import App
from textual.dom import DOMNode
from textual.screen import Screen
from textual.signal import Signal
from textual.worker import Worker

from qsync_tui.api.engine_calls import Watch
from qsync_tui.api.protocol import Call, Job, Reply
from qsync_tui.api.reconciliation_calls import Choice
from qsync_tui.api.screen_calls import Among, GetOverview, Overview, ReconciliationView, Shown
from qsync_tui.api.setup_calls import Writer
from qsync_tui.basics.errors import Cancelled, QsyncError, UsageError, Waits
from qsync_tui.display.pieces import GOOD, plain
from qsync_tui.engine.client import Client
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import SECOND, show_span, show_time
from qsync_tui.tui.dialogs.dialog import Confirm, Notice, Parts, complaint
from qsync_tui.tui.dialogs.form import Form
from qsync_tui.tui.gate import Answer, Flow, Gate
from qsync_tui.tui.link import call_engine
from qsync_tui.wording.messages import Message, Sentence
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.dialog_sentences import Ask, Done
from qsync_tui.wording.sentences.key_sentences import Press

_MESSAGE_SECONDS = 12
_IDLE_REFRESH_SECONDS = 30
_SCHEDULER = "scheduler"
_SHORT_JOB = 3 * SECOND


@dataclass(frozen=True)
class Undo:
    what: Message
    requests: Callable[[], Sequence[Call[Any]]]  # made when they are wanted, for the run that is shown then


class Desk:
    overview: Overview  # no panel is opened until there is one

    def __init__(self, app: App[None], client: Client, gate: Gate, writer: Writer | None, *, read_only: bool) -> None:
        self._app = app
        self.client = client
        self.gate = gate
        self.writer = writer
        self.read_only = read_only
        self.changed = Signal[None](app, "changed")  # what is in view may have to be redrawn
        self.reload_panel: Flow | None = None
        self.is_connected = False
        self.trouble = ""  # why the engine can't be asked
        self.jobs: list[Job] = []
        self.since: dict[str, int] = {}  # by reconciliation: what was first seen after this is new
        self.period: tuple[str, str] | None = None  # that was last looked at or signed, as it was typed
        self.undos: list[Undo] = []
        self._message = Text()
        self._message_until = 0.0
        self._outdated = asyncio.Event()
        self._asking = asyncio.Lock()

    @property
    def has_config(self) -> bool:
        return self.is_connected or self.client.place.config.exists()

    # Following the engine

    async def call(self, request: Call[Reply]) -> Reply:
        return await call_engine(self.client, request)

    async def update(self) -> None:
        """Asks again for the overview, and for what the panel in view shows."""
        async with self._asking:  # an older answer must not land after a newer one
            self.overview = await self.call(GetOverview(self.shown if self.is_connected else []))
        looks = {each.status.name: each.since for each in self.overview.reconciliations if each.since}
        self.since = looks | self.since
        self.is_connected = True
        self.trouble = ""
        if self.reload_panel:
            await self.reload_panel()
        self.changed.publish(None)

    async def watch(self) -> None:
        """Waits for the engine's news, for as long as the screen is open."""
        revision = None
        refreshed = monotonic()
        while True:
            try:
                news = await self.call(Watch(revision))
            except QsyncError as error:
                revision = None
                self.jobs = []
                self.trouble = str(error.said)
                self.changed.publish(None)
                await asyncio.sleep(2)
                continue
            if news.revision != revision or monotonic() > refreshed + _IDLE_REFRESH_SECONDS:
                revision = news.revision
                refreshed = monotonic()
                self._outdated.set()
            self.jobs = _worth_showing(news.jobs)
            self.changed.publish(None)
            await asyncio.sleep(0.6 if news.jobs else 0.15)  # progress must not flood a slow line

    async def keep_current(self) -> None:
        """The next refresh starts when the last has ended, and rests as long as it took."""
        while await self._outdated.wait():
            self._outdated.clear()
            began = monotonic()
            try:
                await self.update()
            except QsyncError as error:
                self.trouble = str(error.said)
                self.changed.publish(None)
            await asyncio.sleep(max(monotonic() - began, 1 if self.jobs else 0.2))
            # The engine makes findings again only while a screen asks.
            if self.is_connected and any(it.updating and not it.trouble for it in self.overview.reconciliations):
                self._outdated.set()

    # Reading the overview

    def time(self, instant: int | None, pattern: str = "%m-%d %H:%M") -> str:
        return show_time(instant, ZoneInfo(self.overview.zone), pattern)

    def span(self, start: int, end: int) -> str:
        return show_span(Span(start, end), ZoneInfo(self.overview.zone))

    def reconciliation(self, name: str) -> ReconciliationView | None:
        return next((each for each in self.overview.reconciliations if each.status.name == name), None)

    def deliveries_of(self, name: str) -> list[str]:
        return [each.name for each in self.overview.deliveries if each.reconciliation == name]

    def run_of(self, name: str) -> int | None:
        """The run that is on screen, once there is one."""
        view = self.reconciliation(name)
        return view.summary.id if view and view.summary else None

    def among(self, name: str, choice: Choice | None = None) -> Among:
        return Among(name, self.run_of(name), choice or Choice())

    def choice(self, name: str, filter: str) -> Choice:
        """`is:new` means new since this operator last looked, so at their first look nothing is new."""
        return Choice(filter, new_since=self.since.get(name, self.overview.now) if "new" in filter else None)

    @property
    def shown(self) -> list[Shown]:
        summaries = (each.summary for each in self.overview.reconciliations if each.summary)
        return [Shown(each.name, each.id, self.since.get(each.name)) for each in summaries]

    # Talking to the operator

    @property
    def message(self) -> Text:
        return self._message if monotonic() < self._message_until else Text()

    def say(self, message: Text) -> None:
        self._message = message
        self._message_until = monotonic() + _MESSAGE_SECONDS
        self.changed.publish(None)

    async def done(self, what: Message) -> None:
        self.say(plain(what, GOOD))
        await self.update()

    def copy(self, text: str) -> None:
        self._app.copy_to_clipboard(text)
        self.say(plain(Done.copied(text[:60])))

    async def ask(self, dialog: Screen[Answer]) -> Answer | None:
        return await self.gate.ask(dialog)

    async def confirm(self, heading: object, parts: Parts, does: Sentence = Press.go_ahead) -> bool:
        return bool(await self.ask(Confirm(heading, parts, does)))

    async def submit(self, form: Form, send: Callable[[], Awaitable[object]]) -> bool:
        """Shows the form until what was typed is taken, or the operator leaves it."""
        while await self.ask(form):
            try:
                await send()
            except UsageError as error:
                if not self.gate.is_awaited:
                    raise
                form = form.again(error)
            else:
                return True
        return False

    # Running work

    def start(self, flow: Flow) -> None:
        """Keys wait for it. An error of qsync's own is shown in a dialog."""

        async def run() -> None:
            try:
                await flow()
            except Waits as error:
                await self.update()
                await self.ask(Notice(Approving.asked(), [plain(error.said)]))
            except QsyncError as error:
                if isinstance(error, Cancelled) or not self.gate.is_awaited:
                    self.say(complaint(error)[0])
                else:
                    self.gate.drop_keys()
                    await self.ask(Notice(Ask.failed(), complaint(error)))

        self.gate.start(run)

    def in_background(self, owner: DOMNode, work: Flow, *, replacing: bool = False) -> Worker[Any]:
        """Keys don't wait for it. With `replacing`, it cancels the owner's earlier work."""

        async def run() -> None:
            try:
                await work()
            except QsyncError as error:
                self.say(complaint(error)[0])

        return owner.run_worker(run, exclusive=replacing)


def _worth_showing(jobs: Sequence[Job]) -> list[Job]:
    """People's jobs first. The scheduler's short ones would only make the screen flicker."""
    shown = (job for job in jobs if job.actor != _SCHEDULER or job.elapsed > _SHORT_JOB)
    return sorted(shown, key=lambda job: job.actor == _SCHEDULER)
