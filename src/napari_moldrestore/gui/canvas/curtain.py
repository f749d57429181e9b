"""The line between before and after, which the user drags across the painting."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from napari import Viewer
from qtpy.QtCore import QPointF, QRect, Qt
from qtpy.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF
from qtpy.QtWidgets import QWidget

from .viewport import corners, follow_drag, is_large, to_scan, to_screen, view_events

GRIP = 16
"""Screen pixels on each side of the line within which a drag takes hold of it."""
CAPTION = (35, 110)
"""How far the left caption reaches down and across the screen."""


class Curtain(QWidget):
    """Drawn over the canvas. As a layer, it would have napari compile a shader for each step of a drag."""

    def __init__(self, viewer: Viewer, canvas: QWidget, on_move: Callable[[], object]) -> None:
        super().__init__(canvas)
        self._viewer, self._camera, self._on_move = viewer, viewer.scene.camera, on_move
        self._size: tuple[int, int] | None = None
        self._outline = QPainterPath()
        self.column = 0
        """The first column to the right of the line."""
        self.under_caption = False
        """Whether the restored side reaches the corner in which the measured one is named."""
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def hang(self, size: tuple[int, int]) -> None:
        """Put the line through the middle of the view, unless it is there already."""
        if self._size is None:
            self._size = size
            for events in view_events(self._viewer):
                events.connect(self._stay_in_view)
            self._place(corners(self._viewer)[:, 1].mean())

    def take_down(self) -> None:
        if self._size is not None:
            self._size = None
            for events in view_events(self._viewer):
                events.disconnect(self._stay_in_view)

    def dragged(self, event: Any) -> Iterator[None] | None:
        """A napari mouse generator, if the press was on the line."""
        if self._size is None or abs(event.position[-1] + 0.5 - self.column) * self._camera.zoom > GRIP:
            return None
        return follow_drag(self._viewer, event, lambda: self._move_to(event.position[-1] + 0.5))

    def paintEvent(self, event: Any) -> None:
        """White on a dark shadow, so that it shows on any paint."""
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(-self.x(), -self.y())
        for colour, width in (("#202020", 5), ("white", 2)):
            painter.strokePath(self._outline, QPen(QColor(colour), width))
        painter.end()

    def _stay_in_view(self, event: Any) -> None:
        """A line that has left the view comes back through the middle of what can be seen of the painting."""
        assert self._size is not None
        left, right = corners(self._viewer)[:, 1]
        seen = np.clip((left, right), 0, self._size[1])
        lost = not left < self.column - 0.5 < right and seen[0] < seen[1]
        self._move_to(seen.mean() if lost else self.column)

    def _move_to(self, to: float) -> None:
        if self._size is not None:
            earlier = self.column, self.under_caption
            self._place(to)
            if (self.column, self.under_caption) != earlier or is_large(self._size):  # Which is cropped to the view.
                self._on_move()

    def _place(self, to: float) -> None:
        """Lay out the line and its two arrowheads, and cover no more of the canvas than they do."""
        assert self._size is not None
        rows, columns = self._size
        self.column = int(np.clip(round(to), 0, columns - 1))
        at, grip, ends = self.column - 0.5, GRIP / self._camera.zoom, corners(self._viewer)[:, 0]
        self.under_caption = bool(to_scan(self._viewer, [(0, 0), CAPTION])[:, 1].max() > at)
        handle = np.clip(ends.mean(), 0.1 * rows, 0.9 * rows), at
        strokes: list[Any] = [[(end, at) for end in ends.clip(-0.5, rows - 0.5)]]
        strokes += [handle + grip * np.array([(-0.5, side / 2), (0, side), (0.5, side / 2)]) for side in (-1, 1)]
        self._outline = QPainterPath()
        for stroke in strokes:
            points = [QPointF(across, down) for down, across in to_screen(self._viewer, stroke)]
            self._outline.addPolygon(QPolygonF(points))
        around = self._outline.boundingRect().toAlignedRect().adjusted(-4, -4, 4, 4)
        self.setGeometry(around & self.parentWidget().rect() or QRect(0, 0, 1, 1))  # With no size, it leaves a ghost.
        self.update()
