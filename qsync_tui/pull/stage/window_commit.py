"""One window's part in a commit."""

from collections import Counter
from dataclasses import dataclass, field

from msgspec import Struct

from qsync_tui.pull.read.window import WindowRead


class Repeats(Struct):
    """What the duplicate rate is made from."""

    served: int = 0
    repeats: int = 0
    repeated_keys: list[str] = []


@dataclass
class WindowCommit:
    """The commit fills in all but the first three, and then lets go of the read's rows."""

    read: WindowRead
    seen: int = 0  # the last window that had been committed when the read began
    is_believed: bool = False  # its absent rows are deletions, however many they are

    window_id: int = 0
    proven_until: int = 0  # how far from its start earlier reads had covered it
    alters_rows: bool = False  # or may have
    accepted: bool = False
    vanished: int = 0  # rows, where so many are gone that it is a gap
    parts_with_losses: list[int] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    repeats: Repeats = field(default_factory=Repeats)  # of a stream, whose rows no pass has looked at

    @property
    def was_proven(self) -> bool:
        return self.proven_until >= self.read.window.span.end
