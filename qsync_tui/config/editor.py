"""The one way in which qsync changes a config. Comments, spacing and every other line stay as they were typed.

Changes are a tree of settings that is laid over the file's, as `overlaid` does: a null takes a setting away.
"""

import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import yaml
import yaml_edit

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import read_text, replacing
from qsync_tui.config.document import Document, Unquoted, overlaid
from qsync_tui.grammars import exact_json
from qsync_tui.wording.sentences.config_sentences import Mapping as Say

_WIDEST_ON_ONE_LINE = 80


def change_config(path: Path, changes: Mapping[str, Any]) -> None:
    """All or nothing. The new text is read back, and must say just what was meant."""
    before = Document(path).read()
    with replacing(path) as scratch:
        try:
            scratch.write_text(_edited(read_text(path), before, changes), "utf-8", newline="")
            is_right = _as_texts(Document(scratch).read()) == _as_texts(overlaid(before, changes))
        except (yaml_edit.YamlError, UsageError):
            is_right = False
        if not is_right:
            raise UsageError(Say.by_hand(path))


def _edited(text: str, before: Mapping[str, Any], changes: Mapping[str, Any]) -> str:
    file = yaml_edit.YamlFile.parse(text)
    _change(file[0].as_mapping(), before, changes)
    return str(file)


def _change(section: Any, before: Mapping[str, Any], changes: Mapping[str, Any]) -> None:
    # By their text, since the library reads the names 010 and 10 as one number.
    entries = {yaml.load(str(entry.key()), yaml.BaseLoader): entry for entry in section.entries()}
    for name, value in changes.items():
        entry = entries.get(name)
        if entry and value is None:
            alike = [str(each.key()) for each in section.find_all_entries(entry.key())]
            section.remove_nth(entry.key(), alike.index(str(entry.key())))
        elif entry and not _changed_in_place(entry.value(), before[name], value):
            entry.set_value(_node(overlaid(before[name], value), on_one_line=section.is_flow_style()))
        elif not entry and value is not None:
            new = _node(overlaid(before.get(name), value), on_one_line=section.is_flow_style())
            section[_node(name, on_one_line=True)] = new


def _changed_in_place(node: yaml_edit.Node | None, before: Any, value: Any) -> bool:
    """A section, or a list that only grows, keeps the comments inside it. Anything else has to be written anew."""
    if node is None:
        return False
    if isinstance(value, dict) and node.is_mapping():
        _change(node.as_mapping(), before, value)
        return True
    if isinstance(value, list) and node.is_sequence() and _only_grows(before, value):
        _extend(node.as_sequence(), before, value)
        return True
    return False


def _only_grows(before: list[Any], items: list[Any]) -> bool:
    def is_kept(old: Any, new: Any) -> bool:
        return old.items() <= new.items() if isinstance(old, dict) and isinstance(new, dict) else bool(old == new)

    return 0 < len(before) <= len(items) and all(map(is_kept, before, items))


def _extend(listed: Any, before: list[Any], items: list[Any]) -> None:
    for place, old in enumerate(before):
        if items[place] != old:
            added = {name: value for name, value in items[place].items() if name not in old}
            _change(listed[place].as_mapping(), old, added)
    for item in items[len(before) :]:
        listed.append(_node(item, on_one_line=True))


def _node(value: Any, *, on_one_line: bool) -> yaml_edit.Node:
    """The library's own style would escape Chinese, and would give each item of a list a line."""
    text = _dumped({"value": value}, flow=on_one_line)
    return yaml_edit.Document.parse(text)["value"]


def _as_texts(value: Any) -> Any:
    """A config is read as text, and an empty section is the same as none."""
    if isinstance(value, dict):
        texts = {name: _as_texts(item) for name, item in value.items()}
        return {name: item for name, item in texts.items() if item is not None} or None
    return [_as_texts(item) for item in value] if isinstance(value, list) else exact_json.text_of(value)


def as_yaml(settings: Mapping[str, Any]) -> str:
    """In the style of the manual."""
    return _dumped(settings, flow=False)


def _dumped(settings: Mapping[str, Any], *, flow: bool) -> str:
    root = _represented(settings)
    assert isinstance(root, yaml.MappingNode)
    root.flow_style = flow
    return str(yaml.serialize(root, Dumper=_Dumper, allow_unicode=True, width=sys.maxsize))


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """A list is indented under its name."""
        super().increase_indent(flow, indentless=False)


def _represented(value: Any) -> yaml.Node:
    if isinstance(value, Mapping):
        pairs = [(_represented(name), _represented(item)) for name, item in value.items()]
        has_sections = any(isinstance(item, Mapping) for item in value.values())
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=_is_short(value) and not has_sections)
    if isinstance(value, list):
        items = [_represented(item) for item in value]
        return yaml.SequenceNode("tag:yaml.org,2002:seq", items, flow_style=_is_short(value))
    return _scalar(value)


def _is_short(value: Any) -> bool:
    return len(exact_json.dumps(value)) <= _WIDEST_ON_ONE_LINE


def _scalar(value: Any) -> yaml.ScalarNode:
    """Text is quoted wherever it could be read as anything else. A number is written just as it was."""
    text = value if isinstance(value, str) else exact_json.dumps(value)
    bare_tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))
    if isinstance(value, Unquoted) or not isinstance(value, str):
        return yaml.ScalarNode(bare_tag, str(text))
    is_plain = bare_tag.endswith(":str") and text.isprintable() and "{" not in text
    return yaml.ScalarNode("tag:yaml.org,2002:str", str(text), style=None if is_plain else '"')


def unused_name(wanted: str, taken: Collection[str]) -> str:
    """For a new entry of the config: the name itself, or else with the first free number."""
    folded = {name.casefold() for name in taken}
    names = (wanted, *(f"{wanted}_{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name.casefold() not in folded)
