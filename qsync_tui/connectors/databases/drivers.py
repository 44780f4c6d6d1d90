"""How each kind of database is opened for reading only, and streamed. To add one, add a `Driver`."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from importlib import import_module
from typing import Any
from urllib.parse import quote

from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.databases import lexicons
from qsync_tui.connectors.databases.address import Address
from qsync_tui.connectors.databases.lexicons import Lexicon, Statement
from qsync_tui.connectors.databases.table_rows import readable
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.store.queries import text_of
from qsync_tui.wording.sentences.database_sentences import Sql

_CONNECT_WITHIN = 15  # seconds
_ANY_DECIMALS = 31  # MySQL's scale for a FLOAT that was declared with none
_TEXT_OPTIONS = re.compile("user|password|database|sid|name")  # text, even where they are all digits


def _plain_cursor(module: Any, connection: Any) -> Any:
    return connection.cursor()


@dataclass(frozen=True)
class Driver:
    """Each function takes the driver's module first."""

    module: str
    lexicon: Lexicon
    connect: Callable[[Any, Address], Any]  # a connection that can't write
    streaming: Callable[[Any, Any], Any] = _plain_cursor  # from a connection, a cursor that doesn't fetch ahead
    # From that cursor, opened on a statement: the same rows by a quicker way, where there is one.
    in_bulk: Callable[[Any, Statement], Iterator[RowBatch] | None] = lambda cursor, select: None
    # From another thread, asks the server to end a connection's statement. It must not close the connection: under a
    # reader, PyMySQL's close waits for the read, and pymssql's aborts the process.
    cancel: Callable[[Any, Address, Any], None] | None = None
    is_padded: Callable[[Any, Any], bool] = lambda module, type_code: False
    # Of a result's column, as a cursor describes it.
    holds_days: Callable[[Any, Any], bool] | None = None
    holds_decimals: Callable[[Any, Any], bool] = lambda module, column: False  # though its driver says it is no number
    is_rounded: Callable[[Any, Any], bool] | None = None  # the server writes its floats with too few digits
    loses_characters: bool = False  # with no error, where a column's character set has some that Unicode lacks
    refused_logins: tuple[int, ...] = ()  # the codes of errors that count towards locking the account
    is_server: bool = True  # so it has a session, and something may cut its results short
    knows_time: bool = False

    def load(self, scheme: str) -> Any:
        try:
            return import_module(self.module)
        except ImportError:
            raise UsageError(Sql.no_driver(scheme)) from None

    def refuses_login(self, error: Exception) -> bool:
        code: Any = error
        while isinstance(code, Exception | tuple):  # pymssql nests the code, and its text, in tuples
            code = next(iter(code.args if isinstance(code, Exception) else code), None)
        return getattr(code, "code", code) in self.refused_logins


def _options(address: Address) -> dict[str, Any]:
    """For the drivers that take numbers and flags only as such. The text `false` would count as true."""
    options: dict[str, Any] = dict(address.options)
    for name, text in address.options.items():
        if text.lower() in ("true", "false") and not _TEXT_OPTIONS.search(name):
            options[name] = text.lower() == "true"
        elif text.isdecimal() and not _TEXT_OPTIONS.search(name):
            options[name] = int(text)
    return options


def _sqlite(sqlite3: Any, address: Address) -> Any:
    connection = sqlite3.connect(f"file:{quote(address.name)}?mode=ro", uri=True, check_same_thread=False)
    reading = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
    connection.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in reading else sqlite3.SQLITE_DENY)
    return connection


def _postgresql(psycopg: Any, address: Address) -> Any:
    given = {
        "host": address.host,
        "port": address.port,
        "user": address.user,
        "password": address.password,
        "dbname": address.name,
    }
    settings = {name: value for name, value in given.items() if value}
    settings |= {"connect_timeout": _CONNECT_WITHIN, "keepalives_idle": 30, "client_encoding": "utf8"}
    connection = psycopg.connect(**settings | address.options)
    connection.read_only = True
    connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ  # a count and its rows see the same table
    return connection


def _postgresql_cursor(_: Any, connection: Any) -> Any:
    from psycopg.adapt import Loader
    from psycopg.types.string import ByteaLoader, TextLoader

    class Unpadded(Loader):
        def load(self, data: Any) -> str:
            return bytes(data).decode().rstrip(" ")

    class Readable(ByteaLoader):
        def load(self, data: Any) -> Any:
            return readable(super().load(bytes(data)))

    cursor = connection.cursor("qsync")
    cursor.adapters.register_loader("bpchar", Unpadded)  # char(n), whose padding is no part of the value
    cursor.adapters.register_loader("bytea", Readable)
    # As the server writes them: exact, and with room for `infinity` and for years that Python lacks.
    for name in ("numeric", "json", "jsonb", "date", "time", "timestamp", "timestamptz", "interval", "uuid"):
        cursor.adapters.register_loader(name, TextLoader)
    return cursor


def _postgresql_in_bulk(cursor: Any, select: Statement) -> Iterator[RowBatch] | None:
    from qsync_tui.connectors.databases.bulk_copy import copied

    return copied(cursor, select)


def _mysql(pymysql: Any, address: Address) -> Any:
    kinds = pymysql.constants.FIELD_TYPE
    whole = dict.fromkeys((kinds.TINY, kinds.SHORT, kinds.INT24, kinds.LONG, kinds.LONGLONG), _zero_filled_or_whole)
    others = {kinds.BIT: int.from_bytes, kinds.TIME: str, kinds.NEWDECIMAL: lambda text: f"{Decimal(text):f}"}
    settings = {
        "host": address.host,
        "port": address.port or 3306,
        "user": address.user,
        "password": address.password.encode(),
        "database": address.name,
        "charset": "utf8mb4",
        "connect_timeout": _CONNECT_WITHIN,
        "read_timeout": 600,
        "conv": pymysql.converters.conversions | whole | others,
    }
    connection = pymysql.connect(**settings | _options(address))
    connection.cursor().execute(text_of("databases.read_only_mysql"))
    return connection


def _zero_filled_or_whole(text: str) -> int | str:
    return text if text[0] == "0" and text != "0" else int(text)


def _cancel_mysql(pymysql: Any, address: Address, connection: Any) -> None:
    with closing(_mysql(pymysql, address)) as other:
        other.cursor().execute(text_of("databases.cancel_mysql"), [connection.thread_id()])


def _mssql(pymssql: Any, address: Address) -> Any:
    """It has no read-only transaction. Nothing is committed, and the statement must be one SELECT."""
    settings = {
        "server": address.host,
        "port": address.port or 1433,
        "user": address.user,
        "password": address.password,
        "database": address.name,
        "login_timeout": _CONNECT_WITHIN,
    }
    return pymssql.connect(**settings | _options(address))


def _oracle(oracledb: Any, address: Address) -> Any:
    oracledb.defaults.fetch_decimals = True
    oracledb.defaults.fetch_lobs = False
    options = _options(address)
    if options.pop("thick", False):  # through Oracle's own libraries, which alone reach servers before 12.1
        oracledb.init_oracle_client()
    settings = {
        "host": address.host,
        "port": address.port or 1521,
        "user": address.user,
        "password": address.password,
        "service_name": address.name or None,
    }
    return oracledb.connect(**settings | options)


DRIVERS = {
    "sqlite": Driver(
        "sqlite3",
        lexicons.SQLITE,
        _sqlite,
        cancel=lambda _, address, connection: connection.interrupt(),
        is_server=False,
    ),
    "postgresql": Driver(
        "psycopg",
        lexicons.POSTGRESQL,
        _postgresql,
        streaming=_postgresql_cursor,
        in_bulk=_postgresql_in_bulk,
        cancel=lambda _, address, connection: connection.cancel_safe(),
        knows_time=True,
        holds_days=lambda psycopg, column: bool(column.type_code == psycopg.postgres.types["date"].oid),
    ),
    "mysql": Driver(
        "pymysql",
        lexicons.MYSQL,
        _mysql,
        streaming=lambda pymysql, connection: connection.cursor(pymysql.cursors.SSCursor),
        cancel=_cancel_mysql,
        holds_days=lambda pymysql, column: bool(column[1] == pymysql.DATE),
        holds_decimals=lambda pymysql, column: bool(column[1] == pymysql.FIELD_TYPE.NEWDECIMAL),
        is_rounded=lambda pymysql, column: column[1] == pymysql.FIELD_TYPE.FLOAT and column[5] >= _ANY_DECIMALS,
        loses_characters=True,
        refused_logins=(1045, 1698),
        knows_time=True,
    ),
    "mssql": Driver(
        "pymssql",
        lexicons.SQL_SERVER,
        _mssql,
        # pymssql doesn't tell char(n) from varchar. SQL Server itself ignores trailing spaces when it compares either.
        is_padded=lambda pymssql, type_code: bool(type_code == pymssql.STRING),
        refused_logins=(18456,),
    ),
    "oracle": Driver(
        "oracledb",
        lexicons.ORACLE,
        _oracle,
        cancel=lambda _, address, connection: connection.cancel(),
        is_padded=lambda oracledb, type_code: type_code in (oracledb.DB_TYPE_CHAR, oracledb.DB_TYPE_NCHAR),
        refused_logins=(1017,),
    ),
}
