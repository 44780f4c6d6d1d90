"""Pairs made by hand, and all the fixed pairs as the judge takes them."""

import polars as pl
from msgspec.structs import replace

from qsync_tui.api.kinds import Action, Cause, Role
from qsync_tui.api.reconciliation_calls import Pair
from qsync_tui.basics.digests import digest
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Side
from qsync_tui.context import Context
from qsync_tui.journal import approvals, decisions
from qsync_tui.journal.decisions import require_reason
from qsync_tui.reconcile.numbers import MONEY
from qsync_tui.reconcile.stored.sides import key_column
from qsync_tui.reconcile.terms import PAIR_MEMBERS
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.reconciliation_sentences import Pairing

_IS_SOURCE = pl.col("side") == Role.SOURCE.value
_LABEL = pl.when(_IS_SOURCE).then(pl.coalesce("key", "id")).otherwise("id").alias("label")


def _current(cursor: Cursor, config: Config, side: Side, rows: pl.DataFrame) -> pl.DataFrame:
    """The side's live rows that have one of these keys, ids or hashes."""
    cursor.register("among", rows.select("key", "id", "hash"))
    return cursor.frame("sides.named", strategy=side.strategy, key=key_column(config, side))


def _labelled(cursor: Cursor, config: Config, name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds what each row is called now. An edit of a `key` renames it, so it is sought by its content and its id."""
    if rows.is_empty():
        return rows.with_columns(_LABEL)
    found = []
    for role, side in zip(Role, config.reconciliation(name).sides, strict=True):
        own = rows.filter(side=role.value)
        now = _current(cursor, config, side, own).with_columns(side=pl.lit(role.value)).with_columns(_LABEL)
        for column in ("hash", "id"):
            labels = now.unique(column).select(column, pl.col("label").alias(f"by_{column}"))
            own = own.join(labels, on=column, how="left")
        found.append(own.with_columns(label=pl.coalesce("by_hash", "by_id", _LABEL)).drop("by_hash", "by_id"))
    return pl.concat(found)


def hand_pairs(cursor: Cursor, config: Config, name: str, *, any_name: bool = False) -> pl.DataFrame:
    """The rows of each, with their `decision` and their `label`."""
    return _labelled(cursor, config, name, decisions.standing(cursor, config, name, Action.PAIR, any_name=any_name))


def pairs_of_key(pairs: pl.DataFrame, key: str) -> pl.DataFrame:
    return pairs.filter((_IS_SOURCE & (pl.col("label") == key)).any().over("decision"))


def fixed_pairs(
    cursor: Cursor, config: Config, name: str, by_hand: pl.DataFrame, signatures: list[int]
) -> pl.DataFrame:
    if by_hand.is_empty() and not signatures:
        return pl.DataFrame(schema=PAIR_MEMBERS)
    signed = _labelled(cursor, config, name, cursor.frame("sign_offs.pairs", ids=signatures))
    by_hand = by_hand.with_columns(
        pair="decision", signed=False, how=pl.lit(Cause.BY_HAND.value), fee=pl.lit(None, MONEY)
    )
    both = [by_hand, signed.with_columns(signed=True)]
    return pl.concat(each.with_columns(is_source=_IS_SOURCE).select(*PAIR_MEMBERS) for each in both)


def pair(context: Context, request: Pair) -> None:
    config, name = context.config, request.name
    source, target = config.reconciliation(name).sides
    require_reason(request.reason)
    with context.database.read() as cursor:
        rows = _named(cursor, config, source, Role.SOURCE, request.keys)
        documents = _named(cursor, config, target, Role.TARGET, request.ids)
        for id, count in documents.group_by("id").len().filter(pl.col("len") > 1).iter_rows():
            raise UsageError(Pairing.several_rows(target.strategy, id, count))
    what = Pairing.paired(joined(request.keys), joined(request.ids))
    facts, said = digest(sorted(rows["hash"]), sorted(documents["hash"])), Approving.to_pair(name, what, request.reason)
    approvals.require(context, approvals.Asked(Action.PAIR, name, replace(request, shown=None), facts, said))
    with context.database.write() as cursor:
        standing = hand_pairs(cursor, config, name)
        taken = standing.filter(~_IS_SOURCE, pl.col("label").is_in(request.ids))
        for id, decision in taken.select("label", "decision").iter_rows():
            raise UsageError(Pairing.taken(id, joined(standing.filter(_IS_SOURCE, decision=decision)["label"])))
        decided = pl.concat([rows, documents]).with_columns(kind=pl.lit("pair"))
        decisions.record(
            cursor, context, decisions.new_decision(context, name, Action.PAIR, what, request.reason), decided
        )


def _named(cursor: Cursor, config: Config, side: Side, role: Role, labels: list[str]) -> pl.DataFrame:
    sought = pl.Series(labels, dtype=pl.String).to_frame("key").with_columns(id="key", hash=pl.lit(None, pl.UInt64))
    rows = _current(cursor, config, side, sought).with_columns(side=pl.lit(role.value)).filter(_LABEL.is_in(labels))
    if unknown := set(labels) - set(rows.select(_LABEL).to_series()):
        none = Pairing.no_key if role is Role.SOURCE else Pairing.no_id
        raise UsageError(none(side.strategy, min(unknown)))
    return rows


def unpair(context: Context, request: Pair) -> None:
    """Takes back the whole of each pair that has one of the keys, and one of the ids if any are given."""
    config, name = context.config, request.name
    others = [each for each in config.settings.reconciliations if each != name]
    with context.database.write() as cursor:
        pairs = hand_pairs(cursor, config, name, any_name=True).filter(~pl.col("name").is_in(others))
        if request.ids:
            pairs = pairs.filter((~_IS_SOURCE & pl.col("label").is_in(request.ids)).any().over("decision"))
        found = {key: pairs_of_key(pairs, key) for key in request.keys}
        for key in (key for key, rows in found.items() if rows.is_empty()):
            raise UsageError(Pairing.not_paired(key))
        decision = decisions.new_decision(context, name, Action.UNPAIR, joined(request.keys), request.reason)
        decisions.record(cursor, context, decision, decisions.undoing(pl.concat(found.values())).unique())
