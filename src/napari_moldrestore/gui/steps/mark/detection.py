"""Keeping the prediction, and what is said about it, in step with the scribbles."""

import math
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np
from psygnal import Signal

from ....cube import Cube
from ....detection.frozen import frozen, marked
from ....detection.guidance import describe_mask, unsure_areas
from ....detection.labels import ADDED
from ....detection.marking import why_too_few
from ....detection.run import Detector
from ....detection.wand import spot_around
from ....progress import Progress
from ....project.album.teaching import suited
from ....project.provenance import Provenance
from ....project.work import Work
from ...canvas.viewport import around_mouse, is_large
from ...jobs.names import Job
from ...session import Session

QUIET_PIXELS = 600 * 600
"""A larger scan takes long enough to deserve the progress bar and its Cancel."""
PAUSE_SECONDS = 1.0
"""A large mask is measured once it has rested this long."""


class Answer(NamedTuple):
    prediction: np.ndarray
    complete: bool
    lessons_key: str
    learned_from: tuple[str, ...]
    """The other leaves of the album, if the scan is a leaf."""


class LiveDetection:
    """Only the answer to the newest scribbles is ever taken."""

    measured = Signal()
    """`coverage` and `unsure` have caught up with the mask."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._forget()
        session.opened.connect(self._open)
        session.leaving.connect(self._leave)
        session.leafing.taught.connect(self.find)

    def _forget(self) -> None:
        """Let go of all that belonged to the last scan."""
        self._detector: Detector | None = None
        self._reads: tuple[Cube, np.ndarray] | None = None
        """The detector's scan, and what is withheld from it."""
        self._asked: tuple[np.ndarray | None, str] = None, ""
        self._inherited: Provenance | None = None
        """Of the prediction that a leaf came with, if it is opened outside its album with no marks of its own."""
        self._newest: Answer | None = None
        self._measured_mask: np.ndarray | None = None
        self.coverage = ""
        self.unsure: np.ndarray | None = None
        """None while it is unsure nowhere."""

    @property
    def _work(self) -> Work:
        assert self._session.work is not None
        return self._session.work

    @property
    def _quiet(self) -> bool:
        return math.prod(self._work.cube.size) <= QUIET_PIXELS

    def prepare(self) -> None:
        """Read the scan while the first marks are being made. If that fails, the first stroke will say why."""
        earlier, detector = self._detector, self._current_detector()
        self._session.jobs.run(
            Job.PREPARING_TO_FIND,
            detector.features,
            on_error=lambda error: None,
            quiet=True,
            interrupt=detector is not earlier,
        )

    def measure(self) -> None:
        still = copy(self._work.marking)
        large = is_large(still.size)
        if large and still.mask is not self._measured_mask:
            self.coverage, self._measured_mask = "", still.mask

        def work(progress: Progress) -> tuple[str, np.ndarray]:
            progress.cancelled.wait(PAUSE_SECONDS * large)
            progress.check()
            return describe_mask(still.mask) if marked(still.mask) else "", unsure_areas(still)

        self._session.jobs.run(Job.MEASURING_MASK, work, self._measured, quiet=True, interrupt=large)

    def find(self) -> None:
        marking, detector = self._work.marking, self._current_detector()
        visible = around_mouse(self._session.viewer, marking.size, max(marking.size))
        scribbles, method = self._asked = marking.scribbles, marking.settings.method
        earlier, place = marking.prediction, self._session.leafing.place
        if why_too_few(scribbles) and place is None:
            self._session.jobs.cancel(Job.FINDING)
            if self._inherited:
                self._work.learned(self._inherited.lessons_key, self._inherited.learned_from)
            marking.set_prediction(marking.inherited)
            return

        def work(progress: Progress) -> Iterator[Answer]:
            key, teachers = place.album.teachers_for(place.name, progress.part(0, 0)) if place else ("", [])
            teachers = suited(teachers, detector, scribbles, method, progress.part(0, 0))
            if why_too_few(scribbles) and not teachers:
                yield Answer(np.zeros_like(earlier), True, key, ())
                return
            lessons, names = [teacher.lesson for teacher in teachers], tuple(teacher.name for teacher in teachers)
            answers = detector.predict_live(scribbles, method, earlier, visible, lessons=lessons, progress=progress)
            for prediction, complete in answers:
                self._newest = answer = Answer(frozen(prediction), complete, key, names)
                yield answer

        self._session.jobs.run(Job.FINDING, work, self._found, quiet=self._quiet)

    def add_spot(self, row: int, column: int) -> None:
        detector, marking = self._current_detector(), self._work.marking
        prediction = marking.prediction
        self._session.jobs.run(
            Job.ADDING_SPOT,
            lambda progress: spot_around(detector.features(progress), prediction, row, column),
            lambda spot: marking.correct(spot, ADDED),
            about=f"at {column}, {row}",  # A second click must not supersede the first.
            quiet=self._quiet,
        )

    def _open(self, work: Work) -> None:
        self._forget()
        self._inherited = work.provenance if marked(work.marking.inherited) else None
        work.changed.marking.connect(self._follow)
        self._follow()

    def _leave(self, work: Work) -> None:
        work.changed.marking.disconnect(self._follow)

    def _follow(self) -> None:
        marking = self._work.marking
        asked = self._asked[0] is marking.scribbles and self._asked[1] == marking.settings.method
        protection_changed = self._reads is not None and self._reads[1] is not marking.protected
        if protection_changed:  # The scan is read again, in a job that the next stroke does not start over.
            self.prepare()
        if marking.outdated and (protection_changed or not (asked and self._reads)):
            self.find()
        self.measure()

    def _current_detector(self) -> Detector:
        cube, protected = self._work.cube, self._work.marking.protected  # Calibrating changes the cube.
        if not (self._detector and self._reads and self._reads[0] is cube and self._reads[1] is protected):
            self._detector, self._reads = Detector(cube.without(protected)), (cube, protected)
        return self._detector

    def _found(self, answer: Answer) -> None:
        if not answer.complete and answer is not self._newest:  # The window has fallen behind.
            return
        self._newest = None if answer.complete else self._newest
        if answer.complete and self._work.provenance:
            self._work.learned(answer.lessons_key, answer.learned_from)
        self._work.marking.set_prediction(answer.prediction, complete=answer.complete)

    def _measured(self, answer: tuple[str, np.ndarray]) -> None:
        self.coverage, unsure = answer
        self.unsure = unsure if unsure.any() else None
        self.measured.emit()
