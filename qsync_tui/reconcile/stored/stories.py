"""One key's whole story: where its rows came from, how they compare, and what became of it."""

import asyncio
from typing import Any

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from qsync_tui.api import story_calls as api
from qsync_tui.api.kinds import FINDINGS, Cause, Event, Kind, Role
from qsync_tui.api.reconciliation_calls import Finding
from qsync_tui.api.story_calls import KeyState
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Side
from qsync_tui.connectors.call import CallFailed
from qsync_tui.context import Context
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.field_paths import dig
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import local, moment, show_span
from qsync_tui.pull.read.lookup import look_up
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.state import own_coverage
from qsync_tui.reconcile.compared_values import amounts_differ, keyed, normalised, rule_differs
from qsync_tui.reconcile.finding_list import FindingList
from qsync_tui.reconcile.stored.hand_pairs import hand_pairs, pairs_of_key
from qsync_tui.reconcile.stored.judgement import basis_of, settings_digest
from qsync_tui.reconcile.stored.reconciliation_run import refresh
from qsync_tui.reconcile.stored.search import Hit, key_hash, rows_called, search
from qsync_tui.reconcile.stored.sides import key_column, terms_of
from qsync_tui.reconcile.stored.snapshots import Snapshot, acceptances, items_of, standing, with_notes
from qsync_tui.reconcile.stored.trails import QUICKLY_JUDGED, trail_of
from qsync_tui.reconcile.terms import Terms
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.reconciliation_sentences import Check

_MOST_STORIES = 3
_MOST_ROWS = 20
_IN_PARTS = (Cause.SPLIT, Cause.BY_SUM, Cause.BY_LIST, Cause.BY_TOTAL)


class _Version(Struct):
    key: str | None
    time: int | None
    hash: int
    deleted: bool
    absent: bool
    current: bool
    data: str
    document: str
    changed_by: int
    run: int | None
    start_time: int | None
    end_time: int | None
    staged: int | None
    read_pass: int | None
    page: int | None


class _Write(Struct):
    delivery: str
    step: int
    steps: int
    event: Event
    said: Message | None
    made_at: int


class _Outdated(Exception):
    """The findings that are kept can't answer for this key."""


async def explain(context: Context, request: api.Explain) -> api.Explanation:
    config = context.config
    text = request.text
    if not text:
        raise UsageError(Check.needs_key())
    hits = await asyncio.to_thread(_hits, context, request)
    exact_hits = [hit for hit in hits if hit.key == text and not request.field]
    stories: dict[tuple[str, str], tuple[Hit, api.Story]] = {}
    for hit in exact_hits or (hits if len(hits) <= _MOST_STORIES else []):
        try:
            story = await asyncio.to_thread(_story, context, hit, None, request.ask_systems)
        except _Outdated:
            story = await asyncio.to_thread(
                _story, context, hit, await refresh(context, hit.reconciliation or ""), False
            )
        asked = (
            await _lookups(context, story.key, [side.strategy for side in story.sides]) if request.ask_systems else []
        )
        stories.setdefault((story.key, story.name), (hit, replace(story, lookups=asked)))
    told = await _with_trail(context, [*stories.values()])
    read = [] if hits else await asyncio.to_thread(_how_far, context)
    lookups = (
        await _lookups(context, text, [*config.settings.strategies])
        if request.ask_systems and not (hits or request.field)
        else []
    )
    return api.Explanation(
        text,
        [api.Match(hit.key, hit.reconciliation or hit.strategy) for hit in hits],
        told,
        read,
        lookups,
        told[0].trail if told else [],
    )


async def _with_trail(context: Context, stories: list[tuple[Hit, api.Story]]) -> list[api.Story]:
    """A story that is out of scope comes last, and the first has the trail."""
    stories = sorted(stories, key=lambda each: each[1].state is KeyState.OUT_OF_SCOPE)
    told = [story for _, story in stories]
    if not (stories and (name := stories[0][0].reconciliation)):
        return told

    def rows_of(side: Side) -> pl.Series:
        with context.database.read() as cursor:
            return pl.Series(
                [row.hash for row in rows_called(cursor, context.config, side, stories[0][0].key)], dtype=pl.UInt64
            )

    for side in context.config.reconciliation(name).sides:
        if len(hashes := await asyncio.to_thread(rows_of, side)):
            return [replace(told[0], trail=await trail_of(context, side.strategy, hashes)), *told[1:]]
    return told


def _hits(context: Context, request: api.Explain) -> list[Hit]:
    for name in context.config.settings.strategies:
        bring_up_to_date(context, name)
    with context.database.read() as cursor:
        hits = search(cursor, context.config, request.text, request.field)
    if request.within in context.config.settings.reconciliations:  # a key may stand only in another's list
        return [
            next(
                (hit for hit in hits if (hit.key, hit.reconciliation) == (request.text, request.within)),
                Hit(request.text, request.within, "", 0),
            )
        ]
    return (
        [hit for hit in hits if hit.key == request.text and hit.strategy == request.within][:1]
        if request.within
        else hits
    )


def _how_far(context: Context) -> list[api.Extent]:
    config = context.config
    with context.database.read() as cursor:
        coverages = {name: own_coverage(cursor, config, name) for name in config.settings.strategies}
    return [
        api.Extent(
            name,
            show_span(Span(it.origin, it.frontier), config.zone, "%Y-%m-%d") if it.stretches else None,
            [show_span(gap.span, config.zone) for gap in it.gaps],
        )
        for name, it in coverages.items()
    ]


def _story(context: Context, hit: Hit, snapshot: Snapshot | None, must_be_current: bool) -> api.Story:
    config = context.config
    name = hit.reconciliation
    with context.database.read() as cursor:
        if not name:
            rows, _ = _versions(cursor, hit.strategy, "key", [hit.key], [hit.hash])
            return api.Story(
                key=hit.key,
                name=hit.strategy,
                state=KeyState.STAGED,
                sides=[api.SideRows(None, hit.strategy, _shown(config, rows))],
            )
        if not (snapshot := snapshot or standing(cursor, name)):
            raise _Outdated
        pair = config.reconciliation(name)
        items = with_notes(cursor, name, items_of(cursor, snapshot, key=hit.key))
        lines = FindingList(items, config.zone).findings(pl.int_range(len(items), eager=True))
        key = (
            hit.key
            if any(hit.key in line.keys for line in lines)
            else next((line.key for line in lines if line.key), hit.key)
        )
        members = items["members"].explode().drop_nulls().struct.unnest()
        keys = list(dict.fromkeys([key, hit.key, *members["key"].drop_nulls().head(_MOST_ROWS)]))
        found = [
            _versions(
                cursor,
                side.strategy,
                key_column(config, side),
                keys,
                [*items[f"{role}_hash"].drop_nulls(), *members.filter(side=role.value)["hash"].head(_MOST_ROWS)]
                + [hit.hash] * hit.key.startswith("#"),
            )
            for role, side in zip(Role, pair.sides, strict=True)
        ]
        is_stale = snapshot.basis != basis_of(cursor, context, name)
        if (
            is_stale
            and must_be_current
            and not _still_holds(config, name, snapshot, lines, [row for rows, _ in found for row in rows])
        ):
            raise _Outdated
        live = [[row for row in rows if row.current and not row.deleted] for rows, _ in found]
        terms = terms_of(
            cursor,
            config,
            name,
            context.clock.now(),
            pl.Series([row.hash for rows in live for row in rows], dtype=pl.UInt64),
        )
        compared = side_by_side(terms)
        findings = [line for line in lines if line.kind in FINDINGS]
        parts = next((line.rows for line in lines if len(line.keys) > 1 or line.cause in _IN_PARTS), [])
        fields = compared_fields(compared, terms, in_parts=any(line.cause in _IN_PARTS for line in lines))
        writes = cursor.rows(_Write, "journal.story", target=pair.target.strategy, key=key)
        return api.Story(
            key=key,
            name=name,
            state=_state(lines, compared, snapshot),
            as_of=snapshot.summary.as_of if is_stale else None,
            findings=findings,
            paired=[line for line in lines if line.kind not in FINDINGS],
            acceptances=acceptances(cursor, config, {line.acceptance_id for line in findings if line.acceptance_id}),
            paired_by=acceptances(cursor, config, set(pairs_of_key(hand_pairs(cursor, config, name), key)["decision"])),
            sides=[
                api.SideRows(role, side.strategy, _shown(config, rows), more)
                for role, side, (rows, more) in zip(Role, pair.sides, found, strict=True)
            ],
            parts=parts if terms.has_amounts else [],
            fields=[each for each in fields if not (parts and each.field == terms.source.amount)],
            mappings=_mappings(terms, exact_json.loads(live[0][0].document)) if live[0] else [],
            near=[] if parts and terms.has_amounts else [each for each in keys if each != key],
            deliveries=[
                api.Write(it.delivery, it.step, it.steps, it.event, it.said, local(it.made_at, config.zone))
                for it in writes
            ],
        )


def _still_holds(config: Config, name: str, snapshot: Snapshot, lines: list[Finding], rows: list[_Version]) -> bool:
    """Judging millions of rows again takes seconds, so it is spared where this key's own rows are as they were."""
    is_large = snapshot.summary.source.rows + snapshot.summary.target.rows > QUICKLY_JUDGED
    unchanged = snapshot.settings == settings_digest(config, name) and all(
        row.changed_by <= snapshot.through for row in rows
    )
    return is_large and unchanged and not any(line.kind is Kind.PENDING for line in lines)


def _state(lines: list[Finding], compared: pl.DataFrame, snapshot: Snapshot) -> KeyState:
    kinds = {line.kind for line in lines}
    if kinds & {*FINDINGS, Kind.PENDING}:
        return KeyState.FINDINGS if kinds & {*FINDINGS} else KeyState.PENDING
    in_range = pl.any_horizontal(
        pl.col("time", "time_t").is_between(*snapshot.summary.picked or (0, 0), "left").fill_null(True)
    )
    return KeyState.MATCHED if len(compared.filter("in_scope", "in_scope_t", in_range)) else KeyState.OUT_OF_SCOPE


def _versions(
    cursor: Cursor, strategy: str, column: str | None, keys: list[str], hashes: list[int]
) -> tuple[list[_Version], int]:
    """And how many rows are left out."""
    values = {
        "key": column,
        "keys": keys,
        "key_hashes": [*map(key_hash, keys)],
        "hashes": sorted({*hashes}) if len(keys) > 1 or not column or keys[0].startswith("#") else [],
    }
    found = cursor.frame("explain.rows_of_keys", strategy=strategy, **values)
    if found.is_empty() and hashes:  # a row with no key, which is known by its id
        found = cursor.frame("explain.rows_of_keys", strategy=strategy, **values | {"keys": [], "hashes": hashes})
    ids = found["key_hash"].unique(maintain_order=True)
    rows = (
        cursor.rows(
            _Version,
            "explain.versions",
            strategy=strategy,
            key_hashes=ids.head(_MOST_ROWS).to_list(),
            most=3 * _MOST_ROWS,
        )
        if len(ids)
        else []
    )
    return rows, max(len(found) - sum(row.current for row in rows), 0)


def _shown(config: Config, rows: list[_Version]) -> list[api.Version]:
    shown = []
    previous = dict[str | None, dict[str, str | None]]()
    for row in rows:
        fields = exact_json.leaves(exact_json.opened(exact_json.loads(row.data)))
        before = previous.get(row.key, fields)
        changes = [
            (path, before.get(path), fields.get(path))
            for path in before | fields
            if before.get(path) != fields.get(path)
        ]
        previous |= {} if row.current else {row.key: fields}
        window = (
            None
            if row.start_time is None or row.end_time is None
            else show_span(Span(row.start_time, row.end_time), config.zone)
        )
        about = (row.run, window, moment(row.staged, config.zone), row.read_pass, row.page)
        shown.append(
            api.Version(
                row.key, moment(row.time, config.zone), row.deleted, row.absent, row.current, row.data, *about, changes
            )
        )
    return shown


def side_by_side(terms: Terms) -> pl.DataFrame:
    """The first source row beside each target row, by the judge's own rules."""
    source, target = (
        normalised(keyed(pl.concat(side.rows(terms.cells(side))), side), side, terms) for side in terms.sides
    )
    target = target.filter(pl.col("in_scope") | ~pl.col("in_scope").any())  # a fee beside the booking isn't compared
    return source.sort("time").head(1).join(target.sort("time").select(pl.all().name.suffix("_t")), how="cross")


def compared_fields(compared: pl.DataFrame, terms: Terms, *, in_parts: bool) -> list[api.ComparedField]:
    columns = list(zip(terms.compared, terms.shown_columns, strict=True))
    differ = [amounts_differ(terms)] * terms.has_amounts + [
        rule_differs(rule, index) for index, rule in enumerate(terms.rules)
    ]
    if terms.source.currency and terms.target.currency:
        columns.append(((terms.source.currency, terms.target.currency), "currency"))
        differ.append(pl.col("currency").ne_missing(pl.col("currency_t")))
    found = [
        (place, api.ComparedField(*fields, ours or None, theirs or None, id, differs and not in_parts))
        for (fields, column), verdict in zip(columns, differ, strict=True)
        for place, (ours, theirs, id, differs) in enumerate(
            compared.select(column, f"{column}_t", "id_t", verdict.alias("differs")).iter_rows()
        )
    ]
    return [field for _, field in sorted(found, key=lambda each: each[0])]


def _mappings(terms: Terms, document: Any) -> list[api.MappedValue]:
    return [
        api.MappedValue(each.field, each.table, value, each.codes.get(value))
        for each in terms.source.mapped
        for value in filter(None, dict.fromkeys(exact_json.leaves(dig(document, each.field)).values()))
    ]


async def _lookups(context: Context, key: str, strategies: list[str]) -> list[api.LookedUp]:
    """What each system that has a `lookup` says of the key right now."""
    answers = []
    for name in (each for each in strategies if context.config.strategy(each).lookup):
        try:
            answers.append(api.LookedUp(name, (await look_up(context.config, name, context.source(name), key)).rows))
        except (CallFailed, UsageError) as error:
            answers.append(api.LookedUp(name, [], error.said))
    return answers
