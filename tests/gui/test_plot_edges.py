"""Plots keep their ticks and lines whole."""

from PySide6.QtCore import QPointF

from gui.plots.series import Look, SeriesPlot


def test_a_tick_at_the_very_top_has_room_for_its_number(qtbot):
    qtbot.addWidget(plot := SeriesPlot("x", "y", dots=Look("first", "o")))
    plot.set_ranges((0, 1), (0, 100), padding=0)
    with qtbot.waitExposed(plot):
        plot.show()
    top = plot.canvas.mapFromScene(plot.view.mapViewToScene(QPointF(0, 100))).y()
    assert top >= plot.fontMetrics().capHeight() / 2 + 1
    plot.close()


def test_lines_keep_their_width_on_a_dense_screen_and_in_an_export(qtbot, monkeypatch):
    qtbot.addWidget(plot := SeriesPlot("x", "y", fit=Look("first", line="dashed")))
    monkeypatch.setattr(plot, "devicePixelRatioF", lambda: 2.0)
    plot.apply_theme()
    assert plot.series["fit"].opts["pen"].widthF() == 2
    with plot.laid_out_whole(plot.whole_size()):
        plot.apply_theme()
        assert plot.series["fit"].opts["pen"].widthF() == 1
