"""`qsync diff`: two files, with no config and no engine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from qsync_tui.api.kinds import Role
from qsync_tui.basics.errors import UsageError, suggest
from qsync_tui.basics.text_files import Encoding
from qsync_tui.connectors.files.contents import NUMBER
from qsync_tui.connectors.files.lacking_statements import lacking_among
from qsync_tui.connectors.files.table import Table, open_table
from qsync_tui.grammars.amounts import EXACTLY, Slack
from qsync_tui.grammars.cells import Cell
from qsync_tui.reconcile.pipeline import Result, judge
from qsync_tui.reconcile.terms import Fields, Rule, Side, Terms
from qsync_tui.reconcile.verdict import verdict_of
from qsync_tui.wording.sentences.finding_sentences import Unfit
from qsync_tui.wording.sentences.result_sentences import Usage


@dataclass(frozen=True)
class Diff:
    paths: tuple[Path, Path]
    keys: Sequence[Fields]
    compare: Sequence[Fields] = ()
    amount: Fields | None = None
    currency: Fields | None = None
    sheets: tuple[str | None, str | None] = (None, None)
    by_day: bool = False
    encodings: tuple[Encoding | None, Encoding | None] = (None, None)
    plus: Sequence[Fields] = ()  # added to the amount. A side that has no such column has ""
    minus: Sequence[Fields] = ()
    tolerance: Slack = EXACTLY
    other_options: Sequence[tuple[str, str]] = ()  # those that name no column, as they were typed

    def signs(self, index: int) -> dict[str, int]:
        """One side's columns of the amount."""
        added = {fields[index]: 1 for fields in (self.amount, *self.plus) if fields}
        signs = added | {fields[index]: -1 for fields in self.minus}
        return {name: sign for name, sign in signs.items() if name}

    def amount_name(self, index: int) -> str:
        terms = (f"{'+' if sign > 0 else '−'} {name}" for name, sign in self.signs(index).items())
        return " ".join(terms).removeprefix("+ ")

    @property
    def has_amount(self) -> bool:
        return bool(self.signs(0) and self.signs(1))

    def columns(self, index: int) -> list[str]:
        others = (fields[index] for fields in (self.currency, *self.compare) if fields)
        return [*(fields[index] for fields in self.keys), *self.signs(index), *others]


def diff_files(diff: Diff) -> Result:
    _check_options(diff)
    rules = [Rule(fields, "auto") for fields in diff.compare if fields != diff.amount]
    tables = [_table(diff, index) for index in range(2)]
    sides = [_side(diff, index, role, tables[index]) for index, role in enumerate(Role)]
    name = " → ".join(path.name for path in diff.paths)
    terms = Terms(sides[0], sides[1], rules, diff.tolerance, by_day=diff.by_day, read_at_once=True)
    result = judge(terms, name, datetime.now(UTC).replace(microsecond=0), UTC)
    lacking = [doubt for table in tables for _, doubt in lacking_among(table.statements)]
    doubts = [*tables[0].doubts, *tables[1].doubts, *lacking, *(doubt.said for doubt in result.doubts)]
    notes = [*tables[0].notes, *tables[1].notes]
    result.summary = replace(
        result.summary, doubts=doubts, notes=notes, verdict=verdict_of(result.summary.groups, doubts)
    )
    return result


def _check_options(diff: Diff) -> None:
    if bool(diff.signs(0)) != bool(diff.signs(1)):
        raise UsageError(Usage.amount_on_one_side())
    if (diff.currency or diff.tolerance.size) and not diff.has_amount:
        raise UsageError(Usage.needs_amount("--currency" if diff.currency else "--tolerance"))


def _table(diff: Diff, index: int) -> Table:
    key = [fields[index] for fields in diff.keys]
    return open_table(
        diff.paths[index],
        diff.columns(index),
        sheet=diff.sheets[index],
        keys=key,
        amounts=[*diff.signs(index)],
        encoding=diff.encodings[index],
    )


def _side(diff: Diff, index: int, role: Role, table: Table) -> Side:
    path, key = diff.paths[index], [fields[index] for fields in diff.keys]
    amount, currency = diff.amount_name(index) or None, diff.currency and diff.currency[index]
    signs = diff.signs(index)
    signed = {} if list(signs.values()) == [1] else signs

    def rows(cells: Mapping[str, Cell]) -> Iterator[pl.DataFrame]:
        first = 1
        for read, batch in _cells_of(table, path, cells):
            numbers = read[NUMBER] if NUMBER in read else pl.int_range(first, first + len(batch))
            yield batch.with_columns(hash=numbers.cast(pl.UInt64))
            first += len(batch)
        if first == 1:
            yield pl.DataFrame(schema=dict.fromkeys(cells, pl.String) | {"hash": pl.UInt64})

    prefix = "line " if table.has_lines else "row "
    return Side(
        role, path.name, rows, table.rows, key, amount=amount, currency=currency, id_prefix=prefix, signed=signed
    )


def _cells_of(table: Table, path: Path, cells: Mapping[str, Cell]) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Each batch as it was read, and its cells."""
    if not table.flat:
        yield from _cells_by_path(table, path, cells)
        return
    for batch in table.columns():
        yield batch, pl.DataFrame({name: batch[cell.field].fill_null("") for name, cell in cells.items()})


def _cells_by_path(table: Table, path: Path, cells: Mapping[str, Cell]) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    from qsync_tui.connectors.row_batch import RowBatch
    from qsync_tui.grammars import exact_json
    from qsync_tui.pull.stage.row_fields import RowFields, cell_column  # slow to load
    from qsync_tui.pull.stage.row_reader import names_on

    fields = [cell.field for cell in cells.values()]
    unseen = set(fields)
    first_document: list[Any] = []
    for read in table.documents():
        rows = RowBatch(read["text"])
        as_sent = RowFields.of(rows, names_on(fields), watched=fields)
        batch = pl.DataFrame({name: cell_column(as_sent.at(cell.field), cell.reading) for name, cell in cells.items()})
        unseen -= {cell.field for name, cell in cells.items() if batch[name].count()}
        first_document = first_document or rows[:1].documents()
        yield read, batch
    if unseen and first_document:
        known = exact_json.leaves(first_document[0])
        raise UsageError(Unfit.file_lacks(path, min(unseen), suggest(min(unseen), known)))
