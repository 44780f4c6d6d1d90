import gc
import os
from collections import defaultdict
from itertools import count
from uuid import uuid4

import pytest

# The workers fill the cores already. Real commands, which `Terminal` starts, still use all of their threads.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("POLARS_MAX_THREADS", "1")

pytest.register_assert_rewrite("tests.support", "tests.simulations")

from qsync_tui.grammars.times import DAY, HOUR  # noqa: E402
from tests.support.api import START, Server  # noqa: E402
from tests.support.site import Site, Terminal  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--every-variant", action="store_true", help="of the tests that are marked `costly`, too")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--every-variant"):
        return
    places = defaultdict(count)
    left_out = [item for item in items if item.get_closest_marker("costly") and next(places[item.function]) % 3]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


def pytest_collection_finish():
    """Otherwise each full collection of garbage goes through all the modules and tests again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def own_preferences(tmp_path_factory, monkeypatch):
    """The screen's theme is kept there."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / uuid4().hex))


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
async def example(tmp_path):
    from tests.support.example import ExampleSite  # only some tests need the demo's systems

    site = ExampleSite(tmp_path, START + 12 * HOUR, history=8 * DAY)
    yield site
    await site.close()


@pytest.fixture
def terminal(tmp_path, web):
    folder = tmp_path / "财务对账 with a path too long for the address of a Unix socket"
    folder.mkdir()
    terminal = Terminal(folder, web)
    yield terminal
    terminal.client.stop()


@pytest.fixture
async def newcomer(tmp_path, web):
    from tests.support.newcomer import Newcomer

    newcomer = Newcomer(tmp_path, web)
    yield newcomer
    await newcomer.close()
