"""Keeping what was pasted out of the config: each secret becomes a `${NAME}`, and its value a line of `.env`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qsync_tui.basics.text_files import read_text, replacing
from qsync_tui.config.editor import unused_name
from qsync_tui.grammars import exact_json
from qsync_tui.onboarding.reads import Setting
from qsync_tui.onboarding.shell import VARIABLE_MARK

_SECRET_NAME = re.compile(
    r"token|secret|passw|^pass$|pwd|cookie|session|csrf|xsrf|ticket|jwt|credential|auth(?!or($|[^i]))|sign(ature)?$"
    r"|(^|api|app|access|private|client|subscription|[-_])key$|^(sid|pin|ak|sk)$|密码|密钥|令牌"
)
_LOOKS_RANDOM = re.compile(r"(?=(?:[A-Za-z_+=.-]*\d){4})(?=[\d_+=.-]*[A-Za-z])[A-Za-z0-9_+=.-]{20,}")
_HARMLESS_HEADERS = ("accept", "accept-language", "content-type", "user-agent", "origin", "host", "x-requested-with")
_SHORTEST_IN_A_HEADER = 8  # less is a company's number or a language
_OPENS_TEMPLATE = re.compile(r"(?<=\$)\{|\{(?=[{%#])")
_SHELL_VARIABLE = re.compile(rf"{VARIABLE_MARK}(\w+){VARIABLE_MARK}")


def as_literal(text: str) -> str:
    """A template that gives just this text, with the shell's variables in it."""
    return _SHELL_VARIABLE.sub(r"${\1}", _OPENS_TEMPLATE.sub("{{ '{' }}", text))


@dataclass
class Vault:
    strategy: str
    saved: Mapping[str, str]  # what `.env` has
    environment: Mapping[str, str]
    added: dict[str, str] = field(default_factory=dict)

    def secret(self, label: str, value: str) -> Setting:
        """A value that `.env` has already keeps its name, so that two reads of one system share a connection."""
        if isinstance(value, Setting):
            return value
        if VARIABLE_MARK in value:
            return Setting(as_literal(value))
        known = {**self.saved, **self.added}
        name = next((name for name in known if known[name] == value and name not in self.environment), None)
        if name is None:
            name = unused_name(variable_name(self.strategy, label), {*known, *self.environment})
            self.added[name] = value
        return Setting(f"${{{name}}}")

    def header(self, name: str, value: str) -> str:
        """Any header of a system's own may be its way of logging in."""
        is_harmless = name.lower() in _HARMLESS_HEADERS or (name.lower() == "referer" and "?" not in value)
        is_secret = _SECRET_NAME.search(name.lower()) or (len(value) >= _SHORTEST_IN_A_HEADER and not is_harmless)
        return self.secret(name, value) if is_secret or "{" in value or VARIABLE_MARK in value else value

    def parameter(self, name: str, value: Any) -> Any:
        text = exact_json.text_of(value)
        if isinstance(value, Setting | bool) or not text:
            return value
        if _SECRET_NAME.search(name.lower()):
            variable = self.secret(name, text)
            return variable if isinstance(value, str) else f"{{{{ '{variable}'|int }}}}"
        if not isinstance(value, str):
            return value
        return _LOOKS_RANDOM.sub(lambda found: self.secret(name, found[0]), as_literal(value))

    def save(self, path: Path) -> None:
        if not self.added:
            return
        lines = read_text(path).splitlines() if path.exists() else []
        for name, value in self.added.items():
            escaped = value.replace("\\", "\\\\").replace("'", "\\'")
            lines.append(f"{name}='{escaped}'")
        with replacing(path, 0o600) as scratch:
            scratch.write_text("\n".join(lines) + "\n", "utf-8")


def variable_name(strategy: str, label: str) -> str:
    words = re.findall(r"[A-Z0-9]+", f"{strategy} {label}".upper())
    name = "_".join(word for word in words if word != "X")
    return name if name[:1].isalpha() else f"SECRET_{name}".rstrip("_")
