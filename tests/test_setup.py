import json
from zoneinfo import ZoneInfo

import pytest
import yaml

from qsync_tui.config.qeasy import translate
from qsync_tui.connectors.registry import read_config
from qsync_tui.connectors.starter import choices, starter_config
from qsync_tui.engine.checkup import check_up
from qsync_tui.engine.place import Place
from qsync_tui.errors import UsageError
from qsync_tui.times import DAY
from tests.support.api import START, ListApi, rows_over
from tests.support.site import Folder


@pytest.mark.parametrize("choice", choices())
def test_each_starter_loads_as_it_is_and_with_its_reconciliation(tmp_path, choice):
    path, text = tmp_path / "qsync.yaml", starter_config(choice)
    path.write_text(text)
    assert len(read_config(path).settings.strategies) == 1
    head, _, tail = text.partition("  # target:")
    path.write_text(
        head + ("  # target:" + tail).replace("  # target", "  target").replace("\n  # ", "\n  ").replace("\n# ", "\n")
    )
    assert list(read_config(path).settings.reconciliations) == ["main"]


def probe(folder, **variables):
    folder.save()
    return check_up(Place(folder.path), variables, [])["probes"][0]


def test_a_probe_suggests_settings_and_masks_the_request(tmp_path, web):
    folder = Folder(tmp_path, web)
    strategy = folder.source(api := ListApi(rows_over(25, kind="收款")), response={"rows": "rows"}, key="id", time=None)
    strategy["request"]["json"]["token"] = "${TOKEN}"
    report = probe(folder, TOKEN="very-secret")
    assert report["likely"] == {"rows": "data.items", "total": "data.total", "key": "code", "time": "at"}
    assert (report["fields"]["kind"], len(api.asked)) == ("收款", 1)
    assert '"token":"***"' in report["request"]
    assert report["problems"] == ["the reply has no rows; set response.rows: data.items"]


@pytest.mark.parametrize(
    ("zone", "words"), [("UTC", "8 hours after"), ("Asia/Tokyo", "1 hours before"), ("Asia/Shanghai", None)]
)
def test_a_probe_notices_a_wrong_zone(tmp_path, web, zone, words):
    folder = Folder(tmp_path, web)
    folder.source(ListApi(rows_over(900, START - DAY, 3 * DAY), zone=ZoneInfo(zone)), stamp="datetime")
    assert [words in problem for problem in probe(folder)["problems"]] == ([True] if words else [])


def test_check_names_every_unset_variable_with_its_line(tmp_path, web):
    folder = Folder(tmp_path, web)
    folder.connection["auth"] = {"type": "basic", "username": "${WHO}", "password": "${WORD}"}
    with pytest.raises(UsageError, match=r"(?s)qsync.yaml:\d+: .*WHO. is not set.*WORD. is not set"):
        probe(folder)


SOURCE = {
    "api": "/orders/list",
    "effect": "QUERY",
    "method": "GET",
    "id": "{{shop}}-{{no}}",
    "request": [
        {"field": "begin", "value": "{{LAST_SYNC_TIME}}000"},
        {"field": "end", "value": "_function {{CURRENT_TIME}}000*1"},
        {"field": "pageNo", "value": "0"},
        {"field": "pageSize", "value": "50"},
        {"field": "shop", "value": "010"},
        {"field": "month", "value": "_function DATE_FORMAT(NOW(), '%Y%m')"},
        {"field": "trick", "value": "{{ ''.__class__ }}"},
    ],
    "condition": [[{"field": "state", "logic": "eq", "value": "1"}]],
    "omissionRemedy": {"crontab": "5 4 * * *", "takeOverRequest": [{"field": "begin", "value": "{{DAYS_AGO_7}}000"}]},
}
TARGET = {
    "api": "/orders/save",
    "type": "EXECUTE",
    "request": [
        {"field": "ref", "value": "SO-{{no}}"},
        {"field": "customer", "value": "_findCollection find id from 123 where name={{buyer}}"},
        {"field": "rows", "type": "array", "value": "goods", "children": [{"field": "sku", "value": "{{goods.code}}"}]},
    ],
}


def test_a_qeasy_pair_becomes_a_config_that_loads_and_the_rest_is_listed(tmp_path):
    result = translate([json.dumps(SOURCE) + "\n" + json.dumps(TARGET)], "orders", "source")
    config = yaml.safe_load(result.yaml)
    strategy = config["strategies"]["orders"]
    assert strategy["request"]["query"] == {
        "begin": "{{LAST_SYNC_TIME|ms}}",
        "end": "{{CURRENT_TIME|ms}}",
        "pageNo": "{{PAGE}}",
        "pageSize": "{{PAGE_SIZE}}",
        "shop": "010",
    }
    assert (strategy["key"], strategy["paging"]) == (["shop", "no"], {"first": 0, "size": 50})
    assert strategy["sweep"] == {"crontab": "5 4 * * *", "lookback": "7d"}
    body = config["deliveries"]["orders_save"]["request"]["json"]
    assert body == {"ref": "SO-{{no}}", "rows": {"$each": "goods", "$item": {"sku": "{{item.code}}"}}}
    assert all(
        any(f"`{name}`" in note for note in result.notes) for name in ("month", "trick", "condition", "customer")
    )

    rest = "timezone: UTC\nconnections: {source: {url: 'http://a.test'}, target: {url: 'http://b.test'}}\n"
    rest += "reconciliations: {orders: {source: {strategy: orders, key: no}, target: {strategy: orders, key: ref}}}\n"
    (tmp_path / "qsync.yaml").write_text(result.yaml + rest)
    assert list(read_config(tmp_path / "qsync.yaml").settings.deliveries) == ["orders_save"]


def test_qeasys_no_op_target_means_stage_only():
    result = translate([json.dumps({"source": SOURCE, "target": {"api": "写入空操作"}})], "orders", "source")
    assert ("deliveries" in result.config, "stage only" in result.notes[-1]) == (False, True)


@pytest.mark.parametrize("text", ["", "{", "[1]", "7", '{"api": "/a", "request": [3]}'])
def test_what_is_not_qeasy_metadata_is_refused(text):
    with pytest.raises(UsageError):
        translate([text], "orders", "source")
