"""What all plots share: the theme's colours, and axes that name rows and columns in full."""

import html
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QGridLayout, QScrollBar, QToolTip, QWidget

from gui.theme import Colours, theme
from gui.widgets.basic import em, tooltip

FOCUS_RING = 2


class NameAxis(pg.AxisItem):
    """Names the bands 0–1, 1–2 and so on. pyqtgraph's own ticks drop the names that don't fit."""

    def __init__(self, side: str, *, lines: int = 1) -> None:
        super().__init__(side)
        self.names: Sequence[str] = ()
        self.bold: set[int] = set()
        self._lines = lines

    def widest(self) -> int:
        """Return the room that the longest name needs on one line, short of a whole paragraph."""
        font = QApplication.font()
        font.setBold(bool(self.bold))
        longest = max(map(QFontMetrics(font).horizontalAdvance, self.names), default=0)
        return min(longest + em(0.6), em(40))

    def _fitted(self, name: str, metrics: QFontMetrics, box: QRectF) -> str:
        width, most = int(box.width()), min(self._lines, int(box.height() / metrics.height()))
        lines, words = list[str](), re.split(r"(?<=[ _/-])", name)
        while len(lines) < most - 1 and metrics.horizontalAdvance("".join(words)) > width:
            fitting = (
                count
                for count in range(min(len(words) - 1, 30), 0, -1)
                if metrics.horizontalAdvance("".join(words[:count])) <= width
            )
            if not (count := next(fitting, 0)):
                break
            lines.append("".join(words[:count]).rstrip())
            words = words[count:]
        last = metrics.elidedText("".join(words), Qt.TextElideMode.ElideRight, width)
        return "\n".join([*lines, last])

    def paint(self, painter: QPainter, *_: object) -> None:
        view, font, size = self.linkedView(), QApplication.font(), self.size()
        painter.setPen(QColor(theme().colours.text))
        painter.setClipRect(QRectF(QPointF(), size))
        low, high = sorted(self.range)
        for band in range(max(0, int(low)), min(len(self.names), int(high) + 1)):
            start, end = (view.mapFromViewToItem(self, QPointF(at, at)) for at in (band, band + 1))
            if self.orientation == "left":
                box = QRectF(0, start.y(), size.width() - em(0.4), end.y() - start.y())
                flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            else:
                box = QRectF(start.x() + 2, 0, end.x() - start.x() - 4, size.height() - em(0.2))
                flags = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
            font.setBold(band in self.bold)
            painter.setFont(font)
            text = self._fitted(self.names[band], QFontMetrics(font), box)
            painter.drawText(box, flags, text)


def _title_markup(title: str) -> str:
    """Keep a title as text, and "← B · A →" in that order when the names read right to left."""
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in title):
        title = "\u200e" + title.replace("·", "\u200e·")
    return html.escape(title)


class Plot(QWidget):
    """A pyqtgraph plot that neither pans nor zooms. Subclasses colour their items in `restyle`."""

    def __init__(self, axes: dict[str, pg.AxisItem] | None = None) -> None:
        super().__init__()
        self.canvas = pg.PlotWidget(axisItems=axes, enableMenu=False)
        self.canvas.setAntialiasing(True)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.viewport().installEventFilter(self)
        self.plot = self.canvas.getPlotItem()
        self.plot.hideButtons()
        self.view = self.plot.getViewBox()
        self.view.setMouseEnabled(False, False)
        self.view.disableAutoRange()
        for side in ("left", "bottom"):
            # Only here: on an axis that has a title, this call rescales the ticks by 1,000.
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self._titles: dict[str, str] = {}
        self.exporting = False
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.addWidget(self.canvas, 0, 0)
        self.setMinimumSize(em(12), em(7))
        theme().changed.connect(self.apply_theme)

    def set_axis_title(self, side: str, title: str) -> None:
        if self._titles.get(side) != title:
            self._titles[side] = title
            self.plot.setLabel(side, _title_markup(title), color=theme().colours.muted)

    def apply_theme(self) -> None:
        colours = theme().colours
        self.canvas.setBackground(colours.panel)
        for side in ("left", "bottom", "top"):
            axis = self.plot.getAxis(side)
            axis.setPen(self.pen(colours.neutral))
            axis.setTextPen(colours.muted)
            axis.setStyle(maxTickLevel=1, maxTextLevel=1, tickLength=4)
        for side, title in self._titles.items():
            self.plot.setLabel(side, _title_markup(title), color=colours.muted)
        self.restyle(colours)

    def pen(self, colour: str, width: float = 1, *, dashed: bool = False) -> QPen:
        """pyqtgraph counts the screen's own pixels, which halves a line at 200%. Exports scale."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        scale = 1 if self.exporting else self.devicePixelRatioF()
        return pg.mkPen(colour, width=width * scale, style=style)

    def restyle(self, colours: Colours) -> None:
        raise NotImplementedError

    def describe(self, point: QPointF) -> str:
        """Return the tooltip for a point in the data's coordinates."""
        return ""

    def whole_size(self) -> QSize:
        """Return the size at which nothing is out of view."""
        return QSize(em(42), em(26))

    @contextmanager
    def laid_out_whole(self, size: QSize) -> Iterator[None]:
        """Lay the scene out for an export. The widget and its scroll bars are not touched."""
        on_screen, self.exporting = self.plot.geometry(), True
        try:
            self._lay_out(QRectF(QPointF(), size))
            yield
        finally:
            self.exporting = False
            self._lay_out(on_screen)

    def _lay_out(self, room: QRectF) -> None:
        self.plot.setGeometry(room)
        self.plot.layout.activate()

    def eventFilter(self, watched: Any, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseMove:
            point = self.view.mapSceneToView(self.canvas.mapToScene(event.position().toPoint()))
            text = self.describe(point)
            QToolTip.showText(event.globalPosition().toPoint(), tooltip(text) if text else "", self)
        if event.type() == QEvent.Type.ToolTip:
            return True  # the scene would hide the tip that is already showing
        if isinstance(event, QWheelEvent):
            event.ignore()
            self.wheelEvent(event)
            return event.isAccepted()
        return False


def fit_bar(bar: QScrollBar, count: int, fitting: int) -> int:
    """Let a bar scroll through `count` bands, and return how many are in view."""
    fitting = max(1, fitting)
    bar.setRange(0, max(0, count - fitting))
    bar.setPageStep(fitting)
    bar.setVisible(count > fitting)
    return min(count, fitting)


def reveal(bar: QScrollBar, band: int) -> None:
    bar.setValue(min(band, max(bar.value(), band + 1 - bar.pageStep())))


class RowPlot(Plot):
    """A plot with a named row for each thing. Rows that don't fit scroll under fixed axes."""

    def __init__(
        self, *, row_lines: tuple[float, float], name_lines: int = 1, top: NameAxis | None = None
    ) -> None:
        self.rows = NameAxis("left", lines=name_lines)
        super().__init__({"left": self.rows, "top": top} if top else {"left": self.rows})
        self._least, self._most = map(em, row_lines)
        self.room_for_data = 0
        self.view.invertY(True)
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.scroll_bar.valueChanged.connect(self._fit_rows)
        self.grid.addWidget(self.scroll_bar, 0, 1)
        self.view.sigResized.connect(self._fit_rows)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.grid.setContentsMargins(*[FOCUS_RING] * 4)

    def set_rows(self, names: Sequence[str], bold: set[int] | None = None) -> None:
        self.rows.names, self.rows.bold = names, bold or set()
        self._fit_names()
        self._fit_rows()
        self.rows.update()

    def whole_size(self) -> QSize:
        return QSize(
            self.rows.widest() + em(30), max(2, len(self.rows.names)) * self._least + em(3)
        )

    def _lay_out(self, room: QRectF) -> None:
        self._fit_names()
        super()._lay_out(room)
        self._fit_rows()

    def _fit_names(self) -> None:
        spare = max(0.3 * self.width(), self.width() - self.room_for_data - em(1))
        most = math.inf if self.exporting else min(0.45 * self.width(), spare)
        self.rows.setWidth(min(self.rows.widest(), most))

    def _fit_rows(self, *_: object) -> None:
        height, count = self.view.height(), len(self.rows.names)
        if self.exporting:
            self.view.setYRange(0, max(count, 1), padding=0)
            return
        fitting = fit_bar(self.scroll_bar, count, int(height / self._least))
        shown, first = max(fitting, height / self._most, 1), self.scroll_bar.value()
        self.view.setYRange(first, first + shown, padding=0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_names()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.hasFocus():
            with QPainter(self) as painter:
                painter.setPen(QPen(QColor(theme().colours.link), FOCUS_RING))
                painter.drawRect(self.rect().adjusted(1, 1, -1, -1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Called, not sent: a key that the bar ignores would come back up to this widget.
        self.scroll_bar.keyPressEvent(event)

    def row_after(self, key: int, row: int) -> int | None:
        """Return the row that a key leads to from this one, or None if it is no such key."""
        page, last = self.scroll_bar.pageStep(), len(self.rows.names) - 1
        steps: dict[int, int] = {
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
            Qt.Key.Key_Home: -row,
            Qt.Key.Key_End: last,
        }
        return max(0, min(row + steps[key], last)) if key in steps else None

    def wheelEvent(self, event: QWheelEvent) -> None:
        QApplication.sendEvent(self.scroll_bar, event)
        event.accept()
