"""What the store knows against a pass, beside what the rows themselves say."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

from qsync_tui.api.kinds import DoubtCode, Status
from qsync_tui.cells import Cell
from qsync_tui.config.model import Config
from qsync_tui.connectors.files.listing import saved_as
from qsync_tui.display.sentences.findings import Doubts
from qsync_tui.display.sentences.pulling import Gap
from qsync_tui.errors import UsageError
from qsync_tui.messages import joined
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.stage.rows import allowed
from qsync_tui.pull.state import inputs_digest, load_state
from qsync_tui.reconcile.stored.sides import Size
from qsync_tui.reconcile.verdict import Doubt
from qsync_tui.spans import Span
from qsync_tui.store.cursor import Cursor
from qsync_tui.times import show_span, show_time

_MOST_GAPS = 5
_FLAGS = {
    word: flag for flag, words in (("yes", "true 1 y yes t 是"), ("no", "false 0 n no f 否")) for word in words.split()
}
_NEGATION = re.compile(r"^(un|in|dis|non|not|re)|[未不非无反]")


def of_coverage(cursor: Cursor, config: Config, name: str, coverage: Coverage, needed: Span) -> Iterator[Doubt]:
    if not coverage.stretches:
        yield Doubt(Doubts.never_pulled(name))
        return
    short = [stretch for stretch in coverage.over(needed) if stretch.status not in (Status.COMPLETE, Status.ACCEPTED)]
    saved = load_state(cursor, config, name).saved
    for gap in short[:_MOST_GAPS]:
        if saved and gap.status is Status.UNREAD and gap.start >= coverage.frontier:
            yield Doubt(Doubts.saved_early(config.strategy(name).file, show_time(saved.at, config.zone)))
        else:
            yield Doubt(Doubts.gap(name, show_span(gap.span, config.zone), gap.reason or Gap.not_over()))
    if len(short) > _MOST_GAPS:
        yield Doubt(Doubts.more_gaps(name, len(short) - _MOST_GAPS))


def of_strategy(cursor: Cursor, config: Config, name: str) -> Iterator[Doubt]:
    strategy, state = config.strategy(name), load_state(cursor, config, name)
    if strategy.file and state.coverage.stretches:
        try:
            if not state.saved or saved_as(config.resolve(strategy.file), state.saved).digest != state.saved.digest:
                yield Doubt(Doubts.export_changed(strategy.file))
        except UsageError as error:
            yield Doubt(error.said)
    if state.coverage.stretches and state.inputs != inputs_digest(cursor, config, name):
        yield Doubt(Doubts.inputs_changed(name, joined(config.inputs_of(name))))
    if strategy.window and (contested := cursor.one(Size, "sides.size", strategy=name).contested):
        yield Doubt(Doubts.absent(contested, name))
    for field, values in strategy.deleted_when.items():
        seen = cursor.frame("values.distinct", strategy=name, cell=config.cells[name].index(Cell(field))).to_series()
        if len(seen) and not seen.count():
            yield Doubt(Doubts.flag_unseen(name, field), DoubtCode.FIELD_UNSEEN, f"{name} {field}")
        others = sorted(set(seen.drop_nulls()) - set(allowed(values)))
        for value in set(allowed(values)) - set(seen):
            for other in (each for each in others if is_another_spelling(value, each)):
                yield Doubt(
                    Doubts.flag_spelling(name, field, value, other),
                    DoubtCode.DELETED_WHEN_SPELLING,
                    repr((name, field, value, other)),
                )


def is_another_spelling(value: str, other: str) -> bool:
    """`void` and `voided` are; `valid` and `invalid` are not."""
    if shared := re.match(r"(.*[^\W\d][\s_.-]).*\0\1", f"{value}\0{other}"):  # as in STATUS_VOID and STATUS_PAID
        value, other = value.removeprefix(shared[1]), other.removeprefix(shared[1])
    first, second = (
        re.sub(r"[\s_-]|^0+(?=\d)|\.0+$", "", unicodedata.normalize("NFKC", each).casefold()) for each in (value, other)
    )
    if value.startswith("-") != other.startswith("-") or not (first and second):
        return False
    if _FLAGS.get(first, first) == _FLAGS.get(second, second):
        return True
    opposed = _NEGATION.findall(first) != _NEGATION.findall(second)
    shortened = (first.startswith(second) or second.startswith(first)) and min(len(first), len(second)) >= 3
    alike = shortened or SequenceMatcher(None, first, second).ratio() >= 0.8
    return alike and not (opposed or re.search(r"\d", first + second))
