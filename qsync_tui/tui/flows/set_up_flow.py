"""From an empty folder to a reconciliation: each side is added, probed and pulled, and the rows suggest the rest."""

from collections.abc import Callable

from rich.text import Text

from qsync_tui.api.kinds import Trigger
from qsync_tui.api.pull_calls import Probed, Pull
from qsync_tui.api.setup_calls import Added, Origin, Suggest, Writer
from qsync_tui.basics.errors import UsageError
from qsync_tui.display.pieces import BAD, QUIET, line, plain
from qsync_tui.display.result_view import pull_result
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Notice
from qsync_tui.tui.dialogs.form import Field, Form, Options
from qsync_tui.tui.dialogs.picker import Picker
from qsync_tui.tui.dialogs.waiting import Waiting
from qsync_tui.tui.flows.job_flow import run_job
from qsync_tui.tui.flows.suggest_flow import suggest
from qsync_tui.tui.link import on_a_thread
from qsync_tui.wording.messages import Message, Sentence, joined
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.result_sentences import Result
from qsync_tui.wording.sentences.setup_sentences import Steps

# Each way to a strategy: what it is called, what it needs, and the label of each part of an `Origin` that it takes.
_WAYS: list[tuple[Sentence, Sentence, dict[str, Sentence]]] = [
    (Steps.curl, Steps.about_curl, {"curl": Steps.command}),
    (Steps.file, Steps.about_file, {"file": Steps.path}),
    (Steps.table, Steps.about_table, {"url": Steps.database, "table": Steps.table_name}),
    (Steps.openapi, Steps.about_openapi, {"openapi": Steps.path, "url": Steps.server, "operation": Steps.operation}),
]
_EXAMPLES = {"curl": "curl https://…", "file": "exports/bank_*.csv", "openapi": "openapi.json"}
_SIDES = 2


def _strategies(desk: Desk) -> list[str]:
    return [each.status.name for each in desk.overview.strategies] if desk.is_connected else []


async def guide(desk: Desk) -> str | None:
    """Takes up from wherever the folder stands. Gives the new reconciliation's name."""
    while (count := len(_strategies(desk))) < _SIDES:
        heading = Steps.add_target() if count else Steps.add_source()
        place = await desk.ask(Picker(heading, [[title()] for title, _, _ in _WAYS]))
        if place is None or await _add_strategy(desk, place) is False:
            return None
    return await _add_reconciliation(desk, Steps.add_reconciliation())


async def add(desk: Desk) -> str | None:
    """A strategy, or a reconciliation, whose name it gives."""
    choices = [title() for title, _, _ in _WAYS]
    choices += [Steps.reconciliation()] if len(_strategies(desk)) >= _SIDES else []
    place = await desk.ask(Picker(Steps.add(), [[each] for each in choices]))
    if place == len(_WAYS):
        return await _add_reconciliation(desk, Steps.reconciliation())
    if place is not None:
        await _add_strategy(desk, place)
    return None


async def _add_strategy(desk: Desk, way: int) -> bool | None:
    """True once it is pulled, False where it was added but can't be read yet, and None where the form was left."""
    writer = desk.writer
    if not (writer and (added := await _drafted(desk, writer, way))):
        return None
    await desk.update()
    notes = [plain(note, QUIET) for note in added.notes]
    if added.needs_variables:
        await desk.ask(Notice(added.name, [*notes, _to_go_on(added)]))
        return False
    probed = await _while_waiting(desk, Steps.probing(added.name), lambda: writer.finish(added.name))
    if probed.problems:
        problems = [line(("✗ ", BAD), each) for each in probed.problems]
        await desk.ask(Notice(Steps.cant_read(added.name), [*problems, *notes, _to_go_on(added)]))
        return False
    if not await desk.confirm(Steps.added(added.name), [*_first_rows(probed), *notes], Press.pull):
        return False
    pulled = await run_job(desk, Running.job(Trigger.PULL, added.name), Pull([added.name]))
    await desk.update()
    desk.say(next(pull_result(pulled)))
    return True


async def _drafted(desk: Desk, writer: Writer, way: int) -> Added | None:
    title, about, labels = _WAYS[way]
    fields = {
        part: Field(label(), placeholder=_EXAMPLES.get(part, ""), is_command=part == "curl")
        for part, label in labels.items()
    }
    fields["name"] = Field(Steps.name(), placeholder=Steps.optional())
    if not desk.is_connected:
        fields["timezone"] = Field(Steps.timezone(), "Asia/Shanghai")
    added: list[Added] = []

    async def send() -> None:
        given = {part: field.value for part, field in fields.items() if field.value}
        needed = labels if "table" in labels else list(labels)[:1]
        if empty := [labels[part]() for part in needed if part not in given]:
            raise UsageError(Steps.fill_in(joined(empty)))
        added.append(await on_a_thread(lambda: writer.add(Origin(**given))))  # type: ignore[arg-type]

    await desk.submit(Form(title(), list(fields.values()), lambda: [plain(about())], Press.add), send)
    return added[0] if added else None


async def _while_waiting(desk: Desk, title: Message, work: Callable[[], Probed]) -> Probed:
    dialog = Waiting(title, work)
    if await desk.ask(dialog):
        desk.gate.drop_keys()
    else:
        desk.gate.let_go()
    return await dialog.result


def _to_go_on(added: Added) -> Text:
    return plain(Steps.to_go_on(added.name))


def _first_rows(probed: Probed) -> list[Text]:
    if not probed.rows:
        return [plain(Result.no_rows())]
    found = probed.settings.get("strategies", {}).get(probed.name, {})
    chosen = [line((f"{name}: ", QUIET), (_listed(found[name]), "bold")) for name in ("key", "time") if name in found]
    return [plain(Steps.fields(joined(probed.fields))), *chosen]


def _listed(value: str | list[str]) -> str:
    return value if isinstance(value, str) else " + ".join(value)


async def _add_reconciliation(desk: Desk, heading: Message) -> str | None:
    names = _strategies(desk)
    source = Options(Steps.source(), [plain(each) for each in names], len(names) - 2)
    target = Options(Steps.target(), [plain(each) for each in names], len(names) - 1)
    name = Field(Steps.name(), "" if desk.overview.reconciliations else "main")
    saved: list[bool] = []

    async def send() -> None:
        if not name.value:
            raise UsageError(Steps.fill_in(Steps.name()))
        sides = names[source.chosen], names[target.chosen]
        await _pull_if_unread(desk, sides)
        saved.append(await suggest(desk, Suggest(name.value, sides)))

    form = Form(heading, [source, target, name], lambda: [plain(Steps.about_sides())], Press.suggest)
    await desk.submit(form, send)
    return name.value if any(saved) else None


async def _pull_if_unread(desk: Desk, names: tuple[str, str]) -> None:
    unread = [each.status.name for each in desk.overview.strategies if each.status.name in names and not each.stretches]
    if unread:
        await run_job(desk, Running.job(Trigger.PULL, joined(unread)), Pull(unread))
