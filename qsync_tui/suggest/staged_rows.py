"""One strategy's staged rows, with any field of theirs, whether the config knows it yet or not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from qsync_tui.config import templates
from qsync_tui.config.model import Config
from qsync_tui.config.template_language import MAPPINGS, ZONE, RenderError
from qsync_tui.connectors.files.contents import flattened
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.cells import UNREADABLE, Cell
from qsync_tui.grammars.date_columns import read_times
from qsync_tui.inference.samples import Batches
from qsync_tui.reconcile.stored.sides import StoredRows, documents
from qsync_tui.store.cursor import Cursor

_BATCH = 25_000
_GLANCE = 100  # rows


@dataclass
class StagedRows:
    cursor: Cursor
    config: Config  # as it is saved, and so as the rows are staged
    strategy: str
    now: int
    inputs: dict[str, list[str]] = field(default_factory=dict)  # of each template that is being tried
    _columns: dict[object, pl.Series] = field(default_factory=dict)

    @property
    def stored(self) -> StoredRows:
        return StoredRows(self.cursor, self.config, self.strategy, self.now)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """What the judge knows of every row, and the cells that are staged beside it."""
        cells = {f"staged{place}": cell for place, cell in enumerate(self.config.cells[self.strategy])}
        batches = list(self.stored(cells))
        return pl.concat(batches) if batches else pl.DataFrame()

    @property
    def live(self) -> pl.Series:
        return self.frame.filter(~pl.col("deleted"))["hash"] if len(self.frame) else pl.Series(dtype=pl.UInt64)

    def batches(self) -> Batches:
        hashes = self.live
        slices = (hashes.slice(at, _BATCH) for at in range(0, len(hashes), _BATCH))
        return Batches(len(hashes), lambda _: map(self.flat, slices))

    def flat(self, hashes: pl.Series) -> pl.DataFrame:
        """These rows, with a column for each field."""
        found = documents(self.cursor, self.strategy, hashes)
        return flattened(found[each].document for each in hashes)

    def steps_to(self, name: str) -> list[str]:
        """A dot leads into an object, unless it is part of a column's own name."""
        return [name] if name in self._outer_names else name.split(".")

    @cached_property
    def _outer_names(self) -> set[str]:
        first = documents(self.cursor, self.strategy, self.live.head(_GLANCE)).values()
        return {name for each in first for name in exact_json.loads(each.document)}

    def values(self, trial: Config, name: str) -> pl.Series:
        """Of every row, as the `trial` would stage them."""
        template = trial.strategy(self.strategy).fields.get(name)
        is_new = template is not None and name not in self.config.strategy(self.strategy).fields
        known_as = (name, template)
        if known_as not in self._columns and template and is_new:
            self._columns[known_as] = self._computed(trial, template)
        elif known_as not in self._columns:
            self._columns[known_as] = self.stored.values_of(name, self.frame["hash"]).fill_null("")
        return self._columns[known_as]

    def _computed(self, trial: Config, template: str) -> pl.Series:
        """By the template itself, so that the judge sees just what it would after a pull."""
        names = self.inputs[template]
        given = pl.DataFrame({str(place): self.values(trial, name) for place, name in enumerate(names)})
        paths = [self.steps_to(name) for name in names]
        surroundings = {MAPPINGS: trial.mappings, ZONE: trial.zone_of(self.strategy)}

        def value(cells: tuple[str, ...]) -> str:
            row = _nested(paths, cells)
            try:
                return exact_json.text_of(templates.evaluate(template, {**row, "ROW": row, **surroundings})) or ""
            except RenderError:
                return UNREADABLE

        distinct = given.unique()
        distinct = distinct.with_columns(value=pl.Series(map(value, distinct.iter_rows()), dtype=pl.String))
        return given.join(distinct, on=given.columns, how="left", maintain_order="left")["value"]

    def times(self, trial: Config) -> pl.Series:
        name = trial.strategy(self.strategy).time
        if not name or name == self.config.strategy(self.strategy).time:
            return self.frame["time"]
        if ("time", name, None) not in self._columns:
            self._columns["time", name, None] = read_times(self.values(trial, name), trial.zone_of(self.strategy))
        return self._columns["time", name, None]

    def rows(self, trial: Config, cells: Mapping[str, Cell]) -> Iterator[pl.DataFrame]:
        """As the judge takes a side."""
        staged = self.config.cells[self.strategy]
        columns = {
            name: self.frame[f"staged{staged.index(cell)}"] if cell in staged else self.values(trial, cell.field)
            for name, cell in cells.items()
        }
        yield self.frame.select(pl.exclude(r"^staged\d+$")).with_columns(time=self.times(trial), **columns)


def _nested(paths: list[list[str]], values: Sequence[str]) -> dict[str, Any]:
    """`header.total` as a template reads it."""
    document: dict[str, Any] = {}
    for (*outer, last), value in zip(paths, values, strict=True):
        level = document
        for step in outer:
            level = level.setdefault(step, {})
        level[last] = value
    return document
