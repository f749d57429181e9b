"""Our layers, known by a role in their metadata, so that the user may rename or delete them."""

from functools import partial
from typing import Any

from napari import Viewer
from napari.layers import Layer
from napari.utils import CyclicLabelColormap
from psygnal import Signal
from qtpy.QtCore import QTimer

from ..jobs.gui_queue import GuiQueue
from .workarounds import same_selection

ROLE = "moldrestore"
LOWEST = ("band", "colour", "truth", "restored", "later", "unsearched", "mask", "unsure")
"""The roles that lie at the bottom, lowest first. All others lie above them, in the order of their making."""


def role_of(layer: Layer) -> str | None:
    return layer.metadata.get(ROLE)


def label_colours(colours: dict[int, str]) -> CyclicLabelColormap:
    """Colours for the labels from 1 up. napari's direct colormap would stall the window while it is compiled."""
    every: Any = [colours.get(label, "transparent") for label in range(max(colours) + 1)]
    return CyclicLabelColormap(colors=every)


class Layers:
    """A layer can be used as soon as it is made. It enters and leaves napari's list in a turn of its own."""

    deleted = Signal(str)
    """The user deleted the layer of this role. The next `show` brings it back."""

    def __init__(self, viewer: Viewer, queue: GuiQueue) -> None:
        self._viewer, self._queue = viewer, queue
        self._made: dict[str, Layer] = {}
        self._listeners = {
            viewer.layers.events.inserted: self._disown_copy,
            viewer.layers.events.removed: self._forget,
            viewer.layers.events.reordered: self._reordered,
            viewer.events.help: self._hush,
        }
        for events, listener in self._listeners.items():
            events.connect(listener)

    def get(self, role: str) -> Any:
        """The layer of this role, or None."""
        return self._made.get(role)

    def show(self, role: str, data: Any, kind: str = "image", **options: Any) -> Any:
        """Give the layer of this role new data. If there is none, make it: `options` are `viewer.add_<kind>`'s.

        The selected layer stays selected, so that a new overlay never takes the brush out of the user's hand.
        """
        if (layer := self.get(role)) is not None:
            layer.data = data
            return layer
        layer = self._made[role] = Layer.create(data, {**options, "metadata": {ROLE: role}}, kind)
        layer.events.mode.connect(_stay_in_register)
        self._queue.later(partial(self._insert, role, layer))
        return layer

    def select(self, role: str, mode: str = "pan_zoom") -> None:
        """Hand the mouse to a layer, for example in the mode "paint"."""
        if (layer := self.get(role)) is not None:
            layer.mode = mode
            self._queue.then(partial(self._activate, layer))

    def release_mouse(self) -> None:
        """Put every brush and pen down, so that dragging pans."""
        for layer in self._made.values():
            if layer.mode != "pan_zoom":
                layer.mode = "pan_zoom"
        self.select("band" if getattr(self.get("band"), "visible", False) else "colour")

    def remove(self, *roles: str) -> None:
        if layers := [self._made.pop(role) for role in roles if role in self._made]:
            for layer in layers:
                layer.visible = False
            self._queue.later(partial(self._take_out, layers))

    def clear(self) -> None:
        """Remove all but the scan's two pictures, which are quicker to refill than to make again."""
        self.remove(*(role for role in reversed(self._made) if role not in ("band", "colour")))

    def close(self) -> None:
        for events, listener in self._listeners.items():
            events.disconnect(listener)

    def _insert(self, role: str, layer: Layer) -> None:
        if self.get(role) is layer:
            listed = self._viewer.layers
            higher = [at for at, other in enumerate(listed) if _rank(role_of(other)) > _rank(role)]
            with same_selection(listed):
                listed.insert(min(higher, default=len(listed)), layer)

    def _activate(self, layer: Layer) -> None:
        if layer in self._viewer.layers:
            self._viewer.layers.selection.active = layer

    def _take_out(self, layers: list[Layer]) -> None:
        if listed := [layer for layer in layers if layer in self._viewer.layers]:
            with self._viewer.layers.batched_update():
                for layer in listed:
                    self._viewer.layers.remove(layer)

    def _reordered(self, event: Any) -> None:
        self._queue.later(self._sort)

    def _sort(self) -> None:
        """With the scan dragged over the restored picture, their captions would be untrue."""
        listed = self._viewer.layers
        ours = iter(sorted(filter(role_of, listed), key=lambda layer: _rank(role_of(layer))))
        order = [listed.index(next(ours) if role_of(layer) else layer) for layer in listed]
        if order != sorted(order):
            listed.move_multiple(order)

    def _hush(self, event: Any) -> None:
        """napari's status bar offers tools by number, which are easily taken for the dock's steps."""
        if (layer := self._viewer.layers.selection.active) is not None and role_of(layer):
            self._viewer.help = ""

    def _disown_copy(self, event: Any) -> None:
        """A duplicate that the user made is theirs."""
        role = role_of(event.value)
        if role is not None and self.get(role) is not event.value:
            event.value.metadata = {key: value for key, value in event.value.metadata.items() if key != ROLE}

    def _forget(self, event: Any) -> None:
        role = role_of(event.value)
        if role is not None and self.get(role) is event.value:
            del self._made[role]
            self.deleted.emit(role)


def _stay_in_register(event: Any) -> None:
    """napari's transform tool, one stray key away, would drag a layer out from under the others."""
    if (layer := event.source).mode == "transform":
        QTimer.singleShot(0, lambda: setattr(layer, "mode", "pan_zoom"))


def _rank(role: str | None) -> int:
    """Other people's layers stay below ours."""
    return -1 if role is None else LOWEST.index(role) if role in LOWEST else len(LOWEST)
