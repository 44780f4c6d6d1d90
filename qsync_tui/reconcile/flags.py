"""Whether two values of a status field may be one word, spelt in two ways.

void     VOID, voided    yes
作废      作廢, 已作废      yes
1        true, Y         yes
valid    invalid         no
已审核    未审核           no
"""

import re
import unicodedata
from difflib import SequenceMatcher

_YES, _NO = ("true", "1", "y", "yes", "t", "是"), ("false", "0", "n", "no", "f", "否")
_NEGATION = re.compile(r"^(un|in|dis|non|not|re)|[未不非无反]")
_SHARED_PREFIX = re.compile(r"(.*[^\W\d][\s_.-]).*\0\1")  # as in STATUS_VOID and STATUS_PAID
_UNSPOKEN = re.compile(r"[\s_-]|^0+(?=\d)|\.0+$|^已")
# The traditional forms of the characters that states of documents are written with.
_SIMPLIFIED = str.maketrans(
    "廢刪銷關閉無沖紅棄駁終絕審過敗註鎖凍結單據貨換還暫啟標記訂狀態為經",
    "废删销关闭无冲红弃驳终绝审过败注锁冻结单据货换还暂启标记订状态为经",
)
_SHORTEST_STEM = 3
_ALIKE = 0.8


def _plain(value: str) -> str:
    text = _UNSPOKEN.sub("", unicodedata.normalize("NFKC", value).casefold().translate(_SIMPLIFIED))
    return next((words[0] for words in (_YES, _NO) if text in words), text)


def is_another_spelling(value: str, other: str) -> bool:
    if shared := _SHARED_PREFIX.match(f"{value}\0{other}"):
        value, other = value.removeprefix(shared[1]), other.removeprefix(shared[1])
    first, second = sorted((_plain(value), _plain(other)), key=len)
    if value.startswith("-") != other.startswith("-") or not first:
        return False
    if first == second:
        return True
    if _NEGATION.findall(first) != _NEGATION.findall(second) or re.search(r"\d", first + second):
        return False
    is_stem = second.startswith(first) and len(first) >= _SHORTEST_STEM
    return is_stem or SequenceMatcher(None, first, second).ratio() >= _ALIKE
