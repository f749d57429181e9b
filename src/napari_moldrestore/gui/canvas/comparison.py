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
from ...cube import Cube
from ...project.work import Work
from ...restoration.result import Restoration
from ...tiling import Window, touched
from ..jobs.runner import Runner
from .captions import MEASURED, RESTORED, TRUTH, Captions, name_of
from .curtain import Curtain
from .drawing import Painter, Picture
from .layers import Layers
from .pictures import TONES, Pictures
from .side_by_side import SideBySide
from .viewport import is_large, visible_part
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
        self._painters = {role: Painter(role, viewer, jobs, self._arrange) for role in NAMES}
        self._asked: dict[str, tuple[Any, Any]] = {}
        self._drawn_result: Restoration | None = None
        self.previewing = False
        """Whether the picture is of a restoration under way, of which only the finished parts have been drawn."""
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
        self.previewing = False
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

    def preview(self, after: Cube, finished: list[Window]) -> None:
        """Show more windows of a restoration that is under way, over the last result or else over the scan."""
        painter = self._painters["restored"]
        if not self.previewing:
            last = self._picture(painter, self._drawn_result.after) if self._drawn_result else None
            if not (under := last or self._picture(self._pictures.painter, self._pictures.cube)):
                return
            painter.retouch(under, after, finished)
            self.previewing = True
            self.changed.emit()
        else:
            painter.add(after, finished)

    def end_preview(self) -> None:
        """Its result has come, or never will."""
        if self.previewing:
            painter, self.previewing = self._painters["restored"], False
            result, picture = self._work and self._work.restoration, painter.picture
            arrived = result and result is not self._drawn_result and picture and picture.look == self._pictures.look
            self._drawn_result = None
            self._asked.pop("restored", None)
            if result and arrived:
                self._drawn_result, self._asked["restored"] = result, (result, self._pictures.look)
                painter.add(result.after, touched(result.mask))
            elif not self.shown:
                painter.clear()
            self.update()
            self.changed.emit()

    def update(self) -> None:
        """Catch up with the work and the view. Only pictures that are shown are drawn."""
        work, look = self._work, self._pictures.look
        if self.later is not None and look != TRUE_COLOUR:  # The two dates would not be shown alike.
            return self.show("measured")
        if work and work.restoration and self.shown:
            if not self.previewing and self._is_new("restored", work.restoration):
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
        arriving = self.previewing and self.later is None
        layout = "restored" if arriving and layout == "measured" else layout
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
        wanted = bool(work and work.restoration) or arriving
        restored = self._place("restored", wanted, layout != "measured" and not later, first)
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
            RESTORED + (", in part" if arriving else ", out of date" if work and work.stale else "")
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
        (down, across), step = self._shown_part(picture.pixels.shape[:2], first_column)
        pixels, corner = (
            picture.pixels[down, across][::step, ::step],
            (down.start + step / 2 - 0.5, across.start + step / 2 - 0.5),
        )
        if layer is None:
            tone = TONES[self._pictures.role]
            layer = self._layers.show(role, pixels, name=NAMES[role], translate=corner, scale=(step, step), **tone)
            layer.events.visible.connect(self._eye_clicked)
        self._share_tone(layer)
        assign(layer, visible=visible)
        if (*layer.translate, *layer.scale, *layer.data.shape) != (*corner, step, step, *pixels.shape):
            slide(self._viewer, layer, corner, step, pixels)
        elif layer.data.base is not pixels.base:
            layer.data = pixels
        return visible

    def _shown_part(self, size: tuple[int, int], first_column: int) -> tuple[Window, int]:
        """A window and a step. Each move of the curtain sends the picture anew, so a large one is cut to the view."""
        if not (first_column and is_large(size)):
            return (slice(0, None), slice(first_column, None)), 1
        down, across = visible_part(self._viewer, size)
        step = max(1, int(1 / (self._viewer.scene.camera.zoom * self.curtain.devicePixelRatio())))
        return (down, slice(first_column, max(across.stop, first_column + 1))), step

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
        if layer is self._layers.get("restored") and layer.visible != self.shown and not self.previewing:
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
