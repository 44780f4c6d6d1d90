"""`explain`: finds the keys that a text may mean, and tells the story of each."""

import asyncio

import polars as pl
from msgspec.structs import replace

from qsync_tui.api import story_calls as api
from qsync_tui.api.story_calls import KeyState
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Side
from qsync_tui.connectors.call import CallFailed
from qsync_tui.context import Context
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import show_span
from qsync_tui.pull.read.lookup import look_up
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.state import own_coverage
from qsync_tui.reconcile.stored.reconciliation_run import refresh
from qsync_tui.reconcile.stored.search import Hit, rows_called, search
from qsync_tui.reconcile.stored.stories import Outdated, story_of
from qsync_tui.reconcile.stored.trails import trail_of
from qsync_tui.wording.sentences.reconciliation_sentences import Check

_MOST_STORIES = 3


async def explain(context: Context, request: api.Explain) -> api.Explanation:
    if not request.text:
        raise UsageError(Check.needs_key())
    hits = await asyncio.to_thread(_hits, context, request)
    if not hits:
        return await _not_found(context, request)
    stories: dict[tuple[str, str], tuple[Hit, api.Story]] = {}
    for hit in _worth_telling(hits, request):
        story = await _story(context, hit, ask_systems=request.ask_systems)
        stories.setdefault((story.key, story.name), (hit, story))
    told = await _with_trail(context, [*stories.values()])
    matches = [api.Match(hit.key, hit.reconciliation or hit.strategy) for hit in hits]
    return api.Explanation(request.text, matches, told, [], [], told[0].trail if told else [])


async def _not_found(context: Context, request: api.Explain) -> api.Explanation:
    """Says how far each strategy has been read, and what the systems themselves have."""
    read = await asyncio.to_thread(_how_far, context)
    lookups = []
    if request.ask_systems and not request.field:
        lookups = await _lookups(context, request.text, [*context.config.settings.strategies])
    return api.Explanation(request.text, [], [], read, lookups, [])


def _worth_telling(hits: list[Hit], request: api.Explain) -> list[Hit]:
    """Those with the very key, or else all of a few. Many are only listed."""
    exact = [hit for hit in hits if hit.key == request.text and not request.field]
    if exact:
        return exact
    return hits if len(hits) <= _MOST_STORIES else []


async def _story(context: Context, hit: Hit, *, ask_systems: bool) -> api.Story:
    try:
        story = await asyncio.to_thread(story_of, context, hit, None, must_be_current=ask_systems)
    except Outdated:
        snapshot = await refresh(context, hit.reconciliation or "")
        story = await asyncio.to_thread(story_of, context, hit, snapshot, must_be_current=False)
    if not ask_systems:
        return story
    return replace(story, lookups=await _lookups(context, story.key, [side.strategy for side in story.sides]))


async def _with_trail(context: Context, stories: list[tuple[Hit, api.Story]]) -> list[api.Story]:
    """A story that is out of scope comes last, and the first has the trail."""
    stories = sorted(stories, key=lambda each: each[1].state is KeyState.OUT_OF_SCOPE)
    told = [story for _, story in stories]
    if not (stories and (name := stories[0][0].reconciliation)):
        return told

    def rows_of(side: Side) -> pl.Series:
        with context.database.read() as cursor:
            return pl.Series(
                [row.hash for row in rows_called(cursor, context.config, side, stories[0][0].key)], dtype=pl.UInt64
            )

    for side in context.config.reconciliation(name).sides:
        if len(hashes := await asyncio.to_thread(rows_of, side)):
            return [replace(told[0], trail=await trail_of(context, side.strategy, hashes)), *told[1:]]
    return told


def _hits(context: Context, request: api.Explain) -> list[Hit]:
    for name in context.config.settings.strategies:
        bring_up_to_date(context, name)
    with context.database.read() as cursor:
        hits = search(cursor, context.config, request.text, request.field)
    return _within(context.config, request.within, request.text, hits) if request.within else hits


def _within(config: Config, name: str, key: str, hits: list[Hit]) -> list[Hit]:
    """The hit of this very key in one reconciliation or strategy."""
    exact = [hit for hit in hits if hit.key == key]
    if name not in config.settings.reconciliations:
        return [hit for hit in exact if hit.strategy == name][:1]
    own = [hit for hit in exact if hit.reconciliation == name]
    # A key that only another row lists has no row of its own, and still has a story.
    return own[:1] or [Hit(key, name, "", 0)]


def _how_far(context: Context) -> list[api.Extent]:
    config = context.config
    with context.database.read() as cursor:
        coverages = {name: own_coverage(cursor, config, name) for name in config.settings.strategies}
    return [
        api.Extent(
            name,
            show_span(Span(it.origin, it.frontier), config.zone, "%Y-%m-%d") if it.stretches else None,
            [show_span(gap.span, config.zone) for gap in it.gaps],
        )
        for name, it in coverages.items()
    ]


async def _lookups(context: Context, key: str, strategies: list[str]) -> list[api.LookedUp]:
    """What each system that has a `lookup` says of the key right now."""
    answers = []
    for name in (each for each in strategies if context.config.strategy(each).lookup):
        try:
            answers.append(api.LookedUp(name, (await look_up(context.config, name, context.source(name), key)).rows))
        except (CallFailed, UsageError) as error:
            answers.append(api.LookedUp(name, [], error.said))
    return answers
