"""What the pictures on the canvas are. These are napari's own overlays, so that its screenshots carry them too."""

from functools import partial
from textwrap import wrap

from napari import Viewer
from napari.components.overlays import TextOverlay
from qtpy.QtOpenGLWidgets import QOpenGLWidget

from ...cube import Cube
from ...formats.envi.reading import RESTORED as RESTORATION_FIELD
from ..jobs.gui_queue import GuiQueue
from .workarounds import assign

MEASURED, RESTORED, TRUTH = "Measured", "Restored (a prediction)", "Clean truth (synthetic)"
EARLIER = "An earlier restoration (a prediction)"
LATER, CHANGES = "Later, aligned and relit", "Changes between the dates"


def name_of(scan: Cube) -> str:
    """What an open scan may be called. An exported restoration can be opened as one."""
    return EARLIER if scan.source and RESTORATION_FIELD in scan.source.header else MEASURED


class Captions:
    def __init__(self, viewer: Viewer, canvas: QOpenGLWidget, queue: GuiQueue) -> None:
        self._canvas, self._queue = canvas, queue
        self._rehearsed = "moldrestore_left" in viewer.canvas.overlays  # By an earlier dock of this window.
        self.left, self.right = _overlay(viewer, "left"), _overlay(viewer, "right")

    def show(self, left: str, right: str) -> None:
        for overlay, text in ((self.left, left), (self.right, right)):
            assign(overlay, text=text, visible=bool(text))

    def rehearse(self) -> None:
        """napari draws each letter when it is first shown, which would stall the window at the first restoration."""
        if self._rehearsed:
            return
        for overlay, text in ((self.left, MEASURED), (self.right, RESTORED)):
            for letters in ("", text[0], *wrap(text, 8)):
                self._queue.later(partial(self._draw_unseen, overlay, letters))

    def _draw_unseen(self, overlay: TextOverlay, letters: str) -> None:
        if not overlay.visible:
            assign(overlay, text=letters, visible=True)
            self._canvas.grabFramebuffer()
            assign(overlay, text="", visible=False)


def _overlay(viewer: Viewer, side: str) -> TextOverlay:
    name, overlays = f"moldrestore_{side}", viewer.canvas.overlays
    if name not in overlays:
        overlays[name] = TextOverlay(position=f"top_{side}", font_size=9, color="white", box=True, box_color="#202020")
    return overlays[name]
