"""Qt's SVG, rewritten so that office programs draw it as a browser does.

Qt leaves lines in the data's units and marks their width as not to be scaled. A program that does
not know that mark draws a one-pixel line one data unit wide, which covers the whole plot.
"""

import re
from xml.etree import ElementTree

from PySide6.QtCore import QPointF
from PySide6.QtGui import QFontInfo, QTransform
from PySide6.QtWidgets import QApplication

_SVG = "http://www.w3.org/2000/svg"
_NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"
_POINT = re.compile(f"({_NUMBER}),({_NUMBER})")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _as_path(shape: ElementTree.Element) -> None:
    x, y, width, height = (float(shape.attrib.pop(name)) for name in ("x", "y", "width", "height"))
    shape.tag = f"{{{_SVG}}}path"
    shape.set("d", f"M{x},{y} L{x + width},{y} L{x + width},{y + height} L{x},{y + height} Z")


def _move_to_pixels(group: ElementTree.Element) -> None:
    """Apply a group's transform to its shapes' points, so that it no longer scales their lines."""
    matrix = group.attrib.pop("transform")
    transform = QTransform(*map(float, re.findall(_NUMBER, matrix)))

    def moved(point: re.Match[str]) -> str:
        pixel = transform.map(QPointF(float(point[1]), float(point[2])))
        return f"{pixel.x():.2f},{pixel.y():.2f}"

    for shape in group:
        unscaled = shape.attrib.pop("vector-effect", "") == "non-scaling-stroke"
        if unscaled and shape.tag == f"{{{_SVG}}}rect":
            _as_path(shape)
        outline = "d" if "d" in shape.attrib else "points"
        if unscaled and outline in shape.attrib:
            shape.set(outline, _POINT.sub(moved, shape.attrib[outline]))
        else:
            shape.set("transform", matrix)


def portable(svg: bytes) -> bytes:
    root = ElementTree.fromstring(_NOT_IN_XML.sub("\ufffd", svg.decode()))
    # Qt writes the name it was asked for, such as "Sans Serif", which other programs do not know.
    family = f"'{QFontInfo(QApplication.font()).family()}', sans-serif"
    for element in root.iter():
        if "font-family" in element.attrib:
            element.set("font-family", family)
        effects = (shape.get("vector-effect") for shape in element)
        if "transform" in element.attrib and "non-scaling-stroke" in effects:
            _move_to_pixels(element)
    ElementTree.register_namespace("", _SVG)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
