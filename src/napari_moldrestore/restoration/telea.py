"""Telea's fast-marching inpainting (doi:10.1080/10867651.2004.10487596), on the whole visible spectrum."""

from dataclasses import dataclass

import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError
from ..progress import Progress
from ..settings import setting
from ..tiling import THREADS, Window, grown
from .components import Components
from .method import CommonSettings, Filler, Patch

MARGIN = 16
WIDEST_MARGIN = 256


@dataclass(frozen=True)
class Settings(CommonSettings):
    radius: int = setting(3, "Reach (pixels)", "How far around it each filled pixel looks", low=1, high=15)


def fit(cube: Cube, mask: np.ndarray, settings: Settings, progress: Progress) -> Filler:
    # The method is linear, so filling the principal components is filling every band, at a tenth of the cost.
    return Inpainting(Components.principal(cube, mask, cube.wavelengths < settings.split_nm), settings.radius)


@dataclass(eq=False)
class Inpainting(Filler):
    visible: Components
    radius: int
    threads = THREADS
    reach = 2 * MARGIN

    def fill(self, window: Window, mask: np.ndarray) -> Patch:
        return Patch(self.visible.spectra(inpainted(self.visible, window, mask, self.radius)))


def inpainted(components: Components, window: Window, mask: np.ndarray, radius: int = Settings.radius) -> np.ndarray:
    """The scores of a window's masked pixels, filled in from the clean pixels around them."""
    import cv2

    around, inner = _surroundings(window, mask)
    scores = components.image(around)
    holes = mask[around] | np.isnan(scores).any(axis=2)
    if holes.all():
        return np.full((np.count_nonzero(mask[window]), scores.shape[2]), np.nan, np.float32)
    scores[holes] = 0
    # OpenCV adds a gradient term of about 1, meant for 8-bit pictures. On large values it does no harm.
    scale = 1e4 / (scores[~holes].std() or 1)
    # It also misreads the outermost pixels, so those are given a copy to stand behind.
    planes = np.pad(np.moveaxis(scores * scale, 2, 0), ((0, 0), (1, 1), (1, 1)), "edge")
    unknown = np.pad(holes, 1, "edge").astype(np.uint8)
    filled = (cv2.inpaint(plane, unknown, radius, cv2.INPAINT_TELEA)[1:-1, 1:-1] for plane in planes)
    return np.stack([plane[inner][mask[window]] for plane in filled], axis=1) / scale


def _surroundings(window: Window, mask: np.ndarray) -> tuple[Window, Window]:
    """The window with a margin wide enough that its spots fill as they would in the whole scan."""
    import cv2

    margin = MARGIN
    while True:
        around, inner = grown(window, margin, mask.shape)
        # With no clean pixel in sight, the depth is the largest float32, which cannot be doubled.
        depth = cv2.distanceTransform(mask[around].astype(np.uint8), cv2.DIST_L2, 3)[inner].max()
        if depth <= margin / 2 or (margin >= WIDEST_MARGIN and depth <= margin):
            return around, inner
        if margin >= WIDEST_MARGIN:
            raise MoldRestoreError(
                f"Some masked pixels lie over {WIDEST_MARGIN} pixels from clean paint, too far to fill in from the "
                "surroundings. Choose a method that uses the near infrared."
            )
        margin *= 2
