"""Finding a key, and opening its story."""

import re

from qsync_tui import limits
from qsync_tui.api.explaining import Explain
from qsync_tui.display import explanation
from qsync_tui.display.parts import QUIET
from qsync_tui.display.sentences.dialogs import Ask
from qsync_tui.display.sentences.keys import Press
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.text import visible_key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Notice
from qsync_tui.tui.dialogs.form import Field, Form
from qsync_tui.tui.dialogs.picker import Picker
from qsync_tui.tui.dialogs.story_page import StoryPage


async def find(desk: Desk) -> None:
    typed = Field(Heading.key(), placeholder=Ask.what_to_find())
    if await desk.ask(Form(Ask.find(), [typed], list, Press.find)) and typed.value:
        await search(desk, typed.value)


async def search(desk: Desk, text: str, field: str | None = None) -> None:
    told = await desk.call(Explain(text, field))
    if not told.matches and not field and (named := re.fullmatch(r"([^=\s]+)\s*=\s*(.+)", text)):
        told = await desk.call(Explain(named[2], named[1]))
    if not told.matches:
        await desk.ask(Notice(Ask.not_found(), explanation.not_found(told)))
    elif len(told.stories) == len(told.matches) == 1:
        await desk.ask(StoryPage(desk, told.stories[0]))
    else:
        heading = (Ask.first_matches if len(told.matches) >= limits.SEARCH_HITS else Ask.matches)(len(told.matches))
        rows = [[visible_key(match.key), (match.name, QUIET)] for match in told.matches]
        if (place := await desk.ask(Picker(heading, rows))) is not None:
            await open_story(desk, told.matches[place].name, told.matches[place].key)


async def open_story(desk: Desk, name: str, key: str) -> None:
    if stories := (await desk.call(Explain(key, within=name, ask_systems=False))).stories:
        await desk.ask(StoryPage(desk, stories[0]))
