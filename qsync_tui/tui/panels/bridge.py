"""The bridge from the source's total to the target's. Each line opens to its rows."""

from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from functools import partial
from typing import Any, NamedTuple

from rich.text import Text

from qsync_tui import limits
from qsync_tui.api.kinds import FINDINGS, Kind
from qsync_tui.api.reconciling import Bridge, Choice
from qsync_tui.api.screen import InView, ListBridges, ListFindings, ReconciliationView
from qsync_tui.display.parts import BAD, GOOD, QUIET, WARN, amount, line, number, plain
from qsync_tui.display.results import moved_by
from qsync_tui.display.sentences.reports import Heading, Paper
from qsync_tui.display.sentences.screen import About, Col, Does, Empty, Meaning, Pane, Press, Title
from qsync_tui.messages import word
from qsync_tui.text import visible_key
from qsync_tui.tui.columns import Column
from qsync_tui.tui.flows import exporting
from qsync_tui.tui.keys import Key
from qsync_tui.tui.layout import indented, rule, wrapped
from qsync_tui.tui.panels import cards
from qsync_tui.tui.panels.base import SubjectPanel
from qsync_tui.tui.panels.listing import field_name, term
from qsync_tui.tui.shell import Place, Shell, Tab
from qsync_tui.tui.table import Table, listed

_WIDE = 130
_EXACT = Context(prec=60)
_MEANINGS = {
    Kind.MISSING: Meaning.missing,
    Kind.DUPLICATE: Meaning.duplicate,
    Kind.ALTERED_KEY: Meaning.altered_key,
    Kind.MISMATCH: Meaning.mismatch,
    Kind.EXTRA: Meaning.extra,
    Kind.DELETED: Meaning.deleted,
    Kind.NO_KEY: Meaning.no_key,
    Kind.PENDING: Meaning.pending,
    Kind.OUT_OF_SCOPE: Meaning.out_of_scope,
    Kind.TOLERANCE: Meaning.tolerance,
    Kind.TIMING: Meaning.timing,
    Kind.MOVED: Meaning.moved,
    Kind.MATCHED: Meaning.matched,
}


class _Line(NamedTuple):
    id: str
    label: Text
    rows: int | None
    amount: Text
    kind: Kind | None = None  # a total has none


def _apart(bridge: Bridge) -> Decimal:
    return _EXACT.subtract(Decimal(bridge.source), Decimal(bridge.target))


def _bridge_id(bridge: Bridge) -> str:
    return repr((bridge.field, bridge.value, bridge.currency))


def _part(bridge: Bridge) -> str:
    return f"{bridge.field} {visible_key(bridge.value)}" if bridge.field else str(Col.everything())


class Bridges(SubjectPanel):
    TITLE, ABOUT = Title.bridge, About.bridge

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._bridges: list[Bridge] = []
        self._lines_of: Bridge | None = None
        self._is_wide = False  # then each total shows its lines too
        self.parts = Table(self._part_columns, listed(lambda: self._bridges, _bridge_id), _bridge_id)
        self.lines = Table(self._line_columns, listed(self._lines, lambda it: it.id), lambda it: it.id)

    @property
    def tables(self) -> Sequence[Table[Any]]:
        return [self.lines, self.parts] if len(self._bridges) > 1 else [self.lines]

    def names(self) -> list[str]:
        return [each.status.name for each in self.shell.overview.reconciliations]

    def switch_to(self, name: str) -> None:
        super().switch_to(name)
        self.parts.clear()
        self._bridges, self._lines_of, self._focus = [], None, 0

    def open(self, place: Place) -> None:
        if place.name and place.name != self.subject:
            self.switch_to(place.name)

    async def reload(self) -> None:
        name, view = self.subject, self.shell.reconciliation(self.subject)
        found = await self.shell.call(ListBridges(self.shell.among(name))) if name and view and view.summary else []
        if name == self.subject:
            totals = sorted((each for each in found if not each.field), key=lambda it: -Decimal(it.source).copy_abs())
            self._bridges = totals + sorted(
                (it for it in found if it.field), key=lambda it: (it.field, -abs(_apart(it)))
            )
            await self.parts.reload()
            await self._load_lines()

    async def _load_lines(self) -> None:
        before, self._lines_of = self._lines_of, self.parts.selected
        if self._lines_of and (not before or _bridge_id(before) != _bridge_id(self._lines_of)):
            self.lines.restart(next((each.id for each in self._lines() if each.kind), None))
        await self.lines.reload()

    def follow_cursor(self) -> None:
        super().follow_cursor()
        if self.parts.selected not in (self._lines_of, None):
            self.shell.start(self._load_lines())

    def _lines(self) -> list[_Line]:
        """Each is signed as it moves the total."""
        if not (bridge := self._lines_of):
            return []
        lines = [_Line("from", plain(Paper.source_total(), "bold"), None, plain(amount(bridge.source), "bold"))]
        for each in bridge.lines:
            style = "" if each.kind in FINDINGS else QUIET
            label = plain(f"  {word(each.kind)}", style)
            lines.append(_Line(each.kind, label, each.rows, plain(moved_by(each.amount), style), each.kind))
        style = f"bold {BAD}" if Decimal(bridge.unexplained) else GOOD
        lines.append(
            _Line("rest", plain(f"  {Paper.unexplained()}", style), None, plain(moved_by(bridge.unexplained), style))
        )
        return [*lines, _Line("to", plain(Paper.target_total(), "bold"), None, plain(amount(bridge.target), "bold"))]

    def _line_columns(self) -> list[Column[_Line]]:
        currency = self._lines_of and self._lines_of.currency
        return [
            Column("", lambda it: it.label),
            Column(Heading.rows(), lambda it: "" if it.rows is None else number(it.rows), right=True),
            Column(currency or Heading.amount(), lambda it: it.amount, right=True),
            Column("", lambda it: (_MEANINGS[it.kind](), QUIET) if it.kind else "", least=10, fills=True),
        ]

    def _part_columns(self) -> list[Column[Bridge]]:
        def difference(bridge: Bridge) -> object:
            return amount(f"{_apart(bridge):f}"), WARN if _apart(bridge) else QUIET

        def owing_to(kind: Kind, bridge: Bridge) -> object:
            return next(((amount(each.amount), QUIET) for each in bridge.lines if each.kind is kind), "")

        kinds = dict.fromkeys(each.kind for bridge in self._bridges for each in bridge.lines if self._is_wide)

        return [
            Column("", lambda it: (_part(it), "" if it.field else "bold"), least=10),
            Column("", lambda it: (it.currency, QUIET), sparse=True),
            Column(Heading.source(), lambda it: amount(it.source), right=True),
            Column(Heading.target(), lambda it: amount(it.target), right=True),
            Column(Heading.difference(), difference, right=True),
            Column(
                Heading.findings(),
                lambda it: number(sum(x.rows for x in it.lines if x.kind in FINDINGS)),
                True,
                optional=True,
            ),
            *(Column(word(kind), partial(owing_to, kind), right=True, optional=True) for kind in kinds),
        ]

    def draw(self, width: int, height: int) -> list[Text]:
        if not (view := self.shell.reconciliation(self.subject)):
            return indented(wrapped(plain(Empty.reconciliations(), QUIET), width - 2))
        if self._is_wide != (width >= _WIDE):
            self._is_wide = width >= _WIDE
            self.parts.forget_drawing()
        lines = self._heading(view, width, height)
        top, room = len(lines), height - len(lines)
        empty = Empty.bridge() if view.summary else Empty.findings_to_come()
        if len(self._bridges) < 2:
            return lines + self.lines.draw(width, room, (0, top), empty=empty)
        first = min(max(len(each.lines) for each in self._bridges) + 5, room - 5)
        return lines + self._draw_lines(width, first, top) + self._draw_parts(width, room - first, top + first)

    def _heading(self, view: ReconciliationView, width: int, height: int) -> list[Text]:
        verdict, warning = cards.verdict_of(self.shell, view), indented(filter(None, [cards.warning_of(view)]))
        if height >= cards.TALL:
            return [line(" ", self.switcher(width)), *cards.card(self.shell, view, width), *warning]
        return [rule(self.switcher(width - verdict.cell_len - 8), verdict, width), *warning]

    def _draw_lines(self, width: int, height: int, top: int) -> list[Text]:
        title, focused = line((_part(self._lines_of) if self._lines_of else "", "bold")), self.focused is self.lines
        heading = rule(title, self.lines.place, width, focused=focused)
        return [heading, *self.lines.draw(width, height - 1, (0, top + 1), focused=focused)]

    def _draw_parts(self, width: int, height: int, top: int) -> list[Text]:
        focused = self.focused is self.parts
        heading = rule(line((Title.totals(), "bold")), self.parts.place, width, focused=focused)
        return [heading, *self.parts.draw(width, height - 1, (0, top + 1), focused=focused)]

    async def _open_rows(self) -> None:
        name, bridge = self.subject, self._lines_of
        opened = self.lines.selected if self.focused is self.lines else None
        if not (name and bridge):
            return
        terms = [term("kind", opened.kind)] if opened and opened.kind else []
        terms += [term("currency", bridge.currency)] if any(each.currency for each in self._bridges) else []
        terms += [term(field_name(bridge.field), bridge.value)] if bridge.field else []
        await self.shell.go_to(Place(Tab.RECONCILE, name, " ".join(terms)))
        if opened and opened.rows:
            listed = await self.shell.call(ListFindings(self.shell.among(name, Choice(" ".join(terms))), InView()))
            if (others := opened.rows - listed.rows.total) > 0:
                said = Pane.only_the_largest if listed.rows.total >= limits.LISTED_ROWS else Pane.listed_elsewhere
                self.shell.say(plain(said(others, opened.rows), WARN))

    def keys(self) -> Iterator[Key]:
        name = self.subject or ""
        yield Key("enter", Press.its_rows, self._open_rows, Does.open_line, bool(self._lines_of))
        yield from super().keys()
        yield Key("S", Press.sign_off, partial(exporting.sign_off, self.shell, name), Does.sign_off, bool(name), True)
        yield Key("e", Press.export, partial(exporting.report, self.shell, name), Does.export_report, bool(name))
