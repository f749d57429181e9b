"""What the steps share in one viewer: the work in hand, the job runner, the layers and the message line."""

import atexit
import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

from napari import Viewer
from psygnal import Signal
from qtpy.QtCore import QEvent, QObject
from qtpy.QtOpenGLWidgets import QOpenGLWidget
from qtpy.QtWidgets import QApplication, QWidget

from ..cube import Cube
from ..errors import Cancelled
from ..formats.libraries.reference import Reference
from ..progress import Progress
from ..project.storage.autosave import Autosaved
from ..project.work import Work, WorkSignals
from .canvas.comparison import Comparison
from .canvas.layers import Layers
from .canvas.outlines import Outlines
from .canvas.pictures import Pictures
from .canvas.placement import Placement
from .canvas.workarounds import patch_canvas
from .jobs.names import Job
from .jobs.runner import Runner, explain, wait_for_threads
from .leafing import Leafing, Place
from .saving import Move, Saving
from .surveying import Surveying

_sessions: dict[Viewer, Session] = {}


def session_for(viewer: Viewer, *, own_process: bool = False) -> Session:
    """The viewer's one session. It lasts until the window closes, whatever happens to the dock.

    `own_process` counts only in the call that starts the session.
    """
    viewer = _unwrapped(viewer)
    if viewer not in _sessions:
        _sessions[viewer] = Session(viewer, own_process=own_process)
    return _sessions[viewer]


def existing_session(viewer: Viewer) -> Session | None:
    """None if the dock was never opened in this viewer. Starting a session would change its canvas."""
    return _sessions.get(_unwrapped(viewer))


def _unwrapped(viewer: Viewer) -> Viewer:
    """napari hands each dock a new proxy."""
    return getattr(viewer, "__wrapped__", viewer)


def _quit() -> None:
    """A save or an export is finished now, while Python can still start the threads that it needs."""
    for session in list(_sessions.values()):
        session.close()
    wait_for_threads()


@atexit.register
def _end_jobs() -> None:
    """A script can end without Qt's `aboutToQuit`. A worker that outlived Qt would abort the process."""
    for session in _sessions.values():
        session.jobs.close()
    wait_for_threads()


def _return_memory(progress: Progress) -> None:
    """glibc keeps what each thread has freed, so the process would grow from scan to scan."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class StepName(StrEnum):
    """The steps, by the titles on their headings."""

    OPEN = "Open"
    MARK = "Mark"
    SPECTRA = "Spectra"
    RESTORE = "Restore"
    COMPARE = "Compare"
    EXPORT = "Export"


class Session(QObject):
    """All that one step may know of another is here, or in the `work`. Each field is written by one method, which
    emits the signal named beside it."""

    leaving = Signal(Work)
    """This work is about to be put away, for another scan or because the window closes."""
    opened = Signal(Work)
    stepped = Signal()
    said = Signal()
    finding_changed = Signal()
    dock_toggled = Signal()
    closed = Signal()
    """The window is closing, and the session with it."""

    def __init__(self, viewer: Viewer, *, own_process: bool = False) -> None:
        super().__init__()
        self.work: Work | None = None
        """See `leaving` and `opened`."""
        self.changed = WorkSignals()
        """Those of whichever work is open, once the pictures have caught up with it."""
        self.step: StepName | None = StepName.OPEN
        """The one that is unfolded. See `stepped`."""
        self.message, self.is_problem = "", False
        """The message line. See `said`."""
        self.finding = False
        """Whether a search for the mold is under way, so that the mask may still change. See `finding_changed`."""
        self.dock_shown = False
        """See `dock_toggled`."""
        self.library: tuple[Reference, ...] = ()
        """The reference spectra that are loaded. It has no signal, since only a press of Export reads it."""

        self.own_process = own_process
        """Whether `moldrestore` started this process. Otherwise we are a guest in it, and tune nothing."""
        self.viewer = viewer
        self.window: QWidget = viewer.window.main_menu.window()
        self.canvas: QOpenGLWidget = self.window.findChild(QOpenGLWidget)
        self.jobs = Runner()
        self.saving = Saving(self.window, self.jobs, self.say)
        self.surveying = Surveying(self.jobs, self.changed, lambda: self.work)
        self.leafing = Leafing(self.jobs, self.saving, self.surveying, self.changed, self.adopt, self.say)
        self.layers = Layers(viewer, self.jobs.gui_queue)
        self.pictures = Pictures(viewer, self.layers, self.jobs)
        self.comparison = Comparison(viewer, self.canvas, self.layers, self.jobs, self.pictures)
        self.outlines = Outlines(viewer, self.canvas)
        self.placement = Placement(viewer, self.jobs.gui_queue, self._is_in_use, self.say)
        self.jobs.failed.connect(self.report)
        self.jobs.switched.connect(self._job_switched)
        self.window.installEventFilter(self)
        patch_canvas(viewer, self.canvas)
        QApplication.instance().aboutToQuit.connect(_quit)

    def open(self, cube: Cube) -> None:
        """Start new work on a scan."""
        self.adopt(Work(cube))

    def adopt(
        self, work: Work, *, move: Move | None = None, recovered: Autosaved | None = None, leaf: Place | None = None
    ) -> None:
        """Put the current work away and show this one. Raises `Cancelled` if the user keeps the current one.

        `move` and `recovered` tell autosave where the handwork in it came from. `leaf` is its place in an album.
        """
        if not self.saving.may_leave(move):
            raise Cancelled("Nothing was opened. Your work is still not saved.")
        leaf = self.leafing.place_for(work) if recovered else leaf
        self._leave(move)
        self.jobs.cancel_passing()
        self.layers.clear()
        self.work = work
        self.saving.start(work, move, recovered, leaf and leaf.album.file_of(leaf.name))
        work.changed.cube.connect(self._redraw)
        work.changed.anything.connect(self._relay)
        self.say("")
        self.pictures.open(work.cube)
        self.comparison.open(work)
        self.surveying.open()
        self.leafing.arrive(work, leaf)
        self.opened.emit(work)
        self.placement.keep_flat()
        self.jobs.run(Job.RETURNING_MEMORY, _return_memory, quiet=True)

    def go_to(self, step: StepName | None) -> None:
        """Unfold this step, which alone then has the mouse and the keys."""
        if step != self.step:
            self.step = step
            if not self.is_problem:
                self.say("")
            self.stepped.emit()

    def set_dock_shown(self, shown: bool) -> None:
        if shown != self.dock_shown:
            self.dock_shown = shown
            self.placement.keep_flat()
            self.dock_toggled.emit()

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
            self.leafing.close()
            self.closed.emit()
            self.jobs.close()
            self.layers.close()
            self.placement.close()
            self.comparison.curtain.deleteLater()
            self.outlines.draw()
            self.outlines.deleteLater()

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() == QEvent.Type.Close and _sessions.get(self.viewer) is self and not self.saving.may_leave():
            event.ignore()
            return True
        # A spontaneous Close may still be declined, and a spontaneous Hide is only the window being minimised.
        if event.type() in (QEvent.Type.Close, QEvent.Type.Hide) and not event.spontaneous():
            self.close()
        return False

    def _is_in_use(self) -> bool:
        return self.work is not None and self.dock_shown

    def _job_switched(self, job: Job) -> None:
        if job is Job.FINDING and self.finding != self.jobs.running(job):
            self.finding = not self.finding
            self.finding_changed.emit()

    def _leave(self, move: Move | None = None) -> None:
        if self.work is not None:
            self.leaving.emit(self.work)
            self.surveying.close()
            self.saving.stop(move)
            self.work.changed.cube.disconnect(self._redraw)
            self.work.changed.anything.disconnect(self._relay)
            self.comparison.open(None)

    def _redraw(self) -> None:
        assert self.work is not None
        self.pictures.redraw(self.work.cube)

    def _relay(self, part: str) -> None:
        self.comparison.update()
        self.changed.announce(part)
