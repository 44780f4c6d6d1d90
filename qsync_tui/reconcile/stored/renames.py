"""What was proven and accepted follows a strategy or a reconciliation to its new name.

stored    configured, with the same settings   result
flows     payments                             renamed
flows     payments and receipts                not renamed, since either could be meant
"""

from collections.abc import Mapping

from msgspec import Struct

from qsync_tui.api.kinds import Action, Entry
from qsync_tui.basics.digests import digest
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.journal.decisions import address_of
from qsync_tui.pull.state import scope_of
from qsync_tui.wording.sentences.reconciliation_sentences import Accepting


class _Known(Struct):
    name: str
    sides: str | None


def sides_digest(config: Config, name: str) -> str:
    """The two systems, and after a space what is taken from them."""
    sides = config.reconciliation(name).sides
    systems = digest([address_of(config, side.strategy) for side in sides])
    return f"{systems} {digest([(side.key, side.where) for side in sides])}"


def _renamed_pairs(stored: Mapping[str, str | None], configured: Mapping[str, str]) -> list[tuple[str, str]]:
    """One that was edited too is known by its systems alone."""
    systems = [{name: (sides or "").partition(" ")[0] for name, sides in each.items()} for each in (stored, configured)]
    return _renames(stored, configured) or _renames(systems[0], systems[1])


def _renames(stored: Mapping[str, str | None], configured: Mapping[str, str]) -> list[tuple[str, str]]:
    """Only where just one name has gone, and just one has come, for the same thing."""
    gone = stored.keys() - configured.keys()
    come = configured.keys() - stored.keys()
    pairs = [(old, new) for old in gone for new in come if stored[old] == configured[new]]
    return [(old, new) for old, new in pairs if sum(old == first or new == second for first, second in pairs) == 1]


def follow_renames(context: Context) -> None:
    config = context.config
    with context.database.read() as cursor:
        scopes = dict(cursor.frame("ledger.scopes").select("strategy", "scope").iter_rows())
        known = {each.name: each.sides for each in cursor.rows(_Known, "findings.names")}
    strategies = _renames(scopes, {name: scope_of(config, name) for name in config.settings.strategies})
    pairs = _renamed_pairs(known, {name: sides_digest(config, name) for name in config.settings.reconciliations})
    for kind, renames, queries in (
        (Entry.STRATEGY, strategies, ("ledger", "journal")),
        (Entry.RECONCILIATION, pairs, ("findings",)),
    ):
        for old, new in renames:
            with context.database.write() as cursor:
                for file in queries:
                    cursor.run(f"{file}.rename", old=old, new=new)
                context.audit(cursor, Action.RENAME, Accepting.renamed(kind, old, new))
