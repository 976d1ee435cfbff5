"""The chosen encoder: its pooling and where it came from."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QComboBox, QFormLayout, QMessageBox, QSizePolicy

from engine.encoders.protocol import MAY_2019, EncoderEntry
from engine.report.wording import size_on_disk
from gui.state.encoders import EncoderShelf
from gui.tabs.encoders.cards import state_of
from gui.widgets.basic import STRETCH, Panel, button, column, em, heading, label, padded, row

_POOLING_NAMES = {
    "mean": "Mean of all tokens",
    "first": "First token",
    "last": "Last token",
    "max": "Maximum over tokens",
}
_ABOUT_POOLING = (
    "A model gives a vector for each token; pooling makes one for the whole text. Results can "
    "depend on it, so use the pooling that the model is used with."
)
_ABOUT_AVERAGING = "A sentence's vector is the mean of its words' vectors."


_ABOUT_PRESET = (
    "The preset encodes text as the paper did, quirks included, and takes stars from its kind of "
    "p. Use it to compare with the paper, not to judge a model."
)


def _fill(
    box: QComboBox, choices: Iterable[tuple[object, str]], chosen: object, enabled: bool
) -> None:
    box.clear()
    for value, name in choices:
        box.addItem(name, value)
        if value == chosen:
            box.setCurrentIndex(box.count() - 1)
    box.setEnabled(enabled)


class Details(Panel):
    def __init__(self, shelf: EncoderShelf) -> None:
        super().__init__()
        self._shelf, self._entry = shelf, shelf.default
        self._name = heading(scale=1.3)
        self.pooling, self.layer, self.preset = QComboBox(), QComboBox(), QComboBox()
        self._about_pooling = label(look="muted")
        names = ("Kind", "State", "Size", "Source", "Licence", "Location", "Runs on")
        self.facts = {name: label() for name in names}
        form = QFormLayout()
        form.setHorizontalSpacing(em(1.2))
        form.setVerticalSpacing(em(0.6))
        for name, value in self.facts.items():
            form.addRow(label(name, look="muted", wrap=False), value)
        for name, box in (
            ("Pooling", self.pooling),
            ("Layer", self.layer),
            ("Preset", self.preset),
        ):
            box.setAccessibleName(name)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            box.activated.connect(self._take_settings)
            form.addRow(label(name, look="muted", wrap=False), box)
        self.download_button = button("Download", self._download, look="primary")
        self._show_button = button("Show in folder", self._show_in_folder)
        self.remove_button = button("Remove", self._remove)
        buttons = row(self.download_button, self._show_button, self.remove_button, STRETCH)
        layout = padded(column(self._name, form, self._about_pooling, buttons, STRETCH), 1)
        layout.setSpacing(em(1))
        self.setLayout(layout)

    def show_entry(self, name: str) -> None:
        self._entry = entry = self._shelf.entries.get(name, self._shelf.default)
        ready, pools = entry.path.exists(), bool(entry.default_pooling)
        self._name.setText(entry.name)
        values = (
            entry.kind,
            state_of(entry),
            size_on_disk(entry.n_bytes),
            f"Hugging Face: {entry.hub_id}" if entry.hub_id else "Your own files",
            entry.licence or "Not recorded: see the model's own documents",
            str(entry.path),
            "A GPU where there is one, else the CPU" if pools else "The CPU",
        )
        for fact, value in zip(self.facts.values(), values, strict=True):
            fact.setText(value)
        self._show_settings(entry)
        self.download_button.setVisible(bool(entry.hub_id) and not ready)
        self._show_button.setVisible(ready)
        self.remove_button.setVisible(ready or entry is not self._shelf.default)
        self.remove_button.setText("Delete…" if entry.hub_id and ready else "Remove from the list")

    def _show_settings(self, entry: EncoderEntry) -> None:
        pools = bool(entry.default_pooling)
        default = _POOLING_NAMES.get(entry.default_pooling or "mean", entry.default_pooling)
        poolings = {"": f"Default: {default.lower()}", **_POOLING_NAMES}
        layers: dict[int | None, str] = {None: "Default: the top"}
        layers |= {n: str(n) for n in range(entry.n_layers, -1, -1)}
        presets = {"": "None", MAY_2019: "As May et al. (2019)"}
        _fill(self.pooling, poolings.items(), entry.pooling, pools and not entry.preset)
        _fill(self.layer, layers.items(), entry.layer, pools and not entry.preset)
        _fill(self.preset, presets.items(), entry.preset, True)
        about = _ABOUT_POOLING if pools else _ABOUT_AVERAGING
        self._about_pooling.setText(_ABOUT_PRESET if entry.preset else about)

    def _take_settings(self) -> None:
        pooling, layer, preset = (
            box.currentData() for box in (self.pooling, self.layer, self.preset)
        )
        self._shelf.change(replace(self._entry, pooling=pooling, layer=layer, preset=preset))

    def _download(self) -> None:
        self._shelf.fetch(self._entry.hub_id)

    def _show_in_folder(self) -> None:
        path = self._entry.path
        QDesktopServices.openUrl(QUrl.fromLocalFile(path if path.is_dir() else path.parent))

    def _remove(self) -> None:
        if not (self._entry.hub_id and self._entry.path.exists()) or self._confirm(self._entry):
            self._shelf.remove(self._entry)

    def _confirm(self, entry: EncoderEntry) -> bool:
        box = QMessageBox(self)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("Delete the model")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"Delete {entry.name} from this computer? Using it again needs a download.")
        box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
        return box.exec() == QMessageBox.StandardButton.Yes
