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
from textual.app import App

from qsync_tui.api.pulling import Pull
from qsync_tui.api.reconciling import Reconcile
from qsync_tui.demo.faults import LOST_DOCUMENTS, NEW_TYPE_FLOWS, UNWRITTEN_FLOWS
from qsync_tui.demo.stage import running_demo
from qsync_tui.engine import core
from qsync_tui.errors import QsyncError
from qsync_tui.messages import verbatim
from qsync_tui.times import DAY, HOUR, MINUTE
from qsync_tui.tui.app import QsyncApp
from qsync_tui.tui.canvas import Canvas, Picture
from qsync_tui.tui.layout import as_many_as_fit, fitted, wrapped
from qsync_tui.tui.panels.runs import Runs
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
            await operator.press("2", "right", "/", *"cause:target_gap", "enter", sees=f"{LOST_DOCUMENTS} open")
            await operator.press("r", sees="Rerun fund_docs?")
            await operator.press("enter", sees=f"{LOST_DOCUMENTS} recovered")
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
        await operator.press("n", *"[b]\x1b", "enter", sees=["✎ [b]\\x1b", "[i]"])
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
    assert [each.plain for each in wrapped(Text(text), 14, most)] == lines


@pytest.mark.parametrize(
    ("after", "sent"),
    [
        (["资金 10 rows", "same"], []),
        (["资金 11 rows", "same"], [(0, 7)]),
        (["资金 9", "same"], [(0, 12)]),
        (["资金 10 rows"], [(1, 4)]),
    ],
)
async def test_a_line_is_sent_only_as_far_as_it_changed(after, sent, monkeypatch):
    def styled(lines):
        texts = [Text(each) for each in lines]
        texts[0].highlight_regex(r"\d+", "bold")
        return Picture(texts)

    app, canvas, regions = App(), Canvas(), []
    async with app.run_test():
        await app.mount(canvas)
        canvas.paint(styled(["资金 10 rows", "same"]))
        with monkeypatch.context() as patched:
            patched.setattr(canvas, "refresh", regions.append)
            canvas.paint(styled(after))
    assert [(region.y, region.right) for region in regions] == sent


async def test_text_that_arrives_before_its_dialog_or_is_pasted_never_acts_as_keys(site):
    await pulled(site, rows_over(3), [])
    async with operator_of(site) as operator:
        await operator.press("2", "a", *"quite a dud run", "enter", sees="Accepted K0002")
        await operator.press("m", *"quad", "enter", sees="m map: not for what is selected")
        await operator.press("d", *"quad", "enter", sees="fund has no delivery")
        await operator.press("escape")
        await operator.app.on_event(events.Paste("quad\n"))
        await operator.press("n")
        await operator.app.on_event(events.Paste("call\nthe store\n"))
        await operator.press("enter", sees="✎ call the store")
    assert await site.sql("select reason from acceptances") == [["quite a dud run"]]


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
        assert len(operator.app.frame.panel.lists.findings._rows) < 100
        await operator.press("F", "K", "enter", sees="The first 200 keys that match; there may be more")


async def test_read_only_has_no_actions(site):
    await pulled(site, rows_over(3), [])
    async with operator_of(site, read_only=True) as operator:
        await operator.sees("read-only")
        for panel in "123578":
            await operator.press(panel, *"rRdamnupzxS")
            assert not operator.app.frame.dialogs
            await operator.press("?")
            assert not re.search("rerun|accept, |accept the|deliver m|pull every|sign a", operator.screen)
            await operator.press("escape")
    assert await site.sql("select (from audit select count(*)) + (from looks select count(*))") == [[0]]


async def test_empty_and_broken_states_say_what_to_do(site):
    site.source(ListApi([]))
    async with operator_of(site) as operator:
        await operator.sees("flows has never been pulled", "u pull", "Add `reconciliations:`")
        for panel, text in (("2", "Add `rec"), ("8", "Add `rec"), ("5", "Every value"), ("3", "Press u to pull")):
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
        for width, height in ((20, 5), (50, 14), (80, 24)):
            await operator.pilot.resize_terminal(width, height)
            for keys in ("1", "2", "2/", "2g", "2a", "2?", "3", "4", "5", "6", "7", "8"):
                await operator.press(*keys)
                await operator.until(lambda lines=height if width > 20 else 1: len(operator.lines) == lines)
                assert width == 20 or max(map(cell_len, operator.lines)) <= width
                await operator.press("escape")
        await operator.pilot.click(offset=(operator.lines[0].index("Reconcile"), 0))
        await operator.sees("K0027")
        await operator.pilot.click(offset=(5, next(y for y, line in enumerate(operator.lines) if "K0027" in line)))
        await operator.until(lambda: "K0027" in operator.selected)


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
            await operator.until(lambda: min(it.status.records for it in operator.app.frame.overview.strategies) > 30)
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
