"""Notes, owners, and pairs made by hand."""

import polars as pl
from msgspec import Struct

from qsync_tui.api.kinds import Action
from qsync_tui.api.reconciling import Note, Pair
from qsync_tui.context import Context
from qsync_tui.display.sentences.reconciling import Pairing
from qsync_tui.errors import UsageError
from qsync_tui.messages import Message
from qsync_tui.reconcile.stored.accepting import record
from qsync_tui.reconcile.stored.search import rows_called


class _HandPair(Struct):
    reconciliation: str
    key: str
    target_id: str
    acceptance: int


def note(context: Context, request: Note, chosen: pl.DataFrame, what: Message) -> None:
    with context.database.write() as cursor:
        cursor.register("chosen", chosen.select("key").drop_nulls())
        values = {"owner": request.owner, "note": request.text, "actor": context.actor, "now": context.clock.now()}
        cursor.run("acceptances.note", name=request.name, **values)
        context.audit(cursor, Action.NOTE, Pairing.noted(request.name, what, request.owner or "–", request.text or "–"))


def pair(context: Context, request: Pair) -> None:
    config, name, key, id = context.config, request.name, request.key, request.id
    source, target = config.reconciliation(name).sides
    with context.database.write() as cursor:
        if request.undo:
            if not cursor.number("acceptances.unpair", name=name, key=key, id=id):
                raise UsageError(Pairing.not_paired(key))
            context.audit(cursor, Action.UNPAIR, Pairing.unpaired(name, key))
            return
        if not any((row.key or row.id) == key for row in rows_called(cursor, config, source, key)):
            raise UsageError(Pairing.no_key(source.strategy, key))
        if not (found := cursor.number("acceptances.has_row", strategy=target.strategy, id=id)):
            raise UsageError(Pairing.no_id(target.strategy, id))
        if found > 1:
            raise UsageError(Pairing.several_rows(target.strategy, id, found))
        if taken := cursor.frame("acceptances.pairs", name=name).filter(target_id=id)["key"].to_list():
            raise UsageError(Pairing.taken(id, taken[0]))
        acceptance = record(cursor, context, name, Pairing.paired(key, id), request.reason, Action.PAIR)
        cursor.insert("hand_pairs", _HandPair(name, key, id or "", acceptance))
