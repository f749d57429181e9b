"""Keeping the layers in register and within the brushes' reach, whichever of napari's own buttons is pressed.

The marks, the curtain and every click take napari's world coordinates for the scan's rows and columns.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Layer

from ..jobs.gui_queue import GuiQueue
from .layers import role_of

FLAT = "The brushes work only in the flat view, so it is kept while a scan is open. Close this dock to use 3-D."
MOVED = "The layers were put back, since the marks must lie on their own paint."
PLACING = ("affine", "rotate", "scale", "shear")


class Placement:
    def __init__(
        self, viewer: Viewer, queue: GuiQueue, in_use: Callable[[], bool], say: Callable[[str], object]
    ) -> None:
        """`in_use` tells whether a scan is being worked on."""
        self._viewer, self._queue, self._in_use, self._say = viewer, queue, in_use, say
        self._placed = {layer: _placing(layer) for layer in viewer.layers}
        """How each layer lay before the present disturbance."""
        self._listeners = {
            viewer.layers.events: self._layers_changed,
            viewer.dims.events.ndisplay: self.keep_flat,
            viewer.dims.events.order: self.keep_flat,
        }
        for events, listener in self._listeners.items():
            events.connect(listener)

    def close(self) -> None:
        for events, listener in self._listeners.items():
            events.disconnect(listener)

    def keep_flat(self, event: Any = None) -> None:
        if self._in_use() and not self._is_flat():
            self._queue.later(self._flatten)

    def _is_flat(self) -> bool:
        dims = self._viewer.dims
        return dims.ndisplay == 2 and sorted(dims.displayed) == [dims.ndim - 2, dims.ndim - 1]

    def _flatten(self) -> None:
        if self._in_use() and not self._is_flat():
            self._viewer.dims.ndisplay = 2
            if not self._is_flat():  # Rolled to the side of one of the user's own cubes.
                self._viewer.dims.order = tuple(range(self._viewer.dims.ndim))
            self._say(FLAT)

    def _layers_changed(self, event: Any) -> None:
        if event.type == "inserted":
            self._placed[event.value] = _placing(event.value)
        elif event.type == "removed":
            self._placed.pop(event.value, None)
        elif event.type in PLACING:
            self._queue.later(self._put_back)  # By when napari has been through all the layers.

    def _put_back(self) -> None:
        """napari's rotate turns each layer by itself, and no later one. Turning the view shows the same, and lasts."""
        moved = {layer: changes for layer in self._placed if (changes := self._changes(layer))}
        ours = [layer for layer in moved if role_of(layer)]
        turned = [layer for layer in ours if "affine" in moved[layer]]
        quarters = _quarters(turned[0].affine.linear_matrix) if turned else None
        for layer, changes in moved.items():
            if layer in ours or quarters is not None:
                for name, value in changes.items():
                    setattr(layer, name, value)
            self._placed[layer] = _placing(layer)
        for _ in range(quarters or 0):
            self._turn_view()
        if quarters:
            self._viewer.fit_to_view()
        elif ours and quarters is None:
            self._say(MOVED)

    def _changes(self, layer: Layer) -> dict[str, np.ndarray]:
        """The earlier values of what has changed."""
        now = _placing(layer)
        return {name: value for name, value in self._placed[layer].items() if not np.array_equal(value, now[name])}

    def _turn_view(self) -> None:
        """A quarter to the left."""
        camera = self._viewer.scene.camera
        vertical, horizontal = map(str, camera.orientation2d)
        self._viewer.dims.transpose()
        camera.orientation2d = ("up" if horizontal == "right" else "down", "right" if vertical == "down" else "left")


def _placing(layer: Layer) -> dict[str, np.ndarray]:
    values = {name: getattr(layer, name) for name in PLACING} | {"affine": layer.affine.affine_matrix}
    if role_of(layer) in ("regions", "restored", "later"):  # Drawn anew for each zoom, at a scale of their own.
        del values["scale"]
    return {name: np.array(value) for name, value in values.items()}


def _quarters(matrix: np.ndarray) -> int | None:
    """How many quarter turns to the left a matrix makes, if that is all that it does."""
    turns = (np.linalg.matrix_power([[0, -1], [1, 0]], count) for count in range(4))
    return next((count for count, turn in enumerate(turns) if np.allclose(matrix, turn)), None)
