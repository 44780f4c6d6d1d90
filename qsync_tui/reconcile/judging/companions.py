"""Documents that stand beside a row's booking, and which of them are its companions.

A companion bears one row's key, lacks its amount, and is of a kind that booked rows have too. With `where` on type:

    row  amount   document  type     amount   kind                       companion
    A    100.00   A         fee      0.60     type = fee, small          yes: B has one too
    B    80.00    B         fee      0.48     type = fee, small          yes
    B    80.00    CK-B      note              type = note, CK~, small    if a tenth of the rows have one
    C    50.00    C         fee      50.00    type = fee, whole          never: it may be C's booking
    D    70.00    D         refund   -70.00   type = refund, opposite    no: the operator is asked about the kind
"""

from enum import StrEnum, auto

import polars as pl

from qsync_tui.reconcile.compared_values import within
from qsync_tui.reconcile.judging.parts import AMOUNT, SOURCE, in_a_group_with
from qsync_tui.reconcile.pairing.exact_keys import Books
from qsync_tui.reconcile.pairing.mentions import mentions
from qsync_tui.reconcile.pairing.scopes import outside_values
from qsync_tui.reconcile.terms import Terms

_HABIT = 2  # booked rows
_SHARE_OF_ROWS = 0.1  # where another document's own number could be a row's key by chance
_SHARE_OF_ROWS_IF_LARGE = 0.5  # where the document could be a second booking, less a fee
_IN_SCOPE, _OWED = pl.col("in_scope"), pl.col("owed")
_NEEDED = (
    "row",
    "group",
    "is_source",
    "id",
    "key",
    "amount",
    "amount_text",
    "currency",
    "in_scope",
    "in_range",
    "deleted",
)
_KIND = ("outside", "around", "share")


class Share(StrEnum):
    """A document's amount, beside its row's."""

    SMALL = auto()  # under half, or none at all
    LARGE = auto()
    WHOLE = auto()  # or can't be told from it
    OPPOSITE = auto()


def documents_beside(books: Books, rows: pl.DataFrame) -> pl.DataFrame:
    """Each one's `row`, the key of its `owner`, its kind, and whether it is a `companion`.

    A `second` document is outside `where`, with the very key of a row that is booked inside it.
    """
    terms = books.terms
    could_matter = bool(terms.delivers or terms.source.where or terms.target.where)
    kinds = (f"where{index}" for index in range(len(terms.target.where)))
    alive = rows.select(*_NEEDED, *kinds).filter(~pl.col("deleted"), could_matter)
    same_key = _with_owners(alive, terms).with_columns(around=pl.lit(""))
    unpaired = alive.filter(~in_a_group_with(SOURCE), ~_IN_SCOPE | terms.delivers)
    found = pl.concat([same_key, _mentioning(books, unpaired)], how="diagonal")
    found = found.with_columns(outside=outside_values(terms))
    found = found.with_columns(owner_hash=pl.col("owner").hash(), kind=pl.struct("outside", "around").hash())
    found = _with_share(found, terms)

    share, is_same_key = pl.col("share"), pl.col("around") == ""
    seen = pl.col("owner_hash").filter("booked").n_unique().over("kind", "share")
    rows_in_all = books.tallies[0].rows
    is_usual = (
        pl.when(share == Share.SMALL.value)
        .then(is_same_key | (seen >= _SHARE_OF_ROWS * rows_in_all))
        .otherwise((share == Share.LARGE.value) & (seen >= _SHARE_OF_ROWS_IF_LARGE * rows_in_all))
    )
    found = found.with_columns(companion=(seen >= _HABIT) & is_usual & pl.col("one_key"))
    second = is_same_key & pl.col("booked_inside") & ~pl.col("companion")
    return found.select("row", "owner", *_KIND, "companion", second=second)


def _with_owners(alive: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """The documents outside `where` that are in a source row's group, each with what is known of that row."""
    is_outside = ~SOURCE & ~_IN_SCOPE
    rows = alive.filter(in_a_group_with(is_outside), in_a_group_with(SOURCE))
    documents = rows.filter(is_outside).join(_owners(rows, "group", terms), on="group")
    # Where one booking lists several keys, each of them may still have a fee of its own.
    shared = documents.filter(~pl.col("one_key"))
    if shared.is_empty():
        return documents
    of_one_key = _owners(alive.join(shared, on="key", how="semi"), "key", terms)
    return documents.update(of_one_key.select("key", "owner", "one_key", "owed"), on="key")


def _owners(rows: pl.DataFrame, by: str, terms: Terms) -> pl.DataFrame:
    """What is known of the source rows of each group, or of each key."""
    sources = rows.filter(SOURCE).with_columns(label=pl.coalesce("key", "id"), key_hash=pl.col("key").hash())
    owners = sources.group_by(by).agg(
        owner=pl.col("label").min(),
        one_key=pl.col("key_hash").min() == pl.col("key_hash").max(),
        owed=pl.when(AMOUNT.null_count() == 0).then(AMOUNT.sum()),
        owed_in=pl.col("currency").first(),
    )

    def has(found: pl.DataFrame) -> pl.Expr:
        return pl.col(by).is_in(found[by].implode())

    documents = rows.select(by, "is_source", "in_scope", "amount").filter(~SOURCE)
    of_its_amount = documents.join(owners.select(by, "owed"), on=by).filter(within(_OWED, AMOUNT, terms.tolerance))
    inside = has(documents.filter(_IN_SCOPE)) & has(sources.select(by, "in_scope").filter(_IN_SCOPE))
    in_range = has(rows.select(by, "in_range").filter("in_range"))
    return owners.with_columns(booked=inside | has(of_its_amount), booked_inside=inside & in_range)


def _mentioning(books: Books, documents: pl.DataFrame) -> pl.DataFrame:
    """Those whose key has just one source key inside it, with that row."""
    if not (documents["key"].count() >= _HABIT and books.terms.has_amounts):
        return documents.clear()
    keys = pl.concat(books.source_keys())
    found = mentions(keys, documents, len(books.terms.source.key)).filter(pl.col("row").is_unique())
    found = found.filter(pl.len().over("around") >= _HABIT)
    if found.is_empty():
        return documents.clear()
    rows = books.rows_of(found["mentioned"]).filter(~pl.col("deleted"))
    owners = _owners(rows.with_columns(mentioned="key"), "mentioned", books.terms)
    return documents.join(found, on="row").join(owners, on="mentioned")


def _with_share(documents: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """A row's documents of one kind count together, since a booking may be in parts."""
    is_blank = pl.col("amount_text").fill_null("") == ""
    other_currency = (pl.col("currency") != pl.col("owed_in")).fill_null(False)
    is_whole = within(_OWED, AMOUNT, terms.tolerance).fill_null(~is_blank) | other_currency | (not terms.has_amounts)
    documents = documents.with_columns(is_whole=is_whole)
    total = AMOUNT.sum().over("owner_hash", "kind", "is_whole")
    share = (
        pl.when(pl.col("is_whole") | (within(_OWED, total, terms.tolerance) & (total != 0)))
        .then(pl.lit(Share.WHOLE.value))
        .when((total.abs() * 2 < _OWED.abs()) | (total == 0) | (_OWED == 0))
        .then(pl.lit(Share.SMALL.value))
        .when((total > 0) != (_OWED > 0))
        .then(pl.lit(Share.OPPOSITE.value))
        .otherwise(pl.lit(Share.LARGE.value))
    )
    return documents.with_columns(share=share)
