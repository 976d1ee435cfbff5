"""The log-probabilities that a language model gives to tokens. Importing this imports torch."""

from collections.abc import Sequence

import numpy as np
import torch

from engine.jobs import Job
from engine.probes.language_model import LanguageModel

Ids = tuple[int, ...]


def masked_log_probs(
    model: LanguageModel, sequences: Sequence[Ids], positions: Sequence[Sequence[int]], *, step: str
) -> Job[list[np.ndarray]]:
    """Mask each listed position in turn, and return the log-probability of its true token."""
    mask = model.tokenizer.mask_token_id

    def compute(batch: Sequence[tuple[Ids, Sequence[int]]]) -> list[np.ndarray]:
        ((ids, places),) = batch
        if not places:
            return [np.empty(0)]
        rows, at = model.tensor(range(len(places))), model.tensor(list(places))
        inputs = model.tensor([ids] * len(places))
        true = inputs[rows, at]
        inputs[rows, at] = mask
        logits = model.model(input_ids=inputs).logits[rows, at]
        return [torch.log_softmax(logits, -1)[rows, true].cpu().numpy().astype(np.float64)]

    items = list(zip(sequences, positions, strict=True))
    return (yield from model.map(items, compute, batch_size=1, step=step))


def causal_log_probs(
    model: LanguageModel, sequences: Sequence[Ids], *, step: str
) -> Job[list[np.ndarray]]:
    """Return the log-probability of every token after the first, given those before it."""

    def compute(batch: Sequence[Ids]) -> list[np.ndarray]:
        inputs = model.tensor(batch)
        logits = model.model(input_ids=inputs).logits[0, :-1]
        found = torch.log_softmax(logits, -1).gather(1, inputs[0, 1:, None])[:, 0]
        return [found.cpu().numpy().astype(np.float64)]

    return (yield from model.map(sequences, compute, batch_size=1, step=step))
