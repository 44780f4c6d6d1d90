"""What SQL needs beside a row as sent, to read every field exactly. It would turn the number 0.10 into 0.1.

    data                            fields                      added
    {"no":"A","fee":"0.10"}
    {"no":"A","fee":¦0.10¦}                                                         a bare decimal is marked
    {"no":"A","fen":"10"}                                       {"yuan":"0.1"}      a staged name
    {"form":"{\\"fee\\":0.10}"}       {"form":{"fee":"0.10"}}                         JSON in a string is opened

The macro `as_sent` takes the marks out. `as_read` makes them quotes, and puts the three together.
"""

from collections.abc import Mapping
from typing import Any

import msgspec
import polars as pl

from qsync_tui.basics.frames import filled
from qsync_tui.connectors.row_batch import OPENED_AT_ONCE
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.field_columns import DECIMAL, LACKING, WHOLE, FieldColumn
from qsync_tui.grammars.field_paths import ABSENT
from qsync_tui.pull.stage.row_fields import RowFields

_MARK = "\x01"  # no JSON text holds it. Many APIs have a decimal in every row, and a copy would double the store
_FRACTION = r"[0-9][.eE][-+0-9eE]+[ \t\r\n]*[,}\]]"
_NUMBER = r"-?[0-9]+[.eE][-+0-9eE]+"
_UP_TO_A_NUMBER = rf'(?s)(?:{exact_json.STRING}|[^"])*?(?:{_NUMBER}|$)'  # strings are passed over whole
_JSON_IN_TEXT = r'\{(?:\s|\\[nrt])*\\(?:"|u0022)|\\u007[bB]'
# A failed template shows its reason, which no query can take for a number.
_ENCODER = msgspec.json.Encoder(enc_hook=str)


def readable_columns(as_sent: RowFields, staged: Mapping[str, FieldColumn], shadowing: list[str]) -> list[pl.Series]:
    """The three above. `staged` has what is added to the rows, and `shadowing` may replace their own fields."""
    batch = as_sent.batch
    holds_json = _holds_json(batch.texts).scatter(list(as_sent.twice), True)
    is_rewritten = holds_json
    for name in shadowing:
        is_rewritten = is_rewritten | (as_sent.columns[name].kind != LACKING)
    if staged and batch.names is None:
        is_rewritten = is_rewritten | batch.texts.str.contains(r"^\{\s*\}$")

    data = batch.texts if batch.is_flat else _marked(batch.texts, is_rewritten)
    fields = filled(None, len(batch), pl.String)
    places = is_rewritten.arg_true()
    if len(places):
        pieces = (places.slice(start, OPENED_AT_ONCE) for start in range(0, len(places), OPENED_AT_ONCE))
        fields = fields.scatter(places, pl.concat(_rewritten(as_sent, staged, holds_json, some) for some in pieces))
    added = _as_objects(staged, len(batch))
    if staged:
        added = added.scatter(places, None).scatter(batch.not_objects, None)
    return [data.alias("data"), fields.alias("fields"), added.alias("added")]


def unmarked(data: pl.Series) -> pl.Series:
    """Stored rows, as they were sent."""
    return data.str.replace_all(_MARK, "", literal=True)


def _marked(texts: pl.Series, is_rewritten: pl.Series) -> pl.Series:
    """The end of each decimal is found first. One pattern with two groups takes three times as long."""
    places = (texts.str.contains(_FRACTION) & ~is_rewritten).arg_true()
    if places.is_empty():
        return texts
    with_ends = pl.first().str.replace_all(_UP_TO_A_NUMBER, "${0}" + _MARK).str.strip_suffix(_MARK)
    with_both = with_ends.str.replace_all(_NUMBER + _MARK, _MARK + "${0}")
    rows = texts.gather(places).to_frame().lazy()
    marked = rows.select(with_both).collect(engine="streaming").to_series()  # which uses every core
    return texts.clone().scatter(places, marked)


def _holds_json(texts: pl.Series) -> pl.Series:
    """Only a row with a backslash can, and that is quicker to look for."""
    has_escape = texts.str.contains("\\", literal=True)
    return texts.str.contains(_JSON_IN_TEXT) if has_escape.any() else has_escape


def _rewritten(
    as_sent: RowFields, staged: Mapping[str, FieldColumn], holds_json: pl.Series, places: pl.Series
) -> pl.Series:
    documents = _with_staged(as_sent.documents(places), {name: each.gather(places) for name, each in staged.items()})
    opened = zip(documents, holds_json.gather(places), strict=True)
    lines = _ENCODER.encode_lines(exact_json.opened(each) if opens else each for each, opens in opened)
    return pl.Series(lines.split(b"\n")[:-1], dtype=pl.Binary).cast(pl.String)


def _with_staged(documents: list[Any], staged: Mapping[str, FieldColumn]) -> list[Any]:
    for name, column in staged.items():
        for document, value in zip(documents, column.to_list(), strict=True):
            if value is not ABSENT and isinstance(document, dict):
                document[name] = value
    return documents


def _as_objects(columns: Mapping[str, FieldColumn], rows: int) -> pl.Series:
    """Null for a row that has none of the fields."""
    if not columns:
        return filled(None, rows, pl.String)
    members = [f"{exact_json.dumps(name)}:" + pl.lit(_as_json(column)) for name, column in columns.items()]
    joined = pl.concat_str(members, separator=",", ignore_nulls=True)
    return pl.select(joined.alias("members")).select(pl.when(pl.first() != "").then("{" + pl.first() + "}")).to_series()


def _as_json(column: FieldColumn) -> pl.Series:
    """Null where a row lacks the field."""
    text, kind = pl.col("text"), pl.col("kind")
    quoted = '"' + text + '"'
    if column.text.str.contains(r'["\\\x00-\x1f]').any():
        quoted = pl.struct(k=text).struct.json_encode().str.strip_prefix('{"k":').str.strip_suffix("}")
    frame = pl.DataFrame({"text": column.text, "kind": column.kind})
    plain = FieldColumn(
        frame.select(pl.when(kind == WHOLE).then(text).otherwise(quoted)).to_series(), column.kind, column.others
    )
    return plain.read(
        (column.kind <= DECIMAL) | (column.kind == LACKING), lambda value: _ENCODER.encode(value).decode()
    )
