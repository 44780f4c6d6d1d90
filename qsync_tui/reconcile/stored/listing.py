"""Reading a stored snapshot of findings: a page at a time, or grouped."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from qsync_tui import exact
from qsync_tui.spans import Span
from qsync_tui.store.database import Cursor
from qsync_tui.text import words
from qsync_tui.times import DAY, HOUR, iso, midnight, show_span, show_time


@dataclass(frozen=True)
class Choice:
    """Which findings. Everything that is set must hold."""

    kind: str | None = None
    cause: str | None = None
    keys: list[str] | None = None
    facts: list[str] | None = None
    span: tuple[int, int] | None = None
    timeless: bool = False
    timed: bool = False
    field: str | None = None
    value: str | None = None

    def describe(self, zone: tzinfo) -> str:
        parts = [
            words(self.kind or ""),
            self.cause and f"cause {words(self.cause)}",
            self.keys and ", ".join(self.keys[:5]) + (", …" if len(self.keys) > 5 else ""),
            self.span and show_span(Span(*self.span), zone, "%Y-%m-%d"),
            self.field and f"{self.field} = {self.value}",
        ]
        return "; ".join(str(part) for part in parts if part) or "all"


def findings_page(
    cursor: Cursor, check: int, choice: Choice, zone: tzinfo, offset: int = 0, most: int | None = None
) -> list[dict[str, Any]]:
    rows = cursor.rows("findings/page", check=check, filter=choice, offset=offset, most=most)
    return [presented(row, zone) for row in rows]


def presented(finding: dict[str, Any], zone: tzinfo) -> dict[str, Any]:
    shown: dict[str, Any] = {
        name: finding[name] for name in ("kind", "key", "cause", "detail", "id", "is_new") if name in finding
    }
    shown |= {"time": iso(finding["time"], zone), "accepted": finding["acceptance"] is not None}
    shown["acceptance_id"] = finding["acceptance"]
    if finding["copies"]:
        shown["rows"] = [copy | {"time": iso(copy["time"], zone)} for copy in json.loads(finding["copies"])]
    return shown


def grouped(cursor: Cursor, check: int, choice: Choice, by: str, zone: tzinfo) -> list[dict[str, Any]]:
    """`by` is `day` or a field. Each group carries the `choice` that narrows the findings to it."""
    rows = cursor.rows("findings/groups", check=check, filter=choice, path=None if by == "day" else by)
    if by != "day":
        return [
            row
            | {
                "label": "(none)" if row["value"] is None else row["value"],
                "choice": {"field": by, "value": row["value"]},
            }
            for row in rows
        ]
    findings, accepted = Counter[int | None](), Counter[int | None]()
    for row in rows:
        day = None if row["value"] is None else midnight(row["value"], zone)
        findings[day] += row["findings"]
        accepted[day] += row["accepted"]
    return [
        {"label": show_time(day, zone, "%Y-%m-%d %a"), "findings": findings[day], "accepted": accepted[day]}
        | {"choice": {"timeless": True} if day is None else {"span": [day, midnight(day + DAY + 2 * HOUR, zone)]}}
        for day in sorted(findings, key=lambda day: day or 0)
    ]


def fields_of(cursor: Cursor, check: int, choice: Choice) -> list[str]:
    """The fields that these findings can be grouped by, those with the fewest values first."""
    values: dict[str, set[str | None]] = {}
    for (text,) in cursor.stream("findings/sample", check=check, filter=choice):
        for path, value in exact.leaves(exact.loads(text)).items():
            values.setdefault(path, set()).add(value)
    return sorted(values, key=lambda path: (len(values[path]), path))
