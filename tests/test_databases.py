"""Real SQLite, PostgreSQL and MariaDB."""

import asyncio
import json
import socket
import sys
import threading
from contextlib import suppress
from urllib.parse import quote

import polars as pl
import pytest
import yaml

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.api.engine_calls import GetStatus
from qsync_tui.api.pull_calls import Pull
from qsync_tui.basics.errors import QsyncError
from qsync_tui.connectors.databases import bulk_copy
from qsync_tui.grammars.times import HOUR
from tests.support import databases
from tests.support.api import START, ListApi, documents_of, rows_over
from tests.support.clock import at
from tests.support.databases import PASSWORD
from tests.support.site import findings
from tests.support.waiting import until
from tests.test_docs import blocks, page

pytestmark = pytest.mark.xdist_group("databases")
WINDOW = {"time": "made", "window": {"start": "2026-05-11"}}


@pytest.fixture(scope="module", params=["sqlite", "postgresql", "mysql"])
def server(request):
    with getattr(databases, request.param)() as database:
        yield database


@pytest.fixture
def erp(server, site):
    site.variables["PASSWORD"] = PASSWORD
    site.config["connections"]["erp"] = {"url": server.url}
    decimal, time = {"sqlite": ("text", "text"), "mysql": ("decimal(30, 4)", "datetime")}.get(
        server.kind, ("numeric(30, 4)", "timestamp")
    )
    server.run(
        "drop table if exists vouchers",
        f"create table vouchers (id bigint, ref varchar(40), amount {decimal}, made {time})",
        "insert into vouchers values (9007199254740993, '007 ', '12345678901234567.8900', '2026-05-11 00:00:00'),"
        " (2, '收款😀', '-0.1000', '2026-05-12 00:00:00'),"
        " (3, null, null, '2026-05-12 23:59:59'), (4, '100%', '4.0000', null)",
    )
    return server


def only_on(erp, *kinds):
    if erp.kind not in kinds:
        pytest.skip(f"{erp.kind} has no such feature")


def reads(site, **settings):
    site.config["strategies"]["docs"] = {"connection": "erp", "key": "id"} | settings
    return site.config["strategies"]["docs"]


@pytest.mark.parametrize("window", [{}, WINDOW])
async def test_a_table_is_read_exactly_and_its_changes_are_seen(site, erp, window):
    reads(site, table="vouchers", **window)
    assert (await site.pull("docs"))["status"] == "complete"
    assert await site.sql("select id, ref, amount from staged.docs order by 1") == [
        ["2", "收款😀", "-0.1000"],
        ["3", None, None],
        ["4", "100%", "4.0000"],
        ["9007199254740993", "007 ", "12345678901234567.8900"],
    ]
    erp.run("delete from vouchers where id = 2", "update vouchers set ref = 'R' where id = 3")
    pulled = await site.pull("docs", [(START, None)] if window else [])
    assert (pulled["new"], pulled["changed"], await site.keys("docs", deleted=True)) == (0, 1, ["2"])


async def test_templates_are_bound_as_values(site, erp):
    query = """select * from vouchers where made >= '{{LAST_SYNC_TIME|datetime}}' and made < {{CURRENT_TIME|datetime}}
        and (ref = {{who}} or ref like '00%')"""
    reads(site, query=query, for_each={"who": ["收款😀", "x' or '1' = '1"]}, **WINDOW)
    assert (await site.pull("docs"))["status"] == "complete"
    assert set(await site.keys("docs")) == {"2", "9007199254740993"}


@pytest.mark.parametrize(
    "query",
    [
        "delete from vouchers",
        "select 1 as id; delete from vouchers",
        "with gone as (delete from vouchers returning id) select * from gone",
        "select * into copied from vouchers",
    ],
)
async def test_nothing_is_written(site, erp, query):
    reads(site, query=query)
    assert (await site.pull("docs"))["status"] == "failed"
    assert list(erp.run("select count(*) from vouchers")) == [(4,)]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"table": "vouchrs"}, "vouchrs"),
        ({"table": "vouchers", **WINDOW, "time": "mad"}, "mad"),
        ({"query": "select id, ref as id from vouchers"}, "id"),
    ],
)
async def test_a_mistake_is_a_failed_window_that_names_it(site, erp, settings, named):
    reads(site, **settings)
    assert (await site.pull("docs"))["status"] == "failed"
    assert named in (await site.status("docs"))["gaps"][0]["reason"]


async def test_a_delivery_rereads_a_table(site, erp):
    rows = rows_over(3)
    site.pair(rows, [])
    strategy = reads(site, table="vouchers", **WINDOW)
    erp.run("delete from vouchers")

    def save(ask):
        erp.run(
            f"insert into vouchers values ({ask['ref'][1:]}, '{ask['ref']}', '{ask['amount']}', '2026-05-11 09:00:00')"
        )
        return {"code": 0}

    save({"ref": "K0000", "amount": "1.50"})
    site.web.routes["/save"] = save
    request = {"path": "/save", "json": {"ref": "{{code}}", "amount": "{{amount}}"}}
    site.config["deliveries"] = {"save": {"reconciliation": "fund", "connection": "api", "request": request}}
    await site.ask(Pull())
    erp.run("insert into vouchers values (9, 'K0001', '2.50', '2026-09-01 00:00:00')")
    assert (await site.ask(Deliver("save"))).planned[0].key == "K0002"
    strategy["lookup"] = {"query": "select * from vouchers where ref = {{KEY}}"}
    assert (await site.ask(Deliver("save", send=True))).sent == ["K0002"]
    assert (await site.reconcile(reread=True))["verdict"] == "pass"


def cutting(port, after, rewrite=lambda sent: sent):
    """The port of a relay that hangs up once the server has sent so many bytes."""
    listener = socket.create_server(("127.0.0.1", 0))

    def copy(source, sink, left):
        with suppress(OSError):
            while (left := left - len(data := source.recv(65536))) > 0 and data:
                sink.sendall(rewrite(data))
            sink.shutdown(socket.SHUT_RDWR)

    def relay():
        with listener, listener.accept()[0] as client, socket.create_connection(("127.0.0.1", port)) as server:
            threading.Thread(target=copy, args=(client, server, after), daemon=True).start()
            copy(server, client, after)

    threading.Thread(target=relay, daemon=True).start()
    return listener.getsockname()[1]


async def test_a_connection_lost_in_mid_read_harms_no_stored_row(site, erp):
    only_on(erp, "mysql", "postgresql")
    reads(site, table="vouchers")
    await site.pull("docs")
    many = {"postgresql": "generate_series(100, 60000) as seq", "mysql": "seq_100_to_60000"}[erp.kind]
    erp.run(
        "update vouchers set ref = 'new'", f"insert into vouchers (id, ref) select seq, repeat('x', 40) from {many}"
    )
    before = await site.sql("from history order by all")
    site.variables["PORT"] = str(cutting(erp.port, 2_500_000))
    site.config["connections"]["erp"]["url"] = erp.url.replace(str(erp.port), "${PORT}")
    assert (await site.pull("docs"))["status"] == "failed"
    assert await site.sql("from history order by all") == before


@pytest.mark.parametrize("fault", ["none", "password", "hang-up", "query"])
async def test_the_password_appears_nowhere(site, erp, fault):
    reads(site, query="select * from " + ("nowhere" if fault == "query" else "vouchers"))
    site.variables["PASSWORD"] += "!" * (fault == "password")
    if fault == "hang-up" and erp.port:
        site.config["connections"]["erp"]["url"] = erp.url.replace(str(erp.port), str(cutting(erp.port, 1)))
    said = [await site.pull("docs"), await site.call(GetStatus())]
    assert said[0]["status"] == (
        "complete" if fault == "none" or (erp.kind == "sqlite" and fault != "query") else "failed"
    )
    for table in ("run_log", "window_log", "page_log", "strategy_state", "alert_log"):
        said.append(await site.sql(f"from {table}"))
    assert "w?rd" not in json.dumps(said) and "w%3Frd" not in json.dumps(said)


async def test_times_with_a_zone_and_json_columns(site, erp):
    only_on(erp, "postgresql")
    erp.run(
        "alter table vouchers alter made type timestamptz using made at time zone 'UTC'",
        """alter table vouchers add extra jsonb default '{"fee": 0.10}',
            add raw bytea default 'x', add rate float8 default 'NaN'""",
    )
    reads(site, table="public.vouchers", fields={"fee": "extra.fee"}, **WINDOW)
    assert (await site.pull("docs"))["gaps"] == []
    assert await site.sql("select fee from staged.docs where id = '2'") == [["0.10"]]
    assert await site.sql("select epoch_ms(time) from records where key = '2'") == [[at("2026-05-12 08:00")]]


ODD_TEXTS = ["", "\\N", "\\.", "a\tb\r\nc\\n\b\f\v\x01\x7f", '"', "\ufeffx^", " 收😀 ", '{"fee": 0.10}', None]


@pytest.mark.parametrize(
    ("columns", "is_copied"),
    [
        ("ref", True),
        ("id, ref, ref::char(40) as padded, amount, made, made::timestamptz as instant, id > 2 as large", True),
        ("id::int2, made::date, made - made as span, to_jsonb(ref) as j, 'NaN'::numeric as n, 1::money as m", True),
        ("id, array[id] as ids, 0.1::float8 as rate", False),
    ],
)
async def test_postgresqls_copy_gives_the_rows_that_its_cursor_does(site, erp, monkeypatch, columns, is_copied):
    only_on(erp, "postgresql")
    with erp.connect() as connection:
        connection.execute("truncate vouchers")
        rows = [(id, text) for id, text in enumerate(ODD_TEXTS)]
        connection.cursor().executemany("insert into vouchers values (%s, %s, -0.1, '2026-05-11 09:00:00.5')", rows)
    blocks, split = [], bulk_copy._batch
    monkeypatch.setattr(bulk_copy, "_batch", lambda *given: blocks.append(given) or split(*given))
    monkeypatch.setattr(bulk_copy, "_BLOCK_BYTES", 1)
    query = f"select {columns} from vouchers where '%' <> "
    reads(site, query=query + "'x' -- no values", key=[])
    site.config["strategies"]["bound"] = {"connection": "erp", "query": query + "{{ 'x' }}"}
    await site.ask(Pull())
    copied, fetched = [
        await site.sql(f"select data from records where strategy = '{name}'") for name in ("docs", "bound")
    ]
    assert (sorted(copied), len(copied), len(blocks)) == (sorted(fetched), 9, 9 if is_copied else 0)


async def test_a_server_that_refuses_copy_is_read_by_a_cursor(site, erp):
    only_on(erp, "postgresql")
    reads(site, table="vouchers")
    refusing = cutting(erp.port, 10**9, lambda sent: sent.replace(b") to stdout", b") to nobody"))
    site.config["connections"]["erp"]["url"] = erp.url.replace(str(erp.port), str(refusing))
    assert (await site.pull("docs"))["new"] == 4


async def test_an_error_in_the_midst_of_a_read_is_a_failed_window(site, erp):
    only_on(erp, "postgresql")
    reads(site, query="select id, 1 / (id - 5000) as share from generate_series(1, 9000) as id")
    assert "division by zero" in (await site.pull("docs"))["gaps"][0]["reason"]
    assert await site.keys("docs") == []


async def test_a_missing_driver_names_the_command_that_installs_it(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "oracledb", None)
    site.config["connections"]["erp"] = {"url": "oracle://reader@127.0.0.1/books"}
    reads(site, table="vouchers")
    with pytest.raises(QsyncError, match=r"pip install .*\[oracle\]"):
        await site.pull("docs")


async def test_a_query_side_inherits_the_doubts_of_what_it_reads_and_is_exported(site):
    rows = rows_over(6)
    site.pair(rows[:4], documents_of(rows))["source"]["strategy"] = "both"
    site.source(refunds := ListApi(rows[4:], hides=lambda row: row is rows[5]), "refunds")
    query = "select * from staged.flows union all by name select * from staged.refunds"
    site.config["strategies"]["both"] = {"query": query, "key": "code", "time": "at", "export": "bi/both.parquet"}
    report = await site.reconcile()
    assert (report["verdict"], findings(report)) == ("inconclusive", [("extra", "K0005", "source_gap")])
    assert not (site.folder / "bi/both.parquet").exists()
    refunds.hides = lambda row: False
    assert (await site.reconcile(pull=False, reread=True))["verdict"] == "pass"
    assert pl.read_parquet(site.folder / "bi/both.parquet").sort("code")["amount"].to_list() == [
        row["amount"] for row in rows
    ]


async def test_the_manuals_postgresql_example_runs_as_written(site, erp):
    only_on(erp, "postgresql")
    [block] = (each for each in blocks(page("sources"), "yaml") if "postgresql://" in each)
    site.config |= yaml.safe_load(block.replace("erp.example.com/books", f"127.0.0.1:{erp.port}/postgres"))
    pulled = (await site.ask(Pull())).strategies
    assert [(each.status, each.new) for each in pulled] == [("complete", 4), ("complete", 1)]
    assert "12345678901234567.8900" in pl.read_parquet(site.folder / "bi/vouchers.parquet")["amount"]


async def test_rows_on_placeholder_dates_are_read_with_the_first_window(site, erp):
    erp.run("insert into vouchers values (5, 'A', '1', '1900-01-01 00:00:00'), (6, 'B', '1', '9999-12-31 00:00:00')")
    if erp.kind == "sqlite":
        erp.run("update vouchers set made = '2026/05/11 09:00' where id = 5", "delete from vouchers where id = 6")
        erp.run("insert into vouchers values (6, 'B', '1', ''), (7, 'C', '1', '2027-01-01 00:00:00')")
    erp.run("insert into vouchers values (8, 'D', '1', '2026-12-25 00:00:00')")  # past what is plausible, within a year
    reads(site, table="vouchers", **WINDOW)
    assert (await site.pull("docs"))["status"] == "complete"
    assert {"5", "6", "8"} <= set(await site.keys("docs"))


async def test_a_local_time_in_a_query_is_in_the_connections_zone(site, erp):
    instant = START // 1000 + 3600  # the day before, in UTC
    made = {
        "sqlite": "'2026-05-11 01:00:00'",
        "postgresql": f"to_timestamp({instant})",
        "mysql": f"from_unixtime({instant})",
    }[erp.kind]
    query = f"select 1 as id, {made} as made from vouchers where id = 2 and {made} >= {{{{LAST_SYNC_TIME|datetime}}}}"
    reads(site, query=query, **WINDOW)
    await site.pull("docs")
    assert await site.sql("select epoch(time)::bigint from records") == [[instant]]


async def test_keys_in_binary_padded_and_zero_filled_columns_stay_as_they_show(site, erp):
    kind, value, shown = {
        "sqlite": ("blob", "cast('SO-1' as blob)", "SO-1"),
        "postgresql": ("char(9)", "'SO-1'", "SO-1"),
        "mysql": ("int(4) zerofill", "7", "0007"),
    }[erp.kind]
    erp.run("drop table vouchers", f"create table vouchers (id {kind})", f"insert into vouchers values ({value})")
    reads(
        site,
        query="select id from vouchers where '2026' < {{CURRENT_TIME|datetime}} and '' < {{LAST_SYNC_TIME|datetime}}",
    )
    assert ((await site.pull("docs"))["status"], await site.keys("docs")) == ("complete", [shown])


async def test_a_servers_cap_on_a_select_is_lifted_and_a_proxys_is_a_gap(site, erp):
    only_on(erp, "mysql")
    reads(site, query="select * from vouchers; -- all")
    erp.run("set global sql_select_limit = 2")
    try:
        assert (await site.pull("docs"))["new"] == 4
    finally:
        erp.run("set global sql_select_limit = default")
    capping = cutting(erp.port, 10**9, lambda sent: sent.replace(b"18446744073709551615", b"3".zfill(20)))
    site.config["connections"]["erp"]["url"] = erp.url.replace(str(erp.port), str(capping))
    assert "counts 4 rows, and gave 3" in (await site.pull("docs"))["gaps"][0]["reason"]
    assert len(await site.keys("docs")) == 4


async def test_mysqls_own_ways(site, erp):
    only_on(erp, "mysql")
    site.config["connections"]["erp"]["url"] += "?connect_timeout=9&ssl_verify_cert=false"
    # SQL_NO_CACHE is not allowed in the count's subquery.
    reads(site, query=r"select sql_no_cache 'it\'s; 5%' as id, cast(0 as decimal(12, 8)) as fee # it's; all")
    assert (await site.pull("docs"))["status"] == "complete"
    assert await site.sql("select id, fee from staged.docs") == [["it's; 5%", "0.00000000"]]


async def test_a_wrong_password_is_tried_once_for_all_windows_and_strategies(site, erp):
    only_on(erp, "mysql")
    site.config["strategies"]["more"] = reads(site, table="vouchers", **WINDOW)
    site.variables["PASSWORD"] = "mistyped"
    erp.run("flush status")
    pulled = (await site.ask(Pull())).strategies
    assert [each.status for each in pulled] == ["failed", "failed"]
    assert erp.run("show global status like 'Aborted_connects'")[0][1] == "1"


async def test_a_cancelled_pull_ends_its_query_on_the_server(site, erp):
    only_on(erp, "mysql", "postgresql")
    sleep, waiting = {
        "postgresql": ("pg_sleep(80)", "pg_stat_activity where wait_event = 'PgSleep'"),
        "mysql": ("sleep(80)", "information_schema.processlist where state = 'User sleep'"),
    }[erp.kind]
    reads(site, query=f"select 1 as id, {sleep} as slept")
    pulling = asyncio.create_task(site.pull("docs"))
    await asyncio.to_thread(until, lambda: erp.run(f"select 1 from {waiting}"))
    await asyncio.wait_for(site.engine.jobs.cancel_all(), 40)
    with pytest.raises(QsyncError, match="ancelled"):
        await pulling
    await asyncio.wait_for(asyncio.to_thread(until, lambda: not erp.run(f"select 1 from {waiting}")), 40)


async def test_rows_in_no_window_come_with_every_pull_and_go_when_deleted(site, erp):
    odd = {
        "sqlite": ["''", "'2026/05/11 09:00'", "'2026-05-11 01:00:00Z'", "7"],
        "postgresql": ["'infinity'", "'-infinity'", "'12026-01-01'"],
        "mysql": ["'0000-00-00'"],
    }[erp.kind]
    times = dict(enumerate(["null", "'1970-01-01 08:00:00'", "'9999-12-31 00:00:00'", *odd], 10))
    erp.run(*(f"insert into vouchers (id, made) values ({id}, '2026-05-11 09:00:00')" for id in range(100, 130)))
    reads(site, table="vouchers", **WINDOW)
    await site.pull("docs")
    erp.run(*(f"insert into vouchers (id, made) values ({id}, {time})" for id, time in times.items()))
    site.clock.time += HOUR
    pulled = await site.pull("docs")
    assert (pulled["status"], pulled["new"]) == ("complete", len(times))
    assert pulled["received"] < 30  # and not the whole table

    erp.run("delete from vouchers where id = 10", "update vouchers set made = '2026-05-11 12:00:00' where id = 4")
    site.clock.time += HOUR
    assert (await site.pull("docs"))["status"] == "complete"
    assert await site.keys("docs", deleted=True) == ["10"]
    assert await site.sql("select epoch_ms(time) from records where key = '4'") == [[at("2026-05-11 12:00")]]


async def test_seconds_and_milliseconds_in_one_column_both_lie_in_their_windows(site, erp):
    erp.run("drop table vouchers", "create table vouchers (id int, made bigint)")
    erp.run(f"insert into vouchers values (1, {START // 1000}), (2, {START}), (3, 0)")
    reads(site, table="vouchers", time="made", window={"start": "1970-01-01T00:00Z", "step": "30000d"})
    assert (await site.pull("docs"))["new"] == 3
    soon = site.clock.now() + 1000
    erp.run(f"insert into vouchers values (4, {soon // 1000}), (5, {soon}), (6, {soon * 1000})")
    site.clock.time += HOUR
    pulled = await site.pull("docs")
    assert (pulled["status"], pulled["new"], pulled["received"]) == ("complete", 3, 4)


async def test_postgresql_in_another_date_style_and_with_binary_keys(site, erp):
    only_on(erp, "postgresql")
    erp.run(
        "drop table vouchers",
        "create table vouchers (id bytea, made timestamptz)",
        r"insert into vouchers values ('V-1', '2026-05-12 01:00Z'), ('\x00ff', 'infinity')",
    )
    site.config["connections"]["erp"]["url"] += "?options=-cDateStyle%3DGerman"
    reads(site, table="vouchers", **WINDOW)
    assert (await site.pull("docs"))["status"] == "complete"
    rows = await site.sql("select key, epoch_ms(time) from records order by 1")
    assert rows == [["00ff", None], ["V-1", at("2026-05-12 09:00")]]


async def test_init_and_the_probe_set_a_table_up(server, newcomer):
    server.run(
        "drop table if exists bills",
        "create table bills (memo varchar(9), book int, no int, updated date, made date, primary key (book, no))",
        "insert into bills values ('a1', 1, 1, '2026-05-12', '2026-05-11'), ('b2', 1, 2, '2026-05-12', '2026-05-11')",
    )
    newcomer.init("bills", url=server.url.replace("${PASSWORD}", quote(PASSWORD, safe="")), table="bills")
    strategy = await newcomer.finish("bills")
    assert (strategy["key"], strategy["time"]) == (["book", "no"], "made")
    assert list(newcomer.saved_variables.values()) == ([] if server.kind == "sqlite" else [PASSWORD])
    assert PASSWORD not in newcomer.path.read_text()


def make_table(erp, columns, rows):
    erp.run("drop table if exists odd", f"create table odd (id int, {columns})", f"insert into odd values {rows}")


async def test_a_float_comes_with_all_of_its_digits(site, erp):
    only_on(erp, "mysql", "postgresql")
    make_table(erp, "amount float4", "(1, 12345.67), (2, 1234567), (3, 0.1), (4, null)")
    if erp.kind == "postgresql":
        site.config["connections"]["erp"]["url"] += "?options=-cextra_float_digits%3D0"
    reads(site, table="odd")
    await site.pull("docs")
    assert await site.sql("select amount from staged.docs order by id") == [
        ["12345.67"],
        ["1234567.0"],
        ["0.1"],
        [None],
    ]


async def test_a_float_that_is_no_number_is_not_taken_for_an_empty_one(site, erp):
    only_on(erp, "sqlite", "postgresql")
    make_table(erp, "amount float8", "(1, 9e999), (2, 1.5)" if erp.kind == "sqlite" else "(1, 'Infinity'), (2, 1.5)")
    reads(site, table="odd")
    await site.pull("docs")
    assert await site.sql("select amount from staged.docs order by id") == [["Infinity"], ["1.5"]]


@pytest.mark.parametrize("asks", ["table", "query"])
async def test_rows_that_are_dated_today_come_with_each_pull(site, erp, asks):
    only_on(erp, "mysql", "postgresql")
    make_table(erp, "made date", "(1, '2026-05-11'), (2, '2026-05-13')")
    query = "select * from odd where made >= {{LAST_SYNC_TIME|datetime}} and made < {{CURRENT_TIME|datetime}}"
    reads(site, **{asks: query if asks == "query" else "odd"}, **WINDOW)
    site.clock.time += 10 * HOUR
    await site.pull("docs")
    assert sorted(await site.keys("docs")) == ["1", "2"]
    erp.run("insert into odd values (3, '2026-05-13')")
    site.clock.time += HOUR
    assert ((await site.pull("docs"))["status"], sorted(await site.keys("docs"))) == ("complete", ["1", "2", "3"])


@pytest.mark.parametrize(("name", "status"), [("'王?'", "complete"), ("convert(x'CDF5AAA1' using gbk)", "gap")])
async def test_a_character_that_the_server_cannot_convert_is_a_gap(site, erp, name, status):
    only_on(erp, "mysql")
    make_table(erp, "`名%` varchar(9) character set gbk", f"(1, {name})")
    reads(site, table="odd")
    assert (await site.pull("docs"))["status"] == status


async def test_a_time_may_be_a_decimal_epoch_with_a_dot_in_its_name(site, erp):
    only_on(erp, "mysql", "postgresql")
    column = "`单据.日期`" if erp.kind == "mysql" else '"单据.日期"'
    make_table(erp, f"{column} decimal(13, 0)", f"(1, {START + HOUR})")
    reads(site, table="odd", **WINDOW | {"time": "单据.日期"})
    assert ((await site.pull("docs"))["status"], await site.keys("docs")) == ("complete", ["1"])
