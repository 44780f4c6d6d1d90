"""`${NAME}` values, and the masking that keeps them out of everything qsync shows or stores."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil

from qsync_tui.basics.errors import UsageError
from qsync_tui.wording.sentences.general_sentences import General

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
MASK = "***"
_SHORT = 6  # a shorter secret is masked only as a whole word, or `1` would garble every number
_SHORTEST_IN_ADDRESS = 4  # less is a version or a company's number, such as `v2`
_HOST = re.compile(r"(?:[^/]*//)?[^/?]*")  # with its scheme and port
_LONG_PIECE = re.compile(r"[^/?&=]{10,}")  # of a path or a query; a shorter one is a word such as `api`


class Masker:
    def __init__(self) -> None:
        self._secrets: frozenset[str] = frozenset()
        self._pattern: re.Pattern[str] | None = None

    def add(self, secret: str) -> None:
        if secret and secret not in self._secrets:
            self._secrets |= {secret}
            longest_first = sorted(self._secrets, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(_as_pattern, longest_first)), re.IGNORECASE | re.ASCII)

    def __call__(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text


@lru_cache(maxsize=256)
def _in_base64(secret: str) -> list[str]:
    """What it becomes inside a longer text, at each of the three places where it can start in a group of bytes."""
    encoded = secret.encode(errors="replace")
    if len(encoded) < _SHORT:
        return []
    forms = []
    for before in range(3):
        written = b64encode(bytes(before) + encoded).decode()
        # A character stands for six bits, and those at the ends are shared with the neighbours.
        forms.append(written[ceil(before * 8 / 6) : (before + len(encoded)) * 8 // 6])
    return forms


def _as_pattern(secret: str) -> str:
    pattern = "".join(
        character if character.isascii() and character.isalnum() else _spellings(character) for character in secret
    )
    return pattern if len(secret) >= _SHORT else rf"(?<!\w){pattern}(?!\w)"


def _spellings(character: str) -> str:
    """Encoders differ on which characters they escape, so each may appear in any of its forms."""
    encoded = character.encode(errors="replace")
    escaped = {
        json.dumps(character)[1:-1],
        f"\\u{ord(character):04x}",
        f"\\{character}",
        repr(encoded)[2:-1],
        html.escape(character),
    }
    forms = map(re.escape, sorted({character, "+" if character == " " else character, *escaped}, key=len, reverse=True))
    return "(?:" + "|".join(["".join(f"%(?:25)?{byte:02x}" for byte in encoded), *forms]) + ")"


@dataclass(frozen=True)
class Secrets:
    """The variables that one job may use. Reading one registers it for masking."""

    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    mask: Masker = field(default_factory=Masker)

    def value(self, name: str, *, secret: bool = True) -> str:
        if name not in self.values:
            raise UsageError(General.variable_not_set(name))
        if secret:
            for form in (self.values[name], *_in_base64(self.values[name])):
                self.mask.add(form)
        return self.values[name]

    def expand(self, text: str, *, secret: bool = True) -> str:
        return VARIABLE.sub(lambda found: self.value(found[1], secret=secret), text)

    def expand_address(self, written: str) -> str:
        """A variable is a secret in the path or the query. The host is shown, so that a message says where it was."""
        address = self.expand(written, secret=False)
        host_ends = len(_HOST.findall(address)[0])
        for found in VARIABLE.finditer(written):
            start = len(self.expand(written[: found.start()], secret=False))
            value = self.values[found[1]]
            self.value(found[1], secret=start >= host_ends and len(value) >= _SHORTEST_IN_ADDRESS)
            for piece in _LONG_PIECE.findall(value[max(host_ends - start, 0) :]):  # it may be the whole address
                self.mask.add(piece)
        return address
