"""The register of encoder families, and the one encoder that is kept in memory."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from engine.encoders import hugging_face, word_vectors
from engine.encoders.cache import MAX_BYTES, Cache
from engine.encoders.protocol import (
    PRESETS,
    Encoder,
    EncoderEntry,
    Encoding,
    Family,
    Text,
    Variants,
)
from engine.encoders.stamps import Watch, watch
from engine.errors import EncoderError, first_line
from engine.jobs import Job, Progress

# The first family to claim a path opens it. The last two claim every folder and every file.
FAMILIES: dict[str, Family] = {
    hugging_face.FAMILY: hugging_face,
    word_vectors.FAMILY: word_vectors,
}


def _require_present(path: Path) -> None:
    if not path.exists():
        raise EncoderError(
            f"There is no file or folder at {path}.",
            remedy="If it was moved, give its new place.",
        )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"{error.filename or path} cannot be read: {first_line(error)}"
        raise EncoderError(message) from error


def describe(path: Path) -> Job[EncoderEntry]:
    """Tell what kind of model a file or folder holds, or raise why it holds none."""
    yield Progress(f"Checking {path.name}")
    # Not resolve(): a hub cache's files are links to blobs with meaningless names.
    path = Path(os.path.abspath(path))  # noqa: PTH100
    with _reading(path):
        _require_present(path)
        for family in FAMILIES.values():
            if family.claims(path):
                return family.describe(path)
    raise EncoderError(f"{path} is neither an ordinary file nor a folder.")


class OpenEncoder:
    """Keeps the last encoder open until its files change. For one thread at a time.

    With no `cache_folder`, nothing is read from or written to the cache of vectors.
    """

    def __init__(
        self,
        *,
        device: str = "auto",
        cache_folder: Path | None = None,
        cache_bytes: int = MAX_BYTES,
    ) -> None:
        self._device, self._cache = device, Cache(cache_folder, max_bytes=cache_bytes)
        self._open: tuple[Encoder, Watch] | None = None
        self._fingerprints: dict[Path, tuple[str, Watch]] = {}

    def encode(self, entry: EncoderEntry, texts: Sequence[Text]) -> Job[Encoding]:
        """Encode distinct texts with the entry's settings."""
        encoder = yield from self.open(entry)
        with _reading(entry.path):
            job = encoder.encode(
                texts, pooling=entry.pooling, layer=entry.layer, preset=entry.preset
            )
            return (yield from job)

    def variants(self, entry: EncoderEntry, texts: Sequence[Text]) -> Job[Variants]:
        """Encode distinct texts under every pooling and at every layer, in one forward pass."""
        encoder = yield from self.open(entry)
        with _reading(entry.path):
            job = encoder.variants(
                texts, pooling=entry.pooling, layer=entry.layer, preset=entry.preset
            )
            return (yield from job)

    def neighbours(
        self,
        entry: EncoderEntry,
        words: Sequence[str],
        *,
        exclude: Collection[str],
        count: int = 20,
    ) -> Job[list[str]]:
        """Suggest whole words near the mean of `words`, or none if the model knows none of them.

        The entry's settings play no part, since some, such as layer 0, make all words look alike.
        """
        if not words or count < 1:
            return []
        encoder = yield from self.open(entry)
        with _reading(entry.path):
            return (yield from encoder.neighbours(words, exclude=exclude, count=count))

    def fingerprint(self, entry: EncoderEntry) -> Job[str]:
        """Return what a result would record of the entry's files now, without opening the model."""
        family = FAMILIES[entry.family]
        with _reading(entry.path):
            files = family.files(entry)
            known = self._fingerprints.get(entry.path)
            if not (known and (yield from known[1].unchanged(files))):
                seen = yield from watch(files)
                known = (yield from family.fingerprint(entry, self._cache)), seen
                self._fingerprints[entry.path] = known
        return known[0]

    def open(self, entry: EncoderEntry) -> Job[Encoder]:
        if entry.preset not in ("", *PRESETS):
            raise EncoderError(f"There is no preset called “{entry.preset}”.")
        family = FAMILIES[entry.family]
        with _reading(entry.path):
            _require_present(entry.path)
            files = family.files(entry)
            if self._open is None or not (yield from self._open[1].unchanged(files)):
                self._open = None  # free its memory before the next one needs it
                seen = yield from watch(files)
                encoder = yield from family.load(entry, device=self._device, cache=self._cache)
                self._open = encoder, seen
        return self._open[0]
