"""The clean paint of a scan: its classes of colour, their texture, and which of them lie near any place.

Each class is a Gaussian in log reflectance. A last, very broad class stands for *strange* paint, which is like nothing
clean. The *donors* of a place are the clean pixels on a spiral around it. They give each class's local share and mean.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..errors import MoldRestoreError
from ..tiling import Window, in_parallel, tiles
from .algebra import fast, stacked
from .bands import from_log
from .grids import CLOSENESS, STEPS, depths, line_height, near
from .mixture import first_shares, moments, quadratic_terms, refine
from .noise import texture_and_noise
from .working_copy import WorkingCopy

CLASSES, SAMPLE, ROUNDS = 32, 10_000, 7
PIXELS_A_CLASS = 100
FEWEST_CLEAN = 30
RIM = 3
"""Pixels this near the mask may carry damage that it missed. No class is learned from them, if there are others."""
NEARBY = 20
"""Clean pixels are sampled with a weight that halves at this distance from the mask."""
LEAST_SPREAD, LEAST_NOISE = 0.002, 0.1
"""No class is tighter than this in log reflectance, plus this share of the sensor's variance."""
STRANGE_SHARE = 3e-3
STRANGE_SPREAD, STRANGE_WIDTH_NM, STRANGE_ROUGHNESS = 0.4, 70, 0.04
"""A strange paint may differ from the known ones by any curve of this height and smoothness, and a little besides."""
STRANGE_TEXTURE = 4.0
"""Its texture may be this many times the usual variance."""
FAR_SHARE = 0.02
"""The chance of a class that no donor shows, relative to its share of the whole scan."""
DONORS, FARTHEST = 520, 400
SHRINKAGE = 1.5
"""A class's local mean leans towards its overall one as if by this many more donors."""
ALIKE = 4.0
"""A neighbour counts half when its squared step is this many times the usual one."""
LAGS = np.array([(0, 2), (2, 0), (0, -2), (-2, 0), (3, 3), (3, -3), (-3, 3), (-3, -3)])
"""Steps that are long enough to cross the damage's grain, and mostly too short to leave a paint."""
FAINT_LINE, BESIDE_LINES = 0.1, 3
"""A line or an edge that stands this high, in log reflectance, is taken to be the object's own. It mixes the paints
up to this far away."""
NO_DONOR, RULED_OUT = 255, np.float32(1e-9)
BATCH = 2048


@dataclass(frozen=True, eq=False)
class Palette:
    """The classes are the last axis of each array, with the strange one last of all."""

    scan: WorkingCopy
    centre: np.ndarray
    """(bands, 1): the mean paint. Quadratic terms are taken about it, which keeps single precision exact enough."""
    noise: np.ndarray
    """The sensor's variance in reflectance."""
    shares: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    roughness: np.ndarray
    """The covariance of a pixel about the weighted mean of its neighbours."""
    texture: np.ndarray
    """The covariance of a step by one of the `LAGS`."""
    usual_step: float
    classes: np.ndarray
    """(rows, columns) uint8: each clean pixel's class, or `NO_DONOR`."""
    rare: np.ndarray
    """(rows, columns): the clean pixels that fit their class worst, about a quarter of them."""
    donors: np.ndarray
    """`classes`, without the pixels that may be damaged."""

    on_line: np.ndarray
    """(rows, columns): true along lines and edges, with or without damage over them."""
    plain: np.ndarray | None = None
    """(rows, columns): true where the paint is known to lie away from them."""
    plain_odds: np.ndarray | float = 1
    """How much less likely each class is there. The grey between ink and paper fills no wide area."""

    def terms(self, logs: np.ndarray) -> np.ndarray:
        return quadratic_terms((logs - self.centre).T)

    def without(self, where: np.ndarray) -> Palette:
        """With no donors there. A class that lies mostly there was damage, and is ruled out."""
        every, lost = (np.bincount(found.ravel(), minlength=256) for found in (self.donors, self.donors[where]))
        gone = lost > every / 2
        donors = np.where(where | gone.take(self.donors), NO_DONOR, self.donors)
        return replace(self, donors=donors, shares=np.where(gone[: len(self.shares)], RULED_OUT, self.shares))

    def seen_through(self, where: np.ndarray) -> Palette:
        """For damage that hides no line there, so that the paints of edges need not be expected anywhere else."""
        plain, count = ~near(self.on_line, BESIDE_LINES), len(self.shares)
        some, every = (np.bincount(found.ravel(), minlength=256)[:count] for found in (self.donors[plain], self.donors))
        odds = np.minimum((some + 1) / (every * (some.sum() / (every.sum() + 1)) + 1), 1) ** 2
        return replace(self, plain=plain & where, plain_odds=odds.astype(np.float32))

    def around(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At these places, the (classes, places) shares and the (places, classes, bands) means."""
        sums = _donor_sums(self.scan.image, self.donors, rows, columns, *spiral(), len(self.shares))
        sums[:, -1] = sums[:, :-1].sum(axis=1)  # With nothing else to go by, strange paint is like its surroundings.
        weight, squares = sums[..., -2], sums[..., -1]
        lean = (SHRINKAGE * squares / (weight + 1e-9) + 1e-6)[..., None]
        means = (sums[..., :-2] + lean * self.means.T) / (weight[..., None] + lean)
        shares = weight / (weight[:, -1:] + 1e-9) + FAR_SHARE * self.shares
        if self.plain is not None:
            shares[self.plain.take(np.ravel_multi_index((rows, columns), self.plain.shape, mode="clip"))] *= (
                self.plain_odds
            )
        shares[:, -1] = STRANGE_SHARE
        return stacked(shares), means


def likeness(steps: np.ndarray, usual_step: float) -> np.ndarray:
    """The weights of a pixel's neighbours, from their (8, pixels) mean squared steps."""
    return CLOSENESS / (1 + steps / (ALIKE * usual_step))


def pixels_at(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(..., bands, pixels) for (..., pixels) places. Beyond the picture, its border stands in."""
    flat = np.ravel_multi_index((rows, columns), image.shape[:2], mode="clip")
    return np.ascontiguousarray(image.reshape(-1, image.shape[2]).take(flat, axis=0).mT)


def learn_palette(scan: WorkingCopy, damaged: np.ndarray, rng: np.random.Generator) -> Palette:
    clean = scan.measured & ~scan.backdrop & ~damaged
    if np.count_nonzero(clean) < FEWEST_CLEAN:
        raise MoldRestoreError("Too little of the scan is clean paint to learn from. Use a smaller mask.")
    distance = depths(~damaged)
    safe = clean & (distance > RIM) & ~near(~scan.measured | scan.backdrop, 1)
    if np.count_nonzero(safe) < min(SAMPLE, int(clean.sum()) // 4):
        safe = clean
    rows, columns = _sample(safe, distance, rng)
    paints = pixels_at(scan.image, rows, columns)
    centre, unit = paints.mean(axis=1, keepdims=True), np.eye(len(paints))

    def steps_by(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        to = rows + offsets[..., 0], columns + offsets[..., 1]
        there = clean.take(np.ravel_multi_index(to, clean.shape, mode="clip"))
        return pixels_at(scan.image, *to) - paints, there

    steps, there = steps_by(STEPS[:, None])
    longest = int(clean.shape[0] > clean.shape[1])
    _, noise = texture_and_noise((there[longest] * (from_log(paints + steps[longest]) - from_log(paints))).T)

    terms = quadratic_terms((paints - centre).T)
    floor = np.diag(LEAST_SPREAD**2 + LEAST_NOISE * noise / np.exp(2 * centre[:, 0]))
    count = int(np.clip(len(rows) // PIXELS_A_CLASS, 1, CLASSES))
    mixture, shares = refine(terms, first_shares(paints.T, count, rng), floor, ROUNDS)
    counts, means, covariances = moments(terms, shares, floor)
    apart = np.subtract.outer(scan.bands.nm, scan.bands.nm) / STRANGE_WIDTH_NM
    strange = 2 * np.atleast_2d(np.cov(paints)) + STRANGE_SPREAD**2 * np.exp(-(apart**2) / 2)
    strange += STRANGE_ROUGHNESS**2 * unit

    def by_class(deviations: np.ndarray, counted: np.ndarray | float) -> np.ndarray:
        sizes = np.mean(deviations**2, axis=0)
        weights = counted / (1 + sizes / (2 * ALIKE * np.median(sizes) + 1e-9))  # Outlines count less.
        found, _, spreads = moments(quadratic_terms(deviations.T), shares * weights, 1e-6 * unit)
        return stacked(np.array([*spreads, STRANGE_TEXTURE * np.average(spreads, 0, found) + strange / 50]))

    sizes = np.einsum("sdn,sdn->sn", steps, steps) / len(paints)
    usual_step = float(np.median(sizes)) + LEAST_SPREAD**2
    weights = likeness(sizes, usual_step) * there + 1e-9
    lagged, there = steps_by(LAGS[rng.integers(len(LAGS), size=len(rows))])
    on_line = line_height(scan.image.mean(axis=2)) > FAINT_LINE
    classes, fit = _classified(scan.image, clean, mixture, centre)
    return Palette(
        scan,
        centre,
        noise.astype(np.float32),
        shares=np.append(counts / counts.sum(), STRANGE_SHARE).astype(np.float32),
        means=stacked(np.vstack([means, 0 * means[0]]) + centre.T),
        covariances=stacked(np.array([*covariances, strange])),
        roughness=by_class(np.einsum("sdn,sn->dn", steps, weights / weights.sum(axis=0)), 1.0),
        texture=by_class(lagged, there),
        usual_step=usual_step,
        classes=classes,
        rare=clean & (fit < np.quantile(fit[rows, columns], 0.25)),
        donors=np.where(safe, classes, np.uint8(NO_DONOR)),
        on_line=on_line,
    )


@cache
def spiral() -> tuple[np.ndarray, np.ndarray]:
    """The steps to a place's donors, which thin out with distance, and their weights."""
    turn = np.arange(DONORS)
    places = FARTHEST ** ((turn + 16) / DONORS) * np.exp(1j * turn * np.pi * (3 - np.sqrt(5)))  # The golden angle.
    steps = np.unique(np.rint([places.real, places.imag]).astype(np.intp).T, axis=0)
    return steps, (1 / (2 + np.hypot(*steps.T))).astype(np.float32)


def _sample(safe: np.ndarray, distance: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    found = np.flatnonzero(safe)
    found = rng.choice(found, min(len(found), 5 * SAMPLE), replace=False)
    keys = rng.exponential(size=len(found)) * (NEARBY + distance.take(found).astype(float))
    return np.divmod(np.sort(found[np.argsort(keys)[:SAMPLE]]), safe.shape[1])


def _classified(
    image: np.ndarray, clean: np.ndarray, mixture: np.ndarray, centre: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each clean pixel's likeliest class, and its log density there."""
    classes, fit = np.empty(clean.shape, np.uint8), np.empty(clean.shape, np.float32)

    def classify(strip: Window) -> None:
        paints, labels, densities = image[strip].reshape(-1, len(centre)), classes[strip].ravel(), fit[strip].ravel()
        for part, _ in tiles(paints.shape, BATCH):
            labels[part], densities[part] = _largest(mixture @ quadratic_terms(paints[part] - centre.T))

    list(in_parallel(classify, tiles(clean.shape, max(1, 16 * BATCH // clean.shape[1]))))
    classes[~clean] = NO_DONOR
    return classes, fit


@fast
def _largest(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """numpy's argmax and max along the first axis, in a fifth of the time."""
    which, largest = np.zeros(values.shape[1], np.int32), values[0].copy()
    for row in range(1, len(values)):
        for column in range(values.shape[1]):
            larger = values[row, column] > largest[column]
            which[column] = row if larger else which[column]
            largest[column] = max(values[row, column], largest[column])
    return which, largest


@fast
def _donor_sums(
    image: np.ndarray,
    donors: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    classes: int,
) -> np.ndarray:
    """(places, classes, bands + 2): the weighted sum of each class's donors, then of their weights, and its squares."""
    height, width, bands = image.shape
    sums = np.zeros((len(rows), classes, bands + 2), np.float32)
    for place in range(len(rows)):
        for step in range(len(steps)):
            row, column = rows[place] + steps[step, 0], columns[place] + steps[step, 1]
            if 0 <= row < height and 0 <= column < width and donors[row, column] != NO_DONOR:
                total, paint, weight = sums[place, donors[row, column]], image[row, column], weights[step]
                for band in range(bands):
                    total[band] += weight * paint[band]
                total[bands] += weight
                total[bands + 1] += weight * weight
    return sums
