"""A computed field for many rows at once.

A template runs once for each distinct input. Amounts are seldom alike, so arithmetic is taken apart:

    {{ amount|decimal * (-1 if way == '付' else 1) }}

    way == '付'         the language, once for each way
    amount|decimal, *   `arithmetic.py`, on the column

A row that this doesn't settle gets the whole template, and so its exact value or its reason for failing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import polars as pl
from jinja2 import nodes

from qsync_tui.config import arithmetic, templates
from qsync_tui.config.arithmetic import Numbers
from qsync_tui.config.template_language import RenderError, defined
from qsync_tui.grammars.field_columns import FieldColumn, for_each_distinct, repeated
from qsync_tui.grammars.field_paths import ABSENT

ROW = "ROW"
_OPERATORS = (nodes.Add, nodes.Sub, nodes.Mul, nodes.Div)
_GIVES_A_NUMBER = ("decimal", "round")


class Input(NamedTuple):
    """`amount`, `ROW['amount']`, or with no name, all of `ROW`."""

    name: str | None
    as_sent: bool = False


@lru_cache(maxsize=4096)
def inputs_of(node: nodes.Node) -> list[Input]:
    return list(dict.fromkeys(_inputs(node)))


def _inputs(node: nodes.Node) -> Iterator[Input]:
    if named := _as_input(node):
        yield named
    else:
        for child in node.iter_child_nodes():
            yield from _inputs(child)


def _as_input(node: nodes.Node) -> Input | None:
    match node:
        case nodes.Name(name=name):
            return Input(None, as_sent=True) if name == ROW else Input(name)
        case nodes.Getattr(node=nodes.Name(name="ROW"), attr=name):
            return Input(name, as_sent=True)
        case nodes.Getitem(node=nodes.Name(name="ROW"), arg=nodes.Const(value=str(name))):
            return Input(name, as_sent=True)
    return None


@dataclass(frozen=True)
class Computation:
    rows: int
    column_of: Callable[[Input], FieldColumn]
    surroundings: dict[str, Any]

    def of(self, text: str) -> FieldColumn:
        """What `templates.computed` gives for each row."""
        whole, inputs = partial(templates.computed, text), inputs_of(templates.parsed(text))
        expression = templates.lone_expression(text)
        if not (expression and _has_arithmetic(expression)):
            return self._for_each_distinct(inputs, whole)
        column = arithmetic.written(self._numbers(expression))
        left = column.text.is_null().arg_true()
        if left.is_empty():
            return column
        rest = Computation(len(left), lambda each: self.column_of(each).gather(left), self.surroundings)
        return column.replaced(left, rest._for_each_distinct(inputs, whole))

    def _for_each_distinct(self, inputs: list[Input], compute: Callable[[dict[str, Any]], Any]) -> FieldColumn:
        def of_row(values: dict[Input, Any]) -> Any:
            row: dict[str, Any] = {}
            variables = {ROW: row, **self.surroundings}
            for (name, as_sent), value in values.items():
                if name is None:
                    row.update(value)
                elif value is not ABSENT:
                    (row if as_sent else variables).setdefault(name, value)
            return compute(variables)

        return for_each_distinct({each: self.column_of(each) for each in inputs}, self.rows, of_row)

    def _numbers(self, node: nodes.Expr) -> Numbers:
        if self.rows > 1 and not inputs_of(node):
            constant = replace(self, rows=1)._numbers(node)
            return pl.DataFrame([each.new_from_index(0, self.rows) for each in constant])
        match node:
            case nodes.BinExpr() if isinstance(node, _OPERATORS):
                return arithmetic.OPERATIONS[node.operator](self._operand(node.left), self._operand(node.right))
            case nodes.Neg():
                return arithmetic.negated(self._numbers(node.node))
            case nodes.CondExpr(expr2=nodes.Expr() as otherwise):
                condition = self._values(_as_flag(node.test)).text == "1"
                return arithmetic.chosen(condition, self._numbers(node.expr1), self._numbers(otherwise))
            case nodes.Filter(node=nodes.Expr() as value, kwargs=[], dyn_args=None, dyn_kwargs=None):
                return self._filtered(node, value)
        return arithmetic.numbers_in(self._values(node))

    def _filtered(self, node: nodes.Filter, value: nodes.Expr) -> Numbers:
        match node.name, node.args:
            case "decimal", []:
                return self._decimals(value)
            case "round", []:
                return arithmetic.rounded(self._decimals(value), 0)
            case "round", [nodes.Const(value=int(places))]:
                return arithmetic.rounded(self._decimals(value), places)
            case "abs", []:
                return arithmetic.absolute(self._numbers(value))
        return arithmetic.numbers_in(self._values(node))

    def _decimals(self, node: nodes.Expr) -> Numbers:
        if _gives_a_number(node):
            return self._numbers(node).with_columns(is_whole=False)
        return arithmetic.read_as_decimals(self._values(node))

    def _operand(self, node: nodes.Expr) -> Numbers:
        """Beside an operator, 1.13 is a decimal."""
        match node:
            case nodes.Const(value=float(value)):
                return arithmetic.read_as_decimals(repeated(repr(value), self.rows))
        return self._numbers(node)

    def _values(self, node: nodes.Expr) -> FieldColumn:
        """Null where it fails."""
        if named := _as_input(node):
            return self.column_of(named)
        value_of = templates.compiled_expression(node)

        def or_null(variables: dict[str, Any]) -> Any:
            try:
                return defined(value_of(variables))
            except (RenderError, *templates.ERRORS):
                return None

        return self._for_each_distinct(inputs_of(node), or_null)


@lru_cache(maxsize=4096)
def _as_flag(test: nodes.Expr) -> nodes.Expr:
    return nodes.CondExpr(test, nodes.Const("1"), nodes.Const("0")).set_lineno(1)  # type: ignore[return-value]


def _gives_a_number(node: nodes.Node) -> bool:
    return isinstance(node, (*_OPERATORS, nodes.Neg)) or (
        isinstance(node, nodes.Filter) and node.name in _GIVES_A_NUMBER
    )


def _has_arithmetic(node: nodes.Expr | None) -> bool:
    """In its outermost step, or in a branch of it."""
    if isinstance(node, nodes.CondExpr):
        return _has_arithmetic(node.expr1) or _has_arithmetic(node.expr2)
    is_absolute = isinstance(node, nodes.Filter) and node.name == "abs"
    return node is not None and (is_absolute or _gives_a_number(node))
