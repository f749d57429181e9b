"""The one way to do anything slow: on a napari worker, with progress, Cancel and plain error messages."""

import logging
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from napari.qt.threading import FunctionWorker
from qtpy.QtCore import QEventLoop, QObject, Qt, QThreadPool, QTimer, Signal

from ...errors import Cancelled, MoldRestoreError
from ...progress import Progress
from .gui_queue import GuiQueue
from .names import Job

THREADS = 16
"""With one thread a core, as in Qt's own pool, two long jobs on a small laptop would hold up every quick one."""
REDRAW_SECONDS = 0.15
"""Each move of the progress bar repaints the window, which takes processor time from the job."""

Key = tuple[Job, str]
"""A kind of job, and what it is about."""


@cache
def _pool() -> QThreadPool:
    """Qt's global pool belongs to napari and the other plugins. Ours outlives each runner, as a lasting job may."""
    pool = QThreadPool()
    pool.setMaxThreadCount(max(THREADS, pool.maxThreadCount()))
    return pool


def wait_for_threads() -> None:
    """Block until the jobs of every runner have ended."""
    if _pool.cache_info().currsize:
        _pool().waitForDone()


def explain(error: Exception) -> str:
    """Any failure, as a sentence for the user."""
    if isinstance(error, MoldRestoreError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs, or work on a detail of the scan."
    logging.getLogger(__name__).error("Unexpected failure", exc_info=error)
    return f"That did not work ({type(error).__name__}: {error}). Your scan and your marks are unharmed."


@dataclass(eq=False)
class Request:
    job: Job
    about: str
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], object] | None
    on_error: Callable[[Exception], object] | None
    on_loss: Callable[[str, int, float], object] | None
    quiet: bool
    lasting: bool
    progress: Progress = field(default_factory=Progress)
    fraction: float = 0.0
    doing: str = ""
    shown_at: float = 0.0

    @property
    def key(self) -> Key:
        return self.job, self.about

    @property
    def wanted(self) -> bool:
        return not self.progress.cancelled.is_set()


class Runner(QObject):
    """Jobs of different keys run side by side. Of one key, one runs at a time and only the newest waits."""

    changed = Signal()
    """A job that the user sees has started or ended."""
    switched = Signal(object)
    """This `Job` has been asked for, stopped or finished, even if it is quiet. It comes before `changed`."""
    progressed = Signal()
    failed = Signal(object)
    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._running: dict[Key, Request] = {}
        self._waiting: dict[Key, Request] = {}
        self._closed = False
        self.gui_queue = GuiQueue(self.failed.emit)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        job: Job,
        work: Callable[[Progress], Any],
        on_done: Callable[[Any], object] | None = None,
        *,
        about: str = "",
        on_error: Callable[[Exception], object] | None = None,
        on_loss: Callable[[str, int, float], object] | None = None,
        quiet: bool = False,
        interrupt: bool = True,
        lasting: bool = False,
    ) -> None:
        """Call `work(progress)` off the GUI thread, then `on_done(answer)` on it. Each yield of a generator answers.

        A cancelled or superseded request never answers. Without `on_error`, a failure goes to the message line.
        `about` tells apart jobs of one kind, and follows its name on the progress bar. A `quiet` job has no bar.
        Without `interrupt`, a running job of this key may finish and answer first, which suits a moving mouse.
        A `lasting` job runs on when another scan is opened and, unless it is quiet, when the window is closed.
        """
        if self._closed:
            return
        key, doing = (job, about), f"{job.value} {about}".strip()
        if interrupt and key in self._running:
            self._running[key].progress.cancel()
        self._waiting[key] = Request(job, about, work, on_done, on_error, on_loss, quiet, lasting, doing=doing)
        self._start(key)
        self.switched.emit(job)
        if not quiet:
            self.changed.emit()

    def running(self, job: Job, about: str = "") -> bool:
        """Whether an answer to this job is still to come."""
        return any(request.key == (job, about) for request in self._wanted())

    def wait_for(self, job: Job) -> None:
        """Return once no answer to this job is to come. The window goes on working meanwhile."""
        loop, timer = QEventLoop(), QTimer()
        timer.timeout.connect(lambda: None if self.running(job) and not self._closed else loop.quit())
        timer.start(20)
        loop.exec()
        timer.stop()

    @property
    def shown(self) -> Request | None:
        """The job that the progress bar follows, and that its Cancel stops."""
        return next((request for request in reversed(self._wanted()) if not request.quiet), None)

    @property
    def idle(self) -> bool:
        """True once every thread has ended, those of cancelled jobs included, and every turn has been taken."""
        return not self._running and self.gui_queue.idle

    def cancel(self, *jobs: Job, about: str = "") -> None:
        self._stop(lambda request: request.job in jobs and request.about == about)

    def cancel_passing(self) -> None:
        """Stop every job that is not `lasting`."""
        self._stop(lambda request: not request.lasting)

    def close(self) -> None:
        """From now on nothing starts, and nothing answers. Only lasting jobs that the user asked for run on."""
        self._closed = True
        self._stop(lambda request: request.quiet or not request.lasting)
        self._waiting.clear()
        self.gui_queue.close()

    def _wanted(self) -> list[Request]:
        return [request for request in (*self._running.values(), *self._waiting.values()) if request.wanted]

    def _stop(self, chosen: Callable[[Request], bool]) -> None:
        stopped = list(filter(chosen, self._wanted()))
        for request in stopped:
            request.progress.cancel()
            self._waiting.pop(request.key, None)
        if self._closed:
            return
        for request in stopped:
            self.switched.emit(request.job)
        if not all(request.quiet for request in stopped):
            self.changed.emit()

    def _start(self, key: Key) -> None:
        if key in self._waiting and not self._running.keys() & {key, (Job.GETTING_READY, "")}:
            self._running[key] = self._waiting.pop(key)
            _pool().start(FunctionWorker(self._work, self._running[key]))

    def _work(self, request: Request) -> None:
        """The worker's thread. No error may leave it: napari would take a RuntimeError for a closed window."""

        def post(callback: Callable[..., object] | None, *arguments: Any) -> None:
            if callback is not None:
                self._posted.emit(partial(self._deliver, request, callback, *arguments))

        def on_step(fraction: float, doing: str) -> None:
            if not request.quiet and (doing != request.doing or time.monotonic() - request.shown_at > REDRAW_SECONDS):
                request.fraction, request.doing, request.shown_at = fraction, doing, time.monotonic()
                post(self.progressed.emit)

        progress = replace(request.progress, on_step=on_step, on_loss=partial(post, request.on_loss))
        callback, answer = None, None
        try:
            answer = request.work(progress)
            if isinstance(answer, Generator):
                for part in answer:
                    progress.check()
                    post(request.on_done, part)
            else:
                callback = request.on_done
        except Cancelled:
            pass
        except Exception as error:
            callback, answer = request.on_error or self.failed.emit, error
        self._posted.emit(partial(self._finish, request, callback, answer))

    def _finish(self, request: Request, callback: Callable[[Any], object] | None, answer: Any) -> None:
        del self._running[request.key]
        for key in list(self._waiting):
            self._start(key)
        if not self._closed:
            self.switched.emit(request.job)
        if callback is not None:
            self._deliver(request, callback, answer)
        if not request.quiet and not self._closed:
            self.changed.emit()

    def _deliver(self, request: Request, callback: Callable[..., object], *arguments: Any) -> None:
        if request.wanted and not self._closed:
            try:
                callback(*arguments)
            except Exception as error:
                self.failed.emit(error)

    def _call(self, call: Callable[[], None]) -> None:
        call()
