"""Every panel of the demo's month end, as text. With UPDATE_SNAPSHOTS=1 the files are written anew."""

import asyncio
import os
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from qsync_tui.api.pull_calls import Pull
from qsync_tui.api.reconciliation_calls import Accept, Choice, Note, Reconcile
from qsync_tui.demo.month_end import LARGEST_MISSING, NEW_CHANNEL_RECEIPTS, ROUNDED, MonthEnd
from qsync_tui.demo.system import served
from qsync_tui.grammars.times import HOUR
from tests.support.api import rows_over
from tests.support.screen import operator_at, serving

SNAPSHOTS = Path(__file__).with_name("snapshots")
# Each starts from the one before, and names what must be there before its picture is taken.
# A panel stands still behind a dialog, so a dialog opens only over a picture that has been waited for.
VIEWS = {
    "overview": ("1", "month_end"),
    "findings": ("2", "恒达物流"),
    "mismatch": ("j", "≠"),
    "filter": (["/", *"cause:rounding store:"], "S014·"),
    "filtered": (["tab", "enter"], "PZ101112"),
    "accept": (["a", "right"], "●"),
    "candidates": (["escape", "escape", "/", *"kind:no_key", "enter"], "5000.00"),
    "groups": (["escape", "g", *"store", "enter"], "S018"),
    "story": (["escape", "home", "enter"], "pay_channel"),
    "returned": (["escape"], "恒达物流"),
    "help": ("?", "space"),
    "palette": (["escape", "ctrl+p", *"rec"], "╰"),
    "windows": (["escape", "3"], "▒"),
    "duplicates": ("4", "%"),
    "unmapped": ("5", "WECHAT"),
    "runs": ("6", "operator"),
    "alerts": ("7", "receipts.channel"),
    "bridge": ("8", "S018"),
}


@pytest.fixture
async def month_end(site):
    site.clock.time += 14 * HOUR
    books = MonthEnd(site.clock)
    books.populate(plain_receipts=100)
    site.pair(rows_over(30))
    site.docs.hides = lambda row: row["id"] == "D7"
    with ExitStack() as stack:
        urls = {name: stack.enter_context(served(system.handle)) for name, system in books.systems.items()}
        for section, entries in books.config(urls).items():
            site.config[section] = entries | site.config.get(section, {})
        for connection in site.config["connections"].values():
            connection |= {"rate_limit": "100000/s", "concurrency": 1}  # so that the ledger comes out the same
        for name in site.config["strategies"]:
            await site.ask(Pull([name]))
    return site


async def test_the_month_end_shows_its_planted_errors_and_nothing_else(month_end):
    report = await month_end.ask(Reconcile("month_end", most=1))
    assert {(each.kind, each.cause): each.findings for each in report.summary.groups} == {
        ("missing", "unmapped"): NEW_CHANNEL_RECEIPTS,
        ("missing", "unknown"): 34,
        ("missing", "ambiguous"): 2,
        ("no_key", "ambiguous"): 1,
        ("duplicate", "replayed"): 26,
        ("mismatch", "rounding"): sum(ROUNDED.values()),
        ("mismatch", "sign"): 4,
        ("mismatch", "scale"): 3,
        ("mismatch", "value"): 9,
        ("mismatch", "currency"): 2,
        ("altered_key", "case"): 5,
        ("extra", "unknown"): 6,
    }
    assert (report.findings[0].amount, report.summary.matched_by_rule, report.summary.doubts) == (
        LARGEST_MISSING,
        80,
        [],
    )
    assert {each.unexplained for each in report.summary.bridge} == {"0.00"}


async def test_every_panel_in_each_language_and_size(month_end):
    for name in ("month_end", "fund"):
        await month_end.ask(Reconcile(name))
    await month_end.ask(Accept("month_end", "rounded by agreement", Choice("cause:rounding store:S019")))
    await month_end.ask(Note("month_end", Choice("cause:scale"), "night shift", "已联系门店"))
    async with serving(month_end) as client:
        for language in ("en", "zh"):
            for size in ((80, 24), (160, 48)):
                async with operator_at(client, size, language) as operator:
                    await compare(operator, SNAPSHOTS / f"{language}-{size[0]}x{size[1]}.txt")


async def compare(operator, path):
    updating, taken = os.environ.get("UPDATE_SNAPSHOTS"), []
    expected = [] if updating else path.read_text("utf-8").split("\f\n")
    for index, (name, (keys, awaited)) in enumerate(VIEWS.items()):

        def picture(name=name):
            return f"{name}\n{operator.screen}\n"

        await operator.press(*keys, sees=awaited)
        if updating:
            await asyncio.sleep(1)
        else:
            with suppress(AssertionError):  # the comparison below says more
                await operator.until(lambda index=index: picture() == expected[index])
            assert picture() == expected[index]
        taken.append(picture())
    if updating:
        path.write_text("\f\n".join(taken), "utf-8")
