"""The example config against its simulated vendors, and any one simulated system on its own."""

from urllib.parse import urlsplit

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.basics.secrets import Secrets
from qsync_tui.connectors.registry import read_config
from qsync_tui.demo.stage import example_config, write_site
from qsync_tui.demo.system import Request
from qsync_tui.demo.vendors import CREDENTIALS
from qsync_tui.demo.world import World
from qsync_tui.engine.probe_runs import probe_all
from qsync_tui.grammars.times import DAY
from tests.support.api import START, Raw, Simulated
from tests.support.site import Site


class ExampleSite(Site):
    """Each system is at http://<its connection's name>.test, with no socket in between."""

    def __init__(self, folder, now, history=DAY):
        super().__init__(folder, transport=Simulated(self._respond))
        self.clock.time = now
        self.world = World(self.clock)
        self.systems = self.world.systems
        self.config = example_config({name: f"http://{name}.test" for name in self.systems}, START - history)
        self.requests = []
        self.meddle = lambda request, answer: answer()  # may act before or after the system, or answer in its place

    def _respond(self, sent):
        headers = {name.lower(): value for name, value in sent.headers.items()}
        system = self.systems[urlsplit(sent.address).hostname.partition(".")[0]]
        self.requests[:] = [*self.requests[-999:], request := Request(sent.method, sent.address, headers, sent.body)]
        status, content = self.meddle(request, lambda: system.handle(request))
        return Raw(content, status)

    def write(self):
        write_site(self.folder, self.config)

    def only(self, connection, system=None, settings=None, **strategy):
        """Leaves one connection, with one strategy called flows. Returns the settings of both."""
        if system:
            self.systems[connection] = system
        settings = {"url": f"http://{connection}.test"} | (settings or self.config["connections"][connection])
        strategy = {"connection": connection} | strategy
        self.config = {"timezone": "Asia/Shanghai", "connections": {connection: settings}}
        self.config["strategies"] = {"flows": strategy}
        return settings, strategy

    async def deliver(self, name, **options):
        return await self.call(Deliver(name, send=True, **options))

    async def failure(self, name="flows"):
        pulled = await self.pull(name)
        assert pulled["status"] == "failed"
        return pulled["gaps"][-1]["reason"]

    async def values(self, field, name="flows"):
        rows = await self.sql(f"select fields ->> '{field}' from records where strategy = '{name}' and not deleted")
        return sorted(value for (value,) in rows)

    async def probe(self, name="flows"):
        """Its problems and its notes, as text."""
        self.save()
        secrets, folder = Secrets(CREDENTIALS | self.variables), self.folder / ".qsync"
        folder.mkdir(exist_ok=True)
        [report] = await probe_all(read_config(self.path), secrets, [name], folder, self.clock, self.transport)
        return [*map(str, report.problems)], [*map(str, report.notes)]
