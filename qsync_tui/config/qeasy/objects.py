"""The objects in pasted text, and whether each reads or writes."""

import json
from collections.abc import Iterator
from enum import StrEnum, auto
from typing import Any

from qsync_tui.basics.errors import UsageError
from qsync_tui.wording.sentences.qeasy_sentences import Qeasy

Metadata = dict[str, Any]


class Side(StrEnum):
    SOURCE = auto()
    TARGET = auto()


_SIDES = {"QUERY": Side.SOURCE, "EXECUTE": Side.TARGET}


def objects_in(text: str) -> Iterator[tuple[Metadata, Side | None]]:
    """Each with the side that it stands under, if any. They are copied one at a time, and may be pasted together."""
    decoder = json.JSONDecoder(parse_float=str, strict=False)
    position = 0
    while rest := text[position:].lstrip():
        try:
            value, position = decoder.raw_decode(text, len(text) - len(rest))
        except json.JSONDecodeError as error:
            raise UsageError(Qeasy.not_json(str(error.lineno), error.msg)) from None
        if isinstance(value, dict) and "api" in value:
            yield value, None
        elif isinstance(value, dict) and value.keys() & set(Side):
            yield from ((value[side], side) for side in Side if value.get(side))
        else:
            raise UsageError(Qeasy.no_api())


def side_of(metadata: Metadata, under: Side | None) -> Side | None:
    """Any sign of a write decides, since a write taken for a pull would be posted to on every run."""
    signs = {under, *(_SIDES.get(str(metadata.get(name)).upper()) for name in ("effect", "type"))}
    return next((side for side in (Side.TARGET, Side.SOURCE) if side in signs), None)


def is_no_op(metadata: Metadata) -> bool:
    return any(str(metadata.get(name)).endswith("空操作") for name in ("api", "name"))
