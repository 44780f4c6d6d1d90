"""Two systems on which an operator accepted, paired and signed. `2_decided` is the database that 0.2.0 made of them."""

import json

from qsync_tui.grammars.times import HOUR
from tests.support.api import START, ListApi, Simulated, documents_of, rows_over
from tests.support.site import Site


def site_with_decisions(folder):
    """K0000 was accepted as missing and K0001 as 0.01 off, K0002 was paired with D2 by hand, and a rule pairs K0003."""
    site = Site(folder)
    rows = rows_over(6, store="S1")
    documents = documents_of(rows)[1:]
    documents[0]["amount"] = "2.51"
    documents[1] |= {"ref": "", "at": START + 20 * HOUR}
    documents[2]["ref"] = ""
    site.pair(rows, documents, match=[{"within": "1h"}])
    flows = site.config["strategies"]["flows"]
    flows["for_each"], flows["request"]["json"]["store"] = {"store": ["S0", "S1"]}, "{{store}}"

    def respond(sent):
        ask = json.loads(sent.body)
        return (ListApi([]) if ask.get("store") == "S0" else site.flows if "store" in ask else site.docs)(ask)

    site.transport = Simulated(respond)
    return site
