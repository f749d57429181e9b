"""Outlines over the painting, in each of its views, and the lasso that draws one."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from napari import Viewer
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPen, QPolygonF
from qtpy.QtWidgets import QWidget

from ...errors import MoldRestoreError
from ...spectra.regions import Region
from .viewport import follow_drag, to_screen, view_events


class Outlines(QWidget):
    """Drawn over the canvas. As a layer, they would get a picture of their own in the side-by-side view."""

    def __init__(self, viewer: Viewer, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._viewer = viewer
        self.shapes: Sequence[np.ndarray] = ()
        """Each is (corners, 2) rows and columns."""
        self._events = (*view_events(viewer), viewer.canvas.grid.events)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def draw(self, shapes: Sequence[np.ndarray] = ()) -> None:
        """Show these in place of the earlier ones."""
        self.shapes = shapes
        for events in self._events:
            events.connect(self._follow) if shapes else events.disconnect(self._follow)
        self._follow()
        self.setVisible(bool(shapes))

    def lasso(self, event: Any, on_drawn: Callable[[np.ndarray], object]) -> Iterator[None]:
        """A napari mouse generator that hands on the corners which the user drags through."""
        corners, earlier = [event.position[-2:]], self.shapes

        def extend() -> None:
            corners.append(event.position[-2:])
            self.draw([np.array(corners)])

        yield from follow_drag(self._viewer, event, extend)
        self.draw(earlier)
        on_drawn(np.array(corners))

    def paintEvent(self, event: Any) -> None:
        """White dashes on a dark line, so that they show on any paint."""
        grid = self._viewer.canvas.grid
        panes, gap = (2, grid.spacing) if grid.enabled else (1, 0)
        width = (self.width() - gap) / panes
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for left in np.arange(panes) * (width + gap):
            painter.setClipRect(QRectF(left, 0, width, self.height()))
            for shape in self.shapes:
                points = to_screen(self._viewer, shape) + np.array([0, left + (width - self.width()) / 2])
                polygon = QPolygonF([QPointF(across, down) for down, across in points])
                for pen in (QPen(QColor("#202020"), 2.5), QPen(QColor("white"), 1, Qt.PenStyle.DashLine)):
                    painter.setPen(pen)
                    painter.drawPolygon(polygon)
        painter.end()

    def _follow(self, event: Any = None) -> None:
        self.setGeometry(self.parentWidget().rect())
        self.update()


def enclosed(corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The pixels of a scan within a lasso's corners, as a boolean picture."""
    corners = np.clip(corners, 0, np.subtract(size, 1))
    if len(corners) < 3 or np.ptp(corners, axis=0).min() < 1:
        raise MoldRestoreError("Hold the button down, and go around an area of the picture.")
    return Region("", "#ffffff", tuple(corners)).picture(size)
