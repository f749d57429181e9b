"""The drawing part of a `Plot`. Importing it imports pyqtgraph, which is slow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import QSize, Qt, Signal

from ...spectra.curves import Curve, bar_places


class PlotView(pg.PlotWidget):
    picked = Signal(float)
    split_moved = Signal(float)

    def __init__(self, x_label: str) -> None:
        super().__init__(enableMenu=False)
        self.x_label = x_label
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotItem.layout.setContentsMargins(0, 6, 14, 4)
        self.setXRange(400, 1000)  # Until there are curves.
        self.disableAutoRange()
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)
            self.getAxis(side).setStyle(maxTickLevel=0, tickLength=4, hideOverlappingLabels=False)
        self.getAxis("bottom").setTickDensity(1.5)
        self.split = pg.InfiniteLine(
            movable=True, label="clear above {value:.0f}", labelOpts={"position": 0.2, "anchors": [(0, 0.5), (0, 0.5)]}
        )
        self.split.setCursor(Qt.CursorShape.SizeHorCursor)
        self.split.addMarker("<|>", 0.95, 11)
        self.split.sigPositionChangeFinished.connect(lambda line: self.split_moved.emit(line.value()))
        self.band = pg.InfiniteLine()
        self.live = [pg.PlotCurveItem(antialias=True, connect="finite") for _ in range(2)]
        for item in (self.split, self.band, *self.live):
            item.setZValue(2)
            self.addItem(item)
        self._drawn: list[Any] = []
        self._bounds: np.ndarray | None = None
        self._bars: Curve | None = None
        """One of the curves, while they are a photograph's. The horizontal axis then counts its channels."""
        self.scene().sigMouseClicked.connect(self._click)

    def dress(self, background: str, text: str) -> None:
        self.setBackground(background)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(text)
            self.getAxis(side).setTextPen(text)
        self.getAxis("bottom").setLabel(self.x_label, color=text)
        self.split.setPen(text, width=1, style=Qt.PenStyle.DashLine)
        self.split.setHoverPen(text, width=5)  # Also how near the mouse must come to take hold of it.
        self.split.label.setColor(text)
        self.band.setPen(pg.mkColor(text + "70"), width=3)

    def draw(self, curves: Sequence[Curve]) -> None:
        for item in self._drawn:
            self.removeItem(item)
        self._name_axis(curves)
        if self._bars:
            places = zip(curves, bar_places(curves), strict=True)
            self._drawn = [item for curve, place in places for item in _bar_items(curve, *place)]
        else:
            self._drawn = [item for curve in curves for item in _items(curve)]
        for item in self._drawn:
            self.addItem(item)
        self._bounds = None
        self._take_in(curves)

    def draw_live(self, curves: Sequence[Curve], colour: str) -> None:
        for at, item in enumerate(self.live):
            item.setVisible(at < len(curves))
        for item, curve in zip(self.live, curves, strict=False):
            across, values, connect = curve.nm, curve.values, "finite"
            if curve.channels:  # A level line over each channel's bars.
                known = np.flatnonzero(np.isfinite(values))
                across, values, connect = np.add.outer(known, [-0.45, 0.45]).ravel(), values[known].repeat(2), "pairs"
            item.setData(across, values, pen=_pen(colour, curve.dashed, 1), connect=connect)
        if curves and not self._drawn:
            self._name_axis(curves)
        self._take_in(curves)

    def place(self, line: Any, nm: float | None) -> None:
        line.setVisible(nm is not None and not self._bars)
        if nm is not None and not line.moving:
            line.setValue(nm)

    def _name_axis(self, curves: Sequence[Curve]) -> None:
        self._bars = curves[0] if curves and curves[0].channels else None
        self.getAxis("bottom").setTicks([list(enumerate(self._bars.channels))] if self._bars else None)
        self.getAxis("bottom").showLabel(not self._bars)

    def _take_in(self, curves: Sequence[Curve]) -> None:
        """Widen the view to these curves. It does not narrow for a live one, or the axis would jump with the mouse."""
        corners = [] if self._bounds is None else [self._bounds]
        for curve in curves:
            spread = 0 if curve.spread is None or curve.dashed else curve.spread
            across = np.arange(len(curve.nm)) if curve.channels else curve.nm
            corners += [np.column_stack([across, curve.values + side * spread]) for side in (-1, 1)]
            corners += [np.array([[-0.5, 0], [len(across) - 0.5, 0]])] * bool(curve.channels)
        points = np.vstack([np.empty((0, 2)), *corners])
        points = points[np.isfinite(points).all(axis=1)]
        if len(points):
            bounds = np.array([points.min(axis=0), points.max(axis=0)])
            if not np.array_equal(bounds, self._bounds):  # type: ignore[arg-type]
                self._bounds = bounds
                self.setXRange(*bounds[:, 0], padding=0.01)
                self.setYRange(*bounds[:, 1], padding=0.05)

    def _click(self, event: Any) -> None:
        box = self.getViewBox()
        if event.button() == Qt.MouseButton.LeftButton and box.sceneBoundingRect().contains(event.scenePos()):
            at = box.mapSceneToView(event.scenePos()).x()
            self.picked.emit(self._bars.nm.take(round(at), mode="clip") if self._bars else at)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()  # Its own would fill the dock.

    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # The wheel scrolls the dock.


def _items(curve: Curve) -> list[Any]:
    known = np.isfinite(curve.values)
    items = []
    if curve.spread is not None and not curve.dashed:
        shade = pg.mkBrush(curve.colour + "30")
        for run in np.ma.clump_unmasked(np.ma.masked_invalid(curve.values)) if known.any() else ():
            edges = (pg.PlotCurveItem(curve.nm[run], (curve.values + side * curve.spread)[run]) for side in (-1, 1))
            items.append(pg.FillBetweenItem(*edges, brush=shade))
    pen = _pen(curve.colour, curve.dashed, 1.8)
    items.append(pg.PlotCurveItem(curve.nm, curve.values, pen=pen, connect="finite", antialias=True))
    if curve.is_sparse:
        items.append(pg.ScatterPlotItem(curve.nm[known], curve.values[known], size=5, pen=None, brush=curve.colour))
    if curve.valley is not None:
        at = [curve.valley]
        items.append(pg.ScatterPlotItem(curve.nm[at], curve.values[at], symbol="t1", size=11, brush=curve.colour))
    return items


def _bar_items(curve: Curve, places: np.ndarray, width: float) -> list[Any]:
    known = np.isfinite(curve.values)
    if not known.any():
        return []
    at, heights = places[known], curve.values[known]
    pen, brush = _pen(curve.colour, curve.dashed, 1.5), pg.mkBrush(curve.colour + ("20" if curve.dashed else "b0"))
    items = [pg.BarGraphItem(x=at, height=heights, width=0.85 * width, pen=pen, brush=brush)]
    if curve.spread is not None and not curve.dashed:
        items.append(pg.ErrorBarItem(x=at, y=heights, height=2 * curve.spread[known], pen=pen))
    return items


def _pen(colour: str, dashed: bool, width: float) -> Any:
    return pg.mkPen(colour, width=width, dash=[3, 2.5] if dashed else None)
