"""Filters such as `kind:missing store:S014 amount>1000`, the same on the screen and the command line."""

import operator
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from datetime import tzinfo
from decimal import Decimal
from enum import Enum
from typing import Any

import polars as pl

from qsync_tui.api.kinds import FINDINGS, Cause, Kind
from qsync_tui.basics.errors import UsageError, suggest
from qsync_tui.grammars.amounts import read_number
from qsync_tui.grammars.times import DAY, HOUR, midnight, parse_argument, parse_duration
from qsync_tui.reconcile.numbers import MONEY, exactly
from qsync_tui.wording.messages import word
from qsync_tui.wording.sentences.reconciliation_sentences import Filter

_TERM = re.compile(r"(-?)([^:：=<>!]+)(!=|>=|<=|[:：=<>])(.*)", re.DOTALL)
_ORDERS: dict[str, Callable[[pl.Expr, Any], pl.Expr]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_TEXTS = ("key", "currency", "owner", "note", "side")
_LONGEST = 2000  # characters
BUILT_IN = ("kind", "cause", "amount", "age", "day", "time", "is", "acceptance", *_TEXTS)
IS_FINDING = pl.col("kind").is_in(FINDINGS)


@dataclass(frozen=True)
class Term:
    name: str  # empty for a bare word
    sign: str
    value: str
    negated: bool = False

    @property
    def field(self) -> str | None:
        """The row's field that it names. `row.kind` reaches one that is called as a finding's own column is."""
        return None if self.name in ("", *BUILT_IN) else self.name.removeprefix("row.")


def parse(text: str) -> list[Term]:
    if len(text) > _LONGEST:
        raise UsageError(Filter.too_long(_LONGEST))
    words = shlex.shlex(text, posix=True)
    words.whitespace, words.whitespace_split, words.commenters, words.escape = " \t\n\u3000", True, "", ""
    try:
        return [_term(each) for each in words]
    except ValueError:
        raise UsageError(Filter.open_quote()) from None


def _term(text: str) -> Term:
    if not (found := _TERM.fullmatch(text)):
        return Term("", ":", text)
    minus, name, sign, value = found.groups()
    if name == "row.":
        raise UsageError(Filter.no_field_name(text))
    negated = bool(minus) != (sign == "!=")
    if sign not in _ORDERS:
        sign = "=" if "=" in sign else ":"
    return Term(name, sign, value, negated)


@dataclass(frozen=True)
class Conditions:
    """A field of the rows is in the column `field:` and its name."""

    zone: tzinfo
    now: int
    new_since: int | None = None

    def of(self, terms: list[Term]) -> pl.Expr:
        """The lines of the bridge that are no findings come only when their kind is named."""
        fits = [self._of(term).fill_null(False) != term.negated for term in terms]
        by_kind = any(term.name == "kind" and not term.negated for term in terms)
        return pl.all_horizontal(fits if by_kind else [IS_FINDING, *fits])

    def _of(self, term: Term) -> pl.Expr:
        readers: dict[str, Callable[[Term], pl.Expr]] = {"": _anywhere, "amount": _amount, "is": self._state}
        readers |= {"age": self._age, "day": self._time, "time": self._time}
        readers |= {"acceptance": lambda each: _text(pl.col("acceptance").cast(pl.String), each)}
        readers |= {"kind": lambda each: _named(each, Kind), "cause": lambda each: _named(each, Cause)}
        if term.name in readers:
            return readers[term.name](term)
        if term.name == "key":
            return _text(pl.col("key"), term) | pl.col("keys").list.eval(_text(pl.element(), term)).list.any()
        return _text(pl.col(f"field:{term.field}" if term.field else term.name), term)

    def _state(self, term: Term) -> pl.Expr:
        accepted = pl.col("acceptance").is_not_null()
        is_new = pl.col("is_new") if self.new_since is None else pl.col("first_seen") > self.new_since
        states = {"open": ~accepted, "accepted": accepted, "new": is_new, "timed": pl.col("time").is_not_null()}
        if term.value not in states or term.sign in _ORDERS:
            raise UsageError(Filter.no_such_value(term.name, term.value, suggest(term.value, states)))
        return states[term.value]

    def _age(self, term: Term) -> pl.Expr:
        try:
            return _ORDERS[term.sign](self.now - pl.coalesce("time", "first_seen"), parse_duration(term.value))
        except (KeyError, ValueError):
            raise UsageError(Filter.bad_age()) from None

    def _time(self, term: Term) -> pl.Expr:
        if not term.value:
            return pl.col("time").is_null()
        instant = parse_argument(term.value, self.zone, self.now)
        start = midnight(max(instant, DAY), self.zone)
        end = midnight(start + DAY + 2 * HOUR, self.zone)
        if term.sign not in _ORDERS:
            return pl.col("time").is_between(start, end, "left")
        edge = instant if term.name == "time" else end - 1 if term.sign in (">", "<=") else start
        return _ORDERS[term.sign](pl.col("time"), edge)


def _values(term: Term) -> list[str]:
    """After `=` stands one exact value. After `:` there may be several, and `*`."""
    return re.split("[,，]", term.value) if term.sign == ":" else [term.value]


def _text(column: pl.Expr, term: Term) -> pl.Expr:
    if term.sign in _ORDERS:
        number = read_number(term.value)
        return (
            _ORDERS[term.sign](column, term.value)
            if number is None
            else _ORDERS[term.sign](column.cast(MONEY, strict=False), _number(term))
        )
    if term.sign == ":" and "*" in term.value:
        patterns = (".*".join(map(pl.escape_regex, value.split("*"))) for value in _values(term))
        return column.str.contains(f"(?s)^(?:{'|'.join(patterns)})$")
    return column.fill_null("").is_in(_values(term))


def _anywhere(term: Term) -> pl.Expr:
    columns = pl.col("key", "value0", "value1", "owner", "note")
    return pl.any_horizontal(columns.str.contains_any([term.value], ascii_case_insensitive=True))


def _number(term: Term) -> pl.Expr:
    number = read_number(term.value)
    if number is None or number.copy_abs() >= Decimal(10) ** 19:
        raise UsageError(Filter.not_a_number(term.name, term.value))
    return exactly(number)


def _amount(term: Term) -> pl.Expr:
    """By size, so that `amount>1000` finds a duplicate of -3000 too. With a sign, or against 0, it is as signed."""
    if not term.value and term.sign not in _ORDERS:
        return pl.col("amount").is_null()
    by_size = term.value[:1] not in "+-" and (read_number(term.value) or 0) > 0
    return _ORDERS.get(term.sign, pl.Expr.eq)(pl.col("amount").abs() if by_size else pl.col("amount"), _number(term))


def _named(term: Term, names: type[Enum]) -> pl.Expr:
    """By its name in JSON, or by what the screen calls it in either language."""
    known = {text: each.value for each in names for text in (word(each).text("zh"), word(each).text("en"), each.value)}
    for value in _values(term):
        if value not in known or term.sign in _ORDERS:
            raise UsageError(Filter.no_such_value(term.name, value, suggest(value, (each.value for each in names))))
    return pl.col(term.name).is_in([known[value] for value in _values(term)])
