"""Recording what an operator decides, and finding it again after a restore, a rename or an edit.

A decision belongs to the reconciliation whose name it bears. Once that name has left the config, it belongs to any
that compares the same two systems.
"""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import polars as pl
from msgspec.structs import replace

from qsync_tui.api.kinds import Action
from qsync_tui.basics.digests import digest
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.journal import file
from qsync_tui.journal.copy import add_decision
from qsync_tui.journal.lines import DECIDED, Decision, packed, whole
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.reconciliation_sentences import Accepting

_IDENTITY = ("kind", "side", "key", "id", "currency")
_STANDING: dict[str, Any] = {
    **dict.fromkeys(("row", "decision"), pl.Int64),
    **DECIDED,
    **dict.fromkeys(("seen_under", "seen_facts", "entry", "name", "settings"), pl.String),
    "until": pl.Int64,
    "reason": pl.String,
    "cleared": pl.Boolean,
}


def address_of(config: Config, name: str) -> str:
    """A digest of where a strategy's rows come from, whatever it is called and however they are read."""
    strategy = config.strategy(name)
    if strategy.reads_staged:
        return digest(sorted(address_of(config, each) for each in config.inputs_of(name)))
    url = config.settings.connections[strategy.connection].url if strategy.connection else ""
    host = url.rpartition("@")[2].rstrip("/")  # a database's url has its password
    listing = strategy.request.path.strip("/") if strategy.request else strategy.table or strategy.query
    return digest(host, listing, strategy.file, strategy.sheet)


def filing(config: Config, name: str) -> dict[str, Any]:
    """What the decisions about a strategy or a reconciliation are filed under."""
    found: dict[str, Any] = {"name": name, "config": config.path.name}
    if pair := config.settings.reconciliations.get(name):
        source, target = pair.source.strategy, pair.target.strategy
        found |= {"source": source, "source_at": address_of(config, source)}
        found |= {"target": target, "target_at": address_of(config, target)}
    return found


def require_reason(reason: str) -> None:
    if not reason.strip():
        raise UsageError(Accepting.needs_reason())


def new_decision(context: Context, name: str, action: Action, said: Message, reason: str = "") -> Decision:
    about: dict[str, Any] = {
        "said": said,
        "reason": reason,
        "approved_by": context.grant.approver if context.grant else None,
    }
    return Decision(uuid4().hex, context.clock.now(), context.actor, action, **filing(context.config, name) | about)


def record(cursor: Cursor, context: Context, decision: Decision, rows: pl.DataFrame, *, audited: bool = True) -> int:
    """Returns its id."""
    return record_all(cursor, context, [(decision, rows)], audited=audited)[0]


def record_all(
    cursor: Cursor, context: Context, decided: Sequence[tuple[Decision, pl.DataFrame]], *, audited: bool = True
) -> list[int]:
    """On the disk first, and in one write, so that the database never knows more than the journal."""
    file.append(file.path_of(context), [replace(decision, rows=packed(whole(rows))) for decision, rows in decided])
    ids = []
    for decision, rows in decided:
        seen = [rows[name] for name in ("seen_under", "seen_facts") if name in rows]
        ids.append(add_decision(cursor, decision, whole(rows).hstack(seen), audited=audited))
    return ids


def undoing(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of a decision that takes these standing ones back."""
    return rows.select(*_IDENTITY, undoes="entry")


def standing(cursor: Cursor, config: Config, name: str, action: Action, *, any_name: bool = False) -> pl.DataFrame:
    """The rows that were accepted or paired, the latest first. With `any_name`, all that are about the same target."""
    ids = ids_of(cursor, config, name, action, any_name=any_name)
    return cursor.frame("decisions.standing", ids=ids) if ids else pl.DataFrame(schema=_STANDING)


def ids_of(cursor: Cursor, config: Config, name: str, action: Action, *, any_name: bool = False) -> list[int]:
    values = filing(config, name) | {"names": [*config.settings.reconciliations]}
    return cursor.column(int, "decisions.own", **values, action=action, any_name=any_name)


def file_by_systems(context: Context) -> None:
    """Earlier formats knew a decision by its reconciliation's name alone."""
    with context.database.read() as cursor:
        unfiled = set(cursor.column(str, "decisions.unfiled"))
    for name in unfiled & context.config.settings.reconciliations.keys():
        with context.database.write() as cursor:
            cursor.run("decisions.file_by_systems", **filing(context.config, name))
