"""A request's items as a tree of settings: what sources and targets have in common."""

import json
import re
from collections.abc import Iterator
from typing import Any

from qsync_tui.config import templates
from qsync_tui.config.template_language import RenderError
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.qeasy_sentences import Qeasy

Item = dict[str, Any]

# The platform replaces these names wherever they stand, with braces or without.
VARIABLE = re.compile(
    r"LAST_SYNC_TIME|CURRENT_TIME|LAST_WRITE_TIME|MAX_DATA_ID|(?:DAYS|HOURE|MINUTE)_AGO_|PAGINATION_|MAIN_REQUEST"
)
_CODE = re.compile(r"^\s*_(function|findCollection|mongoQuery|[a-z]\w+[ (])|\{[{%#]|\$\{", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})")


class Untranslatable(Exception):
    pass


def is_constant(text: str) -> bool:
    return not (_CODE.search(text) or VARIABLE.search(text))


def text_of(item: Item) -> str:
    value = item.get("value")
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def nested(*lists: list[Item] | None) -> list[Item]:
    """The lists as one. An item that names another as its `parent` becomes that one's child."""
    items = [item | {"children": [*(item.get("children") or [])]} for each in lists for item in each or []]
    holders = {item["field"]: item for item in items if item.get("type") in ("object", "array")}
    top: list[Item] = []
    for item in items:
        if parent := _parent_of(item, holders):
            parent["children"].append(item)
        else:
            top.append(item)
    return top


def _parent_of(item: Item, holders: dict[Any, Item]) -> Item | None:
    """None for an item that names itself, or its own child."""
    parent = holders.get(item.get("parent"))
    if parent is None or parent is item or holders.get(parent.get("parent")) is item:
        return None
    return parent


def flattened(items: list[Item]) -> Iterator[Item]:
    for item in items:
        yield item
        yield from flattened(item.get("children") or [])


class Fields:
    """`lists` are the row's lists that the items stand in, the innermost last."""

    def __init__(self) -> None:
        self.notes: list[Message] = []

    def template(self, item: Item, lists: tuple[str, ...]) -> str | None:
        """None for a constant. Raises `Untranslatable`."""
        raise NotImplementedError

    def array(self, item: Item, lists: tuple[str, ...]) -> Any:
        return [self.of(item["children"], lists)]

    def of(self, items: list[Item], lists: tuple[str, ...] = ()) -> dict[str, Any]:
        fields = {}
        for item in items:
            try:
                if (value := self._value(item, lists)) is not None:
                    fields[str(item["field"])] = _parsed(value, item["parser"]) if item.get("parser") else value
            except Untranslatable:
                parser = f" {json.dumps(item['parser'], ensure_ascii=False)}" if item.get("parser") else ""
                self.notes.append(Qeasy.left_out(item["field"], text_of(item) + parser))
        return fields

    def _value(self, item: Item, lists: tuple[str, ...]) -> Any:
        if item.get("children"):
            return self.array(item, lists) if item.get("type") == "array" else self.of(item["children"], lists)
        if not (text := text_of(item)):
            return None
        if template := self.template(item, lists):
            try:
                templates.compiled(template)
            except RenderError:
                raise Untranslatable from None
            return template
        if not is_constant(text):
            raise Untranslatable
        return _constant(item, text)


def _constant(item: Item, text: str) -> Any:
    if item.get("type") in ("int", "integer") and _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    if item.get("type") in ("bool", "boolean") and text in ("true", "false"):
        return text == "true"
    return item["value"]


def _parsed(value: Any, parser: dict[str, Any]) -> Any:
    parameter = str(parser.get("params") or "")
    if not is_constant(parameter):
        raise Untranslatable
    match parser.get("name"):
        case "ConvertObjectParser" if parameter:
            return {parameter: value}
        case "ConvertJson" if isinstance(value, dict | list):
            return {templates.AS_TEXT: value}
        case "StringToArray":
            return _split(value, parameter or ",")
        case "ArrayToString":
            return _joined(value, parameter or ",")
    raise Untranslatable


def _split(value: Any, separator: str) -> str | list[str]:
    if isinstance(value, str) and (expression := templates.EXPRESSION.fullmatch(value)):
        return "{{" + f"({expression[1]}|string).split({separator!r})" + "}}"
    if isinstance(value, str | int) and not templates.is_template(str(value)):
        return str(value).split(separator)
    raise Untranslatable


def _joined(value: Any, separator: str) -> str:
    if isinstance(value, str) and (expression := templates.EXPRESSION.fullmatch(value)):
        return "{{" + f"{expression[1]}|join({separator!r})" + "}}"
    if isinstance(value, list) and all(isinstance(each, str | int) for each in value):
        return separator.join(map(str, value))
    raise Untranslatable
