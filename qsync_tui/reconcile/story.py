"""One key's whole story: where its rows came from, how they compare, and what to do."""

import asyncio
from typing import Any

from qsync_tui import exact
from qsync_tui.config.model import Config
from qsync_tui.connectors.call import CallFailed
from qsync_tui.errors import UsageError
from qsync_tui.pull.context import Context
from qsync_tui.pull.lookup import look_up
from qsync_tui.pull.state import load_state
from qsync_tui.reconcile.advice import next_step
from qsync_tui.reconcile.check import Examined, Scope, examine
from qsync_tui.reconcile.findings import Entry
from qsync_tui.reconcile.listing import presented
from qsync_tui.reconcile.search import Hit, search
from qsync_tui.spans import BEGINNING, Span
from qsync_tui.store.database import Cursor
from qsync_tui.times import iso, show_span

_MOST_STORIES = 3


async def explain(context: Context, text: str, field: str | None = None, within: str | None = None) -> dict[str, Any]:
    """`within` names the reconciliation or strategy whose key `text` exactly is."""
    told = await asyncio.to_thread(_tell, context, text, field, within)
    config = context.config
    for story in told["stories"]:
        story["lookups"] = await _lookups(context, story["key"], [side["strategy"] for side in story["sides"]])
    if not told["matches"] and not field:
        told["lookups"] = await _lookups(context, text, list(config.settings.strategies))
    return told


def _tell(context: Context, text: str, field: str | None, within: str | None) -> dict[str, Any]:
    config = context.config
    if not text:
        raise UsageError("Give a key, part of one, or a field's value.")
    with context.database.read() as cursor:
        hits = search(cursor, config, text, field)
        if within:
            hits = [hit for hit in hits if hit.key == text and within in (hit.reconciliation, hit.strategy)][:1]
        exact_hits = [hit for hit in hits if hit.key == text and not field]
        stories: dict[tuple[str, str], dict[str, Any]] = {}
        for hit in exact_hits or (hits if len(hits) <= _MOST_STORIES else []):
            story = _story(cursor, context, hit)
            stories.setdefault((story["key"], story["name"]), story)
        read = [] if hits else [_how_far(cursor, config, name) for name in config.settings.strategies]
    matches = [{"key": hit.key, "name": hit.reconciliation or hit.strategy} for hit in hits]
    return {"query": text, "matches": matches, "stories": list(stories.values()), "read": read, "lookups": []}


def _how_far(cursor: Cursor, config: Config, name: str) -> dict[str, Any]:
    coverage = load_state(cursor, config, name).coverage
    read = show_span(Span(coverage.origin, coverage.frontier), config.zone, "%Y-%m-%d") if coverage.stretches else None
    return {"strategy": name, "read": read, "gaps": [show_span(gap.span, config.zone) for gap in coverage.gaps]}


def _story(cursor: Cursor, context: Context, hit: Hit) -> dict[str, Any]:
    config = context.config
    story: dict[str, Any] = {"key": hit.key, "name": hit.reconciliation or hit.strategy, "state": "staged"}
    story |= {"findings": [], "fields": [], "mappings": [], "near": [], "deliveries": [], "time": None}
    if not hit.reconciliation:
        rows = _versions(cursor, config, hit.strategy, [hit.key], [])
        return story | {"sides": [{"role": "staged", "strategy": hit.strategy, "rows": rows}]}

    settings = config.reconciliation(hit.reconciliation)
    examined = examine(cursor, config, hit.reconciliation, Scope(BEGINNING), context.clock.now(), near_to=hit.key)
    result = examined.result
    key = story["key"] = result.examiner.spellings.partner.get(hit.key, hit.key)
    entries = result.entries.get(key, [])
    story["near"] = sorted({entry.key for group in result.entries.values() for entry in group} - {key, None})
    story["sides"] = []
    for role, side in (("source", result.examiner.pair.source), ("target", result.examiner.pair.target)):
        rows = [{"id": each.id, "hash": each.hash} for each in entries if each.role == role]
        if not entries:  # out of scope, or deleted on both sides
            rows = cursor.rows("reconcile/rows_by_id", **result.examiner.pair.values, side=side, key=key)
        ids, hashes = [row["id"] for row in rows], [row["hash"] for row in rows]
        versions = _versions(cursor, config, side.strategy or "", ids, hashes)
        story["sides"].append({"role": role, "strategy": side.strategy, "rows": versions})

    for finding in result.findings.filter(key=key).iter_rows(named=True):
        accepted = cursor.rows("findings/acceptances", ids=[finding["acceptance"]])
        shown = presented(finding | {"id": str(finding["facts"])}, config.zone)
        shown |= {"next_step": next_step(finding["kind"], finding["cause"]), "acceptance": next(iter(accepted), None)}
        story["findings"].append(shown)
    pending = not result.pending.filter(key=key).is_empty()
    story["state"] = (
        "findings" if story["findings"] else "pending" if pending else "matched" if entries else "out_of_scope"
    )
    sent = cursor.rows("outbox/story", target=settings.target.strategy, key=key)
    story["deliveries"] = [event | {"made_at": iso(event["made_at"], config.zone)} for event in sent]
    return story | _comparison(examined, entries)


def _comparison(examined: Examined, entries: list[Entry]) -> dict[str, Any]:
    pair = examined.result.examiner.pair
    source = next((entry for entry in entries if entry.role == "source"), None)
    targets = [entry for entry in entries if entry.role == "target" and entry.live]
    fields = [
        {"field": rule.source, "target_field": rule.target, "source": source.values[index], "id": target.id}
        | {"target": target.values[index], "differs": rule.difference(source.values[index], target.values[index])}
        for target in targets
        for index, rule in enumerate(pair.rules)
        if source
    ]
    mappings = []
    for path, table, codes in pair.source.mapped if source else ():
        for value in filter(None, dict.fromkeys(exact.leaves(exact.dig(source and source.document, path)).values())):
            mappings.append({"field": path, "table": table, "value": value, "code": codes.get(value)})
    return {"fields": fields, "mappings": mappings}


def _versions(cursor: Cursor, config: Config, strategy: str, ids: list[str], hashes: list[int]) -> list[dict[str, Any]]:
    rows = cursor.rows("records/story", strategy=strategy, ids=ids, hashes=hashes)
    previous: dict[str | None, dict[str, str | None]] = {}
    for row in rows:
        fields = exact.leaves(exact.opened(exact.loads(row["data"])))
        before = (
            previous.get(row["key"], fields)
            if any(r["key"] == row["key"] and not r["current"] for r in rows)
            else fields
        )
        row["changes"] = [
            [path, before.get(path), fields.get(path)]
            for path in {**before, **fields}
            if before.get(path) != fields.get(path)
        ]
        previous[row["key"]] = fields
        start, end = row.pop("start_time"), row.pop("end_time")
        row["window"] = None if start is None else show_span(Span(start, end), config.zone)
        row |= {"time": iso(row["time"], config.zone), "staged": iso(row["staged"], config.zone)}
        del row["hash"]
    return rows


async def _lookups(context: Context, key: str, strategies: list[str]) -> list[dict[str, Any]]:
    """What each system that has a `lookup` says of the key right now."""
    answers = []
    for name in strategies:
        if context.config.strategy(name).lookup:
            try:
                rows = await look_up(context, name, key)
                answers.append({"strategy": name, "rows": [bytes(row.raw).decode() for row in rows], "error": None})
            except (CallFailed, UsageError) as error:
                answers.append({"strategy": name, "rows": [], "error": str(error)})
    return answers
