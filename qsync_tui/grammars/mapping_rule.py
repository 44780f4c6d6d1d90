"""The one rule for "is it unmapped?", which alerts, findings, stories and deliveries all follow.

With the table {"微信": "WX", "01": "CASH"}:

    value     unmapped
    微信       no
    "微信 "    yes     nothing is trimmed or folded
    1         yes     nor read as a number
    ""        no      an empty value is left to `required`
"""

from collections.abc import Iterable, Mapping


def unmapped_among(values: Iterable[str | None], codes: Mapping[str, str]) -> list[str]:
    return [value for value in values if value and value not in codes]
