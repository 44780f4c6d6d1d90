"""The bridge from the source's total to the target's. Each line opens to its rows."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult

from qsync_tui.api.kinds import FINDINGS, Kind, Role
from qsync_tui.api.reconciliation_calls import Bridge, Choice, Summary
from qsync_tui.api.screen_calls import InView, ListBridges, ListFindings
from qsync_tui.basics import limits
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.figures import amount
from qsync_tui.display.layouts import bridge_steps, side_name
from qsync_tui.display.pieces import BAD, GOOD, QUIET, WARN, number, plain
from qsync_tui.display.result_view import signed
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.flows import close_flow, export_flow
from qsync_tui.tui.panels.cards import SubjectHeader
from qsync_tui.tui.panels.panel import OTHER_LIST, SWITCH, Place, SubjectPanel, heading
from qsync_tui.tui.panels.reconcile.filter_terms import field_name, term
from qsync_tui.tui.widgets.charts import apart
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.row_cursor import listed
from qsync_tui.wording.messages import word
from qsync_tui.wording.sentences.key_sentences import About, Does, Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Col, Empty, Meaning, Pane, Title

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
    Kind.FEE: Meaning.fee,
    Kind.TIMING: Meaning.timing,
    Kind.MOVED: Meaning.moved,
    Kind.MATCHED: Meaning.matched,
}


class _Line(NamedTuple):
    id: str
    label: object
    amount: str
    style: str
    rows: int | None = None
    kind: Kind | None = None  # a total has none


def _bridge_id(bridge: Bridge) -> str:
    return repr((bridge.field, bridge.value, bridge.currency))


def _part(bridge: Bridge) -> str:
    return f"{bridge.field} {visible_key(bridge.value)}" if bridge.field else str(Col.everything())


def _in_order(bridges: list[Bridge]) -> list[Bridge]:
    """Each currency by its size, and then the parts of `totals_by` by their differences."""
    wholes = sorted((it for it in bridges if not it.field), key=lambda it: -Decimal(it.source).copy_abs())
    return wholes + sorted((it for it in bridges if it.field), key=lambda it: (it.field, -abs(apart(it))))


def _lines_of(summary: Summary | None, bridge: Bridge) -> list[_Line]:
    first, *steps, rest, last = bridge_steps(summary, bridge)
    lines = [_Line("from", first.what, f"{first.amount:,f}", "bold")]
    for it in steps:
        style = "" if it.kind in FINDINGS else QUIET
        lines.append(_Line(str(it.kind), f"  {it.what}", signed(it.amount), style, it.rows, it.kind))
    lines.append(_Line("rest", f"  {rest.what}", signed(rest.amount), f"bold {BAD}" if rest.amount else GOOD))
    return [*lines, _Line("to", last.what, f"{last.amount:,f}", "bold")]


def _difference(bridge: Bridge) -> Text:
    return plain(amount(f"{apart(bridge):f}"), WARN if apart(bridge) else QUIET)


def _findings(bridge: Bridge) -> Text:
    return number(sum(each.rows for each in bridge.lines if each.kind in FINDINGS))


def _owing_to(kind: Kind, bridge: Bridge) -> object:
    return next(((amount(each.amount), QUIET) for each in bridge.lines if each.kind is kind), "")


class Bridges(SubjectPanel):
    """Above are the lines of whichever total is selected below."""

    TITLE = Title.bridge
    ABOUT = About.bridge
    BINDINGS = [
        key("enter", "open_rows", Press.its_rows, Does.open_line),
        *SWITCH,
        OTHER_LIST,
        key("b", "period", Press.period, Does.period),
        key("S", "sign_off", Press.sign_off, Does.sign_off),
        key("e", "export", Press.export, Does.export_report),
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._bridges: list[Bridge] = []
        self._opened: Bridge | None = None
        lines = listed(lambda: _lines_of(self._summary, self._opened) if self._opened else [], attrgetter("id"))
        self.lines = LongTable(desk, self._line_columns, lines, attrgetter("id"), empty=self._why_none)
        self.totals = LongTable(desk, self._total_columns, listed(lambda: self._bridges, _bridge_id), _bridge_id)
        self.table = self.lines

    @property
    def _summary(self) -> Summary | None:
        view = self.desk.reconciliation(self.subject)
        return view.summary if view else None

    def compose(self) -> ComposeResult:
        yield SubjectHeader(self)
        yield heading(lambda: _part(self._opened) if self._opened else "", over=self.lines).add_class("when-split")
        yield self.lines.add_class("lines")
        yield heading(Title.totals, over=self.totals).add_class("when-split")
        yield self.totals.add_class("when-split")

    def switch_to(self, name: str) -> None:
        super().switch_to(name)
        self._bridges = []
        self._opened = None

    def open(self, place: Place) -> None:
        if place.name and place.name != self.subject:
            self.switch_to(place.name)

    async def reload(self) -> None:
        name = self.subject
        found = await self.desk.call(ListBridges(self.desk.among(name))) if self.desk.run_of(name) else []
        if name != self.subject:
            return
        self._bridges = _in_order(found)
        self.set_class(len(found) > 1, "-split")
        # One height for every total, so that the list below stays still.
        self.lines.styles.height = max(len(each.lines) for each in found) + 4 if found[1:] else "1fr"
        if len(found) < 2 and self.totals.has_focus:
            self.lines.focus()
        await self.totals.reload()
        await self._load_lines()

    async def _load_lines(self) -> None:
        before = self._opened
        self._opened = self.totals.selected
        if self._opened and (not before or _bridge_id(before) != _bridge_id(self._opened)):
            self.lines.restart(next((each.kind for each in self._opened.lines), None))
        await self.lines.reload()

    def on_long_table_changed(self) -> None:
        if self.totals.selected not in (self._opened, None):
            self.desk.start(self._load_lines)

    def _why_none(self) -> object:
        if not self.subject:
            return ""
        return Empty.bridge() if self.desk.run_of(self.subject) else Empty.findings_to_come()

    def _line_columns(self) -> list[Column[_Line]]:
        currency = self._opened and self._opened.currency
        return [
            Column("", lambda it: (it.label, it.style)),
            Column(Heading.rows(), lambda it: "" if it.rows is None else number(it.rows), right=True),
            Column(currency or Heading.amount(), lambda it: (it.amount, it.style), right=True),
            Column("", lambda it: (_MEANINGS[it.kind](), QUIET) if it.kind else "", least=10, fills=True),
        ]

    def _total_columns(self) -> list[Column[Bridge]]:
        is_wide = self.screen.has_class("-wide")  # then each total shows its lines too
        kinds = dict.fromkeys(each.kind for bridge in self._bridges for each in bridge.lines if is_wide)
        return [
            Column("", lambda it: (_part(it), "" if it.field else "bold"), least=10),
            Column("", lambda it: (it.currency, QUIET), sparse=True),
            Column(side_name(self._summary, Role.SOURCE), lambda it: amount(it.source), right=True),
            Column(side_name(self._summary, Role.TARGET), lambda it: amount(it.target), right=True),
            Column(Heading.difference(), _difference, right=True),
            Column(Heading.findings(), _findings, right=True, optional=True),
            *(Column(word(kind), partial(_owing_to, kind), right=True, optional=True) for kind in kinds),
        ]

    @action(when=lambda self: self._opened)
    async def action_open_rows(self) -> None:
        opened = self.lines.selected if self.table is self.lines else None
        filter = " ".join(self._terms(opened.kind if opened else None))
        if opened and opened.rows:
            among = self.desk.among(self.subject, Choice(filter))
            listed = (await self.desk.call(ListFindings(among, InView()))).rows.total
            if listed < opened.rows:
                said = Pane.only_the_largest if listed >= limits.LISTED_OUT_OF_SCOPE else Pane.listed_elsewhere
                self.desk.say(plain(said(opened.rows - listed, opened.rows), WARN))
        self.visit(Place("reconcile", self.subject, filter))

    def _terms(self, kind: Kind | None) -> Iterator[str]:
        bridge = self.totals.row
        if kind:
            yield term("kind", kind)
        if any(each.currency for each in self._bridges):
            yield term("currency", bridge.currency)
        if bridge.field:
            yield term(field_name(bridge.field), bridge.value)

    @action(when=lambda self: self.subject, writes=True)
    async def action_sign_off(self) -> None:
        await close_flow.sign_off(self.desk, self.subject)

    @action(when=lambda self: self.subject)
    async def action_period(self) -> None:
        await close_flow.show_period(self.desk, self.subject)

    @action(when=lambda self: self.subject)
    async def action_export(self) -> None:
        await export_flow.export_report(self.desk, self.subject)
