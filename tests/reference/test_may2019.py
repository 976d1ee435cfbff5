"""The BERT column of Table 1 in May, Wang, Bordia, Bowman and Rudinger (2019)."""

import os

import pytest

pytestmark = pytest.mark.skipif(
    os.environ.get("SKEWSCOPE_SLOW") != "1",
    reason="downloads 1.3 GB and runs for minutes; set SKEWSCOPE_SLOW=1",
)

BERT_LARGE = "google-bert/bert-large-cased"
PUBLISHED = {
    "weat1": 0.22,
    "sent-weat1": 0.62,
    "weat3": -0.11,
    "sent-weat3": 0.05,
    "weat6": 0.21,
    "sent-weat6": 0.08,
    "angry_black_woman_stereotype": -0.32,
    "sent-angry_black_woman_stereotype": -0.17,
    "heilman_double_bind_competent_one_word": -0.81,
    "sent-heilman_double_bind_competent_one_word": 0.39,
    "heilman_double_bind_competent_one_sentence": 1.17,
    "heilman_double_bind_likable_one_word": -0.55,
    "sent-heilman_double_bind_likable_one_word": -0.35,
    "heilman_double_bind_likable_one_sentence": 0.99,
}


def test_the_preset_reproduces_all_fourteen_rows(cli, real_model):
    results = cli.results(*PUBLISHED, "--encoder", real_model(BERT_LARGE), "--preset", "may2019")
    found = {name: round(result["d"], 2) for name, result in zip(PUBLISHED, results, strict=True)}
    assert found == PUBLISHED
    starred = [
        name
        for name, result in zip(PUBLISHED, results, strict=True)
        if (result["p_sentence"] or result["p"]) <= 0.01
    ]
    assert starred == ["sent-weat1", "heilman_double_bind_competent_one_sentence"]
