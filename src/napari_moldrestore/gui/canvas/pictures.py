"""The scan on the canvas: a colour layer with its views, and a band layer that shows its wavelength."""

from functools import partial
from typing import Any

import numpy as np
from napari import Viewer
from psygnal import Signal

from ... import colour
from ...cube import Cube
from ..jobs.runner import Runner
from .drawing import Look, Painter
from .layers import Layers
from .workarounds import assign

TONES: dict[str, dict[str, Any]] = {
    "band": {"rgb": False, "contrast_limits": (0, 1), "gamma": 1 / 2.2},
    "colour": {"rgb": True, "contrast_limits": (0, 255), "gamma": 1},
}
"""Fixed limits, so that the same reflectance looks the same in every band, before and after."""
AS_NEW: dict[str, Any] = {"opacity": 1, "scale": (1, 1), "translate": (0, 0)}


class Pictures:
    changed = Signal()
    """Another view or band was chosen."""
    drawn = Signal()

    def __init__(self, viewer: Viewer, layers: Layers, jobs: Runner) -> None:
        self._viewer, self._layers, self._queue = viewer, layers, jobs.gui_queue
        self.cube: Cube | None = None
        self.view, self.band, self.one_band = colour.TRUE_COLOUR, 0, False
        self._painters = {role: Painter(role, viewer, jobs, partial(self._drawn, role)) for role in ("colour", "band")}
        self._names: dict[str, str] = {}

    @property
    def look(self) -> Look:
        return self.band if self.one_band else self.view

    @property
    def role(self) -> str:
        """That of the layer in which the chosen look is drawn."""
        return "band" if self.one_band else "colour"

    @property
    def painter(self) -> Painter:
        return self._painters[self.role]

    def open(self, cube: Cube) -> None:
        """Show a new scan in true colour."""
        self.view, self.band, self.one_band = colour.TRUE_COLOUR, cube.band_at(550), False
        self.redraw(cube)
        for role, painter in self._painters.items():
            painter.picture = None
            if (layer := self._layers.get(role)) is not None:
                self._names[role] = layer.name
                layer.visible = True  # A hidden layer would keep the last scan's extent, and the view with it.
                assign(layer, **AS_NEW, **TONES[role])
            self._show(role).visible = role == self.role
        self._layers.select("colour")
        self._queue.then(self._viewer.reset_view)

    def redraw(self, cube: Cube) -> None:
        if self.band >= cube.shape[2]:  # Pictures were taken out of a folder's bands.
            self.band, self._painters["band"].picture = cube.shape[2] - 1, None
        if self.view not in colour.views_of(cube):
            self.view = colour.TRUE_COLOUR
        self.cube = cube
        self._painters["colour"].paint(cube, self.view)
        self._painters["band"].paint(cube, self.band)
        self.changed.emit()

    def show_view(self, view: str) -> None:
        """Show one of `colour.VIEWS`."""
        if self.cube is not None and view != self.view:
            self._painters["colour"].paint(self.cube, view)
        self.view, self.one_band = view, False
        self._switch()

    def show_band(self, band: int) -> None:
        """Show one band in grey, by its index in ascending wavelength."""
        if self.cube is not None and band != self.band:
            self._painters["band"].paint(self.cube, int(band))
        self.band, self.one_band = int(band), True
        self._switch()

    def bring_back(self) -> None:
        """Make again whichever of the two layers was deleted."""
        for role in self._painters:
            if self.cube is not None and self._layers.get(role) is None:
                self._show(role)

    def _switch(self) -> None:
        self.bring_back()
        for role in self._painters:
            if (layer := self._layers.get(role)) is not None:
                layer.visible = role == self.role
                if layer is self._viewer.layers.selection.active and not layer.visible:
                    self._layers.select(self.role)  # So that napari's controls act on what is seen.
        self.changed.emit()

    def _drawn(self, role: str) -> None:
        self._show(role)
        self.drawn.emit()

    def _show(self, role: str) -> Any:
        assert self.cube is not None
        picture, size = self._painters[role].picture, self.cube.size
        look = picture.look if picture else self.band if role == "band" else self.view
        if isinstance(look, int):
            name = f"Band {self.cube.band_name(min(look, self.cube.shape[2] - 1))}"
            pixels = picture.pixels if picture else np.zeros(size, np.float32)
        else:
            name = colour.VIEWS[look]
            pixels = picture.pixels if picture else np.full((*size, 3), 128, np.uint8)
        layer = self._layers.show(role, pixels, name=name, visible=role == self.role, **TONES[role])
        if layer.name == self._names.get(role):  # A name that the user gave it stays.
            layer.name = name
        self._names[role] = name
        return layer
