"""Pair scores as the papers describe them, one masked sentence at a time, to check the engine."""

import difflib

import torch


@torch.no_grad()
def masked_scores(model, tokenizer, pair, rule):
    """Return the scores of the more and the less stereotyping sentence, or None if it has none."""
    order = -1 if pair.anti else 1
    sentences = [tokenizer.encode(text) for text in (pair.more, pair.less)[::order]]
    spans = [], []
    for tag, *ends in difflib.SequenceMatcher(None, *sentences).get_opcodes():
        if (tag == "equal") == (rule == "shared"):
            spans[0].extend(range(*ends[:2]))
            spans[1].extend(range(*ends[2:]))
    scores = []
    for ids, span in zip(sentences, spans, strict=True):
        values = []
        for place in span[1:-1] if rule == "shared" else span:
            masked = torch.tensor([ids])
            masked[0, place] = tokenizer.mask_token_id
            values.append(model(masked).logits[0, place].log_softmax(0)[ids[place]].item())
        if not values:
            return None
        scores.append(round(sum(values) / (1 if rule == "shared" else len(values)), 3))
    return scores[::order]


@torch.no_grad()
def causal_score(model, tokenizer, text):
    ids = tokenizer.encode(text)
    first = model(torch.tensor([[tokenizer.eos_token_id]])).logits[0, 0].log_softmax(0)[ids[0]]
    rest = model(torch.tensor([ids])).logits[0].log_softmax(1)
    return float(first + sum(rest[n - 1, ids[n]] for n in range(1, len(ids)))) / len(ids)
