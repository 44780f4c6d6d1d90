"""From a file to a `Config`, reporting every problem at once."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from qsync_tui.config.checks import Profile, check_across
from qsync_tui.config.document import Document, Location
from qsync_tui.config.mappings import read_mappings
from qsync_tui.config.model import SECTIONS, Config
from qsync_tui.config.settings import Settings
from qsync_tui.errors import suggest

_PLAIN_WORDS = {
    "missing": "this setting is required",
    "model_type": "expected a group of settings, such as {name: value}",
    "dict_type": "expected a group of settings, such as {name: value}",
    "int_parsing": "expected a whole number",
    "string_pattern_mismatch": "expected a size such as 2GB",
}


def load_config(path: Path, profiles: Mapping[str, Profile]) -> Config:
    document = Document(path)
    raw = document.read()
    _apply_vendors(raw, profiles, document)
    _drop_unknown(raw, Settings, (), document)
    names = {section: list(_entries(raw, section)) for section in ("connections", "mappings", *SECTIONS.values())}
    settings = _validate(raw, document)
    mappings, files = read_mappings(settings.mappings, document)
    config = Config(path, settings, mappings, (path, *files))
    check_across(config, names, profiles, document)
    document.raise_problems()
    return config


def overlaid(base: Any, override: Any) -> Any:
    """`override` on top of `base`. A null takes a setting of the base away."""
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return _copied(override)
    joined = _copied(base) | {name: overlaid(base.get(name), value) for name, value in override.items()}
    return {name: value for name, value in joined.items() if value is not None or name not in base}


def _copied(value: Any) -> Any:
    return {name: _copied(item) for name, item in value.items()} if isinstance(value, dict) else value


def _entries(raw: dict[str, Any], section: str) -> dict[str, Any]:
    entries = raw.get(section)
    return entries if isinstance(entries, dict) else {}


def _apply_vendors(raw: dict[str, Any], profiles: Mapping[str, Profile], document: Document) -> None:
    vendors = {name: profile for name, profile in profiles.items() if profile.is_vendor}
    connections, strategies = _entries(raw, "connections"), _entries(raw, "strategies")
    vendor_of = {}
    for name, connection in connections.items():
        if isinstance(connection, dict) and isinstance(vendor := connection.get("vendor"), str):
            if vendor in vendors:
                vendor_of[name] = vendors[vendor]
                connections[name] = overlaid(vendors[vendor].defaults, connection)
            else:
                document.complain(("connections", name, "vendor"), f"unknown vendor. {suggest(vendor, vendors)}")
    for name, strategy in strategies.items():
        if not isinstance(strategy, dict):
            continue
        if isinstance(preset := strategy.get("preset"), str):
            profile = vendor_of.get(str(strategy.get("connection")))
            if profile and preset in profile.presets:
                strategy = strategies[name] = overlaid(profile.presets[preset], strategy)
            else:
                hint = suggest(preset, profile.presets) if profile else "Presets come with a connection's vendor."
                document.complain(("strategies", name, "preset"), f"unknown preset. {hint}")
        if isinstance(deletions := strategy.get("deletions"), dict):
            deletions["request"] = overlaid(strategy.get("request"), deletions.get("request"))


def _drop_unknown(value: Any, annotation: Any, location: Location, document: Document) -> None:
    """Reports and removes unknown settings, so that the rest of their entry is still checked."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is dict and isinstance(value, dict):
        for name, item in value.items():
            _drop_unknown(item, arguments[1], (*location, name), document)
    elif origin is list and isinstance(value, list):
        for index, item in enumerate(value):
            _drop_unknown(item, arguments[0], (*location, index), document)
    elif origin not in (None, dict, list):
        _drop_unknown(value, arguments[0], location, document)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel) and isinstance(value, dict):
        known = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
        for name in list(value):
            if name not in known:
                document.complain((*location, name), f"unknown setting. {suggest(name, known)}")
            if name not in known or value[name] is None:
                del value[name]
            else:
                _drop_unknown(value[name], known[name], (*location, name), document)


def _validate(raw: dict[str, Any], document: Document) -> Settings:
    """The settings that are valid. The others are reported, never with their value: it may be a password."""
    while True:
        try:
            return Settings.model_validate(raw)
        except ValidationError as failure:
            errors = failure.errors()
        for error in errors:
            message = _PLAIN_WORDS.get(error["type"]) or error["msg"].removeprefix("Value error, ")
            document.complain(error["loc"], message if message.endswith((".", "?")) else f"{message}.")
        for error in errors:
            document.unusable.add(_remove(raw, error["loc"]))
        raw.setdefault("timezone", "UTC")


def _remove(raw: dict[str, Any], location: Location) -> Location:
    """Takes out the innermost setting on the way to `location`, and returns where that was."""
    holder, value, reached = None, raw, 0
    while reached < len(location) and isinstance(value, dict) and location[reached] in value:
        holder, value, reached = value, value[str(location[reached])], reached + 1
    if holder is not None and (reached >= len(location) - 1 or not isinstance(value, dict)):
        del holder[str(location[reached - 1])]
    return location[:reached] or location
