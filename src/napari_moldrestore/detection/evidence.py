"""How much better a spectrum is explained as damaged paint than as clean paint, and examples of both."""

from dataclasses import dataclass

import numpy as np

from ..model.mixture import log_density
from .features import Features
from .lesson import Lesson

SURE = 6.0
"""No single pixel's log odds count for more than this."""


@dataclass(frozen=True, eq=False)
class Evidence:
    features: Features
    clean: np.ndarray
    moldy: np.ndarray

    def log_odds(self, logs: np.ndarray) -> np.ndarray:
        parts = np.array_split(logs, 1 + len(logs) // 4096)  # Their terms stay in the processor's cache.
        terms = map(self.features.terms_of, parts)
        return np.concatenate([log_density(self.moldy, part) - log_density(self.clean, part) for part in terms])


@dataclass(frozen=True, eq=False)
class Examples:
    """What a classifier can learn from: (pixels, bands) logs, in random order."""

    dabbed: np.ndarray
    stroked: np.ndarray
    found: np.ndarray
    """Unmarked pixels that seem to be mold, and `passed` those that seem clean."""
    passed: np.ndarray
    made_up: np.ndarray
    odds: np.ndarray
    painted: np.ndarray
    stain: np.ndarray
    """On the lattice: the log odds, the painted shapes that look like damage, and the dabbed large stains."""
    enclosed: np.ndarray | None
    """On the working copy: what a tide line around the dabs encloses."""
    only_stains: bool
    lesson: Lesson
