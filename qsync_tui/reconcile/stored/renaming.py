"""What was proven and accepted follows a strategy or a reconciliation to its new name."""

from collections.abc import Mapping

from msgspec import Struct

from qsync_tui.api.kinds import Action, Entry
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.display.sentences.reconciling import Accepting
from qsync_tui.pull.state import digest, scope_of
from qsync_tui.store.cursor import Cursor


class _Known(Struct):
    name: str
    sides: str | None
    has_acceptances: bool


def sides_digest(config: Config, name: str) -> str:
    return digest(
        [(scope_of(config, side.strategy), side.key, side.where) for side in config.reconciliation(name).sides]
    )


def left_behind(cursor: Cursor, config: Config) -> list[str]:
    known = cursor.rows(_Known, "findings.names")
    return [each.name for each in known if each.has_acceptances and each.name not in config.settings.reconciliations]


def _renames(stored: Mapping[str, str | None], configured: Mapping[str, str]) -> list[tuple[str, str]]:
    """Only where just one name has gone, and just one has come, for the same thing."""
    gone, come = stored.keys() - configured.keys(), configured.keys() - stored.keys()
    pairs = [(old, new) for old in gone for new in come if stored[old] == configured[new]]
    return [(old, new) for old, new in pairs if sum(old == first or new == second for first, second in pairs) == 1]


def follow_renames(context: Context) -> None:
    config = context.config
    with context.database.read() as cursor:
        scopes = dict(cursor.frame("ledger.scopes").select("strategy", "scope").iter_rows())
        known = {each.name: each.sides for each in cursor.rows(_Known, "findings.names")}
    strategies = _renames(scopes, {name: scope_of(config, name) for name in config.settings.strategies})
    pairs = _renames(known, {name: sides_digest(config, name) for name in config.settings.reconciliations})
    for kind, renames, queries in (
        (Entry.STRATEGY, strategies, ("ledger", "journal")),
        (Entry.RECONCILIATION, pairs, ("findings",)),
    ):
        for old, new in renames:
            with context.database.write() as cursor:
                for file in queries:
                    cursor.run(f"{file}.rename", old=old, new=new)
                context.audit(cursor, Action.RENAME, Accepting.renamed(kind, old, new))
