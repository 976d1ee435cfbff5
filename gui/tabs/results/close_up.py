"""The pages about the chosen result. Each does its work only once it is in view."""

from typing import Any

from PySide6.QtWidgets import QTabWidget

from engine.audit import Finding
from engine.encoders.protocol import EncoderEntry
from gui.state.workspace import Workspace
from gui.tabs.results.ceat_page import CeatPage
from gui.tabs.results.detail import Detail
from gui.tabs.results.measures_page import MeasuresPage
from gui.tabs.results.robustness_page import RobustnessPage
from gui.widgets.basic import Panel, column, padded
from gui.widgets.lazy import Lazy


class CloseUp(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.detail = Detail()
        self.pages: dict[str, Lazy[Any]] = {
            "Robustness": Lazy(lambda: RobustnessPage(workspace)),
            "Other measures": Lazy(lambda: MeasuresPage(workspace)),
            "In your own text": Lazy(lambda: CeatPage(workspace)),
        }
        self.tabs = QTabWidget()
        for name, page in {"Words and chance": self.detail, **self.pages}.items():
            self.tabs.addTab(page, name)
        self.setLayout(padded(column(self.tabs)))

    def show_finding(self, finding: Finding, entry: EncoderEntry) -> None:
        self.detail.show_finding(finding)
        for page in self.pages.values():
            page.when_visible(lambda widget: widget.show_cell(finding.result.test, entry))
