"""Passing the mouse and the keys to the active step, and to no other."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from napari import Viewer
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox

from ..canvas.viewport import CLICK_SLACK
from ..session import Session
from ..step import Step

NO_TYPING = (QAbstractButton, QAbstractSlider, QComboBox)


class BorrowedKeys:
    """Keys of the viewer that a step holds for a while, and what the user had bound to them."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._held: dict[str, tuple[Any, Any]] = {}
        """For each key, our binding and the one that it displaced."""

    def borrow(self, keys: dict[str, Callable[[], Any]]) -> None:
        for key, action in keys.items():
            ours = _for_napari(action)
            self._held[key] = ours, self._swap(key, ours)

    def give_back(self) -> None:
        while self._held:
            key, (ours, theirs) = self._held.popitem()
            if (latest := self._swap(key, theirs)) is not ours:  # The user has bound it anew meanwhile.
                self._swap(key, latest)

    def _swap(self, key: str, binding: Any) -> Any:
        """Return the binding that was displaced, or None."""
        return self._viewer.bind_key(key, binding, overwrite=True)


class CanvasInput(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.step: Step | None = None
        self._keys = BorrowedKeys(session.viewer)
        session.viewer.mouse_move_callbacks.append(self._move)
        session.viewer.mouse_drag_callbacks.append(self._press)
        session.canvas.installEventFilter(self)
        session.dock_toggled.connect(self._bind_keys)
        session.closed.connect(self._close)

    def eventFilter(self, canvas: Any, event: Any) -> bool:
        """The keys follow the mouse onto the picture, except from a text. A button would take Space for a click."""
        if event.type() == QEvent.Type.Enter and isinstance(canvas.window().focusWidget(), NO_TYPING):
            canvas.setFocus()
        return False

    def hand_to(self, step: Step | None) -> None:
        if self.step is not None:
            self._session.layers.release_mouse()
            self.step.deactivated()
        self.step = step
        self._bind_keys()
        if step is not None:
            step.activated()

    def _bind_keys(self) -> None:
        self._keys.give_back()
        if self.step is not None and self._session.dock_shown:
            self._keys.borrow(self.step.keys)

    def _close(self) -> None:
        self.step = None
        self._keys.give_back()
        self._session.viewer.mouse_move_callbacks.remove(self._move)
        self._session.viewer.mouse_drag_callbacks.remove(self._press)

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
