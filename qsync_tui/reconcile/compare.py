"""Comparing two sides: SQL sets aside the keys that plainly match, and the examiner judges the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec
import polars as pl

from qsync_tui import exact
from qsync_tui.reconcile.findings import GAP_CAUSES, KINDS, PENDING, Entry, Examiner, Finding
from qsync_tui.reconcile.horizon import Horizon
from qsync_tui.reconcile.sides import Pair, Side
from qsync_tui.reconcile.spellings import NUMERIC, find_spellings
from qsync_tui.store.database import Cursor
from qsync_tui.text import counted

_SCHEMA: dict[str, Any] = dict.fromkeys(Finding.__struct_fields__, pl.String)
_SCHEMA |= {"time": pl.Int64, "facts": pl.UInt64, "source_hash": pl.UInt64, "target_hash": pl.UInt64}
_BATCH = 50_000


@dataclass
class Compared:
    examiner: Examiner
    matched: int
    findings: pl.DataFrame = field(init=False)
    pending: pl.DataFrame = field(init=False)
    rules_with_values: set[int] = field(default_factory=set)  # of those over detail rows, which SQL never judges
    surplus: Counter[str] = field(default_factory=Counter)
    entries: dict[str, list[Entry]] = field(default_factory=dict)  # kept only when looking at one key


def compare(
    cursor: Cursor, pair: Pair, horizon: Horizon, refusals: Mapping[str, str], near_to: str | None = None
) -> Compared:
    """With `near_to`, looks only at the spellings of that key."""
    cursor.run("reconcile/keys", **pair.values, near_to=near_to, numeric=NUMERIC)
    for side in ("source", "target"):
        cursor.register(f"{side}_repeats", _repeated_hashes(cursor, side))
    matched = cursor.value("reconcile/tally", near_to=near_to)
    spellings = find_spellings(cursor, pair)
    result = Compared(Examiner(pair, horizon, spellings, refusals), matched)
    aliases = pl.DataFrame(list(spellings.partner.items()), {"spelling": pl.String, "partner": pl.String}, orient="row")
    cursor.register("aliases", aliases)

    frames: list[pl.DataFrame] = []
    batch: list[Finding] = []
    rows = cursor.stream("reconcile/odd_rows", **pair.values)
    for key, group in groupby(rows, itemgetter(0)):
        if key is None:
            batch += [result.examiner.keyless(_entry(pair, row)) for row in group]
        else:
            batch += _examine(result, key, list(group), keep=near_to is not None)
        if len(batch) >= _BATCH:
            frames.append(_frame(batch))
            batch = []
    found = pl.concat([*frames, _frame(batch)])
    result.pending = found.filter(kind=PENDING)
    rank = pl.col("kind").cast(pl.Enum(KINDS))
    result.findings = found.filter(pl.col("kind") != PENDING).sort(rank, "cause", "time", "key", "facts")
    return result


def _repeated_hashes(cursor: Cursor, side: str) -> pl.DataFrame:
    """Polars finds them in less than half of DuckDB's time."""
    hashes = cursor.frame("reconcile/key_hashes", side=side)["hash"].sort()
    return hashes.filter(hashes == hashes.shift()).to_frame()


def _examine(result: Compared, key: str, rows: list[tuple[Any, ...]], keep: bool) -> list[Finding]:
    entries = [_entry(result.examiner.pair, row) for row in rows]
    pair = result.examiner.pair
    for index, rule in enumerate(pair.rules):
        if rule.over_details and index not in result.rules_with_values:
            paths = {"source": pair.source.values[index], "target": pair.target.values[index]}
            if any(_has_value(exact.dig(e.document, paths[e.role])) for e in entries if e.role in paths):
                result.rules_with_values.add(index)
    if keep:
        result.entries[key] = entries
    if not any(entry.in_range for entry in entries if entry.role != "earlier"):
        return []
    counts = any(entry.role == "source" and entry.live and entry.in_range for entry in entries)
    found = result.examiner.examine(key, entries)
    # A key drawn in by a second spelling was already counted as matching.
    was_matched = any(row[-1] is not True for row in rows)
    result.matched += counts * ((not found) - was_matched)
    for role in ("source", "target"):
        live = [entry for entry in entries if entry.role == role and entry.live]
        result.surplus[role] += min(len(live) - 1, sum(entry.in_range for entry in live)) if live else 0
    return found


def _has_value(found: object) -> bool:
    return any(item is not None for item in found) if isinstance(found, list) else found is not None


def _entry(pair: Pair, row: tuple[Any, ...]) -> Entry:
    entry = Entry(*row[1:-1])
    side = pair.target if entry.role == "target" else pair.source
    stored = isinstance(entry.document, str)
    entry.document = exact.loads(entry.document) if stored else dict(zip(side.paths, entry.document, strict=True))
    rules = zip(pair.rules, side.values, strict=True)
    entry.values = tuple(rule.read(exact.dig(entry.document, path)) for rule, path in rules)
    return entry


def _frame(findings: list[Finding]) -> pl.DataFrame:
    return pl.DataFrame(list(map(msgspec.structs.astuple, findings)), _SCHEMA, orient="row")


def summarize(cursor: Cursor, result: Compared, doubts: list[str]) -> dict[str, Any]:
    """The counts and the verdict. The findings must have their `acceptance`."""
    pair, findings = result.examiner.pair, result.findings
    sides = {side.name: _side_summary(cursor, pair, side, result) for side in (pair.source, pair.target)}
    groups = findings.group_by("kind", "cause", maintain_order=True).agg(
        findings=pl.len(), accepted=pl.col("acceptance").count()
    )
    counting = set(groups.filter(pl.col("findings") > pl.col("accepted"))["cause"])
    differing = not findings.filter(pl.col("acceptance").is_null(), kind="mismatch").is_empty()
    doubts = [*doubts, *(_fields_never_found(cursor, result, differing) if result.matched or differing else [])]
    doubts += [
        f"{counted(side['absent'], 'row')} of {side['name']} didn't come in the last read; --pull settles it"
        for side in sides.values()
        if side["absent"]
    ]
    if not result.matched and findings.is_empty():
        doubts.append("nothing was compared")
    if counting & set(GAP_CAUSES) and not doubts:
        doubts.append("a gap may hide rows that are missing or extra")
    verdict = "fail" if counting - set(GAP_CAUSES) else "inconclusive" if doubts else "pass"
    return {
        "verdict": verdict,
        "doubts": doubts,
        "matched": result.matched,
        "pending": len(result.pending),
        "out_of_scope": sum(side.pop("out_of_scope") for side in sides.values()),
        "accepted": findings["acceptance"].count(),
        "open": findings["acceptance"].null_count(),
        "groups": groups.to_dicts(),
        "compared": [[rule.source, rule.target] for rule in pair.rules],
        **sides,
    }


def _side_summary(cursor: Cursor, pair: Pair, side: Side, result: Compared) -> dict[str, Any]:
    counts = cursor.row("reconcile/side_counts", **pair.values, side=side)
    surplus = result.surplus[side.name]
    rate = surplus / counts["rows"] if counts["rows"] else 0
    return {"name": side.strategy, "key": "+".join(side.key), **counts, "surplus": surplus, "duplicate_rate": rate}


def _fields_never_found(cursor: Cursor, result: Compared, differing: bool) -> Iterator[str]:
    """Two misspelled paths would agree on every row, and one would differ on every row."""
    pair = result.examiner.pair

    def found(index: int, side: Side) -> bool:
        if pair.rules[index].over_details:
            return index in result.rules_with_values
        return bool(cursor.value("reconcile/has_field", **pair.values, side=side, path=side.values[index]))

    for index, rule in enumerate(pair.rules):
        lacking = [side for side in (pair.source, pair.target) if not found(index, side)]
        if len(lacking) == 2:
            yield f"no row has {rule.source} or {rule.target}, so they weren't compared"
        elif lacking and differing:
            yield f"no row of the {lacking[0].name} has {lacking[0].values[index]}; check its spelling"
