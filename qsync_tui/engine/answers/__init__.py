"""What the engine does for each call in `api/`."""

from qsync_tui.engine.answers import (
    close_answers,
    delivery_answers,
    engine_answers,
    finding_answers,
    ledger_answers,
    overview_answers,
    pull_answers,
    reconciliation_answers,
    setup_answers,
)

__all__ = [
    "close_answers",
    "delivery_answers",
    "engine_answers",
    "finding_answers",
    "ledger_answers",
    "overview_answers",
    "pull_answers",
    "reconciliation_answers",
    "setup_answers",
]
