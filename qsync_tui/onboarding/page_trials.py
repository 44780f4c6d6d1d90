"""Finding, by asking, how a listing is paged. With pages of two rows, the same three requests tell it all:

0      1      2
a b    c d    e f     pages, from 0
a b    a b    c d     pages, from 1 (0 may also be refused)
a b    b c    c d     an offset
"""

from collections.abc import Iterator
from typing import Any

from qsync_tui.config import templates
from qsync_tui.config.document import Location
from qsync_tui.connectors.http.next_page_signs import is_yes, onward
from qsync_tui.connectors.reply_claims import beside
from qsync_tui.connectors.source import Paging, Position
from qsync_tui.onboarding.parameters import LEFT_OUT, paging_role
from qsync_tui.onboarding.reads import name_at, scalars
from qsync_tui.onboarding.trials import Reply, Sample, Trial

_SMALL_PAGE = 2
_USUAL_SIZE = 100
_USUAL_NUMBERED = {"page": "PAGE", "offset": "OFFSET", "skip": "OFFSET"}
_USUAL_CURSORS = ("cursor", "page_token", "pageToken", "after")


async def with_paging(trial: Trial, sample: Sample) -> Trial:
    small = await _small_page(trial, sample)
    if not trial.listing.names_pages:
        trial = await _with_a_way_on(trial, sample, small)
    if trial.listing.paging is not Paging.CURSOR:
        trial = await _with_numbering(trial, sample, small)
    return await _with_size(trial, sample)


async def with_claims(trial: Trial, sample: Sample) -> Trial:
    """The total, where a smaller page leaves it as it is. One that shrinks counts only its own page."""
    response, reply = trial.strategy.response, sample.reply
    small = await _small_page(trial, sample)
    path = reply.likely["total"]
    is_total = path and small.body.text(path) == reply.body.text(path)
    if is_total and reply.total == len(small.rows) and "total" not in str(path).lower():
        is_total = False  # nothing tells it from a count of the page
    found = {"total": path if is_total else None, "has_more": small.likely.get("has_more")}
    lacking = {name: each for name, each in found.items() if each and not reply.body.text(getattr(response, name))}
    return trial.with_strategy(response=lacking) if lacking else trial


async def _small_page(trial: Trial, sample: Sample) -> Reply:
    """So that even a few rows make several pages. Some systems take no such size."""
    small = await trial.ask(sample.span, Position(_SMALL_PAGE)) if trial.listing.resizable else None
    return small if small and small.rows else sample.reply


def _size_of(trial: Trial, page: Reply) -> int:
    return _SMALL_PAGE if len(page.rows) <= _SMALL_PAGE else trial.strategy.paging.size


async def _with_a_way_on(trial: Trial, sample: Sample, first: Reply) -> Trial:
    """For a request with no page in it. A link needs no setting."""
    if onward(beside(first.body.envelope(first.path), first.path), first.body.headers).link:
        return trial
    cursor = first.body.get(first.likely.get("next"))
    for way in _ways_on(trial, first):
        second = await way.ask(sample.span, Position(_size_of(trial, first), 1, len(first.rows), cursor))
        if second and second.rows and second.rows[0] not in first.rows:
            sample.later_rows += second.rows
            return way
    return trial


def _ways_on(trial: Trial, first: Reply) -> Iterator[Trial]:
    if path := first.likely.get("next"):
        for location in _places_for_a_cursor(trial, path):
            yield trial.with_parameters({location: "{{NEXT}}"}, response={"next": path})
    if _may_have_more(trial, first):
        for name, role in (_echoed_pages(first) | _USUAL_NUMBERED).items():
            yield trial.with_parameters({_beside_size(trial, name): f"{{{{{role}}}}}"})


def _places_for_a_cursor(trial: Trial, path: str) -> list[Location]:
    """Where the pasted request had one; or else under the usual names, and the reply's own."""
    waiting = [at for at, text in scalars(trial.request) if text == LEFT_OUT and paging_role(name_at(at))]
    names = dict.fromkeys([*_USUAL_CURSORS, path.rpartition(".")[2]])
    return waiting or [_beside_size(trial, name) for name in names]


def _may_have_more(trial: Trial, page: Reply) -> bool:
    says_so = is_yes(page.body.text(page.likely.get("has_more")) or "")
    return says_so or (page.total or 0) > len(page.rows) or _is_full(trial, page)


def _echoed_pages(page: Reply) -> dict[str, str]:
    """A reply often repeats the parameters that it took, under their own names."""
    names = (name_at(at) for at, _ in scalars(page.body.envelope(page.path)))
    return {name: role for name in names if (role := paging_role(name)) in ("PAGE", "OFFSET")}


def _is_full(trial: Trial, page: Reply) -> bool:
    return trial.listing.resizable and page.total is None and len(page.rows) == _size_of(trial, page)


def _beside_size(trial: Trial, name: str) -> Location:
    request = trial.request
    part = next((part for part in ("json", "form") if isinstance(request[part], dict)), "query")
    size = _place_of(trial, "PAGE_SIZE")
    return (*size[:-1], name) if size else (part, name)


def _place_of(trial: Trial, variable: str) -> Location | None:
    return next((at for at, text in scalars(trial.request) if variable in templates.variables_in(text)), None)


async def _with_numbering(trial: Trial, sample: Sample, small: Reply) -> Trial:
    first = trial.listing.first
    pages = await _first_three_pages(trial, sample, _size_of(trial, small))
    # Rows that change places between requests would make any two pages look different.
    if first >= len(pages) or pages[first] != small.rows:
        return trial
    begins = 0 if pages[0] and pages[0] != pages[1] else 1
    trial = _with_role(trial, _role_shown(pages[begins], pages[begins + 1]))
    if trial.listing.first == begins or not pages[begins]:
        return trial
    return trial.with_strategy(paging={"first": begins})


async def _first_three_pages(trial: Trial, sample: Sample, size: int) -> list[list[Any]]:
    """The rows that come for the numbers 0, 1 and 2."""
    pages = []
    for number in range(3):
        steps = number - trial.listing.first
        reply = await trial.ask(sample.span, Position(size, steps, steps))
        pages.append(reply.rows if reply else [])
    return pages


def _with_role(trial: Trial, role: str | None) -> Trial:
    """A parameter that is named as a page may be an offset, and the other way round."""
    used = "PAGE" if trial.listing.paging is Paging.PAGE else "OFFSET"
    if role and role != used and (place := _place_of(trial, used)):
        return trial.with_parameters({place: dict(scalars(trial.request))[place].replace(used, role)})
    return trial


def _role_shown(this: list[Any], following: list[Any]) -> str | None:
    if len(this) < _SMALL_PAGE or not following or this == following:
        return None
    if following[: len(this) - 1] == this[1:]:
        return "OFFSET"
    return None if any(row in this for row in following) else "PAGE"


async def _with_size(trial: Trial, sample: Sample) -> Trial:
    """A browser asks for a screenful. Larger pages need fewer requests, and a system's own limit is kept to."""
    size = trial.strategy.paging.size
    larger = await trial.ask(sample.span, Position(max(size, _USUAL_SIZE))) if trial.listing.resizable else None
    if not (larger and larger.rows):
        return trial
    sample.later_rows += larger.rows
    served = len(larger.rows)
    is_cut = served < min(larger.total or 0, max(size, _USUAL_SIZE))
    if served != size and (is_cut or served == _USUAL_SIZE):
        return trial.with_strategy(paging={"size": served})
    return trial
