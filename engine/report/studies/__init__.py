"""A module for each kind of study: its findings in words, its section and its sheets."""
