"""Pairing moldy pixels with clean pixels of the same paint nearby.

Matching on the near infrared alone would make any mold seem to clear there. So each pixel starts with its nearest clean
neighbour, the typical difference is learned from those pairs, and the match is then the clean pixel that differs from
the moldy one in that way.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from ..tiling import scattered

MOLD_PIXELS, CLEAN_PIXELS = 1500, 6000
RIM, NEARBY = 2, 20
"""Clean pixels are taken between these distances from the mask: nearer ones may carry a faint rim."""
STRIP_ROWS, MOST_STRIPS = 64, 8
"""A larger scan is sampled in a few strips, since scattered pixels would touch every page of its file."""
ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Pairs:
    places: np.ndarray
    """(2, pairs): the rows and columns of the moldy pixels."""
    moldy: np.ndarray
    clean: np.ndarray
    """Both are (pairs, bands) reflectance."""
    depth: np.ndarray
    """How far inside the mask each moldy pixel lies."""


def match_pairs(cube: Cube, mask: np.ndarray, *, progress: Progress = SILENT) -> Pairs:
    """Pairs for a seeded sample of a boolean mask that is neither empty nor full."""
    rng = np.random.default_rng(0)
    sampled = mask & _sampled_rows(mask, rng)[:, None]
    outside, beside = _distance_to(mask), _distance_to(sampled)
    clean = outside > (RIM if outside.max() > RIM else 0)
    places = np.array(scattered(sampled, MOLD_PIXELS, rng))
    others = np.array(scattered(clean & (beside <= beside[clean].min() + NEARBY), CLEAN_PIXELS, rng))
    progress.update(0.1, "Reading spectra")
    spectra = cube.pixels(*np.hstack([places, others]))
    _, logs = wide_logs(cube, spectra, 25)
    usable = np.isfinite(logs).all(axis=1) & (logs.shape[1] > 0)
    moldy, pool = (part[usable[part]] for part in np.split(np.arange(len(spectra)), [places.shape[1]]))
    if not len(moldy) or not len(pool):
        raise MoldRestoreError("The scan holds no data under the mask, or none around it. Mark damage on the painting.")
    places, others = places[:, moldy], others[:, pool - places.shape[1]]
    apart = sum(np.subtract.outer(a, b, dtype=np.float32) ** 2 for a, b in zip(places, others, strict=True))
    match = _best_matches(logs[moldy], logs[pool], np.asarray(apart), progress.part(0.5, 1))
    return Pairs(places, spectra[moldy], spectra[pool[match]], _distance_to(~mask)[tuple(places)])


def wide_logs(cube: Cube, spectra: np.ndarray, width_nm: float) -> tuple[list[np.ndarray], np.ndarray]:
    """Each wide band's wavelengths, and (pixels, wide bands) log means. Bands that most pixels lack are left out."""
    known = np.isfinite(spectra)
    used = np.flatnonzero(cube.usable_bands(spectra))
    nm = cube.wavelengths[used]
    _, starts = np.unique((nm - cube.wavelengths[0]) // width_nm, return_index=True)
    with np.errstate(invalid="ignore"):
        sums = np.add.reduceat(np.where(known, spectra, 0)[:, used], starts, axis=1)
        means = sums / np.add.reduceat(known[:, used], starts, axis=1, dtype=np.float32)
    lit = means[means > 0]
    # The floor keeps the noise of black pixels from ruling, whatever the scan's scale.
    return np.split(nm, starts[1:]), np.log(means.clip(0) + (0.02 * np.median(lit) if lit.size else 1))


def _best_matches(moldy: np.ndarray, clean: np.ndarray, apart: np.ndarray, progress: Progress) -> np.ndarray:
    """For each moldy pixel, the index of a clean one. `apart` holds their squared distances in the picture."""
    match = apart.argmin(axis=1)
    remoteness = 4 * np.log1p(apart / 8**2)  # A far pixel must be a much better match than a near one.
    for _ in progress.over(range(ROUNDS), "Finding the same paint nearby"):
        differences = moldy - clean[match]
        typical = np.median(differences, axis=0)
        # Pairs of different paints stand out in the longest wavelengths, and must not teach what mold does.
        odd = np.abs(differences - typical)[:, -max(1, moldy.shape[1] // 4) :].mean(axis=1)
        taught = (differences - typical)[odd <= np.quantile(odd, 0.7)]
        spreads, axes = np.linalg.eigh(taught.T @ taught / len(taught))
        whiten = (axes / np.sqrt(spreads.clip(0) + 0.02**2)).astype(np.float32)
        wanted, offered = (moldy - typical) @ whiten, clean @ whiten
        match = (np.square(offered).sum(axis=1) - 2 * wanted @ offered.T + remoteness).argmin(axis=1)
    return match


def _sampled_rows(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    strip = np.arange(len(mask)) // STRIP_ROWS
    area = np.bincount(strip, np.count_nonzero(mask, axis=1))
    count = min(MOST_STRIPS, int(np.count_nonzero(area)))
    return np.isin(strip, rng.choice(len(area), count, replace=False, p=area / area.sum()))


def _distance_to(where: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~where).view(np.uint8), cv2.DIST_L2, 3)
