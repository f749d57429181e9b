"""Whether a substance looks like damage, or like a paint.

Any paint that occurs only under the mask could be explained as a substance too, and would then be erased. So a
substance must also look like damage: its amount varies from pixel to pixel in every direction, where paint lies in
plateaus, edges and lines.
"""

from typing import NamedTuple

import cv2
import numpy as np

from .algebra import dot, predictive_precision, times
from .grids import structure_tensor
from .hypotheses import levels, substance_of
from .layer import Layer
from .palette import pixels_at
from .sample import Explanation, Sample

CLAIMED = 2.0
"""A pixel that gains this much log likelihood by a substance is claimed by it."""
LEAST_GRAIN, MOST_COHERENCE = 0.09, 0.72
"""A substance must vary by this share of its amount from pixel to pixel, even along its smoothest direction, and the
gradients around its pixels must not all point one way."""
USUAL_CELLS, GRAINS_ASKED = 12, (0.05, 0.12)
"""That grain is asked of a substance in this many squares. In more, less will do, within these bounds."""
STAINED_GAIN, STAINED_GRAIN = 10.0, 0.9
"""An even stain hides whole passages of painting, which would pass for a further substance. So that must gain this
much in the pixels that it claims, and have this many times the grain that the paint's own texture would give it."""
CELL, FEWEST_CELLS, PLAIN_GAIN = 24, 5, 2.0
"""It must also show in this many squares of this size, or else gain this much."""
SOFT_COHERENCE = 0.85
"""One that does both may be this coherent. A soft capture blurs a colony's grain, and leaves the slope of its sides."""
SPECKS_GRAIN, SPECKS_COHERENCE, SPECKS_SPREAD = 0.2, 0.45, 1 / 3
"""A small mask has few squares. What is this plainly specks need only show in this share of them."""
WINDOW = np.arange(-2, 3)
THRONG = 40
"""A claimed pixel lies among others if most of this many pixels of the sample around it are claimed too."""


class Appearance(NamedTuple):
    grainy: bool
    widespread: bool
    strewn: bool

    @property
    def like_damage(self) -> bool:
        return self.grainy and self.widespread


def appearance(layer: Layer, sample: Sample, before: Explanation, found: Explanation) -> Appearance:
    """Judge the newest substance by its amounts in a window around each pixel that gains by it."""
    newest, gain = layer.substances - 1, found.evidence - before.evidence
    weights = gain.clip(0) * (substance_of(found.level) == newest) + 1e-9
    slopes, ones = sample.slopes(layer), np.ones_like(sample.seen)
    others = np.ones_like(slopes[:, 0])
    others[newest] = 0
    precision, _ = predictive_precision(sample.texture(layer, found), ones, slopes, others, 0 * ones)
    gauge = times(precision, slopes[newest])
    information = dot(gauge, slopes[newest]) + 1e-9
    gauge /= information
    places = np.broadcast_arrays(sample.rows + WINDOW[:, None, None], sample.columns + WINDOW[:, None])
    amounts = np.einsum("ijdn,dn->ijn", pixels_at(sample.palette.scan.image, *places), gauge)
    diagonals = amounts[1:, 1:] - amounts[:-1, :-1], amounts[1:, :-1] - amounts[:-1, 1:]
    least, most = structure_tensor(lambda products: products.mean(axis=(0, 1)) / 2, diagonals)
    grain = np.sqrt(least) / np.maximum(levels(layer)[0][newest, found.level], 0.1)
    grain, coherence, over_paint = (
        np.quantile(values, 0.5, weights=weights, method="inverted_cdf")
        for values in (grain, (most - least) / (most + least + 1e-12), np.sqrt(least * information))
    )
    cells = np.unique([sample.rows // CELL, sample.columns // CELL], axis=1, return_inverse=True)[1].ravel()
    spread, room = (sums.sum() ** 2 / (sums @ sums) for sums in (np.bincount(cells, weights), np.bincount(cells)))
    strewn = grain >= SPECKS_GRAIN and spread >= SPECKS_SPREAD * room
    widespread = spread >= FEWEST_CELLS or gain.mean() >= PLAIN_GAIN or (strewn and coherence <= SPECKS_COHERENCE)
    least_grain = np.clip(LEAST_GRAIN * np.sqrt(USUAL_CELLS / spread), *GRAINS_ASKED)
    grainy = grain >= least_grain and coherence <= MOST_COHERENCE
    if spread >= FEWEST_CELLS and gain.mean() >= PLAIN_GAIN:
        grainy = grain >= min(least_grain, LEAST_GRAIN) and coherence <= SOFT_COHERENCE
    if layer.stained:
        plain = gain[gain > CLAIMED].sum() > STAINED_GAIN * np.count_nonzero(gain > CLAIMED)
        grainy = grainy and plain and grain >= GRAINS_ASKED[1] and over_paint >= STAINED_GRAIN
    return Appearance(bool(grainy), bool(widespread), bool(strewn))


def thronged(pool: Sample, claimed: np.ndarray) -> np.ndarray:
    """The claimed pixels that lie among others, as a paint's do."""
    places = np.column_stack([pool.rows, pool.columns]).astype(np.float32)
    _, around = cv2.batchDistance(places[claimed], places, -1, normType=cv2.NORM_L2SQR, K=min(THRONG, len(pool)))
    among = claimed.copy()
    among[claimed] = claimed[np.asarray(around, np.intp)].mean(axis=1) > 0.5
    return among
