"""The window. It shows and edits; the engine computes."""
