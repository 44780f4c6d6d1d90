"""An XML reply as JSON: an element that repeats is a list, an attribute is `@name`, and every value is text."""

from typing import Any

import msgspec
from lxml import etree


def as_json(content: bytes, encoding: str | None) -> bytes:
    """Raises ValueError. An `encoding` holds whatever the content declares."""
    parser = etree.XMLParser(
        encoding=encoding, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(error) from None
    if b"<!DOCTYPE" in content[: content.find(b"</")].upper():  # it could define entities
        raise ValueError(root.tag)
    return msgspec.json.encode({_name(root.tag): _value(root)})


def _name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def _value(element: Any) -> Any:
    members: dict[str, list[Any]] = {f"@{_name(name)}": [value] for name, value in element.items()}
    for child in element:
        members.setdefault(_name(child.tag), []).append(_value(child))
    if not members or members.keys() == {"@nil"}:
        return element.text
    text = {"#text": element.text} if (element.text or "").strip() else {}
    return {name: values[0] if len(values) == 1 else values for name, values in members.items()} | text
