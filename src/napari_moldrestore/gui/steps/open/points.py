"""Choosing matching points, with the infrared photograph laid beside the colour one."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QImage, QPainter, QPen
from superqt.utils import qimage_to_array

from ....progress import Progress
from ...canvas.viewport import CLICK_SLACK
from ...jobs.names import Job
from ...session import Session

ROLE = "matching"
LONGEST, GAP, RING = 1600, 24, 22
"""In the pixels of the sheet, which has one half over the photograph and shows the infrared one on the other."""
COLOUR = "#f0e442"


class Points:
    """Takes the clicks while `path` is set. A click on either picture waits for its partner on the other."""

    def __init__(self, session: Session, on_change: Callable[[], object]) -> None:
        self._session, self._on_change = session, on_change
        self.path: Path | None = None
        self.pairs: list[list[float]] = []
        """Row and column in the photograph, and then in the infrared one."""
        self.waiting: dict[bool, list[float]] = {}
        """The first half of a pair, under whether it lies in the infrared photograph."""
        self._sheet = QImage()
        self._step, self._corner, self._zoom, self._size = 1.0, np.zeros(2), 1.0, np.zeros(2)
        """The photograph's pixels to one of the sheet's, and the infrared's corner on it, its zoom and its size."""

    def start(self, path: Path) -> None:
        assert self._session.work is not None
        size = np.array(self._session.work.cube.size)
        step = float(size.max()) / LONGEST

        def read(progress: Progress) -> tuple[np.ndarray, tuple[int, ...]]:
            import cv2

            from ....formats.photographs.infrared import infrared_light

            light = np.nan_to_num(infrared_light(path, progress), copy=False)
            rows, columns = np.multiply(light.shape, (size / step / light.shape).min()).clip(1).astype(int)
            return grey_picture(cv2.resize(light, (columns, rows), interpolation=cv2.INTER_AREA)), light.shape

        def show(found: tuple[np.ndarray, tuple[int, ...]]) -> None:
            picture, self._size, half = found[0], np.array(found[1]), np.ceil(size / step).astype(int)
            self._step, self._zoom = step, picture.shape[0] / self._size[0]
            self._corner = (half + GAP) * ([1, 0] if size[1] > 1.6 * size[0] else [0, 1])
            rows, columns = np.maximum(self._corner + picture.shape, half).tolist()
            self._sheet = QImage(columns, rows, QImage.Format.Format_ARGB32)
            self._sheet.fill(0)
            grey = QImage(picture.tobytes(), *picture.shape[::-1], picture.shape[1], QImage.Format.Format_Grayscale8)
            painter = QPainter(self._sheet)
            painter.drawImage(*self._corner[::-1].tolist(), grey)
            painter.end()
            self.path, self.pairs, self.waiting = path, [], {}
            self._session.layers.release_mouse()
            self._draw()
            self._session.jobs.gui_queue.then(self._session.viewer.reset_view)

        self._session.jobs.run(Job.SHOWING_INFRARED, read, show)

    def stop(self) -> None:
        self._session.jobs.cancel(Job.SHOWING_INFRARED)
        if self.path is not None:
            self.path, self._sheet = None, QImage()
            self._session.layers.remove(ROLE)
            self._session.jobs.gui_queue.then(self._session.viewer.reset_view)

    def undo(self) -> None:
        self.pairs, self.waiting = self.pairs if self.waiting else self.pairs[:-1], {}
        self._draw()

    def dragged(self, event: Any) -> Iterator[None]:
        """A drag pans, and only a click sets a point."""
        start, position = np.array(event.pos), np.array(event.position[-2:])
        while event.type != "mouse_release":
            yield
        if self.path is None or self._session.work is None or np.abs(event.pos - start).max() > CLICK_SLACK:
            return
        there = ((position + 0.5) / self._step - self._corner) / self._zoom - 0.5
        for in_infrared, at, size in ((False, position, self._session.work.cube.size), (True, there, self._size)):
            if ((at >= -0.5) & (at <= np.subtract(size, 0.5))).all():
                self.waiting[in_infrared] = at.round(1).tolist()
        if len(self.waiting) == 2:
            self.pairs, self.waiting = [*self.pairs, self.waiting[False] + self.waiting[True]], {}
        self._draw()

    def _draw(self) -> None:
        sheet = self._sheet.copy()
        painter = QPainter(sheet)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setPixelSize(3 * RING)
        painter.setFont(font)
        halves = [{False: pair[:2], True: pair[2:]} for pair in self.pairs]
        for number, half in enumerate([*halves, self.waiting], 1):
            for in_infrared, at in half.items():
                centre = np.add(at, 0.5)
                down, across = self._corner + centre * self._zoom if in_infrared else centre / self._step
                for colour, width in (("black", 12), (COLOUR, 6)):
                    painter.setPen(QPen(QColor(colour), width))
                    painter.drawEllipse(QPointF(across, down), RING, RING)
                left = across + 1.5 * RING if across + 6 * RING < sheet.width() else across - 5.5 * RING
                label = QRectF(left, down - 2 * RING, 4 * RING, 4 * RING)
                painter.fillRect(label, QColor(0, 0, 0, 150))
                painter.drawText(label, Qt.AlignmentFlag.AlignCenter, str(number))
        painter.end()
        placing: dict[str, Any] = {"scale": (self._step,) * 2, "translate": ((self._step - 1) / 2,) * 2}
        self._session.layers.show(
            ROLE, qimage_to_array(sheet), name="Matching points", rgb=True, interpolation2d="linear", **placing
        )
        self._on_change()


def grey_picture(light: np.ndarray) -> np.ndarray:
    """uint8, brightened so that an underexposed infrared photograph shows its detail. No-data is black."""
    light = np.nan_to_num(light)
    white = max(float(np.quantile(light[::7, ::7], 0.995)) / 0.85, 1e-4)
    return np.rint(255 * (light / white).clip(0, 1) ** (1 / 2.2)).astype(np.uint8)
