"""Passing the mouse and the keys to the active step, and to no other."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox

from ..canvas.viewport import CLICK_SLACK
from ..session import Session
from ..step import Step

NO_TYPING = (QAbstractButton, QAbstractSlider, QComboBox)


class CanvasInput(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.step: Step | None = None
        session.viewer.mouse_move_callbacks.append(self._move)
        session.viewer.mouse_drag_callbacks.append(self._press)
        session.canvas.installEventFilter(self)

    def eventFilter(self, canvas: Any, event: Any) -> bool:
        """The keys follow the mouse onto the picture, except from a text. A button would take Space for a click."""
        if event.type() == QEvent.Type.Enter and isinstance(canvas.window().focusWidget(), NO_TYPING):
            canvas.setFocus()
        return False

    def hand_to(self, step: Step | None) -> None:
        viewer = self._session.viewer
        if self.step is not None:
            for key in self.step.keys:
                viewer.bind_key(key, None, overwrite=True)
            self._session.layers.release_mouse()
            self.step.deactivated()
        self.step = step
        if step is not None:
            for key, action in step.keys.items():
                viewer.bind_key(key, _for_napari(action), overwrite=True)
            step.activated()

    def _pixel(self, event: Any) -> tuple[int, int] | None:
        if self._session.work is None:
            return None
        row, column = (round(at) for at in event.position[-2:])
        rows, columns = self._session.work.cube.size
        return (row, column) if 0 <= row < rows and 0 <= column < columns else None

    def _move(self, viewer: Any, event: Any) -> None:
        if self.step is not None and (pixel := self._pixel(event)):
            self.step.hovered(*pixel)

    def _press(self, viewer: Any, event: Any) -> Iterator[None]:
        step, start, pixel = self.step, np.array(event.pos), self._pixel(event)
        if step is None or event.button != 1:
            return
        drag, slip = step.dragged(event) or iter(()), 0.0
        while True:
            next(drag, None)
            if event.type == "mouse_release":
                break
            slip = max(slip, float(np.abs(event.pos - start).max()))
            yield
        if slip <= CLICK_SLACK and pixel and step is self.step:
            with self._session.reporting():
                step.clicked(*pixel)


def _for_napari(action: Callable[[], Any]) -> Callable[[Any], Any]:
    """napari passes the viewer, and waits for the key's release only if it is given a generator function."""

    def hold(viewer: Any) -> Iterator[None]:
        yield from action()

    return hold if inspect.isgeneratorfunction(action) else lambda viewer: action()
