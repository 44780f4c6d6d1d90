"""What the store knows against a pass, beside what the rows themselves say.

Every staged row may match, and the verdict still be inconclusive:

    the store knows                               the doubt is settled by
    the target has a gap on 12 May                rerunning that window
    the export was saved again since it was read  a reread
    no row has the field of `deleted_when`        mending the setting, or the operator's word
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from qsync_tui.api.kinds import GAP_CAUSES, DoubtCode, DoubtKind, Role, Status
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.model import Config
from qsync_tui.connectors.files.saving import saved_as
from qsync_tui.grammars.cells import Cell
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import iso, show_span, show_time
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.pull.stage.row_reader import allowed
from qsync_tui.pull.state import inputs_digest, load_state, shorter_inputs
from qsync_tui.reconcile.flags import is_another_spelling
from qsync_tui.reconcile.pipeline import Result
from qsync_tui.reconcile.stored.half_sent import lacking_lines
from qsync_tui.reconcile.stored.sides import Size
from qsync_tui.reconcile.verdict import Doubt
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.outbox import Last
from qsync_tui.wording.messages import Message, joined, shell_word
from qsync_tui.wording.sentences.finding_sentences import Doubts, Way
from qsync_tui.wording.sentences.pull_sentences import Gap

_MOST_GAPS = 5


def against_a_pass(
    cursor: Cursor, config: Config, result: Result, coverages: Sequence[Coverage], unfinished: Sequence[Last]
) -> list[Doubt]:
    """The store's doubts, and then the judge's own. `unfinished` are the deliveries that haven't been seen whole."""
    name = result.summary.name
    reach = result.terms.reach
    sides = [side.name for side in result.terms.sides]
    found: list[Doubt] = []
    for side, coverage, needed in zip(sides, coverages, (reach.vouched, reach.target_needed), strict=True):
        found += _of_coverage(cursor, config, side, coverage, needed)
        found += _of_inputs(cursor, config, side, needed)
    if reach.vouched.empty and not found:
        found.append(Doubt(Doubts.no_common_time(name)))
    for strategy in config.with_inputs(*sides):
        found += _of_export(cursor, config, strategy, name)
        found += _of_rows(cursor, config, strategy, name, is_input=strategy not in sides)
        found += _of_flags(cursor, config, strategy)
        found += _names_twice(cursor, config, strategy)
    found += _absent(result)
    found += _half_delivered(cursor, config, name, unfinished)
    found += result.doubts
    if not found and any(group.cause in GAP_CAUSES for group in result.summary.groups):
        found.append(Doubt(Doubts.gap_may_hide(name), kind=DoubtKind.GAP))
    return found


def _half_delivered(cursor: Cursor, config: Config, name: str, unfinished: Sequence[Last]) -> Iterator[Doubt]:
    if halves := len(lacking_lines(cursor, config, name, unfinished)):
        yield Doubt(Doubts.half_delivered(halves, next(iter(config.deliveries_of(name)), "NAME")))


def _of_coverage(cursor: Cursor, config: Config, name: str, coverage: Coverage, needed: Span) -> Iterator[Doubt]:
    if not coverage.stretches:
        yield Doubt(Doubts.never_pulled(name), kind=DoubtKind.NEVER_PULLED)
        return
    short = [stretch for stretch in coverage.over(needed) if stretch.status not in (Status.COMPLETE, Status.ACCEPTED)]
    saved = load_state(cursor, config, name).saved
    for gap in short[:_MOST_GAPS]:
        if saved and gap.status is Status.UNREAD and gap.start >= coverage.frontier:
            yield Doubt(Doubts.saved_early(config.strategy(name).file, show_time(saved.at, config.zone), name))
        else:
            way_on = way_past_gap(config, name, gap)
            said = Doubts.gap(name, show_span(gap.span, config.zone), gap.reason or Gap.not_over(), way_on)
            yield Doubt(said, kind=DoubtKind.GAP)
    if len(short) > _MOST_GAPS:
        yield Doubt(Doubts.more_gaps(name, len(short) - _MOST_GAPS), kind=DoubtKind.GAP)


def way_past_gap(config: Config, name: str, gap: Stretch) -> Message:
    if gap.status is Status.EXPIRED:
        return Way.accept_gaps(name)
    if gap.facts and config.strategy(name).file:
        return Way.export_again(name)
    names = " ".join(map(shell_word, config.with_inputs(name)))
    if gap.status is Status.OPEN or config.inputs_of(name):
        return Way.pull(names)
    return Way.rerun(names, iso(gap.start, config.zone), iso(gap.end, config.zone))


def _of_inputs(cursor: Cursor, config: Config, name: str, needed: Span) -> Iterator[Doubt]:
    """An input may have had no rows then, as when a channel opened later, or may simply not have been read."""
    for each, lacked in dict.fromkeys(shorter_inputs(cursor, config, name, needed)):
        edge, said = (lacked.start, Doubts.input_ends) if lacked.start else (lacked.end, Doubts.input_starts)
        yield Doubt(said(name, each, show_time(edge, config.zone)), DoubtCode.SHORTER_INPUT, f"{each} {lacked}")


def _of_export(cursor: Cursor, config: Config, name: str, reconciliation: str) -> Iterator[Doubt]:
    file = config.strategy(name).file
    state = load_state(cursor, config, name)
    if not (file and state.coverage.stretches):
        return
    try:
        if not state.saved or saved_as(config.resolve(file), state.saved).digest != state.saved.digest:
            yield Doubt(Doubts.export_changed(file, reconciliation), reread=name)
    except UsageError as error:
        yield Doubt(Doubts.export_unreadable(error.said, reconciliation))


def _of_rows(cursor: Cursor, config: Config, name: str, reconciliation: str, *, is_input: bool) -> Iterator[Doubt]:
    """The judge counts a side's own absent rows, but sees those of a query's inputs only through the query."""
    state = load_state(cursor, config, name)
    if state.coverage.stretches and state.inputs != inputs_digest(cursor, config, name):
        yield Doubt(Doubts.inputs_changed(name, joined(config.inputs_of(name)), reconciliation), reread=name)
    if config.strategy(name).window:
        size = cursor.one(Size, "sides.size", strategy=name)
        if unsettled := size.contested + (size.absent if is_input else 0):
            yield Doubt(Doubts.absent(unsettled, name, reconciliation), reread=name)


def _absent(result: Result) -> Iterator[Doubt]:
    for tally in result.tallies:
        partners = result.strays.filter("absent", is_source=tally.side.role is Role.SOURCE)
        if rows := tally.absent + len(partners):
            yield Doubt(Doubts.absent(rows, tally.side.name, result.summary.name), reread=tally.side.name)


def _of_flags(cursor: Cursor, config: Config, name: str) -> Iterator[Doubt]:
    for field, values in config.strategy(name).deleted_when.items():
        seen = cursor.frame("values.distinct", strategy=name, cell=config.cells[name].index(Cell(field))).to_series()
        if len(seen) and not seen.count():
            yield Doubt(Doubts.flag_unseen(name, field), DoubtCode.FIELD_UNSEEN, f"{name} {field}")
        others = sorted(set(seen.drop_nulls()) - set(allowed(values)))
        for value, other in product(allowed(values), others):
            if is_another_spelling(value, other):
                facts = str((name, field, value, other))
                yield Doubt(Doubts.flag_spelling(name, field, value, other), DoubtCode.DELETED_WHEN_SPELLING, facts)


def _names_twice(cursor: Cursor, config: Config, name: str) -> Iterator[Doubt]:
    """A query takes one of two values that have the same name, in whichever case, and nothing shows which is meant."""
    strategy = config.strategy(name)
    if not strategy.reads_staged:
        return
    used = " ".join([strategy.query or "", *strategy.key, *(cell.field for cell in config.cells[name])]).casefold()
    for each in config.inputs_of(name):
        for field in cursor.column(str, "staged.doubled", strategy=each):
            if re.search(rf"(?<!\w){re.escape(field.casefold())}(?!\w)", used):
                yield Doubt(Doubts.name_twice(each, field, name), DoubtCode.NAME_TWICE, f"{each} {field}")
