"""An API's rows while they wait for their commit: one text, and a column for each field that was opened as they came.

Packing lets go of a reply and its many small objects while they are still near the processor. All else is left to the
commit, which does it for many windows in a few long calls. Each short call on another thread would stall the requests.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl

from qsync_tui.connectors.row_batch import RowBatch, joined_rows
from qsync_tui.grammars.field_columns import FieldColumn


@dataclass(frozen=True)
class PackedRows:
    count: int
    text: pl.Series
    columns: Mapping[str, FieldColumn]

    @classmethod
    def of(cls, raws: Sequence[msgspec.Raw], fields: Mapping[str, list[Any]]) -> "PackedRows":
        columns = {name: FieldColumn.of(values) for name, values in fields.items()}
        return cls(len(raws), joined_rows(raws), columns)

    def __len__(self) -> int:
        return self.count


def unpacked(packs: Sequence[PackedRows]) -> RowBatch:
    """Each has some rows, and the same columns as the others."""
    columns = {name: FieldColumn.joined([pack.columns[name] for pack in packs]) for name in packs[0].columns}
    return RowBatch.of_joined(pl.concat([pack.text for pack in packs]), columns)
