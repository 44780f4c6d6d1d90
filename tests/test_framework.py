"""Against FastAPI on uvicorn, so that our own simulators aren't the only witnesses."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import pytest
from fastapi import Cookie, FastAPI, HTTPException, Query, Response
from fastapi.middleware.gzip import GZipMiddleware
from pydantic import BaseModel

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.basics.secrets import Secrets
from qsync_tui.engine.probe_runs import probe_all
from qsync_tui.grammars.times import HOUR
from tests.support.api import START
from tests.support.asgi import serving

FIRST = datetime.fromtimestamp(START / 1000, UTC)
SESSION = "a b/c=="  # which the framework has to put in quotes


class Document(BaseModel):
    code: Annotated[str, Query(max_length=6)]
    at: datetime
    amount: str


def shop(books):
    app = FastAPI()
    app.add_middleware(GZipMiddleware)

    @app.post("/login")
    def log_in(response: Response):
        response.set_cookie("session", SESSION)

    @app.get("/{book}/")  # without the slash, a redirect
    def listing(
        book: str,
        since: datetime,
        until: datetime,
        session: Annotated[str, Cookie()],
        page: Annotated[int, Query(ge=1)] = 1,
        size: Annotated[int, Query(le=20)] = 20,
    ):
        if session != SESSION:
            raise HTTPException(401)
        rows = sorted((row for row in books[book] if since <= row.at < until), key=lambda row: row.at)
        return {"items": rows[(page - 1) * size : page * size], "total": len(rows)}

    @app.post("/vouchers/", status_code=201)
    def create(document: Document):
        books["vouchers"].append(document)
        return document

    return app


@pytest.fixture
def books(site):
    orders = [Document(code=f"单{n}", at=FIRST + timedelta(minutes=30 * n), amount=f"{n}.10") for n in range(1, 70)]
    books = {"orders": orders, "vouchers": orders[2:]}
    orders[0] = orders[0].model_copy(update={"code": "too long"})
    with serving(shop(books)) as url:
        site.connection |= {"url": url, "errors": None}
        site.connection["auth"] = {"type": "login", "request": {"method": "POST", "path": "/login"}}
        query = {"since": "{{LAST_SYNC_TIME|iso}}", "until": "{{CURRENT_TIME|iso}}"}
        for name in books:
            request = {"path": f"/{name}", "query": query | {"page": "{{PAGE}}", "size": "{{PAGE_SIZE}}"}}
            site.source(None, name, request=request, response={"rows": "items", "total": "total"})
        yield books


async def test_from_the_probe_to_a_delivery(site, books):
    orders = site.config["strategies"]["orders"]
    page = orders["request"]["query"].pop("page")
    [report] = await probe_all(site.engine.config, Secrets(), ["orders"], site.folder, site.clock)
    assert [problem.code for problem in report.problems] == ["Probe.more_unasked"]
    orders["request"]["query"]["page"] = page

    sides = {"source": {"strategy": "orders", "key": "code"}, "target": {"strategy": "vouchers", "key": "code"}}
    site.config["reconciliations"] = {"fund": sides}
    request = {"path": "/vouchers/", "json": {name: f"{{{{{name}}}}}" for name in ("code", "at", "amount")}}
    site.config["deliveries"] = {"save": {"reconciliation": "fund", "connection": "api", "request": request}}
    assert sorted(each["key"] for each in (await site.reconcile())["findings"]) == ["too long", "单2"]
    assert len(await site.keys("orders")) == 69

    site.clock.time += HOUR
    delivered = await site.call(Deliver("save", send=True))
    [refused] = delivered["failed"]
    assert (delivered["sent"], refused["key"], refused["outcome"]) == (["单2"], "too long", "refused")
    assert len(books["vouchers"]) == 68
