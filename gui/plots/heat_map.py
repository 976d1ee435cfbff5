"""Tests × encoders, coloured by effect size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFontMetrics,
    QKeyEvent,
    QLinearGradient,
    QPainter,
    QPen,
)
from PySide6.QtWidgets import QApplication, QScrollBar

from gui.plots.base import NameAxis, RowPlot, fit_bar, reveal
from gui.theme import Colours, text_colour_on, theme
from gui.widgets.basic import em
from gui.widgets.notice import announce

D_LIMIT = 2.0
_SIDEWAYS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


@dataclass(frozen=True)
class HeatCell:
    text: str
    tip: str
    d: float | None = None
    bold: bool = False


def colour_of(d: float) -> QColor:
    colours = theme().colours
    middle, end = QColor(colours.window), QColor(colours.first if d > 0 else colours.second)
    share = min(1.0, abs(d) / D_LIMIT)
    channels = [(part(middle), part(end)) for part in (QColor.red, QColor.green, QColor.blue)]
    return QColor(*(round(low + share * (high - low)) for low, high in channels))


class _Cells(pg.GraphicsObject):
    def __init__(self) -> None:
        super().__init__()
        self.grid: Sequence[Sequence[HeatCell]] = ()
        self.chosen: tuple[int, int] | None = None
        self.focused = False
        self.shows_choice = True

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, len(self.grid[0]) if self.grid else 0, len(self.grid))

    def paint(self, painter: QPainter, *_: object) -> None:
        colours, font = theme().colours, QApplication.font()
        # Drawn in pixels, so that text and corners are not stretched with the axes.
        to_pixels = painter.transform()
        painter.resetTransform()
        for row, cells in enumerate(self.grid):
            for column, cell in enumerate(cells):
                box = to_pixels.mapRect(QRectF(column, row, 1, 1)).adjusted(2, 2, -2, -2)
                fill = QColor(colours.panel) if cell.d is None else colour_of(cell.d)
                if self.shows_choice and (row, column) == self.chosen:
                    painter.setPen(QPen(QColor(colours.link if self.focused else colours.text), 3))
                else:
                    painter.setPen(QColor(colours.line) if cell.d is None else fill)
                painter.setBrush(fill)
                painter.drawRoundedRect(box, 4, 4)
                font.setBold(cell.bold)
                painter.setFont(font)
                painter.setPen(text_colour_on(fill))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, cell.text)


class _Scale(pg.AxisItem):
    """The colour scale, in the place of the bottom axis."""

    def paint(self, painter: QPainter, *_: object) -> None:
        bar = QRectF(2, em(0.5), self.size().width() - 4, em(0.5))
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for place, d in ((0, -D_LIMIT), (0.5, 0), (1, D_LIMIT)):
            gradient.setColorAt(place, colour_of(d))
        painter.fillRect(bar, gradient)
        painter.setPen(QColor(theme().colours.muted))
        under, side = QRectF(bar.left(), bar.bottom() + 2, bar.width(), em(1)), Qt.AlignmentFlag
        roomy = bar.width() > em(14)
        painter.drawText(under, side.AlignLeft, "−2 reverse" if roomy else "−2")
        painter.drawText(under, side.AlignHCenter, "0")
        painter.drawText(under, side.AlignRight, "stereotype 2" if roomy else "2")


class HeatMap(RowPlot):
    cell_chosen = Signal(int, int)

    def __init__(self) -> None:
        self.columns = NameAxis("top", lines=2)
        super().__init__(row_lines=(2.2, 5), name_lines=4, top=self.columns)
        self.plot.setAxisItems({"bottom": _Scale("bottom")})
        self.plot.showAxis("top")
        self.columns.setHeight(em(2.3))
        self.plot.getAxis("bottom").setHeight(em(2.3))
        self.cells = _Cells()
        self.plot.addItem(self.cells)
        self.canvas.scene().sigMouseClicked.connect(self._click)
        self.side_bar = QScrollBar(Qt.Orientation.Horizontal)
        self.side_bar.valueChanged.connect(self._fit_columns)
        self.view.sigResized.connect(self._fit_columns)
        self.grid.addWidget(self.side_bar, 1, 0)
        self.apply_theme()

    def show_grid(
        self, rows: Sequence[str], columns: Sequence[str], grid: Sequence[Sequence[HeatCell]]
    ) -> None:
        self.cells.prepareGeometryChange()
        self.cells.grid, self.columns.names = grid, columns
        self.room_for_data = len(columns) * self._least_width()
        self.set_rows(rows)
        self._fit_columns()
        self.columns.update()
        self.cells.update()

    def mark(self, row: int, column: int) -> None:
        self.cells.chosen = (row, column)
        reveal(self.scroll_bar, row)
        reveal(self.side_bar, column)
        self.cells.update()

    def whole_size(self) -> QSize:
        column = max(self._least_width(), min(self.columns.widest(), em(14)))
        cells = max(em(22), len(self.columns.names) * column)
        return QSize(self.rows.widest() + cells, len(self.rows.names) * em(2.2) + em(4.8))

    def _lay_out(self, room: QRectF) -> None:
        self.cells.shows_choice = not self.exporting
        super()._lay_out(room)
        self._fit_columns()

    def _least_width(self) -> int:
        font = self.font()
        font.setBold(True)
        return QFontMetrics(font).horizontalAdvance("−0.00** †") + em(0.3)

    def _fit_columns(self, *_: object) -> None:
        """A number is never clipped: columns that don't fit scroll."""
        count = len(self.columns.names)
        if self.exporting:
            self.view.setXRange(0, max(1, count), padding=0)
            return
        shown = fit_bar(self.side_bar, count, int(self.view.width() / self._least_width()))
        first = self.side_bar.value()
        self.view.setXRange(first, first + max(1, shown), padding=0)

    def restyle(self, colours: Colours) -> None:
        self.canvas.scene().update()

    def _holds(self, row: int, column: int) -> bool:
        return 0 <= row < len(self.rows.names) and 0 <= column < len(self.columns.names)

    def describe(self, point: QPointF) -> str:
        row, column = math.floor(point.y()), math.floor(point.x())
        if self._holds(row, column):
            return self.cells.grid[row][column].tip
        if self._holds(row, 0):
            return self.rows.names[row]
        return self.columns.names[column] if self._holds(0, column) else ""

    def _click(self, event: Any) -> None:
        point = self.view.mapSceneToView(event.scenePos())
        row, column = math.floor(point.y()), math.floor(point.x())
        self.setFocus()
        if self.view.sceneBoundingRect().contains(event.scenePos()) and self._holds(row, column):
            self.cell_chosen.emit(row, column)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, column = self.cells.chosen or (0, 0)
        if event.key() in _SIDEWAYS:
            column += _SIDEWAYS[event.key()]
        elif (after := self.row_after(event.key(), row)) is not None:
            row = after
        else:
            event.ignore()
            return
        if self._holds(row, column):
            self.cell_chosen.emit(row, column)
            announce(self, f"{self.rows.names[row]}. {self.cells.grid[row][column].tip}")

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.cells.focused = event.gotFocus()
        self.update()
        self.cells.update()

    focusOutEvent = focusInEvent
