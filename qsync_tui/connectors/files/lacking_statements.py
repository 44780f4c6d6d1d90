"""A bank's statements follow on from each other, so one that is lacking shows, in whichever files the others are."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from qsync_tui.connectors.files.bank_statements import Entry, Statement
from qsync_tui.grammars.amounts import money
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.file_sentences import File


class _Step(NamedTuple):
    """An entry between its two balances. It is the same in each statement that has it."""

    before: Decimal | None
    entry: Entry | None
    after: Decimal | None
    repeats: int  # of just the same in its own statement


def lacking_among(statements: Sequence[Statement]) -> list[tuple[Statement, Message]]:
    """Each doubt, with the statement that shows it. What was downloaded twice counts once."""
    return [*_lacking_pages(statements), *_breaks(statements)]


def _lacking_pages(downloaded: Sequence[Statement]) -> Iterator[tuple[Statement, Message]]:
    pages = (each for each in downloaded if each.join_before or each.join_after)
    once = {(each.account, each.number, each.join_before, each.join_after, *each.entries): each for each in pages}
    statements = once.values()
    after = Counter(each.join_after for each in statements if each.join_after)
    before = Counter(each.join_before for each in statements if each.join_before)
    for each in statements:
        if before[each.join_before] > after[each.join_before]:
            yield each, File.page_lacking_before(each.file, each.number)
        if after[each.join_after] > before[each.join_after]:
            yield each, File.page_lacking_after(each.file, each.number)


def _breaks(statements: Sequence[Statement]) -> Iterator[tuple[Statement, Message]]:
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


def _steps(statement: Statement) -> Iterator[_Step]:
    """The last leads to its closing balance, since entries that don't reach that have a doubt of their own."""
    befores = list(accumulate((entry.amount for entry in statement.entries), initial=statement.opening))
    earlier = Counter[object]()
    for step in zip(befores, [*statement.entries, None], [*befores[1:], statement.closing], strict=True):
        yield _Step(*step, repeats=earlier[step])
        earlier[step] += 1


def _off_the_chain(statements: list[Statement]) -> list[Statement]:
    """Each entry of an account, but its first, starts from what another ended at. Statements may overlap."""
    steps = {step for each in statements for step in _steps(each)}
    unmet = Counter(step.before for step in steps) - Counter(step.after for step in steps)
    if unmet.total() > 1:
        return [each for each in statements if each.opening in unmet]
    # One that ends where it began leaves no such mark, and must touch the others.
    moving = list(filter(_moves, statements)) or statements[:1]
    balances = {balance for each in moving for step in _steps(each) for balance in (step.before, step.after)}
    return [each for each in statements if each.opening not in balances]
