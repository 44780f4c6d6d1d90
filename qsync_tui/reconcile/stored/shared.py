"""What a group of findings has in common: a stretch of time, a store, a type."""

from collections import Counter
from collections.abc import Iterable
from datetime import tzinfo
from typing import Any

import polars as pl

from qsync_tui import exact
from qsync_tui.reconcile.sides import Pair
from qsync_tui.spans import Span
from qsync_tui.store.database import Cursor
from qsync_tui.times import show_span

_LEAST, _SAMPLE = 3, 300
_NEARLY_ALL = 0.9
_MOST_TRAITS = 3


def add_shared_traits(
    cursor: Cursor, pair: Pair, findings: pl.DataFrame, groups: list[dict[str, Any]], whole: Span, zone: tzinfo
) -> None:
    """On the cursor that made the comparison, which still holds the findings' rows."""
    members = {
        index: findings.filter(kind=group["kind"], cause=group["cause"])
        for index, group in enumerate(groups)
        if group["findings"] >= _LEAST
    }
    samples = {index: rows.gather_every(len(rows) // _SAMPLE + 1) for index, rows in members.items()}
    documents: dict[int, str] = {}
    usual: dict[str, tuple[Counter[tuple[str, str | None]], int]] = {}
    if samples:
        hashes = pl.concat(rows[column] for rows in samples.values() for column in ("source_hash", "target_hash"))
        cursor.register("sampled", hashes.drop_nulls().to_frame("hash"))
        documents = dict(cursor.stream("reconcile/documents"))
        for side in (pair.source, pair.target):
            baseline = [text for (text,) in cursor.stream("reconcile/baseline", strategy=side.strategy, most=_SAMPLE)]
            usual[side.name] = _traits(baseline), len(baseline)
    for index, group in enumerate(groups):
        group["shared"] = []
        if index in members:
            traits: dict[str, None] = {}
            for side_name, baseline_counts in usual.items():
                own = [documents[each] for each in samples[index][f"{side_name}_hash"] if each in documents]
                traits |= dict.fromkeys(_unusual(own, *baseline_counts))
            group["shared"] = [*_stretch(members[index]["time"], whole, zone), *list(traits)[:_MOST_TRAITS]]


def _traits(documents: Iterable[str]) -> Counter[tuple[str, str | None]]:
    return Counter(trait for text in documents for trait in exact.leaves(exact.loads(text)).items())


def _unusual(documents: list[str], usual: Counter[tuple[str, str | None]], baseline: int) -> list[str]:
    """Values that nearly all of these rows have, and that chance would seldom give them."""
    found = []
    for (path, value), count in _traits(documents).items():
        share, common = count / len(documents), usual[path, value] / (baseline or 1)
        if share >= _NEARLY_ALL and common < 0.8 and common ** (count - 1) < 0.05 and len(value or "") <= 60:
            found.append((common, f"{path} = {value or '(empty)'}" + ("" if share == 1 else f" ({share:.0%})")))
    return [words for _, words in sorted(found)]


def _stretch(column: pl.Series, whole: Span, zone: tzinfo) -> list[str]:
    times = column.drop_nulls().sort()
    if len(times) < _LEAST:
        return []
    span = Span(times[0], times[-1] + 1)
    return [show_span(span, zone)] if (span.end - span.start) * 5 <= whole.end - whole.start else []
