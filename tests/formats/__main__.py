import asyncio
import gzip
import tempfile
from pathlib import Path

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.api.engine_calls import Pause
from qsync_tui.api.reconciliation_calls import Accept, Choice
from qsync_tui.grammars.times import MINUTE
from qsync_tui.store import queries
from tests.formats import site_with_history


async def make(folder, stem):
    site = site_with_history(folder)
    await site.reconcile()
    await site.ask(Deliver("save", send=True, keys=["K0001"]))
    await site.ask(Accept("fund", "已冲销", Choice("kind:duplicate")))
    await site.ask(Pause(["flows"]))
    site.clock.time += MINUTE
    site.flows.rows[3]["remark"] = "改"
    site.docs.hides = lambda row: row["ref"] == "K0011"
    await site.reconcile(reread=True)
    await site.alerts()
    await site.close()
    stem.with_suffix(".yaml").write_bytes(site.path.read_bytes())
    with stem.with_suffix(".duckdb.gz").open("xb") as file:  # a released one is never made again
        file.write(gzip.compress((folder / "qsync.duckdb").read_bytes()))


with tempfile.TemporaryDirectory() as scratch:
    asyncio.run(make(Path(scratch), Path(__file__).with_name(str(len(queries.migrations())))))
