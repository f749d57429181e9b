"""How far two captures differ where nothing has changed, and so how large a change must be to count."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.spots import SQUARE
from ..fit import PLAIN

SURE, LIKELY = 4.0, 2.2
"""A change is sure from so many times the median difference on such paint. Its rim needs only the second."""
FAINTEST = 1.0
"""The rim of a change ends at this CIEDE2000, however low the noise."""


@dataclass(frozen=True, eq=False)
class Noise:
    """The median CIEDE2000 is a constant, plus shares for darkness and for edges, which never match exactly."""

    shares: np.ndarray
    usual: float
    """The median over all that was not marked as damaged."""

    @property
    def threshold(self) -> float:
        """The CIEDE2000 from which a change counts on ordinary paint."""
        return max(PLAIN, SURE * self.usual)

    def expected(self, causes: np.ndarray) -> np.ndarray:
        return causes @ self.shares


def causes_of(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """(rows, columns, 4), from two CIELAB pictures. An edge that only one of them has is a change, and no excuse."""
    edges = (_contrast(lab, 3) for lab in (earlier, later))
    colour_edges = (_contrast(lab[..., 1:], 7) for lab in (earlier, later))  # Cameras and JPEG smear colour further.
    darkness = (30 / (np.maximum(earlier[..., 0], later[..., 0]).clip(8) + 16)) ** 2
    return np.dstack([np.ones_like(darkness), darkness, np.minimum(*edges), np.minimum(*colour_edges)])


def beyond_a_shift(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The part of the CIELAB difference that a shift of one pixel could not explain."""
    outside = (
        one - one.clip(cv2.erode(other, SQUARE), cv2.dilate(other, SQUARE))
        for one, other in ((earlier, later), (later, earlier))
    )
    return np.maximum(*(np.linalg.norm(part, axis=2) for part in outside))


def fit_noise(causes: np.ndarray, differences: np.ndarray) -> Noise:
    """A median regression on (pixels, 4) causes, by reweighted least squares."""
    from scipy.optimize import nnls

    usual = float(np.median(differences))
    shares = np.array([usual, 0, 0, 0])
    for _ in range(12):
        weights = (np.abs(differences - causes @ shares) + 0.02) ** -0.5
        shares = nnls(causes * weights[:, None], differences * weights)[0]
    return Noise(shares.astype(np.float32), usual)


def _contrast(lab: np.ndarray, side: int) -> np.ndarray:
    return np.linalg.norm(cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)), axis=2)
