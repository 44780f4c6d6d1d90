"""Mapping tables: reading them, and adding a line without disturbing the rest of the file."""

import csv
import io
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from qsync_tui.config.document import Document, compose
from qsync_tui.config.model import Config, named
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
                document.complain(("mappings", name), str(error))
        elif isinstance(table, dict) and all(isinstance(code, str) for code in table.values()):
            mappings[name] = {value: str(code) for value, code in table.items()}
        else:
            document.complain(("mappings", name), "expected pairs such as {收款: RECEIPT}, or the path of a CSV file.")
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
        raise UsageError(f"{path} is not a CSV file: {error}.") from None
    for line, row in enumerate(rows, 1):
        if not row or (len(row) == 1 and not table):  # a blank line, or a title
            continue
        if len(row) != 2:
            raise UsageError(f"{path}:{line}: expected two columns, a value and its code.")
        if table.setdefault(row[0], row[1]) != row[1]:
            raise UsageError(f"{path}:{line}: {row[0]} is mapped twice, to {table[row[0]]} and to {row[1]}.")
    return table


def add_mapping(config: Config, table: str, value: str, code: str) -> Path:
    """Returns the file that holds the table."""
    existing = named("mapping", table, config.mappings).get(value)
    source = config.settings.mappings[table]
    path = config.resolve(source) if isinstance(source, str) else config.path
    if existing == code:
        return path
    if existing is not None:
        raise UsageError(f"{value} is already mapped to {existing}. To change it, edit {path}.")
    if not value or not code:
        raise UsageError("A mapping needs both a value and a code.")
    text = read_text(path)
    newline = "\r\n" if "\r\n" in text else "\n"
    with replacing(path) as scratch:
        if isinstance(source, str):
            line = io.StringIO()
            csv.writer(line, delimiter=_separator(text), lineterminator=newline).writerow([value, code])
            ended = text if text.endswith(("\n", "\r")) or not text else text + newline
            scratch.write_text(ended + line.getvalue(), "utf-8-sig", newline="")  # the mark keeps Excel reading it
            written = _read_csv(scratch)
        else:
            entry = f"{_scalar(value)}: {_scalar(code)}"
            scratch.write_text(_with_entry(text, path, table, entry, newline), "utf-8", newline="")
            written = Document(scratch).read()["mappings"][table]
        if written != {**config.mappings[table], value: code}:
            raise UsageError(f"Can't add to {table} as {path} writes it. Add the line by hand.")
    return path


def _scalar(text: str) -> str:
    if _SAFE_UNQUOTED.fullmatch(text) and yaml.safe_load(text) == text:
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _with_entry(text: str, path: Path, table: str, entry: str, newline: str) -> str:
    node: Any = compose(text, path)
    for name in ("mappings", table):
        node = next((value for key, value in node.value if key.value == name), node)
    if not node.value:
        start, end = node.start_mark.index, node.end_mark.index
        return f"{text[:start].rstrip(' ')} {{{entry}}}{text[end:]}"
    key, value = node.value[-1]
    end = value.end_mark.index
    if node.flow_style:
        return f"{text[:end]}, {entry}{text[end:]}"
    end += len(re.split(r"\r?\n", text[end:], maxsplit=1)[0])
    return f"{text[:end]}{newline}{' ' * key.start_mark.column}{entry}{text[end:]}"
