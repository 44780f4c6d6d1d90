"""One key's story, with the answer first and the evidence below it."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from qsync_tui.display.parts import ACCENT, BAD, GOOD, QUIET, WARN, Answer, line, plain, table, when
from qsync_tui.text import counted, visible_key, words

_STATES = {
    "matched": ("✓ matched: one row on each side, and they agree", GOOD),
    "pending": ("… pending: too recent for the other side's last read to show it", ACCENT),
    "out_of_scope": ("– not compared: outside `where` or the gray release, or deleted", QUIET),
    "staged": ("– staged, and not compared by this key", QUIET),
}
_TIME = "%m-%d %H:%M:%S"


def explanation(told: Answer) -> Iterator[RenderableType]:
    for index, each in enumerate(told["stories"]):
        yield from [""] * bool(index)
        yield line((visible_key(each["key"]), "bold"), (f"  in {each['name']}", QUIET))
        yield from story(each)
    if told["matches"] and not told["stories"]:
        yield line(f"{len(told['matches']):,} keys match. Explain one of them:")
        yield table(["KEY", "IN"], [[visible_key(match["key"]), match["name"]] for match in told["matches"]])
    if not told["matches"]:
        yield from not_found(told)


def not_found(told: Answer) -> Iterator[RenderableType]:
    yield line(
        (f'Nothing that was read matches "{visible_key(told["query"])}".', WARN), " How far each strategy was read:"
    )
    for each in told["read"]:
        gaps = f"; it could be in {counted(len(each['gaps']), 'gap')}: {', '.join(each['gaps'][:3])}"
        extent = each["read"] or "never pulled"
        yield line("  ", (each["strategy"], "bold"), f"  {extent}", (gaps, WARN) if each["gaps"] else "")
    yield from _lookups(told["lookups"])


def story(told: Answer) -> Iterator[RenderableType]:
    if not told["findings"]:
        yield plain(*_STATES[told["state"]])
    for finding in told["findings"]:
        style = QUIET if finding["accepted"] else f"bold {BAD}"
        yield line((f"✗ {words(finding['kind'])} ({words(finding['cause'])})", style), f": {finding['detail']}")
        if accepted := finding["acceptance"]:
            yield line((f"≈ accepted by {accepted['actor']}: {accepted['reason']}", QUIET))
        else:
            yield line(("→ ", ACCENT), (finding["next_step"], ACCENT))
    for side in told["sides"]:
        yield ""
        yield _heading(side["role"], side["strategy"])
        yield from _rows(side["rows"], told["findings"]) if side["rows"] else [plain("  no row with this key", WARN)]
        for entry in told["mappings"] if side["role"] == "source" else ():
            code = (entry["code"], "") if entry["code"] is not None else (f"no mapping in {entry['table']}", WARN)
            yield line((f"  {entry['field']} ", QUIET), entry["value"], " → ", code)
    if told["near"]:
        yield line(("  near spellings: ", QUIET), ", ".join(map(visible_key, told["near"][:10])))
    if told["fields"]:
        yield ""
        rows = [
            [
                *(field["field"], _value(field["source"]), ("≠", f"bold {BAD}") if field["differs"] else ("=", GOOD)),
                *(_value(field["target"]), (field["id"], QUIET)),
            ]
            for field in told["fields"]
        ]
        yield table(["FIELD", "SOURCE", "", "TARGET", "ID"], rows)
    if told["deliveries"]:
        yield ""
        yield _heading("deliveries", told["deliveries"][-1]["delivery"])
        for event in told["deliveries"]:
            step = f" {event['step'] + 1}/{event['steps']}" if event["steps"] > 1 else ""
            yield _indented(
                line(f"{when(event['made_at'], _TIME)}  {event['event']}{step}  ", (event["detail"], QUIET))
            )
    yield from _lookups(told["lookups"])


def _value(text: str | None) -> tuple[str, str]:
    return ("(empty)", QUIET) if text is None else (visible_key(text), "")


def _heading(role: str, name: str) -> Text:
    return line((role.upper(), f"bold {QUIET}"), f"  {name}")


def _indented(text: Text, by: int = 2) -> Padding:
    return Padding(text, (0, 0, 0, by), expand=False)


def _rows(rows: list[Answer], findings: list[Answer]) -> Iterator[RenderableType]:
    actions = {
        copy["id"]: copy["action"] for each in findings for copy in each.get("rows", []) if copy["side"] == "target"
    }
    for row in rows:
        marks = [("earlier version", not row["current"]), ("deleted", row["deleted"])]
        marks += [("absent from the last read", row["absence"] and not row["deleted"])]
        if row["current"] and len(actions) > 1 and row["key"] in actions:
            marks.append((actions[row["key"]], True))
        labels = "".join(f"  [{label}]" for label, applies in marks if applies)
        name = (visible_key(row["key"]), "bold" if row["current"] else QUIET)
        yield line("  ", name, f"  {when(row['time'], '%Y-%m-%d %H:%M:%S')}" if row["time"] else "", (labels, WARN))
        if row["run"]:
            page = (
                f", page {row['page']}" + (f" of pass {row['pass']}" if row["pass"] > 1 else "") if row["page"] else ""
            )
            yield _indented(plain(f"run {row['run']} at {when(row['staged'])}, window {row['window']}{page}", QUIET), 4)
        for path, before, after in row["changes"][:5]:
            yield _indented(line((f"{path}: ", QUIET), _value(before), " → ", _value(after)), 4)


def _lookups(lookups: list[Answer]) -> Iterator[RenderableType]:
    for lookup in lookups:
        yield ""
        yield _heading("asked just now", lookup["strategy"])
        if lookup["error"] or not lookup["rows"]:
            yield _indented(plain(lookup["error"] or "the system has no row with this key", WARN))
        yield from (_indented(plain(row)) for row in lookup["rows"])
