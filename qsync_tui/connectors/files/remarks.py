"""The lines that people and report writers put among the rows: remarks, signatures, units and summary headings."""

import re
from collections.abc import Sequence
from itertools import pairwise

from qsync_tui.connectors.files.grid import has_digits
from qsync_tui.grammars.amounts import looks_like_number

_SIGNER = "(?:制表|制单|填表|编制|审核|复核|审批|批准|经办|负责|打印|导出|操作)[人员]"
_CAPTION = (
    r"(?:制表|制单|填表|编制|审核|复核|审批|批准|经办|打印|导出|下载|查询|生成|操作|[已待][收支])[^\d:：]{0,4}"
    r"|[^\d:：]{0,4}(?:负责人|主管|经理|签字|签名|签章|盖章|提示|说明)|出纳|会计|记账|单位|备\s*注|注"
    r"|(?i:(?:prepared|approved|checked|reviewed|signed|printed|exported|generated)(?: \w+)?|notes?|remarks?|signature)"
)
ROW_WORDS = "rows?|records?|transactions?|entries|payments?"
COUNT_CAPTION = (
    r"[^\d\s,:：#]{0,6}(?:[笔单条]数|记录总?数)"
    rf"|(?i:(?:total )?(?:total|number of|no\. of) (?:{ROW_WORDS})|(?:{ROW_WORDS}|total)[ _]count)"
)
_TALLY = rf"{COUNT_CAPTION}|(?:总|合计)金额|(?i:total amount)"
_LABELLED = rf"(?:{_CAPTION}|{_TALLY})\s*[:：].*|{_TALLY}|{_SIGNER}|#+(?:\s+\D|-|\D.*[:：]).*"
_FOOTER = (
    r"[-=*_—]{3,}(?:.*[-=*_—]{3})?|:?-{3,}:?|[(（]?(?:以下空白|以下无正文|暂无(?:数据|记录))[)）]?|以上.+|.*仅供参考.*|汇总(?:表|信息|数据)?|"
    r"第\s*\d+\s*页.*|共\s*\d+\s*[笔条页行].*"
    r"|(?i:page \d+(?: of \d+)?|end of (?:report|file|statement)|summary|this report .+)"
    rf"|(?i:(?:total:?|#)? ?\(?\d+ (?:{ROW_WORDS})(?: affected| selected| exported)?[.)]?)"
)
DATE = r"\d{4}[-/年]\d\d?[-/月]\d\d?日?(?: [\d:]+)?"
_FENCE = r"(?:```|~~~)\w*"
_SUMMARY = r"\D{0,8}(?:笔数|单数|条数|总金?额|合计|汇总)\D{0,5}|(?i:(?:\w+[ _])?(?:count|total)(?:[ _]\w+)?)"
_MEASURE = re.compile(r"[数额费计]\W*元?\W*$|(?i:(?<![a-z])(?:count|total|amount|sum)(?![a-z]))")
_COUNT = re.compile(r"笔数|单数|条数|(?i:(?<![a-z])count(?![a-z]))")
_ID = re.compile(r"号$|(?i:(?<![a-z])(?:no|id|ref|reference|number)\.?$)")
_UNIT = re.compile(
    r"(?:单位[:：])?(?:[千万]?元|美元|人民币|[件个笔台吨]|千克|[借贷]方|[¥￥$€£%]|CNY|RMB|USD|EUR)"
    r"|(?i:k?g|mg|[kcm]?m|m?s|min|h|m?l|pcs|units?|debit|credit)|[(（\[]\D{1,12}[)）\]]|-*"
)

# No row is one of these lines, but for the units, unless a cell of it matches.
MARKS = f"{_LABELLED}|{_FOOTER}|{_FENCE}|{_SUMMARY}"


def is_fence(cells: Sequence[str]) -> bool:
    return bool(re.fullmatch(_FENCE, "".join(cells).strip()))


def is_remark(cells: Sequence[str]) -> bool:
    """A memo may start with 备注： too, so every other cell must be part of the remark."""
    filled = list(filter(None, cells))
    if not filled or not re.fullmatch(f"{_LABELLED}|{_FOOTER}", filled[0]):
        return False
    if all(re.fullmatch(_TALLY, cell) for cell in filled):  # the heading of a summary
        return False
    counts = bool(re.search(rf"[:：].*\d\s*[笔条]|\d (?i:{ROW_WORDS})", filled[0]))  # 已收入:3笔,100.00元
    return all(_goes_on(before, cell, counts) for before, cell in pairwise(filled))


def _goes_on(before: str, cell: str, counts: bool) -> bool:
    """Whether the cell is part of a remark too."""
    if re.fullmatch(rf"{_LABELLED}|{_FOOTER}|\D{{1,12}}[:：].*|{DATE}", cell):
        return True
    if re.search(f"[:：]$|^{_SIGNER}$", before):
        return True
    if counts:
        return cell.endswith("元") or (looks_like_number(cell) and "." in cell)
    return bool(re.fullmatch(_TALLY, before)) and looks_like_number(cell)


def is_units(cells: Sequence[str], keys: Sequence[int]) -> bool:
    keyed = any(cells[place].strip("-") for place in keys)
    return len(cells) > 1 and not keyed and all(map(_UNIT.fullmatch, cells))


def is_summary_heading(cells: Sequence[str], set_apart: bool) -> bool:
    filled = list(filter(None, cells))
    if len(filled) < 2 or re.search(r"\d", "".join(filled)) or not any(re.fullmatch(_SUMMARY, c) for c in filled):
        return False
    if any(map(_ID.search, filled)) and not any(map(_COUNT.search, filled)):  # more documents, of another kind
        return False
    return set_apart or sum(bool(_MEASURE.search(cell)) for cell in filled) > 1


def is_under(heading: Sequence[str], above: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether the row belongs to a summary: nothing beyond its headings, and numbers where they call for them.

    After its first row, only more of the same kind do: one for each currency, say. Documents may follow.
    """
    filled = [(name, cell) for name, cell in zip(heading, cells, strict=True) if cell]
    measures = [cell for name, cell in filled if _MEASURE.search(name)]
    if not (measures and all(map(looks_like_number, measures)) and all(name for name, _ in filled)):
        return False
    return above == heading or _has_like_labels(heading, above, cells)


def _has_like_labels(heading: Sequence[str], above: Sequence[str], cells: Sequence[str]) -> bool:
    labels = [place for place, name in enumerate(heading) if name and not _MEASURE.search(name)]
    return bool(labels) and all(has_digits(cells[place]) == has_digits(above[place]) for place in labels)
