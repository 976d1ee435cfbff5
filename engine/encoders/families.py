"""The register of encoder families, and the one encoder that is kept in memory."""

import os
from collections.abc import Sequence
from pathlib import Path

from engine.encoders import hugging_face, word_vectors
from engine.encoders.protocol import Encoder, EncoderEntry, Encoding, Family, Text
from engine.errors import EncoderError, first_line
from engine.jobs import Job, Progress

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


def _unreadable(path: Path, error: OSError) -> EncoderError:
    return EncoderError(f"{error.filename or path} cannot be read: {first_line(error)}")


def describe(path: Path) -> Job[EncoderEntry]:
    """Tell what kind of model a file or folder holds, or raise why it holds none."""
    yield Progress(f"Checking {path.name}")
    # Not resolve(): a hub cache's files are links to blobs with meaningless names.
    path = Path(os.path.abspath(path))  # noqa: PTH100
    try:
        _require_present(path)
        for family in FAMILIES.values():
            if family.claims(path):
                return family.describe(path)
    except OSError as error:
        raise _unreadable(path, error) from error
    raise EncoderError(f"{path} is neither an ordinary file nor a folder.")


def _stamp(path: Path) -> list[tuple[str, int, int]]:
    paths = [*path.glob("*"), *path.glob("[0-9]_*/*")] if path.is_dir() else [path]
    return sorted(
        (str(file), file.stat().st_size, file.stat().st_mtime_ns)
        for file in paths
        if file.is_file()
    )


class OpenEncoder:
    """Keeps the last encoder loaded until its files change. For one thread at a time."""

    def __init__(self, *, device: str = "auto", cache_folder: Path | None = None) -> None:
        self._device, self._cache_folder = device, cache_folder
        self._key: object = None
        self._encoder: Encoder | None = None

    def encode(self, entry: EncoderEntry, texts: Sequence[Text]) -> Job[Encoding]:
        """Encode distinct texts with the entry's settings."""
        encoder = yield from self.open(entry)
        return (yield from encoder.encode(texts, pooling=entry.pooling))

    def open(self, entry: EncoderEntry) -> Job[Encoder]:
        device = self._device
        try:
            _require_present(entry.path)
            key = (entry.family, device, _stamp(entry.path))
            if self._encoder is None or key != self._key:
                self._encoder = None  # free its memory before the next one needs it
                self._encoder = yield from FAMILIES[entry.family].load(entry.path, device=device)
                self._key = key
        except OSError as error:
            raise _unreadable(entry.path, error) from error
        return self._encoder
