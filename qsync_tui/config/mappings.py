"""Mapping tables: reading them, and changing lines without disturbing the rest of the file."""

import csv
import io
import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import yaml

from qsync_tui.api.kinds import Entry
from qsync_tui.config.document import Document, compose
from qsync_tui.config.model import Config, named
from qsync_tui.display.sentences.config import Mapping as Say
from qsync_tui.display.sentences.general import General
from qsync_tui.errors import UsageError
from qsync_tui.files import read_text, replacing

_SAFE_UNQUOTED = re.compile(r"[^\W\d]\w*")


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
    before, source = named(Entry.MAPPING, table, config.mappings), config.settings.mappings[table]
    path = config.resolve(source) if isinstance(source, str) else config.path
    changes = {value: code for value, code in codes.items() if before.get(value) != code}
    if any(not value or code == "" for value, code in changes.items()):
        raise UsageError(Say.blank())
    if not replace and (taken := [value for value in changes if value in before]):
        said = Say.already(taken[0], before[taken[0]])
        raise UsageError(General.and_more(said, len(taken) - 1) if taken[1:] else said)
    if changes:
        with replacing(path) as scratch:
            written = _rewrite(path, scratch, None if isinstance(source, str) else table, changes)
            if written != {value: code for value, code in {**before, **changes}.items() if code is not None}:
                raise UsageError(Say.by_hand(table, path))
    return path


def _rewrite(path: Path, scratch: Path, inline: str | None, changes: Mapping[str, str | None]) -> Any:
    """Returns the table as the new file has it."""
    text = read_text(path)
    newline = "\r\n" if "\r\n" in text else "\n"
    added = [(value, code) for value, code in changes.items() if code is not None]
    if inline:
        text = _without_entries(text, path, inline, changes.keys())
        entries = [f"{_scalar(value)}: {_scalar(code)}" for value, code in added]
        scratch.write_text(
            _with_entries(text, path, inline, entries, newline) if entries else text, "utf-8", newline=""
        )
        return Document(scratch).read()["mappings"][inline] or {}
    separator = _separator(text)
    kept = [row for row in _rows(text, separator) if not (len(row) == 2 and row[0] in changes)]
    with scratch.open("w", encoding="utf-8-sig", newline="") as file:  # the mark keeps Excel reading it
        csv.writer(file, delimiter=separator, lineterminator=newline).writerows([*kept, *added])
    return _read_csv(scratch)


def _scalar(text: str) -> str:
    if _SAFE_UNQUOTED.fullmatch(text) and yaml.safe_load(text) == text:
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _table_node(text: str, path: Path, table: str) -> Any:
    node: Any = compose(text, path)
    for name in ("mappings", table):
        node = next((value for key, value in node.value if key.value == name), node)
    return node


def _without_entries(text: str, path: Path, table: str, values: Collection[str]) -> str:
    node = _table_node(text, path, table)
    for key, value in reversed([entry for entry in node.value if entry[0].value in values]):
        before, after = text[: key.start_mark.index], text[value.end_mark.index :]
        if not node.flow_style:
            text = re.sub(r"\r?\n *$", "", before) + re.sub(r"^[^\r\n]*", "", after)
        elif before.rstrip().endswith(","):
            text = before.rstrip()[:-1] + after
        else:
            text = before + re.sub(r"^\s*,\s*", "", after)
    return text


def _with_entries(text: str, path: Path, table: str, entries: list[str], newline: str) -> str:
    node = _table_node(text, path, table)
    if not node.value:
        start, end = node.start_mark.index, node.end_mark.index
        return f"{text[:start].rstrip(' ')} {{{', '.join(entries)}}}{text[end:]}"
    key, value = node.value[-1]
    end = value.end_mark.index
    if node.flow_style:
        return f"{text[:end]}, {', '.join(entries)}{text[end:]}"
    end += len(re.split(r"\r?\n", text[end:], maxsplit=1)[0])
    return text[:end] + "".join(f"{newline}{' ' * key.start_mark.column}{entry}" for entry in entries) + text[end:]
