"""The append-only record of every intent and outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from qsync_tui.deliver.rules import Event, Last
from qsync_tui.pull.context import Context
from qsync_tui.store.database import Cursor


@dataclass(frozen=True)
class Outbox:
    """Keyed by the target, not the delivery, so that renaming a delivery or adding a second forgets nothing."""

    context: Context
    delivery: str
    target: str
    run: int

    def record(self, key: str, event: Event, step: int, steps: int, digest: str, detail: str | None = None) -> None:
        with self.context.database.write() as cursor:
            line = {"id": cursor.next_id(), "delivery": self.delivery, "target": self.target, "run": self.run}
            line |= {"key": key, "event": event, "step": step, "steps": steps, "digest": digest, "detail": detail}
            cursor.insert("outbox", line | {"made_at": self.context.clock.now()})

    def follow(self, key: str, last: Last, event: Event, detail: str) -> None:
        self.record(key, event, last.step, last.steps, last.digest, detail)

    def latest(self, cursor: Cursor, keys: Sequence[str] | None = None) -> dict[str, Last]:
        """Of the given keys, or else of all whose delivery hasn't finished."""
        rows = cursor.rows("outbox/latest", target=self.target, keys=keys, unfinished=keys is None)
        return {row["key"]: Last(**{field.name: row[field.name] for field in fields(Last)}) for row in rows}
