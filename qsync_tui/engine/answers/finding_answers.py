"""The screen's views of one run's findings. None of them judges anything again."""

from contextlib import suppress

import polars as pl

from qsync_tui.api import screen_calls as api
from qsync_tui.api.reconciliation_calls import Bridge
from qsync_tui.basics.errors import UsageError
from qsync_tui.context import Context
from qsync_tui.engine.calls import always_answers
from qsync_tui.engine.core import Engine
from qsync_tui.reconcile import filters
from qsync_tui.reconcile.finding_list import FindingList
from qsync_tui.reconcile.stored.changes import change_totals, changes
from qsync_tui.reconcile.stored.evidence import evidence_of
from qsync_tui.reconcile.stored.snapshots import Snapshot, field_names, list_of, snapshots, standing
from qsync_tui.reconcile.verdict import counted_groups
from qsync_tui.wording.sentences.reconciliation_sentences import Accepting

_MOST_TIERS = 1000


def _run(context: Context, among: api.Among) -> Snapshot:
    context.config.reconciliation(among.name)
    with context.database.read() as cursor:
        shown = snapshots(cursor, among.name, id=among.run) if among.run else []
        if run := shown[0] if shown else standing(cursor, among.name):
            return run
    raise UsageError(Accepting.none_fits(among.name))


def _list(context: Context, among: api.Among) -> FindingList:
    return list_of(context, among.name, _run(context, among))


@always_answers
def list_findings(engine: Engine, context: Context, request: api.ListFindings) -> api.Listed:
    found = _list(context, request.among)
    view = request.view
    places = found.places(request.among.choice, context.clock.now(), request.sort)
    terms = [*filters.parse(request.among.choice.filter), filters.Term(request.sort.removeprefix("-"), ":", "")]
    names = [*(name for name in request.fields if _can_show(found, name)), *(term.name for term in terms if term.field)]
    names = list(dict.fromkeys(names))
    rows = found.findings(places.slice(view.offset, view.most), [name.removeprefix("row.") for name in names])
    accepted = found.items["acceptance"].is_not_null().gather(places).sum()
    money = found.money(places.head(len(places) - int(accepted)))  # the open ones come first
    return api.Listed(
        api.Slice(len(places), rows, _position(found, places, view.selected)), int(accepted), money, names
    )


def _can_show(found: FindingList, name: str) -> bool:
    """A column whose field no row has any longer is left out, where a filter on it would be a mistake."""
    with suppress(UsageError):
        found.findings(pl.Series(dtype=pl.get_index_type()), [name.removeprefix("row.")])
        return True
    return False


def _position(found: FindingList, places: pl.Series, selected: str | None) -> int | None:
    """`selected` is a `row_id`."""
    if selected is None:
        return None
    id, _, accepted = selected.partition(" ")
    same = found.items.select("id", "acceptance", "position").filter(
        pl.col("id") == pl.lit(int(id), pl.UInt64), pl.col("acceptance").is_not_null() == bool(accepted)
    )
    return places.index_of(same["position"][0]) if len(same) else None


@always_answers
def group_findings(engine: Engine, context: Context, request: api.GroupFindings) -> api.Tiers:
    tiers = _list(context, request.among).tiers(request.among.choice, context.clock.now(), request.by, _MOST_TIERS + 1)
    return api.Tiers(tiers[:_MOST_TIERS], len(tiers) > _MOST_TIERS)


@always_answers
def list_fields(engine: Engine, context: Context, request: api.ListFields) -> list[str]:
    found = _list(context, request.among)
    places = found.places(request.among.choice, context.clock.now())
    with context.database.read() as cursor:
        rows = found.items.select("source_hash", "target_hash")[places]
        names = field_names(cursor, context.config, request.among.name, rows)
    names = [f"row.{name}" if name in filters.BUILT_IN else name for name in names]
    return [name for name in names if not set(name) & set(":：=<>!") and not name.startswith("-")]


@always_answers
def count_findings(engine: Engine, context: Context, request: api.CountFindings) -> api.Counted:
    run = _run(context, request.among)
    found = list_of(context, request.among.name, run)
    places = found.places(request.among.choice, context.clock.now())
    if not request.other_lines:
        places = places.filter(found.items.select(filters.IS_FINDING).to_series().gather(places))
    chosen = found.items.select("id", "kind", "cause", "currency", "amount", "facts", "owner", "note")
    chosen = chosen[places]
    digest = chosen.select(pl.struct("id", "facts", pl.col("amount").cast(pl.Float64)).hash().bitwise_xor()).item()
    return api.Counted(
        run.id,
        f"{len(places)} {digest}",
        api.Share(len(places), found.money(places)),
        counted_groups(chosen.with_columns(acceptance=None)),  # with the money of accepted ones too
        next(iter(found.findings(places.head(1))), None),
        chosen.select(pl.coalesce("owner", "note").count()).item(),
    )


@always_answers
def inspect(engine: Engine, context: Context, request: api.Inspect) -> api.Evidence:
    found = _list(context, request.among)
    now = context.clock.now()
    if (place := found.items["id"].index_of(int(request.id))) is None:
        return api.Evidence()
    with context.database.read() as cursor:
        return evidence_of(cursor, context.config, request.among.name, found, place, now)


@always_answers
def list_changes(engine: Engine, context: Context, request: api.ListChanges) -> api.Changes:
    name = request.among.name
    run = _run(context, request.among)
    with context.database.read() as cursor:
        new, resolved = change_totals(cursor, name, run.id, request.since)
        rows = changes(cursor, name, run.id, request.since, request.view)
    return api.Changes(new, resolved, api.Slice(new.findings + resolved.findings, rows))


@always_answers
def list_bridges(engine: Engine, context: Context, request: api.ListBridges) -> list[Bridge]:
    summary = _run(context, request.among).summary
    return [*summary.bridge, *summary.totals_by] if summary.bridge else []
