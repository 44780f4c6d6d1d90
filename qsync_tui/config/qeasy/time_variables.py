"""Qeasy's time variables as the two edges of a window. Its "so long ago" can be either edge."""

import re
from dataclasses import dataclass
from enum import StrEnum

from qsync_tui.config.qeasy.request_items import Item, Untranslatable, is_constant, text_of
from qsync_tui.grammars.times import DAY, HOUR, MINUTE

_UNITS = {"DAYS": DAY, "HOURE": HOUR, "MINUTE": MINUTE}
_USE = re.compile(
    r"(?P<open>\{\{\s*)?(?<![A-Za-z_])"
    r"(?P<name>LAST_SYNC_TIME|CURRENT_TIME|(?P<unit>DAYS|HOURE|MINUTE)_AGO_(?P<count>\d{1,4}))"
    r"(?:\s*\|\s*(?P<filter>date[tT]ime|date))?"
    r"(?(open)\s*\}\})(?P<ms>000)?(?(open)|(?![\w|]))"
)
_ARITHMETIC = re.compile(r"_function\s+(.+?)\s*(?:\*\s*1(000)?)?")
_SAYS_START = re.compile(r"start|begin|since|开始|(?<![a-z])(from|min|after|gte?)(?![a-z])")
_SAYS_END = re.compile(r"(?<![a-z])end|(time|date)end|until|结束|(?<![a-z])(to|max|before|lte?)(?![a-z])")


class Edge(StrEnum):
    START = "LAST_SYNC_TIME"
    END = "CURRENT_TIME"


@dataclass(eq=False)
class Use:
    item: Item
    name: str
    ago: int | None  # None for the last sync
    style: str
    hint: Edge | None
    edge: Edge | None = None  # None where it is neither


def _plain(item: Item) -> str:
    """The item's text, with the one known kind of `_function` undone."""
    text = text_of(item)
    found = _ARITHMETIC.fullmatch(text)
    return found[1] + (found[2] or "") if found and _USE.fullmatch(found[1] + (found[2] or "")) else text


def _hint(field: str, before: str) -> Edge | None:
    if comparison := re.search(r"([<>])=?\s*['\"]?$", before):
        return Edge.START if comparison[1] == ">" else Edge.END
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field).lower()
    if _SAYS_START.search(words):
        return Edge.START
    return Edge.END if _SAYS_END.search(words) else None


def uses_in(item: Item) -> list[Use]:
    text = _plain(item)
    uses = []
    for found in _USE.finditer(text):
        ago = int(found["count"]) * _UNITS[found["unit"]] if found["unit"] else 0
        style = (found["filter"] or ("ms" if found["ms"] else "seconds")).lower()
        hint = _hint(str(item.get("field")), text[: found.start()])
        uses.append(Use(item, found["name"], None if found["name"] == Edge.START else ago, style, hint))
    return uses


class Times:
    """The times of one request."""

    def __init__(self, items: list[Item]) -> None:
        self.uses = [use for item in items if is_constant(_USE.sub("", _plain(item))) for use in uses_in(item)]
        starts = _starts(self.uses)
        end = _end(self.uses, starts)
        for use in self.uses:
            if use in starts:
                use.edge = Edge.START
            elif end and use.ago == end.ago:
                use.edge = Edge.END
        self.settle = _ago(end)
        self.overlap = max(_ago(starts[0] if starts else None) - self.settle, 0)

    def template(self, item: Item) -> str | None:
        if not (uses := [use for use in self.uses if use.item is item]):
            return None
        if not all(use.edge for use in uses):
            raise Untranslatable
        written = iter(["{{" + f"{use.edge}|{use.style}" + "}}" for use in uses])
        return _USE.sub(lambda _: next(written), _plain(item))


def _ago(use: Use | None) -> int:
    return (use.ago or 0) if use else 0


def _starts(uses: list[Use]) -> list[Use]:
    if since_last := [use for use in uses if use.ago is None]:
        return since_last
    longest_ago = max(map(_ago, uses), default=0)
    oldest = [use for use in uses if use.ago == longest_ago]
    if named := _hinted(oldest, Edge.START):
        return named
    # The same time twice, as for all of yesterday, is a start and then an end.
    return _hinted(oldest, None)[:1] if longest_ago else []


def _hinted(uses: list[Use], hint: Edge | None) -> list[Use]:
    return [use for use in uses if use.hint is hint]


def _end(uses: list[Use], starts: list[Use]) -> Use | None:
    """One that is named as an end, or else the latest."""
    others = [use for use in uses if use not in starts and use.hint is not Edge.START]
    if not starts:  # then there is no window, and only the present can be translated
        others = [use for use in others if not use.ago]
    return min(others, key=lambda use: (use.hint is None, _ago(use)), default=None)


def duration_text(milliseconds: int) -> str:
    unit, size = next(each for each in (("d", DAY), ("h", HOUR), ("m", MINUTE)) if milliseconds % each[1] == 0)
    return f"{milliseconds // size}{unit}"
