"""The rules `sum`, `fee` and `reversal` again, slowly and obviously, for one store's keyless rows.

A row is a day and an amount. It answers only whether the books could be right, which is what must not be got wrong.
"""

from collections import defaultdict
from decimal import ROUND_DOWN, ROUND_HALF_DOWN, ROUND_HALF_UP, ROUND_UP, Decimal
from itertools import combinations, permutations

CENT = Decimal("0.01")


def fits(amounts, document, rate):
    def fee(rounding, parts=amounts):
        return sum((each * rate).quantize(CENT, rounding) for each in parts)

    taken = sum(amounts) - document
    nearest = abs(taken - fee(ROUND_HALF_UP)) <= fee(ROUND_HALF_UP, map(abs, amounts)) - fee(
        ROUND_HALF_DOWN, map(abs, amounts)
    )
    return nearest or taken in (fee(ROUND_DOWN), fee(ROUND_UP), fee(ROUND_HALF_UP, [sum(amounts)]))


def without_reversals(rows, days):
    """Every way of leaving out pairs that cancel."""
    yield rows
    for first, second in combinations(range(len(rows)), 2):
        if rows[first][1] == -rows[second][1] and abs(rows[first][0] - rows[second][0]) <= days:
            yield from without_reversals([row for n, row in enumerate(rows) if n not in (first, second)], days)


def could_be_right(sources, documents, rate, days):
    by_day = defaultdict(list)
    for day, amount in sources:
        by_day[day].append(amount)
    return any(
        all(
            abs(day - at) <= days and fits(by_day[day], amount, rate)
            for day, (at, amount) in zip(by_day, order, strict=True)
        )
        for left in without_reversals(documents, days)
        if len(left) == len(by_day)
        for order in permutations(left)
    )
