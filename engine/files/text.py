"""Text files, in whichever encoding an editor or a spreadsheet saved them."""

import codecs
from pathlib import Path

from engine.errors import FileError, first_line
from engine.files.signatures import foreign_format
from engine.report.wording import size_on_disk

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def _encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return [encoding]
    head = data[:1000]
    if 4 * head.count(0) > len(head):
        return ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
    return ["utf-8", "cp1252"]


def read_text(path: Path, *, max_bytes: int) -> str:
    """Return a file's text with plain line feeds. A file past the limit is refused unread."""
    try:
        if not path.is_file():
            state = "is not an ordinary file" if path.exists() else "does not exist"
            raise FileError(f"{path} {state}.")
        if (size := path.stat().st_size) > max_bytes:
            raise FileError(
                f"{path} is {size_on_disk(size)}, and the limit is {size_on_disk(max_bytes)}."
            )
        data = path.read_bytes()
    except OSError as error:
        raise FileError(f"{path} cannot be read: {first_line(error)}") from error
    if other := foreign_format(data[:1000] if data.strip() else b""):
        raise FileError(f"{path} is {other.name}.")
    for encoding in _encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            # DOS programs end a file with Ctrl+Z.
            return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    raise FileError(f"{path} is not a text file.", remedy="Save it as UTF-8 text.")
