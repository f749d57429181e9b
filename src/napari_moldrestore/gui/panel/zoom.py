"""The zoom as a percentage. At 100%, a pixel of the scan is a pixel of the screen."""

from functools import partial
from typing import Any

from qtpy.QtWidgets import QMenu, QPushButton

from ..session import Session
from ..widgets.controls import tip

CHOICES = (100, 200, 400, 800)


class Zoom(QPushButton):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._camera = session.viewer.scene.camera
        self.choices = QMenu(self)
        self.choices.addAction("Whole picture", lambda: session.viewer.fit_to_view())
        for percent in CHOICES:
            self.choices.addAction(f"{percent}%", partial(self._zoom_to, percent))
        self.setAccessibleName("Zoom")
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("__8888%"))
        tip(self, "The zoom. Click to choose one, or turn the mouse wheel over the picture.")
        self.clicked.connect(lambda: self.choices.popup(self.mapToGlobal(self.rect().bottomLeft())))
        self._camera.events.zoom.connect(self._follow)
        session.closed.connect(self._close)
        self._follow()

    def _zoom_to(self, percent: int) -> None:
        self._camera.zoom = percent / 100 / self.devicePixelRatioF()

    def _follow(self, event: Any = None) -> None:
        self.setText(f"{self._camera.zoom * self.devicePixelRatioF():.0%}")

    def _close(self) -> None:
        self._camera.events.zoom.disconnect(self._follow)
