"""`qsync sql`: one SELECT, which can neither change the database nor reach a file."""

import json
import threading
from collections.abc import Iterator
from datetime import date, datetime, time, tzinfo
from typing import Any

import duckdb

from qsync_tui.errors import UsageError
from qsync_tui.store.database import Database

MOST_ROWS = 1_000_000
# An allow-list: reading the database file itself through any function would drop its lock.
_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree", "duckdb_views", "duckdb_columns"}
_WITH_EFFECTS = {"nextval", "setval", "write_log", "setseed"}
_FILE_NAME_MARKS = set("./\\")


def select(database: Database, query: str, zone: tzinfo, seconds: float) -> dict[str, Any]:
    with database.read() as cursor:
        _refuse_all_but_select(json.loads(cursor.value("store/parse", query=query)))
        cursor.run("store/set_zone", zone=str(zone))
        timer = threading.Timer(seconds, cursor.connection.interrupt)
        timer.start()
        try:
            result = cursor.connection.execute(query)
            names, rows = [column[0] for column in result.description], result.fetchmany(MOST_ROWS + 1)
        except duckdb.InterruptException:
            raise UsageError(f"The query took longer than {seconds:g} s. Narrow it, or raise --timeout.") from None
        except duckdb.Error as error:
            raise UsageError(str(error)) from None
        finally:
            timer.cancel()
    if len(rows) > MOST_ROWS:
        raise UsageError(f"The query gives more than {MOST_ROWS:,} rows. Add a LIMIT, or query a `qsync backup`.")
    columns = [f"{name}_{index}" if name in names[:index] else name for index, name in enumerate(names)]
    return {"columns": columns, "rows": [[_plain(value, zone) for value in row] for row in rows]}


def _refuse_all_but_select(parsed: dict[str, Any]) -> None:
    if parsed["error"] and parsed.get("error_type") == "parser":
        raise UsageError(f"Not valid SQL: {parsed['error_message']}")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise UsageError("qsync sql is read-only, and takes one SELECT.")
    for node in _nodes(parsed["statements"]):
        kind = node.get("type")
        if kind in ("INSERT_QUERY_NODE", "UPDATE_QUERY_NODE", "DELETE_QUERY_NODE", "MERGE_QUERY_NODE"):
            raise UsageError("qsync sql is read-only, and takes one SELECT.")
        if kind == "TABLE_FUNCTION" and (name := node["function"].get("function_name", "")) not in _TABLE_FUNCTIONS:
            raise UsageError(f"qsync sql has no access to files, so {name}() is not allowed.")
        if kind == "FUNCTION" and node.get("function_name") in _WITH_EFFECTS:
            raise UsageError(f"qsync sql is read-only, so {node['function_name']}() is not allowed.")
        if kind in ("BASE_TABLE", "SHOW_REF"):
            schema, table = node.get("schema_name", ""), node.get("table_name", "")
            if _FILE_NAME_MARKS & set(table) or schema.lower() not in ("", "main", "information_schema"):
                raise UsageError("qsync sql has no access to files. Try the views records, windows and pages.")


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
    if isinstance(value, date | time):
        return (value.astimezone(zone) if isinstance(value, datetime) and value.tzinfo else value).isoformat()
    return value if value is None or isinstance(value, bool | int | float | str) else str(value)
