"""One connection to a database, for one read."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from qsync_tui.config.template_language import RenderError
from qsync_tui.connectors.databases.address import Address
from qsync_tui.connectors.databases.drivers import Driver
from qsync_tui.connectors.databases.lexicons import Slots, Statement
from qsync_tui.connectors.databases.table_rows import as_batch, narrowed, tidied, with_question_marks
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.store.queries import text_of
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.database_sentences import Sql

_BATCH = 25_000


def _around(select: Statement, query: str, **values: Any) -> Statement:
    """One of qsync's own statements, with that one inside it."""
    return Statement(text_of(f"databases.{query}", select=select.text, **values), select.values)


class Visit:
    def __init__(self, driver: Driver, module: Any, address: Address, session: dict[str, Any]) -> None:
        """`session` has the values for the statement that sets the session up."""
        self._driver = driver
        self._module = module
        self._address = address
        self._session = session
        self._connection: Any = None
        self._cursor: Any = None  # kept until the connection is closed, or PyMySQL would first fetch its other rows
        self._cancelled = False
        self._with_question_marks: set[str] = set()  # the columns in which any have come

    def open(self, log_in: Callable[[], Any]) -> None:
        self._connection = log_in()
        self._begin()

    def _begin(self) -> None:
        if self._driver.is_server:
            self._execute(self._connection.cursor(), self.own(f"session_{self._address.scheme}", **self._session))

    def close(self) -> None:
        """With no commit."""
        if self._connection is not None:
            with suppress(self._module.Error):
                self._connection.close()

    def cancel(self) -> None:
        """From another thread. It returns at once, whether or not the server can be reached."""
        self._cancelled = True
        threading.Thread(target=self._ask_to_cancel, daemon=True).start()

    def _ask_to_cancel(self) -> None:
        if self._driver.cancel and self._connection is not None:
            with suppress(self._module.Error, OSError):  # it may have ended meanwhile
                self._driver.cancel(self._module, self._address, self._connection)

    def own(self, query: str, **values: Any) -> Statement:
        """One of qsync's own statements."""
        slots = Slots()
        return self._driver.lexicon.bound(text_of(f"databases.{query}", bind=slots, **values), slots)

    def server_time(self) -> int | None:
        if not self._driver.knows_time:
            return None
        return int(self.column(self.own(f"now_{self._address.scheme}"))[0])

    def count(self, select: Statement) -> int | None:
        """How many rows the server says that the statement has. None where it can't be wrapped in a count."""
        if not self._driver.is_server:
            return None
        try:
            counts = self.column(_around(select, "count"))
        except self._module.Error as error:  # if the statement itself is at fault, running it says so
            self._start_over_after(error)
            return None
        # A proxy before several shards may give a count for each.
        return int(sum(counts)) if all(isinstance(count, int | Decimal) for count in counts) else None

    def holds_days(self, select: Statement, name: str) -> bool:
        """Whether the statement's column of that name is of dates, with no time of day."""
        if not (holds_days := self._driver.holds_days):
            return False
        return any(column[0] == name and holds_days(self._module, column) for column in self._columns(select))

    def _columns(self, select: Statement) -> Sequence[Any]:
        """As a cursor describes them. There are none where the statement can't be wrapped."""
        try:
            with closing(self._connection.cursor()) as cursor:
                self._execute(cursor, _around(select, "columns"))
                return cursor.description or ()
        except self._module.Error as error:
            self._start_over_after(error)
            return ()

    def lost_characters(self, select: Statement) -> Message | None:
        """Once its rows have come: whether a question mark in them stands for a character that the server dropped."""
        for name in sorted(self._with_question_marks):
            if rows := sum(self.column(_around(select, "lost_characters", name=self._in_a_statement(name)))):
                return Sql.lost_characters(rows, name)
        return None

    def _in_a_statement(self, column: str) -> str:
        lexicon = self._driver.lexicon
        return lexicon.bound(lexicon.quoted(column), Slots()).text

    def _with_all_digits(self, select: Statement) -> tuple[Statement, list[int]]:
        """The statement to run in its place, and the places of the floats that this one widens."""
        if not (is_rounded := self._driver.is_rounded):
            return select, []
        columns = self._columns(select)
        floats = [place for place, column in enumerate(columns) if is_rounded(self._module, column)]
        names = [self._in_a_statement(column[0]) for column in columns]
        return _around(select, "widened", names=names, floats=floats) if floats else select, floats

    def primary_key(self, table: str) -> list[str]:
        schema, _, name = table.rpartition(".")
        if self._address.scheme == "sqlite":
            # The guard on an operator's queries would refuse its catalog. The file is still open for reading only.
            self._connection.set_authorizer(None)
        return self.column(self.own("primary_key", scheme=self._address.scheme, schema=schema, name=name))

    def _start_over_after(self, error: Exception) -> None:
        try:
            self._connection.rollback()
            self._begin()
        except self._module.Error:  # the connection is lost, and the first error says why
            raise error from None

    def column(self, statement: Statement) -> list[Any]:
        """The values of a small result's first column, with numbers and times as such."""
        with closing(self._driver.streaming(self._module, self._connection)) as cursor:
            self._execute(cursor, statement)
            column = cursor.description[0]
            return [self._typed(row[0], column) for row in cursor.fetchall()]

    def _typed(self, value: Any, column: Any) -> Any:
        type_code = column[1]
        if not isinstance(value, str) or type_code is None:
            return value
        if type_code == self._module.NUMBER or self._driver.holds_decimals(self._module, column):
            return Decimal(value)
        if type_code == self._module.DATETIME:
            try:
                return datetime.fromisoformat(value) if " " in value else date.fromisoformat(value)
            except ValueError:  # such as `infinity`
                return None
        return value

    def batches(self, statement: Statement, *, in_bulk: bool) -> Iterator[RowBatch]:
        """With `in_bulk`, the statement's values may be written into its text, so they must be qsync's own."""
        driver = self._driver
        exact, floats = self._with_all_digits(statement)
        cursor = driver.streaming(self._module, self._connection)
        self._cursor = cursor
        self._execute(cursor, exact)
        columns = cursor.description or ()
        names = [column[0] for column in columns]
        if twice := [name for index, name in enumerate(names) if name in names[:index]]:
            raise RenderError(Sql.column_twice(twice[0]))
        try:
            batches = driver.in_bulk(cursor, statement) if in_bulk else None
        except self._module.Error as error:  # a server that only speaks PostgreSQL's protocol, or a proxy
            self._start_over_after(error)
            batches = self.batches(statement, in_bulk=False)
        yield from batches or self._fetched(cursor, names, floats)

    def _fetched(self, cursor: Any, names: list[str], floats: list[int]) -> Iterator[RowBatch]:
        driver, columns = self._driver, cursor.description or ()
        padded = {place for place, column in enumerate(columns) if driver.is_padded(self._module, column[1])}
        while rows := cursor.fetchmany(_BATCH):
            if driver.loses_characters:
                self._with_question_marks.update(names[place] for place in with_question_marks(rows))
            yield as_batch(names, tidied(narrowed(rows, floats) if floats else rows, padded))

    def _execute(self, cursor: Any, statement: Statement) -> None:
        if self._cancelled:
            raise InterruptedError
        cursor.execute(*statement)
