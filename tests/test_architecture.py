import ast
import subprocess
import sys

from tests.conftest import ROOT

HEAVY = {"torch", "transformers", "gensim"}


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.relative_to(ROOT).as_posix(), a.name) for a in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path.relative_to(ROOT).as_posix(), node.module


def test_only_the_worker_imports_qt_and_the_engine_never_imports_the_window():
    window_things = ("gui", "PySide6", "pyqtgraph")
    found = {pair for pair in imports("engine") if pair[1].split(".")[0] in window_things}
    assert found == {("engine/worker.py", "PySide6.QtCore")}


def test_the_window_names_no_model_library():
    names = {module.split(".")[0] for _, module in imports("gui")}
    assert "engine" in names
    assert not names & HEAVY


def test_importing_the_window_and_the_commands_is_light_and_writes_nothing(home):
    code = "import sys, gui.application, engine.cli.commands; print(*sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert "gui.window" in out.split()
    assert not set(out.split()) & {
        *HEAVY,
        "huggingface_hub",
        "pyqtgraph",
        "scipy.optimize",
        "scipy.stats",
    }
    assert not home.exists()
