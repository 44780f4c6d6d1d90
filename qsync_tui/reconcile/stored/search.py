"""From what an operator knows (a key, part of one, a field's value) to the keys it could mean."""

import json
from typing import Any, NamedTuple

from qsync_tui import exact
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Side as SideSettings
from qsync_tui.reconcile.sides import WIDTHS, Side, stored_side
from qsync_tui.reconcile.values import amount
from qsync_tui.spans import ALL_TIME
from qsync_tui.store.database import Cursor

MOST_HITS = 200


class Hit(NamedTuple):
    key: str
    reconciliation: str | None  # None: the row takes part in none, or has no key there
    strategy: str


def own_side(config: Config, strategy: str) -> Side | None:
    key = config.strategy(strategy).key
    return stored_side(config, "source", SideSettings(strategy=strategy, key=key)) if key else None


def search(cursor: Cursor, config: Config, text: str, field: str | None = None) -> list[Hit]:
    """The closest kind of match wins: a key or an id, then part of a key, then any field's value."""
    places: list[tuple[str | None, Side | None]] = [
        (name, stored_side(config, role, side))
        for name, pair in config.settings.reconciliations.items()
        for role, side in (("source", pair.source), ("target", pair.target))
    ]
    places += [(None, own_side(config, name)) for name in config.settings.strategies if not config.sides_of(name)]
    number = amount(text)
    values = {"text": text, "escaped": json.dumps(text)[1:-1], "number": number and str(number), **WIDTHS}
    for how in ("field",) if field else ("key", "part", "value"):
        hits: dict[tuple[str, str], Hit] = {}
        for name, side in places:
            if not (side and side.strategy):
                continue
            path = field and config.strategy(side.strategy).path_of(field)
            rows = cursor.stream(
                "reconcile/search", **values, **ALL_TIME._asdict(), side=side, how=how, path=path, most=MOST_HITS * 10
            )
            for key, row_id, document in rows:
                if (key or row_id) and (how in ("key", "part") or _has_value(exact.loads(document), path, text)):
                    hit = Hit(key or row_id, name if key else None, side.strategy)
                    hits.setdefault((hit.key, hit.reconciliation or hit.strategy), hit)
        if hits:
            return sorted(hits.values(), key=lambda hit: (hit.key != text, hit.key))[:MOST_HITS]
    return []


def _has_value(document: Any, path: str | None, text: str) -> bool:
    values = exact.leaves(exact.dig(document, path) if path else document).values()
    number = amount(text)
    return any(value == text or (number is not None and amount(value) == number) for value in values) or (
        not path and any(text in (value or "") for value in values)
    )
