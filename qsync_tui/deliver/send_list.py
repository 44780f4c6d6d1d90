"""A delivery's rows, sorted into those that go and those that stay."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from qsync_tui.api.delivery_calls import Held
from qsync_tui.api.kinds import Event
from qsync_tui.deliver.send_rules import Candidate, Decision, Do


@dataclass
class Sorted:
    going: list[tuple[Candidate, Decision]] = field(default_factory=list)
    staying: list[tuple[Candidate, Decision]] = field(default_factory=list)
    left: int = 0  # beyond max_rows

    @classmethod
    def of(cls, rows: Iterable[Candidate], total: int, most: int, decide: Callable[[Candidate], Decision]) -> "Sorted":
        found = cls()
        tried = 0
        for row in rows:
            decision = decide(row)
            (found.going if decision.action is Do.SEND else found.staying).append((row, decision))
            tried += decision.action is Do.SEND or decision.holds_the_rest
            if tried >= most:
                found.left = total - len(found.going) - len(found.staying)
                break
        return found

    @property
    def rows(self) -> list[Candidate]:
        return [row for row, _ in self.going]

    @property
    def awaited(self) -> list[Candidate]:
        """Sent before, and not seen since."""
        sent = (row for row, _ in self.staying if not row.problem)
        return [row for row in sent if row.last and row.last.event not in (Event.REFUSED, Event.UNSEEN)]

    @property
    def half_sent(self) -> list[Candidate]:
        return [row for row in self.awaited if row.last and row.last.steps > 1]

    def reasons(self, action: Do) -> list[Held]:
        decided = ((row, it) for row, it in self.staying if it.action is action)
        return [Held(row.key, it.reason, list(it.documents)) for row, it in decided if it.reason]
