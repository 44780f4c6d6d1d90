"""YAML read with every scalar as typed, and the line of every setting remembered."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from qsync_tui.errors import UsageError
from qsync_tui.files import read_text

Location = tuple[str | int, ...]

_NULLS = ("", "~", "null", "Null", "NULL")
_MOST_NODES = 1_000_000  # aliases can multiply a small file without end


class Unquoted(str):
    """A scalar written without quotes, which a request may send as a number or boolean."""


@dataclass
class Document:
    path: Path
    lines: dict[Location, int] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)
    unusable: set[Location] = field(default_factory=set)  # already reported, and taken out
    _nodes: int = 0

    def complain(self, location: Location, message: str) -> None:
        if any(location[: len(gone)] == gone[: len(location)] for gone in self.unusable):
            return  # it would only be a consequence
        nearest = next((location[:n] for n in range(len(location), 0, -1) if location[:n] in self.lines), ())
        name = ".".join(map(str, location))
        self.problems.append((self.lines.get(nearest, 1), f"{name}: {message}" if name else message))

    def raise_problems(self) -> None:
        if self.problems:
            raise UsageError("\n".join(f"{self.path}:{line}: {text}" for line, text in sorted(set(self.problems))))

    def read(self) -> dict[str, Any]:
        root = compose(read_text(self.path), self.path)
        if not isinstance(root, yaml.MappingNode):
            raise UsageError(f"{self.path}:1: expected settings such as `timezone: Asia/Shanghai`.")
        try:
            return self._mapping(root, ())
        except RecursionError:
            raise UsageError(f"{self.path}:1: an alias refers to itself.") from None

    def _value(self, node: yaml.Node, location: Location) -> Any:
        self._nodes += 1
        if self._nodes > _MOST_NODES:
            raise UsageError(f"{self.path}:1: the config has more than {_MOST_NODES:,} values.")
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
                self.problems.append((line, 'a template needs quotes: write "{{NAME}}".'))
            elif key.value == "<<" and not key.style:
                for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if isinstance(parent, yaml.MappingNode):
                        inherited = self._mapping(parent, location) | inherited
                    else:
                        self.problems.append((line, "<< takes an alias of a group of settings."))
            else:
                here = (*location, key.value)
                if key.value in own:
                    self.problems.append((line, f"{key.value} is repeated; it is also on line {self.lines[here]}."))
                self.lines[here] = line
                own[key.value] = self._value(value, here)
        return inherited | own


def compose(text: str, path: Path) -> yaml.Node | None:
    try:
        node: yaml.Node | None = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        # Not the error's own text: it quotes the line, which may hold a password.
        mark = error.problem_mark or error.context_mark
        hint = 'Indent with spaces, and put quotes around a value that holds {, * or ": ".'
        raise UsageError(f"{path}:{mark.line + 1 if mark else 1}: not valid YAML: {error.problem}. {hint}") from None
    except (yaml.YAMLError, RecursionError):
        raise UsageError(f"{path}:1: not valid YAML: it holds control characters, or is nested too deeply.") from None
    return node
