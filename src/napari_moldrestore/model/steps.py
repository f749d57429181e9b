"""Steps in log reflectance, between places a few pixels apart, and how far each looks like the front of a stain.

A clear stain of absorption k and amount a makes the step s = 2 a k, on any paint. With C the covariance of the paint's
own steps, the generalised least-squares estimate is

    a = wᵀ s,    w = C⁻¹ k / (2 kᵀ C⁻¹ k)

Its error is uncorrelated with the rest of the step. So steps that are chosen by `a` still have the stain's own colour
on average, and k can be found by iterating from a poor guess.
"""

import numpy as np

LAG = 3
"""The pixels that a step spans."""
STRAY = 0.5
"""A step is a front if it exceeds this share of what else changes there, both in standard deviations."""
LINED, UNLINED = 0.2, 0.5
"""Behind a tide line, a stain is thinner by at least this share of the step. A step with no such line counts for the
second share, since it may be the outline of a brown paint."""
BROWN_NM = 140
"""Most stains absorb less towards the red, by a factor of e over about this span."""
RIPPLE = 0.3
"""On dark paint, the sensor's noise makes large steps too. But their colour is this jagged, which no stain's is."""
DARKEST = 0.005
"""Reflectance is held above this before taking logs."""


class Steps:
    """(..., bands) steps from stained to clean, judged against (samples, bands) steps of the paint's own."""

    def __init__(self, steps: np.ndarray, usual: np.ndarray, least_spread: float = 1e-3) -> None:
        covariance = usual.T @ usual.astype(float) / len(usual) + least_spread**2 * np.eye(usual.shape[1])
        self._steps, self._precision = steps, np.linalg.inv(covariance).astype(np.float32)
        self._sizes = np.einsum("...d,...d->...", steps @ self._precision, steps)

    def gauge(self, absorption: np.ndarray) -> np.ndarray:
        """w, scaled to give standard deviations."""
        weights = self._precision @ absorption
        return (weights / np.sqrt(weights @ absorption)).astype(np.float32)

    def merit(self, absorption: np.ndarray) -> np.ndarray:
        """In standard deviations. It is positive on a front of this colour."""
        along = self._steps @ self.gauge(absorption)
        return along - STRAY * np.sqrt(np.maximum(self._sizes - along**2, 0))

    def colour(self, absorption: np.ndarray, *chosen: np.ndarray) -> np.ndarray:
        """A better guess, from the steps at these indices. Its length is that of one standard deviation."""
        steps = self._steps[chosen]
        return np.median(steps / (steps @ self.gauge(absorption))[:, None], axis=0).clip(1e-6)


def worth(heaped: np.ndarray) -> np.ndarray:
    """What a step counts for, by the share of it that is gone again behind it, as on a tide line."""
    return np.interp(heaped, (0, LINED), (UNLINED, 1))


def brown(nm: np.ndarray, span_nm: float = BROWN_NM) -> np.ndarray:
    return np.exp((nm[0] - nm) / span_nm)


def is_jagged(absorption: np.ndarray) -> bool:
    """By how far it rises and falls beside its one peak, as a share of that peak."""
    variation = np.abs(np.diff(absorption, prepend=0, append=0)).sum()
    return bool(variation / (2 * absorption.max()) > 1 + RIPPLE)


def true_logs(reflectance: np.ndarray) -> np.ndarray:
    """Without the working copy's offset, which would make a stain seem thinner on dark paint."""
    return np.log(np.maximum(reflectance, DARKEST))
