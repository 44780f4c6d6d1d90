"""Which findings are new since some time, and which have been resolved."""

from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from qsync_tui.api.reconciliation_calls import Money
from qsync_tui.api.screen_calls import Change, InView, Share
from qsync_tui.grammars.amounts import money
from qsync_tui.store.cursor import Cursor


class _Total(Struct):
    resolved: bool
    currency: str | None
    findings: int
    amount: str | None


def change_totals(cursor: Cursor, name: str, run: int, since: int) -> tuple[Share, Share]:
    """The new, and the resolved."""
    totals = cursor.rows(_Total, "panels.change_totals", name=name, check=run, since=since)

    def share(resolved: bool) -> Share:
        own = [each for each in totals if each.resolved == resolved]
        amounts = [Money(each.currency, money(Decimal(each.amount))) for each in own if each.amount is not None]
        return Share(sum(each.findings for each in own), amounts)

    return share(False), share(True)


def changes(cursor: Cursor, name: str, run: int, since: int, view: InView) -> list[Change]:
    """The new first, and the largest of each first."""
    rows = cursor.rows(Change, "panels.changes", name=name, check=run, since=since, offset=view.offset, most=view.most)
    return [replace(row, amount=row.amount and money(Decimal(row.amount))) for row in rows]
