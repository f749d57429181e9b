"""Painting on the picture in the main window, on behalf of the lab."""

from collections.abc import Callable
from typing import Any

import numpy as np
from psygnal import Signal

from ...evaluation.trials import colour_of
from ..canvas.layers import label_colours
from ..session import Session, StepName

ROLE = "lab"
MOST_LABELS = 11
"""As many as there are colours that can be told apart."""


class Brush:
    """Its layer exists only while it is in hand. Each stroke and each undo goes at once to the one who took it up."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        self._session = session
        self.sheet: str | None = None
        """The name of what is being painted."""
        self._kept: Any = None
        self._keep: Callable[[np.ndarray], object] = id
        self._step: StepName | None = None
        session.stepped.connect(self._stepped)
        session.layers.deleted.connect(self._deleted)

    @property
    def label(self) -> int | None:
        """What it paints: 0 while it erases, and None while it is down."""
        layer = self._session.layers.get(ROLE)
        return layer and (0 if layer.mode == "erase" else layer.selected_label)

    def take_up(self, sheet: str, labels: np.ndarray, label: int, keep: Callable[[np.ndarray], object]) -> None:
        session = self._session
        if self.sheet is None:
            self._step = session.step or self._step
            session.go_to(None)  # So that no step takes the mouse.
        if sheet != self.sheet or not np.array_equal(labels, self._kept):
            session.layers.remove(ROLE)  # New data under the old undo history would corrupt it.
            colormap = label_colours({number: colour_of(number) for number in range(1, MOST_LABELS + 1)})
            layer = session.layers.show(ROLE, labels.copy(), "labels", name=sheet, colormap=colormap, opacity=0.75)
            layer.brush_size = max(3, min(labels.shape) // 50)
            layer.events.paint.connect(self._store)
            layer.events.set_data.connect(self._store)
        self.sheet, self._kept, self._keep = sheet, labels, keep
        session.layers.get(ROLE).selected_label = label or 1
        session.layers.select(ROLE, "paint" if label else "erase")
        self.changed.emit()

    def put_down(self) -> None:
        if self.sheet is not None:
            self.sheet = self._kept = None
            self.changed.emit()
            self._session.layers.remove(ROLE)
            self._session.jobs.gui_queue.later(self._give_back)  # Not at once: the window may be closing.

    def _give_back(self) -> None:
        if self.sheet is None:
            self._session.go_to(self._session.step or self._step)

    def _store(self, event: Any) -> None:
        layer = self._session.layers.get(ROLE)
        if self.sheet and layer is not None and not np.array_equal(layer.data, self._kept):
            self._kept = layer.data.copy()
            self._keep(self._kept)

    def _stepped(self) -> None:
        if self._session.step is not None:
            self.put_down()

    def _deleted(self, role: str) -> None:
        if role == ROLE:
            self.put_down()
