"""Pairing by exact key. Pairs that agree, and so move no line of the bridge, are counted and set aside.

source    target    left for a closer look
A 100     A 100     neither
B 100     B 90      both, as `twin`s: each side's twins come in one order, so nothing need pair them again
C 100     C 50 50   all three
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from threading import Event, Lock

import polars as pl

from qsync_tui.basics.frames import lean
from qsync_tui.reconcile.compared_values import differs, keyed, normalised
from qsync_tui.reconcile.date_habits import DateHabits
from qsync_tui.reconcile.pairing.buckets import Buckets
from qsync_tui.reconcile.tallies import Tally
from qsync_tui.reconcile.terms import Side, Terms

_BUCKET_ROWS, _MOST_BUCKETS = 260_000, 256
LISTED = ["is_source", "id", "key", "hash", "time", "amount", "currency", "in_scope"]
_AT_ONCE = min(pl.thread_pool_size() + 1, 4)  # buckets; each spends some of its time waiting for Python


def row_id(side: Side) -> pl.Expr:
    return pl.coalesce("id", side.id_prefix + (pl.col("hash") % 10**12).cast(pl.String)).alias("id")


class Books(ExitStack):
    """Both sides' rows, and their tallies."""

    def __init__(self, terms: Terms, scratch: Path | None) -> None:
        super().__init__()
        self.terms = terms
        self.tallies = [Tally(side, terms) for side in terms.sides]
        self.in_range: list[pl.DataFrame] = []  # every live row, where the terms ask for that
        self._counting = Lock()
        self._count = min(max(terms.source.size, terms.target.size) // _BUCKET_ROWS + 1, _MOST_BUCKETS)
        self._buckets = [
            self.enter_context(closing(Buckets(self._count, terms.memory // 3, scratch))) for _ in terms.sides
        ]

    def read(self) -> pl.DataFrame:
        """Returns the rows that need a closer look."""
        habits = DateHabits(self.terms)
        given_up = Event()
        with ThreadPoolExecutor(len(self.terms.sides)) as threads:
            each = threads.map if self.terms.read_at_once else map
            try:
                list(each(partial(self._deal, habits, given_up), self.tallies, self._buckets))
            finally:
                given_up.set()  # a refusal or Ctrl-C must not wait for the other side
        self.terms = habits.learnt()
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            return pl.concat(threads.map(self._left_of, range(self._count)))

    def _deal(self, habits: DateHabits, given_up: Event, tally: Tally, buckets: Buckets) -> None:
        side = tally.side
        for batch in side.rows(self.terms.cells(side)):
            if given_up.is_set():
                return
            tally.see(batch)
            habits.see(batch, side)
            buckets.add(keyed(batch, side))

    def _left_of(self, number: int) -> pl.DataFrame:
        sides = [
            normalised(buckets.get(number), side, self.terms)
            for side, buckets in zip(self.terms.sides, self._buckets, strict=True)
        ]
        with self._counting:
            for rows, tally in zip(sides, self.tallies, strict=True):
                tally.add(rows)
        if self.terms.lists_rows:
            live = [rows.filter("in_range", ~pl.col("deleted"), ~pl.col("absent")) for rows in sides]
            self.in_range.append(self._together(live)[LISTED])
        pairs = _lone_pairs(sides[0], sides[1], _settled(self.terms).fill_null(False))
        twins = pairs.filter(~pl.col("settled")).sort("place")
        left = [
            pl.concat(
                [rows[twins[place]].with_columns(twin=True), _without(rows, pairs[place]).with_columns(twin=False)]
            )
            for rows, place in zip(sides, ("place", "place_t"), strict=True)
        ]
        rows = self._together(left)
        if not rows["deleted"].any():
            return rows
        return rows.filter(~pl.col("deleted") | pl.col("key").is_in(pl.col("key").filter(~pl.col("deleted")).implode()))

    def _together(self, sides: list[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(
            (
                lean(rows.drop("key_hash")).with_columns(row_id(side))
                for rows, side in zip(sides, self.terms.sides, strict=True)
            ),
            how="diagonal",
        )

    def source_keys(self) -> Iterator[pl.Series]:
        """Of the rows that aren't deleted, a bucket at a time."""
        columns = ["key", "deleted"] if "deleted" in self.tallies[0].seen else ["key"]
        for number in range(self._count):
            rows = self._buckets[0].get(number, columns)
            yield rows.filter(~pl.col("deleted") if "deleted" in rows else True)["key"].drop_nulls()

    def keys_of_documents(self, ids: pl.Series) -> pl.Series:
        is_wanted = row_id(self.terms.target).is_in(ids.implode())
        found = (self._buckets[1].get(number).filter(is_wanted) for number in range(self._count))
        return pl.concat(rows["key"] for rows in found).drop_nulls()

    def with_keys(self, left: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
        """`left`, and the rows of these keys that had been set aside."""
        if keys.is_empty():
            return left
        wanted = keys.to_frame("key").join(left, on="key", how="anti")["key"]
        if wanted.is_empty():
            return left
        return pl.concat([left, self.rows_of(wanted).with_columns(twin=False)], how="diagonal")

    def rows_of(self, keys: pl.Series) -> pl.DataFrame:
        """Both sides' rows of these keys, of which there is at least one."""
        wanted = keys.unique().to_frame("key").with_columns(bucket=self._buckets[0].number_of_key())
        by_bucket = wanted.partition_by("bucket", as_dict=True).items()
        sides = []
        for side, buckets in zip(self.terms.sides, self._buckets, strict=True):
            rows = pl.concat(buckets.get(number).join(part, on="key", how="semi") for (number,), part in by_bucket)
            sides.append(normalised(rows, side, self.terms))
        return self._together(sides)


def _lone_pairs(source: pl.DataFrame, target: pl.DataFrame, is_settled: pl.Expr) -> pl.DataFrame:
    """The places of the two rows of each key that has one on each side, and whether they are `settled`.

    By gathering, since a join would write out every column that holds a single value.
    """
    places = _alone_together(source, target)
    wanted = {"key", "key_t", *is_settled.meta.root_names()}
    sides = (source, "place"), (target.rename(lambda name: f"{name}_t"), "place_t")
    ours, theirs = (rows[[name for name in rows.columns if name in wanted]][places[place]] for rows, place in sides)
    both = ours.hstack(theirs).hstack(places).lazy()
    pairs = both.select("place", "place_t", settled=is_settled, same_key=pl.col("key") == pl.col("key_t"))
    return pairs.collect(engine="in-memory").filter("same_key")


def _alone_together(source: pl.DataFrame, target: pl.DataFrame) -> pl.DataFrame:
    """The places of each source row and target row that have a hash to themselves.

    One sort shows both which rows pair and which keys repeat. Each row's place rides in the last bits of its hash, and
    two keys that then look alike only cost a closer look.
    """
    rows = pl.concat([source["key_hash", "deleted"], target["key_hash", "deleted"]])
    place_bits = (1 << len(rows).bit_length()) - 1
    marked = (rows["key_hash"] | place_bits) - place_bits + pl.int_range(len(rows), dtype=pl.UInt64, eager=True)
    marked = marked.filter(~rows["deleted"]).sort(multithreaded=False)  # the other cores have their own buckets
    places = (marked & place_bits).cast(pl.get_index_type())
    as_next = ((marked ^ marked.shift(-1)) <= place_bits).fill_null(False)
    is_first_of_two = as_next & ~as_next.shift(1, fill_value=False) & ~as_next.shift(-1, fill_value=False)
    twos = pl.DataFrame({"place": places, "place_t": places.shift(-1)}).filter(is_first_of_two)
    pairs = twos.filter((twos["place"] < len(source)) & (twos["place_t"] >= len(source)))
    return pairs.with_columns(pairs["place_t"] - len(source)).rechunk()


def _settled(terms: Terms) -> pl.Expr:
    def same(name: str) -> pl.Expr:
        return pl.col(name).eq_missing(pl.col(f"{name}_t"))

    totalled = (same(column) | pl.col(f"{column}_t").is_null() for column in map(terms.column_of, terms.totals_by))
    cancel_out = pl.all_horizontal(same("currency"), same("amount") if terms.has_amounts else True, *totalled)
    both_outside = ~pl.col("in_scope_t") | (not terms.target.where)
    agree = pl.when("in_scope").then(pl.col("in_scope_t") & ~differs(terms)).otherwise(both_outside)
    return same("in_range") & (~pl.col("in_range") | (cancel_out & agree))


def _without(rows: pl.DataFrame, places: pl.Series) -> pl.DataFrame:
    return rows.filter(pl.repeat(True, len(rows), eager=True).scatter(places, False)) if len(places) else rows
