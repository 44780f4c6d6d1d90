"""Typing a filter. The list follows as it is typed, and Tab completes names and values from the findings at hand."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.api.kinds import FINDINGS, Cause, Kind
from qsync_tui.api.screen import GroupFindings, ListFields
from qsync_tui.display.parts import ACCENT, QUIET, line, plain, table
from qsync_tui.display.sentences.screen import Guide, Press
from qsync_tui.errors import UsageError
from qsync_tui.messages import spoken, word
from qsync_tui.tui.fields import Field
from qsync_tui.tui.keys import Flow, Key
from qsync_tui.tui.layout import in_lines
from qsync_tui.tui.panels.listing import quoted
from qsync_tui.tui.shell import Shell

_TYPING_PAUSE = 0.12  # seconds
_LAST_TERM = re.compile(r"(?P<sign>-?)(?P<name>[^\s:：=<>!]*)(?:(?P<operator>[:：=<>!]+)(?:\S*[,，])?(?P<value>\S*))?$")
_OWN_NAMES = ("kind:", "cause:", "amount>", "age>", "is:", "owner:", "day:", "currency:", "key:", "note:")
_SET_VALUES = {"is": ("open", "accepted", "new"), "age": ("6h", "2d", "7d"), "amount": (), "time": (), "key": ()}
_SYNTAX = (
    ("kind:missing cause:unmapped", Guide.filter_all),
    ("store:S014,S02*", Guide.filter_field),
    ("amount>1000 age>2d day:2026-03-04", Guide.filter_compare),
    ("is:open is:accepted is:new", Guide.filter_state),
    ("-owner:li owner:", Guide.filter_not),
    ("SK0003", Guide.filter_word),
    ("kind:matched,timing,pending", Guide.filter_other_lines),
)


class _Offer(NamedTuple):
    text: str
    findings: int | None = None


def syntax() -> Iterator[RenderableType]:
    yield plain(Guide.filters(), f"bold {QUIET}")
    yield table(["", ""], [[(example, ACCENT), meaning()] for example, meaning in _SYNTAX])


class FilterBar:
    def __init__(self, shell: Shell, name: str, text: str, past: Sequence[str], show: Callable[[str], Flow]) -> None:
        """`show` lists the findings of a filter."""
        self._shell, self._name, self._past, self._show = shell, name, ["", *past], show
        self.field = Field(Press.filter(), f"{text} " if text else "", Guide.filter_example())
        self._names = [*map(_Offer, _OWN_NAMES)]
        self._values: dict[tuple[str, str], list[_Offer]] = {}  # by the terms before, and the name
        self._cycle: tuple[str, list[_Offer], int] | None = None  # the text before the offers, and which is in
        self._following = shell.in_background(self._follow())

    async def _follow(self) -> None:
        await asyncio.sleep(_TYPING_PAUSE)
        await self._load_offers()
        self._shell.changed.set()
        await self._show(self._so_far)

    def _changed(self, cycle: tuple[str, list[_Offer], int] | None = None) -> None:
        self.stop_following()
        self._cycle, self._following = cycle, self._shell.in_background(self._follow())

    def stop_following(self) -> None:
        self._following.cancel()

    @property
    def whole(self) -> str:
        """Someone who types just the name of a kind or a cause means those findings."""
        for name, values in (("kind", Kind), ("cause", Cause)):
            if any(self.field.value in (each.value, str(word(each))) for each in values):
                return f"{name}:{quoted(self.field.value)}"
        return self.field.value

    def keys(self) -> Iterator[Key]:
        yield Key("tab", Press.complete, partial(self._complete, 1))
        yield Key("shift+tab", Press.complete, partial(self._complete, -1), hinted=False)
        yield Key("up", Press.earlier, partial(self._recall, -1), hinted=bool(self._past[1:]))
        yield Key("down", Press.earlier, partial(self._recall, 1), hinted=False)
        yield Key("ctrl+u", Press.clear, lambda: None, sign="^u")  # `take` has it first

    def _recall(self, by: int) -> None:
        place = self._past.index(self.field.value) if self.field.value in self._past else 0
        self.field.set(self._past[(place + by) % len(self._past)])
        self._changed()

    @property
    def _last(self) -> tuple[str, re.Match[str]]:
        """The terms before the one being typed, and that one in its parts."""
        text = self.field.text
        start = max(text.rfind(" "), text.rfind("\u3000")) + 1
        found = _LAST_TERM.match(text, start)
        assert found  # every part of the pattern may be empty
        return text[:start], found

    def take(self, key: str) -> bool:
        if taken := self.field.take(key):
            self._changed()
        return taken

    def paste(self, text: str) -> None:
        self.field.insert(text)
        self._changed()

    @property
    def _offers(self) -> tuple[str, list[_Offer]]:
        """The text that stays, and what may follow it."""
        before, last = self._last
        typed = last["name"] if last["operator"] is None else last["value"]
        known = self._names if last["operator"] is None else self._values.get((before, last["name"]), [])
        fitting = [each for each in known if each.text.casefold().startswith(typed.casefold())]
        return self.field.text.removesuffix(typed), fitting

    @property
    def _so_far(self) -> str:
        """The filter without a last term that is only half typed."""
        before, last = self._last
        _, offers = self._offers
        if last["operator"] is None:
            return (before if offers else self.field.text).strip()
        is_whole = last["value"] and (not offers or any(each.text == last["value"] for each in offers))
        return (self.field.text if is_whole else before).strip()

    async def _load_offers(self) -> None:
        before, last = self._last
        if len(self._names) == len(_OWN_NAMES):
            fields = await self._shell.call(ListFields(self._shell.among(self._name)))
            self._names = [*map(_Offer, _OWN_NAMES), *(_Offer(f"{quoted(name)}:") for name in fields)]
        if last["operator"] and (before, last["name"]) not in self._values:
            self._values[before, last["name"]] = await self._values_of(last["name"], before)

    async def _values_of(self, name: str, before: str) -> list[_Offer]:
        if name in _SET_VALUES:
            return [*map(_Offer, _SET_VALUES[name])]
        try:
            among = self._shell.among(self._name, self._shell.choice(self._name, before))
            tiers = (await self._shell.call(GroupFindings(among, name))).tiers
        except UsageError:  # the list says what is wrong
            return []
        offers = [_Offer(_spelled(name, each.value), each.findings) for each in tiers if each.value]
        return offers + [_Offer(_spelled(name, each)) for each in Kind if name == "kind" and each not in FINDINGS]

    async def _complete(self, by: int) -> None:
        await self._load_offers()
        kept, offers, place = self._cycle or (*self._offers, -1 if by > 0 else 0)
        if offers:
            place = (place + by) % len(offers)
            self.field.set(kept + offers[place].text)
            # With one offer there is nothing to go round, so the next Tab goes on to its values.
            self._changed((kept, offers, place) if offers[1:] else None)

    def offers(self, width: int, most: int) -> list[Text]:
        _, offers, place = self._cycle or (*self._offers, -1)
        first = max(place - 8, 0)
        parts = [
            line(
                (each.text, f"reverse {ACCENT}" if index == place else ACCENT),
                (f"·{each.findings:,}" if each.findings else "", QUIET),
            )
            for index, each in enumerate(offers[first : first + 60], first)
        ]
        return in_lines(parts, width, most)


def _spelled(name: str, value: str) -> str:
    """Kinds and causes go by their Chinese names too."""
    if spoken() == "zh" and name in ("kind", "cause"):
        return str(word(Kind(value) if name == "kind" else Cause(value)))
    return quoted(value)
