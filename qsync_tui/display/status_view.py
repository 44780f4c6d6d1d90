"""`qsync status` for a person."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.api.engine_calls import Alert, DeliveryStatus, Scheduled, SiteStatus, StrategyStatus
from qsync_tui.api.kinds import RunStatus, Status
from qsync_tui.display.close_view import approval_line
from qsync_tui.display.figures import between, money, percent, when
from qsync_tui.display.pieces import BAD, GOOD, QUIET, WARN, line, more, number, state, table
from qsync_tui.grammars.times import show_duration
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.report_sentences import Heading as H
from qsync_tui.wording.sentences.result_sentences import Result, Standing

_MOST_LINES = 10


def next_run(entry: Scheduled, pattern: str = "%m-%d %H:%M") -> tuple[object, str]:
    if entry.paused:
        return Standing.paused(), WARN
    if isinstance(entry, DeliveryStatus) and not entry.switched_on:
        return Standing.off(), QUIET
    return when(entry.next_run, pattern), QUIET


def lag(strategy: StrategyStatus) -> str:
    return "–" if strategy.lag_seconds is None else show_duration(max(strategy.lag_seconds, 1) * 1000)


def open_gaps(strategy: StrategyStatus) -> int:
    return sum(gap.status is not Status.ACCEPTED for gap in strategy.gaps)


def status_report(status: SiteStatus) -> Iterator[RenderableType]:
    yield from _strategies(status.strategies)
    if status.reconciliations:
        yield ""
        yield from _reconciliations(status)
    if status.deliveries:
        yield ""
        yield table(
            [H.delivery(), H.last_run(), H.next()],
            [[it.name, it.last_run or "–", next_run(it)] for it in status.deliveries],
        )
    yield ""
    yield from map(alert_line, status.alerts)
    yield from map(approval_line, status.approvals)
    if status.approvals:
        yield line((Approving.how("ID"), QUIET))
    yield from (line(state(RunStatus.RUNNING), "  ", Standing.job(job.title, job.actor)) for job in status.engine.jobs)
    yield line(
        (Standing.engine(str(status.engine.pid)), QUIET),
        (Standing.scheduler_on(), GOOD) if status.engine.scheduler else (Standing.scheduler_off(), QUIET),
    )


def _reconciliations(status: SiteStatus) -> Iterator[RenderableType]:
    rows = [
        [
            it.name,
            state(it.verdict) if it.verdict else (Standing.not_run(), QUIET),
            number(it.matched),
            number(it.open, BAD),
            money(it.money),
            when(it.as_of),
            next_run(it),
        ]
        for it in status.reconciliations
    ]
    yield table(
        [H.reconciliation(), H.verdict(), H.matched(), H.findings(), H.amount(), H.as_of(), H.next()],
        rows,
        right=(2, 3, 4),
    )
    for it in status.reconciliations:
        if it.outdated and not (it.next_run and status.engine.scheduler):
            yield line((Standing.outdated(it.name), QUIET))


def _strategies(strategies: list[StrategyStatus]) -> Iterator[RenderableType]:
    rows = [
        [
            it.name,
            number(it.records),
            when(it.cursor, "%Y-%m-%d %H:%M"),
            lag(it),
            percent(it.duplicate_rate),
            number(open_gaps(it), WARN),
            next_run(it),
        ]
        for it in strategies
    ]
    yield table(
        [H.strategy(), H.rows(), H.complete_to(), H.lag(), H.dupes(), H.gaps(), H.next()], rows, right=(1, 3, 4, 5)
    )
    for each in strategies:
        for gap in each.gaps[:_MOST_LINES]:
            yield line(state(gap.status), f"  {each.name} {between(gap.start, gap.end)}: {gap.reason}")
        for entry in each.unmapped[:_MOST_LINES]:
            yield line(("! ", WARN), Standing.unmapped(each.name, entry.field, entry.value, entry.rows, entry.table))
        yield from more(len(each.gaps[_MOST_LINES:]) + len(each.unmapped[_MOST_LINES:]), Result.more_in_json)


def alert_line(alert: Alert) -> Text:
    seen = Standing.acknowledged(alert.acknowledged_by) if alert.acknowledged_by else ""
    first, *others = str(alert.message).splitlines() or [""]
    return line((Standing.alert(alert.kind), BAD), f"  {alert.subject}: {first}", " …" if others else "", (seen, QUIET))


def check_report(status: SiteStatus) -> Iterator[RenderableType]:
    """The first line is the one that Nagios shows."""
    subjects = joined(dict.fromkeys(alert.subject for alert in status.alerts))
    yield line(Standing.warning(len(status.alerts), subjects) if status.alerts else Standing.ok())
    yield from map(alert_line, status.alerts)
