"""The kinds of value that settings take, each read from the text as typed."""

import difflib
import re
from collections.abc import Callable
from datetime import UTC
from decimal import Decimal
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from qsync_tui.basics.text_files import known_encoding
from qsync_tui.config.document import Unquoted
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.amounts import Slack
from qsync_tui.grammars.cron import next_slot
from qsync_tui.grammars.spans import FOREVER
from qsync_tui.grammars.times import parse_duration, parse_text
from qsync_tui.wording.sentences.config_sentences import Setting
from qsync_tui.wording.sentences.general_sentences import General

_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_NUMBER_OR_PERCENT = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,16})?|\.[0-9]{1,16})\s*(%?)")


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
            raise ValueError(Setting.expected_one())
        return read(str(value))

    return PlainValidator(validate)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        close = difflib.get_close_matches(name, sorted(available_timezones()), n=1) or ["Asia/Shanghai"]
        raise ValueError(Setting.not_a_zone(name, General.did_you_mean(close[0]))) from None


def _rate(text: str) -> Rate:
    if not (found := re.fullmatch(r"([1-9]\d*)\s*/\s*([1-9]\d*)?([smhd])(?:ec|econd|in|inute|our|ay)?", text)):
        raise ValueError(Setting.not_a_rate(text))
    return Rate(int(found[1]), parse_duration(f"{found[2] or 1}{found[3]}"))


def _hours(text: str) -> DailyHours:
    if not (found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)\s*[-–]\s*([01]?\d|2[0-4]):([0-5]\d)", text)):
        raise ValueError(Setting.not_hours(text))
    return DailyHours(int(found[1]) * 60 + int(found[2]), int(found[3]) * 60 + int(found[4]))


def _crontab(text: str) -> str:
    fields = text.split()
    # Spring and Quartz put the seconds first, and croniter last. Only a number that is no weekday shows which.
    ends_in_seconds = len(fields) == 6 and any(int(number) > 7 for number in re.findall(r"[0-9]{1,2}", fields[5]))
    if len(fields) in (6, 7) and not ends_in_seconds:
        raise ValueError(Setting.crontab_with_seconds(text, " ".join(fields[1:6]).replace("?", "*")))
    try:
        next_slot(text, 0, UTC)
    except ValueError:
        raise ValueError(Setting.not_a_crontab(text)) from None
    return text


def _time_text(text: str) -> str:
    text = re.sub(r"^(\d{4})-?(\d\d)$", r"\1-\2-01", text)
    try:
        parse_text(text, ZoneInfo("UTC"))
    except ValueError:
        raise ValueError(Setting.not_a_date(text)) from None
    return text


def _positive_duration(text: str) -> int:
    if not (duration := parse_duration(text)):
        raise ValueError(Setting.not_positive())
    return duration


def _ratio(text: str) -> float:
    found = _NUMBER_OR_PERCENT.fullmatch(text)
    if not found or (ratio := float(found[1]) / (100 if found[2] else 1)) > 1:
        raise ValueError(Setting.not_a_ratio())
    return ratio


def _percentage(text: str) -> Decimal:
    """With its sign, since a fee of 0.6 could be a share, a percentage or an amount."""
    found = _NUMBER_OR_PERCENT.fullmatch(text)
    if not (found and found[2] and Decimal(found[1]) < 100):
        raise ValueError(Setting.not_a_percentage(text))
    return Decimal(found[1]) / 100


def read_tolerance(text: str) -> Slack:
    if found := _NUMBER_OR_PERCENT.fullmatch(text):
        slack = Slack(Decimal(found[1]) / (100 if found[2] else 1), is_share=bool(found[2]))
        if not slack.is_share or slack.size <= 1:
            return slack
    try:
        return Slack(parse_duration(text) / Decimal(1000), is_duration=True)
    except ValueError:
        raise ValueError(Setting.not_a_tolerance(text)) from None


def _json(value: Any) -> Any:
    """Unquoted `7` and `true` are a number and a boolean, as in JSON; `010` and `no` stay text."""
    if isinstance(value, dict):
        return {name: _json(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_json(item) for item in value]
    if isinstance(value, Unquoted):
        return exact_json.loads(value) if _JSON_LITERAL.fullmatch(value) else str(value)
    return value


OneOrMany = BeforeValidator(lambda value: value if isinstance(value, list) else [value])

Text = Annotated[str, _from_text(str)]
Texts = Annotated[list[Text], OneOrMany]
Count = Annotated[int, Field(ge=1)]
Zone = Annotated[ZoneInfo, _from_text(zone_named)]
Duration = Annotated[int, _from_text(parse_duration)]
Length = Annotated[int, _from_text(_positive_duration)]
Lookback = Annotated[int, _from_text(lambda text: FOREVER if text == "all" else _positive_duration(text))]
Rates = Annotated[list[Annotated[Rate, _from_text(_rate)]], OneOrMany, Field(min_length=1)]
QuietHours = Annotated[list[Annotated[DailyHours, _from_text(_hours)]], OneOrMany]
Percentage = Annotated[Decimal, _from_text(_percentage)]
Encoding = Annotated[str, _from_text(known_encoding)]
Crontab = Annotated[str, _from_text(_crontab)]
TimeText = Annotated[str, _from_text(_time_text)]
Ratio = Annotated[float, _from_text(_ratio)]
Tolerance = Annotated[Slack, _from_text(read_tolerance)]
Json = Annotated[Any, AfterValidator(_json)]
Credential = Annotated[Any, AfterValidator(lambda value: _json(value) if isinstance(value, dict) else str(value or ""))]
Filter = dict[str, Annotated[list[Text | None], OneOrMany]]
