"""How long a source row may take to reach the target."""

from dataclasses import dataclass
from datetime import tzinfo

from qsync_tui.config.model import Config
from qsync_tui.config.settings import Reconciliation
from qsync_tui.grammars.cron import next_slot, previous_slot
from qsync_tui.grammars.spans import BEGINNING, FOREVER
from qsync_tui.grammars.times import DAY


@dataclass(frozen=True)
class Arrival:
    settings: Reconciliation
    zone: tzinfo

    def deadline(self, time: int) -> int:
        writer = self.settings.writer_crontab
        written = next_slot(writer, time - 1, self.zone) if writer and time < FOREVER else time
        return min(written + self.settings.grace, FOREVER)

    def due_before(self, instant: int) -> int:
        """Rows older than this should have arrived by `instant`."""
        writer = self.settings.writer_crontab
        latest = instant - self.settings.grace
        return previous_slot(writer, latest, self.zone) if writer and latest > 366 * DAY else latest


def lead_in_of(config: Config, strategy: str) -> int:
    """The earliest that a row of the strategy can be, whose document is dated within its history."""
    origin = config.start_of(strategy)
    pairs = config.settings.reconciliations.values()
    fed = (pair for pair in pairs if strategy in config.with_inputs(pair.source.strategy))
    return max(min((Arrival(pair, config.zone).due_before(origin) for pair in fed), default=origin), BEGINNING)
