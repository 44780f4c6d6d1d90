"""`sign-off` and `approve`."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from qsync_tui.api.closing import Approve, Approved, Refuse, Sign, Signing
from qsync_tui.api.operating import GetStatus
from qsync_tui.api.reconciling import Export
from qsync_tui.cli import common
from qsync_tui.cli.common import ConfigOption, JsonOption, argument, command, option
from qsync_tui.display.saving import REPORTS, export_to, receiving
from qsync_tui.display.sentences.closing import Approving
from qsync_tui.display.sentences.help import Command, Option
from qsync_tui.display.sentences.results import Result
from qsync_tui.engine.client import Client
from qsync_tui.errors import UsageError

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
        signing = common.run_job(common.client_for(config), request, files)
        if as_json:
            common.print_json_file(files[-1])
    _tell_of(signing, exports, shows_reports=not as_json)
    common.finish(signing.signed)


def _tell_of(signing: Signing, exports: list[Export], *, shows_reports: bool) -> None:
    if shows_reports:
        from qsync_tui.display.results import signing_result

        common.show(signing_result(signing))
    if not signing.signed:
        common.say(signing.waits or Result.not_signed())
    for export in exports if signing.signed else ():
        common.say(Result.wrote(export.path))


@command("approve", Command.approve)
def approve(
    id: Annotated[int | None, argument(Option.approved)] = None,
    show: Annotated[bool, option(Option.show, "--show")] = False,
    refuse: Annotated[bool, option(Option.refuse, "--refuse")] = False,
    export: ExportOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    client = common.client_for(config)
    if id is None and (refuse or export):
        raise UsageError(Approving.needs_id())
    if id is None or show:
        _list(client, id, as_json=as_json)
    elif refuse:
        common.tell(Approving.refused(client.call(Refuse(id)).what))
    else:
        exports = [export_to(export, REPORTS)] if export else []
        with ExitStack() as stack:
            files = [stack.enter_context(receiving(each.path)) for each in exports]
            done = common.run_job(client, Approve(id, exports), files)
        _conclude(done, exports, as_json=as_json)


def _list(client: Client, id: int | None, *, as_json: bool) -> None:
    from qsync_tui.display.closing import approval_details, approval_line

    waiting = [each for each in client.call(GetStatus()).approvals if id in (None, each.id)]
    if id is not None and not waiting:
        raise UsageError(Approving.none_waits(str(id)))
    if as_json:
        common.print_json(waiting)
    elif not waiting:
        common.tell(Approving.none())
    else:
        common.show(map(approval_line, waiting) if id is None else approval_details(waiting[0]))
        common.say(Approving.how(str(id or "ID")))


def _conclude(done: Approved, exports: list[Export], *, as_json: bool) -> None:
    if as_json:
        common.print_json(done)
    elif done.delivered:
        from qsync_tui.display.results import delivery_result

        common.show(delivery_result(done.delivered))
    if done.signing:
        _tell_of(done.signing, exports, shows_reports=not as_json)
    common.say(Approving.approved(done.approval.what) if done.carried_out else Approving.not_done())
    common.finish(done.carried_out)
