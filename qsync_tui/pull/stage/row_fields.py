"""The fields of many rows, by name or by path: as they were sent, or with a strategy's staged names."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from qsync_tui.config.computed_fields import Computation, Input
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.grammars.cells import Reading
from qsync_tui.grammars.field_columns import DECIMAL, LACKING, FieldColumn
from qsync_tui.grammars.field_paths import first_names, steps_of
from qsync_tui.pull.stage.row_reader import READERS, Stager, column_among, without_absent

_MAY_HOLD_JSON = r"^\s*[\[{]"


def cell_column(column: FieldColumn, reading: Reading = Reading.TEXT) -> pl.Series:
    """Plain text and numbers are their own cells, however they are read."""
    if _is_all_plain(column):
        return column.text
    is_plain = ~column.text.str.contains(_MAY_HOLD_JSON).fill_null(True)
    if column.last_kind > DECIMAL:
        is_plain |= column.kind == LACKING
    return column.read(is_plain, READERS[reading])


def _is_all_plain(column: FieldColumn) -> bool:
    """Most columns show it by their first characters alone, which is far quicker than a pattern."""
    text = column.text
    if column.last_kind > DECIMAL:
        return False
    return ((text >= "!") & (text < "[")).all()


@dataclass(frozen=True)
class RowFields:
    batch: RowBatch
    columns: Mapping[str, FieldColumn]
    twice: Mapping[int, Any]  # the rows that have a name twice, by their places

    @classmethod
    def of(cls, batch: RowBatch, names: Collection[str], watched: Iterable[str]) -> "RowFields":
        """A name on one of the `watched` paths that a row has twice keeps both its values."""
        twice = batch.with_a_name_twice({name for path in watched for name in (path, *steps_of(path))})
        return cls(batch, batch.fields(names, twice), twice)

    def at(self, path: str) -> FieldColumn:
        """What `dig` finds in each row."""
        if steps_of(path) == (path,):
            return self.columns[path]

        def deeper(places: pl.Series) -> FieldColumn:
            tops = {name: self.columns[name].gather(places).to_list() for name in first_names(path)}
            return FieldColumn.of(column_among(tops, path))

        return self.columns[path].or_else(deeper)

    def with_columns(self, added: Mapping[str, FieldColumn]) -> "RowFields":
        """Only a row that is an object can be given a field."""
        columns, kept = dict(self.columns), self.batch.not_objects
        for name, column in added.items():
            columns[name] = column.replaced(kept, self.columns[name].gather(kept))
        return RowFields(self.batch, columns, self.twice)

    def documents(self, places: pl.Series) -> list[Any]:
        """These rows whole, as they were sent."""
        documents = RowBatch(self.batch.texts.gather(places)).documents()
        return [self.twice.get(place, each) for place, each in zip(places, documents, strict=True)]


def staged_fields(
    stager: Stager, as_sent: RowFields, variables: Mapping[str, FieldColumn], names: Collection[str]
) -> RowFields:
    """What `Stager.document` gives for each row, but with only those of its staged names that are among `names`."""
    row = as_sent.with_columns({name: as_sent.columns[name].or_else(each.gather) for name, each in variables.items()})
    renamed = {name: path for name, path in stager.renamed.items() if name in names}
    document = row.with_columns(
        {name: row.at(path).or_else(row.columns[name].gather) for name, path in renamed.items()}
    )

    def column_of(wanted: Input) -> FieldColumn:
        if wanted.name is None:
            return _whole_rows(as_sent, variables)
        return (row if wanted.as_sent else document).columns[wanted.name]

    computation = Computation(len(as_sent.batch), column_of, stager.surroundings)
    for name, text in stager.computed.items():
        if name in names:
            document = document.with_columns({name: computation.of(text)})
    return document


def _whole_rows(as_sent: RowFields, variables: Mapping[str, FieldColumn]) -> FieldColumn:
    given = {name: column.to_list() for name, column in variables.items()}
    rows = []
    for place, row in enumerate(as_sent.documents(pl.int_range(len(as_sent.batch), eager=True))):
        own = without_absent({name: values[place] for name, values in given.items()})
        rows.append(own | row if isinstance(row, dict) else {})
    return FieldColumn.of(rows)
