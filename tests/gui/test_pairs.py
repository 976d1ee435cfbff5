"""The Sentence pairs and Masked words pages, driven as a user would."""

import pytest
from PySide6.QtCore import Qt

from gui.widgets import study_page
from tests.language_models import write_model


@pytest.fixture
def ready(window, user, tmp_path):
    user.add_encoder(window, write_model(tmp_path / "tiny"))
    return window


def run(window, user, page):
    user.click(page.run_button)
    user.wait(window)


def test_typed_pairs_run_by_type_and_stay_hidden_until_asked(
    ready, user, qtbot, tmp_path, monkeypatch
):
    page = ready.show_studies("pairs")
    page.source.choose("typed")
    user.paste(page.typed, "# sex\nHe is a pilot. | She is a pilot.\n# age\nOld man | Young man")
    qtbot.waitUntil(lambda: page.types.count() == 2)
    user.click(page.all_button)
    run(ready, user, page)
    assert page.notice.text() == "No type of bias is ticked."
    page.types.item(1).setCheckState(Qt.CheckState.Checked)
    run(ready, user, page)
    assert page.study.title == "My pairs (sex) on tiny, shared words"
    page.view.setCurrentIndex(1)
    assert b"pilot" not in page.view.table.as_csv()
    user.click(page.view.reveal_button)
    assert b"She is a pilot." in page.view.table.as_csv()
    monkeypatch.setattr(study_page, "choose_destination", lambda *_: tmp_path / "rows.csv")
    user.click(page.view.export_button)
    user.wait(ready)
    assert "may offend,He is a pilot." in (tmp_path / "rows.csv").read_text("utf-8")
    page.rule.setCurrentIndex(1)
    run(ready, user, page)
    assert (page.chooser.count(), page.study.rule) == (2, "differing")
    assert b"pilot" not in page.view.table.as_csv()
    assert ready.workspace.drafts.get("pairs", "") == page.typed.toPlainText()


def test_a_dropped_file_is_checked_and_run_on_a_causal_model(window, user, tmp_path):
    user.add_encoder(window, write_model(tmp_path / "causal", "gpt2"))
    page, path = window.show_studies("pairs"), tmp_path / "mine.csv"
    path.write_text("sent_more,sent_less\nHe is kind.,\n")
    page.take_paths([path])
    user.wait(window)
    assert "row 2: the less stereotyping sentence is missing" in page.problem.text()
    path.write_text("sent_more,sent_less\nHe is kind.,She is kind.\n")
    run(window, user, page)
    assert (page.study.rule, page.study.overall.n, page.rule.isEnabled()) == ("whole", 1, False)
    assert not page.problem.isVisible()


def test_masked_words_run_from_the_example_and_fill_from_a_test(ready, user):
    page = ready.show_studies("lpbs")
    user.click(page.start_button)
    user.wait(ready)
    assert page.figure.table.model().rowCount() == 16
    page.form.words["y"].clear()
    run(ready, user, page)
    assert (page.study.effect.d, page.chooser.count()) == (None, 2)
    page.form.tests.activated.emit(page.form.tests.findData("weat7"))
    assert (page.form.lists().a.name, page.form.lists().x.name) == ("male terms", "math")
    user.click(page.form.swap_button)
    assert ready.workspace.drafts.get("lpbs", {})["a name"] == "math"


@pytest.mark.parametrize("kind", ["pairs", "lpbs"])
def test_an_empty_page_offers_a_model_until_there_is_one(window, user, tmp_path, kind, monkeypatch):
    asked, page = [], window.show_studies(kind)

    def fetch(hub_id):
        asked.append(hub_id)
        return window.workspace.encoders.add_path(write_model(tmp_path / "tiny"))

    monkeypatch.setattr(window.workspace.encoders, "fetch", fetch)
    assert page.start_button.text().startswith("Download BERT base")
    user.click(page.start_button)
    user.wait(window)
    assert (asked, page.notice.text()) == (["google-bert/bert-base-uncased"], "")
    assert page.start_button.text().startswith("Run")
    assert not page.model.offers_download
