"""Other people's text, made safe and plain to read in a terminal."""

import re
import unicodedata
from collections.abc import Sequence

_EDGE_SPACES = re.compile(r"^ +| +$")
_PICTURES = {"\t": "⇥", "\n": "↵"}


def visible(text: object) -> str:
    """The text with control and invisible characters spelled out, so none can act on the terminal or hide."""
    shown = "" if text is None else str(text)
    return shown if shown.isprintable() else "".join(map(_spelled, shown))


def visible_key(key: str | None) -> str:
    """As `visible`, with the spaces that a key starts or ends with shown too."""
    return "–" if key is None else _EDGE_SPACES.sub(lambda spaces: "␣" * len(spaces[0]), visible(key))


def _spelled(character: str) -> str:
    if character.isprintable() or unicodedata.category(character) == "Cn":  # newer than Python's tables
        return character
    return _PICTURES.get(character) or character.encode("unicode_escape").decode()


def first_few(texts: Sequence[str], most: int) -> str:
    return ", ".join([*texts[:most], "…"] if len(texts) > most else texts)
