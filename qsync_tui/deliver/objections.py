"""What stands against sending a missing row, once the operator's word has been applied to the judge's suspects.

For a missing row K5 of 120.00:

    what is known                                 K5 is
    an unexplained document has the key "k5 "     held, until the operator accepts that document
    a document with no key has 120.00 that day    held likewise: `holds.py` tries the sums
    K5 was once accepted, or paired by hand       held, until that is undone
    none of these                                 free to go
"""

from decimal import Decimal

import polars as pl

from qsync_tui.api.kinds import FINDINGS, Action, DoubtCode, Kind, Role
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.deliver.holds import MOST_NAMED, Nearness, Suspicion, UnexplainedMoney
from qsync_tui.deliver.send_rules import Objection
from qsync_tui.journal import decisions
from qsync_tui.pull.state import vouched_coverage
from qsync_tui.reconcile.judging.lookalikes import NEAR_IN_TIME
from qsync_tui.reconcile.questions import kind_of_second
from qsync_tui.reconcile.stored.hand_pairs import hand_pairs
from qsync_tui.reconcile.stored.operator_words import DOCUMENT
from qsync_tui.reconcile.stored.sides import rows_move
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.settled_doubts import Doubt, raise_doubt, settled
from qsync_tui.wording.messages import Message, joined, shell_word
from qsync_tui.wording.sentences.delivery_sentences import Hold, Why

# With this many documents of one kind, the operator is asked about the kind; with this many of one amount, the amount
# is no sign of a booking.
_MANY = 5
_MOST_SHOWN = 5
# A booking of nothing may net a sale against its refund. No excess, or a delivery note, books nothing at all.
_COULD_BE_A_SUM = pl.col("amount").ne_missing(0) | (pl.col("whole").eq_missing(0) & pl.col("outside").is_null())


class Objections:
    def __init__(self, cursor: Cursor, context: Context, name: str, run: int, findings: pl.DataFrame) -> None:
        """`findings` are those of that run of the reconciliation `name`, with their acceptances as they are now."""
        self._context = context
        self._name = name
        config = context.config
        self._pair = context.config.reconciliation(name)
        self._decided = _decided_rows(cursor, config, name)
        suspects = cursor.frame("findings.suspects", check=run)
        missing = suspects.filter("is_source")
        documents = self._unexplained(cursor, suspects.filter(~pl.col("is_source")), findings)

        self._bearers = _bearers_by_key(suspects.drop_nulls("bears"), documents.drop_nulls(["clue", "id"]))
        self._amounts = dict(missing.select("id", "amount").iter_rows())
        self.money = self._by_kind(cursor, documents.filter(pl.col("clue").is_null()))
        nearness = self._nearness(cursor)
        if len(self.money) and rows_move(cursor, config, name, nearness.reach):
            self.money = _near_every_row(self.money, config.start_of(self._pair.source.strategy))
        self._sums = UnexplainedMoney(self.money.filter(_COULD_BE_A_SUM), missing, nearness)
        common = self.money.filter(~pl.col("by_itself"), pl.len().over("outside") >= _MANY, pl.col("outside") != "")
        self._common_kind_of: dict[str, str] = dict(common.group_by("id").agg(pl.col("outside").min()).iter_rows())
        self._has_one_common_kind = common["outside"].n_unique() == 1
        self._questions: dict[str, Doubt] = {}

    def _nearness(self, cursor: Cursor) -> Nearness:
        config = self._context.config
        pair = self._pair
        return Nearness(
            reach=max(NEAR_IN_TIME, pair.grace),
            tolerance=pair.amount_tolerance,
            has_currencies=bool(pair.source.currency),
            is_stamped=config.is_stamped(pair.target.strategy),
            rows_may_be_unread=bool(vouched_coverage(cursor, config, pair.source.strategy).open_gaps),
        )

    def _unexplained(self, cursor: Cursor, documents: pl.DataFrame, findings: pl.DataFrame) -> pl.DataFrame:
        """Leaves out each document that was accepted itself, or whose finding or kind of second document was."""
        accepted = findings.filter(pl.col("acceptance").is_not_null()).select(finding="id")
        words = decisions.standing(cursor, self._context.config, self._name, Action.ACCEPT).filter(kind=DOCUMENT)
        documents = documents.join(accepted, on="finding", how="anti")
        documents = documents.join(words.select("id", whole="amount"), on=["id", "whole"], how="anti", nulls_equal=True)
        known = settled(cursor, self._name)
        kinds = documents.select("outside", "share").drop_nulls().unique()
        is_known = [(DoubtCode.SECOND_DOCUMENT, kind_of_second(*kind)) in known for kind in kinds.iter_rows()]
        return documents.join(kinds.filter(pl.Series(is_known, dtype=pl.Boolean)), on=["outside", "share"], how="anti")

    def _by_kind(self, cursor: Cursor, money: pl.DataFrame) -> pl.DataFrame:
        """Marks the kinds of document that the operator says book other things.

        Such a document still holds a row of exactly its amount, which may have been booked under the wrong type.
        """
        known = settled(cursor, self._pair.target.strategy)
        kinds = money["outside"].drop_nulls().unique()
        others = [kind for kind in kinds if (DoubtCode.OTHER_DOCUMENTS, self._facts_of(kind)) in known]
        money = money.with_columns(by_itself=pl.col("outside").is_in(others).fill_null(False))
        return money.filter(~pl.col("by_itself") | (pl.len().over("outside", "amount") < _MANY))

    def _facts_of(self, kind: str) -> str:
        return f"{decisions.address_of(self._context.config, self._pair.source.strategy)} {kind}"

    def decided(self, key: str, id: str | None, hash: int) -> Message | None:
        """Why a row that was once accepted or paired still can't go. It is known by its key, its id or its content."""
        names = (("key", key), ("id", id), ("hash", hash))
        found = next((self._decided[each] for each in names if each in self._decided), None)
        if not found:
            return None
        action, name = found
        name = name if name in self._context.config.settings.reconciliations else self._name
        return (Hold.once_accepted if action is Action.ACCEPT else Hold.once_paired)(name, key)

    def perhaps_booked(self, key: str, time: int | None, currency: str | None) -> Objection | None:
        if bearers := self._bearers.get(key):
            return self._objection(*bearers)
        suspicion = self._sums.could_be(time, self._amounts.get(key, Decimal(0)), currency)
        if not suspicion:
            return None
        shown = joined(suspicion.documents[:_MOST_SHOWN])
        if suspicion.adds_up:
            return self._objection(Why.adds_up(shown), suspicion.documents)
        return self._of_kind(suspicion) or self._objection(Why.may_contain(suspicion.among, shown), suspicion.documents)

    def _objection(self, said: Message, ids: tuple[str, ...]) -> Objection:
        options = " ".join(f"--id {shell_word(id)}" for id in ids[:_MOST_SHOWN])
        return Objection(Hold.perhaps_booked(said, self._name, options), ids)

    def _of_kind(self, suspicion: Suspicion) -> Objection | None:
        kind = min(filter(None, map(self._common_kind_of.get, suspicion.documents)), default=None)
        if kind is None:
            return None
        target = self._pair.target.strategy
        said = Hold.other_documents(target, kind)
        doubt = self._questions.setdefault(kind, Doubt(DoubtCode.OTHER_DOCUMENTS, self._facts_of(kind), said))
        return Objection(doubt.asked_of(target, alone=self._has_one_common_kind))

    def ask(self) -> None:
        """Keeps the questions that the held rows' reasons show, so that they can be answered."""
        for doubt in self._questions.values():
            with self._context.database.write() as cursor:
                raise_doubt(cursor, self._pair.target.strategy, doubt)


def _bearers_by_key(clues: pl.DataFrame, documents: pl.DataFrame) -> dict[str, tuple[Message, tuple[str, ...]]]:
    """For each missing key that some of the documents bear, how the first does, and the ids of the first few."""
    first_few = documents.group_by("clue").agg(pl.col("id").head(MOST_NAMED))
    clues = clues.select("bears", "clue", "near", "near_value").join(first_few, on="clue", maintain_order="left")
    ids = pl.col("id").explode().unique(maintain_order=True).head(MOST_NAMED)
    found = clues.group_by("bears").agg(pl.col("near", "near_value").first(), ids)
    return {key: (Message(near, (value,)), tuple(named)) for key, near, value, named in found.iter_rows()}


def _near_every_row(money: pl.DataFrame, start: int) -> pl.DataFrame:
    """Where rows are dated by their last change, a row's time doesn't say when it would have been booked.

    Documents from before the history are mostly those of rows that weren't pulled. So only a keyless one counts at
    any time, and only for a row of its very amount.
    """
    is_old = pl.col("time") < start
    keyless = money.filter(is_old, "keyless").filter(pl.len().over("amount") < _MANY).with_columns(by_itself=True)
    timeless = pl.concat([money.filter(~is_old.fill_null(False)), keyless]).with_columns(time=pl.lit(None, pl.Int64))
    return pl.concat([money.filter(is_old), timeless])


def _decided_rows(cursor: Cursor, config: Config, name: str) -> dict[tuple[str, object], tuple[Action, str]]:
    """The source rows that an operator has accepted or paired against this target.

    An accepted missing row stays among them even after its finding has cleared.
    """
    accepted = decisions.standing(cursor, config, name, Action.ACCEPT, any_name=True)
    stands = ~pl.col("cleared") | (pl.col("kind") == Kind.MISSING.value)
    accepted = accepted.filter(pl.col("kind").is_in(FINDINGS), stands)
    paired = hand_pairs(cursor, config, name, any_name=True).filter(side=Role.SOURCE.value)
    found: dict[tuple[str, object], tuple[Action, str]] = {}
    for action, rows in ((Action.ACCEPT, accepted), (Action.PAIR, paired)):
        for column in ("key", "id", "hash"):
            named = rows.select(column, "name").drop_nulls().iter_rows()
            found |= {(column, value): (action, under) for value, under in named}
    return found
