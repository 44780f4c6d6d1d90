import re
from pathlib import Path

import pytest
import yaml
from pydantic import BaseModel
from typer.main import get_command

from qsync_tui import __version__
from qsync_tui.api.kinds import DoubtCode
from qsync_tui.cli.root_command import app
from qsync_tui.config import settings
from qsync_tui.config.document import overlaid
from qsync_tui.connectors.registry import dialects, read_config

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def words_in_code(text):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", text)))))


@pytest.mark.parametrize(("name", "command"), get_command(app).commands.items())
def test_every_command_is_documented_with_its_options(name, command):
    line = next(line for line in page("commands").splitlines() if line.startswith("| ") and f"`qsync {name}" in line)
    options = {option for each in command.params for option in each.opts if option.startswith("--")}
    assert options - words_in_code(line) <= {"--config", "--json"}


def test_every_setting_is_documented():
    sections = [each for each in vars(settings).values() if isinstance(each, type) and issubclass(each, BaseModel)]
    names = {field.alias or name for section in sections for name, field in section.model_fields.items()}
    assert len(names) > 80
    assert names - words_in_code(page("configuration")) == set()


@pytest.mark.parametrize("dialect", [each for each in dialects().values() if each.credentials])
def test_every_vendor_and_type_of_auth_is_documented(dialect):
    names = {dialect.name, *dialect.credentials, *dialect.optional_credentials, *dialect.options, *dialect.presets}
    assert names - words_in_code(page("vendors" if dialect.is_vendor else "configuration")) == set()


@pytest.mark.parametrize("block", [block for path in PAGES for block in blocks(path.read_text("utf-8"), "yaml")])
def test_every_documented_config_loads(tmp_path, block):
    first = yaml.safe_load(blocks(page("configuration"), "yaml")[0])
    config = overlaid(first, yaml.safe_load(block))
    (tmp_path / "qsync.yaml").write_text(yaml.safe_dump(config))
    for pattern in re.findall(r"file: (\S*\*\S*)", block):
        (file := tmp_path / pattern.replace("*", "1")).parent.mkdir(exist_ok=True)
        file.touch()
    assert read_config(tmp_path / "qsync.yaml").settings.strategies.keys() == config["strategies"].keys()


def test_every_doubt_that_can_be_accepted_is_documented():
    documented = words_in_code(page("verdicts") + page("completeness") + page("delivery"))
    assert {code.value for code in DoubtCode} - documented == set()


def test_the_changelog_opens_with_this_version():
    assert re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == __version__


def test_the_example_config_loads():
    config = read_config(ROOT / "config.example.yaml")
    assert list(config.settings.reconciliations) == ["fund", "material", "order"]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
