"""Columns of text as exact numbers, by the grammar in `amounts.py`. No Python runs for a row."""

from typing import NamedTuple

import polars as pl

from qsync_tui.grammars.amounts import CURRENCY_OF_MARK, GROUPINGS, MARK, NUMBER_LIKE, PLAIN, TIDYING
from qsync_tui.grammars.unicode_forms import in_form

_WHOLE = 19
PLACES = 18
MONEY = pl.Decimal(38, PLACES)
_FITS = rf"^[-+]?[0-9]{{0,{_WHOLE}}}(\.[0-9]{{0,{PLACES}}})?$"
_PARTS = r"^\+?(?<sign>-?)0*(?<whole>[0-9]*)\.?(?<places>[0-9]*?)0*(?:[eE]\+?(?<power>-?[0-9]+))?$"


class Numbers(NamedTuple):
    number: pl.Series  # null where the text is none, or has too many digits to hold
    mark: pl.Series  # its currency, where it is written with one
    text: pl.Series  # spelled one way, where it is a number that isn't written plainly


def read_numbers(text: pl.Series) -> Numbers:
    number, places = _read_plain(text)
    odd = text.gather(places).unique()
    odd = odd.filter(in_form(odd, "NFKC").str.contains(f"^{NUMBER_LIKE}$"))
    if odd.is_empty():
        return Numbers(number, pl.repeat(None, len(text), dtype=pl.String, eager=True), text)
    found = text.to_frame("odd").join(_read_odd(odd), on="odd", how="left", maintain_order="left")
    return Numbers(*found.select(pl.coalesce("number", number), "mark", pl.coalesce("text", "odd")))


def _read_plain(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The numbers that a cast reads exactly, and the places of the other texts."""
    number = text.cast(MONEY, strict=False)
    # The cast would round a number that is too long, or that has an exponent.
    is_unsure = number.is_null() | (text.str.len_bytes() > _WHOLE) | text.str.contains_any(["e", "E"])
    unsure = (is_unsure & text.is_not_null()).arg_true()
    places = unsure.filter(~text.gather(unsure).str.contains(_FITS))
    return number.scatter(places, None), places


def undressed(written: pl.Series) -> pl.Series:
    """Each number written plainly, with the decimals that it had: ¥1,200.50 as 1200.50."""
    text = in_form(written, "NFKC")
    for pattern, replacement in TIDYING:
        if text.str.contains(pattern).any():  # a column has few kinds of dress, and looking is quicker than replacing
            text = text.str.replace_all(pattern, replacement + "${1}")
    for pattern, thousands, point in GROUPINGS:
        places = text.str.contains(f"^(?:{pattern})$").arg_true()
        ungrouped = text.gather(places).str.replace_all(thousands, "").str.replace(point, ".", literal=True)
        text = text.clone().scatter(places, ungrouped)
    return text


def _read_odd(odd: pl.Series) -> pl.DataFrame:
    """For each that is a number: its `number`, its `mark` and its `text`."""
    mark = in_form(odd, "NFKC").str.extract(MARK, 0).replace(CURRENCY_OF_MARK)
    plain = undressed(odd)
    number, rest = _read_plain(plain)
    frame = pl.DataFrame({"odd": odd, "mark": mark, "number": number, "text": plain})
    read = pl.concat([frame.drop_nulls("number"), _read_long(frame[rest])])
    spelled = pl.format("{}e0", "number")  # which no one could take for a date
    return read.with_columns(text=pl.coalesce(spelled, "text"))


def _read_long(frame: pl.DataFrame) -> pl.DataFrame:
    """Those with an exponent, or with more digits than a cast can be trusted with."""
    text = pl.col("text")
    frame = frame.filter(text.str.contains(f"^{PLAIN}$")).with_columns(parts=text.str.extract_groups(_PARTS))

    part = pl.col("parts").struct.field
    power = part("power").cast(pl.Int64, strict=False).fill_null(0)
    whole_digits = part("whole").str.len_bytes().cast(pl.Int64) + power
    places = part("places").str.len_bytes().cast(pl.Int64) - power
    holds = (whole_digits <= _WHOLE) & (places <= PLACES)
    spelled = pl.format("{}0{}.{}0e{}", part("sign"), part("whole"), part("places"), power)
    return frame.select("odd", "mark", number=pl.when(holds).then(spelled).cast(MONEY, strict=False), text=spelled)
