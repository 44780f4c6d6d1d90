"""A reconciliation's settings and its staged rows, as the judge's terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from msgspec import Struct

from qsync_tui.api.kinds import Role
from qsync_tui.config import settings
from qsync_tui.config.model import Config
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.cells import Cell
from qsync_tui.grammars.field_paths import steps_of
from qsync_tui.grammars.times import FURTHEST_ZONES, PLAUSIBLY_AHEAD
from qsync_tui.pull.stage.row_reader import allowed
from qsync_tui.reconcile.date_habits import with_date_styles
from qsync_tui.reconcile.terms import Mapped, Match, Rule, Side, Terms
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.queries import pointer

_BATCH = 1_000_000


class Size(Struct):
    rows: int
    contested: int
    absent: int


class Document(Struct):
    hash: int
    id: str | None
    data: str  # as sent
    document: str  # as read
    place_start: int
    place_end: int
    absent: bool


def column_of(config: Config, strategy: str, cell: Cell) -> str | None:
    """The column of `versions` that holds it, if any does."""
    if cell in config.cells[strategy]:
        return f"cell{config.cells[strategy].index(cell)}"
    return "key" if [cell] == [*map(Cell, config.strategy(strategy).key)] else None


def key_column(config: Config, side: settings.Side) -> str | None:
    """The column of `versions` that holds the side's key."""
    if len(side.key) <= 1:
        return column_of(config, side.strategy, Cell(side.key[0])) if side.key else None
    keys = config.side_keys[side.strategy]
    return f"cell{len(config.cells[side.strategy]) + keys.index(side.key)}" if side.key in keys else "key"


def plausible_times(config: Config, strategy: str, now: int) -> dict[str, int]:
    return {"earliest": config.start_of(strategy) - FURTHEST_ZONES, "latest": now + PLAUSIBLY_AHEAD}


def documents(cursor: Cursor, strategy: str, hashes: pl.Series) -> dict[int, Document]:
    if not hashes.count():
        return {}
    cursor.register("among", hashes.drop_nulls().to_frame("hash"))
    return {row.hash: row for row in cursor.rows(Document, "sides.documents", strategy=strategy)}


def own_ids(cursor: Cursor, strategy: str, hashes: pl.Series) -> pl.Series:
    """In the order of `hashes`."""
    among = hashes.to_frame("hash")
    cursor.register("among", among.drop_nulls())
    return among.join(cursor.frame("sides.ids", strategy=strategy), on="hash", how="left", maintain_order="left")["id"]


def live_rows(cursor: Cursor, config: Config, side: settings.Side, keys: list[str]) -> dict[str, int]:
    """The hash of a live row of each key."""
    if not (keys and side.key):
        return {}
    cursor.register("among", pl.DataFrame({"key": keys}))
    return dict(cursor.frame("sides.of_keys", strategy=side.strategy, key=key_column(config, side)).iter_rows())


def field_values(cursor: Cursor, config: Config, strategy: str, field: str, hashes: pl.Series) -> pl.Series:
    """In the order of `hashes`."""
    among = hashes.to_frame("hash")
    cursor.register("among", among.drop_nulls())
    pointers = list(dict.fromkeys([pointer([field]), pointer(steps_of(field))]))
    found = cursor.frame(
        "sides.field", strategy=strategy, column=column_of(config, strategy, Cell(field)), pointers=pointers
    )
    return among.join(found.unique("hash"), on="hash", how="left", maintain_order="left")["value"].replace("", None)


@dataclass(frozen=True)
class StoredRows:
    cursor: Cursor
    config: Config
    strategy: str
    now: int
    earlier: bool = False
    among: pl.Series | None = None  # only the rows with these hashes
    through: int | None = None  # as they were once this window had been committed

    def __call__(self, cells: Mapping[str, Cell]) -> Iterator[pl.DataFrame]:
        columns = {name: column_of(self.config, self.strategy, cell) or "" for name, cell in cells.items()}
        if self.among is not None:
            self.cursor.register("among", self.among.to_frame("hash"))
        values = {"strategy": self.strategy, "columns": sorted({*columns.values()} - {"key"}), "earlier": self.earlier}
        values |= {
            "through": self.through,
            "among": self.among is not None,
            **plausible_times(self.config, self.strategy, self.now),
        }
        for batch in self.cursor.batches(_BATCH, "sides.rows", **values):
            wanted = {name: "id" if column == "key" else column for name, column in columns.items()}
            yield batch.select("id", "hash", "time", "deleted", "absent", "window_id", **wanted)

    def values_of(self, field: str, hashes: pl.Series) -> pl.Series:
        return field_values(self.cursor, self.config, self.strategy, field, hashes)

    def substances(self, hashes: pl.Series) -> pl.DataFrame:
        strategy = self.config.strategy(self.strategy)
        own = {strategy.path_of(field) for field in (*strategy.key, strategy.time or "")}
        found = documents(self.cursor, self.strategy, hashes)
        leaves = (exact_json.leaves(exact_json.opened(exact_json.loads(row.data))).items() for row in found.values())
        texts = [repr(sorted(leaf for leaf in each if leaf[0] not in own)) for each in leaves]
        return pl.DataFrame(
            {"hash": [*found], "substance": texts}, {"hash": pl.UInt64, "substance": pl.String}
        ).with_columns(pl.col("substance").hash())


def terms_of(
    cursor: Cursor, config: Config, name: str, now: int, among: pl.Series | None = None, through: int | None = None
) -> Terms:
    pair = config.reconciliation(name)
    amounts = pair.amounts if all(pair.amounts) else (None, None)
    source, target = (
        _side(role, side, amount, StoredRows(cursor, config, side.strategy, now, among=among, through=through))
        for role, side, amount in zip(Role, pair.sides, amounts, strict=True)
    )
    rules = [
        Rule(
            (rule.source, rule.target),
            rule.kind,
            rule.tolerance,
            config.mappings[rule.mapping] if rule.mapping else None,
        )
        for rule in pair.compare
        if rule is not pair.amount_rule
    ]
    terms = Terms(
        source,
        target,
        rules,
        tolerance=pair.amount_tolerance,
        many=[role for role in Role if pair.many in (role.value, "both")],
        matches=[*map(_match, pair.match)],
        zone=config.zone,
        totals_by=[(each.source, each.target) for each in pair.totals_by],
        skip_zero=pair.skip_zero,
        with_facts=True,
        memory=config.settings.memory_bytes // 2,
    )
    return terms if among is None else with_date_styles(terms, lambda: terms_of(cursor, config, name, now))


def _side(role: Role, side: settings.Side, amount: settings.Amount | None, rows: StoredRows) -> Side:
    cursor, config, strategy = rows.cursor, rows.config, side.strategy
    return Side(
        role,
        strategy,
        rows,
        size=cursor.one(Size, "sides.size", strategy=strategy).rows if rows.among is None else len(rows.among),
        key=side.key,
        key_separator=side.key_separator,
        amount=amount.name if amount else None,
        currency=side.currency,
        where={field: allowed(values) for field, values in side.where.items()},
        mapped=_mapped(cursor, config, strategy) if role is Role.SOURCE else (),
        earlier=StoredRows(cursor, config, strategy, rows.now, earlier=True),
        substances=rows.substances,
        values_of=rows.values_of,
        signed=_signed(amount),
        label=side.label,
        payments=config.strategy(strategy).payments,
        zone=config.zone_of(strategy),
    )


def _match(rule: settings.MatchRule) -> Match:
    same = [(each.source, each.target) for each in rule.same]
    return Match(same, rule.within, Role(rule.sum) if rule.sum else None, rule.fee, rule.reversal)


def _signed(amount: settings.Amount | None) -> dict[str, int]:
    if not amount or amount.signs == [1]:
        return {}
    return dict(zip(amount.fields, amount.signs, strict=True))


def _mapped(cursor: Cursor, config: Config, strategy: str) -> Sequence[Mapped]:
    return [
        Mapped(
            field,
            table,
            config.mappings[table],
            dict(cursor.frame("values.once_unmapped", strategy=strategy, field=field).iter_rows()),
        )
        for field, table in config.mapped_fields[strategy]
    ]


def _keys_of(config: Config, name: str) -> dict[str, str | None] | None:
    """Where each side's key lies, if both have one."""
    source, target = config.reconciliation(name).sides
    columns = {"source_key": key_column(config, source), "target_key": key_column(config, target)}
    return {"source": source.strategy, "target": target.strategy, **columns} if source.key and target.key else None


def common_keys(cursor: Cursor, config: Config, name: str) -> list[str]:
    """A few keys that are on both sides, exactly. With none, nothing shows that the key settings are right."""
    if not (keys := _keys_of(config, name)):
        return []
    latest = cursor.column(str, "sides.common_keys", **keys, latest=True)
    return latest or cursor.column(str, "sides.common_keys", **keys, latest=False)


def rows_move(cursor: Cursor, config: Config, name: str, reach: int) -> bool:
    """Whether the source seems to date its rows by their last change.

    Some row has a later time than it had, or is dated more than `reach` after its own document.
    """
    if cursor.number("records.moved_later", strategy=config.reconciliation(name).source.strategy):
        return True
    keys = _keys_of(config, name)
    return bool(keys and cursor.number("sides.booked_early", **keys, reach=reach))
