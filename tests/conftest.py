import pytest

pytest.register_assert_rewrite("tests.support", "tests.simulations")

from tests.support.api import Server  # noqa: E402
from tests.support.site import Site, Terminal  # noqa: E402


@pytest.fixture
def web():
    server = Server()
    yield server
    server.close()


@pytest.fixture
async def site(tmp_path, web):
    site = Site(tmp_path, web)
    yield site
    await site.close()


@pytest.fixture
def terminal(tmp_path, web):
    folder = tmp_path / "财务对账 with a path too long for the address of a Unix socket"
    folder.mkdir()
    terminal = Terminal(folder, web)
    yield terminal
    terminal.client.stop()
