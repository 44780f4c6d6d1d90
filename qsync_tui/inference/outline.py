"""How two sides correspond: the key, the amount, the currency, and the other columns that can be compared."""

from dataclasses import dataclass

from qsync_tui.grammars import headings
from qsync_tui.inference.agreement import Agreement, Link, Pairing
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.key_search import Key, find_key
from qsync_tui.inference.money_search import Amounts, find_money, typical
from qsync_tui.inference.samples import Sample

_USUAL = (
    0.8  # of the pairs. Columns that agree less often are two facts, such as the dates of a sale and of its booking
)
_WITH_ONE_NAME = 0.5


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

    def _outweighs_amount(self, column: Column) -> bool:
        """Then only a tax or a fee may have agreed, while the amount's own partner is empty."""
        return (
            self.amount is not None
            and column.is_money
            and typical(column.numbers) > typical(self.amount.source.numbers)
        )

    @property
    def unchecked_money(self) -> tuple[list[Column], list[Column]]:
        """Of each side, where it could differ with no finding. Money that only one side keeps, such as a fee, can't."""
        ours, theirs = self.left_out(self.pairing.sample.source), self.left_out(self.pairing.sample.target)
        figures = [each for each in ours if _could_be_money(each)], [each for each in theirs if _could_be_money(each)]
        has_money = any(each.is_money for side in figures for each in side)
        if (has_money and not self.amount) or (all(figures) and (has_money or not self.amount)):
            return figures
        for own, other, index in ((figures[0], theirs, 0), (figures[1], ours, 1)):
            blank = [each for each in other if not each.distinct]
            if blank and any(self._outweighs_amount(each) for each in own):
                return (blank, own) if index else (own, blank)
        currencies = [each for each in ours if each.is_currency], [each for each in theirs if each.is_currency]
        return (
            currencies
            if all(currencies) and not self.currency and _varies(*currencies[0], *currencies[1])
            else ([], [])
        )


def _varies(*columns: Column) -> bool:
    return any(each.distinct > 1 for each in columns) or all(each.has_currency_codes for each in columns)


def _could_be_money(column: Column) -> bool:
    if headings.is_of_balance(column.name) or headings.is_of_quantity(column.name):
        return False
    if headings.is_of_money(column.name) and not column.is_time:
        return column.is_number or not column.distinct or column.share_like(r".*[0-9].*") > 0.5
    return column.is_money or (column.is_number and column.distinct > min(20, len(column.text) // 2))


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
    compare = []
    for link in (*_single_columns(money[1:]), *(each.link for each in _corresponding(pairing))):
        if not used & {*link}:
            compare.append(link)
            used |= {*link}
    compare.sort(key=lambda link: pairing.sample.source.index(link.source))
    return Outline(pairing, key, amount, currency, compare)


def _single_columns(money: list[Amounts]) -> list[Link]:
    """A net beside the other side's tax is in one ratio with it, and is no difference."""
    plain = [each for each in money if len(each.columns) == 2]
    links = [(Link(each.source.plus[0], each.target.plus[0]), each.ratio) for each in plain]
    return [link for link, ratio in links if ratio == 1 or _has_one_name(link)]


def _currency(pairing: Pairing) -> Link | None:
    """Even if they disagree on every row, which is then a finding."""
    ours, theirs = (
        [each for each in side if each.is_currency] for side in (pairing.sample.source, pairing.sample.target)
    )
    agreeing = [each.link for each in pairing.agreements if each.link.source in ours and each.link.target in theirs]
    coded = [
        Link(one, other) for one in ours for other in theirs if one.has_currency_codes and other.has_currency_codes
    ]
    return next(iter(agreeing or coded), None)


def _corresponding(pairing: Pairing) -> list[Agreement]:
    found = [each for each in pairing.agreements if _corresponds(each, len(pairing))]
    return sorted(found, key=lambda each: (-round(each.share, 1), not _has_one_name(each.link), -each.share))


def _corresponds(agreement: Agreement, pairs: int) -> bool:
    link, share = agreement.link, agreement.share
    if any(each.is_counter or headings.is_row_number(each.name) for each in link):
        return False
    # After one missing row, every later balance differs.
    if any(headings.is_of_balance(each.name) for each in link) and 0 < share < _USUAL:
        return False
    if all(each.only_rises and each.uniqueness == 1 for each in link) and not (link.source.is_time or share > 0.99):
        return False  # each system's own ids, which keep in step for a while
    if _has_one_name(link):
        return share >= _WITH_ONE_NAME
    is_usual = share >= _USUAL or (pairs < 10 and agreement.rows >= max(pairs - 1, 2))
    # Any two flags agree if both are nearly always 0, but two columns that always say "shipped" mean the same.
    is_flag = link.source.share_like(r"(?i)-?[0-9](\.0*)?|true|false|[yn]|yes|no|是|否|-") > 0.5
    return is_usual and (agreement.beyond_chance >= _WITH_ONE_NAME or not is_flag)


def _has_one_name(link: Link) -> bool:
    return headings.words_in(link.source.name) == headings.words_in(link.target.name)
