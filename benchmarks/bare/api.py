"""`python -m benchmarks.bare.api URL START END` walks each day as qsync does, and commits on another thread."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

import httpx
import msgspec
import polars as pl

from benchmarks.bare.store import check, commit, hashed
from qsync_tui.connectors.http.transport import Network

_DAY, _PAGE, _DAYS_AT_ONCE = 86_400_000, 200, 12
_NAMES = {"key": "fundCode", "time": "transTime", "amount": "amount", "other": "storeCode"}
_FRACTION = r"[0-9][.eE][-+0-9eE]+\s*[,}\]]"


class _Row(msgspec.Struct, gc=False, rename=_NAMES):
    key: str
    time: int
    amount: str
    other: str


class _Listed(msgspec.Struct):
    total: int
    list: list[msgspec.Raw]


class _Reply(msgspec.Struct):
    code: int
    data: _Listed


_reply, _row = msgspec.json.Decoder(_Reply).decode, msgspec.json.Decoder(_Row).decode
_slots, _committer = asyncio.Semaphore(8), ThreadPoolExecutor(1)


class _Day:
    def __init__(self, client: httpx.AsyncClient, start: int) -> None:
        self._client = client
        self._start = start
        self.pages: list[tuple[str, int, int]] = []
        self.texts: list[bytes] = []
        self._rows: list[_Row] = []

    async def _page(self, since: int, number: int = 1) -> tuple[_Listed, list[_Row]]:
        ask = {"from": since, "to": self._start + _DAY, "page": number, "size": _PAGE}
        async with _slots:
            response = await self._client.post("/flows", json=ask)
        reply = _reply(response.raise_for_status().content)
        rows = list(map(_row, reply.data.list))
        times = [row.time for row in rows]
        check(reply.code == 0 and times == sorted(times) and since <= times[0] and times[-1] < self._start + _DAY)
        self.pages.append((str(ask), len(rows), reply.data.total))
        return reply.data, rows

    async def walk(self) -> None:
        listed, rows = await self._page(self._start)
        first = rows
        _, ending = await self._page(self._start, -(-listed.total // _PAGE))
        while listed.total >= _PAGE:
            following, later = await self._page(rows[-1].time)
            check(later[0] == rows[-1] and listed.total == len(rows) - 1 + following.total)
            self._keep(listed.list[:-1], rows[:-1])
            listed, rows = following, later
        check(listed.total == len(rows))
        self._keep(listed.list, rows)
        closing, again = await self._page(self._start)
        check(again == first and closing.total == len(self._rows) and self._rows[-len(ending) :] == ending)
        self.columns = pl.DataFrame({name: list(map(attrgetter(name), self._rows)) for name in _NAMES})
        self._rows = []

    def _keep(self, texts: list[msgspec.Raw], rows: list[_Row]) -> None:
        self.texts.append(b"\0".join(texts))
        self._rows += rows


def _commit(number: int, days: list[_Day]) -> int:
    pages = pl.DataFrame({"data": [text for day in days for text in day.texts]}).with_row_index("page")
    rows = pages.with_columns(pl.col("data").cast(pl.String).str.split("\0")).explode("data")  # checks the UTF-8
    rows = rows.hstack(pl.concat(day.columns for day in days))
    texts = rows["data"].str
    check(not texts.contains(_FRACTION).any())  # which SQL would not read exactly
    for name in ("fundCode", "amount", "storeCode"):  # a row that has one twice must not lose a value
        check(texts.count_matches(rf'"{name}"\s*:').max() == 1)
    return commit(0, number, hashed(rows), [page for day in days for page in day.pages])


async def _pull(url: str, start: int, end: int) -> int:
    async with httpx.AsyncClient(base_url=url, transport=Network(None, None, 10)) as client:
        commits = []
        for number, first in enumerate(range(start, end, _DAYS_AT_ONCE * _DAY)):
            days = [_Day(client, day) for day in range(first, end, _DAY)[:_DAYS_AT_ONCE]]
            await asyncio.gather(*(day.walk() for day in days))
            commits.append(_committer.submit(_commit, number, days))
        return sum(each.result() for each in commits)


print(asyncio.run(_pull(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))))
