"""The list of tests, the editor and the preview, side by side."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from engine.association.checks import problems
from gui.state.tests import TestShelf
from gui.tabs.tests.editor import Editor
from gui.tabs.tests.library_panel import LibraryPanel
from gui.tabs.tests.preview import Preview
from gui.widgets.basic import column, padded, split

PREVIEW_DELAY_MS = 150


class TestsTab(QWidget):
    def __init__(self, shelf: TestShelf) -> None:
        super().__init__()
        self._shelf = shelf
        self.library, self.editor, self.preview = LibraryPanel(shelf), Editor(shelf), Preview()
        panels = split((self.library, 29), (self.editor, 48), (self.preview, 23))
        self.setLayout(padded(column(panels), 0.5))
        self._typing_timer = QTimer(self, singleShot=True, interval=PREVIEW_DELAY_MS)
        self._typing_timer.timeout.connect(self._review)
        self.library.chosen.connect(self._show)
        self.library.rename_asked.connect(self.editor.start_renaming)
        self.library.new_button.clicked.connect(self.editor.start_renaming)
        shelf.test_changed.connect(self._follow_change)
        self._show(self.library.current_id)

    def _show(self, test_id: str) -> None:
        self.editor.show_test(self._shelf.all()[test_id])
        self._review()

    def _follow_change(self, test_id: str) -> None:
        if test_id == self.editor.test.id and test_id in self._shelf.mine:
            self.editor.show_test(self._shelf.mine[test_id])
            self._typing_timer.start()

    def _review(self) -> None:
        test = self.editor.test
        self.editor.show_problems(problems(test))
        self.preview.show_test(test, mine=test.id in self._shelf.mine)
