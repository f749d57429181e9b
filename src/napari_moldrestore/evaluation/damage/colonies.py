"""Where simulated mold grows, and how densely."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.spots import label_spots
from ...progress import Progress

FAINTEST = 0.03
"""The density at a colony's very edge."""

Profile = Callable[[np.ndarray], np.ndarray]
"""The density at each depth into a colony, which is 0 at its edge and 1 at its centre."""


@dataclass(frozen=True, eq=False)
class Ground:
    """What damage has to grow on."""

    allowed: np.ndarray
    coverage: float | None
    """The share of the allowed pixels to cover. None fills them all, as shapes."""
    width: float
    """Of a usual colony, in pixels."""
    rng: np.random.Generator
    progress: Progress


def clouds(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth float32 noise with a spread of about 1, whose features are about `grain` pixels wide."""
    coarse = rng.standard_normal([int(length / max(grain, 1)) + 2 for length in shape], np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def dense_core(depth: np.ndarray) -> np.ndarray:
    """A dense core that thins to a faint rim."""
    rise = np.clip(depth / 0.65, 0, 1)
    return np.where(depth > 0, 0.08 + 0.92 * rise * (2 - rise) * np.sqrt(rise), 0)


def edgeless(depth: np.ndarray) -> np.ndarray:
    """A bell that meets the clean paint with no step and no slope, as what spreads by diffusion does."""
    return np.where(depth > 0, 1e-3 + 0.999 * np.sin(np.pi / 2 * np.minimum(depth, 1)) ** 2, 0)


def colonies(ground: Ground, profile: Profile = dense_core, *, scale: float = 1) -> np.ndarray:
    """The density, 0 to 1, of colonies that are `scale` times the usual width, or that fill the ground's shapes."""
    if ground.coverage is None:
        return _filled(ground.allowed, profile)
    return _scattered(ground, ground.coverage, ground.width * scale, profile)


def mottled(density: np.ndarray, rng: np.random.Generator, grain: float = 1, faintest: float = FAINTEST) -> np.ndarray:
    """Uneven at the scale of a few pixels. `grain` is 1 for ordinary mold."""
    mottle = np.exp(grain * (0.14 * clouds(density.shape, 4, rng) + 0.12 * clouds(density.shape, 1.3, rng)))
    return np.where(density > 0, np.clip(density * mottle, faintest, 1), 0).astype(np.float32)


def inward(region: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the outside of a boolean region, which may be the whole picture."""
    return np.minimum(cv2.distanceTransform(region.astype(np.uint8), cv2.DIST_L2, 3), sum(region.shape))


def lobes(angle: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The log of an outline's radius in each direction, about that of a circle."""
    waves = (rng.normal(0, 0.16 / order) * np.cos(order * angle + rng.uniform(0, 7)) for order in range(2, 7))
    return sum(waves, np.zeros_like(angle))


def _scattered(ground: Ground, coverage: float, width: float, profile: Profile) -> np.ndarray:
    """Lobed colonies and their satellites."""
    allowed, rng = ground.allowed, ground.rng
    density = np.zeros(allowed.shape, np.float32)
    places = np.flatnonzero(allowed)
    wanted = max(1, round(coverage * len(places)))
    fringe = 0.07 * clouds(allowed.shape, width / 5, rng) + 0.05 * clouds(allowed.shape, 2, rng)
    while wanted > 0:
        ground.progress.check()  # Fine specks on a large scan take minutes.
        parent = np.array(np.unravel_index(rng.choice(places), allowed.shape))
        radius = width / 2 * rng.lognormal(0, 0.35)
        satellites = [
            (parent + rng.normal(0, 1.3 * radius, 2), radius * rng.uniform(0.15, 0.45)) for _ in range(rng.poisson(2))
        ]
        for centre, reach in [(parent, radius), *satellites]:
            if wanted <= 0:
                break
            reach = max(1.5, min(reach, np.sqrt(wanted / np.pi)))
            window, depth = _colony(centre, reach, fringe, rng)
            grown = profile(depth) * rng.uniform(0.55, 1) * allowed[window]
            wanted -= int(np.count_nonzero((grown > 0) & (density[window] == 0)))
            density[window] = np.maximum(density[window], grown)
    return density


def _filled(shapes: np.ndarray, profile: Profile) -> np.ndarray:
    depth = inward(shapes)
    spots, areas = label_spots(shapes)
    deepest = np.ones(len(areas), np.float32)
    np.maximum.at(deepest, spots[shapes], depth[shapes])
    return profile(depth / np.minimum(deepest, 20)[spots])


def _colony(
    centre: np.ndarray, radius: float, fringe: np.ndarray, rng: np.random.Generator
) -> tuple[tuple[slice, ...], np.ndarray]:
    """A window, and within it the depth into one colony: 1 at its centre, 0 at its edge."""
    low, high = (np.clip(centre + side * (2 * radius + 1), 0, fringe.shape).astype(int) for side in (-1, 1))
    window = tuple(map(slice, low, high, strict=True))
    down, across = (axis - at for axis, at in zip(np.ogrid[window], centre, strict=True))
    outline = lobes(np.arctan2(down, across), rng)
    return window, 1 - np.hypot(down, across) / (radius * np.exp(outline + fringe[window]))
