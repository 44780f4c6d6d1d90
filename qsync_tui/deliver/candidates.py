"""The rows that a delivery might send, oldest first, each with its payload or the reason that it has none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from msgspec import Struct

from qsync_tui import exact
from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.cells import BETWEEN_ITEMS, UNREADABLE, Cell, Reading
from qsync_tui.config.language import RenderError
from qsync_tui.connectors.http.session import Session
from qsync_tui.context import Context
from qsync_tui.deliver.payload import Payload, values_in
from qsync_tui.deliver.rules import Candidate
from qsync_tui.display.sentences.delivering import Hold
from qsync_tui.display.sentences.findings import Detail
from qsync_tui.messages import Message
from qsync_tui.paths import dig
from qsync_tui.pull.stage.rows import Stager, allowed, cell_column, cell_text, count_of, passes
from qsync_tui.pull.state import digest
from qsync_tui.reconcile.listing import FindingList, detail_of
from qsync_tui.reconcile.numbers import as_money
from qsync_tui.reconcile.reach import Arrival
from qsync_tui.reconcile.stored.sides import Document, documents, field_values, live_rows
from qsync_tui.spans import Span
from qsync_tui.store import outbox
from qsync_tui.store.cursor import Cursor

_CHUNK = 2000
_PERHAPS_BOOKED = (Cause.AMBIGUOUS, Cause.MERGED, Cause.LIKELY_PRESENT)


class _Item(Struct):
    key: str
    kind: Kind
    cause: Cause
    side: str | None
    time: int | None
    amount: str | None
    currency: str | None
    source_hash: int
    target_hash: int | None
    said: str
    value0: str | None
    value1: str | None
    value2: str | None
    near: str | None
    near_value: str | None


@dataclass
class Candidates:
    context: Context
    name: str
    target: outbox.Target
    session: Session
    found: FindingList
    keys: Sequence[str] | None = None

    def __post_init__(self) -> None:
        config = self.context.config
        self.delivery = config.delivery(self.name)
        self.pair = config.reconciliation(self.delivery.reconciliation)
        self._stager = Stager(config, self.pair.source.strategy)
        kind, cause = pl.col("kind"), pl.col("cause")
        lacking = (kind == Kind.MISSING.value) | ((kind == Kind.PENDING.value) & (cause == Cause.SOURCE.value))
        stale = (kind == Kind.MISMATCH.value) & (cause == Cause.STALE.value) & self.delivery.idempotent
        wanted = self.found.items.filter(lacking | stale).with_columns(as_money(pl.col("amount")))
        wanted = wanted if self.keys is None else wanted.filter(pl.col("key").is_in(list(self.keys)))
        with self.context.database.read() as cursor:
            self.items = self._released(cursor, wanted.filter(pl.col("acceptance").is_null())).sort("time", "key")
            unfinished = [
                last for last in outbox.latest(cursor, self.target) if self.keys is None or last.key in self.keys
            ]
            self._once_accepted = dict(
                cursor.frame("acceptances.left_behind", names=[*config.settings.reconciliations]).iter_rows()
            )
            listed = set(wanted.filter(pl.col("key").is_in([last.key for last in unfinished]))["key"])
            self._elsewhere = [last for last in unfinished if last.key not in listed]
            self._in_target = live_rows(cursor, config, self.pair.target, [last.key for last in self._elsewhere])
        self.total = len(self.items) + len(self._unfinished)

    def _released(self, cursor: Cursor, items: pl.DataFrame) -> pl.DataFrame:
        for field, values in self.delivery.only.items():
            column = field_values(cursor, self.context.config, self.pair.source.strategy, field, items["source_hash"])
            items = items.filter(column.fill_null("").is_in(allowed(values)))
        return items

    @property
    def _unfinished(self) -> list[outbox.Last]:
        return [
            it for it in self._elsewhere if it.key in self._in_target and it.steps > 1 and (it.midway or it.in_doubt)
        ]

    @property
    def seen_whole(self) -> list[outbox.Last]:
        """Deliveries that have ended with their row in the target."""
        unfinished = {last.key for last in self._unfinished}
        return [last for last in self._elsewhere if last.key in self._in_target and last.key not in unfinished]

    def __iter__(self) -> Iterator[Candidate]:
        with self.context.database.read() as cursor:
            sources = live_rows(cursor, self.context.config, self.pair.source, [last.key for last in self._unfinished])
            blank = (Kind.MATCHED, Cause.BY_KEY, None, None, None, None)
            yield from self._filled(
                cursor,
                [_Item(key, *blank, hash, self._in_target[key], "", *[None] * 5) for key, hash in sources.items()],
            )
            for chunk in self.items.select(_Item.__struct_fields__).iter_slices(_CHUNK):
                yield from self._filled(
                    cursor,
                    [_Item(key, Kind(kind), Cause(cause), *rest) for key, kind, cause, *rest in chunk.iter_rows()],
                )

    def _filled(self, cursor: Cursor, items: list[_Item]) -> Iterator[Candidate]:
        if not items:
            return
        source, target = self.pair.sides
        sources = documents(cursor, source.strategy, pl.Series([item.source_hash for item in items], dtype=pl.UInt64))
        targets = documents(cursor, target.strategy, pl.Series([item.target_hash for item in items], dtype=pl.UInt64))
        row_ids = {item.key: self._row_id(sources[item.source_hash]) for item in items}
        history = outbox.latest(cursor, self.target, [*row_ids], [*filter(None, row_ids.values())])
        by_key, by_row = {last.key: last for last in history}, {last.row_id: last for last in history if last.row_id}
        due = Arrival(self.pair, self.context.config.zone).due_before(self.context.clock.now())
        for item in items:
            row = sources[item.source_hash]
            candidate = Candidate(
                item.key, row_ids[item.key], item.time, Span(row.place_start, row.place_end), item.amount, item.currency
            )
            candidate.last = by_key.get(item.key) or by_row.get(candidate.row_id or "")
            candidate.young = item.kind is Kind.PENDING and (item.time or 0) >= due
            candidate.is_update = item.kind is Kind.MISMATCH
            if item.target_hash in targets:
                self.seen_in_target(candidate, exact.loads(targets[item.target_hash].document))
            self._fill(candidate, item, row)
            if item.kind is not Kind.MATCHED or passes(self.delivery.only, exact.loads(row.document)):
                yield candidate

    def _row_id(self, row: Document) -> str | None:
        """Stays the same when the reconciliation's key is changed."""
        strategy = self._stager.strategy
        return row.id and digest(
            strategy.request.path if strategy.request else strategy.table or self.pair.source.strategy, row.id
        )

    def seen_in_target(self, candidate: Candidate, document: Any) -> None:
        candidate.document = document
        if path := self.delivery.batches and self.delivery.batches.arrived:
            count = count_of(lines := dig(document, path)) or "0"
            candidate.arrived = int(count) if count.isdecimal() else None
            candidate.shown = frozenset(() if cell_text(lines) == count else values_in(lines))

    def _fill(self, candidate: Candidate, item: _Item, row: Document) -> None:
        if item.near:
            candidate.near = Message(item.near, (item.near_value or "",))
        elif item.cause in _PERHAPS_BOOKED:
            candidate.near = detail_of(item.said, item.value0, item.value1, item.value2, None, None)
        as_read = exact.loads(row.document)
        # From the row as sent, where a number is still a number.
        variables = {
            name: as_read[name] for group in self._stager.strategy.for_each for name in group if name in as_read
        }
        document = self._stager.document(exact.loads(row.data), variables)
        candidate.accepted_under = self._once_accepted.get(item.key)
        candidate.problem = (
            Hold.no_key() if item.side else Hold.source_lacks() if row.absent else next(self._problems(document), None)
        )
        try:
            candidate.payload = Payload.of(self.delivery, document, self.session.variables)
        except RenderError as error:
            candidate.problem = candidate.problem or error.said.changed(self.session.mask)

    def _problems(self, document: Any) -> Iterator[Message]:
        config = self.context.config
        for field, table in config.mapped_fields[self.pair.source.strategy]:
            [values] = cell_column([document], Cell(field, Reading.ITEMS), lambda _: None)
            yield from (
                Detail.unmapped(field, each, table)
                for each in (values or "").split(BETWEEN_ITEMS)
                if each and each not in config.mappings[table]
            )
        for field in self._stager.strategy.required:
            [value] = cell_column([document], Cell(field), lambda _: None)
            if (value or "").strip() in ("", "{}") or (value or "").startswith(UNREADABLE):
                yield Hold.empty_field(field)
