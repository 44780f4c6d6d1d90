"""The two sides of a comparison as the queries need them, from a config or from two files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from zoneinfo import ZoneInfo

from qsync_tui import exact
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Side as SideSettings
from qsync_tui.config.values import Filter
from qsync_tui.reconcile.values import Rule
from qsync_tui.spans import ALL_TIME, Span

_ASCII = "".join(map(chr, range(0x21, 0x7F)))
WIDTHS = {"narrow": _ASCII, "wide": "".join(chr(ord(character) + 0xFEE0) for character in _ASCII)}


@dataclass(frozen=True)
class Side:
    name: str  # "source" or "target"
    key: Sequence[str]
    values: Sequence[str] = ()  # one for each rule
    strategy: str | None = None  # None: the rows are a registered frame
    stored: Sequence[str] = ()  # the paths that a pull keeps beside each row
    keyed_by_id: bool = False
    where: Filter = field(default_factory=dict)
    released: Sequence[Filter] = ()  # a gray release: a row must pass one of these
    mapped: Sequence[tuple[str, str, Mapping[str, str]]] = ()  # field, table's name, table
    zone: ZoneInfo = field(default_factory=lambda: ZoneInfo("UTC"))
    incidental: Sequence[str] = ()  # its id and its time, in which even a replayed row differs

    def substance_of(self, document: object) -> str:
        ignored = {*self.incidental, *self.key}
        return repr({path: value for path, value in exact.leaves(document).items() if path not in ignored})

    @cached_property
    def paths(self) -> list[str]:
        conditions = (path for conditions in (self.where, *self.released) for path in conditions)
        return list(dict.fromkeys([*self.stored, *([] if self.keyed_by_id else self.key), *self.values, *conditions]))

    def unmapped_in(self, document: object) -> str | None:
        """The row's first value that has no mapping, in words."""
        for path, table, codes in self.mapped:
            found = exact.dig(document, path)
            for value in map(exact.text_of, found if isinstance(found, list) else [found]):
                if value and value not in codes:
                    return f'{path} "{value}" has no mapping in {table}'
        return None


@dataclass(frozen=True)
class Pair:
    source: Side
    target: Side
    rules: Sequence[Rule] = ()
    span: Span = ALL_TIME

    @property
    def values(self) -> dict[str, object]:
        """What every reconciliation query takes."""
        return {"source": self.source, "target": self.target, "rules": self.rules, **self.span._asdict(), **WIDTHS}


def stored_side(config: Config, name: str, settings: SideSettings, values: Sequence[str] = ()) -> Side:
    strategy = config.strategy(settings.strategy)
    path = strategy.path_of
    return Side(
        name,
        [path(field) for field in settings.key],
        [path(field) for field in values],
        settings.strategy,
        config.compared_paths[settings.strategy],
        keyed_by_id=config.keyed_by_id(settings),
        where={path(field): allowed for field, allowed in settings.where.items()},
        mapped=[
            (path(field), table, config.mappings[table]) for field, table in config.mapped_fields[settings.strategy]
        ],
        zone=config.zone_of(settings.strategy),
        incidental=[path(field) for field in (*strategy.key, strategy.time) if field],
    )


def pair_of(config: Config, name: str, span: Span) -> Pair:
    settings = config.reconciliation(name)
    source = stored_side(config, "source", settings.source, [rule.source for rule in settings.compare])
    target = stored_side(config, "target", settings.target, [rule.target for rule in settings.compare])
    strategies = config.strategy(settings.source.strategy), config.strategy(settings.target.strategy)
    releases = [delivery.only for delivery in config.deliveries_of(name).values()]
    if releases and all(releases):
        path = strategies[0].path_of
        source = replace(source, released=[{path(field): codes for field, codes in only.items()} for only in releases])
    rules = [
        Rule(
            rule.source,
            rule.target,
            rule.kind,
            rule.tolerance,
            config.mappings[rule.mapping] if rule.mapping else None,
            (source.zone, target.zone),
            (strategies[0].time_format, strategies[1].time_format),
        )
        for rule in settings.compare
    ]
    return Pair(source, target, rules, span)
