"""YAML read with every scalar as typed, and the line of every setting remembered."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from qsync_tui.basics import limits
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import read_text
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.config_sentences import Setting
from qsync_tui.wording.sentences.general_sentences import General

Location = tuple[str | int, ...]

_NULLS = ("", "~", "null", "Null", "NULL")
_MERGE_COST = 10  # in values


class Unquoted(str):
    """A scalar written without quotes, which a request may send as a number or boolean."""


@dataclass
class Document:
    path: Path
    lines: dict[Location, int] = field(default_factory=dict)
    problems: list[tuple[int, Message]] = field(default_factory=list)
    unusable: set[Location] = field(default_factory=set)  # already reported, and taken out
    _nodes: int = 0

    def complain(self, location: Location, said: Message) -> None:
        if any(location[: len(gone)] == gone[: len(location)] for gone in self.unusable):
            return  # it would only be a result of a problem that is already reported
        self.problems.append(self._problem(location, said))

    def placed(self, location: Location, said: Message) -> Message:
        return _at(self.path, *self._problem(location, said))

    def _problem(self, location: Location, said: Message) -> tuple[int, Message]:
        nearest = next((location[:n] for n in range(len(location), 0, -1) if location[:n] in self.lines), ())
        name = ".".join(map(str, location))
        return self.lines.get(nearest, 1), General.labelled(name, said) if name else said

    def raise_problems(self) -> None:
        if self.problems:
            found = sorted(set(self.problems), key=lambda problem: (problem[0], str(problem[1])))
            raise UsageError(joined((_at(self.path, *problem) for problem in found), "\n"))

    def read(self) -> dict[str, Any]:
        root = _compose(read_text(self.path), self.path)
        if not isinstance(root, yaml.MappingNode):
            raise UsageError(_at(self.path, 1, Setting.not_settings()))
        try:
            return self._mapping(root, ())
        except RecursionError:
            raise UsageError(_at(self.path, 1, Setting.alias_loop())) from None

    def _count(self, values: int) -> None:
        self._nodes += values
        if self._nodes > limits.CONFIG_VALUES:
            raise UsageError(_at(self.path, 1, Setting.too_many_values(limits.CONFIG_VALUES)))

    def _value(self, node: yaml.Node, location: Location) -> Any:
        self._count(1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*location, index)) for index, item in enumerate(node.value)]
        if node.style:  # type: ignore[attr-defined]
            return node.value
        is_code = location[0] == "mappings" and len(location) == 3 and node.value
        return None if node.value in _NULLS and not is_code else Unquoted(node.value)

    def _mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                self.problems.append((line, Setting.needs_quotes()))
            elif key.value == "<<" and not key.style:
                inherited = self._merged(value, location, line) | inherited
            else:
                here = (*location, key.value)
                if key.value in own:
                    self.problems.append((line, Setting.repeated(key.value, str(self.lines[here]))))
                self.lines[here] = line
                own[key.value] = self._value(value, here)
        return inherited | own

    def _merged(self, aliases: yaml.Node, location: Location, line: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for parent in aliases.value if isinstance(aliases, yaml.SequenceNode) else [aliases]:
            self._count(_MERGE_COST)
            if isinstance(parent, yaml.MappingNode):
                merged = self._mapping(parent, location) | merged
            else:
                self.problems.append((line, Setting.bad_merge()))
        return merged


def overlaid(base: Any, override: Any) -> Any:
    """`override` on top of `base`. A null takes a setting of the base away."""
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return _copied(override)
    joined = _copied(base) | {name: overlaid(base.get(name), value) for name, value in override.items()}
    return {name: value for name, value in joined.items() if value is not None or name not in base}


def stacked(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Two sets of changes as one. Unlike `overlaid`, it keeps a null, which has yet to take its setting away."""
    in_both = (name for name in later if isinstance(earlier.get(name), dict) and isinstance(later[name], dict))
    return earlier | later | {name: stacked(earlier[name], later[name]) for name in in_both}


def _copied(value: Any) -> Any:
    return {name: _copied(item) for name, item in value.items()} if isinstance(value, dict) else value


def _at(path: Path, line: int, said: Message) -> Message:
    return Setting.at_line(path, str(line), said)


def _compose(text: str, path: Path) -> yaml.Node | None:
    try:
        node: yaml.Node | None = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        # Neither the line nor a word that the parser quotes from it: either may be a password.
        mark = error.problem_mark or error.context_mark
        problem = re.sub(r" '[^'<]{2,}'", "", error.problem or "")
        raise UsageError(_at(path, mark.line + 1 if mark else 1, Setting.not_yaml(problem))) from None
    except (yaml.YAMLError, RecursionError):
        raise UsageError(_at(path, 1, Setting.unreadable_yaml())) from None
    return node
