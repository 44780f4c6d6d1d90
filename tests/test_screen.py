"""The screen as a whole: the demo, keys, text, and staying true while things change."""

import asyncio
import os
import pty
import re
import select
import subprocess
import threading
import time
from datetime import UTC, datetime

import pytest
from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual._compositor import ChopsUpdate
from textual.color import Color
from textual.worker import WorkerFailed

from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.reconciliation_calls import Reconcile
from qsync_tui.api.screen_calls import Inspect
from qsync_tui.basics.errors import QsyncError
from qsync_tui.demo.faults import LOST_DOCUMENTS, NEW_TYPE_FLOWS, UNWRITTEN_FLOWS
from qsync_tui.demo.stage import running_demo
from qsync_tui.engine import core
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from qsync_tui.tui.app import QsyncApp
from qsync_tui.tui.panels.runs_panel import Runs
from qsync_tui.tui.widgets.typesetting import as_many_as_fit, fitted, wrapped
from qsync_tui.wording.messages import verbatim
from tests.support.api import START, ListApi, documents_of, rows_over
from tests.support.screen import operator_at, operator_of, serving
from tests.support.site import QSYNC
from tests.support.waiting import PATIENCE, until

HOSTILE = ["[/x]", "[red]A", "[b", "\x1b[2Jesc", "调拨单DB20260001华东仓", " padded\u200b"]


async def pulled(site, rows, documents=None, **settings):
    site.pair(rows, documents, **settings)
    await site.ask(Pull())


async def test_the_demo_goes_from_a_gap_to_its_rerun_and_from_missing_rows_to_their_delivery():
    with running_demo() as stage:
        stage.pulls = stage.pulls[:2]  # the others only take time here
        async with operator_at(stage.client()) as operator:
            missing = LOST_DOCUMENTS + NEW_TYPE_FLOWS + UNWRITTEN_FLOWS
            await operator.sees(f"missing {missing}", "receiptNo → sourceNo", "2 gaps", "▒")
            assert "fundCode → biReferenceId" in operator.lines[1]
            await operator.press("2", "/", *"cause:target_gap", "enter", sees=["[fund]", f"{LOST_DOCUMENTS} open"])
            await operator.press("r", sees="Rerun fund_docs?")
            await operator.press("enter", sees=f"findings: {LOST_DOCUMENTS} cleared")
            await operator.press("enter", "escape", "/", *"kind:missing cause:unknown", "enter", "*", "d")
            await operator.sees(f"Send {UNWRITTEN_FLOWS} rows")
            await operator.press("y", sees=f"{UNWRITTEN_FLOWS} sent")
            await operator.press("enter", sees="No finding fits")
    written = [each.row for each in stage.world.workflow.book.entries if each.row["creator"] == "qsync"]
    assert len(written) == len({row["biReferenceId"] for row in written}) == UNWRITTEN_FLOWS
    assert stage.engine.returncode == 0
    assert not stage.config.parent.exists()


async def test_data_is_never_read_as_markup_or_escapes(site):
    rows = [
        {"code": key, "at": START + n, "amount": 9 - n, "[i]": "x" * 20_000 + "END"} for n, key in enumerate(HOSTILE)
    ]
    await pulled(site, rows, [])
    async with operator_of(site) as operator:
        await operator.press("2", sees=["[/x]", "[red]A", "[b ", "\\x1b[2Jesc", "␣padded\\u200b", "调拨单DB20260001华"])
        await operator.press("y", sees="Copied [/x]")
        assert operator.app.clipboard == "[/x]"
        await operator.press("n")
        await operator.paste("[b]\x1b")
        await operator.sees("Note   [b]�", "[/x] (9")
        await operator.press("enter", sees=["✎ [b]\\x1b", "[i]", "Noted [/x]"])
        await operator.press("ctrl+p", *"[/x]", sees=["[/x]", "No action has that name"])
        await operator.press("escape", "F", *"[", "enter", sees=["4 keys match", "[red]A"])
        await operator.press("escape")
        await operator.press("a", *"[b", "enter", sees="Accepted [/x]")
        await operator.press("end", "enter", sees=["[/x]  in fund", ": [b"])
        await operator.press("enter", "end", sees=["as sent", "END"])
        await operator.press("escape", "escape", "g", *"code", "enter", sees="\\x1b[2Jesc")
        for panel in "12345678":
            await operator.press(panel)
            assert "\x1b" not in operator.screen
            assert max(map(cell_len, operator.lines)) <= 80


def test_a_wide_cell_is_cut_visibly_and_stays_aligned():
    cells = fitted(HOSTILE[4], 11), fitted(HOSTILE[4], 6)
    assert [(cell.plain, cell.cell_len) for cell in cells] == [("调拨单DB20…", 11), ("调拨 …", 6)]


def test_a_sum_is_shown_whole_or_not_at_all():
    parts = [Text("1,234.50 CNY"), Text("99,000.00 HKD")]
    shown = [as_many_as_fit(parts, width).plain for width in (27, 26, 13)]
    assert shown == ["1,234.50 CNY  99,000.00 HKD", "1,234.50 CNY …", "…"]


@pytest.mark.parametrize(
    ("text", "most", "lines"),
    [
        ("重读 fund 的两侧，再核对。", None, ["重读 fund 的两", "侧，再核对。"]),
        ("one two three four five", None, ["one two three", "four five"]),
        ("x" * 20, None, ["x" * 14, "x" * 6]),
        ("one two three four five", 1, ["one two three…"]),
        ("", None, [""]),
    ],
)
def test_lines_break_between_words_and_chinese_characters(text, most, lines):
    assert [each.plain for each in wrapped([Text(text)], 14, most)] == lines


async def test_only_what_has_changed_is_sent_to_the_terminal(site, monkeypatch):
    def display(screen, update):
        if update:
            sent.update({y for y, _, _ in update.spans} if isinstance(update, ChopsUpdate) else range(24))
        operator.app.post_display_hook()

    await pulled(site, rows_over(30), [])
    async with operator_of(site) as operator:
        sent = set()
        monkeypatch.setattr(operator.app, "_display", display)
        for panel, text in (("1", "STRATEGY"), ("2", "K0029"), ("3", "PAGES"), ("7", "Schedules"), ("8", "total")):
            await operator.press(panel, sees=text)
            await operator.pilot.pause(0.3)
            sent.clear()
            await operator.app.desk.update()
            await operator.pilot.pause(0.1)
            assert sent == set(), panel
        await operator.press("4")
        await operator.pilot.pause(0.3)
        sent.clear()
        await operator.press("j")
        await operator.pilot.pause(0.1)
        assert sent == {3, 4}

        await operator.press("2", "n", sees="Note in fund")
        await operator.pilot.pause(1)
        sent.clear()
        site.flows.rows += rows_over(1, prefix="N")
        await site.ask(Pull(["flows"], [(START, START + DAY)]))
        await operator.until(lambda: operator.overview.reconciliations[0].summary.open == 31)
        assert sent == set()
        await operator.press("escape", sees="31 open")


async def test_evidence_that_comes_behind_a_dialog_shows_when_that_closes(site, monkeypatch):
    await pulled(site, rows_over(3), [])
    async with operator_of(site, size=(160, 48)) as operator:
        is_open, has_come, call = asyncio.Event(), asyncio.Event(), operator.app.desk.call

        async def answer(request):
            reply = await call(request)
            if isinstance(request, Inspect):
                await is_open.wait()
                has_come.set()
            return reply

        monkeypatch.setattr(operator.app.desk, "call", answer)
        await operator.press("2", sees="K0002  missing")
        await operator.press("a", sees="Reason")
        is_open.set()
        await operator.until(has_come.is_set)
        assert "SOURCE K0002" not in operator.screen
        await operator.press("escape", sees="SOURCE K0002")


async def test_text_that_arrives_before_its_dialog_or_is_pasted_never_acts_as_keys(site):
    await pulled(site, rows_over(3), [])
    async with operator_of(site) as operator:
        await operator.press("2", "a", *"quite a dud run", "enter", sees="Accepted K0002")
        await operator.press("m", *"quad", "enter", sees="m map: not for what is selected")
        await operator.press("d", *"quad", "enter", sees="fund has no delivery")
        await operator.press("escape")
        await operator.paste("quad\n")
        await operator.press("n")
        await operator.paste("call\nthe store\n")
        await operator.press("enter", sees="✎ call the store")
    assert await site.sql("select reason from decisions") == [["quite a dud run"]]


async def test_a_new_row_above_the_selection_does_not_change_what_is_rerun(site):
    await pulled(site, rows_over(5))
    async with operator_of(site) as operator:
        await operator.press("3", "end", sees="5/5")
        assert "05-11 00:00–24:00" in operator.selected
        site.clock.time += HOUR
        await site.ask(Pull())
        await operator.sees("05-13 00:00–01:00")
        site.flows.asked.clear()
        await operator.press("r", sees=["Rerun flows?", "1 window", "2026-05-11 00:00–24:00"])
        await operator.press("enter", sees="5 unchanged")
        assert (site.flows.asked[0]["from"], site.flows.asked[0]["to"]) == (START - 1, START + DAY + 1)

        await operator.press("enter", "end", " ", "home", " ", "r", sees=["2 marked", "windows"])
        await operator.press("t", *"soon", "enter", sees=["soon is not a time", "From  soon"])
        await operator.press("escape", "escape", "end", "enter", sees=["Pages of flows", "POST /flows"])


async def test_a_long_list_is_fetched_only_around_the_view(site):
    site.pair(rows_over(3000, START, HOUR), [])
    site.config["strategies"]["flows"]["paging"]["size"] = 3000
    await site.ask(Pull())
    async with operator_of(site) as operator:
        await operator.press("2", sees=["K2999", "3,000 open"])
        await operator.press("end", sees=["K0000", "3,000/3,000"])
        await operator.press(*["pageup"] * 12, sees="2,904/3,000")
        assert "K0096" in operator.selected
        assert len(operator.panel.table.cursor._rows) < 100
        await operator.press("／", sees="tab complete")
        await operator.press("escape", "F", "K", "enter", sees="The first 200 keys that match; there may be more")


async def test_read_only_has_no_actions(site):
    await pulled(site, rows_over(3), [])
    async with operator_of(site, read_only=True) as operator:
        await operator.sees("read-only")
        for panel in "123578":
            await operator.press(panel, *"rRdamnupzxS")
            assert len(operator.app.screen_stack) == 1
            await operator.press("?")
            assert not re.search("rerun|accept, |accept the|deliver m|pull every|sign a", operator.screen)
            await operator.press("escape")
        await operator.press("ctrl+p", *"accept", sees="No action has that name")
    assert await site.sql("select (from audit select count(*)) + (from looks select count(*))") == [[0]]


async def test_empty_and_broken_states_say_what_to_do(site):
    site.source(ListApi([]))
    async with operator_of(site) as operator:
        await operator.sees("flows has never been pulled", "u pull", "Nothing is reconciled yet")
        for panel, text in (("2", "+ adds one"), ("8", "+ adds one"), ("5", "Every value"), ("3", "Press u to pull")):
            await operator.press(panel, sees=text)
        await operator.press("？", sees=["Help: Windows", "rerun"])
        await operator.press("escape", "a", sees="a accept: not for what is selected")
        await operator.press("u", sees="2 windows")
        await operator.press("enter", sees="✓ complete  flows")
        site.path.write_text(site.path.read_text() + "retension: 1d\n")
        await operator.press("enter", sees=["retension: unknown setting", "✓ complete"])


async def test_every_size_of_terminal_and_the_mouse(site):
    await pulled(site, rows_over(30), [])
    async with operator_of(site) as operator:
        for width, height in ((20, 5), (50, 14)):
            await operator.pilot.resize_terminal(width, height)
            for keys in ("1", "2", "2/", "2g", "2a", "2?", "3", "4", "5", "6", "7", "8"):
                await operator.press(*keys)
                assert ("The terminal is" in operator.screen) == (width == 20) or len(keys) > 1
                await operator.press("escape")
        await operator.pilot.resize_terminal(80, 24)
        await operator.sees("8 Bridge")
        await operator.click("Reconcile")
        await operator.sees("K0027")
        await operator.click("K0027")
        await operator.until(lambda: "K0027" in operator.selected)
        await operator.pilot.click(offset=(79, 11))  # the scroll bar, below its thumb
        await operator.sees("11/30")
        await operator.click("g group")
        await operator.sees("Group by")
        await operator.click("Kind")
        await operator.sees("OPEN", "missing")


async def test_text_is_selected_with_the_mouse_and_copied(site):
    await pulled(site, rows_over(3), [])
    async with operator_of(site) as operator:
        await operator.press("2", sees="Recheck")
        for text in ("K0001", "Recheck"):  # in the table, and in the pane
            y = next(y for y, line in enumerate(operator.lines) if text in line)
            x = operator.lines[y].index(text)
            await operator.pilot.hover(offset=(x, y))
            await operator.pilot.mouse_down(offset=(x, y))
            await operator.pilot.hover(offset=(x + len(text) - 1, y))
            await operator.pilot.mouse_up(offset=(x + len(text) - 1, y))
            await operator.press("ctrl+c", sees="Copied")
            assert operator.app.clipboard == text


@pytest.mark.parametrize(("language", "name"), [("en", "accept"), ("en", "认可"), ("zh", "accept")])
async def test_the_palette_finds_an_action_by_its_name_in_either_language(site, language, name):
    await pulled(site, rows_over(3), [])
    async with operator_of(site, language=language) as operator:
        await operator.press("2", "ctrl+p", *name, "enter", *"quite due", "enter", sees="≈")
    assert await site.sql("select reason from decisions") == [["quite due"]]


async def test_the_palette_runs_nothing_that_does_not_apply_to_what_is_in_view(site):
    await pulled(site, rows_over(3), [])
    async with operator_of(site) as operator:
        await operator.press("2", "ctrl+p", *"map", "enter", *"quad", sees="m map: not for what is selected")
        await operator.press("ctrl+p", *"xyz", "enter", *"quad", sees="K0002")
        await operator.press("ctrl+p", *"sign", "enter", *"quad", sees=["Source total", "S sign a period off"])
        await operator.press("ctrl+p", *"runs", "enter", sees="pull flows")
        await operator.press("2", "enter", "ctrl+p", *"raw", "enter", sees="K0002 as sent")


async def test_the_light_theme_reaches_every_panel_and_is_remembered(site):
    def palest_text(operator):
        styles = (segment.style for strip in operator.strips for segment in strip if re.search(r"\w", segment.text))
        return max(Color.from_rich_color(style.color).brightness for style in styles)

    await pulled(site, rows_over(3), [])
    async with operator_of(site) as operator:
        await operator.press("2", "1")
        assert palest_text(operator) > 0.8
        await operator.press("T")
        for panel in "12345678":
            await operator.press(panel)
            await operator.until(lambda: palest_text(operator) < 0.45)
    async with operator_of(site) as operator:
        assert palest_text(operator) < 0.45


async def test_the_overview_labels_its_money_and_counts_a_targets_duplicates(site):
    documents = documents_of((rows := rows_over(5))[1:])
    site.pair(rows, [*documents, documents[0] | {"id": "again"}])
    site.config["reconciliations"] |= dict.fromkeys(("b", "c"), site.config["reconciliations"]["fund"])
    await site.ask(Pull())
    async with operator_of(site) as operator:
        await operator.sees("open -1.00", "CLEARS", "AMOUNT", "1 with duplicates")
        assert "20.0%" in next(line for line in operator.lines if " docs " in line)


async def test_windows_opens_on_a_strategy_that_has_a_gap(site):
    site.pair(rows_over(5))
    site.docs.hides = lambda row: row["id"] == "D2"
    await site.ask(Pull())
    async with operator_of(site) as operator:
        await operator.press("3", sees="[docs]")
        assert "▒ gap" in operator.selected
        await operator.press("left", "1", "3", sees="[flows]")


def hold_back(api, start):
    """Keeps the window from `start` waiting until the event is set."""
    release = threading.Event()

    def hook(ask):
        if start in (None, ask["from"] + 1):
            release.wait(PATIENCE)

    api.hook = hook
    return release


async def test_half_a_pull_leaves_the_last_true_figures_marked_as_updating(site):
    rows, later = rows_over(4), rows_over(60, START + 2 * DAY + HOUR, 3 * DAY - 2 * HOUR, prefix="L")
    await pulled(site, rows, documents_of(rows[2:]))
    async with operator_of(site) as operator:
        await operator.press("2", sees=["2 open", "source 4 "])
        site.flows.rows = rows + later
        site.docs.rows = documents_of(rows[2:] + later)
        site.clock.time += 3 * DAY
        release = hold_back(site.flows, START + 3 * DAY)
        pulling = asyncio.create_task(site.ask(Pull()))
        try:
            await operator.until(lambda: min(it.status.records for it in operator.overview.strategies) > 30)
            assert (await site.ask(Reconcile("fund"))).summary.open > 10  # someone asks in the middle
            await operator.press("a", *"fine", "enter", sees=["Accepted K0001", "1 open", "source 4 ", "updating"])
            await operator.press("n", *"ask", "enter", sees=["✎ ask", "1 open", "source 4 ", "updating"])
            await operator.press("1", sees=["missing  1", "0 gaps", "updating"], gone=["extra"])
        finally:
            release.set()
            await pulling
        await operator.sees("source   64", "missing  1", gone=["updating", "extra"])


async def test_fresh_figures_come_between_pulls_that_follow_closely(site):
    await pulled(site, rows := rows_over(4), [])

    async def keep_pulling():
        while True:
            site.clock.time += MINUTE
            await site.ask(Pull(["docs"], [(START, START + DAY)]))
            await asyncio.sleep(0.08)

    async with operator_of(site) as operator:
        await operator.sees("missing  4")
        site.docs.rows = documents_of(rows[1:])
        site.docs.hook = lambda ask: time.sleep(0.1)
        pulling = asyncio.create_task(keep_pulling())
        await operator.sees("missing  1")
        pulling.cancel()


async def test_a_pass_that_cannot_be_brought_up_to_date_says_so(site, monkeypatch):
    async def refresh(*_):
        raise QsyncError(verbatim("the disk is full"))

    await pulled(site, rows_over(4))
    async with operator_of(site) as operator:
        await operator.sees("✓ PASS as of", "Nothing needs attention")
        monkeypatch.setattr(core, "refresh", refresh)
        site.flows.rows += rows_over(1, prefix="N")
        await site.ask(Pull(["flows"], [(START, START + DAY)]))
        await operator.sees("out of date since", "the disk is full")


async def test_a_panel_that_raises_prints_no_local_variable(site, monkeypatch, capsys):
    async def reload(panel):
        password = "hunter2"
        raise ValueError(password)

    monkeypatch.setattr(Runs, "reload", reload)
    await pulled(site, [])
    with pytest.raises(WorkerFailed):
        async with serving(site) as client, (app := QsyncApp(client)).run_test():
            await app.on_event(events.Key("6", "6"))
            await asyncio.to_thread(until, lambda: app.return_code)
    assert isinstance(app.fault, ValueError)
    assert "hunter2" not in "".join(capsys.readouterr())


async def test_closing_the_terminal_ends_the_screen_but_not_the_rerun_which_another_screen_shows(terminal):
    start = datetime.now(UTC).replace(microsecond=0)
    terminal.source(
        api := ListApi([]), window={"start": datetime.fromtimestamp(start.timestamp() - 7200, UTC).isoformat()}
    )
    terminal.run("pull")
    release, shown, api.asked = hold_back(api, None), bytearray(), []
    ours, theirs = pty.openpty()
    streams, size = dict.fromkeys(("stdin", "stdout", "stderr"), theirs), {"COLUMNS": "80", "LINES": "24"}
    screen = subprocess.Popen([QSYNC], cwd=terminal.folder, env=terminal.env | size, **streams)
    os.close(theirs)

    def has_shown(text):
        shown.extend(os.read(ours, 65536) if select.select([ours], [], [], 0)[0] else b"")
        return text in shown

    for awaited, keys in ((b"flows", b"3r"), (b"Rerun flows?", b"\r")):
        until(lambda text=awaited: has_shown(text))
        os.write(ours, keys)
    until(lambda: has_shown(b"") and api.asked)
    os.close(ours)
    assert screen.wait(PATIENCE) == 0
    async with operator_at(terminal.client) as operator:
        await operator.sees("▶ rerun flows", "window 0/")
        release.set()
        await operator.press("6", sees="rerun flows", gone=["▶"])
    assert terminal.json("sql", "select status from runs where trigger = 'rerun'") == [{"status": "complete"}]
