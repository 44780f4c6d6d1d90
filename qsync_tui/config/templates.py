"""Filling in templates. A lone expression keeps its value's JSON type, and text is never parsed again."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from jinja2 import TemplateError, meta, nodes

from qsync_tui.basics.secrets import VARIABLE
from qsync_tui.config.template_language import SECRET, Language, RenderError, as_text, defined
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.field_paths import dig
from qsync_tui.wording.messages import verbatim
from qsync_tui.wording.sentences.config_sentences import Template

EACH = "$each"
ITEM = "$item"
AS_TEXT = "$text"
EXPRESSION = re.compile(r"\{\{((?:(?!\}\}|\{\{).)*)\}\}", re.DOTALL)

_EXPRESSION_OR_SECRET = re.compile(f"{EXPRESSION.pattern}|{VARIABLE.pattern}", re.DOTALL)
_TEXT = Language(as_text)
_PATH = Language(lambda value: quote(as_text(value), safe=""))
_RESULT = "qsync_result"
ERRORS = (TemplateError, ArithmeticError, TypeError, ValueError, LookupError, AttributeError, TimeoutError)


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def _with_secrets(text: str) -> str:
    """A secret enters as a value, so that braces in it are never read as a template."""
    return _EXPRESSION_OR_SECRET.sub(lambda found: f"{{{{{SECRET}('{found[2]}')}}}}" if found[2] else found[0], text)


@lru_cache(maxsize=4096)
def compiled(text: str, in_path: bool = False) -> Callable[[dict[str, Any]], Any]:
    """Raises `RenderError` for a template that isn't valid."""
    source = _with_secrets(text)
    if "{" not in source:
        return lambda _: text
    language = _PATH if in_path else _TEXT
    try:
        expression = None if in_path else lone_expression(text)
        return compiled_expression(expression) if expression else language.from_string(language.checked(source)).render
    except (TemplateError, RecursionError, SyntaxError, MemoryError) as error:
        raise RenderError(verbatim(getattr(error, "message", None) or type(error).__name__)) from None


@lru_cache(maxsize=4096)
def lone_expression(text: str) -> nodes.Expr | None:
    """The expression, where a valid template is nothing else."""
    source = _with_secrets(text)
    if not EXPRESSION.fullmatch(source):
        return None
    [output] = _TEXT.checked(source).find_all(nodes.Output)
    return output.nodes[0]


@lru_cache(maxsize=4096)
def compiled_expression(expression: nodes.Expr) -> Callable[[dict[str, Any]], Any]:
    kept = nodes.Template([nodes.Assign(nodes.Name(_RESULT, "store"), expression, lineno=1)], lineno=1)
    template = _TEXT.from_string(kept.set_environment(_TEXT))  # type: ignore[arg-type]

    def value_of(variables: dict[str, Any]) -> Any:
        context = template.new_context(variables, shared=True)
        next(template.root_render_func(context), None)
        return context.vars[_RESULT]

    return value_of


def evaluate(text: str, variables: dict[str, Any], in_path: bool = False) -> Any:
    try:
        value = defined(compiled(text, in_path)(variables))
        if not isinstance(value, str | int | Decimal | None):
            exact_json.dumps(value)  # refuses what JSON can't hold
    except RenderError as error:
        raise RenderError(Template.failed(text, error.said)) from None
    except ERRORS as error:
        reason = Template.not_a_number() if isinstance(error, ArithmeticError) else error
        raise RenderError(Template.failed(text, reason)) from None
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else value


@dataclass(frozen=True)
class Failed:
    """A computed field whose template failed on this row."""

    reason: str


def computed(text: str, variables: dict[str, Any]) -> Any:
    """A computed field's value."""
    try:
        value = evaluate(text, variables)
    except RenderError as error:
        return Failed(error.said.text("en"))
    return exact_json.Number(f"{value:f}") if type(value) is Decimal else value


def render(template: Any, variables: dict[str, Any], *, keep_nulls: bool = False) -> Any:
    """Fills in a tree of settings. Unless `keep_nulls`, a parameter whose expression gives nothing is left out."""
    if isinstance(template, str):
        return evaluate(template, variables)
    if isinstance(template, list):
        return [render(item, variables, keep_nulls=keep_nulls) for item in template]
    return _render_object(template, variables, keep_nulls) if isinstance(template, dict) else template


def _render_object(template: dict[str, Any], variables: dict[str, Any], keep_nulls: bool) -> Any:
    if AS_TEXT in template:
        return exact_json.dumps(render(template[AS_TEXT], variables, keep_nulls=keep_nulls))
    if EACH in template:
        items = detail_rows(variables, template[EACH])
        return [render(template.get(ITEM), {**variables, "item": item}, keep_nulls=keep_nulls) for item in items]
    filled = {name: render(item, variables, keep_nulls=keep_nulls) for name, item in template.items()}
    return {name: item for name, item in filled.items() if keep_nulls or item is not None or template[name] is None}


def detail_rows(row: Mapping[str, Any], path: str) -> list[Any]:
    found = dig(row, path)
    items = exact_json.unquoted(found) if isinstance(found, str) else found
    if not isinstance(items, list | dict):
        raise RenderError(Template.not_a_list(path))
    return [items] if isinstance(items, dict) else items


def located_texts(tree: Any, location: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(tree, str):
        yield location, tree
    elif isinstance(tree, dict | list):
        for step, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from located_texts(item, (*location, step))


def texts(template: Any) -> Iterator[str]:
    return (text for _, text in located_texts(template))


@lru_cache(maxsize=4096)
def parsed(text: str) -> nodes.Template:
    """One that isn't valid is reported elsewhere."""
    try:
        return _TEXT.parse(_with_secrets(text))
    except (TemplateError, RecursionError):
        return _TEXT.parse("")


def words_of(text: str) -> list[str]:
    """The same however the template is spaced, and whichever quotes it uses."""
    words = ((kind, word) for _, kind, word in _TEXT.lex(text) if kind != "whitespace")
    return [f'"{word[1:-1]}"' if kind == "string" else word for kind, word in words]


def variables_in(template: Any) -> set[str]:
    return {name for text in texts(template) if "{" in text for name in _variables(text)}


@lru_cache(maxsize=4096)
def _variables(text: str) -> set[str]:
    try:
        return meta.find_undeclared_variables(parsed(text)) - {SECRET}
    except (TemplateError, RecursionError):
        return set()


def mappings_in(template: Any) -> Iterator[tuple[str | None, str]]:
    """Each use of `field|mapped('table')`, as the field's path (None if it is computed) and the table."""
    for text in texts(template):
        for use in parsed(text).find_all(nodes.Filter):
            if use.name == "mapped" and use.args and isinstance(use.args[0], nodes.Const):
                yield _path_of(use.node), str(use.args[0].value)


def _path_of(node: nodes.Node | None) -> str | None:
    if isinstance(node, nodes.Getattr):
        parent = _path_of(node.node)
        return parent and f"{parent}.{node.attr}"
    return node.name if isinstance(node, nodes.Name) and node.name != "item" else None
