"""Breakers: when a schedule's last runs say that going on would only do harm, it is paused."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from qsync_tui.api.kinds import Entry, RunStatus
from qsync_tui.config.model import Config, Subject
from qsync_tui.context import Context
from qsync_tui.monitor.schedule import timetable, update_standing
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.monitor_sentences import Schedule


class _Run(Struct):
    status: RunStatus
    received: int
    lacking: int
    requests: int
    errors: int


def _rules(config: Config, subject: Subject) -> Iterator[tuple[int | None, Callable[[_Run], bool], Message]]:
    """Each breaker: how many runs in a row trip it, the test of one run, and the reason to give."""
    if subject.kind is Entry.DELIVERY:
        ratio = config.settings.alerts.http_errors
        runs = config.delivery(subject.name).breakers.failures
        yield runs, lambda run: run.errors > ratio * run.requests, Schedule.writes_failed(f"{ratio:.0%}")
    elif subject.kind is Entry.STRATEGY:
        limits = config.strategy(subject.name).breakers
        yield limits.failures, lambda run: run.status in (RunStatus.FAILED, RunStatus.ERROR), Schedule.failed()
        yield limits.empty_runs, lambda run: run.status is RunStatus.COMPLETE and not run.received, Schedule.no_rows()
        if rows := limits.missing_fields:
            yield 1, lambda run: run.lacking >= rows, Schedule.lacked_fields()


def trip_if_due(context: Context, subject: Subject) -> None:
    after = timetable(context).standings[subject].counted_from
    for limit, is_bad, what in (rule for rule in _rules(context.config, subject) if rule[0]):
        with context.database.read() as cursor:
            runs = cursor.rows(_Run, "monitor.recent_runs", **subject._asdict(), after=after, most=limit)
        if len(runs) == limit and all(map(is_bad, runs)):
            update_standing(
                context,
                subject,
                paused=Schedule.last_run(what) if limit == 1 else Schedule.last_runs(limit, what),
                tripped=True,
            )
            return
