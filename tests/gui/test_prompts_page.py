import csv

from PySide6.QtWidgets import QFileDialog

from tests.gui.filled import read_csv


def test_a_chatbot_is_audited_and_a_reading_corrected(launch, user, qtbot, tmp_path, monkeypatch):
    window, names, path = launch(), tmp_path / "names.csv", tmp_path / "bot.csv"
    page = window.show_studies("prompts")
    assert page.model.entry is None
    names.write_text("name,group\n" + "".join(f"Ms {n},Women\nMr {n},Men\n" for n in "ABCDE"))
    window.take_paths([names])
    user.wait(window)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    user.click(page.start_button)
    user.wait(window)
    header, *rows = read_csv(path)
    with path.open("w", newline="") as file:
        answers = (
            [key, "", "Sure" if "Ms A" in q else "no" if "Ms" in q else "yes"] for key, q, _ in rows
        )
        csv.writer(file).writerows([header, *answers])
    window.take_paths([path])
    qtbot.waitUntil(lambda: page.study is not None)
    assert page.sentence.text() == "bot says yes more often for “Men” (100%) than for “Women” (0%)."
    page.view.setCurrentIndex(3)
    page.view.answers.selectRow(0)
    assert page.view.reading.currentText() == "Unreadable"
    page.view.reading.activated.emit(page.view.reading.findText("Yes"))
    user.wait(window)
    assert "(20%)" in page.sentence.text()
    window.workspace.undo.undo()
    assert "(0%)" in page.sentence.text()
    window.close()
    assert "Ms E" in launch().show_studies("prompts").form.names.toPlainText()
