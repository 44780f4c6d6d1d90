"""Finding a key, and the screens of its story and its raw rows."""

import re
from collections.abc import Awaitable, Callable, Iterator
from typing import cast

from rich.console import Group, RenderableType
from rich.text import Text
from textual.binding import Binding

from qsync_tui import exact
from qsync_tui.display import story as telling
from qsync_tui.display.parts import QUIET, Answer, line, plain, table
from qsync_tui.text import visible_key
from qsync_tui.tui import flows
from qsync_tui.tui.base import Shell
from qsync_tui.tui.dialogs import Dialog, Form, Notice, Pick
from qsync_tui.tui.table import Column


async def find(shell: Shell) -> None:
    typed = await shell.push_screen_wait(Form("Find", {"Key": ("", "a key, part of one, a value, or amount=12.50")}))
    if typed and typed[0].strip():
        await search(shell, typed[0])


async def search(shell: Shell, text: str, field: str | None = None) -> None:
    shell.say(plain("Searching…", QUIET))
    told = await shell.link.call("explain", text=text, field=field)
    if not told["matches"] and (named := re.fullmatch(r"([^=\s]+)\s*=\s*(.+)", text)):
        told = await shell.link.call("explain", text=named[2], field=named[1])
    shell.say(Text())
    if len(told["stories"]) == 1:
        await shell.push_screen(StoryScreen(told["stories"][0]))
    elif not told["matches"]:
        await shell.push_screen(Notice("Not found", telling.not_found(told)))
    else:
        columns = [Column("KEY", 0, lambda row: visible_key(row["key"])), Column("IN", 20, lambda row: row["name"])]
        if picked := await shell.push_screen_wait(Pick(f"{len(told['matches'])} keys match", columns, told["matches"])):
            await open_story(shell, picked["name"], picked["key"])


async def open_story(shell: Shell, name: str, key: str) -> None:
    if stories := (await shell.link.call("explain", text=key, within=name))["stories"]:
        await shell.push_screen(StoryScreen(stories[0]))


class StoryScreen(Dialog[None]):
    DEFAULT_CLASSES = "whole"
    BINDINGS = [
        Binding("enter", "raw", "raw rows"),
        Binding("m", "map", "map it"),
        Binding("r", "recheck", "recheck"),
        Binding("d", "deliver", "deliver"),
        Binding("a", "accept", "accept"),
        Binding("y", "copy", "copy key"),
        Binding("escape,q", "leave", "back"),
    ]

    def __init__(self, story: Answer) -> None:
        super().__init__(f"{visible_key(story['key'])}  in {story['name']}", telling.story(story))
        self.story = story

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    @property
    def _unmapped(self) -> list[Answer]:
        return [entry for entry in self.story["mappings"] if entry["code"] is None]

    @property
    def _choice(self) -> Answer:
        return {"keys": [self.story["key"]]}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        kinds = {finding["kind"] for finding in self.story["findings"] if not finding["accepted"]}
        deliverable = any(each["reconciliation"] == self.story["name"] for each in self.shell.overview["deliveries"])
        applies = {
            "map": self._unmapped,
            "recheck": kinds,
            "accept": kinds,
            "deliver": deliverable and "missing" in kinds,
        }
        return self.shell.allows(action) and bool(applies.get(action, True))

    async def _retell(self, shell: Shell) -> None:
        stories = (await shell.link.call("explain", text=self.story["key"], within=self.story["name"]))["stories"]
        if stories and self.is_attached:
            self.story = stories[0]
            self.body.update(Group(*telling.story(self.story)))
            self.refresh_bindings()

    def _act(self, flow: Callable[..., Awaitable[None]], *arguments: object) -> None:
        async def then_retell(shell: Shell) -> None:
            await flow(shell, *arguments)
            await self._retell(shell)

        self.shell.start(then_retell)

    def action_map(self) -> None:
        self._act(flows.map_value, self._unmapped[0]["table"], self._unmapped[0]["value"])

    def action_recheck(self) -> None:
        self._act(flows.recheck, self.story["name"], self._choice, visible_key(self.story["key"]))

    def action_accept(self) -> None:
        self._act(flows.accept, self.story["name"], self._choice, visible_key(self.story["key"]))

    def action_deliver(self) -> None:
        self._act(flows.deliver, self.story["name"], self._choice)

    def action_copy(self) -> None:
        self.shell.copy(self.story["key"])

    def action_raw(self) -> None:
        self.app.push_screen(RawScreen(self.story))


class RawScreen(Dialog[None]):
    DEFAULT_CLASSES = "whole"
    BINDINGS = [Binding("y", "copy", "copy JSON"), Binding("escape,q", "leave", "back")]

    def __init__(self, story: Answer) -> None:
        self._rows = [(side, row) for side in story["sides"] for row in side["rows"] if row["current"]]
        super().__init__(f"{visible_key(story['key'])}  as sent", self._parts())

    def _parts(self) -> Iterator[RenderableType]:
        for side, row in self._rows:
            yield line(
                (side["role"].upper(), f"bold {QUIET}"), f"  {side['strategy']}  ", (visible_key(row["key"]), "bold")
            )
            fields = exact.leaves(exact.loads(row["data"])).items()
            yield table(
                ["", ""], [[(path, QUIET), "null" if text is None else visible_key(text)] for path, text in fields]
            )
            yield ""

    def action_copy(self) -> None:
        cast(Shell, self.app).copy("\n".join(row["data"] for _, row in self._rows))
