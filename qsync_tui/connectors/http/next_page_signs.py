"""The usual ways in which a reply says that there is more, which count even where the config names none."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from qsync_tui.connectors.reply_claims import Field, plain_name
from qsync_tui.grammars import exact_json

_NO = ("", "false", "0", "n", "no", "f", "none", "null", "否")
_LINK_HEADER = re.compile(r'<([^>]*)>[^<]*?\brel\s*=\s*"?[^";,]*\bnext\b', re.IGNORECASE)
_IS_LINK = re.compile(r"https?://|/|[^\s?]*\?\S*=")
# Of names in lower case, with nothing but their letters.
_NEXT = re.compile(r"(odata)?next(page|records)?(link|url|uri|href|token|cursor)?")
FLAG = re.compile(r"(has|is)(more|next)(page|pages|data|items|results|records)?|more(data|items|results|records)")
_ADDRESS = ("href", "link", "url", "uri")
_DEEPEST = 3


class Onward(NamedTuple):
    link: str | None
    has_more: bool  # by a flag
    has_cursor: bool  # something next that is no link


def is_yes(flag: str) -> bool:
    return flag.strip().lower() not in _NO


def onward(beside: list[Field], headers: Mapping[str, str]) -> Onward:
    """From the `Link` header, and from what lies beside the path to the rows."""
    found = [sign for each in beside for sign in _signs(each.name, each.value, _DEEPEST)]
    nexts = [text for name, text in found if _NEXT.fullmatch(name)]
    linked = _LINK_HEADER.search(headers.get("link", ""))
    return Onward(
        linked[1] if linked else next(filter(_IS_LINK.match, nexts), None),
        any(is_yes(text) for name, text in found if FLAG.fullmatch(name)),
        any(is_yes(text) and text != "-1" for text in nexts),
    )


def _signs(name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    """Each value with its name. A link that is an object, in a list or not, gives its address."""
    name = plain_name(name)
    if isinstance(value, list):
        for item in value:
            yield from _addresses(name, item)
    elif isinstance(value, dict):
        yield from _addresses(name, value)
        for inner, each in value.items() if depth else ():
            yield from _signs(inner, each, depth - 1)
    else:
        yield name, exact_json.text_of(value) or ""


def _addresses(name: str, link: Any) -> list[tuple[str, str]]:
    """Of an object that its own name, or its `rel`, shows to be the next link."""
    if not isinstance(link, dict):
        return []
    members = {plain_name(inner): each for inner, each in link.items()}
    if members.get("rel") != "next" and not _NEXT.fullmatch(name):
        return []
    return [("next", members[each]) for each in _ADDRESS if isinstance(members.get(each), str)]
