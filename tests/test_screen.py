import os
import pty
import re
import select
import subprocess
import threading

import pytest
from rich.cells import cell_len
from rich.text import Text
from textual.app import App
from textual.events import Key

from qsync_tui.demo.faults import LOST_DOCUMENTS, NEW_TYPE_FLOWS, UNWRITTEN_FLOWS
from qsync_tui.demo.stage import running_demo
from qsync_tui.times import DAY, HOUR
from qsync_tui.tui.canvas import Canvas
from qsync_tui.tui.panels.runs import Runs
from qsync_tui.tui.table import fitted
from tests.support.api import ListApi, rows_over
from tests.support.screen import operator_at
from tests.support.site import QSYNC
from tests.support.waiting import until
from tests.test_commands import NOW, recent

HOSTILE = ["[/x]", "[red]A", "[b", "\x1b[2Jesc", "调拨单DB20260001华东仓", " padded\u200b"]


def pulled(terminal, rows, documents=None):
    terminal.pair(rows, documents)
    recent(terminal)
    terminal.run("pull")


async def test_the_demo_shows_a_gap_and_a_rerun_recovers_exactly_the_planted_rows():
    with running_demo() as stage:
        async with operator_at(stage.client()) as operator:
            missing = LOST_DOCUMENTS + NEW_TYPE_FLOWS + UNWRITTEN_FLOWS
            await operator.sees(f"missing {missing} ", f"Explains {LOST_DOCUMENTS} missing", "▒")
            await operator.press("home", "r", sees="Rerun fund_docs?")
            await operator.press("enter", sees=f"{LOST_DOCUMENTS} recovered")
            await operator.press("enter", sees=f"missing {missing - LOST_DOCUMENTS} ")

            await operator.press("home", "m", sees=['Map "手续费"', "平台服务费 → SERVICE_FEE"])
            await operator.press(*"FEE", "enter", sees="Mapped 手续费 → FEE")
            await operator.press("2", "home", sees="missing (unknown)", gone=["missing (unmapped)"])
            await operator.press("home", "d", sees=f"Send {missing - LOST_DOCUMENTS} rows to workflow?")
            await operator.press("enter", sees="can't be undone")
            await operator.press("y", sees=f"{missing - LOST_DOCUMENTS} sent to workflow")
            await operator.press("enter", sees="duplicate (replayed)", gone=["missing (unknown)"])
            for key, text in (
                ("3", "VERDICT"),
                ("4", "repeats in a pass"),
                ("5", "category_id"),
                ("6", "deliver"),
                ("7", "Schedules"),
            ):
                await operator.press(key, sees=text)
                assert {cell_len(line) for line in operator.lines} == {80}
    assert stage.engine.returncode == 0
    assert not stage.config.parent.exists()


async def test_data_is_never_read_as_markup_or_escapes(terminal):
    rows = [{"code": key, "at": NOW - DAY + n, "amount": "x" * 20_000 + "END"} for n, key in enumerate(HOSTILE)]
    pulled(terminal, rows, [])
    async with operator_at(terminal.client) as operator:
        await operator.sees("6 missing")
        await operator.press(
            "enter", sees=["[/x]", "[red]A", "[b ", "\\x1b[2Jesc", "␣padded\\u200b", "调拨单DB20260001华"]
        )
        assert {cell_len(line) for line in operator.lines} == {80}
        await operator.press("y", sees="Copied [/x]")
        assert operator.app.clipboard == "[/x]"
        await operator.press("a", sees="Accept [/x]")
        await operator.press(*"[b", "enter", sees="Accepted 1 finding")
        await operator.press("enter", sees=["[/x]  in fund", ": [b"])
        await operator.press("enter", sees="as sent")
        await operator.press("end", sees="END")


async def test_a_form_takes_all_of_a_text_that_arrives_together_with_its_enter(terminal):
    pulled(terminal, rows_over(12, NOW - 2 * DAY))
    async with operator_at(terminal.client) as operator:
        await operator.sees("matched")
        await operator.press("/", sees="Find")
        for key, character in [*zip("K0011", "K0011", strict=True), ("enter", "\r")]:
            operator.app.post_message(Key(key, character))
        await operator.sees("K0011  in fund")


def test_a_wide_cell_is_cut_visibly_and_stays_aligned():
    assert [(cell.plain, cell.cell_len) for cell in (fitted(HOSTILE[4], 11), fitted(HOSTILE[4], 6))] == [
        ("调拨单DB20…", 11),
        ("调拨 …", 6),
    ]


@pytest.mark.parametrize(
    ("after", "sent"),
    [
        (["资金 10 rows", "same"], []),
        (["资金 11 rows", "same"], [(0, 0, 7)]),
        (["资金 9", "same"], [(0, 0, 12)]),
        (["资金 10 rows"], [(1, 0, 4)]),
    ],
)
async def test_a_line_is_sent_only_as_far_as_it_changed(after, sent, monkeypatch):
    def styled(lines):
        texts = [Text(each) for each in lines]
        texts[0].highlight_regex(r"\d+", "bold")
        return texts

    app, canvas, spans = App(), Canvas(), []
    async with app.run_test() as pilot:
        await app.mount(canvas)
        canvas.styles.height = 2
        canvas.paint(styled(["资金 10 rows", "same"]))
        await pilot.pause()
        monkeypatch.setattr(app, "_display", lambda _, update: spans.extend(update.spans if update else []))
        canvas.paint(styled(after))
        await pilot.pause()
        app.screen._compositor_refresh()
    assert spans == sent


async def test_a_new_row_above_the_selection_does_not_change_what_is_rerun(terminal):
    pulled(terminal, rows_over(5, NOW - 2 * DAY))
    async with operator_at(terminal.client) as operator:
        await operator.press("3", sees="5/5")
        await operator.press("end")
        table = operator.app.panel.table
        selected, rows = table.selected, table.total
        terminal.run("pull", "flows")
        while table.total == rows:
            await operator.pilot.pause(0.05)
        terminal.flows.asked.clear()
        await operator.press("r", sees=["Rerun flows?", "1 window", operator.app.time(selected["start"])])
        await operator.press("enter", sees="5 unchanged")
        assert (terminal.flows.asked[0]["from"], terminal.flows.asked[0]["to"]) == (
            selected["start"] - 1,
            selected["end"] + 1,
        )

        await operator.press("enter", "space", "home", "space", "r", sees="2 windows")
        await operator.press("t", *"soon", "enter", sees="'soon' is not a time")


async def test_a_long_list_is_fetched_only_around_the_view(terminal):
    terminal.pair(rows_over(3000, NOW - DAY, HOUR), [])
    terminal.config["strategies"]["flows"]["paging"]["size"] = 500
    recent(terminal)
    terminal.run("pull")
    async with operator_at(terminal.client) as operator:
        await operator.sees("3,000 missing")
        await operator.press("enter", sees="K0000")
        await operator.press("end", sees=["K2999", "3,000/3,000"])
        assert len(operator.app.panel.findings._rows) < 100
        await operator.press("slash", *"2917", "enter", sees=["K2917  in fund", "Recheck it"])


async def test_read_only_has_no_actions(terminal):
    pulled(terminal, rows_over(3, NOW - DAY, HOUR), [])
    async with operator_at(terminal.client, read_only=True) as operator:
        await operator.sees("read-only", "3 missing")
        for panel in "12357":
            await operator.press(panel, *"rRdamup")
            assert len(operator.app.screen_stack) == 1
            assert not re.search("rerun|recheck|accept|pull now", operator.lines[-1])


async def test_empty_and_broken_states_say_what_to_do(terminal):
    terminal.source(ListApi([]))
    recent(terminal)
    terminal.save()
    async with operator_at(terminal.client) as operator:
        await operator.sees("flows has never been pulled", "u pull", "Add `reconciliations:`")
        await operator.press("3", sees="Press u to pull")
        await operator.press("question_mark", sees=["Keys in Windows", "rerun"])
        await operator.press("escape", "u", sees="3 windows")
        await operator.press("enter", sees="✓ complete  flows")
        await operator.press("enter")
        terminal.path.write_text(terminal.path.read_text() + "retension: 1d\n")
        await operator.sees("retension: unknown setting", "✓ complete")


async def test_a_panel_that_raises_prints_no_local_variable(terminal, monkeypatch, capsys):
    async def reload(panel):
        password = "hunter2"
        raise ValueError(password)

    monkeypatch.setattr(Runs, "reload", reload)
    pulled(terminal, [])
    with pytest.raises(Exception, match="hunter2"):  # the test harness raises it again
        async with operator_at(terminal.client) as operator:
            await operator.sees("flows")
            await operator.press("6")
            await operator.pilot.pause(1)
    shown = "".join(capsys.readouterr())
    assert "broke down (ValueError)" in shown and "hunter2" not in shown


async def test_closing_the_terminal_ends_the_screen_but_not_the_rerun_which_another_screen_shows(terminal):
    pulled(terminal, rows_over(5, NOW - 2 * DAY))
    release, shown = threading.Event(), bytearray()
    terminal.flows.hook, terminal.flows.asked = lambda ask: release.wait(60) and None, []
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    screen = subprocess.Popen(
        [QSYNC], cwd=terminal.folder, env=terminal.env | {"COLUMNS": "80", "LINES": "24"}, **streams
    )
    os.close(theirs)

    def has_shown(text):
        shown.extend(os.read(ours, 65536) if select.select([ours], [], [], 0)[0] else b"")
        return text in shown

    for awaited, keys in ((b"flows", b"3"), (b"Proven complete", b"r"), (b"Rerun flows?", b"\r")):
        until(lambda text=awaited: has_shown(text))
        os.write(ours, keys)
    until(lambda: has_shown(b"") and terminal.flows.asked)
    os.close(ours)
    assert screen.wait(30) == 0
    async with operator_at(terminal.client) as operator:
        await operator.sees("▶ rerun flows", "window 0/1")
        release.set()
        await operator.press("6", sees="rerun flows", gone=["▶"])
    assert terminal.json("sql", "select status from runs where trigger = 'rerun'") == [{"status": "complete"}]
