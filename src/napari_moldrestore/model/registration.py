"""Bringing bands that are up to a pixel out of register, or out of focus, into agreement.

Each band is compared with the next on patches with strong edges, by Lucas and Kanade's linearisation:

    next - this = shift · gradient + blur · second derivative

after the patch's own gain and offset are taken out.
"""

import cv2
import numpy as np

from .bands import to_log

PLACES, PATCHES = 3000, 150
"""The patches are the steepest of this many random places."""
REACH = 9
RIM = 5
"""A patch's half-width, and how much of that the filters spoil."""
ROUNDS = 3
LEAST_EXPLAINED, LEAST_SHIFT = 0.35, 0.15
"""Shifts count if they explain this share of what parts most bands from the next, and one is this many pixels."""
BLURS = (-0.5, 0.25)
"""Sharpening beyond this would add more noise than it is worth."""
_PREFILTER = (0.2, 0.6, 0.2)
"""Keeps aliased detail out of the gradients."""


def find_registration(image: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """(bands, 4) for `registered`: each band's shift down and across, then its blurs. None if the bands agree."""
    height, width, bands = image.shape
    if min(height, width) <= 4 * REACH or bands < 2:
        return None
    rows, columns = (rng.integers(REACH, length - REACH, PLACES) for length in (height, width))
    steps = np.abs(to_log(image[rows + 1, columns + 1]) - to_log(image[rows - 1, columns - 1])).mean(axis=1)
    steepest, span = np.argsort(-steps)[:PATCHES, None, None], np.arange(-REACH, REACH + 1)
    patches = image[rows[steepest] + span[:, None], columns[steepest] + span].reshape(-1, len(span), bands)
    found = np.zeros((bands, 4))
    for done in range(ROUNDS):
        moved = registered(patches, found, _PREFILTER).reshape(PATCHES, len(span), len(span), bands)
        steps, explained = _between_bands(np.moveaxis(moved[:, RIM:-RIM, RIM:-RIM], 3, 0))
        if not done and np.median(explained) < LEAST_EXPLAINED:
            return None
        found[1:] -= np.cumsum(steps, axis=0)
        found -= np.median(found, axis=0)
        found[:, 2:] = found[:, 2:].clip(*BLURS)
    return found if np.abs(found[:, :2]).max() >= LEAST_SHIFT else None


def registered(image: np.ndarray, registration: np.ndarray, prefilter: tuple[float, ...] = (1,)) -> np.ndarray:
    """A (rows, columns, bands) image with each band moved and blurred. The negated registration undoes it."""
    moved = np.empty_like(image)
    for band, (down, across, blur_down, blur_across) in enumerate(registration):
        first, second = (np.convolve(_taps(*axis), prefilter) for axis in ((across, blur_across), (down, blur_down)))
        plane = np.ascontiguousarray(image[..., band])
        moved[..., band] = cv2.sepFilter2D(plane, -1, first, second, borderType=cv2.BORDER_REPLICATE)
    return moved


def _taps(shift: float, blur: float) -> np.ndarray:
    """Lanczos interpolation, and `blur` times the second difference."""
    offsets = np.arange(-4, 5) - shift
    lanczos = np.sinc(offsets) * np.sinc(offsets / 3) * (np.abs(offsets) < 3)
    return np.convolve(lanczos / lanczos.sum(), [blur, 1 - 2 * blur, blur], "same")


def _between_bands(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (bands, patches, side, side): the shifts and blurs from each band to the next, and the share explained."""

    def centred(values: np.ndarray) -> np.ndarray:
        values = values.reshape(*values.shape[:2], -1)
        return values - values.mean(axis=2, keepdims=True)

    patches = patches / (np.linalg.norm(centred(patches[..., 1:-1, 1:-1]), axis=2)[..., None, None] + 1e-9)
    change, mean = centred(np.diff(patches, axis=0)[..., 1:-1, 1:-1]), (patches[1:] + patches[:-1]) / 2
    middle, up, down = mean[..., 1:-1, 1:-1], mean[..., :-2, 1:-1], mean[..., 2:, 1:-1]
    left, right = mean[..., 1:-1, :-2], mean[..., 1:-1, 2:]
    derivatives = (down - up) / 2, (right - left) / 2, up + down - 2 * middle, left + right - 2 * middle
    jacobian, pattern = np.stack([centred(part) for part in derivatives], axis=3), centred(middle)[..., None]
    jacobian -= pattern * (pattern.mT @ jacobian) / (pattern.mT @ pattern + 1e-9)  # A change of gain is no blur.
    # Patches whose paints differ between the two bands count little, and those that do not correlate not at all.
    misfit = (change**2).sum(axis=2)
    weights = (misfit < 1) / (misfit + np.quantile(misfit, 0.3, axis=1, keepdims=True) + 1e-4) ** 2
    weights /= weights.sum(axis=1, keepdims=True) + 1e-9
    weighted = (jacobian * weights[..., None, None]).reshape(len(change), -1, 4).mT
    gradient = weighted @ change.reshape(len(change), -1, 1)
    steps = np.linalg.solve(weighted @ jacobian.reshape(len(change), -1, 4) + 1e-3 * np.eye(4), gradient)
    return steps[..., 0], (steps * gradient).sum(axis=(1, 2)) / ((misfit * weights).sum(axis=1) + 1e-9)
