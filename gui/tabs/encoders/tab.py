"""The library's cards, the ways to add to it, and the chosen encoder."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QWidget

from engine.encoders.download import hub_id_in
from gui.state.workspace import Workspace
from gui.tabs.encoders.cards import Cards
from gui.tabs.encoders.details import Details
from gui.widgets.basic import STRETCH, Panel, button, column, label, padded, row, split
from gui.widgets.file_choice import choose_file, choose_folder
from gui.widgets.notice import Notice


class EncodersTab(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._shelf = workspace, workspace.encoders
        self.notice = Notice()
        self.cards, self.details = Cards(self._shelf), Details(self._shelf)
        self.file_button = button("Add word vectors…", self.ask_for_file)
        self.folder_button = button("Add model folder…", self.ask_for_folder)
        self.download_button = button("Download…", self.ask_for_id)
        about = label(
            "Tick the models to audit. Add a word2vec or GloVe file or a Hugging Face folder, or "
            "drop one here. Nothing goes online unless you download a model.",
            look="muted",
        )
        buttons = row(self.file_button, self.folder_button, self.download_button, STRETCH)
        library = Panel(column(about, self.cards, buttons, grow=self.cards))
        panels = split((library, 1), (self.details, 1))
        self.setLayout(padded(column(self.notice, panels, grow=panels), 0.5))
        self.cards.currentTextChanged.connect(self.details.show_entry)
        self._shelf.failed.connect(self.notice.show_error)
        self.details.show_entry(self._shelf.default.name)

    def take_paths(self, paths: list[Path]) -> None:
        self.notice.clear()
        for path in paths:
            self._shelf.add_path(path)

    def ask_for_file(self) -> None:
        kinds = "Word vectors (*.txt *.vec *.bin)"
        if path := choose_file(self, self._workspace.settings, "Add word vectors", kinds):
            self.take_paths([path])

    def ask_for_folder(self) -> None:
        if path := choose_folder(self, self._workspace.settings, "Add a Hugging Face model"):
            self.take_paths([path])

    def ask_for_id(self) -> None:
        dialog = QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Download a model")
        dialog.setLabelText(
            "The model's id or address on Hugging Face, such as google-bert/bert-base-uncased.\n"
            "It is downloaded once, and then works offline."
        )
        dialog.setOkButtonText("Download")
        dialog.textValueSelected.connect(self._download)
        dialog.open()

    def _download(self, text: str) -> None:
        if text.strip():
            self.notice.clear()
            self._shelf.fetch(hub_id_in(text))
