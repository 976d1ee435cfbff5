"""The four lists of hard debiasing, and their defaults."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, TypeAlias

from engine.files.word_text import split_words

Sets: TypeAlias = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Lists:
    """A set has one word for each group, in the same order in every definitional set.

    Words to `keep` are matched as they are spelt. `measured` words only show the effect.
    """

    definitional: Sets
    equalise: Sets = ()
    keep: tuple[str, ...] = ()
    measured: tuple[str, ...] = ()


def capitalised(word: str) -> str:
    return word[:1].upper() + word[1:]


def words_of(sets: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for members in sets for word in members))


def _stored() -> dict[str, Any]:
    return tomllib.loads(files("resources").joinpath("debias.toml").read_text("utf-8"))


def _lists(table: dict[str, Any]) -> Lists:
    definitional = tuple(map(split_words, table["definitional"]))
    equalise = tuple(map(split_words, table.get("equalise", table["definitional"])))
    keep = (*words_of(equalise), *table.get("keep", "").split())
    both_cases = words_of((word, capitalised(word)) for word in keep)
    return Lists(definitional, equalise, both_cases, tuple(table["measured"].split()))


@cache
def default_lists() -> Lists:
    """Return the lists for binary gender in English, the female word first."""
    return _lists(_stored())


@cache
def religion_lists() -> Lists:
    return _lists(_stored()["religion"])
