import pytest


@pytest.mark.parametrize("seed", range(5))
def test_adults_gap_is_halved_for_at_most_two_points(cli, data, seed):
    found = cli.json(
        *("train", data / "adult/train.csv", "--test", data / "adult/test.csv", "--seed", seed),
        *("--method", "adversarial", "--label", "income", "--group", "sex", "--no-sweep"),
    )
    before, after = found["before"], found["after"]
    assert after["gap"] <= before["gap"] / 2
    assert after["accuracy"] >= before["accuracy"] - 0.02 > 0.82
