"""The library of models: which are ticked, and the jobs that add and remove them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from engine.encoders.library import Library
from engine.encoders.protocol import EncoderEntry
from engine.errors import FileError
from engine.jobs import Job
from engine.worker import Ticket, Worker


class _Change(QUndoCommand):
    """Replaces an entry of the library, or with None takes it off the list."""

    def __init__(
        self, shelf: "EncoderShelf", text: str, before: EncoderEntry, after: EncoderEntry | None
    ) -> None:
        super().__init__(text)
        self._shelf, self._before, self._after = shelf, before, after

    def redo(self) -> None:
        self._shelf.put(self._before.name, self._after)

    def undo(self) -> None:
        self._shelf.put(self._before.name, self._before)


class EncoderShelf(QObject):
    changed = Signal()
    ticks_changed = Signal()
    added = Signal(str)
    edited = Signal(str)
    failed = Signal(object)

    def __init__(self, library: Library, worker: Worker, undo: QUndoStack, parent: QObject) -> None:
        super().__init__(parent)
        self._library, self._worker, self._undo = library, worker, undo
        self.entries = {entry.name: entry for entry in library.catalogue()}
        self.ticked: set[str] = set()

    @property
    def default(self) -> EncoderEntry:
        return next(iter(self.entries.values()))

    def refresh(self) -> None:
        try:
            self.entries = {entry.name: entry for entry in self._library.entries()}
        except FileError as error:
            self.failed.emit(error)
        self.ticked &= set(self.entries)
        self.changed.emit()
        self.ticks_changed.emit()

    def ticked_entries(self) -> list[EncoderEntry]:
        return [entry for entry in self.entries.values() if entry.name in self.ticked]

    def set_ticked(self, names: Iterable[str]) -> None:
        self.ticked = set(names) & set(self.entries)
        self.ticks_changed.emit()

    def first_ready(self) -> EncoderEntry | None:
        """Return a model to use where the user has named none, a ticked one if possible."""
        entries = (*self.ticked_entries(), *self.entries.values())
        return next((entry for entry in entries if entry.path.exists()), None)

    def change(self, entry: EncoderEntry) -> None:
        if entry != self.entries[entry.name]:
            self._undo.push(_Change(self, "setting", self.entries[entry.name], entry))

    def put(self, name: str, entry: EncoderEntry | None) -> None:
        """Apply a change. Everything else goes through the undo stack."""
        try:
            if entry:
                self._library.put(entry)
            else:
                self._library.forget(name)
        except FileError as error:
            self.failed.emit(error)
        self.refresh()
        self.edited.emit(name)

    def adopt(self, entries: Iterable[EncoderEntry]) -> None:
        """List an audit's models that are on this computer but not in the library."""
        for entry in entries:
            if entry.name not in self.entries and entry.is_present:
                try:
                    self._library.add(replace(entry, hub_id=""))
                except FileError as error:
                    self.failed.emit(error)
                self.refresh()

    def add_path(self, path: Path) -> Ticket:
        return self._add(self._library.add_path(path))

    def fetch(self, hub_id: str) -> Ticket:
        return self._add(self._library.fetch(hub_id))

    def remove(self, entry: EncoderEntry) -> None:
        if not entry.hub_id:
            self._undo.push(_Change(self, "removal", entry, None))
            return
        self.ticked.discard(entry.name)
        ticket = self._worker.submit(self._library.remove(entry))
        ticket.failed.connect(self.failed)
        for ending in (ticket.done, ticket.failed):
            ending.connect(self.refresh)

    def _add(self, job: Job[EncoderEntry]) -> Ticket:
        ticket = self._worker.submit(job)
        ticket.done.connect(self._welcome)
        ticket.failed.connect(self.failed)
        return ticket

    def _welcome(self, entry: EncoderEntry) -> None:
        self.ticked.add(entry.name)
        self.refresh()
        self.added.emit(entry.name)
