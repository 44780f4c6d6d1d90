"""A folder that starts with no config, and whose config only qsync writes."""

from qsync_tui.api.setup_calls import Origin
from qsync_tui.basics.secrets import Secrets
from qsync_tui.config.document import Document
from qsync_tui.connectors.registry import read_config
from qsync_tui.engine.place import Place
from qsync_tui.engine.probe_runs import probe_all
from qsync_tui.onboarding.drafts import add_strategy
from tests.support.site import Site


class Newcomer(Site):
    def save(self):
        pass

    @property
    def saved_variables(self):
        return Place(self.path).file_variables()

    @property
    def written(self):
        return Document(self.path).read()

    def init(self, name="flows", **origin):
        return add_strategy(self.path, Origin(name, **origin), self.saved_variables, self.clock.now())

    async def probe(self, name="flows", write=True):
        secrets = Secrets(self.saved_variables | self.variables)
        [report] = await probe_all(read_config(self.path), secrets, [name], self.folder, self.clock, write=write)
        return report

    async def finish(self, name="flows"):
        """Probes and pulls, and gives the strategy as it was written."""
        assert [str(problem) for problem in (await self.probe(name)).problems] == []
        pulled = await self.pull(name)
        assert pulled["status"] == "complete", pulled
        return self.written["strategies"][name]
