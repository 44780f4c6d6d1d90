"""What a heading says of the numbers under it."""

import re

_MONEY = re.compile(r"[额款费借贷]|收入|支出|实[收付]|(?i:amount|total|paid|debit|credit|fee)")
_QUANTITY = re.compile(r"数量|重量|[件个]数|(?i:qty|quantity|weight)")
_CODES = re.compile(r"(?:[号码户]|科目|门店|部门|日期|时间|期间)$|(?i:(?<![a-z])(?:no|id|code|account|store|date)\.?$)")


def holds_codes(heading: str) -> bool:
    """Its last word decides, so 收款账号 holds codes, and no money."""
    return bool(_CODES.search(heading))


def holds_money(heading: str) -> bool:
    return bool(_MONEY.search(heading))


def holds_quantities(heading: str) -> bool:
    return bool(_QUANTITY.search(heading))
