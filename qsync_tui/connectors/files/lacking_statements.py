"""A bank's statements follow on from each other, so one that is lacking shows, in whichever files the others are."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from qsync_tui.connectors.files.bank_statements import Statement
from qsync_tui.grammars.amounts import money
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.file_sentences import File


def lacking_among(statements: Sequence[Statement]) -> list[tuple[Statement, Message]]:
    """Each doubt, with the statement that shows it. A statement that was downloaded twice counts once."""
    once = list({(each.account, each.number, each.opening, each.closing): each for each in statements}.values())
    return [*_lacking_pages(once), *_breaks(once)]


def _lacking_pages(statements: list[Statement]) -> Iterator[tuple[Statement, Message]]:
    after = Counter(each.join_after for each in statements if each.join_after)
    before = Counter(each.join_before for each in statements if each.join_before)
    for each in statements:
        if before[each.join_before] > after[each.join_before]:
            yield each, File.page_lacking_before(each.file, each.number)
        if after[each.join_after] > before[each.join_after]:
            yield each, File.page_lacking_after(each.file, each.number)


def _breaks(statements: list[Statement]) -> Iterator[tuple[Statement, Message]]:
    accounts = defaultdict(list)
    for each in statements:
        if each.opening is not None and each.closing is not None:
            accounts[each.account, each.currency].append(each)
    for own in accounts.values():
        strays = _off_the_chain(own)
        for stray in strays[1:] or strays:
            yield stray, File.statement_lacking(stray.file, stray.number, money(stray.opening or Decimal(0)))


def _moves(statement: Statement) -> bool:
    return statement.opening != statement.closing


def _off_the_chain(statements: list[Statement]) -> list[Statement]:
    """Each statement of an account, but its first, opens with what another closed with. Any order will do."""
    moving = list(filter(_moves, statements)) or statements[:1]
    openings = Counter(each.opening for each in moving)
    closings = Counter(each.closing for each in moving)
    unmet = openings - closings
    if unmet.total() > 1:
        return [each for each in moving if each.opening in unmet]
    balances = openings + closings
    return [each for each in statements if each.opening not in balances]
