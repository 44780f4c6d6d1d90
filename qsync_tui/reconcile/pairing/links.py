"""Joining rows into groups: by hand, by exact key, by the keys that a row lists, and by altered keys.

Each row has a `node`, which is its key or stands in for one. Links join nodes, and a `group` is a connected set.
"""

import re

import polars as pl

from qsync_tui.api.kinds import Cause
from qsync_tui.reconcile.pairing import spellings
from qsync_tui.reconcile.pairing.exact import Books
from qsync_tui.reconcile.terms import Terms
from qsync_tui.reconcile.values import cause

_MOST_NAMED = 5
_LINKS = {"node": pl.String, "other": pl.String, "how": pl.String}
_SOURCE, _ALIVE = pl.col("is_source"), ~pl.col("deleted")


def grouped(books: Books, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `row`, `group`, `how` (unless by exact key), `altered` and `spelled` (near keys too unsure to pair)."""
    terms = books.terms
    if terms.hand_pairs:
        keys, ids = map(list, zip(*terms.hand_pairs, strict=True))
        rows = books.with_keys(rows, pl.concat([pl.Series("key", keys), books.keys_of_documents(ids)]))
    by_hand = _by_hand(rows, terms)
    listed = _listed(rows.filter(~_is_paired(by_hand)), terms)
    rows = books.with_keys(rows, listed["other"])
    altered, unsure, rows = _altered(books, rows, by_hand, listed)

    node = pl.when(_is_paired(by_hand)).then("\0hand " + pl.col("id")).otherwise("key")
    rows = rows.with_row_index("row").with_columns(node=node)
    hand_links = by_hand.select(node="\0hand " + pl.col("id"), other="key", how=cause(Cause.BY_HAND))
    named = _SOURCE & pl.col("key").is_null() & pl.col("id").is_in(by_hand["key"].implode())
    rows = rows.with_columns(node=pl.when(named).then("id").otherwise("node")) if len(by_hand) else rows
    links = pl.concat([hand_links, listed, altered.select("node", "other", how=pl.lit(None, pl.String))])
    rows = _with_groups(rows, links)

    of_node = altered.select("node", "altered")
    in_lists = listed.join(of_node, left_on="other", right_on="node").select("node", "altered")
    marks = pl.concat([of_node, in_lists]).sort("altered").unique("node", keep="first").with_columns(is_source=False)
    hows = links.drop_nulls("how").select("node", "how").unique("node")
    rows = _beside(_beside(_beside(rows, marks, ["node", "is_source"]), hows, ["node"]), unsure, ["key", "is_source"])
    return (
        _scoped(rows) if terms.source.where or terms.target.where else rows.with_columns(brought_in=False, second=False)
    )


def _beside(rows: pl.DataFrame, more: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    if more.is_empty():
        return rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in more.schema.items() if name not in on)
    return rows.join(more, on=on, how="left", maintain_order="left")


def _by_hand(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """The pairs whose rows are both still there."""
    pairs = pl.DataFrame(terms.hand_pairs, {"key": pl.String, "id": pl.String}, orient="row")
    if pairs.is_empty():
        return pairs
    sources = rows.filter(_SOURCE, _ALIVE).select(key=pl.coalesce("key", "id"))
    return pairs.join(sources, on="key", how="semi").join(rows.filter(~_SOURCE, _ALIVE), on="id", how="semi")


def _is_paired(by_hand: pl.DataFrame) -> pl.Expr:
    return ~_SOURCE & _ALIVE & pl.col("id").is_in(by_hand["id"].implode()) if len(by_hand) else pl.lit(False)


def _listed(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """From each key that lists others, and has no exact partner, to those others."""
    found = [pl.DataFrame(schema=_LINKS)]
    for side, own in zip(terms.sides, (_SOURCE, ~_SOURCE), strict=True):
        if separator := side.key_separator:
            lists = rows.filter(own, _ALIVE, pl.col("key").str.contains(separator, literal=True)).select("key").unique()
            lists = lists.join(rows.filter(~own, _ALIVE), on="key", how="anti")
            tight = pl.col("key").str.replace_all(rf"\s*{re.escape(separator).replace(chr(92) + ' ', ' ')}\s*", "\0")
            links = lists.select(node="key", other=tight.str.split("\0"), how=cause(Cause.BY_LIST)).explode("other")
            found.append(links.filter(pl.col("other") != ""))
    return pl.concat(found)


def _altered(
    books: Books, rows: pl.DataFrame, by_hand: pl.DataFrame, listed: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The target keys that fit just one source key; those near but unsure; and `rows`, with those it needs."""
    parts = max(len(books.terms.source.key), 1)

    def keys(own: pl.Expr) -> pl.DataFrame:
        whole = rows.filter(own, ~_is_paired(by_hand)).select("key").drop_nulls()
        named = listed.join(whole, left_on="node", right_on="key", how="semi").select(key="other")
        return (
            pl.concat([whole.join(listed, left_on="key", right_on="node", how="anti"), named]) if len(listed) else whole
        )

    documents, sources = keys(~_SOURCE & _ALIVE), keys(_SOURCE)
    orphans = documents.join(sources, on="key", how="anti")["key"].unique()
    altered = pl.DataFrame(schema={"node": pl.String, "other": pl.String, "altered": pl.String})
    if orphans.is_empty() or not books.terms.source.key:
        return altered, pl.DataFrame(schema={"key": pl.String, "is_source": pl.Boolean, "spelled": pl.String}), rows
    lacking = keys(_SOURCE & _ALIVE).join(documents, on="key", how="anti")["key"].unique()
    both_ways = (
        spellings.leads(orphans, books.source_keys(), parts),
        spellings.rounded_at_source(lacking, orphans, parts),
    )
    wanted, offers = (pl.concat(each, how="diagonal") for each in zip(*both_ways, strict=True))
    offers = offers.with_columns(lacks=pl.col("key").is_in(lacking.implode()))
    fits = _fitting(wanted, offers)
    # Where a rounded source key fits several documents, they are not copies of one.
    rivals = both_ways[1][0].filter(pl.len().over("lead") > 1)["orphan"]
    sure = fits.filter(pl.col("keys").list.len() == 1, ~pl.col("orphan").is_in(rivals.implode()))
    sure = sure.select(node="orphan", other=pl.col("keys").list.first())
    altered = sure.with_columns(altered=spellings.alteration(pl.col("other"), pl.col("node"), parts))
    return (
        altered,
        _unsure(wanted.join(sure, left_on="orphan", right_on="node", how="anti"), offers, fits),
        books.with_keys(rows, sure["other"]),
    )


def _fitting(wanted: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """A few of the source keys that each orphan fits. One that lacks a document is likelier than one that has it."""
    few = offers.sort("lacks", "key", descending=[True, False]).group_by("lead").head(_MOST_NAMED)
    fits = wanted.join(few, on="lead").select("orphan", "key", "lacks").unique()
    fits = fits.filter(pl.col("lacks") == pl.col("lacks").max().over("orphan"))
    return fits.group_by("orphan").agg(keys=pl.col("key").sort().head(_MOST_NAMED))


def _unsure(wanted: pl.DataFrame, offers: pl.DataFrame, fits: pl.DataFrame) -> pl.DataFrame:
    of_sources = (
        offers.join(wanted.group_by("lead").agg(pl.col("orphan").min()), on="lead")
        .group_by("key")
        .agg(spelled=pl.col("orphan").min())
    )
    of_targets = fits.join(wanted, on="orphan", how="semi").select(
        key="orphan", spelled=pl.col("keys").list.join('", "')
    )
    return pl.concat([of_sources.with_columns(is_source=True), of_targets.with_columns(is_source=False)])


def _with_groups(rows: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """A group's number is that of one of its rows."""
    rows = rows.with_columns(
        group=pl.when(pl.col("node").is_null()).then("row").otherwise(pl.col("row").min().over("node"))
    )
    if links.is_empty():
        return rows
    nodes = pl.concat([links["node"], links["other"].alias("node")]).unique().to_frame().with_row_index("number")
    ends = links.join(nodes, on="node").join(nodes, left_on="other", right_on="node").select("number", "number_right")
    nodes = nodes.select("node", root=_roots(len(nodes), *ends))
    linked = rows.join(nodes, on="node").select("row", joined=pl.col("row").min().over("root"))
    return rows.with_columns(rows["group"].scatter(linked["row"], linked["joined"])) if len(linked) else rows


def _roots(count: int, first: pl.Series, second: pl.Series) -> pl.Series:
    """The least node of each node's connected set. Each round hooks roots onto lesser ones, halving them."""
    roots = pl.int_range(count, dtype=pl.UInt32, eager=True)
    while True:
        ends = pl.DataFrame({"a": roots.gather(first), "b": roots.gather(second)}).filter(pl.col("a") != pl.col("b"))
        if ends.is_empty():
            return roots
        hooks = ends.group_by(high=pl.max_horizontal("a", "b")).agg(low=pl.min_horizontal("a", "b").min())
        roots = roots.scatter(hooks["high"], hooks["low"])
        while not (higher := roots.gather(roots)).equals(roots):
            roots = higher


def _scoped(rows: pl.DataFrame) -> pl.DataFrame:
    """A document is in scope as its source row is, and a document that lists a key in scope brings the others in."""
    in_scope = pl.col("in_scope")

    def any_of(condition: pl.Expr) -> pl.Expr:
        return (condition & _ALIVE).any().over("group")

    wanted, is_listed = any_of(_SOURCE & in_scope), any_of(pl.col("how") == Cause.BY_LIST.value)
    followed = ~_SOURCE & any_of(_SOURCE) & ~wanted
    return rows.with_columns(
        brought_in=_SOURCE & _ALIVE & ~in_scope & wanted & is_listed & pl.col("in_range"),
        second=~_SOURCE & _ALIVE & ~in_scope & wanted & any_of(~_SOURCE & in_scope) & any_of(pl.col("in_range")),
        in_scope=pl.when(_SOURCE).then(in_scope | (wanted & is_listed)).otherwise(in_scope & ~followed),
    )
