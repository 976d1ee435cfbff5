"""A sentence over a long plain text that can be copied."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from gui.widgets.basic import STRETCH, button, column, em, heading, padded, row


class TextDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, sentence: str, text: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.sentence, self.text = (
            heading(sentence, bold=False),
            QPlainTextEdit(text, readOnly=True),
        )
        self.text.setAccessibleName(title)
        self.copy_button = button("Copy", self._copy)
        buttons = row(STRETCH, self.copy_button, button("Close", self.accept, look="primary"))
        self.setLayout(padded(column(self.sentence, self.text, buttons, grow=self.text)))
        self.sentence.setVisible(bool(sentence))
        self.resize(em(52), em(26))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.text.toPlainText())
        self.copy_button.setText("Copied")
