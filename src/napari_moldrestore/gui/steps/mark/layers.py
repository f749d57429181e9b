"""The layers of the Mark step. They only show the `Marking`: what is painted on them is passed to it at once."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from psygnal import Signal
from qtpy.QtCore import QTimer

from ....detection import spots
from ....detection.kinds import COLOURS, Kinds
from ....detection.labels import ADDED, CLEAN, ERASED, MOLD
from ....detection.marking import Marking
from ....project.work import Work
from ...canvas.layers import label_colours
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
        self._shown: dict[str, tuple[object, ...]] = {}
        """What each layer was last drawn from."""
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
        mask = self._marking.mask
        wanted = self._layers.get("mask") is not None or mask.any() or self._session.step == StepName.MARK
        if wanted and self._is_behind("mask", mask, self._marking.kinds):
            self._show("mask", _by_kind(mask, self._marking.kinds), "Mask", self._mask_colours())

    def show_marks(self) -> Any:
        """The layer that the brushes paint on."""
        marking = self._marking
        if self._is_behind("marks", marking.scribbles, marking.corrections, marking.protected):
            self._show("marks", self._marks_image(), "Your marks", MARK_COLOURS)
        return self._layers.get("marks")

    def show_unsearched(self) -> None:
        """Shade what lies outside the area of the search."""
        outside = self._marking.unsearched
        if not outside.any():
            self._layers.remove("unsearched")
        elif self._is_behind("unsearched", outside):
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
        if label not in (0, PROTECTED) and marking.protected[where].any():
            self._session.say("What is protected takes no other mark. Unmark it first.")

    def show_unsure(self, area: np.ndarray | None) -> None:
        """Outline one area. All of them at once would bury a real page."""
        if area is None:
            self._layers.remove("unsure")
            return
        self._show("unsure", _outlined(area), "Unsure place", {EDGE: UNSURE_COLOUR})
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

    def _is_behind(self, role: str, *sources: object) -> bool:
        earlier, self._shown[role] = self._shown.get(role), sources
        same = earlier is not None and all(old is new for old, new in zip(earlier, sources, strict=True))
        return self._layers.get(role) is None or not same

    def _show(self, role: str, data: np.ndarray, name: str, colours: dict[int, str]) -> None:
        earlier, self._known[role] = self._known.get(role), data
        if (layer := self._layers.get(role)) is not None:
            data = np.where(layer.data != earlier, layer.data, data)  # A job may answer in the middle of a stroke.
            if not np.array_equal(layer.data, data):  # Drawing it again would take time from finding the mold.
                layer.data = data
            return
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

    def _announce(self, event: Any) -> None:
        self.brush_changed.emit()

    def _take_stroke(self, role: str) -> bool:
        """Tell whether there was one. Any of napari's tools may have made it. Each paints one label at a time."""
        if (layer := self._layers.get(role)) is None or not (where := layer.data != self._known[role]).any():
            return False
        marking, label = self._marking, int(layer.data[where].max())
        self._known[role] = layer.data.copy()
        del self._shown[role]
        if role == "mask":
            marking.correct(where, ADDED if label else ERASED)
        else:
            self.put(where, label)
        self.show_marks() if role == "marks" else self.show_mask()  # Also wipes a stroke that meant nothing.
        return True

    def _marks_image(self) -> np.ndarray:
        corrections = self._marking.corrections
        marks = np.where(corrections, corrections + CORRECTED, self._marking.scribbles)
        return marks + self._marking.protected * np.uint8(PROTECTED)  # Which bears no other mark.

    def _mask_colours(self) -> dict[int, str]:
        colours: dict[int, str] = {}
        for pair, colour in enumerate((MASK_COLOUR, *COLOURS, *COLOURS)):
            tinted = self._filled and pair <= len(COLOURS)
            colours |= {2 * pair + EDGE: colour, 2 * pair + INSIDE: colour + ("40" if tinted else "00")}
        return colours


def _by_kind(mask: np.ndarray, kinds: Kinds) -> np.ndarray:
    picture = _outlined(mask)
    if kinds.numbers:
        offsets = np.zeros(256, np.uint8)
        for number, colour in kinds.colours.items():
            offsets[number] = 2 * (1 + COLOURS.index(colour) + len(COLOURS) * (number in kinds.unticked))
        picture += cv2.LUT(kinds.labels, offsets) * mask
    return picture


def _outlined(mask: np.ndarray) -> np.ndarray:
    """With its edge as a label of its own, since napari's contours are too slow for a large scan."""
    return mask * np.uint8(EDGE) - spots.grow(mask, -1) * np.uint8(EDGE - INSIDE)
