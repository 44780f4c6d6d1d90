"""The views `staged.<strategy>`, and the files that are exported from them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from msgspec import Struct

from qsync_tui.basics import limits
from qsync_tui.basics.digests import digest
from qsync_tui.basics.sheets import write_rows
from qsync_tui.basics.text_files import replacing
from qsync_tui.config.settings import Strategy
from qsync_tui.context import Context
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.state import load_state, save_state, staging_of
from qsync_tui.store import adhoc
from qsync_tui.store.cursor import Cursor


class _Names(Struct):
    names: list[str]
    staging: str
    through: int
    doubled: list[str]


def define_views(context: Context, names: Iterable[str], query: str | None = None) -> None:
    """Gives each view a column for every field that its rows have had. Only new rows are looked at."""
    for name in names:
        bring_up_to_date(context, name)
        _define_view(context, name, query)


def _define_view(context: Context, name: str, query: str | None) -> None:
    strategy, staging = context.config.strategy(name), staging_of(context.config, name)
    with context.database.read() as cursor:
        known = cursor.row(_Names, "staged.names", strategy=name) or _Names([], staging, 0, [])
        last = cursor.number("records.last_change", strategy=name)
        if known.names and (known.through, known.staging) == (last, staging):
            return
        # Rows that had a name twice may have been corrected since, so then all are looked at again.
        lists = _lists_of_names(cursor, name, through=0 if known.doubled else known.through)
        found = list(dict.fromkeys([*known.names, *_in_order(lists)]))[: limits.STAGED_COLUMNS]
        # A strategy with no rows yet, such as the refunds of a new shop, has whatever the query asks of it.
        assumed = adhoc.columns_named(cursor, query) if query and not found else []
    variables = [each for group in strategy.for_each for each in group]
    fields = _fields_of(strategy, [*variables, *found], assumed)
    columns = _column_names(fields, strategy.fields)
    values = {"strategy": name, "staging": staging, "through": last, "seen": found, "names": fields, "columns": columns}
    doubled = _doubled(lists, dict(zip(fields, columns, strict=True)), strategy.fields)
    with context.database.write() as cursor:
        cursor.run("staged.define", **values, added=[*variables, *strategy.fields], doubled=doubled)


def _fields_of(strategy: Strategy, seen: list[str], assumed: list[str]) -> list[str]:
    """In the order of the view's columns. It must have at least one."""
    named = [each for each in (*strategy.key, strategy.time) if each and "." not in each]
    fields = list(dict.fromkeys([*seen, *strategy.fields, *named, *assumed]))
    return fields[: limits.STAGED_COLUMNS] or ["value"]


def _lists_of_names(cursor: Cursor, name: str, through: int) -> list[list[str]]:
    values = {"strategy": name, "through": through}
    return cursor.column(
        list[str], "staged.new_names", **values, opens_rows=cursor.number("staged.has_unnamed", **values)
    )


def _in_order(lists: list[list[str]]) -> list[str]:
    """Each name by the earliest place that it has in any row."""
    return [name for _, name in sorted({placed for names in lists for placed in enumerate(names)})]


def _doubled(lists: list[list[str]], columns: Mapping[str, str], staged: Mapping[str, str]) -> list[str]:
    """The names that some row has twice, in one case or another."""
    twice = {name for names in lists for name, count in Counter(names).items() if count > 1}
    own = {name.casefold() for name in staged}
    doubled = [*sorted(twice), *(name for name, path in staged.items() if path in twice)]
    doubled += [name for name, column in columns.items() if name != column and name.casefold() not in own]
    return list(filter(None, doubled))


def _column_names(fields: list[str], staged: Iterable[str]) -> list[str]:
    """SQL takes `Amount` and `amount` for one name. It goes to a staged name, or else to the first."""
    owners = {name.casefold(): name for name in reversed([*staged, *fields])}
    return [
        name if name and owners[name.casefold()] == name else f"{name}_{place}" for place, name in enumerate(fields, 1)
    ]


def export_rows(context: Context, name: str) -> None:
    """Only what is complete goes out, and only when it has changed."""
    config, export = context.config, context.config.strategy(name).export
    if not export:
        return
    path = config.resolve(export)
    define_views(context, [name])
    with context.database.read() as cursor:
        states = [load_state(cursor, config, each) for each in config.with_inputs(name)]
        fact = "export=" + digest(export, cursor.number("records.last_change", strategy=name), states[-1].staging)
        if any(state.coverage.open_gaps for state in states) or (fact in states[-1].learned and path.exists()):
            return
        with replacing(path, folders=True) as scratch:
            write_rows(cursor.lazy("staged.export", strategy=name), scratch, path.suffix.lower())
    with context.database.write() as cursor:
        state = load_state(cursor, config, name)
        learned = frozenset(each for each in state.learned if not each.startswith("export=")) | {fact}
        save_state(cursor, config, name, replace(state, learned=learned))
