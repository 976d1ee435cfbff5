"""The Probes and Debias tabs: a page for each kind of study, built when it is first shown."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QTabWidget

from gui.state.workspace import Workspace
from gui.widgets.lazy import Lazy

# Each kind's page is the StudyPage called PAGE in gui/tabs/<folder>/<kind>/page.py.
PROBES = {
    "coreference": "Coreference",
    "translation": "Translation",
    "pairs": "Sentence pairs",
    "lpbs": "Masked words",
    "prompts": "Paired prompts",
}
REMEDIES = {
    "hard": "Hard debiasing",
    "fine_tuning": "Fine-tuning",
    "adversarial": "Adversarial",
    "crf": "Train a CRF",
}


class StudiesTab(QTabWidget):
    def __init__(self, workspace: Workspace, folder: str, titles: Mapping[str, str]) -> None:
        super().__init__()
        self._workspace, self._folder = workspace, folder
        self.pages: dict[str, Lazy[Any]] = {k: Lazy(partial(self._build, k)) for k in titles}
        for kind, title in titles.items():
            self.addTab(self.pages[kind], title)

    def _build(self, kind: str) -> Any:
        return import_module(f"gui.tabs.{self._folder}.{kind}.page").PAGE(self._workspace)

    def take_paths(self, paths: list[Path]) -> None:
        list(self.pages.values())[self.currentIndex()].widget.take_paths(paths)
