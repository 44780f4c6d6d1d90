"""`qsync diff` with no `--key`: the options that the rows themselves give, and the command that names them."""

from dataclasses import replace
from itertools import zip_longest

from msgspec.structs import replace as replace_fields

from qsync_tui.api.setup_calls import ColumnLists, ColumnPair, Inferred
from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.files.table import open_table
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.money_search import Amounts
from qsync_tui.inference.outline import Outline, outline_of, single_columns, unique_columns
from qsync_tui.inference.samples import Batches, Sample, sampled
from qsync_tui.inference.stray_money import stray_money
from qsync_tui.reconcile.diff import Diff, diff_files
from qsync_tui.reconcile.pipeline import Result
from qsync_tui.reconcile.terms import Fields
from qsync_tui.reconcile.verdict import verdict_of
from qsync_tui.wording.messages import Message, joined, shell_word
from qsync_tui.wording.sentences.suggestion_sentences import Guess


def diff_by_guess(given: Diff) -> tuple[Diff, Result]:
    """With all its options. One that is given takes the place of what would be inferred for it."""
    sample = sample_of(given)
    outline = outline_of(sample)
    if outline is None:
        raise UsageError(_no_key(given, sample))
    diff = _completed(given, outline)
    left_out = [_left_out(diff, index, columns) for index, columns in enumerate((sample.source, sample.target))]
    inferred = Inferred(
        key=[ColumnPair(*fields) for fields in diff.keys],
        amount=ColumnPair(diff.amount_name(0), diff.amount_name(1)) if diff.has_amount else None,
        currency=ColumnPair(*diff.currency) if diff.currency else None,
        compare=[ColumnPair(*fields) for fields in diff.compare],
        not_compared=ColumnLists(*left_out),
        command=command_for(diff),
    )
    notes = [
        Guess.not_compared(path.name, joined(names)) for path, names in zip(diff.paths, left_out, strict=True) if names
    ]
    result = diff_files(diff)
    summary = result.summary
    doubts = summary.doubts if given.has_amount else [*summary.doubts, *_doubts(diff, outline)]
    verdict = verdict_of(summary.groups, doubts)
    result.summary = replace_fields(
        summary, inferred=inferred, doubts=doubts, notes=[*summary.notes, *notes], verdict=verdict
    )
    return diff, result


def sample_of(diff: Diff) -> Sample:
    return sampled(_batches(diff, 0), _batches(diff, 1), at_once=True)


def _batches(diff: Diff, index: int) -> Batches:
    table = open_table(diff.paths[index], [], sheet=diff.sheets[index], encoding=diff.encodings[index])
    return Batches(table.rows, table.every_column)


def _no_key(diff: Diff, sample: Sample) -> Message:
    lines = []
    for path, columns in zip(diff.paths, (sample.source, sample.target), strict=True):
        if not (columns and len(columns[0].text)):
            return Guess.no_rows(path)
        unique = unique_columns(columns)
        lines.append(Guess.unique_in(path, joined(unique)) if unique else Guess.none_unique(path))
    return joined([Guess.no_key(), *lines], "\n  ")


def _completed(given: Diff, outline: Outline) -> Diff:
    assert outline.key
    diff = replace(given, keys=[link.names for link in outline.key.links])
    if outline.amount and not given.has_amount:
        diff = _with_amount(diff, outline.amount)
    if outline.currency and diff.has_amount and not given.currency:
        diff = replace(diff, currency=outline.currency.names)
    return diff if given.compare else _with_comparisons(diff, given, outline)


def _with_comparisons(diff: Diff, given: Diff, outline: Outline) -> Diff:
    """Of the columns that the operator's own options haven't taken."""
    links = [link.names for link in outline.compare]
    if given.has_amount:  # so the amount that was found may be other money
        links += [link.names for link in single_columns([outline.amount] if outline.amount else [])]
    free = [(ours, theirs) for ours, theirs in links if ours not in given.columns(0) and theirs not in given.columns(1)]
    return replace(diff, compare=free)


def _with_amount(diff: Diff, amounts: Amounts) -> Diff:
    def paired(ours: tuple[Column, ...], theirs: tuple[Column, ...]) -> list[Fields]:
        names = ([each.name for each in ours], [each.name for each in theirs])
        return list(zip_longest(*names, fillvalue=""))

    amount, *plus = paired(amounts.source.plus, amounts.target.plus)
    return replace(diff, amount=amount, plus=plus, minus=paired(amounts.source.minus, amounts.target.minus))


def _left_out(diff: Diff, index: int, columns: list[Column]) -> list[str]:
    return [column.name for column in columns if column.name not in diff.columns(index)]


def _doubts(diff: Diff, outline: Outline) -> list[Message]:
    """A guess never makes a pass where money was left out."""
    ours, theirs = (_left_out(diff, index, columns) for index, columns in enumerate(stray_money(outline)))
    if not (ours or theirs):
        return []
    return [Guess.money_unchecked(joined(ours or ["–"]), joined(theirs or ["–"]))]


def command_for(diff: Diff) -> str:
    options = [("--key", _either(fields)) for fields in diff.keys]
    for name, given in (("--amount", [diff.amount]), ("--plus", diff.plus), ("--minus", diff.minus)):
        options += [(name, _either(fields)) for fields in given if fields]
    options += [("--currency", _either(diff.currency))] if diff.currency else []
    options += [("--compare", _either(fields)) for fields in diff.compare]
    words = ["qsync", "diff", *map(str, diff.paths)]
    for name, value in (*options, *diff.other_options):
        words += [f"{name}={value}"] if value.startswith("-") else [name, value]
    return " ".join(map(shell_word, words))


def _either(fields: Fields) -> str:
    return fields[0] if fields[0] == fields[1] and "=" not in fields[0] else "=".join(fields)
