"""Skewscope: with no arguments or an audit the window, with a command the command line."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def _draw_pdf(*arguments: Any) -> Any:
    from gui.report.pdf import draw_pdf_without_window

    return draw_pdf_without_window(*arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run Skewscope with these arguments (by default the process's) and return the exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if len(arguments) > 1 or not all(name.lower().endswith(".skewscope") for name in arguments):
        from engine.cli.commands import run_command

        return run_command(arguments, _draw_pdf)
    from gui.application import run_window

    return run_window(*map(Path, arguments))


if __name__ == "__main__":
    sys.exit(main())
