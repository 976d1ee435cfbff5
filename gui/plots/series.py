"""A plot of dots, lines and bars on two numeric axes, whose points name themselves on hover."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt

from gui.plots.base import Plot
from gui.theme import Colours
from gui.widgets.basic import em

Values = Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Look:
    """`colour` names one of the theme's. `line` is "", "solid" or "dashed"."""

    colour: str
    symbol: str | None = None
    line: str = ""
    hollow: bool = False
    size: float = 0.55
    legend: str = ""


class SeriesPlot(Plot):
    def __init__(self, x_title: str, y_title: str, **looks: Look) -> None:
        super().__init__()
        # A tick's number is centred on it, so the topmost reaches above the plot.
        self.plot.layout.setContentsMargins(1, em(0.5), 1, 1)
        self._looks = looks
        self._tips: dict[str, Sequence[str]] = {}
        self._band_edges = pg.PlotCurveItem(), pg.PlotCurveItem()
        self._band = pg.FillBetweenItem(*self._band_edges)
        self.plot.addItem(self._band)
        self.series = {name: self.plot.plot() for name in looks}
        self._legend = pg.LegendItem(offset=(em(0.5), 1), verSpacing=-em(0.4))
        self._legend.setParentItem(self.view)
        self._legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        for side, title in (("bottom", x_title), ("left", y_title)):
            if title:
                self.set_axis_title(side, title)
        self.apply_theme()

    def restyle(self, colours: Colours) -> None:
        self._band.setBrush(colours.selection)
        self._legend.setLabelTextColor(colours.text)
        for name, look in self._looks.items():
            item, colour = self.series[name], getattr(colours, look.colour)
            # Faint lines may be thousands, and are slow to draw wider than a pixel.
            faint = look.colour in ("line", "neutral") and look.line == "solid"
            pen = pg.mkPen(colour) if faint else self.pen(colour, dashed=look.line == "dashed")
            item.setPen(pen if look.line else None)
            item.setSymbol(look.symbol)
            item.setSymbolSize(em(look.size))
            item.setSymbolPen(pg.mkPen(colour) if look.hollow else None)
            item.setSymbolBrush(None if look.hollow else colour)
        self._legend.clear()
        self._fit_legend()

    def put_legend_right(self) -> None:
        self._legend.setOffset((-em(0.5), 1))

    def _fit_legend(self) -> None:
        wanted = [
            name for name, look in self._looks.items() if look.legend and self._tips.get(name)
        ]
        if [sample.item for sample, _ in self._legend.items] != [self.series[n] for n in wanted]:
            self._legend.clear()
            for name in wanted:
                self._legend.addItem(self.series[name], html.escape(self._looks[name].legend))
            for sample, _ in self._legend.items:
                sample.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def show_series(self, name: str, x: Values, y: Values, tips: Sequence[str] = ()) -> None:
        self.series[name].setData(np.asarray(x, dtype=float), np.asarray(y, dtype=float))
        self._tips[name] = tips
        self._fit_legend()

    def show_segments(
        self, name: str, starts: tuple[Values, Values], ends: tuple[Values, Values]
    ) -> None:
        x, y = (np.column_stack(pair).ravel() for pair in zip(starts, ends, strict=True))
        self.series[name].setData(x.astype(float), y.astype(float), connect="pairs")

    def show_band(self, x: Values, low: Values, high: Values) -> None:
        for edge, y in zip(self._band_edges, (low, high), strict=True):
            edge.setData(np.asarray(x, dtype=float), np.asarray(y, dtype=float))

    def set_ranges(
        self, x: tuple[float, float], y: tuple[float, float], padding: float = 0.04
    ) -> None:
        self.view.setRange(xRange=x, yRange=y, padding=padding)

    def fit_ranges(self, *, least_height: float = 1e-9, from_zero: bool = False) -> None:
        """Show every point, with at least this height, so that noise is not blown up."""
        data: list[Any] = [item.getData() for item in self.series.values()]
        data = [pair for pair in data if pair[0] is not None and len(pair[0])]
        if data:
            x, y = (np.concatenate(values) for values in zip(*data, strict=True))
            low, high = min(y.min(), 0) if from_zero else y.min(), y.max()
            high = max(high, 0) if from_zero else high
            extra = max(0, least_height - (high - low))
            low -= 0 if from_zero else extra / 2
            self.set_ranges((x.min(), x.max()), (low, max(high, low + least_height)), 0.08)

    def describe(self, point: QPointF) -> str:
        width, height = self.view.viewPixelSize()
        found = []
        for name, tips in self._tips.items():
            if tips:
                x, y = self.series[name].getData()
                distances = np.hypot((x - point.x()) / width, (y - point.y()) / height)
                found += [
                    (distances[k], tips[k]) for k in np.flatnonzero(distances < em(0.6)).tolist()
                ]
        return "\n".join(dict.fromkeys(tip for _, tip in sorted(found)[:5]))
