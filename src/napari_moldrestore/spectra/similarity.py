"""How alike two spectra are: the five terms of doi:10.1038/s40494-025-02103-0. Smaller is more alike.

The measures of a pair are compiled, so that a search can call them millions of times. They take positive spectra.
"""

import numpy as np

from ..compiled import kernel

inlined = kernel(inline="always", error_model="numpy")


@inlined
def sam(a: np.ndarray, b: np.ndarray) -> float:
    """The spectral angle in radians."""
    across = along_a = along_b = 0.0
    for band in range(len(a)):
        x, y = np.float64(a[band]), np.float64(b[band])
        across += x * y
        along_a += x * x
        along_b += y * y
    return np.arccos(min(1.0, across / np.sqrt(along_a * along_b)))


@inlined
def sid(a: np.ndarray, b: np.ndarray) -> float:
    """The spectral information divergence: the symmetric Kullback-Leibler divergence of the two shapes."""
    total_a, total_b = np.float64(a.sum()), np.float64(b.sum())
    divergence = 0.0
    for band in range(len(a)):
        p, q = a[band] / total_a, b[band] / total_b
        divergence += (p - q) * np.log(p / q)
    return divergence


@inlined
def sid_sam(divergence: float, angle: float) -> float:
    """The two measures above, combined."""
    return divergence * np.sin(angle)


@inlined
def difference_variance(a: np.ndarray, b: np.ndarray) -> float:
    """The variance over the bands of the absolute difference."""
    total = squares = 0.0
    for band in range(len(a)):
        difference = abs(np.float64(a[band]) - b[band])
        total += difference
        squares += difference * difference
    return max(0.0, squares / len(a) - (total / len(a)) ** 2)


def jeffries_matusita(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How well each band tells two (pixels, bands) samples apart, from 0 to 2.

    It uses the standard Bhattacharyya distance, from which the paper's equation 9 differs.
    """
    one, other = (sample.var(axis=0, dtype=float) + 1e-30 for sample in (first, second))
    apart = (first.mean(axis=0) - second.mean(axis=0)) ** 2 / (4 * (one + other))
    unlike = np.log((one + other) / (2 * np.sqrt(one * other))) / 2
    return 2 * (1 - np.exp(-(apart + unlike)))
