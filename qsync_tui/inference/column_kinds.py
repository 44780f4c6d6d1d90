"""What each column of a sample holds, going by its values. Its heading only settles what they leave open."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from qsync_tui.grammars import dates, headings
from qsync_tui.grammars.amount_columns import read_numbers
from qsync_tui.grammars.amounts import MARK

_GLANCE = 300  # values, which are enough to tell a column's kind
_NEARLY_ALL = 0.9
_ISO_CURRENCY = (
    r"CNY|CNH|RMB|USD|EUR|GBP|HKD|JPY|CHF|CAD|AUD|NZD|SGD|TWD|MOP|KRW|INR|THB|MYR|VND|IDR|PHP|RUB|BRL|MXN|AED"
)
_CURRENCY_NAMES = {
    **dict.fromkeys(("人民币", "人民币元", "RMB", "¥", "￥"), "CNY"),
    **dict.fromkeys(("美元", "$"), "USD"),
    **dict.fromkeys(("欧元", "€"), "EUR"),
    **dict.fromkeys(("英镑", "£"), "GBP"),
    **dict.fromkeys(("港币", "港元"), "HKD"),
    "日元": "JPY",
}
_PHONE_OR_EMAIL = r"1[3-9][0-9]{9}|[^@\s]+@[^@\s]+\.[A-Za-z]+"
_EPOCH = r"1[0-9]{12}|1[0-9]{9}|20[0-9]{6}([0-9]{6})?"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    as_sent: pl.Series  # null where it is empty

    @cached_property
    def text(self) -> pl.Series:
        """Without the spaces around it."""
        return self.as_sent.str.strip_chars().replace("", None)

    @cached_property
    def glance(self) -> pl.Series:
        filled = self.text.drop_nulls()
        return filled.gather_every(len(filled) // _GLANCE + 1)

    def share_like(self, pattern: str) -> float:
        fits = self.glance.str.contains(f"^(?:{pattern})$")
        return int(fits.sum()) / max(len(fits), 1)

    @cached_property
    def folded(self) -> pl.Series:
        """As a key. One that the target respelled is still the key, and the judge will report each such row."""
        return self.text.str.to_lowercase().str.strip_chars_start("0")

    @cached_property
    def distinct(self) -> int:
        return self.text.drop_nulls().n_unique()

    @property
    def uniqueness(self) -> float:
        return self.distinct / max(self.text.count(), 1)

    @cached_property
    def numbers(self) -> pl.Series:
        """Rough ones, which only serve as evidence."""
        return read_numbers(self.text).number.cast(pl.Float64)

    @cached_property
    def is_whole(self) -> bool:
        return self.share_like("-?[0-9]+") == 1

    @cached_property
    def is_time(self) -> bool:
        if self.share_like(f"(?:{dates.STARTS_WITH_A_DAY}).*") >= _NEARLY_ALL:
            return True
        is_named_so = headings.is_of_time(self.name) and not headings.is_of_money(self.name)
        return is_named_so and self.share_like(f"{_EPOCH}|{dates.SERIAL}") >= _NEARLY_ALL

    @cached_property
    def is_number(self) -> bool:
        """One that measures something. A code, a time or a row's place isn't, though it has only digits."""
        is_code = headings.is_of_key(self.name) or self.share_like("0[0-9]+|[0-9]{11,}") > 0.5
        if self.is_time or self.is_counter or (self.is_whole and (is_code or self.only_rises)):
            return False
        # A column named as money is still money where some of its cells are junk.
        least = 0.5 if headings.is_of_money(self.name) else _NEARLY_ALL
        return read_numbers(self.glance).number.count() >= max(least * len(self.glance), 1)

    @cached_property
    def is_money(self) -> bool:
        if not self.is_number or headings.is_of_quantity(self.name):
            return False
        has_decimals = self.share_like(rf".*([.,][0-9]|{MARK}).*") > 0 and not headings.is_of_key(self.name)
        return has_decimals or headings.is_of_money(self.name)

    @cached_property
    def is_currency(self) -> bool:
        codes = self.glance.str.to_uppercase().replace(_CURRENCY_NAMES)
        return int(codes.str.contains(f"^(?:{_ISO_CURRENCY})$").sum()) >= max(_NEARLY_ALL * len(codes), 1)

    @property
    def currencies(self) -> set[str]:
        """By their codes, however the column writes them."""
        return set(self.text.drop_nulls().unique().str.to_uppercase().replace(_CURRENCY_NAMES))

    @cached_property
    def is_party(self) -> bool:
        """Whether it says who a row is about, as a customer's number or a phone does."""
        is_contact = not headings.is_of_key(self.name) and self.share_like(_PHONE_OR_EMAIL) >= _NEARLY_ALL
        return headings.is_of_party(self.name) or is_contact

    @property
    def has_currency_codes(self) -> bool:
        return self.share_like("[A-Za-z]{3}") >= _NEARLY_ALL

    @cached_property
    def serials(self) -> pl.Series:
        """The last number in each value, such as 17 of D-017."""
        return self.text.drop_nulls().str.extract(r"([0-9]{1,18})\D*$").cast(pl.Int64)

    @cached_property
    def counts_rows(self) -> bool:
        """Whether each row has the next number, whatever stands before it."""
        steps = self.serials.head(_GLANCE * 10).diff().slice(1)
        return len(steps) > 0 and bool((steps == 1).fill_null(False).all())

    @cached_property
    def only_rises(self) -> bool:
        """As a system's own ids do."""
        steps = self.serials.head(_GLANCE).diff().slice(1)
        return len(steps) > 3 and bool((steps > 0).fill_null(False).all()) and not headings.is_of_money(self.name)

    @cached_property
    def is_counter(self) -> bool:
        if not self.is_whole or headings.is_of_money(self.name):
            return False
        return headings.is_row_number(self.name) or (self.counts_rows and self.serials[0] <= 2)


def columns_of(rows: pl.DataFrame) -> list[Column]:
    return [Column(cells.name, cells.replace("", None)) for cells in rows]
