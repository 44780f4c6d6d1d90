"""PostgreSQL's COPY, which hands over a result as lines of text that Polars splits into columns.

It gives just the values that a cursor would. COPY takes no bound values, so a query with templates never comes here.
"""

import selectors
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import polars as pl
import psycopg
from psycopg import postgres, pq

from qsync_tui.connectors.databases.lexicons import Statement
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.store.queries import text_of

_BLOCK_BYTES = 8 << 20
_ESCAPES = {"\\\\": "\\", "\\b": "\b", "\\f": "\f", "\\n": "\n", "\\r": "\r", "\\t": "\t", "\\v": "\v"}
_Reader = Callable[[pl.Series], pl.Series]
_READERS: dict[str, _Reader] = {
    **dict.fromkeys(("int2", "int4", "int8"), lambda texts: texts.cast(pl.Int64)),
    "bool": lambda texts: texts == "t",
    "bpchar": lambda texts: texts.str.strip_chars_end(" "),
}


def copied(cursor: Any, select: Statement) -> Iterator[RowBatch] | None:
    """`cursor` has been opened on the statement. None where only it can read the rows, as with arrays or floats."""
    connection = cursor.connection
    readers = {column.name: _reader_of(cursor, column.type_code) for column in cursor.description}
    if not readers or None in readers.values() or connection.info.encoding != "utf-8":
        return None
    text = psycopg.ClientCursor(connection).mogrify(text_of("databases.copy", select=select.text), select.values)
    connection.pgconn.send_query_params(text.encode(), None)
    _next_result(connection.pgconn)
    return _batches(connection.pgconn, readers)


def _batches(pgconn: Any, readers: dict[str, Any]) -> Iterator[RowBatch]:
    """One block is split while the next comes in, since the server stands still whenever nobody reads."""
    with ThreadPoolExecutor(1) as thread:
        splitting: list[Future[RowBatch]] = []
        for block in _blocks(pgconn):
            splitting.append(thread.submit(_batch, block, readers))
            if len(splitting) > 1:
                yield splitting.pop(0).result()
        yield from (last.result() for last in splitting)


def _reader_of(cursor: Any, oid: int) -> _Reader | None:
    known = postgres.types.get(oid)
    if known and known.oid == oid and known.name in _READERS:
        return _READERS[known.name]
    loader, of_text = (cursor.adapters.get_loader(each, pq.Format.TEXT) for each in (oid, postgres.types["text"].oid))
    return (lambda texts: texts) if loader in (None, of_text) else None


def _wait(pgconn: Any) -> None:
    """Until the server has sent more."""
    with selectors.DefaultSelector() as selector:
        while pgconn.flush():
            selector.register(pgconn.socket, selectors.EVENT_WRITE)
            selector.select()
            selector.unregister(pgconn.socket)
        selector.register(pgconn.socket, selectors.EVENT_READ)
        selector.select()
    pgconn.consume_input()


def _next_result(pgconn: Any) -> Any:
    while pgconn.is_busy():
        _wait(pgconn)
    result = pgconn.get_result()
    if result and result.status == pq.ExecStatus.FATAL_ERROR:
        _next_result(pgconn)
        raise psycopg.DatabaseError(result.get_error_message())
    return result


def _blocks(pgconn: Any) -> Iterator[bytearray]:
    block, next_line = bytearray(), pgconn.get_copy_data
    while True:
        size, line = next_line(1)
        if size > 0:
            block += line
            if len(block) >= _BLOCK_BYTES:
                yield block
                block = bytearray()
        elif size == 0:
            _wait(pgconn)
        else:
            break
    while _next_result(pgconn):
        pass
    if block:
        yield block


def _batch(block: bytearray, readers: dict[str, Any]) -> RowBatch:
    # With a header before it, no value is taken for a mark of compression or encoding.
    header = "\t".join(map(str, range(len(readers)))) + "\n"
    lines = pl.read_csv(
        header.encode() + block,
        separator="\t",
        quote_char=None,
        schema={str(place): pl.String for place in range(len(readers))},
        null_values="\\N",
        empty_string_is_null=False,
    )
    columns = [read(_unescaped(texts)).alias(name) for (name, read), texts in zip(readers.items(), lines, strict=True)]
    return RowBatch.of_frame(pl.DataFrame(columns))


def _unescaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace_many(_ESCAPES) if texts.str.contains("\\", literal=True).any() else texts
