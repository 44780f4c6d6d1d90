"""A reconciliation's findings as they are filtered, sorted or grouped, each as a table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rich.text import Text

from qsync_tui.api.kinds import FINDINGS, Cause, Kind
from qsync_tui.api.reconciling import Choice, Finding, Tier
from qsync_tui.api.screen import GroupFindings, InView, Listed, ListFindings, Slice, Tiers, row_id
from qsync_tui.display.parts import ACCENT, BAD, QUIET, WARN, amount, line, number, plain, when
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.screen import Col
from qsync_tui.errors import UsageError
from qsync_tui.messages import Message, Sentence, word
from qsync_tui.text import visible_key
from qsync_tui.times import MINUTE, show_duration, to_ms
from qsync_tui.tui.columns import Column
from qsync_tui.tui.drawing import blocks
from qsync_tui.tui.shell import Shell
from qsync_tui.tui.table import Table, listed

# The findings' own columns, by their names in a filter.
TITLES: dict[str, Sentence] = {
    "amount": Heading.amount,
    "age": Col.age,
    "key": Heading.key,
    "kind": Heading.kind,
    "cause": Heading.cause,
    "owner": Heading.owner,
    "note": Heading.note,
    "currency": Heading.currency,
    "day": Heading.day,
}
_KIND_COLOURS = {Kind.MISSING: BAD, Kind.DUPLICATE: WARN, Kind.EXTRA: WARN, Kind.DELETED: WARN, Kind.NO_KEY: WARN}
_MOST_CURRENCIES = 4


@dataclass(frozen=True)
class Listing:
    filter: str = ""
    sort: str = "amount"  # after a `-`, in reverse
    group_by: str | None = None
    group_sort: str = "amount"  # or "findings", or "value"


def title_of(name: str) -> Message | str:
    return TITLES[name]() if name in TITLES else name.removeprefix("row.")


def field_name(name: str) -> str:
    """As a filter names a field of the rows."""
    return f"row.{name}" if name in (*TITLES, "time", "is", "side", "acceptance") else name


def term(name: str, value: str | None) -> str:
    """The filter for just that value."""
    value = value or ""
    return f"{quoted(name)}{':' if quoted(value) == value else '='}{quoted(value)}"


def quoted(text: str) -> str:
    """Only where it must be. `shlex` would quote every Chinese word."""
    return (
        text
        if all(character.isalnum() or character in "_-." for character in text)
        else "'{}'".format(text.replace("'", "'\"'\"'"))
    )


def value_in_words(name: str, value: str | None) -> Text:
    if value is None:
        return plain("∅", QUIET)
    return plain(word(Kind(value)) if name == "kind" else word(Cause(value)) if name == "cause" else visible_key(value))


def _tier_id(tier: Tier) -> str:
    return repr(tier.value)


class Listings:
    def __init__(self, shell: Shell, subject: Callable[[], str | None]) -> None:
        self._shell, self._subject = shell, subject
        self.listing = Listing()
        self.listed: Listed | None = None
        self.tiers = Tiers([], False)
        self.problem: Message | None = None  # with the filter
        self._fields: dict[str | None, list[str]] = {}  # the columns that were chosen, by reconciliation
        self.findings = Table(self._finding_columns, self._fetch, row_id)
        self.groups = Table(self._group_columns, listed(self._sorted_tiers, _tier_id), _tier_id)

    @property
    def table(self) -> Table[Any]:
        return self.groups if self.listing.group_by else self.findings

    @property
    def choice(self) -> Choice:
        return self._shell.choice(self._subject() or "", self.listing.filter)

    @property
    def fields(self) -> list[str]:
        """Until others are chosen, those that the reconciliation totals by."""
        view = self._shell.reconciliation(self._subject())
        return self._fields.setdefault(self._subject(), [*map(field_name, view.totals_by if view else [])])

    def show(self, listing: Listing, row: str | None = None) -> None:
        self.listing = listing
        self.table.restart(row)

    async def reload(self) -> None:
        if by := self.listing.group_by:
            listing, view = self.listing, self._shell.reconciliation(self._subject())
            await self._fetch(InView())
            tiers = Tiers([], False)
            if view and view.summary and not self.problem:
                tiers = await self._shell.call(GroupFindings(self._shell.among(view.status.name, self.choice), by))
            if listing != self.listing:
                return
            self.tiers = tiers
        await self.table.reload()

    async def _fetch(self, in_view: InView) -> Slice[Finding]:
        listing, name, view = self.listing, self._subject(), self._shell.reconciliation(self._subject())
        found, problem = None, None
        if name and view and view.summary:
            try:
                among = self._shell.among(name, self.choice)
                found = await self._shell.call(ListFindings(among, in_view, listing.sort, self.fields))
            except UsageError as error:
                problem = error.said
        if (listing, name) == (self.listing, self._subject()):
            self.listed, self.problem = found, problem
        return found.rows if found else Slice(0, [])

    def _finding_columns(self) -> list[Column[Finding]]:
        def column(name: str, cell: Callable[[Finding], object], **options: Any) -> Column[Finding]:
            sort = self.listing.sort
            descending = (name in ("amount", "age")) != sort.startswith("-")
            mark = (" ▼" if descending else " ▲") if name == sort.removeprefix("-") else ""
            return Column(title_of(name), lambda it: _dimmed(cell(it), it), mark=mark, **options)

        names = self.listed.fields if self.listed else []
        return [
            Column("", self._state, sparse=True),
            column("key", lambda it: (visible_key(it.key), "bold"), least=12),
            column("amount", lambda it: amount(it.amount), right=True, sparse=True),
            Column("", lambda it: (it.currency, QUIET), sparse=True),
            column("kind", lambda it: (it.kind, _KIND_COLOURS.get(it.kind, "" if it.kind in FINDINGS else QUIET))),
            column("cause", lambda it: it.cause, least=8),
            column("age", self._age, right=True),
            *(column(name, partial(_field, place), least=6) for place, name in enumerate(names)),
            column("owner", lambda it: (it.owner, ACCENT), least=6, sparse=True),
            Column(Heading.time(), lambda it: (when(it.time) if it.time else "", QUIET), optional=True, sparse=True),
            column("note", lambda it: it.note, least=16, fills=True, optional=True, sparse=True),
        ]

    def _state(self, finding: Finding) -> Text:
        since = self._shell.since.get(self._subject() or "")
        is_new = bool(since and finding.first_seen and to_ms(finding.first_seen) > since)
        first = ("≈", QUIET) if finding.accepted else ("+", f"bold {WARN}") if is_new else ""
        return line(first, ("✎" if finding.note else "", ACCENT))

    def _age(self, finding: Finding) -> str:
        time = finding.time or finding.first_seen
        return show_duration(max(self._shell.overview.now - to_ms(time), 2 * MINUTE)) if time else ""

    def _sorted_tiers(self) -> list[Tier]:
        orders: dict[str, Callable[[Tier], Any]] = {
            "findings": lambda tier: tier.accepted - tier.findings,
            "value": lambda tier: (tier.value is None, tier.value),
        }
        order = orders.get(self.listing.group_sort)
        return sorted(self.tiers.tiers, key=order) if order else self.tiers.tiers

    def _group_columns(self) -> list[Column[Tier]]:
        by, tiers, sort = self.listing.group_by or "", self.tiers.tiers, self.listing.group_sort
        currencies = list(dict.fromkeys(each.currency for tier in tiers for each in tier.money))[:_MOST_CURRENCIES]
        most = max((tier.findings - tier.accepted for tier in tiers), default=0) or 1

        def worth(currency: str | None, tier: Tier) -> str:
            return next((amount(each.amount) for each in tier.money if each.currency == currency), "")

        def mark(name: str) -> str:
            return "" if sort != name else " ▲" if name == "value" else " ▼"

        return [
            Column(title_of(by), lambda it: value_in_words(by, it.value), least=10, mark=mark("value")),
            Column(Col.open(), lambda it: number(it.findings - it.accepted, "bold"), right=True, mark=mark("findings")),
            Column(
                Heading.accepted(), lambda it: (f"{it.accepted:,}" if it.accepted else "", QUIET), True, sparse=True
            ),
            *(
                Column(each or Heading.amount(), partial(worth, each), right=True, mark=mark("amount"))
                for each in currencies
            ),
            Column(
                "", lambda it: partial(blocks, (it.findings - it.accepted) / most), least=4, fills=True, optional=True
            ),
        ]


def _field(place: int, finding: Finding) -> str:
    return visible_key(value) if (value := next(iter(finding.fields[place:]), None)) else ""


def _dimmed(cell: object, finding: Finding) -> Text:
    return plain(line(cell).plain, QUIET) if finding.accepted else line(cell)
