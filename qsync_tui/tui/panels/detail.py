"""The pane that follows the cursor: what a finding is, what to do about it, and the rows behind it."""

import asyncio
from collections.abc import Collection, Iterator

from rich.text import Text

from qsync_tui.api.kinds import FINDINGS, Advice
from qsync_tui.api.reconciling import Finding, Money
from qsync_tui.api.screen import Evidence, Inspect, Record
from qsync_tui.display.advice import next_step
from qsync_tui.display.parts import ACCENT, BAD, GOOD, QUIET, STATES, WARN, amount, line, plain, when
from qsync_tui.display.sentences.findings import Detail as Details
from qsync_tui.display.sentences.results import Told
from qsync_tui.display.sentences.screen import Pane, Say
from qsync_tui.text import visible_key
from qsync_tui.tui.comparing import side_by_side
from qsync_tui.tui.drawing import sum_of
from qsync_tui.tui.layout import aligned, boxed, filled, wrapped
from qsync_tui.tui.shell import Shell

_REST = 0.05  # seconds on a row before its evidence is asked for, so that a held key asks for nothing
_LEAST_ROWS = 3
_ADVICE_COLOURS = {Advice.KEEP: GOOD, Advice.VOID: BAD, Advice.REVIEW: WARN}


class Detail:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._asked: object = None
        self._asking: asyncio.Task[None] | None = None
        self._answer: tuple[str, str, Evidence] | None = None  # the reconciliation and the finding that it is of

    def follow(self, name: str, finding: Finding | None) -> None:
        among = self._shell.among(name)
        asked = finding and (among, finding.id, finding.acceptance_id, finding.note, finding.owner)
        if not finding or asked == self._asked:
            return

        async def ask() -> None:
            await asyncio.sleep(_REST)
            self._answer = name, finding.id, await self._shell.call(Inspect(among, finding.id))

        if self._asking:
            self._asking.cancel()
        self._asked, self._asking = asked, self._shell.in_background(ask())

    def draw(self, name: str, finding: Finding, remedies: Text, place: Text, width: int, height: int) -> list[Text]:
        evidence = self._answer[2] if self._answer and self._answer[:2] == (name, finding.id) else Evidence()
        room, is_tall = width - 4, height > 14
        texts = list(self._said(name, finding, evidence, is_tall))
        for most in (6, 2, 1):  # the sentences give way to the rows, and Enter shows them whole
            said = [each for text in texts for each in wrapped(text, room, most)]
            if len(said) + _LEAST_ROWS <= height - 2:
                break
        said += [Text()] * is_tall
        lines = [*said, *self._rows(finding, evidence, room, max(height - 2 - len(said), 1))]
        style = QUIET if finding.accepted or finding.kind not in FINDINGS else BAD
        title = line((visible_key(finding.key), "bold"), "  ", (Say.kind_and_cause(finding.kind, finding.cause), style))
        worth = sum_of(Money(finding.currency, finding.amount), "bold") if finding.amount else Text()
        return boxed((title, worth), filled(lines, height - 2), (remedies, place), width)

    def _said(self, name: str, finding: Finding, evidence: Evidence, is_tall: bool) -> Iterator[Text]:
        shell, view = self._shell, self._shell.reconciliation(name)
        gap = evidence.gap
        # Where room is short, the fields below say the same.
        if is_tall or finding.detail.code != Details.differs.code:
            yield (
                line(STATES[gap.status], " ", finding.detail, (f"  {gap.reason}", WARN))
                if gap
                else plain(finding.detail)
            )
        if accepted := evidence.acceptance:
            yield plain(f"≈ {Told.accepted(accepted.actor, accepted.reason)}  {when(accepted.made_at)}", QUIET)
        elif not finding.accepted:
            yield plain(f"→ {next_step(finding.kind, finding.cause)}", ACCENT)
        if finding.owner or finding.note:
            by = f"  {evidence.noted[0]} {shell.time(evidence.noted[1])}" if evidence.noted else ""
            yield line(
                ("✎ ", ACCENT), (f"{finding.owner}  " if finding.owner else "", "bold"), finding.note, (by, QUIET)
            )
        groups = view.summary.groups if is_tall and view and view.summary else []
        for group in (each for each in groups if (each.kind, each.cause) == (finding.kind, finding.cause)):
            if group.shared:
                yield line((Pane.all_share(group.findings), QUIET), "; ".join(group.shared))
            if group.setting:
                yield line((Pane.setting(), QUIET), group.setting)

    def _rows(self, finding: Finding, evidence: Evidence, width: int, room: int) -> list[Text]:
        """What decides the finding comes first, and the fields follow as far as there is room."""
        source, target = evidence.source, evidence.target
        first = _members(finding) if len(finding.rows) > 2 else self._candidates(evidence)
        if len(evidence.candidates) == 1:
            source, target, first = source or evidence.candidates[0], target or evidence.candidates[0], []
        if not (only := source or target):
            return first
        if first and room - len(first) < 4:
            return first if len(first) <= room else [*first[: room - 1], plain(Say.more(len(first) - room + 1), QUIET)]
        fields = side_by_side(evidence, source, target, width)
        if not (source and target) and len(first) + len(fields) > room:
            fields = wrapped(_in_a_row(only), width, max(room - len(first), 1))
        return [*first, *[Text()] * (len(first) > 1 and len(first) + len(fields) < room), *fields]

    def _candidates(self, evidence: Evidence) -> list[Text]:
        """With the fields that no rule compares, since those are what a person can tell them apart by."""
        compared = {name for names in evidence.aligned for name in names}
        rows = [
            [(visible_key(it.id), "bold"), self._shell.time(it.time), it.amount, _in_a_row(it, compared)]
            for it in evidence.candidates
        ]
        return [plain(Pane.candidates(len(rows)), WARN), *aligned(rows, right=(2,))] if rows else []


def _members(finding: Finding) -> list[Text]:
    rows = [
        [
            (row.side, QUIET),
            visible_key(row.id),
            when(row.time, "%m-%d %H:%M:%S"),
            amount(row.amount),
            (row.action, _ADVICE_COLOURS[row.action]) if row.action else "",
            ("" if row.key in (finding.key, row.id, None) else visible_key(row.key), QUIET),
        ]
        for row in finding.rows[:100]
    ]
    return aligned(rows, right=(3,))


def _in_a_row(record: Record, left_out: Collection[str] = ()) -> Text:
    """The title has its key already."""
    fields = [(name, value) for name, value in record.fields if value and value != (record.key or record.id)]
    return Text("  ").join(line((f"{it}=", QUIET), visible_key(value)) for it, value in fields if it not in left_out)
