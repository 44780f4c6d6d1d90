"""All four concerns at once, and what to do next."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from qsync_tui.display.parts import ACCENT, BAD, QUIET, STATES, WARN, Answer, line, number, percent, plain, state, when
from qsync_tui.display.progress import fraction_done
from qsync_tui.display.results import open_by_kind, side_counts
from qsync_tui.display.status import lag, next_run, open_gaps
from qsync_tui.tui import flows
from qsync_tui.tui.base import Panel, titled
from qsync_tui.tui.chrome import Lines
from qsync_tui.tui.drawing import axis, bar, sparkline, strip
from qsync_tui.tui.table import Column, Row, Table, fitted, listed

_REMEDIES = {"gap": "r rerun", "unmapped": "m map it", "never": "u pull", "findings": "⏎ open", "alert": "⏎ open"}
_ACTION_OF = {"gap": "rerun", "unmapped": "map", "never": "pull"}
_MARKS = {"unmapped": ("!", WARN), "never": ("░", QUIET), "findings": ("✗", BAD), "alert": ("!", BAD)}


class Overview(Panel):
    TITLE = "Overview"
    BINDINGS = [
        Binding("enter", "open", "open"),
        Binding("r", "rerun", "rerun"),
        Binding("m", "map", "map it"),
        Binding("a", "accept", "accept"),
        Binding("p", "pause", "pause/resume"),
    ]

    def compose(self) -> ComposeResult:
        shell = self.shell
        self.verdicts = Lines(classes="boxed")
        self.verdicts.border_title = "Reconciliations"
        strategies = [
            Column("STRATEGY", 13, lambda row: row["name"]),
            Column(self._axis, 0, self._coverage, sized=True),
            Column("ROWS", 10, lambda row: number(row["records"]), right=True, needs=100),
            Column("LAG", 4, lag, right=True),
            Column(" DUPLICATES", 12, self._duplicates),
            Column("GAPS", 4, lambda row: number(open_gaps(row), f"bold {WARN}"), right=True),
            Column("UNMAPPED", 8, lambda row: number(len(row["unmapped"]), f"bold {WARN}"), right=True),
            Column("NEXT", 6, lambda row: next_run(row, "%H:%M"), right=True),
        ]
        empty = "No strategy is configured yet. Add one to the config; it shows here when you save."
        self.strategies = Table(strategies, listed(lambda: shell.overview["strategies"]), empty, id="strategies")
        attention = [Column("", 0, self._item, sized=True), Column("", 9, self._remedy)]
        self.attention = Table(attention, listed(lambda: shell.overview["attention"]))
        yield self.verdicts
        yield self.strategies
        yield titled(self.attention, "Needs attention")

    def open(self, **subject: object) -> None:
        self.attention.focus()

    async def reload(self) -> None:
        overview = self.shell.overview
        checks = overview["checks"]
        roomy = self.app.size.height >= 14 + 2 * len(checks) + len(overview["strategies"])
        lines = [each for name, check in checks.items() for each in self._verdict(name, check, roomy)]
        self.verdicts.show(
            *lines or [plain("None is configured. Add `reconciliations:` to compare two strategies.", QUIET)]
        )
        self.strategies.styles.height = min(max(len(overview["strategies"]), 2) + 1, max(self.app.size.height - 15, 4))
        times = [when(check["as_of"], "%H:%M") for check in checks.values() if check]
        if self.verdicts.border_subtitle != (as_of := f"as of {max(times)}" if times else None):
            self.verdicts.border_subtitle = as_of
        pulling = any(each["pulling"] and not each["stretches"] for each in overview["strategies"])
        self.attention.empty = "Pulling. What needs you will show here." if pulling else "✓ Nothing needs attention."
        await super().reload()

    def _verdict(self, name: str, check: Answer | None, roomy: bool) -> list[Text]:
        label = fitted((name, "bold"), min(max(map(len, self.shell.overview["checks"])), 14) + 1)
        if check is None:
            return [line(label, ("comparing…", QUIET))]
        verdict = fitted(state(check["verdict"], loud=True), 15 if check["verdict"] == "inconclusive" else 7)
        why = open_by_kind(check) if check["open"] else plain(next(iter(check["doubts"]), "no open findings"), QUIET)
        if not roomy:
            return [line(label, verdict, (f"{check['matched']:>6,}", "bold"), (" matched  ", QUIET), why)]
        keys = " → ".join(self.shell.overview["keys"][name])
        first = line(label, verdict, side_counts(check), (f"   {keys}", QUIET))
        return [first, line(" " * (label.cell_len + 7), why)]

    def _axis(self, width: int) -> str:
        start, end = self.shell.overview.get("timeline", (None, None))
        return axis(self.shell.time(start, "%m-%d"), self.shell.time(end, "%m-%d"), width)

    def _coverage(self, row: Row, width: int) -> Text:
        parts = [job["progress"][row["name"]] for job in self.shell.jobs if row["name"] in job["progress"]]
        running = [part for part in parts if part["done"] < part["total"] > 2]
        if running and not row["stretches"]:
            return bar(fraction_done(*running), width - 2)
        tail = plain(f" {fraction_done(*running):>4.0%}", ACCENT) if running else Text()
        return (
            strip(row["stretches"], row["origin"], self.shell.overview["timeline"], width)[: width - len(tail)] + tail
        )

    def _duplicates(self, row: Row) -> Text:
        rate = row["duplicate_rate"]
        return line((f"{percent(rate):>5} ", WARN if rate else QUIET), sparkline(row["trend"], 6, least_peak=0.01))

    def _item(self, row: Row, width: int) -> Text:
        """What it explains matters more than the end of its reason, so the reason is what gets cut."""
        note = plain(f"  {row['note']}", QUIET) if row.get("note") else Text()
        text = line(STATES[row["status"]] if row["sort"] == "gap" else _MARKS[row["sort"]], " ", row["text"])
        if row["sort"] in ("gap", "unmapped"):
            text.truncate(width - note.cell_len, overflow="ellipsis")
        return text + note

    def _remedy(self, row: Row) -> Text:
        action = "accept" if row.get("status") == "expired" else _ACTION_OF.get(row["sort"], "open")
        remedy = "a accept" if action == "accept" else _REMEDIES[row["sort"]]
        key, _, label = (remedy if self.shell.allows(action) else _REMEDIES["findings"]).partition(" ")
        return line((key, f"bold {ACCENT}"), (f" {label}", QUIET))

    def _item_of(self, *sorts: str) -> Row | None:
        """The selected item if it is of that sort, or else the most pressing one that is."""
        items = [self.attention.selected, *self.shell.overview.get("attention", [])]
        return next((item for item in items if item and item["sort"] in sorts), None)

    def applies(self, action: str) -> bool:
        selected = self.attention.selected or {}
        return {
            "rerun": self.strategies.has_focus or bool(self._item_of("gap")),
            "map": bool(self._item_of("unmapped")),
            "accept": self.attention.has_focus and selected.get("sort") in ("gap", "findings"),
            "pause": self.strategies.has_focus,
        }.get(action, True)

    def on_table_highlighted(self) -> None:
        self.refresh_bindings()

    def action_open(self) -> None:
        if self.strategies.has_focus and self.strategies.selected:
            self.shell.go_to("windows", name=self.strategies.selected["name"])
        elif (item := self.attention.selected) and item["sort"] == "findings":
            self.shell.go_to("reconcile", name=item["name"], choice=item["choice"])
        elif item and item["sort"] in ("gap", "never"):
            self.shell.go_to("windows", name=item["strategy"], span=item.get("span"))
        elif item:
            self.shell.go_to("unmapped" if item["sort"] == "unmapped" else "alerts")

    def action_rerun(self) -> None:
        if self.strategies.has_focus and self.strategies.selected:
            self.shell.start(flows.rerun, self.strategies.selected["name"])
        elif gap := self._item_of("gap"):
            self.shell.start(flows.rerun, gap["strategy"], [gap["span"]])

    def action_map(self) -> None:
        if item := self._item_of("unmapped"):
            self.shell.start(flows.map_value, item["table"], item["value"])

    def action_accept(self) -> None:
        if (item := self.attention.selected) and item["sort"] == "gap":
            self.shell.start(flows.accept_gaps, item["strategy"], [item["span"]])
        elif item:
            self.shell.start(flows.accept, item["name"], item["choice"], item["text"].partition(": ")[2])

    def action_pause(self) -> None:
        if self.strategies.selected:
            self.shell.start(flows.toggle_pause, self.strategies.selected)
