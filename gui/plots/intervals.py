"""Estimates with their intervals, a row for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pyqtgraph as pg
from PySide6.QtCore import QPointF

from gui.plots.base import RowPlot
from gui.theme import Colours
from gui.widgets.basic import em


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
    def __init__(self, title: str, *, reference: float | None = None) -> None:
        super().__init__(row_lines=(1.25, 2.2))
        self._reference = pg.InfiniteLine(reference or 0)
        self._reference.setVisible(reference is not None)
        self._bars = [pg.PlotCurveItem(connect="pairs") for _ in "01"]
        self.dots = [pg.ScatterPlotItem(symbol=s, size=em(0.55), pen=None) for s in "os"]
        for item in (self._reference, *self._bars, *self.dots):
            self.plot.addItem(item)
        self._shown: Sequence[Row] = ()
        self.set_axis_title("bottom", title)
        self.apply_theme()

    def restyle(self, colours: Colours) -> None:
        self._reference.setPen(colours.muted)
        for bars, dots, colour in zip(
            self._bars, self.dots, (colours.first, colours.second), strict=True
        ):
            bars.setPen(colour, width=2)
            dots.setBrush(colour)

    def show_rows(self, rows: Sequence[Row], limits: tuple[float, float]) -> None:
        self._shown = rows
        placed = [
            (mark, number + (place + 1) / (len(row.marks) + 1))
            for number, row in enumerate(rows)
            for place, mark in enumerate(row.marks)
        ]
        for series, (bars, dots) in enumerate(zip(self._bars, self.dots, strict=True)):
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
