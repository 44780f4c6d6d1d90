"""`qsync check` for a person."""

from collections.abc import Callable, Iterator
from typing import Any

from rich.console import RenderableType

from qsync_tui.api.pull_calls import Checkup, Probed
from qsync_tui.display.figures import when
from qsync_tui.display.pieces import BAD, GOOD, QUIET, WARN, indented, line, table
from qsync_tui.wording.sentences.report_sentences import Heading as H
from qsync_tui.wording.sentences.result_sentences import Result
from qsync_tui.wording.sentences.setup_sentences import Found

_MOST_FIELDS = 60
_LONGEST_EXAMPLE = 48


def checkup_report(checkup: Checkup, as_yaml: Callable[[Any], str]) -> Iterator[RenderableType]:
    yield line(("✓ ", GOOD), Result.valid(checkup.config))
    rows = [
        [it.name, it.kind, ", ".join(map(when, it.next_runs)) or (Result.by_hand_only(), QUIET)]
        for it in checkup.schedule
    ]
    yield table([H.name(), H.kind(), f"{str(H.next_runs()).upper()} ({checkup.timezone})"], rows)
    for probe in checkup.probes:
        yield ""
        yield from _probed(probe, as_yaml)


def _probed(probe: Probed, as_yaml: Callable[[Any], str]) -> Iterator[RenderableType]:
    asked = (Result.probed(probe.rows), (probe.request, QUIET)) if probe.request else ()
    yield line((probe.name, "bold"), ": ", *asked)
    if probe.fields:
        yield from _fields(probe)
    elif not (probe.problems or probe.notes or probe.settings):
        yield line((Result.no_rows(), WARN))
    yield from (line((note, QUIET)) for note in probe.notes)
    yield from (line(("✗ ", BAD), problem) for problem in probe.problems)
    yield from _settings(probe, as_yaml)


def _fields(probe: Probed) -> Iterator[RenderableType]:
    examples = [[path, text[:_LONGEST_EXAMPLE]] for path, text in probe.fields.items()]
    yield table([H.field(), H.example()], examples[:_MOST_FIELDS])
    if not probe.saved:
        yield line(Result.likely(", ".join(f"{name}: {path}" for name, path in probe.likely.items() if path)))


def _settings(probe: Probed, as_yaml: Callable[[Any], str]) -> Iterator[RenderableType]:
    if probe.settings:
        yield line(("✓ ", GOOD), Found.saved()) if probe.saved else line(Found.by_asking(probe.name))
        yield from indented(as_yaml(probe.settings))
    if probe.saved and not probe.problems:
        yield line(Found.next_pull(probe.name))
