import json

from gensim.models import KeyedVectors

from gui.widgets import study_page
from tests.hard_samples import LISTS, PAIRS, planted
from tests.samples import write_glove


def test_from_dropped_files_to_a_new_encoder_and_its_export(window, user, tmp_path, monkeypatch):
    page, shelf = window.show_studies("hard"), window.workspace.encoders
    (pairs := tmp_path / "definitional.json").write_text(json.dumps(PAIRS))
    (jobs := tmp_path / "professions.txt").write_text("\n".join(LISTS.measured))
    page.take_paths([write_glove(tmp_path / "planted.txt", planted()), pairs, jobs])
    user.wait(window)
    user.click(page.start_button)
    user.wait(window)
    assert (page.study.definitional, len(page.study.leans)) == (PAIRS, 31)
    assert "bias survives" in page.sentence.text()
    made = shelf.entries["planted debiased"]
    assert made in shelf.ready_entries()

    monkeypatch.setattr(study_page, "choose_destination", lambda *_: tmp_path / "out.txt")
    user.click(page.export_button)
    user.wait(window)
    text = KeyedVectors.load_word2vec_format(tmp_path / "out.txt")
    binary = KeyedVectors.load_word2vec_format(made.path, binary=True)
    assert (text.vectors == binary.vectors).all()

    shelf.remove(made)
    user.wait(window)
    user.click(page.export_button)
    user.wait(window)
    assert "no longer on this computer" in page.notice.text()


def test_a_result_with_nothing_to_measure_still_shows(window, user, tmp_path):
    page, few = window.show_studies("hard"), dict(list(planted().items())[:3])
    page.take_paths([write_glove(tmp_path / "few.txt", few)])
    user.wait(window)
    user.click(page.run_button)
    user.wait(window)
    assert "does not show that the model is free of bias" in page.sentence.text()
    assert "too few" in page.view.clusters.sentence.text()


def test_lists_are_kept_and_an_example_can_be_undone(launch, user):
    window = launch()
    form = window.show_studies("hard").form
    editor = form.boxes["definitional"].editor
    editor.selectAll()
    user.paste(editor, "old\tyoung\nelder\tyouth")
    user.click(form.religion_button)
    assert len(form.boxes["definitional"].value()[0]) == 3
    user.press(editor, "Ctrl+Z")
    window.close()
    again = launch().show_studies("hard").form.boxes["definitional"]
    assert again.value() == (("old", "young"), ("elder", "youth"))
