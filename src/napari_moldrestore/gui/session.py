"""What the steps share in one viewer: the work in hand, the job runner, the layers and the message line."""

import atexit
import ctypes
import gc
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from napari import Viewer
from psygnal import Signal
from qtpy.QtCore import QEvent, QObject, QThreadPool
from qtpy.QtOpenGLWidgets import QOpenGLWidget
from qtpy.QtWidgets import QApplication, QWidget

from ..cube import Cube
from ..errors import Cancelled
from ..progress import Progress
from ..project.work import Work
from .canvas.comparison import Comparison
from .canvas.layers import Layers
from .canvas.pictures import Pictures
from .canvas.placement import Placement
from .canvas.workarounds import patch_canvas
from .jobs.runner import Runner, explain

_sessions: dict[Viewer, "Session"] = {}


def session_for(viewer: Viewer) -> "Session":
    """The viewer's one session. It lasts until the window closes, whatever happens to the dock."""
    viewer = getattr(viewer, "__wrapped__", viewer)  # napari hands each dock a new proxy.
    if viewer not in _sessions:
        _sessions[viewer] = Session(viewer)
    return _sessions[viewer]


@atexit.register
def _end_jobs() -> None:
    """A script can end without Qt's `aboutToQuit`. A worker that outlived Qt would abort the process."""
    for session in _sessions.values():
        session.jobs.close()
    QThreadPool.globalInstance().waitForDone()


def _return_memory(progress: Progress) -> None:
    """glibc keeps what each thread has freed, so the process would grow from scan to scan."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class Session(QObject):
    leaving = Signal(Work)
    """This work is about to be put away, for another scan or because the window closes."""
    opened = Signal(Work)
    changed = Signal(str)
    """The current work's `changed`."""
    stepped = Signal()
    """Another step has become the active one."""
    said = Signal()

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer = viewer
        self.window: QWidget = viewer.window.main_menu.window()
        self.canvas: QOpenGLWidget = self.window.findChild(QOpenGLWidget)
        self.work: Work | None = None
        self.step: str | None = "Open"
        self.message, self.is_problem = "", False
        self.panel: Any = None
        """The dock's contents, kept here so that a reopened dock is as it was left."""
        self.may_leave: Callable[[], bool] = lambda: True
        """Whether the work may be put away. Whoever keeps it safe sets this, and may ask the user."""
        self.jobs = Runner()
        self.layers = Layers(viewer, self.jobs.gui_queue)
        self.pictures = Pictures(viewer, self.layers, self.jobs)
        self.comparison = Comparison(viewer, self.canvas, self.layers, self.jobs, self.pictures)
        self.placement = Placement(viewer, self.jobs.gui_queue, self._is_in_use, self.say)
        self.jobs.failed.connect(self.report)
        self.window.installEventFilter(self)
        patch_canvas(viewer, self.canvas)
        QApplication.instance().aboutToQuit.connect(self.close)

    def open(self, cube: Cube) -> None:
        """Start new work on a scan."""
        self.adopt(Work(cube))

    def adopt(self, work: Work) -> None:
        """Put the current work away and show this one. Raises `Cancelled` if the user keeps the current one."""
        if not self.may_leave():
            raise Cancelled("Nothing was opened. Your work is still not saved.")
        self._leave()
        self.jobs.cancel_passing()
        self.layers.clear()
        self.work = work
        work.changed.connect(self._relay)
        self.say("")
        self.pictures.open(work.cube)
        self.comparison.open(work)
        self.opened.emit(work)
        self.placement.keep_flat()
        self.jobs.run("Returning memory", _return_memory, quiet=True)

    def go_to(self, step: str | None) -> None:
        """Unfold the step of this title, which alone then has the mouse and the keys."""
        if step != self.step:
            self.step = step
            if not self.is_problem:
                self.say("")
            self.stepped.emit()

    def say(self, message: str, *, problem: bool = False) -> None:
        """Write plain text on the message line."""
        self.message, self.is_problem = message, problem
        self.said.emit()

    def report(self, error: Exception) -> None:
        self.say(explain(error), problem=True)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """A failure in this block ends it, and goes to the message line."""
        try:
            yield
        except Exception as error:
            self.report(error)

    def close(self) -> None:
        if _sessions.pop(self.viewer, None) is not None:
            self._leave()
            self.jobs.close()
            self.layers.close()
            self.placement.close()
            self.comparison.curtain.deleteLater()
            gc.unfreeze()  # See warm_up.

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() == QEvent.Type.Close and _sessions.get(self.viewer) is self and not self.may_leave():
            event.ignore()
            return True
        # A spontaneous Close may still be declined, and a spontaneous Hide is only the window being minimised.
        if event.type() in (QEvent.Type.Close, QEvent.Type.Hide) and not event.spontaneous():
            self.close()
        return False

    def _is_in_use(self) -> bool:
        return self.work is not None and self.panel is not None and self.panel.isVisible()

    def _leave(self) -> None:
        if self.work is not None:
            self.leaving.emit(self.work)
            self.work.changed.disconnect(self._relay)
            self.comparison.open(None)

    def _relay(self, what: str) -> None:
        if what == "cube" and self.work is not None:
            self.pictures.redraw(self.work.cube)
        self.comparison.update()
        self.changed.emit(what)
