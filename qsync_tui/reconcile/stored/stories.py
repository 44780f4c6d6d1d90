"""One key's whole story: where its rows came from, how they compare, and what became of it."""

from typing import NamedTuple

import polars as pl
from msgspec import Struct

from qsync_tui.api import story_calls as api
from qsync_tui.api.kinds import FINDINGS, Event, Kind, Role
from qsync_tui.api.reconciliation_calls import Acceptance, Finding, Member
from qsync_tui.api.story_calls import KeyState
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import local, moment, show_span
from qsync_tui.reconcile.finding_list import FindingList
from qsync_tui.reconcile.stored.field_comparison import IN_PARTS, compared_fields, side_by_side
from qsync_tui.reconcile.stored.hand_pairs import hand_pairs, pairs_of_key
from qsync_tui.reconcile.stored.judgement import basis_of, settings_digest
from qsync_tui.reconcile.stored.mapped_fields import mapped_values_of
from qsync_tui.reconcile.stored.search import Hit, key_hash
from qsync_tui.reconcile.stored.sides import key_column, terms_of
from qsync_tui.reconcile.stored.snapshots import Snapshot, acceptances, items_of, standing, with_notes
from qsync_tui.reconcile.stored.trails import QUICKLY_JUDGED
from qsync_tui.reconcile.terms import Terms
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message

_MOST_ROWS = 20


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


class _SideRows(NamedTuple):
    versions: list[_Version]
    left_out: int

    @property
    def live(self) -> list[_Version]:
        return [row for row in self.versions if row.current and not row.deleted]


class Outdated(Exception):
    """The findings that are kept can't answer for this key."""


def story_of(context: Context, hit: Hit, snapshot: Snapshot | None, *, must_be_current: bool) -> api.Story:
    """With no `snapshot`, from the standing one."""
    with context.database.read() as cursor:
        if not hit.reconciliation:
            rows = _versions(cursor, hit.strategy, "key", [hit.key], [hit.hash])
            side = api.SideRows(None, hit.strategy, _shown(context.config, rows.versions))
            return api.Story(key=hit.key, name=hit.strategy, state=KeyState.STAGED, sides=[side])
        snapshot = snapshot or standing(cursor, hit.reconciliation)
        if not snapshot:
            raise Outdated
        teller = _Teller(cursor, context, hit, hit.reconciliation, snapshot)
        if must_be_current and teller.is_stale and not teller.still_holds():
            raise Outdated
        return teller.story()


class _Teller:
    """A key's lines in one run of a reconciliation, and the rows behind them."""

    def __init__(self, cursor: Cursor, context: Context, hit: Hit, name: str, snapshot: Snapshot) -> None:
        self._cursor = cursor
        self._context = context
        self._config = context.config
        self._name = name
        self._snapshot = snapshot
        self._pair = self._config.reconciliation(name)
        self.is_stale = snapshot.basis != basis_of(cursor, context, name)

        items = with_notes(cursor, name, items_of(cursor, snapshot, key=hit.key))
        self._lines = FindingList(items, self._config.zone).findings(pl.int_range(len(items), eager=True))
        self._key = _main_key(hit.key, self._lines)
        members = items["members"].explode().drop_nulls().struct.unnest()
        self._keys = list(dict.fromkeys([self._key, hit.key, *members["key"].drop_nulls().head(_MOST_ROWS)]))
        self._sides: list[_SideRows] = []
        for role, side in zip(Role, self._pair.sides, strict=True):
            hashes = [*items[f"{role}_hash"].drop_nulls(), *members.filter(side=role.value)["hash"].head(_MOST_ROWS)]
            if hit.key.startswith("#"):  # a row with neither key nor id
                hashes.append(hit.hash)
            self._sides.append(_versions(cursor, side.strategy, key_column(self._config, side), self._keys, hashes))

    def still_holds(self) -> bool:
        """Judging millions of rows again takes seconds, so it is spared where this key's own rows are as they were."""
        snapshot = self._snapshot
        if snapshot.summary.source.rows + snapshot.summary.target.rows <= QUICKLY_JUDGED:
            return False
        if snapshot.settings != settings_digest(self._config, self._name):
            return False
        unchanged = all(row.changed_by <= snapshot.through for side in self._sides for row in side.versions)
        return unchanged and not any(line.kind is Kind.PENDING for line in self._lines)

    def story(self) -> api.Story:
        hashes = pl.Series([row.hash for side in self._sides for row in side.live], dtype=pl.UInt64)
        terms = terms_of(self._cursor, self._config, self._name, self._context.clock.now(), hashes)
        compared = side_by_side(terms)
        findings = [line for line in self._lines if line.kind in FINDINGS]
        parts = self._parts() if terms.has_amounts else []
        return api.Story(
            key=self._key,
            name=self._name,
            state=_state(self._lines, compared, self._snapshot),
            as_of=self._snapshot.summary.as_of if self.is_stale else None,
            findings=findings,
            paired=[line for line in self._lines if line.kind not in FINDINGS],
            acceptances=self._acceptances(findings),
            paired_by=self._hand_pairs(),
            sides=self._side_rows(),
            parts=parts,
            fields=self._fields(compared, terms),
            mappings=self._mappings(),
            near=[] if parts else self._keys[1:],
            deliveries=self._writes(),
        )

    def _parts(self) -> list[Member]:
        """The rows that are added up, where the key is one of a group."""
        return next((line.rows for line in self._lines if len(line.keys) > 1 or line.cause in IN_PARTS), [])

    def _fields(self, compared: pl.DataFrame, terms: Terms) -> list[api.ComparedField]:
        """A group's amounts are shown as its parts, and not as a field."""
        fields = compared_fields(compared, terms, in_parts=any(line.cause in IN_PARTS for line in self._lines))
        if self._parts():
            return [each for each in fields if each.field != terms.source.amount]
        return fields

    def _acceptances(self, findings: list[Finding]) -> list[Acceptance]:
        return acceptances(self._cursor, self._config, {line.acceptance_id for line in findings if line.acceptance_id})

    def _hand_pairs(self) -> list[Acceptance]:
        pairs = pairs_of_key(hand_pairs(self._cursor, self._config, self._name), self._key)
        return acceptances(self._cursor, self._config, set(pairs["decision"]))

    def _side_rows(self) -> list[api.SideRows]:
        return [
            api.SideRows(role, side.strategy, _shown(self._config, rows.versions), rows.left_out)
            for role, side, rows in zip(Role, self._pair.sides, self._sides, strict=True)
        ]

    def _mappings(self) -> list[api.MappedValue]:
        if not (rows := self._sides[0].live):
            return []
        return mapped_values_of(self._config, self._pair.source.strategy, exact_json.loads(rows[0].document))

    def _writes(self) -> list[api.Write]:
        writes = self._cursor.rows(_Write, "journal.story", target=self._pair.target.strategy, key=self._key)
        zone = self._config.zone
        return [api.Write(it.delivery, it.step, it.steps, it.event, it.said, local(it.made_at, zone)) for it in writes]


def _main_key(sought: str, lines: list[Finding]) -> str:
    """What was sought may be a row's id. The story then goes by the key of that row's finding."""
    if any(sought in line.keys for line in lines):
        return sought
    return next((line.key for line in lines if line.key), sought)


def _state(lines: list[Finding], compared: pl.DataFrame, snapshot: Snapshot) -> KeyState:
    kinds = {line.kind for line in lines}
    if kinds & {*FINDINGS, Kind.PENDING}:
        return KeyState.FINDINGS if kinds & {*FINDINGS} else KeyState.PENDING
    in_range = pl.any_horizontal(
        pl.col("time", "time_t").is_between(*snapshot.summary.picked or (0, 0), "left").fill_null(True)
    )
    return KeyState.MATCHED if len(compared.filter("in_scope", "in_scope_t", in_range)) else KeyState.OUT_OF_SCOPE


def _versions(cursor: Cursor, strategy: str, column: str | None, keys: list[str], hashes: list[int]) -> _SideRows:
    needs_hashes = len(keys) > 1 or not column or keys[0].startswith("#")
    values = {
        "key": column,
        "keys": keys,
        "key_hashes": [*map(key_hash, keys)],
        "hashes": sorted({*hashes}) if needs_hashes else [],
    }
    found = cursor.frame("explain.rows_of_keys", strategy=strategy, **values)
    if found.is_empty() and hashes:  # a row with no key, which is known by its id
        found = cursor.frame("explain.rows_of_keys", strategy=strategy, **values | {"keys": [], "hashes": hashes})
    if found.is_empty():
        return _SideRows([], 0)
    ids = found["key_hash"].unique(maintain_order=True).head(_MOST_ROWS).to_list()
    rows = cursor.rows(_Version, "explain.versions", strategy=strategy, key_hashes=ids, most=3 * _MOST_ROWS)
    return _SideRows(rows, max(len(found) - sum(row.current for row in rows), 0))


def _shown(config: Config, rows: list[_Version]) -> list[api.Version]:
    """Each with what has changed since the version before it."""
    shown = []
    previous: dict[str | None, dict[str, str | None]] = {}
    for row in rows:
        fields = exact_json.leaves(exact_json.opened(exact_json.loads(row.data)))
        before = previous.get(row.key, fields)
        changes = [
            (path, before.get(path), fields.get(path))
            for path in before | fields
            if before.get(path) != fields.get(path)
        ]
        if not row.current:
            previous[row.key] = fields
        window = None
        if row.start_time is not None and row.end_time is not None:
            window = show_span(Span(row.start_time, row.end_time), config.zone)
        state = (row.key, moment(row.time, config.zone), row.deleted, row.absent, row.current, row.data)
        origin = (row.run, window, moment(row.staged, config.zone), row.read_pass, row.page)
        shown.append(api.Version(*state, *origin, changes))
    return shown
