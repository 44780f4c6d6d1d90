"""Working through findings on the screen."""

import asyncio
import csv
import threading

import pytest
from textual import events

from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.reconciliation_calls import Accept, Choice, Note, Reconcile
from qsync_tui.api.screen_calls import DoubtStep, FindingsStep, GetOverview, MapStep, RerunStep
from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from qsync_tui.reconcile.stored.reconciliation_run import refresh
from tests.support.api import START
from tests.support.screen import operator_of
from tests.support.waiting import PATIENCE

FIRST_DAY = [(START, START + DAY)]


def flow(code, amount, store="S1", hour=9, **fields):
    return {"code": code, "at": START + hour * HOUR, "amount": amount, "store": store, "way": "cash", **fields}


def document(id, ref, amount, store="S1", hour=9, **fields):
    return {"id": id, "ref": ref, "at": START + hour * HOUR + MINUTE, "amount": amount, "store": store, **fields}


@pytest.fixture
async def books(site, web):
    """A right row, three missing, three roundings in two stores, a duplicate, and two that fit one keyless document."""
    rows = [flow("OK", "1.00"), flow("BIG", "9000.00", way="coupon"), flow("M1", "700.00", "S2"), flow("M2", "60.00")]
    rows += [flow("R1", "10.01"), flow("R2", "20.01"), flow("R3", "30.01", "S2"), flow("TWICE", "300.00", "华东 'A'")]
    rows += [flow("T1", "500.00", "S3"), flow("T2", "500.00", "S3", 10)]
    documents = [document("D0", "OK", "1.00"), document("D1", "R1", "10.00"), document("D2", "R2", "20.00")]
    documents += [document("D3", "R3", "30.00", "S2"), document("D6", "", "500.00", "S3")]
    documents += [document(id, "TWICE", "300.00", "华东 'A'") for id in ("D4", "D5")]
    site.pair(rows, documents, totals_by=["store"], match=[{"same": ["store"], "within": "1d"}])
    site.config["strategies"]["flows"]["mapped"] = {"way": "ways"}
    request = {"path": "/save", "json": {"ref": "{{code}}", "amount": "{{amount}}"}}
    site.config["mappings"] = {"ways": {"cash": "C"}}
    site.config["deliveries"] = {"save": {"reconciliation": "fund", "connection": "api", "request": request}}
    site.saved = []

    def save(ask):
        site.saved.append(ask["ref"])
        site.docs.rows.append({"id": f"N{len(site.saved)}", "at": START + 20 * HOUR, **ask})
        return {"code": 0}

    web.routes["/save"] = save
    await site.ask(Pull())
    return site


async def accepted(site):
    return [key for (key,) in await site.sql("select key from findings where accepted order by key")]


async def change(site, seconds=60):
    site.clock.time += seconds * 1000
    await site.ask(Pull(ranges=FIRST_DAY))


def keys_listed(operator):
    heading = next(index for index, line in enumerate(operator.lines) if "CAUSE" in line)
    rows = operator.lines[heading + 1 : next(y for y, line in enumerate(operator.lines) if line.startswith("╭"))]
    return [row.lstrip(" ▸●≈✎+").split()[0] for row in rows if len(row.split()) > 1]


@pytest.mark.parametrize(
    ("language", "rounding", "words"),
    [
        ("en", "rounding", ["Map the value", "Deliver the row", "can't be undone", "1 sent", "2 findings (0.02)"]),
        ("zh", "尾差", ["先补映射", "请补单", "发送后无法撤销", "发送 1 行", "2 条差异（0.02）"]),
    ],
)
@pytest.mark.costly
async def test_a_shift_fixes_the_largest_accepts_one_stores_roundings_and_leaves_a_note(
    books, language, rounding, words
):
    async with operator_of(books, language=language) as operator:
        await operator.press("2", sees=[words[0], "coupon"])
        assert "BIG" in operator.selected and "9,000.00" in operator.selected
        await operator.press("m", *"CPN", "enter", sees=words[1])
        await operator.press("d", sees=[words[2], '"ref":"BIG"'])
        await operator.press("enter", sees=words[2])
        assert books.saved == []
        await operator.press("y", sees=words[3])
        await operator.press("enter", "/", *f"cause:{rounding} store:S1", "enter", "a", "right", sees=words[4])
        await operator.press(
            *"till", "enter", "escape", "n", *"call S2", "tab", *"夜班", "enter", sees="✎ 夜班  call S2"
        )
    assert (books.saved, await accepted(books)) == (["BIG"], ["R1", "R2"])
    assert await books.sql("select key, owner, note from findings where note is not null") == [
        ["M1", "夜班", "call S2"]
    ]


async def test_the_pane_counts_all_the_rows_that_it_has_no_room_for(site):
    site.pair([flow("A", "1.00")], [document(f"D{n:03}", "A", "1.00") for n in range(150)])
    site.config["strategies"]["docs"]["paging"]["size"] = 200
    await site.reconcile()
    async with operator_of(site) as operator:
        await operator.press("2", sees=["target  D005", "and 144 more"])


async def test_filtering_sorting_grouping_and_columns(books):
    async with operator_of(books) as operator:
        await operator.press("2", "/", *"kind:mising", "enter", sees=["Did you mean missing?", "tab complete"])
        await operator.press("ctrl+u", *"ki", "tab", "tab", " ", *"sto", "tab", sees=["S1·2", "S2·1", "S3·2", "5 open"])
        await operator.press("tab", "enter", sees=["/ kind:missing store:S1", "2 open  9,060.00"])
        assert keys_listed(operator) == ["BIG", "M2"]
        await operator.press("S", sees="AMOUNT ▲")
        assert keys_listed(operator) == ["M2", "BIG"]
        await operator.press("escape", "/", *"duplicate", "enter", sees=["/ kind:duplicate", "1 open"])
        await operator.press("escape", "/", *"amount>400", "escape", sees=["all findings", "10 open"])
        await operator.press("/", "up", "up", sees="/ kind:missing store:S1")
        await operator.press("escape", "s", *"key", "enter", "c", *"way", "enter", sees=["KEY ▲", "coupon"])
        assert keys_listed(operator)[:4] == ["BIG", "D6", "M1", "M2"]

        await operator.press("g", *"store", "enter", sees="9,060.02")
        assert operator.selected.split()[1:4] == ["S1", "4", "9,060.02"]
        await operator.press("end", "enter", sees=["store='华东", "1 open  -300.00", "keep", "void"])
        await operator.press("escape", sees="9,060.02")
        assert "华东" in operator.selected
        await operator.press("k", "a", sees="2 findings (700.01)")
        await operator.press("escape", "escape", "/", *"OK", "enter", sees=["OK  in fund", "the two sides agree"])


async def test_the_pane_marks_the_field_that_differs(books):
    async with operator_of(books) as operator:
        await operator.press("2", "end", sees=["SOURCE R3", "TARGET D3"])
        marked = {line.split()[1]: line.split()[2:-1] for line in operator.lines if " ≠ " in line or " = " in line}
        assert (marked["amount"], marked["store"]) == (["30.01", "≠", "30.00"], ["S2", "=", "S2"])


async def test_an_undo_reopens_only_what_its_acceptance_took(books):
    async with operator_of(books) as operator:
        await books.ask(Accept("fund", "earlier", Choice(keys=["R1"])))
        await operator.press("2", "/", *"cause:rounding", "enter", "*", "a", sees="2 findings (0.02)")
        await operator.press("enter", sees="Give a reason")
        await operator.press(*"fine", "enter", sees=["0 open", "3 accepted"])
        await operator.press("z", sees="Undo this?")
        await operator.press("enter", sees=["Undone: Accepted 2 findings", "2 open"])
        assert await accepted(books) == ["R1"]
        await operator.press("end", "a", *"wrong", "enter", sees=["Reopened R1", "3 open"])


async def test_an_undo_gives_each_finding_its_earlier_note(books):
    notes = "select key, owner, note from findings where key like 'R_' order by key"
    await books.ask(Reconcile("fund"))
    await books.ask(Note("fund", Choice(keys=["R1"]), "li", "called"))
    async with operator_of(books) as operator:
        await operator.press("2", "/", *"cause:rounding -owner:wang", "enter", "*", "n", *"mine", "tab", *"wang")
        await operator.press("enter", sees=["Noted 3 findings", "No finding fits"])
        await operator.press("z", "enter", sees=["Undone: Noted 3 findings", "3 open"])
    assert await books.sql(notes) == [["R1", "li", "called"], ["R2", None, None], ["R3", None, None]]


async def test_the_cursor_goes_on_to_the_next_open_finding_and_marks_are_taken_together(books):
    async with operator_of(books) as operator:
        await operator.press("2", "j", "a", *"fine", "enter", sees="Accepted M1")
        assert "T1" in operator.selected
        await operator.press("home", " ", "j", " ", sees="2 marked")
        await operator.press("a", sees=["2 findings (9,500.00)", "The largest is BIG"])
        await operator.press(*"fine", "enter", sees="3 accepted", gone=["marked"])
    assert await accepted(books) == ["BIG", "M1", "T2"]


async def test_findings_that_change_while_a_reason_is_typed_are_shown_again(books):
    async with operator_of(books) as operator:
        await operator.press("2", "/", *"cause:rounding", "enter", "*", "a", *"fine", sees="3 findings (0.03)")
        books.docs.rows[0]["amount"] = "0.99"
        await change(books)
        await operator.until(lambda: operator.overview.reconciliations[0].summary.open == 11)
        await operator.press("enter", sees=["changed meanwhile", "4 findings (0.04)", "Reason  fine"])
        assert await accepted(books) == []
        for _ in range(3):  # the run that was counted is no longer kept, but its findings are the same
            await change(books)
            await refresh(books.engine.context("someone"), "fund")
        await operator.press("enter", sees="Accepted 4 findings")


async def test_a_row_that_someone_else_has_just_accepted_never_stands_for_all_that_are_listed(books, monkeypatch):
    async with operator_of(books) as operator:
        await operator.press("2", "/", *"cause:rounding", "enter", sees="3 open")
        monkeypatch.setattr(operator.panel, "reload", lambda: asyncio.sleep(0))  # it hasn't heard yet
        await books.ask(Accept("fund", "theirs", Choice(keys=["R1"])))
        await operator.press("a", *"mine", "enter", sees="None of these is an open finding")
    assert await accepted(books) == ["R1"]


async def test_pairing_with_a_candidate_or_a_marked_row_and_undoing_it(books):
    pairs = "select action from audit where action like '%pair'"
    async with operator_of(books) as operator:
        await operator.press("2", "/", *"key:D6", "enter", sees=["2 candidates", "T1", "T2", "p pair"])
        await operator.press("p", "right", sees=["CANDIDATE T2", "a wrong pair hides two errors"])
        await operator.press("enter", sees=["Paired T2 with D6", "No finding fits"])
        assert await books.sql(pairs) == [["pair"]]
        await operator.press("z", "enter", sees=["Undone: Paired", "1 open"])
        await operator.press(" ", "/", "ctrl+u", *"key:M2", "enter", " ", "p", sees="The amounts differ")
        await operator.press("enter", sees=["Paired M2 with D6", "mismatch"])
        await operator.press("z", "enter", "/", "ctrl+u", *"key:T1", "enter", sees="CANDIDATE D6")
        await operator.press("p", "enter", "/", "ctrl+u", *"kind:matched", "enter", sees="paired by hand with D6")
        await operator.press("p", "enter", sees="Unpaired T1")
    assert sorted(await books.sql(pairs)) == [["pair"]] * 3 + [["unpair"]] * 3


async def test_a_mapping_is_previewed_and_can_be_undone(books):
    async with operator_of(books) as operator:
        await operator.press("5", "m", *"CPN", sees=["1 finding (9,000.00)", "qsync.yaml: coupon → CPN", "cash → C"])
        await operator.press("enter", sees="Every value has a mapping")
        assert "coupon: CPN" in books.path.read_text()
        await operator.press("z", "enter", sees='"coupon" is not in the table ways')
    assert "coupon" not in books.path.read_text()


async def test_only_the_rows_that_were_previewed_are_sent(books):
    async with operator_of(books) as operator:
        await operator.press("2", "/", *"kind:missing", "enter", "*", "d", sees=["Send 2 rows (760.00)", "held"])
        await operator.app.on_event(events.Key("alt+y", "y"))  # Esc and then y, as a slow link delivers them
        await operator.sees("y copy: not for what is selected")
        await operator.press("d", sees="Send 2 rows (760.00)")
        books.flows.rows[2]["amount"] = "701.00"
        await operator.press("y", sees="nothing was sent")
        assert books.saved == []


async def test_a_preview_that_was_left_never_comes_back_to_catch_a_key(books):
    release = threading.Event()
    async with operator_of(books) as operator:
        books.docs.hook = lambda ask: release.wait(PATIENCE) and None
        await operator.press("2", "j", "d", "y", sees="It goes on if you leave")
        await operator.press("escape", sees="▶ preview save")
        release.set()
        await operator.sees("Nothing was sent")
        await operator.press("y", sees="Copied M1")
    assert books.saved == []


async def test_a_y_that_was_typed_before_the_preview_was_seen_sends_nothing(books):
    async with operator_of(books) as operator:
        await operator.press("2", "j", "d", *"y" * 300, sees="Send 1 row")
    assert books.saved == []


async def test_esc_stops_waiting_for_a_slow_engine_and_drops_what_was_typed_ahead(books, monkeypatch):
    release = threading.Event()
    async with operator_of(books) as operator:
        await operator.press("2", sees="10 open")
        call = operator.app.desk.client.call
        monkeypatch.setattr(operator.app.desk.client, "call", lambda *asked: release.wait(PATIENCE) and call(*asked))
        typing = asyncio.create_task(operator.press("a", *"quad", "enter"))
        async with asyncio.timeout(PATIENCE):
            while "Esc stops waiting" not in operator.screen:
                await asyncio.sleep(0.05)
        await operator.press("escape", "j")
        release.set()
        await typing
        await operator.press("n", sees=["Note in fund", "M1 (700.00)"], gone=["Accept in"])
    assert await accepted(books) == []


async def test_a_job_can_be_cancelled(books):
    release = threading.Event()
    async with operator_of(books) as operator:
        books.flows.hook = lambda ask: release.wait(PATIENCE) and None
        await operator.press("2", "r", sees="Recheck in fund")
        await operator.press("enter", sees="x cancel job")
        await operator.press("x", sees="Cancelled. What had finished is kept.")
        release.set()


async def test_each_line_of_the_bridge_opens_to_its_rows(books):
    async with operator_of(books) as operator:
        await operator.press("8", sees=["Source total", "11,121.03", "1,161.00"])
        assert operator.selected.split()[1:4] == ["missing", "5", "-10,760.00"]
        await operator.press("enter", sees=["/ kind:missing", "5 open  10,760.00"])
        await operator.press("escape", "tab", "j", "tab", "j", sees="━━ store S1")
        assert operator.selected.split()[1:4] == ["mismatch", "2", "-0.02"]
        await operator.press("enter", sees=["/ kind:mismatch store:S1", "2 open  0.02"])


async def test_a_period_is_signed_only_once_it_passes(books):
    period = [*"May", "tab", "ctrl+u", *"2026-05-11", "tab", "ctrl+u", *"2026-05-12", "tab", "ctrl+u", "enter"]
    async with operator_of(books) as operator:
        await operator.press("8", "S", *period, sees="Not signed")
        await operator.press("enter", "2", "*", "a", *"fine", "enter", sees="✓ PASS")
        await operator.press("8", "S", *period, sees="2026-05-11: operator")
    assert await books.sql("select reason from sign_offs") == [["May"]]


async def test_what_is_new_and_cleared_since_the_last_look(books):
    async with operator_of(books) as operator:
        await operator.press("2", sees="10 open", gone=["cleared"])
        async with asyncio.timeout(PATIENCE):
            while not await books.sql("from looks"):
                await asyncio.sleep(0.02)
    books.flows.rows.append(flow("NEW", "5000.00"))
    books.docs.rows.append(document("D7", "M1", "700.00", "S2"))
    await change(books)
    async with operator_of(books) as operator:
        await operator.sees("1 new  1 cleared")
        await operator.press("2", sees="+  NEW")
        await operator.press("w", sees=["1 new      5,000.00", "1 cleared  700.00", "✓ cleared  M1"])
        await operator.press("f", sees=["/ is:new", "1 open  5,000.00"])
        await operator.press("w", "s", sees="No finding fits", gone=["cleared"])


async def test_exports_take_the_listed_rows_and_ask_before_replacing(books, tmp_path):
    def rows(name):
        return list(csv.reader((tmp_path / name).read_text("utf-8-sig").splitlines()))[1:]

    async with operator_of(books) as operator:
        await operator.press("2", "/", *"store:S2", "enter", "e", sees="2 findings (700.01)")
        await operator.press("ctrl+u", *"nowhere/x.csv", "enter", sees="Can't write")
        await operator.press("ctrl+u", *str(tmp_path / "s2.csv"), "enter", sees="It lists 2 findings")
        await operator.press("enter", "escape", "v", "ctrl+u", *str(tmp_path / "s2.csv"), "enter", sees="Replace")
        await operator.press("escape", sees="Give another name")
        await operator.press("ctrl+u", *str(tmp_path / "void.csv"), "enter", sees="Once the surplus copies are voided")
    assert sorted(cell for row in rows("s2.csv") for cell in row if cell in ("M1", "R3", "BIG")) == ["M1", "R3"]
    assert sorted(cell for row in rows("void.csv") for cell in row if cell in ("keep", "void")) == ["keep", "void"]


async def test_next_steps_put_doubts_first_and_then_rank_by_the_size_of_their_money(site):
    rows = [flow("OK", "1.00"), flow("UP", "900.00"), flow("DOWN", "100.00"), flow("M", "500.00")]
    rows += [flow("U", "700.00", way="coupon"), flow("HIDDEN", "600.00", hour=33)]
    documents = [document("D0", "OK", "1.00"), document("D1", "UP", "100.00"), document("D2", "DOWN", "900.00")]
    site.pair(rows, [*documents, document("D3", "HIDDEN", "600.00", hour=33)])
    site.docs.hides = lambda row: row["id"] == "D3"
    site.config["strategies"]["flows"] |= {"mapped": {"way": "ways"}, "deleted_when": {"viod": "1"}}
    site.config["mappings"] = {"ways": {"cash": "C"}}
    await site.ask(Pull())
    await refresh(site.engine.context("someone"), "fund")
    steps = (await site.ask(GetOverview())).steps
    assert [(type(each), each.clears.findings, [it.amount for it in each.clears.money]) for each in steps] == [
        (DoubtStep, 0, []),
        (FindingsStep, 2, ["0.00"]),  # the two cancel out, and are still the largest
        (MapStep, 1, ["700.00"]),
        (RerunStep, 1, ["600.00"]),
        (FindingsStep, 1, ["500.00"]),
    ]
    async with operator_of(site) as operator:
        assert "viod" in operator.selected
        await operator.press("a", *"none voided yet", "enter", sees="z undo", gone=["? fund"])
        assert "mismatch (value)" in operator.selected
        await operator.press("j", "j", "enter", sees=["[docs]", "▒ gap"])
        await operator.press("a", *"lost", "enter", sees=["Accepted 1 gap", "≈ accepted"])
        await operator.press("7", "a", sees="≈ seen")
        await operator.press("tab", "p", sees="paused by operator")


async def test_gaps_on_the_same_day_of_two_years_each_keep_their_own_findings(site):
    year = 365 * 24
    rows = [flow("OK", "1.00"), flow("OLD", "100.00", hour=33 - year), flow("NEW", "600.00", hour=33)]
    documents = [document(f"D-{row['code']}", row["code"], row["amount"]) | {"at": row["at"]} for row in rows]
    site.pair(rows, documents)
    site.docs.hides = lambda row: row["id"] != "D-OK"
    for strategy in site.config["strategies"].values():
        strategy["window"] = {"start": "2025-05-11"}
    days = [(START + DAY - ago, START + 2 * DAY - ago) for ago in (0, 365 * DAY)]
    await site.ask(Pull(ranges=days))
    await refresh(site.engine.context("someone"), "fund")
    reruns = [step for step in (await site.ask(GetOverview())).steps if isinstance(step, RerunStep)]
    cleared = {step.gap.start: [it.amount for it in step.clears.money] for step in reruns if step.clears.findings}
    assert cleared == {days[0][0]: ["600.00"], days[1][0]: ["100.00"]}
