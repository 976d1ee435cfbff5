"""Everything that one window works on."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from engine.association.builtin import example_test_ids, may_test_ids
from engine.encoders.families import OpenEncoder
from engine.encoders.library import Library
from engine.encoders.protocol import MAY_2019
from engine.errors import FileError
from engine.files.association_files import MyTests
from engine.files.settings import Settings, read_settings, write_settings
from engine.worker import Worker
from gui.state.audit import AuditRun
from gui.state.encoders import EncoderShelf
from gui.state.tests import TestShelf


class Workspace(QObject):
    choice_changed = Signal()
    failed = Signal(object)

    def __init__(self, home: Path, parent: QObject) -> None:
        super().__init__(parent)
        self.home = home
        self.settings = Settings()
        self._may_write_settings = True
        self.worker = Worker(self)
        self.undo = QUndoStack(self)
        self.tests = TestShelf(MyTests(home), self.undo, self)
        self.encoders = EncoderShelf(Library(home), self.worker, self.undo, self)
        self.slot = OpenEncoder(cache_folder=home / "cache")
        self.run = AuditRun(self.worker, self.slot, self)
        self.tests.failed.connect(self.failed)
        for signal in (
            self.tests.ticks_changed,
            self.tests.test_changed,
            self.encoders.ticks_changed,
        ):
            signal.connect(self.choice_changed)

    def restore(self) -> None:
        """Bring back the last launch's choices, and report any stored file that is unreadable."""
        try:
            self.settings = read_settings(self.home)
        except FileError as error:
            self._may_write_settings = False
            self.failed.emit(error)
        self.encoders.refresh()
        first, default = self.settings.first_launch, self.encoders.default
        self.tests.set_ticked(self.settings.ticked_tests)
        self.encoders.set_ticked(
            [default.name] if first and default.path.exists() else self.settings.ticked_encoders
        )
        if self.tests.unreadable:
            causes = " ".join(map(str, self.tests.unreadable[:3]))
            count = len(self.tests.unreadable)
            self.failed.emit(FileError(f"{count} of your tests cannot be shown. {causes}"))

    def save_settings(self) -> None:
        self.settings.ticked_tests = sorted(self.tests.ticked)
        self.settings.ticked_encoders = sorted(self.encoders.ticked)
        self.settings.first_launch = False
        try:
            if self._may_write_settings:
                write_settings(self.home, self.settings)
        except FileError as error:
            self.failed.emit(error)

    @property
    def can_run(self) -> bool:
        return bool(self.tests.ticked and self.encoders.ticked)

    @property
    def out_of_date(self) -> bool:
        return self.run.differs_from(self.tests.all(), self.encoders.entries)

    def run_as_published(self) -> None:
        tests = [self.tests.all()[name] for name in may_test_ids()]
        self.run.start(tests, self.encoders.ticked_entries(), preset=MAY_2019)

    def run_ticked(self) -> None:
        if self.can_run:
            self.save_settings()
            self.run.start(self.tests.ticked_tests(), self.encoders.ticked_entries())

    def run_example(self) -> None:
        """Run the example tests on the default model, downloading it first if need be."""
        default = self.encoders.default
        if default.path.exists():
            self._start_example()
        else:
            ticket = self.encoders.fetch(default.hub_id)
            ticket.done.connect(self._start_example)
            ticket.failed.connect(self.run.failed)

    def _start_example(self) -> None:
        self.tests.set_ticked(example_test_ids())
        self.encoders.set_ticked([self.encoders.default.name])
        self.run_ticked()
