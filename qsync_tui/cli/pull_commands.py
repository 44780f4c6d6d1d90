"""`pull`, `status` and `sql`."""

from pathlib import Path
from typing import Annotated

from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.api.kinds import RunStatus, Status
from qsync_tui.api.pull_calls import ExportSql, PlanPull, Pull, Pulls, Sql, Table
from qsync_tui.basics.terminal_text import visible
from qsync_tui.cli import command_parts
from qsync_tui.cli.command_parts import ConfigOption, FromOption, JsonOption, ToOption, argument, command, option
from qsync_tui.wording.messages import shell_word
from qsync_tui.wording.sentences.help_sentences import Command, Option
from qsync_tui.wording.sentences.result_sentences import Result

_MOST_LAID_OUT = 1000  # rows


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
    client = command_parts.client_for(config)
    ranges = command_parts.ranges_of(start, end)
    if dry_run:
        planned = client.call(PlanPull(strategies or [], ranges, gaps))
        from qsync_tui.display.result_view import plan_result

        return command_parts.print_json(planned) if as_json else command_parts.show(plan_result(planned))
    result = command_parts.run_job(client, Pull(strategies or [], ranges, gaps))
    if as_json:
        command_parts.print_json(result)
    else:
        from qsync_tui.display.result_view import pull_result

        command_parts.show(pull_result(result))
        _advise_rerun(result)
    return command_parts.finish(all(each.status is RunStatus.COMPLETE for each in result.strategies))


def _advise_rerun(result: Pulls) -> None:
    """Time that has expired can't be read again."""
    names = [each.name for each in result.strategies if any(gap.status is not Status.EXPIRED for gap in each.gaps)]
    if names:
        command_parts.say(Result.rerun_gaps(" ".join(map(shell_word, names))))


@command("status", Command.status)
def status(
    check: Annotated[bool, option(Option.check, "--check")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    answer = command_parts.client_for(config).call(GetStatus())
    if as_json:
        command_parts.print_json(answer)
    else:
        from qsync_tui.display.status_view import check_report, status_report

        command_parts.show(check_report(answer) if check else status_report(answer))
    command_parts.finish(not (check and answer.alerts))


@command("sql", Command.sql)
def sql(
    query: Annotated[str, argument(Option.query)],
    timeout: Annotated[float, option(Option.timeout, "--timeout", min=0.1, max=86_400)] = 60,
    export: Annotated[Path | None, option(Option.sql_export, "--export")] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    client = command_parts.client_for(config)
    if export:
        from qsync_tui.display.export_target import TABLES, export_to, receiving

        wanted = export_to(export, TABLES)
        with receiving(export) as file:
            client.call(ExportSql(query, wanted.suffix, wanted.path, timeout), [file])
        return command_parts.say(Result.wrote(export))
    answer = client.call(Sql(query, timeout))
    if as_json:
        return command_parts.print_json([dict(zip(answer.columns, row, strict=True)) for row in answer.rows])
    return _print_rows(answer)


def _print_rows(result: Table) -> None:
    """Laying out takes a millisecond for each row, so a long result is separated by tabs."""
    if len(result.rows) > _MOST_LAID_OUT:
        print("\n".join("\t".join(map(visible, row)) for row in (result.columns, *result.rows)))
        return
    from qsync_tui.display.pieces import table

    command_parts.show([table(result.columns, result.rows)])
