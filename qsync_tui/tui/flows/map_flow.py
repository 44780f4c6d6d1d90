"""Giving a value its code."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from qsync_tui.api.ledger_calls import PreviewMap
from qsync_tui.api.reconciliation_calls import Map
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.pieces import QUIET, line, plain
from qsync_tui.tui.desk import Desk, Undo
from qsync_tui.tui.dialogs.form import Field, Form
from qsync_tui.tui.flows.undo_flow import did
from qsync_tui.tui.widgets.charts import with_worth
from qsync_tui.wording.sentences.dialog_sentences import Ask, Done
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.screen_sentences import Say


def closest_known(closest: Sequence[tuple[str, str]]) -> Text:
    pairs = (line(visible_key(value), (" → ", QUIET), code) for value, code in closest)
    return line((Ask.closest(), QUIET), Text(", ").join(pairs) if closest else "–")


async def map_value(desk: Desk, table: str, value: str) -> bool:
    preview = await desk.call(PreviewMap(table, value))
    code = Field(Ask.code(), placeholder=Ask.target_calls_it())
    explains = preview.explains
    shown = visible_key(value)

    def describe() -> Iterator[Text]:
        yield plain(Ask.in_rows(preview.rows), "bold")
        if explains.findings:
            yield plain(Ask.explains(with_worth(Say.findings(explains.findings), explains.money)))
        yield closest_known(preview.closest)
        yield line((Ask.adds_to(preview.file), QUIET), f"{shown} → {code.value or '…'}")

    async def send() -> None:
        await desk.call(Map(table, [(value, code.value)]))
        await did(desk, Undo(Done.mapped(shown, code.value), lambda: [Map(table, [(value, None)], replace=True)]))

    return await desk.submit(Form(Ask.map_in(shown, table), [code], describe, Press.map), send)
