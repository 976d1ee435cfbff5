"""Word vectors, averaged over a sentence (the CBoW encoder of May et al.)."""

import hashlib
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from engine.encoders.cache import Cache
from engine.encoders.neighbours import closeness, first_new, is_whole_word
from engine.encoders.protocol import (
    WORD_IN_CONTEXT,
    Choice,
    Encoder,
    EncoderEntry,
    Encoding,
    Provenance,
    Reading,
    Text,
    Traits,
    Variants,
    versions_of,
)
from engine.encoders.tokens import Token, tokenise
from engine.encoders.vector_file import BLOCK_BYTES, VectorFile, read_layout
from engine.errors import EncoderError
from engine.jobs import Job, Progress
from engine.report.wording import quoted

FAMILY = "word-vectors"
TRAITS = Traits("A sentence's vector is the mean of its words' vectors.")
_TEXTS_PER_STEP = 200
# Vector files list common words first; far down they hold mostly misspellings.
MAX_WORDS_SEARCHED = 100_000


@dataclass(frozen=True)
class _Match:
    spelling: str
    vector: np.ndarray


_Find = Callable[[str], _Match | None]


def claims(path: Path) -> bool:
    return path.is_file()


def describe(path: Path) -> EncoderEntry:
    layout = read_layout(path)
    kind = f"Word vectors ({layout.name}), {layout.dimensions} dimensions"
    return EncoderEntry(path.stem, FAMILY, path, kind, path.stat().st_size)


def choices(entry: EncoderEntry) -> Sequence[Choice]:
    return ()


def files(entry: EncoderEntry) -> Sequence[Path]:
    return [entry.path]


def fingerprint(entry: EncoderEntry, cache: Cache) -> Job[str]:
    path = entry.path
    digest, size = hashlib.sha256(), path.stat().st_size
    with VectorFile(path, read_layout(path)).open() as file:
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
            yield Progress("Reading the model's file", min(file.tell(), size), size, in_bytes=True)
    return digest.hexdigest()


def load(entry: EncoderEntry, *, device: str, cache: Cache | None = None) -> Job[Encoder]:
    """Index the file. Averaging is too little work for a cache, or for any device but the CPU."""
    vectors = VectorFile(entry.path, read_layout(entry.path))
    yield from vectors.index()
    return AveragedVectors(vectors)


def _spellings(word: str) -> Iterator[str]:
    joined = word.replace(" ", "_")
    for spelling in (word, word.lower(), joined, joined.lower()):
        yield spelling
        yield unicodedata.normalize("NFD", spelling)


def _tokens(text: Text, find: _Find) -> list[Token]:
    """Tokenise, but keep the word under test whole if the file has it so: "New York", "Jr."."""
    tokens = tokenise(text.text)
    for start, end in text.slots:
        inside = [token for token in tokens if token.start < end and start < token.end]
        whole = Token(text.text[start:end], start, end)
        if (inside[0].start, inside[-1].end) == (start, end) and find(whole.text):
            first = tokens.index(inside[0])
            tokens[first : first + len(inside)] = [whole]
    return tokens


def _read(text: Text, find: _Find) -> tuple[Reading, list[_Match]]:
    tokens = _tokens(text, find)
    known = [(token, match) for token in tokens if (match := find(token.text))]
    unknown = [token for token in tokens if not find(token.text)]
    in_slots = tuple(token.text for token in unknown if text.in_slot(token.start, token.end))
    substitutions = [
        (token.text, match.spelling)
        for token, match in known
        if unicodedata.normalize("NFC", match.spelling) != token.text
    ]
    for start, end in text.slots:
        parts = [match.spelling for token, match in known if start <= token.start < end]
        if len(parts) > 1:
            substitutions.append((text.text[start:end], " + ".join(parts)))
    reading = Reading(
        key=tuple(match.spelling for _, match in known),
        usable=bool(known) and not in_slots,
        unknown=tuple(token.text for token in unknown if token.text not in in_slots),
        unknown_in_slots=in_slots,
        substitutions=tuple(substitutions),
        n_pieces=len(tokens),
    )
    return reading, [match for _, match in known]


def _unused_settings(pooling: str, layer: int | None) -> Iterator[str]:
    if pooling not in ("", "mean"):
        yield f"Word vectors are always averaged; “{pooling}” pooling was not used."
    if layer is not None:
        yield f"Word vectors have no layers; layer {layer} was not used."


def _require_no_context(pooling: str) -> None:
    if pooling == WORD_IN_CONTEXT:
        raise EncoderError(
            "Word vectors give a word the same vector in every sentence, so they have no context "
            "to measure.",
            remedy="Choose a Hugging Face model.",
        )


class AveragedVectors:
    def __init__(self, vectors: VectorFile) -> None:
        self._vectors = vectors

    def encode(
        self,
        texts: Sequence[Text],
        *,
        pooling: str = "",
        layer: int | None = None,
        preset: str = "",
    ) -> Job[Encoding]:
        _require_no_context(pooling)
        source = self._vectors
        matrix = np.zeros((len(texts), source.layout.dimensions))
        readings, unusable = {}, set[str]()
        with source.open() as file:

            @cache
            def find(word: str) -> _Match | None:
                for spelling in _spellings(word):
                    if (vector := source.vector(file, spelling, unusable)) is not None:
                        return _Match(spelling, vector)
                return None

            for row, text in enumerate(texts):
                if row % _TEXTS_PER_STEP == 0:
                    yield Progress("Looking up words", row, len(texts), device="CPU")
                reading, matches = _read(text, find)
                if reading.usable:
                    matrix[row] = np.mean([match.vector for match in matches], 0, np.float64)
                    if not matrix[row].any():
                        reading = Reading(reading.key, usable=False)
                readings[text] = reading
        warnings = list(source.warnings())
        if unusable:
            fault = f"{source.path} has zeros or no numbers for {quoted(sorted(unusable))}."
            if not matrix.any():
                raise EncoderError(fault, remedy="The file is damaged.")
            warnings.append(fault)
        if not preset:
            warnings += _unused_settings(pooling, layer)
        versions = versions_of("numpy")
        provenance = Provenance(
            source.fingerprint, "mean", "CPU", "float32", versions, None, preset
        )
        return Encoding(matrix, readings, provenance, tuple(warnings))

    def variants(
        self,
        texts: Sequence[Text],
        *,
        pooling: str = "",
        layer: int | None = None,
        preset: str = "",
    ) -> Job[Variants]:
        _require_no_context(pooling)
        yield from ()
        return Variants({}, {})

    def neighbours(
        self, words: Sequence[str], *, exclude: Collection[str], count: int
    ) -> Job[list[str]]:
        encoding = yield from self.encode([Text(word) for word in dict.fromkeys(words)])
        members = encoding.vectors[[reading.usable for reading in encoding.readings.values()]]
        if not len(members):
            return []
        source, names, scores = self._vectors, [], [np.zeros(0)]
        total = min(MAX_WORDS_SEARCHED, len(source.offsets))
        spellings = (word.decode(errors="replace") for word in islice(source.offsets, total))
        with source.open() as file:
            for start in range(0, total, _TEXTS_PER_STEP):
                yield Progress("Searching the vocabulary", start, total)
                block = filter(is_whole_word, islice(spellings, _TEXTS_PER_STEP))
                found = {w: v for w in block if (v := source.vector(file, w, set())) is not None}
                if found:
                    names += list(found)
                    scores.append(closeness(np.array(list(found.values()), float), members))
        ranked = (names[row] for row in np.argsort(-np.concatenate(scores), kind="stable"))
        return first_new(ranked, [*words, *exclude], count)
