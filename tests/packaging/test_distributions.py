"""The wheel, the sdist and a git URL each give a program that runs outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.conftest import ROOT
from tests.samples import write_seat

OPEN_THE_WINDOW = """
import sys
from gui.application import open_window
application, window = open_window()
window.show_manual()
assert window.workspace.tests.all() and not window.windowIcon().pixmap(16).isNull()
window.close()
import engine, gui, resources
assert all(each.__file__.startswith(sys.prefix) for each in (engine, gui, resources))
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The working tree as a repository, and what is built from it: the wheel from the sdist."""
    folder = tmp_path_factory.mktemp("sources")
    listed = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT)
    for name in filter(lambda each: (ROOT / each).is_file(), listed.decode().split("\0")):
        (folder / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "repo" / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", folder / "repo"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
        subprocess.check_call([*git, *step])
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, folder / "repo"]
    subprocess.run(build, check=True, capture_output=True)
    return {"wheel": next(folder.glob("*.whl")), "git": f"git+{(folder / 'repo').as_uri()}"}


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_it_opens_the_window_and_runs_an_audit(sources, kind, tmp_path, vectors, cli):
    """The libraries are borrowed from this environment, as a path whose .pth files are not read."""
    venv.create(place := tmp_path / "Zoë Müller")
    paths = sysconfig.get_paths("venv", {"base": place, "platbase": place})
    (place / paths["purelib"] / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    options = ("--quiet", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile")
    subprocess.check_call([python, "-m", "pip", "install", *options, sources[kind]])
    command = shutil.which("skewscope", path=paths["scripts"])
    arguments = write_seat(tmp_path / "toy.json"), "--encoder", vectors
    plain = {"cwd": tmp_path, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    printed = subprocess.check_output([command, "test", *arguments, "--json"], **plain)
    assert json.loads(printed)["results"][0]["d"] == cli.results(*arguments)[0]["d"]
    subprocess.check_call([python, "-c", OPEN_THE_WINDOW], **plain)
