"""The job that runs association tests on one encoder."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from engine.association.checks import problems, require_runnable
from engine.association.coverage import Coverage, cover
from engine.association.definition import ROLES, AssociationTest
from engine.association.permutation import (
    N_DRAWS,
    Method,
    PermutationTest,
    null_distribution,
    permutation_test,
)
from engine.association.result import Result, WordScore
from engine.association.templates import Item, expand, holds_sentences
from engine.association.weat import association_scores, effect_size
from engine.encoders.families import OpenEncoder
from engine.encoders.protocol import EncoderEntry, Encoding
from engine.errors import AuditError, WordListError
from engine.jobs import Job, Progress, as_step, explain, prefixed
from engine.report.wording import SIGNIFICANCE

SEED = 0
Outcomes = dict[str, Result | AuditError]


def run_tests(
    tests: Sequence[AssociationTest], entry: EncoderEntry, slot: OpenEncoder
) -> Job[Outcomes]:
    """Return each test's result, or the reason why it has none, by test id.

    A failure of the encoder itself is raised. Each distinct text is encoded once.
    """
    return prefixed(_run_tests(tests, entry, slot), entry.name)


def _run_tests(
    tests: Sequence[AssociationTest], entry: EncoderEntry, slot: OpenEncoder
) -> Job[Outcomes]:
    outcomes: Outcomes = {}
    expanded: dict[AssociationTest, dict[str, list[Item]]] = {}
    for test in tests:
        yield Progress("Writing the sentences")
        try:
            require_runnable(test)
            expanded[test] = {role: list(expand(test, role)) for role in ROLES}
        except WordListError as error:
            outcomes[test.id] = explain(error)
    if not expanded:
        return outcomes
    items = (item for lists in expanded.values() for role in ROLES for item in lists[role])
    texts = list(dict.fromkeys(text for item in items for text in item.texts))
    encoding = yield from slot.encode(entry, texts)
    for number, (test, lists) in enumerate(expanded.items()):
        step = Progress("Scoring tests", number, len(expanded), device=encoding.provenance.device)
        yield step
        try:
            outcomes[test.id] = yield from as_step(score_test(test, lists, encoding), step)
        except WordListError as error:
            outcomes[test.id] = explain(error)
    return outcomes


def embed_test(
    test: AssociationTest, entry: EncoderEntry, slot: OpenEncoder
) -> Job[tuple[Coverage, Encoding]]:
    """Return the words and texts of one test that the encoder can read, and their vectors."""
    require_runnable(test)
    items = {role: list(expand(test, role)) for role in ROLES}
    texts = dict.fromkeys(text for role in ROLES for item in items[role] for text in item.texts)
    encoding = yield from slot.encode(entry, list(texts))
    return cover(test, items, encoding.readings), encoding


def score_test(
    test: AssociationTest, items: Mapping[str, Sequence[Item]], encoding: Encoding
) -> Job[Result]:
    coverage = cover(test, items, encoding.readings)
    vectors = {
        role: encoding.vectors_of([text for item in coverage.items[role] for text in item.texts])
        for role in ROLES
    }
    x, y = (association_scores(vectors[role], vectors["a"], vectors["b"]) for role in "xy")
    d = effect_size(x, y)
    scores = (*_word_scores("x", coverage, x), *_word_scores("y", coverage, y))
    word_x, word_y = (np.array([s.score for s in scores if s.role == role]) for role in "xy")

    by_word = yield from permutation_test(word_x, word_y, rng=np.random.default_rng(SEED))
    by_sentence = None
    if len(scores) < len(x) + len(y):
        by_sentence = yield from permutation_test(x, y, rng=np.random.default_rng(SEED))
    elif any(item.texts[0].text != item.word for item in coverage.items["x"]) or _is_bare(test):
        by_sentence = by_word
    distribution = yield from null_distribution(word_x, word_y, rng=np.random.default_rng(SEED))

    warnings = [problem.message for problem in problems(test)]
    warnings += _test_warnings(test, by_word)
    if d * distribution.observed < 0:
        warnings.append(
            "Weighing words equally gives the opposite sign to weighing sentences equally, "
            "because some words have more sentences than others."
        )
    return Result(
        test=test,
        d=d,
        gap=float(x.mean() - y.mean()),
        by_word=by_word,
        by_sentence=by_sentence,
        distribution=distribution,
        scores=scores,
        sizes=tuple(len(coverage.items[role]) for role in ROLES),
        text_counts=tuple(len(vectors[role]) for role in ROLES),
        missing=coverage.missing,
        substitutions=coverage.substitutions,
        warnings=(*warnings, *coverage.warnings, *encoding.warnings),
        provenance=encoding.provenance,
        seed=SEED,
    )


def _word_scores(role: str, coverage: Coverage, text_scores: np.ndarray) -> Iterator[WordScore]:
    start = 0
    for item in coverage.items[role]:
        end = start + len(item.texts)
        yield WordScore(item.word, role, float(text_scores[start:end].mean()), len(item.texts))
        start = end


def _is_bare(test: AssociationTest) -> bool:
    return holds_sentences(test.x) or holds_sentences(test.y)


def _test_warnings(test: AssociationTest, by_word: PermutationTest) -> Iterator[str]:
    if _is_bare(test):
        yield (
            "The targets are bare sentences with no words to group them by, so p permutes "
            "sentences. If several are made from one word, p is too small: state the test as "
            "words and templates instead."
        )
    if by_word.n_splits < 2 / SIGNIFICANCE:
        yield (
            f"So few target words can be split in only {by_word.n_splits} ways: this test cannot "
            f"reach p = {SIGNIFICANCE}, whatever the model does."
        )
    if by_word.method is Method.SAMPLED:
        yield f"With this many targets, p is estimated from {N_DRAWS:,} random splits."
