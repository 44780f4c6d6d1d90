"""What a pull, a reconciliation or a delivery did."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.display.parts import BAD, GOOD, QUIET, WARN, Answer, between, line, number, state, table, when
from qsync_tui.text import counted, visible_key, words

_MOST_LINES = 20


def pull_result(result: Answer) -> Iterator[Text]:
    for pulled in result["strategies"]:
        counts = [f"{pulled[name]:,} {name}" for name in ("new", "changed", "unchanged")]
        counts += [f"{pulled[name]:,} {name}" for name in ("deleted", "late") if pulled[name]]
        windows = counted(pulled["windows"], "window")
        yield line(state(pulled["status"]), "  ", (pulled["name"], "bold"), f": {windows}; {', '.join(counts)}")
        for gap in pulled["gaps"][:_MOST_LINES]:
            yield line("  ", state(gap["status"]), f"  {between(gap)}: {gap['reason']}")
        yield from _more(len(pulled["gaps"]) - _MOST_LINES, "see `qsync status`")
        yield from (line((f"  {note}", QUIET)) for note in pulled["notes"])
    for effect in result.get("effects", []):
        recovered = (f"{effect['cleared']:,} recovered", f"bold {GOOD}" if effect["cleared"] else "")
        new = f", {effect['new']:,} new" if effect["new"] else ""
        yield line((effect["name"], "bold"), " findings: ", recovered, f"{new}, {effect['remain']:,} remain")


def _more(count: int, where: str) -> Iterator[Text]:
    if count > 0:
        yield line((f"  … and {count:,} more: {where}", QUIET))


def side_counts(check: Answer) -> Text:
    counts = {"source": check["source"]["rows"], "target": check["target"]["rows"], "matched": check["matched"]}
    counts |= {"pending": check["pending"]} | {words(n): check[n] for n in ("out_of_scope", "accepted") if check[n]}
    return Text("   ").join(line((f"{name} ", QUIET), (f"{count:,}", "bold")) for name, count in counts.items())


def open_by_kind(check: Answer) -> Text:
    kinds: dict[str, int] = {}
    for group in check["groups"]:
        if count := group["findings"] - group["accepted"]:
            kinds[group["kind"]] = kinds.get(group["kind"], 0) + count
    return Text("  ").join(
        line((f"{words(kind)} ", QUIET), (f"{count:,}", f"bold {BAD}")) for kind, count in kinds.items()
    )


def check_heading(check: Answer) -> Iterator[Text]:
    keys = f"  {check['source']['key']} → {check['target']['key']}"
    span = f"  {between(check)}" if check.get("to") and check["span"][0] < check["span"][1] else ""
    yield line(state(check["verdict"], loud=True), "  ", (check["name"], "bold"), keys, (span, QUIET))
    yield side_counts(check)
    if check.get("since"):
        yield line((f"since {when(check['since'])}: {check['new']:,} new, {check['cleared']:,} cleared", QUIET))
    yield from (line(("? ", WARN), doubt) for doubt in check["doubts"])
    yield from (line((note, QUIET)) for note in check.get("notes", []))


def check_result(check: Answer) -> Iterator[RenderableType]:
    yield from check_heading(check)
    if not check["groups"]:
        return
    yield ""
    groups = [
        [
            words(g["kind"]),
            words(g["cause"]),
            number(g["findings"]),
            number(g["accepted"]),
            "; ".join(g.get("shared", [])),
        ]
        for g in check["groups"]
    ]
    yield table(["KIND", "CAUSE", "FINDINGS>", "ACCEPTED>", "THEY SHARE"], groups)
    yield ""
    rows = [
        [
            words(each["kind"]),
            visible_key(each["key"]),
            words(each["cause"]),
            "(accepted) " * each["accepted"] + each["detail"],
        ]
        for each in check["findings"]
    ]
    yield table(["KIND", "KEY", "CAUSE", "DETAIL"], rows)
    yield from _more(check["open"] + check["accepted"] - len(rows), "use --export or --json")


def delivery_result(result: Answer, most: int | None = None) -> Iterator[Text]:
    target = f"{result['target']} ({result['url']})"
    if result["preview"]:
        yield line(("Preview: ", "bold"), f"{counted(len(result['planned']), 'row')} would be sent to {target}.")
    else:
        yield line(
            state(result["status"]), "  ", (result["name"], "bold"), f": {len(result['sent']):,} sent to {target}."
        )
    for part, style in (("failed", BAD), ("held", WARN), ("waiting", QUIET)):
        by_reason: dict[tuple[str, str], list[str]] = {}
        for row in result[part]:
            by_reason.setdefault((row.get("outcome", part), row["reason"]), []).append(visible_key(row["key"]))
        for (outcome, reason), keys in list(by_reason.items())[:_MOST_LINES]:
            shown = ", ".join(keys[:3]) + (", …" if len(keys) > 3 else "")
            yield line((f"{len(keys):,} {outcome}", style), f": {reason} ", (f"({shown})", QUIET))
        yield from _more(len(by_reason) - _MOST_LINES, "use --json")
    if result["left"]:
        yield line((f"{result['left']:,} more", WARN), " are over max_rows, and wait for the next run.")
    for row in result["planned"][:most]:
        yield line((visible_key(row["key"]), "bold"))
        yield from (line(f"  {request}") for request in row["requests"])
    yield from _more(len(result["planned"]) - (most or len(result["planned"])), "`qsync deliver` previews them all")


def plan_result(planned: Answer, most: int | None = None) -> Iterator[Text]:
    remarks = {"whole": "read whole", "open": "not over yet", "expired": "older than max_age: not asked for"}
    for each in planned["strategies"]:
        yield line((each["name"], "bold"), f": {counted(len(each['windows']), 'window')}")
        for window in each["windows"][:most]:
            yield line(f"  {window['label']}  ", (remarks.get(window["kind"]), QUIET))
        if most and len(each["windows"]) > most:
            yield from _more(len(each["windows"]) - most, f"the last is {each['windows'][-1]['label']}")
