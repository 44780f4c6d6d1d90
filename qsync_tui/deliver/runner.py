"""One run of a delivery: reread the target, decide row by row, send, and read it again."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from qsync_tui.config.model import Subject
from qsync_tui.connectors.session import QuietHours
from qsync_tui.deliver.ahead import keys_dated_ahead
from qsync_tui.deliver.candidates import Candidate, candidates, require_in_source
from qsync_tui.deliver.outbox import Outbox
from qsync_tui.deliver.rules import Decision, Evidence, Policy, decide
from qsync_tui.deliver.sending import send_parcel
from qsync_tui.errors import UsageError
from qsync_tui.exact import dig
from qsync_tui.pull.context import Context, Progress
from qsync_tui.pull.planning import Order
from qsync_tui.pull.runner import Pulled, pull
from qsync_tui.reconcile.check import refresh
from qsync_tui.reconcile.findings import PENDING
from qsync_tui.reconcile.horizon import Arrival
from qsync_tui.reconcile.values import Rule
from qsync_tui.spans import FOREVER, Span
from qsync_tui.store.runs import audit
from qsync_tui.text import counted
from qsync_tui.times import midnight

_GIVE_UP_AFTER = 5  # rows in a row with no clear answer: each further one would only add doubt


@dataclass(frozen=True)
class Dispatch:
    send: bool = False  # otherwise a preview
    keys: Sequence[str] = ()
    resend: bool = False
    previewed: Mapping[str, str] | None = None  # each key's digest, as the operator confirmed it


@dataclass
class _Sorted:
    going: list[tuple[Candidate, Decision]] = field(default_factory=list)
    held: list[dict[str, str]] = field(default_factory=list)
    waiting: list[dict[str, str]] = field(default_factory=list)
    left: int = 0  # beyond max_rows
    read_from: int = FOREVER


async def deliver(context: Context, name: str, dispatch: Dispatch) -> dict[str, Any]:
    if dispatch.resend and not dispatch.keys:
        raise UsageError("--resend needs --key: name each row that must go again.")
    delivery = context.config.delivery(name)
    target = context.config.reconciliation(delivery.reconciliation).target.strategy
    if context.config.strategy(target).file:
        raise UsageError(f"{target} is a file, so qsync can't check that a row is still missing. Nothing was sent.")
    if not context.scheduled:
        await asyncio.to_thread(require_in_source, context, delivery.reconciliation, dispatch.keys)
    trigger = "deliver" if dispatch.send else "preview"
    async with context.turns.locks["deliver", target], context.run(Subject("delivery", name), trigger) as run:
        runner = _Runner(Outbox(context, name, target, run.id), dispatch)
        try:
            report = await runner.run()
        finally:
            run.outcome |= runner.session.traffic.tallies() | {"new": len(runner.sent)}
        counts = [f"{len(report[part]):,} {part}" for part in ("sent", "failed", "held") if report[part]]
        run.outcome |= {"status": report["status"], "message": ", ".join(counts) or "nothing sent"}
        run.outcome["lacking"] = runner.unsendable
    return report


def mark_done(context: Context, name: str, keys: Sequence[str]) -> int:
    """The operator's word that these keys' deliveries were finished by hand."""
    target = context.config.reconciliation(context.config.delivery(name).reconciliation).target.strategy
    outbox = Outbox(context, name, target, 0)
    with context.database.write() as cursor:
        unfinished = outbox.latest(cursor)
        if not keys or not unfinished.keys() >= set(keys):
            raise UsageError(
                f"--done needs the --key of an unfinished delivery: {', '.join(list(unfinished)[:5]) or 'none is'}."
            )
        audit(cursor, context.clock.now(), context.actor, "done", f"{name}: {', '.join(keys)}")
    for key in keys:
        last = unfinished[key]
        outbox.record(
            key, "confirmed", last.steps - 1, last.steps, last.digest, f"finished by hand, says {context.actor}"
        )
    return len(keys)


class _Runner:
    def __init__(self, outbox: Outbox, dispatch: Dispatch) -> None:
        self.outbox, self.dispatch = outbox, dispatch
        self.context = context = outbox.context
        self.delivery = delivery = context.config.delivery(outbox.delivery)
        settings = context.config.reconciliation(delivery.reconciliation)
        self.arrival = Arrival(settings, context.config.zone)
        self.policy = Policy(settings.grace, delivery.idempotent, not context.scheduled, dispatch.resend)
        batches = [delivery.batches.request] if delivery.batches else []
        self.session = context.session(delivery.connection, delivery.request, *batches)
        self.sent: list[str] = []
        self.failed: list[dict[str, str]] = []
        self.unsendable = 0
        self.began = context.clock.now()

    async def run(self) -> dict[str, Any]:
        # Once to learn how far back the target must be read, and again on what that read shows.
        rows = await asyncio.to_thread(self._sort, None)
        deferred = False
        if rows.read_from < FOREVER:
            pulled = await self._read_target(rows.read_from)
            deferred = pulled.deferred
            rows = await asyncio.to_thread(self._sort, pulled)
        try:
            await self._hold_those_dated_ahead(rows)
            if self.dispatch.send and rows.going:
                await self._send(rows)
        except QuietHours:
            deferred = True
        if self.dispatch.send and rows.going:
            await self._read_target(min(self._earliest(candidate) for candidate, _ in rows.going))
        await refresh(self.context, self.delivery.reconciliation)
        planned = [
            {"key": each.key, "digest": each.parcel.digest} | {"requests": each.parcel.preview(decision.step)}
            for each, decision in ([] if self.dispatch.send else rows.going)
            if each.parcel
        ]
        status = "deferred" if deferred else "held" if rows.held or rows.left or self.failed else "complete"
        report: dict[str, Any] = {
            "name": self.outbox.delivery,
            "target": self.delivery.connection,
            "url": self.session.wire.url,
        }
        report |= {"status": status, "preview": not self.dispatch.send, "planned": planned, "sent": self.sent}
        return {**report, "failed": self.failed, "held": rows.held, "waiting": rows.waiting, "left": rows.left}

    async def _read_target(self, start: int) -> Pulled:
        return await pull(self.context, self.outbox.target, Order([Span(start, FOREVER)], unsettled=True))

    async def _hold_those_dated_ahead(self, rows: _Sorted) -> None:
        if any(each.document is None for each, _ in rows.going):
            ahead = await keys_dated_ahead(self.context, self.arrival.settings.target, self.began)
            ahead &= {each.key for each, _ in rows.going if each.document is None}
            reason = "the target has it, dated later than now; check the connection's timezone"
            rows.held += [{"key": each.key, "reason": reason} for each, _ in rows.going if each.key in ahead]
            rows.going = [(each, decision) for each, decision in rows.going if each.key not in ahead]

    def _earliest(self, candidate: Candidate) -> int:
        """The earliest time that the row's document could bear: some are dated by the day alone."""
        config, target = self.context.config, self.outbox.target
        if candidate.time is None:
            return config.start_of(target)
        return max(0, min(candidate.time - self.policy.grace, midnight(candidate.time, config.zone_of(target))))

    def _sort(self, pulled: Pulled | None) -> _Sorted:
        """Without a read, assumes the best of one, and notes how far back it has to go."""
        rows, seen_keys, self.unsendable = _Sorted(), set(), 0
        with self.context.database.read() as cursor:
            for candidate in candidates(cursor, self.outbox, self.session, self.dispatch.keys):
                seen_keys.add(candidate.key)
                if not (decision := self._decide(candidate, pulled)):
                    continue
                if decision.record and candidate.last and pulled:
                    self.outbox.follow(candidate.key, candidate.last, decision.record, "seen by reading the target")
                if decision.action == "send" and len(rows.going) >= self.delivery.max_rows:
                    rows.left += 1
                    continue
                awaited = candidate.last and candidate.last.event not in ("refused", "unseen")
                if decision.action == "send" or (awaited and not candidate.problem):
                    rows.read_from = min(rows.read_from, self._earliest(candidate))
                if decision.action == "send":
                    rows.going.append((candidate, decision))
                else:
                    entry = {"key": candidate.key, "reason": decision.reason}
                    (rows.held if decision.action == "hold" else rows.waiting).append(entry)
        reason = "not missing from the target, or accepted, or outside `only`"
        rows.waiting += [{"key": key, "reason": reason} for key in self.dispatch.keys if key not in seen_keys]
        return rows

    def _decide(self, candidate: Candidate, pulled: Pulled | None) -> Decision | None:
        last, now = candidate.last, self.context.clock.now()
        if candidate.kind == "unfinished" and last and not last.done and (last.step == 0 or last.event == "unseen"):
            if candidate.document is None:
                return None  # no longer a row to send: it was deleted at the source, or arrived under another spelling
            if last.steps == 1 or not last.in_doubt:
                self.outbox.record(candidate.key, "confirmed", last.steps - 1, last.steps, last.digest, "in the target")
                return None
        young = candidate.time is not None and candidate.time >= self.arrival.due_before(now)
        if candidate.kind == PENDING and self.policy.by_hand and not last and (young or pulled):
            return Decision("wait", "pending: another writer may be about to send it")
        if candidate.problem or not candidate.parcel:
            self.unsendable += 1
            return Decision("hold", candidate.problem or "")
        if candidate.near and not self.dispatch.resend:
            return Decision("hold", f"{candidate.near}; if it must go, use --resend")
        if (previewed := self.dispatch.previewed) is not None and previewed.get(
            candidate.key
        ) != candidate.parcel.digest:
            return Decision("hold", "it has changed since the preview")
        return decide(candidate.parcel, last, self._evidence(candidate, pulled), self.policy)

    def _evidence(self, candidate: Candidate, pulled: Pulled | None) -> Evidence:
        in_target = candidate.document is not None
        arrived = None
        if in_target and self.delivery.batches and (path := self.delivery.batches.arrived):
            count = Rule(path, path, "count").read(dig(candidate.document, path)) or ""
            arrived = int(count) if count.isdecimal() else None
        if pulled is None:
            return Evidence(True, self.context.clock.now(), in_target, arrived)
        needed = Span(self._earliest(candidate), max((span.end for span in pulled.windows), default=FOREVER))
        complete = not pulled.deferred and not needed.without(pulled.proven)
        return Evidence(complete, pulled.started, in_target, arrived)

    async def _send(self, rows: _Sorted) -> None:
        progress = self.context.progress[self.outbox.delivery] = Progress("row", total=len(rows.going))
        if self.policy.by_hand:
            await asyncio.to_thread(self._audit, len(rows.going))
        unanswered = 0
        for candidate, decision in rows.going:
            assert candidate.parcel
            if unanswered >= _GIVE_UP_AFTER:
                rows.held.append({"key": candidate.key, "reason": "not tried: the target had stopped answering"})
                continue
            key, document = candidate.key, candidate.document
            event, detail = await send_parcel(self.outbox, self.session, key, candidate.parcel, decision.step, document)
            unanswered = unanswered + 1 if event in ("unknown", "unsent") else 0
            if event == "acknowledged":
                self.sent.append(key)
            else:
                self.failed.append({"key": key, "outcome": event, "reason": detail})
            progress.done += 1

    def _audit(self, rows: int) -> None:
        context, action = self.context, "resend" if self.dispatch.resend else "deliver"
        with context.database.write() as cursor:
            audit(cursor, context.clock.now(), context.actor, action, f"{self.outbox.delivery}: {counted(rows, 'row')}")
