"""`explain`, `accept`, `note`, `pair` and `map`: working through findings."""

from pathlib import Path
from typing import Annotated

from qsync_tui.api.pull_calls import AcceptGaps
from qsync_tui.api.reconciliation_calls import Accept, AcceptDocuments, AcceptDoubt, Choice, Map, Note, Pair
from qsync_tui.api.story_calls import Explain
from qsync_tui.basics.errors import UsageError
from qsync_tui.cli import command_parts
from qsync_tui.cli.command_parts import (
    ConfigOption,
    FilterOption,
    FromOption,
    JsonOption,
    KeysOption,
    ToOption,
    UndoOption,
    argument,
    command,
    option,
)
from qsync_tui.engine.client import Client
from qsync_tui.wording.messages import Sentence, joined
from qsync_tui.wording.sentences.help_sentences import Command, Option
from qsync_tui.wording.sentences.result_sentences import Result, Usage


@command("explain", Command.explain)
def explain(
    key: Annotated[str | None, argument(Option.explained)] = None,
    field: Annotated[str | None, option(Option.search_field, "--field")] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    if (key is None) == (field is None):
        raise UsageError(Usage.key_or_field())
    name, text = command_parts.name_and_value(field, "--field") if field else (None, key or "")
    told = command_parts.client_for(config).call(Explain(text, name))
    if as_json:
        command_parts.print_json(told)
    else:
        from qsync_tui.display.story_view import explanation

        command_parts.show(explanation(told))


@command("accept", Command.accept)
def accept(
    name: Annotated[str, argument(Option.accepted)],
    reason: Annotated[str, option(Option.reason, "--reason", show_default=False)] = "",
    keys: KeysOption = None,
    only: FilterOption = "",
    kind: Annotated[str | None, option(Option.kind, "--kind")] = None,
    cause: Annotated[str | None, option(Option.cause, "--cause")] = None,
    field: Annotated[str | None, option(Option.field, "--field")] = None,
    start: FromOption = None,
    end: ToOption = None,
    everything: Annotated[bool, option(Option.everything, "--all")] = False,
    gaps: Annotated[bool, option(Option.accept_gaps, "--gaps")] = False,
    doubt: Annotated[str | None, option(Option.doubt, "--doubt")] = None,
    tag: Annotated[str | None, option(Option.only_doubt, "--only")] = None,
    ids: Annotated[list[str] | None, option(Option.document_ids, "--id")] = None,
    until: Annotated[str | None, option(Option.until, "--until")] = None,
    undo: UndoOption = False,
    config: ConfigOption = None,
) -> None:
    _refuse_if(bool(until) and any((doubt, ids, gaps, undo)), Usage.until_for_findings)
    client = command_parts.client_for(config)
    ranges = command_parts.ranges_of(start, end)
    choice = _choice(only, kind, cause, field, keys)
    findings = choice != Choice() or everything
    if doubt or tag:
        _refuse_if(not doubt or any((findings, ranges, gaps, ids)), Usage.doubt_alone)
        _accept_doubt(client, AcceptDoubt(name, doubt or "", reason, undo, tag))
    elif ids:
        _refuse_if(any((findings, ranges, gaps)), Usage.ids_alone)
        _accept_documents(client, AcceptDocuments(name, ids, reason, undo))
    elif gaps:
        _refuse_if(choice != Choice() or undo, Usage.gaps_alone)
        command_parts.tell(Result.accepted_gaps(client.call(AcceptGaps(name, reason, ranges))))
    else:
        _refuse_if(not any((findings, ranges)), Usage.which_findings)
        _accept_findings(client, Accept(name, reason, choice, (start, end), undo=undo, until=until))


def _refuse_if(is_wrong: bool, said: Sentence) -> None:
    if is_wrong:
        raise UsageError(said())


def _choice(only: str, kind: str | None, cause: str | None, field: str | None, keys: list[str] | None) -> Choice:
    terms = [only, command_parts.term("kind", kind), command_parts.term("cause", cause)]
    if field:
        path, value = command_parts.name_and_value(field, "--field")
        terms.append(command_parts.term(f"row.{path}", value))
    return Choice(" ".join(filter(None, terms)), keys or None)


def _accept_documents(client: Client, request: AcceptDocuments) -> None:
    client.call(request)
    said = Result.reopened_documents if request.undo else Result.accepted_documents
    command_parts.tell(said(joined(request.ids)))


def _accept_doubt(client: Client, request: AcceptDoubt) -> None:
    for said in client.call(request):
        command_parts.tell((Result.reopened_doubt if request.undo else Result.accepted_doubt)(said))


def _accept_findings(client: Client, request: Accept) -> None:
    from qsync_tui.display.figures import money

    done = client.call(request)
    worth = f" ({money(done.money)})" if done.money else ""
    if request.until:  # it has no one verdict: that depends on where a period ends
        command_parts.tell(Result.carried(done.count, worth, request.until))
        return
    verdict = Result.for_period(done.verdict, done.period) if done.period else done.verdict
    command_parts.tell((Result.reopened if request.undo else Result.accepted)(done.count, worth, done.open, verdict))


@command("note", Command.note)
def note(
    name: str,
    keys: KeysOption = None,
    only: FilterOption = "",
    owner: Annotated[str | None, option(Option.owner, "--owner")] = None,
    text: Annotated[str | None, option(Option.text, "--text")] = None,
    config: ConfigOption = None,
) -> None:
    if not (keys or only) or (owner is None and text is None):
        raise UsageError(Usage.note_needs())
    command_parts.tell(
        Result.noted(command_parts.client_for(config).call(Note(name, Choice(only, keys or None), owner, text)))
    )


@command("pair", Command.pair)
def pair(
    name: str,
    keys: Annotated[list[str], option(Option.pair_key, "--key")],
    ids: Annotated[list[str] | None, option(Option.pair_id, "--id")] = None,
    reason: Annotated[str, option(Option.reason, "--reason", show_default=False)] = "",
    undo: UndoOption = False,
    config: ConfigOption = None,
) -> None:
    if not (undo or (ids and reason)):
        raise UsageError(Usage.pair_needs())
    done = command_parts.client_for(config).call(Pair(name, keys, ids or [], reason, undo))
    command_parts.tell((Result.unpaired if undo else Result.paired)(done.open, done.verdict))


@command("map", Command.map)
def map_values(
    table: str,
    value: Annotated[str | None, argument(Option.map_value)] = None,
    code: Annotated[str | None, argument(Option.map_code)] = None,
    file: Annotated[Path | None, option(Option.map_file, "--file")] = None,
    replace: Annotated[bool, option(Option.replace, "--replace")] = False,
    undo: UndoOption = False,
    config: ConfigOption = None,
) -> None:
    pairs: list[tuple[str, str | None]]
    if file and value is None and not undo:
        from qsync_tui.connectors.files.code_columns import read_pairs

        pairs = [*read_pairs(file).items()]
    elif value is not None and not file and (code is None) == undo:
        pairs = [(value, code)]
    else:
        raise UsageError(Usage.map_needs())
    done = command_parts.client_for(config).call(Map(table, pairs, replace or undo))
    command_parts.say(Result.mapped(done.file, done.added, done.replaced))
