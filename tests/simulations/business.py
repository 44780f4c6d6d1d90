"""An operator runs qsync on a generated business, and answers each question once, and truthfully.

Wrong: money booked twice, a pass where the books differ from the sales, a void list that takes them further apart, or
a doubt or a hold that shows no command. Also counted: the honest businesses that were asked anything, and the truly
missing rows that were still held after every answer.
"""

import csv
import random
import re
from collections import Counter
from contextlib import suppress

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.api.engine_calls import Backup
from qsync_tui.api.reconciliation_calls import Accept, AcceptDocuments, AcceptDoubt, Choice, Export, Pair
from qsync_tui.basics.errors import UsageError
from qsync_tui.grammars.times import DAY, HOUR
from tests.simulations.trade import ASKED_ABOUT, NOW, Business, Document
from tests.support.api import Simulated
from tests.support.site import Site

QUESTION = re.compile(r"qsync accept (\S+) --doubt (\w+)(?: --only (\w+))?")
MOST_ROUNDS = 12  # of questions and answers, for one delivery


def describe(site, habits):
    """The config that the manual leads to for these habits."""
    pair = site.pair([], compare=[], grace="30m")
    flows, docs = site.config["strategies"].values()
    for side, strategy in ((pair["source"], flows), (pair["target"], docs)):
        side["amount"], strategy["paging"]["size"], strategy["window"]["step"] = "amount", 200, "30d"
    if habits & {"fees", "delivery notes", "refund vouchers", "payroll"}:
        pair["target"]["where"] = {"type": "receipt"}
    settings = {
        "parts": (pair, {"many": "target"}),
        "lists of keys": (pair["target"], {"key_separator": ","}),
        "keyless documents": (pair, {"match": [{"within": "1h"}]}),
        "a tolerance": (pair, {"tolerance": "0.05"}),
        "a lookup": (docs, {"lookup": {"request": {"path": "/one", "json": {"ref": "{{KEY}}"}}}}),
        "short spans": (docs["window"], {"max_span": "366d"}),
        "a rolling export": (
            site.config["strategies"],
            {"flows": {"file": "sales.jsonl", "key": "code", "time": "at"}},
        ),
    }
    for habit in habits & settings.keys():
        settings[habit][0].update(settings[habit][1])
    request = {"path": "/save", "json": {"ref": "{{code}}", "amount": "{{amount}}"}}
    site.config["deliveries"] = {"save": {"reconciliation": "fund", "connection": "api", "request": request}}


class Operator:
    def __init__(self, site, business):
        self.site, self.business, self.name = site, business, "fund"
        self.answered = set()
        self.was_asked = False

    def document(self, id):
        """One that has been voided since qsync last read its day books nothing."""
        voided = Document({"id": id, "type": "voided"})
        return next((each for each in self.business.ledger if each.fields["id"] == id), voided)

    def is_new(self, question):
        is_new, self.was_asked = question not in self.answered, True
        self.answered.add(question)
        return is_new

    async def answer_doubts(self, texts):
        """Returns whether anything was said. Only a booking under the wrong type is not as it should be."""
        said = False
        for text in texts:
            self.business.wrongs += [] if "qsync " in text else [f"no way on: {text}"]
            for name, code, tag in QUESTION.findall(text):
                if self.is_new((code, tag)) and code != "booked_outside":
                    await self.site.ask(AcceptDoubt(name, code, "as it should be", only=tag or None))
                    said = True
        return said

    async def answer_hold(self, ids):
        """A document that books nothing unbooked gets the word. One that does is paired with what it books."""
        said = False
        for document in (self.document(id) for id in ids if self.is_new(id)):
            said, id = True, document.fields["id"]
            is_a_copy = any(
                each.books == document.books and each.fields["ref"] in each.books for each in self.business.ledger
            )
            with suppress(UsageError):  # an earlier answer has dealt with it, or its sale is older than the history
                if document.books and not (is_a_copy and document.fields["type"] == "receipt"):
                    await self.own_up(document)
                else:
                    await self.site.ask(AcceptDocuments(self.name, [id], "it is something else"))
        return said

    async def own_up(self, document):
        keys, id = list(document.books), document.fields["id"]
        if document.fields["type"] == "receipt":
            await self.site.ask(Pair(self.name, keys, [id], "that is its booking"))
        else:
            await self.site.ask(AcceptDocuments(self.name, [id], "it is under the wrong type"))
            with suppress(UsageError):
                await self.site.ask(Accept(self.name, "booked under the wrong type", Choice(keys=keys)))

    async def reconcile(self):
        business = self.business
        if "a rolling export" in business.habits:
            business.export(self.site.folder / "sales.jsonl")
        for _ in range(MOST_ROUNDS):
            exports = [Export(".csv", void_list=True)]
            report = await self.site.reconcile(pull=False, reread=True, name=self.name, exports=exports)
            if not await self.answer_doubts(report["doubts"]):
                break
        if report["verdict"] == "pass" and business.distance:
            business.wrongs.append("a false pass")
        self.was_asked |= any(each["key"] not in business.missing for each in report["findings"])
        self.follow_void_list(self.site.files[0])

    def follow_void_list(self, path):
        business, before = self.business, self.business.distance
        lines = csv.DictReader(path.read_text("utf-8-sig").splitlines())
        voided = {line["id"] for line in lines if line["action"] == "void"}
        business.ledger = [each for each in business.ledger if each.fields["id"] not in voided]
        if business.distance > before:
            business.wrongs.append("advice took the books further off")

    async def deliver(self):
        """Returns the keys that stay held."""
        for _ in range(MOST_ROUNDS):
            report = await self.site.ask(Deliver("save", send=True))
            said = await self.answer_doubts({str(row.reason) for row in report.held})
            said |= await self.answer_hold(dict.fromkeys(id for row in report.held for id in row.documents))
            if not said:
                break
        self.was_asked |= bool(report.held)
        return {row.key for row in report.held}

    async def upheaval(self, backup):
        """What happens to qsync itself between two days."""
        site, rng = self.site, self.business.rng
        pair = site.config["reconciliations"][self.name]
        if rng.random() < 0.25:
            await site.close()
            (site.folder / "qsync.duckdb").unlink()
            if backup:
                (site.folder / "qsync.duckdb").write_bytes(backup)
        if rng.random() < 0.25:
            self.name = site.config["deliveries"]["save"]["reconciliation"] = "cash"
            site.config["reconciliations"] = {"cash": pair}
        if rng.random() < 0.25:
            pair["totals_by"] = [{"source": "code", "target": "none"}]
        if rng.random() < 0.15:
            site.config["strategies"]["flows"]["key"] = "serial"


async def simulate(site, business):
    operator, rng, backup = Operator(site, business), business.rng, None
    describe(site, business.habits)
    await operator.reconcile()
    if rng.random() < 0.3:
        await site.ask(Backup())
        backup = site.files[0].read_bytes()
    await operator.deliver()

    site.clock.time += DAY
    business.trade(NOW, NOW + DAY - HOUR, rng.randint(2, 6))
    business.touch()
    await operator.upheaval(backup)
    await operator.reconcile()
    await operator.deliver()
    return operator.was_asked


async def run(folder, seeds):
    outcomes = Counter()
    for seed in seeds:
        (place := folder / str(seed)).mkdir()
        site = Site(place)
        site.clock.time = NOW
        business = Business(random.Random(seed), site.clock)
        site.transport = Simulated(business.respond)
        try:
            was_asked = await simulate(site, business)
        finally:
            await site.close()
        (place / "qsync.duckdb").unlink()
        outcomes[f"WRONG at seed {seed}: {business.wrongs[0]}" if business.wrongs else "right"] += 1
        outcomes.update({f"HELD at seed {seed}": len(business.missing)} if business.missing else {})
        outcomes["sales"] += len(business.sales)
        if not business.is_careless:
            kind = "honest, with a habit that is asked about" if business.habits & ASKED_ABOUT else "honest"
            outcomes.update([kind, f"{kind}: asked"] if was_asked else [kind])
            outcomes.update([f"ASKED at seed {seed}"] if was_asked and kind == "honest" else [])
    return dict(outcomes)
