"""An operator's own SELECT, which can neither change the database nor reach a file."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, tzinfo
from decimal import Decimal
from typing import Any

import duckdb
import polars as pl

from qsync_tui.api.pull_calls import Table
from qsync_tui.basics import limits
from qsync_tui.basics.errors import UsageError
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.database import Database
from qsync_tui.store.queries import text_of
from qsync_tui.wording.sentences.engine_sentences import Query

# An allow-list: reading the database file itself through any function would drop its lock.
_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree", "duckdb_views", "duckdb_columns"}
_WITH_EFFECTS = {"nextval", "setval", "write_log", "setseed"}
_WRITES = ("INSERT_QUERY_NODE", "UPDATE_QUERY_NODE", "DELETE_QUERY_NODE", "MERGE_QUERY_NODE")
_NOT_FOR_POLARS = r"\b(INTERVAL|UNION|VARIANT|UHUGEINT|BIGNUM|BIT|TIME WITH TIME ZONE)\b"  # it refuses or alters them
# The types that leave as text, by the suffix of the file. An enum's words must be made as harmless as any other text.
# Polars has no time of day 24:00.
_AS_TEXT = {".parquet": _NOT_FOR_POLARS, ".csv": rf"{_NOT_FOR_POLARS}|\[|\b(STRUCT|TUPLE|MAP|BLOB|ENUM)\b|^TIME$"}
_PLAIN_KINDS = {"VARCHAR", "BOOLEAN", "INTEGER", "BIGINT"}
_FILE_NAME_MARKS = set("./\\")


@contextmanager
def _guarded(
    database: Database, query: str, zone: tzinfo, seconds: float, only_staged: bool = False
) -> Iterator[Cursor]:
    with database.read() as cursor:
        parsed = json.loads(cursor.column(str, "store.parse", query=query)[0])
        _refuse_all_but_select(parsed, set(cursor.column(str, "store.tables")) if only_staged else set())
        cursor.run("store.set_zone", zone=str(zone))
        timer = threading.Timer(seconds, cursor.connection.interrupt)
        timer.start()
        try:
            yield cursor
        except (duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            if "Out of Memory" in str(error):
                raise
            raise UsageError(
                Query.too_slow(f"{seconds:g}") if timer.finished.is_set() else Query.failed(error)
            ) from None
        finally:
            timer.cancel()


def select(database: Database, query: str, zone: tzinfo, seconds: float) -> Table:
    rows: list[list[Any]] = []
    size = 0
    with _guarded(database, query, zone, seconds) as cursor:
        result = cursor.connection.execute(query)
        names = [column[0] for column in result.description]
        kinds = [str(column[1]) for column in result.description]
        while batch := result.fetchmany(min(len(rows) + 1, 500)):
            size += len(repr(batch))
            if size > limits.SQL_BYTES or len(rows) + len(batch) > limits.SQL_ROWS:
                raise UsageError(Query.too_large(limits.SQL_ROWS, limits.SQL_BYTES >> 20))
            rows += map(list, batch)
    for place in (place for place, kind in enumerate(kinds) if kind not in _PLAIN_KINDS):
        for row in rows:
            row[place] = _plain(row[place], zone)
    return Table(_told_apart(names), rows)


def _told_apart(names: list[str]) -> list[str]:
    return [f"{name}_{index}" if name in names[:index] else name for index, name in enumerate(names)]


@contextmanager
def streamed(
    database: Database, query: str, zone: tzinfo, seconds: float, *, suffix: str | None, only_staged: bool = False
) -> Iterator[pl.LazyFrame]:
    """With the types that a file with this `suffix` can hold. With none, every column is text."""
    with _guarded(database, query, zone, seconds, only_staged) as cursor:
        relation = cursor.connection.sql(query)
        cast = [not suffix or bool(re.search(_AS_TEXT[suffix], str(kind))) for kind in relation.types]
        names = _told_apart(relation.columns) if suffix else relation.columns  # a strategy's key mustn't be a guess
        columns = text_of("store.columns_as_text", columns=zip(names, cast, strict=True))
        yield pl.scan_arrow_c_stream(relation.project(columns))


def columns_named(cursor: Cursor, query: str) -> list[str]:
    parsed = json.loads(cursor.column(str, "store.parse", query=query)[0])
    return [node["column_names"][-1] for node in _nodes(parsed) if node.get("type") == "COLUMN_REF"]


def _refuse_all_but_select(parsed: dict[str, Any], barred: set[str]) -> None:
    if parsed["error"] and parsed.get("error_type") == "parser":
        raise UsageError(Query.not_sql(parsed["error_message"]))
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise UsageError(Query.one_select())
    own = {node["key"] for node in _nodes(parsed["statements"]) if "key" in node}  # named in a WITH
    for node in _nodes(parsed["statements"]):
        _check_node(node, barred - own)


def _check_node(node: dict[str, Any], barred: set[str]) -> None:
    kind = node.get("type")
    if kind in _WRITES or (kind == "FUNCTION" and node.get("function_name") in _WITH_EFFECTS):
        raise UsageError(Query.one_select())
    if kind == "TABLE_FUNCTION" and (name := node["function"].get("function_name", "")) not in _TABLE_FUNCTIONS:
        raise UsageError(Query.no_files(f"{name}()"))
    if kind in ("BASE_TABLE", "SHOW_REF"):
        _check_table(node.get("schema_name", "").lower(), node.get("table_name", ""), barred)


def _check_table(schema: str, table: str, barred: set[str]) -> None:
    if _FILE_NAME_MARKS & set(table) or schema not in ("", "main", "information_schema", "staged"):
        raise UsageError(Query.no_files(table))
    if schema != "staged" and table.lower() in barred:
        raise UsageError(Query.only_staged(table))


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(child)


def _plain(value: Any, zone: tzinfo) -> Any:
    """Decimals become text, so that no reader of the JSON makes floats of them."""
    if isinstance(value, dict):
        return {str(name): _plain(item, zone) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, zone) for item in value]
    return _plain_value(value, zone)


def _plain_value(value: Any, zone: tzinfo) -> Any:
    match value:
        case None | int() | float() | str():
            return value
        case Decimal():
            return f"{value:f}"
        case datetime() if value.tzinfo:
            return value.astimezone(zone).isoformat()
        case date() | time():
            return value.isoformat()
    return str(value)
