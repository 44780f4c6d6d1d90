"""When a pass can be believed. Pure, and the whole of the rule: `proof` only decides what to read next.

With pages of three:

    pages            totals   verdict
    A B              2        `proves_itself`: one short page, equal to its total
    A B C | D        4 4      no `flaw`, but a row could have slipped between the pages, so it must be confirmed
    A B C | C D      5 5      a `flaw`: C came twice, so it may have pushed another row out
    A B C | D        5 4      a `flaw`: the total moved

A pass is confirmed by two halves that have just its rows, or by a reread at another page size that has them.
"""

from collections.abc import Sequence

from qsync_tui.connectors.source import Page
from qsync_tui.pull.read.passes import Pass
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.pull_sentences import Gap


def flaw(read: Pass) -> Message | None:
    """Evidence that rows were lost."""
    if len(set(read.totals)) > 1 and read.totals != read.lengths:  # not a "total" that only counts each page
        return Gap.total_moved(read.totals[0], next(total for total in read.totals if total != read.totals[0]))
    if read.total is not None and read.served < read.total:
        return Gap.fewer_rows(read.total, read.served)
    if read.repeats_across_pages:
        return Gap.repeats(read.repeats_across_pages)
    return _ends_early(read)


def _ends_early(read: Pass) -> Message | None:
    if read.unmet:
        return Gap.counts_more(read.unmet.path, read.unmet.number, read.served)
    if read.at_limit:
        return Gap.at_limit(read.served)
    if (read.pages_claimed or 0) > max(len(read.lengths), 1):
        return Gap.fewer_pages(read.pages_claimed, len(read.lengths))
    return Gap.promised_more() if read.more_at_the_end else None


def doubt(read: Pass) -> Message | None:
    """A flaw, or a sign that is innocent only where the rows happen to fill their last page."""
    if read.echo >= read.size:
        return Gap.page_twice()
    return flaw(read) or (Gap.last_page_promised() if read.more_after_last_rows else None)


def proves_itself(read: Pass, trust_counts: bool) -> bool:
    if doubt(read) or read.total != read.served:
        return False
    if len(read.lengths) <= 1 and read.served < read.size:
        return True
    # A row that moved during the pass comes twice, and makes up the count for one that it pushed out.
    return trust_counts and even(read) and not read.reuses_keys


def holds_all(page: Page, size: int) -> bool:
    """For a server whose totals have held through a walk. Of any other, the next page is asked too."""
    leads_on = page.has_more or page.next is not None or (page.pages or 0) > 1
    return len(page.raws) == page.total and len(page.raws) < size and not leads_on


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


def only_grew(read: Pass, again: Pass) -> bool:
    """Whether the list was whole in `read`, up to where it then was: `again` has the same rows, and more at one end."""
    earlier, later = list(dict.fromkeys(read.order)), list(dict.fromkeys(again.order))
    added = len(later) - len(earlier)
    # Rows that come in at the head push others onto the next page, where they repeat.
    at_the_head = later[added:] == earlier and read.repeats_across_pages <= added
    at_the_tail = later[: len(earlier)] == earlier and not (read.repeats_across_pages or again.repeats_across_pages)
    totals = read.totals + again.totals
    return (
        bool(earlier)
        and (at_the_head or at_the_tail)
        and totals == sorted(totals)
        and all(map(_reached_the_end, (read, again)))
    )


def _reached_the_end(read: Pass) -> bool:
    """A limit on deep paging ends on a full page, and lets through more rows at one size than at another."""
    counted = len(read.identities) >= min(read.totals, default=0)
    full_page = max(read.lengths) if len(read.lengths) > 1 else read.size
    says_more = read.echo or read.more_after_last_rows or _ends_early(read)
    return counted and read.lengths[-1] < full_page and not says_more


def unpaged(read: Pass, again: Pass, resizable: bool) -> int:
    """The rows of a lone page that came the same for another page number and a smaller size, with no total to vouch."""
    lone = all(
        len(each.lengths) == 1 and each.echo == each.served and each.total != each.served for each in (read, again)
    )
    return again.served if lone and (again.served > again.size or not resizable) else 0


def mostly_vanished(known: int, vanished: int) -> bool:
    """Lapsed permissions look like this. One row missing from a quiet window is no such sign."""
    return vanished >= 2 and vanished * 2 > known
