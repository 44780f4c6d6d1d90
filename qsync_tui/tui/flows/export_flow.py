"""Reports, and keep-or-void lists."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.text import Text

from qsync_tui.api.reconciliation_calls import Choice, Export, ExportFindings, Reconcile
from qsync_tui.basics.errors import UsageError
from qsync_tui.display.export_target import REPORTS, VOID_LISTS, export_to, receiving
from qsync_tui.display.pieces import GOOD, QUIET, plain
from qsync_tui.display.result_view import check_heading
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.form import Field, Form, Options
from qsync_tui.tui.flows.job_flow import choose, report, run_job
from qsync_tui.tui.flows.selections import Scope, Which
from qsync_tui.wording.sentences.dialog_sentences import Ask, Done
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.result_sentences import Result


def file_field(desk: Desk, stem: str, allowed: tuple[str, ...]) -> Field:
    dated = f"{stem.replace('/', '-')}-{desk.time(desk.overview.now, '%Y%m%d-%H%M')}{allowed[0]}"
    return Field(Ask.file(), dated, " ".join(allowed))


async def chosen_export(desk: Desk, file: Field, allowed: tuple[str, ...]) -> Export:
    def look() -> tuple[Export, bool]:
        try:
            path = Path(file.value).expanduser().absolute()
            return export_to(path, allowed), path.exists()
        except (OSError, RuntimeError, ValueError):  # too long, or the home of no such user
            raise UsageError(Result.no_folder(file.value)) from None

    export, exists = await asyncio.to_thread(look)
    if exists and not await desk.confirm(Ask.replace_file(), [plain(export.path)]):
        raise UsageError(Ask.another_name())
    return export


async def export_report(desk: Desk, name: str | None = None, scopes: Sequence[Scope] = ()) -> None:
    """The whole report, or with `scopes`, one that lists only those findings."""
    names = [each.status.name for each in desk.overview.reconciliations]
    if not (subject := name or await choose(desk, Ask.which_reconciliation(), names)):
        return
    which = await Which(desk, subject, other_lines=True).offer(scopes) if scopes else None
    file = file_field(desk, subject, REPORTS)
    start = Field(Heading.start(), placeholder=Ask.the_start())
    end = Field(Heading.end(), placeholder=Ask.as_far_as_read())
    reread = Options(Ask.reread(), [] if desk.read_only else [plain(Ask.as_staged()), plain(Ask.both_sides_first())])

    def describe() -> Iterator[Text]:
        yield from which.describe() if which else [plain(Ask.whole_report())]
        yield plain(Ask.report_formats(), QUIET)

    async def send() -> None:
        export = await chosen_export(desk, file, REPORTS)
        title = Running.job(Running.export(), subject)
        choice = which.choice if which else Choice()
        edges = (start.value or None, end.value or None)
        with receiving(export.path) as written:
            if any(edges) or reread.chosen:
                request = Reconcile(subject, edges, bool(reread.chosen), choice, 0, [export])
                lines = list(check_heading((await run_job(desk, title, request, [written])).summary))
            else:
                count = await run_job(desk, title, ExportFindings(subject, export, choice), [written])
                lines = [plain(Done.exported(count))]
        await report(desk, title, [*lines, plain(Result.wrote(export.path), GOOD)], summary=-1)

    fields: list[Field | Options] = [*([which.options] if which else []), file, start, end, reread]
    await desk.submit(Form(Ask.export_of(subject), fields, describe, Press.export), send)


async def void_list(desk: Desk, name: str, scopes: Sequence[Scope]) -> None:
    which = await Which(desk, name).offer(scopes, "kind:duplicate", Ask.no_duplicates)
    file = file_field(desk, f"{name}-keep-or-void", VOID_LISTS)
    note = plain(Ask.void_list_means(), QUIET)

    async def send() -> None:
        export = await chosen_export(desk, file, VOID_LISTS)
        title = Running.job(Running.export(), name)
        with receiving(export.path) as written:
            await run_job(desk, title, ExportFindings(name, export, which.choice), [written])
        await report(desk, title, [plain(Result.wrote(export.path), GOOD), plain(Done.then_recheck())])

    form = Form(Ask.void_list(), [which.options, file], lambda: [*which.describe(), note], Press.export)
    await desk.submit(form, send)
