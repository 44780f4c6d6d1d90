"""Setting up on the screen: from an empty folder, the preview of a suggestion, and `diff --open`."""

from qsync_tui.api.pull_calls import Pull
from qsync_tui.cli.diff_site import site_of
from qsync_tui.engine.client import Client
from qsync_tui.engine.config_writer import LocalWriter
from qsync_tui.reconcile.diff import Diff
from qsync_tui.reconcile.diff_guesses import diff_by_guess
from qsync_tui.tui.app import QsyncApp
from tests.support.screen import Operator, operator_at, operator_of
from tests.support.two_systems import payments, saved, vouchers_for

PAYMENTS = payments(30)
VOUCHERS = vouchers_for(PAYMENTS)
LOST = VOUCHERS[0]["origin"]
CONFIG = """\
timezone: Asia/Shanghai
strategies:
  shop: {file: shop.csv}
  books: {file: books.csv}
reconciliations:
  fund:
    source: {strategy: shop, key: 单号, amount: 实收}
    target: {strategy: books, key: origin, amount: gross}
"""


async def test_an_empty_folder_leads_to_the_findings(newcomer, web):
    web.routes["/vouchers"] = lambda ask: {"items": VOUCHERS[1:]}
    shop, client = saved(newcomer.folder / "shop.csv", PAYMENTS), Client(newcomer.path)
    app = QsyncApp(client, writer=LocalWriter(client.place))
    try:
        async with app.run_test(size=(80, 24)) as pilot:
            operator = Operator(app, pilot)
            await operator.sees("Step 1 of 3")
            await operator.press("down", "enter", sees="Time zone")
            await operator.press(*"nowhere.csv", "enter", sees="no such file")
            assert not newcomer.path.exists()
            await operator.press("ctrl+u")
            await operator.paste(str(shop))
            await operator.press("enter", sees=["shop is added", "单号"])
            await operator.press("enter", sees="Step 2 of 3")
            await operator.press("enter", sees="Copy as cURL")
            await operator.paste(f"curl {web.url}/vouchers \\\n  -H 'Authorization: Bearer made-up-4711'")
            await operator.press("enter", sees=["vouchers is added", "key: origin"], gone=["made-up-4711"])
            await operator.press("enter", sees="Step 3 of 3")
            await operator.press("enter", sees=["Suggested settings for main", "1 finding would be left"])
            assert "reconciliations" not in newcomer.written
            await operator.press("y", sees=["单号 → origin", LOST])
    finally:
        client.stop()
    assert "made-up-4711" in newcomer.saved_variables.values()
    assert "made-up-4711" not in newcomer.path.read_text("utf-8")


async def with_habits(site):
    """Four vouchers are in two parts, and all are in fen."""
    books = [row | {"gross": int(row["gross"].replace(".", ""))} for row in VOUCHERS[1:]]
    parts = [row | {"gross": fen} for row in books[:4] for fen in (60, row["gross"] - 60)]
    saved(site.folder / "shop.csv", PAYMENTS)
    saved(site.folder / "books.csv", parts + books[4:])
    site.path.write_text(CONFIG, "utf-8")
    await site.ask(Pull())


async def test_a_suggestion_is_previewed_and_only_y_saves_it(newcomer):
    await with_habits(newcomer)
    async with operator_of(newcomer) as operator:
        await operator.press("2", sees="34 open")
        await operator.press("i", sees=["34 now, 1 with these settings", "34 → 5", "5 → 1"])
        await operator.press("enter", "o", sees="Leave out which?")
        await operator.press(*"many", "enter", sees="34 now, 5 with these settings")
        assert newcomer.path.read_text("utf-8") == CONFIG
        await operator.press("y", sees="5 open")
    assert "many" not in newcomer.written["reconciliations"]["fund"]


async def test_two_files_open_with_the_findings_that_diff_gives(tmp_path):
    vouchers = [VOUCHERS[1] | {"gross": "1.11"}, VOUCHERS[2] | {"branch": "S9"}, *VOUCHERS[3:]]
    paths = saved(tmp_path / "shop *.csv", PAYMENTS), saved(tmp_path / "${HOME} {{ 1 }}.csv", vouchers)
    diff, result = diff_by_guess(Diff(paths, []))
    with site_of(diff) as client:
        async with operator_at(client, read_only=True, opens_at="reconcile") as operator:
            await operator.sees("3 open", "shop *.csv", *result.findings["key"])
    assert not client.place.config.parent.exists()
