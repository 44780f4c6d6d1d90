"""Cron slots in a zone: each local slot comes once, also when the clocks change."""

from datetime import datetime, tzinfo

from croniter import croniter

from qsync_tui.times import local, to_ms


def next_slot(crontab: str, after: int, zone: tzinfo) -> int:
    # Stepping through wall-clock times keeps a repeated hour from firing twice; a skipped slot lands an hour on.
    slots = croniter(crontab, local(after, zone).replace(tzinfo=None))
    while (slot := to_ms(slots.get_next(datetime).replace(tzinfo=zone))) <= after:
        pass
    return slot


def previous_slot(crontab: str, before: int, zone: tzinfo) -> int:
    """The last slot at or before `before`."""
    slots = croniter(crontab, local(before + 1, zone).replace(tzinfo=None))
    while (slot := to_ms(slots.get_prev(datetime).replace(tzinfo=zone))) > before:
        pass
    return slot
