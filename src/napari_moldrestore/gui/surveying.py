"""Keeping the kinds of damage, and their survey, in step with a mask that has come to rest."""

from collections.abc import Callable
from functools import partial

from psygnal import Signal
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication

from ..project.kinds import is_current, suits, surveyed
from ..project.work import Work, WorkSignals
from ..restoration.result import Restoration
from ..survey.fit import Fit
from ..survey.measuring import DamageSurvey
from .jobs.names import Job
from .jobs.runner import Runner, explain

SETTLED_MS = 900
"""How long the mask must rest. Between quicker strokes, nothing takes time from the detector."""
FIRST = (Job.FINDING, Job.ADDING_SPOT, Job.LEARNING_AHEAD, Job.RESTORING)
"""It gives way to these. The last two bring a fit that it can use."""


class Surveying:
    changed = Signal()
    """`latest`, `current` or `fault` has changed."""

    def __init__(self, jobs: Runner, changed: WorkSignals, work: Callable[[], Work | None]) -> None:
        self._jobs, self._work = jobs, work
        self.latest: DamageSurvey | None = None
        """It may be of an earlier mask."""
        self.current = False
        self.fault = ""
        """Why this mask could not be surveyed."""
        self._asked: tuple[object, ...] = ()
        self._timer = QTimer(singleShot=True)
        self._timer.timeout.connect(self._settled)
        for signal in (changed.marking, changed.cube, changed.settings, changed.split_nm):
            signal.connect(self._follow)
        jobs.switched.connect(self._give_way)

    @property
    def fit(self) -> Fit | None:
        return self.latest.fit if self.latest else None

    @property
    def found_nothing(self) -> bool:
        """Whether all under the present mask has been taken for the object's own paint."""
        return self.current and self.fit is not None and self.fit.result is None

    def result(self) -> Restoration | None:
        """The default method's result for the work as it stands, if the survey has made it already."""
        work, result = self._work(), self.fit and self.fit.result
        return result if work and result and result.filler and suits(result, work) else None

    def open(self) -> None:
        self.close()
        self._follow()

    def close(self) -> None:
        self._timer.stop()
        self.latest, self.current, self.fault, self._asked = None, False, "", ()

    def pause(self) -> None:
        """A stroke is beginning."""
        if self._jobs.running(Job.SORTING):
            self._jobs.cancel(Job.SORTING)
            self._timer.start(SETTLED_MS)

    def hurry(self) -> None:
        """Start now on whatever is out of date."""
        work = self._work()
        if work is None or self.current or self.fault or self._jobs.running(Job.SORTING):
            return
        if any(map(self._jobs.running, FIRST)):
            self._timer.start(SETTLED_MS)
        elif work.marking.mask.any():
            self._timer.stop()
            survey = partial(surveyed, work.snapshot(), self.fit)
            self._jobs.run(Job.SORTING, survey, self._take, on_error=self._failed, quiet=True)

    def _follow(self) -> None:
        if (work := self._work()) is None:
            return
        earlier, self._asked = self._asked, _subject(work)
        if earlier and all(old is new for old, new in zip(earlier, self._asked, strict=True)):
            return
        self._jobs.cancel(Job.SORTING)
        self.current, self.fault = False, ""
        if not work.marking.mask.any():
            self.latest = None
        self._timer.start(SETTLED_MS)
        if self.fit and earlier[0] is work.marking.mask and is_current(self.fit, work):
            self.hurry()  # Only a decision has changed, which is quick to measure.
        self.changed.emit()

    def _settled(self) -> None:
        if QApplication.mouseButtons():
            self._timer.start(SETTLED_MS)
        else:
            self.hurry()

    def _give_way(self, job: Job) -> None:
        if job in FIRST and self._jobs.running(job):
            self.pause()

    def _take(self, found: DamageSurvey) -> None:
        work = self._work()
        assert work is not None
        self.latest, self.current = found, True
        self._asked = (*self._asked[:-1], found.sorting)
        work.marking.set_kinds(found.sorting)
        self.changed.emit()

    def _failed(self, error: Exception) -> None:
        self.latest, self.fault = None, explain(error)
        self.changed.emit()


def _subject(work: Work) -> tuple[object, ...]:
    """Each part is replaced when it changes."""
    marking = work.marking
    return marking.mask, marking.protected, work.cube, work.settings, work.split_nm, marking.kinds
