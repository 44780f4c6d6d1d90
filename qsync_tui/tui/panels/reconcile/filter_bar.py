"""Typing a filter. The list follows as it is typed, and Tab completes names and values from the findings at hand."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator
from typing import NamedTuple

from rich.text import Text
from textual.message import Message

from qsync_tui.api.kinds import FINDINGS, Cause, Kind
from qsync_tui.api.screen_calls import GroupFindings, ListFields
from qsync_tui.basics.errors import UsageError
from qsync_tui.display.pieces import ACCENT, QUIET, line
from qsync_tui.tui.actions import HasActions, action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.panels.reconcile.filter_terms import quoted
from qsync_tui.tui.widgets.text_box import TextBox
from qsync_tui.tui.widgets.typesetting import aligned, as_many_as_fit
from qsync_tui.wording.messages import spoken, word
from qsync_tui.wording.sentences.key_sentences import Guide, Press
from qsync_tui.wording.sentences.screen_sentences import Card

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


class _Round(NamedTuple):
    """The offers that Tab goes round."""

    kept: str  # the text before them
    offers: list[_Offer]
    place: int = -1

    @property
    def text(self) -> str:
        return self.kept + self.offers[self.place].text


def syntax() -> list[Text]:
    return aligned([[(example, ACCENT), meaning()] for example, meaning in _SYNTAX])


class FilterBar(HasActions, TextBox):
    """It shows the filter in force, and takes the focus only between `begin` and `end`."""

    BINDINGS = [
        key("enter", "submit", Press.apply),
        key("tab", "complete(1)", Press.complete),
        key("shift+tab", "complete(-1)", Press.complete, show=False),
        key("up", "recall(-1)", Press.earlier),
        key("down", "recall(1)", Press.earlier, show=False),
        key("ctrl+u", "delete_left_all", Press.clear),
        key("escape", "cancel", Press.cancel),
    ]

    class Cancelled(Message):
        pass

    def __init__(self, desk: Desk, show: Callable[[str], Awaitable[None]]) -> None:
        """`show` lists the findings of a filter."""
        super().__init__()
        self.desk = desk
        self._show = show
        self._subject = ""
        self._past = [""]
        self._names: list[_Offer] = []
        self._values: dict[tuple[str, str], list[_Offer]] = {}  # by the terms before, and the name
        self._round: _Round | None = None
        self.end()

    @property
    def is_typing(self) -> bool:
        return self.can_focus

    def begin(self, subject: str) -> None:
        self._subject = subject
        self._names = []
        self._values = {}
        self._round = None
        self.can_focus = True
        self.placeholder = str(Guide.filter_example())
        self._type(f"{self.value} " if self.value else "")
        self.on_input_changed()

    def end(self, applied: str = "") -> None:
        self.can_focus = False
        self.placeholder = str(Card.no_filter())
        if applied:
            self._past = [*(each for each in self._past if each != applied), applied]

    def _type(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(text)

    def on_input_changed(self) -> None:
        if self._round and self._round.text != self.value:
            self._round = None
        if self.is_typing:
            self.desk.in_background(self, self._follow, replacing=True)

    async def _follow(self) -> None:
        await asyncio.sleep(_TYPING_PAUSE)
        await self._load_offers()
        await self._show(self._so_far)

    def stop_following(self) -> None:
        self.workers.cancel_node(self)

    @property
    def whole(self) -> str:
        """Someone who types just the name of a kind or a cause means those findings."""
        text = self.value.strip()
        for name, values in (("kind", Kind), ("cause", Cause)):
            if any(text in (each.value, str(word(each))) for each in values):
                return f"{name}:{quoted(text)}"
        return text

    @property
    def _last(self) -> tuple[str, re.Match[str]]:
        """The terms before the one being typed, and that one in its parts."""
        start = max(self.value.rfind(" "), self.value.rfind("\u3000")) + 1
        found = _LAST_TERM.match(self.value, start)
        assert found  # every part of the pattern may be empty
        return self.value[:start], found

    @property
    def _offered(self) -> _Round:
        before, last = self._last
        if last["operator"]:
            typed = last["value"]
            known = self._values.get((before, last["name"]), [])
        else:
            typed = last["name"]
            known = self._names
        fitting = [each for each in known if each.text.casefold().startswith(typed.casefold())]
        return _Round(self.value.removesuffix(typed), fitting)

    @property
    def _so_far(self) -> str:
        """The filter without a last term that is only half typed."""
        before, last = self._last
        offers = [each.text for each in self._offered.offers]
        is_half_typed = bool(offers)
        if last["operator"]:
            is_half_typed = not last["value"] or (bool(offers) and last["value"] not in offers)
        return (before if is_half_typed else self.value).strip()

    async def _load_offers(self) -> None:
        before, last = self._last
        if not self._names:
            fields = await self.desk.call(ListFields(self.desk.among(self._subject)))
            self._names = [*map(_Offer, _OWN_NAMES), *(_Offer(f"{quoted(name)}:") for name in fields)]
        if last["operator"] and (before, last["name"]) not in self._values:
            self._values[before, last["name"]] = await self._values_of(last["name"], before)

    async def _values_of(self, name: str, before: str) -> list[_Offer]:
        if name in _SET_VALUES:
            return [*map(_Offer, _SET_VALUES[name])]
        try:
            among = self.desk.among(self._subject, self.desk.choice(self._subject, before))
            tiers = (await self.desk.call(GroupFindings(among, name))).tiers
        except UsageError:  # the list says what is wrong
            return []
        offers = [_Offer(_spelled(name, each.value), each.findings) for each in tiers if each.value]
        return offers + [_Offer(_spelled(name, each)) for each in Kind if name == "kind" and each not in FINDINGS]

    def advice(self, width: int) -> Iterator[Text]:
        """Two lines of what Tab would type, and then how filters are written."""
        _, offers, place = self._round or self._offered
        parts = [_shown(each, index == place) for index, each in enumerate(offers[: place + 60])][max(place - 4, 0) :]
        first_line: list[Text] = []
        while parts and Text("  ").join([*first_line, parts[0]]).cell_len <= width:
            first_line.append(parts.pop(0))
        yield from (Text("  ").join(first_line), as_many_as_fit(parts, width), *syntax())

    @action()
    async def action_complete(self, by: int) -> None:
        await self._load_offers()
        kept, offers, place = self._round or self._offered
        if offers:
            turned = _Round(kept, offers, max(place + by, -1) % len(offers))
            # With one offer there is nothing to go round, so the next Tab goes on to its values.
            self._round = turned if offers[1:] else None
            self._type(turned.text)

    @action(when=lambda self: len(self._past) > 1)
    def action_recall(self, by: int) -> None:
        text = self.value.strip()
        place = self._past.index(text) if text in self._past else 0
        self._type(self._past[(place + by) % len(self._past)])

    def action_cancel(self) -> None:
        self.post_message(self.Cancelled())


def _shown(offer: _Offer, is_current: bool) -> Text:
    count = f"·{offer.findings:,}" if offer.findings else ""
    return line((offer.text, f"reverse {ACCENT}" if is_current else ACCENT), (count, QUIET))


def _spelled(name: str, value: str) -> str:
    """Kinds and causes go by their Chinese names too."""
    if spoken() == "zh" and name in ("kind", "cause"):
        return str(word(Kind(value) if name == "kind" else Cause(value)))
    return quoted(value)
