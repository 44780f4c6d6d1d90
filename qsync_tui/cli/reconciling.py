"""`reconcile`, `diff`, `explain`, `accept`, `map` and `deliver`."""

from base64 import b64decode
from pathlib import Path
from typing import Annotated, Any

import typer

from qsync_tui.cli import common
from qsync_tui.cli.common import ConfigOption, ExportOption, FromOption, JsonOption, ToOption, VoidListOption, app
from qsync_tui.errors import UsageError
from qsync_tui.text import counted

_SHOWN = 50  # findings, where a person is reading

KeysOption = Annotated[list[str] | None, typer.Option("--key", help="Only this key. May be repeated.")]


def _report(check: dict[str, Any], as_json: bool) -> None:
    if as_json:
        common.print_json(check)
    else:
        from qsync_tui.display.results import check_result, pull_result

        pulls = pull_result({"strategies": check.get("pulls", [])})
        common.show([*pulls, *check_result(check | {"findings": check["findings"][:_SHOWN]})])
    common.finish(check["verdict"] == "pass")


def _write(path: Path, content: bytes) -> None:
    from qsync_tui.display.saving import save

    save(path, content)
    common.say(f"Wrote {path}")


@app.command()
def reconcile(
    name: str,
    start: FromOption = None,
    end: ToOption = None,
    pull: Annotated[bool, typer.Option("--pull", help="Reread both sides first.")] = False,
    export: ExportOption = None,
    void_list: VoidListOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Compare a source with its target, and give a verdict."""
    from qsync_tui.display.saving import REPORTS, VOID_LISTS, checked_suffix

    client = common.client_for(config)
    suffixes = checked_suffix(export, REPORTS), checked_suffix(void_list, VOID_LISTS)
    for path in filter(None, (export, void_list)):
        client.call("require_not_an_input", path=str(path.absolute()))
    asked = {"name": name, "ranges": common.ranges_of(start, end), "reread": pull, "export": suffixes[0]}
    check = common.run_job(client, "reconcile", **asked, most=None if as_json else _SHOWN)
    if export:
        _write(export, b64decode(check.pop("export")))
    if void_list:
        listed = client.call("void_list", name=name, suffix=suffixes[1], choice={}, ranged=bool(asked["ranges"]))
        _write(void_list, b64decode(listed["export"]))
    _report(check, as_json)


@app.command()
def diff(
    source: Annotated[Path, typer.Argument(help="CSV, Excel, Parquet or JSON Lines.")],
    target: Path,
    key: Annotated[list[str], typer.Option(help="SOURCE_COLUMN=TARGET_COLUMN. Repeat it for a composite key.")],
    compare: Annotated[list[str] | None, typer.Option(help="Two columns to compare, as for --key.")] = None,
    source_sheet: Annotated[str | None, typer.Option(help="Where several sheets have the columns.")] = None,
    target_sheet: Annotated[str | None, typer.Option(help="Likewise.")] = None,
    export: ExportOption = None,
    void_list: VoidListOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reconcile two files, with no config."""
    from qsync_tui.display.saving import REPORTS, VOID_LISTS, checked_suffix
    from qsync_tui.reconcile.diff import diff_files

    suffixes = checked_suffix(export, REPORTS), checked_suffix(void_list, VOID_LISTS)
    if {path.resolve() for path in (export, void_list) if path} & {source.resolve(), target.resolve()}:
        raise UsageError("That would overwrite a file that is being compared. Choose another name.")
    pairs = [[common.name_and_value(t if "=" in t else f"{t}={t}", "--key") for t in ts] for ts in (key, compare or [])]
    check = diff_files((source, target), pairs[0], pairs[1], (source_sheet, target_sheet), totals=bool(export))
    if export or void_list:
        from qsync_tui.reconcile.export import render_report, render_void_list

        for path, suffix, render in zip((export, void_list), suffixes, (render_report, render_void_list), strict=True):
            if path and suffix:
                _write(path, render(check, suffix))
    _report(check, as_json)


@app.command()
def explain(
    key: Annotated[str | None, typer.Argument(help="A key, part of one, a document's id, or a field's value.")] = None,
    field: Annotated[str | None, typer.Option(help="Search one field, such as amount=12.50.")] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Tell one key's whole story."""
    if (key is None) == (field is None):
        raise UsageError("Give a KEY, or --field NAME=VALUE.")
    name, text = common.name_and_value(field, "--field") if field else (None, key)
    told = common.client_for(config).call("explain", text=text, field=name)
    if as_json:
        common.print_json(told)
    else:
        from qsync_tui.display.story import explanation

        common.show(explanation(told))


@app.command()
def accept(
    name: Annotated[str, typer.Argument(help="A reconciliation; with --gaps, a strategy.")],
    reason: Annotated[str, typer.Option(help="Why. It goes on the sign-off, with your name.")],
    keys: KeysOption = None,
    kind: Annotated[str | None, typer.Option(help="Such as missing or duplicate.")] = None,
    cause: Annotated[str | None, typer.Option(help="Such as unknown or replayed.")] = None,
    field: Annotated[str | None, typer.Option(help="Such as storeCode=S017.")] = None,
    start: FromOption = None,
    end: ToOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Every open finding.")] = False,
    gaps: Annotated[bool, typer.Option("--gaps", help="Accept a strategy's gaps, not findings.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Reopen accepted findings.")] = False,
    config: ConfigOption = None,
) -> None:
    """Accept findings or gaps. They stay listed, and stop counting."""
    client, ranges = common.client_for(config), common.ranges_of(start, end)
    if gaps:
        if keys or kind or cause or field or undo:
            raise UsageError("--gaps takes only --from and --to. To reopen a gap, rerun its range.")
        count = client.call("accept_gaps", name=name, ranges=ranges, reason=reason)["count"]
        return print(f"Accepted {counted(count, 'gap')}.")
    if not (keys or kind or cause or field or ranges or everything):
        raise UsageError("Say which findings: --key, --kind, --cause, --field, --from and --to, or --all.")
    path, value = common.name_and_value(field, "--field") if field else (None, None)
    choice = {"keys": keys, "kind": kind, "cause": cause, "field": path, "value": value}
    done = client.call("accept", name=name, choice=choice, reason=reason, ranges=ranges, undo=undo)
    what = f"{'Reopened' if undo else 'Accepted'} {counted(done['count'], 'finding')}"
    return print(f"{what}. {done['open']:,} open; the verdict is {done['verdict']}.")


@app.command("map")
def map_value(table: str, value: str, code: str, config: ConfigOption = None) -> None:
    """Add a line to a mapping table, keeping the file's comments."""
    done = common.client_for(config).call("map_value", table=table, value=value, code=code)
    common.say(f"Mapped {value} to {code} in {done['file']}")


@app.command()
def deliver(
    name: str,
    yes: Annotated[bool, typer.Option("--yes", help="Send. Without it, only preview.")] = False,
    keys: KeysOption = None,
    resend: Annotated[bool, typer.Option("--resend", help="Send a --key that is held for your say.")] = False,
    done: Annotated[bool, typer.Option("--done", help="Record that you finished a --key by hand.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Write the missing rows to the target, never twice."""
    client = common.client_for(config)
    if done:
        return print(f"Marked {counted(client.call('mark_done', name=name, keys=keys or []), 'key')} as done.")
    result = common.run_job(client, "deliver", name=name, send=yes, keys=keys or [], resend=resend)
    if as_json:
        common.print_json(result)
    else:
        from qsync_tui.display.results import delivery_result

        common.show(delivery_result(result))
    if result["planned"]:
        common.say("Nothing was sent. Add --yes to send.")
    return common.finish(result["status"] == "complete")
