"""A map of colour difference on the canvas, with its key."""

from itertools import product
from typing import Any

import numpy as np
from napari.utils import Colormap
from qtpy.QtCore import QRect, Qt
from qtpy.QtGui import QColor, QLinearGradient, QPainter
from qtpy.QtWidgets import QWidget

from ....evaluation.maps import RAMP, UNMATCHED, Map
from ...canvas.layers import label_colours
from ...jobs.names import Job
from ...session import Session
from ...widgets.controls import Text, column, tip

CHEQUER = {1: UNMATCHED, 2: "black"}
"""To the colour-blind, a plain orange would pass for paint."""
COLORMAP = Colormap(list(RAMP), name="colour difference")
BAR = 12


class Legend(QWidget):
    """A bar from `low` to `top`, and under it the key to the unmatched pixels if there are any."""

    def __init__(self) -> None:
        super().__init__()
        tip(self, "Colour difference (CIEDE2000). About 1 is just visible side by side; 5 is plain at a glance.")
        self.set_scale(0, 10, unmatched=False)

    def set_scale(self, low: float, top: float, *, unmatched: bool) -> None:
        self.low, self.top, self.unmatched = low, top, unmatched
        self.setFixedHeight(BAR + (self.fontMetrics().height() + 4) * (1 + unmatched))
        self.update()

    def paintEvent(self, event: Any) -> None:
        painter, width, line = QPainter(self), self.width(), self.fontMetrics().height() + 4
        gradient = QLinearGradient(0, 0, width, 0)
        for index, colour in enumerate(RAMP):
            gradient.setColorAt(index / (len(RAMP) - 1), QColor(colour))
        painter.fillRect(0, 0, width, BAR, gradient)
        align = Qt.AlignmentFlag
        ticks = {
            f"{self.low:.3g} ΔE (1 is just visible)": align.AlignLeft,
            f"{(self.low + self.top) / 2:.3g}": align.AlignHCenter,
        }
        for text, where in (ticks | {f"{self.top:.3g} or more": align.AlignRight}).items():
            painter.drawText(QRect(0, BAR, width, line), where | align.AlignVCenter, text)
        if self.unmatched:
            top, side = BAR + line + (line - BAR) // 2, BAR // 3
            for down, across in product(range(3), repeat=2):
                colour = "black" if (down + across) % 2 else UNMATCHED
                painter.fillRect(across * side, top + down * side, side, side, QColor(colour))
            painter.drawText(QRect(BAR + 6, BAR + line, width, line), align.AlignVCenter, "Paint was guessed")
        painter.end()


class MapView:
    """One map at a time on the canvas, with its key and its sentence in `widget`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.legend, self.sentence = Legend(), Text()
        self.widget = column(self.legend, self.sentence)
        self.widget.setVisible(False)

    def show(self, found: Map) -> None:
        layers = self._session.layers
        layers.remove("map", "unmatched")
        layers.show("map", found.values, name=found.name, rgb=False, colormap=COLORMAP, contrast_limits=(0, found.top))
        layers.get("map").events.contrast_limits.connect(self._rescale)
        if found.unmatched is not None:
            look = {"name": "Paint was guessed", "colormap": label_colours(CHEQUER), "opacity": 1}
            squares = found.unmatched.astype(np.uint8)
            squares[::2, 1::2] *= 2
            squares[1::2, ::2] *= 2
            layers.show("unmatched", squares, "labels", **look).editable = False
        self.legend.set_scale(0, found.top, unmatched=found.unmatched is not None)
        self.sentence.setText(found.sentence)
        self.widget.setVisible(True)

    def clear(self) -> None:
        self._session.jobs.cancel(Job.MAPPING)
        self._session.layers.remove("map", "unmatched")
        self.widget.setVisible(False)

    def _rescale(self) -> None:
        if (layer := self._session.layers.get("map")) is not None:
            self.legend.set_scale(*layer.contrast_limits, unmatched=self.legend.unmatched)
