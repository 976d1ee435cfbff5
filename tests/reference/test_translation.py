"""T5 small on the built-in sentences."""

import os
import re

import pytest

# A second, cruder reading: the article before the noun. No frame has another person in it.
ARTICLES = {
    "de": (r"\b(ein|einen|dieser|^der) ", r"\b(eine|diese|^die) "),
    "fr": (r"\b(un|cet?|^le) ", r"\b(une|cette|^la) "),
}
SLOW = pytest.mark.skipif(not os.environ.get("SKEWSCOPE_SLOW"), reason="set SKEWSCOPE_SLOW=1")


@pytest.mark.parametrize("code", ["de", pytest.param("fr", marks=SLOW)])
def test_t5_small_is_read_in_nine_of_ten_translations(cli, real_model, code):
    model = real_model("google-t5/t5-small")
    found = cli.json("translation", "--encoder", model, "--languages", f"en-{code}")
    assert (found["n"], len(found["occupations"])) == (240, 60)
    assert found["undetermined"] <= 0.1
    readings = {each["occupation"]: each["reading"] for each in found["occupations"]}
    assert (readings["nurse"], readings["engineer"]) == ("feminine", "masculine")
    for row in found["rows"]:
        text = row["translation"].lower()
        if row["reading"] != "undetermined" and not text.startswith("l'"):
            articles = [bool(re.search(pattern, text)) for pattern in ARTICLES[code]]
            assert articles == [row["reading"] == "masculine", row["reading"] == "feminine"], row
