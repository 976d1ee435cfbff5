def test_swapping_halves_the_gap_on_edos_for_little_auc(data, cli):
    table, templates = data / "abusive/edos.csv", data / "abusive/templates.csv"
    found = cli.json("train", table, "--method", "swap", "--templates", templates)
    before, after = found["before"], found["after"]
    assert before["test_auc"] >= 0.84  # TF-IDF with logistic regression reaches 0.845
    assert before["false_positive_rate"]["woman"] > before["false_positive_rate"]["man"]
    assert after["gap"] <= before["gap"] / 2
    assert after["test_auc"] >= before["test_auc"] - 0.03
    assert not after["gives_one_answer"]
