"""The slow half of a survey: seeing through the damage, to learn how plain it is and of which kinds."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import cv2
import numpy as np

from .. import colour
from ..cube import Cube
from ..detection.spots import grow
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
        nothing = np.zeros(mask.shape, np.float32), np.empty((0, 3), np.uint8)
        return Fit(cube, cube, mask, None, *nothing, mask.astype(np.uint8), ("faint marks",))
    return fit_of(result, progress.part(0.7, 1))


def fit_of(result: Restoration, progress: Progress = SILENT) -> Fit:
    """From a result of the default method, as it was before any retouch.

    Under a generous mask the method is wary, and takes faint damage for paint. So it is run again on a closer one.
    """
    result = closest = result.automatic or result
    before, mask = result.before, result.mask
    severity = _severity(result, progress.part(0, 0.1))
    if (closer := _closer(mask, severity >= PLAIN)) is not None:
        with suppress(NoDamage):
            settings = asdict(result.settings)
            closest = restore(
                before,
                closer,
                protected=result.protected,
                trust_mask=True,
                progress=progress.part(0.1, 0.6),
                **settings,
            )
            severity = _severity(closest, progress.part(0.6, 0.7))
    assert closest.kinds is not None
    plain, after = severity >= PLAIN, closest.after
    paint = colour.render(after, progress=progress.part(0.7, 0.8))[plain]
    bands = [wide_bands(cube, plain, progress.part(0.8, 0.8)) for cube in (before, after)]
    groups = group(closest.kinds, plain, mask, lambda kinds: split(kinds, plain, *bands))
    looks, severities = [], []
    for number in progress.part(0.8, 1).over(range(1, int(groups.max()) + 1), "Naming the kinds"):
        where = plain & (groups == number)
        looks.append(look_of(before, after, where) if where.any() else "faint marks")
        severities.append(float(severity[where].mean()) if where.any() else 0.0)
    return Fit(before, after, mask, result, severity, paint, groups, told_apart(looks, severities))


def _severity(result: Restoration, progress: Progress) -> np.ndarray:
    return np.nan_to_num(colour.difference(result.before, result.after, progress=progress)) * result.mask


def _closer(mask: np.ndarray, plain: np.ndarray) -> np.ndarray | None:
    """The mask without its empty margin, or None if it has little."""
    depths = np.ceil(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5).clip(0, WIDEST_SLACK)).astype(np.uint8)
    rings, filled = (np.bincount(depths[where], minlength=WIDEST_SLACK + 1)[1:] for where in (mask, plain))
    slack = int(np.argmax(filled > EMPTY_RING * rings)) - RIM
    return (depths > slack) | (grow(plain, 1) & mask) if slack >= RIM else None
