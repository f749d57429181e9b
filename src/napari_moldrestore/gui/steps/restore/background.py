"""Restoring before the user asks: learning while the step is read, and following the brush with drafts."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from qtpy.QtCore import QTimer

from ....cube import Cube
from ....detection.frozen import difference, marked
from ....progress import Progress
from ....project.work import Work
from ....restoration.by_hand.applying import retouched
from ....restoration.registry import DEFAULT_METHOD
from ....restoration.result import Restoration
from ....restoration.run import fill, follow_mask, learn
from ....tiling import Window, grown, touched
from ...canvas.viewport import around_mouse, is_large, middle_of_view
from ...jobs.names import Job
from ...session import Session

QUIET_PIXELS = 50_000
"""A change near more of the mask than this takes long enough to deserve the progress bar and its Cancel."""
NEAR = 400
"""On a large scan, a draft is first made this many pixels around the mouse."""
PAUSE_SECONDS = 1.0
"""The rest waits this long for another stroke."""
PREVIEW_MS = 300


class Attempt:
    """One restoration of the work as it stands. Whichever thread comes first does its learning."""

    def __init__(self, work: Work, ready: Restoration | None = None) -> None:
        """`ready` is the method's own result for this very work, if the survey has made it."""
        self._ready = ready if work.method == DEFAULT_METHOD else None
        self._cube, self._mask = work.cube, work.marking.mask
        self._method, self._settings = work.method, work.chosen_settings
        self._protected, self._retouches = work.marking.protected, work.all_retouches
        self._learned: Restoration | None = self._ready
        self._learning = threading.Lock()

    def suits(self, work: Work) -> bool:
        same = (self._method, self._settings) == (work.method, work.chosen_settings)
        same &= self._protected is work.marking.protected and self._retouches == work.all_retouches
        return same and self._cube is work.cube and self._mask is work.marking.mask

    def learn(self, progress: Progress) -> Restoration:
        with self._learning:
            if self._learned is None:
                self._learned = learn(
                    self._cube, self._mask, self._method, protected=self._protected, progress=progress, **self._settings
                )
            return self._learned

    def restore(self, progress: Progress, **order: Any) -> Restoration:
        """`order` holds the keywords of `fill`."""
        result = self._ready or fill(self.learn(progress.part(0, 0.6)), self._mask, progress.part(0.6, 0.98), **order)
        return retouched(result, self._retouches, progress=progress.part(0.98, 1))


class Preview:
    """A large scan's restoration is shown as it comes, from the middle of the view outwards."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._finished: deque[tuple[Window, Callable[[], Cube]]] = deque()
        self._timer = QTimer(interval=PREVIEW_MS)
        self._timer.timeout.connect(self._show)
        session.jobs.changed.connect(self._end)  # After the job's answer, if it has one.

    def begin(self, size: tuple[int, int]) -> dict[str, Any]:
        """The keywords for `fill`."""
        if not is_large(size):
            return {}
        finished = self._finished = deque()  # A cancelled job may still add to the last one.
        self._timer.start()
        return {"first": middle_of_view(self._session.viewer), "on_filled": lambda *part: finished.append(part)}

    def _show(self) -> None:
        if self._session.jobs.running(Job.SHARPENING, about="restored"):
            return
        if parts := [self._finished.popleft() for _ in range(len(self._finished))]:
            self._session.comparison.preview(parts[0][1](), [window for window, _ in parts])

    def _end(self) -> None:
        if self._timer.isActive() and not self._session.jobs.running(Job.RESTORING):
            self._timer.stop()
            self._finished.clear()
            self._session.comparison.end_preview()


class Follower:
    """While the restored picture is shown, each change of the mask is restored at once, as a draft.

    On a large scan that holds around the mouse. The rest follows after a pause, and gives way to the next stroke.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._rest: np.ndarray | None = None
        """The mask that the running job catches up with, if that job may be interrupted."""
        for signal in (session.changed.marking, session.changed.restoration, session.comparison.changed):
            signal.connect(self._follow)

    def _follow(self) -> None:
        work, jobs = self._session.work, self._session.jobs
        if work is None or not self._session.comparison.shown or jobs.running(Job.RESTORING):
            return
        result, mask = work.restoration, work.marking.mask
        if jobs.running(Job.FOLLOWING_MASK) and (self._rest is None or self._rest is mask):
            return
        if not (result and result.filler and result.filler.reach is not None and result.before is work.cube):
            return
        self._rest = None
        if not (0 < marked(mask) < mask.size and difference(mask, result.mask)):
            jobs.cancel(Job.FOLLOWING_MASK)
            return
        if is_large(mask.shape):
            near, _ = grown(around_mouse(self._session.viewer, work.cube.size, NEAR), 0, mask.shape)
            mixed = result.mask.copy()
            mixed[near] = mask[near]
            if np.array_equal(mask[near], result.mask[near]) or not mixed.any():
                self._rest = mask
            else:
                mask = mixed
        pause = PAUSE_SECONDS * (self._rest is not None)
        quiet = sum(int(np.count_nonzero(mask[tile])) for tile in touched(mask != result.mask)) < QUIET_PIXELS

        def draft(progress: Progress) -> Restoration:
            progress.cancelled.wait(pause)
            progress.check()
            return follow_mask(result, mask, progress=progress)

        def keep(draft: Restoration) -> None:
            if work.restoration is result:
                work.restoration = draft  # Which comes back here, for the strokes that were made meanwhile.
            else:  # It was retouched meanwhile.
                self._session.jobs.gui_queue.later(self._follow)

        jobs.run(Job.FOLLOWING_MASK, draft, keep, quiet=quiet)
