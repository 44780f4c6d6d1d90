"""Asking a system for one key, right now."""

from functools import partial

from qsync_tui import exact
from qsync_tui.config import templates
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import CallFailed, Fault, build_call
from qsync_tui.pull.context import Context
from qsync_tui.pull.listing import row_texts
from qsync_tui.pull.rows import Row, Stager, key_of


async def look_up(context: Context, name: str, key: str) -> list[Row]:
    """The rows that have `key` as their own key or their reconciliation key. Nothing is staged."""
    config = context.config
    strategy = config.strategy(name)
    assert strategy.lookup and strategy.connection
    response = strategy.lookup.response or strategy.response
    session = context.session(strategy.connection, strategy.lookup.request)
    stager = Stager(strategy, config.zone_of(name))
    keys = [strategy.key, *(side.key for side in config.sides_of(name))]

    def parse(body: Body, part: int) -> list[Row]:
        one = body.raw(response.rows)
        if one is not None and bytes(one).startswith(b"{"):
            return stager.rows(b"[%b]" % bytes(one), [one], 0, part)
        return stager.rows(*row_texts(body, response), 0, part) if one is not None else []

    def has_key(row: Row) -> bool:  # a server that doesn't know the parameter lists everything
        document = stager.document(exact.loads(bytes(row.raw)), strategy.parts[row.part])
        return any(key_of([exact.dig(document, path) for path in paths]) == key for paths in keys)

    found: list[Row] = []
    for part, variables in enumerate(strategy.parts):
        first_page = {"PAGE": 1 if strategy.paging.first is None else strategy.paging.first, "OFFSET": 0, "NEXT": None}
        values = {"KEY": key, "PAGE_SIZE": strategy.paging.size, "CURRENT_TIME": templates.Moment(context.clock.now())}
        try:
            call = build_call(strategy.lookup.request, session.variables | variables | first_page | values)
            found += filter(has_key, await session.call(call, partial(parse, part=part)))
        except templates.RenderError as error:
            raise CallFailed(Fault.REFUSED, session.mask(str(error))) from None
        except CallFailed as failure:
            if failure.status != 404:
                raise
    return found
