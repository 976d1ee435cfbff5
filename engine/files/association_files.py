"""Test files: those that users bring, and the folder of those that they wrote in the window."""

import re
import uuid
from dataclasses import replace
from pathlib import Path

from engine.association.definition import AssociationTest
from engine.errors import FileError, first_line
from engine.files.association_toml import from_toml, to_toml
from engine.files.seat_json import from_seat_json
from engine.files.stored import write_atomically
from engine.files.text import read_text

MAX_BYTES = 20_000_000
_JSON_START = re.compile(r'\s*(?:\{|//|/\*|\[\s*["{\[\]\d])')
_CODE_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")


def read_test(path: Path) -> AssociationTest:
    """Read a test in either format, told by its content. Its id is the file's name."""
    text = _CODE_FENCE.sub("", read_text(path, max_bytes=MAX_BYTES))
    parse = from_seat_json if _JSON_START.match(text) else from_toml
    test = parse(text, origin=str(path))
    return replace(test, id=path.stem, title=test.title or path.stem)


def new_test_id() -> str:
    return f"my-{uuid.uuid4().hex[:10]}"


class MyTests:
    """One TOML file for each of the user's tests, so that damage to one spares the rest."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "tests"

    def read_all(self) -> tuple[list[AssociationTest], list[FileError]]:
        """Return the tests by title, and why any file was passed over."""
        tests, errors = [], []
        for path in sorted(self.folder.glob("*.toml")):
            try:
                tests.append(read_test(path))
            except FileError as error:
                errors.append(error)
        return sorted(tests, key=lambda test: test.title.casefold()), errors

    def save(self, test: AssociationTest) -> None:
        content = to_toml(test).encode(errors="replace")
        if len(content) > MAX_BYTES:
            raise FileError(f"“{test.title}” is too large to save.", remedy="Shorten its lists.")
        write_atomically(self.folder / f"{test.id}.toml", content)

    def delete(self, test_id: str) -> None:
        path = self.folder / f"{test_id}.toml"
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise FileError(f"{path} cannot be deleted: {first_line(error)}") from error
