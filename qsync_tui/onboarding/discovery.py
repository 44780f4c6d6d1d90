"""The settings that a strategy lacks, found by asking. `qsync check --probe` shows them, and `--write` saves them.

A strategy with no `key` has never been pulled, so all of it is tried: its times, its pages and their size. Of any
other, only what is absent or isn't in the replies is changed. Only the strategy's own read is sent, with other times
and other pages.
"""

import asyncio
from contextlib import suppress
from typing import Any

from qsync_tui.api.pull_calls import Probed
from qsync_tui.config.document import Unquoted
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.databases.database_listing import DatabaseSource
from qsync_tui.connectors.http.api_listing import ApiSource
from qsync_tui.connectors.reply_claims import beside, is_good
from qsync_tui.connectors.source import Source
from qsync_tui.grammars.field_paths import dig
from qsync_tui.grammars.headings import is_of_change
from qsync_tui.grammars.spans import Span
from qsync_tui.onboarding.page_trials import with_claims, with_paging
from qsync_tui.onboarding.time_trials import filtered_field, is_sole_user, sample_of, ways_to_ask, with_history
from qsync_tui.onboarding.trials import Reply, Sample, Trial
from qsync_tui.pull.read.likelihoods import columns_of, likely_key, time_columns


async def discovered(trial: Trial, source: Source, report: Probed) -> dict[str, Any]:
    """`report` says how the strategy reads as it is."""
    with suppress(CallFailed):  # which the report tells of
        if isinstance(source, DatabaseSource) and _is_new_table(trial, report):
            trial = await _of_table(trial, source, report)
        elif isinstance(source, ApiSource) and _is_worth_asking(trial, source, report):
            trial = await _of_api(trial)
    return trial.changes


def _is_new_table(trial: Trial, report: Probed) -> bool:
    return bool(trial.strategy.table and report.rows and not trial.strategy.key)


def _is_worth_asking(trial: Trial, source: ApiSource, report: Probed) -> bool:
    strategy = trial.strategy
    if strategy.preset or source.session.login.refused or not source.traffic.requests:
        return False
    has_unnamed_total = report.likely.get("total") and not strategy.response.total
    return bool(report.problems or has_unnamed_total or not strategy.key)


async def _of_table(trial: Trial, source: DatabaseSource, report: Probed) -> Trial:
    """A column that is unique in a sample may not be in the table, so only a primary key will do."""
    if key := await asyncio.to_thread(source.primary_key):
        trial = trial.with_strategy(key=key if key[1:] else key[0])
    times = (report.likely.get("time") or "").split(" | ")
    return trial.with_strategy(time=_when_it_happened(times)) if times[0] and not trial.strategy.time else trial


def _when_it_happened(times: list[str]) -> str:
    return min(times, key=is_of_change)


async def _of_api(trial: Trial) -> Trial:
    is_new = not trial.strategy.key
    trial, sample = await _with_rows_and_time(trial, is_new=is_new)
    if sample is None:
        return trial
    if is_new:
        trial = await with_paging(trial, sample)
        # With its pages numbered rightly, the first may be another.
        sample.later_rows += sample.reply.rows
        sample.reply = await trial.ask(sample.span) or sample.reply
        trial = await with_history(trial, sample)
        trial = await _with_errors(trial, sample)
    return _with_key(await with_claims(trial, sample), sample)


async def _with_rows_and_time(trial: Trial, *, is_new: bool) -> tuple[Trial, Sample | None]:
    """The first way of asking whose times the rows bear out; or else the first that brings rows at all."""
    fallback: tuple[Trial, Sample | None] = trial, None
    for way in ways_to_ask(trial) if is_new else [trial]:
        if (sample := await sample_of(way)) is None:
            continue
        if sample.reply.path != way.strategy.response.rows:
            way = way.with_strategy(response={"rows": sample.reply.path})
        if timed := await _with_time(way, sample, is_new=is_new):
            return timed, sample
        if fallback[1] is None:
            fallback = way, sample
    return fallback


async def _with_time(trial: Trial, sample: Sample, *, is_new: bool) -> Trial | None:
    """None where the rows have times, and none of them is the one that was asked for."""
    times = list(time_columns(columns_of(sample.rows), trial.config.zone_of(trial.name)))
    if not times or _has(trial, [trial.strategy.time or ""], sample):
        return trial
    if not trial.strategy.window:
        return trial.with_strategy(time=_when_it_happened(times)) if is_new else trial
    field = await filtered_field(trial, sample)
    return trial.with_strategy(time=field) if field else None


def _has(trial: Trial, fields: list[str], sample: Sample) -> bool:
    """A computed field is the operator's own, and is left alone."""
    strategy = trial.strategy
    return any(
        field in strategy.fields or field in strategy.parts[0] or dig(row, field) is not None
        for field in filter(None, fields)
        for row in sample.rows
    )


def _with_key(trial: Trial, sample: Sample) -> Trial:
    if _has(trial, trial.strategy.key, sample):
        return trial
    columns = columns_of(sample.rows)
    key = likely_key(columns, list(time_columns(columns, trial.config.zone_of(trial.name))))
    return trial.with_strategy(key=key if key[1:] else key[0]) if key else trial


async def _with_errors(trial: Trial, sample: Sample) -> Trial:
    """The code that every good reply has, also for a time with no rows."""
    empty = await _empty_reply(trial)
    codes = sample.reply.shape.plain_codes
    if empty and not is_good(empty.shape, {path: [code] for path, code in codes.items()}):
        return trial  # the pull will ask the operator whether that means "no rows"
    if empty and _has_no_list(empty, sample.reply.path):
        trial = trial.with_strategy(response={"absent_is_empty": True})
    if codes and _may_name_errors(trial):
        trial = trial.with_connection(errors=_errors_in(sample.reply))
    return trial


def _has_no_list(reply: Reply, path: str) -> bool:
    return reply.body.status != 204 and reply.body.raw(path) is None


def _may_name_errors(trial: Trial) -> bool:
    connection = trial.config.settings.connections[trial.strategy.connection or ""]
    return is_sole_user(trial) and not (connection.errors or connection.vendor)


def _errors_in(good: Reply) -> dict[str, Any]:
    path = min(good.shape.plain_codes, key=lambda each: ("code" not in each.lower(), len(each)))
    fields = beside(good.body.envelope(good.path), good.path)
    messages = [field.path for field in fields if field.name.endswith(("msg", "message"))]
    message = {"message": messages[0]} if messages else {}
    return {"code": path, **message, "ok": [Unquoted(good.body.text(path))]}


async def _empty_reply(trial: Trial) -> Reply | None:
    if not trial.strategy.window:
        return None
    start = trial.calendar.floor(trial.now)
    reply = await trial.ask(Span(start, trial.calendar.after(start)))
    return None if reply is None or reply.rows else reply
