"""What a reconciliation rests on: the key, the amounts with their units and signs, the times, and what to compare.

A setting that the config has is kept, unless the rows show it to be of no use, as a key that pairs nothing is.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from qsync_tui.api.kinds import Role
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.document import stacked
from qsync_tui.config.settings import Amount
from qsync_tui.grammars import headings
from qsync_tui.grammars.date_columns import read_times
from qsync_tui.inference.agreement import Link, Pairing, key_of
from qsync_tui.inference.candidate_keys import Key
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.daily_totals import Dated
from qsync_tui.inference.formulas import HABIT, Formula, converted
from qsync_tui.inference.key_search import find_key
from qsync_tui.inference.keyless import explained, likeliest_amounts, pairing_by_amount, possible_amounts
from qsync_tui.inference.money_search import Sum, typical
from qsync_tui.inference.outline import Outline, outline_by, unique_columns
from qsync_tui.inference.running_balances import RunningBalance, find_balance
from qsync_tui.inference.samples import Sample
from qsync_tui.inference.stray_money import stray_money
from qsync_tui.suggest.field_recipes import amount_setting, names_of, shown
from qsync_tui.suggest.leftovers import days_of
from qsync_tui.suggest.workbench import Changes, Workbench
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.suggestion_sentences import Evidence, Guess

Formulas = dict[Role, Formula]


@dataclass
class Basics:
    bench: Workbench
    sample: Sample
    balances: dict[Role, RunningBalance] = field(default_factory=dict)

    def columns(self, role: Role) -> list[Column]:
        return self.sample.target if role is Role.TARGET else self.sample.source

    def column(self, role: Role, name: str) -> Column | None:
        return next((each for each in self.columns(role) if each.name == name), None)

    def settle(self) -> Outline | None:
        """None where the rows have no key."""
        self._suggest_times()
        for role in Role:
            self._suggest_balance(role)
        outline = self._keyed()
        if outline:
            self._suggest_amounts(outline)
        elif self.bench.is_new:
            self._settle_without_key()
        return outline

    def _suggest_times(self) -> None:
        for role in Role:
            if not self.bench.saved(role).time and (column := self._time_of(role)):
                evidence = Evidence.time(self.bench.rows[role].strategy, column.name)
                # Where it works without one, a time would only start to hold back the latest rows.
                if self.bench.is_new or self.bench.current.findings:
                    self.bench.take("time", evidence, self.bench.of_strategy(role, time=column.name))

    def _time_of(self, role: Role) -> Column | None:
        if name := self.bench.saved(role).time:
            return self.column(role, name)
        zone = self.bench.context.config.zone
        times = [each for each in self.columns(role) if each.is_time and not each.text.has_nulls()]
        readable = [each for each in times if not read_times(each.glance, zone).has_nulls()]
        return min(readable, key=lambda each: headings.is_of_change(each.name), default=None)

    def _suggest_balance(self, role: Role) -> None:
        strategy, found = self.bench.saved(role), find_balance(self.columns(role))
        if found is None:
            return
        own = self._formula(role, strategy.amount)
        if strategy.amount and not (own and own.numbers.equals(found.amount.numbers)):
            return  # the balance moves by another amount than the config's
        self.balances[role] = found._replace(amount=own or found.amount)
        if not strategy.balance and (own or self._can_hand_down(role)):
            self._take_balance(role, found)

    def _take_balance(self, role: Role, found: RunningBalance) -> None:
        bench = self.bench
        changes: Changes = {}
        if not bench.saved(role).amount:
            amount = amount_setting(bench, role, found.amount)
            changes = stacked(amount.changes, bench.of_strategy(role, amount=amount.name))
        account = {"account": found.account.name} if found.account else {}
        changes = stacked(changes, bench.of_strategy(role, balance=found.column.name, **account))
        evidence = Evidence.balance(bench.rows[role].strategy, found.column.name, found.rows, found.column.text.count())
        bench.take("balance", evidence, changes)

    def _can_hand_down(self, role: Role) -> bool:
        """A strategy's amount goes to each of its sides that names none, and an amount on one side only is an error."""
        config = self.bench.context.config
        has_money = all(_largest(self.columns(each)) for each in Role)
        return has_money and all(side.amount for side in config.sides_of(self.bench.rows[role].strategy))

    def _formula(self, role: Role, amount: Amount | None) -> Formula | None:
        if amount is None:
            return None
        plus, minus = ([self.column(role, name) for name in names] for names in (amount.plus, amount.minus))
        if not all([*plus, *minus]):
            return None
        return Formula(Sum(tuple(filter(None, plus)), tuple(filter(None, minus))))

    def _keyed(self) -> Outline | None:
        bench = self.bench
        if not bench.is_new and (pairing := self._pairing_as_configured()):
            return outline_by(pairing, None)
        is_keyless = not (bench.is_new or bench.current.pair.source.key)
        key = None if is_keyless else find_key(self.sample)
        return outline_by(key.pairing, key) if key and self._take_key(key) else None

    def _take_key(self, key: Key) -> bool:
        ours, theirs = [link.source for link in key.links], [link.target for link in key.links]
        changes = self.bench.of_pair(source={"key": names_of(ours)}, target={"key": names_of(theirs)})
        facts = (_with_plus(ours), _with_plus(theirs), key.shared)
        # A sample of two sides in different orders holds few of the partners, so its share says nothing of theirs.
        evidence = Evidence.sampled_key(*facts) if key.sample.is_partial else Evidence.key(*facts, f"{key.share:.0%}")
        return self.bench.take("key", evidence, changes)

    def _pairing_as_configured(self) -> Pairing | None:
        keys = []
        for role, side in zip(Role, self.bench.current.pair.sides, strict=True):
            columns = [self.column(role, name) for name in side.key]
            if not (columns and all(columns)):
                return None
            keys.append(key_of(list(filter(None, columns))))
        pairing = Pairing.by(self.sample, keys[0], keys[1])
        return pairing if len(pairing) else None

    def _given_amounts(self) -> Formulas:
        """By the config, or by a balance."""
        bench = self.bench
        named = (bench.saved(role).amount for role in Role) if bench.is_new else bench.current.pair.amounts
        given = {role: self._formula(role, amount) for role, amount in zip(Role, named, strict=True)}
        proven = {role: balance.amount for role, balance in self.balances.items() if bench.is_new}
        return proven | {role: formula for role, formula in given.items() if formula}

    def _suggest_amounts(self, outline: Outline) -> None:
        bench, formulas = self.bench, self._both_amounts(outline)
        if formulas and (bench.is_new or not all(bench.current.pair.amounts)):
            evidence = Evidence.amount(*(_called(formulas[role]) for role in Role))
            self._take_amounts(formulas, evidence, outline.currency)
        bench.can_judge = True
        if formulas and all(bench.current.pair.amounts):
            self._suggest_units_and_signs(outline, formulas)

    def _both_amounts(self, outline: Outline) -> Formulas | None:
        """Where only one side's is known, the other's is its largest money."""
        known = _main_money(outline) | self._given_amounts()
        if not known:
            return None
        ours, theirs = (known.get(role) or _largest(self.columns(role)) for role in Role)
        return {Role.SOURCE: ours, Role.TARGET: theirs} if ours and theirs else None

    def _suggest_units_and_signs(self, outline: Outline, formulas: Formulas) -> None:
        plain = formulas[Role.SOURCE], formulas[Role.TARGET]
        steps = zip(Role, plain, converted(outline.pairing, *plain), strict=True)
        # A unit comes first, since no sign clears a finding while the sizes differ.
        for role, before, after in sorted(steps, key=lambda step: -step[2].divisor):
            if evidence := _how_converted(self.bench.rows[role].strategy, before, after):
                setting = "unit" if after.divisor != before.divisor else "sign"
                self.bench.take_if_it_clears(0, setting, joined(evidence, " "), self._amount_changes(role, after))

    def _take_amounts(self, formulas: Formulas, evidence: Message, currency: Link | None) -> bool:
        changes: Changes = {}
        for role, formula in formulas.items():
            changes = stacked(changes, self._amount_changes(role, formula))
        if currency:
            sides = {role.value: {"currency": name} for role, name in zip(Role, currency.names, strict=True)}
            changes = stacked(changes, self.bench.of_pair(**sides))
            evidence = Evidence.with_currency(evidence, shown([currency]))
        return self.bench.take("amount", evidence, changes)

    def _amount_changes(self, role: Role, formula: Formula) -> Changes:
        amount = amount_setting(self.bench, role, formula)
        planned = self.bench.planned(role)
        is_handed_down = planned.get("amount") == amount.name or (formula.is_plain and self.bench.saved(role).amount)
        if self.bench.is_new and is_handed_down:
            return {}
        return stacked(amount.changes, replacing_amount(self.bench, role, amount.name))

    def _settle_without_key(self) -> None:
        sides = {role: self._dated(role) for role in Role}
        found = likeliest_amounts(sides[Role.SOURCE], sides[Role.TARGET], *map(self._possible_amounts, Role))
        if not found:
            raise UsageError(self.nothing_in_common())
        pairing = pairing_by_amount(self.sample, found[0].numbers.abs(), found[1].numbers.abs())
        if len(self.balances) < len(Role):  # which have proved their signs
            found = _with_signs(pairing, *found)
        formulas = dict(zip(Role, found, strict=True))
        evidence = Evidence.amount_without_key(*map(_called, found))
        if not self._take_amounts(formulas, evidence, outline_by(pairing, None).currency):
            raise UsageError(self.nothing_in_common())
        self._suggest_account({role: replace(sides[role], amounts=formulas[role].numbers) for role in Role})
        self.bench.can_judge = True

    def _possible_amounts(self, role: Role) -> list[Formula]:
        given = self._given_amounts().get(role)
        return [given] if given else possible_amounts(self.columns(role))

    def _dated(self, role: Role) -> Dated:
        columns, time = self.columns(role), self._time_of(role)
        nothing = pl.repeat(None, len(columns[0].text), dtype=pl.Int64, eager=True)
        zone = self.bench.context.config.zone_of(self.bench.rows[role].strategy)
        times = read_times(time.text, zone, self.bench.saved(role).time_format) if time else nothing
        return Dated(columns, nothing.cast(pl.Float64), days_of(times, self.bench.context.config.zone))

    def _suggest_account(self, sides: dict[Role, Dated]) -> None:
        """Of a ledger's accounts, the one that the other side is about. No other `where` is ever suggested: a store
        with no documents at all is more likely an error than out of scope."""
        for role, other in ((Role.TARGET, Role.SOURCE), (Role.SOURCE, Role.TARGET)):
            account = self.balances[role].account if role in self.balances else None
            if not account or (other in self.balances and self.balances[other].account):
                continue
            values = account.as_sent.drop_nulls().unique().sort()
            scores = [explained(sides[other], sides[role].only(account.as_sent == value)) for value in values]
            best, runner_up = sorted(scores, reverse=True)[:2]
            if best >= max(HABIT, 1.5 * runner_up):
                value = values[scores.index(best)]
                evidence = Evidence.account(self.bench.rows[role].strategy, account.name, value, best, runner_up)
                self.bench.take("where", evidence, self.bench.of_side(role, where={account.name: value}))

    def nothing_in_common(self) -> Message:
        lines = []
        for role, rows in self.bench.rows.items():
            unique = unique_columns(self.columns(role))
            lines.append(Guess.unique_in(rows.strategy, joined(unique)) if unique else Guess.none_unique(rows.strategy))
        return joined([Evidence.nothing_in_common(), *lines], "\n  ")


def replacing_amount(bench: Workbench, role: Role, amount: Any) -> Changes:
    """Laid over an amount of two columns, one with no `minus` must take the old one away."""
    if isinstance(amount, dict):
        old = None if bench.is_new else bench.context.config.reconciliation(bench.name).amounts[role is Role.TARGET]
        gone = {way: None for way in ("plus", "minus") if old and len(old.fields) > 1 and getattr(old, way)}
        amount = gone | amount
    return bench.of_side(role, amount=amount)


def _main_money(outline: Outline) -> Formulas:
    """Where the largest money agrees with nothing, it is the amount all the same, so that it can't pass unseen."""
    ours, theirs = map(_largest, stray_money(outline))
    least = typical(outline.amount.source.numbers) if outline.amount else -1
    if ours and theirs and typical(ours.numbers) > least:
        return {Role.SOURCE: ours, Role.TARGET: theirs}
    if outline.amount:
        return {Role.SOURCE: Formula(outline.amount.source), Role.TARGET: Formula(outline.amount.target)}
    return {}


def _with_signs(pairing: Pairing, ours: Formula, theirs: Formula) -> tuple[Formula, Formula]:
    """The units stay as they are."""
    signed = converted(pairing, replace(ours, divisor=1), replace(theirs, divisor=1))
    return replace(signed[0], divisor=ours.divisor), replace(signed[1], divisor=theirs.divisor)


def _with_plus(columns: list[Column]) -> str:
    return " + ".join(each.name for each in columns)


def _how_converted(strategy: str, before: Formula, after: Formula) -> list[Message]:
    parts = []
    if after.divisor != before.divisor:
        parts.append(Evidence.unit(strategy, _called(after), after.divisor))
    if after.is_negated:
        parts.append(Evidence.negated(strategy, _called(after)))
    if after.signs and not before.signs:
        parts.append(Evidence.signs(strategy, _called(after), after.signs.column.name, joined(after.signs.negative)))
    return parts


def _largest(columns: list[Column]) -> Formula | None:
    money = [each for each in columns if each.is_money and not headings.is_of_balance(each.name)]
    return Formula(Sum((max(money, key=lambda each: typical(each.numbers)),))) if money else None


def _called(formula: Formula) -> str:
    return Amount(plus=[each.name for each in formula.sum.plus], minus=[each.name for each in formula.sum.minus]).name
