"""The search behind Criminisi inpainting: which patch to fill next, and which clean patch to copy into it."""

import cv2
import numpy as np

from ..compiled import kernel
from ..progress import Progress

PATCHES_PER_UPDATE = 200
FLAT = 0.05
"""Added to the data term, which is zero on flat paint, so that confidence still orders the filling there."""


def find_sources(picture: np.ndarray, mask: np.ndarray, half: int, search: int, progress: Progress) -> np.ndarray:
    """For each pixel, the flat position of the clean one that it copies. The picture is filled in on the way."""
    known = ~mask & np.isfinite(picture).all(axis=2)
    picture /= picture[..., 0][known].std() or 1
    # Between many small spots there may be no clean patch of the full size.
    while True:
        whole = cv2.erode(known.view(np.uint8), np.ones((2 * half + 1,) * 2, np.uint8), borderValue=(0,)).view(bool)
        if half == 0 or np.count_nonzero(whole) >= 0.05 * np.count_nonzero(known):
            break
        half -= 1
    sources = np.arange(mask.size, dtype=np.int32).reshape(mask.shape)
    confidence, todo = known.astype(np.float32), mask.copy()
    priority, row_best = np.zeros(mask.shape, np.float32), np.zeros(len(mask), np.float32)
    state = (picture, confidence, todo, priority, row_best)
    _rank(state, 0, mask.shape[0], 0, mask.shape[1], half)
    left = total = np.count_nonzero(mask)
    while left:
        progress.update(1 - left / total, "Copying patches")
        for _ in range(PATCHES_PER_UPDATE):
            progress.check()  # A wide search for one large patch is already slow.
            left -= _fill_next(state, sources, whole, half, search)
    return sources


@kernel
def _rank(state: tuple, top: int, bottom: int, left: int, right: int, half: int) -> None:
    """Renew the priorities in a window: confidence, times how strongly an edge runs into the hole."""
    picture, confidence, todo, priority, row_best = state
    height, width = todo.shape
    for row in range(max(0, top), min(height, bottom)):
        for column in range(max(0, left), min(width, right)):
            priority[row, column] = 0
            if not todo[row, column]:
                continue
            priority[row, column] = 1e-30  # Last of all, so that a hole amid no-data is filled too.
            near = confidence[max(0, row - 1) : row + 2, max(0, column - 1) : column + 2]
            if near.max() == 0:
                continue
            normal_down, normal_across, steepest, down, across = 0.0, 0.0, 0.0, 0.0, 0.0
            for r in range(max(0, row - 2), min(height, row + 3)):
                for c in range(max(0, column - 2), min(width, column + 3)):
                    if confidence[r, c] > 0:
                        normal_down, normal_across = normal_down + r - row, normal_across + c - column
                        if r + 1 < height and c + 1 < width and confidence[r + 1, c] > 0 and confidence[r, c + 1] > 0:
                            dr, dc = picture[r + 1, c, 0] - picture[r, c, 0], picture[r, c + 1, 0] - picture[r, c, 0]
                            if dr * dr + dc * dc > steepest:
                                steepest, down, across = dr * dr + dc * dc, dr, dc
            data = abs(down * normal_across - across * normal_down) / max(1.0, np.hypot(normal_down, normal_across))
            priority[row, column] += _confidence(confidence, row, column, half) * (data + FLAT)
        row_best[row] = priority[row].max()


@kernel
def _confidence(confidence: np.ndarray, row: int, column: int, half: int) -> float:
    """The mean over a patch. It shrinks with depth, but must never reach zero, which means unknown."""
    return max(1e-20, confidence[max(0, row - half) : row + half + 1, max(0, column - half) : column + half + 1].mean())


@kernel
def _fill_next(state: tuple, sources: np.ndarray, whole: np.ndarray, half: int, search: int) -> int:
    """Fill the patch of highest priority. Returns how many pixels that was."""
    picture, confidence, todo, priority, row_best = state
    height, width = todo.shape
    row = int(np.argmax(row_best))
    column = int(np.argmax(priority[row]))
    from_row = -1
    while todo[row, column] and from_row < 0:
        from_row, from_column = _best_match(picture, confidence, whole, row, column, half, search)
        search *= 2
    if from_row < 0:
        return 0
    filled, trust = 0, _confidence(confidence, row, column, half)
    for r in range(max(0, row - half), min(height, row + half + 1)):
        for c in range(max(0, column - half), min(width, column + half + 1)):
            if todo[r, c]:
                source = (r - row + from_row, c - column + from_column)
                picture[r, c], sources[r, c] = picture[source], sources[source]
                todo[r, c], confidence[r, c] = False, trust
                filled += 1
    reach = 2 * half + 3
    _rank(state, row - reach, row + reach + 1, column - reach, column + reach + 1, half)
    return filled


@kernel
def _best_match(
    picture: np.ndarray, confidence: np.ndarray, whole: np.ndarray, row: int, column: int, half: int, search: int
) -> tuple[int, int]:
    """The centre of the clean patch with the least squared difference from this one's known pixels, or -1.

    Each counts by its confidence, so that a wrong guess does not outvote the measured paint and spread.
    """
    height, width, depth = picture.shape
    least, best = np.inf, (-1, -1)
    for other_row in range(max(0, row - search), min(height, row + search + 1)):
        for other_column in range(max(0, column - search), min(width, column + search + 1)):
            if not whole[other_row, other_column]:
                continue
            down, across = other_row - row, other_column - column
            total = 1e-30 * (down * down + across * across)  # Of equals, the nearest.
            for r in range(max(0, row - half), min(height, row + half + 1)):
                for c in range(max(0, column - half), min(width, column + half + 1)):
                    if confidence[r, c] > 0:
                        for component in range(depth):
                            step = picture[r, c, component] - picture[r + down, c + across, component]
                            total += confidence[r, c] * step * step
                if total >= least:
                    break
            if total < least:
                least, best = total, (other_row, other_column)
    return best
