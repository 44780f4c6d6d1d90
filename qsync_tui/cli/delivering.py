"""`deliver`."""

from typing import Annotated

from qsync_tui.api.delivering import Deliver, MarkDone
from qsync_tui.api.kinds import RunStatus
from qsync_tui.api.reconciling import Choice
from qsync_tui.cli import common
from qsync_tui.cli.common import ConfigOption, FilterOption, JsonOption, KeysOption, command, option
from qsync_tui.display.sentences.help import Command, Option
from qsync_tui.display.sentences.results import Result


@command("deliver", Command.deliver)
def deliver(
    name: str,
    yes: Annotated[bool, option(Option.yes, "--yes")] = False,
    keys: KeysOption = None,
    only: FilterOption = "",
    plan: Annotated[str | None, option(Option.plan, "--plan")] = None,
    resend: Annotated[bool, option(Option.resend, "--resend")] = False,
    done: Annotated[bool, option(Option.done, "--done")] = False,
    max_requests: Annotated[int | None, option(Option.max_requests, "--max-requests", min=1)] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    client = common.client_for(config)
    if done:
        return common.tell(Result.marked_done(client.call(MarkDone(name, keys or []))))
    result = common.run_job(
        client, Deliver(name, yes, keys or [], Choice(only) if only else None, resend, plan, max_requests)
    )
    if as_json:
        common.print_json(result)
    else:
        from qsync_tui.display.results import delivery_result

        common.show(delivery_result(result))
    if result.plan:
        common.say(Result.how_to_send(name, result.plan))
    return common.finish(result.status is RunStatus.COMPLETE)
