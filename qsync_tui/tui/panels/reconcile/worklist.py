"""A reconciliation's findings as they are filtered, sorted or grouped, and the way back through those lists."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace
from rich.text import Text

from qsync_tui.api.kinds import FINDINGS
from qsync_tui.api.reconciliation_calls import Choice, Finding, Tier
from qsync_tui.api.screen_calls import GroupFindings, InView, Listed, ListFindings, Slice, Tiers, row_id
from qsync_tui.basics.errors import UsageError
from qsync_tui.display.pieces import QUIET, WARN, line, plain
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.flows.selections import Scope, choice_of
from qsync_tui.tui.panels.reconcile.filter_terms import field_name, term
from qsync_tui.tui.panels.reconcile.finding_columns import finding_columns, group_columns, open_in
from qsync_tui.tui.widgets.charts import largest_first, sum_of
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.screen_sentences import Card, Empty

# The engine gives them by amount.
_GROUP_ORDERS: dict[str, Callable[[Tier], Any]] = {
    "amount": lambda tier: 0,
    "findings": lambda tier: -open_in(tier),
    "value": lambda tier: (tier.value is None, tier.value),
}


@dataclass(frozen=True)
class Listing:
    filter: str = ""
    sort: str = "amount"  # after a `-`, in reverse
    group_by: str | None = None
    group_sort: str = "amount"  # or "findings", or "value"


def _tier_id(tier: Tier) -> str:
    return repr(tier.value)


class Worklist:
    def __init__(self, desk: Desk, subject: Callable[[], str]) -> None:
        self._desk = desk
        self._subject = subject
        self.listing = Listing()
        self.earlier: list[tuple[Listing, str | None]] = []  # what Esc goes back to, each with its selected row
        self.tiers = Tiers([], False)
        self.problem: Message | None = None  # with the filter
        self._listed: Listed | None = None
        self._fields: dict[str, list[str]] = {}  # the columns that were chosen, by reconciliation
        self.findings = LongTable(desk, self._finding_columns, self._fetch_findings, row_id, empty=self._why_none)
        self.groups = LongTable(desk, self._group_columns, self._fetch_groups, _tier_id, empty=self._why_none)

    # What is listed

    @property
    def table(self) -> LongTable[Any]:
        return self.groups if self.listing.group_by else self.findings

    @property
    def choice(self) -> Choice:
        return self._desk.choice(self._subject(), self.listing.filter)

    @property
    def fields(self) -> list[str]:
        """Until others are chosen, those that the reconciliation totals by."""
        view = self._desk.reconciliation(self._subject())
        return self._fields.setdefault(self._subject(), [*map(field_name, view.totals_by if view else [])])

    def show(self, listing: Listing, row: str | None = None) -> None:
        self.listing = listing
        self.table.restart(row)

    def start_over(self) -> None:
        self.listing = Listing()
        self._listed = None
        self.earlier = []

    def remember(self) -> None:
        row = self.table.selected
        self.earlier.append((self.listing, None if row is None else self.table.id_of(row)))

    async def _fetch_findings(self, view: InView) -> Slice[Finding]:
        listing = self.listing
        name = self._subject()
        found = None
        problem = None
        if self._desk.run_of(name):
            try:
                among = self._desk.among(name, self.choice)
                found = await self._desk.call(ListFindings(among, view, listing.sort, self.fields))
            except UsageError as error:
                problem = error.said
        if (listing, name) == (self.listing, self._subject()):
            self._listed = found
            self.problem = problem
        return found.rows if found else Slice(0, [])

    async def _fetch_groups(self, view: InView) -> Slice[Tier]:
        await self._fetch_findings(InView())  # for the totals, and for what is wrong with the filter
        listing = self.listing
        self.tiers = Tiers([], False)
        if self._listed and listing.group_by:
            among = self._desk.among(self._subject(), self.choice)
            self.tiers = await self._desk.call(GroupFindings(among, listing.group_by))
        return view.of(sorted(self.tiers.tiers, key=_GROUP_ORDERS[listing.group_sort]), _tier_id)

    def _finding_columns(self) -> list[Column[Finding]]:
        fields = self._listed.fields if self._listed else []
        since = self._desk.since.get(self._subject())
        return finding_columns(fields, self.listing.sort, since, self._desk.overview.now)

    def _group_columns(self) -> list[Column[Tier]]:
        return group_columns(self.listing.group_by or "", self.tiers.tiers, self.listing.group_sort)

    def _why_none(self) -> Message:
        if self.problem or not self._desk.run_of(self._subject()):
            return self.problem or Empty.findings_to_come()
        return Empty.nothing_fits() if self.listing.filter else Empty.findings()

    def totals(self) -> list[Text]:
        parts = [plain(Card.marked(len(self.marked)), f"bold {WARN}")] if self.marked else []
        if listed := self._listed:
            noun = Card.open if all(each.kind in FINDINGS for each in listed.rows.rows) else Card.lines
            parts.append(line((f"{listed.rows.total - listed.accepted:,}", "bold"), (noun(), QUIET)))
            parts += [sum_of(each, "bold") for each in largest_first(listed.money)]
            parts += [plain(Card.accepted(listed.accepted), QUIET)] if listed.accepted else []
        return parts

    # What an action takes: the selected group, the marked rows, the row under the cursor, or all that are listed

    @property
    def marked(self) -> list[Finding]:
        return list(self.findings.marked.values())

    @property
    def has_marks(self) -> bool:
        return bool(self.findings.marked or self.findings.all_marked)

    @property
    def finding(self) -> Finding | None:
        """The one under the cursor."""
        return None if self.listing.group_by else self.findings.selected

    @property
    def one(self) -> Finding | None:
        """That one, unless an action would take more."""
        return None if self.has_marks else self.finding

    @property
    def rows(self) -> list[Finding]:
        """Those that were picked out one by one."""
        return [self.one] if self.one else self.marked

    @property
    def group_filter(self) -> str:
        return f"{self.listing.filter} {term(self.listing.group_by or '', self.groups.row.value)}".strip()

    def scopes(self) -> list[Scope]:
        """Under a filter, all that are listed are offered as well."""
        listed = Scope(Ask.all_listed, self.choice)
        wider = [listed] if self.listing.filter else []
        if self.listing.group_by and self.groups.selected:
            return [Scope(Ask.whole_group, replace(self.choice, filter=self.group_filter)), *wider]
        if self.marked:
            return [Scope(Ask.marked, choice_of(self.marked))]
        return [Scope(Ask.this_one, choice_of([self.one])), *wider] if self.one else [listed]

    def scopes_for_a_file(self) -> list[Scope]:
        """A file is seldom wanted for one row."""
        return [Scope(Ask.all_listed, self.choice)] if self.one else self.scopes()
