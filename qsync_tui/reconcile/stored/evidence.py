"""The rows behind one finding, for a pane that follows the cursor."""

from collections.abc import Sequence

import polars as pl
from msgspec import Struct

from qsync_tui.api.kinds import Cause, Role
from qsync_tui.api.reconciliation_calls import Finding
from qsync_tui.api.screen_calls import Evidence, GapAt, Record
from qsync_tui.api.story_calls import ComparedField
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Amount, Reconciliation
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.amounts import money
from qsync_tui.grammars.signed_amounts import read_signed
from qsync_tui.grammars.times import show_time
from qsync_tui.pull.state import load_state, own_coverage, staging_of
from qsync_tui.reconcile.finding_list import FindingList
from qsync_tui.reconcile.stored.field_comparison import IN_PARTS, compared_fields, side_by_side
from qsync_tui.reconcile.stored.mapped_fields import unmapped_values_of
from qsync_tui.reconcile.stored.sides import key_column, terms_of
from qsync_tui.reconcile.stored.snapshots import acceptances
from qsync_tui.store.cursor import Cursor

# Both are more than a pane shows. The key's story has the rows whole.
_MOST_FIELDS = 200
_LONGEST_VALUE = 500


class _Row(Struct):
    hash: int
    id: str
    key: str | None
    time: int | None
    document: str


class _Noted(Struct):
    actor: str
    made_at: int


def evidence_of(cursor: Cursor, config: Config, name: str, found: FindingList, place: int, now: int) -> Evidence:
    pair = config.reconciliation(name)
    [finding] = found.findings(pl.Series([place]))
    source_hash, target_hash, gap_start = found.items.select("source_hash", "target_hash", "gap_start").row(place)
    source = _rows(cursor, config, name, Role.SOURCE, [source_hash])
    target = _rows(cursor, config, name, Role.TARGET, [target_hash])
    lacking = Role.TARGET if source else Role.SOURCE
    candidates = _rows(cursor, config, name, lacking, _hashes(cursor, config, name, lacking, finding.candidates))
    times = config.strategy(pair.source.strategy).time, config.strategy(pair.target.strategy).time
    ids = {finding.acceptance_id} if finding.acceptance_id else set()
    return Evidence(
        source=_record(config, name, Role.SOURCE, source[0]) if source else None,
        target=_record(config, name, Role.TARGET, target[0]) if target else None,
        labels=(pair.source.label, pair.target.label),
        aligned=_aligned(pair, times),
        amounts=pair.amount_names,
        times=times,
        compared=_compared(cursor, config, name, finding, [*source, *target], now) if source and target else [],
        candidates=[_record(config, name, lacking, row) for row in candidates],
        unmapped=unmapped_values_of(config, pair.source.strategy, exact_json.loads(source[0].document))
        if source
        else [],
        gap=_gap(cursor, config, name, finding.cause, gap_start),
        acceptance=next(iter(acceptances(cursor, config, ids)), None),
        noted=_noted(cursor, name, finding),
    )


def _noted(cursor: Cursor, name: str, finding: Finding) -> tuple[str, int] | None:
    """Who gave it its owner or its note, and when."""
    if not (finding.owner or finding.note):
        return None
    noted = cursor.row(_Noted, "panels.noted", name=name, key=finding.key)
    return (noted.actor, noted.made_at) if noted else None


def _hashes(cursor: Cursor, config: Config, name: str, role: Role, ids: list[str]) -> list[int]:
    side = config.reconciliation(name).sides[role is Role.TARGET]
    return cursor.column(int, "panels.hashes_of_ids", strategy=side.strategy, ids=ids) if ids else []


def _rows(cursor: Cursor, config: Config, name: str, role: Role, hashes: Sequence[int | None]) -> list[_Row]:
    side = config.reconciliation(name).sides[role is Role.TARGET]
    among = [each for each in hashes if each is not None]
    if not among:
        return []
    cursor.register("among", pl.Series("hash", among, pl.UInt64).to_frame())
    rows = cursor.rows(_Row, "panels.records", strategy=side.strategy, key=key_column(config, side))
    return sorted(rows, key=lambda row: (row.time or 0, row.id))


def _record(config: Config, name: str, role: Role, row: _Row) -> Record:
    pair = config.reconciliation(name)
    values = exact_json.leaves(exact_json.opened(exact_json.loads(row.document)))
    time_field = config.strategy(pair.sides[role is Role.TARGET].strategy).time or ""
    if row.time and (values.get(time_field) or "").isdecimal():  # an epoch is shown as a date and a time
        values[time_field] = show_time(row.time, config.zone)
    fields = [(path, value and value[:_LONGEST_VALUE]) for path, value in list(values.items())[:_MOST_FIELDS]]
    key = row.key if row.key and row.key.strip(" ") else None
    return Record(role, row.id, key, row.time, _amount_in(values, pair.amounts[role is Role.TARGET]), fields)


def _amount_in(values: dict[str, str | None], amount: Amount | None) -> str | None:
    if not amount:
        return None
    cells = [pl.Series([values.get(field)], dtype=pl.String) for field in amount.fields]
    if amount.signs == [1]:
        return values.get(amount.name)
    read = read_signed(cells, amount.signs)
    return read.text[0] if read.number[0] is None else money(read.number[0])


def _aligned(pair: Reconciliation, times: tuple[str | None, str | None]) -> list[tuple[str, str]]:
    shared = [*pair.compare, *pair.totals_by, *(each for rule in pair.match for each in rule.same)]
    names = [
        pair.amount_names,
        times,
        *((each.source, each.target) for each in shared),
        *zip(pair.source.key, pair.target.key, strict=False),
        (pair.source.currency, pair.target.currency),
    ]
    return list(dict.fromkeys((ours, theirs) for ours, theirs in names if ours and theirs))


def _compared(
    cursor: Cursor, config: Config, name: str, finding: Finding, rows: list[_Row], now: int
) -> list[ComparedField]:
    """By the judge's own rules, which need the rows to be staged under the settings as they are."""
    strategies = [side.strategy for side in config.reconciliation(name).sides]
    if any(load_state(cursor, config, each).staging != staging_of(config, each) for each in strategies):
        return []
    terms = terms_of(cursor, config, name, now, pl.Series([row.hash for row in rows], dtype=pl.UInt64))
    return compared_fields(side_by_side(terms), terms, in_parts=finding.cause in IN_PARTS)


def _gap(cursor: Cursor, config: Config, name: str, cause: Cause, start: int | None) -> GapAt | None:
    """The gap that is the finding's cause, if it still stands."""
    if start is None:
        return None
    strategy = config.reconciliation(name).sides[cause is Cause.TARGET_GAP].strategy
    for gap in own_coverage(cursor, config, strategy).gaps:
        if gap.start <= start < gap.end:
            return GapAt(strategy, gap.start, gap.end, gap.status, gap.reason)
    return None
