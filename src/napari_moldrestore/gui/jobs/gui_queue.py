"""Slow work that only the GUI thread may do, spread out so that the window answers in between."""

from collections import deque
from collections.abc import Callable

from qtpy.QtCore import QTimer

PAUSE_MS = 8
"""Long enough for Qt to draw, and to take the user's events."""


class GuiQueue:
    """Runs one action at a time, in the order in which they came."""

    def __init__(self, on_error: Callable[[Exception], object]) -> None:
        self._on_error = on_error
        self._waiting: deque[Callable[[], object]] = deque()
        self._closed = False
        self._timer = QTimer(interval=PAUSE_MS, singleShot=True)
        self._timer.timeout.connect(self._take_turn)

    @property
    def idle(self) -> bool:
        return not self._waiting

    def later(self, action: Callable[[], object]) -> None:
        if self._closed:
            return
        self._waiting.append(action)
        if not self._timer.isActive():
            self._timer.start()

    def then(self, action: Callable[[], object]) -> None:
        """After those that are waiting, or at once if none is."""
        action() if self.idle else self.later(action)

    def close(self) -> None:
        """No more turns are taken, since their window may be gone by then."""
        self._closed = True
        self._waiting.clear()
        self._timer.stop()

    def _take_turn(self) -> None:
        try:
            self._waiting.popleft()()
        except Exception as error:
            self._on_error(error)
        if self._waiting:
            self._timer.start()
