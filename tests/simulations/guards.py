"""Each guard, taken out. `python -m tests.simulations guards 1 300` finds the first seed that then goes wrong."""

from dataclasses import replace
from unittest.mock import AsyncMock, patch

from qsync_tui.api.kinds import Event
from qsync_tui.config.model import Config
from qsync_tui.deliver import absence_proof, delivery_run, send_rules, sender
from qsync_tui.deliver.holds import UnexplainedMoney
from qsync_tui.deliver.source_rereads import SourceRead
from qsync_tui.grammars.times import DAY
from qsync_tui.journal import copy, file
from qsync_tui.pull.outer_reads import Beyond
from qsync_tui.pull.read import pass_rules as read_rules
from qsync_tui.pull.read import setting_tests, walk
from tests.simulations import business, delivery, paging


def _deciding(row=None, seen=None, policy=None):
    def decide(*given):
        changes = (row, seen, policy)
        return send_rules.decide(*(replace(each, **change or {}) for each, change in zip(given, changes, strict=True)))

    return patch.object(delivery_run, "decide", decide)


def _silent(owner, name):
    return patch.object(owner, name, AsyncMock(return_value=None))


def _forgetful(context, sync=copy.sync):
    """The journal goes with the database."""
    with context.database.read() as cursor:
        if not cursor.number("journal.lines") and not context.progress:
            file.path_of(context).unlink(missing_ok=True)
    sync(context)


GUARDS = {
    "a matched key first": (delivery, _deciding(seen={"keys_match": True})),
    "the source read again": (delivery, patch.multiple(SourceRead, reread=AsyncMock(), against=lambda *_: None)),
    "reading back": (delivery, patch.object(Config, "is_stamped", lambda *_: True)),
    "reading ahead": (delivery, patch.object(absence_proof, "YEAR", DAY)),
    "look-alikes": (delivery, _deciding(row={"objection": None})),
    "grace": (delivery, _deciding(policy={"grace": 0})),
    "unknown outcomes": (delivery, patch.object(sender, "outcome_of", lambda failure: Event.REFUSED)),
    "the journal": (delivery, patch.object(copy, "sync", _forgetful)),
    "sums of money": (business, patch.object(UnexplainedMoney, "could_be", lambda *_: None)),
    "the time before the history": (business, _silent(Beyond, "look_back")),
    "the confirming read": (
        paging,
        patch.object(read_rules, "proves_itself", lambda read, trust_counts: not read_rules.doubt(read)),
    ),
    "the totals of a walk": (paging, patch.object(walk, "_adds_up", lambda *_: True)),
    "the page before the first": (paging, _silent(setting_tests, "_lost_first_page")),
    "ignored times": (paging, _silent(setting_tests, "_ignored_times")),
}


async def first_wrong(folder, guard, seeds):
    simulation, taken_out = GUARDS[guard]
    with taken_out:
        for seed in seeds:
            (place := folder / f"{guard} {seed}").mkdir()
            if any(outcome.startswith(("WRONG", "FALSE")) for outcome in await simulation.run(place, [seed])):
                return seed
    return None


async def run(folder, seeds):
    return {guard: await first_wrong(folder, guard, seeds) for guard in GUARDS}
