"""Taking a 3-D image or an RGB picture that is already in napari as the scan."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from napari.layers import Image
from qtpy.QtWidgets import QHBoxLayout, QWidget

from ....formats.origin import Origin, adopt_array, adopt_picture
from ...canvas.layers import role_of
from ...recognising import band_axes, wavelengths_in
from ...step import Step
from ...widgets.controls import Choice
from .opening import Opening, Options


class LayerOffer(QWidget):
    """Shown only while the viewer holds such a layer."""

    def __init__(self, step: Step, opening: Opening) -> None:
        super().__init__()
        self._viewer, self._opening = step.session.viewer, opening
        self._offers: list[tuple[Image, int | None]] = []
        """Each with the axis of its bands, or None for a photograph."""
        self.choice = Choice("The photographs and 3-D images in napari, with each way of reading their bands")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.choice)
        layout.addWidget(step.button("Use layer", "Work on this napari layer. It is not changed.", self._adopt))
        self._viewer.layers.events.inserted.connect(self._list)
        self._viewer.layers.events.removed.connect(self._list)
        self._list()

    def _list(self, event: Any = None) -> None:
        images = [layer for layer in self._viewer.layers if isinstance(layer, Image) and not role_of(layer)]
        offers = [(layer, axis) for layer in images for axis in _readings(layer)]
        if offers != self._offers:
            self._offers = offers
            self.choice.clear()
            for layer, axis in offers:
                shape = list(_values(layer).shape)
                what = "photograph" if axis is None else f"{shape.pop(axis)} bands"
                self.choice.addItem(f"{layer.name}: {what} of {shape[1]} x {shape[0]}")
        if not offers or self.parent() is not None:
            self.setVisible(bool(offers))

    def _adopt(self) -> None:
        layer, axis = self._offers[self.choice.currentIndex()]
        values, name, known = _values(layer), layer.name, wavelengths_in(layer.metadata)

        file = Path(layer.source.path).absolute() if layer.source.path else None

        def find(answers: Options) -> Origin:
            if axis is None:
                return adopt_picture(values, name, file)
            return adopt_array(values, axis, answers.get("wavelengths", known), name)

        def clear_the_view() -> None:
            layer.visible = False
            self._viewer.dims.ndisplay = 2
            self._viewer.dims.order = tuple(range(self._viewer.dims.ndim))

        self._opening.open_new(find, then=clear_the_view)


def _readings(layer: Image) -> Sequence[int | None]:
    if layer.rgb:
        return [None] if layer.ndim == 2 else []
    return band_axes(_values(layer).shape, wavelengths_in(layer.metadata)) if layer.ndim == 3 else []


def _values(layer: Image) -> Any:
    return layer.data[0] if layer.multiscale else layer.data
