"""The layers of the Mark step. They only show the `Marking`: what is painted on them is passed to it at once."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from psygnal import Signal
from qtpy.QtCore import QTimer

from ....detection import spots
from ....detection.frozen import bounding, difference, joined, marked, renewed, strips, whole
from ....detection.kinds import COLOURS, Kinds
from ....detection.labels import ADDED, CLEAN, ERASED, MOLD
from ....detection.marking import Marking
from ....project.work import Work
from ....tiling import Window
from ...canvas.layers import label_colours
from ...canvas.workarounds import redraw_labels
from ...session import Session, StepName

CORRECTED = 2
"""In the layer of marks, corrections are numbered after the scribbles."""
PROTECTED = 5
MARK_COLOURS = {
    MOLD: "#ff9000",
    CLEAN: "#0050c8",
    CORRECTED + ADDED: "#ffffff70",
    CORRECTED + ERASED: "#00000060",
    PROTECTED: "#c0008080",
}
UNSEARCHED_COLOUR = "#00000080"
MASK_COLOUR, UNSURE_COLOUR = "#00e5ff", "#fff200"
"""All differ in lightness as well as in hue."""
INSIDE, EDGE = 1, 2
"""Of the mask that has no kind yet. Each colour of a kind has the next two labels, and then again for unticked."""
UNDO, REDO = "Control-Z", "Control-Shift-Z"


class MarkLayers:
    brush_changed = Signal()
    """The brush or the selected layer was changed, perhaps with napari's own controls."""

    def __init__(self, session: Session) -> None:
        self._session, self._layers = session, session.layers
        self._filled = False
        self._shown: dict[str, tuple[object, tuple[np.ndarray, ...]]] = {}
        """The style and the images that each layer was last drawn from."""
        self._known: dict[str, np.ndarray] = {}
        """Each layer's picture without the stroke that is under way."""
        session.viewer.layers.selection.events.active.connect(self._announce)
        session.opened.connect(self._open)
        session.leaving.connect(self._leave)

    @property
    def _marking(self) -> Marking:
        assert self._session.work is not None
        return self._session.work.marking

    def show_mask(self) -> None:
        """Outside this step, an empty mask gets no layer."""
        mask, kinds = self._marking.mask, self._marking.kinds
        if self._layers.get("mask") is not None or marked(mask) or self._session.step == StepName.MARK:
            offsets = _offsets(kinds)

            def draw(window: Window) -> np.ndarray:
                return _outlined(mask[window]) + cv2.LUT(kinds.labels[window], offsets) * mask[window]

            self._show("mask", draw, (mask, kinds.labels), "Mask", self._mask_colours(), offsets.tobytes())

    def show_marks(self) -> Any:
        """The layer that the brushes paint on."""
        images = self._marking.scribbles, self._marking.corrections, self._marking.protected
        self._show(
            "marks", lambda window: _marks(*(each[window] for each in images)), images, "Your marks", MARK_COLOURS
        )
        return self._layers.get("marks")

    def show_unsearched(self) -> None:
        """Shade what lies outside the area of the search."""
        outside = self._marking.unsearched
        if not marked(outside):
            self._layers.remove("unsearched")
        elif self._changed("unsearched", (outside,)):
            look = {"name": "Not searched", "colormap": label_colours({1: UNSEARCHED_COLOUR}), "opacity": 1}
            self._layers.show("unsearched", outside.copy(), "labels", **look).editable = False

    def put(self, where: np.ndarray, label: int) -> None:
        """Mark pixels with one of the layer's labels, or unmark them with 0."""
        marking = self._marking
        if label == 0:
            marking.rub_out(where)
        elif label in (MOLD, CLEAN):
            marking.scribble(where, label)
        elif label == PROTECTED:
            marking.protect(where)
        elif label in MARK_COLOURS:
            marking.correct(where, label - CORRECTED)
        if label not in (0, PROTECTED) and marked(marking.protected) and marking.protected[where].any():
            self._session.say("What is protected takes no other mark. Unmark it first.")

    def show_unsure(self, area: np.ndarray | None) -> None:
        """Outline one area. All of them at once would bury a real page."""
        if area is None:
            self._layers.remove("unsure")
            return
        self._show("unsure", lambda window: _outlined(area[window]), (area,), "Unsure place", {EDGE: UNSURE_COLOUR})
        self._layers.get("unsure").editable = False  # napari resets that with each new picture.

    def fill_mask(self, filled: bool) -> None:
        self._filled = filled
        if (layer := self._layers.get("mask")) is not None:
            layer.colormap = label_colours(self._mask_colours())

    def _open(self, work: Work) -> None:
        self._shown.clear()
        self._known.clear()
        work.changed.marking.connect(self._follow)
        self._follow()

    def _leave(self, work: Work) -> None:
        work.changed.marking.disconnect(self._follow)

    def _follow(self) -> None:
        self.show_mask()
        if self._session.step == StepName.MARK:
            self.show_marks()
            self.show_unsearched()

    def _changed(self, role: str, images: tuple[np.ndarray, ...], style: object = None) -> Window | None:
        """Where a layer is behind the images that it is about to be drawn from."""
        earlier, self._shown[role] = self._shown.get(role), (style, images)
        if earlier is None or earlier[0] != style or self._layers.get(role) is None:
            return whole(self._marking.size)
        return joined(map(difference, earlier[1], images, strict=True))

    def _show(
        self,
        role: str,
        draw: Callable[[Window], np.ndarray],
        images: tuple[np.ndarray, ...],
        name: str,
        colours: dict[int, str],
        style: object = None,
    ) -> None:
        if (changed := self._changed(role, images, style)) is None:
            return
        size, layer = self._marking.size, self._layers.get(role)
        if layer is not None:
            self._redraw(role, draw, changed)
            return
        data = self._known[role] = np.zeros(size, np.uint8)
        for strip, part in renewed(draw, changed, 1, size) if any(map(marked, images)) else ():
            data[strip] = part
        layer = self._layers.show(role, data.copy(), "labels", name=name, colormap=label_colours(colours), opacity=0.9)
        if role == "unsure":
            return
        # The brush announces a stroke after it has drawn it, but some of napari's tools do so just before.
        take = partial(self._take_stroke, role)
        layer.events.paint.connect(lambda event: take() or QTimer.singleShot(0, take))
        # A layer's own undo would know nothing of the other edits.
        layer.bind_key(UNDO, lambda layer: self._marking.undo(), overwrite=True)
        layer.bind_key(REDO, lambda layer: self._marking.redo(), overwrite=True)
        for event in (layer.events.mode, layer.events.selected_label, layer.events.brush_size):
            event.connect(self._announce)

    def _redraw(self, role: str, draw: Callable[[Window], np.ndarray], changed: Window) -> None:
        layer, known, redrawn = self._layers.get(role), self._known[role], []
        for strip, part in renewed(draw, changed, 1, self._marking.size):
            stale = known[strip] != part
            if stale.any():
                stale &= layer.data[strip] == known[strip]  # A job may answer in the middle of a stroke.
                np.copyto(layer.data[strip], part, where=stale)
                known[strip] = part
                redrawn.append(bounding(stale, strip))
        if window := joined(redrawn):
            redraw_labels(self._session.viewer, layer, window)

    def _announce(self, event: Any) -> None:
        self.brush_changed.emit()

    def _take_stroke(self, role: str) -> bool:
        """Tell whether there was one. Any of napari's tools may have made it. Each paints one label at a time."""
        if (layer := self._layers.get(role)) is None:
            return False
        marking, known = self._marking, self._known[role]
        window = joined(bounding(layer.data[strip] != known[strip], strip) for strip in strips(whole(marking.size)))
        if window is None:
            return False
        where = np.zeros(marking.size, bool)
        where[window] = layer.data[window] != known[window]
        label = int(layer.data[window][where[window]].max())
        layer.data[window] = known[window]  # It is drawn again from the marking, unless it meant nothing.
        redraw_labels(self._session.viewer, layer, window)
        if role == "mask":
            marking.correct(where, ADDED if label else ERASED)
        else:
            self.put(where, label)
        self.show_marks() if role == "marks" else self.show_mask()
        return True

    def _mask_colours(self) -> dict[int, str]:
        colours: dict[int, str] = {}
        for pair, colour in enumerate((MASK_COLOUR, *COLOURS, *COLOURS)):
            tinted = self._filled and pair <= len(COLOURS)
            colours |= {2 * pair + EDGE: colour, 2 * pair + INSIDE: colour + ("40" if tinted else "00")}
        return colours


def _marks(scribbles: np.ndarray, corrections: np.ndarray, protected: np.ndarray) -> np.ndarray:
    uncorrected = corrections == 0
    marks = scribbles * uncorrected + (corrections + np.uint8(CORRECTED)) * ~uncorrected
    return marks + protected * np.uint8(PROTECTED)  # Which bears no other mark.


def _offsets(kinds: Kinds) -> np.ndarray:
    """What each kind's number adds to the mask's labels."""
    offsets = np.zeros(256, np.uint8)
    for number, colour in kinds.colours.items():
        offsets[number] = 2 * (1 + COLOURS.index(colour) + len(COLOURS) * (number in kinds.unticked))
    return offsets


def _outlined(mask: np.ndarray) -> np.ndarray:
    """With its edge as a label of its own, since napari's contours are too slow for a large scan."""
    return mask * np.uint8(EDGE) - spots.grow(mask, -1) * np.uint8(EDGE - INSIDE)
