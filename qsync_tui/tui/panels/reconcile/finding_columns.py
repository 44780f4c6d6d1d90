"""The columns of the findings, and of their groups."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rich.text import Text

from qsync_tui.api.kinds import FINDINGS, Cause, Kind
from qsync_tui.api.reconciliation_calls import Finding, Tier
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.figures import amount, when
from qsync_tui.display.pieces import ACCENT, BAD, QUIET, WARN, line, number, plain
from qsync_tui.grammars.times import MINUTE, show_duration, to_ms
from qsync_tui.tui.panels.reconcile.filter_terms import title_of
from qsync_tui.tui.widgets.charts import blocks
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Col

_KIND_COLOURS = {Kind.MISSING: BAD, Kind.DUPLICATE: WARN, Kind.EXTRA: WARN, Kind.DELETED: WARN, Kind.NO_KEY: WARN}
_MOST_CURRENCIES = 4


def finding_columns(fields: Sequence[str], sort: str, since: int | None, now: int) -> list[Column[Finding]]:
    def column(name: str, cell: Callable[[Finding], object], **options: Any) -> Column[Finding]:
        return Column(title_of(name), lambda it: _dimmed(cell(it), it), mark=_sort_mark(name, sort), **options)

    return [
        Column("", partial(_state, since), sparse=True),
        column("key", lambda it: (visible_key(it.key), "bold"), least=12),
        column("amount", lambda it: amount(it.amount), right=True, sparse=True),
        Column("", lambda it: (it.currency, QUIET), sparse=True),
        column("kind", lambda it: (it.kind, _KIND_COLOURS.get(it.kind, "" if it.kind in FINDINGS else QUIET))),
        column("cause", lambda it: it.cause, least=8),
        column("age", partial(_age, now), right=True),
        *(column(name, partial(_field, place), least=6) for place, name in enumerate(fields)),
        column("owner", lambda it: (it.owner, ACCENT), least=6, sparse=True),
        Column(Heading.time(), lambda it: (when(it.time) if it.time else "", QUIET), optional=True, sparse=True),
        column("note", lambda it: it.note, least=16, fills=True, optional=True, sparse=True),
    ]


def _sort_mark(name: str, sort: str) -> str:
    if name != sort.removeprefix("-"):
        return ""
    descends_unless_reversed = name in ("amount", "age", "findings")
    return " ▼" if descends_unless_reversed != sort.startswith("-") else " ▲"


def _dimmed(cell: object, finding: Finding) -> Text:
    return plain(line(cell).plain, QUIET) if finding.accepted else line(cell)


def _state(since: int | None, finding: Finding) -> Text:
    note = plain("✎" if finding.note else "", ACCENT)
    if finding.accepted:
        return line(("≈", QUIET), note)
    if since and finding.first_seen and to_ms(finding.first_seen) > since:
        return line(("+", f"bold {WARN}"), note)
    return note


def _age(now: int, finding: Finding) -> str:
    time = finding.time or finding.first_seen
    return show_duration(max(now - to_ms(time), 2 * MINUTE)) if time else ""


def _field(place: int, finding: Finding) -> str:
    return visible_key(value) if (value := next(iter(finding.fields[place:]), None)) else ""


def group_columns(by: str, tiers: Sequence[Tier], sort: str) -> list[Column[Tier]]:
    currencies = list(dict.fromkeys(each.currency for tier in tiers for each in tier.money))[:_MOST_CURRENCIES]
    most = max(map(open_in, tiers), default=0) or 1
    return [
        Column(title_of(by), partial(_value, by), least=10, mark=_sort_mark("value", sort)),
        Column(Col.open(), lambda it: number(open_in(it), "bold"), right=True, mark=_sort_mark("findings", sort)),
        Column(Heading.accepted(), lambda it: number(it.accepted, QUIET) if it.accepted else "", True, sparse=True),
        *(
            Column(each or Heading.amount(), partial(_worth, each), right=True, mark=_sort_mark("amount", sort))
            for each in currencies
        ),
        Column("", lambda it: partial(blocks, open_in(it) / most), least=4, fills=True, optional=True),
    ]


def open_in(tier: Tier) -> int:
    return tier.findings - tier.accepted


def _worth(currency: str | None, tier: Tier) -> str:
    return next((amount(each.amount) for each in tier.money if each.currency == currency), "")


def _value(by: str, tier: Tier) -> Text:
    if tier.value is None:
        return plain("∅", QUIET)
    in_words: dict[str, Callable[[str], object]] = {"kind": Kind, "cause": Cause}
    return plain(in_words.get(by, visible_key)(tier.value))
