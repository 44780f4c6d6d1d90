"""The values of mapped and required fields, counted as rows arrive."""

from typing import Any

from qsync_tui.config.model import Config
from qsync_tui.store.database import Cursor, Database


def _counted(
    cursor: Cursor, config: Config, name: str, field: str, *, save: bool = False, blanks: bool = False
) -> list[dict[str, Any]]:
    path = config.strategy(name).path_of(field)
    where = {"strategy": name, "path": path, "blanks": blanks, "label": f"{'blanks' if blanks else 'values'} of {path}"}
    return cursor.rows("records/values", **where, through=cursor.value("records/values_mark", **where), save=save)


def save_value_counts(database: Database, config: Config, name: str) -> None:
    mapped = {(field, False) for field, _ in config.mapped_fields[name]}
    for field, blanks in mapped | {(field, True) for field in config.strategy(name).required}:
        with database.write() as cursor:
            _counted(cursor, config, name, field, save=True, blanks=blanks)


def lacking_fields(cursor: Cursor, config: Config, name: str) -> dict[str, int]:
    """How many current rows lack each required field."""
    required = config.strategy(name).required
    return {field: entry["rows"] for field in required for entry in _counted(cursor, config, name, field, blanks=True)}


def unmapped_values(cursor: Cursor, config: Config, name: str) -> list[dict[str, Any]]:
    found = [
        {"field": field, "table": table, **entry}
        for field, table in config.mapped_fields[name]
        for entry in _counted(cursor, config, name, field)
        if entry["value"] not in config.mappings[table]
    ]
    windows = [entry["first_window"] for entry in found]
    staged = dict(cursor.stream("ledger/window_times", ids=windows)) if found else {}
    for entry in found:
        entry["first_seen"] = staged.get(entry.pop("first_window"))
    return sorted(found, key=lambda entry: (-entry["rows"], entry["field"], entry["value"]))
