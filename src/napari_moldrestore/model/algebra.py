"""Linear algebra on stacks of small matrices, one for each pixel. The pixels are the last axis."""

import numpy as np

from ..compiled import kernel

fast = kernel(fastmath=True, error_model="numpy")

LANES = 64
"""Pixels that are inverted together: enough to fill the vector units, few enough to stay in the cache."""
JITTER = 2e-5
"""The share by which each diagonal is raised, so that single precision can invert any covariance."""


def stacked(matrices: np.ndarray) -> np.ndarray:
    """From (pixels, ...) to this module's layout."""
    return np.ascontiguousarray(np.moveaxis(matrices, 0, -1), np.float32)


def diagonal(matrices: np.ndarray) -> np.ndarray:
    """A writable view."""
    return np.einsum("ddn->dn", matrices)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("dn,dn->n", first, second)


def transposed_times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("mdn,mn->dn", matrices, vectors)


@fast
def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    products = np.zeros((matrices.shape[0], vectors.shape[1]), np.float32)
    for i in range(matrices.shape[0]):
        for j in range(matrices.shape[1]):
            for pixel in range(vectors.shape[1]):
                products[i, pixel] += matrices[i, j, pixel] * vectors[j, pixel]
    return products


@fast
def predictive_precision(
    covariance: np.ndarray, gain: np.ndarray, jacobian: np.ndarray, variance: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The inverse, and the log determinant, of `G covariance G + jacobianᵀ V jacobian + N`.

    G, V and N are the diagonal matrices of `gain`, `variance` and `noise`.
    """
    size, count = gain.shape
    precision, log_determinant = np.empty((size, size, count), np.float32), np.empty(count, np.float32)
    lower, scaled = np.ones((size, size, LANES), np.float32), np.empty(LANES, np.float32)
    for start in range(0, count, LANES):
        stop = min(start + LANES, count)
        lanes = stop - start
        for i in range(size):
            gain_i = gain[i, start:stop]
            for j in range(i + 1):
                entry, prior, gain_j = lower[i, j], covariance[i, j, start:stop], gain[j, start:stop]
                for lane in range(lanes):
                    entry[lane] = prior[lane] * gain_i[lane] * gain_j[lane]
            for latent in range(len(jacobian)):
                slope, spread = jacobian[latent, i, start:stop], variance[latent, start:stop]
                for lane in range(lanes):
                    scaled[lane] = slope[lane] * spread[lane]
                for j in range(i + 1):
                    entry, slope = lower[i, j], jacobian[latent, j, start:stop]
                    for lane in range(lanes):
                        entry[lane] += scaled[lane] * slope[lane]
            entry, own = lower[i, i], noise[i, start:stop]
            for lane in range(lanes):
                entry[lane] = (entry[lane] + own[lane]) * np.float32(1 + JITTER)
        determinant = _sweep(lower, lanes)
        for i in range(size):
            for j in range(size):
                entry, result = lower[max(i, j), min(i, j)], precision[i, j, start:stop]
                for lane in range(lanes):
                    result[lane] = -entry[lane]
        for lane in range(lanes):
            log_determinant[start + lane] = np.log(determinant[lane])
    return precision, log_determinant


@fast
def _sweep(lower: np.ndarray, lanes: int) -> np.ndarray:
    """The sweep operator, which turns a symmetric matrix's lower half into minus its inverse. Gives the determinant."""
    size = len(lower)
    column, least = np.empty((size, LANES), np.float32), np.empty((size, LANES), np.float32)
    reciprocal, scaled, determinant = np.empty(LANES, np.float32), np.empty(LANES, np.float32), np.ones(LANES)
    for k in range(size):
        for lane in range(lanes):
            least[k, lane] = lower[k, k, lane] * np.float32(JITTER)
    for k in range(size):
        for i in range(size):
            entry = lower[max(i, k), min(i, k)]
            for lane in range(lanes):
                column[i, lane] = entry[lane]
        for lane in range(lanes):
            pivot = max(column[k, lane], least[k, lane])
            determinant[lane] *= pivot
            reciprocal[lane] = np.float32(1) / pivot
        for i in range(size):
            for lane in range(lanes):
                scaled[lane] = column[i, lane] * reciprocal[lane]
            for j in range(i + 1):
                entry, other = lower[i, j], column[j]
                for lane in range(lanes):
                    entry[lane] -= scaled[lane] * other[lane]
        for i in range(size):
            entry = lower[max(i, k), min(i, k)]
            for lane in range(lanes):
                entry[lane] = column[i, lane] * reciprocal[lane]
        for lane in range(lanes):
            lower[k, k, lane] = -reciprocal[lane]
    return determinant


@fast
def normal_matrix(slopes: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Gauss-Newton's JᵀWJ, summed over the pixels, for curves each of whose bands acts on that band alone.

    `slopes` is (curves, bands, pixels), and the result (curves x bands, curves x bands).
    """
    curves, bands, count = slopes.shape
    normal, weighted = np.empty((curves, bands, curves, bands)), np.empty(count, np.float32)
    for i in range(bands):
        for j in range(i + 1):
            for first in range(curves):
                for pixel in range(count):
                    weighted[pixel] = slopes[first, i, pixel] * precision[i, j, pixel]
                for second in range(curves):
                    total = np.float32(0)
                    for pixel in range(count):
                        total += weighted[pixel] * slopes[second, j, pixel]
                    normal[first, i, second, j] = normal[second, j, first, i] = total
    return normal.reshape(curves * bands, curves * bands)


@fast
def interpolated(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(places, channels), bilinearly."""
    height, width, channels = image.shape
    values = np.empty((len(places), channels), np.float32)
    for place in range(len(places)):
        row, column = min(max(places[place, 0], 0), height - 1), min(max(places[place, 1], 0), width - 1)
        top, left = int(row), int(column)
        bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
        down, across = np.float32(row - top), np.float32(column - left)
        for channel in range(channels):
            above = image[top, left, channel] + across * (image[top, right, channel] - image[top, left, channel])
            below = image[bottom, left, channel] + across * (
                image[bottom, right, channel] - image[bottom, left, channel]
            )
            values[place, channel] = above + down * (below - above)
    return values
