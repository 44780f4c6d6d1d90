"""Keeping the database bounded, and copying it."""

from pathlib import Path

from qsync_tui.context import Context
from qsync_tui.grammars.times import DAY
from qsync_tui.journal import copy as journal
from qsync_tui.pull.state import load_state


def apply_retention(context: Context) -> None:
    """Never drops a current row, an open gap's pages, an acceptance, a delivery, or a run that someone asked for."""
    config = context.config
    retention = context.config.settings.retention
    with context.database.write() as cursor:
        coverages = [load_state(cursor, config, name).coverage for name in config.settings.strategies]
        gap_windows = [gap.window_id for coverage in coverages for gap in coverage.gaps]
        cursor.run(
            "monitor.retention",
            before=context.clock.now() - retention,
            days=retention // DAY + 1,
            gap_windows=gap_windows,
        )


def back_up(context: Context, path: Path) -> None:
    """Copies through DuckDB itself: opening the file a second time would drop its lock."""
    journal.sync(context)
    with context.database.cursor() as cursor:
        cursor.run("store.backup", path=str(path), name=cursor.column(str, "store.name")[0])
