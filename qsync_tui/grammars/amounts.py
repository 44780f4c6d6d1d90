"""Numbers as people write them: 1200.5, 1,200.50, ¥1 200,50, $(35.50), 35.50- or 35.50 DR.

This is the only grammar for numbers. Its rules are patterns that Python and Polars read alike, and they apply to text
in NFKC form, which has no full-width digits or brackets. `read_number` applies them to one value, and
`amount_columns.py` to a column.
"""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

MARK = r"(?:US|HK|NT|[ACSR])?\$|JP¥|[¥€£元₹₩฿]|CNY|RMB|USD|EUR|GBP|HKD|JPY|CHF|CAD|AUD|NZD|SGD|TWD|MOP|KRW|INR|THB|MYR"
CURRENCY_OF_MARK = {"元": "¥", "CNY": "¥", "RMB": "¥", "USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "HKD": "HK$"}
PLAIN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?"
CREDIT = r"(?i:CR)\.?"
DEBIT = r"(?i:DR)\.?"
_REFUND = r"\(已(?:全额)?退款[^()]*\)"  # JD adds it to a payment. The refund has a row of its own.

# In order: a pattern, and the text that takes its place, followed by its first group.
TIDYING = (
    (r"−()|^–", "-"),
    (rf"^\s*(?:{MARK})\s*-\s*$()|^\s+-\s+$", "0"),  # the accounting format's zero; a bare dash may mean "unknown"
    (rf"^\s+()|\s*{_REFUND}\s*$|\s+$", ""),
    (rf"^([-+(]?)\s*(?:{MARK})\s*", ""),
    (r"^([-+])\s+", ""),
    (rf"\s*(?:{MARK})\s*([-)]?|{CREDIT}|{DEBIT})$", ""),
    (rf"^([0-9.][^-+]*?)\s*{CREDIT}$", ""),
    (r"^\(\s*([^-+]*?)\s*\)$", "-"),
    (rf"^([^-+]+?)(?:-|\s*{DEBIT})$", "-"),
)
# The first whose pattern fits: the marks that separate its thousands, and its decimal mark.
GROUPINGS = (
    (r"[-+]?[1-9]([0-9]{0,2}([, '’][0-9]{3})+|[0-9]?(,[0-9]{2})+,[0-9]{3})(\.[0-9]*)?", "[, '’]", "."),
    (r"[-+]?([0-9]+|[1-9][0-9]{0,2}([. '’][0-9]{3})+),[0-9]+", "[. '’]", ","),
)

# All that TIDYING can take from either side of the digits.
DRESS = rf"(?:[-+−–()\s]|{MARK}|{CREDIT}|{DEBIT}|{_REFUND})*"
# Every readable number fits this, and little else does.
NUMBER_LIKE = rf"{DRESS}(?:[0-9.][0-9.,'’\s]*(?:[eE][-+]?[0-9]+)?{DRESS}|[-−–]\s*)"
# 1,200 and 1.200 are read as in English, unless their column shows that it has decimal commas.
EITHER_WAY = rf"{DRESS}[1-9][0-9]{{0,2}}(?:,[0-9]{{3}}|(?:\.[0-9]{{3}})+){DRESS}"


def _shows(decimal: str, thousands: str) -> str:
    """The numbers that make sense only with this decimal mark."""
    groups = rf"[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+"
    no_first_group = r"0|[0-9]{4,}|[0-9]{1,3}(?:[\s'’][0-9]{3})+"
    forms = (
        rf"[0-9]+{decimal}(?:[0-9]{{1,2}}|[0-9]{{4,}})",
        rf"(?:{no_first_group}|{groups}){decimal}[0-9]+",
        rf"{groups}{thousands}[0-9]{{3}}",
    )
    return rf"{DRESS}(?:{'|'.join(forms)}){DRESS}"


SHOWS_COMMA = _shows(",", r"\.")  # 35,50  1.200,50  0,125  1.200.000
SHOWS_POINT = _shows(r"\.", ",")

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


def looks_like_number(text: str) -> bool:
    """Also true of one that only its column can settle, such as 1.200.000."""
    return bool(re.fullmatch(NUMBER_LIKE, unicodedata.normalize("NFKC", text)))


def money(amount: Decimal) -> str:
    """Exact, with at least two decimals and no exponent."""
    whole, _, fraction = f"{amount or 0:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"
