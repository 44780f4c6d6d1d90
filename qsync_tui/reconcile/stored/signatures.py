"""Signing a range off, and noticing when it changes afterwards.

A signature watches the verdict, and the keys and the money of its rows and their partners, whatever their dates:

    after March is signed                                  alert
    an order goes from paid to shipped, both in scope      no
    an order is cancelled, and so leaves the scope         yes
    a March row's document, dated in April, is altered     yes
    a row and its document are altered alike               yes
    an accepted missing row gets its document in April     no
    a voucher in an export is redated to April             yes
    an API's order is touched, and so is dated in April    no
    March's closing balance is restated                    yes
    an acceptance of a March finding is undone             yes
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

import polars as pl

from qsync_tui.api.close_calls import Sign
from qsync_tui.api.kinds import GAP_CAUSES, Action, Role
from qsync_tui.api.protocol import public_json
from qsync_tui.api.reconciliation_calls import SignOff, Summary
from qsync_tui.basics.digests import digest
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import DAY, local, show_span
from qsync_tui.journal import approvals, decisions
from qsync_tui.journal.lines import Decision, Signature, whole
from qsync_tui.pull.state import load_state, staging_of
from qsync_tui.reconcile.compared_values import keyed, normalised
from qsync_tui.reconcile.filters import IS_FINDING
from qsync_tui.reconcile.judging.causes import side_of
from qsync_tui.reconcile.judging.parts import own_id
from qsync_tui.reconcile.stored.acceptances import with_standing
from qsync_tui.reconcile.stored.closing_balances import account_of, has_statement
from qsync_tui.reconcile.stored.judgement import Scope, Signed, examine, settings_digest, signatures_of
from qsync_tui.reconcile.stored.sides import StoredRows, key_column, terms_of
from qsync_tui.reconcile.stored.snapshots import Snapshot
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message, joined, verbatim
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.reconciliation_sentences import Check

_MOST_KEYS = 200
_WATCHED = ["side", "known_as", "amount", "currency", "in_scope", "inside"]
_BALANCE = "balance"  # the kind of a signed row that is a closing balance
_LABEL = pl.coalesce("key", "id").alias("label")
# A row that has neither a key nor an id of its own goes by its content, which may change in ways that don't matter.
_KNOWN_AS = pl.coalesce("key", own_id(pl.col("id")))


def said_of(signed: Signed, zone: ZoneInfo) -> Message:
    return Check.changed_since_signed(signed.reconciliation, show_span(signed.span, zone, "%Y-%m-%d"), signed.changed)


def _as_signed(rows: pl.DataFrame) -> pl.DataFrame:
    return whole(rows.with_columns(kind=pl.lit("signed"), side=side_of(pl.col("is_source"))))


def shown(signed: Signed, zone: ZoneInfo) -> SignOff:
    made_at, start, end = (local(each, zone) for each in (signed.made_at, signed.start, signed.end))
    return SignOff(
        signed.id, signed.actor, signed.reason, made_at, signed.digest, start, end, signed.approved_by, signed.changed
    )


def sign_off(
    context: Context, request: Sign, span: Span, runs: Sequence[tuple[Snapshot, pl.DataFrame | None]]
) -> list[SignOff]:
    """Signs the rows that each run saw, whatever has been pulled since."""
    decided = []
    for snapshot, rows in runs:
        assert rows is not None
        decision = _decision(context, snapshot.summary.name, _signature(snapshot, rows, span), request.reason)
        decided.append((decision, pl.concat([_as_signed(rows), _signed_balances(context.config, snapshot.summary)])))
    approvals.require(context, _asked(context, request, span, [each.summary for each, _ in runs], decided))
    with context.database.write() as cursor:
        ids = decisions.record_all(cursor, context, decided)
        grounds = _grounds(cursor, context.config, has_changed=False)
        made = []
        for id, (snapshot, _) in zip(ids, runs, strict=True):
            cursor.update("sign_off_log", {"id": id}, through=snapshot.through, grounds=grounds)
            made += [each for each in signatures_of(cursor, context.config, snapshot.summary.name) if each.id == id]
    return [shown(each, context.config.zone) for each in made]


def _signed_balances(config: Config, summary: Summary) -> pl.DataFrame:
    """Each has its strategy, its field and its currency for an id, which is what an alert names."""
    rows = []
    for statement in summary.statement:
        balances = statement.source_balance, statement.target_balance
        for role, side, balance in zip(Role, config.reconciliation(summary.name).sides, balances, strict=True):
            names = side.strategy, config.strategy(side.strategy).balance, statement.currency
            rows.append((_BALANCE, role.value, " ".join(filter(None, names)), balance, statement.currency))
    return whole(
        pl.DataFrame(rows, dict.fromkeys(("kind", "side", "id", "amount", "currency"), pl.String), orient="row")
    )


def _signature(snapshot: Snapshot, rows: pl.DataFrame, span: Span) -> Signature:
    bridge = public_json(snapshot.summary.bridge).decode()
    hashes = rows.sort("is_source", "hash").select("is_source", "hash").write_csv()
    return Signature(*span, hashlib.sha256(f"{span.start} {span.end} {hashes} {bridge}".encode()).hexdigest(), bridge)


def _asked(
    context: Context, request: Sign, span: Span, summaries: list[Summary], decided: list[tuple[Decision, pl.DataFrame]]
) -> approvals.Asked:
    names = [each.name for each in summaries]
    lines = []
    for summary in summaries:
        totals = joined(f"{it.source} → {it.target} {it.currency or ''}".rstrip() for it in summary.bridge)
        lines.append(Approving.of_signing(summary.name, summary.matched, summary.accepted, totals))
        lines += [joined([f"  {it.actor}:", it.what, it.reason], "  ") for it in summary.acceptances]
    accepted = [[each.id for each in summary.acceptances] for summary in summaries]
    facts = digest([each.signature and each.signature.digest for each, _ in decided], accepted)
    what = Approving.to_sign(joined(names), show_span(span, context.config.zone, "%Y-%m-%d"), request.reason)
    return approvals.Asked(Action.SIGN_OFF, " ".join(names), Sign(names, (*span,), request.reason), facts, what, lines)


def _decision(context: Context, name: str, signature: Signature, reason: str) -> Decision:
    period = verbatim(show_span(Span(signature.start, signature.end), context.config.zone, "%Y-%m-%d"))
    decision = decisions.new_decision(context, name, Action.SIGN_OFF, period, reason)
    decision.signature = signature
    decision.settings = settings_digest(context.config, name)
    return decision


def changed_since_signing(context: Context) -> list[Signed]:
    return [each for each in looked_at_again(context, context.config.settings.reconciliations) if each.changed]


def looked_at_again(context: Context, names: Iterable[str]) -> list[Signed]:
    """The signatures, brought up to date. A range is judged again only if a row near it, or its grounds, changed."""
    with context.turns.signatures:
        with context.database.read() as cursor:
            signed = [each for name in names for each in signatures_of(cursor, context.config, name)]
        for each in signed:
            _look_again(context, each)
    return signed


def _look_again(context: Context, signed: Signed) -> None:
    with context.database.read() as cursor:
        through = _readable_through(cursor, context.config, signed)
        grounds = _grounds(cursor, context.config, has_changed=bool(signed.changed))
    if through is None:
        return
    has_new_grounds = signed.grounds not in (None, grounds)
    if not signed.in_journal:
        _move_to_journal(context, signed)
    elif through <= signed.through and signed.grounds == grounds:
        return
    if signed.changed or has_new_grounds or _is_touched(context, signed):
        keys = _changed_keys(context, signed)
        signed.changed = len(keys)
        signed.changed_keys = keys.head(_MOST_KEYS).to_list()
    with context.database.write() as cursor:
        changes = {"through": through, "changed": signed.changed, "changed_keys": signed.changed_keys}
        cursor.update("sign_off_log", {"id": signed.id}, grounds=grounds, **changes)


def _grounds(cursor: Cursor, config: Config, *, has_changed: bool) -> str:
    """What can turn a verdict while its rows stay the same. Only an undoing can end a pass; any word may restore it."""
    mappings = {table: dict(codes) for table, codes in config.mappings.items()}
    return digest(mappings, cursor.number("sign_offs.last_decision", of_any_kind=has_changed))


def _readable_through(cursor: Cursor, config: Config, signed: Signed) -> int | None:
    """The sides' last change. None while they are being restaged, or a new database hasn't yet read the range."""
    revisions = []
    for side in config.reconciliation(signed.reconciliation).sides:
        state = load_state(cursor, config, side.strategy)
        is_unread = not signed.through and state.coverage.proven_until(signed.span) < signed.end
        if is_unread or state.staging != staging_of(config, side.strategy):
            return None
        revisions.append(state.revision)
    return max(revisions)


def _is_touched(context: Context, signed: Signed) -> bool:
    config = context.config
    pair = config.reconciliation(signed.reconciliation)
    # A `sum` rule may make a mismatch with a row outside the range, whole days away. A balance rests on all before it.
    sums = [rule for rule in pair.match if rule.sum]
    reach = max((FOREVER if rule.within is None else rule.within + DAY for rule in sums), default=0)
    start = 0 if has_statement(config, signed.reconciliation) else signed.start - reach
    values = {"id": signed.id, "since": signed.through, "start": start, "end": signed.end + reach}
    with context.database.read() as cursor:
        return not signed.through or any(
            cursor.number("sign_offs.touched", strategy=side.strategy, key=key_column(config, side), **values)
            for side in pair.sides
        )


def _changed_keys(context: Context, signed: Signed) -> pl.Series:
    config = context.config
    name = signed.reconciliation
    result = examine(context, name, Scope(signed.start, signed.end, watches_signature=True), lists_rows=True).result
    assert result.rows is not None
    with context.database.read() as cursor:
        decided = cursor.frame("decisions.rows", id=signed.id)
        then = decided.filter(pl.col("kind") != _BALANCE)
        now = _as_signed(result.rows)
        gone = _without(then, now, ["side", "hash"])
        come = _without(now, then, ["side", "hash"])
        taken_back = cursor.frame("sign_offs.taken_back", id=signed.id)
        touched = pl.concat([gone.select(_LABEL), come.select(_LABEL), taken_back])
        items = with_standing(cursor, config, name, result.items, settings_digest(config, name), signed.end)
        as_read_now = _under_current_settings(cursor, context, name, gone)

    is_dated_inside = pl.col("time").is_between(*signed.span, "left")
    inside = is_dated_inside & pl.col("side").is_in(_sides_with_booking_dates(config, name))
    watched = {"inside": inside.fill_null(False), "known_as": _KNOWN_AS}
    gone, come, as_read_now = (each.with_columns(**watched) for each in (gone, come, as_read_now))

    # A row is as it was if it has the values that were signed, or those that today's settings give the signed row.
    gone, come = _without(gone, come, _WATCHED), _without(come, gone, _WATCHED)
    as_read_now = as_read_now.join(gone, on=["side", "hash"], how="semi")
    alike = as_read_now.join(_without(as_read_now, come, _WATCHED), on=["side", "hash"], how="anti")
    gone = gone.join(alike, on=["side", "hash"], how="anti")
    come = _without(come, alike, _WATCHED)

    is_open = IS_FINDING & pl.col("acceptance").is_null() & ~pl.col("cause").is_in(GAP_CAUSES)
    is_of_the_range = pl.col("time").is_not_null() | pl.col("key").is_in(then["key"].implode())
    findings = items.filter(is_open, is_of_the_range).select(label="key")
    changes = [gone.filter("in_scope").select(_LABEL), come.filter("in_scope", is_dated_inside).select(_LABEL)]
    if signed.settings != settings_digest(config, name):  # a new setting makes findings of rows that haven't changed
        findings = findings.join(touched, on="label", how="semi")
    keys = pl.concat([*changes, findings])["label"].unique().sort()
    return keys if len(keys) else _restated(context, signed, decided.filter(kind=_BALANCE))


def _sides_with_booking_dates(config: Config, name: str) -> list[str]:
    """The `time` of any other side is what its windows filter on, which is often that of a row's last change."""
    strategies = {role: side.strategy for role, side in zip(Role, config.reconciliation(name).sides, strict=True)}
    return [
        role.value
        for role, each in strategies.items()
        if config.strategy(each).balance or (config.strategy(each).file and not config.is_stamped(each))
    ]


def _restated(context: Context, signed: Signed, balances: pl.DataFrame) -> pl.Series:
    """The ids of the signed balances that are no longer so."""
    config = context.config
    if balances.is_empty() or not has_statement(config, signed.reconciliation):
        return balances["id"].clear()
    sides = zip(Role, config.reconciliation(signed.reconciliation).sides, strict=True)
    with context.database.read() as cursor:
        now = {role.value: account_of(cursor, config, side, signed.end).balances for role, side in sides}
    then = balances.select("side", "currency", "amount").iter_rows()
    return balances["id"].filter([now[side].get(currency, 0) != amount for side, currency, amount in then])


def _without(rows: pl.DataFrame, others: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """`rows` less `others`, counting copies: each of the others takes away one row that is like it."""
    copy = pl.int_range(pl.len()).over(columns).alias("copy")
    rows = rows.with_columns(copy)
    others = others.with_columns(copy)
    return rows.join(others, on=[*columns, "copy"], how="anti", nulls_equal=True).drop("copy")


def _under_current_settings(cursor: Cursor, context: Context, name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Signed rows that have been replaced since, as far as their versions are still kept."""
    now = context.clock.now()
    terms = terms_of(cursor, context.config, name, now, rows["hash"])
    found: list[pl.DataFrame] = []
    for side in terms.sides:
        earlier = StoredRows(cursor, context.config, side.name, now, earlier=True, among=rows["hash"])
        batches = (normalised(keyed(batch, side), side, terms) for batch in earlier(terms.cells(side)))
        found += map(_as_signed, batches)
    return pl.concat(found).unique(["side", "hash"])


def _move_to_journal(context: Context, signed: Signed) -> None:
    """Format 2 kept no more than digests of the rows. They are taken again, as they were when it last looked."""
    scope = Scope(signed.start, signed.end, through=signed.through, watches_signature=True)
    rows = examine(context, signed.reconciliation, scope, lists_rows=True).result.rows
    assert rows is not None
    # Those that had changed by then match no row, and so stay changed until the range is signed again.
    changed = pl.DataFrame({"key": signed.changed_keys}, {"key": pl.String}).with_columns(is_source=True, in_scope=True)
    signature = Signature(signed.start, signed.end, signed.digest, signed.bridge)
    decision = _decision(replace(context, actor=signed.actor), signed.reconciliation, signature, signed.reason)
    decision.made_at = signed.made_at
    with context.database.write() as cursor:
        decided = pl.concat([_as_signed(rows), _as_signed(changed).head(len(changed))])
        signed.id = decisions.record(cursor, context, decision, decided, audited=False)
