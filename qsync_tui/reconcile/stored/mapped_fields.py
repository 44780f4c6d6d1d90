"""One row's values that need a mapping, each with its code."""

from typing import Any

from qsync_tui.api.story_calls import MappedValue
from qsync_tui.config.model import Config
from qsync_tui.grammars.cells import BETWEEN_ITEMS, Reading
from qsync_tui.grammars.mapping_rule import unmapped_among
from qsync_tui.pull.stage.row_reader import cell_of


def mapped_values_of(config: Config, strategy: str, document: Any) -> list[MappedValue]:
    """They are read as the row's cells were when it was staged, so that they are the values that were judged."""
    found = []
    for field, table in config.mapped_fields[strategy]:
        cell = cell_of(document, field, Reading.ITEMS) or ""
        values = dict.fromkeys(filter(None, cell.split(BETWEEN_ITEMS)))
        found += [MappedValue(field, table, value, config.mappings[table].get(value)) for value in values]
    return found


def unmapped_values_of(config: Config, strategy: str, document: Any) -> list[MappedValue]:
    values = mapped_values_of(config, strategy, document)
    return [each for each in values if unmapped_among([each.value], config.mappings[each.table])]
