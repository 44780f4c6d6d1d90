"""Numbers as people write them: 1200.5, 1,200.50, ¥1 200,50, $(35.50) or 35.50-.

The rules are patterns that Python and Polars read alike, so that a template and the judge can't disagree.
"""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

MARK = r"(?:US|HK|NT|[ACSR])?\$|JP¥|[¥€£元₹₩฿]|CNY|RMB|USD|EUR|GBP|HKD|JPY|CHF|CAD|AUD|NZD|SGD|TWD|MOP|KRW|INR|THB|MYR"
CURRENCY_OF_MARK = {"元": "¥", "CNY": "¥", "RMB": "¥", "USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "HKD": "HK$"}
PLAIN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?"

# In order: a pattern, and the text that takes its place, followed by its first group.
TIDYING = (
    (r"−()|^–", "-"),
    (rf"^\s*(?:{MARK})\s*-\s*$()|^\s+-\s+$", "0"),  # the accounting format's zero; a bare dash may mean "unknown"
    (r"^\s+()|\s+$", ""),
    (rf"^([-+(]?)\s*(?:{MARK})\s*", ""),
    (rf"\s*(?:{MARK})\s*([-)]?)$", ""),
    (r"^\(\s*([^-+]*?)\s*\)$", "-"),
    (r"^([^-+]+)-$", "-"),
)
# The first whose pattern fits: the marks that separate its thousands, and its decimal mark.
GROUPINGS = (
    (r"[-+]?[1-9]([0-9]{0,2}([, '’][0-9]{3})+|[0-9]?(,[0-9]{2})+,[0-9]{3})(\.[0-9]*)?", "[, '’]", "."),
    (r"[-+]?([0-9]+|[1-9][0-9]{0,2}([. '’][0-9]{3})+),[0-9]+", "[. '’]", ","),
)

_is_plain = re.compile(PLAIN).fullmatch


class Slack(NamedTuple):
    """How far two values may differ: by a number, by a share of the source's, or by seconds."""

    size: Decimal
    is_share: bool = False
    is_duration: bool = False


EXACTLY = Slack(Decimal(0))


def read_number(text: str) -> Decimal | None:
    if not _is_plain(text):
        text = unicodedata.normalize("NFKC", text)
        for pattern, replacement in TIDYING:
            text = re.sub(pattern, replacement + r"\g<1>", text)
        for pattern, thousands, point in GROUPINGS:
            if re.fullmatch(pattern, text):
                text = re.sub(thousands, "", text).replace(point, ".")
    return Decimal(text) if _is_plain(text) else None


def money(amount: Decimal) -> str:
    """Exact, with at least two decimals and no exponent."""
    whole, _, fraction = f"{amount or 0:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"
