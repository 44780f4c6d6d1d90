import json
from zoneinfo import ZoneInfo

import pytest

from qsync_tui.api.protocol import public_json
from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.registry import read_config
from qsync_tui.connectors.starter import FILES, choices, starter_config
from qsync_tui.engine.checkup import check_up
from qsync_tui.engine.place import Place
from qsync_tui.grammars.field_paths import dig
from qsync_tui.grammars.times import DAY
from tests.support.api import START, ListApi, Raw, rows_over
from tests.support.site import Folder


@pytest.mark.parametrize("choice", [each for each in choices() if each != FILES])
def test_each_starter_loads_as_it_is_and_with_its_reconciliation(tmp_path, choice):
    path, text = tmp_path / "qsync.yaml", starter_config(choice)
    path.write_text(text)
    assert len(read_config(path).settings.strategies) == 1
    head, _, tail = text.partition("  # target:")
    path.write_text(
        head + ("  # target:" + tail).replace("  # target", "  target").replace("\n  # ", "\n  ").replace("\n# ", "\n")
    )
    assert list(read_config(path).settings.reconciliations) == ["main"]


@pytest.mark.parametrize(("choice", "key"), [("jushuitan", "sku_id"), ("zhibang", "htid"), ("hupun", "bill_code")])
def test_a_starter_reconciles_by_the_number_that_other_systems_know(choice, key):
    assert f", key: {key}}}" in starter_config(choice)


def probe(folder, **variables):
    folder.save()
    return json.loads(public_json(check_up(Place(folder.path), variables, [])))["probes"][0]


def test_a_probe_suggests_settings_and_masks_the_request(tmp_path, web):
    folder = Folder(tmp_path, web)
    strategy = folder.source(ListApi(rows_over(25, kind="收款")), response={"rows": "rows"}, key="id", time=None)
    strategy["request"]["json"]["token"] = "${TOKEN}"
    report = probe(folder, TOKEN="very-secret")
    assert report["likely"] == {
        "rows": "data.items",
        "total": "data.total",
        "next": "data.next",
        "key": "code",
        "time": "at",
    }
    assert report["fields"]["kind"] == "收款"
    found = {"response": {"rows": "data.items", "total": "data.total"}, "key": "code", "time": "at"}
    assert report["settings"] == {"strategies": {"flows": found}}
    assert '"token":"***"' in report["request"]
    assert report["problems"] == ["the reply has no list at rows; set response.rows: data.items"]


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


def test_a_probe_suggests_how_to_page_and_tries_the_second_page(tmp_path, web):
    rows = [{"code": f"K{n}", "party": 7, "party.": {"name": "甲"}} for n in range(3)]
    first = Raw(json.dumps({"rows": rows, "info": {"endCursor": "c3"}}), headers={"X-Total-Count": 9})
    folder = Folder(tmp_path, web)
    folder.connection["errors"] = None
    request = {"path": "/flows", "query": {"after": "{{NEXT}}"}}
    response = {"rows": "rows", "next": "info.endCursor"}
    folder.source(
        lambda ask: Raw("bad cursor", 400) if ask else first, stamp=None, time=None, request=request, response=response
    )
    report = probe(folder)
    assert (report["likely"]["total"], report["likely"]["next"]) == ("header:x-total-count", "info.endCursor")
    assert report["problems"] == ["the second page fails: HTTP 400: bad cursor; check the paging parameters"]
    assert {path: str(dig(rows[0], path)) for path in report["fields"]} == report["fields"]
