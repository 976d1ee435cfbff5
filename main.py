"""Skewscope: with no arguments the window, with a command the command line."""

import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run Skewscope with these arguments (by default the process's) and return the exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments:
        from engine.cli.commands import run_command

        return run_command(arguments)
    from gui.application import run_window

    return run_window()


if __name__ == "__main__":
    sys.exit(main())
