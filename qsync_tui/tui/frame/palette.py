"""The command palette: every action by its name, in either language."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rich.text import Text
from textual.binding import Binding
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.widgets import Input

from qsync_tui.display.pieces import ACCENT, QUIET, line, plain
from qsync_tui.tui.widgets.typesetting import fitted
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.key_sentences import Guide

_SIGN_WIDTH = 6
_NAME_WIDTH = 16


class Command(NamedTuple):
    binding: Binding
    run: Callable[[], object]
    applies: bool = False  # here, and to what is selected
    panel: Message | None = None  # where it is another panel's

    @property
    def name(self) -> Message:
        return Message(self.binding.description)

    @property
    def help(self) -> Message:
        help = Message(self.binding.tooltip)
        if not self.panel:
            return help
        return General.labelled(self.panel, help if self.binding.tooltip else self.name)

    def prompt(self, sign: str) -> Text:
        name = fitted((self.name, "bold" if self.applies else QUIET), _NAME_WIDTH)
        return line(fitted((sign, f"bold {ACCENT}"), _SIGN_WIDTH), name, (self.help, QUIET))

    def score(self, query: str) -> float:
        """A whole name comes first, then the start of one, a part of one, and last a word of the help."""
        names = [self.name.text(language).casefold() for language in ("en", "zh")]
        helps = [Message(self.binding.tooltip).text(language).casefold() for language in ("en", "zh")]
        fits = (
            query in names,
            any(name.startswith(query) for name in names),
            any(query in name for name in names),
            any(query in text for text in names + helps),
        )
        return sum(fits) / len(fits)


class Palette(CommandPalette):
    def __init__(self, commands: Iterable[Command], on_nothing: Callable[[], None]) -> None:
        """Of several commands with one name, it keeps the first that applies."""
        super().__init__([_Commands], placeholder=str(Guide.find_action()))
        self.commands: dict[Message, Command] = {}
        for command in sorted(commands, key=lambda each: not each.applies):
            self.commands.setdefault(command.name, command)
        self.nothing = Hit(0, plain(Guide.no_action(), QUIET), on_nothing)  # Textual would say it only in English

    def on_mount(self) -> None:
        self.query_one(Input).cursor_blink = False


class _Commands(Provider):
    async def startup(self) -> None:
        assert isinstance(self.app.screen, Palette)
        self._palette = self.app.screen

    def _prompt(self, command: Command) -> Text:
        return command.prompt(self.app.get_key_display(command.binding))

    async def discover(self) -> Hits:
        for command in self._palette.commands.values():
            yield DiscoveryHit(self._prompt(command), command.run)

    async def search(self, query: str) -> Hits:
        hits = [Hit(it.score(query.casefold()), self._prompt(it), it.run) for it in self._palette.commands.values()]
        for hit in [hit for hit in hits if hit.score] or [self._palette.nothing]:
            yield hit
