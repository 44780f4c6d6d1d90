"""A target object's items as templates over a row."""

import re
from typing import Any

from qsync_tui.config import templates
from qsync_tui.config.qeasy.request_items import VARIABLE, Fields, Item, Untranslatable, is_constant, text_of
from qsync_tui.wording.sentences.qeasy_sentences import Qeasy

_PATH = r"[^\W\d]\w*(?:\.\w+)*"
_REFERENCE = re.compile(rf"\{{\{{\s*({_PATH})\s*(?:\|\s*(date[tT]ime|date)\s*)?\}}\}}")
_LIST = re.compile(rf"(?:\{{\{{\s*)?({_PATH})(?:\s*\}}\}})?")
_DETAIL_ROWS = "_Flist"


class TargetFields(Fields):
    def template(self, item: Item, lists: tuple[str, ...]) -> str | None:
        text = text_of(item)
        # An array names its list without braces. With a parser, its value is text to be split.
        is_array = item.get("type") == "array" and not item.get("parser") and isinstance(item["value"], str)
        if is_array or text == _DETAIL_ROWS:
            return "{{" + _within(self._list_of(item), lists) + "}}"
        if not _REFERENCE.search(text):
            return None
        if VARIABLE.search(text) or not is_constant(_REFERENCE.sub("", text)):
            raise Untranslatable

        def rewritten(found: re.Match[str]) -> str:
            return "{{" + _within(found[1], lists) + (f"|{found[2].lower()}" if found[2] else "") + "}}"

        return _REFERENCE.sub(rewritten, text)

    def array(self, item: Item, lists: tuple[str, ...]) -> Any:
        if not text_of(item):
            return super().array(item, lists)
        path = self._list_of(item)
        return {templates.EACH: _within(path, lists), templates.ITEM: self.of(item["children"], (*lists, path))}

    def _list_of(self, item: Item) -> str:
        if not (found := _LIST.fullmatch(text_of(item))) or VARIABLE.search(found[1]):
            raise Untranslatable
        if found[1] == _DETAIL_ROWS:
            self.notes.append(Qeasy.detail_rows(item["field"], _DETAIL_ROWS))
        return found[1]


def _within(path: str, lists: tuple[str, ...]) -> str:
    """Inside a list, a path through that list means the current item. An outer list's item is out of reach."""
    if lists and path.startswith(f"{lists[-1]}."):
        return "item" + path.removeprefix(lists[-1])
    if any(path.startswith(f"{outer}.") for outer in lists):
        raise Untranslatable
    return f"ROW.{path}" if lists and path.partition(".")[0] == "item" else path
