"""Where each pixel of a mask came from: the detector, a file or the conservator's hand."""

from dataclasses import dataclass

import numpy as np

from ...detection.labels import ADDED, ERASED
from ...detection.marking import Marking


@dataclass(frozen=True)
class Origin:
    code: int
    title: str
    colour: str
    """From Okabe and Ito's palette for the colour-blind."""


PREDICTED = Origin(1, "Found by the detector", "#e69f00")
HAND_ADDED = Origin(2, "Added by hand", "#0072b2")
LOADED = Origin(3, "Given as a mask", "#cc79a7")
HAND_ERASED = Origin(4, "Kept out by hand", "#009e73")
ORIGINS = (PREDICTED, HAND_ADDED, LOADED, HAND_ERASED)


def mask_origin(marking: Marking) -> np.ndarray:
    """A uint8 map of the codes. Codes 1 to 3 make up the mask."""
    found = PREDICTED if marking.settings.use_prediction else LOADED  # Of the pixels that growing added, too.
    origin = marking.mask * np.uint8(found.code)
    origin[marking.mask & (marking.loaded != 0)] = LOADED.code
    origin[marking.corrections == ADDED] = HAND_ADDED.code
    origin[marking.corrections == ERASED] = HAND_ERASED.code
    return origin


def counts(origin: np.ndarray) -> dict[Origin, int]:
    """The pixels of each origin that occurs."""
    return {kind: count for kind in ORIGINS if (count := int(np.count_nonzero(origin == kind.code)))}
