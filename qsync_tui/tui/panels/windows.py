"""One strategy's windows, expected against received, and the pages behind each."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.api.kinds import Status
from qsync_tui.api.screen import InView, ListPages, ListWindows, PageRow, Slice, WindowRow
from qsync_tui.display.parts import BAD, QUIET, WARN, line, number, plain, state
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.screen import About, Card, Col, Does, Empty, Pane, Press, Title
from qsync_tui.tui.columns import Column
from qsync_tui.tui.dialogs import Dialog
from qsync_tui.tui.drawing import axis, legend, strip
from qsync_tui.tui.flows import accepting, pulling
from qsync_tui.tui.keys import Key
from qsync_tui.tui.layout import filled, indented, rule, wrapped
from qsync_tui.tui.panels.base import SubjectPanel, footnote
from qsync_tui.tui.shell import Place, Shell
from qsync_tui.tui.table import Table

_WHOLE = (Status.COMPLETE, Status.OPEN, Status.ACCEPTED)
_NOTE_LINES = 4


def _of(received: int | None, expected: int | None) -> Text:
    if received is None or expected is None:
        return line(number(received), ("/?" if received is not None else "", QUIET))
    return line((f"{received:,}", f"bold {WARN}" if received < expected else ""), (f"/{expected:,}", QUIET))


class Windows(SubjectPanel):
    TITLE, ABOUT = Title.windows, About.windows

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.table = Table(self._columns, self._fetch, lambda row: row.id)

    @property
    def tables(self) -> Sequence[Table[Any]]:
        return [self.table]

    def names(self) -> list[str]:
        return [each.status.name for each in self.shell.overview.strategies]

    def open(self, place: Place) -> None:
        if place.name:
            self.switch_to(place.name)
            self.table.clear(place.row)

    async def _fetch(self, view: InView) -> Slice[WindowRow]:
        return await self.shell.call(ListWindows(self.subject, view)) if self.subject else Slice(0, [])

    def _columns(self) -> list[Column[WindowRow]]:
        return [
            Column(Col.window(), lambda it: self.shell.span(it.start, it.end)),
            Column(Heading.verdict(), lambda it: state(it.status)),
            Column(Col.pages(), lambda it: _of(it.received_pages, it.expected_pages), right=True),
            Column(Heading.rows(), lambda it: _of(it.received_rows, it.expected_rows), right=True),
            Column(Col.passes(), lambda it: number(it.passes), right=True, optional=True),
            Column(Col.seen_and_done(), lambda it: (it.said, QUIET), least=14, fills=True, optional=True),
        ]

    def draw(self, width: int, height: int) -> list[Text]:
        marks = plain(Card.marked(len(self.table.marked)), f"bold {WARN}") if self.table.marked else Text()
        lines = [rule(self.switcher(width - marks.cell_len - 8), marks, width), *indented(self._coverage(width - 2))]
        empty = Empty.windows() if self.subject else Empty.strategies()
        lines += self.table.draw(width, height - len(lines) - _NOTE_LINES, (0, len(lines)), empty=empty)
        row = self.table.selected
        usual = {Status.COMPLETE: Pane.proven, Status.OPEN: Pane.not_over}.get(row.status) if row else None
        said = plain(row.said) if row and row.said else plain(usual() if usual else "", QUIET)
        return lines + footnote([said], width, _NOTE_LINES, self.table.place)

    def _coverage(self, width: int) -> list[Text]:
        overview = self.shell.overview
        if not (view := next((each for each in overview.strategies if each.status.name == self.subject), None)):
            return []
        end = overview.timeline[1]
        start = min(view.origin or overview.timeline[0], end - 1)
        ruler = plain(axis(self.shell.time(start), self.shell.time(end), width), QUIET)
        if row := self.table.selected:  # shows where the selected window lies
            first, last = (
                min(max((edge - start) * width // (end - start), 0), width - 1) for edge in (row.start, row.end - 1)
            )
            ruler.stylize("reverse", first, last + 1)
        return [strip(view.stretches, view.origin, (start, end), width), ruler, legend()]

    async def _rerun(self) -> None:
        if await pulling.rerun(self.shell, self.subject or "", [(row.start, row.end) for row in self.table.chosen]):
            self.table.unmark()

    async def _accept(self) -> None:
        gaps = [(row.start, row.end) for row in self.table.chosen if row.status not in _WHOLE]
        if await accepting.accept_gaps(self.shell, self.subject or "", gaps):
            self.table.unmark()

    async def _pages(self) -> None:
        if (row := self.table.selected) and row.window_id:
            page = _Pages(self.shell, Title.pages(self.subject, self.shell.span(row.start, row.end)), row.window_id)
            await page.table.reload()
            await self.shell.ask(page)

    def keys(self) -> Iterator[Key]:
        row, name = self.table.selected, self.subject or ""
        has_gaps = any(each.status not in _WHOLE for each in self.table.chosen)
        yield Key("enter", Press.pages, self._pages, Does.pages, bool(row and row.window_id))
        yield Key("r", Press.rerun, self._rerun, Does.rerun_windows, bool(name), writes=True)
        yield Key("R", Press.range, partial(pulling.rerun, self.shell, name), Does.rerun_range, bool(name), writes=True)
        yield Key("a", Press.accept, self._accept, Does.accept_gaps, has_gaps, writes=True)
        yield from super().keys()
        yield Key(" ", Press.mark, self.table.mark, Does.mark_windows, bool(row), writes=True)
        yield from [Key("escape", Press.back, self.table.unmark)] if self.table.marked else []

    def more_help(self) -> Iterator[RenderableType]:
        yield from ("", legend())


class _Pages(Dialog[None]):
    WHOLE = True

    def __init__(self, shell: Shell, heading: object, window_id: int) -> None:
        super().__init__(heading)
        self._shell = shell
        self.table = Table(self._columns, lambda view: shell.call(ListPages(window_id, view)), lambda row: row.id)

    def _columns(self) -> list[Column[PageRow]]:
        def asked(row: PageRow) -> object:
            return (
                "–"
                if row.asked_from is None or row.asked_to is None
                else self._shell.span(row.asked_from, row.asked_to)
            )

        return [
            Column(Col.read_pass(), lambda it: it.read_pass, right=True),
            Column(Col.page(), lambda it: it.page, right=True),
            Column(Col.asked_for(), asked, least=12),
            Column(Col.size(), lambda it: it.size, right=True, optional=True),
            Column("HTTP", lambda it: (it.status or "✗" * bool(it.said), BAD if it.said else QUIET), right=True),
            Column(Col.served(), lambda it: number(it.served), right=True),
            Column(Col.total(), lambda it: number(it.total), right=True),
            Column(Col.repeats(), lambda it: number(it.repeats, WARN), right=True),
            Column(Col.milliseconds(), lambda it: (it.milliseconds, QUIET), right=True, optional=True),
        ]

    def body(self, width: int, room: int) -> tuple[list[Text], Text]:
        lines, row = self.table.draw(width, room - _NOTE_LINES, (0, 0), empty=Empty.pages()), self.table.selected
        if self.table.is_short:
            self._shell.in_background(self.table.reload())
        texts = [plain(row.said, BAD), plain(row.request, QUIET)] if row else []
        note = [each for text in texts if text for each in wrapped(text, width, _NOTE_LINES - 1)]
        return [*lines, Text(), *filled(note, _NOTE_LINES - 1)], self.table.place

    def keys(self) -> Iterator[Key]:
        request = self.table.selected.request if self.table.selected else None
        yield Key("y", Press.copy_request, partial(self._shell.copy, request or ""), applies=bool(request))
        yield from self.table.keys()
        yield Key("escape,q", Press.back, self.close)
