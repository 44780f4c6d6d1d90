"""The requests that deliver one row: the document, then any batches of its detail rows."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from typing import Any

from qsync_tui.basics.secrets import MASK
from qsync_tui.config.settings import Delivery
from qsync_tui.config.template_language import SECRET
from qsync_tui.config.templates import detail_rows
from qsync_tui.connectors.call import Call, build_call
from qsync_tui.grammars import exact_json

_MASKED = {SECRET: lambda _: MASK}


@dataclass(frozen=True)
class Payload:
    delivery: Delivery
    variables: Mapping[str, Any]
    batches: list[list[Any]]
    digest: str  # changes when what would be sent does
    mask: Callable[[str], str]  # for headers, where a credential may be written out

    @classmethod
    def of(
        cls, delivery: Delivery, row: Mapping[str, Any], surroundings: Mapping[str, Any], mask: Callable[[str], str]
    ) -> "Payload":
        """Raises `RenderError`. Batches are tried out too, so that no header goes ahead of rows that can't follow."""
        variables = {**row, "ROW": row, **surroundings}
        # Without its secrets, so that rotating one doesn't make every row look changed.
        header = build_call(delivery.request, variables | _MASKED, keep_nulls=True)
        batches = []
        if delivery.batches:
            details = exact_json.opened(detail_rows(row, delivery.batches.rows))
            size = delivery.batches.size
            batches = [details[start : start + size] for start in range(0, len(details), size)]
        digest = hashlib.sha256(f"{header}{exact_json.dumps(batches)}".encode(errors="replace")).hexdigest()[:16]
        payload = cls(delivery, variables, batches, digest, mask)
        payload.preview()
        return payload

    @property
    def steps(self) -> int:
        return 1 + len(self.batches)

    @property
    def lines(self) -> int:
        return self.details_before(self.steps)

    @property
    def is_counted(self) -> bool:
        """The target shows how many detail rows have arrived."""
        return bool(self.batches and self.delivery.batches and self.delivery.batches.arrived)

    def details_before(self, step: int) -> int:
        return sum(map(len, self.batches[: step - 1]))

    def lines_among(self, shown: Set[str]) -> list[bool]:
        """For each detail row, whether a value that no other of them has is among these."""
        lines = [values_in(line) for batch in self.batches for line in batch]
        counts = Counter(value for line in lines for value in line)
        return [any(counts[value] == 1 for value in line & shown) for line in lines]

    def call(self, step: int, replies: Mapping[str, Any]) -> Call:
        """`replies` holds HEADER, the reply to the first request, and TARGET, the document as last read."""
        if step == 0 or not self.delivery.batches:
            return build_call(self.delivery.request, {**self.variables, **replies}, keep_nulls=True)
        batch = {"BATCH": self.batches[step - 1], "BATCH_NUMBER": step, "BATCH_COUNT": len(self.batches)}
        return build_call(self.delivery.batches.request, {**self.variables, **batch, **replies}, keep_nulls=True)

    def shown(self, step: int, replies: Mapping[str, Any]) -> str:
        """The request with its secrets left out, and the row's own data whole."""
        call = self.call(step, {**replies, **_MASKED})
        headers = "".join(f" [{name}: {exact_json.text_of(value)}]" for name, value in call.headers.items())
        return str(call) + self.mask(headers)

    def preview(self, first_step: int = 0) -> list[str]:
        replies = {name: _NotYetKnown(name) for name in ("HEADER", "TARGET")}
        return [self.shown(step, replies) for step in range(first_step, self.steps)]


def values_in(lines: Any) -> set[str]:
    return set(filter(None, exact_json.leaves({"lines": exact_json.opened(lines)}).values()))


class _NotYetKnown(str):
    """Stands in for a reply in a preview: `HEADER.data.id` shows as its own name."""

    def __getitem__(self, name: Any) -> "_NotYetKnown":
        return _NotYetKnown(f"{self}.{name}")
