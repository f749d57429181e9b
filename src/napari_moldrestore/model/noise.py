"""The sensor's noise and the paint's texture, from the steps between neighbouring pixels."""

import numpy as np

AWAY_FROM_OUTLINES = 0.8
"""The share of the steps, smallest first, that count. The rest may cross from one paint to another."""
LEAST_VARIANCE = 1e-7


def texture_and_noise(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (pixels, bands) steps: one pixel's covariance, and each band's variance that the others cannot predict."""
    sizes = np.einsum("nd,nd->n", steps, steps)
    steps = steps[sizes <= np.quantile(sizes, AWAY_FROM_OUTLINES)].astype(float)
    texture = steps.T @ steps / (2 * len(steps)) + LEAST_VARIANCE * np.eye(steps.shape[1])
    return texture, 1 / np.diag(np.linalg.inv(texture))
