"""The template language: Jinja without the parts whose time or memory could outgrow the row. Numbers are exact."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from datetime import tzinfo
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import wraps
from typing import Any, Self

from jinja2 import ChainableUndefined, StrictUndefined, Undefined, nodes, pass_context, runtime
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from qsync_tui.basics import limits
from qsync_tui.basics.secrets import VARIABLE
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.amounts import read_number
from qsync_tui.grammars.times import iso, row_time, show_time
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.config_sentences import Template

# Names under which a render finds its surroundings, chosen so that no row's field has them.
SECRET = "_qsync_secret"
MAPPINGS = "_qsync_mappings"
ZONE = "_qsync_zone"

_ARITHMETIC = Context(prec=80)  # the default would round at 28 digits
_OPERATIONS = {"+": _ARITHMETIC.add, "-": _ARITHMETIC.subtract, "*": _ARITHMETIC.multiply, "/": _ARITHMETIC.divide}
_OPERATIONS |= {"%": _ARITHMETIC.remainder, "//": _ARITHMETIC.divide_int}
_STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign)
_METHODS = {"split", "strip", "lstrip", "rstrip", "startswith", "endswith", "upper", "lower", "partition", "find"}
_OF_TEXT = {"trim", "upper", "lower", "title", "capitalize", "truncate", "urlencode", "e", "escape", "striptags"}
_OF_LISTS = {"first", "last", "length", "count", "list", "map", "select", "reject", "selectattr", "rejectattr", "sum"}
_OF_LISTS |= {"min", "max", "sort", "unique", "reverse", "abs", "default", "d", "items", "dictsort"}


class RenderError(Exception):
    def __init__(self, said: Message) -> None:
        super().__init__(said)
        self.said = said


class Moment(int):
    """A window's edge. Without a filter it is epoch seconds."""

    instant: int

    def __new__(cls, instant: int) -> Self:
        moment = super().__new__(cls, instant // 1000)
        moment.instant = instant
        return moment


NOTHING_YET = ChainableUndefined()  # the last row, before the first page


def defined(value: Any) -> Any:
    if value is NOTHING_YET:
        return None
    return str(value) if isinstance(value, Undefined) else value  # which raises, and names what is missing


def as_text(value: Any) -> str:
    return _bounded(exact_json.text_of(defined(value)) or "")


def _bounded(text: str) -> str:
    if len(text) > limits.TEMPLATE_TEXT:
        raise RenderError(Template.too_large())
    return text


def _decimal(value: Any) -> Decimal:
    number = value if isinstance(value, Decimal) else read_number(as_text(value))
    if number is None or not number.is_finite():
        raise RenderError(Template.not_a_number())
    if abs(number.adjusted()) > limits.TEMPLATE_DIGITS:
        raise RenderError(Template.too_large())
    return Decimal(number)


def _whole(value: Any) -> int:
    if (number := _decimal(value)) != int(number):
        raise RenderError(Template.not_whole(value))
    return int(number)


def _replace(value: Any, old: Any, new: Any, count: int = -1) -> str:
    text = as_text(value)
    old = as_text(old)
    new = as_text(new)
    if (text.count(old) + 1) * len(new) > limits.TEMPLATE_TEXT:
        raise RenderError(Template.too_large())
    return _bounded(text.replace(old, new, count))


def _join(items: Any, separator: Any = "", attribute: str | None = None) -> str:
    texts = [as_text(item if attribute is None else item[attribute]) for item in items]
    if len(texts) * len(as_text(separator)) > limits.TEMPLATE_TEXT:
        raise RenderError(Template.too_large())
    return as_text(separator).join(texts)


def _extract(value: Any, pattern: str) -> str | None:
    """The pattern's first group, or else all that it matches. Nothing where the row lacks the field."""
    import regex  # unlike `re`, it can be told to give up

    text = "" if isinstance(value, Undefined) else as_text(value)
    found = regex.search(pattern, text, timeout=1)
    return found[min(len(found.groups()), 1)] if found else None


def _time_filter(write: Callable[..., Any]) -> Callable[..., Any]:
    @pass_context
    def apply(context: runtime.Context, value: Any, *arguments: str) -> Any:
        zone: tzinfo = context[ZONE]
        instant = value.instant if isinstance(value, Moment) else row_time(value, zone)
        if instant is None:
            raise RenderError(Template.not_a_time(value))
        return write(instant, zone, *arguments)

    return apply


@pass_context
def _mapped(context: runtime.Context, value: Any, table: str) -> str:
    code = exact_json.text_of(defined(value))
    codes: Mapping[str | None, str] = context[MAPPINGS][table]
    if code not in codes:
        raise RenderError(Template.unmapped(exact_json.dumps(code), table))
    return codes[code]


def _sparing_null(apply: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(apply)
    def spared(*arguments: Any, **options: Any) -> Any:
        value = arguments[isinstance(arguments[0], _PASSED)]
        return None if value is None or value is NOTHING_YET else apply(*arguments, **options)

    return spared


class _Joins(NodeTransformer):
    """`~` joins JSON text: a null is nothing, not "None". A `${NAME}` in quotes is joined to the text around it."""

    def visit_Const(self, node: nodes.Const) -> nodes.Node:
        if not (isinstance(node.value, str) and VARIABLE.search(node.value)):
            return node
        parts: list[nodes.Expr] = []
        for index, piece in enumerate(VARIABLE.split(node.value)):  # the names come at the odd places
            secret = nodes.Call(nodes.Name(SECRET, "load"), [nodes.Const(piece)], [], None, None)
            parts.append(secret if index % 2 else nodes.Const(piece))
        return nodes.Filter(nodes.List(parts), "join", [], [], None, None).set_lineno(node.lineno)

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        parts = nodes.List([self.visit(part) for part in node.nodes])
        return nodes.Filter(parts, "join", [], [], None, None).set_lineno(node.lineno)


class Language(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(_OPERATIONS)

    def __init__(self, finalize: Callable[[Any], str]) -> None:
        super().__init__(undefined=StrictUndefined, keep_trailing_newline=True, finalize=finalize, optimized=False)
        of_values = {name: self.filters[name] for name in _OF_TEXT} | _OF_VALUES
        self.filters = {name: self.filters[name] for name in _OF_LISTS} | _OWN
        self.filters |= {name: _sparing_null(apply) for name, apply in of_values.items()}
        self.globals = {}

    def checked(self, source: str) -> nodes.Template:
        tree = self.parse(source)
        _check(tree, None)
        checked: nodes.Template = _Joins().visit(tree).set_environment(self)
        return checked

    def call_binop(self, context: runtime.Context, operator: str, left: Any, right: Any) -> Any:
        left, right = defined(left), defined(right)
        if not (isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS)):
            raise RenderError(Template.needs_numbers(operator))
        result = _decimal(_OPERATIONS[operator](_exactly(left), _exactly(right)))
        return int(result) if operator != "/" and isinstance(left, int) and isinstance(right, int) else result

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A row's field called `items` or `values` must win over the dict's method.
        if isinstance(obj, dict):
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        return obj if obj is NOTHING_YET else super().getattr(obj, attribute)


def _exactly(number: Any) -> Decimal:
    return Decimal(repr(number) if isinstance(number, float) else number)


def _check(node: nodes.Node, loop: str | None) -> None:
    """A loop within a loop goes only deeper into the row, so all loops together take no longer than the row is long."""
    if refusal := _refusal(node, loop):
        raise RenderError(refusal)
    inside = node.target.name if isinstance(node, nodes.For) and isinstance(node.target, nodes.Name) else loop
    for child in node.iter_child_nodes():
        _check(child, inside)


def _refusal(node: nodes.Node, loop: str | None) -> Message | None:
    match node:
        case nodes.For():
            return None if _is_bounded(node, loop) else _LOOP
        case nodes.Assign():
            return _LOOP if loop else _assignment_refusal(node)
        case nodes.Call():
            return _call_refusal(node)
        case nodes.Filter(name="extract", args=[nodes.Const(value=pattern)]):
            return _pattern_problem(str(pattern))
        case nodes.Pow():
            return Template.not_allowed("**")
        case nodes.Stmt() if not isinstance(node, _STATEMENTS):
            return Template.not_allowed(f"{{% {type(node).__name__.lower()} %}}")
    return None


def _is_bounded(node: nodes.For, outer: str | None) -> bool:
    """It goes over a field, and inside another loop only over a part of that loop's item."""
    root = _root_of(node.iter)
    if node.recursive or not isinstance(node.target, nodes.Name) or not root:
        return False
    return outer is None or (root == outer and not isinstance(node.iter, nodes.Name))


def _assignment_refusal(node: nodes.Assign) -> Message | None:
    return Template.not_allowed("{% set … = […] %}") if _builds_list(node.node) else None


def _call_refusal(call: nodes.Call) -> Message | None:
    match call.node:
        case nodes.Name(name=name) | nodes.Getattr(attr=name) if name in (SECRET, *_METHODS):
            return None
    return Template.not_allowed(f"{getattr(call.node, 'attr', '')}()")


def _builds_list(value: nodes.Node) -> bool:
    """A list built from variables is refused, since a few such lines could double its size again and again."""
    kinds = (nodes.List, nodes.Tuple, nodes.Dict)
    return any(any(each.find_all(nodes.Name)) for each in (value, *value.find_all(kinds)) if isinstance(each, kinds))


def _root_of(node: nodes.Node) -> str | None:
    while isinstance(node, nodes.Getattr | nodes.Getitem):
        node = node.node
    return node.name if isinstance(node, nodes.Name) else None


def _pattern_problem(pattern: str) -> Message | None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError):
        return Template.bad_pattern(pattern)
    return None


_LOOP = Template.loop()
_NUMBERS = (int, float, Decimal)
_PASSED = (runtime.Context, nodes.EvalContext, ImmutableSandboxedEnvironment)
_OF_VALUES: dict[str, Callable[..., Any]] = {
    "ms": _time_filter(lambda instant, _: instant),
    "seconds": _time_filter(lambda instant, _: instant // 1000),
    "datetime": _time_filter(lambda instant, zone: show_time(instant, zone)),
    "date": _time_filter(lambda instant, zone: show_time(instant, zone, "%Y-%m-%d")),
    "iso": _time_filter(lambda instant, zone: iso(instant - instant % 1000, zone)),
    "strftime": _time_filter(lambda instant, zone, pattern: show_time(instant, zone, pattern)),
    "decimal": _decimal,
    "int": _whole,
    "round": lambda value, places=0: _decimal(value).quantize(Decimal(10) ** -places, ROUND_HALF_UP, _ARITHMETIC),
    "replace": _replace,
    "extract": _extract,
    "string": as_text,
    "base64": lambda value: _bounded(b64encode(as_text(value).encode()).decode()),
}
_OWN: dict[str, Callable[..., Any]] = {
    "mapped": _mapped,
    "join": _join,
    "tojson": lambda it: _bounded(exact_json.dumps(it)),
}
