"""`pull`, `status` and `sql`."""

from pathlib import Path
from typing import Annotated

from qsync_tui.api.kinds import RunStatus
from qsync_tui.api.operating import GetStatus
from qsync_tui.api.pulling import ExportSql, PlanPull, Pull, Sql
from qsync_tui.cli import common
from qsync_tui.cli.common import ConfigOption, FromOption, JsonOption, ToOption, argument, command, option
from qsync_tui.display.sentences.help import Command, Option
from qsync_tui.display.sentences.results import Result


@command("pull", Command.pull)
def pull(
    strategies: Annotated[list[str] | None, argument(Option.strategies)] = None,
    start: FromOption = None,
    end: ToOption = None,
    gaps: Annotated[bool, option(Option.gaps, "--gaps")] = False,
    dry_run: Annotated[bool, option(Option.dry_run, "--dry-run")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    client, ranges = common.client_for(config), common.ranges_of(start, end)
    if dry_run:
        planned = client.call(PlanPull(strategies or [], ranges, gaps))
        from qsync_tui.display.results import plan_result

        return common.print_json(planned) if as_json else common.show(plan_result(planned))
    result = common.run_job(client, Pull(strategies or [], ranges, gaps))
    if as_json:
        common.print_json(result)
    else:
        from qsync_tui.display.results import pull_result

        common.show(pull_result(result))
    return common.finish(all(each.status is RunStatus.COMPLETE for each in result.strategies))


@command("status", Command.status)
def status(
    check: Annotated[bool, option(Option.check, "--check")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    answer = common.client_for(config).call(GetStatus())
    if as_json:
        common.print_json(answer)
    else:
        from qsync_tui.display.status import check_report, status_report

        common.show(check_report(answer) if check else status_report(answer))
    common.finish(not (check and answer.alerts))


@command("sql", Command.sql)
def sql(
    query: Annotated[str, argument(Option.query)],
    timeout: Annotated[float, option(Option.timeout, "--timeout", min=0.1, max=86_400)] = 60,
    export: Annotated[Path | None, option(Option.sql_export, "--export")] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    client = common.client_for(config)
    if export:
        from qsync_tui.display.saving import TABLES, export_to, receiving

        wanted = export_to(export, TABLES)
        with receiving(export) as file:
            client.call(ExportSql(query, wanted.suffix, wanted.path, timeout), [file])
        return common.say(Result.wrote(export))
    answer = client.call(Sql(query, timeout))
    if as_json:
        return common.print_json([dict(zip(answer.columns, row, strict=True)) for row in answer.rows])
    from qsync_tui.display.parts import grid

    return common.show(grid(answer.columns, answer.rows))
