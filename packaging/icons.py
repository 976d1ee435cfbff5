"""Draw the icon as a .ico or .icns file: icons.py OUT. It needs the checkout's Python."""

import sys
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

SIZE = 1024
SOURCE = Path(__file__).parent.parent / "resources/icons/skewscope.svg"

if __name__ == "__main__":
    image = QImage(SIZE, SIZE, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(SOURCE)).render(painter)
    Image.frombytes("RGBA", (SIZE, SIZE), bytes(image.constBits())).save(sys.argv[1])
