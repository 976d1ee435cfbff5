import importlib.util

import pytest

from tests.conftest import ROOT


@pytest.fixture
def start(tmp_path, monkeypatch):
    """start.py in an empty project, with its commands recorded instead of run."""
    spec = importlib.util.spec_from_file_location("start", ROOT / "packaging/start.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.ROOT, module.VENV = tmp_path, tmp_path / ".venv"
    module.PYTHON, module.ran, module.works = module.VENV / "python", [], True
    (tmp_path / "pyproject.toml").write_text("one")

    def succeeds(*command):
        module.ran.append(command[2])
        module.VENV.mkdir(exist_ok=True)
        module.PYTHON.touch()
        (module.VENV / "pip").touch()
        return module.works or command[2] == "venv"

    module.succeeds = succeeds
    return module


def test_nothing_is_installed_twice_until_the_dependencies_change(start):
    for for_tests in (False, False, True, True, False):
        start.install_project(for_tests=for_tests)
    assert start.ran == ["venv", *["pip", "compileall"] * 2]
    (start.ROOT / "pyproject.toml").write_text("two")
    start.install_project(for_tests=False)
    assert start.ran == ["venv", *["pip", "compileall"] * 3]


def test_a_failed_installation_is_tried_again(start):
    start.works = False
    for _ in range(2):
        with pytest.raises(start.SetUpError, match="installation failed"):
            start.install_project(for_tests=False)
    assert start.ran == ["venv", "pip", "pip"]


def test_without_root_the_missing_libraries_are_named_with_their_command(start, monkeypatch):
    monkeypatch.setattr(start.sys, "platform", "linux")
    monkeypatch.setattr(start.os, "geteuid", lambda: 1000, raising=False)
    start.has_font = lambda language: True
    start.loads = lambda library: "cursor" not in library
    with pytest.raises(start.SetUpError, match="sudo apt-get install libxcb-cursor0"):
        start.install_system_packages(for_tests=False)
    assert start.ran == []
