"""Asking the target for each row's key, just before the row goes.

Whatever comes back is pulled from where it lies, and judged like any other document. Only one that the listing doesn't
give is checked here, by its key.

    asked for K5, the target gives       then
    a booking of K5                      the row is in the target, and isn't sent
    a document of "K4,K5", not listed    the row is held
    an error                             the row is held
    nothing                              the row may go
"""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from qsync_tui.context import Context
from qsync_tui.deliver.absence_proof import Prover
from qsync_tui.deliver.send_rules import Candidate, Objection
from qsync_tui.pull.read.lookup import Found
from qsync_tui.pull.stage.row_reader import Stager, keys_in, passes
from qsync_tui.reconcile.pairing.mentions import mentions
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.delivery_sentences import Hold


class Lookups:
    def __init__(self, context: Context, delivery: str, prover: Prover) -> None:
        self._context = context
        self._delivery = delivery
        self._prover = prover
        config = context.config
        self._side = config.reconciliation(config.delivery(delivery).reconciliation).target
        self._stager = Stager(config, self._side.strategy)
        self._found: dict[str, Found | Message] = {}
        self._staged: set[str] = set()  # the ids of the documents that came, and are in the store

    async def ask(self, rows: Sequence[Candidate]) -> bool:
        """Returns whether more of the target was read."""
        documents = []
        for row in rows:
            found = self._found[row.key] = await self._prover.look_up(row.key)
            if not isinstance(found, Message) and not row.document:
                documents += [*found.documents, *found.others]
        times = [time for time in map(self._stager.time_of, documents) if time is not None]
        await self._prover.stage(times)
        await asyncio.to_thread(self._note_staged, documents)
        return bool(times)

    def _note_staged(self, documents: list[Any]) -> None:
        ids = list(filter(None, self._ids_of(documents)))
        with self._context.database.read() as cursor:
            self._staged = set(cursor.column(str, "sides.live_ids", strategy=self._side.strategy, ids=ids))

    def _ids_of(self, documents: list[Any]) -> list[str | None]:
        return keys_in(documents, self._stager.strategy.key)

    def has(self, key: str) -> bool:
        return key in self._found

    def apply(self, row: Candidate, seen_in_target: Callable[[Candidate, Any], None]) -> None:
        found = self._found.get(row.key)
        if found is None:
            row.problem = row.problem or Hold.next_run(self._delivery)
        elif isinstance(found, Message):
            row.problem = found
        elif booking := next(filter(self._is_booking, found.documents), None):
            seen_in_target(row, booking)
        elif unjudged := self._unjudged(row.key, [*found.documents, *found.others]):
            row.objection = Objection(Hold.looked_up(unjudged, self._delivery, row.key))

    def _is_booking(self, document: Any) -> bool:
        flag = self._stager.strategy.deleted_when
        return passes(self._side.where, document) and not (flag and passes(flag, document))

    def _unjudged(self, key: str, documents: list[Any]) -> str | None:
        """The key of one that bears this key, and that the judge hasn't seen."""
        ids = self._ids_of(documents)
        keys = [
            each for each, id in zip(keys_in(documents, self._side.key), ids, strict=True) if id not in self._staged
        ]
        if not keys:
            return None
        holders = pl.Series("key", keys, pl.String).to_frame().with_row_index("row")
        bearing = mentions(pl.Series([key]), holders, len(self._side.key))
        return keys[bearing["row"][0]] if len(bearing) else None
