"""A sample of a picture that still has neighbours, so that learning costs the same on a scan of any size."""

import numpy as np

from ..tiling import Window

SIDE = 210
"""About this many rows and columns are kept."""
RUN = 6
"""On a large scan they come in runs of this many, each with every second pixel."""


class Lattice:
    """Chosen rows crossed with chosen columns. Its images are flat, and its distances are the picture's own."""

    def __init__(self, size: tuple[int, int]) -> None:
        thinning = np.sqrt(size[0] * size[1]) / SIDE
        self.lines = [_lines(length, thinning) for length in size]
        self.shape = len(self.lines[0]), len(self.lines[1])
        self.rows, self.columns = (at.ravel() for at in np.meshgrid(*self.lines, indexing="ij"))
        self._gaps = [np.abs(lines[:, None] - lines).astype(np.float32) for lines in self.lines]

    def images(self, *values: np.ndarray) -> list[np.ndarray]:
        """These flat images as (rows, columns) ones, in which the gaps between runs are closed up."""
        return [flat.reshape(self.shape) for flat in values]

    def blur(self, values: np.ndarray, sigma: float) -> np.ndarray:
        down, across = (np.exp(-0.5 * (gaps / sigma) ** 2) * (gaps < 4 * sigma) for gaps in self._gaps)
        blurred = down @ values.reshape(self.shape).astype(np.float32) @ across
        return (blurred / np.outer(down.sum(1), across.sum(1))).ravel()

    def within(self, values: np.ndarray, window: Window) -> np.ndarray:
        """A window of the picture, in which each pixel has the value of the nearest one of the lattice."""
        rows, columns = self._nearest(*(np.arange(part.start, part.stop) for part in window))
        return values.reshape(self.shape)[rows].take(columns, axis=1)

    def at(self, values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The same for single pixels."""
        return values.reshape(self.shape)[*self._nearest(rows, columns)]

    def _nearest(self, *places: np.ndarray) -> list[np.ndarray]:
        return [np.searchsorted((ends[1:] + ends[:-1]) / 2, at) for ends, at in zip(self.lines, places, strict=True)]

    def grow(self, mask: np.ndarray, pixels: int) -> np.ndarray:
        down, across = ((gaps <= pixels).astype(np.float32) for gaps in self._gaps)
        return (down @ mask.reshape(self.shape).astype(np.float32) @ across).ravel() > 0


def _lines(length: int, thinning: float) -> np.ndarray:
    if thinning < 1.2:
        return np.arange(length)
    if thinning < 2.2 or length < 4 * RUN:
        return np.arange(0, length, 2)
    starts = np.linspace(0, length - 2 * RUN, max(2, round(length / thinning / RUN))).astype(int)
    return np.unique(starts[:, None] + 2 * np.arange(RUN))
