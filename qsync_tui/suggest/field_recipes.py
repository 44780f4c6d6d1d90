"""The computed fields that a suggestion needs, as an operator would write them. No row's text becomes code."""

import keyword
from collections.abc import Sequence
from typing import Any, NamedTuple

from qsync_tui.api.kinds import Role
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.editor import unused_name
from qsync_tui.inference.agreement import Link
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.formulas import Formula, Signs, is_plain_text
from qsync_tui.inference.money_search import Sum
from qsync_tui.suggest.staged_rows import StagedRows
from qsync_tui.suggest.workbench import Changes, Workbench
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.suggestion_sentences import Evidence

_RESERVED = {*keyword.kwlist, "true", "false", "none", "ROW"}


class Field(NamedTuple):
    name: Any  # for the setting that uses it
    changes: Changes  # that define it


def reference(rows: StagedRows, name: str) -> str:
    steps = rows.steps_to(name)
    if all(step.isidentifier() and step not in _RESERVED for step in steps):
        return name
    if not is_plain_text(name):
        raise UsageError(Evidence.odd_name(name))
    return "ROW" + "".join(f"['{step}']" for step in steps)


def computed(bench: Workbench, role: Role, wanted: str, expression: str, inputs: Sequence[str]) -> Field:
    """A field that the strategy has already, with this very template, is used again."""
    rows, template = bench.rows[role], f"{{{{ {expression} }}}}"
    fields = bench.saved(role).fields | bench.planned(role).get("fields", {})
    rows.inputs[template] = list(dict.fromkeys(inputs))
    if same := [name for name, text in fields.items() if text == template]:
        return Field(same[0], {})
    name = unused_name(wanted, [*fields, *rows.flat(rows.live.head(100)).columns])
    return Field(name, bench.of_strategy(role, fields={name: template}))


def amount_setting(bench: Workbench, role: Role, formula: Formula) -> Field:
    total = formula.sum.reversed if formula.is_negated else formula.sum
    if formula.divisor == 1 and not formula.signs:
        return Field(_as_columns(total), {})
    rows = bench.rows[role]
    expression = _added_up(rows, total.plus, total.minus)
    if formula.divisor != 1:
        expression += f" / {formula.divisor}"
    if not formula.signs:
        return computed(bench, role, "scaled", expression, total.names)
    expression += f" * (-1 if {_is_negative(rows, formula.signs)} else 1)"
    return computed(bench, role, "signed", expression, [*total.names, formula.signs.column.name])


def _as_columns(total: Sum) -> Any:
    if len(total.plus) == 1 and not total.minus:
        return total.plus[0].name
    return {way: names_of(columns) for way, columns in (("plus", total.plus), ("minus", total.minus)) if columns}


def _is_negative(rows: StagedRows, signs: Signs) -> str:
    value = reference(rows, signs.column.name)
    if signs.column.is_whole:
        value += "|string"
    if not signs.column.text.equals(signs.column.as_sent):
        value += "|trim"
    return f"{value} == '{signs.negative[0]}'" if len(signs.negative) == 1 else f"{value} in {signs.negative}"


def names_of(columns: Sequence[Column]) -> str | list[str]:
    """As a setting takes one field or several."""
    names = [column.name for column in columns]
    return names[0] if len(names) == 1 else names


def _added_up(rows: StagedRows, plus: Sequence[Column], minus: Sequence[Column]) -> str:
    if len(plus) == 1 and not minus:
        return f"{reference(rows, plus[0].name)}|decimal"
    terms = [f"+ ({reference(rows, each.name)} or 0)|decimal" for each in plus]
    terms += [f"- ({reference(rows, each.name)} or 0)|decimal" for each in minus]
    return f"({' '.join(terms).removeprefix('+ ')})"


def shown(links: list[Link]) -> Message:
    """As `qsync diff` takes them: `门店=store`, or one name where both sides have it."""
    return joined("=".join(dict.fromkeys(link.names)) for link in links)
