"""A water stain: one wide, pale patch, with what the water carried heaped where it stopped."""

import numpy as np

from ...detection.spots import label_spots
from .colonies import FAINTEST, Ground, clouds, inward, lobes

SCALLOPS = ((0.45, 0.07), (0.12, 0.022), (0.03, 0.006))
"""The front's bays, as widths and depths in the stain's radius. Water runs further along some fibres than others."""
LINE_WIDTH, THINNEST_LINE_PX = 0.035, 1.5
"""How far inward the line fades to a third, in the stain's radius."""
EARLIER_FRONT, EARLIER_DARKNESS = (0.2, 0.45), 0.25
"""The front halted once before it dried: how far inside, in radii, and how dark a line that left."""


def tide_mark(ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """The densities of the wash and of the line."""
    rng, shape = ground.rng, ground.allowed.shape
    wet = ground.allowed if ground.coverage is None else _wetted(ground, ground.coverage)
    depth = inward(wet)
    radius = float(depth.max())
    width = max(THINNEST_LINE_PX, LINE_WIDTH * radius) * np.exp(0.3 * clouds(shape, radius / 3, rng))
    line = np.exp((1 - depth) / width)
    earlier = depth - radius * (rng.uniform(*EARLIER_FRONT) + 0.05 * clouds(shape, radius / 2, rng))
    line += EARLIER_DARKNESS * np.exp(-np.abs(earlier) / width)
    line *= np.exp(0.2 * clouds(shape, radius / 4, rng) + 0.08 * clouds(shape, 1.5, rng))
    # The wash is palest in the middle, from where the water took the most.
    wash = (0.5 + 0.35 * np.exp(-3 * depth / radius)) * np.exp(0.15 * clouds(shape, radius / 2, rng))
    wet = wet & ground.allowed
    return np.clip(wash, FAINTEST, 1) * wet, np.minimum(line, 1) * wet


def _wetted(ground: Ground, coverage: float) -> np.ndarray:
    """One patch that takes in this share of the allowed pixels. Water does not go around the others."""
    rng, allowed = ground.rng, ground.allowed
    source = np.unravel_index(rng.choice(np.flatnonzero(allowed)), allowed.shape)
    down = np.arange(allowed.shape[0], dtype=np.float32)[:, None] - int(source[0])
    across = np.arange(allowed.shape[1], dtype=np.float32) - int(source[1])
    radius = np.sqrt(coverage * np.count_nonzero(allowed) / np.pi)
    bays = sum(depth * clouds(allowed.shape, width * radius, rng) for width, depth in SCALLOPS)
    arrival = np.hypot(down, across) / np.exp(lobes(np.arctan2(down, across), rng) + bays)
    patches, _ = label_spots(arrival <= np.quantile(arrival[allowed], coverage))
    return patches == patches[source]
