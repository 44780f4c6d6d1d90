"""A `match` rule as the config has it."""

import re
from typing import Any

from qsync_tui.api.kinds import Role
from qsync_tui.config.document import stacked
from qsync_tui.inference.agreement import Link
from qsync_tui.inference.formulas import HABIT
from qsync_tui.suggest.field_recipes import computed, reference
from qsync_tui.suggest.workbench import Changes, Workbench


def same_fields(bench: Workbench, links: list[Link]) -> tuple[list[Any], Changes]:
    """A rule passes over a row whose field is empty, so where both sides often leave it so, they get a dash."""
    fields: list[Any] = []
    changes: Changes = {}
    for link in links:
        names = list(link.names)
        if all(column.text.null_count() >= HABIT for column in link):
            for index, (role, name) in enumerate(zip(Role, link.names, strict=True)):
                wanted = re.sub(r"\W+", "_", f"{name}_or_dash")
                expression = f"{reference(bench.rows[role], name)}|default('-', true)"
                filled = computed(bench, role, wanted, expression, [name])
                names[index], changes = filled.name, stacked(changes, filled.changes)
        fields.append(either(names[0], names[1]))
    return fields, changes


def either(ours: str, theirs: str) -> Any:
    return ours if ours == theirs else {"source": ours, "target": theirs}


def rule_of(same: list[Any], within: str | None, **more: Any) -> dict[str, Any]:
    return {name: value for name, value in {**more, "same": same, "within": within}.items() if value}


def with_rules(bench: Workbench, rules: list[dict[str, Any]], changes: Changes) -> Changes:
    return stacked(changes, bench.of_pair(match=[*bench.listed("match"), *rules]))
