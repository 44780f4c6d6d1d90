"""The least that a pull must do, on qsync's libraries: `bare_pull.py api URL START END | table URL | files`.

Each row is kept as its text, with its key and a hash of each, in a DuckDB file. An API is walked as qsync walks it.
There is no config, no engine, no ledger and no check, so this is a limit and no peer. It prints a count.
"""

import asyncio
import sys
from typing import Any

import duckdb
import msgspec
import polars as pl
import polars_hash

_DAY, _PAGE = 86_400_000, 200
_STORE = duckdb.connect("bare.duckdb")
_STORE.execute("""
    create table versions (side varchar, key_hash ubigint using compression uncompressed,
        hash ubigint using compression uncompressed, key varchar using compression uncompressed,
        data varchar using compression zstd, amount varchar using compression uncompressed,
        link varchar using compression uncompressed)
""")


class _Stream:
    def __init__(self, frame: pl.DataFrame) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


class _Row(msgspec.Struct, gc=False, rename={"key": "fundCode", "time": "transTime"}):
    key: str
    time: int
    amount: str


class _Listed(msgspec.Struct):
    total: int
    list: list[msgspec.Raw]


class _Reply(msgspec.Struct):
    data: _Listed


def _store(frames: list[pl.DataFrame]) -> int:
    hashes = {"key_hash": polars_hash.col("key").nchash.xxh3_64(), "hash": polars_hash.col("data").nchash.xxh3_64()}
    rows = pl.concat(frame.with_columns(**hashes) for frame in frames)
    _STORE.register("incoming", _Stream(rows))
    _STORE.execute("insert into versions by name from incoming")
    return len(rows)


async def _walk(client: Any, slots: asyncio.Semaphore, start: int) -> int:
    async def page(since: int, number: int = 1) -> _Listed:
        async with slots:
            reply = await client.post("/flows", json={"from": since, "to": start + _DAY, "page": number, "size": _PAGE})
        return msgspec.json.decode(reply.content, type=_Reply).data

    texts, rows, since = list[bytes](), list[_Row](), start
    decode = msgspec.json.Decoder(_Row).decode
    while (listed := await page(since)).total >= _PAGE:
        if since == start:
            await page(start, -(-listed.total // _PAGE))
        texts += map(bytes, listed.list[:-1])
        rows += map(decode, listed.list)
        since = rows.pop().time
    texts += map(bytes, listed.list)
    rows += map(decode, listed.list)
    await page(start)
    columns = {"key": [row.key for row in rows], "amount": [row.amount for row in rows]}
    return _store([pl.DataFrame(columns).with_columns(data=pl.Series(texts).cast(pl.String))])


async def _api(url: str, start: int, end: int) -> int:
    import httpx

    from qsync_tui.connectors.http.transport import Network

    async with httpx.AsyncClient(base_url=url, transport=Network(None, None, 10)) as client:
        slots = asyncio.Semaphore(8)
        return sum(await asyncio.gather(*(_walk(client, slots, day) for day in range(start, end, _DAY))))


def _as_rows(frame: pl.DataFrame, **columns: pl.Expr) -> pl.DataFrame:
    return frame.select(data=pl.struct(pl.all()).struct.json_encode(), **columns)


def _table(url: str) -> int:
    import psycopg

    from qsync_tui.connectors.databases.bulk_copy import copied
    from qsync_tui.connectors.databases.lexicons import Statement

    with psycopg.connect(url) as connection:
        for name in ("numeric", "timestamp"):
            connection.adapters.register_loader(name, psycopg.types.string.TextLoader)
        cursor = connection.execute("select * from flows limit 0")
        batches = copied(cursor, Statement("select * from flows", {})) or ()
        return _store(
            [pl.DataFrame({"key": each.fields(["id"], {})["id"].text, "data": each.texts}) for each in batches]
        )


def _files() -> int:
    for side, key, link in (("source", "code", "code"), ("target", "id", "reference")):
        frames = pl.read_csv(f"../{side}.csv", infer_schema=False).iter_slices(500_000)
        cells = {"side": pl.lit(side), "key": pl.col(key), "link": pl.col(link), "amount": pl.col("amount")}
        _store([_as_rows(frame, **cells) for frame in frames])
    differing = _STORE.execute("""
        select count(*) from (from versions where side = 'source') as source
        full join (from versions where side = 'target') as target using (link)
        where source.amount::decimal(18, 2) is distinct from target.amount::decimal(18, 2)
    """)
    return int(differing.fetchall()[0][0])


match sys.argv[1:]:
    case ["api", url, start, end]:
        print(asyncio.run(_api(url, int(start), int(end))))
    case ["table", url]:
        print(_table(url))
    case _:
        print(_files())
