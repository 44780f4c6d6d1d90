"""A database of each released format, with its config. `python -m tests.formats` makes one for a new format."""

import json
from urllib.parse import urlsplit

from qsync_tui.grammars.times import DAY
from tests.support.api import START, Simulated, documents_of, rows_over
from tests.support.site import Site


def site_with_history(folder):
    """Twelve flows over two days. The target lacks two, has one twice, and loses a row of its second day."""
    flows = rows_over(12, span=2 * DAY, type="收款")
    flows[0]["type"] = "手续费"
    documents = [*documents_of(flows)[2:], {**documents_of(flows)[2], "id": "again"}]

    def respond(sent):
        ask, path = json.loads(sent.body), urlsplit(sent.address).path
        if path == "/save":
            site.docs.rows.append({"id": "saved", **ask})
            return {"code": 0}
        return {"/flows": site.flows, "/docs": site.docs}[path](ask)

    site = Site(folder, transport=Simulated(respond))
    site.pair(flows, documents, grace="0")
    site.config["mappings"] = {"types": {"收款": "RECEIPT"}}
    site.config["strategies"]["flows"]["mapped"] = {"type": "types"}
    request = {"path": "/save", "json": {"ref": "{{code}}", "at": "{{at}}", "amount": "{{amount}}"}}
    site.config["deliveries"] = {"save": {"reconciliation": "fund", "connection": "api", "request": request}}
    site.clock.time = START + 2 * DAY
    return site
