"""The detector of doi:10.3390/rs16162882: a random forest on raw spectra, then a 3 x 3 opening and dilation."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ..cube import Cube
from ..errors import MoldRestoreError
from ..progress import Progress
from ..tiling import THREADS, Window, grown
from .features import Features
from .forest import share_of_votes
from .labels import CLEAN, MOLD
from .lesson import Lesson
from .registry import Classifier
from .spots import SQUARE

TREES = 100
"""The paper gives no number. This is scikit-learn's default."""
MOST_EXAMPLES = 20_000
"""Of each kind, so that a filled-in area of a large scan cannot exhaust the memory."""


def learn(
    cube: Cube,
    features: Callable[[Progress], Features],
    scribbles: np.ndarray,
    lessons: Sequence[Lesson],
    progress: Progress,
) -> Classifier:
    if lessons:
        raise MoldRestoreError("The published detector cannot use marks from another leaf. Choose the default one.")
    if not (scribbles == CLEAN).any():
        raise MoldRestoreError("The published detector needs clean paint too. Add a Clean stroke.")
    return PublishedForest(cube, scribbles, progress)


class PublishedForest:
    step = 1

    def __init__(self, cube: Cube, scribbles: np.ndarray, progress: Progress) -> None:
        progress.update(0, "Learning the damage")
        rng, marks = np.random.default_rng(0), scribbles.ravel()
        kinds = [rng.permutation(np.flatnonzero(marks == label))[:MOST_EXAMPLES] for label in (MOLD, CLEAN)]
        chosen = np.sort(np.concatenate(kinds))
        spectra = cube.pixels(*np.unravel_index(chosen, cube.size))
        self._cube, self._bands = cube, np.flatnonzero(cube.usable_bands(spectra))
        spectra = spectra[:, self._bands]
        whole = np.isfinite(spectra).all(1)  # Or the trees would learn from which bands are missing.
        if len(np.unique(marks[chosen][whole])) < 2 or not len(self._bands):
            raise MoldRestoreError("The scan has no data under the Damage or the Clean marks. Mark somewhere else too.")
        self._forest = RandomForestClassifier(TREES, random_state=0, n_jobs=THREADS)
        self._forest.fit(spectra[whole], marks[chosen][whole] == MOLD)

    def predict(self, window: Window) -> np.ndarray:
        """The share of the trees that vote for mold. Thresholding and the morphology can be done in either order."""
        around, inner = grown(window, 3, self._cube.size)
        part = self._cube.crop(around)
        votes, blank = np.empty(part.size, np.float32), np.empty(part.size, bool)
        for strip in part.strips():
            spectra = part.read(strip, self._bands)
            votes[strip] = share_of_votes(self._forest, spectra.reshape(-1, len(self._bands))).reshape(
                spectra.shape[:2]
            )
            blank[strip] = np.isnan(spectra).all(2)
        return (cv2.dilate(cv2.morphologyEx(votes * ~blank, cv2.MORPH_OPEN, SQUARE), SQUARE) * ~blank)[inner]
