"""Files of word vectors: word2vec text and binary, and GloVe text with no header.

One pass notes where each word's record lies and parses no numbers; a look-up reads one record.
"""

import codecs
import hashlib
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from engine.errors import EncoderError
from engine.files.signatures import foreign_format
from engine.jobs import Job, Progress
from engine.report.wording import count_of, size_on_disk

HEAD_BYTES = 2**20
BLOCK_BYTES = 2**20
MAX_TOKEN_BYTES = 10_000
MAX_LINE_BYTES = 2**20
MAX_CONVERTED_BYTES = 200_000_000
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,6})[ \t\r]*\n")
_REMEDY = "Choose a word2vec or GloVe file, or the folder of a Hugging Face model."


@dataclass(frozen=True)
class Layout:
    binary: bool
    dimensions: int
    start: int
    n_words: int | None

    @property
    def name(self) -> str:
        if self.n_words is None:
            return "GloVe text"
        return "word2vec binary" if self.binary else "word2vec text"


def _open(path: Path) -> BinaryIO:
    """Open the file as UTF-8 with line feeds, converting it in memory if an editor changed that."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not wide and (b"\n" in head or b"\r" not in head):
        return path.open("rb")
    if path.stat().st_size > MAX_CONVERTED_BYTES:
        raise EncoderError(
            f"{path} is saved as UTF-16 or with old Mac line endings, and the limit for such a "
            f"file is {size_on_disk(MAX_CONVERTED_BYTES)}.",
            remedy="Save it as UTF-8.",
        )
    data = path.read_bytes()
    data = data.decode("utf-16", "replace").encode() if wide else data
    return io.BytesIO(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))


def _trailing_numbers(line: bytes) -> int:
    """Count the numbers that end a line. Its first field is a word, even if that is "2010"."""
    count = 0
    for value in reversed(line.split()[1:]):
        try:
            float(value)
        except ValueError:
            break
        count += 1
    return count


def read_layout(path: Path) -> Layout:
    """Tell the format from the content, or raise what the file is instead."""
    with _open(path) as file:
        head = file.read(HEAD_BYTES)
        size = file.seek(0, io.SEEK_END)
    if other := foreign_format(head):
        raise EncoderError(f"{path} is {other.name}.", remedy=other.remedy or _REMEDY)
    start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    header = _HEADER.match(head, start)
    start = header.end() if header else start
    lines = [line for line in head[start:].split(b"\n", 100)[:100] if line.strip()]
    counts = Counter(map(_trailing_numbers, lines))
    commonest = counts.most_common(1)[0][0] if counts else 0
    if not header:
        if commonest < 2:
            raise EncoderError(
                f"{path} holds no word vectors: its lines are not a word followed by numbers, "
                "with spaces between them.",
                remedy=_REMEDY,
            )
        return Layout(False, commonest, start, None)
    n_words, dimensions = map(int, header.groups())
    if n_words < 1 or dimensions < 2:
        raise EncoderError(f"{path} holds no word vectors: its header is {n_words} {dimensions}.")
    if commonest >= 2 and commonest != dimensions:
        raise EncoderError(
            f"The header of {path} promises {dimensions} numbers a word, but its lines have "
            f"{commonest}."
        )
    binary = commonest != dimensions
    if binary and n_words * (4 * dimensions + 2) > size - start:
        raise _cut_short(path, n_words)
    return Layout(binary, dimensions, start, n_words)


def _cut_short(path: Path, n_words: int) -> EncoderError:
    return EncoderError(
        f"{path} is cut short or damaged: it has fewer than the {count_of(n_words, 'word')} that "
        "its header promises.",
        remedy="Download or copy it again.",
    )


@dataclass
class VectorFile:
    """An indexed file. Words are kept as bytes, since a file may cut one mid-character."""

    path: Path
    layout: Layout
    fingerprint: str = ""
    offsets: dict[bytes, int] = field(default_factory=dict)
    n_records: int = 0
    n_short_lines: int = 0
    n_not_utf8: int = 0

    def index(self) -> Job[None]:
        digest = hashlib.sha256()
        with _open(self.path) as file:
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            digest.update(file.read(self.layout.start))
            position, pending = self.layout.start, b""
            index_block = self._index_binary if self.layout.binary else self._index_text
            while block := file.read(BLOCK_BYTES):
                digest.update(block)
                pending += block
                used = index_block(pending, position)
                position, pending = position + used, pending[used:]
                if len(pending) > MAX_LINE_BYTES + 4 * self.layout.dimensions:
                    raise EncoderError(f"{self.path} is damaged at byte {position:,}.")
                yield Progress("Reading the words", position, size, in_bytes=True)
        if not self.layout.binary:
            self._index_text(pending + b"\n", position)
        if self.n_records + self.n_short_lines < (self.layout.n_words or 0):
            raise _cut_short(self.path, self.layout.n_words or 0)
        self.fingerprint = digest.hexdigest()

    def _note(self, word: bytes, offset: int) -> None:
        self.n_records += 1
        self.offsets.setdefault(word, offset)
        if not word.isascii() and "\ufffd" in word.decode(errors="replace"):
            self.n_not_utf8 += 1

    def _index_text(self, data: bytes, base: int) -> int:
        dimensions, position = self.layout.dimensions, 0
        for line in data.split(b"\n")[:-1]:
            record = line.strip()
            if record.count(b" ") == dimensions and b"\t" not in record:
                self._note(record[: record.index(b" ")], base + position)
            elif len(fields := record.split()) > dimensions:
                # The last D fields are the vector; the word may have spaces inside.
                self._note(b" ".join(fields[:-dimensions]), base + position)
            elif record:
                self.n_short_lines += 1
            position += len(line) + 1
        return position

    def _index_binary(self, data: bytes, base: int) -> int:
        width, position = 4 * self.layout.dimensions, 0
        while (space := data.find(b" ", position)) >= 0 and space + 1 + width <= len(data):
            if space - position > MAX_TOKEN_BYTES:
                raise EncoderError(f"{self.path} is damaged at byte {base + position:,}.")
            self._note(data[position:space].lstrip(b"\n"), base + space + 1)
            position = space + 1 + width
        return position

    def warnings(self) -> Iterator[str]:
        if repeats := self.n_records - len(self.offsets):
            yield f"The vector file repeats {count_of(repeats, 'word')}; the first vector is used."
        if self.n_short_lines:
            lines = count_of(self.n_short_lines, "line")
            yield f"Skipped {lines} of the vector file with too few numbers."
        if self.n_not_utf8:
            yield f"The vector file has {count_of(self.n_not_utf8, 'word')} not written in UTF-8."

    def open(self) -> BinaryIO:
        return _open(self.path)

    def vector(self, file: BinaryIO, word: str, unusable: set[str]) -> np.ndarray | None:
        """Return a word's vector, or None. A word whose vector has no direction is `unusable`."""
        offset = self.offsets.get(word.encode(errors="replace"))
        if offset is None and self.n_not_utf8:
            offset = self.offsets.get(word.encode("cp1252", "xmlcharrefreplace"))
        if offset is None:
            return None
        file.seek(offset)
        dimensions = self.layout.dimensions
        try:
            if self.layout.binary:
                values = np.frombuffer(file.read(4 * dimensions), "<f4", dimensions)
            else:
                fields = file.readline().split()[1:][-dimensions:]
                values = np.array([float(value) for value in fields]).reshape(dimensions)
        except ValueError:
            values = np.zeros(1)
        if (np.abs(values) <= np.finfo(np.float32).max).all() and values.astype(np.float32).any():
            return values.astype(np.float32)
        unusable.add(word)
        return None
