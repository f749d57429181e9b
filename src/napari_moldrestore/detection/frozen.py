"""Images that are replaced and never changed. A large one is looked through once, and renewed only where it differs."""

import weakref
from collections.abc import Callable, Iterable
from functools import wraps

import cv2
import numpy as np

from ..tiling import Window, grown, tiles

STRIP_PIXELS = 2**19
"""Work on a strip of this size stays in the processor's cache, and asks for no fresh memory."""


def frozen(image: np.ndarray) -> np.ndarray:
    image = np.ascontiguousarray(image)
    image.flags.writeable = False
    return image


def remembered[R](measure: Callable[..., R]) -> Callable[..., R]:
    """Keep what is found out about frozen images, for as long as they live."""
    answers: dict[tuple[int, ...], tuple[R, list[weakref.ref[np.ndarray]]]] = {}

    @wraps(measure)
    def recall(*images: np.ndarray) -> R:
        key = tuple(map(id, images))
        if key not in answers:
            answers[key] = measure(*images), [weakref.ref(each, lambda _: answers.pop(key, None)) for each in images]
        return answers[key][0]

    return recall


@remembered
def marked(image: np.ndarray) -> int:
    """How many pixels are not zero."""
    return int(np.count_nonzero(image))


@remembered
def difference(one: np.ndarray, other: np.ndarray) -> Window | None:
    """The smallest window outside which two images are equal, or None if they are equal everywhere."""
    if one is other:
        return None
    if one.shape != other.shape:
        return whole(other.shape)
    return joined(bounding(one[strip] != other[strip], strip) for strip in strips(whole(one.shape)))


def bounding(where: np.ndarray, within: Window | None = None) -> Window | None:
    """The smallest window around the true pixels of a picture, or of the part of one that lies `within` a window."""
    if not where.any():
        return None
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(where).view(np.uint8))
    top, left = (top + within[0].start, left + within[1].start) if within else (top, left)
    return slice(top, top + height), slice(left, left + width)


def joined(windows: Iterable[Window | None]) -> Window | None:
    """The smallest window around all of these."""
    sides = zip(*filter(None, windows), strict=True)
    around = [slice(min(part.start for part in side), max(part.stop for part in side)) for side in sides]
    return (around[0], around[1]) if around else None


def whole(size: tuple[int, ...]) -> Window:
    return slice(0, size[0]), slice(0, size[1])


def strips(window: Window, fewest_rows: int = 1) -> list[Window]:
    down, across = window
    size = down.stop - down.start, across.stop - across.start
    parts = tiles(size, max(fewest_rows, STRIP_PIXELS // size[1]))
    return [(slice(down.start + rows.start, down.start + rows.stop), across) for rows, _ in parts]


def renewed(
    make: Callable[[Window], np.ndarray], changed: Window, reach: int, size: tuple[int, int]
) -> Iterable[tuple[Window, np.ndarray]]:
    """Strips of an image whose sources have changed in a window. Each pixel depends on those within `reach`."""
    for strip in strips(grown(changed, reach, size)[0], 1 + 8 * reach):
        around, inner = grown(strip, reach, size)
        yield strip, make(around)[inner]
