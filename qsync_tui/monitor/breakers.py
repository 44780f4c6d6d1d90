"""Breakers: when a schedule's last runs say that going on would only do harm, it is paused."""

from collections.abc import Callable, Iterator
from typing import Any

from qsync_tui.config.model import Config, Subject
from qsync_tui.monitor.schedule import timetable, update_standing
from qsync_tui.pull.context import Context
from qsync_tui.text import counted

Rule = tuple[int | None, Callable[[dict[str, Any]], bool], str]  # runs in a row, what each was, and that in words


def _rules(config: Config, subject: Subject) -> Iterator[Rule]:
    if subject.kind == "delivery":
        ratio, runs = config.settings.alerts.http_errors, config.delivery(subject.name).breakers.failures
        yield runs, lambda run: run["errors"] > ratio * run["requests"], f"had over {ratio:.0%} of its writes fail"
    elif subject.kind == "strategy":
        limits = config.strategy(subject.name).breakers
        yield limits.failures, lambda run: run["status"] in ("failed", "error"), "failed"
        yield limits.empty_runs, lambda run: run["status"] == "complete" and not run["received"], "brought no rows"
        if rows := limits.missing_fields:
            yield 1, lambda run: (run["lacking"] or 0) >= rows, "brought rows without their required fields"


def trip_if_due(context: Context, subject: Subject) -> None:
    after = timetable(context).standings[subject].counted_from
    for limit, is_bad, what in _rules(context.config, subject):
        if not limit:
            continue
        with context.database.read() as cursor:
            runs = cursor.rows("monitor/recent_runs", **subject._asdict(), after=after, most=limit)
        if len(runs) == limit and all(map(is_bad, runs)):
            which = "its last run" if limit == 1 else f"each of its last {counted(limit, 'run')}"
            update_standing(context, subject, paused=f"{which} {what}", tripped=True)
            return
