"""Where one picture lies on another, and resampling by that."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..tiling import Window

_SWAP = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, 1]])
"""Between our (row, column) and OpenCV's (x, y)."""


@dataclass(frozen=True, eq=False)
class Bend:
    """Shifts at the crossings of some rows and columns, which run straight between them."""

    rows: np.ndarray
    columns: np.ndarray
    shifts: np.ndarray
    """(rows, columns, 2)."""

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        down, across = (
            np.transpose([np.interp(wanted, known, one) for one in np.eye(len(known))])
            for wanted, known in ((rows, self.rows), (columns, self.columns))
        )
        return np.dstack([down @ self.shifts[..., axis] @ across.T for axis in (0, 1)])


@dataclass(frozen=True, eq=False)
class Alignment:
    """Where each pixel of a fixed picture lies in a moving one."""

    matrix: np.ndarray
    """(3, 3), from the fixed picture's (row, column, 1) to the moving one's. Whole numbers are pixels' centres."""
    fit: float = 0.0
    """The share of the patches with detail in both pictures that agree. Zero if only the user's points vouch for it."""
    bends: tuple[Bend, ...] = ()
    """Added to the fixed picture's places before the matrix. Only `places` follows them."""

    @property
    def scale(self) -> float:
        """How many of the moving picture's pixels one of the fixed picture's spans."""
        return float(np.sqrt(abs(np.linalg.det(self.matrix[:2, :2] / self.matrix[2, 2]))))

    def locate(self, points: ArrayLike) -> np.ndarray:
        """The moving picture's (points, 2) rows and columns for the fixed one's."""
        return cv2.perspectiveTransform(np.asarray(points, float).reshape(-1, 1, 2), self.matrix)[:, 0]

    def places(self, window: Window) -> np.ndarray:
        """The moving picture's (rows, columns, 2) rows and columns for a window of the fixed one."""
        return self.places_at(*(np.arange(part.start, part.stop, dtype=float) for part in window))

    def places_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The same where these rows and columns cross."""
        here = np.dstack(np.meshgrid(rows, columns, indexing="ij")) + sum(bend.at(rows, columns) for bend in self.bends)
        return self.locate(here).reshape(here.shape)

    def inverse(self) -> Alignment:
        return Alignment(np.linalg.inv(self.matrix), self.fit)

    def warp(self, moving: np.ndarray, size: tuple[int, int], *, extend: bool = False) -> np.ndarray:
        """One plane of the moving picture as float32, on the fixed one's rows and columns.

        It is NaN where that plane is NaN, and beyond its edge unless the edge is to `extend`.
        """
        plane, shrinking = reduced(moving, self.scale if self.scale > 1.25 else 1)
        matrix, known = shrinking @ self.matrix, np.isfinite(plane)
        laid = warped(without_gaps(plane), matrix, size, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
        laid[warped(known.view(np.uint8), matrix, size, cv2.INTER_NEAREST, border) == 0] = np.nan
        return laid


def reduced(picture: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """The picture as float32, smaller by any factor above one, and the matrix from its pixels to the result's."""
    size = np.maximum(1, np.rint(np.divide(picture.shape, max(1, factor)))).astype(int)
    small = cv2.resize(picture.astype(np.float32, copy=False), tuple(size[::-1]), interpolation=cv2.INTER_AREA)
    return small, translation((-0.5, -0.5)) @ np.diag([*size / picture.shape, 1]) @ translation((0.5, 0.5))


def without_gaps(picture: np.ndarray) -> np.ndarray:
    known = np.isfinite(picture)
    return picture if known.all() else np.where(known, picture, picture[known].mean() if known.any() else 0)


def warped(picture: np.ndarray, matrix: np.ndarray, size: tuple[int, ...], how: int, border: int) -> np.ndarray:
    flags = how | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(picture, _SWAP @ matrix @ _SWAP, size[::-1], flags=flags, borderMode=border)


def translation(by: ArrayLike) -> np.ndarray:
    matrix = np.eye(3)
    matrix[:2, 2] = by
    return matrix
