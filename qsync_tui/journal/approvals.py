"""Actions that wait for a second person.

An action that needs approval is prepared as usual, up to where it would change something. There it is kept as a
request, with a digest of the facts that were shown. Approving it runs the same call again, and that goes on only if
the digest is the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from qsync_tui.api.engine_calls import Approval
from qsync_tui.api.kinds import Action
from qsync_tui.api.protocol import Call, decode, encode
from qsync_tui.basics.errors import UsageError, Waits
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.grammars.times import local
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.close_sentences import Approving

MOST_SHOWN = 200


class FactsChanged(UsageError):
    pass


@dataclass(frozen=True)
class Asked:
    action: Action
    name: str
    request: Call[Any]  # repeats exactly the action that was shown
    facts: str
    what: Message
    shown: Sequence[Message] = ()


class Kept(Struct):
    id: int
    action: Action
    name: str
    actor: str
    made_at: int
    call: str
    request: str
    facts: str
    said: Message
    shown: str

    def described(self, config: Config) -> Approval:
        made_at = local(self.made_at, config.zone)
        shown = decode(self.shown, list[Message])
        return Approval(self.id, self.action, self.name, self.actor, made_at, self.said, shown)


def is_needed(config: Config, action: Action) -> bool:
    approval = config.settings.approval
    return approval is not None and action.value.replace("_", "-") in approval.actions


def _approvers(config: Config) -> list[str]:
    return config.settings.approval.by if config.settings.approval else []


def require(context: Context, asked: Asked) -> None:
    """Returns if the action may go on. Otherwise it keeps the request, and raises `Waits`."""
    if context.grant:
        if context.grant.facts != asked.facts:
            raise FactsChanged(Approving.facts_changed())
    elif is_needed(context.config, asked.action):
        with context.database.write() as cursor:
            id = _keep(cursor, context, asked)
        raise Waits(Approving.waits(str(id), who_may(context.config, context.actor)))


def _keep(cursor: Cursor, context: Context, asked: Asked) -> int:
    own = [
        each
        for each in waiting(cursor)
        if (each.action, each.name, each.actor) == (asked.action, asked.name, context.actor)
    ]
    request = encode(asked.request).decode()
    if same := next((each for each in own if (each.facts, each.request) == (asked.facts, request)), None):
        return same.id
    for earlier in own if context.scheduled else ():  # a schedule asks afresh at each run
        cursor.update("approvals", {"id": earlier.id}, waiting=False)
    shown = encode(asked.shown[:MOST_SHOWN]).decode()
    about = (asked.action, asked.name, context.actor, context.clock.now())
    kept = Kept(cursor.next_id(), *about, type(asked.request).__name__, request, asked.facts, asked.what, shown)
    cursor.insert("approvals", kept)
    context.audit(cursor, Action.ASK, Approving.audited(str(kept.id), asked.what))
    return kept.id


def waiting(cursor: Cursor) -> list[Kept]:
    return cursor.rows(Kept, "decisions.approvals")


def who_may(config: Config, asker: str) -> Message:
    others = [each for each in _approvers(config) if each != asker]
    return joined(others) if others else Approving.another_account()


def take(context: Context, id: int, outcome: Action) -> Kept:
    """Takes a request off the list, so that two people can't both carry it out. Whoever asked may only withdraw it."""
    allowed = _approvers(context.config)
    with context.database.write() as cursor:
        kept = next((each for each in waiting(cursor) if each.id == id), None)
        if not kept:
            raise UsageError(Approving.none_waits(str(id)))
        is_own = kept.actor == context.actor
        if is_own and outcome is Action.APPROVE:
            raise UsageError(Approving.not_your_own(who_may(context.config, kept.actor)))
        if allowed and not is_own and context.actor not in allowed:
            raise UsageError(Approving.not_allowed(context.actor, joined(allowed)))
        cursor.update("approvals", {"id": id}, waiting=False)
        context.audit(cursor, outcome, Approving.audited(str(id), kept.said))
    return kept


def put_back(context: Context, id: int) -> None:
    with context.database.write() as cursor:
        cursor.update("approvals", {"id": id}, waiting=True)
