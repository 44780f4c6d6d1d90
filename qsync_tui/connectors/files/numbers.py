"""What a number looks like in an export. The patterns serve both Python and Polars."""

# What may stand around the digits: signs, brackets, currency marks, and a column's wrapping.
DRESS = r"""(?:[-+−()（）¥￥$€£元`'="\s\uffff]|CNY|RMB|EUR|USD)*"""
NUMBER = rf"{DRESS}[0-9](?:[0-9.,'’\s]*[0-9])?{DRESS}"

_GROUPED = r"[0-9]{1,3}(?:[\s'’][0-9]{3})+"
_LONG = rf"(?:0|[0-9]{{4,}}|{_GROUPED})"


def _shows(decimal: str, thousands: str) -> str:
    groups = rf"[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+"
    forms = rf"[0-9]+{decimal}(?:[0-9]{{1,2}}|[0-9]{{4,}})|(?:{_LONG}|{groups}){decimal}[0-9]+"
    return rf"^{DRESS}(?:{forms}|{groups}{thousands}[0-9]{{3}}){DRESS}$"


SHOWS_COMMA = _shows(",", r"\.")  # 35,50  1.200,50  0,125  1.200.000
SHOWS_POINT = _shows(r"\.", ",")
