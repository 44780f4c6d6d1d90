"""Columns of text as exact numbers, by the patterns in `amounts.py`."""

from decimal import Decimal
from typing import NamedTuple

import polars as pl

from qsync_tui.amounts import CURRENCY_OF_MARK, GROUPINGS, MARK, PLAIN, TIDYING

_WHOLE, _PLACES = 19, 18
MONEY = pl.Decimal(38, _PLACES)
_FITS = rf"^[-+]?[0-9]{{0,{_WHOLE}}}(\.[0-9]{{0,{_PLACES}}})?$"
_COULD_BE_ONE = rf"^(?:\P{{L}}|[eET年月日]|{MARK})+$"
_PARTS = r"^\+?(?<sign>-?)0*(?<whole>[0-9]*)\.?(?<places>[0-9]*?)0*(?:[eE]\+?(?<power>-?[0-9]+))?$"
_DATE = (
    r"^([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?(?:[ T]([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:\.0+)?)?)?$"
)


class Numbers(NamedTuple):
    number: pl.Series  # null where the text is none, or has too many digits to hold
    mark: pl.Series  # its currency, where it is written with one
    text: pl.Series  # spelled one way, where it is a long number or a date


def exactly(number: Decimal | int) -> pl.Expr:
    return pl.lit(f"{number:f}" if isinstance(number, Decimal) else str(number)).cast(MONEY)


def read_numbers(text: pl.Series) -> Numbers:
    fits = text.str.contains(_FITS)
    odd = text.filter(~fits)
    odd = odd.filter(odd.str.contains(_COULD_BE_ONE)).unique()
    number = (text if fits.all() else text.set(~fits.fill_null(False), None)).cast(MONEY, strict=False)
    if odd.is_empty():
        return Numbers(number, pl.repeat(None, len(text), dtype=pl.String, eager=True), text)
    found = text.to_frame("odd").join(_read_odd(odd), on="odd", how="left", maintain_order="left")
    return Numbers(*found.select(pl.coalesce("number", number), "mark", pl.coalesce("text", "odd")))


def _read_odd(odd: pl.Series) -> pl.DataFrame:
    text = pl.col("text")
    frame = odd.to_frame("odd").with_columns(text=pl.col("odd").str.normalize("NFKC"))
    frame = frame.with_columns(
        mark=text.str.extract(f"({MARK})").replace(CURRENCY_OF_MARK), date=text.str.extract_groups(_DATE)
    )
    for pattern, replacement in TIDYING:
        frame = frame.with_columns(text.str.replace_all(pattern, replacement + "${1}"))
    for pattern, thousands, point in GROUPINGS:
        ungrouped = text.str.replace_all(thousands, "").str.replace(point, ".", literal=True)
        frame = frame.with_columns(text=pl.when(text.str.contains(f"^(?:{pattern})$")).then(ungrouped).otherwise(text))
    is_plain, part = text.str.contains(f"^{PLAIN}$"), pl.col("parts").struct.field
    power = part("power").cast(pl.Int64, strict=False).fill_null(0)
    digits = [part(name).str.len_bytes().cast(pl.Int64) for name in ("whole", "places")]
    holds = is_plain & (digits[0] + power <= _WHOLE) & (digits[1] - power <= _PLACES)
    spelled = pl.format("{}0{}.{}0e{}", part("sign"), part("whole"), part("places"), power)
    date = [
        pl.col("date").struct[index].fill_null("0" if index > 2 else pl.lit(None)).str.zfill(2) for index in range(6)
    ]
    return frame.with_columns(parts=text.str.extract_groups(_PARTS)).select(
        "odd",
        number=pl.when(holds).then(spelled).cast(MONEY, strict=False),
        mark=pl.when(is_plain).then("mark"),
        text=pl.when(is_plain).then(spelled).otherwise(pl.format("{}-{}-{} {}:{}:{}", *date)),
    )


def as_money(number: pl.Expr) -> pl.Expr:
    """As `amounts.money` writes it."""
    text = number.cast(pl.String)
    return text.str.head(2 - _PLACES) + text.str.tail(_PLACES - 2).str.strip_chars_end("0")
