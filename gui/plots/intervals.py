"""Estimates with their intervals, a row for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QKeyEvent

from gui.plots.base import RowPlot, reveal
from gui.theme import Colours
from gui.widgets.basic import em
from gui.widgets.notice import announce


@dataclass(frozen=True, order=True)
class Mark:
    """Series 0 is drawn as orange circles, and series 1 as blue squares."""

    value: float
    low: float
    high: float
    series: int = 1


@dataclass(frozen=True)
class Row:
    """A row with no marks is a heading."""

    name: str
    marks: Sequence[Mark] = ()
    tip: str = ""


class IntervalPlot(RowPlot):
    def __init__(self, title: str, *, reference: float | None = None, name_lines: int = 1) -> None:
        super().__init__(row_lines=(0.25 + name_lines, 1.2 + name_lines), name_lines=name_lines)
        self._reference = pg.InfiniteLine(reference or 0)
        self._reference.setVisible(reference is not None)
        self.bars = [pg.PlotCurveItem(connect="pairs") for _ in "01"]
        self.dots = [pg.ScatterPlotItem(symbol=s, size=em(0.55), pen=None) for s in "os"]
        for item in (self._reference, *self.bars, *self.dots):
            self.plot.addItem(item)
        self._shown: Sequence[Row] = ()
        self.set_axis_title("bottom", title)
        self.apply_theme()

    def set_reference(self, value: float) -> None:
        self._reference.setValue(value)

    def restyle(self, colours: Colours) -> None:
        self._reference.setPen(self.pen(colours.muted))
        for bars, dots, colour in zip(
            self.bars, self.dots, (colours.first, colours.second), strict=True
        ):
            bars.setPen(self.pen(colour, 2))
            dots.setBrush(colour)

    def show_rows(self, rows: Sequence[Row], limits: tuple[float, float]) -> None:
        self._shown = rows
        placed = [
            (mark, number + (place + 1) / (len(row.marks) + 1))
            for number, row in enumerate(rows)
            for place, mark in enumerate(row.marks)
        ]
        for series, (bars, dots) in enumerate(zip(self.bars, self.dots, strict=True)):
            own = [(mark, y) for mark, y in placed if mark.series == series]
            dots.setData([mark.value for mark, _ in own], [y for _, y in own])
            ends = [end for mark, _ in own for end in (mark.low, mark.high)]
            bars.setData(ends, [y for _, y in own for _ in "01"])
        self.view.setXRange(*limits, padding=0.05)
        headings = {number for number, row in enumerate(rows) if not row.marks}
        self.set_rows([row.name for row in rows], headings)

    def describe(self, point: QPointF) -> str:
        number = math.floor(point.y())
        row = self._shown[number] if 0 <= number < len(self._shown) else Row("")
        return row.tip or row.name


class ForestPlot(IntervalPlot):
    """Effect sizes, of which one is chosen by a click or by the keys."""

    row_chosen = Signal(int)

    def __init__(self) -> None:
        self._band = pg.LinearRegionItem(
            orientation="horizontal", movable=False, pen=pg.mkPen(None)
        )
        super().__init__("effect size d", reference=0, name_lines=2)
        self._band.setZValue(-1)
        self.plot.addItem(self._band)
        self.canvas.scene().sigMouseClicked.connect(self._click)
        self.chosen: int | None = None
        self.mark(None)

    def restyle(self, colours: Colours) -> None:
        super().restyle(colours)
        self._band.setBrush(colours.selection)

    def mark(self, row: int | None) -> None:
        self.chosen = row
        self._band.setVisible(row is not None)
        if row is not None:
            self._band.setRegion((row, row + 1))
            if row and not self._shown[row - 1].marks:
                reveal(self.scroll_bar, row - 1)  # its heading
            reveal(self.scroll_bar, row)

    def _lay_out(self, room: QRectF) -> None:
        self._band.setVisible(self.chosen is not None and not self.exporting)
        super()._lay_out(room)

    def _click(self, event: Any) -> None:
        self.setFocus()
        self.row_chosen.emit(math.floor(self.view.mapSceneToView(event.scenePos()).y()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        start = self.chosen or 0
        wanted = self.row_after(event.key(), start)
        rows = [number for number, row in enumerate(self._shown) if row.marks]
        if wanted is None or not rows:
            event.ignore()
            return
        # A heading is stepped over, in the direction of travel.
        if wanted >= start:
            row = next((row for row in rows if row >= wanted), rows[-1])
        else:
            row = next((row for row in reversed(rows) if row <= wanted), rows[0])
        self.row_chosen.emit(row)
        announce(self, self._shown[row].tip)
