"""Giving a value its code."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from qsync_tui.api.reconciling import Map
from qsync_tui.api.screen import PreviewMap
from qsync_tui.display.parts import QUIET, line, money, plain
from qsync_tui.display.sentences.screen import Ask, Done, Press, Say
from qsync_tui.text import visible_key
from qsync_tui.tui.dialogs import Form
from qsync_tui.tui.drawing import largest_first
from qsync_tui.tui.fields import Field
from qsync_tui.tui.flows.undoing import did
from qsync_tui.tui.shell import Shell, Undo


def closest_known(closest: Sequence[tuple[str, str]]) -> Text:
    pairs = (line(visible_key(value), (" → ", QUIET), code) for value, code in closest)
    return line((Ask.closest(), QUIET), Text(", ").join(pairs) if closest else "–")


async def map_value(shell: Shell, table: str, value: str) -> bool:
    preview, code = await shell.call(PreviewMap(table, value)), Field(Ask.code(), placeholder=Ask.target_calls_it())
    explains, shown = preview.explains, visible_key(value)

    def describe() -> Iterator[Text]:
        yield plain(Ask.in_rows(preview.rows), "bold")
        if explains.findings:
            count = Say.findings(explains.findings)
            yield plain(
                Ask.explains(Say.worth(count, money(largest_first(explains.money))) if explains.money else count)
            )
        yield closest_known(preview.closest)
        yield line((Ask.adds_to(preview.file), QUIET), f"{shown} → {code.value or '…'}")

    async def send() -> None:
        await shell.call(Map(table, [(value, code.value)]))
        await did(shell, Undo(Done.mapped(shown, code.value), lambda: Map(table, [(value, None)], replace=True)))

    return await shell.submit(Form(Ask.map_in(shown, table), [code], describe, Press.map), send)
