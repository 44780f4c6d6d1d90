"""The config that `qsync init` writes."""

from datetime import UTC, datetime, timedelta
from importlib.resources import files

from jinja2 import Environment

from qsync_tui.api.kinds import Entry
from qsync_tui.config.model import named
from qsync_tui.connectors.dialect import Assumed, Vendor
from qsync_tui.connectors.registry import dialects

PLAIN, FILES = "rest", "file"


def _vendors() -> dict[str, type[Vendor]]:
    return {name: dialect for name, dialect in dialects().items() if issubclass(dialect, Vendor)}


def choices() -> dict[str, str]:
    return {PLAIN: "any REST API that pages JSON", FILES: "two exported files"} | {
        name: vendor.title for name, vendor in _vendors().items()
    }


def starter_config(choice: str) -> str:
    named(Entry.VENDOR, choice, choices())
    if choice == FILES:
        return (files(__package__) / "starter_files.yaml").read_text("utf-8")
    # Other brackets than Jinja's own, which the config's templates use.
    environment = Environment("<%", "%>", "<<", ">>", trim_blocks=True, keep_trailing_newline=True)
    template = environment.from_string((files(__package__) / "starter.yaml").read_text("utf-8"))
    vendor = _vendors().get(choice)
    preset, settings = next(iter(vendor.presets.items() if vendor else ()), ("", {}))
    number = vendor.assumed.get(preset, Assumed()).number if vendor else None
    return template.render(
        vendor=vendor,
        preset=preset,
        key=number or settings.get("key", "id"),
        reads_all="initial" in settings.get("window", {}),
        start=(datetime.now(UTC) - timedelta(days=7)).date(),
    )
