"""Pins, outlines and their names, drawn as a transparent picture to lay over the painting.

Not a Points or Shapes layer: the first of those stalls the window, and one with text can crash napari when removed.
"""

from collections.abc import Iterable

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QFont, QImage, QPainter, QPainterPath, QPen, QPolygonF
from superqt.utils import qimage_to_array

from ....spectra.regions import Region
from ....tiling import Window

RING, LINE, LETTERS = 7, 2.5, 13
"""In screen pixels."""
FINE = 1.5
"""The overlay's pixels for each of the screen's, so that it is sharp on fine screens too."""
LONGEST = 4000


def draw_marks(regions: Iterable[Region], part: Window, zoom: float) -> tuple[np.ndarray, float]:
    """An RGBA overlay for a part of the scan at this zoom, and how many of the scan's pixels one of its own spans."""
    origin = np.array([span.start - 0.5 for span in part])
    size = np.array([span.stop - span.start for span in part])
    zoom = min(zoom, LONGEST / FINE / size.max())
    height, width = size * zoom
    image = QImage(max(1, int(width * FINE)), max(1, int(height * FINE)), QImage.Format.Format_ARGB32)
    image.fill(0)
    font = QFont()
    font.setPixelSize(LETTERS)
    painter = QPainter(image)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.scale(FINE, FINE)
    for region in regions:
        corners = [QPointF(across, down) for down, across in (region.outline - origin) * zoom]
        shape, name = QPainterPath(), QPainterPath()
        if region.is_point:
            ring = max(RING, (region.radius + 0.5) * zoom)
            shape.addEllipse(corners[0], ring, ring)
        else:
            shape.addPolygon(QPolygonF(corners))
            shape.closeSubpath()
        if not shape.controlPointRect().adjusted(-1, -1, 1, 1).intersects(QRectF(0, 0, width, height)):
            continue
        painter.strokePath(shape, _pen(QColor("white"), LINE + 2))
        painter.strokePath(shape, _pen(QColor(region.colour), LINE))

        name.addText(0, 0, font, region.name[:30])
        around, span = shape.boundingRect(), name.boundingRect().width()
        left = max(0, min(around.center().x() - span / 2, width - span - LINE))
        top = max(0, around.top())
        name.translate(left, top - 5 if top > 5 + LETTERS else top + 2 * RING + LETTERS)
        painter.strokePath(name, _pen(QColor("black"), 3))
        painter.fillPath(name, QColor("white"))
    painter.end()
    return qimage_to_array(image), 1 / (zoom * FINE)


def _pen(colour: QColor, width: float) -> QPen:
    return QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
