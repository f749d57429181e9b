"""See-through restoration: the paint that, under this scan's own damage, would look like what was measured.

docs/see-through.md explains the method.
"""

from dataclasses import dataclass

import numpy as np

from ...cube import Cube
from ...progress import Progress
from ..method import CommonSettings, Filler


@dataclass(frozen=True)
class Settings(CommonSettings):
    """There is nothing to tune: the damage is learned from the scan."""


def fit(cube: Cube, mask: np.ndarray, settings: Settings, progress: Progress) -> Filler:
    from .filler import SeeThrough  # numba is slow to import, and the dock needs only the settings.

    return SeeThrough(cube, mask, settings, progress)


def warm_up(progress: Progress) -> None:
    """Restore a made-up spot, so that the loops are compiled or loaded before a scan needs them."""
    mask = np.hypot(*np.indices((24, 24)) - 12) < 5
    scan = np.random.default_rng(0).normal(0.5, 0.01, (*mask.shape, 4))
    scan[mask] *= (0.4, 0.5, 0.7, 0.9)
    fit(Cube.from_array(scan, (450, 550, 650, 900)), mask, Settings(), progress).fill((slice(0, 24),) * 2, mask)
