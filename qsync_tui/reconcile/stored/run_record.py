"""Keeping a run: which of its findings are accepted, new or cleared, and which doubts stand."""

from collections import Counter
from functools import cache

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from qsync_tui.api.kinds import Cause, Role
from qsync_tui.api.protocol import encode, public_json
from qsync_tui.api.reconciliation_calls import DoubtDetail, Summary
from qsync_tui.basics.frames import with_lists
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import to_ms
from qsync_tui.pull.stage.value_counts import save_value_counts
from qsync_tui.reconcile.filters import IS_FINDING
from qsync_tui.reconcile.stored import old_formats, renames
from qsync_tui.reconcile.stored.acceptances import carried_over
from qsync_tui.reconcile.stored.carried_items import brought_forward
from qsync_tui.reconcile.stored.judgement import Examined, settings_digest
from qsync_tui.reconcile.stored.snapshots import Snapshot, acceptances, end_of, items_of, list_of, snapshots
from qsync_tui.reconcile.verdict import Doubt, with_acceptances
from qsync_tui.store import settled_doubts as stored_doubts
from qsync_tui.store.cursor import Cursor

_WHICH = pl.struct("kind", "key").hash().alias("which")


class _CheckLine(Struct):
    id: int
    reconciliation: str
    made_at: int
    ranged: bool
    automatic: bool
    actor: str
    basis: str
    settings: str
    through: int
    facts: str
    summary: str
    sides: str
    listed: bool = True


def save(context: Context, examined: Examined, *, automatic: bool = False) -> Snapshot:
    config, result = context.config, examined.result
    name, picked, now = result.summary.name, result.terms.reach.picked, to_ms(result.summary.as_of)
    if any(group.cause is Cause.UNMAPPED for group in result.summary.groups):
        save_value_counts(context.database, config, result.terms.source.name)
    with context.database.write() as cursor:
        settings, kept, check = settings_digest(config, name), snapshots(cursor, name), cursor.next_id()
        old_formats.move_acceptances(cursor, context, result, settings)
        items, summary = _with_brought_forward(cursor, config, examined, settings)
        items = carried_over(cursor, context, name, items, settings, picked, end_of(summary))
        summary, settled = _with_doubts(cursor, replace(summary, id=check), result.doubts)
        items, summary = _beside_earlier(cursor, items, summary, kept, automatic)
        ids = examined.acceptances | settled | set(items["acceptance"].drop_nulls().unique())
        summary = with_acceptances(replace(summary, acceptances=acceptances(cursor, config, ids)), items)
        cursor.append("finding_log", _as_logged(items, check))
        if result.suspects is not None and not summary.ranged:
            cursor.append("suspects", result.suspects.with_columns(check_id=pl.lit(check, pl.Int64)))
        about = (
            now,
            summary.ranged,
            automatic,
            context.actor,
            examined.basis,
            settings,
            examined.through,
            encode(summary).decode(),
        )
        cursor.insert(
            "checks",
            _CheckLine(check, name, *about, public_json(summary).decode(), renames.sides_digest(config, name)),
        )
        cursor.run("findings.prune", name=name)
    snapshot = Snapshot(check, *about)
    for old in kept:
        context.turns.lists.pop(old.id, None)
    list_of(context, name, snapshot, items)
    return snapshot


def _as_logged(items: pl.DataFrame, check: int) -> pl.DataFrame:
    items = items.with_row_index("position").with_columns(check_id=pl.lit(check, pl.Int64))
    # Filtering inside the lists would take gigabytes where a day's total has thousands of members.
    fields = {name: pl.col("members").list.eval(pl.element().struct.field(name)) for name in ("side", "hash")}
    members = items.select("position", **fields).drop_nulls().explode("side", "hash")
    for role in Role:
        hashes = members.filter(side=role.value).group_by("position").agg("hash")
        in_order = with_lists(items.select("position"), hashes, on="position")
        items = items.with_columns(in_order["hash"].alias(f"{role.value}_hashes"))
    return items


def _with_brought_forward(
    cursor: Cursor, config: Config, examined: Examined, settings: str
) -> tuple[pl.DataFrame, Summary]:
    """A carried finding that is open again counts in this range too, though its money is on no line of the bridge."""
    items, summary = examined.result.items, examined.result.summary
    if examined.earlier is None:
        return items, summary
    carried, overdue = brought_forward(cursor, config, summary.name, examined.earlier, settings, end_of(summary))
    return pl.concat([overdue.join(items, on="id", how="anti"), items]), replace(summary, brought_forward=carried)


def _with_doubts(cursor: Cursor, summary: Summary, doubts: list[Doubt]) -> tuple[Summary, set[int]]:
    """Returns the acceptances of those that the operator has settled, too."""
    name, settled = summary.name, stored_doubts.settled(cursor, summary.name)
    cursor.run("ledger.drop_open_doubts", name=name)
    ids = {settled[doubt.code, doubt.facts] for doubt in doubts if doubt.code and (doubt.code, doubt.facts) in settled}
    standing = [doubt for doubt in doubts if (doubt.code, doubt.facts) not in settled]
    codes, said = Counter(doubt.code for doubt in standing if doubt.code), []
    for doubt in standing:
        if doubt.code:
            asked = stored_doubts.Doubt(doubt.code, doubt.facts, doubt.said)
            stored_doubts.raise_doubt(cursor, name, asked)
            said.append(asked.asked_of(name, alone=codes[doubt.code] == 1))
        else:
            said.append(doubt.said)
    details = [DoubtDetail(doubt.kind, doubt.code, doubt.said) for doubt in standing]
    return replace(summary, doubts=said, doubt_codes=list(codes), doubt_details=details), ids


def _beside_earlier(
    cursor: Cursor, items: pl.DataFrame, summary: Summary, kept: list[Snapshot], automatic: bool
) -> tuple[pl.DataFrame, Summary]:
    """Adds `first_seen` and `is_new`, and logs what has cleared from the standing findings."""

    @cache
    def findings_of(id: int) -> pl.DataFrame:
        snapshot = next(each for each in kept if each.id == id)
        columns = ("kind", "key", "cause", "time", "amount", "currency", "first_seen")
        return items_of(cursor, snapshot, *columns, only_findings=True).with_columns(_WHICH)

    standing = next((each for each in kept if not each.ranged), None)
    recent = [findings_of(each.id) for each in kept if not standing or each.id >= standing.id]
    items = _with_first_seen(items.with_columns(_WHICH, is_new=IS_FINDING), recent, to_ms(summary.as_of))
    if standing and not summary.ranged:
        _log_cleared(cursor, summary, _cleared(findings_of(standing.id), items, summary))
    if before := _run_before(kept, summary, automatic):
        earlier = findings_of(before.id)
        items = items.with_columns(is_new=IS_FINDING & ~pl.col("which").is_in(earlier["which"].implode()))
        summary = replace(summary, since=before.summary.as_of, cleared=len(_cleared(earlier, items, summary)))
    return items.drop("which"), replace(summary, new=int(items["is_new"].sum()))


def _range_of(summary: Summary) -> Span:
    return Span(*summary.picked or (0, 0))


def _run_before(kept: list[Snapshot], summary: Summary, automatic: bool) -> Snapshot | None:
    """The run to compare with. Beside one over a narrower range, old findings would seem new."""
    asked_for = [each for each in kept if automatic or not each.automatic]
    covering = (each for each in (*asked_for, *kept) if not _range_of(summary).without([_range_of(each.summary)]))
    return next(covering, asked_for[0]) if asked_for else None


def _with_first_seen(items: pl.DataFrame, earlier: list[pl.DataFrame], now: int) -> pl.DataFrame:
    first_seen = pl.lit(now, pl.Int64)
    if earlier:
        seen = pl.concat(each.select("which", "first_seen") for each in earlier).group_by("which").min()
        items = items.join(seen, on="which", how="left", maintain_order="left")
        first_seen = pl.coalesce("first_seen", first_seen)
    return items.with_columns(first_seen=pl.when(IS_FINDING).then(first_seen))


def _cleared(earlier: pl.DataFrame, items: pl.DataFrame, summary: Summary) -> pl.DataFrame:
    """A finding outside this run's range wasn't looked at, so it hasn't cleared."""
    was_looked_at = pl.col("time").is_between(*_range_of(summary), "left").fill_null(True)
    return earlier.join(items, on="which", how="anti").filter(was_looked_at)


def _log_cleared(cursor: Cursor, summary: Summary, cleared: pl.DataFrame) -> None:
    if cleared.is_empty():
        return
    changes = cleared.select("kind", "key", "cause", "amount", "currency").with_columns(
        check_id=summary.id,
        change=pl.lit("cleared"),
        reconciliation=pl.lit(summary.name),
        made_at=to_ms(summary.as_of),
    )
    cursor.append("finding_changes", changes)
