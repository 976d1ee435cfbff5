"""Plots, in pyqtgraph."""

import PySide6.QtWidgets  # noqa: F401 - before pyqtgraph, which otherwise tries PyQt6 first
