"""Keeps keys in order.

Over a slow link, `a`, `d`, `u`, `d` and Enter can arrive in one burst. The operator meant "accept", and then a reason
for a dialog that isn't there yet. Textual would hand all five to the list at once, where `d` is "deliver". So keys wait
here, and the next one goes only when the last has been dealt with and no dialog is on its way.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any, TypeVar

from textual.app import App
from textual.command import CommandPalette
from textual.dom import DOMNode
from textual.events import Event, Key, Paste
from textual.screen import Screen
from textual.worker import Worker, get_current_worker

Answer = TypeVar("Answer")
Flow = Callable[[], Awaitable[object]]  # dialogs and calls to the engine, one after another

_PATIENCE = 1.5  # seconds that a flow may hold the keys before Esc stops the wait
_PAUSE = 0.005


class Gate:
    def __init__(self, app: App[None], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self._waiting: deque[Key | Paste] = deque()
        self._has_input = asyncio.Event()
        self._flows: dict[Worker[Any], Screen[Any] | None] = {}  # each with the dialog that it opened last
        self._last_step = 0.0

    def receive(self, event: Key | Paste) -> None:
        if isinstance(event, Key) and event.key.startswith("alt+") and event.is_printable:
            # A terminal sends the same bytes for Esc and a letter that follows it closely.
            letter = event.character or ""
            self.receive(Key("escape", None))
            self.receive(Key(letter if letter.isalnum() else event.key.removeprefix("alt+"), letter))
        elif isinstance(event, Key) and event.key == "escape" and self.is_overdue:
            self._stop_waiting()
        else:
            self._waiting.append(event)
            self._has_input.set()

    async def let_through(self) -> None:
        while await self._has_input.wait():
            await self._settle()
            if self._waiting:
                self._last_step = monotonic()
                await self._deliver(self._waiting.popleft())
            else:
                self._has_input.clear()

    async def _settle(self) -> None:
        while True:
            path = self._key_path()
            for node in path:
                reached = asyncio.Event()
                if node.call_later(reached.set):
                    await reached.wait()
            if self._working() or self._is_searching():
                await asyncio.sleep(_PAUSE)
            elif path == self._key_path() and not self._has_messages(path):
                return

    def _key_path(self) -> list[DOMNode]:
        """A key bubbles from the focused widget up to the app."""
        return (self._app.focused or self._app.screen).ancestors_with_self

    def _has_messages(self, path: list[DOMNode]) -> bool:
        """In a dialog a key may also act on a widget that hasn't the focus, such as the palette's list."""
        screen = self._app.screen
        return any(node.message_queue_size for node in (*path, *(screen.query() if screen.is_modal else ())))

    def _working(self) -> list[Worker[Any]]:
        """The flows that aren't waiting for the operator."""
        return [flow for flow, dialog in self._flows.items() if dialog not in self._app.screen_stack]

    def _is_searching(self) -> bool:
        return any(isinstance(each.node, CommandPalette) and not each.is_finished for each in self._app.workers)

    @property
    def is_idle(self) -> bool:
        return not self._has_input.is_set() and not self._working()

    @property
    def is_overdue(self) -> bool:
        return bool(self._working()) and monotonic() > self._last_step + _PATIENCE

    def start(self, flow: Flow) -> None:
        async def run() -> None:
            try:
                await flow()
            finally:
                self.let_go()

        self._last_step = monotonic()
        self._flows[self._app.run_worker(run, group="flows")] = None

    @property
    def is_awaited(self) -> bool:
        """Whether the operator is still waiting for the flow that asks this."""
        return get_current_worker() in self._flows

    async def ask(self, dialog: Screen[Answer]) -> Answer | None:
        """A flow that nobody waits for opens no dialog, because a late one would catch a key by surprise."""
        if not self.is_awaited:
            return None
        self._flows[get_current_worker()] = dialog
        answer = await self._app.push_screen_wait(dialog)
        self._last_step = monotonic()
        return answer

    def let_go(self) -> None:
        """The flow that calls this goes on by itself."""
        self._flows.pop(get_current_worker(), None)

    def drop_keys(self) -> None:
        """For when the dialog that they were typed for isn't coming."""
        self._waiting.clear()

    def _stop_waiting(self) -> None:
        self.drop_keys()
        for flow in self._working():
            del self._flows[flow]
