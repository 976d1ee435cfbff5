"""A plot under its title and its plain sentence, with the same data as a table behind it."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from gui.widgets.basic import button, column, heading, label, row
from gui.widgets.table import Table


class Figure(QWidget):
    def __init__(self, title: str, plot: QWidget, *controls: QWidget) -> None:
        super().__init__()
        plot.setAccessibleName(f"{title}, as a chart")
        self.sentence = label(look="muted")
        self.table = Table(f"{title}, as a table")
        self._pages = QStackedWidget()
        self._pages.addWidget(plot)
        self._pages.addWidget(self.table)
        self.switch = button("Table", self._switch, look="link")
        self.switch.setAccessibleName(f"Switch “{title}” between chart and table")
        name = heading(title)
        top = row(name, *controls, self.switch, grow=name)
        self.setLayout(column(top, self.sentence, self._pages, grow=self._pages))

    def _switch(self) -> None:
        to_table = self._pages.currentIndex() == 0
        self._pages.setCurrentIndex(int(to_table))
        self.switch.setText("Chart" if to_table else "Table")
