"""A run of a reconciliation as it is kept: its summary, and its findings while they are among the latest."""

from datetime import tzinfo
from functools import cached_property

import polars as pl
from msgspec import Struct

from qsync_tui.api.kinds import FINDINGS
from qsync_tui.api.protocol import decode
from qsync_tui.api.reconciliation_calls import Acceptance, Summary
from qsync_tui.basics.errors import UsageError, suggest
from qsync_tui.config.model import Config
from qsync_tui.context import SCHEDULER, Context
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.spans import FOREVER
from qsync_tui.grammars.times import local, to_ms
from qsync_tui.reconcile.filters import BUILT_IN
from qsync_tui.reconcile.finding_list import FindingList
from qsync_tui.reconcile.stored.sides import documents, field_values
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.reconciliation_sentences import Filter

_LISTS_HELD = 2  # in memory, however long they are
_FINDINGS_HELD = 2_000_000  # older lists are kept while all together hold no more


class Snapshot(Struct, dict=True):
    id: int
    made_at: int
    ranged: bool
    automatic: bool  # it only kept a screen or a delivery current
    actor: str
    basis: str
    settings: str
    through: int
    facts: str

    @cached_property
    def summary(self) -> Summary:
        summary: Summary = decode(self.facts, Summary)
        return summary

    @property
    def end(self) -> int:
        return end_of(self.summary)

    @property
    def by_hand(self) -> bool:
        return not self.automatic and self.actor != SCHEDULER


def end_of(summary: Summary) -> int:
    """Where a run's range ends. One with no end runs up to when it was made."""
    end = summary.picked[1] if summary.picked else FOREVER
    return to_ms(summary.as_of) if end == FOREVER else end


class AcceptanceLine(Struct):
    id: int
    name: str
    said: Message
    reason: str
    actor: str
    made_at: int
    until: int | None
    approved_by: str | None

    def described(self, zone: tzinfo) -> Acceptance:
        until = local(self.until - 1, zone).date() if self.until else None
        made_at = local(self.made_at, zone)
        return Acceptance(self.id, self.name, self.said, self.reason, self.actor, made_at, until, self.approved_by)


def snapshots(
    cursor: Cursor, name: str, *, id: int | None = None, ranged: bool | None = None, most: int = 0
) -> list[Snapshot]:
    """The latest first."""
    return cursor.rows(Snapshot, "findings.runs", name=name, id=id, ranged=ranged, most=most)


def standing(cursor: Cursor, name: str) -> Snapshot | None:
    """The latest run over all of the time. A look at one range leaves it alone."""
    return next(iter(snapshots(cursor, name, ranged=False, most=1)), None)


def items_of(
    cursor: Cursor, snapshot: Snapshot, *columns: str, key: str | None = None, only_findings: bool = False
) -> pl.DataFrame:
    kinds = [kind.value for kind in FINDINGS] if only_findings else None
    return cursor.frame("findings.items", check=snapshot.id, columns=columns, key=key, kinds=kinds)


def acceptances(cursor: Cursor, config: Config, ids: set[int]) -> list[Acceptance]:
    lines = cursor.rows(AcceptanceLine, "decisions.listed", ids=sorted(ids)) if ids else []
    return [each.described(config.zone) for each in lines]


def with_notes(cursor: Cursor, name: str, items: pl.DataFrame) -> pl.DataFrame:
    notes = cursor.frame("decisions.notes", name=name)
    items = items.drop("owner", "note", strict=False)
    return items.join(notes, on="key", how="left", maintain_order="left") if len(notes) else items


def list_of(context: Context, name: str, snapshot: Snapshot, items: pl.DataFrame | None = None) -> FindingList:
    """The last few are held in memory, so that a screen can filter and sort a million findings at once."""
    lists = context.turns.lists
    with context.database.read() as cursor:
        changes = cursor.number("findings.changes_by_people")
        seen, held = lists.get(snapshot.id, (None, None))
        if isinstance(held, FindingList) and seen == changes:
            return held
        if held:
            items = held.items.with_columns(
                _in_order(items_of(cursor, snapshot, "position", "acceptance"))["acceptance"]
            )
        items = with_notes(cursor, name, _in_order(items_of(cursor, snapshot)) if items is None else items)
    found = FindingList(
        items,
        context.config.zone,
        lambda rows, field: _read_field(context, name, rows, field),
        held.fields if held else {},
    )
    lists[snapshot.id] = changes, found
    for old in list(lists)[:-_LISTS_HELD]:
        if sum(len(each.items) for _, each in list(lists.values())) > _FINDINGS_HELD:
            lists.pop(old, None)
    return found


def _in_order(items: pl.DataFrame) -> pl.DataFrame:
    return items if items["position"].is_sorted() else items.sort("position")


def _read_field(context: Context, name: str, items: pl.DataFrame, field: str) -> pl.Series:
    """The source row's, or else the target row's."""
    config = context.config
    pair = context.config.reconciliation(name)
    theirs = next((each.target for each in (*pair.shared, *pair.compare) if each.source == field), field)
    with context.database.read() as cursor:
        values = field_values(cursor, config, pair.source.strategy, field, items["source_hash"])
        lacking = items["target_hash"].set(values.is_not_null(), None)
        values = (
            values.fill_null(field_values(cursor, config, pair.target.strategy, theirs, lacking))
            if lacking.count()
            else values
        )
        unseen = len(items) and not values.count() and all(each.source != field for each in pair.shared)
        if unseen and field not in (known := field_names(cursor, config, name, items)):
            raise UsageError(Filter.no_such_field(field, suggest(field, [*BUILT_IN, *known])))
    return values


def field_names(cursor: Cursor, config: Config, name: str, items: pl.DataFrame) -> list[str]:
    """Those that these findings' rows have, from a sample. The ones with the fewest values come first."""
    sample = items.gather_every(len(items) // 100 + 1)
    values = dict[str, set[str | None]]()
    for side, column in zip(config.reconciliation(name).sides, ("source_hash", "target_hash"), strict=True):
        for row in documents(cursor, side.strategy, sample[column]).values():
            for path, value in exact_json.leaves(exact_json.loads(row.document)).items():
                values.setdefault(path, set()).add(value)
    return sorted(values, key=lambda path: (len(values[path]), path))
