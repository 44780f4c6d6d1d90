"""Runs the `console` blocks of the README and the walk-throughs. With UPDATE_PAGES=1 their output is written anew."""

import io
import os
import pwd
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from qsync_tui.cli.main import main
from qsync_tui.engine.client import Client
from qsync_tui.wording.messages import chosen_language, speak
from tests.support.site import QSYNC

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/walkthroughs/*.md"))]
UPDATING = bool(os.environ.get("UPDATE_PAGES"))
BLOCK = re.compile(r"(?s)(?<=```console\n).*?(?=```)")
# What differs from one run to the next. The samples in files are all of March and April 2026.
VARYING = re.compile(
    r"""(?x)
      (?!2026-0[34]) \d{4}-\d\d-\d\d (\ \d\d:\d\d)?
    | (?<![\d-]) \d\d-\d\d\ \d\d:\d\d
    | 127\.0\.0\.1:\d+
    | \b[0-9a-f]{12,}\b
    | \d+\ (windows|requests|个窗口|次请求|次运行) | run\ \d+
    """
)


class Reader:
    """Types a page's commands. qsync's own run in this process, to save their start; the engine is a real one."""

    def __init__(self, home, monkeypatch, stack):
        self.home, self.monkeypatch, self.stack = home, monkeypatch, stack
        self.status = 0

    def follow(self, block):
        commands = re.findall(r"(?m)^\$ (.*)", block[0])
        return "".join(f"$ {command}\n{self.as_printed(self.run(command))}" for command in commands)

    def as_printed(self, output):
        output = output.replace(str(self.home), "/home/li").removeprefix("\ufeff")
        output = re.sub(rf"\b{re.escape(pwd.getpwuid(os.getuid()).pw_name)}\b", "li", output)
        return "".join(f"{line.rstrip()}\n" for line in output.splitlines())

    def run(self, command):
        match shlex.split(command):
            case ["cd", folder]:
                self.monkeypatch.chdir(folder)
                self.stack.callback(Client(Path.cwd() / "qsync.yaml").stop)
                return ""
            case ["export", setting]:
                self.monkeypatch.setenv(*setting.split("="))
                return ""
            case ["echo", "$?"]:
                return str(self.status)
            case ["qsync", "sample", "api"]:
                return self.serve_apis()
            case ["qsync", *_]:
                return self.run_qsync(command)
        return subprocess.run(command, shell=True, check=True, capture_output=True, encoding="utf-8").stdout

    def serve_apis(self):
        server = subprocess.Popen([QSYNC, "sample", "api"], stderr=subprocess.PIPE, encoding="utf-8")
        self.stack.enter_context(server)
        self.stack.callback(server.terminate)
        return server.stderr.readline() + server.stderr.readline()

    def run_qsync(self, command):
        command, is_hidden, _ = command.partition(" > /dev/null")
        command, _, input_file = command.partition(" < ")
        typed = Path(input_file).read_text("utf-8") if input_file else ""
        arguments = shlex.split(command)[1:]
        if arguments[0] == "check" and not UPDATING:
            self.lift_rate_limits()
        speak(chosen_language())
        self.monkeypatch.setattr(sys, "argv", ["qsync", *arguments])
        self.monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        output = io.StringIO()
        results = io.StringIO() if is_hidden else output
        with redirect_stdout(results), redirect_stderr(output), pytest.raises(SystemExit) as ending:
            main()
        self.status = ending.value.code
        assert self.status in (0, 1), output.getvalue()
        return output.getvalue()

    def lift_rate_limits(self):
        """The pages are written at the default rate, which would only make the test wait."""
        config = Path("qsync.yaml")
        config.write_text(re.sub(r"(?m)^( +)url:", r"\1rate_limit: 1000/s\n\1url:", config.read_text("utf-8")), "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_prints_what_the_page_shows(page, tmp_path, monkeypatch):
    for name in ("QSYNC_LANG", "QSYNC_CONFIG", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    shown = page.read_text("utf-8")
    with ExitStack() as stack:
        stack.callback(speak, "en")
        printed, blocks = BLOCK.subn(Reader(tmp_path, monkeypatch, stack).follow, shown)
    assert blocks
    if not UPDATING:
        assert VARYING.sub("…", printed) == VARYING.sub("…", shown)
    elif VARYING.sub("…", printed) != VARYING.sub("…", shown):
        page.write_text(printed, "utf-8")


def test_a_sample_leaves_a_folder_that_is_there_as_it_is(terminal):
    mine = terminal.folder / "sample-files" / "payments.csv"
    mine.parent.mkdir()
    mine.write_text("mine")
    assert "sample-files exists" in terminal.run("sample", "files", exits=2)
    assert mine.read_text() == "mine"
