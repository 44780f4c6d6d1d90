"""Which findings an action takes. Their count and money are shown before anything is done."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace
from rich.text import Text

from qsync_tui.api.reconciliation_calls import Choice, Finding
from qsync_tui.api.screen_calls import Counted, CountFindings
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.figures import amount
from qsync_tui.display.pieces import QUIET, line, number, plain
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.form import Options
from qsync_tui.tui.widgets.charts import sums, with_worth
from qsync_tui.tui.widgets.typesetting import aligned
from qsync_tui.wording.messages import Message, Sentence
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.screen_sentences import Say

_MOST_GROUPS = 6


@dataclass(frozen=True)
class Scope:
    label: Sentence  # takes the count
    choice: Choice


def choice_of(findings: Sequence[Finding]) -> Choice:
    """Their keys add nothing to their ids, but they are what the audit shows."""
    keys = [each.key for each in findings if each.key]
    return Choice(keys=keys if len(keys) == len(findings) else None, ids=[each.id for each in findings])


class Which:
    """The scopes that have something in them, as one line of a form."""

    def __init__(self, desk: Desk, name: str, *, other_lines: bool = False) -> None:
        self._desk = desk
        self._name = name
        self._other_lines = other_lines
        self._scopes: list[tuple[Scope, Counted]] = []
        self.options = Options(Ask.which(), [])

    async def offer(self, scopes: Sequence[Scope], narrowing: str = "", nothing: Sentence = Ask.nothing) -> "Which":
        """The first scope is the one that the operator meant.

        If it has become empty, no wider one is offered instead.
        """
        for scope in scopes:
            choice = replace(scope.choice, filter=f"{scope.choice.filter} {narrowing}".strip())
            counted = await self._count(choice)
            if counted.share.findings and all(counted.digest != other.digest for _, other in self._scopes):
                self._scopes.append((Scope(scope.label, choice), counted))
            if not self._scopes:
                raise UsageError(nothing())
        self._label()
        return self

    def _label(self) -> None:
        self.options.options = [plain(scope.label(counted.share.findings)) for scope, counted in self._scopes]

    async def _count(self, choice: Choice) -> Counted:
        return await self._desk.call(CountFindings(self._desk.among(self._name, choice), self._other_lines))

    @property
    def choice(self) -> Choice:
        return self._scopes[self.options.chosen][0].choice

    @property
    def counted(self) -> Counted:
        return self._scopes[self.options.chosen][1]

    async def require_unchanged(self) -> None:
        """The findings may be made again while someone types. Only those that were counted may be taken."""
        (scope, before) = self._scopes[self.options.chosen]
        place = self.options.chosen
        self._scopes[place] = scope, await self._count(scope.choice)
        self._label()
        if self.counted.digest != before.digest:
            raise UsageError(Ask.changed_meanwhile())

    @property
    def in_words(self) -> Message:
        share = self.counted.share
        largest = self.counted.largest
        what = visible_key(largest.key) if largest and share.findings == 1 else Say.findings(share.findings)
        return with_worth(what, share.money)

    def describe(self) -> Iterator[Text]:
        yield plain(self.in_words, "bold")
        largest = self.counted.largest
        if largest and self.counted.share.findings == 1:
            yield line(Say.kind_and_cause(largest.kind, largest.cause), (f"  {largest.detail}", QUIET))
        elif largest:
            yield from self._describe_many(largest)

    def _describe_many(self, largest: Finding) -> Iterator[Text]:
        groups = self.counted.groups
        if self.choice.filter and not self.choice.ids:
            yield plain(f"/ {self.choice.filter}", QUIET)
        rows = [
            [line("  ", number(each.findings)), Say.kind_and_cause(each.kind, each.cause), sums(each.money)]
            for each in groups[:_MOST_GROUPS]
        ]
        yield from aligned(rows, right=(0, 2))
        if len(groups) > _MOST_GROUPS:
            yield plain(f"  {Say.more(len(groups) - _MOST_GROUPS)}", QUIET)
        if largest.amount:  # a small sum may hide large amounts that cancel out
            worth = f"{amount(largest.amount)} {largest.currency or ''}"
            yield plain(Ask.largest(visible_key(largest.key), worth), QUIET)
