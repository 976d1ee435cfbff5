"""The report's charts, measured as they are drawn."""

import xml.etree.ElementTree as ET

import numpy as np

from engine.report.charts import Dots, picture, scatter_parts


def test_no_name_covers_a_dot():
    points = np.random.default_rng(0).normal(size=(60, 2)).tolist()
    names = [f"word{number}" for number in range(60)]
    parts = scatter_parts([Dots(points, 0, names)], ("x", "y"), (0, 640, 420))
    svg = ET.fromstring(picture(parts, 420, "").svg)
    dots = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in svg.findall("{*}circle")]
    labels = [text for text in svg.findall("{*}text") if text.text in names]
    assert len(labels) > 35
    for label in labels:
        x, baseline, half = float(label.get("x")), float(label.get("y")), 2.8 * len(label.text)
        assert not [
            (a, b) for a, b in dots if abs(a - x) < half + 3 and baseline - 10.5 < b < baseline + 5
        ]
