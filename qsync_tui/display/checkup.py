"""`qsync check` for a person."""

from collections.abc import Iterator

from rich.console import RenderableType

from qsync_tui.display.parts import BAD, GOOD, QUIET, WARN, Answer, line, table, when
from qsync_tui.text import counted

_MOST_FIELDS, _LONGEST_EXAMPLE = 60, 48


def checkup_report(answer: Answer) -> Iterator[RenderableType]:
    yield line(("✓ ", GOOD), f"{answer['config']} is valid.")
    rows = [
        [each["name"], each["kind"], ", ".join(map(when, each["next_runs"])) or ("by hand only", QUIET)]
        for each in answer["schedule"]
    ]
    yield table(["NAME", "KIND", f"NEXT RUNS ({answer['timezone']})"], rows)
    for probe in answer["probes"]:
        yield ""
        yield line((probe["name"], "bold"), f": {counted(probe['rows'], 'row')} from ", (probe["request"], QUIET))
        fields = list(probe["fields"].items())
        if fields:
            yield table(["FIELD", "EXAMPLE"], [[path, text[:_LONGEST_EXAMPLE]] for path, text in fields[:_MOST_FIELDS]])
            yield line(
                "Likely settings: ", ", ".join(f"{name}: {path}" for name, path in probe["likely"].items() if path)
            )
        elif not probe["problems"]:
            yield line(("No rows in the first or the latest windows. Check window.start and the filters.", WARN))
        yield from (line(("✗ ", BAD), problem) for problem in probe["problems"])
