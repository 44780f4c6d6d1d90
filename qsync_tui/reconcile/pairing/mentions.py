"""Finding a key inside a longer one, however either is spelt.

Keys are compared as words, without case, width, leading zeros or punctuation:

    key     document            mentioned
    SO-1    SO-7,SO-1           yes
    SO-1    补单 so0001 三月      yes
    SO-1    CKSO-1              yes, with letters put before it
    SO-1    SO-10               no
"""

import polars as pl

from qsync_tui.grammars.unicode_forms import in_form

_WORD = r"[0-9]+|[A-Z]+|\pL"
_TEXT = pl.col("text")


def mentions(keys: pl.Series, documents: pl.DataFrame, parts: int) -> pl.DataFrame:
    """`row`, of `documents`; a `mentioned` key that its key has inside it; and the letters `around` that.

    `parts` is the number of fields in a key. Of a composite key, one part may be longer while the rest are the same.
    """
    sought = keys.drop_nulls().unique().to_frame("key")
    holders = documents.select("row", "key").drop_nulls()
    found = [_inside(_by_part(sought, index, parts), _by_part(holders, index, parts)) for index in range(parts or 1)]
    return pl.concat(found).unique(["row", "mentioned"])


def _by_part(keys: pl.DataFrame, index: int, parts: int) -> pl.DataFrame:
    """Adds one part of each key as `text`, with its words between bars, and the other parts as `rest`."""
    part, rest = pl.col("key"), pl.lit("")
    if parts > 1:
        listed = pl.col("key").str.json_decode(pl.List(pl.String))
        part = listed.list.get(index)
        rest = pl.concat_list(listed.list.head(index), listed.list.slice(index + 1)).list.join("\x1f")
    plain = in_form(keys.select(part).to_series(), "NFKC")
    words = pl.lit(plain).str.to_uppercase().str.extract_all(_WORD).list.join("|")
    text = pl.format("|{}|", words).str.replace_all(r"\|0+([0-9])", "|${1}")
    return keys.with_columns(text=text, rest=rest).filter(_TEXT != "||")


def _inside(keys: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    may_be_prefixed = _TEXT.str.contains(r"^\|[A-Z].*[0-9]")
    keys = _likely(keys, documents).select(
        "rest", mentioned="key", sought=pl.when(may_be_prefixed).then(_TEXT.str.slice(1)).otherwise(_TEXT)
    )
    if keys.is_empty():
        return pl.DataFrame(schema={"row": documents["row"].dtype, "mentioned": pl.String, "around": pl.String})
    found = _TEXT.str.extract_many(keys["sought"].unique().implode(), overlapping=True)
    holders = documents.select("row", "rest", "text", sought=found).explode("sought")
    lone = pl.len().over("row") == 1
    holders = holders.join(keys, on=["sought", "rest"]).with_columns(text=pl.when(lone).then(_TEXT))
    # Splitting by a text that differs from row to row takes out the key.
    around = _TEXT.str.split(pl.col("sought")).list.join("~").str.replace_all(r"[0-9|]", "")
    return holders.select("row", "mentioned", around=around)


def _likely(keys: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    """Searching for a million keys takes seconds, so only those are sought whose ending some document has."""
    words = documents.select(word=_TEXT.str.split("|")).explode("word")
    word = pl.col("word")
    with_letter_before = word.shift().str.tail(1) + "|" + word
    endings = pl.concat([words.select(ending="|" + word), words.select(ending=with_letter_before)])
    keys = keys.with_columns(ending=_TEXT.str.extract(r"(.?\|[^|]+)\|$"))
    return keys.join(endings, on="ending", how="semi")
