"""The keys that act on findings: on the marked ones, on the one under the cursor, or on all that are listed."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from qsync_tui.api.kinds import FINDINGS, GAP_CAUSES, Cause, Kind
from qsync_tui.api.reconciling import Finding
from qsync_tui.api.screen import Inspect
from qsync_tui.display.sentences.screen import Ask, Does, Press
from qsync_tui.errors import UsageError
from qsync_tui.messages import Sentence
from qsync_tui.tui.flows import accepting, delivering, exporting, mapping, noting, pairing, pulling
from qsync_tui.tui.flows.scopes import Scope, scope_of
from qsync_tui.tui.keys import Flow, Key
from qsync_tui.tui.panels.listing import Listings, term
from qsync_tui.tui.shell import Shell


def remedies_of(finding: Finding) -> str:
    """The keys that its next step calls for, in order."""
    if finding.accepted or finding.kind not in FINDINGS:
        return "pa"
    if finding.cause in GAP_CAUSES or finding.cause is Cause.UNMAPPED:
        return "m" if finding.cause is Cause.UNMAPPED else "r"
    if finding.candidates:
        return "p"
    return {Kind.MISSING: "dr", Kind.DUPLICATE: "vr"}.get(finding.kind, "ar")


class Actions:
    def __init__(self, shell: Shell, name: str, lists: Listings) -> None:
        self._shell, self._name, self._lists, table = shell, name, lists, lists.findings
        self._marked = list(table.marked.values())
        in_bulk = bool(self._marked or table.all_marked or lists.listing.group_by)
        self._one = None if in_bulk else table.selected  # then only the keys that suit it apply

    def _listed(self) -> Scope:
        return Scope(Ask.all_listed, self._lists.choice)

    def _scopes(self) -> list[Scope]:
        lists, by, tier = self._lists, self._lists.listing.group_by, self._lists.groups.selected
        if by and tier:
            group = replace(lists.choice, filter=f"{lists.listing.filter} {term(by, tier.value)}".strip())
            return [Scope(Ask.whole_group, group), *([self._listed()] if lists.listing.filter else [])]
        if self._marked and not lists.findings.all_marked:
            return [scope_of(self._marked, Ask.marked)]
        if self._one:
            return [scope_of([self._one], Ask.this_one), *([self._listed()] if lists.listing.filter else [])]
        return [self._listed()]

    def _widest_first(self) -> list[Scope]:
        """A file is seldom wanted for one row."""
        return [self._listed()] if self._one else self._scopes()

    def _then_unmark(self, flow: Callable[[], Flow]) -> Callable[[], Flow]:
        async def run() -> None:
            if await flow():
                self._lists.findings.unmark()

        return run

    def keys(self) -> Iterator[Key]:
        shell, name, one = self._shell, self._name, self._one
        any_row = self._lists.table.selected is not None or bool(self._marked)
        is_finding = any_row and (not one or one.kind in FINDINGS)
        rows = self._marked or ([one] if one else [])
        reopening = bool(rows) and all(each.accepted for each in rows)
        is_open = is_finding and not reopening
        can_send = is_open and (not one or one.kind is Kind.MISSING or one.cause is Cause.STALE)

        def key(name: str, label: Sentence, flow: Callable[[], Flow], help: Sentence, applies: bool) -> Key:
            return Key(name, label, self._then_unmark(flow), help, applies, writes=True)

        accept = partial(accepting.reopen if reopening else accepting.accept, shell, name, self._scopes())
        yield key("a", Press.reopen if reopening else Press.accept, accept, Does.accept, is_finding)
        yield key("n", Press.note, partial(noting.note, shell, name, self._scopes()), Does.note, is_finding)
        deliver = key("d", Press.deliver, self._deliver, Does.deliver, can_send)
        yield dataclasses.replace(deliver, hinted=bool(shell.deliveries_of(name)))
        is_in_gap = bool(one and one.cause in GAP_CAUSES)
        yield key("r", Press.rerun if is_in_gap else Press.recheck, self._reread, Does.recheck, is_finding)
        yield key("m", Press.map, self._map, Does.map_finding, bool(one and one.cause is Cause.UNMAPPED))
        by_hand = bool(one and one.cause is Cause.BY_HAND)
        can_pair = by_hand or len(self._marked) == 2 or bool(one and one.candidates and is_finding)
        yield key("p", Press.unpair if by_hand else Press.pair, self._pair, Does.pair, can_pair)
        view = shell.reconciliation(name)
        has_copies = any(each.kind is Kind.DUPLICATE for each in (view.summary.groups if view and view.summary else []))
        yield Key(
            "v",
            Press.void_list,
            partial(exporting.void_list, shell, name, self._widest_first()),
            Does.void_list,
            has_copies,
            hinted=not one or one.kind is Kind.DUPLICATE,
        )
        narrowed = bool(self._lists.listing.filter or self._marked) and any_row
        yield Key(
            "e",
            Press.export,
            partial(exporting.report, shell, name, self._widest_first() if narrowed else []),
            Does.export,
        )
        keys = "\n".join(each.key or "" for each in rows)
        yield Key("y", Press.copy, partial(shell.copy, keys), Does.copy_key, bool(rows), hinted=False)

    def _deliver(self) -> Flow:
        rows = self._marked or ([self._one] if self._one else [])
        are_stale = bool(rows) and all(each.cause is Cause.STALE for each in rows)
        return delivering.deliver(
            self._shell, self._name, self._scopes(), delivering.STALE if are_stale else delivering.MISSING
        )

    async def _reread(self) -> bool:
        shell, one = self._shell, self._one
        if (
            one
            and one.cause in GAP_CAUSES
            and (gap := (await shell.call(Inspect(shell.among(self._name), one.id))).gap)
        ):
            return await pulling.rerun_gap(shell, gap)
        return await pulling.recheck(shell, self._name, self._scopes())

    async def _map(self) -> bool:
        evidence = await self._shell.call(Inspect(self._shell.among(self._name), self._one.id)) if self._one else None
        if not evidence or not evidence.unmapped:
            raise UsageError(Ask.mapped_already())
        return await mapping.map_value(self._shell, evidence.unmapped[0].table, evidence.unmapped[0].value)

    def _pair(self) -> Flow:
        if self._one and self._one.cause is Cause.BY_HAND:
            return pairing.unpair(self._shell, self._name, self._one)
        return pairing.pair(self._shell, self._name, [self._one] if self._one else self._marked)
