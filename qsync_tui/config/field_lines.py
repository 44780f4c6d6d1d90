"""Where a config names a field, for an error that only a strategy's rows can show."""

from qsync_tui.config import templates
from qsync_tui.config.document import Document, Location
from qsync_tui.config.model import Config
from qsync_tui.wording.messages import Message


def at_its_setting(config: Config, strategy: str, field: str, said: Message) -> Message:
    """`said`, after the line and the name of the first setting that takes this field from the strategy."""
    document = Document(config.path)
    written = document.read()
    named = [location for location, text in templates.located_texts(written) if text == field]
    named += [location for location in document.lines if location[-2:] == ("where", field)]
    own = next((location for location in named if _is_about(config, strategy, location)), None)
    return document.placed(own, said) if own else said


def _is_about(config: Config, strategy: str, location: Location) -> bool:
    pair = config.settings.reconciliations.get(str(location[1])) if location[0] == "reconciliations" else None
    if not pair:
        return location[:2] == ("strategies", strategy)
    sides = {"source": pair.source, "target": pair.target}
    meant = [side for role, side in sides.items() if role in location[2:]] or sides.values()
    return any(side.strategy == strategy for side in meant)
