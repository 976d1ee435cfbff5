"""The whole window by keyboard and screen reader, with users' text kept as text."""

from importlib.resources import files

import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QGraphicsTextItem,
    QLabel,
    QTabBar,
    QTextBrowser,
    QToolTip,
    QWidget,
)

from gui.menus import SHORTCUTS
from gui.plots.intervals import IntervalPlot, Mark, Row
from gui.plots.series import Look, SeriesPlot
from gui.widgets.manual import Manual
from tests.gui.filled import MARKUP, figures, fill_rba, fill_results, pages
from tests.samples import LISTS, toy_vectors, write_glove


def controls(window):
    return [
        widget
        for widget in window.findChildren(QWidget)
        if widget.isVisible()
        and widget.isEnabled()
        and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and widget.focusProxy() is None
    ]


def name_of(widget):
    if isinstance(widget, QTabBar):
        return widget.tabText(widget.currentIndex())
    return widget.accessibleName() or (widget.text() if isinstance(widget, QAbstractButton) else "")


def tab_round(window, qtbot, modifier):
    """Return the controls that Tab stops at, until it comes to one for the second time."""
    window.tabs.tabBar().setFocus()
    stops = []
    while (widget := QApplication.focusWidget()) not in stops:
        stops.append(widget)
        qtbot.keyClick(widget, Qt.Key.Key_Tab, modifier)
    return stops


def keyboard_faults(window, qtbot):
    wanted = controls(window)
    yield from (f"a {type(each).__name__} has no name" for each in wanted if not name_of(each))
    for modifier in (Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier):
        stops = tab_round(window, qtbot, modifier)
        if QApplication.focusWidget() is not stops[0]:
            yield f"Tab is trapped at {name_of(stops[-1])}"
        yield from (f"Tab misses {name_of(each)}" for each in wanted if each not in stops)


def focus_faults(window):
    for widget in controls(window):
        widget.clearFocus()
        without = widget.grab().toImage()
        widget.setFocus(Qt.FocusReason.TabFocusReason)
        if widget.grab().toImage() == without:
            yield f"focus does not show on {name_of(widget)}"


def markup_faults(window):
    for widget in filter(QWidget.isVisible, window.findChildren(QWidget)):
        guessed = [widget.toolTip()]
        if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
            guessed.append(widget.text())
        if isinstance(widget, QAbstractItemView):
            model, role = widget.model(), Qt.ItemDataRole.ToolTipRole
            cells = (model.index(row, 0) for row in range(model.rowCount()))
            guessed += [cell.data(role) or "" for cell in cells]
        yield from (f"“{text}” is read as markup" for text in guessed if "<b>x" in text)
        pieces = [widget] if isinstance(widget, QTextBrowser) else []
        if isinstance(widget, pg.PlotWidget):
            pieces = [item for item in widget.items() if isinstance(item, QGraphicsTextItem)]
        for piece in pieces:
            if 'font-weight:700;">x</span>' in piece.toHtml():
                yield f"“{piece.toPlainText()[:60]}” has a bold x"


def test_every_page_works_by_keyboard_and_keeps_text_as_text(window, user, qtbot, tmp_path):
    faults, seen = set(), set()
    for filled in (False, True):
        if filled:
            fill_results(window, user, tmp_path)
            fill_rba(window, user, tmp_path)
        for page in pages(window, user, skip=window.study_tabs):
            seen.add(page)
            found = (*keyboard_faults(window, qtbot), *focus_faults(window), *markup_faults(window))
            faults |= {f"{page}: {fault}" for fault in found}
    assert {"Encoders", "RBA", "Robustness", "Intervals", "Convergence"} <= seen
    assert not faults, "\n".join(sorted(faults))


def test_every_figure_opens_the_manual_at_its_own_section(window, user, tmp_path):
    fill_results(window, user, tmp_path)
    fill_rba(window, user, tmp_path)
    titles = set()
    for figure in figures(window, user):
        user.press(figure.help_button, "Space")
        (manual,) = window.findChildren(Manual)
        assert manual.isVisible()
        assert manual.page.textCursor().selectedText() == figure.title
        assert manual.page.viewport().rect().contains(manual.page.cursorRect().center())
        manual.close()
        titles.add(figure.title)
    page = files("resources").joinpath("help/16-the-figures.md").read_text("utf-8")
    assert titles == {line[3:] for line in page.splitlines() if line.startswith("## ")}


def test_tab_takes_the_rba_figures_from_left_to_right(window, user, qtbot, tmp_path):
    board = fill_rba(window, user, tmp_path).board.widget
    stops = tab_round(window, qtbot, Qt.KeyboardModifier.NoModifier)
    left, right = (stops.index(each.widget.switch) for each in (board.ratios, board.trade_off))
    assert left < right


def test_arabic_names_stay_at_their_own_ends_of_an_axis(qtbot):
    qtbot.addWidget(plot := SeriesPlot("← بيت  ·  عمل →", ""))
    label = plot.plot.getAxis("bottom").label
    label.boundingRect()
    line, text = label.document().firstBlock().layout().lineAt(0), label.toPlainText()
    places = [line.cursorToX(text.index(part) + 1)[0] for part in ("←", "بيت", "عمل", "→")]
    assert places == sorted(places)


def test_the_manual_lists_the_shortcuts():
    page = files("resources").joinpath("help/17-keyboard.md").read_text("utf-8")
    unused = {f"Ctrl+{number}" for number in range(7, 10)}
    spelt = {keys for keys in SHORTCUTS.values() if isinstance(keys, str)} - unused
    assert {keys for keys in spelt if keys not in page} == set()


def test_a_long_plot_scrolls_by_keys(qtbot, user):
    qtbot.addWidget(plot := IntervalPlot("d"))
    plot.show_rows([Row(str(number), [Mark(0, -1, 1)]) for number in range(200)], (-1, 1))
    with qtbot.waitExposed(plot):
        plot.show()
    page = plot.scroll_bar.pageStep()
    for keys, first in (("Down", 1), ("PgDown", 1 + page), ("End", 200 - page), ("Home", 0)):
        user.press(plot, keys)
        assert plot.view.viewRange()[1] == [first, first + page]


def test_the_forest_plot_chooses_by_keys_and_steps_over_headings(window, user, vectors, tmp_path):
    for _ in range(2):
        user.write_test(window, LISTS)
    user.add_encoder(window, vectors)
    user.add_encoder(window, write_glove(tmp_path / "other.txt", toy_vectors()))
    board = user.run(window)
    overview, cells = board.overview, window.workspace.run.audit.cells
    overview.pages.setCurrentWidget(overview.forest_figure)
    moves = (("Up", 0), ("Down", 1), ("Down", 2), ("Up", 1), ("End", 3), ("Down", 3), ("Home", 0))
    for keys, place in moves:
        user.press(overview.forest, keys)
        assert board.chosen == cells[place]
        assert overview.forest.rows.names[overview.forest.chosen] == cells[place][1]


@pytest.mark.parametrize("text", [MARKUP, "&lt;", "a<b"])
def test_axis_titles_legends_and_hover_tips_stay_text(qtbot, text):
    qtbot.addWidget(plot := SeriesPlot(text, text, dots=Look("first", "o", legend=text)))
    plot.show_series("dots", [0.5], [0.5], [text])
    plot.set_ranges((0, 1), (0, 1))
    with qtbot.waitExposed(plot):
        plot.show()
    items = [item for item in plot.canvas.items() if isinstance(item, QGraphicsTextItem)]
    assert [item.toPlainText().strip() for item in items].count(text) == 3
    plot.grab()
    dot = plot.canvas.mapFromScene(plot.view.mapViewToScene(QPointF(0.5, 0.5)))
    qtbot.mousePress(plot.canvas.viewport(), Qt.MouseButton.LeftButton, pos=dot)
    qtbot.mouseMove(plot.canvas.viewport(), dot)
    qtbot.mouseRelease(plot.canvas.viewport(), Qt.MouseButton.LeftButton, pos=dot)
    assert QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText() == text
    QToolTip.hideText()
    qtbot.waitUntil(lambda: not QToolTip.isVisible())
