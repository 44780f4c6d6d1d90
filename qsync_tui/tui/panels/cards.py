"""A reconciliation's standing, in five lines, two or one. The keys and the counts are in all of them."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import zip_longest
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalGroup

from qsync_tui.api.kinds import Kind, Role
from qsync_tui.api.reconciliation_calls import Bridge, Group, Money, Summary
from qsync_tui.api.screen_calls import ReconciliationView
from qsync_tui.display.figures import amount
from qsync_tui.display.layouts import keys_or_names, side_name
from qsync_tui.display.pieces import ACCENT, BAD, GOOD, QUIET, WARN, line, number, plain, state
from qsync_tui.grammars.times import to_ms
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.panels.panel import SubjectPanel
from qsync_tui.tui.widgets.charts import added, apart, largest_first, sum_of
from qsync_tui.tui.widgets.readouts import Box, Ends, Readout
from qsync_tui.tui.widgets.typesetting import aligned, as_many_as_fit, rule, spread, wrapped
from qsync_tui.wording.messages import joined, word
from qsync_tui.wording.sentences.close_sentences import Close
from qsync_tui.wording.sentences.screen_sentences import Card, Empty
from qsync_tui.wording.sentences.vocabulary import Word

_KINDS_IN_A_CARD = 3


class _OfKind(NamedTuple):
    kind: Kind
    groups: list[Group]  # those with open findings, largest first

    @property
    def findings(self) -> Text:
        return number(sum(each.findings - each.accepted for each in self.groups), f"bold {BAD}")

    @property
    def counted(self) -> Text:
        return line((self.kind, QUIET), " ", self.findings)

    @property
    def causes(self) -> list[Text]:
        return [plain(f"{each.findings - each.accepted:,} {word(each.cause)}", QUIET) for each in self.groups]


def _open_money(groups: list[Group]) -> list[Money]:
    return largest_first(added(money for group in groups for money in group.money))


def _by_kind(summary: Summary) -> list[_OfKind]:
    groups = [each for each in summary.groups if each.findings > each.accepted]
    kinds = dict.fromkeys(each.kind for each in groups)
    return [_OfKind(kind, [each for each in groups if each.kind is kind]) for kind in kinds]


def keys_of(view: ReconciliationView) -> Text:
    ours, theirs = keys_or_names(view.summary) if view.summary else view.keys
    return line(ours or "–", (" → ", QUIET), theirs or "–")


def _verdict(view: ReconciliationView) -> Text:
    if view.summary:
        return state(view.summary.verdict, loud=True)
    return plain(Card.reading() if view.reading else Card.comparing(), ACCENT)


def _freshness(desk: Desk, view: ReconciliationView) -> Text:
    if not view.summary:
        return Text()
    as_of = to_ms(view.summary.as_of)
    is_today = desk.time(as_of, "%F") == desk.time(desk.overview.now, "%F")
    time = desk.time(as_of, "%H:%M" if is_today else "%m-%d %H:%M")
    if view.trouble:
        return plain(f" {Card.out_of_date(time)}", f"bold {BAD}")
    return plain(f" {Card.updating(time)}", ACCENT) if view.updating else plain(f" {Card.as_of(time)}", QUIET)


def counts_of(summary: Summary) -> list[Text]:
    counts = [
        (side_name(summary, Role.SOURCE), summary.source.rows),
        (side_name(summary, Role.TARGET), summary.target.rows),
    ]
    counts.append((Word.matched(), summary.matched))
    counts += [each for each in ((Word.pending(), summary.pending), (Word.accepted(), summary.accepted)) if each[1]]
    return [line((f"{name} ", QUIET), (f"{count:,}", "bold")) for name, count in counts]


def _carried(summary: Summary) -> list[Text]:
    return [line((f"{Close.carried()} ", QUIET), sum_of(each, WARN)) for each in largest_first(summary.carried)]


def changes_of(desk: Desk, view: ReconciliationView) -> Text:
    if not (view.new or view.resolved):
        return Text()
    new = plain(Card.new(view.new), WARN if view.new else QUIET)
    resolved = plain(Card.resolved(view.resolved), GOOD if view.resolved else QUIET)
    return line((Card.since(desk.time(view.since)), QUIET), new, "  ", resolved)


def _warning(view: ReconciliationView) -> Text:
    """Why its figures can't be relied on, if there is a reason."""
    if view.trouble:
        return plain("✗ " + str(view.trouble).split("\n")[0], BAD)
    if not view.summary or not (doubts := view.summary.doubts):
        return Text()
    return line(("? ", WARN), (f"(+{len(doubts) - 1}) " if doubts[1:] else "", WARN), doubts[0])


class FullCard(Box):
    """The totals on the left, and the three largest kinds of finding on the right."""

    def __init__(self, desk: Desk, name: Callable[[], str]) -> None:
        super().__init__(self._lines)
        self._desk = desk
        self._subject = name
        self._left_out: list[Bridge] = []  # the currencies that there is no room for

    def ends(self) -> tuple[Ends, Ends]:
        if not (view := self._desk.reconciliation(self._subject())):
            return (Text(), Text()), (Text(), Text())
        title = line((view.status.name, "bold"), "  ", keys_of(view))
        news = changes_of(self._desk, view)
        others = []
        if self._left_out:
            others.append(plain(Card.also_in(joined(each.currency for each in self._left_out)), WARN))
        if view.summary:
            others += _carried(view.summary)
            others += [each.counted for each in _by_kind(view.summary)[_KINDS_IN_A_CARD:]]
            others += counts_of(view.summary)[3:]
        rest = as_many_as_fit(others, self.outer_size.width - news.cell_len - 10)
        return (title, line(_verdict(view), _freshness(self._desk, view))), (rest, news)

    def _lines(self, width: int) -> list[Text]:
        view = self._desk.reconciliation(self._subject())
        if not view or not view.summary:
            self._left_out = []
            return [_warning(view)] if view else []
        kinds = _by_kind(view.summary)[:_KINDS_IN_A_CARD]
        left, right = self._as_many_currencies_as_fit(view.summary, kinds, width)
        spare = width - left[0].cell_len - 5
        for each, kind in zip(right, kinds, strict=True):
            each.append_text(line("  ", as_many_as_fit(kind.causes, spare - each.cell_len, more="")))
        right.append(_warning(view) or plain("" if right else Card.nothing_open(), GOOD))
        return [line(ours, "   ", theirs) for ours, theirs in zip_longest(left, right[: len(left)])]

    def _as_many_currencies_as_fit(
        self, summary: Summary, kinds: list[_OfKind], width: int
    ) -> tuple[list[Text], list[Text]]:
        bridges = sorted(summary.bridge, key=lambda each: -Decimal(each.source).copy_abs())
        for shown in range(max(len(bridges), 1), 0, -1):
            left = _totals(summary, bridges[:shown])
            right = _kinds(kinds, bridges[:shown])
            if left[0].cell_len + 3 + max((each.cell_len for each in right), default=0) <= width:
                break
        self._left_out = bridges[shown:]
        return left, right


def _totals(summary: Summary, bridges: list[Bridge]) -> list[Text]:
    source = [(side_name(summary, Role.SOURCE), QUIET), number(summary.source.rows, "bold")]
    target = [(side_name(summary, Role.TARGET), QUIET), number(summary.target.rows, "bold")]
    matched = [(Word.matched(), QUIET), number(summary.matched, "bold")]
    for bridge in bridges:
        source.append(sum_of(Money(bridge.currency, bridge.source)))
        target.append(sum_of(Money(bridge.currency, bridge.target)))
        difference = Money(bridge.currency, f"{apart(bridge):f}")
        matched.append(line(("Δ ", QUIET), sum_of(difference, WARN if apart(bridge) else GOOD)))
    return aligned([source, target, matched], right=range(1, 2 + len(bridges)))


def _kinds(kinds: list[_OfKind], bridges: list[Bridge]) -> list[Text]:
    def worth(kind: _OfKind) -> list[object]:
        """One currency needn't be named again."""
        amounts = {it.currency: sum_of(it) if bridges[1:] else amount(it.amount) for it in _open_money(kind.groups)}
        return [amounts.get(bridge.currency) for bridge in bridges]

    rows = [[(each.kind, QUIET), each.findings, *worth(each)] for each in kinds]
    return aligned(rows, right=range(1, 2 + len(bridges)))


def brief_cards(desk: Desk, views: list[ReconciliationView], width: int, lines_each: int) -> Iterator[Text]:
    marks = [line(_verdict(it), ("↻" if it.updating and it.summary else " ", ACCENT)) for it in views]
    rows = [[(it.status.name, "bold"), mark, keys_of(it)] for it, mark in zip(views, marks, strict=True)]
    for view, name in zip(views, aligned(rows, gap=" "), strict=True):
        name.rstrip()
        if not view.summary:
            yield from [name, line("  ", _warning(view))][:lines_each]
        elif lines_each == 1:
            is_open = line(number(view.summary.open, f"bold {BAD}"), (Card.open(), QUIET))
            figures = [*counts_of(view.summary)[:2], is_open, *_open_sums(view.summary), *_carried(view.summary)]
            yield spread(name, as_many_as_fit(figures, width - name.cell_len - 2), width)
        else:
            yield from _two_lines(desk, view, view.summary, name, width)


def _open_sums(summary: Summary) -> list[Text]:
    return [sum_of(each, "bold") for each in _open_money(summary.groups)]


def _two_lines(desk: Desk, view: ReconciliationView, summary: Summary, name: Text, width: int) -> Iterator[Text]:
    sums = _open_sums(summary)
    room = width - name.cell_len - 2
    sums = [line((Card.open_money(), QUIET), sums[0]), *sums[1:]] if sums else []
    worth = as_many_as_fit([*sums[:1], *_carried(summary), *sums[1:]], room)
    freshness = line(" ", _freshness(desk, view))
    yield spread(line(name, freshness) if worth.cell_len + freshness.cell_len <= room else name, worth, width)
    kinds = [each.counted for each in _by_kind(summary)]
    if kinds and not view.trouble:
        yield line("  ", as_many_as_fit([*counts_of(summary)[:2], *kinds], width - 2))
    else:
        yield line("  ", as_many_as_fit(counts_of(summary), width - 2), "  ", _warning(view))


class SubjectHeader(VerticalGroup):
    """Heads a panel that shows one reconciliation. The stylesheet picks the card or the rule, by the height."""

    def __init__(self, panel: SubjectPanel, more: Callable[[int], Iterator[Text]] = lambda width: iter(())) -> None:
        """`more` gives what to say under the rule, in the place of the card."""
        super().__init__()
        self._panel = panel
        self._more = more

    def compose(self) -> ComposeResult:
        yield Readout(self._rule, classes="when-low")
        yield Readout(self._more, classes="when-low inset")
        yield Readout(lambda width: [self._panel.switcher(width)], classes="when-tall inset")
        yield FullCard(self._panel.desk, lambda: self._panel.subject).add_class("when-tall")
        yield Readout(self._notice, classes="inset")

    def _rule(self, width: int) -> Iterator[Text]:
        if view := self._panel.desk.reconciliation(self._panel.subject):
            verdict = line(_verdict(view), _freshness(self._panel.desk, view))
            yield rule(self._panel.switcher(width - verdict.cell_len - 8), verdict, width)

    def _notice(self, width: int) -> list[Text]:
        if view := self._panel.desk.reconciliation(self._panel.subject):
            return list(filter(None, [_warning(view)]))
        return wrapped([plain(Empty.reconciliations(), QUIET)], width)
