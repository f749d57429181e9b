"""Bringing the later capture into the earlier one's light.

With u the logarithm of the later XYZ, the model for each of X, Y and Z is

    log(earlier) = u + field(row, column) + colours(u)

The field is a polynomial, for uneven lamps. The colours are linear, square and flare terms, for another lamp, camera or
tone curve. It is a ridge regression with Tukey's weights, so that what has changed has no say.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

DARKEST, FLARE = 0.002, 0.02
DEGREES = (0, 1, 1, 1, 2, 2, 2, 4, 4, 4, 4)
"""The field's degree in each round. It starts stiff, so that a large new stain is cast out before it is followed."""
FIELD_RIDGE, COLOUR_RIDGE = 2e-5, 2e-4
"""They hold the model to a plain gain in places and colours that it has not seen, such as those of new damage."""
NOISE_RIDGE = 0.02
"""More of that for each squared unit of residual, so that noise is not fitted as a loss of saturation."""
OUTLIER, LEAST_SPREAD = 3.5, 0.7
"""A pixel has no weight beyond so many median residuals. That median is taken to be at least this, in CIELAB."""
_TO_LAB = np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200]]) / 3
"""From a small change of u on white."""
_POWERS = np.array([(down, total - down) for total in range(max(DEGREES) + 1) for down in range(total + 1)])


@dataclass(frozen=True, eq=False)
class Light:
    gain: np.ndarray
    """(3,), applied first."""
    span: np.ndarray
    """(3, 3): the lowest, the middle and the highest u that it was fitted to."""
    coefficients: np.ndarray
    """(terms, 3)."""

    def relit(self, xyz: np.ndarray, places: np.ndarray) -> np.ndarray:
        """(..., 3) XYZ in the earlier light. `places` is (..., 2), from -1 to 1 across the picture."""
        xyz = xyz * self.gain
        return (xyz * np.exp(_terms(_log(xyz), places, self.span) @ self.coefficients)).astype(np.float32)


def fit_light(earlier: np.ndarray, later: np.ndarray, places: np.ndarray) -> Light:
    """From (pixels, 3) XYZ on both dates, of which most have not changed."""
    gain = np.median(earlier, axis=0).clip(DARKEST) / np.median(later, axis=0).clip(1e-9)
    u = _log(later * gain)
    span = np.quantile(u, [0.001, 0.5, 0.999], axis=0)
    terms, wanted = _terms(u, places, span).astype(float), _log(earlier) - u
    visibility = np.cbrt(earlier[:, 1].clip(DARKEST))  # As in CIELAB, an equal ratio shows less in the dark.
    degrees = np.concatenate([_POWERS.sum(axis=1), np.ones(terms.shape[1] - len(_POWERS))])
    is_colour, field_ridge = np.arange(len(degrees)) >= len(_POWERS), FIELD_RIDGE * (degrees > 1) * degrees**2
    coefficients = np.zeros((len(degrees), 3))
    coefficients[0] = np.median(wanted, axis=0)
    for degree in DEGREES:
        misses = np.linalg.norm((wanted - terms @ coefficients) @ _TO_LAB, axis=1) * visibility
        weights = (1 - (misses / (OUTLIER * max(np.median(misses), LEAST_SPREAD))) ** 2).clip(0) ** 2 * visibility**2
        ridge = field_ridge + is_colour * (COLOUR_RIDGE + NOISE_RIDGE * min(1, np.median(misses)) ** 2)
        used = degrees <= degree
        weighted = terms[:, used].T * (weights / weights.sum())
        normal = weighted @ terms[:, used] + np.diag(ridge[used] + 1e-9)
        coefficients[used] = np.linalg.solve(normal, weighted @ wanted)
    return Light(gain.astype(np.float32), span.astype(np.float32), coefficients.astype(np.float32))


def _log(xyz: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(xyz, DARKEST))


def _terms(u: np.ndarray, places: np.ndarray, span: np.ndarray) -> np.ndarray:
    down, across = (legvander(places[..., axis], max(DEGREES)).astype(np.float32) for axis in (0, 1))
    u = u.clip(span[0], span[2])
    centred, flare = u - span[1], FLARE / (np.exp(u) + FLARE) - FLARE / (np.exp(span[1]) + FLARE)
    # X, Y and Z go nearly hand in hand, so their small differences are spread out, or the ridge would crush them.
    opponent = centred @ np.array([[0, 4, 0], [1, -4, 1], [0, 0, -1]], np.float32)
    field = down[..., _POWERS[:, 0]] * across[..., _POWERS[:, 1]]
    return np.concatenate([field, opponent, centred**2 / 4, 2 * flare], axis=-1)
