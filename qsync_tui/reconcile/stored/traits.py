"""What a group of findings has in common: a stretch of time, a store, a type."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import tzinfo

import polars as pl
from msgspec.structs import replace

from qsync_tui.api.reconciliation_calls import Group
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import show_span
from qsync_tui.reconcile.pipeline import Result
from qsync_tui.reconcile.stored.sides import documents
from qsync_tui.reconcile.terms import Side
from qsync_tui.store.cursor import Cursor

_LEAST = 3
_SAMPLE = 200
_NEARLY_ALL = 0.9
_MOST_TRAITS = 3
Traits = Counter[tuple[str, str | None]]


def with_shared_traits(cursor: Cursor, result: Result, whole: Span, zone: tzinfo) -> list[Group]:
    groups = result.summary.groups
    items = result.items.select("kind", "cause", "time", "source_hash", "target_hash")
    members = {
        index: items.filter(kind=group.kind.value, cause=group.cause.value)
        for index, group in enumerate(groups)
        if group.findings >= _LEAST
    }
    shared = _shared_values(cursor, result.terms.sides, members) if members else {}
    return [
        replace(group, shared=[*_stretch(members[index]["time"], whole, zone), *shared[index]])
        if index in members
        else group
        for index, group in enumerate(groups)
    ]


def _traits(texts: Iterable[str]) -> Traits:
    return Counter(trait for text in texts for trait in exact_json.leaves(exact_json.loads(text)).items())


def _shared_values(cursor: Cursor, sides: Sequence[Side], members: dict[int, pl.DataFrame]) -> dict[int, list[str]]:
    """For each group, the values that set a sample of its rows apart from their side's usual rows."""
    samples = {index: rows.gather_every(len(rows) // _SAMPLE + 1) for index, rows in members.items()}
    shared: dict[int, dict[str, None]] = {index: {} for index in members}
    for side in sides:
        column = f"{side.role.value}_hash"
        found = documents(cursor, side.name, pl.concat(samples.values())[column])
        if not found:
            continue
        every = min(side.size // _SAMPLE + 1, 500)
        baseline = cursor.column(str, "sides.sample", strategy=side.name, every=every, most=2 * _SAMPLE)
        usual = _traits(baseline)
        for index, rows in samples.items():
            own = [found[each].document for each in rows[column] if each in found]
            shared[index] |= dict.fromkeys(_unusual(own, usual, len(baseline)))
    return {index: list(traits)[:_MOST_TRAITS] for index, traits in shared.items()}


def _unusual(texts: list[str], usual: Traits, baseline: int) -> list[str]:
    """Values that nearly all of these rows have, and that chance would seldom give them."""
    found = []
    for (path, value), count in _traits(texts).items():
        share = count / len(texts)
        common = usual[path, value] / (baseline or 1)
        if share >= _NEARLY_ALL and common < 0.8 and common ** (count - 1) < 0.05 and len(value or "") <= 60:
            found.append((common, _described(path, value, share)))
    return [words for _, words in sorted(found)]


def _described(path: str, value: str | None, share: float) -> str:
    words = f"{path} = {value or '∅'}"
    return words if share == 1 else f"{words} ({share:.0%})"


def _stretch(column: pl.Series, whole: Span, zone: tzinfo) -> list[str]:
    if column.count() < _LEAST:
        return []
    span = Span(*column.to_frame().select(pl.first().min(), end=pl.first().max() + 1).row(0))
    return [show_span(span, zone)] if (span.end - span.start) * 5 <= whole.end - whole.start else []
