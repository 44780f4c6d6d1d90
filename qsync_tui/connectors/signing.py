"""The pieces that vendors' signatures share."""

import hashlib
from collections.abc import Mapping
from typing import Any

from qsync_tui.grammars import exact_json


def md5(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def as_texts(fields: Mapping[str, Any]) -> dict[str, str]:
    """As a form carries them, with objects and lists as JSON."""
    return {name: exact_json.text_of(value) or "" for name, value in fields.items()}


def run_together(fields: Mapping[str, str]) -> str:
    """Each name and its value, in the order of the names."""
    return "".join(name + fields[name] for name in sorted(fields))
