"""Running a detector over a scan, tile by tile."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from ..cube import Cube, of_size, refuse_plain_array
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from ..tiling import THREADS, Window, in_parallel, serial_blas, tiles
from .features import Features
from .learning import weigh_evidence
from .lesson import Lesson
from .marking import Marking, MaskSettings, why_too_few
from .registry import DEFAULT_DETECTOR, Classifier, detector_named

TILE = (256, 512)


def detect(
    cube: Cube,
    scribbles: ArrayLike | None = None,
    method: str = MaskSettings.method,
    *,
    like: tuple[Cube, ArrayLike] | None = None,
    sensitivity: int = MaskSettings.sensitivity,
    grow: int = MaskSettings.grow,
    smallest_spot: int = MaskSettings.smallest_spot,
    protected: ArrayLike | None = None,
    within: ArrayLike | None = None,
    progress: Progress = SILENT,
) -> np.ndarray:
    """Find the damage from a few marks.

    Parameters
    ----------
    cube : Cube
        The scan.
    scribbles : (rows, columns) array_like, optional
        1 on some damage, 2 on any clean paint that was taken for it, and 0 elsewhere.
    method : {"adaptive", "forest"}
        The default carries across paints. The other is the published forest, on raw spectra.
    like : (Cube, array_like), optional
        Another scan with the same bands and the same damage, and the scribbles on it. This scan then needs none.
    sensitivity : int
        From 1 to 99. Higher takes in fainter and less certain damage.
    grow : int
        Pixels by which to widen every spot, from -20 to 20.
    smallest_spot : int
        The area, in pixels, below which a spot is left out.
    protected : (rows, columns) array_like, optional
        Non-zero on what must be neither in the mask nor learned from.
    within : (rows, columns) array_like, optional
        Non-zero in the area to search. Marks outside it are still learned from.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    (rows, columns) ndarray of bool
        True on damage.

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> scribbles = np.zeros(sample.moldy.size, np.uint8)
    >>> scribbles[::8][~sample.mask[::8]] = 2
    >>> scribbles[sample.density > 0.6] = 1
    >>> mask = mr.detect(sample.moldy, scribbles, sensitivity=60)
    >>> mask.shape, bool(mask[scribbles == 1].all())
    ((64, 64), True)
    """
    refuse_plain_array(cube)
    marking = Marking(cube.size)
    if scribbles is not None:
        marking.load_scribbles(scribbles)
    lessons = []
    if like is not None:
        refuse_plain_array(like[0])
        taught = Marking(like[0].size)
        taught.load_scribbles(like[1])
        lessons.append(Detector(like[0]).lesson(taught.scribbles, progress=progress.part(0, 0.3)))
        progress = progress.part(0.3, 1)
    marking.adjust(method=method, sensitivity=sensitivity, grow=grow, smallest_spot=smallest_spot)
    if protected is not None:
        marking.protect(of_size(protected, cube.size, "protected area") != 0)
    if within is not None:
        marking.search_within(of_size(within, cube.size, "area to search") != 0)
    marking.set_prediction(
        Detector(cube.without(marking.protected)).predict(marking.scribbles, method, lessons=lessons, progress=progress)
    )
    return marking.mask.copy()


class Detector:
    """Answers any number of scribbles on one scan, which it reads only once. Safe to share between threads."""

    def __init__(self, cube: Cube) -> None:
        self.cube = cube
        self._features: Features | None = None
        self._reading = threading.Lock()

    def features(self, progress: Progress = SILENT) -> Features:
        with self._reading:
            self._features = self._features or Features(self.cube, progress)
        return self._features

    def lesson(self, scribbles: np.ndarray, *, lessons: Sequence[Lesson] = (), progress: Progress = SILENT) -> Lesson:
        """What these marks teach. With the `lessons` that they correct, they may be Clean strokes alone."""
        if not lessons and (reason := why_too_few(scribbles)):
            raise MoldRestoreError(reason)
        features = self.features(progress.part(0, 0.7))
        return weigh_evidence(features, features.shrunk(scribbles), lessons, progress.part(0.7, 1))[1].lesson

    def predict(
        self, scribbles: np.ndarray, method: str, *, lessons: Sequence[Lesson] = (), progress: Progress = SILENT
    ) -> np.ndarray:
        """uint8 belief in damage, for `Marking.set_prediction`. With lessons, there need be no scribbles."""
        prediction = np.empty(self.cube.size, np.uint8)
        classifier = self._learned(scribbles, method, lessons, progress)
        # Nobody waits for the first tile, and larger ones waste less on their margins.
        for window, part in _answers(classifier, self._tiles(classifier.step * min(classifier.step, 2)), progress):
            prediction[window] = part
        return prediction

    def predict_live(
        self,
        scribbles: np.ndarray,
        method: str,
        earlier: np.ndarray,
        visible: Window,
        *,
        lessons: Sequence[Lesson] = (),
        progress: Progress = SILENT,
    ) -> Iterator[tuple[np.ndarray, bool]]:
        """The earlier prediction, renewed from the middle of the visible area outwards, and whether it is complete."""
        classifier = self._learned(scribbles, method, lessons, progress)
        windows = sorted(self._tiles(classifier.step), key=lambda window: _remoteness(window, visible))
        in_sight = sum(not _remoteness(window, visible)[0] for window in windows)
        prediction = earlier.copy()
        for done, (window, part) in enumerate(_answers(classifier, windows, progress), 1):
            prediction[window] = part
            if done in (in_sight, len(windows)) or (done < in_sight and (done - 1) % (2 * THREADS) == 0):
                yield prediction.copy(), done == len(windows)

    def _tiles(self, scale: int) -> list[Window]:
        return tiles(self.cube.size, TILE[0] * scale, TILE[1] * scale)

    def _learned(self, scribbles: np.ndarray, method: str, lessons: Sequence[Lesson], progress: Progress) -> Classifier:
        if not lessons and (reason := why_too_few(scribbles)):
            raise MoldRestoreError(reason)
        chosen = detector_named(method)
        with ThreadPoolExecutor(1) as pool:  # scikit-learn takes as long to import as a large scan takes to read.
            loading = pool.submit(lambda: chosen.module)
            if method == DEFAULT_DETECTOR:
                self.features(progress.part(0, 0.35))
            learn = loading.result().learn
        with serial_blas():
            classifier: Classifier = learn(self.cube, self.features, scribbles, lessons, progress.part(0.35, 0.5))
        return classifier


def _answers(classifier: Classifier, windows: list[Window], progress: Progress) -> Iterator[tuple[Window, np.ndarray]]:
    beliefs = in_parallel(lambda window: np.rint(255 * classifier.predict(window)).astype(np.uint8), windows)
    return zip(progress.part(0.5, 1).over(windows, "Finding the damage"), beliefs, strict=True)


def _remoteness(window: Window, visible: Window) -> tuple[bool, float]:
    """Whether a window is out of sight, and how far it lies from the middle of the view."""
    pairs = list(zip(window, visible, strict=True))
    hidden = any(part.stop <= seen.start or part.start >= seen.stop for part, seen in pairs)
    return hidden, sum((part.start + part.stop - seen.start - seen.stop) ** 2 for part, seen in pairs)
