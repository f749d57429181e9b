"""Two pictures next to each other. napari's grid gives each visible layer a view, and keeps the views in step."""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari import Viewer

from ..jobs.gui_queue import GuiQueue
from .layers import role_of

GRID = {"stride": 1, "shape": (1, -1), "enabled": True}


class SideBySide:
    """A third picture, or only one, would stand under the wrong caption. So it then calls `give_up`."""

    def __init__(self, viewer: Viewer, queue: GuiQueue, give_up: Callable[[], object]) -> None:
        self._viewer, self._queue, self._give_up = viewer, queue, give_up
        self._pair: list[Any] = []
        self._hidden: list[Any] = []
        """The user's own layers, which come back afterwards."""
        self._checking = False

    def show(self, pair: list[Any]) -> None:
        """Show these two layers and hide the rest or, given none, go back to one view."""
        earlier, self._pair = self._pair, pair
        if bool(pair) == bool(earlier):
            return
        layers, grid, whole = self._viewer.layers, self._viewer.canvas.grid, self._sees_whole(len(earlier) or 1)
        if pair:
            others = [layer for layer in layers if layer.visible and layer not in pair]
            self._hidden = [layer for layer in others if not role_of(layer)]
            for layer in others:
                layer.visible = False
            grid.update({"spacing": 6, **GRID})
            for events in (layers.events, grid.events):
                events.connect(self._disturbed)
        else:
            for events in (layers.events, grid.events):
                events.disconnect(self._disturbed)
            grid.enabled = False
            while self._hidden:
                self._hidden.pop().visible = True
        if whole:
            self._queue.then(self._viewer.fit_to_view)

    def _sees_whole(self, panes: int) -> bool:
        view = np.divide(self._viewer.canvas.size, (1, panes)) / self._viewer.scene.camera.zoom
        return bool((view >= np.ptp(self._viewer.layers.extent.world, axis=0)[-2:]).all())

    def _disturbed(self, event: Any) -> None:
        if event.type in ("visible", "inserted", "removed", *GRID) and not self._checking:
            self._checking = True
            self._queue.later(self._check)

    def _check(self) -> None:
        if not self._queue.idle:  # A layer may be on its way in or out.
            self._queue.later(self._check)
            return
        self._checking = False
        grid, seen = self._viewer.canvas.grid, [layer for layer in self._viewer.layers if layer.visible]
        if self._pair and (seen != self._pair or any(getattr(grid, name) != value for name, value in GRID.items())):
            self._give_up()
