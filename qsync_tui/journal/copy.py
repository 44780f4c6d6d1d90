"""The database's copy of the journal, which answers questions and travels in backups.

Each is made whole again from the other: a restored database takes the lines it lacks, and a lost file is rewritten.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec
import polars as pl

from qsync_tui.api.kinds import Action
from qsync_tui.api.protocol import decode, encode
from qsync_tui.basics.errors import QsyncError
from qsync_tui.context import Context
from qsync_tui.journal import file
from qsync_tui.journal.lines import Decision, Signature, Write, packed, unpacked
from qsync_tui.store.cursor import Cursor, typed
from qsync_tui.store.runs import AuditLine
from qsync_tui.wording.sentences.delivery_sentences import Sending
from qsync_tui.wording.sentences.reconciliation_sentences import Accepting

_AT_ONCE = 50_000
_TYPES = dict.fromkeys(("sequence", "made_at", "run", "step", "steps", "lines"), pl.Int64()) | {"row_hash": pl.UInt64()}
_HEADER = [name for name in Decision.__struct_fields__ if name != "rows"]


def sync(context: Context) -> None:
    path = file.path_of(context)
    try:
        with context.database.read() as cursor:
            if _is_current(cursor, path):
                return
        with context.database.writer.lock:
            _catch_up(context, path)
    except OSError as error:
        raise QsyncError(Sending.no_journal(path, error.strerror)) from None


def _is_current(cursor: Cursor, path: Path) -> bool:
    if not path.exists():
        return not cursor.number("journal.lines")
    mark = cursor.row(file.Mark, "journal.mark")
    return mark is not None and file.has_line(path, mark) and path.stat().st_size == mark.stop


def _catch_up(context: Context, path: Path) -> None:
    with context.database.read() as cursor:
        mark = cursor.row(file.Mark, "journal.mark")
        if not (mark and file.has_line(path, mark)):  # not the file that was last copied
            mark = None
            file.append(path, [])
            file.append(path, _lacking(cursor, {line.entry for _, line in file.read(path)}))
    lines = file.read(path, mark.stop if mark else 0)
    while batch := list(islice(lines, _AT_ONCE)):
        with context.database.write() as cursor:
            _copy(cursor, batch)


def _copy(cursor: Cursor, batch: list[tuple[file.Mark, Write | Decision]]) -> None:
    last_mark, _ = batch[-1]
    cursor.register("lines", _frame([line for _, line in batch if isinstance(line, Write)]))
    cursor.run("journal.copy", **last_mark._asdict())
    for _, line in batch:
        if isinstance(line, Decision) and not cursor.number("decisions.has_entry", entry=line.entry):
            add_decision(cursor, line, unpacked(line.rows))
            cursor.run("decisions.outdate_findings")


def _lacking(cursor: Cursor, held: set[str]) -> Iterator[Write | Decision]:
    """The database's lines that aren't among the entries `held`."""
    writes = cursor.rows(Write, "journal.all", columns=Write.__struct_fields__)
    yield from (line for line in writes if line.entry not in held)
    for header in cursor.frame("decisions.headers", columns=_HEADER).iter_rows(named=True):
        if header["entry"] not in held:
            signature = header["signature"] and decode(header["signature"], Signature)
            rows = packed(cursor.frame("decisions.rows", id=header["id"]))
            yield typed(header | {"signature": signature, "rows": rows}, Decision)


def _frame(lines: list[Write]) -> pl.DataFrame:
    columns = [name for name in Write.__struct_fields__ if name != "said"]
    rows = [msgspec.to_builtins([getattr(line, name) for name in columns]) for line in lines]
    frame = pl.DataFrame(rows, {name: _TYPES.get(name, pl.String()) for name in columns}, orient="row")
    said = pl.Series([line.said and encode(line.said).decode() for line in lines], dtype=pl.String)
    english = pl.Series([line.said and line.said.text("en") for line in lines], dtype=pl.String)
    return frame.with_columns(said=said, detail=english)


def add_decision(cursor: Cursor, decision: Decision, rows: pl.DataFrame, *, audited: bool = True) -> int:
    """Returns its id in this database."""
    id = cursor.next_id()
    signature = decision.signature
    header = {name: getattr(decision, name) for name in _HEADER}
    cursor.insert("decisions", header | {"id": id, "signature": signature and encode(signature).decode()})
    cursor.append("decided_rows", rows.with_columns(decision=pl.lit(id, pl.Int64)))
    cursor.register("decided", rows.filter(kind="doubt"))
    cursor.run("decisions.give_word", acceptance=id if decision.action is Action.ACCEPT else None)
    if signature:
        cursor.run("sign_offs.add", **(header | msgspec.structs.asdict(signature)), id=id)
    if audited and decision.action is not Action.CLEAR:
        said = Accepting.audited(decision.name, decision.said, decision.reason)
        cursor.insert("audit_log", AuditLine(decision.made_at, decision.actor, decision.action, said))
    return id
