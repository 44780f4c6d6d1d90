"""The views `staged.<strategy>`, and the files that are exported from them."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import Struct

from qsync_tui import limits
from qsync_tui.context import Context
from qsync_tui.files import replacing
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.state import digest, load_state, save_state, staging_of
from qsync_tui.sheets import write_rows


class _Names(Struct):
    names: list[str]
    staging: str
    through: int


def define_views(context: Context, names: Iterable[str]) -> None:
    """Gives each view a column for every field that its rows have had. Only new rows are looked at."""
    for name in names:
        bring_up_to_date(context, name)
        strategy, staging = context.config.strategy(name), staging_of(context.config, name)
        with context.database.read() as cursor:
            known, last = (
                cursor.row(_Names, "staged.names", strategy=name),
                cursor.number("records.last_change", strategy=name),
            )
            if known and (known.staging, known.through) == (staging, last):
                continue
            known = known if known and known.staging == staging else _Names([], staging, 0)
            found = cursor.column(
                str, "staged.new_names", strategy=name, through=known.through, most=limits.STAGED_COLUMNS
            )
        # The config's own names too, so that a query over a strategy with no rows yet can still be run.
        named = [*strategy.key, *strategy.fields, *filter(None, [strategy.time])]
        fields = list(dict.fromkeys([*known.names, *found, *(each for each in named if "." not in each)]))
        fields = fields[: limits.STAGED_COLUMNS] or ["value"]
        with context.database.write() as cursor:
            cursor.run(
                "staged.define", strategy=name, names=fields, columns=_distinct(fields), staging=staging, through=last
            )


def _distinct(names: list[str]) -> list[str]:
    """SQL takes `Amount` and `amount` for one name."""
    folded = [name.casefold() for name in names]
    return [
        name if name and folded.index(folded[index]) == index else f"{name}_{index + 1}"
        for index, name in enumerate(names)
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
