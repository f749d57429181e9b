"""Specks: colonies of a pixel or a few, sown where spores have settled."""

from dataclasses import replace

import cv2
import numpy as np

from .colonies import Ground, clouds, colonies, edgeless

SIZES = ((0.5, 0.72), (1.2, 0.22), (2.0, 0.06))
"""Radii in pixels, and each one's share of the specks. The first is a single pixel."""
DARKNESS = (0.45, 1.0)
"""The range of a speck's density. The small ones do not fill their pixel."""
DRIFT_WIDTH = 3.0
"""In usual colonies."""
IN_DRIFT = 0.11
"""Specks a pixel, in the thick of a drift."""
HAZE = 0.1
"""The density of the specks that are too small to tell apart, in the thick of a drift."""
HAZY_SHARE = 0.65
"""About how much of a drift lies under haze. In the rest, its specks lie on clean paint."""
STRAYS = 0.1
"""Even at its edge, a drift has this share of the specks of its thick."""


def sown(rate: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The density of specks, given how many to expect in each pixel. None reaches where that is zero."""
    density = np.zeros(rate.shape, np.float32)
    for radius, share in SIZES:
        centres = rng.random(rate.shape, np.float32) < share * rate
        seeds = np.zeros_like(density)
        seeds[centres] = rng.uniform(*DARKNESS, np.count_nonzero(centres))
        offsets = np.arange(-int(radius), int(radius) + 1)
        disc = np.clip(radius + 0.5 - np.hypot(offsets[:, None], offsets), 0, 1).astype(np.float32)
        density += cv2.filter2D(seeds, -1, disc, borderType=cv2.BORDER_CONSTANT)
    return np.minimum(density, 1) * (rate > 0)


def drifts(ground: Ground) -> np.ndarray:
    """The density of patchy drifts of specks, with a haze between them and strays around them."""
    rng, coverage = ground.rng, ground.coverage
    wider = replace(ground, coverage=coverage and coverage / (coverage + HAZY_SHARE * (1 - coverage)))
    thick = colonies(wider, edgeless, scale=DRIFT_WIDTH)
    thick = np.minimum(thick * np.exp(0.45 * clouds(thick.shape, ground.width / 2, rng)), 1)
    specks = sown(IN_DRIFT * (STRAYS * (thick > 0) + (1 - STRAYS) * thick), rng)
    haze = HAZE * np.sqrt(thick)
    if coverage is not None:  # The haze takes what the specks leave of the coverage, from the thickest down.
        haze *= haze >= np.quantile(np.where(specks > 0, 1, haze)[ground.allowed], 1 - coverage)
    return np.maximum(specks, haze).astype(np.float32)
