"""`qsync check` for a person."""

from collections.abc import Iterator

from rich.console import RenderableType

from qsync_tui.api.pulling import Checkup
from qsync_tui.display.parts import BAD, GOOD, QUIET, WARN, line, table, when
from qsync_tui.display.sentences.reports import Heading as H
from qsync_tui.display.sentences.results import Result

_MOST_FIELDS, _LONGEST_EXAMPLE = 60, 48


def checkup_report(checkup: Checkup) -> Iterator[RenderableType]:
    yield line(("✓ ", GOOD), Result.valid(checkup.config))
    rows = [
        [it.name, it.kind, ", ".join(map(when, it.next_runs)) or (Result.by_hand_only(), QUIET)]
        for it in checkup.schedule
    ]
    yield table([H.name(), H.kind(), f"{str(H.next_runs()).upper()} ({checkup.timezone})"], rows)
    for probe in checkup.probes:
        yield ""
        yield line(
            (probe.name, "bold"), ": ", *((Result.probed(probe.rows), (probe.request, QUIET)) if probe.request else ())
        )
        if probe.fields:
            yield table(
                [H.field(), H.example()],
                [[path, text[:_LONGEST_EXAMPLE]] for path, text in probe.fields.items()][:_MOST_FIELDS],
            )
            yield line(Result.likely(", ".join(f"{name}: {path}" for name, path in probe.likely.items() if path)))
        elif not (probe.problems or probe.notes):
            yield line((Result.no_rows(), WARN))
        yield from (line((note, QUIET)) for note in probe.notes)
        yield from (line(("✗ ", BAD), problem) for problem in probe.problems)
