import json

import pytest
import yaml

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.qeasy.objects import Side
from qsync_tui.config.qeasy.translation import translate
from tests.support.api import rows_over

QUERY = {"api": "/flows", "effect": "QUERY", "method": "POST", "id": "code"}
EXECUTE = {"api": "/save", "effect": "EXECUTE", "method": "POST"}


def items(**values):
    return [{"field": name} | (it if isinstance(it, dict) else {"value": it}) for name, it in values.items()]


def imported(*objects, sides=()):
    """The config as it is printed, and the notes."""
    result = translate(["\n".join(map(json.dumps, objects))], "flows", "api", sides)
    return yaml.safe_load(result.yaml), "\n".join(map(str, result.notes))


def strategy_of(**values):
    config, notes = imported(QUERY | {"request": items(**values)})
    return config["strategies"]["flows"], notes


def body_of(**values):
    config, notes = imported(EXECUTE | {"request": items(**values)})
    return config["deliveries"]["flows_save"]["request"]["json"], notes


async def test_an_imported_pair_pulls_and_delivers(site, web):
    rows, saved = rows_over(25, tags=["a", "b"], codes="1;2", goods=[{"sku": "007"}]), []
    site.pair(
        rows,
        [{"id": n, "ref": row["code"], "at": row["at"], "amount": row["amount"]} for n, row in enumerate(rows[1:])],
    )
    web.routes["/save"] = lambda ask: saved.append(dict(ask)) or {"code": 0}
    times = {"from": "_function LAST_SYNC_TIME*1000", "to": "{{CURRENT_TIME}}000"}
    source = QUERY | {"request": items(**times, page="1"), "otherRequest": items(size="PAGINATION_PAGE_SIZE")}
    source |= {"pagination": {"pageSize": "10"}, "otherResponse": ["code", {"value": "0"}, "data.items"]}
    target = items(
        ref="{{code}}",
        tags={"value": "{{tags}}", "parser": {"name": "ArrayToString", "params": "/"}},
        codes={"value": "{{codes}}", "type": "array", "parser": {"name": "StringToArray", "params": ";"}},
        org={"value": "010", "parser": {"name": "ConvertObjectParser", "params": "FNumber"}},
        form={"children": items(amount="{{amount}}"), "parser": {"name": "ConvertJson"}},
        whole={"value": "goods", "type": "array"},
        lines={"value": "goods", "type": "array"},
        sku={"value": "{{goods.sku}}-{{code}}", "parent": "lines"},
    )
    config, _ = imported({"source": source, "target": EXECUTE | {"request": target}})
    assert config["connections"] == {"api": {"errors": {"code": "code", "ok": ["0"]}}}
    site.config["strategies"]["flows"] = config["strategies"]["flows"] | {
        "window": {"start": "2026-05-11"},
        "time": "at",
    }
    site.config["deliveries"] = {
        "save": config["deliveries"]["flows_save"] | {"connection": "api", "reconciliation": "fund"}
    }
    assert (await site.reconcile())["matched"] == 24
    await site.ask(Deliver("save", send=True))
    expected = {"ref": "K0000", "tags": "a/b", "codes": ["1", "2"], "org": {"FNumber": "010"}}
    expected |= {"form": '{"amount":"1.50"}', "whole": [{"sku": "007"}], "lines": [{"sku": "007-K0000"}]}
    assert saved == [expected]


START, END = "{{LAST_SYNC_TIME|datetime}}", "{{CURRENT_TIME|datetime}}"


@pytest.mark.parametrize(
    ("written", "expected", "window"),
    [
        ({"a": "LAST_SYNC_TIME|dateTime", "b": "CURRENT_TIME|datetime"}, [START, END], {}),
        (
            {"a": "{{LAST_SYNC_TIME}}", "b": "CURRENT_TIME000"},
            ["{{LAST_SYNC_TIME|seconds}}", "{{CURRENT_TIME|ms}}"],
            {},
        ),
        ({"a": "_function {{LAST_SYNC_TIME}}000*1"}, ["{{LAST_SYNC_TIME|ms}}"], {}),
        ({"a": "{{HOURE_AGO_3|datetime}}", "b": END}, [START, END], {"overlap": "3h"}),
        ({"a": START, "b": "{{MINUTE_AGO_90|datetime}}"}, [START, END], {"settle": "90m"}),
        (
            {"b": "{{DAYS_AGO_1|datetime}}", "a": "{{DAYS_AGO_3|datetime}}"},
            [END, START],
            {"overlap": "2d", "settle": "1d"},
        ),
        (
            {"endTime": "{{DAYS_AGO_1|date}} 23:59:59", "other": "{{DAYS_AGO_1|date}} 00:00:00"},
            ["{{CURRENT_TIME|date}} 23:59:59", "{{LAST_SYNC_TIME|date}} 00:00:00"],
            {"settle": "1d"},
        ),
        ({"startdate": END, "enddate": END}, [START, END], {}),
        ({"day": "{{DAYS_AGO_1|date}}"}, ["{{LAST_SYNC_TIME|date}}"], {"overlap": "1d", "period": "day"}),
        (
            {"where": "t<'{{DAYS_AGO_1|dateTime}}' and t>='{{DAYS_AGO_2|dateTime}}'"},
            [f"t<'{END}' and t>='{START}'"],
            {"overlap": "1d", "settle": "1d"},
        ),
    ],
)
def test_times_become_the_edges_of_a_window(written, expected, window):
    strategy, _ = strategy_of(**written)
    del strategy["window"]["start"]
    assert (list(strategy["request"]["json"].values()), strategy["window"]) == (expected, window)


@pytest.mark.parametrize(
    "value",
    [
        "LAST_WRITE_TIME",
        "{{MAX_DATA_ID}}",
        "{{DAYS_AGO_30|datetime}}",  # a third time, which is neither edge
        "{{LAST_SYNC_TIME|weekday}}",
        "_function DATE_FORMAT(NOW(), '%Y%m')",
        "_function {{LAST_SYNC_TIME}}-86400",
        "_function\n1+1",
        "{{ ''.__class__ }}",
        "${HOME}",
        {"value": "a", "parser": {"name": "Unheard"}},
    ],
)
def test_what_a_source_cant_say_is_left_out_and_named(value):
    strategy, notes = strategy_of(a=START, b=END, shop="010", odd=value)
    assert strategy["request"]["json"] == {"a": START, "b": END, "shop": "010"}
    assert "`odd` was left out" in notes


@pytest.mark.parametrize(
    "value",
    [
        "_findCollection find id from 123 where name={{buyer}}",
        "_mongoQuery 123 findField=id",
        "CURRENT_TIME",
        "{{CURRENT_TIME|datetime}}",
        "{{a}} {% if b %}",
        {"type": "array", "value": "_function 1", "children": items(a="1")},
    ],
)
def test_what_a_target_cant_say_is_left_out_and_named(value):
    body, notes = body_of(ref="SO-{{F_OWN_NO}}", odd=value)
    assert (body, "`odd` was left out" in notes) == ({"ref": "SO-{{F_OWN_NO}}"}, True)


def test_lists_within_lists_and_the_whole_detail_list():
    inner = {"type": "array", "value": "a.b", "children": items(x="{{a.b.x}}", outer="{{a.y}}")}
    body, notes = body_of(rows={"type": "array", "value": "a", "children": items(inner=inner)}, all="_Flist")
    nested = {"inner": {"$each": "item.b", "$item": {"x": "{{item.x}}"}}}
    assert body == {"rows": {"$each": "a", "$item": nested}, "all": "{{_Flist}}"}
    assert "`outer` was left out" in notes and "`all` sends _Flist" in notes


@pytest.mark.parametrize(
    ("written", "expected", "paging"),
    [
        ({"pageNo": "0", "page_size": "50"}, ["{{PAGE}}", "{{PAGE_SIZE}}"], {"first": 0, "size": 50}),
        ({"start_index": 1, "enable": "1"}, ["{{PAGE}}", "1"], None),
        ({"offset": "0", "limit": "{{ PAGINATION_PAGE_SIZE }}"}, ["{{OFFSET}}", "{{PAGE_SIZE}}"], None),
        ({"p": "1"}, ["1"], None),
    ],
)
def test_paging_is_recognised_or_asked_for(written, expected, paging):
    strategy, notes = strategy_of(**written)
    assert (list(strategy["request"]["json"].values()), strategy.get("paging")) == (expected, paging)
    assert ("no page number" in notes) == (expected == ["1"])


@pytest.mark.parametrize(
    ("identity", "key"),
    [({"id": "{{shop}}-{{no}}"}, ["shop", "no"]), ({"id": 0, "number": "单号"}, "单号"), ({"id": "0"}, None)],
)
def test_the_key_comes_from_id_or_else_number(identity, key):
    config, notes = imported(QUERY | identity)
    assert (config["strategies"]["flows"].get("key"), "set key" in notes) == (key, key is None)


def test_the_remedy_becomes_a_sweep_and_the_other_settings_are_named():
    remedy = {"crontab": "5 4 * * *", "takeOverRequest": items(a="HOURE_AGO_36", b="{{HOURE_AGO_1}}", state="2")}
    more = {"omissionRemedy": remedy, "condition": [[{"field": "a"}]], "otherResponse": ["list"], "type": "SQL"}
    config, notes = imported(QUERY | more, EXECUTE | {"api": "batchSave", "operation": {"rows": 10}})
    strategy = config["strategies"]["flows"]
    assert (strategy["sweep"], strategy["response"]) == ({"crontab": "5 4 * * *", "lookback": "36h"}, {"rows": "list"})
    named = ("`omissionRemedy.state`", "`condition`", "`operation`", "`batchSave`", "a database")
    assert [name for name in named if name not in notes] == []


@pytest.mark.parametrize(
    ("metadata", "sides", "section"),
    [
        ({"api": "/a", "type": "QUERY"}, [], "strategies"),
        ({"api": "/a", "type": "QUERY", "effect": "EXECUTE"}, [], "deliveries"),
        ({"target": {"api": "/a", "effect": "QUERY"}}, [], "deliveries"),
        ({"source": {"api": "/a", "type": "WebAPI", "effect": None}}, [], "strategies"),
        ({"api": "/a", "type": "WebAPI"}, [Side.SOURCE], "strategies"),
        ({"api": "/a", "effect": "EXECUTE"}, [Side.SOURCE], "deliveries"),
    ],
)
def test_only_what_is_known_to_read_becomes_a_pull(metadata, sides, section):
    assert list(imported(metadata, sides=sides)[0]) == [section]


def test_the_command_asks_for_the_side_of_an_object_that_does_not_say(terminal):
    (terminal.folder / "a.json").write_text(json.dumps(unsaid := {"api": "/save", "type": "RESTful"}))
    assert "--side target" in terminal.run("import-qeasy", "a.json", exits=2)
    assert "deliveries:" in terminal.run("import-qeasy", "a.json", "--side", "target")
    config, notes = imported(QUERY, unsaid)
    assert (list(config["strategies"]), "/save doesn't say" in notes) == (["flows"], True)


def test_the_no_op_target_means_stage_only():
    config, notes = imported({"source": QUERY, "target": {"api": "写入空操作"}})
    assert ("deliveries" in config, "stage only" in notes) == (False, True)


def test_no_note_breaks_out_of_its_comment():
    config, _ = imported(QUERY | {"request": items(a="_function 1\nb: 2\u2028c: 3\x85d: 4")})
    assert list(config) == ["strategies"]


@pytest.mark.parametrize(
    "text", ["", "{", "[1]", "7", '"api"', '{"api": "/a", "effect": "QUERY", "request": [3]}', '{"source": 1}']
)
def test_what_is_not_qeasy_metadata_is_refused(text):
    with pytest.raises(UsageError):
        translate([text], "flows", "api")
