"""A template's arithmetic on a whole column, for the rows where it is plain.

A number is a whole count of `units` and its decimal `places`, as in Python's `Decimal`:

    12.50 × -1      1250, 2   ×   -1, 0   =   -1250, 2      -12.50
    1250 ÷ 100      1250, 0   ÷  100, 0   =     125, 1      12.5
    10 ÷ 3                                      null

Null means that the row is left to the template language, which alone says what a template means. So it is for a
quotient that doesn't end, for a number of over 18 digits, for anything that is no number, and for a zero, which may
have a sign.
"""

from collections.abc import Callable

import polars as pl

from qsync_tui.grammars.amount_columns import undressed
from qsync_tui.grammars.field_columns import DECIMAL, KIND, TEXT, WHOLE, FieldColumn

_DIGITS = 18
_MOST_PLACES = 12
_QUOTIENT_PLACES = 6  # more than its dividend has
_PLAIN = r"^-?[0-9]+(?:\.[0-9]+)?$"
_POWERS = pl.Series([10**power for power in range(_DIGITS + 1)], dtype=pl.Int64)
_UNITS, _PLACES, _IS_WHOLE = pl.col("units"), pl.col("places"), pl.col("is_whole")
_OTHER_UNITS, _OTHER_PLACES = pl.col("other_units"), pl.col("other_places")
_BOTH_WHOLE = _IS_WHOLE & pl.col("other_is_whole")

Numbers = pl.DataFrame  # `units`, `places`, and whether Python would have an int: `is_whole`


def numbers_in(column: FieldColumn) -> Numbers:
    """Text is no number until `decimal` has read it."""
    return _parsed(column.text.set(column.kind == TEXT, None), is_whole=column.kind == WHOLE)


def read_as_decimals(column: FieldColumn) -> Numbers:
    """As the filter `decimal` does."""
    texts = column.text
    dressed = (~texts.str.contains(_PLAIN) & (texts != "")).arg_true()
    if len(dressed):
        texts = texts.clone().scatter(dressed, undressed(texts.gather(dressed)))
    return _parsed(texts, is_whole=False)


def _parsed(texts: pl.Series, is_whole: pl.Series | bool) -> Numbers:
    text = pl.col("text")
    digits = text.str.replace(".", "", literal=True).cast(pl.Int64, strict=False)
    places = text.str.len_bytes() - text.str.find(".", literal=True) - 1
    numbers = texts.to_frame("text").select(
        units=pl.when(text.str.contains(_PLAIN)).then(digits),
        places=places.cast(pl.Int64).fill_null(0),
        is_whole=is_whole,
    )
    return _held(numbers)


def _held(numbers: Numbers) -> Numbers:
    """Only those within the limits, so that no later step can overflow."""
    fits = _UNITS.is_between(-(10**_DIGITS), 10**_DIGITS, "none") & _PLACES.is_between(0, _MOST_PLACES)
    return numbers.select(pl.when(fits).then(_UNITS), pl.when(fits).then(_PLACES).otherwise(0), _IS_WHOLE)


def _times(left: pl.Expr, right: pl.Expr) -> pl.Expr:
    # The floats only tell whether the product has room.
    size = (left.cast(pl.Float64) * right.cast(pl.Float64)).abs()
    return pl.when(size < float(10**_DIGITS)).then(left * right)


def _power(exponent: pl.Expr) -> pl.Expr:
    return pl.lit(_POWERS).gather(exponent)


def _beside(left: Numbers, right: Numbers) -> pl.DataFrame:
    return left.hstack(right.rename(lambda name: f"other_{name}"))


def _added(left: Numbers, right: Numbers) -> Numbers:
    places = pl.max_horizontal(_PLACES, _OTHER_PLACES)
    units = _times(_UNITS, _power(places - _PLACES)) + _times(_OTHER_UNITS, _power(places - _OTHER_PLACES))
    return _held(_beside(left, right).select(units=units, places=places, is_whole=_BOTH_WHOLE))


def _subtracted(left: Numbers, right: Numbers) -> Numbers:
    return _added(left, negated(right))


def _multiplied(left: Numbers, right: Numbers) -> Numbers:
    units, places = _times(_UNITS, _OTHER_UNITS), _PLACES + _OTHER_PLACES
    return _held(_beside(left, right).select(units=units, places=places, is_whole=_BOTH_WHOLE))


def _divided(left: Numbers, right: Numbers) -> Numbers:
    """The dividend gains one place at a time until the divisor goes into it."""
    both = _beside(left, right).with_columns(pl.when(_OTHER_UNITS != 0).then(_OTHER_UNITS))
    goes_into = _UNITS % _OTHER_UNITS == 0
    for _ in range(_QUOTIENT_PLACES):
        needs_more = both.select(~goes_into).to_series().fill_null(False)
        if not needs_more.any():
            break
        more = needs_more.cast(pl.Int64)
        both = both.with_columns(_times(_UNITS, pl.lit(more * 9 + 1)), _PLACES + more)
    units = pl.when(goes_into).then(_UNITS // _OTHER_UNITS)
    return _held(both.select(units=units, places=_PLACES - _OTHER_PLACES, is_whole=False))


OPERATIONS: dict[str, Callable[[Numbers, Numbers], Numbers]] = {
    "+": _added,
    "-": _subtracted,
    "*": _multiplied,
    "/": _divided,
}


def negated(numbers: Numbers) -> Numbers:
    return numbers.with_columns(-_UNITS)


def absolute(numbers: Numbers) -> Numbers:
    return numbers.with_columns(_UNITS.abs())


def rounded(numbers: Numbers, places: int) -> Numbers:
    """Half away from zero."""
    if places > _MOST_PLACES:
        return numbers.clear(len(numbers))
    dropped, gained = _power((_PLACES - places).clip(0)), _power((places - _PLACES).clip(0))
    units = _times((_UNITS.abs() + dropped // 2) // dropped * _UNITS.sign(), gained)
    return _held(numbers.select(units=units, places=pl.lit(places, pl.Int64), is_whole=False))


def chosen(condition: pl.Series, if_so: Numbers, if_not: Numbers) -> Numbers:
    """Null where the condition is."""
    choices = (
        pl.when(condition).then(if_so[name]).when(~condition).then(if_not[name]).alias(name) for name in if_so.columns
    )
    return _held(pl.select(choices))


def written(numbers: Numbers) -> FieldColumn:
    """Its text is null for the rows that are left to the language."""
    size, one = _UNITS.abs(), _power(_PLACES)
    sign = pl.when(_UNITS < 0).then(pl.lit("-")).when(_UNITS > 0).then(pl.lit(""))
    # The 1 that is added keeps the fraction's leading zeros, and gives way to the point.
    fraction = (size % one + one).cast(pl.String).str.strip_prefix("1")
    point = pl.when(_PLACES > 0).then(pl.lit(".")).otherwise(pl.lit(""))
    kind = pl.when(_IS_WHOLE).then(pl.lit(WHOLE, KIND)).otherwise(pl.lit(DECIMAL, KIND))
    return FieldColumn(*numbers.select(text=pl.concat_str(sign, size // one, point, fraction), kind=kind))
