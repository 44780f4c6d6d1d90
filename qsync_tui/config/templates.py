"""Request templates. A lone expression keeps its value's JSON type, and text is never parsed again."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, tzinfo
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, wraps
from typing import Any, Self
from urllib.parse import quote

from jinja2 import StrictUndefined, TemplateError, Undefined, meta, nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from qsync_tui import exact
from qsync_tui.secrets import VARIABLE
from qsync_tui.times import iso, local, row_time

EACH, ITEM, AS_TEXT = "$each", "$item", "$text"
# Names under which a render finds its surroundings, chosen so that no row's field has them.
SECRET, MAPPINGS, ZONE = "_qsync_secret", "_qsync_mappings", "_qsync_zone"

_LONE_EXPRESSION = re.compile(r"\{\{((?:(?!\}\}|\{\{).)*)\}\}", re.DOTALL)


class RenderError(Exception):
    pass


class Moment(int):
    """A window's edge. Without a filter it is epoch seconds."""

    instant: int

    def __new__(cls, instant: int) -> Self:
        moment = super().__new__(cls, instant // 1000)
        moment.instant = instant
        return moment


class _Generator(CodeGenerator):
    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        """`~` joins JSON text: a null is nothing, not "None"."""
        parts = [
            nodes.Call(nodes.EnvironmentAttribute("as_text"), [part], [], None, None, environment=self.environment)
            for part in node.nodes
        ]
        super().visit_Concat(nodes.Concat(parts, environment=self.environment), frame)


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset("+-*/%")
    code_generator_class = _Generator

    @staticmethod
    def as_text(value: Any) -> str:
        return _as_text(value)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, str) or isinstance(right, str):
            raise RenderError(f"{operator} needs numbers: add |decimal, or join text with ~")
        if operator == "/" or isinstance(left, float) or isinstance(right, float):
            left, right = _decimal(left), _decimal(right)
        return super().call_binop(context, operator, left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A row's field called `items` or `values` must win over the dict's method.
        if isinstance(obj, dict):
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)


def _decimal(value: Any) -> Decimal:
    return exact.Number(f"{Decimal(str(value)):f}")


def _whole(value: Any) -> int:
    if (number := _decimal(value)) != int(number):
        raise RenderError(f"{value} is not a whole number: add |round")
    return int(number)


def _sparing_null(apply: Callable[..., Any]) -> Callable[..., Any]:
    position = int(hasattr(apply, "jinja_pass_arg"))

    @wraps(apply)
    def spared(*arguments: Any, **options: Any) -> Any:
        return None if arguments[position] is None else apply(*arguments, **options)

    return spared


def _time_filter(write: Callable[..., Any]) -> Callable[..., Any]:
    @pass_context
    def apply(context: Context, value: Any, *arguments: str) -> Any:
        if value is None:
            return None
        zone: tzinfo = context[ZONE]
        instant = value.instant if isinstance(value, Moment) else row_time(value, zone)
        if instant is None:
            raise RenderError(f"{value} is not a time")
        return write(instant, local(instant, zone), *arguments)

    return apply


@pass_context
def _mapped(context: Context, value: Any, table: str) -> str:
    code = exact.text_of(_defined(value))
    codes: Mapping[str | None, str] = context[MAPPINGS][table]
    if code not in codes:
        raise RenderError(f"{exact.dumps(code)} has no mapping in {table}")
    return codes[code]


def _defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value


def _as_text(value: Any) -> str:
    return exact.text_of(_defined(value)) or ""


_FILTERS = {
    "ms": _time_filter(lambda instant, _: instant),
    "seconds": _time_filter(lambda instant, _: instant // 1000),
    "datetime": _time_filter(lambda _, moment: f"{moment:%Y-%m-%d %H:%M:%S}"),
    "date": _time_filter(lambda _, moment: f"{moment:%Y-%m-%d}"),
    "iso": _time_filter(lambda instant, moment: iso(instant - instant % 1000, moment.tzinfo)),
    "strftime": _time_filter(lambda _, moment, pattern: datetime.strftime(moment, pattern)),
    "mapped": _mapped,
    "decimal": _decimal,
    "int": _whole,
    "round": lambda value, places=0: _decimal(value).quantize(Decimal(10) ** -places, ROUND_HALF_UP),
    "tojson": exact.dumps,
    "string": lambda value: exact.text_of(_defined(value)),
}
_TEXT = _Sandbox(undefined=StrictUndefined, keep_trailing_newline=True, finalize=_as_text)
_TEXT.filters.update(_FILTERS)
for _name in ("float", "format", "filesizeformat"):  # no amount passes through a float
    del _TEXT.filters[_name]
for _name in (
    "trim",
    "upper",
    "lower",
    "replace",
    "title",
    "capitalize",
    "truncate",
    "urlencode",
    "int",
    "round",
    "decimal",
):
    _TEXT.filters[_name] = _sparing_null(_TEXT.filters[_name])
_TEXT.globals.clear()
_PATH = _TEXT.overlay(finalize=lambda value: quote(_as_text(value), safe=""))


def _with_secrets(text: str) -> str:
    # A secret enters as a value, so that braces in it are never read as a template.
    return VARIABLE.sub(rf"{{{{{SECRET}('\1')}}}}", text)


@cache
def compiled(text: str, in_path: bool = False) -> Callable[[Mapping[str, Any]], Any]:
    source = _with_secrets(text)
    if "{" not in source:
        return lambda _: text
    if not in_path and (lone := _LONE_EXPRESSION.fullmatch(source)):
        return _TEXT.compile_expression(lone[1], undefined_to_none=False)
    return (_PATH if in_path else _TEXT).from_string(source).render


def render_path(path: str, variables: Mapping[str, Any]) -> str:
    return str(_evaluate(path, variables, in_path=True))


def render(template: Any, variables: Mapping[str, Any], *, keep_nulls: bool = False) -> Any:
    """Fills in a tree of settings. Unless `keep_nulls`, a parameter whose expression gives nothing is left out."""
    if isinstance(template, str):
        return _evaluate(template, variables)
    if isinstance(template, list):
        return [render(item, variables, keep_nulls=keep_nulls) for item in template]
    if not isinstance(template, dict):
        return template
    if AS_TEXT in template:
        return exact.dumps(render(template[AS_TEXT], variables, keep_nulls=keep_nulls))
    if EACH in template:
        items = exact.dig(dict(variables), template[EACH])
        if not isinstance(items, list):
            raise RenderError(f"{template[EACH]} is not a list")
        return [render(template.get(ITEM), {**variables, "item": item}, keep_nulls=keep_nulls) for item in items]
    filled = {name: render(item, variables, keep_nulls=keep_nulls) for name, item in template.items()}
    return {name: item for name, item in filled.items() if keep_nulls or item is not None or template[name] is None}


def _evaluate(text: str, variables: Mapping[str, Any], in_path: bool = False) -> Any:
    try:
        value = _defined(compiled(text, in_path)(variables))
        exact.dumps(value)  # refuses what JSON can't hold
    except (TemplateError, ArithmeticError, TypeError, ValueError, LookupError) as error:
        reason = "not a number" if isinstance(error, ArithmeticError) else error
        raise RenderError(f"{text} can't be filled in: {reason}") from None
    return int(value) if isinstance(value, Moment) else value


def located_texts(tree: Any, location: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(tree, str):
        yield location, tree
    elif isinstance(tree, dict | list):
        for step, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from located_texts(item, (*location, step))


def texts(template: Any) -> Iterator[str]:
    return (text for _, text in located_texts(template))


def variables_in(template: Any) -> set[str]:
    return {name for text in texts(template) for name in _variables(text)}


@cache
def _variables(text: str) -> set[str]:
    return meta.find_undeclared_variables(_TEXT.parse(_with_secrets(text))) - {SECRET}


def mappings_in(template: Any) -> Iterator[tuple[str | None, str]]:
    """Each use of `field|mapped('table')`, as the field's path (None if it is computed) and the table."""
    for text in texts(template):
        for use in _TEXT.parse(_with_secrets(text)).find_all(nodes.Filter):
            if use.name == "mapped" and use.args and isinstance(use.args[0], nodes.Const):
                yield _path_of(use.node), str(use.args[0].value)


def _path_of(node: nodes.Node | None) -> str | None:
    if isinstance(node, nodes.Getattr):
        parent = _path_of(node.node)
        return parent and f"{parent}.{node.attr}"
    return node.name if isinstance(node, nodes.Name) and node.name != "item" else None
