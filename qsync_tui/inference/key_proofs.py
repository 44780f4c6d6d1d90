"""Whether a key that tells the rows apart also pairs the right ones.

    no   amount        voucher  total
    501  10.50         501       7.25
    502   2.00         502      10.50

Both numbers are unique, and all are shared. But they follow one another, as any two systems' do, and the money of the
rows that they pair differs. So they are no key.
"""

from itertools import product

from qsync_tui.inference.agreement import Link
from qsync_tui.inference.candidate_keys import Key, KeyValues
from qsync_tui.inference.column_kinds import Column

LEAST_SHARE = 0.05  # of the smaller side's values, where other columns bear the pairs out
MANY_SHARED = 200  # values, which chance doesn't give
_SHARE_ALONE = 0.5  # where no other column bears them out
_FEW_VALUES = 20
_FAR_MORE = 4  # times
_NEARLY_ALWAYS = 0.9
_VARIED = 0.2  # how often its values agree by chance
_DENSE = 0.3  # of the numbers between its least and its greatest. Two such columns overlap by chance


def is_sure(key: Key) -> bool:
    if not key.shared or _only_counts_rows(key) or _repeats_among_strangers(key):
        return False
    if _may_be_a_coincidence(key) or _is_a_chance_mix(key):
        return False
    if _is_borne_out(key) or _has_money_in_ratio(key):
        return key.share >= LEAST_SHARE or key.shared >= MANY_SHARED
    return _is_sure_alone(key)


def _may_be_a_coincidence(key: Key) -> bool:
    """A customer and a clerk may tell a few rows apart, and all that goes with the customer then agrees.

    So may two systems' own counts, such as D9 and D10. Where both sides have figures, such a key needs one to agree.
    """
    is_unnamed_mix = len(key.links) > 1 and not key.named_as_key
    if is_unnamed_mix and _has_a_rival_part(key):
        return True
    if not ((is_unnamed_mix or key.is_own_count) and _has_figures(key)):
        return False
    return not (any(each.link.source.is_number for each in key.witnesses) or _has_money_in_ratio(key))


def _has_a_rival_part(key: Key) -> bool:
    """Several columns may hold the same few small numbers, such as a line's number and a quantity."""
    small = [link for link in key.links if all(each.is_whole and each.distinct <= _FEW_VALUES for each in link)]
    return len(small) > 1


def _is_a_chance_mix(key: Key) -> bool:
    return len(key.links) > 1 and (_parts_disagree(key) or _mixes_up_few_rows(key))


def _parts_disagree(key: Key) -> bool:
    """The sides share many emails, say, but the number beside one is the same only now and then."""
    if key.sample.is_partial:
        return False
    return any(key.without(link).shared > _FAR_MORE * key.shared for link in key.links)


def _mixes_up_few_rows(key: Key) -> bool:
    """A few rows are told apart by almost any two columns. So repeats with other money speak against them."""
    return key.shared < _FEW_VALUES and sum(map(_repeats_with_other_money, (key.ours, key.theirs))) > 1


def _repeats_with_other_money(values: KeyValues) -> int:
    return values.differing_in([column.text for column in values.side.columns if column.is_money])


def _has_figures(key: Key) -> bool:
    sides = (key.sample.source, key.sample.target)
    return all(any(each.is_number and each not in key.columns for each in side) for side in sides)


def _is_borne_out(key: Key) -> bool:
    if all(column.is_time for column in key.columns):
        return any(each.link.source.is_number for each in key.witnesses)  # a time is the key only of a list of figures
    # Two systems' own ids pair each row with a neighbour, which often has the same store and customer.
    if all(column.only_rises for column in key.columns) and _is_dense(key):
        return any(each.beyond_chance >= _NEARLY_ALWAYS for each in key.witnesses)
    return bool(key.witnesses)


def _is_sure_alone(key: Key) -> bool:
    if key.is_bare or key.has_time or key.uniqueness < _NEARLY_ALWAYS or _may_be_own_serials(key):
        return False
    if key.shared == 1 and not key.named_as_key:
        return False
    return key.share >= _SHARE_ALONE or (key.shared >= MANY_SHARED and not _is_dense(key))


def _only_counts_rows(key: Key) -> bool:
    if (
        key.is_bare and key.uniqueness < _SHARE_ALONE
    ):  # as when a counter's first values are another list's line numbers
        return True
    return key.counts_rows and (key.is_bare or _has_slipped(key))


def _has_slipped(key: Key) -> bool:
    """After a missing row, two counters pair each row with its neighbour, so the values that differ are all there."""
    if not key.witnesses:
        return False
    surest = min(key.witnesses, key=lambda each: each.chance)
    return any(_differ_by_a_row(key, each.link) for each in key.witnesses if each is surest or each.chance < _VARIED)


def _differ_by_a_row(key: Key, link: Link) -> bool:
    ours, theirs = key.pairing.ours(link.source.text), key.pairing.theirs(link.target.text)
    differ = ours.ne_missing(theirs)
    elsewhere = int(ours.filter(differ).is_in(theirs.filter(differ).implode()).sum())
    return elsewhere > 2 and 2 * elsewhere > int(differ.sum())


def _repeats_among_strangers(key: Key) -> bool:
    """A document's parts share its store and its customer. Two documents of one customer share only that."""
    if any(column.is_party for column in key.columns):
        return any(values.differing_in([values.side.whole]) for values in (key.ours, key.theirs))
    # A handful of pairs has no witness, since no agreement among so few is telling.
    telling = [each.link for each in key.witnesses or key.agreements if each.chance < 0.5 <= each.beyond_chance]
    ours, theirs = [link.source for link in telling], [link.target for link in telling]
    return _repeats_differ(key.ours, ours) or _repeats_differ(key.theirs, theirs)


def _repeats_differ(values: KeyValues, witnesses: list[Column]) -> bool:
    """A row with the first one's amount is its copy, even if another clerk has booked it."""
    if not values.repeats:
        return False
    strangers = values.differing_in([column.text for column in witnesses if not column.is_number])
    if any(column.is_money for column in values.side.columns):
        strangers = min(strangers, _repeats_with_other_money(values))
    return 2 * strangers > values.repeats


def _has_money_in_ratio(key: Key) -> bool:
    ours = [each for each in key.sample.source if each.is_number]
    theirs = [each for each in key.sample.target if each.is_number]
    pairs = ((one, other) for one, other in product(ours, theirs) if one.is_money or other.is_money)
    return any(key.pairing.ratio(one.numbers, other.numbers) for one, other in pairs)


def _may_be_own_serials(key: Key) -> bool:
    """Two systems' own serial numbers overlap, and only their figures would show that they pair strangers."""
    return _has_figures(key) and _is_dense(key) and not _some_money_agrees(key)


def _is_dense(key: Key) -> bool:
    serials = key.links[0].source.serials.drop_nulls().unique().sort()
    return len(serials) > 0 and len(serials) >= _DENSE * (serials[-1] - serials[0] + 1)


def _some_money_agrees(key: Key) -> bool:
    """Of so few pairs that no agreement could be telling."""
    agreements = (each for each in key.pairing.agreements if each.link.source.is_money)
    return len(key.pairing) < 10 and (len(key.pairing) < 3 or any(each.share > 0.5 for each in agreements))
