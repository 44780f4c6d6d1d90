"""Sending queued notices through Apprise. A notice stays queued until every target has taken it."""

import hashlib
import logging

from msgspec import Struct

from qsync_tui.context import Context
from qsync_tui.errors import UsageError

_log = logging.getLogger(__name__)


class Notice(Struct):
    id: int
    title: str
    body: str
    sent_to: list[str]


def send_notices(context: Context) -> bool:
    """Blocks on the network, so it runs on a thread of its own. Returns whether nothing is left."""
    with context.database.read() as cursor:
        notices = cursor.rows(Notice, "monitor.notices")
    if not notices:
        return True
    # Targets are remembered by a digest: their addresses hold tokens.
    targets = {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in context.config.settings.alerts.notify}
    delivered = True
    for target, url in targets.items():
        for notice in (notice for notice in notices if target not in notice.sent_to):
            if not _send(context, url, notice.title, notice.body):
                delivered = False
                break  # a later "cleared" must not overtake its alert
            notice.sent_to.append(target)
            with context.database.write() as cursor:
                cursor.update("notices", {"id": notice.id}, sent_to=notice.sent_to)
    with context.database.write() as cursor:
        cursor.run("monitor.drop_sent_notices", targets=list(targets))
    return delivered


def is_understood(url: str) -> bool:
    import apprise  # slow to load, and most engines never notify

    return bool(apprise.Apprise().add(url))


def _send(context: Context, url: str, title: str, body: str) -> bool:
    import apprise

    try:
        address = context.secrets.expand(url)
    except UsageError as error:
        _log.warning("can't notify: %s", error)
        return False
    context.secrets.mask.add(address)
    sent = bool(apprise.Apprise(address).notify(title=title, body=body, body_format=apprise.NotifyFormat.TEXT))
    if not sent:
        _log.warning("a %s notifier didn't take %r; it stays queued", address.partition(":")[0], title)
    return sent
