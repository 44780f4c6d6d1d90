"""For a probe: what a preset takes for granted, tried against the server in a few small requests."""

from collections.abc import Iterable, Iterator
from typing import Any

from qsync_tui.api.kinds import Role
from qsync_tui.api.pull_calls import Probed
from qsync_tui.config import templates
from qsync_tui.config.model import Config
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.dialect import Assumed
from qsync_tui.connectors.http.api_listing import ApiListing
from qsync_tui.connectors.source import Paging, Position
from qsync_tui.grammars.field_paths import ABSENT, dig, first_names
from qsync_tui.grammars.spans import Span
from qsync_tui.pull.read.pages import Reader
from qsync_tui.pull.read.served_rows import Rows
from qsync_tui.pull.stage.row_reader import names_on
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.vendor_sentences import Preset

_SMALL_PAGE = 2


def _assumed(reader: Reader) -> Assumed:
    preset = reader.reading.stager.strategy.preset
    known = reader.listing.session.dialect.assumed if isinstance(reader.listing, ApiListing) else {}
    return known.get(preset or "", Assumed())


def caveats(reader: Reader) -> list[Message]:
    return [caveat() for caveat in _assumed(reader).caveats]


def unseen_fields(config: Config, name: str, report: Probed) -> Iterator[Message]:
    """Only a note, since one page may lack a field that other rows have."""
    strategy = config.strategy(name)
    for path in _unseen_paths(config, name, report) if report.fields else ():
        named_by = [setting for setting, fields in _uses(config, name) if path in map(strategy.path_of, fields)]
        yield Preset.unseen_fields(path, joined(named_by or [config.path.name]))


def _unseen_paths(config: Config, name: str, report: Probed) -> list[str]:
    strategy = config.strategy(name)
    known = {*names_on(report.fields), *strategy.parts[0]}
    paths = {strategy.path_of(cell.field) for cell in config.cells[name]}
    return sorted(path for path in paths if not templates.is_template(path) and known.isdisjoint(first_names(path)))


def _uses(config: Config, name: str) -> Iterator[tuple[str, Iterable[str]]]:
    """The settings that name the strategy's fields, each with those fields."""
    strategy = config.strategy(name)
    yield f"strategies.{name}.deleted_when", strategy.deleted_when
    yield f"strategies.{name}.required", strategy.required
    yield f"strategies.{name}.mapped", strategy.mapped
    for title, pair in config.settings.reconciliations.items():
        for role, side in zip(Role, pair.sides, strict=True):
            if side.strategy != name:
                continue
            place = f"reconciliations.{title}"
            yield f"{place}.{role}.key", side.key
            yield f"{place}.{role}.amount", side.amount.fields if side.amount else ()
            yield f"{place}.{role}.where", side.where
            yield f"{place}.compare", [rule.of(role is Role.SOURCE) for rule in pair.compare]


async def contradicted(reader: Reader, asked: Span | None, documents: list[Any]) -> list[Message]:
    """`documents` are the rows of the first page."""
    if not (preset := reader.reading.stager.strategy.preset):
        return []
    found = _lacking_fields(_assumed(reader), documents)
    page, rows = await reader.page(asked, Position(reader.size))
    if 0 < len(rows) < min(page.total or 0, reader.size):
        found.append(Preset.size(str(reader.size), str(len(rows)), page.total))
    if len(rows) > _SMALL_PAGE and reader.listing.paging is not Paging.CURSOR and not await _pages_turn(reader, asked):
        found.append(Preset.pages_turn())
    return [Preset.contradicted(preset, each) for each in (*found, *await _other_listings(reader, asked, rows))]


def _lacking_fields(assumed: Assumed, documents: list[Any]) -> list[Message]:
    fields = filter(None, (assumed.number, *assumed.fields))
    return [Preset.field(each) for each in fields if all(dig(row, each, ABSENT) is ABSENT for row in documents)]


async def _pages_turn(reader: Reader, asked: Span | None) -> bool:
    page, first = await reader.page(asked, Position(_SMALL_PAGE))
    _, second = await reader.page(asked, Position(_SMALL_PAGE, 1, len(first)))
    holds_all = len(first) > _SMALL_PAGE and len(first) >= (page.total or 0)  # it takes no size so small
    return holds_all or bool(_keys(second) - _keys(first))


async def _other_listings(reader: Reader, asked: Span | None, rows: Rows) -> list[Message]:
    """The list of deletions, and the last part, such as an archive. An account may lack the right to either."""
    reading, strategy = reader.reading, reader.reading.stager.strategy
    others = [(strategy.parts[0], True)] if strategy.deletions else []
    others += [(strategy.parts[-1], False)] if len(strategy.parts) > 1 else []
    found = []
    for variables, deletions in others:
        other = Reader(reading, reading.source.listing(variables, deletions=deletions), variables)
        try:
            _, listed = await other.page(asked, Position(reader.size))
        except CallFailed as failure:
            found.append(Preset.also_answers(other.ledger.lines[-1].request, failure.said))
        else:
            if deletions and _keys(rows) and _keys(rows) <= _keys(listed):
                found.append(Preset.deletions())
    return found


def _keys(rows: Rows) -> set[str | None]:
    return set(rows.keys)
