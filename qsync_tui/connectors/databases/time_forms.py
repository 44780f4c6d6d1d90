"""How a table's column holds its times. A window is asked for in the same form, so that the column's index serves it.

most of the column's values    a window's ranges                   rows that lie in no window
2026-05-11 09:00:00 (text)     the same text, to the second        null, '', '1900-01-01 00:00:00', '2026/5/11'
1778461200                     in seconds, and in milliseconds     null, 0, 253402300799
"""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from qsync_tui.config.template_language import RenderError
from qsync_tui.grammars.dates import COMPACT, EPOCH_DIGITS
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import DAY, PLACEHOLDERS_END, SECOND, local, row_time
from qsync_tui.wording.sentences.database_sentences import Sql

_FIRST_IN_SECONDS = 10**8  # a shorter number is no time
_FIRST_IN_MILLISECONDS = 10**12


class Form(Enum):
    LOCAL_TIME = auto()
    TIME_WITH_ZONE = auto()
    DAY = auto()
    EPOCH = auto()
    TIME_TEXT = auto()
    DAY_TEXT = auto()  # or a time in other text that starts with its day, which may have an offset

    @property
    def patterns(self) -> tuple[str, ...]:
        """For LIKE. Other text doesn't sort among these."""
        if self is Form.TIME_TEXT:
            return "____-__-__ __:__:__", "____-__-__ __:__:__.%"
        return ("____-__-__%",) if self is Form.DAY_TEXT else ()

    def ranges(self, span: Span, zone: tzinfo) -> list[tuple[Any, Any]]:
        """In order, each with both its ends. None reaches down to the placeholder dates."""
        span = Span(max(span.start, PLACEHOLDERS_END), min(span.end, FOREVER - 3 * DAY))
        if self is Form.EPOCH:
            in_seconds = max(span.start // SECOND, _FIRST_IN_SECONDS), span.end // SECOND + 1
            return [in_seconds, (max(span.start, _FIRST_IN_MILLISECONDS), span.end)]
        start, end = local(span.start, zone), local(span.end, zone)
        if self is Form.TIME_WITH_ZONE:
            return [(start, end)]
        if self is Form.LOCAL_TIME:
            return [(start.replace(tzinfo=None), end.replace(tzinfo=None))]
        if self is Form.TIME_TEXT:
            return [(f"{start:%Y-%m-%d %H:%M:%S}", f"{end:%Y-%m-%d %H:%M:%S}")]
        if self is Form.DAY:
            return [(start.date(), end.date())]
        # By whole days, which no offset or separator can upset.
        return [(str(start.date() - timedelta(days=1)), str(end.date() + timedelta(days=2)))]


def usual_form(sample: Iterable[Any], zone: tzinfo) -> Form | None:
    """None where no value is a time. Raises `RenderError` where the times are in no form that sorts."""
    times = [value for value in sample if (row_time(value, zone) or 0) >= PLACEHOLDERS_END]
    forms = Counter(filter(None, map(_form_of, times)))
    if times and not forms:
        raise RenderError(Sql.odd_times(str(times[0])))
    return max(forms, key=forms.__getitem__, default=None)


def _form_of(value: Any) -> Form | None:
    if isinstance(value, datetime):
        return Form.TIME_WITH_ZONE if value.tzinfo else Form.LOCAL_TIME
    if isinstance(value, date):
        return Form.DAY
    text = str(value)
    if isinstance(value, int | float | Decimal):
        return Form.EPOCH if re.fullmatch(EPOCH_DIGITS, text) and not re.fullmatch(COMPACT, text) else None
    if re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?", text):
        return Form.TIME_TEXT
    return Form.DAY_TEXT if re.match(r"\d{4}-\d\d-\d\d", text) else None
