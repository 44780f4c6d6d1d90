"""Doubts that only the operator's word can settle. The word holds while the facts stay the same."""

from msgspec import Struct

from qsync_tui.api.kinds import DoubtCode
from qsync_tui.basics.digests import digest
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.finding_sentences import Doubts


class Doubt(Struct, frozen=True):
    code: DoubtCode
    facts: str
    said: Message
    acceptance: int | None = None

    @property
    def tag(self) -> str:
        return digest(self.facts)[:6]

    def asked_of(self, name: str, *, alone: bool = True) -> Message:
        """One that isn't `alone` in having its code can be answered apart from the others."""
        return Doubts.or_accept(self.said, name, self.code.value, "" if alone else f" --only {self.tag}")


def settled(cursor: Cursor, name: str) -> dict[tuple[DoubtCode, str], int]:
    """The acceptance of each doubt, by its code and facts."""
    doubts = cursor.rows(Doubt, "ledger.doubts", name=name)
    return {(doubt.code, doubt.facts): doubt.acceptance for doubt in doubts if doubt.acceptance}


def raise_doubt(cursor: Cursor, name: str, doubt: Doubt) -> None:
    cursor.run("ledger.raise_doubt", name=name, code=doubt.code, facts=doubt.facts, said=doubt.said)
