"""The views `staged.<strategy>`, and the files that are exported from them."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import Struct

from qsync_tui import limits
from qsync_tui.context import Context
from qsync_tui.digests import digest
from qsync_tui.files import replacing
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.state import load_state, save_state, staging_of
from qsync_tui.sheets import write_rows
from qsync_tui.store import adhoc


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
        known = cursor.row(_Names, "staged.names", strategy=name)
        last = cursor.number("records.last_change", strategy=name)
        if not known or known.staging != staging:
            known = _Names([], staging, 0, [])
        if known.names and known.through == last:
            return
        new = {"strategy": name, "through": known.through, "most": limits.STAGED_COLUMNS}
        found = [*known.names, *cursor.column(str, "staged.new_names", **new)]
        # Rows that had a name twice may have been corrected since, so then all are looked at again.
        twice = cursor.column(str, "staged.new_doubled", strategy=name, through=0 if known.doubled else known.through)
        # A strategy with no rows yet, such as the refunds of a new shop, has whatever the query asks of it.
        assumed = adhoc.columns_named(cursor, query) if query and not found else []
    named = (each for each in (*strategy.key, *strategy.fields, strategy.time) if each and "." not in each)
    fields = list(dict.fromkeys([*found, *named, *assumed]))[: limits.STAGED_COLUMNS] or ["value"]
    columns = _column_names(fields, strategy.fields)
    doubled = twice + [staged for staged, path in strategy.fields.items() if path in twice]
    own = {each.casefold() for each in strategy.fields}
    doubled += [
        each for each, column in zip(fields, columns, strict=True) if each != column and each.casefold() not in own
    ]
    with context.database.write() as cursor:
        values = {"strategy": name, "staging": staging, "through": last, "seen": fields if found else []}
        cursor.run("staged.define", names=fields, columns=columns, doubled=list(filter(None, doubled)), **values)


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
