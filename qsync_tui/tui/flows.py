"""What an operator can do, each as its dialogs and calls in order."""

import asyncio
from base64 import b64decode
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from rich.text import Text

from qsync_tui.display.parts import BAD, GOOD, QUIET, WARN, Answer, line, plain
from qsync_tui.display.results import check_heading, delivery_result, plan_result, pull_result
from qsync_tui.display.saving import REPORTS, VOID_LISTS, checked_suffix, save
from qsync_tui.errors import UsageError
from qsync_tui.text import counted, visible_key
from qsync_tui.tui.base import Shell
from qsync_tui.tui.dialogs import Confirm, ConfirmRerun, ConfirmSend, Form, Notice, Pick
from qsync_tui.tui.job_dialog import JobDialog
from qsync_tui.tui.table import Column

Ranges = Sequence[Sequence[int | str | None]]
_TIME_HINT = "2026-03-02, 2026-03-02 14:30 or -2h"
_PAYLOADS_SHOWN = 200


async def run_job(
    shell: Shell, name: str, report: Callable[[Answer], Any] | None, /, **parameters: Any
) -> Answer | None:
    dialog = JobDialog(shell.link, await shell.link.call(name, **parameters))
    await shell.push_screen(dialog)
    result = await dialog.follow(report)
    if dialog.error:
        shell.say(plain(dialog.error, BAD))
    elif result and report:
        shell.say(list(report(result))[-1 if result.get("effects") else 0])
    return result


async def choose(shell: Shell, heading: str, names: Sequence[str]) -> str | None:
    if len(names) <= 1:
        return next(iter(names), None)
    rows = [{"name": name} for name in names]
    picked = await shell.push_screen_wait(Pick(heading, [Column("", 0, lambda row: row["name"])], rows))
    return picked["name"] if picked else None


async def pull(shell: Shell, names: Sequence[str] = ()) -> None:
    planned = await shell.link.call("plan", names=names)
    lines = [
        line((each["name"], "bold"), f": {counted(len(each['windows']), 'window')}") for each in planned["strategies"]
    ]
    if await shell.push_screen_wait(Confirm("Pull from the cursor to now?", lines)):
        await run_job(shell, "pull", pull_result, names=names)


async def rerun(shell: Shell, strategy: str, ranges: Ranges = ()) -> None:
    """Without ranges, asks for one."""
    while True:
        if not ranges:
            fields = {"From": ("", _TIME_HINT), "To": ("", "now")}
            if (typed := await shell.push_screen_wait(Form(f"Rerun a range of {strategy}", fields))) is None:
                return
            ranges = [[edge.strip() or None for edge in typed]]
        planned = await shell.link.call("plan", names=[strategy], ranges=ranges)
        answer = await shell.push_screen_wait(ConfirmRerun(f"Rerun {strategy}?", plan_result(planned, 500)))
        if answer != "type":
            break
        ranges = ()
    # The windows as they were shown: "-2h" has moved since.
    if answer and (spans := [window["span"] for window in planned["strategies"][0]["windows"]]):
        await run_job(shell, "pull", pull_result, names=[strategy], ranges=spans, effect=True)


async def recheck(shell: Shell, name: str, choice: Answer, what: str) -> None:
    body = [plain(f"Rereads the source around {what}, and the target from there to now.")]
    if await shell.push_screen_wait(Confirm(f"Recheck in {name}?", body)):
        await run_job(shell, "recheck", pull_result, name=name, choice=choice)


async def _reason(shell: Shell, what: str) -> str | None:
    body = [plain("It stays listed and stops counting. Your name and reason go on the sign-off.", QUIET)]
    typed = await shell.push_screen_wait(Form(f"Accept {what}", {"Reason": ("", "why this is all right")}, body))
    return typed[0] if typed else None


async def accept(shell: Shell, name: str, choice: Answer, what: str) -> None:
    if (reason := await _reason(shell, what)) is not None:
        done = await shell.link.call("accept", name=name, choice=choice, reason=reason)
        shell.say(plain(f"Accepted {counted(done['count'], 'finding')}; the verdict is {done['verdict']}.", GOOD))


async def accept_gaps(shell: Shell, strategy: str, spans: Sequence[Sequence[int]]) -> None:
    what = f"the gap {shell.span(*spans[0])}" if len(spans) == 1 else counted(len(spans), "gap")
    if (reason := await _reason(shell, f"{what} of {strategy}")) is not None:
        done = await shell.link.call("accept_gaps", name=strategy, ranges=spans, reason=reason)
        shell.say(plain(f"Accepted {counted(done['count'], 'gap')}.", GOOD))


def closest_known(closest: Sequence[Sequence[str]]) -> Text:
    pairs = (line(visible_key(value), (" → ", QUIET), code) for value, code in closest)
    return line(("Closest known: ", QUIET), Text(", ").join(pairs) if closest else "none")


async def map_value(shell: Shell, table: str, value: str) -> None:
    body = [closest_known(await shell.link.call("closest", table=table, value=value))]
    form = Form(f'Map "{visible_key(value)}" in {table}', {"Code": ("", "what the target calls it")}, body)
    if typed := await shell.push_screen_wait(form):
        done = await shell.link.call("map_value", table=table, value=value, code=typed[0].strip())
        shell.say(plain(f"Mapped {value} → {typed[0].strip()} in {Path(done['file']).name}.", GOOD))


async def deliver(shell: Shell, reconciliation: str, choice: Answer) -> None:
    names = [each["name"] for each in shell.overview["deliveries"] if each["reconciliation"] == reconciliation]
    if not (name := await choose(shell, "Which delivery?", names)):
        return
    if not (keys := await shell.link.call("finding_keys", name=reconciliation, choice=choice)):
        raise UsageError("Only missing rows can be delivered, and none is chosen.")
    if not (preview := await run_job(shell, "deliver", None, name=name, keys=keys)):
        return
    lines = list(delivery_result(preview, _PAYLOADS_SHOWN))
    if not preview["planned"]:
        await shell.push_screen_wait(Notice("Nothing can be sent", lines[1:]))
        return
    heading = f"Send {counted(len(preview['planned']), 'row')} to {preview['target']}?"
    if await shell.push_screen_wait(ConfirmSend(heading, [plain("This can't be undone.", WARN), *lines])):
        digests = {row["key"]: row["digest"] for row in preview["planned"]}
        await run_job(shell, "deliver", delivery_result, name=name, send=True, keys=list(digests), previewed=digests)


async def _save(path: Path, answer: Answer) -> Text:
    await asyncio.to_thread(save, path, b64decode(answer["export"]))
    return line(("Wrote ", GOOD), path)


def _typed_path(text: str) -> Path:
    return Path(text.strip()).expanduser().absolute()


def _dated(shell: Shell, stem: str) -> str:
    return f"{stem.replace('/', '-')}-{datetime.now(shell.zone):%Y%m%d-%H%M}.xlsx"


async def _may_write(shell: Shell, path: Path) -> bool:
    await shell.link.call("require_not_an_input", path=str(path))
    exists = await asyncio.to_thread(path.exists)
    return not exists or bool(await shell.push_screen_wait(Confirm("Replace the file?", [plain(f"{path} exists.")])))


async def export(shell: Shell, name: str | None = None) -> None:
    if not (name := name or await choose(shell, "Which reconciliation?", list(shell.overview["checks"]))):
        return
    fields = {
        "File": (_dated(shell, name), ".xlsx, .html or .csv"),
        "From": ("", "the start"),
        "To": ("", "as far as was read"),
    }
    fields |= {} if shell.read_only else {"Reread": ("", "y rereads both sides first, as a sign-off should")}
    body = [plain("Name it .xlsx for a workbook, .html for a page with a chart, or .csv.", QUIET)]
    if not (typed := await shell.push_screen_wait(Form(f"Export a sign-off of {name}", fields, body))):
        return
    path, edges = _typed_path(typed[0]), [edge.strip() or None for edge in typed[1:3]]
    asked = {"export": checked_suffix(path, REPORTS), "reread": "".join(typed[3:]).strip().lower() in ("y", "yes")}
    if not await _may_write(shell, path):
        return
    if check := await run_job(
        shell, "reconcile", None, name=name, ranges=[edges] if any(edges) else [], most=1, **asked
    ):
        await shell.push_screen_wait(Notice("Exported", [*check_heading(check), "", await _save(path, check)]))


async def void_list(shell: Shell, name: str, choice: Answer) -> None:
    body = [plain("Each copy of these duplicates, with its id, time and amounts, and which to keep.", QUIET)]
    fields = {"File": (_dated(shell, f"{name}-keep-or-void"), ".xlsx or .csv")}
    if typed := await shell.push_screen_wait(Form("Export a keep-or-void list", fields, body)):
        path = _typed_path(typed[0])
        suffix = checked_suffix(path, VOID_LISTS)
        if await _may_write(shell, path):
            answer = await shell.link.call("void_list", name=name, suffix=suffix, choice=choice)
            lines = [
                await _save(path, answer),
                plain(f"{counted(answer['keys'], 'key')}. Once they are voided, recheck."),
            ]
            await shell.push_screen_wait(Notice("Exported", lines))


async def toggle_pause(shell: Shell, entry: Answer) -> None:
    name, switching_on = entry["name"], entry.get("switched_on") is False
    if switching_on:
        body = [plain("From now on it writes to the target on its crontab, with nobody watching.", WARN)]
        if not await shell.push_screen_wait(ConfirmSend(f"Switch {name} on?", body)):
            return
    action = "resume" if entry["paused"] or switching_on else "pause"
    await shell.link.call(action, names=[name])
    shell.say(plain(f"{action.capitalize()}d {name}.", GOOD))


async def cancel_job(shell: Shell) -> None:
    jobs = {f"{job['title']}, by {job['actor']}": job["id"] for job in shell.jobs}
    if not (title := await choose(shell, "Which job?", list(jobs))):
        return
    if await shell.push_screen_wait(
        Confirm("Cancel this job?", [plain(title), plain("What has finished is kept.", QUIET)])
    ):
        await shell.link.call("cancel", id=jobs[title])
