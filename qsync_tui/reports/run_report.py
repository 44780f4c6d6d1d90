"""A kept run as its reader gets it: with the signatures of its range, and what has changed under them."""

from collections.abc import Sequence
from datetime import time, timedelta
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from qsync_tui.api import reconciliation_calls as api
from qsync_tui.context import Context
from qsync_tui.grammars.spans import ALL_TIME, BEGINNING, FOREVER, Span
from qsync_tui.grammars.times import local
from qsync_tui.pull.pull_run import described
from qsync_tui.pull.window_runner import Outcome
from qsync_tui.reconcile.stored.signatures import looked_at_again, said_of, shown
from qsync_tui.reconcile.stored.snapshots import Snapshot, list_of
from qsync_tui.reports.report_files import report_of
from qsync_tui.reports.report_tables import Report
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.close_sentences import Close


class Reporting:
    def __init__(
        self, context: Context, snapshot: Snapshot, summary: api.Summary | None = None, pulls: Sequence[Outcome] = ()
    ) -> None:
        self._context = context
        self._now = context.clock.now()
        self._summary = _with_signatures(context, summary or snapshot.summary)
        self._found = list_of(context, self._summary.name, snapshot)
        self._pulls = [described(context.config, each) for each in pulls]

    def count(self, choice: api.Choice) -> int:
        return len(self._found.places(choice, self._now))

    def reply(self, choice: api.Choice, most: int) -> api.Report:
        places = self._found.places(choice, self._now)
        return api.Report(self._summary, self._found.findings(places.head(most)), len(places), self._pulls)

    def report(self, export: api.Export, choice: api.Choice) -> Report:
        shared = self._context.config.reconciliation(self._summary.name).shared
        fields = list(dict.fromkeys(each.source for each in shared))
        language = self._context.language
        return report_of(export, self._summary, self._found, choice, self._now, language, self._pulls, fields)


def _with_signatures(context: Context, summary: api.Summary) -> api.Summary:
    """Both sides may have changed alike, and still pass, so a change under a signature is noted."""
    picked = Span(*summary.picked or ALL_TIME)
    zone = context.config.zone
    signed = [each for each in looked_at_again(context, [summary.name]) if each.span.overlaps(picked)]
    notes = [said_of(each, zone) for each in signed if each.changed]
    return replace(
        summary,
        signatures=[shown(each, zone) for each in signed],
        notes=[*summary.notes, *notes, *_day_short(picked, zone)],
    )


def _day_short(picked: Span, zone: ZoneInfo) -> list[Message]:
    """Whoever asks for the 1st to the 30th of April means all of April."""
    if picked.end == FOREVER or picked.start <= BEGINNING:
        return []
    start, end = local(picked.start, zone), local(picked.end, zone)
    day_after = end + timedelta(days=1)
    is_so = start.day == day_after.day == 1 and end.time() == time.min
    return [Close.day_short(f"{end:%Y-%m-%d}", f"{day_after:%Y-%m-%d}")] if is_so else []
