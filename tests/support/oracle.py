"""The judge's rules again, slowly and obviously: one group of rows at a time, in plain Python."""

from collections import Counter
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation, localcontext
from fractions import Fraction

POWERS_OF_TEN = {Fraction(10) ** power for power in range(-40, 40) if power}


@dataclass(eq=False)
class Row:
    id: str
    key: str | None
    text: str | None  # the amount as written
    currency: str
    store: str | None

    @property
    def amount(self):
        try:
            return Decimal(self.text.replace(",", ""))
        except (InvalidOperation, AttributeError):
            return None


@dataclass
class Settings:
    many: tuple = ()
    separator: str | None = None
    tolerance: Decimal = Decimal(0)


def total(rows):
    if any(row.amount is None for row in rows) or len(currencies(rows)) > 1:
        return None
    return sum((row.amount for row in rows), Decimal(0))


def expected(sources, targets, settings):
    """How many source rows match, and each finding as its kind, key and amount, and a mismatch's cause."""
    matched, findings = 0, []
    with localcontext(prec=80):
        findings += [("no_key", row.id, row.amount, None) for row in sources if not row.key]
        findings += [("no_key", row.id, row.amount and -row.amount, None) for row in targets if not row.key]
        for ours, theirs, keys in groups(sources, targets, settings):
            key = min(row.key for row in ours or theirs)
            found = [(kind, key, *rest) for kind, *rest in of_group(ours, theirs, keys, settings)]
            findings += found
            matched += 0 if found else len(ours)
    return matched, Counter(findings)


@dataclass
class Keys:
    """The documents that list keys, those with a key spelt otherwise, and those that list one that doesn't exist."""

    listing: set
    respelled: set
    unknown: set


def groups(sources, targets, settings):
    keys = {row.key for row in sources if row.key}
    leads_to, listing, respelled = {}, set(), set()

    def meant(key):
        """The source key that a target key stands for."""
        near = [each for each in keys if each.upper() == key.upper().replace(" ", "")]
        return key if key in keys or len(near) != 1 else near[0]

    for row in (each for each in targets if each.key):
        parts = [row.key]
        if settings.separator and settings.separator in row.key and row.key not in keys:
            parts = [part.strip() for part in row.key.split(settings.separator)]
            listing.add(row)
        leads_to[row] = {meant(part) for part in parts}
        respelled |= {row} if leads_to[row] != set(parts) else set()
    clusters = [{key} for key in keys]
    for linked in leads_to.values():
        touched = [cluster for cluster in clusters if cluster & linked]
        clusters = [cluster for cluster in clusters if not cluster & linked] + [linked.union(*touched)]
    for cluster in clusters:
        theirs = [row for row in leads_to if leads_to[row] & cluster]
        ours = [row for row in sources if row.key in cluster]
        notes = Keys(listing, respelled, {row for row in listing & {*theirs} if leads_to[row] - keys})
        may_add_up = listing & {*theirs} or len(settings.many) == 2
        if may_add_up and currencies(ours) == currencies(theirs):
            for currency in currencies(ours):
                yield *([row for row in rows if row.currency == currency] for rows in (ours, theirs)), notes
        else:
            yield ours, theirs, notes


def not_cancelled(ours, theirs):
    """Each reversal takes a document of its own store if it can, and of those the last before it."""
    if {row.amount > 0 for row in ours if row.amount} == {True, False}:
        return theirs
    cancelled = []
    for amount, currency in {(row.amount, row.currency) for row in theirs if row.amount}:
        own, opposite = (
            [it for it in theirs if (it.amount, it.currency) == (each, currency)] for each in (amount, -amount)
        )
        stores, last = {row.store or "" for row in opposite}, max((row.id for row in opposite), default="")
        own.sort(key=lambda row: ((row.store or "") in stores, row.id < last, row.id), reverse=True)
        cancelled += own[: len(opposite)]
    return [row for row in theirs if row not in cancelled]


def of_group(ours, theirs, keys, settings):
    netted = bool(theirs) and not not_cancelled(ours, theirs)
    theirs = theirs if netted else not_cancelled(ours, theirs)
    listed, respelled = bool(keys.listing & {*theirs}), keys.respelled
    many = (*settings.many, "target") if netted else settings.many
    everything = ours + theirs
    readable = total(everything) is not None
    several = (len(ours) > 1 and "source" not in many) or (len(theirs) > 1 and "target" not in many)
    adds_up = readable and ours and theirs and abs(total(ours) - total(theirs)) <= settings.tolerance
    if adds_up and several and not listed and len({row.amount for row in everything}) > 1:
        return [("duplicate", total(ours) - total(theirs), None)]  # parts that no setting allows

    kept, documents = without_copies(ours, theirs, listed, respelled, readable, replace(settings, many=many))
    found = surplus([row for row in ours if row not in kept], +1)
    found += surplus([row for row in theirs if row not in documents], -1)
    if readable and kept and documents:
        again = is_multiple(total(documents), total(kept)) and len(documents) > 1
        if again or (is_multiple(total(kept), total(documents)) and len(kept) > 1 and not listed):
            return [*found, ("duplicate", total(kept) - total(documents), None)]
    if respelled & {*documents} and documents == theirs and kept:
        found.append(("altered_key", None, None))
    return found + of_pair(kept, documents, keys, settings)


def of_pair(ours, theirs, keys, settings):
    if not theirs:
        return [("missing", total(ours), None)]
    if not ours:
        return [("extra", total(theirs) and -total(theirs), None)]
    if faults(ours, theirs, settings)[0]:
        return [("mismatch", difference(ours, theirs), cause(ours, theirs, settings))]
    return [("mismatch", difference(ours, theirs), "unknown_key")] if keys.unknown & {*theirs} else []


def without_copies(ours, theirs, listed, respelled, readable, settings):
    def each_is_the_whole(rows, others):
        return readable and others and all(abs(row.amount - total(others)) <= settings.tolerance for row in rows)

    kept, documents = ours, theirs
    if "source" not in settings.many or (each_is_the_whole(ours, theirs) and not listed):
        booked = sorted(ours, key=lambda row: not any(values(row) == values(other) for other in theirs))
        kept = list({row.key: row for row in reversed(booked)}.values())
    if not (listed or "target" in settings.many) or each_is_the_whole(theirs, kept):
        documents = sorted(theirs, key=lambda row: (*faults(kept, [row], settings), row in respelled))[:1]
    return kept, documents


def values(row):
    return row.amount, row.currency, row.store or ""


def surplus(rows, sign):
    if not rows:
        return []
    return [("duplicate", total(rows) and sign * total(rows), None)]


def is_multiple(whole, single):
    return bool(single) and whole % single == 0 and whole / single > 1


def currencies(rows):
    return {row.currency for row in rows}


def faults(ours, theirs, settings):
    """Whether anything differs, and whether the money does."""
    if not ours:
        return False, False
    unknown = total(ours) is None or total(theirs) is None
    money = unknown or currencies(ours) != currencies(theirs) or is_beyond_tolerance(ours, theirs, settings)
    return money or {row.store or "" for row in ours} != {row.store or "" for row in theirs}, money


def is_beyond_tolerance(ours, theirs, settings):
    apart = abs(total(ours) - total(theirs))
    parts = [abs(row.amount) for rows in (ours, theirs) if len(rows) > 1 for row in rows if row.amount]
    return apart > settings.tolerance or 0 < apart >= min([*parts, max(abs(total(ours)), abs(total(theirs)))])


def difference(ours, theirs):
    if len(currencies(ours)) > 1 or len(currencies(theirs)) > 1:
        return None
    if currencies(ours) != currencies(theirs):
        return total(ours)
    return None if total(ours) is None or total(theirs) is None else total(ours) - total(theirs)


def cause(ours, theirs, settings):
    first, second = total(ours), total(theirs)
    if len(currencies(ours)) > 1 or len(currencies(theirs)) > 1:
        return "currency"
    if first is None or second is None:
        return "unreadable"
    if currencies(ours) != currencies(theirs):
        return "currency"
    if not faults(ours, theirs, settings)[1]:
        return "value"
    if first == -second:
        return "sign"
    if second and Fraction(first) / Fraction(second) in POWERS_OF_TEN:
        return "scale"
    to_whole = any(
        len(rows) == 1 and "." not in rows[0].text and other.quantize(1, ROUND_HALF_UP) == rows[0].amount
        for rows, other in ((ours, second), (theirs, first))
    )
    stores_agree = {row.store or "" for row in ours} == {row.store or "" for row in theirs}
    return "rounding" if stores_agree and (abs(first - second) <= Decimal("0.01") or to_whole) else "value"
