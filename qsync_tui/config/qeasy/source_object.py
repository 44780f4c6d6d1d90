"""A source object as a strategy's settings."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from qsync_tui.config import templates
from qsync_tui.config.qeasy.objects import Metadata
from qsync_tui.config.qeasy.request_items import Fields, Item, flattened, is_constant, nested, text_of
from qsync_tui.config.qeasy.time_variables import Edge, Times, Use, duration_text, uses_in
from qsync_tui.wording.sentences.qeasy_sentences import Qeasy

_PAGING = {"PAGINATION_START_PAGE": "PAGE", "PAGINATION_START_ROW": "OFFSET", "PAGINATION_PAGE_SIZE": "PAGE_SIZE"}
# Paging is often a constant that the platform counts up, so only a field's name tells.
_PAGE_FIELD = re.compile(r"(current|cur|now)?page(no|num|number|index|idx|current)?|current|startindex")
_OFFSET_FIELD = re.compile(r"offset|skip(count)?|startrow")
_SIZE_FIELD = re.compile(r"page(size|limit)|perpage|limit|size|count")
_NAME = re.compile(r"[^\W\d][\w.]*")

_BILL_QUERY = "/Kingdee.BOS.WebApi.ServicesStub.DynamicFormService.ExecuteBillQuery.common.kdsvc"
_BILL_ARGUMENTS = {"FormId", "FieldKeys", "FilterString", "OrderString", "StartRow", "Limit", "TopRowCount"}
_MOST_BILLS = 2000


class SourceFields(Fields):
    def __init__(self, metadata: Metadata, items: list[Item], page_field: str = "") -> None:
        super().__init__()
        self.metadata = metadata
        self.times = Times([*flattened(items)])
        self._page_field = page_field
        size = str((metadata.get("pagination") or {}).get("pageSize") or 0)
        self.paging = {"size": int(size)} if size.isdecimal() and int(size) else {}
        self.fields = self.of(items)

    def template(self, item: Item, lists: tuple[str, ...]) -> str | None:
        text = text_of(item)
        variable = _PAGING.get(text.removeprefix("{{").removesuffix("}}").strip()) or self._paging_by_name(item, text)
        return "{{" + variable + "}}" if variable else self.times.template(item)

    def _paging_by_name(self, item: Item, text: str) -> str | None:
        """The variable that a constant stands for. The constant itself goes into `paging`."""
        name = re.sub(r"[_-]", "", str(item["field"])).lower()
        if text in ("0", "1") and _OFFSET_FIELD.fullmatch(name):
            self._count_from(int(text), usually=0)
            return "OFFSET"
        if text.isdecimal() and int(text) and _SIZE_FIELD.fullmatch(name):
            self.paging["size"] = int(text)
            return "PAGE_SIZE"
        if text in ("0", "1") and (_PAGE_FIELD.fullmatch(name) or item["field"] == self._page_field):
            self._count_from(int(text), usually=1)
            return "PAGE"
        return None

    def _count_from(self, first: int, usually: int) -> None:
        if first != usually:
            self.paging["first"] = first

    def strategy(self) -> dict[str, Any]:
        """All but the request and the response."""
        used = templates.variables_in(self.fields)
        if not used & {"PAGE", "OFFSET"}:
            self.notes.append(Qeasy.no_paging())
        window = self._window(used) if Edge.START in used else None
        settings = {"key": self.key(), "paging": self.paging, "window": window, "sweep": self._sweep()}
        if not settings["key"]:
            self.notes.append(Qeasy.no_key())
        return {name: value for name, value in settings.items() if value}

    def key(self) -> str | list[str]:
        """`id` and `number` are a path, or paths in braces, or 0."""
        for setting in ("id", "number"):
            text = str(self.metadata.get(setting) or "").strip()
            parts = re.findall(r"\{\{\s*(.*?)\s*\}\}", text) or [text]
            if all(_NAME.fullmatch(part) and is_constant(part) for part in parts):
                return parts if parts[1:] else parts[0]
        return []

    def _window(self, used: set[str]) -> dict[str, str]:
        times = self.times
        window = {"start": str((datetime.now(UTC) - timedelta(days=30)).date())}
        self.notes.append(Qeasy.set_start())
        lengths = {"overlap": times.overlap, "settle": times.settle}
        window |= {name: duration_text(length) for name, length in lengths.items() if length}
        edges = [use for use in times.uses if use.edge]
        for use in edges:
            self._note_edge(use)
        if Edge.END not in used and any(use.style == "date" for use in edges):
            window["period"] = "day"
        return window

    def _note_edge(self, use: Use) -> None:
        if use.name != use.edge:
            said = Qeasy.now_start if use.edge is Edge.START else Qeasy.now_end
            self.notes.append(said(use.item["field"], use.name))
        if use.style == "seconds":
            self.notes.append(Qeasy.in_seconds(use.item["field"]))

    def _sweep(self) -> dict[str, str]:
        remedy = self.metadata.get("omissionRemedy") or {}
        sweep = {"crontab": str(remedy["crontab"])} if remedy.get("crontab") else {}
        longest = 0
        for item in flattened(remedy.get("takeOverRequest") or []):
            if uses := uses_in(item):
                longest = max(longest, *(use.ago or 0 for use in uses))
            elif text_of(item):
                self.notes.append(Qeasy.not_translated(f"omissionRemedy.{item.get('field')}", text_of(item)))
        return sweep | ({"lookback": duration_text(longest)} if longest else {})


def is_bill_query(metadata: Metadata) -> bool:
    fields = {item["field"] for item in nested(metadata.get("request"), metadata.get("otherRequest"))}
    return "FieldKeys" in fields or "executebillquery" in str(metadata["api"]).lower()


def bill_query(metadata: Metadata) -> tuple[dict[str, Any], SourceFields]:
    """Kingdee Galaxy's, where `request` lists the columns: each with its staged name, and Kingdee's key as value."""
    listed, arguments = _columns_and_arguments(metadata)
    written = text_of(arguments.pop("FieldKeys", {}))
    source = SourceFields(metadata, [*arguments.values()])
    columns = _bill_columns(listed, written)
    for name, key in list(columns.items()):
        if not (_NAME.fullmatch(key) and is_constant(key)):
            source.notes.append(Qeasy.left_out(name, columns.pop(name)))
    if not columns:
        source.notes.append(Qeasy.left_out("FieldKeys", written))

    source.fields.setdefault("OrderString", _order_by(source.key(), columns))  # without it no order is promised
    source.fields |= {"FieldKeys": ",".join(columns.values()), "TopRowCount": 0}
    source.fields |= {"StartRow": "{{OFFSET}}", "Limit": "{{PAGE_SIZE}}"}
    source.paging = {"size": min(source.paging.get("size", _MOST_BILLS), _MOST_BILLS)}
    source.notes.append(Qeasy.galaxy())
    request = {"method": "POST", "path": _BILL_QUERY, "json": {"data": source.fields}}
    return {"request": request, "response": {"columns": [*columns] or None}, **source.strategy()}, source


def _columns_and_arguments(metadata: Metadata) -> tuple[list[Item], dict[str, Item]]:
    columns = []
    arguments = {}
    for item in metadata.get("request") or []:
        if item["field"] in _BILL_ARGUMENTS:
            arguments[item["field"]] = item
        else:
            columns.append(item)
    return columns, arguments | {item["field"]: item for item in metadata.get("otherRequest") or []}


def _bill_columns(listed: list[Item], field_keys: str) -> dict[str, str]:
    """Kingdee's key for each staged name. A `FieldKeys` that is written out says which are asked for."""
    columns = {str(item["field"]): text_of(item) or str(item["field"]) for item in listed}
    if not (field_keys and is_constant(field_keys)):
        return columns
    names = {key: name for name, key in columns.items()}
    return {names.get(key, key): key for key in map(str.strip, field_keys.split(","))}


def _order_by(key: str | list[str], columns: dict[str, str]) -> str:
    names = [key] if isinstance(key, str) else key
    return ",".join(columns[name] for name in names if name in columns)
