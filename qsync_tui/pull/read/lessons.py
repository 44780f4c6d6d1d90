"""What a listing's replies have taught, and the verdicts that a later lesson overturns.

A lesson is a line of text in the strategy's `learned` set:

    good ["code", "0"]      replies with rows have this code
    count data.total        this number has equalled the rows, so it counts them
    limit 200               a read stopped at this many rows, and narrower ones brought more
    beyond 200              a later read got further, so that is no limit now
    walked 100              pages of this size come full, and the totals held through a walk
    unordered               a read's rows weren't in order of time

The evidence may come after the window that needed it. So a window notes each premise of its verdict, and is read again
if a lesson overturns one:

    empty {"code": "1"}     a reply with this code was taken for "no rows", before any had rows
    doubted {"code": "1"}   or it was doubted
    uncounted data.total    this number was above the rows, and wasn't known to count them
    whole 200               this many rows were taken for all

`empty` and `uncounted` are kept among the lessons too, since what overturns them may come in a later pull.
"""

import json
from collections.abc import Iterable, Set

from qsync_tui.connectors.reply_claims import Count, GoodCodes, Shape, is_good

UNORDERED = "unordered"
_MOST_CODES = 2  # for one path: a second shows that the field is data


def _values(learned: Iterable[str], kind: str) -> list[str]:
    return [lesson.removeprefix(f"{kind} ") for lesson in learned if lesson.startswith(f"{kind} ")]


def good_codes(learned: Set[str]) -> GoodCodes:
    good: dict[str, list[str]] = {}
    for path, value in map(json.loads, _values(learned, "good")):
        good.setdefault(path, []).append(value)
    return good


def learn_codes(learned: set[str], shape: Shape) -> None:
    """From a reply with rows."""
    for path, value in shape.plain_codes.items():
        lesson = f"good {json.dumps([path, value])}"
        if lesson not in learned and len(good_codes(learned).get(path, ())) < _MOST_CODES:
            learned.add(lesson)


def believes_empty(learned: set[str], premises: set[str], shape: Shape) -> bool:
    good, codes = good_codes(learned), json.dumps(shape.plain_codes, sort_keys=True)
    if not is_good(shape, good):
        if shape.plain_codes and not shape.is_hollow:
            premises.add(f"doubted {codes}")
        return False
    if not (good or shape.is_vouched_for):
        premises.add(f"empty {codes}")
        learned.add(f"empty {codes}")
    return True


def unmet_count(
    learned: set[str], premises: set[str], counts: Iterable[Count], rows: int, pages: int, *, can_page: bool
) -> Count | None:
    """A count, named by no setting, that says there are more than these `rows` and `pages`."""
    for count in counts:
        if count.of_pages:
            if count.number > max(pages, 1) and not can_page:
                return count
        elif count.number == rows > 1:  # a total of one may as well be a quantity
            learned.add(f"count {count.path}")
        elif count.number > rows:
            if not can_page or count.path.startswith("header:") or f"count {count.path}" in learned:
                return count
            premises.add(f"uncounted {count.path}")
            learned.add(f"uncounted {count.path}")
    return None


def learn_totals_hold(learned: set[str], size: int) -> None:
    learned.add(f"walked {size}")


def totals_hold(learned: Set[str], size: int) -> bool:
    return f"walked {size}" in learned


def whole(rows: int) -> str:
    return f"whole {rows}"


def learn_limit(learned: set[str], rows: int) -> None:
    learned.add(f"limit {rows}")


def learn_depth(learned: set[str], rows: int) -> None:
    """From a read that served this many."""
    learned.update([f"beyond {limit}" for limit in _values(learned, "limit") if int(limit) < rows])


def is_limit(learned: Set[str], rows: int) -> bool:
    return f"limit {rows}" in learned and f"beyond {rows}" not in learned


def _is_overturned(premise: str, learned: Set[str]) -> bool:
    kind, _, value = premise.partition(" ")
    if kind in ("empty", "doubted"):
        good = good_codes(learned)
        return bool(good) and is_good(Shape(json.loads(value)), good) == (kind == "doubted")
    if kind == "uncounted":
        return f"count {value}" in learned
    return kind == "whole" and is_limit(learned, int(value))


def any_overturned(premises: Iterable[str], learned: Set[str]) -> bool:
    return any(_is_overturned(premise, learned) for premise in premises)


def overturned(learned: Set[str]) -> set[str]:
    """The kept premises whose windows have yet to be read again."""
    return {each for each in learned if _is_overturned(each, learned) and f"reread {each}" not in learned}


def mark_reread(learned: set[str]) -> None:
    learned.update([f"reread {premise}" for premise in overturned(learned)])
