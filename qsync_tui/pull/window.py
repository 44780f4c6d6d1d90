"""Reading one window: every `for_each` part and the deletions, with what the ledger says of it."""

from collections import Counter
from dataclasses import dataclass, field
from math import ceil

import polars as pl

from qsync_tui.config.settings import Strategy
from qsync_tui.connectors.call import CallFailed
from qsync_tui.pull.coverage import Status
from qsync_tui.pull.listing import Listing, PageLine, Reading
from qsync_tui.pull.passes import Haul, Pass
from qsync_tui.pull.planning import Window
from qsync_tui.pull.proof import Proof
from qsync_tui.pull.rows import Row
from qsync_tui.spans import Span


@dataclass
class WindowRead:
    window: Window
    started: int
    status: Status = "complete"
    reason: str = ""
    notes: dict[str, None] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    removed: list[Row] = field(default_factory=list)  # what the `deletions` request listed
    frame: pl.DataFrame | None = None  # in place of `rows`, from a file
    lacking: Counter[str] = field(default_factory=Counter)
    first_passes: list[Pass] = field(default_factory=list)
    lines: list[PageLine] = field(default_factory=list)
    passes: int = 0
    expected_rows: int | None = None
    received_rows: int = 0
    expected_pages: int | None = None
    received_pages: int = 0
    read_on_from: int | None = None  # a read without times is confirmed by timed ones, from its latest row

    def falls_short(self, status: Status, reason: str) -> None:
        if self.status != "failed" and self.status != status:
            self.status, self.reason = status, reason


async def read_window(
    reading: Reading, strategy: Strategy, window: Window, *, twins: bool, may_be_cut: bool = False
) -> WindowRead:
    assert strategy.request, "files are read elsewhere"
    result = WindowRead(
        window, reading.clock.now(), "open" if window.kind == "open" else "complete", lines=reading.lines
    )
    widened = reading.calendar.widened(window.span)
    asked, splits_within = _what_to_ask(strategy, window, widened, reading)
    requests = [(strategy.request, strategy.response, result.rows)]
    if strategy.deletions:
        requests.append((strategy.deletions.request, strategy.deletions.response or strategy.response, result.removed))
    for part, variables in enumerate(strategy.parts):
        for request, response, rows in requests:
            label = ", ".join([*map(str, variables.values()), *(["deletions"] if rows is result.removed else [])])
            prefix = f"{reading.session.mask(label)}: " if label else ""
            listing = Listing(reading, strategy, request, response, part)
            proof = Proof(listing, Haul(twins), strategy.verify == "counts", may_be_cut and not reading.lines)
            try:
                await proof.establish(asked, splits_within)
                if rows is result.rows:  # deletions are filtered by when they happened, not by `time`
                    await proof.check_zone()
            except CallFailed as failure:
                page = reading.lines[-1].page
                result.falls_short("failed", f"{prefix}{f'page {page}: ' if page > 1 else ''}{failure}")
            if proof.gap:
                result.falls_short("gap", prefix + proof.gap)
            kept = proof.haul.kept(proof.proven if result.status in ("complete", "open") else None)
            rows += _not_yet_in(rows, kept)
            result.notes |= proof.notes
            if rows is result.rows:
                _count(result, proof, len(kept))
    if asked is None and splits_within is None and strategy.window:
        result.read_on_from = max((row.time for row in result.rows if row.time is not None), default=None)
    result.passes = reading.passes
    return result


def _what_to_ask(
    strategy: Strategy, window: Window, widened: Span, reading: Reading
) -> tuple[Span | None, Span | None]:
    if window.kind != "whole":
        return widened, widened
    limited = not strategy.window or strategy.window.max_span or strategy.window.max_age or not strategy.time
    return None, None if limited else reading.calendar.widened(Span(0, reading.clock.now()))


def _not_yet_in(rows: list[Row], more: list[Row]) -> list[Row]:
    """A row that two parts both list is one row; two different rows with one key stay two."""
    held = {(row.key, bytes(row.raw)) for row in rows}
    return [row for row in more if (row.key, bytes(row.raw)) not in held] if held else more


def _count(result: WindowRead, proof: Proof, received: int) -> None:
    first = proof.first
    result.first_passes.append(first)
    result.received_rows += received
    size = max(first.lengths) if len(first.lengths) > 1 else max([first.size, *first.lengths])
    expected = first.totals[0] if first.totals else None
    whole = expected is None or received >= expected
    result.received_pages += ceil(received / size) if whole else min(received // size, len(first.lengths))
    if expected is not None:
        result.expected_rows = (result.expected_rows or 0) + expected
    if (pages := first.pages_claimed if expected is None else ceil(expected / size)) is not None:
        result.expected_pages = (result.expected_pages or 0) + pages
