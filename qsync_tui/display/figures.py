"""Amounts, rates and times as plain text, for the terminal, the screen and the reports alike."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from qsync_tui.api.reconciliation_calls import Money
from qsync_tui.wording.sentences.report_sentences import Paper


def amount(text: str | None) -> str:
    return "" if text is None else f"{Decimal(text):,f}"


def money(amounts: Iterable[Money]) -> str:
    return ", ".join(f"{amount(each.amount)} {each.currency or ''}".rstrip() for each in amounts)


def percent(rate: float) -> str:
    return "<0.1%" if 0 < rate < 0.001 else f"{rate:.1%}"


def when(time: datetime | None, pattern: str = "%m-%d %H:%M") -> str:
    return "–" if time is None else time.strftime(pattern)


def between(start: datetime | None, end: datetime | None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    return f"{when(start, pattern) if start and start.timestamp() > 0 else Paper.beginning()} – {when(end, pattern)}"
