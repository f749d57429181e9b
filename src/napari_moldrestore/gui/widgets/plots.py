"""Small plots in the viewer's theme, with a legend that wraps, which can move to a large window of their own."""

import html
from collections.abc import Sequence
from importlib import import_module
from typing import Any, cast

import numpy as np
from napari import Viewer
from napari.utils.theme import get_theme
from qtpy.QtCore import Qt, QTimer, Signal
from qtpy.QtWidgets import QDialog, QLabel, QSizePolicy, QVBoxLayout, QWidget

from ...spectra.curves import Curve
from ..jobs.names import Job
from ..jobs.runner import Runner
from .controls import Button, Text, column, row, tip

HEIGHT = 154
"""In a small window. A taller one gives a plot a third of what it has to spare."""
SMALL_WINDOW = 768
NAME_WIDTH = 150
LOSS_COLOURS = ("#0072b2", "#e69f00")
LOSS_REDRAW_MS = 150


class Plot(QWidget):
    """Cheap to make: pyqtgraph loads in the background when the plot is first seen. Till then `view` is None."""

    picked = Signal(float)
    """The user clicked at this place on the horizontal axis."""
    split_moved = Signal(float)

    def __init__(self, viewer: Viewer, jobs: Runner, *, x_label: str, y_label: str) -> None:
        super().__init__()
        self._viewer, self._jobs, self._x_label = viewer, jobs, x_label
        self.curves: Sequence[Curve] = ()
        self.live: Sequence[Curve] = ()
        self.split_nm: float | None = None
        self.band_nm: float | None = None
        self.view: Any = None
        self.popped: QDialog | None = None
        self.y_label = Text(y_label, "muted")
        self.enlarge = Button("Enlarge", "Show this plot in a large window of its own", self._pop)
        self.enlarge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.enlarge.setAutoDefault(False)
        self.legend = QLabel()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.legend.setWordWrap(True)
        self.legend.setMinimumWidth(1)
        self.legend.setProperty("tone", "muted")
        self._frame = QWidget()
        self._framed = QVBoxLayout(self._frame)
        self._framed.setContentsMargins(0, 0, 0, 0)
        self._frame.setMinimumHeight(HEIGHT)
        self._content = column(row(self.y_label, self.enlarge), self._frame, self.legend)
        stack = cast(QVBoxLayout, self._content.layout())
        stack.setSpacing(2)
        stack.setStretch(1, 1)
        self._away = Button("Bring the plot back", "Close the plot's own window", self._pop)
        layout = self._layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._content)
        layout.addWidget(self._away)
        self._away.hide()
        viewer.events.theme.connect(self._redraw)

    def show_curves(self, curves: Sequence[Curve]) -> None:
        self.curves = curves
        self.legend.setText(" &nbsp; ".join(map(self._entry, curves)))
        if self.view is not None:
            self.view.draw(curves)
            self.show_live(self.live)

    def show_live(self, curves: Sequence[Curve]) -> None:
        """One or two thin curves in the text's colour, which are quick to replace and have no legend."""
        self.live = curves
        if self.view is not None:
            self.view.draw_live(curves, self._text_colour)

    def show_lines(self, split_nm: float | None, band_nm: float | None) -> None:
        """A line that the user can drag, and a faint one at the band on show."""
        self.split_nm, self.band_nm = split_nm, band_nm
        if self.view is not None:
            self.view.place(self.view.split, split_nm)
            self.view.place(self.view.band, band_nm)

    def showEvent(self, event: Any) -> None:
        self._frame.setMinimumHeight(HEIGHT + max(0, self.window().height() - SMALL_WINDOW) // 3)
        if self.view is None:
            self._jobs.run(
                Job.LOADING_PLOT,
                lambda progress: import_module(".plot_view", __package__),
                self._build,
                about=str(id(self)),
                quiet=True,
                lasting=True,
            )

    def _build(self, module: Any) -> None:
        self.view = module.PlotView(self._x_label)
        self.view.picked.connect(self.picked)
        self.view.split_moved.connect(self.split_moved)
        self._framed.addWidget(self.view)
        self._redraw()

    def _redraw(self, event: Any = None) -> None:
        if self.view is not None:
            theme = get_theme(self._viewer.theme)
            self._text_colour = theme.text.as_hex(format="long")
            self.view.dress(theme.background.as_hex(format="long"), self._text_colour)
            self.show_curves(self.curves)
            self.show_lines(self.split_nm, self.band_nm)

    def _entry(self, curve: Curve) -> str:
        room = max(NAME_WIDTH, self.width() // 3)
        name = self.legend.fontMetrics().elidedText(curve.name, Qt.TextElideMode.ElideMiddle, room)
        words = html.escape(f"{name} ({curve.caption})" if curve.caption else name).replace(" ", "&nbsp;")
        return f'<b style="color: {curve.colour}">{"╸╸╸" if curve.dashed else "━━"}</b>&#8288;&nbsp;{words}'

    def _pop(self) -> None:
        if self.popped is not None:
            self.popped.close()
            return
        self.popped = QDialog(self)
        self.popped.setWindowTitle("Mold restoration")
        QVBoxLayout(self.popped).addWidget(self._content)
        self.popped.finished.connect(self._return)
        self.popped.resize(900, 560)
        self.enlarge.hide()
        self._away.show()
        self.popped.show()

    def _return(self) -> None:
        assert self.popped is not None
        self._layout.addWidget(self._content)
        self.enlarge.show()
        self._away.hide()
        self.popped.deleteLater()
        self.popped = None


class LossPlot(QWidget):
    """A network's loss curves, hidden until the first loss arrives. Give `add` to the runner as `on_loss`."""

    def __init__(self, viewer: Viewer, jobs: Runner) -> None:
        super().__init__()
        self.points: dict[str, list[tuple[int, float]]] = {}
        self.plot = Plot(viewer, jobs, x_label="Training step", y_label="Loss (log₁₀)")
        tip(self, "The network's error while it learns. It should fall and then level off.")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.plot)
        self._redraw = QTimer(self, interval=LOSS_REDRAW_MS, singleShot=True)
        self._redraw.timeout.connect(self._draw)
        self.clear()

    def add(self, curve: str, step: int, loss: float) -> None:
        if loss > 0:
            self.points.setdefault(curve, []).append((step, loss))
            self.setVisible(True)
            if not self._redraw.isActive():
                self._redraw.start()

    def clear(self) -> None:
        self.points.clear()
        self.setVisible(False)

    def _draw(self) -> None:
        curves = []
        for index, (name, points) in enumerate(self.points.items()):
            steps, losses = np.transpose(points)
            curves.append(Curve(name.capitalize(), LOSS_COLOURS[index % len(LOSS_COLOURS)], steps, np.log10(losses)))
        self.plot.show_curves(curves)
