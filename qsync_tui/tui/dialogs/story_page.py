"""A key's whole story, and its rows as they were sent."""

from collections.abc import Awaitable, Callable, Iterator, Sequence

from rich.console import RenderableType

from qsync_tui.api.kinds import Kind
from qsync_tui.api.reconciliation_calls import Choice
from qsync_tui.api.story_calls import Explain, MappedValue, Story
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display import story_view
from qsync_tui.display.pieces import QUIET, line, table
from qsync_tui.grammars import exact_json
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.full_page import Page
from qsync_tui.tui.flows import accept_flow, deliver_flow, map_flow, note_flow, pull_flow
from qsync_tui.tui.flows.selections import Scope
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.result_sentences import Told


class StoryPage(Page[None]):
    BINDINGS = [
        key("enter", "raw_rows", Press.raw_rows),
        key("m", "map", Press.map),
        key("r", "recheck", Press.recheck),
        key("d", "deliver", Press.deliver),
        key("a", "accept", Press.accept),
        key("n", "note", Press.note),
        key("i", "ask_systems", Press.ask_systems),
        key("y", "copy", Press.copy),
    ]

    def __init__(self, desk: Desk, story: Story) -> None:
        super().__init__(desk, f"{visible_key(story.key)}  {Told.within(story.name)}", story_view.story(story))
        self._story = story

    @property
    def _open_kinds(self) -> set[Kind]:
        return {each.kind for each in self._story.findings if not each.accepted}

    @property
    def _unmapped(self) -> list[MappedValue]:
        return [each for each in self._story.mappings if each.code is None]

    async def _retell(self) -> None:
        told = await self.desk.call(Explain(self._story.key, within=self._story.name, ask_systems=True))
        if told.stories and self.is_attached:
            self._story = told.stories[0]
            self.prose.update(story_view.story(self._story))
            self.refresh_bindings()

    async def _act(self, act: Callable[[Desk, str, Sequence[Scope]], Awaitable[bool]]) -> None:
        if await act(self.desk, self._story.name, [Scope(Ask.this_one, Choice(keys=[self._story.key]))]):
            await self._retell()

    @action()
    async def action_raw_rows(self) -> None:
        await self.desk.ask(_RawPage(self.desk, self._story))

    @action(when=lambda self: self._unmapped, writes=True)
    async def action_map(self) -> None:
        if await map_flow.map_value(self.desk, self._unmapped[0].table, self._unmapped[0].value):
            await self._retell()

    @action(when=lambda self: self._open_kinds, writes=True)
    async def action_recheck(self) -> None:
        await self._act(pull_flow.recheck)

    def can_deliver(self) -> bool:
        return Kind.MISSING in self._open_kinds and bool(self.desk.deliveries_of(self._story.name))

    @action(when=can_deliver, writes=True)
    async def action_deliver(self) -> None:
        await self._act(deliver_flow.deliver)

    @action(when=lambda self: self._open_kinds, writes=True)
    async def action_accept(self) -> None:
        await self._act(accept_flow.accept)

    @action(when=lambda self: self._story.findings, writes=True)
    async def action_note(self) -> None:
        await self._act(note_flow.note)

    @action()
    async def action_ask_systems(self) -> None:
        await self._retell()

    def action_copy(self) -> None:
        self.desk.copy(self._story.key)


class _RawPage(Page[None]):
    BINDINGS = [key("y", "copy", Press.copy_json)]

    def __init__(self, desk: Desk, story: Story) -> None:
        self._rows = [(side, row) for side in story.sides for row in side.rows if row.current]
        super().__init__(desk, Ask.as_sent(visible_key(story.key)), self._parts())

    def _parts(self) -> Iterator[RenderableType]:
        for side, row in self._rows:
            yield line((side.role, f"bold {QUIET}"), f"  {side.strategy}  ", (visible_key(row.key), "bold"))
            fields = exact_json.leaves(exact_json.loads(row.data)).items()
            cells = [[(path, QUIET), "null" if text is None else visible_key(text)] for path, text in fields]
            yield from (table(["", ""], cells), "")

    def action_copy(self) -> None:
        self.desk.copy("\n".join(row.data for _, row in self._rows))
