"""One run of a delivery: read the target, read the source, decide row by row, send, and look for what was sent."""

import asyncio
import dataclasses
from collections.abc import Callable

from msgspec.structs import replace

from qsync_tui.api.delivery_calls import Deliver, Delivered, Failed, Held, Planned
from qsync_tui.api.kinds import Action, Entry, Event, RunStatus, Trigger
from qsync_tui.api.protocol import Progress
from qsync_tui.api.reconciliation_calls import Money
from qsync_tui.basics.errors import Waits
from qsync_tui.config.model import Subject
from qsync_tui.connectors.http.session import QuietHours
from qsync_tui.context import Context
from qsync_tui.deliver import plans
from qsync_tui.deliver.absence_proof import Proof, Prover
from qsync_tui.deliver.candidates import Candidates
from qsync_tui.deliver.delivery_requests import plan_of
from qsync_tui.deliver.lookups import Lookups
from qsync_tui.deliver.recorder import Recorder, session_of, target_of
from qsync_tui.deliver.send_list import Sorted
from qsync_tui.deliver.send_rules import Candidate, Decision, Do, Evidence, Policy, decide
from qsync_tui.deliver.sender import Sender
from qsync_tui.deliver.source_rereads import SourceRead
from qsync_tui.journal import approvals, copy, file
from qsync_tui.pull.pull_run import count_traffic
from qsync_tui.pull.stage.commit import SKEW
from qsync_tui.reconcile.stored.reconciliation_run import refresh
from qsync_tui.reconcile.stored.sides import common_keys
from qsync_tui.reconcile.stored.snapshots import list_of
from qsync_tui.reconcile.verdict import added_up
from qsync_tui.store.outbox import Last
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.delivery_sentences import Hold, Sending, Waiting, Why

_GIVE_UP_AFTER = 5  # unanswered rows in succession; sending more would only leave more in doubt


async def deliver(context: Context, request: Deliver) -> Delivered:
    plan = await plan_of(context, request)
    trigger = Trigger.DELIVER if request.send else Trigger.PREVIEW
    async with file.held(context), context.run(Subject(Entry.DELIVERY, request.name), trigger) as run:
        runner = await asyncio.to_thread(_Runner, context, request, plan, run.id)
        try:
            report = await runner.run()
        finally:
            count_traffic(run, runner.session.traffic)
            run.new = len(runner.sent)
            await asyncio.to_thread(copy.sync, context)
        run.status = report.status
        run.said = Sending.counts(len(report.sent), len(report.failed), len(report.held))
    return report


class _Runner:
    def __init__(self, context: Context, request: Deliver, plan: plans.Plan, run: int) -> None:
        self.context = context
        self.request = request
        self.plan = plan
        self.delivery = context.config.delivery(request.name)
        self.pair = context.config.reconciliation(self.delivery.reconciliation)
        self.session = session_of(context, request.name)
        self.recorder = Recorder(context, request.name, target_of(context, request.name, self.session), run)
        self.prover = Prover(context, request.name, request.max_requests or self.delivery.max_requests)
        self.source = SourceRead(context, request.name)
        by_hand = not context.scheduled
        self.policy = Policy(request.name, self.pair.grace, self.delivery.may_repeat, by_hand, plan.named, plan.resend)
        self.sent: list[Candidate] = []
        self.failed: list[Failed] = []
        self._proof = Proof(context.clock.now())
        self._lookups: Lookups | None = None
        self._known_before_proof: set[str] = set()
        self._keys_match = False
        self._plan_changed = False

    async def run(self) -> Delivered:
        await self._judge()
        self._known_before_proof = set(self._candidates.items["key"])
        # The rows are first sorted as if a read had found nothing against them. If none would go even then, the read
        # is skipped, so that a schedule doesn't read the whole target every few minutes for a row that is held.
        rows = await self._sorted(self._at_best, with_objections=not self.policy.by_hand)
        try:
            rows = await self._after_reading(rows)
            await asyncio.to_thread(self._record_what_was_seen, rows)
            planned = self._planned(rows)
            if self.request.send and rows.going and await asyncio.to_thread(self._is_approved, rows, planned):
                await self._send(rows)
        except QuietHours:
            planned = []
            rows.going = []
            self._proof.deferred = True
        return await asyncio.to_thread(self._report, rows, planned)

    async def _after_reading(self, rows: Sorted) -> Sorted:
        if rows.going or rows.half_sent:
            self._proof = await self.prover.prove([*rows.rows, *rows.awaited])
            await self._judge()
            await self._read_source()
        elif rows.awaited:
            first_sent = min(row.last.made_at for row in rows.awaited if row.last)
            self._proof = await self.prover.look_for(rows.awaited, first_sent - self.policy.grace)
            await self._judge()
        else:
            return rows
        rows = await self._sorted(self._as_read)
        if not self._proof.by_lookup or self._proof.unproven:
            return rows
        self._lookups = Lookups(self.context, self.request.name, self.prover)
        if await self._lookups.ask([*rows.rows, *rows.awaited]):
            await self._judge()
        return await self._sorted(self._as_read)

    async def _read_source(self) -> None:
        if self._proof.unproven:
            return
        if len(self._candidates.objections.money):
            await self.source.read_up_to_now()
            await self._judge()
        rows = await self._sorted(self._in_the_target)
        # A lookup may yet show that a document is ready for the rest of its lines.
        wanted = rows.rows + (rows.half_sent if self._proof.by_lookup else [])
        if wanted:
            await self.source.reread(wanted)
            await self._judge()

    def _at_best(self, row: Candidate) -> Evidence:
        return Evidence(self._proof.read_at)

    def _in_the_target(self, row: Candidate) -> Evidence:
        proof = self._proof
        unproven = proof.unproven or (proof.around.against(row) if proof.around else None)
        if row.young and row.key not in self._known_before_proof:  # its usual writer may have booked it since
            unproven = unproven or Hold.next_run(self.request.name)
        return Evidence(proof.read_at, unproven, None, self._keys_match, proof.is_blind_to(row, self.policy.grace))

    def _as_read(self, row: Candidate) -> Evidence:
        return dataclasses.replace(self._in_the_target(row), stale_source=self.source.against(row))

    async def _judge(self) -> None:
        """Takes the findings as they are now."""
        context = self.context
        name = self.delivery.reconciliation
        snapshot = await refresh(context, name)

        def take() -> None:
            found = list_of(context, name, snapshot)
            keys = self.plan.keys
            self._candidates = Candidates(
                context, self.request.name, self.recorder.target, self.session, snapshot.id, found, keys
            )
            if self._candidates.total and not self._keys_match:
                with context.database.read() as cursor:
                    self._keys_match = bool(common_keys(cursor, context.config, name))

        await asyncio.to_thread(take)

    async def _sorted(self, evidence: Callable[[Candidate], Evidence], *, with_objections: bool = True) -> Sorted:
        candidates = self._candidates

        def decided(row: Candidate) -> Decision:
            if with_objections:
                candidates.object_to(row)
            decision = decide(row, evidence(row), self.policy)
            if self._lookups and (decision.action is Do.SEND or self._lookups.has(row.key)):
                self._lookups.apply(row, candidates.seen_in_target)
                decision = decide(row, evidence(row), self.policy)
            return decision

        return await asyncio.to_thread(Sorted.of, candidates, candidates.total, self.delivery.max_rows, decided)

    def _record_what_was_seen(self, rows: Sorted) -> None:
        self._candidates.objections.ask()
        written = [(row.last, decision.record) for row, decision in rows.staying if row.last]
        arrived = [last for last, event in written if event is Event.CONFIRMED]
        self.recorder.confirm([*self._candidates.seen_whole, *arrived], Sending.seen())
        unseen = [last for last, event in written if event is Event.UNSEEN]
        self.recorder.record(*(replace(last, event=Event.UNSEEN, said=Sending.not_seen()) for last in unseen))
        short = [last for last, event in written if event is Event.SHORT]
        self.recorder.record(*(replace(last, event=Event.SHORT, said=Why.lines_not_shown()) for last in short))
        self._restart_grace([last for last, _ in written])

    def _restart_grace(self, writes: list[Last]) -> None:
        """A write that is dated in the future was sent while the clock was ahead, so its grace starts now."""
        ahead = [last for last in writes if last.made_at > self.context.clock.now() + SKEW]
        self.recorder.record(*(replace(last, event=Event.UNKNOWN) if last.in_doubt else last for last in ahead))

    def _plan_id(self, planned: list[Planned]) -> str:
        return plans.id_of(self.context, self.request.name, self.session.wire.url, self.plan, planned)

    def _planned(self, rows: Sorted) -> list[Planned]:
        planned = [
            Planned(row.key, row.payload.digest, row.amount, row.currency, row.payload.preview(decision.step))
            for row, decision in rows.going
            if row.payload
        ]
        if self.request.plan and self.request.plan != self._plan_id(planned):
            rows.staying += [(row, Decision(Do.HOLD, Hold.plan_changed(self.request.name))) for row in rows.rows]
            rows.going = []
            self._plan_changed = True
            return []
        return planned

    def _is_approved(self, rows: Sorted, planned: list[Planned]) -> bool:
        """Whether the rows may go now. If not, they are held, and their plan waits for a second person."""
        name = self.request.name
        if self.context.grant or not approvals.is_needed(self.context.config, Action.DELIVER):
            return True  # the plan of an approved request has just been checked
        plan = self._saved_plan(planned) or ""
        what = Approving.to_deliver(len(planned), name, self.session.mask(self.session.wire.url), _worth(planned))
        call = Deliver(name, send=True, plan=plan, max_requests=self.request.max_requests)
        lines = [joined([each.key, *each.requests], "  ") for each in planned]
        try:
            approvals.require(self.context, approvals.Asked(Action.DELIVER, name, call, plan, what, lines))
        except Waits as waits:
            rows.staying += [(row, Decision(Do.HOLD, waits.said)) for row in rows.rows]
            rows.going = []
        return False

    async def _send(self, rows: Sorted) -> None:
        began = self.context.clock.now()
        if self.policy.by_hand:
            await asyncio.to_thread(self._audit, len(rows.going))
        tried = await self._send_each(rows)
        await asyncio.to_thread(copy.sync, self.context)
        seen = await self._look_for([row for row, event, _ in tried if event is not Event.UNSENT], began)
        for row, event, said in tried:
            if event is Event.UNKNOWN and row.key in seen:
                self.sent.append(row)
            elif event is not Event.ACKNOWLEDGED:
                self.failed.append(Failed(row.key, event, said))

    async def _send_each(self, rows: Sorted) -> list[tuple[Candidate, Event, Message]]:
        name = self.request.name
        sender = Sender(self.context, self.session, self.recorder)
        progress = Progress(name, counts_rows=True, total=len(rows.going))
        self.context.progress[name] = progress
        tried = []
        unanswered = 0
        for row, decision in rows.going:
            if unanswered >= _GIVE_UP_AFTER or not row.payload:
                rows.staying.append((row, Decision(Do.HOLD, Hold.not_tried(name))))
                continue
            if await asyncio.to_thread(self._is_paused):
                rows.staying.append((row, Decision(Do.WAIT, Waiting.paused())))
                continue
            replies = self.session.replies
            event, said = await sender.send(row, row.payload, decision.step)
            was_silent = event in (Event.UNKNOWN, Event.UNSENT) and replies == self.session.replies
            unanswered = unanswered + 1 if was_silent else 0
            tried.append((row, event, said))
            if event is Event.ACKNOWLEDGED:
                self.sent.append(row)
            progress.done += 1
        return tried

    def _is_paused(self) -> bool:
        """A pause also stops the run that a schedule has begun. What a second person has approved goes on."""
        if self.policy.by_hand or self.context.grant:
            return False
        with self.context.database.read() as cursor:
            return bool(cursor.number("monitor.is_paused", kind=Entry.DELIVERY, name=self.request.name))

    async def _look_for(self, rows: list[Candidate], since: int) -> set[str]:
        """Returns the keys that the target now lists whole."""
        if not rows or (await self.prover.look_for(rows, since)).unproven:
            return set()
        await self._judge()
        whole = self._candidates.seen_whole
        await asyncio.to_thread(self.recorder.confirm, whole, Sending.seen())
        return {last.key for last in whole}

    def _audit(self, rows: int) -> None:
        with self.context.database.write() as cursor:
            self.context.audit(
                cursor, Action.RESEND if self.plan.resend else Action.DELIVER, Sending.audited(self.request.name, rows)
            )

    def _report(self, rows: Sorted, planned: list[Planned]) -> Delivered:
        is_preview = not self.request.send
        held = [*rows.reasons(Do.HOLD), *self._candidates.stranded]
        notes = [Hold.plan_changed(self.request.name)] if self._plan_changed else []
        counted = rows.rows if is_preview else self.sent
        return Delivered(
            name=self.request.name,
            target=self.delivery.connection,
            url=self.session.mask(self.session.wire.url),
            status=self._status(bool(held or rows.left)),
            preview=is_preview,
            plan=self._saved_plan(planned) if is_preview else None,
            planned=planned if is_preview else [],
            money=added_up(Money(row.currency, row.amount) for row in counted if row.amount),
            sent=[row.key for row in self.sent],
            failed=self.failed,
            held=held,
            waiting=rows.reasons(Do.WAIT) + self._named_in_vain(rows),
            left=rows.left,
            notes=notes + self._proof.notes if is_preview else notes,
        )

    def _status(self, rows_remain: bool) -> RunStatus:
        if self._proof.deferred:
            return RunStatus.DEFERRED
        return RunStatus.HELD if rows_remain or self.failed or self._plan_changed else RunStatus.COMPLETE

    def _saved_plan(self, planned: list[Planned]) -> str | None:
        if not planned:
            return None
        id = self._plan_id(planned)
        plans.save(self.context, self.request.name, id, replace(self.plan, keys=[each.key for each in planned]))
        return id

    def _named_in_vain(self, rows: Sorted) -> list[Held]:
        if rows.left or not self.plan.keys:
            return []
        mentioned = {row.key for row, _ in (*rows.going, *rows.staying)}
        return [Held(key, Waiting.not_missing()) for key in self.plan.keys if key not in mentioned]


def _worth(planned: list[Planned]) -> str:
    """Such as ` (120.00 CNY) (5.00 USD)`."""
    amounts = added_up(Money(each.currency, each.amount) for each in planned if each.amount)
    return "".join(f" ({each.amount} {each.currency})" if each.currency else f" ({each.amount})" for each in amounts)
