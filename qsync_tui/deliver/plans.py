"""A preview's rows under one id, so that what was seen is what is sent."""

from collections.abc import Sequence

from msgspec import Struct

from qsync_tui.api.delivery_calls import Planned
from qsync_tui.basics.digests import digest
from qsync_tui.basics.errors import UsageError
from qsync_tui.context import Context
from qsync_tui.wording.sentences.delivery_sentences import Sending


class Plan(Struct):
    keys: list[str] | None  # None: every row that is missing
    named: bool = False  # the operator gave each key
    resend: bool = False


def id_of(context: Context, delivery: str, url: str, plan: Plan, planned: Sequence[Planned]) -> str:
    """The connection's headers may choose the set of books, so they are part of what was previewed."""
    connection = context.config.settings.connections[context.config.delivery(delivery).connection]
    headers = {name: context.secrets.expand(value) for name, value in connection.headers.items()}
    requests = sorted((each.key, each.requests) for each in planned)
    return digest(url, headers, plan.named, plan.resend, requests)[:12]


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
