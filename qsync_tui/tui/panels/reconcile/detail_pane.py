"""The pane that follows the cursor: what a finding is, what to do about it, and the rows behind it."""

import asyncio
from collections.abc import Collection, Iterator

from rich.text import Text

from qsync_tui.api.kinds import FINDINGS, GAP_CAUSES, Advice, Cause, Kind
from qsync_tui.api.reconciliation_calls import Finding, Money
from qsync_tui.api.screen_calls import Evidence, Inspect, Record
from qsync_tui.api.setup_calls import SHAPES
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.advice import next_step
from qsync_tui.display.figures import amount, when
from qsync_tui.display.pieces import ACCENT, BAD, GOOD, QUIET, STATES, WARN, line, plain
from qsync_tui.tui.bindings import hint
from qsync_tui.tui.panels.panel import SubjectPanel
from qsync_tui.tui.widgets.charts import sum_of
from qsync_tui.tui.widgets.comparison import side_by_side
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.readouts import Box, Ends
from qsync_tui.tui.widgets.typesetting import aligned, wrapped
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.result_sentences import Told
from qsync_tui.wording.sentences.screen_sentences import Pane, Say

_REST = 0.05  # seconds on a row before its evidence is asked for, so that a held key asks for nothing
_LEAST_ROWS = 3
_TALL = 13  # lines
_ADVICE_COLOURS = {Advice.KEEP: GOOD, Advice.VOID: BAD, Advice.REVIEW: WARN}


def _remedies(finding: Finding) -> tuple[str, ...]:
    """The actions that its next step calls for, in order."""
    if finding.accepted or finding.kind not in FINDINGS:
        return "unpair", "reopen"
    if finding.cause in GAP_CAUSES:
        return ("rerun",)
    if finding.cause is Cause.UNMAPPED:
        return ("map",)
    if finding.candidates:
        return ("pair",)
    return {Kind.MISSING: "deliver", Kind.DUPLICATE: "void_list"}.get(finding.kind, "accept"), "recheck"


class DetailPane(Box):
    def __init__(self, panel: SubjectPanel, findings: LongTable[Finding]) -> None:
        super().__init__(self._lines)
        self._panel = panel
        self._desk = panel.desk
        self._findings = findings
        self._asked: object = None
        self._answers: dict[tuple[str, str], Evidence] = {}  # just the last, by its reconciliation and its finding

    @property
    def _finding(self) -> Finding | None:
        return self._findings.cursor.row_at(self._findings.cursor.index)

    def follow(self) -> None:
        """Asks for the evidence of the selected finding, unless it has done so."""
        finding = self._findings.selected
        among = self._desk.among(self._panel.subject)
        asked = finding and (among, finding.id, finding.acceptance_id, finding.note, finding.owner)
        if not finding or asked == self._asked:
            return

        async def ask() -> None:
            await asyncio.sleep(_REST)
            self._answers = {(among.name, finding.id): await self._desk.call(Inspect(among, finding.id))}
            if self.screen.is_active:  # behind a dialog the panel stands still, and is redrawn when that closes
                self.redraw()

        self._asked = asked
        self._desk.in_background(self, ask, replacing=True)

    def redraw(self) -> None:
        self.set_class(self._finding is None, "-empty")
        super().redraw()

    def ends(self) -> tuple[Ends, Ends]:
        if not (finding := self._finding):
            return (Text(), Text()), (Text(), Text())
        style = QUIET if finding.accepted or finding.kind not in FINDINGS else BAD
        title = line((visible_key(finding.key), "bold"), "  ", (Say.kind_and_cause(finding.kind, finding.cause), style))
        worth = sum_of(Money(finding.currency, finding.amount), "bold") if finding.amount else Text()
        return (title, worth), (self._hints(finding), self._findings.place)

    def _hints(self, finding: Finding) -> Text:
        bindings = {each.action: each for each in self._panel.offered_bindings(self._desk)}
        hinted = [bindings[action] for action in _remedies(finding) if self._panel.check_action(action, ())]
        if not self._desk.deliveries_of(self._panel.subject):
            hinted = [each for each in hinted if each.action != "deliver"]
        return Text("  ").join(hint(each.key, Message(each.description)) for each in hinted)

    def _lines(self, width: int) -> list[Text]:
        if not (finding := self._finding):
            return []
        evidence = self._answers.get((self._panel.subject, finding.id), Evidence())
        height = self.size.height
        texts = [*self._cause(finding, evidence), *self._handling(finding, evidence)]
        if height >= _TALL:
            texts += [*self._what_its_group_shares(finding), Text()]
        for most in (6, 2, 1):  # the sentences give way to the rows, and Enter shows them whole
            said = wrapped(texts, width, most)
            if len(said) + _LEAST_ROWS <= height:
                break
        return [*said, *self._rows(finding, evidence, width, max(height - len(said), 1))][:height]

    def _cause(self, finding: Finding, evidence: Evidence) -> Iterator[Text]:
        if gap := evidence.gap:
            yield line(STATES[gap.status], " ", finding.detail, (f"  {gap.reason}", WARN))
        elif self.size.height >= _TALL or not _fields_say_it(finding, evidence):
            yield plain(finding.detail)

    def _handling(self, finding: Finding, evidence: Evidence) -> Iterator[Text]:
        if accepted := evidence.acceptance:
            yield plain(f"≈ {Told.accepted(accepted.actor, accepted.reason)}  {when(accepted.made_at)}", QUIET)
        elif not finding.accepted:
            yield plain(f"→ {next_step(finding.kind, finding.cause)}", ACCENT)
        if finding.owner or finding.note:
            owner = f"{finding.owner}  " if finding.owner else ""
            by = f"  {evidence.noted[0]} {self._desk.time(evidence.noted[1])}" if evidence.noted else ""
            yield line(("✎ ", ACCENT), (owner, "bold"), finding.note, (by, QUIET))

    def _what_its_group_shares(self, finding: Finding) -> Iterator[Text]:
        view = self._desk.reconciliation(self._panel.subject)
        groups = view.summary.groups if view and view.summary else []
        for group in (each for each in groups if (each.kind, each.cause) == (finding.kind, finding.cause)):
            if group.shared:
                yield line((Pane.all_share(group.findings), QUIET), "; ".join(group.shared))
            if group.cause in SHAPES and group.findings > 1 and not self._desk.read_only:
                yield line((Pane.may_be_a_habit(), QUIET), hint("i", Press.suggest()))

    def _rows(self, finding: Finding, evidence: Evidence, width: int, room: int) -> list[Text]:
        """What decides the finding comes first, and the fields follow as far as there is room."""
        if len(evidence.candidates) == 1:
            [candidate] = evidence.candidates
            return side_by_side(evidence, evidence.source or candidate, evidence.target or candidate, width)
        has_members = len(finding.rows) > 2
        first = _members(finding, room) if has_members else self._candidates(evidence)
        in_all = len(finding.rows) if has_members else len(first)
        if in_all > room:
            return [*first[: room - 1], plain(Say.more(in_all - room + 1), QUIET)]
        if not first:
            return _fields(evidence, width, room)
        return first if room - len(first) < 4 else [*first, Text(), *_fields(evidence, width, room - len(first) - 1)]

    def _candidates(self, evidence: Evidence) -> list[Text]:
        """With the fields that no rule compares, since those are what a person can tell them apart by."""
        compared = {name for names in evidence.aligned for name in names}
        rows = [
            [(visible_key(it.id), "bold"), self._desk.time(it.time), it.amount, _in_a_row(it, compared)]
            for it in evidence.candidates
        ]
        return [plain(Pane.candidates(len(rows)), WARN), *aligned(rows, right=(2,))] if rows else []


def _fields(evidence: Evidence, width: int, room: int) -> list[Text]:
    source, target = evidence.source, evidence.target
    if not (only := source or target):
        return []
    lines = side_by_side(evidence, source, target, width)
    return lines if (source and target) or len(lines) <= room else wrapped([_in_a_row(only)], width, room)


def _members(finding: Finding, most: int) -> list[Text]:
    rows = [
        [
            (row.side, QUIET),
            visible_key(row.id),
            when(row.time, "%m-%d %H:%M:%S"),
            amount(row.amount),
            (row.action, _ADVICE_COLOURS[row.action]) if row.action else "",
            ("" if row.key in (finding.key, row.id, None) else visible_key(row.key), QUIET),
        ]
        for row in finding.rows[:most]
    ]
    return aligned(rows, right=(3,))


def _in_a_row(record: Record, left_out: Collection[str] = ()) -> Text:
    """The title has its key already."""
    fields = [(name, value) for name, value in record.fields if value and value != (record.key or record.id)]
    return Text("  ").join(line((f"{it}=", QUIET), visible_key(value)) for it, value in fields if it not in left_out)


def _fields_say_it(finding: Finding, evidence: Evidence) -> bool:
    """A plain mismatch's sentence only lists the fields that differ, which the pane shows anyway."""
    is_plain = finding.cause is not Cause.STALE and not (finding.candidates or finding.rows) and len(finding.keys) <= 1
    return finding.kind is Kind.MISMATCH and is_plain and any(each.differs for each in evidence.compared)
