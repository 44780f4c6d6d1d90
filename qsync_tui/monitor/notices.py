"""Sending queued notices. Each stays queued until every notifier has taken it, and one that won't is an alert."""

import hashlib
import logging
from collections.abc import Iterator, Sequence

from msgspec import Struct

from qsync_tui.api.kinds import AlertKind
from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.context import Context
from qsync_tui.grammars.times import HOUR, MINUTE
from qsync_tui.monitor.conditions import Condition
from qsync_tui.monitor.robots import BETWEEN_MESSAGES, Robot, robot_at
from qsync_tui.wording.messages import Language, Message, chosen_language
from qsync_tui.wording.sentences.notice_sentences import Digest, Undelivered

_log = logging.getLogger(__name__)
_PATIENCE = 5 * MINUTE  # before a busy robot becomes an alert; Feishu's are often busy on the hour


class Notice(Struct):
    id: int
    title: str
    body: str
    sent_to: list[str]


class _Notifier(Struct):
    """Kept in the database, because a robot may block a sender for longer than an engine runs."""

    target: str
    rests_until: int = 0
    alert_from: int | None = None
    said: Message | None = None  # why it didn't take the last one


def _targets(context: Context) -> list[tuple[str, str]]:
    """Each address with the digest that it is remembered by, since addresses hold tokens."""
    return [(hashlib.sha256(url.encode()).hexdigest()[:16], url) for url in context.config.settings.alerts.notify]


def _queue(context: Context) -> tuple[list[Notice], dict[str, _Notifier]]:
    with context.database.read() as cursor:
        notices = cursor.rows(Notice, "monitor.notices")
        return notices, {each.target: each for each in (cursor.rows(_Notifier, "monitor.notifiers") if notices else ())}


def undelivered(context: Context) -> Iterator[Condition]:
    if not (targets := _targets(context)):
        return
    notices, notifiers = _queue(context)
    for index, (target, _) in enumerate(targets):
        notifier = notifiers.get(target)
        waiting = sum(target not in notice.sent_to for notice in notices)
        if waiting and notifier and notifier.alert_from and notifier.alert_from <= context.clock.now():
            yield Condition(AlertKind.NOTICE, f"alerts.notify.{index}", Undelivered.waiting(waiting, notifier.said))


def send_notices(context: Context) -> bool:
    """Blocks on the network, so it runs on a thread of its own. Returns whether nothing is left."""
    (notices, notifiers) = _queue(context)
    targets = dict(_targets(context))
    if not notices:
        return True
    for target, url in targets.items():
        notifier = notifiers.get(target, _Notifier(target))
        waiting = [it for it in notices if target not in it.sent_to]
        is_resting = 0 < notifier.rests_until - context.clock.now() < HOUR  # any longer, and the clock was set back
        if waiting and not is_resting:
            _send(context, url, notifier, waiting)
    with context.database.write() as cursor:
        cursor.run("monitor.drop_sent_notices", targets=list(targets))
    return all(target in notice.sent_to for notice in notices for target in targets)


def _send(context: Context, url: str, notifier: _Notifier, notices: list[Notice]) -> None:
    """Stops at the first failure: a later "cleared" must not overtake its alert."""
    now = context.clock.now()
    mask = context.secrets.mask
    try:
        address = context.secrets.expand(url)
        mask.add(address)
        if robot := robot_at(address):
            _through_robot(context, robot, notices)
            _record(context, _Notifier(notifier.target, context.clock.now() + BETWEEN_MESSAGES), notices)
            return
        for notice in notices:
            _through_apprise(address, notice)
            _record(context, _Notifier(notifier.target), [notice])
    except (CallFailed, UsageError) as error:
        failure = error.masked(mask) if isinstance(error, CallFailed) else CallFailed(Fault.UNSENT, error.said)
        _log.warning("a notice stays queued: %s", failure)
        alert_from = min(notifier.alert_from or now + _PATIENCE, now + _PATIENCE * (failure.fault is Fault.BUSY))
        _record(context, _Notifier(notifier.target, now + int(failure.wait or 0), alert_from, failure.said), [])


def _record(context: Context, notifier: _Notifier, taken: list[Notice]) -> None:
    with context.database.write() as cursor:
        cursor.run("monitor.forget_notifier", target=notifier.target)
        cursor.insert("notifiers", notifier)
        cursor.run("monitor.notices_taken", target=notifier.target, ids=[notice.id for notice in taken])
    for notice in taken:
        notice.sent_to.append(notifier.target)


def _through_robot(context: Context, robot: Robot, notices: list[Notice]) -> None:
    context.secrets.mask.add(robot.token)
    context.secrets.mask.add(robot.secret)
    language = chosen_language(context.config.settings.language)
    plainer = Digest.withheld(len(notices)).text(language)
    robot.send(digest(notices, robot.most_bytes, language), plainer, context.clock.now())


def digest(notices: Sequence[Notice], most_bytes: int, language: Language) -> str:
    """One text for all: whole if they fit, else their titles, else the first of those and a count."""
    if len(notices) == 1:
        return _cut(f"{notices[0].title}\n{notices[0].body}", most_bytes)
    head = Digest.title(len(notices)).text(language)
    if len((whole := "\n\n".join([head, *(f"{it.title}\n{it.body}" for it in notices)])).encode()) <= most_bytes:
        return whole
    lines = [head]
    room = most_bytes - len(f"{head}\n{Digest.more(len(notices)).text(language)}".encode())
    for index, notice in enumerate(notices):
        if (room := room - len(notice.title.encode()) - 1) < 0:
            return "\n".join([*lines, Digest.more(len(notices) - index).text(language)])
        lines.append(notice.title)
    return "\n".join(lines)


def _cut(text: str, most_bytes: int) -> str:
    encoded = text.encode()
    return text if len(encoded) <= most_bytes else encoded[: most_bytes - 3].decode(errors="ignore") + "…"


def is_understood(url: str) -> bool:
    if robot_at(url):
        return True
    import apprise  # slow to load, and most engines never notify

    return bool(apprise.Apprise().add(url))


def _through_apprise(address: str, notice: Notice) -> None:
    import apprise

    if not apprise.Apprise(address).notify(title=notice.title, body=notice.body, body_format=apprise.NotifyFormat.TEXT):
        raise CallFailed(Fault.REFUSED, Undelivered.not_taken(address.partition(":")[0]))
