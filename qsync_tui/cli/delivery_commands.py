"""`deliver`."""

from typing import Annotated

from qsync_tui.api.delivery_calls import Deliver, MarkDone
from qsync_tui.api.kinds import RunStatus
from qsync_tui.api.reconciliation_calls import Choice
from qsync_tui.cli import command_parts
from qsync_tui.cli.command_parts import ConfigOption, FilterOption, JsonOption, KeysOption, command, option
from qsync_tui.wording.sentences.help_sentences import Command, Option
from qsync_tui.wording.sentences.result_sentences import Result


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
    client = command_parts.client_for(config)
    if done:
        return command_parts.tell(Result.marked_done(client.call(MarkDone(name, keys or []))))
    result = command_parts.run_job(
        client, Deliver(name, yes, keys or [], Choice(only) if only else None, resend, plan, max_requests)
    )
    if as_json:
        command_parts.print_json(result)
    else:
        from qsync_tui.display.result_view import delivery_result

        command_parts.show(delivery_result(result))
    if result.plan:
        command_parts.say(Result.how_to_send(name, result.plan))
    return command_parts.finish(result.status is RunStatus.COMPLETE)
