"""The screen's views of what was read and done: windows, pages, duplicates, unmapped values, runs and alerts."""

from difflib import SequenceMatcher
from heapq import nlargest

from msgspec.structs import replace

from qsync_tui.api import ledger_calls as api
from qsync_tui.api.engine_calls import Alert
from qsync_tui.api.kinds import Entry, Role, Status
from qsync_tui.api.screen_calls import Share, Slice
from qsync_tui.config.model import Subject, named
from qsync_tui.context import Context
from qsync_tui.engine.answers.overview_answers import TREND_BUCKETS, trends_of, true_run
from qsync_tui.engine.calls import always_answers
from qsync_tui.engine.core import Engine
from qsync_tui.monitor.alerts import alerts_of
from qsync_tui.monitor.health import Health, health_of
from qsync_tui.monitor.next_steps import by_unmapped_value, open_findings, share_of
from qsync_tui.pull.state import own_coverage

_MOST_RUNS = 2000
_RUNS_IN_A_TREND = 12
_CLOSEST = 3


@always_answers
def list_windows(engine: Engine, context: Context, request: api.ListWindows) -> Slice[api.WindowRow]:
    name = request.name
    reading = Subject(Entry.STRATEGY, request.name) in engine.jobs.busy_subjects()
    with context.database.read() as cursor:
        gaps = own_coverage(cursor, context.config, name).gaps
        logged = cursor.rows(api.WindowRow, "panels.windows", strategy=name, ids=[gap.window_id for gap in gaps])
        whole = cursor.rows(api.WindowRow, "panels.windows", strategy=name, ids=None)
    by_id = {row.window_id: row for row in logged}
    rows = []
    for gap in reversed(gaps):
        if gap.status is not Status.UNREAD or not reading:
            row = by_id.get(gap.window_id) or api.WindowRow(gap.start, gap.end, gap.status, gap.reason)
            rows.append(replace(row, start=gap.start, end=gap.end, status=gap.status, said=row.said or gap.reason))
    return request.view.of(rows + whole, lambda row: row.id)


@always_answers
def list_pages(engine: Engine, context: Context, request: api.ListPages) -> Slice[api.PageRow]:
    with context.database.read() as cursor:
        rows = cursor.rows(api.PageRow, "panels.pages", window_id=request.window_id)
    return request.view.of(rows, lambda row: row.id)


@always_answers
def list_duplicates(engine: Engine, context: Context, request: api.ListDuplicates) -> list[api.DuplicateRow]:
    health = health_of(context)
    rows = []
    threshold = context.config.settings.alerts.duplicate_rate
    flat = [0.0] * TREND_BUCKETS
    with context.database.read() as cursor:
        for run in filter(None, (true_run(engine, cursor, name, request.shown) for name in health.checks)):
            summary = run.summary
            trends = trends_of(cursor, health, "panels.surplus_trend", check=run.id)
            rows += [
                api.DuplicateRow(
                    id=f"{summary.name} {role}",
                    name=summary.name,
                    role=role,
                    key=side.key,
                    rows=side.rows,
                    surplus=side.surplus,
                    threshold=threshold,
                    trend=trends.get(role, flat),
                )
                for role, side in ((Role.TARGET, summary.target), (Role.SOURCE, summary.source))
            ]
        trends = trends_of(cursor, health, "panels.repeat_trend")
        rows += [
            api.DuplicateRow(
                id=name,
                name=name,
                rows=state.repeats.served,
                surplus=state.repeats.repeats,
                threshold=threshold,
                trend=trends.get(name, flat),
                latest=cursor.row(api.Repeated, "panels.latest_repeats", strategy=name),
            )
            for name, state in health.strategies.items()
        ]
    return rows


def _unmapped(context: Context, health: Health) -> list[api.UnmappedRow]:
    with context.database.read() as cursor:
        runs = (run for run in health.checks.values() if run and run.summary.open)
        explained = by_unmapped_value(line for run in runs for line in open_findings(cursor, run.id))
    rows = [
        api.UnmappedRow(
            f"{name} {entry.field} {entry.value}", name, entry, share_of(explained.get((entry.table, entry.value), []))
        )
        for name, state in health.strategies.items()
        for entry in state.unmapped
    ]
    return sorted(rows, key=lambda row: (-row.explains.findings, -row.unmapped.rows))


def _closest(context: Context, table: str, value: str) -> list[tuple[str, str]]:
    known = named(Entry.MAPPING, table, context.config.mappings)
    matcher = SequenceMatcher(None, "", value.casefold())

    def likeness(pair: tuple[str, str]) -> float:
        matcher.set_seq1(pair[0].casefold())
        return matcher.quick_ratio()

    return nlargest(_CLOSEST, known.items(), key=likeness)


@always_answers
def list_unmapped(engine: Engine, context: Context, request: api.ListUnmapped) -> Slice[api.UnmappedRow]:
    shown = request.view.of(_unmapped(context, health_of(context)), lambda row: row.id)
    rows = [replace(row, closest=_closest(context, row.unmapped.table, row.unmapped.value)) for row in shown.rows]
    return replace(shown, rows=rows)


@always_answers
def preview_map(engine: Engine, context: Context, request: api.PreviewMap) -> api.MapPreview:
    config = context.config
    closest = _closest(context, request.table, request.value)
    rows = [
        row
        for row in _unmapped(context, health_of(context))
        if (row.unmapped.table, row.unmapped.value) == (request.table, request.value)
    ]
    held_in = config.settings.mappings[request.table]
    return api.MapPreview(
        held_in if isinstance(held_in, str) else config.path.name,
        sum(row.unmapped.rows for row in rows),
        rows[0].explains if rows else Share(),
        closest,
    )


@always_answers
def list_runs(engine: Engine, context: Context, request: api.ListRuns) -> Slice[api.RunRow]:
    with context.database.read() as cursor:
        rows = cursor.rows(api.RunRow, "panels.runs", by_people=request.by_people, most=_MOST_RUNS)
        shown = request.view.of(rows, lambda row: row.id)
        trends = {
            (kind, name): cursor.rows(api.Pace, "panels.pace", kind=kind, name=name, most=_RUNS_IN_A_TREND)[::-1]
            for kind, name in {(row.kind, row.name) for row in shown.rows if row.requests}
        }
    return replace(shown, rows=[replace(row, trend=trends.get((row.kind, row.name), [])) for row in shown.rows])


@always_answers
def list_alerts(engine: Engine, context: Context, request: api.ListAlerts) -> Slice[Alert]:
    with context.database.read() as cursor:
        alerts = [each.described(context.config.zone) for each in alerts_of(cursor, only_open=False)]
    return request.view.of(alerts, lambda alert: str(alert.id))
