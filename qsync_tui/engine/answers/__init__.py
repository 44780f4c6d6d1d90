"""What the engine does for each call in `api/`, in a file of the same name."""

from qsync_tui.engine.answers import (
    closing,
    delivering,
    operating,
    pulling,
    reconciling,
    screen,
    screen_findings,
    screen_ledger,
    setting_up,
)

__all__ = [
    "closing",
    "delivering",
    "operating",
    "pulling",
    "reconciling",
    "screen",
    "screen_findings",
    "screen_ledger",
    "setting_up",
]
