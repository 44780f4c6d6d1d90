"""A file as a table of text: the one way in for `diff` and for the `file` strategy."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import Encoding
from qsync_tui.connectors.files import archive, file_limits
from qsync_tui.connectors.files.contents import (
    Asked,
    Contents,
    GridContents,
    JsonContents,
    ParquetContents,
    StatementContents,
)
from qsync_tui.connectors.files.file_bytes import NoTable, Source, reading, source_of
from qsync_tui.connectors.files.formats import Format, format_of, grids_of, statements_of
from qsync_tui.connectors.files.grid import Grid, Sieve
from qsync_tui.connectors.files.header import found_in
from qsync_tui.connectors.files.header_rows import header_rows
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.connectors.source import StatedBalance
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.file_sentences import File


class Table:
    """Either iterator may raise `UsageError` at any batch, and may be started again."""

    def __init__(self, name: str, contents: Contents, notes: Sequence[Message] = ()) -> None:
        self.rows: int = contents.rows  # an estimate
        self.flat: bool = contents.flat  # every wanted name is a plain column of text
        self.has_lines = contents.has_lines
        self.statements = contents.statements  # a bank's, where the file is of those
        self.notes: list[Message] = list(notes)  # complete once an iterator is exhausted
        self.doubts: list[Message] = []  # as are these: where the file's own count, totals or balances aren't borne out
        self._name = name
        self._contents = contents
        self._first_notes = notes

    def columns(self) -> Iterator[pl.DataFrame]:
        """The wanted columns. Only for a table that is flat."""
        if not self.flat:
            raise TypeError("Only a flat table has columns.")
        with reading(self._name):
            for frame in self._contents.columns():
                yield from frame.iter_slices(file_limits.BATCH_ROWS)
            self._conclude()

    def every_column(self, sieve: Sieve | None = None) -> Iterator[pl.DataFrame]:
        """As text, whether or not it is wanted. Rows that the sieve doesn't keep may be left out, to save time."""
        with reading(self._name):
            yield from self._contents.every_column(sieve)

    def documents(self) -> Iterator[pl.DataFrame]:
        """Each row as the `text` of a JSON object, with all its columns."""
        with reading(self._name):
            yield from self._contents.documents()
            self._conclude()

    def row_batches(self) -> Iterator[RowBatch]:
        """The same rows, with their columns beside their text."""
        with reading(self._name):
            yield from self._contents.row_batches()
            self._conclude()

    def balances(self) -> list[StatedBalance]:
        """The opening and closing balances that it gives. They are known once an iterator is exhausted."""
        return self._contents.balances()

    def _conclude(self) -> None:
        self.notes[:] = [*self._first_notes, *self._contents.notes()]
        self.doubts[:] = self._contents.doubts()


def open_table(
    path: Path,
    wanted: Sequence[str],
    *,
    sheet: str | None = None,
    keys: Sequence[str] = (),
    amounts: Sequence[str] = (),
    encoding: Encoding | None = None,
) -> Table:
    """`wanted` columns must be there, and tell the header from the titles.

    Of those, `keys` are never rewritten as numbers, and `amounts` hold money whatever their headings say.
    """
    asked = Asked(list(dict.fromkeys(wanted)), keys, amounts)
    with reading(str(path)):
        source = archive.gunzipped(source_of(path, encoding))
        if format_of(source) is Format.ZIP:
            return _from_zip(source, asked, sheet)
        return Table(source.name, _contents(source, asked, sheet))


def _from_zip(source: Source, asked: Asked, sheet: str | None) -> Table:
    members = archive.members(source)
    if sheet and sheet in members:
        holding = _holding(source, {sheet: members[sheet]}, asked, None)
    else:
        holding = _holding(source, members, asked, sheet)
    names = [name for name in holding if not archive.is_summary(name)] or list(holding)
    if len(names) > 1:
        raise UsageError(File.several_members(source.name, joined(names)))
    member = members.pop(names[0])
    notes = [File.other_members(member.name, joined(members))] if members else []
    return Table(member.name, holding[names[0]], notes)


def _holding(source: Source, members: Mapping[str, Source], asked: Asked, sheet: str | None) -> dict[str, Contents]:
    """The members that have the wanted columns."""
    holding, refusals = {}, []
    for name, member in members.items():
        try:
            holding[name] = _contents(member, asked, sheet)
        except NoTable as refusal:
            refusals.append(refusal.said)
    if not holding:
        raise UsageError(File.no_member(source.name, joined(refusals[:3], " ")))
    return holding


def _contents(source: Source, asked: Asked, sheet: str | None) -> Contents:
    kind = format_of(source)
    if kind is Format.ZIP:  # inside another
        raise NoTable(File.not_text(source.name))
    if kind is Format.JSON_LINES:
        return JsonContents(source)
    if kind is Format.PARQUET:
        return ParquetContents(source, asked)
    if kind in (Format.MT940, Format.CAMT):
        return StatementContents(source.name, statements_of(source, kind), asked)
    if kind in (Format.OFX, Format.BAI2):
        raise NoTable(File.other_bank_format(source.name, kind.name))
    return _grid_contents(source, kind, asked, sheet)


def _grid_contents(source: Source, kind: Format, asked: Asked, sheet: str | None) -> Contents:
    grids = grids_of(source, kind, asked.wanted, sheet)
    if not grids:
        raise NoTable(File.empty(source.name))
    chosen = _sheet_with_the_columns(source, grids, asked)
    others = [name for name in grids if name != chosen]
    notes = [File.other_sheets(source.name, chosen, joined(others))] if others else []
    if kind is not Format.WORKBOOK and not (source.named_encoding or source.encoding.startswith("utf")):
        notes.append(File.read_as(source.name, source.encoding))
    return GridContents(grids[chosen], asked, notes)


def _sheet_with_the_columns(source: Source, grids: Mapping[str, Grid], asked: Asked) -> str:
    """Or the one with the most of them, whose header will say which it lacks."""
    wanted = asked.wanted
    found = {name: found_in(header_rows(grid, wanted, asked.keys).headings, wanted) for name, grid in grids.items()}
    if len(holding := [name for name in grids if found[name] == len(wanted)]) > 1:
        raise UsageError(File.several_sheets(source.name, joined(holding)))
    return max(found, key=found.__getitem__)
