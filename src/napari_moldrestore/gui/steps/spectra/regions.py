"""The pinned points and drawn regions of the Spectra step: their list in the dock, and their marks on the painting."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from qtpy.QtCore import QSignalBlocker, Qt, QTimer
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QHeaderView, QTableWidget, QTableWidgetItem

from ....errors import MoldRestoreError
from ....spectra.regions import REGION_COLOURS, Region
from ...canvas.viewport import follow_drag, view_events, visible_part
from ...canvas.workarounds import assign
from ...session import Session
from ...widgets.controls import swatch, tip
from .overlay import draw_marks

ROLE = "regions"
SWATCH, NAME, PIXELS, REMOVE = range(4)
ROW_HEIGHT, MOST_ROWS = 22, 3
SETTLED_MS = 120
"""The marks are drawn for the part in view, and again once a pan or a zoom has paused for this long."""


class RegionList(QTableWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(0, 4)
        self._session = session
        tip(self, "Click a colour to change it, double-click a name to rename it, and click ✕ to remove the line.")
        columns, rows = self.horizontalHeader(), self.verticalHeader()
        assert columns is not None and rows is not None
        columns.hide()
        rows.hide()
        rows.setDefaultSectionSize(ROW_HEIGHT)
        columns.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        columns.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.setShowGrid(False)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.cellClicked.connect(self._click)
        self.itemChanged.connect(self._rename)
        self._settled = QTimer(self, interval=SETTLED_MS, singleShot=True)
        self._settled.timeout.connect(self._mark_again)
        for events in view_events(session.viewer):
            events.connect(self._view_changed)

    @property
    def regions(self) -> tuple[Region, ...]:
        return self._session.work.regions if self._session.work else ()

    def add(self, outline: Sequence[tuple[float, float]], radius: int = 0) -> None:
        """Add a point or an outline, with the first free name and the least used colour."""
        word = "Point" if len(outline) == 1 else "Region"
        names, colours = [region.name for region in self.regions], [region.colour for region in self.regions]
        name = next(name for number in count(1) if (name := f"{word} {number}") not in names)
        self._replace(len(names), Region(name, min(REGION_COLOURS, key=colours.count), tuple(outline), radius))

    def lasso(self, event: Any) -> Iterator[None]:
        """A napari mouse generator that adds the outline which the user drags."""
        assert self._session.work is not None
        size, outline = self._session.work.cube.size, [event.position[-2:]]

        def extend() -> None:
            outline.append(event.position[-2:])
            self.mark(Region("", "#ffffff", tuple(outline)))

        yield from follow_drag(self._session.viewer, event, extend)
        self.mark()
        with self._session.reporting():
            corners = np.round(np.clip(outline, 0, np.subtract(size, 1)), 1)
            if len(corners) < 3 or np.ptp(corners, axis=0).min() < 1:
                raise MoldRestoreError("To draw a region, hold the button down and go around it on the painting.")
            self._session.say("")
            self.add(corners.tolist())

    def fill(self, areas: Sequence[int] = ()) -> None:
        """List the regions, with their pixel counts once these are known."""
        with QSignalBlocker(self):
            self.setRowCount(len(self.regions))
            for at, region in enumerate(self.regions):
                for place, text in enumerate(("", region.name, f"{areas[at]:,} px" if areas else "", "✕")):
                    item = self.item(at, place)
                    if item is None:  # Cells are reused, since one may be in the middle of its renaming.
                        self.setItem(at, place, item := QTableWidgetItem())
                    item.setText(text)
                    if place != NAME:
                        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
                    if place == SWATCH:
                        item.setIcon(swatch(region.colour))
        self.setFixedHeight(min(len(self.regions), MOST_ROWS) * self.rowHeight(0) + 4)
        self.setVisible(bool(self.regions))

    def mark(self, *unfinished: Region) -> None:
        """Show the regions on the painting."""
        layers, regions = self._session.layers, (*self.regions, *unfinished)
        if not regions or self._session.work is None:
            layers.remove(ROLE)
            return
        viewer = self._session.viewer
        part = visible_part(viewer, self._session.work.cube.size)
        overlay, scale = draw_marks(regions, part, viewer.scene.camera.zoom)
        placed: dict[str, Any] = {"scale": [scale] * 2, "translate": [span.start + (scale - 1) / 2 for span in part]}
        layer = layers.show(ROLE, overlay, name="Points and regions", rgb=True, interpolation2d="linear", **placed)
        assign(layer, **placed)

    def _view_changed(self, event: Any) -> None:
        if event.type in ("center", "zoom", "size", "order") and self._session.layers.get(ROLE) is not None:
            self._settled.start()

    def _mark_again(self) -> None:
        if self._session.layers.get(ROLE) is not None:
            self.mark()

    def _click(self, at: int, place: int) -> None:
        if place == REMOVE:
            self._replace(at)
        elif place == SWATCH and (colour := QColorDialog.getColor(QColor(self.regions[at].colour), self)).isValid():
            self._replace(at, replace(self.regions[at], colour=colour.name()))

    def _rename(self, item: QTableWidgetItem) -> None:
        region = self.regions[item.row()]
        self._replace(item.row(), replace(region, name=item.text().strip() or region.name))

    def _replace(self, at: int, *new: Region) -> None:
        assert self._session.work is not None
        self._session.work.regions = (*self.regions[:at], *new, *self.regions[at + 1 :])
