"""Start the installed program, with spares for whatever libraries and fonts the system lacks."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

SPARES = Path(sys.prefix, "share/skewscope/spares")


def load_libraries() -> None:
    """The system's own come first: they know its graphics, keyboard and fonts."""
    for name in (SPARES / "order.txt").read_text().split():
        try:
            ctypes.CDLL(name)
        except OSError:
            with suppress(OSError):  # one that only another spare needs may not fit this system
                ctypes.CDLL(str(SPARES / name))


if __name__ == "__main__":
    load_libraries()
    if not Path("/etc/fonts/fonts.conf").is_file():
        os.environ.setdefault("FONTCONFIG_FILE", str(SPARES / "fonts.conf"))
    from main import main

    sys.exit(main())
