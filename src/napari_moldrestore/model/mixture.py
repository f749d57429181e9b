"""Mixtures of Gaussians, written on quadratic terms so that fitting and scoring are each one matrix product.

scikit-learn's mixture works through its components one by one, which cannot keep up with a brush.
"""

import numpy as np

BORROWED_POINTS = 3
"""A component with few points borrows its shape from the rest, as if from this many more."""
SEEDING_POINTS = 3000
NEGLIGIBLE = -30.0
"""Log densities further below the best are raised to this, since subnormal numbers would be slow."""


def quadratic_terms(points: np.ndarray) -> np.ndarray:
    """For (points, axes), the (terms, points) array of 1, each coordinate, and each product of two."""
    count, axes = points.shape
    terms = np.empty((1 + axes + axes * (axes + 1) // 2, count), np.float32)
    terms[0], terms[1 : axes + 1] = 1, points.T
    linear, start = terms[1 : axes + 1], axes + 1
    for axis in range(axes):
        np.multiply(linear[axis:], linear[axis], out=terms[start : start + axes - axis])
        start += axes - axis
    return terms


def mahalanobis_coefficients(means: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """(components, terms), whose product with the terms is the squared Mahalanobis distance from each component."""
    upper = np.triu_indices(means.shape[1])
    linear = np.einsum("kij,kj->ki", precisions, means)
    quadratic = precisions[:, *upper] * np.where(upper[0] == upper[1], np.float32(1), np.float32(2))
    return np.column_stack([(linear * means).sum(axis=1), -2 * linear, quadratic]).astype(np.float32, copy=False)


def first_shares(points: np.ndarray, components: int, rng: np.random.Generator) -> np.ndarray:
    """A (components, points) start for fitting: each point belongs to the nearest of some k-means++ centres."""
    points = points - points.mean(axis=0)
    some = points[:: 1 + len(points) // SEEDING_POINTS]
    sizes, gap, chosen = np.einsum("nd,nd->n", some, some), np.full(len(some), 1e9), []
    for luck in rng.random(components):
        total = np.cumsum(gap)
        chosen.append(np.searchsorted(total, luck * total[-1]))
        gap = np.minimum(gap, np.abs(sizes + sizes[chosen[-1]] - 2 * (some @ some[chosen[-1]])) + 1e-12)
    nearest = np.argmax(points @ some[chosen].T - sizes[chosen] / 2, axis=1)
    return (nearest == np.arange(components)[:, None]).astype(np.float32)


def moments(terms: np.ndarray, shares: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each component's count, mean and covariance. `floor` is added to the covariances."""
    axes = len(floor)
    upper = np.triu_indices(axes)
    sums = (shares @ terms.T).astype(float)
    counts = sums[:, 0] + 1e-3
    sums /= counts[:, None]
    means = sums[:, 1 : axes + 1]
    covariances = np.empty((len(sums), axes, axes))
    covariances[:, upper[0], upper[1]] = covariances[:, upper[1], upper[0]] = sums[:, axes + 1 :]
    covariances -= means[:, :, None] * means[:, None]
    borrowed = (BORROWED_POINTS / (counts + BORROWED_POINTS))[:, None, None]
    return counts, means, (1 - borrowed) * covariances + borrowed * np.average(covariances, 0, counts) + floor


def fit_mixture(terms: np.ndarray, shares: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The mixture, as (components, terms) coefficients of log density."""
    counts, means, covariances = moments(terms, shares, floor)
    mixture = -0.5 * mahalanobis_coefficients(means, np.linalg.inv(covariances))
    mixture[:, 0] += np.log(counts / counts.sum()) - 0.5 * np.linalg.slogdet(covariances)[1]
    return mixture


def refine(terms: np.ndarray, shares: np.ndarray, floor: np.ndarray, rounds: int = 4) -> tuple[np.ndarray, np.ndarray]:
    """The mixture and the shares after a few rounds of expectation-maximisation."""
    for _ in range(rounds):
        mixture = fit_mixture(terms, shares, floor)
        shares = shares_of(mixture, terms)
    return mixture, shares


def shares_of(mixture: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """How much each component accounts for each point."""
    relative, _ = relative_densities(mixture @ terms)
    return relative / relative.sum(0)


def log_density(mixture: np.ndarray, terms: np.ndarray) -> np.ndarray:
    relative, top = relative_densities(mixture @ terms)
    return top + np.log(relative.sum(0))


def relative_densities(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(components, points) log densities, overwritten by densities relative to each point's best; and that best."""
    top = logs.max(0)
    logs -= top
    return np.exp(np.maximum(logs, NEGLIGIBLE, out=logs), out=logs), top
