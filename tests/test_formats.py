import gzip
from pathlib import Path

import pytest
import yaml

from qsync_tui.store import queries
from qsync_tui.times import HOUR
from tests.formats import site_with_history
from tests.support.site import findings


@pytest.mark.parametrize("version", range(1, len(queries.migrations()) + 1))
async def test_a_database_of_every_format_opens_whole_and_goes_on(tmp_path, version):
    stem = Path(__file__).with_name("formats") / str(version)
    (tmp_path / "qsync.duckdb").write_bytes(gzip.decompress(stem.with_suffix(".duckdb.gz").read_bytes()))
    site = site_with_history(tmp_path)
    site.config = yaml.safe_load(stem.with_suffix(".yaml").read_bytes())
    site.clock.time += HOUR
    flows, documents = await site.status("flows"), await site.status("docs")
    assert (flows["records"], flows["cursor"], bool(flows["paused"])) == (12, "2026-05-13T00:01:00+08:00", True)
    assert [(each["value"], each["rows"]) for each in flows["unmapped"]] == [("手续费", 1)]
    assert (documents["records"], [gap["status"] for gap in documents["gaps"]]) == (12, ["gap"])
    assert await site.sql("select count(*) from history where key = 'K0003'") == [[2]]
    assert await site.sql("select key, event from deliveries order by id limit 2") == [
        ["K0001", "intent"],
        ["K0001", "acknowledged"],
    ]
    assert await site.sql("select count(*) from reconciliations where summary ->> 'by' = 'operator'") != [[0]]

    site.flows.rows[3]["remark"] = "改"
    site.docs.rows.append({"id": "saved", "ref": "K0001", "at": site.flows.rows[1]["at"], "amount": "2.50"})
    report = await site.reconcile(pull=False, reread=True)
    assert [(pull["status"], pull["new"], pull["changed"]) for pull in report["pulls"]] == [("complete", 0, 0)] * 2
    assert findings(report) == [("duplicate", "K0002", "replayed"), ("missing", "K0000", "unmapped")]
    assert (report["accepted"], report["acceptances"][0]["reason"]) == (1, "已冲销")
    await site.close()
