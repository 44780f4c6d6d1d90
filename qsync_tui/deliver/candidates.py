"""The rows that a delivery might send, oldest first, each with its payload or the reason that it has none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from msgspec import Struct

from qsync_tui.api.delivery_calls import Held
from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.basics.digests import digest
from qsync_tui.config.arrival import Arrival
from qsync_tui.config.template_language import RenderError
from qsync_tui.connectors.http.session import Session
from qsync_tui.context import Context
from qsync_tui.deliver.objections import Objections
from qsync_tui.deliver.payload import Payload, values_in
from qsync_tui.deliver.send_rules import Candidate, Objection
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.cells import UNREADABLE
from qsync_tui.grammars.field_paths import dig
from qsync_tui.grammars.spans import Span
from qsync_tui.pull.stage.row_reader import Stager, allowed, cell_of, cell_text, count_of, passes
from qsync_tui.reconcile.finding_list import FindingList
from qsync_tui.reconcile.numbers import as_money
from qsync_tui.reconcile.stored.half_sent import lacking_lines, lines_in, withdrawn
from qsync_tui.reconcile.stored.mapped_fields import unmapped_values_of
from qsync_tui.reconcile.stored.sides import Document, documents, field_values, live_rows
from qsync_tui.store import outbox
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.delivery_sentences import Hold, Why

_CHUNK = 2000


class _Item(Struct):
    key: str
    kind: Kind
    source_hash: int
    target_hash: int | None
    side: str | None = None  # set where the row has no key
    time: int | None = None
    amount: str | None = None
    currency: str | None = None
    is_several: bool = False  # the source has more than one row with its key


@dataclass
class Candidates:
    context: Context
    name: str
    target: outbox.Target
    session: Session
    run: int  # of the reconciliation
    found: FindingList
    keys: Sequence[str] | None = None

    def __post_init__(self) -> None:
        config = self.context.config
        self.delivery = config.delivery(self.name)
        self.pair = config.reconciliation(self.delivery.reconciliation)
        self._stager = Stager(config, self.pair.source.strategy)
        self._due = Arrival(self.pair, config.zone).due_before(self.context.clock.now())
        kind = pl.col("kind")
        cause = pl.col("cause")
        lacking = (kind == Kind.MISSING.value) | ((kind == Kind.PENDING.value) & (cause == Cause.SOURCE.value))
        lacking &= pl.col("acceptance").is_null()
        stale = (kind == Kind.MISMATCH.value) & (cause == Cause.STALE.value) & self.delivery.may_repeat
        wanted = self.found.items.filter(lacking | stale)
        wanted = wanted.with_columns(as_money(pl.col("amount")), is_several=lacking & pl.col("members").is_not_null())
        wanted = wanted if self.keys is None else wanted.filter(pl.col("key").is_in(list(self.keys)))
        with self.context.database.read() as cursor:
            self.items = self._released(cursor, wanted.filter(pl.col("acceptance").is_null())).sort("time", "key")
            unfinished = [
                last for last in outbox.latest(cursor, self.target) if self.keys is None or last.key in self.keys
            ]
            self.objections = Objections(cursor, self.context, self.delivery.reconciliation, self.run, self.found.items)
            listed = set(wanted.filter(pl.col("key").is_in([last.key for last in unfinished]))["key"])
            self._elsewhere = [last for last in unfinished if last.key not in listed]
            self._in_target = live_rows(cursor, config, self.pair.target, [last.key for last in self._elsewhere])
            self._lacking_lines = lacking_lines(cursor, config, self.delivery.reconciliation, self._elsewhere)
            batched = [last.key for last in unfinished if last.steps > 1]
            self._withdrawn = withdrawn(cursor, config, self.delivery.reconciliation, batched)
            self._in_source = live_rows(cursor, config, self.pair.source, batched)
        self.total = len(self.items) + len(self._unfinished)

    def _released(self, cursor: Cursor, items: pl.DataFrame) -> pl.DataFrame:
        for field, values in self.delivery.only.items():
            column = field_values(cursor, self.context.config, self.pair.source.strategy, field, items["source_hash"])
            items = items.filter(column.fill_null("").is_in(allowed(values)))
        return items

    @property
    def _unfinished(self) -> list[outbox.Last]:
        return [last for last in self._elsewhere if last.key in self._lacking_lines and last.key in self._in_target]

    @property
    def stranded(self) -> Iterator[Held]:
        """Deliveries that stopped midway, with no missing row and no document of their key to go on from."""
        for last in self._elsewhere:
            if last.key in self._in_target:
                continue
            if last.key in self._lacking_lines:
                yield Held(last.key, Hold.finish_by_hand(Why.under_another_key(), self.name, last.key))
            elif last.midway and last.key not in self._in_source:
                yield Held(last.key, Hold.abandoned(self.name, last.key))

    @property
    def seen_whole(self) -> list[outbox.Last]:
        """Deliveries that have ended with their row in the target."""
        return [last for last in self._elsewhere if last.key in self._in_target and last.key not in self._lacking_lines]

    def __iter__(self) -> Iterator[Candidate]:
        with self.context.database.read() as cursor:
            keys = [last.key for last in self._unfinished if last.key in self._in_source]
            half_sent = [_Item(key, Kind.MATCHED, self._in_source[key], self._in_target[key]) for key in keys]
            yield from self._filled(cursor, half_sent)
            for chunk in self.items.select(_Item.__struct_fields__).iter_slices(_CHUNK):
                yield from self._filled(cursor, [_Item(key, Kind(kind), *rest) for key, kind, *rest in chunk.rows()])

    def _filled(self, cursor: Cursor, items: list[_Item]) -> Iterator[Candidate]:
        if not items:
            return
        source, target = self.pair.sides
        sources = documents(cursor, source.strategy, pl.Series([item.source_hash for item in items], dtype=pl.UInt64))
        targets = documents(cursor, target.strategy, pl.Series([item.target_hash for item in items], dtype=pl.UInt64))
        candidates = [self._candidate(item, sources[item.source_hash]) for item in items]
        self._add_history(cursor, candidates)
        for item, candidate in zip(items, candidates, strict=True):
            if item.target_hash in targets:
                self.seen_in_target(candidate, exact_json.loads(targets[item.target_hash].document))
            if item.kind is not Kind.MATCHED or passes(
                self.delivery.only, exact_json.loads(sources[item.source_hash].document)
            ):
                yield candidate

    def _add_history(self, cursor: Cursor, rows: list[Candidate]) -> None:
        """The journal knows a row by its key, or else by its id or its content, which outlive an edit of the key."""
        ids = [row.row_id for row in rows if row.row_id]
        hashes = [row.row_hash for row in rows if row.row_hash]
        history = outbox.latest(cursor, self.target, [row.key for row in rows], ids, hashes)
        known = _by_each_name(history)
        for row in rows:
            names = (("key", row.key), row.row_id, row.row_hash)
            row.last = next((known[name] for name in names if name in known), None)

    def _candidate(self, item: _Item, row: Document) -> Candidate:
        place = Span(row.place_start, row.place_end)
        candidate = Candidate(item.key, self._row_id(row), row.hash, item.time, place, item.amount, item.currency)
        candidate.young = item.kind is Kind.PENDING and (item.time or 0) >= self._due
        candidate.is_update = item.kind is Kind.MISMATCH
        candidate.was_withdrawn = item.key in self._withdrawn
        candidate.decided = self.objections.decided(item.key, row.id, row.hash)
        if item.is_several:
            candidate.objection = Objection(Hold.several_rows(self.name, item.key))
        self._add_payload(candidate, item, row)
        return candidate

    def object_to(self, row: Candidate) -> None:
        if row.document is not None:
            return
        # A write that got no answer may have made a document of its own day, under a key that the target spoiled.
        times = [row.time, row.last.made_at] if row.last and row.may_have_landed else [row.time]
        for time in times:
            row.objection = row.objection or self.objections.perhaps_booked(row.key, time, row.currency)

    def _row_id(self, row: Document) -> str | None:
        """Stays the same when the reconciliation's key is changed."""
        strategy = self._stager.strategy
        return row.id and digest(
            strategy.request.path if strategy.request else strategy.table or self.pair.source.strategy, row.id
        )

    def seen_in_target(self, candidate: Candidate, document: Any) -> None:
        candidate.document = document
        if path := self.delivery.batches and self.delivery.batches.arrived:
            lines = dig(document, path)
            candidate.arrived = lines_in(document, path)
            candidate.shown = frozenset(() if cell_text(lines) == count_of(lines) else values_in(lines))

    def _add_payload(self, candidate: Candidate, item: _Item, row: Document) -> None:
        as_read = exact_json.loads(row.document)
        variables = {
            name: as_read[name] for group in self._stager.strategy.for_each for name in group if name in as_read
        }
        # The payload is made from the row as it was sent, so that a JSON number goes out as a number.
        document = self._stager.document(exact_json.loads(row.data), variables)
        candidate.problem = next(self._problems(item, row, document), None)
        try:
            candidate.payload = Payload.of(self.delivery, document, self.session.variables, self.session.mask)
        except RenderError as error:
            unfit = Hold.unfit(error.said.changed(self.session.mask), self.delivery.reconciliation)
            candidate.problem = candidate.problem or unfit

    def _problems(self, item: _Item, row: Document, document: Any) -> Iterator[Message]:
        config = self.context.config
        name = self.delivery.reconciliation
        if item.side:
            yield Hold.no_key(name, item.key)
        if row.absent:
            yield Hold.source_lacks(name)
        for each in unmapped_values_of(config, self.pair.source.strategy, document):
            yield Hold.unmapped(each.field, each.value, each.table)
        for field in self._stager.strategy.required:
            value = cell_of(document, field) or ""
            if value.strip() in ("", "{}") or value.startswith(UNREADABLE):
                yield Hold.unfit(Why.empty_field(field), name)


def _by_each_name(history: Sequence[outbox.Last]) -> dict[object, outbox.Last]:
    """Each write under its row's key, id and hash. A key is marked, since it could equal an id."""
    return {name: last for last in history for name in (("key", last.key), last.row_id, last.row_hash) if name}
