"""The values that are taken from each row as it is staged, and kept beside it, so that no query opens the row."""

from enum import StrEnum, auto
from typing import NamedTuple

# A cell is null where the row lacks the field, and empty where the field is null or empty.
UNREADABLE = "\0"  # begins a cell whose value is ambiguous, or whose template failed
BETWEEN_ITEMS = "\x1f"


class Reading(StrEnum):
    TEXT = auto()
    ITEMS = auto()  # each detail row's value
    COUNT = auto()
    TIME = auto()  # `@` and epoch milliseconds, then the text; only the text where it is no time


class Cell(NamedTuple):
    field: str
    reading: Reading = Reading.TEXT


def compared_cell(field: str, kind: str) -> Cell:
    return Cell(field, {"sum": Reading.ITEMS, "count": Reading.COUNT, "time": Reading.TIME}.get(kind, Reading.TEXT))
