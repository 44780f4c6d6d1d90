"""Translating Qeasy (轻易云) metadata. Known patterns are rewritten, the rest is listed, and nothing is evaluated."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import yaml

from qsync_tui.config import templates
from qsync_tui.errors import UsageError
from qsync_tui.messages import verbatim
from qsync_tui.text import visible

Item = dict[str, Any]

_NO_OP = "写入空操作"
_EDGE = r"\{\{\s*(LAST_SYNC_TIME|CURRENT_TIME|DAYS_AGO_\d+)\s*"
_TIME_PATTERNS = (
    (rf"(?:_function\s+)?{_EDGE}\}}\}}\s*(?:000(?:\s*\*\s*1)?)", "ms"),
    (rf"_function\s+{_EDGE}\}}\}}\s*\*\s*1000", "ms"),
    (rf"{_EDGE}\|\s*date[tT]ime\s*\}}\}}", "datetime"),
    (rf"{_EDGE}\|\s*date\s*\}}\}}", "date"),
    (rf"{_EDGE}\}}\}}", "seconds"),
)
_PAGING = {"PAGINATION_START_PAGE": "PAGE", "PAGINATION_START_ROW": "OFFSET", "PAGINATION_PAGE_SIZE": "PAGE_SIZE"}
_PAGE_FIELD = re.compile(r"(current_?|cur_?)?page_?(no|num|number|index)?|current|start_index", re.IGNORECASE)
_SIZE_FIELD = re.compile(r"page_?size|per_?page|limit|size|count", re.IGNORECASE)
_REFERENCE = re.compile(r"\{\{\s*([^\W\d]\w*(?:\.[^\W\d]\w*)*)\s*(?:\|\s*(date[tT]ime|date)\s*)?\}\}")
_CODE = re.compile(r"\s*_[a-z]\w+[ (]|.*(\{\{|\{%|\{#|\$\{)", re.IGNORECASE | re.DOTALL)
_UNDERSTOOD = {"api", "method", "effect", "type", "id", "number", "name", "idCheck", "buildModel", "autoFillResponse"}
_UNDERSTOOD |= {"pagination", "request", "otherRequest", "response", "omissionRemedy"}


@dataclass
class Translation:
    config: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def yaml(self) -> str:
        comments = "".join(f"# To do: {visible(note)}\n" for note in self.notes)
        return comments + (
            yaml.safe_dump(self.config, allow_unicode=True, sort_keys=False, width=120) if self.config else ""
        )


def translate(texts: Sequence[str], name: str, connection: str) -> Translation:
    result = Translation()
    try:
        for metadata in (found for text in texts for found in _objects(text)):
            if _NO_OP in (metadata.get("api"), metadata.get("name")):
                result.notes.append(f"the target is {_NO_OP}, a no-op: this strategy is stage only, with no delivery")
                continue
            effect = metadata.get("effect") or metadata.get("type")
            _Translator(metadata, result.notes, is_target=effect == "EXECUTE").add_to(result.config, name, connection)
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise UsageError(
            verbatim(f"That is not in the shape of Qeasy metadata ({type(error).__name__}: {error}).")
        ) from None
    if not (result.config or result.notes):
        raise UsageError(verbatim("There is nothing to import. Paste the source object, as JSON."))
    return result


def _objects(text: str) -> Iterator[Item]:
    """Each object of the text: they are copied one at a time, and may be pasted together."""
    decoder, position = json.JSONDecoder(parse_float=str, strict=False), 0
    while text[position:].strip():
        try:
            value, position = decoder.raw_decode(text, len(text) - len(text[position:].lstrip()))
        except json.JSONDecodeError as error:
            raise UsageError(verbatim(f"Not valid JSON at line {error.lineno}: {error.msg}.")) from None
        if "api" in value:
            yield value
        elif "source" in value or "target" in value:
            yield from ({"effect": effect} | value[side] for side, effect in _EFFECTS.items() if side in value)
        else:
            raise UsageError(verbatim("That JSON has no `api`, so it isn't a Qeasy source or target object."))


_EFFECTS = {"source": "QUERY", "target": "EXECUTE"}


class _Untranslatable(Exception):
    pass


class _Translator:
    def __init__(self, metadata: Item, notes: list[str], is_target: bool) -> None:
        self._metadata, self._notes, self._is_target = metadata, notes, is_target
        self._size = int((metadata.get("pagination") or {}).get("pageSize") or 0)
        self._paging: dict[str, int] = {}
        self._window: dict[str, str] = {}

    def add_to(self, config: dict[str, Any], name: str, connection: str) -> None:
        metadata = self._metadata
        request = self._request()
        for setting in metadata.keys() - _UNDERSTOOD:
            if metadata[setting]:
                self._note(f"`{setting}` was not translated: {json.dumps(metadata[setting], ensure_ascii=False)}")
        section = config.setdefault("deliveries" if self._is_target else "strategies", {})
        label = f"{name}_save" if self._is_target else name
        label += f"_{len(section) + 1}" if section else ""
        if self._is_target:
            self._note(f"define the connection `target` and the reconciliation `{name}`, which decides what is sent")
            section[label] = {"reconciliation": name, "connection": "target", "request": request}
        else:
            self._note(f"define the connection `{connection}`, and a crontab: the metadata holds neither")
            section[label] = {"connection": connection, "request": request, **self._reading(request)}

    def _note(self, note: str) -> None:
        self._notes.append(f"{'target' if self._is_target else 'source'}: {note}")

    def _request(self) -> dict[str, Any]:
        metadata = self._metadata
        method, path = str(metadata.get("method") or "POST").upper(), str(metadata["api"])
        if not path.startswith("/") or _CODE.match(path):
            self._note(f"`{path}` is an operation's name, not a path: set request.path from the vendor's manual")
            path = "/" + re.sub(r"[^\w./-]", "", path).lstrip("/")
        fields = self._fields([*(metadata.get("request") or []), *(metadata.get("otherRequest") or [])], None)
        return {"method": method, "path": path, "query" if method == "GET" else "json": fields}

    def _reading(self, request: dict[str, Any]) -> dict[str, Any]:
        identity = str(self._metadata.get("id") or "0")
        identity = identity if identity != "0" else str(self._metadata.get("number") or "0")
        key = [found[1] for found in _REFERENCE.finditer(identity)] or [identity]
        if not all(re.fullmatch(r"[^\W\d][\w.]*", part) for part in key):
            self._note(f"`id` ({identity}) names no field: set key")
            key = ["id"]
        strategy: dict[str, Any] = {"response": {"rows": "data"}, "key": key[0] if len(key) == 1 else key}
        self._note("`qsync check --probe` will suggest response.rows, response.total and time")
        if paging := self._paging | ({"size": self._size} if self._size else {}):
            strategy["paging"] = paging
        if "LAST_SYNC_TIME" in templates.variables_in(request):
            strategy["window"] = {"start": str((datetime.now(UTC) - timedelta(days=30)).date()), **self._window}
            self._note("set window.start to where history begins")
        if remedy := self._metadata.get("omissionRemedy"):
            strategy |= self._sweep(remedy)
        return strategy

    def _sweep(self, remedy: Item) -> dict[str, Any]:
        sweep = {"crontab": remedy["crontab"]} if remedy.get("crontab") else {}
        for item in remedy.get("takeOverRequest") or []:
            if days := re.search(r"DAYS_AGO_(\d+)", str(item.get("value"))):
                sweep.setdefault("lookback", f"{max(int(days[1]), 1)}d")
            elif "CURRENT_TIME" not in str(item.get("value")):
                self._note(f"omissionRemedy's `{item.get('field')}` was not translated: {item.get('value')}")
        return {"sweep": sweep} if sweep else {}

    def _fields(self, items: list[Item], detail_list: str | None) -> dict[str, Any]:
        fields = {}
        for item in items:
            try:
                if (value := self._value(item, detail_list)) is not None:
                    fields[str(item["field"])] = value
            except _Untranslatable:
                parser = f", parser {json.dumps(item['parser'], ensure_ascii=False)}" if item.get("parser") else ""
                self._note(f"`{item['field']}` was left out, as it can't be translated: {item.get('value')}{parser}")
        return fields

    def _value(self, item: Item, detail_list: str | None) -> Any:
        value, kind = item.get("value"), item.get("type")
        if children := item.get("children"):
            if kind != "array":
                return self._fields(children, detail_list)
            if not (self._is_target and value):
                return [self._fields(children, detail_list)]
            if not re.fullmatch(r"[\w.]+", value):
                raise _Untranslatable
            inner = re.sub(rf"^{re.escape(detail_list)}\.", "item.", value) if detail_list else value
            return {templates.EACH: inner, templates.ITEM: self._fields(children, value)}
        if value is None or value == "":
            return None
        text = value.strip() if isinstance(value, str) else json.dumps(value)
        template = (
            self._row_template(text, detail_list) if self._is_target else self._pull_template(str(item["field"]), text)
        )
        if template is None and _CODE.match(text):
            raise _Untranslatable
        if parser := item.get("parser"):
            if template or parser.get("name") != "StringToArray":
                raise _Untranslatable
            return text.split(parser.get("params") or ",")
        if template is None and kind in ("int", "integer") and re.fullmatch(r"-?(0|[1-9][0-9]*)", text):
            return int(text)
        return template or (text == "true" if kind in ("bool", "boolean") and text in ("true", "false") else value)

    def _pull_template(self, name: str, text: str) -> str | None:
        for pattern, style in _TIME_PATTERNS:
            if found := re.fullmatch(pattern, text):
                edge = found[1]
                if edge.startswith("DAYS_AGO_"):
                    self._window["overlap"] = f"{edge.removeprefix('DAYS_AGO_')}d"
                    self._note(f"`{name}` was {edge}; it is now the window's start, with that much overlap")
                    edge = "LAST_SYNC_TIME"
                return f"{{{{{edge}|{style}}}}}"
        if (found := _REFERENCE.fullmatch(text)) and found[1] in _PAGING:
            return f"{{{{{_PAGING[found[1]]}}}}}"
        if text in ("0", "1") and _PAGE_FIELD.fullmatch(name):
            self._paging |= {"first": 0} if text == "0" else {}
            return "{{PAGE}}"
        if text.isdecimal() and int(text) and _SIZE_FIELD.fullmatch(name):
            self._size = int(text)
            return "{{PAGE_SIZE}}"
        return None

    def _row_template(self, text: str, detail_list: str | None) -> str | None:
        if not _REFERENCE.search(text) or _CODE.match(_REFERENCE.sub("", text)):
            return None

        def rewritten(found: re.Match[str]) -> str:
            if re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)+", found[1]):  # the platform's own variable, not a row's field
                raise _Untranslatable
            path = re.sub(rf"^{re.escape(detail_list)}\.", "item.", found[1]) if detail_list else found[1]
            return f"{{{{{path}{f'|{found[2].lower()}' if found[2] else ''}}}}}"

        return _REFERENCE.sub(rewritten, text)
