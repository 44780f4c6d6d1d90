"""How two sides correspond: the key, the amount, the currency, and the other columns that can be compared."""

from dataclasses import dataclass
from itertools import chain, product

from qsync_tui.grammars import headings
from qsync_tui.inference.agreement import Agreement, Link, Pairing
from qsync_tui.inference.candidate_keys import Key
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.key_search import find_key
from qsync_tui.inference.money_search import Amounts, find_money
from qsync_tui.inference.samples import Sample

# Of the pairs. Columns that agree less often are two facts, such as the dates of a sale and of its booking.
_USUAL = 0.8
_WITH_ONE_NAME = 0.5
_TWIN = 0.9


@dataclass(frozen=True)
class Outline:
    pairing: Pairing
    key: Key | None
    amount: Amounts | None
    currency: Link | None
    compare: list[Link]

    def left_out(self, columns: list[Column]) -> list[Column]:
        links = [*(self.key.links if self.key else ()), *self.compare, *filter(None, [self.currency])]
        used = {column for link in links for column in link} | (self.amount.columns if self.amount else set())
        return [column for column in columns if column not in used]


def unique_columns(columns: list[Column]) -> list[str]:
    """For the operator to choose a key among. One row in twenty may be a duplicate."""
    return [column.name for column in columns if column.uniqueness >= 0.95 and not column.is_money]


def outline_of(sample: Sample) -> Outline | None:
    """None where no key is sure."""
    key = find_key(sample)
    return outline_by(key.pairing, key) if key else None


def outline_by(pairing: Pairing, key: Key | None) -> Outline:
    money = find_money(pairing)
    amount = money[0] if money else None
    used = set(key.columns if key else ()) | (amount.columns if amount else set())
    currency = _currency(pairing) if amount else None
    used |= set(currency or ())
    compare = _unused([*single_columns(money[1:]), *(each.link for each in _corresponding(pairing))], used)
    if amount:
        compare += _twins_of(amount, pairing, used.union(*compare))
    compare.sort(key=lambda link: pairing.sample.source.index(link.source))
    return Outline(pairing, key, amount, currency, compare)


def _unused(links: list[Link], used: set[Column]) -> list[Link]:
    """Each column is in one at most."""
    kept: list[Link] = []
    for link in links:
        if used.union(*kept).isdisjoint(link):
            kept.append(link)
    return kept


def _twins_of(amount: Amounts, pairing: Pairing, used: set[Column]) -> list[Link]:
    """A side may have the amount twice, as it was sent and as it was booked. Either could be the one that is wrong.

    Beside several currencies, the second is the amount in the books' own, and rightly differs.
    """
    columns = [*pairing.sample.source, *pairing.sample.target]
    if any(each.is_currency and each.distinct > 1 for each in columns):
        return []
    links = [each.link for each in pairing.agreements if each.share >= _TWIN]
    return [link for link in links if amount.columns & {*link} and not used >= {*link}]


def single_columns(money: list[Amounts]) -> list[Link]:
    """A net beside the other side's tax is in one ratio with it, and is no difference."""
    plain = [each for each in money if len(each.columns) == 2]
    links = [(Link(each.source.plus[0], each.target.plus[0]), each.ratio) for each in plain]
    return [link for link, ratio in links if ratio == 1 or _has_one_name(link)]


def _currency(pairing: Pairing) -> Link | None:
    """Even if they disagree on every row, which is then a finding."""
    ours = [each for each in pairing.sample.source if each.is_currency]
    theirs = [each for each in pairing.sample.target if each.is_currency]
    links = [Link(*columns) for columns in product(ours, theirs)]
    agreeing = (each.link for each in pairing.agreements if each.link in links)
    return next(chain(agreeing, filter(_has_currency_codes, links)), None)


def _has_currency_codes(link: Link) -> bool:
    return link.source.has_currency_codes and link.target.has_currency_codes


def _corresponding(pairing: Pairing) -> list[Agreement]:
    found = [each for each in pairing.agreements if _corresponds(each, len(pairing))]
    return sorted(found, key=lambda each: (-round(each.share, 1), not _has_one_name(each.link), -each.share))


def _corresponds(agreement: Agreement, pairs: int) -> bool:
    link, share = agreement.link, agreement.share
    if _follows_the_order_of_rows(agreement):
        return False
    if _has_one_name(link):
        return share >= _WITH_ONE_NAME
    is_usual = share >= _USUAL or (pairs < 10 and agreement.rows >= max(pairs - 1, 2))
    # Any two flags agree if both are nearly always 0, but two columns that always say "shipped" mean the same.
    is_flag = link.source.share_like(r"(?i)-?[0-9](\.0*)?|true|false|[yn]|yes|no|是|否|-") > 0.5
    return is_usual and (agreement.beyond_chance >= _WITH_ONE_NAME or not is_flag)


def _follows_the_order_of_rows(agreement: Agreement) -> bool:
    """Such columns keep in step until a row is missing, and then differ on every later row."""
    link, share = agreement.link, agreement.share
    if any(each.is_counter or headings.is_row_number(each.name) for each in link):
        return True
    if any(headings.is_of_balance(each.name) for each in link) and share < _USUAL:
        return True
    return _are_own_ids(link) and share <= 0.99


def _are_own_ids(link: Link) -> bool:
    return not link.source.is_time and all(each.only_rises and each.uniqueness == 1 for each in link)


def _has_one_name(link: Link) -> bool:
    return headings.words_in(link.source.name) == headings.words_in(link.target.name)
