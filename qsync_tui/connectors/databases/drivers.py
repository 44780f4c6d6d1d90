"""How each kind of database is opened for reading only, and streamed. To add one, add a `Driver`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

from qsync_tui.display.sentences.databases import Sql
from qsync_tui.errors import UsageError
from qsync_tui.secrets import Secrets
from qsync_tui.store.queries import text_of

# The password reaches to the last @, so that it needn't be escaped.
_URL = re.compile(
    r"(?P<scheme>\w+)://(?:(?P<user>[^:/@]*)(?::(?P<password>.*))?@)?(?P<host>\[[^]]*]|[^:/?]*)(?::(?P<port>[^/?]*))?"
    r"(?:/(?P<name>[^?]*))?(?:\?(?P<options>.*))?",
    re.DOTALL,
)
_CONNECT_WITHIN = 15  # seconds


@dataclass(frozen=True)
class Address:
    scheme: str
    user: str
    password: str = field(repr=False)
    host: str
    port: int | None
    name: str
    options: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}{f':{self.port}' if self.port else ''}/{self.name}"


def address_of(url: str, folder: Path, secrets: Secrets) -> Address:
    """Split before its variables are filled in, so that a password may hold any character."""
    found = _URL.fullmatch(url if "://" in url else secrets.expand(url))
    parts = {
        name: secrets.expand(text if name == "options" else unquote(text), secret=name == "password")
        for name, text in (found.groupdict("") if found else {}).items()
    }
    scheme = parts.get("scheme", "").lower()
    scheme = {"postgres": "postgresql", "mariadb": "mysql"}.get(scheme, scheme)
    if scheme not in DRIVERS or not re.fullmatch(r"[0-9]{0,5}", parts["port"]):
        raise UsageError(Sql.bad_url())
    options = dict(parse_qsl(parts["options"]))
    for secret in (parts["password"], options.get("password", "")):
        secrets.mask.add(secret)
    name = str(folder / parts["name"]) if scheme == "sqlite" else parts["name"]
    port = int(parts["port"]) if parts["port"] else None
    return Address(scheme, parts["user"], parts["password"], parts["host"].strip("[]"), port, name, options)


@dataclass(frozen=True)
class Driver:
    module: str
    connect: Callable[[Any, Address], Any]  # from the module, a connection that can't write
    streaming: Callable[[Any, Any], Any]  # from the module and a connection, a cursor that doesn't fetch ahead
    marker: str  # for the bound value of number {}
    quotes: str = '""'
    interrupt: str = "cancel"  # the connection's method
    knows_time: bool = False
    gives_bytes: bool = True

    def load(self, scheme: str) -> Any:
        try:
            return import_module(self.module)
        except ImportError:
            raise UsageError(Sql.no_driver(scheme)) from None

    def quoted(self, name: str) -> str:
        """Oracle keeps plain names in upper case, so it gets them unquoted."""
        opening, closing = self.quotes[0], self.quotes[1]
        parts = name.split(".")
        if self.module == "oracledb" and all(re.fullmatch(r"[a-z_][a-z0-9_]*", part) for part in parts):
            return name
        return ".".join(opening + part.replace(closing, closing * 2) + closing for part in parts)


def _run(connection: Any, query: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(text_of(f"databases.{query}"))
    return connection


def _sqlite(sqlite3: Any, address: Address) -> Any:
    connection = sqlite3.connect(f"file:{quote(address.name)}?mode=ro", uri=True, check_same_thread=False)
    reading = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
    connection.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in reading else sqlite3.SQLITE_DENY)
    return connection


def _postgresql(psycopg: Any, address: Address) -> Any:
    settings = {"host": address.host, "port": address.port, "user": address.user, "password": address.password}
    settings |= {
        "dbname": address.name,
        "connect_timeout": _CONNECT_WITHIN,
        "keepalives_idle": 30,
        "client_encoding": "utf8",
    }
    connection = psycopg.connect(**{name: value for name, value in settings.items() if value} | address.options)
    connection.read_only = True
    return connection


def _postgresql_cursor(_: Any, connection: Any) -> Any:
    from psycopg.adapt import Loader
    from psycopg.types.string import TextLoader

    class Unpadded(Loader):
        def load(self, data: Any) -> str:
            return bytes(data).decode().rstrip(" ")

    cursor = connection.cursor("qsync")
    cursor.adapters.register_loader("bpchar", Unpadded)  # char(n), whose padding is no part of the value
    # As the server writes them: exact, and with room for `infinity` and for years that Python lacks.
    for name in ("numeric", "json", "jsonb", "date", "time", "timestamp", "timestamptz", "interval", "uuid", "bytea"):
        cursor.adapters.register_loader(name, TextLoader)
    return cursor


def _mysql(pymysql: Any, address: Address) -> Any:
    settings = {"host": address.host, "port": address.port or 3306, "user": address.user, "database": address.name}
    settings |= {"password": address.password.encode(), "charset": "utf8mb4", "connect_timeout": _CONNECT_WITHIN}
    kinds = pymysql.constants.FIELD_TYPE
    whole = dict.fromkeys((kinds.TINY, kinds.SHORT, kinds.INT24, kinds.LONG, kinds.LONGLONG), _zero_filled_or_whole)
    settings["conv"] = pymysql.converters.conversions | whole | {kinds.BIT: int.from_bytes, kinds.TIME: str}
    return _run(pymysql.connect(**settings | {"read_timeout": 600} | address.options), "read_only_mysql")


def _zero_filled_or_whole(text: str) -> int | str:
    return text if text[0] == "0" and text != "0" else int(text)


def _mssql(pymssql: Any, address: Address) -> Any:
    """It has no read-only transaction. Nothing is committed, and the statement must be one SELECT."""
    settings = {
        "server": address.host,
        "port": address.port or 1433,
        "user": address.user,
        "password": address.password,
    }
    return pymssql.connect(**settings, database=address.name, login_timeout=_CONNECT_WITHIN, **address.options)


def _oracle(oracledb: Any, address: Address) -> Any:
    oracledb.defaults.fetch_decimals, oracledb.defaults.fetch_lobs = True, False
    settings = {"host": address.host, "port": address.port or 1521, "user": address.user, "password": address.password}
    return _run(oracledb.connect(**settings, service_name=address.name, **address.options), "read_only_oracle")


def _plain(_: Any, connection: Any) -> Any:
    return connection.cursor()


DRIVERS = {
    "sqlite": Driver("sqlite3", _sqlite, _plain, "?", interrupt="interrupt"),
    "postgresql": Driver("psycopg", _postgresql, _postgresql_cursor, "%s", knows_time=True, gives_bytes=False),
    "mysql": Driver(
        "pymysql", _mysql, lambda module, it: it.cursor(module.cursors.SSCursor), "%s", "``", "close", True
    ),
    "mssql": Driver("pymssql", _mssql, _plain, "%s", "[]", "close"),
    "oracle": Driver("oracledb", _oracle, _plain, ":{}"),
}
