"""`reconcile` and `diff`."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec.structs import replace

from qsync_tui.api.kinds import Verdict
from qsync_tui.api.reconciliation_calls import Choice, Export, Reconcile, Report
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import Encoding, known_encoding, replacing
from qsync_tui.cli import command_parts
from qsync_tui.cli.command_parts import (
    ConfigOption,
    FilterOption,
    FromOption,
    JsonOption,
    ToOption,
    argument,
    command,
    option,
)
from qsync_tui.cli.setup_commands import require_terminal
from qsync_tui.display.export_target import REPORTS, VOID_LISTS, export_to, receiving
from qsync_tui.grammars.amounts import EXACTLY, Slack
from qsync_tui.wording.messages import spoken
from qsync_tui.wording.sentences.config_sentences import Setting
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.help_sentences import Command, Option
from qsync_tui.wording.sentences.reconciliation_sentences import Check
from qsync_tui.wording.sentences.result_sentences import Result
from qsync_tui.wording.sentences.suggestion_sentences import Guess

if TYPE_CHECKING:
    from qsync_tui.reconcile.diff import Diff
    from qsync_tui.reconcile.pipeline import Result as Judged

_SHOWN = 50  # findings, where a person is reading
_JSON = Export(".json")

ExportOption = Annotated[Path | None, option(Option.export, "--export")]
VoidListOption = Annotated[Path | None, option(Option.void_list, "--void-list")]


def _exports(report: Path | None, void_list: Path | None) -> list[Export]:
    return [export_to(path, allowed) for path, allowed in ((report, REPORTS), (void_list, VOID_LISTS)) if path]


def _conclude(report: Report, exports: list[Export], *, as_json: bool, is_diff: bool = False) -> None:
    for export in exports:
        command_parts.say(Result.wrote(export.path))
    if not as_json:
        from qsync_tui.display.result_view import check_result

        command_parts.show(check_result(report, is_diff=is_diff))
        if inferred := report.summary.inferred:
            command_parts.show(["", str(Guess.command())])
            command_parts.tell(f"  {inferred.command}")  # on one line however long, to be copied
    command_parts.finish(report.summary.verdict is Verdict.PASS)


def _run(config: Path | None, request: Reconcile, *, as_json: bool) -> None:
    with ExitStack() as stack:
        files = [stack.enter_context(receiving(export.path)) for export in request.exports]
        files += [stack.enter_context(tempfile.TemporaryFile())] if as_json else []
        asked = (
            replace(request, exports=[*request.exports, _JSON], most=0) if as_json else replace(request, most=_SHOWN)
        )
        report = command_parts.run_job(command_parts.client_for(config), asked, files)
        if as_json:
            command_parts.print_json_file(files[-1])
    _conclude(report, request.exports, as_json=as_json)


@command("reconcile", Command.reconcile)
def reconcile(
    name: str,
    start: FromOption = None,
    end: ToOption = None,
    pull: Annotated[bool, option(Option.pull, "--pull")] = False,
    only: FilterOption = "",
    export: ExportOption = None,
    void_list: VoidListOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    _run(
        config, Reconcile(name, (start, end), pull, Choice(only), exports=_exports(export, void_list)), as_json=as_json
    )


def _columns(text: str, given_as: str) -> tuple[str, str]:
    text = text.encode(errors="surrogateescape").decode(errors="replace")  # a Chinese name under an ASCII locale
    return command_parts.name_and_value(text, given_as) if "=" in text else (text, text)


def _amount_columns(text: str) -> tuple[str, str]:
    """One side may have no such column."""
    if text.startswith("="):
        return "", _columns(text[1:], "--amount")[0]
    return _columns(text, "--amount")


def _tolerance(text: str) -> Slack:
    from qsync_tui.config.setting_types import read_tolerance  # loads pydantic, which `diff` otherwise does without

    try:
        tolerance = read_tolerance(text)
    except ValueError as error:
        raise UsageError(General.labelled("--tolerance", error.args[0])) from None
    if tolerance.is_duration:
        raise UsageError(General.labelled("--tolerance", Setting.duration_for_amount()))
    return tolerance


def _encodings(given: str | None) -> tuple[Encoding | None, Encoding | None]:
    if given is None:
        return None, None
    try:
        source, target = (Encoding(known_encoding(name), "=" not in given) for name in _columns(given, "--encoding"))
    except ValueError as error:
        raise UsageError(error.args[0]) from None
    return source, target


@command("diff", Command.diff)
def diff(
    source: Annotated[Path, argument(Option.file)],
    target: Path,
    key: Annotated[list[str] | None, option(Option.diff_key, "--key")] = None,
    compare: Annotated[list[str] | None, option(Option.compare, "--compare")] = None,
    amount: Annotated[str | None, option(Option.amount, "--amount")] = None,
    plus: Annotated[list[str] | None, option(Option.plus, "--plus")] = None,
    minus: Annotated[list[str] | None, option(Option.minus, "--minus")] = None,
    tolerance: Annotated[str | None, option(Option.tolerance, "--tolerance")] = None,
    currency: Annotated[str | None, option(Option.currency, "--currency")] = None,
    source_sheet: Annotated[str | None, option(Option.sheet, "--source-sheet")] = None,
    target_sheet: Annotated[str | None, option(Option.sheet, "--target-sheet")] = None,
    encoding: Annotated[str | None, option(Option.encoding, "--encoding")] = None,
    on_screen: Annotated[bool, option(Option.open, "--open")] = False,
    export: ExportOption = None,
    void_list: VoidListOption = None,
    as_json: JsonOption = False,
) -> None:
    if on_screen:
        require_terminal()
    exports = _exports(export, void_list)
    _check_spared([source, target], [export, void_list])
    from qsync_tui.reconcile.diff import Diff

    others = {"--tolerance": tolerance, "--source-sheet": source_sheet, "--target-sheet": target_sheet}
    asked = Diff(
        paths=(source, target),
        keys=_all_columns(key, "--key"),
        compare=_all_columns(compare, "--compare"),
        amount=_amount_columns(amount) if amount else None,
        plus=_all_amounts(plus),
        minus=_all_amounts(minus),
        tolerance=_tolerance(tolerance) if tolerance else EXACTLY,
        currency=_columns(currency, "--currency") if currency else None,
        sheets=(source_sheet, target_sheet),
        by_day=any(each.suffix != ".csv" for each in exports),
        encodings=_encodings(encoding),
        other_options=[(name, value) for name, value in (others | {"--encoding": encoding}).items() if value],
    )
    _run_diff(asked, exports, on_screen=on_screen, as_json=as_json)


def _all_columns(texts: list[str] | None, option_name: str) -> list[tuple[str, str]]:
    return [_columns(each, option_name) for each in texts or ()]


def _all_amounts(texts: list[str] | None) -> list[tuple[str, str]]:
    return [_amount_columns(each) for each in texts or ()]


def _run_diff(asked: "Diff", exports: list[Export], *, on_screen: bool, as_json: bool) -> None:
    if asked.keys:
        from qsync_tui.reconcile.diff import diff_files

        result = diff_files(asked)
    else:
        from qsync_tui.reconcile.diff_guesses import diff_by_guess

        asked, result = diff_by_guess(asked)
    if on_screen and result.summary.open:
        _open(asked)
    _report_diff(result, exports, as_json=as_json)


def _open(diff: "Diff") -> None:
    """Opens the screen read-only, since the folder that would keep an acceptance is gone afterwards."""
    from qsync_tui.cli.diff_site import site_of
    from qsync_tui.tui.app import run_app

    with ExitStack() as stack:
        run_app(stack.enter_context(site_of(diff)), read_only=True, opens_at="reconcile", on_hangup=stack.close)


def _check_spared(inputs: list[Path], outputs: list[Path | None]) -> None:
    for path in filter(None, outputs):
        if path.resolve() in [each.resolve() for each in inputs]:
            raise UsageError(Check.overwrites_input(path))


def _report_diff(result: "Judged", exports: list[Export], *, as_json: bool) -> None:
    from qsync_tui.reconcile.finding_list import FindingList
    from qsync_tui.reports.report_files import write_export

    summary = result.summary
    found = FindingList(result.items, result.summary.as_of.tzinfo)  # type: ignore[arg-type]
    for each in exports:
        with replacing(Path(each.path or "")) as scratch:
            write_export(each, scratch, summary, found, Choice(), 0, spoken())
    if as_json:
        with tempfile.NamedTemporaryFile() as file:
            write_export(_JSON, Path(file.name), summary, found, Choice(), 0, "en")
            command_parts.print_json_file(file)  # type: ignore[arg-type]
    places = found.places(Choice(), 0)
    _conclude(Report(summary, found.findings(places.head(_SHOWN)), len(places)), exports, as_json=as_json, is_diff=True)
