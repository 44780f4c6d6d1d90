"""Each dialect's own SQL, and SQL Server through its real driver and a stand-in."""

import asyncio

import pytest

from qsync_tui.basics.errors import QsyncError
from qsync_tui.config.template_language import RenderError
from qsync_tui.connectors.databases.drivers import DRIVERS
from qsync_tui.pull.plan.windows import Order
from qsync_tui.pull.pull_run import pull
from tests.support.sql_server import SqlServer
from tests.support.waiting import until


@pytest.mark.parametrize(
    ("scheme", "query"),
    [
        ("sqlite", "select [it's; mine], `a;'b` from t"),
        ("postgresql", r"select E'it\'s; so', 'C:\', $$it's; so$$, $x$ $$; $x$, a$b$ # 1 from t"),
        ("postgresql", "/* a /* nested; */ comment's end */ select 1"),
        ("mysql", "# it's; a comment\n" + r"""select "a\"; b", `it's`, 'into' from t -- ; it's"""),
        ("mssql", "with a as (select [it's]]; set] from t) select * from a union all select t.update, @@delete from t"),
        ("oracle", "select q'[it's; so]', nq'!it's; so!' from dual"),
    ],
)
def test_a_dialects_own_quotes_and_comments_are_one_select(scheme, query):
    assert DRIVERS[scheme].lexicon.one_select(f"{query}\n; -- the end") == f"{query}\n -- the end"


@pytest.mark.parametrize(
    ("scheme", "query"),
    [
        ("sqlite", "select [']; delete from t --'"),
        ("postgresql", r"select E'\''; delete from t --'"),
        ("postgresql", "select $$'$$; delete from t --'"),
        ("postgresql", "select 1 # 1; delete from t"),
        ("postgresql", "select 1 /* /* */ ' */; delete from t --'"),
        ("mysql", r"select '\''; delete from t -- '"),
        ("mysql", "select 1--1; delete from t"),
        ("mysql", "select 1 /*! into outfile 'copy' */"),
        ("mssql", "select 1 delete from t"),
        ("mssql", "select 1delete from t commit"),
        ("mssql", "select [']exec('delete from t')--'"),
        ("mssql", "select * into copy from t"),
        ("mssql", "with a as (select 1 n) update t set n = 2"),
        ("mssql", "select id from a select id from b"),
        ("oracle", "select q'[']' from dual; delete from t --'"),
    ],
)
def test_no_second_statement_gets_through(scheme, query):
    with pytest.raises(RenderError):
        DRIVERS[scheme].lexicon.one_select(query)


@pytest.fixture
def sql_server(site):
    with SqlServer() as server:
        site.config["connections"]["erp"] = {"url": server.url}
        site.config["strategies"]["docs"] = {"connection": "erp", "key": "id", "table": "vouchers"}
        yield server
        server.release.set()
        server.shutdown()


async def test_sql_server_gets_a_query_as_written_and_its_keys_lose_their_padding(site, sql_server):
    query = "select id from vouchers where memo like '%sale%' and n % 2 = {{odd}}"
    site.config["strategies"]["docs"] |= {"table": None, "query": query, "for_each": {"odd": ["1"]}}
    assert (await site.pull("docs"))["status"] == "complete"
    assert query.replace("{{odd}}", "N'1'") in sql_server.statements
    assert list(await site.keys("docs")) == ["V-7"]


async def test_sql_servers_count_is_evidence(site, sql_server):
    sql_server.count = 2
    assert "counts 2 rows, and gave 1" in (await site.pull("docs"))["gaps"][0]["reason"]


async def test_a_cancelled_pull_does_not_wait_for_sql_server(site, sql_server):
    site.config["strategies"]["docs"]["table"] = "busy"
    pulling = asyncio.create_task(site.pull("docs"))
    await asyncio.to_thread(until, lambda: "busy" in "".join(sql_server.statements))
    await asyncio.wait_for(site.engine.jobs.cancel_all(), 40)
    with pytest.raises(QsyncError, match="ancelled"):
        await pulling
    site.config["strategies"]["docs"]["table"] = "vouchers"
    assert (await site.pull("docs"))["status"] == "complete"


async def test_the_schedule_does_not_repeat_a_wrong_password_until_a_person_tries(site, sql_server):
    sql_server.refuses_logins = True
    await pull(site.engine.context(), "docs", Order())
    tried = sql_server.logins
    sql_server.refuses_logins = False
    outcome = await pull(site.engine.context(), "docs", Order())
    assert (outcome.status.value, sql_server.logins) == ("failed", tried)
    assert (await site.pull("docs"))["status"] == "complete"
