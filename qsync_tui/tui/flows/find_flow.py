"""Finding a key, and opening its story."""

import re

from qsync_tui.api.story_calls import Explain
from qsync_tui.basics import limits
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display import story_view
from qsync_tui.display.pieces import QUIET
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Notice
from qsync_tui.tui.dialogs.form import Field, Form
from qsync_tui.tui.dialogs.picker import Picker
from qsync_tui.tui.dialogs.story_page import StoryPage
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.report_sentences import Heading


async def find(desk: Desk) -> None:
    typed = Field(Heading.key(), placeholder=Ask.what_to_find())
    if await desk.ask(Form(Ask.find(), [typed], list, Press.find)) and typed.value:
        await search(desk, typed.value)


async def search(desk: Desk, text: str, field: str | None = None) -> None:
    told = await desk.call(Explain(text, field))
    if not told.matches and not field and (named := re.fullmatch(r"([^=\s]+)\s*=\s*(.+)", text)):
        told = await desk.call(Explain(named[2], named[1]))
    if not told.matches:
        await desk.ask(Notice(Ask.not_found(), story_view.not_found(told)))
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
