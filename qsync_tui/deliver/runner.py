"""One run of a delivery: read the target, read the source, decide row by row, send, and look for what was sent."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from qsync_tui.api.base import Progress
from qsync_tui.api.delivering import Deliver, Delivered, Failed, Held, Planned
from qsync_tui.api.kinds import Action, Entry, Event, RunStatus, Trigger
from qsync_tui.api.reconciling import Money
from qsync_tui.config.model import Subject
from qsync_tui.connectors.http.session import QuietHours
from qsync_tui.context import Context
from qsync_tui.deliver import journal, plans
from qsync_tui.deliver.candidates import Candidates
from qsync_tui.deliver.proving import Proof, Prover
from qsync_tui.deliver.recording import Recorder, session_of, target_of
from qsync_tui.deliver.requests import plan_of
from qsync_tui.deliver.rules import Candidate, Decision, Do, Evidence, Policy, decide
from qsync_tui.deliver.sending import Sender
from qsync_tui.deliver.sources import SourceRead
from qsync_tui.display.sentences.delivering import Hold, Sending
from qsync_tui.display.sentences.findings import Near
from qsync_tui.messages import Message
from qsync_tui.pull.pulling import count_traffic
from qsync_tui.pull.stage.commit import SKEW
from qsync_tui.pull.stage.rows import Stager
from qsync_tui.reconcile.stored.checking import refresh
from qsync_tui.reconcile.stored.sides import common_keys
from qsync_tui.reconcile.stored.snapshots import list_of
from qsync_tui.reconcile.verdict import added_up

_GIVE_UP_AFTER = 5  # rows in a row with no clear answer: each further one would only add doubt


@dataclass
class _Sorted:
    going: list[tuple[Candidate, Decision]] = field(default_factory=list)
    staying: list[tuple[Candidate, Decision]] = field(default_factory=list)
    left: int = 0  # beyond max_rows

    @property
    def rows(self) -> list[Candidate]:
        return [row for row, _ in self.going]

    @property
    def awaited(self) -> list[Candidate]:
        """Sent before, and not seen since."""
        return [
            row
            for row, _ in self.staying
            if row.last and not row.problem and row.last.event not in (Event.REFUSED, Event.UNSEEN)
        ]

    @property
    def half_sent(self) -> list[Candidate]:
        return [row for row in self.awaited if row.last and row.last.steps > 1]

    def reasons(self, action: Do) -> list[Held]:
        return [
            Held(row.key, decision.reason)
            for row, decision in self.staying
            if decision.action is action and decision.reason
        ]


async def deliver(context: Context, request: Deliver) -> Delivered:
    plan = await plan_of(context, request)
    trigger = Trigger.DELIVER if request.send else Trigger.PREVIEW
    async with journal.held(context), context.run(Subject(Entry.DELIVERY, request.name), trigger) as run:
        runner = await asyncio.to_thread(_Runner, context, request, plan, run.id)
        try:
            report = await runner.run()
        finally:
            count_traffic(run, runner.session.traffic)
            run.new = len(runner.sent)
            await asyncio.to_thread(journal.sync, context)
        run.status, run.said = report.status, Sending.counts(len(report.sent), len(report.failed), len(report.held))
    return report


class _Runner:
    def __init__(self, context: Context, request: Deliver, plan: plans.Plan, run: int) -> None:
        self.context, self.request, self.plan = context, request, plan
        self.delivery = context.config.delivery(request.name)
        self.pair = context.config.reconciliation(self.delivery.reconciliation)
        self.session = session_of(context, request.name)
        self.recorder = Recorder(context, request.name, target_of(context, request.name, self.session), run)
        self.prover, self.source = (
            Prover(context, self.delivery.reconciliation),
            SourceRead(context, self.pair.source.strategy),
        )
        self.policy = Policy(self.pair.grace, self.delivery.idempotent, not context.scheduled, plan.named, plan.resend)
        self.sent: list[Candidate] = []
        self.failed: list[Failed] = []
        self._keys_match = self._plan_changed = False

    async def run(self) -> Delivered:
        # First on the best that a read could show, to learn whether one is needed at all.
        proof = Proof(self.context.clock.now())
        rows, deferred = await self._sorted(lambda row: Evidence(proof.read_at)), False
        try:
            if rows.going or rows.half_sent:
                proof = await self.prover.prove([*rows.rows, *rows.awaited])
                rows = await self._ready(proof)
            elif rows.awaited:
                proof = await self.prover.look_for(
                    rows.awaited, min(row.last.made_at for row in rows.awaited if row.last) - self.policy.grace
                )
                rows = await self._ready(proof, may_send=False)
            await asyncio.to_thread(self._record_what_was_seen, rows)
            planned = self._planned(rows)
            if self.request.send and rows.going:
                await self._send(rows)
        except QuietHours:
            planned, deferred, rows.going = [], True, []
        return await asyncio.to_thread(self._report, rows, planned, proof, deferred or proof.deferred)

    async def _ready(self, proof: Proof, *, may_send: bool = True) -> _Sorted:
        def evidence(row: Candidate, source: Message | None = None) -> Evidence:
            return Evidence(proof.read_at, proof.against(row, self.policy.grace), source, self._keys_match)

        rows = await self._sorted(lambda row: evidence(row, None if may_send else Hold.next_run()))
        # A lookup may yet show that a document is ready for the rest of its lines.
        if wanted := rows.rows + rows.half_sent * (may_send and proof.by_lookup):
            await self.source.reread(wanted)
            rows = await self._sorted(lambda row: evidence(row, self.source.against(row)), again=self.source.changed)
        if not proof.by_lookup or proof.unproven:
            return rows
        asked = [*rows.rows, *rows.awaited]
        await self._look_up(asked)
        decided = [(row, decide(row, evidence(row, self.source.against(row)), self.policy)) for row in asked]
        staying = [each for each in rows.staying if not any(each[0] is row for row in asked)]
        return _Sorted(
            [each for each in decided if each[1].action is Do.SEND],
            staying + [each for each in decided if each[1].action is not Do.SEND],
            rows.left,
        )

    async def _look_up(self, rows: list[Candidate]) -> None:
        stager, times = Stager(self.context.config, self.prover.name), []
        for row in rows:
            found = await self.prover.look_up(row.key)
            if isinstance(found, Message):
                row.problem = found
            elif live := [document for document in found.documents if self.prover.is_live(document)]:
                times += [] if row.document else [stager.time_of(live[0])]
                self._candidates.seen_in_target(row, live[0])
            elif found.documents:
                row.near = Near.voided(row.key)
        await self.prover.stage([time for time in times if time is not None])

    async def _sorted(self, evidence: Callable[[Candidate], Evidence], *, again: bool = True) -> _Sorted:
        context, name = self.context, self.delivery.reconciliation
        snapshot = await refresh(context, name) if again else None

        def sort() -> _Sorted:
            if snapshot:
                self._candidates = Candidates(
                    context,
                    self.request.name,
                    self.recorder.target,
                    self.session,
                    list_of(context, name, snapshot),
                    self.plan.keys,
                )
                with context.database.read() as cursor:
                    self._keys_match = self._keys_match or bool(
                        self._candidates.total and common_keys(cursor, context.config, name)
                    )
            return self._sort(evidence)

        return await asyncio.to_thread(sort)

    def _sort(self, evidence: Callable[[Candidate], Evidence]) -> _Sorted:
        rows, most, barred = _Sorted(), self.delivery.max_rows, 0
        for row in self._candidates:
            seen = evidence(row)
            decision = decide(row, seen, self.policy)
            (rows.going if decision.action is Do.SEND else rows.staying).append((row, decision))
            barred += (
                decision.reason in (seen.unproven, seen.stale_source, Hold.nothing_matches())
                and decision.action is Do.HOLD
            )
            if len(rows.going) + barred >= most:  # what holds those back holds the rest too
                rows.left = self._candidates.total - len(rows.going) - len(rows.staying)
                break
        return rows

    def _record_what_was_seen(self, rows: _Sorted) -> None:
        shown = [(row.last, decision.record) for row, decision in rows.staying if row.last and decision.record]
        found = [
            row.last
            for row, it in rows.staying
            if row.last
            and row.last.steps == 1
            and it.reason == Hold.in_target()
            and row.last.event is not Event.CONFIRMED
        ]
        self.recorder.confirm(
            [*self._candidates.seen_whole, *found, *(last for last, event in shown if event is Event.CONFIRMED)],
            Sending.seen(),
        )
        self.recorder.record(
            *(replace(last, event=event, said=Sending.not_seen()) for last, event in shown if event is Event.UNSEEN)
        )
        # The clock was ahead when these were sent, so their grace starts now.
        self.recorder.record(
            *(
                replace(row.last, event=Event.UNKNOWN) if row.last.in_doubt else row.last
                for row, _ in rows.staying
                if row.last and row.last.made_at > self.context.clock.now() + SKEW
            )
        )

    def _planned(self, rows: _Sorted) -> list[Planned]:
        planned = [
            Planned(row.key, row.payload.digest, row.amount, row.currency, row.payload.preview(it.step))
            for row, it in rows.going
            if row.payload
        ]
        if self.request.plan and self.request.plan != plans.id_of(self.session.wire.url, self.plan, planned):
            rows.staying += [(row, Decision(Do.HOLD, Hold.plan_changed())) for row in rows.rows]
            rows.going, self._plan_changed = [], True
            return []
        return planned

    async def _send(self, rows: _Sorted) -> None:
        context, began, unanswered = self.context, self.context.clock.now(), 0
        progress = context.progress[self.request.name] = Progress(
            self.request.name, counts_rows=True, total=len(rows.going)
        )
        if self.policy.by_hand:
            await asyncio.to_thread(self._audit, len(rows.going))
        sender, tried = Sender(context, self.session, self.recorder), []
        for row, decision in rows.going:
            if unanswered >= _GIVE_UP_AFTER or not row.payload:
                rows.staying.append((row, Decision(Do.HOLD, Hold.not_tried())))
                continue
            answered = self.session.replies
            event, said = await sender.send(row, row.payload, decision.step)
            unanswered = (
                unanswered + 1 if event in (Event.UNKNOWN, Event.UNSENT) and answered == self.session.replies else 0
            )
            tried.append((row, event, said))
            self.sent += [row] * (event is Event.ACKNOWLEDGED)
            progress.done += 1
        await asyncio.to_thread(journal.sync, context)
        seen = await self._look_for([row for row, event, _ in tried if event is not Event.UNSENT], began)
        for row, event, said in (each for each in tried if each[1] is not Event.ACKNOWLEDGED):
            if event is Event.UNKNOWN and row.key in seen:
                self.sent.append(row)
            else:
                self.failed.append(Failed(row.key, event, said))

    async def _look_for(self, rows: list[Candidate], since: int) -> set[str]:
        """Returns the keys that the target now lists whole."""
        if rows and not (await self.prover.look_for(rows, since)).unproven:
            await self._sorted(lambda row: Evidence(0))
        else:
            return set()
        whole = self._candidates.seen_whole
        await asyncio.to_thread(self.recorder.confirm, whole, Sending.seen())
        return {last.key for last in whole}

    def _audit(self, rows: int) -> None:
        with self.context.database.write() as cursor:
            self.context.audit(
                cursor, Action.RESEND if self.plan.resend else Action.DELIVER, Sending.audited(self.request.name, rows)
            )

    def _report(self, rows: _Sorted, planned: list[Planned], proof: Proof, deferred: bool) -> Delivered:
        request, url, id = self.request, self.session.wire.url, None
        if planned and not request.send:
            id = plans.id_of(url, self.plan, planned)
            plans.save(self.context, request.name, id, replace(self.plan, keys=[each.key for each in planned]))
        held, mentioned = rows.reasons(Do.HOLD), {row.key for row, _ in (*rows.going, *rows.staying)}
        others = [
            Held(key, Hold.not_missing())
            for key in (self.plan.keys or () if not rows.left else ())
            if key not in mentioned
        ]
        short = held or rows.left or self.failed or self._plan_changed
        return Delivered(
            name=request.name,
            target=self.delivery.connection,
            url=self.session.mask(url),
            status=RunStatus.DEFERRED if deferred else RunStatus.HELD if short else RunStatus.COMPLETE,
            preview=not request.send,
            plan=id,
            planned=[] if request.send else planned,
            money=added_up(
                Money(row.currency, row.amount) for row in (self.sent if request.send else rows.rows) if row.amount
            ),
            sent=[row.key for row in self.sent],
            failed=self.failed,
            held=held,
            waiting=rows.reasons(Do.WAIT) + others,
            left=rows.left,
            notes=[Hold.plan_changed()] * self._plan_changed + ([] if request.send else proof.notes),
        )
