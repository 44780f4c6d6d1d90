"""From pasted objects to a config, with a note for everything that is left to do."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.terminal_text import visible
from qsync_tui.config.qeasy.objects import Metadata, Side, is_no_op, objects_in, side_of
from qsync_tui.config.qeasy.request_items import is_constant, nested, text_of
from qsync_tui.config.qeasy.source_object import SourceFields, bill_query, is_bill_query
from qsync_tui.config.qeasy.target_object import TargetFields
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.qeasy_sentences import Qeasy
from qsync_tui.wording.sentences.result_sentences import Result

_METHODS = ("GET", "POST", "PUT", "PATCH")
_UNDERSTOOD = {"api", "method", "effect", "type", "id", "number", "name", "idCheck", "buildModel", "autoFillResponse"}
_UNDERSTOOD |= {"pagination", "request", "otherRequest", "response", "otherResponse"}
_TARGET = "target"


class _Envelope(NamedTuple):
    """`otherResponse`, which is read by position."""

    status: str = ""
    ok: str = ""
    rows: str = ""
    paging: str = ""

    @classmethod
    def of(cls, metadata: Metadata) -> "_Envelope":
        entries = [each if isinstance(each, dict) else {"value": each} for each in metadata.get("otherResponse") or []]
        texts = [text if is_constant(text) else "" for text in map(text_of, entries[:4])]
        return cls(rows=texts[0]) if texts and not any(texts[1:]) else cls(*texts)


@dataclass
class Translation:
    name: str
    connection: str
    config: dict[str, Any] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)

    @property
    def yaml(self) -> str:
        comments = "".join(f"# {' '.join(visible(str(Result.to_do(note))).splitlines())}\n" for note in self.notes)
        settings = yaml.safe_dump(self.config, allow_unicode=True, sort_keys=False, width=1000) if self.config else ""
        return comments + settings

    def add(self, metadata: Metadata, side: Side) -> None:
        envelope = _Envelope.of(metadata)
        notes = _notes_on_reply(metadata, envelope)
        if side is Side.SOURCE:
            self._add_errors(self.connection, envelope)
            self._add_entry("strategies", self.name, self._strategy(metadata, envelope, notes))
            notes += _notes_on_the_rest(metadata, _UNDERSTOOD | {"omissionRemedy"})
        else:
            self._add_errors(_TARGET, envelope)
            self._add_entry("deliveries", f"{self.name}_save", self._delivery(metadata, notes))
            notes += _notes_on_the_rest(metadata, _UNDERSTOOD)
        self.notes += [General.labelled(side.value, note) for note in dict.fromkeys(notes)]

    def _add_errors(self, connection: str, envelope: _Envelope) -> None:
        if envelope.status and envelope.ok:
            errors = {"code": envelope.status, "ok": [envelope.ok]}
            self.config.setdefault("connections", {})[connection] = {"errors": errors}

    def _add_entry(self, section: str, name: str, entry: dict[str, Any]) -> None:
        """Any but the first gets a number after its name."""
        entries = self.config.setdefault(section, {})
        entries[f"{name}_{len(entries) + 1}" if entries else name] = entry

    def _strategy(self, metadata: Metadata, envelope: _Envelope, notes: list[Message]) -> dict[str, Any]:
        if is_bill_query(metadata):
            settings, source = bill_query(metadata)
        else:
            items = nested(metadata.get("request"), metadata.get("otherRequest"))
            source = SourceFields(metadata, items, envelope.paging)
            settings = {"request": _request(metadata, source.fields, notes)}
            settings |= {"response": {"rows": envelope.rows or "data"}, **source.strategy()}
        notes += [*source.notes, Qeasy.define_source(self.connection), Qeasy.probe()]
        return {"connection": self.connection, **settings}

    def _delivery(self, metadata: Metadata, notes: list[Message]) -> dict[str, Any]:
        target = TargetFields()
        request = _request(metadata, target.of(nested(metadata.get("request"), metadata.get("otherRequest"))), notes)
        notes += [*target.notes, Qeasy.define_target(_TARGET, self.name)]
        return {"reconciliation": self.name, "connection": _TARGET, "request": request}


def _notes_on_reply(metadata: Metadata, envelope: _Envelope) -> list[Message]:
    notes = []
    if metadata.get("otherResponse") and (envelope.paging or not (envelope.rows or envelope.ok)):
        notes.append(Qeasy.not_translated("otherResponse", envelope.paging or _shown(metadata["otherResponse"])))
    if str(metadata.get("type")).upper() == "SQL":
        notes.append(Qeasy.sql())
    return notes


def _notes_on_the_rest(metadata: Metadata, understood: set[str]) -> Iterator[Message]:
    for setting, value in metadata.items():
        if value and setting not in understood:
            said = Qeasy.condition if setting == "condition" else Qeasy.not_translated
            yield said(setting, _shown(value))


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _request(metadata: Metadata, fields: dict[str, Any], notes: list[Message]) -> dict[str, Any]:
    method = str(metadata.get("method") or "POST").upper()
    api = str(metadata["api"]).strip()
    if method not in _METHODS:
        notes.append(Qeasy.not_translated("method", method))
        method = "POST"
    path = re.sub(r"^https?://[^/]+", "", api)  # the host belongs to the connection
    if not (path.startswith("/") and is_constant(path)):
        notes.append(Qeasy.no_path(path))
        path = "/" + re.sub(r"[^\w./-]", "", path).lstrip("/")
    return {"method": method, "path": path, "query" if method == "GET" else "json": fields}


def translate(texts: Sequence[str], name: str, connection: str, sides: Sequence[Side] = ()) -> Translation:
    """`sides` are the operator's word, in order, for the objects that don't say whether they read or write."""
    result = Translation(name, connection)
    try:
        unknown = _add_objects(result, texts, iter(sides))
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise UsageError(Qeasy.wrong_shape(f"{type(error).__name__}: {error}")) from None
    if not result.config and (unknown or not result.notes):
        raise UsageError(unknown[0] if unknown else Qeasy.nothing())
    result.notes += unknown
    return result


def _add_objects(result: Translation, texts: Sequence[str], sides: Iterator[Side]) -> list[Message]:
    """Returns a note for each object whose side isn't known."""
    unknown = []
    for text in texts:
        for metadata, under in objects_in(text):
            if is_no_op(metadata):
                result.notes.append(Qeasy.no_op(metadata.get("api") or metadata["name"]))
            elif side := side_of(metadata, under) or next(sides, None):
                result.add(metadata, side)
            else:
                unknown.append(Qeasy.which_side(metadata["api"]))
    return unknown
