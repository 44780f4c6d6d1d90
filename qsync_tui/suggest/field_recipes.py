"""The computed fields that a suggestion needs, as an operator would write them. No row's text becomes code."""

import keyword
from collections.abc import Sequence
from typing import Any, NamedTuple

from qsync_tui.api.kinds import Role
from qsync_tui.basics.errors import UsageError
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.formulas import Formula, is_plain_text
from qsync_tui.suggest.workbench import Changes, Workbench
from qsync_tui.wording.sentences.suggestion_sentences import Evidence

_RESERVED = {*keyword.kwlist, "true", "false", "none", "ROW"}


class Field(NamedTuple):
    name: Any  # for the setting that uses it
    changes: Changes  # that define it


def reference(name: str) -> str:
    if all(step.isidentifier() and step not in _RESERVED for step in name.split(".")):
        return name
    if not is_plain_text(name):
        raise UsageError(Evidence.odd_name(name))
    return f"ROW['{name}']"


def computed(bench: Workbench, role: Role, wanted: str, expression: str, inputs: Sequence[str]) -> Field:
    """A field that the strategy has already, with this very template, is used again."""
    rows, template = bench.rows[role], f"{{{{ {expression} }}}}"
    planned = bench.current.changes.get("strategies", {}).get(rows.strategy, {}).get("fields", {})
    fields = bench.saved(role).fields | planned
    rows.inputs[template] = list(dict.fromkeys(inputs))
    if same := [name for name, text in fields.items() if text == template]:
        return Field(same[0], {})
    name = bench.unused_name(wanted, [*fields, *rows.flat(rows.live.head(100)).columns])
    return Field(name, bench.of_strategy(role, fields={name: template}))


def amount_setting(bench: Workbench, role: Role, formula: Formula, places: int | None = None) -> Field:
    """`places` rounds it."""
    total = formula.sum.reversed if formula.is_negated else formula.sum
    if formula.divisor == 1 and not formula.signs and places is None:
        parts = {"plus": _names(total.plus), "minus": _names(total.minus)}
        is_one_field = not total.minus and len(total.plus) == 1
        return Field(parts["plus"] if is_one_field else {way: names for way, names in parts.items() if names}, {})
    expression = _added_up(total.plus, total.minus)
    inputs = [column.name for column in total.columns]
    if formula.divisor != 1:
        expression += f" / {formula.divisor}"
    if signs := formula.signs:
        column = reference(signs.column.name) + ("|string" if signs.column.is_whole else "")
        column += "" if signs.column.text.equals(signs.column.as_sent) else "|trim"
        test = f"== '{signs.negative[0]}'" if len(signs.negative) == 1 else f"in {signs.negative}"
        expression += f" * (-1 if {column} {test} else 1)"
        inputs.append(signs.column.name)
    if places is not None:
        expression = f"({expression})|round({places})"
        return computed(bench, role, "rounded", expression, inputs)
    return computed(bench, role, "signed" if formula.signs else "scaled", expression, inputs)


def _names(columns: Sequence[Column]) -> str | list[str]:
    names = [column.name for column in columns]
    return names[0] if len(names) == 1 else names


def _added_up(plus: Sequence[Column], minus: Sequence[Column]) -> str:
    if len(plus) == 1 and not minus:
        return f"{reference(plus[0].name)}|decimal"
    terms = [f"+ ({reference(each.name)} or 0)|decimal" for each in plus]
    terms += [f"- ({reference(each.name)} or 0)|decimal" for each in minus]
    return f"({' '.join(terms).removeprefix('+ ')})"
