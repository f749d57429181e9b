"""The restored picture over the measured one: whole, behind a curtain, or beside it. It always carries its label.

A later capture of the object can take the restored picture's place.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
from napari import Viewer
from psygnal import Signal
from qtpy.QtCore import QTimer
from qtpy.QtOpenGLWidgets import QOpenGLWidget

from ...colour import TRUE_COLOUR
from ...project.work import Work
from ...restoration.result import Restoration
from ...tiling import touched
from ..jobs.runner import Runner
from .captions import MEASURED, RESTORED, TRUTH, Captions, name_of
from .curtain import Curtain
from .drawing import Painter, Picture
from .layers import Layers
from .pictures import TONES, Pictures
from .side_by_side import SideBySide
from .workarounds import assign, slide

Layout = Literal["measured", "restored", "curtain", "side by side"]

FLICKER_MS = 400
"""Slow enough to be safe for people who are sensitive to flashes."""
NAMES = {"restored": RESTORED, "truth": TRUTH, "later": "Later"}
SHARED = ("contrast_limits", "gamma", "colormap")
"""What napari lets the user change about a picture. It is copied, so that before and after are always shown alike."""


class StandIn(NamedTuple):
    """A picture of a later date, which goes with true colour only."""

    pixels: np.ndarray
    caption: str


class Comparison:
    changed = Signal()

    def __init__(self, viewer: Viewer, canvas: QOpenGLWidget, layers: Layers, jobs: Runner, pictures: Pictures) -> None:
        self._viewer, self._layers, self._pictures = viewer, layers, pictures
        self._work: Work | None = None
        self.layout: Layout = "measured"
        self.against_truth = False
        self.later: StandIn | None = None
        self.curtain = Curtain(viewer, canvas, self._arrange)
        self._painters = {role: Painter(role, jobs, self._arrange) for role in NAMES}
        self._asked: dict[str, tuple[Any, Any]] = {}
        self._drawn_result: Restoration | None = None
        self._beside = SideBySide(viewer, jobs.gui_queue, self._leave_side_by_side)
        self._flicker = QTimer(interval=FLICKER_MS)
        self._flicker.timeout.connect(self._flip)
        self._flipped = False
        self.captions = Captions(viewer, canvas, jobs.gui_queue)
        pictures.changed.connect(self.update)
        layers.deleted.connect(self._deleted)

    @property
    def shown(self) -> bool:
        restored = self._work is not None and self._work.restoration is not None
        return self.layout != "measured" and restored and self.later is None

    @property
    def paired(self) -> bool:
        """Whether any second picture is on the canvas."""
        return self.shown or self.later is not None

    def open(self, work: Work | None) -> None:
        self._work, self._drawn_result, self.against_truth = work, None, False
        self._asked.clear()
        for painter in self._painters.values():
            painter.clear()
        self.flicker(False)
        self.show("restored" if work and work.restoration else "measured")

    def show(self, layout: Layout, *, against_truth: bool = False, later: StandIn | None = None) -> None:
        self.layout, self.against_truth, self.later = layout, against_truth, later
        work = self._work
        self._painters["later"].picture = Picture(work.cube, TRUE_COLOUR, later.pixels) if work and later else None
        self.update()
        self.changed.emit()

    def flicker(self, on: bool) -> None:
        """Swap the two whole pictures back and forth, starting with the one that is not restored."""
        self._flipped = on
        self._flicker.start() if on else self._flicker.stop()
        self._arrange()

    def update(self) -> None:
        """Catch up with the work and the view. Only pictures that are shown are drawn."""
        work, look = self._work, self._pictures.look
        if self.later is not None and look != TRUE_COLOUR:  # The two dates would not be shown alike.
            return self.show("measured")
        if work and work.restoration and self.shown:
            if self._is_new("restored", work.restoration):
                self._paint_restored(work.restoration)
            if work.truth and self.against_truth and self._is_new("truth", work.truth):
                self._painters["truth"].paint(work.truth.clean, look)
        self._arrange()

    def _is_new(self, role: str, subject: object) -> bool:
        earlier, self._asked[role] = self._asked.get(role), (subject, self._pictures.look)
        return earlier is None or earlier[0] is not subject or earlier[1] != self._pictures.look

    def _paint_restored(self, result: Restoration) -> None:
        """Draw as little as possible: only what differs from the last result, or else from the scan."""
        painter, earlier = self._painters["restored"], self._drawn_result
        self._drawn_result = result
        reach = (result.filler and result.filler.reach) or 0
        if earlier and earlier.before is result.before and (last := self._picture(painter, earlier.after)):
            follows = reach and result.filler is earlier.filler
            changed = touched(result.mask != earlier.mask, reach) if follows else touched(result.mask | earlier.mask)
            if result.retouches or earlier.retouches:
                by_hand = np.zeros(result.mask.shape, bool)
                for each in (*result.retouches, *earlier.retouches):
                    by_hand[each.window] = True
                changed = changed if (result.automatic or result) is not (earlier.automatic or earlier) else []
                changed += touched(by_hand)
            painter.retouch(last, result.after, changed)
        elif (measured := self._picture(self._pictures.painter, result.before)) and not measured.unfinished:
            painter.retouch(measured, result.after, touched(result.mask))
        else:
            painter.paint(result.after, self._pictures.look)

    def _picture(self, painter: Painter, cube: object) -> Picture | None:
        """The painter's picture, if it is of this cube in the present look."""
        picture = painter.picture
        return picture if picture and picture.cube is cube and picture.look == self._pictures.look else None

    def _flip(self) -> None:
        self._flipped = not self._flipped
        self._arrange()

    def _arrange(self) -> None:
        work = self._work
        layout = self.layout if self.paired else "measured"
        upper = "restored" if self.later is None else "later"
        if self.paired and self._flicker.isActive():
            layout = "measured" if self._flipped else "restored"
        truth = self._place("truth", self.against_truth, layout != "restored")
        if work and layout == "curtain":
            self.curtain.hang(work.cube.size)
        elif self.layout != "curtain" or not self.paired:
            self.curtain.take_down()
        self.curtain.setVisible(layout == "curtain")
        first = self.curtain.column if layout == "curtain" else 0
        later = self._place("later", upper == "later", layout != "measured", first)
        restored = self._place("restored", bool(work and work.restoration), layout != "measured" and not later, first)
        if (measured := self._layers.get(self._pictures.role)) is not None:
            assign(measured, visible=not truth)
        pair = [self._layers.get(role) for role in ("truth" if truth else self._pictures.role, upper)]
        self._beside.show(pair if layout == "side by side" and None not in pair else [])
        scan = name_of(work.cube) if work else MEASURED
        scan = f"Earlier: {scan.lower()}" if upper == "later" else scan
        named = layout in ("curtain", "side by side") or self._flipped or (scan != MEASURED and not (restored or later))
        left = TRUTH if truth else scan if named else ""
        self.captions.show(
            "" if layout == "curtain" and self.curtain.under_caption else left,
            RESTORED + (", out of date" if work and work.stale else "")
            if restored
            else self.later.caption
            if self.later and later
            else "",
        )

    def _place(self, role: str, wanted: bool, visible: bool, first_column: int = 0) -> bool:
        """Show a picture from this column on, and tell whether it can be seen."""
        picture, layer = self._painters[role].picture, self._layers.get(role)
        if picture is None or not wanted or isinstance(picture.look, int) != self._pictures.one_band:
            self._layers.remove(role)
            return False
        if layer is None and not visible:
            return False
        pixels = picture.pixels[:, first_column:]
        if layer is None or layer.data.base is not pixels.base:
            tone = TONES[self._pictures.role]
            layer = self._layers.show(role, pixels, name=NAMES[role], translate=(0, first_column), **tone)
            layer.events.visible.connect(self._eye_clicked)
        self._share_tone(layer)
        assign(layer, visible=visible)
        if layer.translate[1] != first_column or layer.data.shape != pixels.shape:
            slide(self._viewer, layer, first_column, pixels)
        return visible

    def _share_tone(self, layer: Any) -> None:
        if (measured := self._layers.get(self._pictures.role)) is not None:
            assign(layer, **{name: getattr(measured, name) for name in SHARED})
            for each in (measured, layer):
                for name in SHARED:
                    getattr(each.events, name).connect(self._copy_tone)

    def _copy_tone(self, event: Any) -> None:
        for role in (self._pictures.role, *NAMES):
            if (layer := self._layers.get(role)) is not None and layer.rgb == event.source.rgb:
                assign(layer, **{event.type: getattr(event.source, event.type)})

    def _eye_clicked(self, event: Any) -> None:
        """The eye in napari's layer list is one more way to switch, so the label follows it."""
        layer = event.source
        if self._flicker.isActive():
            return
        if layer is self._layers.get("restored") and layer.visible != self.shown:
            self.show("restored" if layer.visible else "measured")
        elif layer is self._layers.get("later") and not layer.visible:
            self.show("measured")
        elif layer is self._layers.get("truth") and not layer.visible and self.layout != "restored":
            self.show(self.layout)

    def _deleted(self, role: str) -> None:
        if role in NAMES:
            self.show("measured")
        elif role == self._pictures.role and self.layout == "side by side":
            self._leave_side_by_side()

    def _leave_side_by_side(self) -> None:
        self.show("restored", against_truth=self.against_truth, later=self.later)
