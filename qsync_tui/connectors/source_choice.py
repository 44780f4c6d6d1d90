"""From a strategy's settings to its source. A new kind of source is added here."""

from qsync_tui.basics.clock import Clock
from qsync_tui.basics.secrets import Secrets
from qsync_tui.config.model import Config
from qsync_tui.connectors.http.api_listing import ApiSource
from qsync_tui.connectors.http.pool import Pool
from qsync_tui.connectors.http.session import surroundings
from qsync_tui.connectors.source import Source


def open_source(config: Config, name: str, pool: Pool, secrets: Secrets, clock: Clock, *, scheduled: bool) -> Source:
    """Fails now, before anything is asked, if a variable is not set or a driver is missing."""
    strategy = config.strategy(name)
    if not strategy.connection:
        from qsync_tui.connectors.files.file_listing import FileSource

        return FileSource(config, name)
    if strategy.request:
        others = (each.request for each in (strategy.deletions,) if each and each.request)
        return ApiSource(
            pool.session(config, strategy.connection, secrets, strategy.request, *others, scheduled=scheduled), strategy
        )
    from qsync_tui.connectors.databases.address import address_of
    from qsync_tui.connectors.databases.database_listing import Access, DatabaseSource
    from qsync_tui.connectors.databases.drivers import DRIVERS

    connection = config.settings.connections[strategy.connection]
    address = address_of(connection.url, config.path.parent, secrets, DRIVERS)
    account = pool.accounts[str(address), address.user, address.password]
    account.begin(secrets, scheduled=scheduled)
    variables = surroundings(config, strategy.connection, secrets)
    access = Access(address, account, connection.timeout, variables, secrets.mask)
    return DatabaseSource(access, strategy, config.start_of(name), clock)
