"""`pull`, `status` and `sql`."""

from typing import Annotated

import typer

from qsync_tui.cli import common
from qsync_tui.cli.common import ConfigOption, FromOption, JsonOption, ToOption, app


@app.command()
def pull(
    strategies: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
    start: FromOption = None,
    end: ToOption = None,
    gaps: Annotated[bool, typer.Option("--gaps", help="Rerun only what isn't complete.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the windows, and send nothing.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Pull from the cursor to now, or rerun a range."""
    client = common.client_for(config)
    order = {"names": strategies or [], "ranges": common.ranges_of(start, end), "gaps": gaps}
    if dry_run:
        planned = client.call("plan", **order)
        from qsync_tui.display.results import plan_result

        return common.print_json(planned) if as_json else common.show(plan_result(planned))
    result = common.run_job(client, "pull", **order)
    if as_json:
        common.print_json(result)
    else:
        from qsync_tui.display.results import pull_result

        common.show(pull_result(result))
    return common.finish(all(each["status"] == "complete" for each in result["strategies"]))


@app.command()
def status(
    check: Annotated[bool, typer.Option("--check", help="Print the open alerts, and exit 1 if there is one.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Show cursors, gaps, unmapped values, verdicts and alerts."""
    answer = common.client_for(config).call("status")
    if as_json:
        common.print_json(answer)
    else:
        from qsync_tui.display.status import check_report, status_report

        common.show(check_report(answer) if check else status_report(answer))
    common.finish(not (check and answer["alerts"]))


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT. Try: from records limit 5")],
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds.")] = 60,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Query the database, read-only."""
    answer = common.client_for(config).call("sql", query=query, seconds=timeout)
    if as_json:
        common.print_json([dict(zip(answer["columns"], row, strict=True)) for row in answer["rows"]])
    else:
        from qsync_tui.display.parts import table

        common.show([table(answer["columns"], answer["rows"])])
