"""Opening a file of word vectors, whatever its format."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from engine.encoders.cache import Cache
from engine.encoders.vector_file import VectorFile, read_layout
from engine.jobs import Job, Progress


class WordVectors:
    """`n_words` counts distinct words. Bad rows are found only when read, so `blocks` may give fewer."""

    def __init__(self, file: VectorFile) -> None:
        self._file = file
        self.dimensions, self.fingerprint = file.layout.dimensions, file.fingerprint
        self.n_words = len(file.offsets)

    def warnings(self) -> Iterator[str]:
        return self._file.warnings()

    def lookup(self, words: Sequence[str]) -> Job[dict[str, np.ndarray]]:
        yield Progress("Looking up words")
        with self._file.open() as file:
            return {w: v for w in words if (v := self._file.vector(file, w, set())) is not None}

    def blocks(self) -> Iterator[tuple[list[bytes], np.ndarray]]:
        words = (word.decode(errors="replace") for word in self._file.offsets)
        with self._file.open() as file:
            while some := list(islice(words, 1000)):
                found = {w: v for w in some if (v := self._file.vector(file, w, set())) is not None}
                if found:
                    yield [word.encode() for word in found], np.array(list(found.values()))


def vector_files(path: Path) -> list[Path]:
    """Return every file that the vectors at this path need."""
    return [path]


def open_vectors(path: Path, *, member: str = "", cache: Cache | None = None) -> Job[WordVectors]:
    file = VectorFile(path, read_layout(path))
    yield from file.index()
    return WordVectors(file)
