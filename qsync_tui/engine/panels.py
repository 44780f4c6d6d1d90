"""The data behind each panel of the TUI. A table's call returns only the rows in view."""

import asyncio
from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import median_low
from typing import Any

from qsync_tui.config.model import Subject
from qsync_tui.engine.attention import needs_attention
from qsync_tui.engine.calls import panel
from qsync_tui.engine.core import Engine
from qsync_tui.monitor.health import Health, health_of, status_of
from qsync_tui.pull.context import Context
from qsync_tui.pull.state import load_state
from qsync_tui.pull.values import unmapped_values
from qsync_tui.reconcile.advice import next_step
from qsync_tui.reconcile.check import latest_check
from qsync_tui.reconcile.listing import Choice, fields_of, findings_page, grouped
from qsync_tui.spans import Span
from qsync_tui.store.database import Cursor
from qsync_tui.times import DAY

Answer = dict[str, Any]
_TREND_BUCKETS = 14


def _in_view(rows: Sequence[Answer], offset: int, most: int, selected: object) -> Answer:
    position = next((index for index, row in enumerate(rows) if row["id"] == selected), None)
    return {"total": len(rows), "rows": rows[offset : offset + most], "position": position}


def _timeline(health: Health) -> Span:
    """The time that coverage strips and trends share."""
    # The median, so that one long history doesn't squeeze all the others into a corner.
    origins = [state.coverage.origin for state in health.strategies.values() if state.coverage.origin]
    return Span(min(median_low(origins or [health.now - 7 * DAY]), health.now - DAY), health.now)


def _buckets(timeline: Span) -> dict[str, int]:
    since = max(timeline.start, timeline.end - _TREND_BUCKETS * DAY)
    return {"since": since, "bucket": (timeline.end - since) // _TREND_BUCKETS + 1, "buckets": _TREND_BUCKETS}


def _trends(cursor: Cursor, health: Health) -> dict[str, list[float]]:
    trends = {name: [0.0] * _TREND_BUCKETS for name in health.strategies}
    for name, bucket, rate in cursor.stream("panels/duplicate_trend", **_buckets(_timeline(health))):
        if name in trends:
            trends[name][bucket] = rate
    return trends


@panel
async def overview(engine: Engine, context: Context) -> Answer:
    answer = await asyncio.to_thread(_overview, engine, context)
    for name, check in answer["checks"].items():
        if check is None or check["stale"]:
            answer["stale"] = True
            engine.refresh_soon(name)
    return answer


def _overview(engine: Engine, context: Context) -> Answer:
    config, settings = context.config, context.config.settings
    health, alerts = engine.review(context)
    pulling = {subject.name for subject in engine.jobs.busy_subjects() if subject.kind == "strategy"}
    with context.database.read() as cursor:
        trends, attention = _trends(cursor, health), needs_attention(cursor, health, alerts, pulling)
    status = status_of(health)
    for entry in status["strategies"]:
        coverage = health.strategies[entry["name"]].coverage
        entry |= {"id": entry["name"], "trend": trends[entry["name"]], "origin": coverage.origin}
        entry["pulling"] = entry["name"] in pulling
        entry["gaps"] = [gap for gap in entry["gaps"] if gap["status"] != "unread" or not entry["pulling"]]
        entry["stretches"] = [(each.start, each.end, each.status) for each in coverage.stretches]
    for entry in status["deliveries"]:
        entry["reconciliation"] = settings.deliveries[entry["name"]].reconciliation
    keys = {
        name: ["+".join(pair.source.key), "+".join(pair.target.key)] for name, pair in settings.reconciliations.items()
    }
    about = {"zone": config.zone.key, "scheduler": engine.serving, "config_error": engine.config_error, "stale": False}
    shown = {"timeline": _timeline(health), "checks": health.full_checks, "keys": keys, "attention": attention}
    return {
        **about,
        **status,
        **shown,
        "trend_span": (_buckets(_timeline(health))["since"], health.now),
        "alerts": alerts,
    }


def _latest(cursor: Cursor, name: str) -> Answer:
    return latest_check(cursor, name, ranged=False) or {"id": 0, "groups": []}


@panel
def finding_groups(
    engine: Engine, context: Context, name: str, by: str, choice: Answer, offset: int, most: int, selected: object
) -> Answer:
    with context.database.read() as cursor:
        check = _latest(cursor, name)
        if by == "cause":
            groups = [
                group
                | {"choice": {"kind": group["kind"], "cause": group["cause"]}}
                | {"next_step": next_step(group["kind"], group["cause"])}
                for group in check["groups"]
            ]
        else:
            groups = grouped(cursor, check["id"], Choice(**choice), by, context.config.zone)
    return _in_view([group | {"id": str(group["choice"])} for group in groups], offset, most, selected)


@panel
def findings(
    engine: Engine, context: Context, name: str, choice: Answer, offset: int, most: int, selected: str | None
) -> Answer:
    with context.database.read() as cursor:
        check, chosen = _latest(cursor, name)["id"], Choice(**choice)
        place = cursor.row("findings/count", check=check, filter=chosen, selected=selected)
        return place | {"rows": findings_page(cursor, check, chosen, context.config.zone, offset, most)}


@panel
def finding_fields(engine: Engine, context: Context, name: str, choice: Answer) -> list[str]:
    with context.database.read() as cursor:
        return fields_of(cursor, _latest(cursor, name)["id"], Choice(**choice))


@panel
def finding_keys(engine: Engine, context: Context, name: str, choice: Answer) -> list[str]:
    with context.database.read() as cursor:
        rows = cursor.rows("findings/page", check=_latest(cursor, name)["id"], filter=Choice(**choice), most=None)
    return [row["key"] for row in rows if row["kind"] in ("missing", "mismatch")]


@panel
def windows(engine: Engine, context: Context, name: str, offset: int, most: int, selected: object) -> Answer:
    """The gaps as they stand now, then the complete windows, newest first."""
    with context.database.read() as cursor:
        gaps = load_state(cursor, context.config, name).coverage.gaps
        logged = cursor.rows("panels/windows", strategy=name, gap_windows=[gap.window_id for gap in gaps])
    by_id = {row["window_id"]: row for row in logged}
    rows = [
        by_id.get(gap.window_id, {"reason": gap.reason}) | {"start": gap.start, "end": gap.end, "status": gap.status}
        for gap in reversed(gaps)
    ]
    whole = [row for row in logged if row["status"] in ("complete", "open") and not row["superseded"]]
    rows += sorted(whole, key=lambda row: -row["start"])
    return _in_view([row | {"id": f"{row['start']}-{row['end']}"} for row in rows], offset, most, selected)


@panel
def pages(engine: Engine, context: Context, window_id: int, offset: int, most: int, selected: object) -> Answer:
    with context.database.read() as cursor:
        rows = cursor.rows("panels/pages", window_id=window_id)
    return _in_view([row | {"id": row["sequence"]} for row in rows], offset, most, selected)


@panel
def duplicates(engine: Engine, context: Context, offset: int, most: int, selected: object) -> Answer:
    health, rows = health_of(context), []
    with context.database.read() as cursor:
        for name, check in health.full_checks.items():
            for role in ("target", "source") if check else ():
                assert check
                side, trend = check[role], [0] * _TREND_BUCKETS
                buckets = _buckets(_timeline(health))
                for bucket, count in cursor.stream("panels/surplus_trend", check=check["id"], role=role, **buckets):
                    trend[bucket] = count
                row: Answer = {
                    "id": f"{name} {role}",
                    "reconciliation": name,
                    "name": name,
                    "what": f"{role} by {side['key']}",
                }
                rows.append(row | {"rows": side["rows"], "surplus": side["surplus"], "trend": trend})
        for name, rates in _trends(cursor, health).items():
            state = health.strategies[name]
            row = {"id": name, "strategy": name, "name": name, "what": "repeats in a pass", "trend": rates}
            repeats = cursor.rows("panels/repeats", strategy=name)
            rows.append(row | {"rows": state.served, "surplus": state.repeats, "windows": repeats})
    threshold = context.config.settings.alerts.duplicate_rate
    return _in_view([row | {"threshold": threshold} for row in rows], offset, most, selected)


@panel
def unmapped(engine: Engine, context: Context, offset: int, most: int, selected: object) -> Answer:
    config = context.config
    with context.database.read() as cursor:
        rows = [
            entry | {"id": f"{name} {entry['field']} {entry['value']}", "strategy": name}
            for name in config.settings.strategies
            for entry in unmapped_values(cursor, config, name)
        ]
    shown = _in_view(rows, offset, most, selected)
    for row in shown["rows"]:
        row["closest"] = closest(engine, context, row["table"], row["value"])
    return shown


@panel
def closest(engine: Engine, context: Context, table: str, value: str) -> list[tuple[str, str]]:
    """The known values most like `value`, with their codes."""
    known = context.config.mappings[table].items()
    return sorted(known, key=lambda pair: -SequenceMatcher(None, value.casefold(), pair[0].casefold()).quick_ratio())[
        :3
    ]


@panel
def runs(engine: Engine, context: Context, offset: int, most: int, selected: object) -> Answer:
    with context.database.read() as cursor:
        shown = _in_view(cursor.rows("panels/runs"), offset, most, selected)
        subjects = {Subject(row["kind"], row["name"]) for row in shown["rows"] if row["name"]}
        trends = {each: cursor.rows("panels/run_trend", **each._asdict(), most=12)[::-1] for each in subjects}
    for row in shown["rows"]:
        row["trend"] = trends.get(Subject(row["kind"], row["name"]), [])
    return shown


@panel
def alerts(engine: Engine, context: Context, offset: int, most: int, selected: object) -> Answer:
    with context.database.read() as cursor:
        return _in_view(cursor.rows("monitor/alerts", only_open=False), offset, most, selected)
