"""Proof and acceptances that formats 1 and 2 filed under digests of their own, moved to today's."""

import hashlib
from collections.abc import Iterator
from decimal import Decimal, localcontext
from typing import Any

import polars as pl
from jinja2.nodes import Node

from qsync_tui.api.kinds import Action, Cause, Kind, Role
from qsync_tui.api.protocol import encode
from qsync_tui.basics.digests import digest
from qsync_tui.config import templates
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Comparison
from qsync_tui.connectors.files.saving import saved_as
from qsync_tui.context import Context
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.amounts import read_number
from qsync_tui.grammars.field_paths import dig
from qsync_tui.journal.decisions import new_decision
from qsync_tui.pull.stage.row_reader import keys_in
from qsync_tui.pull.state import load_state, part_number, scope_of, what_is_asked
from qsync_tui.reconcile.bridge import EXACT
from qsync_tui.reconcile.pipeline import Result
from qsync_tui.reconcile.stored.acceptances import keep_accepted
from qsync_tui.reconcile.stored.sides import documents
from qsync_tui.reconcile.stored.snapshots import AcceptanceLine
from qsync_tui.store.cursor import Cursor

_Entries = dict[tuple[str, int], tuple[Any, ...]]  # what format 1 took of each row, by its side and hash
_FORMAT = 3
_CAUSES = [True, *(cause.value for cause in Cause)]  # a missing row's cause was left out


def _scope_in_format_1(config: Config, name: str) -> str:
    strategy = config.strategy(name)
    asked = [
        (each.method, each.tree)
        for each in (strategy.request, strategy.deletions and strategy.deletions.request)
        if each
    ]
    url = strategy.connection and config.settings.connections[strategy.connection].url
    source = (url, strategy.file, strategy.sheet, strategy.response.rows, strategy.parts, config.zone_of(name).key)
    return digest(asked, source, strategy.key, strategy.deleted_when, config.lacks_own_id(name))


def _meaning_in_format_2(tree: Any) -> Any:
    if isinstance(tree, dict):
        return {name: _meaning_in_format_2(item) for name, item in tree.items()}
    if isinstance(tree, list):
        return [_meaning_in_format_2(item) for item in tree]
    return _spelled_out(templates.parsed(tree)) if isinstance(tree, str) and "{" in tree else tree


def _spelled_out(part: object) -> str:
    """A parsed template as format 2 wrote it, such as `Output(nodes=[Name(name='PAGE', ctx='load')])`."""
    if isinstance(part, Node):
        fields = ", ".join(f"{name}={_spelled_out(value)}" for name, value in part.iter_fields())
        return f"{type(part).__name__}({fields})"
    if isinstance(part, list):
        return f"[{', '.join(map(_spelled_out, part))}]"
    return repr(part)


def _scope_in_format_2(config: Config, name: str) -> str:
    return digest(*what_is_asked(config, name, _meaning_in_format_2, config.strategy(name).parts))


def move_proof(context: Context) -> None:
    """A strategy is known by its old scope, since it may have been renamed as well."""
    config = context.config
    with context.database.read() as cursor:
        stored = cursor.frame("ledger.scopes").filter(pl.col("format") < _FORMAT).rows()
    for stored_name, scope, version in stored:
        scope_then = _scope_in_format_1 if version == 1 else _scope_in_format_2
        same = [name for name in config.settings.strategies if scope_then(config, name) == scope]
        if same:
            _move_proof(context, stored_name, stored_name if stored_name in same else same[0], scope, version)


def _move_proof(context: Context, stored_name: str, name: str, scope: str, version: int) -> None:
    config = context.config
    strategy = context.config.strategy(name)
    parts = {"parts": [*map(part_number, strategy.parts)], "by_values": strategy.parts != [{}]}
    with context.database.write() as cursor:
        cursor.run("ledger.move_scope", strategy=stored_name, old=scope, new=scope_of(config, name), **parts)
        if version == 1 and strategy.file and config.resolve(strategy.file).is_file():
            saved = saved_as(config.resolve(strategy.file))
            if saved.at <= load_state(cursor, config, name).coverage.frontier:
                cursor.update("strategy_state", {"strategy": name}, saved=encode(saved).decode())


def move_acceptances(cursor: Cursor, context: Context, result: Result, settings: str) -> None:
    """Those that a run over all of the time doesn't find have ended with their findings."""
    config = context.config
    name = result.summary.name
    if not (accepted := dict(cursor.frame("decisions.in_format_1", name=name).iter_rows())):
        return
    findings = result.findings
    entries = _entries_of(cursor, config, result)
    moved: dict[int, int] = {}
    for index, finding in enumerate(findings.iter_rows(named=True)):
        for facts in accepted.keys() & _digests_of(finding, entries):
            moved[index] = facts
    for acceptance in sorted({accepted[facts] for facts in moved.values()}):
        original = cursor.one(AcceptanceLine, "decisions.listed", ids=[acceptance])
        decision = new_decision(context, name, Action.ACCEPT, original.said, original.reason)
        decision.actor = original.actor
        decision.made_at = original.made_at
        decision.settings = settings
        covered = findings[[index for index, facts in moved.items() if accepted[facts] == acceptance]]
        keep_accepted(cursor, context, decision, covered, audited=False)
    cursor.run(
        "decisions.moved_from_format_1",
        name=name,
        all=not (result.summary.ranged or result.doubts),
        facts=[*moved.values()],
    )


def _entries_of(cursor: Cursor, config: Config, result: Result) -> _Entries:
    findings = result.findings
    listed = findings["members"].explode().struct.field("hash")
    entries = {}
    for side in result.terms.sides:
        for row in documents(cursor, side.name, pl.concat([findings[f"{side.role}_hash"], listed])).values():
            entries[side.role.value, row.hash] = _entry(config, result.summary.name, side.role, row.id, row.document)
    return entries


def _digests_of(finding: dict[str, Any], all_entries: _Entries) -> Iterator[int]:
    """All that format 1 may have known the finding by."""
    places = [(each["side"], each["hash"]) for each in finding["members"] or ()]
    places = places or [(role.value, finding[f"{role}_hash"]) for role in Role]
    entries = [all_entries[each] for each in places if each in all_entries]
    return _digests(finding["kind"], *_name_of(finding, entries), entries)


def _name_of(finding: dict[str, Any], entries: list[tuple[Any, ...]]) -> tuple[str | None, object]:
    """Its key, and what told it from others with that key."""
    if finding["kind"] == Kind.NO_KEY:
        _, _, id, _ = entries[0]
        return None, id or finding["source_hash"] or finding["target_hash"]
    return finding["key"], finding["side"] if finding["kind"] == Kind.DUPLICATE else ""


def _digests(kind: str, key: str | None, also: object, entries: list[tuple[Any, ...]]) -> Iterator[int]:
    """One for each cause, since some are now told apart more finely. A mismatch had only one row of each side."""
    pairs = [[ours, theirs] for ours in entries[:20] for theirs in entries[-20:] if ours[0] < theirs[0]]
    for rows in pairs if kind == Kind.MISMATCH else [entries]:
        for cause in _CAUSES:
            yield int.from_bytes(
                hashlib.blake2b(
                    repr((kind, key, cause, also, sorted(map(repr, rows)))).encode(), digest_size=8
                ).digest()
            )


def _entry(config: Config, name: str, role: Role, id: str | None, text: str) -> tuple[Any, ...]:
    pair = config.reconciliation(name)
    document = exact_json.loads(text)
    is_source = role is Role.SOURCE
    [key] = keys_in([document], pair.sides[not is_source].key)
    return role.value, key, id, tuple(_value(rule, dig(document, rule.of(is_source))) for rule in pair.compare)


def _value(rule: Comparison, value: Any) -> str | None:
    if rule.kind == "count" and isinstance(value, list | None):
        return str(len(value or ()))
    if rule.kind == "sum" and isinstance(value, list | None) and (total := _sum(value or [])):
        return total
    return exact_json.text_of(value) or None


def _sum(items: list[Any]) -> str | None:
    numbers = [read_number(exact_json.text_of(item) or "") for item in items if item not in (None, "")]
    if None in numbers:
        return None
    with localcontext(EXACT):
        return f"{sum(filter(None, numbers), Decimal(0)):f}"
