"""`${NAME}` values, and the masking that keeps them out of everything qsync shows or stores."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, quote_plus

from qsync_tui.errors import UsageError

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
MASK = "***"
_SHORT = 6  # a shorter secret is masked only as a whole word, or `1` would garble every number


class Masker:
    def __init__(self) -> None:
        self._spellings: frozenset[str] = frozenset()
        self._pattern: re.Pattern[str] | None = None

    def add(self, secret: str) -> None:
        if not secret or secret in self._spellings:
            return
        escaped = json.dumps(secret)[1:-1]
        encoded = {quote(secret), quote(secret, safe=""), quote_plus(secret), quote(quote(secret, safe=""))}
        written = {escaped, escaped.replace("/", r"\/"), json.dumps(secret, ensure_ascii=False)[1:-1]}
        self._spellings |= {secret, repr(secret)[1:-1], repr(secret.encode())[2:-1], *written, *encoded}
        longest_first = sorted(self._spellings, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_as_pattern, longest_first)), re.IGNORECASE | re.ASCII)

    def __call__(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text


def _as_pattern(spelling: str) -> str:
    return re.escape(spelling) if len(spelling) >= _SHORT else rf"(?<!\w){re.escape(spelling)}(?!\w)"


@dataclass(frozen=True)
class Secrets:
    """The variables that one job may use. Reading one registers it for masking."""

    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    mask: Masker = field(default_factory=Masker)

    def value(self, name: str, *, secret: bool = True) -> str:
        if name not in self.values:
            raise UsageError(f"${{{name}}} is not set. Export {name}, or put it in the .env beside the config.")
        if secret:
            self.mask.add(self.values[name])
        return self.values[name]

    def expand(self, text: str, *, secret: bool = True) -> str:
        return VARIABLE.sub(lambda found: self.value(found[1], secret=secret), text)
