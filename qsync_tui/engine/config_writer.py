"""`qsync init` and `qsync check --probe --write`, for the screen.

Like those commands they run as the operator and need no engine, which can't start before there is a config.
"""

import os
from dataclasses import dataclass

from qsync_tui.api.pull_calls import Probed
from qsync_tui.api.setup_calls import Added, Origin
from qsync_tui.basics.clock import Clock
from qsync_tui.engine.place import Place


@dataclass(frozen=True)
class LocalWriter:
    place: Place

    def add(self, origin: Origin) -> Added:
        from qsync_tui.onboarding.drafts import add_strategy  # the screen opens without these

        return add_strategy(self.place.config, origin, self.place.file_variables(), Clock().now())

    def finish(self, strategy: str) -> Probed:
        from qsync_tui.engine.checkup import check_up

        return check_up(self.place, os.environ, [strategy], write=True).probes[0]
