"""Where each row's delivery stands, from the database's copy of the journal."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from qsync_tui.api.kinds import Event
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message


class Target(Struct, frozen=True):
    """What a target is known by. Any one of these may be changed in the config."""

    target: str  # the strategy
    strategies: list[str]  # all that the config has now
    system: str | None = None  # its host and account
    write_path: str | None = None
    list_path: str | None = None


class Last(Struct, frozen=True):
    """The last thing that the journal says of a key."""

    key: str
    event: Event
    step: int
    steps: int
    digest: str
    made_at: int
    sends: int = 1  # how often this step has been sent in a way that may have landed
    said: Message | None = None
    row_id: str | None = None
    row_hash: int | None = None  # of the source row as sent, which no edit of a `key` changes
    lines: int | None = None  # how many detail rows its batches hold

    @property
    def in_doubt(self) -> bool:
        return self.event in (Event.INTENT, Event.UNKNOWN)

    @property
    def done(self) -> bool:
        return self.event in (Event.ACKNOWLEDGED, Event.CONFIRMED)

    @property
    def landed(self) -> int:
        """How many steps the target has taken."""
        return self.step + (self.done or self.event in (Event.UNSEEN, Event.SHORT))

    @property
    def midway(self) -> bool:
        """The header has gone, and some detail rows may not have."""
        return self.event is not Event.UNSEEN and 0 < self.step + self.done < self.steps

    @property
    def may_lack_lines(self) -> bool:
        """If the target has the document."""
        return self.midway or (self.in_doubt and self.steps > 1)


def latest(
    cursor: Cursor,
    target: Target,
    keys: Sequence[str] | None = None,
    row_ids: Sequence[str] = (),
    row_hashes: Sequence[int] = (),
) -> list[Last]:
    """Of these keys and rows, or else of all that haven't been seen whole in the target."""
    rows = {"keys": keys, "row_ids": list(row_ids), "row_hashes": list(row_hashes)}
    return cursor.rows(Last, "journal.latest", **msgspec.structs.asdict(target), **rows)
