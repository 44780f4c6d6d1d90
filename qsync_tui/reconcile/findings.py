"""From all the rows of one key to its findings and their causes. Pure."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from qsync_tui.reconcile.horizon import Horizon
from qsync_tui.reconcile.sides import Pair
from qsync_tui.reconcile.spellings import SCIENTIFIC, Spellings, alteration
from qsync_tui.reconcile.values import Rule
from qsync_tui.text import words

KINDS = ("missing", "duplicate", "altered_key", "mismatch", "extra", "deleted", "no_key")
GAP_CAUSES = ("target_gap", "source_gap")
PENDING = "pending"  # travels with the findings so that deliveries see it, but isn't one


class Entry(msgspec.Struct, gc=False):
    """One row of either side."""

    role: str  # source, target, or an earlier version of a source row
    key: str | None
    id: str | None
    time: int | None
    deleted: bool
    absent: bool
    in_scope: bool
    in_range: bool
    hash: int
    staged: int | None  # when this version was read; given only for a target's rows without a time
    document: Any
    values: tuple[str | None, ...] = ()

    @property
    def live(self) -> bool:
        return self.in_scope and not self.deleted


class Finding(msgspec.Struct, gc=False):
    kind: str
    key: str | None
    cause: str
    detail: str
    time: int | None
    facts: int  # a digest of what an acceptance agrees to
    source_hash: int | None
    target_hash: int | None
    near: str | None = None  # why sending this row might make a duplicate
    copies: str | None = None


@dataclass(frozen=True)
class Examiner:
    pair: Pair
    horizon: Horizon
    spellings: Spellings
    refusals: Mapping[str, str] = field(default_factory=dict)

    def examine(self, key: str, entries: Sequence[Entry]) -> list[Finding]:
        sources = [entry for entry in entries if entry.role == "source" and entry.live]
        targets = [entry for entry in entries if entry.role == "target" and entry.live]
        others = [entry for entry in entries if entry.role == "earlier" or not entry.live]
        found = [self._duplicate(key, side, sources, targets) for side in (sources, targets) if len(side) > 1]
        if not targets:
            return [*found, self._missing(key, sources, others)]
        if not sources:
            return [*found, self._without_source(key, targets, others)]
        if len(targets) == 1 and targets[0].key != key:
            cause = alteration(key, targets[0].key or "")
            detail = f'the target has it as "{targets[0].key}" ({_ids(targets)}){_spreadsheet(key, targets[0].key)}'
            found.append(_finding("altered_key", key, cause, detail, sources, targets))
        if not any(self._agree(source, target) for source in sources for target in targets):
            found.append(self._mismatch(key, sources[-1], targets[0], others))
        return found

    def keyless(self, entry: Entry) -> Finding:
        side = self.pair.source if entry.role == "source" else self.pair.target
        detail = f"{entry.id or 'a row'} in the {entry.role} has no {'+'.join(side.key)}"
        sides = ([entry], []) if entry.role == "source" else ([], [entry])
        return _finding("no_key", None, entry.role, detail, *sides, also=entry.id or entry.hash)

    def _agree(self, source: Entry, target: Entry) -> bool:
        pairs = zip(self.pair.rules, source.values, target.values, strict=True)
        return not any(rule.difference(ours, theirs) for rule, ours, theirs in pairs)

    def _is_young(self, source: Entry) -> bool:
        return source.time is not None and source.time >= self.horizon.source_pending_from

    def _missing(self, key: str, sources: list[Entry], others: list[Entry]) -> Finding:
        source, kind = sources[0], "missing"
        if self._is_young(source) and key not in self.refusals:
            kind, cause, detail = PENDING, "source", "too young to have arrived"
        elif gap := self.horizon.gap_hiding(self.horizon.target_shadows, source.time):
            cause, detail = "target_gap", gap
        elif unmapped := self.pair.source.unmapped_in(source.document):
            cause, detail = "unmapped", unmapped
        elif key in self.refusals:
            cause, detail = "delivery_failed", f"the target refused it: {self.refusals[key]}"
        else:
            cause, detail = "unknown", "not in the target"
        near = self._near_miss(key, sources, others)
        if near:
            detail += f"; {near}"
        finding = _finding(kind, key, cause, detail + _spreadsheet(key), sources, [])
        finding.near = near
        return finding

    def _near_miss(self, key: str, sources: list[Entry], others: list[Entry]) -> str | None:
        if spelled := self.spellings.near_targets.get(key):
            return f"the target's {_quoted(spelled)} may be this key, or another{_spreadsheet(*spelled)}"
        if lapsed := [entry for entry in others if entry.role == "target"]:
            return f"the target's {_ids(lapsed)} {'was deleted' if lapsed[0].deleted else 'is outside `where`'}"
        if len(sources) > 1:
            return "the source holds it more than once"
        return "the source's last read no longer had it" if sources[0].absent else None

    def _without_source(self, key: str, targets: list[Entry], others: list[Entry]) -> Finding:
        if deleted := [entry for entry in others if entry.role == "source" and entry.deleted]:
            detail = f"deleted or disabled at the source; still live in the target ({_ids(targets)})"
            return _finding("deleted", key, "deleted_at_source", detail, deleted, targets)
        time = targets[0].time
        if time is not None and time >= self.horizon.target_pending_from:
            return _finding(PENDING, key, "target", "newer than the source's last read", [], targets)
        latest = self.horizon.latest_time(targets[0].staged) if time is None else time
        gap = self.horizon.gap_hiding(self.horizon.source_shadows, latest)
        detail = gap or f"not in the source ({_ids(targets)})"
        if spelled := self.spellings.near_sources.get(key):
            detail += f"; it could be any of {_quoted(spelled)}"
        return _finding("extra", key, "source_gap" if gap else "unknown", detail + _spreadsheet(key), [], targets)

    def _duplicate(self, key: str, copies: list[Entry], sources: list[Entry], targets: list[Entry]) -> Finding:
        role = copies[0].role
        respelled = [entry.key or "" for entry in copies if entry.key != key]
        first = copies[0].values
        alike = all(all(map(Rule.same, self.pair.rules, first, entry.values)) for entry in copies[1:])
        if not self.pair.rules:
            side = self.pair.source if role == "source" else self.pair.target
            alike = len({side.substance_of(entry.document) for entry in copies}) == 1
        cause = alteration(key, respelled[0]) if respelled else "replayed" if alike else "conflicting"
        detail = f"{len(copies)} rows in the {role}: {_ids(copies)}"
        if respelled:
            detail += f"; also spelled {_quoted(respelled)}"
        finding = _finding("duplicate", key, cause, detail + _spreadsheet(key), sources, targets, also=role)
        if role == "target":  # it belongs to the day on which the surplus was written
            finding.time, finding.target_hash = copies[-1].time or finding.time, copies[-1].hash
        finding.copies = self._keep_or_void(key, copies, sources if role == "target" else [], alike)
        return finding

    def _keep_or_void(self, key: str, copies: list[Entry], sources: list[Entry], alike: bool) -> str:
        """Keeps the earliest copy that is spelled and valued as the source has it. With none, a person must choose."""
        right = [entry for entry in copies if any(self._agree(source, entry) for source in sources)]
        keep = min(right or (copies if alike and not sources else []), key=lambda each: each.key != key, default=None)
        rows = [
            {"action": "review" if keep is None else "keep" if entry is keep else "void", "side": entry.role}
            | {"id": entry.id, "key": entry.key, "time": entry.time, "values": entry.values}
            for entry in copies
        ]
        return msgspec.json.encode(rows).decode()

    def _mismatch(self, key: str, source: Entry, target: Entry, others: list[Entry]) -> Finding:
        compared = zip(self.pair.rules, source.values, target.values, strict=True)
        differing = [(rule, a, b, cause) for rule, a, b in compared if (cause := rule.difference(a, b))]
        detail = "; ".join(f"{rule.source}: {a or '(empty)'} ≠ {b or '(empty)'}" for rule, a, b, _ in differing)
        causes = {cause for *_, cause in differing}
        kind, cause = "mismatch", "value" if "value" in causes else "unmapped" if "unmapped" in causes else "timezone"
        if any(entry.role == "earlier" and self._agree(entry, target) for entry in others) and cause != "unmapped":
            kind, cause = PENDING if self._is_young(source) else kind, "stale"
            detail += "; the target has an earlier version"
        elif cause != "value":
            detail += f" ({words(cause)})"
        return _finding(kind, key, cause, detail, [source], [target])


def _finding(
    kind: str, key: str | None, cause: str, detail: str, sources: list[Entry], targets: list[Entry], also: object = ""
) -> Finding:
    # Not the rows' times or other fields: an edited remark must not reopen an accepted finding. Nor why a row is
    # missing: mapping a value must not free a row that was accepted, for a delivery to send.
    rows = sorted(repr((entry.role, entry.key, entry.id, entry.values)) for entry in (*sources, *targets))
    facts = hashlib.blake2b(repr((kind, key, kind == "missing" or cause, also, rows)).encode(), digest_size=8).digest()
    time = next((entry.time for entry in (*sources, *targets) if entry.time is not None), None)
    hashes = (sources[0].hash if sources else None, targets[0].hash if targets else None)
    return Finding(kind, key, cause, detail, time, int.from_bytes(facts), *hashes)


def _ids(entries: Sequence[Entry]) -> str:
    ids = [entry.id or "no id" for entry in entries[:20]]
    return ", ".join(ids) + (", …" if len(entries) > len(ids) else "")


def _quoted(keys: Sequence[str]) -> str:
    return ", ".join(f'"{key}"' for key in keys[:5])


def _spreadsheet(*keys: str | None) -> str:
    damaged = any(key and "+" in key and re.fullmatch(SCIENTIFIC, key) for key in keys)
    return "; Excel turned a long key into scientific notation, losing precision: export it as text" if damaged else ""
