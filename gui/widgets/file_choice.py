"""File dialogs that start where the user last was, and files dropped on a widget."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.files.settings import Settings

TABLES = "Tables (*.csv *.tsv *.txt *.xlsx)"


def _remembered(chosen: str, settings: Settings) -> Path | None:
    if not chosen:
        return None
    settings.last_folder = str(Path(chosen).parent)
    return Path(chosen)


def choose_file(parent: QWidget, settings: Settings, title: str, kinds: str) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(
        parent, title, settings.last_folder, f"{kinds};;All files (*)"
    )
    return _remembered(chosen, settings)


def choose_folder(parent: QWidget, settings: Settings, title: str) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, settings.last_folder)
    return _remembered(chosen, settings)


def choose_destination(
    parent: QWidget, settings: Settings, title: str, name: str, kinds: str
) -> Path | None:
    start = str(Path(settings.last_folder) / name)
    path = _remembered(QFileDialog.getSaveFileName(parent, title, start, kinds)[0], settings)
    if not path or path.suffix:
        return path
    path = path.with_suffix(Path(name).suffix)
    # The dialog has not asked about replacing a file of this longer name.
    return choose_destination(parent, settings, title, path.name, kinds) if path.exists() else path


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
