"""Probing strategies one after another. Where a preset gets nowhere, the vendor's other readings are tried."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from qsync_tui.api.pull_calls import Probed
from qsync_tui.basics.clock import Clock
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.secrets import Secrets
from qsync_tui.config.editor import change_config
from qsync_tui.config.model import Config
from qsync_tui.connectors.dialect import Assumed, Dialect
from qsync_tui.connectors.http.api_listing import ApiSource
from qsync_tui.connectors.http.pool import Pool
from qsync_tui.connectors.registry import read_config
from qsync_tui.connectors.source import Source
from qsync_tui.connectors.source_choice import open_source
from qsync_tui.onboarding.discovery import discovered
from qsync_tui.onboarding.trials import Trial
from qsync_tui.pull.read.probe import probe
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.pull_sentences import Probe
from qsync_tui.wording.sentences.vendor_sentences import Preset

if TYPE_CHECKING:
    from httpx import AsyncBaseTransport


async def probe_all(
    config: Config,
    secrets: Secrets,
    names: list[str],
    folder: Path,
    clock: Clock,
    transport: "AsyncBaseTransport | None" = None,
    *,
    write: bool = False,
) -> list[Probed]:
    """With no `names`, every strategy. A rationed login's token is kept in `folder`."""
    pool = Pool(clock, folder, transport)
    try:
        prober = _Prober(pool, secrets, clock)
        report = prober.finished if write else prober.report
        return [await report(config, name) for name in names or config.settings.strategies]
    finally:
        await pool.close()


class _Prober:
    def __init__(self, pool: Pool, secrets: Secrets, clock: Clock) -> None:
        self._pool = pool
        self._secrets = secrets
        self._clock = clock

    async def finished(self, config: Config, name: str) -> Probed:
        """Saves the settings that it finds, and says how the strategy reads with them."""
        report = await self.report(config, name)
        if not report.settings:
            return report
        changed = read_config(config.path, report.settings)
        change_config(config.path, report.settings)
        _, after = await self._probe(changed, name)
        return replace(after, settings=report.settings, saved=True)

    async def report(self, config: Config, name: str) -> Probed:
        if inputs := config.inputs_of(name):
            return Probed(name, notes=[Probe.needs_rows_of(joined(inputs))])
        source, report = await self._probe(config, name)
        report.settings = await discovered(Trial(config, name, self._open, self._clock.now()), source, report)
        # A login that was refused is never tried again: some accounts lock.
        if (report.rows and not report.problems) or not isinstance(source, ApiSource) or source.session.login.refused:
            return report
        for shown, changes in _other_readings(config, name, source.session.dialect, failed=bool(report.problems)):
            with suppress(UsageError):  # the config's own settings don't go with it
                _, other = await self._probe(read_config(config.path, changes), name)
                if other.rows and not other.problems:
                    report.problems.append(Preset.works_with(shown))
                    break
        return report

    async def _probe(self, config: Config, name: str) -> tuple[Source, Probed]:
        source = self._open(config, name)
        return source, await probe(config, name, source, self._clock, self._secrets.mask)

    def _open(self, config: Config, name: str) -> Source:
        source = open_source(config, name, self._pool, self._secrets, self._clock, scheduled=False)
        if isinstance(source, ApiSource):
            source.session.retries = min(source.session.retries, 1)  # someone is waiting
        return source


def _other_readings(config: Config, name: str, dialect: Dialect, *, failed: bool) -> Iterator[tuple[str, Any]]:
    """Each as the config would give it, and as changes to the config."""
    strategy = config.strategy(name)
    for preset in dialect.assumed.get(strategy.preset or "", Assumed()).instead:
        yield f"preset: {preset}", {"strategies": {name: {"preset": preset}}}
    for option, values in dialect.options.items() if failed and dialect.is_vendor else ():
        for value in (each for each in values if ... not in values and each != dialect.option(option)):
            yield (
                f"options: {{{option}: {value}}}",
                {"connections": {strategy.connection: {"options": {option: value}}}},
            )
