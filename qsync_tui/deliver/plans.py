"""A preview's rows under one id, so that what was seen is what is sent."""

from collections.abc import Sequence

from msgspec import Struct

from qsync_tui.api.delivering import Planned
from qsync_tui.context import Context
from qsync_tui.display.sentences.delivering import Sending
from qsync_tui.errors import UsageError
from qsync_tui.pull.state import digest


class Plan(Struct):
    keys: list[str] | None  # None: every row that is missing
    named: bool = False  # the operator gave each key
    resend: bool = False


def id_of(url: str, plan: Plan, planned: Sequence[Planned]) -> str:
    return digest(url, plan.named, plan.resend, sorted((each.key, each.requests) for each in planned))[:12]


def save(context: Context, delivery: str, id: str, plan: Plan) -> None:
    with context.database.write() as cursor:
        cursor.run(
            "journal.save_plan",
            id=id,
            delivery=delivery,
            now=context.clock.now(),
            keys=plan.keys,
            named=plan.named,
            resend=plan.resend,
        )


def load(context: Context, delivery: str, id: str) -> Plan:
    with context.database.read() as cursor:
        if plan := cursor.row(Plan, "journal.plan", id=id, delivery=delivery):
            return plan
    raise UsageError(Sending.no_such_plan(id, delivery))
