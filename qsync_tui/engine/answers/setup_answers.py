"""Suggesting a reconciliation's settings, and saving them."""

import asyncio

from msgspec.structs import replace

from qsync_tui.api import setup_calls as api
from qsync_tui.api.kinds import Action, Entry
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.errors import suggest as did_you_mean
from qsync_tui.config.editor import change_config
from qsync_tui.config.model import Config, Subject
from qsync_tui.connectors.registry import read_config
from qsync_tui.context import Context
from qsync_tui.engine.calls import answers
from qsync_tui.engine.core import Engine
from qsync_tui.reconcile.stored import rereads
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.suggestion_sentences import Evidence


@answers
async def suggest(engine: Engine, context: Context, request: api.Suggest) -> api.Proposal:
    # These are slow to load, and seldom needed.
    from qsync_tui.suggest.proposal import propose
    from qsync_tui.suggest.workbench import as_plain_values

    strategies = _strategies(context.config, request)
    if strange := [each for each in request.without if each not in api.SUGGESTED]:
        raise UsageError(General.labelled(f"--without {strange[0]}", did_you_mean(strange[0], api.SUGGESTED)))

    async def work() -> api.Proposal:
        await rereads.rerun_queries(context, context.config.with_inputs(*strategies))
        proposal = await asyncio.to_thread(propose, context, request.name, strategies, request.without)
        is_to_write = request.write and bool(proposal.settings)
        if is_to_write and request.shown not in (None, proposal.id):
            raise UsageError(Evidence.changed())
        if is_to_write:
            await asyncio.to_thread(_save, engine, context, proposal)
        return replace(proposal, settings=as_plain_values(proposal.settings), written=is_to_write)

    subject = Subject(Entry.RECONCILIATION, request.name)
    return await engine.jobs.run(context, Running.job(Action.SUGGEST, request.name), [subject], work())


def _strategies(config: Config, request: api.Suggest) -> tuple[str, str]:
    if request.strategies is None:
        pair = config.reconciliation(request.name)
        return pair.source.strategy, pair.target.strategy
    for name in request.strategies:
        config.strategy(name)
    if request.name in config.settings.reconciliations:
        raise UsageError(Evidence.name_taken(request.name))
    if request.strategies[0] == request.strategies[1]:
        raise UsageError(Evidence.same_strategy())
    return request.strategies


def _save(engine: Engine, context: Context, proposal: api.Proposal) -> None:
    with context.turns.editing:  # two operators' edits of one file must not cross
        read_config(context.config.path, proposal.settings)
        change_config(context.config.path, proposal.settings)
        engine.reload()
    with context.database.write() as cursor:
        settings = joined(dict.fromkeys(each.setting for each in proposal.suggestions))
        context.audit(cursor, Action.SUGGEST, General.labelled(proposal.name, settings))
