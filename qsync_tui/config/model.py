"""A loaded config: the settings, and what follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from qsync_tui.config import templates
from qsync_tui.config.settings import Delivery, Reconciliation, Request, Scheduled, Settings, Side, Strategy
from qsync_tui.errors import UsageError, suggest
from qsync_tui.spans import BEGINNING
from qsync_tui.times import parse_text

_Entry = TypeVar("_Entry")
Kind = Literal["strategy", "reconciliation", "delivery"]
SECTIONS: dict[Kind, str] = {"strategy": "strategies", "reconciliation": "reconciliations", "delivery": "deliveries"}


class Subject(NamedTuple):
    """Something that runs: a strategy, a reconciliation or a delivery."""

    kind: Kind
    name: str


@dataclass(frozen=True)
class Config:
    path: Path
    settings: Settings
    mappings: Mapping[str, Mapping[str, str]]
    files: tuple[Path, ...] = ()  # every file that was read, to notice a change

    @property
    def zone(self) -> ZoneInfo:
        return self.settings.timezone

    def resolve(self, path: str) -> Path:
        return self.path.parent / Path(path).expanduser()

    def strategy(self, name: str) -> Strategy:
        return named("strategy", name, self.settings.strategies)

    def reconciliation(self, name: str) -> Reconciliation:
        return named("reconciliation", name, self.settings.reconciliations)

    def delivery(self, name: str) -> Delivery:
        return named("delivery", name, self.settings.deliveries)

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
        return [subject] if subject.name in set(names) - {other.name for other in found} else found

    def connection_zone(self, connection: str | None) -> ZoneInfo:
        return (connection and self.settings.connections[connection].timezone) or self.zone

    def zone_of(self, strategy: str) -> ZoneInfo:
        return self.connection_zone(self.strategy(strategy).connection)

    def start_of(self, strategy: str) -> int:
        """Where the strategy's history begins."""
        window = self.strategy(strategy).window
        if window is None or window.initial or window.start is None:
            return BEGINNING
        return parse_text(window.start, self.zone_of(strategy))

    def sides_of(self, strategy: str) -> list[Side]:
        pairs = self.settings.reconciliations.values()
        return [side for pair in pairs for side in (pair.source, pair.target) if side.strategy == strategy]

    def keyed_by_id(self, side: Side) -> bool:
        return len(side.key) == 1 and side.key == self.strategy(side.strategy).key

    def keeps_twins(self, strategy: str) -> bool:
        """Whether the strategy is a target keyed by the reconciliation key, where deduplicating would hide findings."""
        settings = self.strategy(strategy)

        def paths(key: list[str]) -> set[str]:
            return set(map(settings.path_of, key))

        targets = (pair.target for pair in self.settings.reconciliations.values())
        return any(
            target.strategy == strategy and set() < paths(settings.key) <= paths(target.key) for target in targets
        )

    def deliveries_of(self, reconciliation: str) -> dict[str, Delivery]:
        return {name: it for name, it in self.settings.deliveries.items() if it.reconciliation == reconciliation}

    @cached_property
    def compared_paths(self) -> dict[str, list[str]]:
        """Per strategy, what reconciliations read from every row, apart from the row's own key."""
        fields: dict[str, set[str]] = {name: set() for name in self.settings.strategies}
        for name, pair in self.settings.reconciliations.items():
            for side in (pair.source, pair.target):
                fields[side.strategy].update(side.where, [] if self.keyed_by_id(side) else side.key)
            released = (delivery.only for delivery in self.deliveries_of(name).values())
            fields[pair.source.strategy].update((rule.source for rule in pair.compare), *released)
            fields[pair.target.strategy].update(rule.target for rule in pair.compare)
        return {name: sorted(set(map(self.strategy(name).path_of, used))) for name, used in fields.items()}

    @cached_property
    def mapped_fields(self) -> dict[str, list[tuple[str, str]]]:
        """Per strategy, each field whose values must be in a table, and that table."""
        uses = {name: list(strategy.mapped.items()) for name, strategy in self.settings.strategies.items()}
        for name, pair in self.settings.reconciliations.items():
            of_source = uses[pair.source.strategy]
            of_source += [(rule.source, rule.mapping) for rule in pair.compare if rule.mapping]
            for delivery in self.deliveries_of(name).values():
                found = templates.mappings_in(request_tree(delivery.request))
                of_source += [(field, table) for field, table in found if field]
        return {name: list(dict.fromkeys(pairs)) for name, pairs in uses.items()}


def request_tree(request: Request) -> dict[str, Any]:
    """The parts of a request that may hold templates, by their names in the config."""
    return {
        "path": request.path,
        "query": request.query,
        "json": request.body,
        "form": request.form,
        "headers": request.headers,
    }


def named(kind: str, name: str, entries: Mapping[str, _Entry]) -> _Entry:
    if name not in entries:
        raise UsageError(f"There is no {kind} called {name}. {suggest(name, entries)}")
    return entries[name]
