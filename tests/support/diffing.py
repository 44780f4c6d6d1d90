import json
from datetime import UTC

from qsync_tui.api.reconciliation_calls import Choice, Export
from qsync_tui.reconcile.diff import Diff, diff_files
from qsync_tui.reconcile.finding_list import FindingList
from qsync_tui.reports.report_files import write_export


class Diffed(dict):
    """What `qsync diff --json` prints."""

    def __init__(self, source, target, keys, compare=(), **options):
        self._result = diff_files(Diff((source, target), keys, compare, by_day=True, **options))
        self._folder, self.lines = source.parent, self._result.items
        super().__init__(json.loads(self.export(".json")))

    def export(self, suffix, *, void_list=False, language="en"):
        path, found = self._folder / f"export{suffix}", FindingList(self._result.items, UTC)
        write_export(Export(suffix, void_list), path, self._result.summary, found, Choice(), 0, language)
        return path.read_bytes()
