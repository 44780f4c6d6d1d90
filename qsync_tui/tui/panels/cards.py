"""A reconciliation's standing, in five lines, two or one. The keys and the counts are in all of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Context, Decimal

from rich.text import Text

from qsync_tui.api.kinds import Kind
from qsync_tui.api.reconciling import Bridge, Group, Money, Summary
from qsync_tui.api.screen import ReconciliationView
from qsync_tui.display.parts import ACCENT, BAD, GOOD, QUIET, WARN, amount, line, number, plain, state
from qsync_tui.display.sentences.screen import Card
from qsync_tui.display.sentences.words import Word
from qsync_tui.messages import joined, word
from qsync_tui.times import to_ms
from qsync_tui.tui.drawing import largest_first, sum_of
from qsync_tui.tui.layout import aligned, as_many_as_fit, beside, boxed, fitted, spread
from qsync_tui.tui.shell import Shell

CARD_LINES = 5
TALL = 30  # lines; a panel with this many has room for the whole card
_EXACT = Context(prec=60)


@dataclass(frozen=True)
class _OfKind:
    kind: Kind
    groups: list[Group]  # those with open findings, largest first

    @property
    def counted(self) -> tuple[Text, Text]:
        return plain(self.kind, QUIET), number(
            sum(each.findings - each.accepted for each in self.groups), f"bold {BAD}"
        )

    @property
    def causes(self) -> list[Text]:
        return [plain(f"{each.findings - each.accepted:,} {word(each.cause)}", QUIET) for each in self.groups]


def open_money(groups: list[Group]) -> list[Money]:
    totals: dict[str | None, Decimal] = {}
    for each in (money for group in groups for money in group.money):
        totals[each.currency] = _EXACT.add(totals.get(each.currency, 0), Decimal(each.amount))
    return [Money(currency, f"{total:f}") for currency, total in totals.items()]


def _by_kind(summary: Summary) -> list[_OfKind]:
    groups = [each for each in summary.groups if each.findings > each.accepted]
    kinds = dict.fromkeys(each.kind for each in groups)
    return [_OfKind(kind, [each for each in groups if each.kind is kind]) for kind in kinds]


def keys_of(view: ReconciliationView) -> Text:
    return line(view.keys[0] or "–", (" → ", QUIET), view.keys[1] or "–")


def verdict_of(shell: Shell, view: ReconciliationView) -> Text:
    if not view.summary:
        return plain(Card.reading() if view.reading else Card.comparing(), ACCENT)
    return line(state(view.summary.verdict, loud=True), " ", _freshness(shell, view, view.summary))


def _freshness(shell: Shell, view: ReconciliationView, summary: Summary) -> Text:
    as_of = to_ms(summary.as_of)
    is_today = shell.time(as_of, "%F") == shell.time(shell.overview.now, "%F")
    time = shell.time(as_of, "%H:%M" if is_today else "%m-%d %H:%M")
    if view.trouble:
        return plain(Card.out_of_date(time), f"bold {BAD}")
    return plain(Card.updating(time), ACCENT) if view.updating else plain(Card.as_of(time), QUIET)


def counts_of(summary: Summary) -> list[Text]:
    counts = [(Word.source, summary.source.rows), (Word.target, summary.target.rows), (Word.matched, summary.matched)]
    counts += [each for each in ((Word.pending, summary.pending), (Word.accepted, summary.accepted)) if each[1]]
    return [line((f"{name()} ", QUIET), (f"{count:,}", "bold")) for name, count in counts]


def changes_of(shell: Shell, view: ReconciliationView) -> Text:
    if not (view.new or view.resolved):
        return Text()
    new, resolved = (
        (Card.new(view.new), WARN if view.new else QUIET),
        (Card.resolved(view.resolved), GOOD if view.resolved else QUIET),
    )
    return line((Card.since(shell.time(view.since)), QUIET), new, "  ", resolved)


def warning_of(view: ReconciliationView) -> Text:
    """Why its figures can't be relied on, if there is a reason."""
    if view.trouble:
        return line(("✗ ", BAD), (str(view.trouble).split("\n")[0], BAD))
    doubts = view.summary.doubts if view.summary else []
    return line(("? ", WARN), (f"(+{len(doubts) - 1}) " if doubts[1:] else "", WARN), doubts[0]) if doubts else Text()


def card(shell: Shell, view: ReconciliationView, width: int) -> list[Text]:
    top, summary = (line((view.status.name, "bold"), "  ", keys_of(view)), verdict_of(shell, view)), view.summary
    if not summary:
        return boxed(top, [warning_of(view), Text(), Text()], (Text(), Text()), width)
    kinds, bridges = _by_kind(summary), sorted(summary.bridge, key=lambda each: -Decimal(each.source).copy_abs())
    for shown in range(max(len(bridges), 1), 0, -1):  # as many currencies as there is room for
        left, right = _totals(summary, bridges[:shown]), _kinds(kinds[:3], bridges[:shown])
        indent = left[0].cell_len + 3
        if (spare := width - 4 - indent - max((each.cell_len for each in right), default=0)) >= 0:
            break
    right = [
        line(each, "  ", as_many_as_fit(it.causes, spare - 2, more="")) for each, it in zip(right, kinds, strict=False)
    ]
    right = [*right, warning_of(view) or plain("" if right else Card.nothing_open(), GOOD)][:3]
    others = [plain(Card.also_in(joined(each.currency for each in bridges[shown:])), WARN)] if bridges[shown:] else []
    others += [*(Text(" ").join(each.counted) for each in kinds[3:]), *counts_of(summary)[3:]]
    news = changes_of(shell, view)
    return boxed(top, beside(left, right, indent), (as_many_as_fit(others, width - news.cell_len - 10), news), width)


def _totals(summary: Summary, bridges: list[Bridge]) -> list[Text]:
    def money(currency: str | None, total: str, style: str = "") -> Text:
        return sum_of(Money(currency, total), style)

    def difference(bridge: Bridge) -> Text:
        apart = _EXACT.subtract(Decimal(bridge.source), Decimal(bridge.target))
        return line(("Δ ", QUIET), money(bridge.currency, f"{apart:f}", WARN if apart else GOOD))

    rows = [
        [
            (Word.source(), QUIET),
            number(summary.source.rows, "bold"),
            *(money(it.currency, it.source) for it in bridges),
        ],
        [
            (Word.target(), QUIET),
            number(summary.target.rows, "bold"),
            *(money(it.currency, it.target) for it in bridges),
        ],
        [(Word.matched(), QUIET), number(summary.matched, "bold"), *map(difference, bridges)],
    ]
    return aligned(rows, right=range(1, 2 + len(bridges)))


def _kinds(kinds: list[_OfKind], bridges: list[Bridge]) -> list[Text]:
    def worth(kind: _OfKind) -> list[Text]:
        """One currency needn't be named again."""
        amounts = {
            it.currency: sum_of(it) if bridges[1:] else plain(amount(it.amount)) for it in open_money(kind.groups)
        }
        return [amounts.get(bridge.currency, Text()) for bridge in bridges]

    return aligned([[*each.counted, *worth(each)] for each in kinds], right=range(1, 2 + len(bridges)))


def brief_cards(shell: Shell, views: list[ReconciliationView], width: int, lines_each: int) -> Iterator[Text]:
    names = aligned([[(it.status.name, "bold"), _mark(it), keys_of(it)] for it in views], gap=" ")
    for view, name in zip(views, names, strict=True):
        name.rstrip()
        first, room = line(" ", name), max(width - name.cell_len - 4, 0)
        if not (summary := view.summary):
            yield from [first, line("   ", warning_of(view))][:lines_each]
            continue
        counts, money = counts_of(summary), [sum_of(each, "bold") for each in largest_first(open_money(summary.groups))]
        if lines_each == 1:
            is_open = line(number(summary.open, f"bold {BAD}"), (Card.open(), QUIET))
            yield spread(first, as_many_as_fit([*counts[:2], is_open, *money], room), width - 1)
            continue
        worth, freshness = as_many_as_fit(money, room), _freshness(shell, view, summary)
        first += line("  ", freshness) if worth.cell_len + freshness.cell_len + 2 <= room else Text()
        yield spread(first, worth, width - 1)
        kinds = [] if view.trouble else [Text(" ").join(each.counted) for each in _by_kind(summary)]
        rest = as_many_as_fit([*counts[:2], *kinds] if kinds else counts, width - 4)
        yield fitted(line("   ", rest, "" if kinds else line("  ", warning_of(view))), width - 1)


def _mark(view: ReconciliationView) -> Text:
    if not view.summary:
        return plain(Card.reading() if view.reading else Card.comparing(), ACCENT)
    return line(state(view.summary.verdict, loud=True), ("↻" if view.updating else " ", ACCENT))
