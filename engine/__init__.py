"""Everything that computes. No widgets; only worker.py imports Qt."""

__version__ = "0.1.0"
