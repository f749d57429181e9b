"""The marks of one brush, measured at a cost that hardly grows with the size of the scan."""

import numpy as np

from .features import Features
from .lattice import Lattice
from .shapes import distance_to
from .spots import label_spots

COARSE_SIDE = 700
"""Distances to the marks are taken on a grid of at most this many rows and columns."""


class Marks:
    """A sample of the marked pixels, in random order. Small marks are favoured, so that each is heard."""

    def __init__(self, marked: np.ndarray, features: Features, most: int, rng: np.random.Generator) -> None:
        self._features, self._every = features, np.array(np.divmod(np.flatnonzero(marked), marked.shape[1]))
        # With the empty rows and columns taken out, the marks keep their shapes and stay apart.
        lines = [
            np.unique(np.clip([at - 1, at, at + 1], 0, end - 1))
            for at, end in zip(map(np.unique, self._every), marked.shape, strict=True)
        ]
        compact = marked[np.ix_(*lines)] if self._every.size else np.zeros((1, 1), bool)
        pixels = self._every[:, features.known[*self._every]]
        within = tuple(map(np.searchsorted, lines, pixels, strict=True))
        numbers = label_spots(compact)[0][within]
        chosen = np.argsort(rng.exponential(size=len(numbers)) * np.sqrt(np.bincount(numbers)[numbers]))[:most]
        self.pixels, self.numbers = pixels[:, chosen], numbers[chosen]
        """Their (2, pixels) rows and columns, and the number, from 1, of the mark that each is part of."""
        self.depths = np.minimum(distance_to(~compact)[within][chosen], max(marked.shape))
        self.logs = features.logs[*self.pixels]

    def __len__(self) -> int:
        return len(self.numbers)

    def distances(self, lattice: Lattice) -> np.ndarray:
        """From each pixel of the lattice to the nearest mark."""
        step = -(-max(self._features.size) // COARSE_SIDE)
        coarse = np.zeros(np.floor_divide(self._features.size, step) + 1, bool)
        coarse[*self._every // step] = True
        return distance_to(coarse)[lattice.rows // step, lattice.columns // step].astype(float) * step
