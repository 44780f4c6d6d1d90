"""The kinds of value that settings take, each read from the text as typed."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from croniter import CroniterError, croniter
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from qsync_tui import exact
from qsync_tui.config.document import Unquoted
from qsync_tui.errors import suggest
from qsync_tui.spans import FOREVER
from qsync_tui.times import parse_duration, parse_text

_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?")


class Rate(NamedTuple):
    requests: int
    interval: int


class DailyHours(NamedTuple):
    """Minutes after local midnight. The end is earlier than the start where the hours cross midnight."""

    start: int
    end: int

    def holds(self, minute: int) -> bool:
        return (minute - self.start) % 1440 < ((self.end - self.start) % 1440 or 1440)


def _from_text(read: Callable[[str], Any]) -> PlainValidator:
    def validate(value: object) -> Any:
        if not isinstance(value, str | int):
            raise ValueError("expected a single value")
        return read(str(value))

    return PlainValidator(validate)


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = str(suggest(name, sorted(available_timezones())))
        raise ValueError(f"{name} is not a time zone. {hint if len(hint) < 80 else 'Try Asia/Shanghai'}") from None


def _rate(text: str) -> Rate:
    if not (found := re.fullmatch(r"([1-9]\d*)\s*/\s*([1-9]\d*)?([smhd])(?:ec|econd|in|inute|our|ay)?", text)):
        raise ValueError(f"{text!r} is not a rate. Write it as 5/s, 100/m or 1/10s")
    return Rate(int(found[1]), parse_duration(f"{found[2] or 1}{found[3]}"))


def _hours(text: str) -> DailyHours:
    if not (found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)\s*[-–]\s*([01]?\d|2[0-4]):([0-5]\d)", text)):
        raise ValueError(f"{text!r} is not a range of hours. Write it as 23:00-07:00")
    return DailyHours(int(found[1]) * 60 + int(found[2]), int(found[3]) * 60 + int(found[4]))


def _crontab(text: str) -> str:
    try:
        croniter(text, 0.0).get_next()
    except CroniterError:
        raise ValueError(f"{text!r} is not a crontab that ever fires. Write five fields: '*/10 7-23 * * *'") from None
    return text


def _time_text(text: str) -> str:
    text = re.sub(r"^(\d{4})-?(\d\d)$", r"\1-\2-01", text)
    try:
        parse_text(text, ZoneInfo("UTC"))
    except ValueError:
        raise ValueError(f"{text!r} is not a time. Write 2026-03-01 or '2026-03-01 08:00'") from None
    return text


def _positive_duration(text: str) -> int:
    if not (duration := parse_duration(text)):
        raise ValueError("must be longer than zero")
    return duration


def _ratio(text: str) -> float:
    ratio = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= ratio <= 1:
        raise ValueError("must be between 0 and 1, or a percentage such as 5%")
    return ratio


def _tolerance(text: str) -> Decimal:
    return Decimal(text if re.fullmatch(r"\d+(\.\d+)?", text) else parse_duration(text) / Decimal(1000))


def _json(value: Any) -> Any:
    """Unquoted `7` and `true` are a number and a boolean, as in JSON; `010` and `no` stay text."""
    if isinstance(value, dict):
        return {name: _json(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_json(item) for item in value]
    if isinstance(value, Unquoted):
        return exact.loads(value) if _JSON_LITERAL.fullmatch(value) else str(value)
    return value


OneOrMany = BeforeValidator(lambda value: value if isinstance(value, list) else [value])

Text = Annotated[str, _from_text(str)]
Texts = Annotated[list[Text], OneOrMany]
Count = Annotated[int, Field(ge=1)]
Zone = Annotated[ZoneInfo, _from_text(_zone)]
Duration = Annotated[int, _from_text(parse_duration)]
Length = Annotated[int, _from_text(_positive_duration)]
Lookback = Annotated[int, _from_text(lambda text: FOREVER if text == "all" else _positive_duration(text))]
Rates = Annotated[list[Annotated[Rate, _from_text(_rate)]], OneOrMany, Field(min_length=1)]
QuietHours = Annotated[list[Annotated[DailyHours, _from_text(_hours)]], OneOrMany]
Crontab = Annotated[str, _from_text(_crontab)]
TimeText = Annotated[str, _from_text(_time_text)]
Ratio = Annotated[float, _from_text(_ratio)]
Tolerance = Annotated[Decimal, _from_text(_tolerance)]
Json = Annotated[Any, AfterValidator(_json)]
Filter = dict[str, Annotated[list[Text | None], OneOrMany]]


def passes(conditions: Filter, document: Any) -> bool:
    return all(exact.text_of(exact.dig(document, field)) in values for field, values in conditions.items())
