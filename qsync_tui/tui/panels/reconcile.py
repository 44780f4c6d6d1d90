"""A reconciliation's verdict, its findings in groups, and the findings of the selected group."""

from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from qsync_tui.display.parts import ACCENT, BAD, QUIET, WARN, Answer, between, line, number, plain, state, when
from qsync_tui.display.results import side_counts
from qsync_tui.text import counted, visible, visible_key, words
from qsync_tui.tui import flows
from qsync_tui.tui.base import Shell, titled
from qsync_tui.tui.chrome import Lines
from qsync_tui.tui.dialogs import Notice
from qsync_tui.tui.panels.subjects import SubjectPanel
from qsync_tui.tui.story import open_story
from qsync_tui.tui.table import Column, Row, Table


def _label(group: Row) -> str:
    return str(group["label"]) if "label" in group else f"{words(group['kind'])} ({words(group['cause'])})"


def _finding_key(row: Row) -> Text:
    return line(
        ("≈ " if row["accepted"] else "", QUIET), (visible_key(row["key"]), QUIET if row["accepted"] else "bold")
    )


class Reconcile(SubjectPanel):
    TITLE = "Reconcile"
    BINDINGS = [
        Binding("enter", "open", "open"),
        Binding("g", "group", "group"),
        Binding("r", "recheck", "recheck"),
        Binding("d", "deliver", "deliver"),
        Binding("v", "void_list", "void list"),
        Binding("a", "accept", "accept"),
        Binding("e", "export", "export"),
        Binding("y", "copy", "copy key", show=False),
        Binding("escape", "back", "back to the groups", show=False),
    ]

    def compose(self) -> ComposeResult:
        self.by, self.narrowed, self.narrowed_label = "cause", dict[str, Any](), ""
        self._listing: Answer | None = None
        self.tabs, self.card, self.advice = Lines(), Lines(classes="boxed"), Lines()
        groups = [
            Column(lambda _: visible(self.by.upper()), 26, _label),
            Column("OPEN", 10, lambda row: number(row["findings"] - row["accepted"], f"bold {BAD}"), right=True),
            Column("ACCEPTED", 10, lambda row: number(row["accepted"]), right=True, needs=100),
            Column(lambda _: " THEY SHARE" * (self.by == "cause"), 0, self._shared),
        ]
        self.groups = Table(
            groups, self.source("finding_groups", self._group_parameters), "✓ No findings.", id="groups"
        )
        findings = [
            Column("", 20, _finding_key),
            Column("", 11, lambda row: (when(row["time"]), QUIET)),
            Column("", 0, lambda row: row["detail"]),
        ]
        self.findings = Table(findings, self.source("findings", self._finding_parameters), markable=True)
        yield from (self.tabs, self.card, self.groups, titled(self.findings, "Findings"), self.advice)

    def names(self) -> list[str]:
        return list(self.shell.overview.get("checks", {}))

    def switch_to(self, name: str) -> None:
        super().switch_to(name)
        self._regroup("cause", {}, "")

    def open(self, **subject: Any) -> None:
        if name := subject.get("name"):
            self.switch_to(name)
            self.groups.reset(str(subject["choice"]))
        (self.findings if name else self.groups).focus()

    def _regroup(self, by: str, narrowed: Answer, label: str) -> None:
        self.by, self.narrowed, self.narrowed_label, self._listing = by, narrowed, label, None
        self.groups.reset()
        self.findings.reset()
        self.groups.focus()

    def _shared(self, group: Row) -> Text:
        accepted = f"{group['accepted']:,} accepted  " if group["accepted"] and self.size.width < 100 else ""
        return line(" ", (accepted, QUIET), "; ".join(group.get("shared", [])))

    def _group_parameters(self) -> Answer | None:
        return {"name": self.subject, "by": self.by, "choice": self.narrowed} if self.subject else None

    def _finding_parameters(self) -> Answer | None:
        return {"name": self.subject, "choice": self._listing} if self.subject and self._listing is not None else None

    async def reload(self) -> None:
        self.tabs.show(self.switcher())
        check = self.shell.overview["checks"].get(self.subject)
        if check is None:
            nothing = "No reconciliation is configured. Add `reconciliations:` to the config."
            self.card.show(plain("Comparing…" if self.subject else nothing, QUIET))
        else:
            self.card.border_title = Content(visible(" → ".join(self.shell.overview["keys"][self.subject])))
            doubt = line(("? ", WARN), check["doubts"][0]) if check["doubts"] else plain(between(check), QUIET)
            as_of = plain(f" as of {when(check['as_of'], '%H:%M')}{', updating' * check['stale']}", QUIET)
            self.card.show(line(state(check["verdict"], loud=True), "   ", doubt), side_counts(check), right=as_of)
        await self.groups.reload()
        self.groups.styles.height = min(max(self.groups.total, 1) + 1, max((self.app.size.height - 9) // 2, 3))
        self._follow_group()
        await self.findings.reload()

    def _follow_group(self) -> bool:
        group = self.groups.selected
        listing = self.narrowed | group["choice"] if group else None
        titled(
            self.findings, ", ".join(filter(None, [self.narrowed_label, _label(group) if group else ""])) or "Findings"
        )
        step = group and group.get("next_step")
        self.advice.show(
            line((" → ", ACCENT), (step, QUIET)) if step else plain(" Esc groups by cause again." * bool(group), QUIET)
        )
        if listing == self._listing:
            return False
        self._listing = listing
        self.findings.reset()
        return True

    def on_table_highlighted(self, event: Table.Highlighted) -> None:
        if event.table is self.groups and self._follow_group():
            self.shell.start(lambda _: self.findings.reload())
        self.refresh_bindings()

    def _chosen_findings(self) -> tuple[Answer, str]:
        """The marked or selected findings, or the whole selected group; and that in words."""
        rows = self.findings.chosen if self.findings.has_focus or self.findings.marked else []
        if rows:
            what = visible_key(rows[0]["key"]) if len(rows) == 1 else counted(len(rows), "finding")
            return {"facts": [row["id"] for row in rows]}, what
        group = self.groups.selected
        return self._listing or {}, f"all {group['findings']:,} {_label(group)}" if group else "everything"

    def applies(self, action: str) -> bool:
        listing, overview = self._listing, self.shell.overview
        kind = (listing or {}).get("kind")
        deliverable = any(each["reconciliation"] == self.subject for each in overview.get("deliveries", []))
        return super().applies(action) and {
            "deliver": deliverable and listing is not None and kind in ("missing", "mismatch", None),
            "void_list": listing is not None and kind in ("duplicate", None),
            "accept": listing is not None,
            "group": listing is not None,
            "back": self.findings.has_focus or self.by != "cause",
        }.get(action, self.subject is not None)

    def action_open(self) -> None:
        row = self.findings.selected
        if not self.findings.has_focus:
            self.findings.focus()
        elif row and row["key"] is not None:
            self.shell.start(open_story, self.subject, row["key"])
        elif row:
            self.app.push_screen(
                Notice("A row with no key", [plain(row["detail"]), plain("Press / to find it by that id.", QUIET)])
            )

    def action_back(self) -> None:
        if self.findings.has_focus:
            self.groups.focus()
        else:
            self._regroup("cause", {}, "")
            self.reload_soon()

    def action_group(self) -> None:
        async def regroup(shell: Shell, narrowed: Answer, label: str) -> None:
            fields = await shell.link.call("finding_fields", name=self.subject, choice=narrowed)
            if by := await flows.choose(shell, f"Group {label} by", ["day", *fields]):
                self._regroup(by, narrowed, label)
                await self.reload()

        if self.by == "cause" and self.groups.selected:
            self.shell.start(regroup, self._listing, _label(self.groups.selected))
        else:
            self.shell.start(regroup, self.narrowed, self.narrowed_label)

    def _act(self, flow: Any, *, described: bool = True) -> None:
        choice, what = self._chosen_findings()
        self.findings.marked = {}
        self.findings.redraw()
        self.shell.start(flow, self.subject, choice, *([what] if described else []))

    def action_recheck(self) -> None:
        self._act(flows.recheck)

    def action_accept(self) -> None:
        self._act(flows.accept)

    def action_deliver(self) -> None:
        self._act(flows.deliver, described=False)

    def action_void_list(self) -> None:
        marked = [row["id"] for row in self.findings.marked.values()]
        self.shell.start(flows.void_list, self.subject, {"facts": marked} if marked else self._listing)

    def action_export(self) -> None:
        self.shell.start(flows.export, self.subject)

    def action_copy(self) -> None:
        self.shell.copy("\n".join(row["key"] or "" for row in self.findings.chosen))
