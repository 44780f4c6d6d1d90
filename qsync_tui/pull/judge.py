"""When a pass can be believed. Pure, and the whole of the rule: `proof` only decides what to read next."""

from collections.abc import Sequence

from qsync_tui.pull.passes import Pass
from qsync_tui.text import counted


def flaw(read: Pass) -> str | None:
    """Evidence that rows were lost."""
    if len(set(read.totals)) > 1 and read.totals != read.lengths:  # not a "total" that only counts each page
        return f"the total moved from {read.totals[0]:,} to {next(n for n in read.totals if n != read.totals[0]):,}"
    if read.total is not None and read.served < read.total:
        return f"the server claimed {counted(read.total, 'row')} and gave {read.served:,}"
    if read.repeats_across_pages:
        return f"{counted(read.repeats_across_pages, 'row')} repeated across pages"
    if (read.pages_claimed or 0) > max(len(read.lengths), 1):
        return f"the server claimed {read.pages_claimed} pages and gave {len(read.lengths)}"
    return "the server promised more rows and gave none" if read.more_at_the_end else None


def doubt(read: Pass) -> str | None:
    """A flaw, or a sign that is innocent only where the rows happen to fill their last page."""
    if read.echo >= read.size:
        return "a full page came twice"
    return flaw(read) or ("the last page promised more rows" if read.more_after_last_rows else None)


def proves_itself(read: Pass, trust_counts: bool) -> bool:
    if doubt(read) or read.total != read.served:
        return False
    return (len(read.lengths) <= 1 and read.served < read.size) or (trust_counts and even(read))


def even(read: Pass) -> bool:
    """No short page came before the last."""
    return len(set(read.lengths[:-1])) <= 1 and read.lengths[-1:] <= read.lengths[:1]


def found_again(read: Pass, halves: Sequence[Pass]) -> bool:
    same_keys = halves[0].identities | halves[1].identities == read.identities
    return same_keys and not doubt(read) and not any(map(flaw, halves))


def halves_confirm(read: Pass, halves: Sequence[Pass]) -> bool:
    """A half that holds every row has the same page edges and the same depth, so it shows nothing."""
    return found_again(read, halves) and all(half.identities < read.identities for half in halves)


def reread_confirms(read: Pass, again: Pass) -> bool:
    return read.identities == again.identities and not (flaw(read) or flaw(again) or (doubt(read) and doubt(again)))


def mostly_vanished(known: int, vanished: int) -> bool:
    """Lapsed permissions look like this. One row missing from a quiet window is no such sign."""
    return vanished >= 2 and vanished * 2 > known
