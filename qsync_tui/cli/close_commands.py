"""`sign-off` and `approve`."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from qsync_tui.api.close_calls import Approve, Approved, Refuse, Sign, Signing
from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.api.reconciliation_calls import Export
from qsync_tui.basics.errors import UsageError
from qsync_tui.cli import command_parts
from qsync_tui.cli.command_parts import ConfigOption, JsonOption, argument, command, option
from qsync_tui.display.export_target import REPORTS, export_to, receiving
from qsync_tui.engine.client import Client
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.help_sentences import Command, Option
from qsync_tui.wording.sentences.result_sentences import Result

ExportOption = Annotated[Path | None, option(Option.export, "--export")]


@command("sign-off", Command.sign_off)
def sign_off(
    names: Annotated[list[str], argument(Option.signed)],
    start: Annotated[str, option(Option.start, "--from")],
    end: Annotated[str, option(Option.end, "--to")],
    reason: Annotated[str, option(Option.reason, "--reason")],
    export: ExportOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    exports = [export_to(export, REPORTS)] if export else []
    with ExitStack() as stack:
        files = [stack.enter_context(receiving(each.path)) for each in exports]
        request = Sign(names, (start, end), reason, exports)
        if as_json:
            files.append(stack.enter_context(tempfile.TemporaryFile()))
            request = Sign(names, (start, end), reason, [*exports, Export(".json")], most=0)
        signing = command_parts.run_job(command_parts.client_for(config), request, files)
        if as_json:
            command_parts.print_json_file(files[-1])
    _tell_of(signing, exports, shows_reports=not as_json)
    command_parts.finish(signing.signed)


def _tell_of(signing: Signing, exports: list[Export], *, shows_reports: bool) -> None:
    if shows_reports:
        from qsync_tui.display.result_view import signing_result

        command_parts.show(signing_result(signing))
    if not signing.signed:
        command_parts.say(signing.waits or Result.not_signed())
    for export in exports if signing.signed else ():
        command_parts.say(Result.wrote(export.path))


@command("approve", Command.approve)
def approve(
    id: Annotated[int | None, argument(Option.approved)] = None,
    show: Annotated[bool, option(Option.show, "--show")] = False,
    refuse: Annotated[bool, option(Option.refuse, "--refuse")] = False,
    export: ExportOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    client = command_parts.client_for(config)
    if id is None and (refuse or export):
        raise UsageError(Approving.needs_id())
    if id is None or show:
        _list(client, id, as_json=as_json)
    elif refuse:
        command_parts.tell(Approving.refused(client.call(Refuse(id)).what))
    else:
        exports = [export_to(export, REPORTS)] if export else []
        with ExitStack() as stack:
            files = [stack.enter_context(receiving(each.path)) for each in exports]
            done = command_parts.run_job(client, Approve(id, exports), files)
        _conclude(done, exports, as_json=as_json)


def _list(client: Client, id: int | None, *, as_json: bool) -> None:
    from qsync_tui.display.close_view import approval_details, approval_line

    waiting = [each for each in client.call(GetStatus()).approvals if id in (None, each.id)]
    if id is not None and not waiting:
        raise UsageError(Approving.none_waits(str(id)))
    if as_json:
        command_parts.print_json(waiting)
    elif not waiting:
        command_parts.tell(Approving.none())
    else:
        command_parts.show(map(approval_line, waiting) if id is None else approval_details(waiting[0]))
        command_parts.say(Approving.how(str(id or "ID")))


def _conclude(done: Approved, exports: list[Export], *, as_json: bool) -> None:
    if as_json:
        command_parts.print_json(done)
    elif done.delivered:
        from qsync_tui.display.result_view import delivery_result

        command_parts.show(delivery_result(done.delivered))
    if done.signing:
        _tell_of(done.signing, exports, shows_reports=not as_json)
    command_parts.say(Approving.approved(done.approval.what) if done.carried_out else Approving.not_done())
    command_parts.finish(done.carried_out)
