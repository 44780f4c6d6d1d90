"""What a file says of its own rows, in the lines that aren't rows.

#交易合计：3笔，商家实收共1171.51元      a count of 3, and a total for the column 商家实收（元）
总交易单数,应结订单总金额                the same, as a summary table
3,1171.51
合计,,1171.51                            a total for the column that it stands in
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from qsync_tui.connectors.files.balance_words import BALANCE
from qsync_tui.connectors.files.header import folded
from qsync_tui.connectors.files.remarks import COUNT_CAPTION, ROW_WORDS
from qsync_tui.grammars.amounts import looks_like_number, read_number

_DIGITS = r"(?P<rows>[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)"
_ENDS_WHOLE = r"(?:\.0+)?(?![0-9.])"  # a spreadsheet may show a count with decimals
_COUNTED = "共|[合总小共]计|[已待]?收入|[已待]?支出|交易|退款"  # and not 每页 or 第
_COUNTS = (
    re.compile(rf"(?P<label>[^\d\s,;#(]*(?:{_COUNTED}))[:\s(]*{_DIGITS} ?[笔条]"),
    re.compile(rf"(?<![^\s,;#(])(?P<label>{COUNT_CAPTION})[:\s]+{_DIGITS}{_ENDS_WHOLE}"),
    re.compile(rf"(?i)(?<!\S)(?P<label>count):{_DIGITS}{_ENDS_WHOLE}"),
    re.compile(rf"(?i)(?P<label>^[#(\s]*|\btotal\b[:\s(]*(?:of )?|\bof ){_DIGITS} (?:{ROW_WORDS})\b"),
)
_FIGURE = re.compile(r"(?P<label>[^\d,;#:¥$-]+)[:\s]*[¥$]?(?P<figure>-?[0-9][0-9,]*(?:\.[0-9]+|(?=元)))(?![.0-9])")
_ONE_KIND = re.compile(r"[^本总累]{2,}[合小]计|.?(?:收入|支出|借方|贷方).*")  # as 交易合计 is, beside 退款合计
_NOT_ALL_LISTED = re.compile(r"累计|本[年季]|失败|其中|最多|(?i:year|ytd|fail)")
_BROUGHT_FORWARD = re.compile(rf"余额|结转|(?i:balance)|{BALANCE}")
_NO_PART_OF_A_NAME = re.compile(r"\(.*\)|[总共笔条]|合计|汇总|金额|额$|total|sum|amount")
_AMOUNT_HEADING = re.compile(r"[额款]|(?i:amount|total|paid)")
_SIDE_MONEY = re.compile(r"[费税余]|优惠|券|退|(?i:fee|tax|discount|balance|refund)")


class Aside(NamedTuple):
    """A line that is no document."""

    line: int
    cells: Sequence[str]
    heading: Sequence[str] = ()  # of the summary table that it is in
    is_total: bool = False  # its figures stand under their columns
    rows_above: int = 0  # documents


class Count(NamedTuple):
    line: int
    label: str
    rows: int
    is_part: bool  # it certainly counts other rows than the other parts do


class Figure(NamedTuple):
    line: int
    place: str
    text: str
    is_brought_forward: bool = False  # it is no total, though a total may include it


def counts_in(aside: Aside) -> Iterator[Count]:
    text = _text_of(aside)
    if _NOT_ALL_LISTED.search(" ".join(aside.cells)):
        return
    found = [each for pattern in _COUNTS for each in pattern.finditer(text)]
    # A row for each store or each day is a part. The row that adds them up isn't, nor are two counts in one row.
    adds_up_others = any(re.search(r"[合总]\s*计|(?i:total)", cell) for cell in aside.cells)
    is_summary_part = bool(aside.heading) and len(found) == 1 and not adds_up_others
    for count in found:
        is_part = is_summary_part or bool(_ONE_KIND.fullmatch(count["label"]))
        yield Count(aside.line, count["label"], int(count["rows"].replace(",", "")), is_part)


def figures_in(aside: Aside, headings: Mapping[str, str], rows: int) -> Iterator[Figure]:
    """`headings` are by place. `rows` is how many the file holds."""
    text = " ".join(aside.cells)
    if _NOT_ALL_LISTED.search(text):
        return
    if aside.is_total and any(map(looks_like_number, aside.cells)):
        for index, cell in enumerate(aside.cells):
            if looks_like_number(cell):
                yield Figure(aside.line, str(index), cell, bool(_BROUGHT_FORWARD.search(text)))
        return
    labelled = _labelled_figures(aside)
    named = [(place, figure) for label, figure in labelled for place in _places_called(label, headings)]
    for place, figure in named or _of_the_only_amount(aside, labelled, headings, rows):
        yield Figure(aside.line, place, figure)


def _text_of(aside: Aside) -> str:
    cells = aside.cells
    if aside.heading:
        cells = [f"{name}:{cell}" for name, cell in zip(aside.heading, cells, strict=False) if name and cell]
    return unicodedata.normalize("NFKC", " ".join(filter(None, cells)))


def _labelled_figures(aside: Aside) -> list[tuple[str, str]]:
    if not aside.heading:
        return [(found["label"], found["figure"]) for found in _FIGURE.finditer(_text_of(aside))]
    pairs = zip(aside.heading, aside.cells, strict=False)
    return [
        (name, cell)
        for name, cell in pairs
        if looks_like_number(cell) and not re.fullmatch(f"{COUNT_CAPTION}|(?i:count)", name)
    ]


def _name(label: str) -> str:
    """The same for 应结订单总金额 and 应结订单金额（元）."""
    return _NO_PART_OF_A_NAME.sub("", folded(label))


def _places_called(label: str, headings: Mapping[str, str]) -> list[str]:
    name = _name(label)
    return [place for place, heading in headings.items() if name and _name(heading) == name]


def _of_the_only_amount(
    aside: Aside, labelled: list[tuple[str, str]], headings: Mapping[str, str], rows: int
) -> list[tuple[str, str]]:
    """A figure that names no column is tied to one only where there is one of each, and it is about all the rows."""
    figures = [(label, figure) for label, figure in labelled if read_number(figure) and not _SIDE_MONEY.search(label)]
    places = [place for place, name in headings.items() if _is_main_amount(name)]
    if len(figures) != 1 or len(places) != 1:
        return []
    [(label, figure)] = figures
    return [(places[0], figure)] if _is_about_all(aside, label, rows) else []


def _is_main_amount(heading: str) -> bool:
    return bool(_AMOUNT_HEADING.search(heading)) and not _SIDE_MONEY.search(heading)


def _is_about_all(aside: Aside, label: str, rows: int) -> bool:
    """Its line counts all the rows. Or it counts none, and its label only says that it is a total."""
    if counts := [count.rows for count in counts_in(aside)]:
        return rows in counts
    return bool(label.strip()) and not _name(label)
