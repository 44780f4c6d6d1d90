"""Asking a system for one key, right now."""

from dataclasses import dataclass, field
from typing import Any

from qsync_tui.config.model import Config
from qsync_tui.connectors.source import Source
from qsync_tui.grammars import exact_json
from qsync_tui.pull.stage.row_reader import Stager, keys_in


@dataclass
class Found:
    rows: list[str] = field(default_factory=list)  # as sent
    documents: list[Any] = field(default_factory=list)
    others: list[Any] = field(default_factory=list)  # that came for the key, and have it inside theirs
    unreliable: bool = False  # rows came that have nothing to do with the key, or the reply left some out

    def add(self, key: str, raw: bytes, document: Any, its_keys: list[str | None]) -> None:
        """A row that came for `key`."""
        if key in its_keys:
            self.rows.append(raw.decode())
            self.documents.append(document)
        elif any(key.casefold() in (each or "").casefold() for each in its_keys):
            self.others.append(document)
        else:
            self.unreliable = True


async def look_up(config: Config, name: str, source: Source, key: str, by: list[str] | None = None) -> Found:
    """The rows that have `key` in the fields `by`, or else in any key of the strategy's. Nothing is staged."""
    strategy, stager, found = config.strategy(name), Stager(config, name), Found()
    fields = [by] if by else [strategy.key, *(side.key for side in config.sides_of(name))]
    partial = False
    for variables in strategy.parts:
        page = await source.look_up(key, variables)
        partial |= bool(page.has_more) or (page.total or 0) > len(page.raws)
        for raw in page.raws:
            document = stager.document(exact_json.loads(raw), variables)
            found.add(key, bytes(raw), document, [keys_in([document], each)[0] for each in fields])
    found.unreliable |= partial and not found.rows
    return found
