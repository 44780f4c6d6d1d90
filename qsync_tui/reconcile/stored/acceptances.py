"""An operator's word that findings are understood. They stay listed, and stop counting.

An acceptance covers the money and the rows that were shown. For an accepted mismatch of 0.01:

    then                                    the finding is
    a remark is edited                      still accepted
    the config is renamed, or its key set   still accepted: the rows and the money are the same
    the difference grows to 9,000.00        open again, whether a row or a setting changed
    the target is corrected                 cleared, which ends the acceptance for good
"""

import msgspec
import polars as pl

from qsync_tui.api.kinds import FINDINGS, Action, Cause, Kind
from qsync_tui.api.protocol import encode
from qsync_tui.api.reconciliation_calls import Accept, Choice
from qsync_tui.basics.digests import digest
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.grammars.spans import Span
from qsync_tui.journal import approvals, decisions
from qsync_tui.journal.decisions import require_reason
from qsync_tui.journal.lines import Decision
from qsync_tui.reconcile.filters import IS_FINDING
from qsync_tui.reconcile.finding_list import FindingList
from qsync_tui.reconcile.stored.sides import live_rows, own_ids
from qsync_tui.reconcile.stored.snapshots import Snapshot, acceptances, items_of, snapshots
from qsync_tui.reconcile.verdict import money_in, with_acceptances
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.reconciliation_sentences import Accepting

# A row that is too young to judge is the finding that it would be, as when `grace` has been lengthened.
_DUE_AS = {
    Cause.SOURCE.value: Kind.MISSING.value,
    Cause.TARGET.value: Kind.EXTRA.value,
    Cause.STALE.value: Kind.MISMATCH.value,
}
_WITH_DETAIL = [Kind.MISMATCH, Kind.ALTERED_KEY, Kind.DUPLICATE]  # their amount doesn't say all that is wrong
_SAME_ROWS = ("key", "id", "content")


def as_shown(cursor: Cursor, config: Config, name: str, items: pl.DataFrame) -> pl.DataFrame:
    """What an acceptance keeps of each finding, with its `position`. `id` and `hash` are its source row's."""
    kind = pl.when(pl.col("kind") == Kind.PENDING.value).then(pl.col("cause").replace(_DUE_AS)).otherwise("kind")
    found = items.drop("position", strict=False).with_row_index("position").with_columns(kind=kind).filter(IS_FINDING)
    ids = own_ids(cursor, config.reconciliation(name).source.strategy, found["source_hash"])
    detail = pl.when(pl.col("kind").is_in(_WITH_DETAIL)).then("value0")
    columns = ("position", "kind", "side", "key", "time", "amount", "currency", "facts", "content")
    return found.select(*columns, id=ids, hash="source_hash", detail=detail)


def _accepted(cursor: Cursor, config: Config, name: str) -> pl.DataFrame:
    rows = decisions.standing(cursor, config, name, Action.ACCEPT)
    return rows.filter(pl.col("kind").is_in(FINDINGS), ~pl.col("cleared"))


def _same_rows(found: pl.DataFrame, accepted: pl.DataFrame) -> pl.DataFrame:
    """Each finding beside each acceptance of its kind that is about the same rows, whose columns end in `_then`."""
    then = accepted.select(pl.all().name.suffix("_then"))
    ways = (
        found.join(then, left_on=["kind", column], right_on=["kind_then", f"{column}_then"], coalesce=False)
        for column in _SAME_ROWS
    )
    return pl.concat(ways).filter(_is_same("side")).unique(["position", "row_then"])


def _is_same(column: str) -> pl.Expr:
    return pl.col(column).eq_missing(pl.col(f"{column}_then"))


def _covered(beside: pl.DataFrame, settings: str) -> pl.DataFrame:
    """Under other settings the same rows have other facts, so there the money and the differences must be the same."""
    same_money = _is_same("amount") & (_is_same("currency") | pl.col("currency_then").is_null())
    same_facts = pl.col("facts").eq_missing(pl.coalesce("seen_facts_then", "facts_then"))
    has_no_money = pl.col("amount").is_null() | pl.col("amount_then").is_null()
    is_unchanged_row = _is_same("content") & has_no_money & pl.col("detail").is_null()
    same_detail = _is_same("detail") | (pl.col("detail_then").is_null() & _is_same("content"))
    is_edited = pl.coalesce("seen_under_then", "settings_then").ne_missing(settings)
    covered = beside.filter((same_money & same_facts) | (is_edited & ((same_money & same_detail) | is_unchanged_row)))
    return covered.sort("decision_then", descending=True)


def _marked(items: pl.DataFrame, covered: pl.DataFrame, end: int) -> pl.DataFrame:
    latest = covered.unique("position", keep="first").filter(pl.col("until_then").fill_null(end) >= end)
    if latest.is_empty():
        return items
    return items.with_columns(items["acceptance"].scatter(latest["position"], latest["decision_then"]))


def with_standing(
    cursor: Cursor, config: Config, name: str, items: pl.DataFrame, settings: str, end: int
) -> pl.DataFrame:
    """Gives each finding its `acceptance` in a range that ends at `end`, and changes nothing in the store."""
    accepted = _accepted(cursor, config, name)
    if accepted.is_empty():
        return items
    return _marked(items, _covered(_same_rows(as_shown(cursor, config, name, items), accepted), settings), end)


def carried_among(cursor: Cursor, config: Config, name: str, items: pl.DataFrame, settings: str) -> pl.DataFrame:
    """Each finding whose last acceptance has an `until`: its `position`, `reason`, and whether it is `covered`."""
    beside = _same_rows(as_shown(cursor, config, name, items), _accepted(cursor, config, name))
    covered = _covered(beside, settings).select("position", "row_then", covered=True)
    latest = beside.join(covered, on=["position", "row_then"], how="left").sort("decision_then", descending=True)
    latest = latest.unique("position", keep="first").drop_nulls("until_then")
    return latest.select("position", pl.col("covered").fill_null(False), until="until_then", reason="reason_then")


def carried_over(
    cursor: Cursor, context: Context, name: str, items: pl.DataFrame, settings: str, picked: Span, end: int
) -> pl.DataFrame:
    """As `with_standing`, and ends the acceptances whose findings have cleared from the range that was looked at."""
    accepted = _accepted(cursor, context.config, name)
    if accepted.is_empty():
        return items
    beside = _same_rows(as_shown(cursor, context.config, name, items), accepted)
    covered = _covered(beside, settings)
    seen = covered.filter(pl.col("seen_under_then").ne_missing(settings)).select("facts", row="row_then")
    if len(seen):
        cursor.register("seen", seen.unique("row"))
        cursor.run("decisions.seen", settings=settings)

    gone = accepted.join(beside, left_on="row", right_on="row_then", how="anti")
    gone = gone.filter(pl.col("time").is_between(*picked, "left").fill_null(True))
    cleared = _surely_cleared(cursor, context.config, name, gone, settings)
    if len(cleared):
        ending = decisions.new_decision(context, name, Action.CLEAR, Accepting.cleared(len(cleared)))
        decisions.record(cursor, context, ending, decisions.undoing(cleared))
    return _marked(items, covered, end)


def _surely_cleared(cursor: Cursor, config: Config, name: str, gone: pl.DataFrame, settings: str) -> pl.DataFrame:
    """An edit or a restore can hide a finding for a while. Across one it has cleared only if its partner has come."""
    was_seen = pl.col("seen_under").eq_missing(settings)
    pair = config.reconciliation(name)
    cleared = [gone.filter(was_seen)]
    for kind, side in ((Kind.MISSING, pair.target), (Kind.EXTRA, pair.source)):
        hidden = gone.filter(~was_seen, kind=kind.value)
        arrived = live_rows(cursor, config, side, hidden["key"].to_list())
        cleared.append(hidden.filter(pl.col("key").is_in([*arrived])))
    return pl.concat(cleared)


def keep_accepted(
    cursor: Cursor, context: Context, decision: Decision, findings: pl.DataFrame, *, audited: bool = True
) -> int:
    rows = as_shown(cursor, context.config, decision.name, findings)
    rows = rows.with_columns(seen_under=pl.lit(decision.settings, pl.String), seen_facts="facts")
    return decisions.record(cursor, context, decision, rows, audited=audited)


def accept_findings(context: Context, request: Accept, shown: Snapshot, chosen: pl.DataFrame, what: Message) -> int:
    """The request's times are in milliseconds."""
    name = request.name
    require_reason(request.reason)
    approvals.require(context, _asked(context, request, chosen, what))
    decision = decisions.new_decision(context, name, Action.ACCEPT, what, request.reason)
    decision.settings = shown.settings
    decision.until = int(request.until) if request.until else None
    with context.database.write() as cursor:
        acceptance = keep_accepted(cursor, context, decision, chosen)
        _mark(cursor, context.config, name, chosen, acceptance, decision.until)
    return acceptance


def _asked(context: Context, request: Accept, chosen: pl.DataFrame, what: Message) -> approvals.Asked:
    """The request for approval. It covers just these findings, as they are now."""
    if not (context.grant or approvals.is_needed(context.config, Action.ACCEPT)):
        return approvals.Asked(Action.ACCEPT, request.name, request, "", what)
    facts = digest(chosen.select("id", "amount", "currency", "facts").sort("id").write_csv())
    call = msgspec.structs.replace(
        request, choice=Choice(ids=chosen["id"].cast(pl.String).sort().to_list()), shown=None
    )
    worth = "".join(f" ({each.amount} {each.currency or ''}".rstrip() + ")" for each in money_in(chosen))
    listed = FindingList(chosen.head(approvals.MOST_SHOWN), context.config.zone)
    lines = [joined([it.kind, it.key, it.amount, it.detail], "  ") for it in listed.findings(listed.items["position"])]
    said = Approving.to_accept(request.name, what, worth, request.reason)
    return approvals.Asked(Action.ACCEPT, request.name, call, facts, said, lines)


def to_reopen(context: Context, name: str, findings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Those of the findings that were ever accepted, and the rows that say so.

    A missing row is held by any acceptance that it has had, even one that no longer covers it, so all are undone.
    """
    config = context.config
    with context.database.read() as cursor:
        found = as_shown(cursor, config, name, findings)
        rows = decisions.standing(cursor, config, name, Action.ACCEPT, any_name=True)
    others = [each for each in config.settings.reconciliations if each != name]
    rows = rows.filter(pl.col("kind").is_in(FINDINGS), ~pl.col("name").is_in(others))
    as_missing = rows.with_columns(kind=pl.lit(Kind.MISSING.value), side=pl.lit(None, pl.String), content="hash")
    beside = pl.concat([_same_rows(found, rows.filter(~pl.col("cleared"))), _same_rows(found, as_missing)])
    return findings[beside["position"].unique().sort()], rows.filter(pl.col("row").is_in(beside["row_then"].implode()))


def reopen_findings(
    context: Context, name: str, chosen: pl.DataFrame, rows: pl.DataFrame, what: Message, reason: str
) -> int:
    decision = decisions.new_decision(context, name, Action.REOPEN, what, reason)
    with context.database.write() as cursor:
        reopening = decisions.record(cursor, context, decision, decisions.undoing(rows))
        _mark(cursor, context.config, name, chosen, None)
    return reopening


def _mark(
    cursor: Cursor, config: Config, name: str, chosen: pl.DataFrame, acceptance: int | None, until: int | None = None
) -> None:
    """Sets the acceptance on the stored findings, so that nothing has to be judged again."""
    cursor.register("chosen", chosen.select("kind", "key", "side", "currency", "facts", "amount"))
    kept = [each for each in snapshots(cursor, name) if not until or each.end <= until]
    cursor.run("decisions.mark", checks=[each.id for each in kept], acceptance=acceptance)
    taken_back = set(chosen["acceptance"].drop_nulls().unique())
    for snapshot in kept:
        items = items_of(cursor, snapshot, "kind", "cause", "currency", "amount", "acceptance")
        ids = {each.id for each in snapshot.summary.acceptances} - taken_back
        ids |= set(items["acceptance"].drop_nulls().unique())
        summary = msgspec.structs.replace(snapshot.summary, acceptances=acceptances(cursor, config, ids))
        summary = with_acceptances(summary, items)
        cursor.update("checks", {"id": snapshot.id}, facts=encode(summary).decode())
