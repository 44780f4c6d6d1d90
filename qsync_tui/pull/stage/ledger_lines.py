"""The ledger's lines for committed windows and their pages."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from qsync_tui.api.kinds import Status
from qsync_tui.grammars.spans import Span, merged
from qsync_tui.pull.read.pages import PageLine
from qsync_tui.pull.stage.row_merge import SAMPLE_KEYS
from qsync_tui.pull.stage.window_commit import Repeats, WindowCommit
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Plain, joined


class _Superseded(NamedTuple):
    start: int
    counted_from: int
    counted_to: int


def log_windows(cursor: Cursor, name: str, run: int, commits: Sequence[WindowCommit], now: int) -> None:
    spans = [commit.read.window.span for commit in commits if _supersedes(commit)]
    edges = {"starts": [span.start for span in spans], "ends": [span.end for span in spans]}
    superseded = cursor.rows(_Superseded, "ledger.supersede", strategy=name, **edges) if spans else []
    shared = {"run": run, "strategy": name, "finished": now}
    cursor.insert_all("window_log", [_window_line(commit, superseded) | shared for commit in commits])
    pages = [_page_line(line, commit.window_id) for commit in commits for line in commit.read.lines]
    cursor.insert_all("page_log", pages)


def _supersedes(commit: WindowCommit) -> bool:
    return commit.read.window.covers and commit.read.status is not Status.FAILED


def _window_line(commit: WindowCommit, superseded: list[_Superseded]) -> dict[str, object]:
    read, counted = commit.read, _counted_time(commit, superseded)
    said = [*filter(None, [read.reason]), *read.notes]
    return {
        "id": commit.window_id,
        "start_time": read.window.span.start,
        "end_time": read.window.span.end,
        "status": read.status,
        "said": joined(said, Plain.semicolon) if said else None,
        "expected_rows": read.expected_rows,
        "received_rows": read.received_rows,
        "expected_pages": read.expected_pages,
        "received_pages": read.received_pages,
        "passes": read.passes,
        "counted_from": counted.start,
        "counted_to": counted.end,
        "started": read.started,
        "superseded": not read.window.covers,
        "names": list(read.spool.names) if read.spool and read.spool.names else None,
        **asdict(_repeats(commit, counted)),
        **{count: commit.counts[count] for count in ("new", "changed", "unchanged", "late")},
    }


def _counted_time(commit: WindowCommit, superseded: list[_Superseded]) -> Span:
    """The duplicate rate counts each moment once: time that is new, and that of the windows which this one replaces."""
    span = commit.read.window.span
    replaced = [line for line in superseded if _supersedes(commit) and span.holds(line.start)]
    parts = merged([Span(commit.proven_until, span.end), *(Span(*line[1:]) for line in replaced)])
    return Span(parts[0].start, parts[-1].end) if parts else Span(span.end, span.end)


def _repeats(commit: WindowCommit, counted: Span) -> Repeats:
    passes = commit.read.first_passes
    if not passes:
        return commit.repeats
    keys = [key for first in passes for key in first.repeated_keys(counted)]
    return Repeats(sum(first.served_in(counted) for first in passes), len(keys), keys[:SAMPLE_KEYS])


def _page_line(line: PageLine, window_id: int) -> dict[str, object]:
    fields = asdict(line)
    fields["pass"] = fields.pop("pass_")
    return fields | {"window_id": window_id}
