"""Noticing a mask that has the scan's size, but is inside out, turned or mirrored."""

from collections.abc import Callable

import numpy as np

from ...cube import Cube
from ...errors import MoldRestoreError

TURNS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "turned a quarter to the left": np.rot90,
    "turned a quarter to the right": lambda mask: np.rot90(mask, -1),
    "turned upside down": lambda mask: mask[::-1, ::-1],
    "turned over from left to right": lambda mask: mask[:, ::-1],
    "turned over from top to bottom": lambda mask: mask[::-1],
    "turned over about its diagonal": lambda mask: mask.T,
    "turned over about its other diagonal": lambda mask: mask[::-1, ::-1].T,
}
SIDE, BANDS = 256, 6
"""The scan is judged on at most so many pixels a side, and so many of its shortest wavelengths."""
LIKELY, PLAIN = 3, 5.5
"""Fits, in standard deviations of chance. Wrong turns of right masks on simulated damage reached 5."""
LARGE, NEARLY_ALL = 0.6, 0.8
"""Shares of the scan. A generous mask of dense mold can pass a half."""


def seems_inside_out(mask: np.ndarray, cube: Cube | None = None) -> bool:
    """Whether it is more like a ground than like damage: most of the picture, and around the rest."""
    sides, share = (mask[0], mask[-1], mask[:, 0], mask[:, -1]), int(np.count_nonzero(mask)) / mask.size
    surrounds = all(side.any() for side in sides) or (share > 2 / 3 and np.concatenate(sides).mean() > 1 / 2)
    if not (1 / 2 < share < 1 and surrounds):
        return False
    if cube is None or share > NEARLY_ALL:
        return True
    fit = _fit_to(cube, flat_too=False)  # A flat spot has the same edge as a hole.
    white, black = fit(mask), fit(~mask)
    return black > white if max(white, black) > max(LIKELY, 1.5 * min(white, black)) else share > LARGE


def refuse_inside_out(mask: np.ndarray, cube: Cube) -> None:
    """For a mask that was given as an array."""
    if seems_inside_out(mask, cube):
        raise MoldRestoreError(
            f"The mask seems to be inside out: it is non-zero, which means damage, on {mask.mean():.0%} of the scan. "
            "Give `mask == 0` in its place or, if it is meant as it lies, `trust_mask=True`."
        )


def better_turn(mask: np.ndarray, cube: Cube) -> str | None:
    """How to turn a mask that covers nothing in particular so that it plainly covers something, if that can be done."""
    fit = _fit_to(cube, flat_too=True)
    if (own := fit(mask)) > PLAIN:
        return None
    fits = {name: fit(turned) for name, turn in TURNS.items() if (turned := turn(mask)).shape == mask.shape}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > max(PLAIN, 2 * own) else None


def _fit_to(cube: Cube, *, flat_too: bool) -> Callable[[np.ndarray], float]:
    """How steadily the scan darkens or lightens towards the middle of a mask's spots.

    It is the correlation between the gradients of log brightness and of the mask, as a z-score among all cyclic shifts
    of the mask. The spots are taken as cones. With `flat_too` also as flat, and the better fit counts.
    """
    import cv2  # Slow to import.

    grid, good = (slice(None, None, -(-max(cube.size) // SIDE)),) * 2, np.flatnonzero(cube.good)
    shortest = good[: 1 + len(good) // 3]
    brightness = np.nan_to_num(cube.read(grid, shortest[:: -(-len(shortest) // BANDS)])).mean(axis=2)

    def directions(level: np.ndarray) -> np.ndarray:
        """Gradients as complex numbers. Strong ones are capped, so that ink does not outvote all else."""
        smooth = cv2.GaussianBlur(level, (0, 0), 0.8)
        gradient = cv2.Sobel(smooth, -1, 1, 0, ksize=1) + 1j * cv2.Sobel(smooth, -1, 0, 1, ksize=1)
        size = np.abs(gradient)
        return gradient / (size + np.median(size[size > 0])) if size.any() else gradient

    seen = np.fft.fft2(directions(np.log(np.maximum(brightness, np.float32(1e-3)))))

    def fit(mask: np.ndarray) -> float:
        small = np.ascontiguousarray(mask[grid], np.uint8)
        if small.all() or not small.any():
            return 0.0
        shapes = [directions(cv2.distanceTransform(small, cv2.DIST_L2, 3)) * small]
        shapes += [directions(small.astype(np.float32))] if flat_too else []
        shifted = [np.fft.ifft2(seen * np.fft.fft2(expected).conj()).real for expected in shapes]
        return max(float(abs(one[0, 0] - one.mean()) / (one.std() + 1e-9)) for one in shifted)

    return fit
