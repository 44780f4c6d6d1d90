"""The retailer's bank statement. Each day's vouchers in yuan are banked the next day, but one day's never arrive."""

from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

from qsync_tui.demo.month_end import MonthEnd
from qsync_tui.demo.system import ZONE
from qsync_tui.grammars.times import DAY, midnight, show_time

LOST_DAY = 22  # of the thirty
_OPENING = Decimal("800000.00")


def write_statements(folder: Path, month_end: MonthEnd) -> None:
    """One file for each month, as a bank exports them."""
    takings: defaultdict[int, Decimal] = defaultdict(Decimal)
    for entry in month_end.vouchers.book.entries:
        if entry.row["currency"] == "CNY":
            takings[midnight(entry.row["bookedAt"], ZONE)] += Decimal(entry.row["total"])
    del takings[month_end.start + LOST_DAY * DAY]

    balance = _OPENING
    files = defaultdict[str, list[str]](lambda: ["交易日期,流水号,摘要,借方发生额,贷方发生额,余额"])
    for day, amount in sorted(takings.items()):
        balance += amount
        banked = show_time(day + DAY, ZONE, "%Y-%m-%d")
        files[banked[:7]].append(f"{banked},B{banked.replace('-', '')}01,门店缴款,,{amount},{balance}")
    for month, lines in files.items():
        (folder / f"bank_{month}.csv").write_text("\n".join([*lines, ""]), "utf-8")


def bank_config() -> dict[str, dict[str, Any]]:
    """The sections that it adds to a config."""
    money = {"amount": {"plus": "贷方发生额", "minus": "借方发生额"}, "balance": "余额"}
    banked = {
        "source": {"strategy": "vouchers", "amount": "total", "where": {"currency": "CNY"}},
        "target": {"strategy": "bank"},
        "match": [{"sum": "source", "within": "1d"}],
        "grace": "2d",
    }
    return {
        "strategies": {"bank": {"file": "bank_*.csv", "key": "流水号", "time": "交易日期", **money}},
        "reconciliations": {"banked": banked},
    }
