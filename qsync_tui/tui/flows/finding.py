"""Finding a key, and the pages of its story and its raw rows."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from rich.console import RenderableType

from qsync_tui import exact, limits
from qsync_tui.api.explaining import Explain, Story
from qsync_tui.api.kinds import Kind
from qsync_tui.api.reconciling import Choice
from qsync_tui.display import explanation
from qsync_tui.display.parts import QUIET, line, table
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.results import Told
from qsync_tui.display.sentences.screen import Ask, Press
from qsync_tui.text import visible_key
from qsync_tui.tui.dialogs import Dialog, Form, Notice, Pick
from qsync_tui.tui.fields import Field
from qsync_tui.tui.flows import accepting, delivering, mapping, noting, pulling
from qsync_tui.tui.flows.scopes import Scope
from qsync_tui.tui.keys import Flow, Key
from qsync_tui.tui.shell import Shell


async def find(shell: Shell) -> None:
    typed = Field(Heading.key(), placeholder=Ask.what_to_find())
    if await shell.ask(Form(Ask.find(), [typed], list, Press.find)) and typed.value:
        await search(shell, typed.value)


async def search(shell: Shell, text: str, field: str | None = None) -> None:
    told = await shell.call(Explain(text, field))
    if not told.matches and not field and (named := re.fullmatch(r"([^=\s]+)\s*=\s*(.+)", text)):
        told = await shell.call(Explain(named[2], named[1]))
    if not told.matches:
        await shell.ask(Notice(Ask.not_found(), explanation.not_found(told)))
    elif len(told.stories) == len(told.matches) == 1:
        await shell.ask(_StoryPage(shell, told.stories[0]))
    else:
        heading = (Ask.first_matches if len(told.matches) >= limits.SEARCH_HITS else Ask.matches)(len(told.matches))
        rows = [[visible_key(match.key), (match.name, QUIET)] for match in told.matches]
        if (place := await shell.ask(Pick(heading, rows))) is not None:
            await open_story(shell, told.matches[place].name, told.matches[place].key)


async def open_story(shell: Shell, name: str, key: str) -> None:
    if stories := (await shell.call(Explain(key, within=name, ask_systems=False))).stories:
        await shell.ask(_StoryPage(shell, stories[0]))


class _StoryPage(Dialog[None]):
    WHOLE = True

    def __init__(self, shell: Shell, story: Story) -> None:
        super().__init__(f"{visible_key(story.key)}  {Told.within(story.name)}", explanation.story(story))
        self._shell, self._story = shell, story

    async def _retell(self, *, ask_systems: bool) -> None:
        told = await self._shell.call(Explain(self._story.key, within=self._story.name, ask_systems=ask_systems))
        if told.stories:
            self._story = told.stories[0]
            self.show(explanation.story(self._story))

    def _then_retell(self, flow: Callable[[], Flow]) -> Callable[[], Flow]:
        async def run() -> None:
            if await flow():
                await self._retell(ask_systems=True)

        return run

    def keys(self) -> Iterator[Key]:
        shell, story = self._shell, self._story
        kinds = {each.kind for each in story.findings if not each.accepted}
        its_own = (shell, story.name, [Scope(Ask.this_one, Choice(keys=[story.key]))])
        can_send = Kind.MISSING in kinds and bool(shell.deliveries_of(story.name))
        yield Key("enter", Press.raw_rows, lambda: shell.ask(_RawPage(shell, story)))
        for entry in (each for each in story.mappings if each.code is None):
            yield Key(
                "m",
                Press.map,
                self._then_retell(partial(mapping.map_value, shell, entry.table, entry.value)),
                writes=True,
            )
        for name, label, flow, applies in (
            ("r", Press.recheck, partial(pulling.recheck, *its_own), bool(kinds)),
            ("d", Press.deliver, partial(delivering.deliver, *its_own), can_send),
            ("a", Press.accept, partial(accepting.accept, *its_own), bool(kinds)),
            ("n", Press.note, partial(noting.note, *its_own), bool(story.findings)),
        ):
            yield Key(name, label, self._then_retell(flow), applies=applies, writes=True)
        yield from self.scrolling_keys()
        yield Key("i", Press.ask_systems, partial(self._retell, ask_systems=True))
        yield Key("y", Press.copy, partial(shell.copy, story.key))
        yield Key("escape,q", Press.back, self.close)


class _RawPage(Dialog[None]):
    WHOLE = True

    def __init__(self, shell: Shell, story: Story) -> None:
        self._shell, self._rows = shell, [(side, row) for side in story.sides for row in side.rows if row.current]
        super().__init__(Ask.as_sent(visible_key(story.key)), self._parts())

    def _parts(self) -> Iterator[RenderableType]:
        for side, row in self._rows:
            yield line((side.role, f"bold {QUIET}"), f"  {side.strategy}  ", (visible_key(row.key), "bold"))
            fields = exact.leaves(exact.loads(row.data)).items()
            yield table(
                ["", ""], [[(path, QUIET), "null" if text is None else visible_key(text)] for path, text in fields]
            )
            yield ""

    def keys(self) -> Iterator[Key]:
        yield Key("y", Press.copy_json, partial(self._shell.copy, "\n".join(row.data for _, row in self._rows)))
        yield from self.scrolling_keys()
        yield Key("escape,q", Press.back, self.close)
