"""Joining rows into groups: by fixed pairs, by exact key, by the keys that a row lists, and by altered keys.

Each row has a `node`, which is its key or stands in for one. Links join nodes, and a `group` is a connected set:

    side    key    node   links            group
    source  A      A                       0
    source  B      B                       0
    target  A,B    A,B    to A and to B    0
    source  C      C                       3
    target  c      c      to C, altered    3
"""

import polars as pl

from qsync_tui.api.kinds import Cause
from qsync_tui.basics.connected_nodes import roots_of
from qsync_tui.basics.frames import in_one_text
from qsync_tui.reconcile.compared_values import cause
from qsync_tui.reconcile.pairing import spellings
from qsync_tui.reconcile.pairing.exact_keys import Books
from qsync_tui.reconcile.pairing.fixed_pairs import with_fixed_pairs
from qsync_tui.reconcile.terms import Terms

_MOST_NAMED = 5
_SOURCE, _ALIVE = pl.col("is_source"), ~pl.col("deleted")
_TWIN = pl.col("twin")
_FIXED = pl.col("pairs").is_not_null()
_FREE = _SOURCE | ~_FIXED  # a document in a fixed pair no longer goes by its key


def grouped(books: Books, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `row`, `node`, `group`, `how` (unless by exact key), `altered`, `spelled` and `unknown_key`.

    `spelled` has near keys that are too unsure to pair, and `unknown_key` those listed that the other side lacks.
    """
    rows = with_fixed_pairs(books, rows)
    listed = _listed(rows.filter(_FREE), books.terms)
    rows = books.with_keys(rows, _apart(listed)["other"])
    rows = _with_undisturbed_twins(rows, listed)
    altered, unsure = _altered(books, rows.filter(_FREE, ~_TWIN), listed)
    rows = books.with_keys(rows, altered["other"])

    by_id = _FIXED & (~_SOURCE | pl.col("key").is_null())
    node = pl.when(by_id).then(pl.format("\0row {} {}", "is_source", "id")).otherwise("key")
    rows = rows.with_row_index("row").with_columns(node=node)
    fixed = rows.filter(_FIXED).explode("pairs").select("node", other=pl.format("\0pair {}", "pairs"))
    to_lists = listed.select("node", other="list")
    from_lists = _apart(listed).select(node="list", other="other")
    rows = _with_groups(rows.drop("pairs"), pl.concat([fixed, to_lists, from_lists, altered.select("node", "other")]))

    rows = _beside(rows, _alterations(altered, listed), ["node", "is_source"])
    rows = _beside(rows, _lists(rows, listed, altered), ["node", "is_source"])
    rows = _beside(rows, unsure, ["key", "is_source"])
    how = pl.coalesce("how", pl.when("is_list").then(cause(Cause.BY_LIST)))
    return rows.with_columns(how=how).drop("is_list", "twin")


def _with_undisturbed_twins(rows: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Two rows are no longer known to be their key's only ones if a list, a fixed pair or a deleted row has it."""
    keys = rows.select("key", "deleted", "pairs").filter(_FIXED | ~_ALIVE)["key"]
    keys = pl.concat([keys, _apart(listed)["other"]]).drop_nulls()
    return rows.with_columns(twin=_TWIN & ~pl.col("key").is_in(keys.implode())) if len(keys) else rows


def _beside(rows: pl.DataFrame, more: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    if more.is_empty():
        return rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in more.schema.items() if name not in on)
    return rows.join(more, on=on, how="left", maintain_order="left")


def _listed(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Each key that lists others and has no exact partner, with those others and a short name for its `list`."""
    found = [pl.DataFrame(schema={"node": pl.String, "other": pl.List(pl.String), "is_source": pl.Boolean})]
    for side, own in zip(terms.sides, (_SOURCE, ~_SOURCE), strict=True):
        if not side.key_separator:
            continue
        lists = rows.filter(own, _ALIVE, pl.col("key").str.contains(side.key_separator, literal=True))
        lists = lists.select("key", "is_source").unique().join(rows.filter(~own, _ALIVE), on="key", how="anti")
        keys = pl.col("key").str.replace_all(rf"\s*{pl.escape_regex(side.key_separator)}\s*", "\0").str.split("\0")
        others = keys.list.filter(pl.element() != "")
        found.append(lists.select(node="key", other=others, is_source="is_source"))
    listed = pl.concat(found).filter(pl.col("other").list.len() > 0)
    return listed.with_columns(list=pl.format("\0list {}", pl.int_range(pl.len())))


def _apart(listed: pl.DataFrame) -> pl.DataFrame:
    """A line for each listed key. It goes by the list's short name, since a voucher may list thousands."""
    return listed.select("list", "is_source", "other").explode("other")


def _lists(rows: pl.DataFrame, listed: pl.DataFrame, altered: pl.DataFrame) -> pl.DataFrame:
    """For each key that lists others, the first few of them that the other side doesn't have in any spelling."""
    others = rows.head(len(rows) if len(listed) else 0).filter(_ALIVE).select(other="key", is_source=~_SOURCE)
    documents_respelled = altered.select(other="node", is_source=False)
    sources_respelled = altered.select("other", is_source=True)
    known = pl.concat([others, documents_respelled, sources_respelled]).unique().with_columns(known=True)
    unknown = in_one_text(pl.col("other").filter(pl.col("known").is_null()).head(_MOST_NAMED), ", ")
    found = _apart(listed).join(known, on=["other", "is_source"], how="left", maintain_order="left")
    found = found.group_by("list").agg(unknown_key=unknown.replace("", None), is_list=True)
    return listed.select("list", "node", "is_source").join(found, on="list").drop("list")


def _alterations(altered: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """How each document's key, or one that it lists, was altered."""
    own = altered.select("node", "altered")
    in_lists = _apart(listed).join(own, left_on="other", right_on="node").select("list", "altered").unique()
    in_lists = listed.join(in_lists, on="list").select("node", "altered")
    return pl.concat([own, in_lists]).sort("altered").unique("node", keep="first").with_columns(is_source=False)


def _single_keys(rows: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """The rows' keys, with each list taken apart."""
    whole = rows.select("key").drop_nulls()
    if listed.is_empty():
        return whole
    named = _apart(listed.join(whole, left_on="node", right_on="key", how="semi")).select(key="other")
    return pl.concat([whole.join(listed, left_on="key", right_on="node", how="anti"), named])


def _altered(books: Books, rows: pl.DataFrame, listed: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The target keys that fit just one source key, and the keys of either side that are near but unsure."""
    parts = len(books.terms.source.key)
    documents = _single_keys(rows.filter(~_SOURCE, _ALIVE), listed)
    orphans = documents.join(_single_keys(rows.filter(_SOURCE), listed), on="key", how="anti")["key"].unique()
    if orphans.is_empty() or not parts:
        return (
            pl.DataFrame(schema={"node": pl.String, "other": pl.String, "altered": pl.String}),
            pl.DataFrame(schema={"key": pl.String, "is_source": pl.Boolean, "spelled": pl.String}),
        )
    sources = _single_keys(rows.filter(_SOURCE, _ALIVE), listed)
    lacking = sources.join(documents, on="key", how="anti")["key"].unique()

    wanted, offers = spellings.leads(orphans, books.source_keys(), parts)
    rounded_wanted, rounded_offers = spellings.rounded_at_source(lacking, orphans, parts)
    wanted = pl.concat([wanted, rounded_wanted], how="diagonal")
    offers = pl.concat([offers, rounded_offers], how="diagonal")
    offers = offers.with_columns(lacks=pl.col("key").is_in(lacking.implode()))
    fits = _fitting(wanted, offers)

    # Where a rounded source key fits several documents, they are not copies of one.
    rivals = rounded_wanted.filter(pl.len().over("lead") > 1)["orphan"]
    sure = fits.filter(pl.col("keys").list.len() == 1, ~pl.col("orphan").is_in(rivals.implode()))
    sure = sure.select(node="orphan", other=pl.col("keys").list.first())
    altered = sure.with_columns(altered=spellings.alterations(sure["other"], sure["node"], parts))
    return altered, _unsure(wanted.join(sure, left_on="orphan", right_on="node", how="anti"), offers, fits)


def _fitting(wanted: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """A few of the source keys that each orphan fits. One that lacks a document is likelier than one that has it."""
    few = offers.sort("lacks", "key", descending=[True, False]).group_by("lead").head(_MOST_NAMED)
    fits = wanted.join(few, on="lead").select("orphan", "key", "lacks").unique()
    fits = fits.filter(pl.col("lacks") == pl.col("lacks").max().over("orphan"))
    return fits.group_by("orphan").agg(keys=pl.col("key").sort().head(_MOST_NAMED))


def _unsure(wanted: pl.DataFrame, offers: pl.DataFrame, fits: pl.DataFrame) -> pl.DataFrame:
    first_orphans = wanted.group_by("lead").agg(pl.col("orphan").min())
    of_sources = offers.join(first_orphans, on="lead").group_by("key").agg(spelled=pl.col("orphan").min())
    of_targets = fits.join(wanted, on="orphan", how="semi")
    of_targets = of_targets.select(key="orphan", spelled=pl.col("keys").list.join('", "'))
    return pl.concat([of_sources.with_columns(is_source=True), of_targets.with_columns(is_source=False)])


def _with_groups(rows: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """A group's number is that of one of its rows."""
    by_node = pl.when(pl.col("node").is_null()).then("row").otherwise(pl.col("row").min().over("node"))
    numbers = rows.select("row", "node", "twin", "is_source")
    others = numbers.filter(~_TWIN).select("row", group=by_node)
    sources, documents = (
        numbers.select("row", "twin", "is_source").filter(_TWIN, own)["row"] for own in (_SOURCE, ~_SOURCE)
    )
    groups = rows["row"].clone().scatter(others["row"], others["group"]).scatter(documents, sources)
    rows = rows.with_columns(group=groups)
    if links.is_empty():
        return rows
    nodes = pl.concat([links["node"], links["other"].alias("node")]).unique().to_frame().with_row_index("number")
    ends = links.join(nodes, on="node").join(nodes, left_on="other", right_on="node").select("number", "number_right")
    nodes = nodes.select("node", root=roots_of(len(nodes), *ends))
    linked = rows.join(nodes, on="node").select("row", joined=pl.col("row").min().over("root"))
    if linked.is_empty():
        return rows
    return rows.with_columns(rows["group"].scatter(linked["row"], linked["joined"]))


def by_currency(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Where both sides of a group may add up, and have the same several currencies, each currency is a group."""
    if not terms.source.currency:
        return rows
    mixed = rows.filter(_ALIVE).filter(pl.col("currency").n_unique().over("group") > 1)
    may_add_up = pl.col("how").is_not_null().any() | (len(terms.many) == len(terms.sides))
    on_both_sides = (_SOURCE.n_unique().over("group", "currency") == len(terms.sides)).alias("on_both_sides")
    mixed = mixed.with_columns(on_both_sides).filter((may_add_up & pl.col("on_both_sides").all()).over("group"))
    if mixed.is_empty():
        return rows
    apart = mixed.select("row", group=pl.col("row").min().over("group", "currency"))
    return rows.with_columns(rows["group"].scatter(apart["row"], apart["group"]))
