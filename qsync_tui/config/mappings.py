"""Mapping tables: reading them, and changing lines without disturbing the rest of the file."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from qsync_tui.api.kinds import Entry
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import read_text, replacing
from qsync_tui.config.document import Document
from qsync_tui.config.editor import change_config
from qsync_tui.config.model import Config, named
from qsync_tui.wording.sentences.config_sentences import Mapping as Say
from qsync_tui.wording.sentences.general_sentences import General


def read_mappings(tables: Mapping[str, Any], document: Document) -> tuple[dict[str, dict[str, str]], list[Path]]:
    mappings: dict[str, dict[str, str]] = {}
    files = []
    for name, table in tables.items():
        table = table or {}
        if isinstance(table, str):
            files.append(document.path.parent / table)
            try:
                mappings[name] = _read_csv(files[-1])
            except UsageError as error:
                document.complain(("mappings", name), error.said)
        elif isinstance(table, dict) and all(isinstance(code, str) for code in table.values()):
            mappings[name] = {value: str(code) for value, code in table.items()}
        else:
            document.complain(("mappings", name), Say.bad_table())
    return mappings, files


def _separator(text: str) -> str:
    return max(",;\t|", key=lambda mark: sum(len(row) == 2 for row in _rows(text, mark)))


def _rows(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return [row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)] for row in rows]


def _read_csv(path: Path) -> dict[str, str]:
    text = read_text(path)
    table: dict[str, str] = {}
    try:
        rows = _rows(text, _separator(text))
    except csv.Error as error:
        raise UsageError(Say.not_csv(path, error)) from None
    for line, row in enumerate(rows, 1):
        if not row or (len(row) == 1 and not table):  # a blank line, or a title
            continue
        if len(row) != 2:
            raise UsageError(Say.two_columns(path, str(line)))
        if table.setdefault(row[0], row[1]) != row[1]:
            raise UsageError(Say.twice(path, str(line), row[0], table[row[0]], row[1]))
    return table


def change_mapping(config: Config, table: str, codes: Mapping[str, str | None], *, replace: bool = False) -> Path:
    """All or nothing. A code of None takes its value out. Returns the file that holds the table."""
    before = named(Entry.MAPPING, table, config.mappings)
    source = config.settings.mappings[table]
    path = config.resolve(source) if isinstance(source, str) else config.path
    changes = {value: code for value, code in codes.items() if before.get(value) != code}
    if any(not value or code == "" for value, code in changes.items()):
        raise UsageError(Say.blank())
    if not replace:
        _refuse_taken(changes, before)
    if not changes:
        return path
    if isinstance(source, str):
        _change_csv(path, changes)
    else:
        change_config(path, {"mappings": {table: changes}})
    return path


def _refuse_taken(values: Iterable[str], codes: Mapping[str, str]) -> None:
    if taken := [value for value in values if value in codes]:
        said = Say.already(taken[0], codes[taken[0]])
        raise UsageError(General.and_more(said, len(taken) - 1) if len(taken) > 1 else said)


def _change_csv(path: Path, changes: Mapping[str, str | None]) -> None:
    text = read_text(path)
    separator = _separator(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    kept = [row for row in _rows(text, separator) if not (len(row) == 2 and row[0] in changes)]
    added = [(value, code) for value, code in changes.items() if code is not None]
    expected = {value: code for value, code in {**_read_csv(path), **changes}.items() if code is not None}
    with replacing(path) as scratch:
        with scratch.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the byte order mark
            csv.writer(file, delimiter=separator, lineterminator=newline).writerows([*kept, *added])
        if _read_csv(scratch) != expected:
            raise UsageError(Say.by_hand(path))
