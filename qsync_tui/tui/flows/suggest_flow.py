"""Previewing the settings that a reconciliation's rows suggest, and taking them."""

from msgspec.structs import replace

from qsync_tui.api.kinds import Action
from qsync_tui.api.setup_calls import Proposal, Suggest
from qsync_tui.display.pieces import plain
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Notice
from qsync_tui.tui.dialogs.picker import Picker
from qsync_tui.tui.dialogs.proposal_page import LEAVE_OUT, TAKE, ProposalPage
from qsync_tui.tui.flows.job_flow import run_job
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.suggestion_sentences import Offer

_NEEDED = ("key", "amount")  # by a new reconciliation


async def suggest(desk: Desk, request: Suggest) -> bool:
    """Whether the settings were saved."""
    title = Running.job(Action.SUGGEST, request.name)
    while (proposal := await run_job(desk, title, request)).suggestions:
        answer = await desk.ask(ProposalPage(desk, proposal))
        if answer == TAKE:
            await run_job(desk, title, replace(request, write=True, shown=proposal.id))
            await desk.done(Offer.taken(request.name))
        if answer != LEAVE_OUT:
            return answer == TAKE
        request = replace(request, without=[*request.without, *await _to_leave_out(desk, proposal)])
    await desk.ask(Notice(Offer.title(request.name), [plain(Offer.nothing(request.name))]))
    return False


async def _to_leave_out(desk: Desk, proposal: Proposal) -> list[str]:
    optional = (each for each in proposal.suggestions if not (proposal.is_new and each.setting in _NEEDED))
    choices = {each.setting: each.evidence for each in optional}
    place = await desk.ask(
        Picker(Offer.which_to_leave_out(), [[(name, "bold"), said] for name, said in choices.items()])
    )
    return [] if place is None else [list(choices)[place]]
