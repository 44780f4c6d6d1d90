"""A reconciliation as it grows, one setting at a time. Each is tried on the one judge, over all the rows."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeAlias

import msgspec
import polars as pl

from qsync_tui.api.kinds import Kind, Role
from qsync_tui.api.setup_calls import Suggestion
from qsync_tui.config.arrival import Arrival
from qsync_tui.config.document import Document, overlaid, stacked
from qsync_tui.config.editor import as_yaml
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Reconciliation, Strategy
from qsync_tui.connectors.registry import read_config
from qsync_tui.context import Context
from qsync_tui.grammars.signed_amounts import read_signed
from qsync_tui.grammars.times import local
from qsync_tui.pull.state import vouched_coverage
from qsync_tui.reconcile.pipeline import Result, judge
from qsync_tui.reconcile.reach import reach_of
from qsync_tui.reconcile.stored.sides import terms_of
from qsync_tui.store.cursor import Cursor
from qsync_tui.suggest.leftovers import Leftovers
from qsync_tui.suggest.staged_rows import StagedRows
from qsync_tui.wording.messages import Message

Changes: TypeAlias = dict[str, Any]
# A reconciliation with no key must have a rule. Until one is found it is given this one, which pairs nothing.
_NO_RULE_YET = [{"reversal": True, "within": "0"}]
_UNPAIRED = [Kind.MISSING.value, Kind.EXTRA.value, Kind.NO_KEY.value]


def as_plain_values(changes: Changes) -> Changes:
    """For a reply, which doesn't say whether the config had a value in quotes."""
    plain: Changes = msgspec.to_builtins(changes, enc_hook=str)
    return plain


@dataclass
class Attempt:
    """The reconciliation with some changes."""

    bench: "Workbench"
    changes: Changes

    @cached_property
    def _lacks_a_rule(self) -> bool:
        pair = self.changes.get("reconciliations", {}).get(self.bench.name, {})
        return self.bench.is_new and not (pair.get("match") or pair["source"].get("key"))

    @cached_property
    def config(self) -> Config:
        stand_in = self.bench.of_pair(match=_NO_RULE_YET) if self._lacks_a_rule else {}
        return read_config(self.bench.context.config.path, stacked(self.changes, stand_in))

    @property
    def pair(self) -> Reconciliation:
        return self.config.reconciliation(self.bench.name)

    @cached_property
    def result(self) -> Result:
        bench, config = self.bench, self.config
        now, saved = bench.context.clock.now(), bench.context.config
        terms = terms_of(bench.cursor, config, bench.name, now)
        sides = [
            replace(side, rows=partial(rows.rows, config), earlier=None, values_of=None, substances=None)
            for side, rows in zip(terms.sides, bench.rows.values(), strict=True)
        ]
        coverages = [vouched_coverage(bench.cursor, saved, side.strategy) for side in self.pair.sides]
        reach = reach_of(Arrival(self.pair, config.zone), coverages[0], coverages[1], None, None, now)
        matches = () if self._lacks_a_rule else terms.matches
        terms = replace(terms, source=sides[0], target=sides[1], reach=reach, matches=matches, with_facts=False)
        return judge(terms, bench.name, local(now, config.zone), config.zone, bench.context.scratch)

    @property
    def findings(self) -> int:
        return self.result.summary.open

    def amounts(self, role: Role) -> pl.Series:
        """Of every row of that side."""
        amount = self.pair.amounts[role is Role.TARGET]
        assert amount
        columns = [self.bench.rows[role].values(self.config, name) for name in amount.fields]
        return read_signed(columns, amount.signs).number.cast(pl.Float64)

    def unpaired_rows(self, role: Role) -> pl.Series:
        """Their hashes."""
        return self.result.findings.filter(pl.col("kind").is_in(_UNPAIRED))[f"{role.value}_hash"].drop_nulls()

    @cached_property
    def leftovers(self) -> dict[Role, Leftovers]:
        sides = {}
        for role, rows in self.bench.rows.items():
            every_row = rows.frame.select("hash", time=rows.times(self.config), amount=self.amounts(role))
            unpaired = every_row.filter(pl.col("hash").is_in(self.unpaired_rows(role).implode()))
            sides[role] = Leftovers.of(rows, unpaired, self.config.zone)
        return sides


@dataclass
class Workbench:
    context: Context
    cursor: Cursor
    name: str
    rows: dict[Role, StagedRows]
    declined: Collection[str]  # the settings that the operator doesn't want
    suggestions: list[Suggestion] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    can_judge: bool = field(init=False)  # once there is something to pair the rows by
    current: Attempt = field(init=False)

    def __post_init__(self) -> None:
        sides = {role.value: {"strategy": rows.strategy} for role, rows in self.rows.items()}
        self.current = Attempt(self, self.of_pair(**sides) if self.is_new else {})
        self.can_judge = not self.is_new

    @property
    def is_new(self) -> bool:
        return self.name not in self.context.config.settings.reconciliations

    def saved(self, role: Role) -> Strategy:
        return self.context.config.strategy(self.rows[role].strategy)

    def planned(self, role: Role) -> Changes:
        """What the suggestions so far change in that side's strategy."""
        changes: Changes = self.current.changes.get("strategies", {}).get(self.rows[role].strategy, {})
        return changes

    def of_pair(self, **settings: Any) -> Changes:
        return {"reconciliations": {self.name: settings}}

    def of_side(self, role: Role, **settings: Any) -> Changes:
        return self.of_pair(**{role.value: settings})

    def of_strategy(self, role: Role, **settings: Any) -> Changes:
        return {"strategies": {self.rows[role].strategy: settings}}

    def listed(self, setting: str) -> list[Any]:
        """A list of the reconciliation's, as the config has it with the changes so far. A list is changed whole."""
        settings = overlaid(Document(self.context.config.path).read(), self.current.changes)
        items = settings["reconciliations"][self.name].get(setting) or []
        return list(items) if isinstance(items, list) else [items]

    def attempt(self, changes: Changes) -> Attempt:
        return Attempt(self, stacked(self.current.changes, changes))

    def take(self, setting: str, evidence: Message, changes: Changes, tried: Attempt | None = None) -> bool:
        if setting in self.declined:
            return False
        after = tried or self.attempt(changes)
        counts = (self.current.findings, after.findings) if self.can_judge else (None, None)
        self.suggestions.append(Suggestion(setting, evidence, as_plain_values(changes), as_yaml(changes), *counts))
        self.current = after
        return True

    def take_if_it_clears(self, least: int, setting: str, evidence: Message, changes: Changes) -> bool:
        if setting in self.declined:
            return False
        tried = self.attempt(changes)
        return self.current.findings - tried.findings >= least and self.take(setting, evidence, changes, tried)
