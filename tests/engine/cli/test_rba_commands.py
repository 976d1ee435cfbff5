import csv
import math

import pytest

TRAIN = "label,group,count\ncook,man,25\ncook,woman,75\ndrive,man,75\ndrive,woman,25\n"
# The model calls every woman a cook and every man a driver, by these leads.
LEADS = {"w1": 1, "w2": 2, "w3": 3, "w4": 4, "m1": -1.5, "m2": -2.5, "m3": -3.5, "m4": -4.5}
GROUPS = {name: "woman" if lead > 0 else "man" for name, lead in LEADS.items()}
OWN = {name: "cook" if lead > 0 else "drive" for name, lead in LEADS.items()}
TRUE = {**OWN, "w1": "drive", "m1": "cook"}
SCORES = "id,group,cook,drive\n" + "".join(f"{k},{GROUPS[k]},{v},0\n" for k, v in LEADS.items())


def as_table(labels):
    return "id,label,group\n" + "".join(f"{k},{v},{GROUPS[k]}\n" for k, v in labels.items())


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def train(file):
    return "--train", file("train.csv", TRAIN)


@pytest.fixture
def rba(train, file):
    return "rba", *train, "--scores", file("scores.csv", SCORES)


def test_rba_reports_and_exports_the_cheapest_correction(cli, rba, file, tmp_path):
    out = tmp_path / "out.csv"
    found = cli.json(*rba, "--gold", file("gold.csv", as_table(TRUE)), "--out", out)
    keys = ("violations", "amplification", "accuracy")
    assert [found["before"][key] for key in keys] == [2, 0.25, 0.75]
    assert [found["after"][key] for key in keys] == [0, 0, 1]
    assert (found["changed"], found["emptied"], found["unmet"]) == (2, [], [])
    assert found["loss_bound"] <= found["score_loss"] == pytest.approx(2.5)
    assert (found["layout"], found["solve_seconds"] > 0) == ("group known", True)
    assert out.read_text() == as_table(TRUE)


def test_the_text_never_calls_the_result_fair(cli, rba):
    status, out, _ = cli.run(*rba)
    assert status == 0
    assert "Changing 2 predictions brings all within the margin" in out
    assert "does not make a model fair" in out


def test_parity_and_a_file_of_targets(cli, rba, file):
    targets = file("targets.csv", "label,man,woman\ncook,0.5,0.5\ndrive,0.5,0.5\n")
    for choice in ("parity", targets):
        found = cli.json(*rba, "--targets", choice)
        assert [row["predicted"]["man"]["value"] for row in found["after"]["labels"]] == [0.5] * 2
        assert found["score_loss"] == pytest.approx(7)


def test_a_margin_that_cannot_be_met_is_named(cli, rba, file):
    targets = file("targets.csv", "label,man,woman\ncook,0.75,0.25\ndrive,0.75,0.25\n")
    found = cli.json(*rba, "--targets", targets)
    assert (found["after"]["violations"], found["emptied"]) == (1, [])
    assert "cannot meet" in found["unmet"][0]["reason"]


def test_the_papers_solver_reports_what_it_empties(cli, train, file):
    scores = file("joint.csv", "id,cook|man,cook|woman,drive|man,drive|woman\na,-30,2,1.5,-3\n")
    arguments = ("--scores", scores, "--solver", "paper", "--step", 50, "--passes", 1)
    found = cli.json("rba", *train, *arguments)
    assert (found["emptied"], len(found["passes"])) == (["cook"], 2)
    assert "The correction failed" in found["finding"]


def test_probabilities_are_recognised_and_cost_their_logarithms(cli, train, file):
    chances = {name: 1 / (1 + math.exp(-lead)) for name, lead in LEADS.items()}
    rows = "".join(f"{k},{GROUPS[k]},{p},{1 - p}\n" for k, p in chances.items())
    found = cli.json("rba", *train, "--scores", file("p.csv", "id,group,cook,drive\n" + rows))
    assert (found["probabilities"], found["score_loss"]) == (True, pytest.approx(2.5))


def test_roles_are_exported_with_their_best_values(cli, train, file, tmp_path):
    rows = ["id,label,role,value,score"]
    for k in range(4):
        cells = [",,1", f"actor,woman,{k + 2}", "actor,man,0", "place,yard,-1", "place,hall,2"]
        rows += [f"i{k},cook,{cell}" for cell in cells]
    scores, out = file("roles.csv", "\n".join(rows)), tmp_path / "out.csv"
    cli.json("rba", *train, "--scores", scores, "--group-role", "actor", "--out", out)
    written = csv.DictReader(out.read_text().splitlines())
    assert [(row["group"], row["actor"], row["place"]) for row in written] == [
        (group, group, "hall") for group in ("man", "woman", "woman", "woman")
    ]


def test_predictions_or_scores_can_be_measured(cli, train, file):
    for text in (as_table(OWN), SCORES):
        found = cli.json("amplification", *train, "--predictions", file("output.csv", text))
        assert (found["amplification"], found["violations"]) == (0.25, 2)
        assert [row["label"] for row in found["labels"]] == ["cook", "drive"]


def test_a_training_table_alone_shows_its_own_bias(cli, train):
    found = cli.json("amplification", *train)["training"]
    assert (found["favouring"], found["beyond_0_7"]) == ({"man": 0.5, "woman": 0.5}, 1)


@pytest.mark.parametrize(
    ("option", "text", "place", "cause"),
    [
        ("--scores", SCORES.replace("woman,2,", "woman,high,"), "row 3, column C", "high"),
        ("--scores", SCORES.replace("w3", "w1"), "row 4, column A", "w1"),
        ("--scores", SCORES.replace("w2,woman", "w2,child"), "row 3, column B", "child"),
        ("--scores", SCORES.replace("drive", "ski"), "row 1, column D", "ski"),
        ("--gold", as_table(TRUE).replace("w2", "w9"), "row 3, column A", "w9"),
        ("--gold", as_table(TRUE).replace("w2", "w1"), "row 3, column A", "also in row 2"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(cli, rba, file, option, text, place, cause):
    message = cli.error(*rba, option, file("bad.csv", text))
    assert f"bad.csv, {place}" in message
    assert cause in message


@pytest.mark.parametrize(
    ("option", "value"), [("--margin", 2), ("--margin", "nan"), ("--step", 0), ("--passes", 0)]
)
def test_a_bad_setting_is_refused(cli, rba, option, value):
    assert option[2:] in cli.error(*rba, option, value)


def test_no_input_is_overwritten(cli, rba, file):
    targets = file("targets.csv", "label,man,woman\ncook,0.5,0.5\n")
    for path in (rba[-1], targets):
        content = path.read_text()
        assert "is an input" in cli.error(*rba, "--targets", targets, "--out", path)
        assert path.read_text() == content
