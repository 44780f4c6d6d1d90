"""The package as a stranger gets it: from the committed files, outside the checkout."""

import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support import site as sites
from tests.support.api import documents_of, rows_over

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


def test_a_wheel_built_from_a_git_url_runs_the_main_job(terminal, tmp_path, monkeypatch):
    source, home = tmp_path / "source", tmp_path / "home"
    shutil.copytree(ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "tests", "__pycache__"))
    run("git", "init", "-q", source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "All", cwd=source)
    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, f"git+{source.as_uri()}")
    [wheel] = tmp_path.glob("*.whl")
    shipped = zipfile.ZipFile(wheel).namelist()
    assert "qsync_tui/queries/migrations/001_initial.sql" in shipped
    assert "qsync_tui/tui/frame/frame.tcss" in shipped
    run(sys.executable, "-m", "venv", "--without-pip", home)
    run(*pip, "--python", home / "bin/python", "install", "--no-deps", wheel)
    # The dependencies are borrowed, so that no registry is asked. A path line doesn't bring the editable install along.
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(site.getsitepackages()[0])
    assert run(home / "bin/python", "-c", "import qsync_tui; print(qsync_tui.__file__)", cwd=home).startswith(str(home))

    monkeypatch.setattr(sites, "QSYNC", str(home / "bin/qsync"))
    terminal.pair(rows := rows_over(3), documents_of(rows[1:]))
    for strategy in terminal.config["strategies"].values():
        strategy["window"]["step"] = "3650d"
    assert "K0000" in terminal.run("reconcile", "fund", "--pull", "--export", "report.html", exits=1)
    assert "K0000" in (terminal.folder / "report.html").read_text("utf-8")

    terminal.run("sample", "files")
    assert "PAY1007" in terminal.run("diff", "sample-files/payments.csv", "sample-files/vouchers.xlsx", exits=1)
