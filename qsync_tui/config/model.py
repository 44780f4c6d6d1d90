"""A loaded config: the settings, and what follows from them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from qsync_tui.api.kinds import Entry
from qsync_tui.basics.errors import UsageError, suggest
from qsync_tui.config import templates
from qsync_tui.config.settings import Delivery, Reconciliation, Scheduled, Side, Strategy
from qsync_tui.config.site_settings import Settings
from qsync_tui.grammars.cells import Cell, Reading, compared_cell
from qsync_tui.grammars.spans import BEGINNING
from qsync_tui.grammars.times import parse_text
from qsync_tui.wording.sentences.general_sentences import General

_Named = TypeVar("_Named")
SECTIONS = {Entry.STRATEGY: "strategies", Entry.RECONCILIATION: "reconciliations", Entry.DELIVERY: "deliveries"}


class Subject(NamedTuple):
    """Something that runs: a strategy, a reconciliation or a delivery."""

    kind: Entry
    name: str


@dataclass(frozen=True)
class Config:
    path: Path
    settings: Settings
    mappings: Mapping[str, Mapping[str, str]]
    files: tuple[Path, ...] = ()  # every file that was read, to notice a change
    digests: dict[str, str] = field(default_factory=dict, compare=False)  # a cache: each commit needs its strategy's

    @property
    def zone(self) -> ZoneInfo:
        return self.settings.timezone

    def resolve(self, path: str) -> Path:
        return self.path.parent / Path(path).expanduser()

    def strategy(self, name: str) -> Strategy:
        return named(Entry.STRATEGY, name, self.settings.strategies)

    def reconciliation(self, name: str) -> Reconciliation:
        return named(Entry.RECONCILIATION, name, self.settings.reconciliations)

    def delivery(self, name: str) -> Delivery:
        return named(Entry.DELIVERY, name, self.settings.deliveries)

    @cached_property
    def subjects(self) -> dict[Subject, Scheduled]:
        return {
            Subject(kind, name): entry
            for kind, section in SECTIONS.items()
            for name, entry in getattr(self.settings, section).items()
        }

    def dependencies(self, subject: Subject) -> list[Subject]:
        names = self.subjects[subject].depends_on
        found = [other for other in self.subjects if other.name in names and other != subject]
        if subject.name in set(names) - {other.name for other in found}:
            return [subject]
        inputs = self.inputs_of(subject.name) if subject.kind is Entry.STRATEGY else []
        return list(dict.fromkeys(found + [Subject(Entry.STRATEGY, name) for name in inputs]))

    def inputs_of(self, strategy: str) -> list[str]:
        """The strategies whose rows this one is made from, or asks about."""
        wanted = {name.casefold() for name in self.strategy(strategy).inputs}
        return [name for name in self.settings.strategies if name.casefold() in wanted]

    def with_inputs(self, *strategies: str) -> list[str]:
        """Each after all that it rests on."""
        return list(
            dict.fromkeys(each for name in strategies for each in (*self.with_inputs(*self.inputs_of(name)), name))
        )

    def connection_zone(self, connection: str | None) -> ZoneInfo:
        return (connection and self.settings.connections[connection].timezone) or self.zone

    def zone_of(self, strategy: str) -> ZoneInfo:
        return self.connection_zone(self.strategy(strategy).connection)

    def start_of(self, strategy: str) -> int:
        """Where the strategy's history begins."""
        window = self.strategy(strategy).window
        if window is None or window.initial or window.start is None:
            return BEGINNING
        return max(parse_text(window.start, self.zone_of(strategy)), BEGINNING)

    def sides_of(self, strategy: str) -> list[Side]:
        pairs = self.settings.reconciliations.values()
        return [side for pair in pairs for side in pair.sides if side.strategy == strategy]

    def currency_of(self, strategy: str) -> str | None:
        """The field that the strategy names, or that a reconciliation names for it."""
        return self.strategy(strategy).currency or next(
            filter(None, (it.currency for it in self.sides_of(strategy))), None
        )

    def balance_fields(self, name: str) -> list[str]:
        """Those that the running balance is checked by."""
        strategy = self.strategy(name)
        if not (strategy.balance and strategy.amount):
            return []
        return [*strategy.amount.fields, strategy.balance, *strategy.account, *filter(None, [self.currency_of(name)])]

    def amount_fields(self, name: str) -> list[str]:
        """Those that the strategy, or any side that it is, takes its money from."""
        amounts = [self.strategy(name).amount]
        for pair in self.settings.reconciliations.values():
            amounts += [amount for side, amount in zip(pair.sides, pair.amounts, strict=True) if side.strategy == name]
        return [field for amount in amounts if amount for field in amount.fields]

    def is_stamped(self, strategy: str) -> bool:
        """Whether the system sets the rows' time at each write, so that none is dated back or ahead."""
        return self.strategy(strategy).time_is_stamp or any(side.time_is_stamp for side in self.sides_of(strategy))

    def lacks_own_id(self, strategy: str) -> bool:
        """Whether the strategy is a target keyed by the reconciliation's key, so that its duplicates share a key."""
        settings = self.strategy(strategy)
        own = set(map(settings.path_of, settings.key))
        targets = (pair.target for pair in self.settings.reconciliations.values() if pair.target.strategy == strategy)
        return any(set() < own <= set(map(settings.path_of, target.key)) for target in targets)

    def deliveries_of(self, reconciliation: str) -> dict[str, Delivery]:
        return {name: it for name, it in self.settings.deliveries.items() if it.reconciliation == reconciliation}

    @cached_property
    def mapped_fields(self) -> dict[str, list[tuple[str, str]]]:
        """Per strategy, each field whose values must be in a table, and that table."""
        uses = {
            name: [*strategy.mapped.items(), *_mapped_in(strategy.fields)]
            for name, strategy in self.settings.strategies.items()
        }
        for name, pair in self.settings.reconciliations.items():
            of_source = uses[pair.source.strategy]
            of_source += [(rule.source, rule.mapping) for rule in pair.compare if rule.mapping]
            for delivery in self.deliveries_of(name).values():
                of_source += _mapped_in(delivery.request.tree)
        return {name: list(dict.fromkeys(pairs)) for name, pairs in uses.items()}

    @cached_property
    def cells(self) -> dict[str, list[Cell]]:
        """Per strategy, in the order of the store's columns. A key of one field has a column of its own."""
        cells = {name: self._own_cells(name) for name in self.settings.strategies}
        for name, strategy in self.settings.strategies.items():
            if parent := strategy.parent:
                cells[self.inputs_of(name)[0]].add(Cell(parent[1].field))
        for name, pair in self.settings.reconciliations.items():
            for delivery in self.deliveries_of(name).values():
                cells[pair.source.strategy].update(map(Cell, delivery.only))
            for side in pair.sides:
                cells[side.strategy].update(self._cells_for(pair, side))
        return {name: sorted(wanted) for name, wanted in cells.items()}

    def _own_cells(self, name: str) -> set[Cell]:
        strategy = self.strategy(name)
        texts = {Cell(field) for field in (*strategy.deleted_when, *strategy.required, *self.balance_fields(name))}
        return texts | {Cell(field, Reading.ITEMS) for field, _ in self.mapped_fields[name]}

    def _cells_for(self, pair: Reconciliation, side: Side) -> list[Cell]:
        cells = list(cells_of_side(pair, side))
        key_has_column = len(side.key) == 1 and side.key == self.strategy(side.strategy).key
        return cells[1:] if key_has_column else cells

    @cached_property
    def side_keys(self) -> dict[str, list[list[str]]]:
        """Per strategy, the composite keys that sides give its rows besides its own. Their columns follow the cells."""
        found: dict[str, list[list[str]]] = {}
        for name, strategy in self.settings.strategies.items():
            keys = {tuple(side.key) for side in self.sides_of(name) if len(side.key) > 1 and side.key != strategy.key}
            found[name] = sorted(map(list, keys))
        return found


def _mapped_in(tree: object) -> list[tuple[str, str]]:
    """The plain fields that its templates map, each with its table."""
    return [(field, table) for field, table in templates.mappings_in(tree) if field]


def cells_of_side(pair: Reconciliation, side: Side) -> Iterator[Cell]:
    is_source = side is pair.source
    fields = [
        *side.key,
        *(side.amount.fields if side.amount else ()),
        side.currency,
        *side.where,
        *(each.of(is_source) for each in pair.shared),
    ]
    yield from (Cell(each) for each in fields if each)
    yield from (compared_cell(rule.of(is_source), rule.kind) for rule in pair.compare)


def named(kind: Entry, name: str, entries: Mapping[str, _Named]) -> _Named:
    if name not in entries:
        raise UsageError(General.no_such(kind, name, suggest(name, entries)))
    return entries[name]
