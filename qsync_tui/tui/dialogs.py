"""Dialogs. Each shows data as text, and Esc always leaves without doing anything."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar, Generic, TypeVar

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.display.parts import ACCENT, BAD, QUIET, line, plain
from qsync_tui.display.sentences.screen import Ask, Press
from qsync_tui.errors import QsyncError
from qsync_tui.messages import Sentence
from qsync_tui.tui.fields import Field, Options
from qsync_tui.tui.keys import Key, hints
from qsync_tui.tui.layout import aligned, beside, boxed, filled, fitted, rendered

Answer = TypeVar("Answer")
Body = Iterable[RenderableType]
_WIDEST = 96


def complaint(error: QsyncError) -> list[Text]:
    return [plain(part, BAD) for part in str(error.said).split("\n")]


class Dialog(Generic[Answer]):
    WHOLE: ClassVar[bool] = False  # it takes the whole screen

    def __init__(self, heading: object, body: Body = ()) -> None:
        self.heading, self._top, self._room = heading, 0, 1
        self.answer: asyncio.Future[Answer | None] = asyncio.Future()
        self.show(body)

    def show(self, body: Body) -> None:
        self._body, self._lines, self._lines_width = list(body), list[Text](), 0

    def close(self, answer: Answer | None = None) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)

    def take(self, key: str) -> bool:
        """Whether it took the key as typing."""
        return False

    def paste(self, text: str) -> None:
        """Only a form has a use for it. Elsewhere pasted text must not act as keys."""

    def keys(self) -> Iterator[Key]:
        yield from self.scrolling_keys()
        yield Key("escape", Press.cancel, self.close)

    def scrolling_keys(self) -> Iterator[Key]:
        steps = {"down,j": 1, "up,k": -1, "pagedown,ctrl+f, ": self._room, "pageup,ctrl+b": -self._room}
        steps |= {"end,G": len(self._lines), "home": -len(self._lines)}
        for names, by in steps.items():
            is_hinted = by == 1 and len(self._lines) > self._room
            yield Key(names, Press.scroll, self._scrolling(by), hinted=is_hinted, sign="↓↑")

    def _scrolling(self, by: int) -> Callable[[], None]:
        def scroll() -> None:
            self._top = max(min(self._top + by, len(self._lines) - self._room), 0)

        return scroll

    def body(self, width: int, room: int) -> tuple[list[Text], Text]:
        """The lines in view, and which those are if there are more."""
        if self._lines_width != width:
            self._lines, self._lines_width = rendered(self._body, width), width
        self._room, self._top = room, max(min(self._top, len(self._lines) - room), 0)
        place = f"{self._top + 1:,}–{self._top + room:,}/{len(self._lines):,}" if len(self._lines) > room else ""
        return self._lines[self._top : self._top + room], plain(place, QUIET)

    def controls(self, width: int) -> list[Text]:
        return []

    def draw(self, width: int, height: int, keys: Callable[[], Sequence[Key]]) -> list[Text]:
        """`keys` is asked last, because which of them apply depends on how much fits."""
        width = width if self.WHOLE or width < _WIDEST + 4 else _WIDEST
        controls = self.controls(width - 4)
        room = max(height - 4 - len(controls) - bool(controls), 1)
        body, place = self.body(width - 4, room)
        lines = [*(filled(body, room) if self.WHOLE else body), *[Text()] * bool(body and controls), *controls]
        lines += [Text(), hints(keys(), width - 4)]
        return boxed((line((self.heading, "bold")), Text()), lines, (Text(), place), width, ACCENT)


class Notice(Dialog[None]):
    def keys(self) -> Iterator[Key]:
        yield from self.scrolling_keys()
        yield Key("escape,enter,q", Press.close, self.close)


class Confirm(Dialog[str]):
    """Answers with the names of the keys that were chosen among `answers`."""

    def __init__(self, heading: object, body: Body, answers: dict[str, Sentence] | None = None) -> None:
        super().__init__(heading, body)
        self._answers = answers or {"enter,y": Press.go_ahead}

    def keys(self) -> Iterator[Key]:
        yield from (Key(names, label, self._answering(names)) for names, label in self._answers.items())
        yield from super().keys()

    def _answering(self, names: str) -> Callable[[], None]:
        return lambda: self.close(names)


class Form(Dialog[bool]):
    """`describe` gives the text above the fields, again after each key, so that it follows what is chosen."""

    def __init__(
        self, heading: object, fields: Sequence[Field | Options], describe: Callable[[], Body], does: Sentence
    ) -> None:
        super().__init__(heading, describe())
        self._fields = [each for each in fields if isinstance(each, Field) or len(each.options) > 1]
        self._describe, self._does, self._focus = describe, does, 0
        self._problem: list[Text] = []

    def complain(self, error: QsyncError) -> None:
        """Makes it ready to be shown again, with all that was typed."""
        self.answer, self._problem = asyncio.Future(), complaint(error)
        self.show(self._describe())

    def _text_field(self) -> Field | None:
        """Typing on a choice goes on to the next line that takes it."""
        for index, field in enumerate(self._fields):
            if index >= self._focus and isinstance(field, Field):
                self._focus = index
                return field
        return None

    def take(self, key: str) -> bool:
        taken = bool(self._fields) and self._fields[self._focus].take(key)
        if not taken and len(key) == 1 and (field := self._text_field()):
            taken = field.take(key)
        if taken:
            self.show(self._describe())
        return taken

    def paste(self, text: str) -> None:
        if field := self._text_field():
            field.insert(text)
            self.show(self._describe())

    def _step(self, by: int) -> None:
        self._focus = (self._focus + by) % len(self._fields)

    def keys(self) -> Iterator[Key]:
        several = len(self._fields) > 1
        yield Key("enter", self._does, lambda: self.close(True))
        if self._fields and isinstance(self._fields[self._focus], Options):
            yield Key("right", Press.choose, lambda: None, sign="←→")  # `take` has it first
        yield Key("tab,down", Press.next_field, lambda: self._step(1), applies=several)
        yield Key("shift+tab,up", Press.next_field, lambda: self._step(-1), applies=several, hinted=False)
        yield from super().keys()

    def controls(self, width: int) -> list[Text]:
        indent, lines = max((plain(each.label).cell_len for each in self._fields), default=0) + 2, []
        for index, field in enumerate(self._fields):
            label = plain(field.label, f"bold {ACCENT}" if index == self._focus else QUIET)
            lines += beside([label], field.draw(width - indent, index == self._focus), indent)
        return lines + rendered(self._problem, width)[:4]


class Pick(Dialog[int]):
    """Answers with the place of the chosen row. Typing narrows the rows."""

    def __init__(self, heading: object, rows: Sequence[Sequence[object]], cursor: int = 0) -> None:
        super().__init__(heading)
        self._rows, self._cursor = aligned(rows), cursor
        self._typed = Field(Ask.narrow(), placeholder=Ask.narrow())

    @property
    def _places(self) -> list[int]:
        return [place for place, row in enumerate(self._rows) if self._typed.value.casefold() in row.plain.casefold()]

    def take(self, key: str) -> bool:
        if taken := key not in ("home", "end") and self._typed.take(key):
            self._cursor = 0
        return taken

    def paste(self, text: str) -> None:
        self._typed.insert(text)
        self._cursor = 0

    def keys(self) -> Iterator[Key]:
        places = self._places

        def moving(by: int) -> Callable[[], None]:
            def move() -> None:
                self._cursor = max(min(self._cursor + by, len(places) - 1), 0)

            return move

        yield Key("enter", Press.choose, lambda: self.close(places[self._cursor]), applies=bool(places))
        steps = {"down,tab": 1, "up,shift+tab": -1, "pagedown": self._room, "pageup": -self._room}
        steps |= {"end": len(places), "home": -len(places)}
        yield from (Key(names, Press.move, moving(by), sign="↓↑") for names, by in steps.items())
        yield Key("escape", Press.cancel, self.close)

    def body(self, width: int, room: int) -> tuple[list[Text], Text]:
        places, self._room = self._places, min(room, len(self._rows))
        self._top = max(min(self._top, self._cursor), self._cursor - self._room + 1)
        lines = [
            fitted(line(("▸ ", ACCENT) if index == self._cursor else "  ", self._rows[place]), width)
            for index, place in enumerate(places[self._top : self._top + self._room], self._top)
        ]
        for each in lines[self._cursor - self._top :][:1]:
            each.stylize("bold on #25324a")
        place = f"{self._cursor + 1:,}/{len(places):,}" if len(places) > self._room else ""
        return filled(lines, self._room), plain(place, QUIET)

    def controls(self, width: int) -> list[Text]:
        return self._typed.draw(width, True)
