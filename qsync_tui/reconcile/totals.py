"""Each side's row counts and amount totals by day, for the sign-off."""

from collections import defaultdict
from datetime import tzinfo
from decimal import Decimal
from typing import Any

from qsync_tui.reconcile.sides import Pair
from qsync_tui.reconcile.values import EXACT, amount
from qsync_tui.store.database import Cursor
from qsync_tui.times import show_time

NO_DAY = "no time"


def daily_totals(cursor: Cursor, pair: Pair, zone: tzinfo) -> dict[str, Any]:
    """The amount is the first field that is compared as a decimal."""
    rules = [index for index, rule in enumerate(pair.rules) if rule.kind in ("decimal", "auto")]
    days: dict[str, dict[str, Any]] = defaultdict(
        lambda: {"source_rows": 0, "target_rows": 0, "source_amount": Decimal(0), "target_amount": Decimal(0)}
    )
    unreadable = 0
    sums = [
        (side, list(cursor.stream("reconcile/by_time", **pair.values, side=side, path=path)))
        for side in (pair.source, pair.target)
        for path in [side.values[rules[0]] if rules else None]
    ]
    # Beside a side that has no times, every day would show its whole amount as a difference.
    undated = any({quarter for quarter, *_ in quarters} == {None} for _, quarters in sums)
    for side, quarters in sums:
        for quarter, text, rows, total in quarters:
            day = days["all days" if undated else NO_DAY if quarter is None else show_time(quarter, zone, "%Y-%m-%d")]
            day[f"{side.name}_rows"] += rows
            if text and (value := amount(text)) is not None:
                total = EXACT.multiply(value, rows)
            elif text:
                unreadable += rows
            day[f"{side.name}_amount"] = EXACT.add(day[f"{side.name}_amount"], total or 0)
    lines = [{"day": day, **totals} for day, totals in sorted(days.items())]
    overall: dict[str, Any] = {"day": "Total", **days[""]}
    for line in lines:
        for name, value in list(line.items())[1:]:
            overall[name] = overall[name] + value if name.endswith("rows") else EXACT.add(overall[name], value)
    for line in (*lines, overall):
        line["difference"] = EXACT.subtract(line["target_amount"], line["source_amount"])
        line |= {name: _money(value) for name, value in line.items() if isinstance(value, Decimal)}
    field = pair.rules[rules[0]].source if rules else None
    return {"field": field, "days": lines, "total": overall, "unreadable": unreadable}


def _money(value: Decimal) -> str:
    whole, _, fraction = f"{value:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"
