"""From a file to a `Config`, reporting every problem at once."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from qsync_tui.basics.errors import suggest
from qsync_tui.config.checks import Checker, Profile
from qsync_tui.config.document import Document, Location, overlaid
from qsync_tui.config.mappings import read_mappings
from qsync_tui.config.model import SECTIONS, Config
from qsync_tui.config.site_settings import Settings
from qsync_tui.wording.messages import Message, verbatim
from qsync_tui.wording.sentences.config_sentences import Setting

_PLAIN_WORDS = {
    "missing": Setting.required,
    "model_type": Setting.expected_group,
    "dict_type": Setting.expected_group,
    "list_type": Setting.expected_list,
    "too_short": Setting.expected_some,
    "int_parsing": Setting.expected_whole,
    "int_type": Setting.expected_whole,
    "bool_parsing": Setting.expected_flag,
    "bool_type": Setting.expected_flag,
    "string_type": Setting.expected_one,
    "string_pattern_mismatch": Setting.expected_size,
    "literal_error": Setting.expected_choice,
    "greater_than_equal": Setting.at_least,
}


def load_config(path: Path, profiles: Mapping[str, Profile], changes: dict[str, Any] | None = None) -> Config:
    """`changes` are laid over the file's settings, to try them out."""
    document = Document(path)
    raw = overlaid(document.read(), changes) if changes else document.read()
    vendor_of = _apply_vendors(raw, profiles, document)
    _apply_presets(raw, vendor_of, document)
    _drop_unknown(raw, Settings, (), document)
    _hand_down_money(raw)
    names = {section: list(_entries(raw, section)) for section in ("connections", "mappings", *SECTIONS.values())}
    settings = _validate(raw, document)
    mappings, files = read_mappings(settings.mappings, document)
    config = Config(path, settings, mappings, (path, *files))
    Checker(config, names, profiles).report_to(document)
    document.raise_problems()
    return config


def _entries(raw: dict[str, Any], section: str) -> dict[str, Any]:
    entries = raw.get(section)
    return entries if isinstance(entries, dict) else {}


def _apply_vendors(raw: dict[str, Any], profiles: Mapping[str, Profile], document: Document) -> dict[str, Profile]:
    """Lays each connection over its vendor's defaults, and returns the vendor of each."""
    vendors = {name: profile for name, profile in profiles.items() if profile.is_vendor}
    connections = _entries(raw, "connections")
    vendor_of = {}
    for name, connection in connections.items():
        if isinstance(connection, dict) and isinstance(vendor := connection.get("vendor"), str):
            if vendor in vendors:
                vendor_of[name] = vendors[vendor]
                connections[name] = overlaid(vendors[vendor].defaults, connection)
            else:
                document.complain(("connections", name, "vendor"), Setting.unknown_vendor(suggest(vendor, vendors)))
    return vendor_of


def _apply_presets(raw: dict[str, Any], vendor_of: Mapping[str, Profile], document: Document) -> None:
    strategies = _entries(raw, "strategies")
    for name, strategy in strategies.items():
        if isinstance(strategy, dict):
            profile = vendor_of.get(str(strategy.get("connection")))
            strategy = strategies[name] = _with_preset(strategy, profile, ("strategies", name), document)
            if isinstance(deletions := strategy.get("deletions"), dict):
                deletions["request"] = overlaid(strategy.get("request"), deletions.get("request"))
    deliveries = _entries(raw, "deliveries")
    for name, delivery in deliveries.items():
        if isinstance(delivery, dict):
            profile = vendor_of.get(str(delivery.get("connection")))
            deliveries[name] = _with_preset(delivery, profile, ("deliveries", name), document)


def _hand_down_money(raw: dict[str, Any]) -> None:
    """A side takes its strategy's amount and currency, unless it names its own."""
    strategies = _entries(raw, "strategies")
    for pair in _entries(raw, "reconciliations").values():
        for role in ("source", "target") if isinstance(pair, dict) else ():
            side = _entries(pair, role)
            strategy = _entries(strategies, str(side.get("strategy")))
            if handed := {name: strategy[name] for name in ("amount", "currency") if name in strategy}:
                pair[role] = handed | side


def _with_preset(entry: dict[str, Any], profile: Profile | None, location: Location, document: Document) -> Any:
    if not isinstance(preset := entry.get("preset"), str):
        return entry
    if profile is None:
        document.complain((*location, "preset"), Setting.unknown_preset(Setting.presets_need_vendor()))
        return entry
    presets = profile.write_presets if location[0] == "deliveries" else profile.presets
    if preset in presets:
        return _without_blanks(overlaid(presets[preset], entry), preset, location, document)
    document.complain((*location, "preset"), Setting.unknown_preset(suggest(preset, presets)))
    return entry


def _without_blanks(value: Any, preset: str, location: Location, document: Document) -> Any:
    """Reports and removes each `...` of the preset that the config didn't fill in."""
    if not isinstance(value, dict):
        return value
    for name in [name for name, item in value.items() if item is ...]:
        document.complain((*location, name), Setting.needed_by(preset))
        del value[name]
    return {name: _without_blanks(item, preset, (*location, name), document) for name, item in value.items()}


def _drop_unknown(value: Any, annotation: Any, location: Location, document: Document) -> None:
    """Reports and removes unknown settings, so that the rest of their entry is still checked."""
    is_section = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    if is_section and isinstance(value, dict):
        _drop_unknown_of(annotation, value, location, document)
    for steps, item, kind in _contents(value, annotation):
        _drop_unknown(item, kind, (*location, *steps), document)


def _contents(value: Any, annotation: Any) -> Iterator[tuple[Location, Any, Any]]:
    """What a dict, a list or an optional setting holds: the steps to each item, the item, and its annotation."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is dict and isinstance(value, dict):
        yield from (((name,), item, arguments[1]) for name, item in value.items())
    elif origin is list and isinstance(value, list):
        yield from (((index,), item, arguments[0]) for index, item in enumerate(value))
    elif origin in (list, Annotated) or type(None) in arguments:  # a list of one may be written bare
        yield (), value, arguments[0]


def _drop_unknown_of(section: type[BaseModel], value: dict[str, Any], location: Location, document: Document) -> None:
    known = {field.alias or name: field.annotation for name, field in section.model_fields.items()}
    for name in list(value):
        if name not in known:
            document.complain((*location, name), Setting.unknown(suggest(name, known)))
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
            error["loc"] = tuple(step for step in error["loc"] if not str(step).startswith("["))  # a union's tags
            document.complain(error["loc"], _said(error))
        for error in errors:
            document.unusable.add(_remove(raw, error["loc"]))
        raw.setdefault("timezone", "UTC")


def _said(error: ErrorDetails) -> Message:
    details = list(error.get("ctx", {}).values())
    if sentence := _PLAIN_WORDS.get(error["type"]):
        return sentence(*details[:1])
    return verbatim(details[0].args[0] if error["type"] == "value_error" else error["msg"])


def _remove(raw: dict[str, Any], location: Location) -> Location:
    """Takes out the innermost setting on the way to `location`, and returns where that was."""
    holder = None
    value = raw
    reached = 0
    while reached < len(location) and isinstance(value, dict) and location[reached] in value:
        holder = value
        value = value[str(location[reached])]
        reached += 1
    if holder is not None and (reached >= len(location) - 1 or not isinstance(value, dict)):
        del holder[str(location[reached - 1])]
    return location[:reached] or location
