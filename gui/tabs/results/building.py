"""Building the results' widgets a few hundredths of a second at a time."""

from collections.abc import Callable, Generator
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from gui.plots.distribution import DistributionPlot
from gui.plots.heat_map import HeatMap
from gui.plots.intervals import ForestPlot
from gui.plots.word_scores import WordScorePlot
from gui.state.workspace import Workspace
from gui.tabs.results.board import Board
from gui.tabs.results.close_up import CloseUp
from gui.tabs.results.detail import Detail
from gui.tabs.results.overview import Overview

W = TypeVar("W", bound=QWidget)


def _one_piece(build: Callable[[], W]) -> Generator[bool, None, W]:
    widget = build()
    yield True
    return widget


def build_board(workspace: Workspace) -> Generator[bool, None, Board]:
    heat_map = yield from _one_piece(HeatMap)
    forest = yield from _one_piece(ForestPlot)
    overview = yield from _one_piece(lambda: Overview(heat_map, forest))
    words = yield from _one_piece(WordScorePlot)
    chance = yield from _one_piece(DistributionPlot)
    close_up = yield from _one_piece(lambda: CloseUp(workspace, Detail(words, chance)))
    return (yield from _one_piece(lambda: Board(overview, close_up)))
