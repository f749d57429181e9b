"""Restoring before the user asks: learning while the step is read, and following the brush with drafts."""

import threading

from ....progress import Progress
from ....project.work import Work
from ....restoration.by_hand.applying import retouched
from ....restoration.registry import DEFAULT_METHOD
from ....restoration.result import Restoration
from ....restoration.run import fill, follow_mask, learn
from ....tiling import touched
from ...jobs.names import Job
from ...session import Session

QUIET_PIXELS = 50_000
"""A change near more of the mask than this takes long enough to deserve the progress bar and its Cancel."""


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

    def restore(self, progress: Progress) -> Restoration:
        result = self._ready or fill(self.learn(progress.part(0, 0.6)), self._mask, progress.part(0.6, 0.98))
        return retouched(result, self._retouches, progress=progress.part(0.98, 1))


class Follower:
    """While the restored picture is shown, each change of the mask is restored at once, as a draft."""

    def __init__(self, session: Session) -> None:
        self._session = session
        for signal in (session.changed.marking, session.changed.restoration, session.comparison.changed):
            signal.connect(self._follow)

    def _follow(self) -> None:
        work, jobs = self._session.work, self._session.jobs
        if (
            work is None
            or not self._session.comparison.shown
            or jobs.running(Job.FOLLOWING_MASK)
            or jobs.running(Job.RESTORING)
        ):
            return
        result, mask = work.restoration, work.marking.mask
        if not (result and result.filler and result.filler.reach is not None and result.before is work.cube):
            return
        changed = touched(mask != result.mask)
        if not changed or not mask.any() or mask.all():
            return
        quiet = sum(int(mask[tile].sum()) for tile in changed) < QUIET_PIXELS

        def keep(draft: Restoration) -> None:
            if work.restoration is result:
                work.restoration = draft  # Which comes back here, for the strokes that were made meanwhile.
            else:  # It was retouched meanwhile.
                self._session.jobs.gui_queue.later(self._follow)

        jobs.run(Job.FOLLOWING_MASK, lambda progress: follow_mask(result, mask, progress=progress), keep, quiet=quiet)
