from PySide6.QtWidgets import QFileDialog

from tests.gui.filled import read_csv


def test_the_sample_trains_under_a_live_curve_and_exports(
    window, user, qtbot, tmp_path, monkeypatch
):
    page = window.show_studies("adversarial")
    user.click(page.sample_button)
    qtbot.waitUntil(page.cancel_button.isVisible, timeout=60_000)
    assert len(page.plot.series["Gap"].getData()[0])
    user.click(page.cancel_button)
    user.wait(window)
    assert (window.workspace.studies.all, page.sample_button.isVisible()) == ((), True)
    page.form.columns.setCurrentRow(2)
    user.press(page.form.columns, "Space")
    user.click(page.run_button)
    user.wait(window)
    assert page.study.columns == ("income", "years of record")
    assert page.how_sure.text().startswith("The gap clearly narrowed")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.csv"), ""))
    user.click(page.predictions_button)
    user.wait(window)
    assert len(read_csv(tmp_path / "out.csv")) == 1 + len(page.study.ids)
