"""What to do next, most useful first: causes that explain findings, then the findings that are left."""

from collections.abc import Iterator
from typing import Any

from qsync_tui.monitor.health import Health
from qsync_tui.pull.coverage import Stretch
from qsync_tui.reconcile.findings import GAP_CAUSES
from qsync_tui.reconcile.horizon import Arrival
from qsync_tui.store.database import Cursor
from qsync_tui.text import counted, words
from qsync_tui.times import show_span

Item = dict[str, Any]
_MOST_PER_STRATEGY = 10
_URGENT = ("config", "breaker", "error", "overdue", "delivery")
_LISTED_OTHERWISE = ("gap", "failed", "expired", "unmapped", "verdict")


def needs_attention(cursor: Cursor, health: Health, alerts: list[dict[str, Any]], pulling: set[str]) -> list[Item]:
    causes = [*_gaps(cursor, health, pulling), *_unmapped(cursor, health)]
    causes.sort(key=lambda item: -item["explains"])
    never = [
        {"id": f"never {name}", "sort": "never", "strategy": name, "text": f"{name} has never been pulled."}
        for name, state in health.strategies.items()
        if not state.coverage.stretches and name not in pulling
    ]
    notices: list[Item] = [
        {
            "id": f"alert {alert['id']}",
            "sort": "alert",
            "alert": alert,
            "text": f"{alert['subject']}: {alert['message']}",
        }
        for alert in alerts
        if alert["kind"] not in _LISTED_OTHERWISE and not alert["acknowledged_by"]
    ]
    urgent = [item for item in notices if item["alert"]["kind"] in _URGENT]
    findings = sorted(_findings(health), key=lambda item: -item["count"])
    return [*urgent, *never, *causes, *findings, *(item for item in notices if item not in urgent)]


def _gaps(cursor: Cursor, health: Health, pulling: set[str]) -> Iterator[Item]:
    for name, state in health.strategies.items():
        gaps = [gap for gap in state.coverage.open_gaps if gap.status != "unread" or name not in pulling]
        for gap in gaps[:_MOST_PER_STRATEGY]:
            explains, kind = _explained(cursor, health, name, gap)
            text = f"{name} {show_span(gap.span, health.config.zone)}: {gap.reason}"
            item = {"id": f"gap {name} {gap.start}", "sort": "gap", "strategy": name, "span": gap.span, "text": text}
            yield item | {
                "status": gap.status,
                "explains": explains,
                "note": explains and f"Explains {explains:,} {kind}.",
            }


def _explained(cursor: Cursor, health: Health, strategy: str, gap: Stretch) -> tuple[int, str]:
    for name, check in health.full_checks.items():
        pair = health.config.reconciliation(name)
        arrival = Arrival(pair, health.config.zone)
        near = {"start": arrival.due_before(gap.start), "end": arrival.deadline(gap.end)}
        for side, cause, kind in ((pair.target, "target_gap", "missing"), (pair.source, "source_gap", "extra")):
            if not check or side.strategy != strategy:
                continue
            if count := cursor.value("findings/explained", check=check["id"], cause=cause, **near):
                return count, kind
    return 0, ""


def _unmapped(cursor: Cursor, health: Health) -> Iterator[Item]:
    for strategy, state in health.strategies.items():
        pairs = health.config.settings.reconciliations
        checks = [
            check["id"]
            for name, check in health.full_checks.items()
            if check and pairs[name].source.strategy == strategy
        ]
        for entry in state.unmapped[:_MOST_PER_STRATEGY]:
            phrase = f'"{entry["value"]}" has no mapping in {entry["table"]}'
            explains = cursor.value("findings/unmapped", checks=checks, phrase=phrase)
            note = f"Explains {explains:,} missing." if explains else f"In {counted(entry['rows'], 'row')}."
            item = {"id": f"unmapped {strategy} {entry['field']} {entry['value']}", "sort": "unmapped", **entry}
            yield item | {
                "text": f'{entry["field"]} "{entry["value"]}" has no mapping',
                "explains": explains,
                "note": note,
            }


def _findings(health: Health) -> Iterator[Item]:
    for name, check in health.full_checks.items():
        for group in check["groups"] if check else ():
            count = group["findings"] - group["accepted"]
            if count and group["cause"] not in (*GAP_CAUSES, "unmapped"):
                choice = {"kind": group["kind"], "cause": group["cause"]}
                text = f"{name}: {count:,} {words(group['kind'])} ({words(group['cause'])})"
                shared = f"All: {', '.join(group['shared'])}" if group["shared"] else ""
                item = {"id": f"findings {name} {choice}", "sort": "findings", "name": name, "choice": choice}
                yield item | {"count": count, "text": text, "note": shared}
