"""The detectors on offer. One entry here puts a detector in the dock, the command and the saved work.

A detector is a module with one function,

    learn(cube, features: Callable[[Progress], Features], scribbles, lessons: Sequence[Lesson], progress) -> Classifier

`features` reads the scan on its first call only. The scribbles are of the cube's size. They hold some damage, unless
there are lessons from other leaves.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal, Protocol

from ..errors import MoldRestoreError

if TYPE_CHECKING:
    import numpy as np

    from ..tiling import Window


class Classifier(Protocol):
    """A detector that has learned from scribbles. It is asked for several windows at once."""

    step: int
    """It works on pixels that stand for step x step of the scan's, and so takes windows that much larger."""

    def predict(self, window: Window) -> np.ndarray:
        """(rows, columns) belief in mold, from 0 to 1. A pixel gets the same answer in any window."""


@dataclass(frozen=True)
class DetectionMethod:
    name: str
    module_name: str
    title: str
    """What the dock calls it."""
    summary: str
    """Follows its name in the dock's tip and the command's help."""

    @property
    def module(self) -> ModuleType:
        """Imported when first needed, since scikit-learn is slow to import."""
        return import_module(f".{self.module_name}", __package__)


DEFAULT_DETECTOR = "adaptive"
DETECTORS = {
    detector.name: detector
    for detector in (
        DetectionMethod("adaptive", "adaptive", "On any paint", "carries across paints"),
        DetectionMethod("forest", "published", "On marked paints only", "is the published one, on raw spectra"),
    )
}
TITLES = {name: detector.title for name, detector in DETECTORS.items()}
SUMMARIES = ". ".join(f"{detector.title} ({name}) {detector.summary}" for name, detector in DETECTORS.items())

if TYPE_CHECKING:
    DetectorName = str
else:
    DetectorName = Literal[*DETECTORS]  # The form's choices, and what a saved setting is checked against.


def detector_named(name: str) -> DetectionMethod:
    if name not in DETECTORS:
        raise MoldRestoreError(f"There is no detector '{name}'. Choose from: {', '.join(DETECTORS)}.")
    return DETECTORS[name]
