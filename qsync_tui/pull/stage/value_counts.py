"""The values of mapped and required fields, counted as rows arrive."""

from msgspec import Struct

from qsync_tui.api.engine_calls import Unmapped
from qsync_tui.config.model import Config
from qsync_tui.grammars.cells import Cell, Reading
from qsync_tui.grammars.mapping_rule import unmapped_among
from qsync_tui.grammars.times import moment
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.database import Database


class _Count(Struct):
    value: str
    rows: int
    first_window: int


def _counted(
    cursor: Cursor, config: Config, name: str, field: str, *, save: bool = False, blanks: bool = False
) -> list[_Count]:
    cell = config.cells[name].index(Cell(field, Reading.TEXT if blanks else Reading.ITEMS))
    where = {
        "strategy": name,
        "cell": cell,
        "blanks": blanks,
        "label": f"{'blanks' if blanks else 'values'} of {field}",
    }
    return cursor.rows(_Count, "values.count", **where, through=cursor.number("values.mark", **where), save=save)


def save_value_counts(database: Database, config: Config, name: str) -> None:
    """Also notes the values with no mapping, so that a row keeps its diagnosis once they have one."""
    for field in config.strategy(name).required:
        with database.write() as cursor:
            _counted(cursor, config, name, field, save=True, blanks=True)
    for field, table in config.mapped_fields[name]:
        with database.write() as cursor:
            counts = _counted(cursor, config, name, field, save=True)
            if values := unmapped_among((each.value for each in counts), config.mappings[table]):
                cursor.run("values.note_unmapped", strategy=name, field=field, values=values, through=cursor.next_id())


def lacking_fields(cursor: Cursor, config: Config, name: str) -> dict[str, int]:
    """How many current rows lack each required field."""
    required = config.strategy(name).required
    return {field: each.rows for field in required for each in _counted(cursor, config, name, field, blanks=True)}


def unmapped_values(cursor: Cursor, config: Config, name: str) -> list[Unmapped]:
    found = [
        (field, table, each)
        for field, table in config.mapped_fields[name]
        for each in _counted(cursor, config, name, field)
        if unmapped_among([each.value], config.mappings[table])
    ]
    windows = sorted({each.first_window for *_, each in found})
    staged = dict(cursor.frame("values.staged_at", ids=windows).iter_rows()) if found else {}
    unmapped = (
        Unmapped(field, table, each.value, each.rows, moment(staged.get(each.first_window), config.zone))
        for field, table, each in found
    )
    return sorted(unmapped, key=lambda each: (-each.rows, each.field, each.value))
