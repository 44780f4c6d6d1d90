"""What `qsync suggest` found, for a person."""

from collections.abc import Callable, Iterator

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.api.setup_calls import Proposal, Suggestion
from qsync_tui.display.pieces import GOOD, QUIET, WARN, indented, line, number, table
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.report_sentences import Heading as H
from qsync_tui.wording.sentences.suggestion_sentences import Offer


def effect_of(suggestion: Suggestion) -> Text:
    before, after = suggestion.before, suggestion.after
    if before is None or after is None or before == after:
        return Text()
    return line((f"{before:,} → {after:,}", GOOD if after < before else WARN))


def findings_table(proposal: Proposal) -> RenderableType:
    if not proposal.findings:
        return line(("✓ ", GOOD), Offer.no_findings())
    if proposal.is_new:
        rows = [[each.kind, each.cause, number(each.after)] for each in proposal.findings]
        return table([H.kind(), H.cause(), Offer.left()], rows, right=(2,))
    rows = [[each.kind, each.cause, number(each.before), number(each.after)] for each in proposal.findings]
    return table([H.kind(), H.cause(), Offer.before(), Offer.after()], rows, right=(2, 3))


def overall_effect(proposal: Proposal) -> Text:
    before = sum(each.before or 0 for each in proposal.findings)
    after = sum(each.after for each in proposal.findings)
    return line((Offer.would_leave(after) if proposal.is_new else Offer.from_to(before, after), "bold"))


def suggestions_table(proposal: Proposal, set_evidence: Callable[[Message], RenderableType] = line) -> RenderableType:
    grid = table([H.setting(), H.findings(), Offer.evidence()], [], right=(1,))
    for each in proposal.suggestions:
        grid.add_row(line((each.setting, "bold")), effect_of(each), set_evidence(each.evidence))
    return grid


def proposal_report(proposal: Proposal) -> Iterator[RenderableType]:
    if not proposal.suggestions:
        yield line(Offer.nothing(proposal.name))
        return
    yield suggestions_table(proposal)
    yield ""
    yield findings_table(proposal)
    yield from (line((note, QUIET)) for note in proposal.notes)
    yield ""
    yield from indented(proposal.yaml)
    yield ""
    yield line(("✓ ", GOOD), Offer.saved(proposal.name)) if proposal.written else line(Offer.to_save())
