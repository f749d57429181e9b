"""What the handwork on one leaf teaches the detector about the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...detection import spots
from ...detection.labels import ADDED, CLEAN, ERASED, MOLD
from ...detection.marking import Marking, why_too_few
from ...detection.registry import DEFAULT_DETECTOR
from ...progress import Progress
from ..work import Work

if TYPE_CHECKING:
    from ...detection.lesson import Lesson
    from ...detection.run import Detector


class Teacher(NamedTuple):
    """A marked leaf, without its scan."""

    name: str
    lesson: Lesson


def examples_in(marking: Marking) -> np.ndarray:
    """The scribbles, with the corrections as further ones. The rim of what was added may be clean paint."""
    examples = marking.scribbles.copy()
    if marking.corrections.any():
        examples[marking.corrections == ERASED] = CLEAN
        examples[spots.grow(marking.corrections == ADDED, -1)] = MOLD
    return examples


def teacher_of(name: str, work: Work, earlier: Sequence[Teacher], progress: Progress) -> Teacher | None:
    """None if its marks teach nothing. They may only correct what the `earlier` taught, so they are read with that."""
    detector, examples = _detector(work), examples_in(work.marking)
    lessons = [
        teacher.lesson for teacher in suited(earlier, detector, examples, DEFAULT_DETECTOR, progress.part(0, 0.6))
    ]
    if not examples.any() or (why_too_few(examples) and not lessons):
        return None
    return Teacher(name, detector.lesson(examples, lessons=lessons, progress=progress.part(0.6, 1)))


def suited(
    teachers: Sequence[Teacher], detector: Detector, scribbles: np.ndarray, method: str, progress: Progress
) -> list[Teacher]:
    """Those that this scan can learn from: of the same bands, and with some damage among their marks or its own."""
    if not teachers or method != DEFAULT_DETECTOR:
        return []
    nm = detector.features(progress).nm
    found = [teacher for teacher in teachers if teacher.lesson.suits(nm)]
    return found if any(teacher.lesson.films for teacher in found) or not why_too_few(scribbles) else []


def find_damage(work: Work, lessons_key: str, teachers: Sequence[Teacher], progress: Progress) -> None:
    """Renew the prediction, from the work's own scribbles and the teachers that suit it. With neither, it is empty."""
    marking, detector, method = work.marking, _detector(work), work.marking.settings.method
    teachers = suited(teachers, detector, marking.scribbles, method, progress.part(0, 0.4))
    prediction = np.zeros(marking.size, np.uint8)
    if teachers or not why_too_few(marking.scribbles):
        lessons = [teacher.lesson for teacher in teachers]
        prediction = detector.predict(marking.scribbles, method, lessons=lessons, progress=progress.part(0.4, 1))
    marking.set_prediction(prediction)
    work.learned(lessons_key, [teacher.name for teacher in teachers])


def _detector(work: Work) -> Detector:
    from ...detection.run import Detector  # Slow to import, and saving work does without it.

    return Detector(work.cube.without(work.marking.protected))
