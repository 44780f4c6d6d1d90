"""`qsync init`: a new strategy, in a new config or in the one that is there. Nothing is asked of any system."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from qsync_tui.api.setup_calls import Added, Origin
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.secrets import VARIABLE
from qsync_tui.basics.text_files import replacing
from qsync_tui.config import templates
from qsync_tui.config.document import Document, Unquoted
from qsync_tui.config.editor import as_yaml, change_config, unused_name
from qsync_tui.config.setting_types import zone_named
from qsync_tui.config.settings import DATABASES
from qsync_tui.connectors.registry import read_config
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.times import local, parse_argument
from qsync_tui.onboarding.credentials import Vault
from qsync_tui.onboarding.curl import read_of_curl
from qsync_tui.onboarding.openapi import Wish, read_of_document
from qsync_tui.onboarding.parameters import roles_in
from qsync_tui.onboarding.reads import Read, Setting, name_at, rewritten, scalars
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.file_sentences import File
from qsync_tui.wording.sentences.setup_sentences import Draft

DEFAULT_ZONE = "Asia/Shanghai"
_NAMES_NOTHING = re.compile(r"list|query|search|page|get|all|index|api|v\d+|[\d-]+|\{.*")
_DATABASE_PASSWORD = re.compile(r"(?<=://)([^:/@]*:)(.*)(?=@)|([?&](?:password|pwd)=)([^&]*)", re.DOTALL)


@dataclass
class _Draft:
    strategy: dict[str, Any]
    connection: dict[str, Any] | None = None
    notes: list[Message] = field(default_factory=list)


def add_strategy(path: Path, origin: Origin, saved: Mapping[str, str], now: int) -> Added:
    """`saved` is what the `.env` beside the config has. Neither file changes unless the result is valid."""
    zone = _zone_for(path, origin.timezone)
    read = _read_of(origin, zone, now)
    name = origin.name or _name_for(origin, read)
    vault = Vault(name, saved, os.environ)
    if read:
        draft = _of_read(read, vault, zone, _history(origin, zone, now))
    elif origin.table:
        draft = _of_table(origin, path.parent, vault)
    else:
        draft = _Draft({"file": _from_config(origin.file or "", path.parent)})
    settings = _settings(name, draft, Document(path).read() if path.exists() else {})
    _save(path, settings, zone, vault)
    used = {found for text in templates.texts(settings) for found in VARIABLE.findall(text)}
    if vault.added:
        draft.notes.append(Draft.secrets_saved(joined(vault.added)))
    if unset := sorted(used - {*saved, *vault.added, *os.environ}):
        draft.notes.append(Draft.set_variables(joined(unset)))
    return Added(name, as_yaml(settings), draft.notes, needs_variables=bool(unset))


def _zone_for(path: Path, given: str | None) -> ZoneInfo:
    if path.exists() and given:
        raise UsageError(Draft.has_zone(path))
    try:
        return read_config(path).zone if path.exists() else zone_named(given or DEFAULT_ZONE)
    except ValueError as error:
        raise UsageError(error.args[0]) from None


def _history(origin: Origin, zone: tzinfo, now: int) -> dict[str, str]:
    """Where it begins, unless the pasted times are to say. For a document, the probe finds the first row."""
    if origin.start:
        start = local(parse_argument(origin.start, zone, now), zone)
        return {"start": f"{start:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")}
    return {"initial": "full"} if origin.openapi else {}


def _read_of(origin: Origin, zone: tzinfo, now: int) -> Read | None:
    if origin.curl:
        return read_of_curl(origin.curl)
    if origin.openapi:
        wish = Wish(origin.name, origin.operation, origin.url, dict(origin.parameters), local(now, zone))
        return read_of_document(Path(origin.openapi), wish)
    return None


def _name_for(origin: Origin, read: Read | None) -> str:
    if read:
        steps = [step for step in read.request["path"].split("/") if step.isidentifier()]
        name = next((step for step in reversed(steps) if not _NAMES_NOTHING.fullmatch(step.lower())), "")
    else:
        name = origin.table or Path(origin.file or "").name.partition(".")[0]
    return re.sub(r"\W+", "_", name).strip("_") or "records"


def _of_read(read: Read, vault: Vault, zone: tzinfo, history: dict[str, str]) -> _Draft:
    roles = roles_in(read.request, zone)
    connection = _connection_of(read, vault) | ({"timezone": "UTC"} if roles.is_in_utc else {})
    request = rewritten(read.request, lambda at, value: roles.templates.get(at) or vault.parameter(name_at(at), value))
    window = _window_of(roles.window, history)
    notes = [*read.notes, *roles.notes]
    if "start" in window:
        notes.append(Draft.history_begins(window["start"]))
    if _is_signed(read):
        notes.append(Draft.signed())
    strategy = {"request": request, "paging": roles.paging, "window": window}
    return _Draft({name: value for name, value in strategy.items() if value}, connection, notes)


def _window_of(pasted: dict[str, Any], history: dict[str, str]) -> dict[str, Any]:
    window = dict(pasted)
    if window and history:
        window.pop("start", None)
        window = history | window
    if "start" in window:
        window["start"] = Unquoted(window["start"])
    return window


def _is_signed(read: Read) -> bool:
    return any(re.search(r"sign(ature)?$", name_at(at).lower()) for at, _ in scalars([read.request, read.headers]))


def _connection_of(read: Read, vault: Vault) -> dict[str, Any]:
    auth = {name: value if name == "type" else vault.secret(name, value) for name, value in read.auth.items()}
    headers = {name: vault.header(name, value) for name, value in read.headers.items()}
    proxy = vault.secret("proxy", read.proxy) if read.proxy and "@" in read.proxy else read.proxy
    connection = {"url": read.url, "auth": auth, "headers": headers, "proxy": proxy}
    return {name: value for name, value in connection.items() if value}


def _of_table(origin: Origin, folder: Path, vault: Vault) -> _Draft:
    def hidden(found: re.Match[str]) -> str:
        before, password = found[1] or found[3], found[2] or found[4] or ""
        is_kept = not password or VARIABLE.fullmatch(password)
        return found[0] if is_kept else before + vault.secret("password", unquote(password))

    scheme, _, rest = (origin.url or "").partition("://")
    if scheme.lower() not in DATABASES:
        raise UsageError(Draft.not_a_database(joined(DATABASES)))
    if scheme.lower() == "sqlite":
        url = f"sqlite:///{_from_config(rest.removeprefix('/'), folder)}"
    else:
        url = _DATABASE_PASSWORD.sub(hidden, origin.url or "")
    return _Draft({"table": origin.table}, {"url": Setting(url)})


def _from_config(file: str, folder: Path) -> str:
    """The operator names a file from where they stand, and the config from its own folder."""
    path = Path(file).expanduser()
    if not (path.is_file() or any(Path(path.anchor).glob(str(path.relative_to(path.anchor))))):
        raise UsageError(File.no_such_file(file))
    return file if path.is_absolute() else os.path.relpath(path, folder)


def _settings(name: str, draft: _Draft, existing: Mapping[str, Any]) -> dict[str, Any]:
    if name.casefold() in (each.casefold() for each in existing.get("strategies") or {}):
        raise UsageError(Draft.name_taken(name))
    if draft.connection is None:
        return {"strategies": {name: draft.strategy}}
    connections = existing.get("connections") or {}
    for shared, connection in connections.items():
        if _identity(connection) == _identity(draft.connection):
            return {"strategies": {name: {"connection": shared, **draft.strategy}}}
    own = unused_name(name, connections)
    return {"connections": {own: draft.connection}, "strategies": {name: {"connection": own, **draft.strategy}}}


def _identity(connection: Mapping[str, Any]) -> str:
    """Strategies that share a connection share its rate limit."""
    return exact_json.dumps(
        [connection.get(name) for name in ("url", "auth", "headers", "proxy", "timezone", "vendor")]
    )


def _save(path: Path, settings: dict[str, Any], zone: ZoneInfo, vault: Vault) -> None:
    if path.exists():
        read_config(path, settings)
        change_config(path, settings)
    else:
        with replacing(path) as scratch:
            scratch.write_text(as_yaml({"timezone": zone.key}), "utf-8")
            read_config(scratch, settings)
            sections = ({"timezone": zone.key}, *({name: section} for name, section in settings.items()))
            scratch.write_text("\n".join(map(as_yaml, sections)), "utf-8")
    vault.save(path.parent / ".env")
