"""How far a job has got."""

from qsync_tui.display.parts import Answer
from qsync_tui.text import counted


def progress_words(part: Answer) -> str:
    pages = f", {counted(part['pages'], 'page')}" if part["pages"] else ""
    return f"{part['unit']} {part['done']:,}/{part['total']:,}{pages}" if part["total"] else "starting"


def fraction_done(*parts: Answer) -> float:
    total = sum(part["total"] for part in parts)
    return float(min(sum(part["done"] + part["partial"] for part in parts) / total, 1)) if total else 0
