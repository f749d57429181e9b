"""The autoencoder's choice of samples: a window that grows until it holds enough similar clean pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from ..compiled import kernel
from ..progress import SILENT, Progress
from ..spectra.similarity import difference_variance, inlined, jeffries_matusita, sam, sid, sid_sam
from ..tiling import Window, grown, scattered
from .neural.network import Examples
from .neural.task import Task

FIRST_WINDOW = 5
PAINTS = 8
TYPICAL = 0.75
"""Two pixels are similar if each term is lower than it is for this share of clean pixels and their neighbours."""
MOST_COMPARISONS = 10_000_000
"""Of a masked pixel with a candidate, between two looks at Cancel."""


@dataclass(frozen=True, eq=False)
class Samples:
    """Some masked pixels, and the clean pixels chosen for them."""

    inputs: np.ndarray
    examples: Examples
    chosen: np.ndarray
    """(pixels, samples) rows of `examples`."""
    unlike: np.ndarray
    """Up to 1 is similar. Where the largest window holds too few such, the least unlike make up the number;
    and where it holds too few clean pixels, the rest are infinitely unlike."""
    distances: np.ndarray


class Sampler:
    """Learns this scan's thresholds, and then searches tile by tile."""

    def __init__(
        self, task: Task, *, count: int, largest_window: int, spatial: bool, terms: Sequence[bool], seed: int
    ) -> None:
        """`terms` says which tests count: SAM, SID, SID-SAM, the variance of the difference, and the best band."""
        self._task, self._count, self._largest, self._spatial, self._seed = task, count, largest_window, spatial, seed
        rows, columns = scattered(~task.mask, 3000)
        beside = np.minimum(columns + 1, task.mask.shape[1] - 1)
        first, second, colours = (
            task.infrared_at(rows, columns),
            task.infrared_at(rows, beside),
            task.visible.at(rows, columns),
        )
        known = np.isfinite(np.hstack([first, second, colours])).all(axis=1)
        self.band = separating_band(first[known], colours[known])
        """The bin of the near infrared that best tells the paints apart."""
        self._floor = 1e-3 * float(np.abs(task.centre).mean()) or 1.0  # SID needs positive spectra; noise dips below 0.
        typical = _all_terms(np.maximum(first[known], self._floor), np.maximum(second[known], self._floor), self.band)
        limits = (
            np.maximum(np.quantile(typical, TYPICAL, axis=0), 1e-3 * typical.mean(axis=0))
            if len(typical)
            else np.zeros(5)
        )
        self._limits = np.where(np.array(terms) & (limits > 0), limits, np.inf)

    def around(self, window: Window, where: np.ndarray, progress: Progress = SILENT) -> Samples:
        """The samples of the pixels of `where[window]`. It heeds Cancel, but reports no progress."""
        task = self._task
        around, inner = grown(window, self._largest // 2, where.shape)
        infrared, measured = task.infrared(around)
        scores = task.visible.image(around)
        clean = ~task.mask[around] & measured & np.isfinite(scores[..., 0])
        pixels = np.argwhere(where[window]) + np.array([part.start for part in inner])
        offsets = growing_window(self._largest) if self._spatial else anywhere(self._largest, clean.shape, self._seed)
        positive = np.maximum(infrared, self._floor)
        parts = []
        for some in np.array_split(pixels, 1 + len(pixels) * len(offsets) // MOST_COMPARISONS):
            progress.check()
            parts.append(_search(positive, clean, some, offsets, self._count, self.band, self._limits))
        found, unlike = map(np.concatenate, zip(*parts, strict=True))
        used = np.zeros(clean.shape, bool)
        used.flat[found[np.isfinite(unlike)]] = True
        rows, columns = np.divmod(found, clean.shape[1])
        return Samples(
            task.standard(infrared[inner][where[window]]),
            Examples(task.standard(infrared[used]), scores[used]),
            np.maximum(np.cumsum(used, dtype=np.int32)[found] - 1, 0),
            unlike,
            np.maximum(1, np.hypot(rows - pixels[:, :1], columns - pixels[:, 1:])).astype(np.float32),
        )


def growing_window(largest: int) -> np.ndarray:
    """Row and column offsets from the centre outward, each with the half-width of the first window that holds it."""
    rows, columns = np.indices((largest | 1, largest | 1)).reshape(2, -1) - largest // 2
    rings = np.maximum(np.maximum(abs(rows), abs(columns)), FIRST_WINDOW // 2)
    return np.stack([rows, columns, rings], axis=1)[np.lexsort((rows**2 + columns**2, rings))]


def anywhere(largest: int, shape: tuple[int, ...], seed: int) -> np.ndarray:
    """Offsets that meet as many pixels as the largest window does, but with no regard for nearness."""
    count = 4 * largest**2  # Three in four fall outside the picture.
    rows, columns = (
        np.random.default_rng([seed, axis]).integers(1 - shape[axis], shape[axis], count) for axis in (0, 1)
    )
    return np.stack([rows, columns, np.arange(count) // 100], axis=1)


def separating_band(infrared: np.ndarray, colours: np.ndarray) -> int:
    """The band of highest mean Jeffries-Matusita distance between paints, which are found by clustering colours."""
    count = min(PAINTS, len(colours) // 10)
    if count < 2:
        return 0
    first_guess = (np.argsort(np.argsort(colours[:, 0])) * count // len(colours)).astype(np.int32)
    rounds = (cv2.TERM_CRITERIA_MAX_ITER, 20, 0)
    labels = cv2.kmeans(colours, count, first_guess[:, None], rounds, 1, cv2.KMEANS_USE_INITIAL_LABELS)[1].ravel()
    paints = [infrared[labels == label] for label in np.flatnonzero(np.bincount(labels.astype(int)) > 2)]
    return int(np.argmax(sum(jeffries_matusita(*pair) for pair in combinations(paints, 2))))


@kernel(error_model="numpy")
def _all_terms(first: np.ndarray, second: np.ndarray, band: int) -> np.ndarray:
    terms = np.empty((len(first), 5))
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        angle, divergence = sam(a, b), sid(a, b)
        terms[pair, 0], terms[pair, 1], terms[pair, 2] = angle, divergence, sid_sam(divergence, angle)
        terms[pair, 3], terms[pair, 4] = difference_variance(a, b), abs(a[band] - b[band])
    return terms


@inlined
def _unlikeness(a: np.ndarray, b: np.ndarray, band: int, limits: np.ndarray, bound: float) -> float:
    """The worst term over its threshold; roots make each grow in proportion. Cheap terms first, up to `bound`."""
    worst = abs(a[band] - b[band]) / limits[4]
    if worst < bound:
        worst = max(worst, np.sqrt(difference_variance(a, b) / limits[3]))
    if worst < bound:
        angle = sam(a, b)
        worst = max(worst, angle / limits[0])
        if worst < bound:
            divergence = sid(a, b)
            worst = max(worst, np.sqrt(divergence / limits[1]), np.cbrt(sid_sam(divergence, angle) / limits[2]))
    return worst


@kernel(error_model="numpy")
def _search(
    image: np.ndarray,
    clean: np.ndarray,
    pixels: np.ndarray,
    offsets: np.ndarray,
    count: int,
    band: int,
    limits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    height, width = clean.shape
    found = np.zeros((len(pixels), count), np.int32)
    unlike = np.full((len(pixels), count), np.inf, np.float32)
    for pixel in range(len(pixels)):
        own = image[pixels[pixel, 0], pixels[pixel, 1]]
        worst, bound = 0, np.inf
        for at in range(len(offsets)):
            if bound <= 1 and offsets[at, 2] != offsets[at - 1, 2]:
                break
            row, column = pixels[pixel, 0] + offsets[at, 0], pixels[pixel, 1] + offsets[at, 1]
            if 0 <= row < height and 0 <= column < width and clean[row, column]:
                score = _unlikeness(own, image[row, column], band, limits, bound)
                if score < bound:
                    found[pixel, worst], unlike[pixel, worst] = row * width + column, score
                    worst = int(np.argmax(unlike[pixel]))
                    bound = unlike[pixel, worst]
    return found, unlike
