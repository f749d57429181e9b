"""The one way to do anything slow: on a napari worker, with progress, Cancel and plain error messages."""

import logging
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from napari.qt.threading import FunctionWorker
from qtpy.QtCore import QEventLoop, QObject, Qt, QThreadPool, QTimer, Signal

from ...errors import Cancelled, MoldRestoreError
from ...progress import Progress
from .gui_queue import GuiQueue

THREADS = 16
"""Qt gives workers one thread a core, so on a small laptop two long jobs would hold up every quick one."""
REDRAW_SECONDS = 0.15
"""Each move of the progress bar repaints the window, which takes processor time from the job."""
FIRST = "Getting ready"
"""While a job of this name runs, all others wait."""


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
    name: str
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
    def wanted(self) -> bool:
        return not self.progress.cancelled.is_set()


class Runner(QObject):
    """Jobs of different names run side by side. Of one name, one runs at a time and only the newest waits."""

    changed = Signal()
    """A job that the user sees has started or ended."""
    progressed = Signal()
    failed = Signal(object)
    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._running: dict[str, Request] = {}
        self._waiting: dict[str, Request] = {}
        self._closed = False
        self.gui_queue = GuiQueue(self.failed.emit)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        pool = QThreadPool.globalInstance()
        pool.setMaxThreadCount(max(THREADS, pool.maxThreadCount()))

    def run(
        self,
        name: str,
        work: Callable[[Progress], Any],
        on_done: Callable[[Any], object] | None = None,
        *,
        on_error: Callable[[Exception], object] | None = None,
        on_loss: Callable[[str, int, float], object] | None = None,
        quiet: bool = False,
        interrupt: bool = True,
        lasting: bool = False,
    ) -> None:
        """Call `work(progress)` off the GUI thread, then `on_done(answer)` on it. Each yield of a generator answers.

        A cancelled or superseded request never answers. Without `on_error`, a failure goes to the message line.
        `name` stands on the progress bar until the job says what it is doing; a `quiet` job has no bar.
        Without `interrupt`, a running job of this name may finish and answer first, which suits a moving mouse.
        A `lasting` job runs on when another scan is opened and, unless it is quiet, when the window is closed.
        """
        if self._closed:
            return
        if interrupt and name in self._running:
            self._running[name].progress.cancel()
        self._waiting[name] = Request(name, work, on_done, on_error, on_loss, quiet, lasting, doing=name)
        self._start(name)
        if not quiet:
            self.changed.emit()

    def running(self, name: str) -> bool:
        """Whether an answer of this name is still to come."""
        return any(request.name == name for request in self._wanted())

    def wait_for(self, name: str) -> None:
        """Return once no answer of this name is to come. The window goes on working meanwhile."""
        loop, timer = QEventLoop(), QTimer()
        timer.timeout.connect(lambda: None if self.running(name) and not self._closed else loop.quit())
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

    def cancel(self, *names: str) -> None:
        stopped = [request for request in self._wanted() if request.name in names]
        for request in stopped:
            request.progress.cancel()
            self._waiting.pop(request.name, None)
        if not self._closed and not all(request.quiet for request in stopped):
            self.changed.emit()

    def cancel_passing(self) -> None:
        """Stop every job that is not `lasting`."""
        self.cancel(*(request.name for request in self._wanted() if not request.lasting))

    def close(self) -> None:
        """From now on nothing starts, and nothing answers. Only lasting jobs that the user asked for run on."""
        self._closed = True
        self.cancel(*(request.name for request in self._wanted() if request.quiet or not request.lasting))
        self._waiting.clear()
        self.gui_queue.close()

    def _wanted(self) -> list[Request]:
        return [request for request in (*self._running.values(), *self._waiting.values()) if request.wanted]

    def _start(self, name: str) -> None:
        if name in self._waiting and not self._running.keys() & {name, FIRST}:
            self._running[name] = self._waiting.pop(name)
            # napari waits for this pool when it quits. The worker's own `start` would join it a moment too late.
            QThreadPool.globalInstance().start(FunctionWorker(self._work, self._running[name]))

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
        del self._running[request.name]
        for name in list(self._waiting):
            self._start(name)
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
