"""Cron slots in a zone: each local slot comes once, also when the clocks change."""

from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

from qsync_tui.grammars.times import local, to_ms

if TYPE_CHECKING:
    from croniter import croniter


def _slots(crontab: str, start: int, zone: tzinfo) -> "croniter":
    from croniter import croniter  # slow to load, and many configs have no schedule

    return croniter(crontab, local(start, zone).replace(tzinfo=None))


def next_slot(crontab: str, after: int, zone: tzinfo) -> int:
    # Stepping through wall-clock times keeps a repeated hour from firing twice; a skipped slot lands an hour on.
    slots = _slots(crontab, after, zone)
    while (slot := to_ms(slots.get_next(datetime).replace(tzinfo=zone))) <= after:
        pass
    return slot


def previous_slot(crontab: str, before: int, zone: tzinfo) -> int:
    """The last slot at or before `before`."""
    slots = _slots(crontab, before + 1, zone)
    while (slot := to_ms(slots.get_prev(datetime).replace(tzinfo=zone))) > before:
        pass
    return slot
