"""One run's findings, held as a frame: chosen, sorted, grouped and shown."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from string import Formatter

import polars as pl
from msgspec.structs import replace

from qsync_tui.api.kinds import Likeness
from qsync_tui.api.protocol import decode
from qsync_tui.api.reconciliation_calls import Choice, Finding, Money, Tier
from qsync_tui.reconcile import filters
from qsync_tui.reconcile.numbers import as_money, size_of
from qsync_tui.reconcile.verdict import money_in
from qsync_tui.wording.messages import Language, Message, sentence_of
from qsync_tui.wording.sentences.finding_sentences import Near

_ADDED = {"is_new": pl.lit(False), "first_seen": pl.lit(None, pl.Int64)}
_ADDED |= dict.fromkeys(("owner", "note"), pl.lit(None, pl.String))
_SIZE = size_of(pl.col("amount"))
_FEW_VALUES = 50_000
_ORDERS = {"amount": -_SIZE, "age": pl.coalesce("time", "first_seen"), "day": pl.col("time")}


def _no_fields(items: pl.DataFrame, name: str) -> pl.Series:
    return pl.repeat(None, len(items), dtype=pl.String, eager=True)


def _sortable(values: pl.Series) -> pl.Series:
    """Numbers as numbers, so that 9 comes before 10. Text with few values sorts much faster by their ranks."""
    numbers = values.cast(pl.Float64, strict=False)
    if numbers.null_count() == values.null_count():
        return numbers
    if values.to_frame().select(pl.first().approx_n_unique()).item() > _FEW_VALUES:
        return values
    return values.cast(pl.Enum(values.unique().drop_nulls().sort())).to_physical()


def _named_in(choice: Choice) -> Iterator[pl.Expr]:
    if choice.keys is not None:
        is_listed = pl.col("keys").list.eval(pl.element().is_in(choice.keys)).list.any()
        yield pl.col("key").is_in(choice.keys) | is_listed
    if choice.ids is not None:
        ids = pl.Series(choice.ids, dtype=pl.String).cast(pl.UInt64, strict=False)
        yield pl.col("id").is_in(ids.implode())


@dataclass
class FindingList:
    items: pl.DataFrame  # the findings, largest first, then the bridge's other lines
    zone: tzinfo
    read_field: Callable[[pl.DataFrame, str], pl.Series] = _no_fields
    fields: dict[str, pl.Series] = field(default_factory=dict)  # those that have been read
    _last: tuple[object, pl.Series] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        lacking = {name: value for name, value in _ADDED.items() if name not in self.items}
        self.items = self.items.with_columns(**lacking, position=pl.int_range(pl.len(), dtype=pl.get_index_type()))

    def with_fields(self, names: Sequence[str]) -> pl.DataFrame:
        with self._lock:
            self.fields |= {name: self.read_field(self.items, name) for name in names if name not in self.fields}
        return self.items.with_columns(self.fields[name].alias(f"field:{name}") for name in set(names))

    def places(self, choice: Choice, now: int, sort: str = "amount") -> pl.Series:
        """Of the chosen ones, open ones first. `sort` names a column or a field, after a `-` to reverse it."""
        last, asked = self._last, (choice, sort, now if "age" in choice.filter or "-" in choice.filter else 0)
        if last and last[0] == asked:
            return last[1]
        terms, by = filters.parse(choice.filter), filters.Term(sort.removeprefix("-"), ":", "")
        conditions = [filters.Conditions(self.zone, now, choice.new_since).of(terms), *_named_in(choice)]
        rows = self.with_fields([term.field for term in (*terms, by) if term.field])
        order = _sortable(self.fields[by.field]) if by.field else _ORDERS.get(by.name, pl.col(by.name))
        chosen = rows.lazy().with_columns(order=order).filter(conditions)
        if sort != "amount":  # by position too, which is faster than a stable sort
            chosen = chosen.sort("order", "position", descending=[sort.startswith("-"), False], nulls_last=True)
        found = chosen.select("position", "acceptance").collect()
        places = pl.concat(
            found.filter(each)["position"]
            for each in (pl.col("acceptance").is_null(), pl.col("acceptance").is_not_null())
        )
        self._last = asked, places
        return places

    def chosen(self, choice: Choice, now: int, fields: Sequence[str] = ()) -> pl.DataFrame:
        rows, places = self.with_fields(fields), self.places(choice, now)
        is_a_run = places.equals(rows["position"].head(len(places)))  # as all the findings are, which needs no copy
        return rows.head(len(places)) if is_a_run else rows[places]

    def money(self, places: pl.Series) -> list[Money]:
        return money_in(self.items.select("currency", "amount")[places])

    def findings(self, places: pl.Series, fields: Sequence[str] = ()) -> list[Finding]:
        rows = self.with_fields(fields)[places]
        said = (
            detail_of(*row)
            for row in rows.select("said", "value0", "value1", "value2", "near", "near_value").iter_rows()
        )
        values = pl.concat_list(f"field:{name}" for name in fields) if fields else pl.lit([], pl.List(pl.String))
        lines = rows.select(
            pl.struct(*public_columns(self.zone), detail=pl.lit(""), fields=values).struct.json_encode()
        ).to_series()
        return [replace(decode(line, Finding), detail=detail) for line, detail in zip(lines, said, strict=True)]

    def tiers(self, choice: Choice, now: int, by: str, most: int = 1000) -> list[Tier]:
        """The chosen findings by the values of a column or a field, largest first."""
        term = filters.Term(by, ":", "")
        day = local_time(pl.col("time"), self.zone).dt.date()
        value = day if by in ("day", "time", "age") else pl.col(f"field:{term.field}" if term.field else by)
        rows = self.with_fields([term.field] if term.field else []).select(
            "currency", "amount", "acceptance", value=value
        )
        is_open = pl.col("acceptance").is_null()
        amount = pl.when(is_open).then("amount")
        is_chosen = pl.repeat(False, len(rows), eager=True).scatter(self.places(choice, now).sort(), True)
        sums = (
            rows.lazy()
            .filter(is_chosen)
            .group_by("value", "currency")
            .agg(
                findings=pl.len(),
                accepted=(~is_open).sum(),
                weight=pl.when(is_open).then(_SIZE).sum(),
                amount=amount.sum(),
                valued=amount.count(),
            )
            .with_columns(amount=pl.when(pl.col("valued") > 0).then("amount"))
            .collect()
        )
        money = pl.struct("currency", as_money(pl.col("amount"))).filter(pl.col("amount").is_not_null())
        found = sums.sort("currency").group_by("value").agg(pl.col("findings", "accepted", "weight").sum(), money=money)
        found = found.top_k(most, by=["weight", "findings"]).sort(
            "weight", "findings", "value", descending=[True, True, False]
        )
        lines = found.with_columns(pl.col("value").cast(pl.String)).to_struct().struct.json_encode()
        return [decode(line, Tier) for line in lines]


def detail_of(
    said: str, value0: str | None, value1: str | None, value2: str | None, near: str | None, near_value: str | None
) -> Message:
    detail = Message(said, (value0 or "", value1 or "", value2 or ""))
    return Near.beside(detail, Message(near, (near_value or "",))) if near else detail


def details(items: pl.DataFrame, language: Language) -> pl.Expr:
    """As `detail_of`, for a whole column."""

    def filled(pattern: str, values: Sequence[pl.Expr]) -> pl.Expr:
        parts = Formatter().parse(pattern)
        return pl.concat_str(
            each
            for text, name, *_ in parts
            for each in (pl.lit(text), *([values[int(name)].fill_null("")] if name else []))
        )

    def drawn(column: str, *values: str) -> pl.Expr:
        sentences = filter(None, map(sentence_of, items[column].unique().drop_nulls()))
        texts = (
            pl.when(pl.col(column) == each.code).then(filled(each.pattern(language), [*map(pl.col, values)]))
            for each in sentences
        )
        return pl.coalesce(*texts, column)

    detail = drawn("said", "value0", "value1", "value2")
    if not items["near"].count():
        return detail
    return (
        pl.when(pl.col("near").is_null())
        .then(detail)
        .otherwise(filled(Near.beside.pattern(language), [detail, drawn("near", "near_value")]))
    )


def local_time(instant: pl.Expr, zone: tzinfo) -> pl.Expr:
    return instant.cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(str(zone))


def public_columns(zone: tzinfo) -> list[pl.Expr]:
    """A finding's fields in JSON, but for its `detail`."""

    def iso(instant: pl.Expr) -> pl.Expr:
        return local_time(instant, zone).dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z")

    part = pl.element().struct.field
    member = pl.struct(part("action", "side", "id", "key"), iso(part("time")), part("amount", "values"))
    return [
        pl.col("id").cast(pl.String),
        pl.col("kind", "key"),
        pl.coalesce("keys", pl.concat_list("key").list.drop_nulls()),
        pl.col("cause"),
        as_money(pl.col("amount")),
        pl.col("currency"),
        iso(pl.col("time")),
        pl.col("acceptance").is_not_null().alias("accepted"),
        pl.col("acceptance").alias("acceptance_id"),
        pl.col("is_new"),
        iso(pl.col("first_seen")),
        pl.col("owner", "note"),
        pl.col("candidates").fill_null([]),
        pl.col("near").eq_missing(Likeness.ADD_UP.value).alias("candidates_add_up"),
        pl.col("members").list.eval(member).fill_null([]).alias("rows"),
    ]
