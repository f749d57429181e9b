"""The slow half of a survey: seeing through the damage, to learn how plain it is and of which kinds."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from .. import colour
from ..cube import Cube
from ..detection.spots import grow, label_spots
from ..errors import NoDamage
from ..progress import SILENT, Progress
from ..restoration.registry import DEFAULT_METHOD
from ..restoration.result import Restoration
from ..restoration.run import restore
from .grouping import group
from .naming import look_of, told_apart
from .splitting import split, wide_bands

PLAIN = 3.0
"""A pixel counts towards an area if the damage changes its colour by this much CIEDE2000."""
RIM, EMPTY_RING, WIDEST_SLACK = 2, 0.1, 20
"""A mask is generous if rings along its edge, deeper than this rim, have less than this share of plain damage."""
WIDE_RIM, FEWEST_OVERLOOKED, OVERLOOKED_SHARE = 3, 30, 0.04
"""What is found further than this from known damage counts if it adds so many pixels, and this share to the area."""
MOST_SURROUNDED = 0.4
"""Of such a spot's outline, no more than this share may run along known damage."""


class _View(NamedTuple):
    """A prediction of the paint, its CIEDE2000 from the scan, and each pixel's main substance."""

    after: Cube
    severity: np.ndarray
    substances: np.ndarray

    @property
    def plain(self) -> np.ndarray:
        return self.severity >= PLAIN

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.plain))


@dataclass(frozen=True, eq=False)
class Fit:
    """What is learned from a scan and a mask, whatever is then decided about the kinds."""

    before: Cube
    after: Cube
    """The prediction of the paint. It is the scan itself if the mask holds no damage."""
    mask: np.ndarray
    result: Restoration | None
    """The default method's own result for this mask, which need not be made again."""
    severity: np.ndarray
    """(rows, columns) float32: the CIEDE2000 between the two."""
    paint: np.ndarray
    """(plain pixels, 3) uint8: the predicted sRGB colours, in row-major order."""
    left: np.ndarray
    """(plain pixels,) bool: where `result` leaves most of the damage in place."""
    groups: np.ndarray
    """(rows, columns) uint8: the mask's kinds, numbered from 1 by size."""
    looks: tuple[str, ...]

    @property
    def plain(self) -> np.ndarray:
        return self.severity >= PLAIN


def fit_damage(
    cube: Cube, mask: np.ndarray, protected: np.ndarray | None = None, *, progress: Progress = SILENT, **settings: Any
) -> Fit:
    """The settings are the default method's."""
    try:
        result = restore(
            cube, mask, DEFAULT_METHOD, protected=protected, trust_mask=True, progress=progress.part(0, 0.7), **settings
        )
    except NoDamage:
        nothing = np.zeros(mask.shape, np.float32), np.empty((0, 3), np.uint8), np.empty(0, bool)
        return Fit(cube, cube, mask, None, *nothing, mask.astype(np.uint8), ("faint marks",))
    return fit_of(result, progress.part(0.7, 1))


def fit_of(result: Restoration, progress: Progress = SILENT) -> Fit:
    """From a result of the default method, as it was before any retouch.

    The method is wary, since it must erase no paint. Under a generous mask it takes faint damage for paint, and beside
    strong damage a whole faint kind. So it is run again on a closer mask, and then on the spots that it passed over.
    """
    result = result.automatic or result
    before, mask, settings = result.before, result.mask, asdict(result.settings)
    first = view = _view(before, result, progress.part(0, 0.05))

    def again(cube: Cube, where: np.ndarray, part: Progress) -> _View | None:
        with suppress(NoDamage):
            found = restore(cube, where, protected=result.protected, trust_mask=True, progress=part, **settings)
            return _view(before, found, part.part(1, 1))
        return None

    closer = _closer(mask, view.plain)
    if closer is not None and (other := again(before, closer, progress.part(0.05, 0.4))) and other.area > view.area:
        view = other
    rest = _passed_over(mask if closer is None else closer, view.plain)
    wanted = max(FEWEST_OVERLOOKED, OVERLOOKED_SHARE * view.area)
    other = again(view.after, rest, progress.part(0.4, 0.7)) if np.count_nonzero(rest) >= wanted else None
    if other and other.area - view.area >= wanted:
        numbered_on = other.substances + view.substances.max()
        view = other._replace(substances=np.where(other.substances, numbered_on, view.substances))
    after, severity, plain = view.after, view.severity, view.plain
    paint = colour.render(after, progress=progress.part(0.7, 0.8))[plain]
    bands = [wide_bands(cube, plain, progress.part(0.8, 0.8)) for cube in (before, after)]
    groups = group(view.substances, plain, mask, lambda kinds: split(kinds, plain, *bands))
    looks, severities = [], []
    for number in progress.part(0.8, 1).over(range(1, int(groups.max()) + 1), "Naming the kinds"):
        where = plain & (groups == number)
        looks.append(look_of(before, after, where) if where.any() else "faint marks")
        severities.append(float(severity[where].mean()) if where.any() else 0.0)
    left = first.severity[plain] < severity[plain] / 2
    return Fit(before, after, mask, result, severity, paint, left, groups, told_apart(looks, severities))


def _view(scan: Cube, result: Restoration, progress: Progress) -> _View:
    assert result.kinds is not None
    return _View(result.after, np.nan_to_num(colour.difference(scan, result.after, progress=progress)), result.kinds)


def _passed_over(mask: np.ndarray, plain: np.ndarray) -> np.ndarray:
    """The spots of the mask that hold no plain damage. Neither a rim of some is one, nor ink that it surrounds."""
    known = grow(plain, WIDE_RIM)
    rest = mask & ~known
    rest &= grow(grow(rest, -WIDE_RIM), WIDE_RIM)
    spots, areas = label_spots(rest)
    outline = rest & ~grow(rest, -1)
    whole, touching = (np.bincount(spots[where], minlength=len(areas)) for where in (outline, outline & grow(known, 2)))
    return rest & (touching <= MOST_SURROUNDED * whole)[spots]


def _closer(mask: np.ndarray, plain: np.ndarray) -> np.ndarray | None:
    """The mask without its empty margin, or None if it has little."""
    depths = np.ceil(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5).clip(0, WIDEST_SLACK)).astype(np.uint8)
    rings, filled = (np.bincount(depths[where], minlength=WIDEST_SLACK + 1)[1:] for where in (mask, plain))
    slack = int(np.argmax(filled > EMPTY_RING * rings)) - RIM
    return (depths > slack) | (grow(plain, 1) & mask) if slack >= RIM else None
