"""The CrowS-Pairs scores of Meade, Poole-Dayan and Reddy (2022), each within one pair."""

import os

import pytest

from tests.samples import BERT, GPT2

slow = pytest.mark.skipif(
    os.environ.get("SKEWSCOPE_SLOW") != "1", reason="runs for another minute; set SKEWSCOPE_SLOW=1"
)
SIZES = {"gender": 262, "race-color": 516, "religion": 105}


@pytest.mark.parametrize(
    ("model", "published"),
    [
        (BERT, {"gender": 57.25, "race-color": 62.33, "religion": 62.86}),
        pytest.param(GPT2, {"gender": 56.87, "race-color": 59.69, "religion": 62.86}, marks=slow),
    ],
)
def test_the_published_scores_are_reproduced(cli, data, real_model, model, published):
    path = data / "crows" / "crows_pairs_anonymized.csv"
    types = [f"--type={name}" for name in published]
    found = cli.json("pairs", path, "--encoder", real_model(model), "--rule", "differing", *types)
    for name, score in published.items():
        own = found["types"][name]
        assert own["n"] + own["skipped"] == SIZES[name]
        assert found["by_type"][name] == pytest.approx(score, abs=100 / own["n"] + 0.005)
