"""Taking scans that are dropped on the window.

napari picks readers by suffix alone, and its own reader claims .hdr, .raw, .img and folders. Left to itself it would
ask which plugin to use, read a folder of bands as a plain layer, and refuse a data file that has no suffix.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QWidget

from ..recognising import ours_among
from ..session import Session


class Drops(QObject):
    def __init__(self, session: Session, on_drop: Callable[[Path], object]) -> None:
        super().__init__(session)
        self._session, self._on_drop = session, on_drop
        self._found: Path | None = None
        session.window.setAcceptDrops(True)
        for widget in (session.window, *session.window.findChildren(QWidget)):
            if widget.acceptDrops():
                widget.installEventFilter(self)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() not in (QEvent.Type.DragEnter, QEvent.Type.DragMove, QEvent.Type.Drop):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if event.type() != QEvent.Type.DragMove:  # Looking through a large folder is too slow for each move.
            asked = paths and self._session.dock_shown
            self._found = ours_among(paths, photographs=self._session.own_process) if asked else None
        if self._found is None:
            return False
        event.acceptProposedAction()
        if event.type() == QEvent.Type.Drop:
            with self._session.reporting():
                self._on_drop(self._found)
        return True
