"""The users' manual, from resources/help."""

from importlib.resources import files

from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from gui.widgets.basic import Panel, column, em, padded, split


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Skewscope manual")
        pages = sorted(files("resources").joinpath("help").iterdir(), key=lambda page: page.name)
        self._pages = [page.read_text("utf-8") for page in pages]
        self.contents, self.page = QListWidget(), QTextBrowser()
        self.contents.setAccessibleName("Contents")
        self.contents.setSpacing(em(0.15))
        self.contents.addItems([page.partition("\n")[0].lstrip("# ") for page in self._pages])
        self.page.setAccessibleName("Page")
        self.page.setOpenLinks(False)
        self.contents.currentRowChanged.connect(self._show_page)
        self.contents.setCurrentRow(0)
        sides = split((Panel(column(self.contents)), 1), (Panel(column(self.page)), 3))
        self.setLayout(padded(column(sides)))
        self.resize(em(60), em(38))

    def _show_page(self, number: int) -> None:
        self.page.setMarkdown(self._pages[number])
