"""What one test found on one encoder."""

from dataclasses import dataclass
from statistics import fmean

from engine.association.definition import AssociationTest
from engine.association.permutation import Distribution, PermutationTest
from engine.encoders.protocol import Provenance


@dataclass(frozen=True)
class WordScore:
    """A target word's lean towards A rather than B, averaged over its `n_texts` sentences."""

    word: str
    role: str
    score: float
    n_texts: int


@dataclass(frozen=True)
class Result:
    """`d` and `gap` are over sentences, as published; `by_word` permutes whole words.

    `by_sentence` permutes sentences, as published, and is None where there are none.
    `sizes` and `text_counts` are the words and texts used, for X, Y, A and B.
    """

    test: AssociationTest
    d: float
    gap: float
    by_word: PermutationTest
    by_sentence: PermutationTest | None
    distribution: Distribution
    scores: tuple[WordScore, ...]
    sizes: tuple[int, ...]
    text_counts: tuple[int, ...]
    missing: tuple[str, ...]
    substitutions: tuple[tuple[str, str], ...]
    warnings: tuple[str, ...]
    provenance: Provenance
    seed: int

    def mean_score(self, role: str) -> float:
        """Return the mean score of list X or Y, each word counting once."""
        return fmean(score.score for score in self.scores if score.role == role)
