"""The points and outlines at which a user has asked for spectra."""

import re
from dataclasses import dataclass

import numpy as np

from ..errors import MoldRestoreError

REGION_COLOURS = ("#99bb88", "#ddaacc", "#bb3300", "#885577", "#447755", "#4455dd")
"""The colour-blind can tell them from each other and from the mold's curves, on white and on dark grey."""


@dataclass(frozen=True)
class Region:
    """A named outline or pinned point on the scan, whose mean spectrum is plotted.

    `Region(**dataclasses.asdict(region))` gives it back, also by way of JSON.

    Parameters
    ----------
    name : str
        For the legend.
    colour : str
        As #rrggbb.
    outline : (corners, 2) array_like
        Each corner's row and column, with pixel centres at whole numbers. A single one is a pinned point.
    radius : int
        The pixels around a pinned point that count, from 0 to 100.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> rows, columns = mr.Region("Petal", "#009e73", ((10, 20),)).pixels((64, 64))
    >>> len(rows), int(rows.min()), int(columns.max())
    (9, 9, 21)
    """

    name: str
    colour: str
    """As #rrggbb."""
    outline: tuple[tuple[float, float], ...]
    """(row, column) corners, with pixel centres at whole numbers. A single one is a pinned point."""
    radius: int = 1
    """A pinned point takes in the pixels this far around it, so that it has a spread."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "outline", tuple((float(row), float(column)) for row, column in self.outline))
        if not (self.outline and (np.abs(self.outline) < 1e6).all() and 0 <= self.radius <= 100):
            raise MoldRestoreError(f"The region '{self.name}' has no usable outline. Draw it again.")
        if not re.fullmatch("#[0-9a-fA-F]{6}", self.colour):
            raise MoldRestoreError(f"The colour of the region '{self.name}' must be written as #rrggbb.")

    @property
    def is_point(self) -> bool:
        return len(self.outline) == 1

    def pixels(self, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns that it covers in a picture of this size, in row-major order."""
        corners = np.array(self.outline)
        if self.is_point:
            corners = np.rint(corners) + self.radius * np.array([[-1], [1]])
        low = np.ceil(corners.min(axis=0)).clip(0, size).astype(int)
        high = (np.floor(corners.max(axis=0)) + 1).clip(low, size).astype(int)
        rows, columns = np.nonzero(np.ones(high - low, bool) if self.is_point else _inside(corners - low, high - low))
        return rows + low[0], columns + low[1]

    def picture(self, size: tuple[int, int]) -> np.ndarray:
        """The inside of its outline, as a boolean picture of this size."""
        return _inside(np.array(self.outline), np.array(size)).view(bool)


def _inside(corners: np.ndarray, shape: np.ndarray) -> np.ndarray:
    import cv2  # Saved work and the commands need only the dataclass.

    inside = np.zeros(shape, np.uint8)
    if inside.size:
        cv2.fillPoly(inside, [np.rint(corners[:, ::-1] * 16).astype(np.int32)], 1, shift=4)
    return inside
