"""Ways around faults and slow paths of napari 0.10."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from napari import Viewer
from napari.components.overlays import BrushCircleOverlay
from qtpy.QtOpenGLWidgets import QOpenGLWidget

from ...tiling import Window


def patch_canvas(viewer: Viewer, canvas: QOpenGLWidget) -> None:
    if canvas.property("patched"):
        return
    canvas.setProperty("patched", True)
    # A removed layer is freed in whichever OpenGL context is current. If that is Qt's own, a later draw crashes.
    for event in (viewer.layers.events.removed, viewer.layers.events.end_batch):
        event.connect(lambda _: canvas.makeCurrent(), position="first")
    canvas.frameSwapped.connect(canvas.makeCurrent)  # A repaint in the middle of a removal switches it again.
    # napari silences this around each new layer of labels, which fails if another thread changes the filters meanwhile.
    warnings.filterwarnings("ignore", "Conversion from CIE-LAB", UserWarning, "napari")
    # The brush's outline has a background box, which stays behind as a speck on the painting.
    for overlay in viewer.canvas.overlays.values():
        if isinstance(overlay, BrushCircleOverlay):
            overlay.box = False


@contextmanager
def same_selection(layers: Any) -> Iterator[None]:
    """napari selects each new layer. Going there and back aloud is slow, and would end a stroke that is under way."""
    active, selected = layers.selection.active, list(layers.selection)
    with layers.selection.events.blocker_all():
        yield
        layers.selection.active = active
        layers.selection.update(selected)


def slide(viewer: Viewer, layer: Any, corner: tuple[float, float], step: int, data: Any) -> None:
    """Crop a layer within the scan, at the pace of a drag. Unannounced, or napari would measure every layer again."""
    with layer.events.translate.blocker(), layer.events.data.blocker(), viewer.layers.events.blocker():
        with layer.events.set_data.blocker(), layer.events.scale.blocker():
            layer.translate = corner
            assign(layer, scale=(step, step))
        layer.data = data


def redraw_labels(viewer: Viewer, layer: Any, window: Window) -> None:
    """After its data were changed in place. `data_setitem` would keep every pixel in a history that nobody uses."""
    if layer.visible and layer.contour == 0 and list(viewer.dims.displayed) == sorted(viewer.dims.displayed):
        layer.events.labels_update(data=layer.data[window].copy(), offset=[part.start for part in window])
    else:
        layer.refresh()


def assign(target: Any, **values: Any) -> None:
    """napari redraws on every assignment, even of the same value."""
    for name, value in values.items():
        if not np.array_equal(getattr(target, name), value):
            setattr(target, name, value)
