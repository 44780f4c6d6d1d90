"""What the store keeps beside each row: its key, its time, its cells and its staged names. No Python runs for a row.

Each of these parts has a recipe, a digest of the settings that it is made by. After an edit of the config, only the
parts whose recipes have changed are made again.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl
import polars_hash

from qsync_tui.basics.digests import digest
from qsync_tui.basics.frames import filled
from qsync_tui.config import templates
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.grammars.cells import Cell, Reading
from qsync_tui.grammars.composite_keys import joined_keys
from qsync_tui.grammars.date_columns import DayOrder, read_times
from qsync_tui.grammars.dates import ANY_ORDER, Orders
from qsync_tui.grammars.field_columns import LACKING, FieldColumn, repeated
from qsync_tui.grammars.field_paths import ABSENT
from qsync_tui.grammars.times import PLACEHOLDERS_END
from qsync_tui.pull.stage.readable_rows import readable_columns
from qsync_tui.pull.stage.row_fields import RowFields, cell_column, staged_fields
from qsync_tui.pull.stage.row_reader import Stager, allowed

_INNER_NAME = re.compile(r"""(?:\.|\[\s*['"]|attribute\s*=\s*['"])([^\W\d]\w*)""")  # in a template


@dataclass(frozen=True)
class _Rows:
    as_sent: RowFields
    staged: RowFields
    variables: Mapping[str, FieldColumn]

    def texts(self, field: str) -> pl.Series:
        return cell_column(self.staged.at(field))


@dataclass(frozen=True)
class _Part:
    paths: Sequence[str]  # the fields that it is made from
    settings: object  # all else that decides it
    make: Callable[[_Rows], list[pl.Series]]


def hashed(texts: pl.Series) -> pl.Series:
    """XXH3. The journal knows rows by it, so it must never change, as the hashes of Polars and DuckDB may."""
    return texts.to_frame("text").select(polars_hash.col("text").nchash.xxh3_64()).to_series()


class Framer:
    def __init__(self, stager: Stager) -> None:
        self._stager = stager
        self.strategy = stager.strategy
        self.cells = stager.config.cells[stager.name]
        self.variables = sorted(set[str]().union(*self.strategy.for_each))
        self.day_order = DayOrder()  # of the rows' `time`
        self._parts = self._all_parts()
        self._watched = self._watched_paths()

    def _all_parts(self) -> dict[str, _Part]:
        strategy, stager = self.strategy, self._stager
        times = (strategy.time_format, stager.period_format, stager.zone.key)
        parts = {
            "key": _Part(strategy.key, None, partial(self._key, "key", strategy.key)),
            "time": _Part([strategy.time] if strategy.time else [], times, self._time),
            "deleted": _Part(list(strategy.deleted_when), strategy.deleted_when, self._deleted),
            "fields": _Part(list(strategy.fields), None, self._readable),
        }
        for index, cell in enumerate(self.cells):
            settings = (cell.reading, times if cell.reading is Reading.TIME else None)
            parts[f"cell{index}"] = _Part([cell.field], settings, partial(self._cell, f"cell{index}", cell))
        for index, key in enumerate(stager.config.side_keys[stager.name], len(self.cells)):
            parts[f"cell{index}"] = _Part(key, "key", partial(self._key, f"cell{index}", key))
        return parts

    def _watched_paths(self) -> set[str]:
        """Those that are compared or computed with. A row that has one twice must not silently lose a value."""
        stager = self._stager
        compared = [cell.field for cell in self.cells]
        if stager.config.sides_of(stager.name):
            compared += self.strategy.key
        paths = {self.strategy.path_of(field) for field in compared if field not in stager.computed}
        inner = {name for text in stager.computed.values() for name in _INNER_NAME.findall(text)}
        return paths | inner | templates.variables_in(stager.computed)

    def recipes(self) -> dict[str, str]:
        return {
            name: digest(part.paths, part.settings, self._staging_of(part.paths)) for name, part in self._parts.items()
        }

    def _staging_of(self, paths: Iterable[str]) -> object:
        """The settings of the staged names that these fields rest on."""
        names = self._stager.names_behind(paths)
        fields = {name: text for name, text in self.strategy.fields.items() if name in names}
        tables = [dict(self._stager.config.mappings[table]) for _, table in templates.mappings_in(fields)]
        return list(fields.items()), tables, self._stager.zone.key if fields else None

    def names_for(self, parts: Iterable[str]) -> set[str]:
        """The names at the top of a row that these parts are made from."""
        return self._stager.names_behind(path for part in parts for path in self._parts[part].paths) | {*self.variables}

    def frame(
        self, batch: RowBatch, variables: Mapping[str, FieldColumn], parts: Collection[str] | None = None
    ) -> pl.DataFrame:
        """The columns of these parts, or else of all. `variables` has each row's `for_each` values."""
        parts = self._parts if parts is None else parts
        names = self.names_for(parts)
        as_sent = RowFields.of(batch, names, self._watched)
        rows = _Rows(as_sent, staged_fields(self._stager, as_sent, variables, names), variables)
        return pl.DataFrame([column for part in parts for column in self._parts[part].make(rows)])

    def column(self, field: str) -> pl.Expr:
        return pl.col(f"cell{self.cells.index(Cell(field))}")

    def _key(self, column: str, fields: Sequence[str], rows: _Rows) -> list[pl.Series]:
        return [joined_keys([rows.texts(field) for field in fields], len(rows.as_sent.batch)).alias(column)]

    def _time(self, rows: _Rows) -> list[pl.Series]:
        if not self.strategy.time:
            return [filled(None, len(rows.as_sent.batch), pl.Int64).alias("time")]
        texts = rows.texts(self.strategy.time)
        time_format = self.strategy.time_format
        times = self._instants(texts, time_format, ANY_ORDER if time_format else self.day_order.shown_with(texts))
        if self._stager.period_format and times.has_nulls():
            times = times.fill_null(self._instants(texts, self._stager.period_format))
        return [times.set((times < PLACEHOLDERS_END).fill_null(False), None).alias("time")]

    def _compared_times(self, texts: pl.Series) -> pl.Series:
        """The judge settles those that only their column can."""
        times = self._instants(texts, self.strategy.time_format)
        return times.fill_null(self._instants(texts, None)) if self.strategy.time_format else times

    def _instants(self, texts: pl.Series, time_format: str | None, orders: Orders = ANY_ORDER) -> pl.Series:
        return read_times(texts, self._stager.zone, time_format, orders)

    def _cell(self, column: str, cell: Cell, rows: _Rows) -> list[pl.Series]:
        texts = cell_column(rows.staged.at(cell.field), cell.reading)
        if cell.reading is Reading.TIME:
            texts = pl.select(pl.coalesce(pl.format("@{} {}", self._compared_times(texts), texts), texts)).to_series()
        return [texts.alias(column)]

    def _deleted(self, rows: _Rows) -> list[pl.Series]:
        conditions = self.strategy.deleted_when
        flags = filled(bool(conditions), len(rows.as_sent.batch), pl.Boolean)
        for field, values in conditions.items():
            flags &= rows.texts(field).fill_null("").is_in(allowed(values))
        return [flags.alias("deleted")]

    def _readable(self, rows: _Rows) -> list[pl.Series]:
        added = {name: rows.staged.columns[name] for name in self.strategy.fields}
        for name in (name for name in rows.variables if name not in added):
            has_its_own = (rows.as_sent.columns[name].kind != LACKING).arg_true()
            added[name] = rows.variables[name].replaced(has_its_own, repeated(ABSENT, len(has_its_own)))
        return readable_columns(rows.as_sent, added, shadowing=list(self.strategy.fields))
