"""From a FastAPI server's own document to a complete pull, with no editing."""

import json
from datetime import UTC, date, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

import httpx
import pytest
from fastapi import Depends, FastAPI, HTTPException, Query
from fastapi.security import APIKeyHeader, HTTPBearer
from pydantic import BaseModel

from qsync_tui.basics.errors import UsageError
from tests.support.api import START
from tests.support.asgi import serving

FIRST = datetime.fromtimestamp(START / 1000, UTC) - timedelta(days=3)
Size = Annotated[int, Query(le=40)]


class Order(BaseModel):
    shopId: int
    orderNo: str
    created: datetime
    updated: datetime
    amount: str


class Page(BaseModel):
    items: list[Order]
    total: int


class Search(BaseModel):
    beginTime: int
    endTime: int
    pageIndex: int = 0
    pageSize: int = 20
    memo: str | None = None


ORDERS = [
    Order(shopId=n % 3, orderNo=f"单{n:03d}", created=made, updated=made + timedelta(hours=n % 4), amount=f"{n}.10")
    for n, made in enumerate(FIRST + timedelta(minutes=50 * n) for n in range(130))
]


def paged(rows, page, size):
    return Page(items=rows[page * size :][:size], total=len(rows))


def shop():
    app = FastAPI()

    def signed_in(credentials: Annotated[object, Depends(HTTPBearer())]):
        if credentials.credentials != "t0ken":
            raise HTTPException(401)

    @app.get("/health")
    def health():
        return {"ok": True}

    @app.get("/orders", dependencies=[Depends(signed_in)])
    def orders(
        created_from: datetime | None = None,
        created_to: datetime | None = None,
        updated_from: datetime | None = None,
        updated_to: datetime | None = None,
        shop: int | None = None,
        page: Annotated[int, Query(ge=1)] = 1,
        size: Size = 20,
    ) -> Page:
        rows = [row for row in ORDERS if not updated_from or updated_from <= row.updated < updated_to]
        return paged(rows, page - 1, size)

    @app.get("/recent")
    def recent(since: datetime | None = None, until: datetime | None = None, page: int = 1, size: Size = 20) -> Page:
        """With no times, only the last day, as the document doesn't say."""
        since, until = since or ORDERS[-20].created, until or ORDERS[-1].updated
        return paged([row for row in ORDERS if since <= row.created < until], page - 1, size)

    @app.get("/days", dependencies=[Depends(APIKeyHeader(name="X-Key"))])
    def days(start_date: date, end_date: date, skip: int = 0, limit: int = 100) -> list[Order]:
        zone = ZoneInfo("Asia/Shanghai")
        return [row for row in ORDERS if start_date <= row.created.astimezone(zone).date() <= end_date][skip:][:limit]

    @app.get("/naive")
    def naive(start: datetime, end: datetime, offset: int = 0, limit: int = 50):
        """It fails on a time with an offset."""
        rows = [row.model_copy(update={"created": row.created.replace(tzinfo=None)}) for row in ORDERS]
        rows = [row.model_dump(exclude={"updated"}) for row in rows if start <= row.created < end]
        return {"code": 0, "message": "ok", "data": {"count": len(rows), "rows": rows[offset:][:limit]}}

    @app.post("/shops/{shop}/search")
    def search(shop: str, asked: Search) -> Page:
        rows = [row for row in ORDERS if asked.beginTime <= row.updated.timestamp() < asked.endTime]
        return paged(rows if shop == "main" else [], asked.pageIndex, asked.pageSize)

    @app.post("/orders")
    def create(order: Order) -> list[Order]:
        raise AssertionError("never sent")

    return app


@pytest.fixture(scope="module")
def server():
    with serving(shop()) as url:
        yield url


@pytest.fixture
def document(server, tmp_path_factory):
    path = tmp_path_factory.mktemp("document") / "openapi.json"
    path.write_bytes(httpx.get(f"{server}/openapi.json", trust_env=False).content)
    return str(path)


@pytest.mark.parametrize(
    ("name", "more", "time"),
    [
        ("orders", {}, "updated"),
        ("recent", {}, "created"),
        ("days", {}, "created"),
        ("naive", {}, "created"),
        ("found", {"operation": "POST /shops/{shop}/search", "parameters": [("shop", "main")]}, "updated"),
    ],
)
@pytest.mark.costly
async def test_a_servers_own_document_gives_a_complete_pull(newcomer, server, document, name, more, time):
    newcomer.init(name, openapi=document, url=server, **more)
    newcomer.variables |= {"ORDERS_TOKEN": "t0ken", "DAYS_KEY": "any-key"}
    strategy = await newcomer.finish(name)
    assert await newcomer.keys(name) == [row.orderNo for row in ORDERS]
    assert (strategy["key"], strategy["time"]) == ("orderNo", time)


def test_what_the_document_leaves_open_is_asked_for(newcomer, server, document):
    for origin, words in (
        ({"url": server}, "--operation:\n  GET /orders\n  GET /recent\n  GET /days\n  GET /naive$"),
        ({"operation": "/days"}, "--url"),
        ({"url": server, "operation": "POST /shops/{shop}/search"}, "--param shop=VALUE"),
        ({"url": server, "operation": "/days", "parameters": [("shop", "1")]}, "no parameter shop"),
    ):
        with pytest.raises(UsageError, match=words):
            newcomer.init(openapi=document, **origin)
    added = newcomer.init("orders", openapi=document, url=server)
    assert "ORDERS_TOKEN" in str(added.notes[-1])


def test_swagger_in_yaml(newcomer):
    (path := newcomer.folder / "api.yaml").write_text(
        "swagger: '2.0'\nhost: erp.test\nbasePath: /v1\n"
        "securityDefinitions: {key: {type: apiKey, in: query, name: apikey}}\nsecurity: [{key: []}]\n"
        "parameters: {page: {name: pageNum, in: query, type: integer}}\n"
        "paths: {/bills: {get: {parameters: [$ref: '#/parameters/page'], responses: {200: {description: ok}}}}}"
    )
    newcomer.init(openapi=str(path))
    assert newcomer.written["connections"]["flows"] == {"url": "https://erp.test/v1"}
    assert newcomer.written["strategies"]["flows"]["request"]["query"] == {
        "pageNum": "{{PAGE}}",
        "apikey": "${FLOWS_APIKEY}",
    }


@pytest.mark.parametrize("text", ["<html>", "[1]", '{"openapi": "3.1.0"}', "", "a: ["])
def test_another_file_is_refused(newcomer, text):
    (path := newcomer.folder / "api.json").write_text(text)
    with pytest.raises(UsageError, match="can't be read as an OpenAPI"):
        newcomer.init(openapi=str(path))


def test_a_reference_opens_nothing(newcomer, web):
    paths = {"/a": {"get": {"parameters": [{"$ref": f"{web.url}/more.json"}]}}}
    (path := newcomer.folder / "api.json").write_text(json.dumps({"openapi": "3.0.0", "paths": paths}))
    with pytest.raises(UsageError, match=r"more\.json, which isn't in it"):
        newcomer.init(openapi=str(path), url=web.url)
    assert web.asked == []
