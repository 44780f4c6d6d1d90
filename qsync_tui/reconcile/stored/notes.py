"""Notes and owners, which stay with a finding's key."""

import polars as pl

from qsync_tui.api.kinds import Action
from qsync_tui.api.reconciliation_calls import Note
from qsync_tui.context import Context
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.reconciliation_sentences import Pairing


def note(context: Context, request: Note, chosen: pl.DataFrame, what: Message) -> None:
    with context.database.write() as cursor:
        cursor.register("chosen", chosen.select("key").drop_nulls())
        values = {"owner": request.owner, "note": request.text, "actor": context.actor, "now": context.clock.now()}
        cursor.run("decisions.note", name=request.name, **values)
        context.audit(cursor, Action.NOTE, Pairing.noted(request.name, what, request.owner or "–", request.text or "–"))
