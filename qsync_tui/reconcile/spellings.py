"""Pairing a target key with the source key that it is a spelling of, where only one fits."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from qsync_tui.exact import loads
from qsync_tui.reconcile.sides import WIDTHS, Pair
from qsync_tui.store.database import Cursor

SCIENTIFIC = r"[1-9]([.,][0-9]+)?[eE]\+?[1-3][0-9]"
ROUNDED = rf"[1-9][0-9]{{15,39}}(\.0)?|{SCIENTIFIC}"
_LONG = r"[1-9][0-9]{10,39}"
NUMERIC = f"{_LONG}|{ROUNDED}"
_NARROWED = str.maketrans(WIDTHS["wide"], WIDTHS["narrow"])
_MOST_NAMED = 5


@dataclass
class Spellings:
    partner: dict[str, str] = field(default_factory=dict)  # target key → source key
    near_targets: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # too unsure to pair
    near_sources: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def offer(self, target: str, sources: Sequence[str]) -> None:
        if len(sources) == 1:
            self.partner[target] = sources[0]
            return
        self.near_sources[target] = list(sources[:_MOST_NAMED])
        for source in sources:
            if len(self.near_targets[source]) < _MOST_NAMED:
                self.near_targets[source].append(target)


def alteration(source: str, target: str) -> str:
    """How a key was altered. Where it was in several ways, the last one needed to undo it."""
    if source.startswith('["') and target.startswith('["'):  # composite: the part that differs tells
        with suppress(ValueError):
            return next(
                alteration(*parts) for parts in zip(loads(source), loads(target), strict=True) if len(set(parts)) > 1
            )
    steps: dict[str, Callable[[str], str]] = {
        "whitespace": lambda key: "".join(c for c in key if unicodedata.category(c) not in _INVISIBLE),
        "full_width": lambda key: key.translate(_NARROWED),
        "case": str.upper,
        "leading_zeros": lambda key: re.sub(r"^0+(.)", r"\1", key),
    }
    for cause, undo in steps.items():
        source, target = undo(source), undo(target)
        if source == target:
            return cause
    return "precision"


_INVISIBLE = ("Zs", "Zl", "Zp", "Cc", "Cf")


def find_spellings(cursor: Cursor, pair: Pair) -> Spellings:
    spellings = Spellings()

    def unmatched(pattern: str, *, first_only: bool = False) -> list[tuple[str, bool]]:
        values = {"pattern": pattern, "with_sources": not first_only, "first_only": first_only}
        return list(cursor.stream("reconcile/unmatched", **values))

    if not unmatched("(?s).*", first_only=True):
        return spellings
    leads: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    for target, source, lacks_partner in cursor.stream("reconcile/spellings", **pair.values):
        leads[target].append((source, lacks_partner))
    for target, sources in sorted(leads.items()):
        spellings.offer(target, sorted([key for key, lacks in sources if lacks] or [key for key, _ in sources]))

    if len(pair.source.key) > 1:
        _pair_rounded_parts(spellings, [key for key in unmatched(f".*({NUMERIC}).*") if key[0] not in leads])
        return spellings
    numbers = unmatched(NUMERIC)
    sources_left = sorted({key for key, is_source in numbers if is_source} - set(spellings.partner.values()))
    targets_left = sorted(key for key, is_source in numbers if not is_source and key not in leads)
    if rounded := [key for key in targets_left if is_rounded(key)]:
        lacking = _Numbers(sources_left)
        every = _Numbers(key for (key,) in cursor.stream("reconcile/long_keys", **pair.values, pattern=_LONG))
        for target in rounded:
            if sources_fitting := lacking.rounding_to(target) or every.rounding_to(target):
                spellings.offer(target, sources_fitting)
    whole_targets = _Numbers(key for key in targets_left if key not in spellings.partner)
    for source in filter(is_rounded, sources_left):
        fitting = whole_targets.rounding_to(source)
        if len(fitting) == 1 and source not in spellings.partner.values():
            spellings.partner[fitting[0]] = source
        elif fitting:
            spellings.near_targets[source] = fitting[:_MOST_NAMED]
    return spellings


def _pair_rounded_parts(spellings: Spellings, unmatched: list[tuple[str, bool]]) -> None:
    """Composite keys that differ only in one part, which is a rounded number."""
    sources: dict[tuple[str | None, ...], dict[str, str]] = defaultdict(dict)
    for key, is_source in sorted(unmatched, key=lambda each: not each[1]):
        parts = loads(key)
        for index, part in enumerate(parts):
            beside = sources[(*parts[:index], None, *parts[index + 1 :])]
            if is_source:
                beside[part] = key
            elif is_rounded(part) and (fitting := _Numbers(beside).rounding_to(part)):
                spellings.offer(key, [beside[number] for number in fitting])


def is_rounded(key: str) -> bool:
    """Whether a key looks like a long number that has been through a float or a spreadsheet."""
    if not re.fullmatch(ROUNDED, key):
        return False
    digits = key.removesuffix(".0")
    return not digits.isdecimal() or digits.endswith("0") or int(float(digits)) == int(digits)


class _Numbers:
    def __init__(self, keys: Iterable[str]) -> None:
        self._sorted = sorted(int(key) for key in keys if re.fullmatch(_LONG, key))

    def rounding_to(self, key: str) -> list[str]:
        written = Decimal(key.replace(",", "."))
        shown = int(written)
        kept = 15 if "e" not in key.lower() else min(max(len(written.as_tuple().digits), 6), 15)
        unit = 10 ** max(len(str(shown)) - kept, 0)
        nearby = self._sorted[bisect_left(self._sorted, shown - unit) : bisect_right(self._sorted, shown + unit)]

        def fits(number: int) -> bool:
            # Cut off, rounded, or the nearest float.
            return shown in (number // unit * unit, (number + unit // 2) // unit * unit) or float(number) == float(
                shown
            )

        return [str(number) for number in nearby if fits(number)]
