"""Dragging out a rectangle on the picture."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from qtpy.QtCore import QPoint, QRect, Qt
from qtpy.QtWidgets import QFrame

from ...canvas.viewport import CLICK_SLACK
from ...session import Session

SMALLEST = 2


class Rectangle:
    """Takes the next drag. Its outline is a frame over the canvas, so it needs no layer."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.purpose: str | None = None
        self._on_drawn: Callable[[list[int]], object] = list

    def ask(self, purpose: str, on_drawn: Callable[[list[int]], object]) -> None:
        """`on_drawn` gets top, left, bottom and right."""
        self._session.layers.release_mouse()
        self.purpose, self._on_drawn = purpose, on_drawn
        self._session.viewer.scene.camera.mouse_pan = False

    def stop(self) -> None:
        if self.purpose:
            self.purpose = None
            self._session.viewer.scene.camera.mouse_pan = True

    def dragged(self, event: Any) -> Iterator[None]:
        self._session.viewer.scene.camera.mouse_pan = False  # napari resets it when another layer is selected.
        start, anchor = event.position[-2:], self._in_window(event)
        outline = QFrame(self._session.window)
        outline.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        outline.setStyleSheet("border: 2px solid #56b4e9; background: rgba(255, 255, 255, 50);")
        try:
            while self.purpose and event.type != "mouse_release":
                outline.setGeometry(QRect(anchor, self._in_window(event)).normalized())
                outline.show()
                yield
        finally:
            outline.hide()
            outline.deleteLater()
        if self.purpose and (work := self._session.work):
            span = self._in_window(event) - anchor
            corners = np.rint(np.sort([start, event.position[-2:]], axis=0)) + np.array([[0], [1]])
            top, left, bottom, right = np.clip(corners, 0, work.cube.size).astype(int).ravel().tolist()
            dragged = min(abs(span.x()), abs(span.y())) > CLICK_SLACK
            if dragged and min(bottom - top, right - left) >= SMALLEST:
                self.stop()
                self._session.say("")
                self._on_drawn([top, left, bottom, right])
            else:
                self._session.say("Hold the button down and drag from one corner of the rectangle to the other.")

    def _in_window(self, event: Any) -> QPoint:
        return self._session.window.mapFromGlobal(event.native.globalPosition().toPoint())
