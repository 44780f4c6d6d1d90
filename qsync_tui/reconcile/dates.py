"""For `diff`: a compared column of dates that one file writes another way, as a spreadsheet does when it saves it."""

from collections.abc import Callable, Iterable
from enum import Enum

import polars as pl

from qsync_tui.display.sentences.findings import Doubts
from qsync_tui.errors import UsageError

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_PART = rf"[0-9]{{1,2}}|(?i:{'|'.join(_MONTHS)})[a-z]*"
_YEAR_LAST = rf"^(?<first>{_PART})(?<mark>[-/. ])(?<second>{_PART}),?[-/. ](?<year>[0-9]{{4}})(?<time> .+)?$"
_SERIAL_OF_1970 = 25_569


class Style(Enum):
    YEAR_FIRST = r"^[0-9]{4}[-/.年][0-9]{1,2}[-/.月][0-9]"
    YEAR_LAST = _YEAR_LAST
    SERIAL = r"^[2-7][0-9]{4}(\.[0-9]+)?$"  # Excel's days since 1900
    NONE = ""


def style_of(sample: pl.Series) -> Style:
    values = sample.filter(sample != "")
    fitting = (
        each for each in Style if each is not Style.NONE and 2 * values.str.contains(each.value).sum() > len(values)
    )
    return next(fitting, Style.NONE)


def year_first(own: Style, other: Style, column: Callable[[], Iterable[pl.Series]], file: str) -> pl.Expr:
    """Rewrites a batch's first column, where the other file's is a date in another style."""
    text = pl.first()
    if own is Style.SERIAL and other in (Style.YEAR_FIRST, Style.YEAR_LAST):
        seconds = ((text.cast(pl.Float64, strict=False) - _SERIAL_OF_1970) * 86_400).round()
        written = pl.from_epoch(seconds.cast(pl.Int64, strict=False)).dt.to_string("%Y-%m-%d %H:%M:%S")
        return pl.when(text.str.contains(own.value)).then(written).otherwise(text)
    if own is not Style.YEAR_LAST or other is Style.NONE:
        return text
    if (day_first := _is_day_first(column(), file, must_know=other is not own)) is None:
        return text
    part = text.str.extract_groups(_YEAR_LAST).struct.field
    day, month = (part("first"), part("second")) if day_first else (part("second"), part("first"))
    number = month.str.head(3).str.to_lowercase().replace(_MONTHS, [str(n + 1) for n in range(12)])
    return pl.coalesce(pl.format("{}-{}-{}{}", part("year"), number, day, part("time").fill_null("")), text)


def _is_day_first(column: Iterable[pl.Series], file: str, *, must_know: bool) -> bool | None:
    first, second = (pl.col(name).cast(pl.Int8, strict=False) for name in ("first", "second"))
    signs = {
        True: (first > 12) | second.is_null() | (pl.col("mark") == "."),
        False: (second > 12) | first.is_null(),
    }
    shown, example, name = set[bool](), None, ""
    for batch in column:
        dates = batch.filter(batch.str.contains(_YEAR_LAST))
        parts = dates.str.extract_groups(_YEAR_LAST).struct.unnest()
        shown |= {order for order, sign in signs.items() if parts.select(sign.any()).item()}
        example, name = example or dates.first(), batch.name
    if len(shown) != 1 and must_know:
        raise UsageError(Doubts.day_or_month(file, name, example))
    return shown.pop() if len(shown) == 1 else None
