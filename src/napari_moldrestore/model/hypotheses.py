"""Every class of paint under every level of every substance, as one table of distributions.

Level 0 is no damage. Then come `AMOUNTS` of the first substance, and so on. Each hypothesis is a Student's t
distribution, from linearising the layer about the class's mean and the level's state. With m the squared Mahalanobis
distance, its density is proportional to

    cost^(-power),    cost = scale (1 + m / TAIL),    scale = |covariance|^(1 / (2 power)),    2 power = TAIL + bands

The costs are one matrix product, and since `TAIL` is whole, their power needs no logarithm.
"""

import numpy as np

from .algebra import fast, predictive_precision
from .layer import HUES, Covered, Layer
from .mixture import NEGLIGIBLE, mahalanobis_coefficients
from .palette import Palette

AMOUNTS = np.array([0.12, 0.4, 0.9, 1.7, 3, 5.5, 10], np.float32)
SPREADS = np.array([0.09, 0.17, 0.28, 0.45, 0.75, 1.5, 2.5], np.float32)
"""The standard deviation about each amount, wide enough that the levels overlap."""
TRACE = 0.03
"""How much of any other substance may lie with a unit of one."""
CURVATURE = 0.01
"""The misfit that comes of linearising across a whole level."""
TAIL = 10
"""Degrees of freedom."""
RAREST_LEVEL = 0.01
"""The share that is spread over all levels, so that none is ruled out."""


def levels(layer: Layer) -> tuple[np.ndarray, np.ndarray]:
    """The (substances + hues, levels) mean and variance of the state."""
    count, unit = layer.substances, np.minimum(AMOUNTS, 1)
    own = np.eye(count, dtype=bool)[:, :, None]
    amounts = np.where(own, AMOUNTS, layer.companions[:, :, None] * unit)
    spreads = np.where(own, SPREADS, amounts + TRACE * unit)
    mean = np.zeros((count + HUES, 1 + count * len(AMOUNTS)), np.float32)
    variance = np.ones_like(mean)
    shape = mean[:count, 1:].shape
    mean[:count, 1:], variance[:count, 1:], variance[:count, 0] = amounts.reshape(shape), spreads.reshape(shape) ** 2, 0
    return mean, variance


def substance_of(level: np.ndarray) -> np.ndarray:
    """-1 for no damage."""
    return (level - 1) // len(AMOUNTS)


class Hypotheses:
    def __init__(self, palette: Palette, layer: Layer, first_level: int = 0) -> None:
        self._classes = len(palette.shares)
        mean, variance = (np.repeat(part[:, first_level:], self._classes, axis=1) for part in levels(layer))
        count = mean.shape[1] // self._classes
        covered = Covered(layer, np.tile(palette.means, count), mean)
        noise = covered.variance(palette.noise) + CURVATURE**2 * covered.effect
        precision, log_determinant = predictive_precision(
            np.tile(palette.covariances, count), covered.by_paint, covered.jacobian, variance, noise
        )
        self._twice_power = TAIL + len(palette.noise)
        self._scales = np.exp(log_determinant / self._twice_power)
        self._costs = mahalanobis_coefficients((covered.look - palette.centre).T, precision.T) / np.float32(TAIL)
        self._costs[:, 0] += 1
        self._costs *= self._scales[:, None]

    def densities(self, terms: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(levels, classes, pixels) densities times the classes' local shares, and the log of their common scale."""
        table = self._costs @ terms
        shares = np.array(np.broadcast_to(shares, (self._classes, terms.shape[1])), np.float32, order="C")
        least = _to_densities(table, self._scales, self._twice_power, shares)
        return table.reshape(-1, *shares.shape), np.log(least) * (-self._twice_power / 2)


@fast
def _to_densities(costs: np.ndarray, scales: np.ndarray, twice_power: int, shares: np.ndarray) -> np.ndarray:
    """Overwrite (hypotheses, pixels) costs by densities relative to each pixel's best, and give its least cost."""
    count = costs.shape[1]
    least, ratios = np.full(count, 1e30, np.float32), np.empty(count, np.float32)
    for number in range(len(costs)):
        row, scale = costs[number], scales[number]
        for pixel in range(count):
            least[pixel] = min(least[pixel], max(row[pixel], scale))  # Rounding can make a distance negative.
    lowest = np.float32(np.exp(2 * NEGLIGIBLE / twice_power))
    for number in range(len(costs)):
        row, scale, share = costs[number], scales[number], shares[number % len(shares)]
        for pixel in range(count):
            ratios[pixel] = max(least[pixel] / max(row[pixel], scale), lowest)
        for pixel in range(count):
            row[pixel] = share[pixel]
        if twice_power % 2:
            for pixel in range(count):
                row[pixel] *= np.sqrt(ratios[pixel])
        power = twice_power // 2
        while power > 1:  # By repeated squaring.
            if power % 2:
                for pixel in range(count):
                    row[pixel] *= ratios[pixel]
            for pixel in range(count):
                ratios[pixel] *= ratios[pixel]
            power //= 2
        for pixel in range(count):
            row[pixel] *= ratios[pixel]
    return least


def level_shares(densities: np.ndarray) -> np.ndarray:
    """How common each level is, from (levels, pixels) densities, by expectation-maximisation."""
    shares = np.full(len(densities), 1 / len(densities), np.float32)
    for _ in range(4):
        shares *= densities @ (1 / (shares @ densities)) / densities.shape[1]
        shares = (1 - RAREST_LEVEL) * shares + RAREST_LEVEL / len(shares)
    return shares
