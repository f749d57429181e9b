"""Where each pixel of a mask came from: the detector, a file or the conservator's hand."""

from dataclasses import dataclass

import numpy as np

from ...detection.labels import ADDED, ERASED
from ...detection.marking import Marking
from ...restoration.by_hand.applying import CODES, done_by_hand
from ...restoration.by_hand.retouch import COPIED, FILLED, LEFT, REJECTED, pixels_in
from ...restoration.result import Restoration


@dataclass(frozen=True)
class Origin:
    code: int
    title: str
    colour: str
    """From Okabe and Ito's palette for the colour-blind."""
    opacity: float = 1
    """The painting shows through an area that may be large, and was not restored."""


PREDICTED = Origin(1, "Found by the detector", "#e69f00")
HAND_ADDED = Origin(2, "Added by hand", "#0072b2")
LOADED = Origin(3, "Given as a mask", "#cc79a7")
HAND_ERASED = Origin(4, "Kept out by hand", "#009e73")
PROTECTED = Origin(5, "Protected by hand", "#56b4e9", 0.7)
UNSEARCHED = Origin(6, "Left out of the search by hand", "#777777", 0.6)
RETOUCHED = {
    REJECTED: Origin(7, "Rejected by hand, and left as measured", "#000000"),
    FILLED: Origin(8, "Filled by hand from its surroundings", "#f0e442"),
    COPIED: Origin(9, "Copied by hand from another place", "#d55e00"),
    LEFT: Origin(10, "Unticked by hand, and left as measured", "#5d3a9b"),
}
ORIGINS = (PREDICTED, HAND_ADDED, LOADED, HAND_ERASED, PROTECTED, UNSEARCHED, *RETOUCHED.values())


def mask_origin(marking: Marking) -> np.ndarray:
    """A uint8 map of the codes. Codes 1 to 3 make up the mask."""
    found = PREDICTED if marking.settings.use_prediction else LOADED  # Of the pixels that growing added, too.
    origin = marking.mask * np.uint8(found.code)
    origin[marking.unsearched != 0] = UNSEARCHED.code
    origin[marking.mask & (marking.loaded != 0)] = LOADED.code
    origin[marking.corrections == ADDED] = HAND_ADDED.code
    origin[marking.corrections == ERASED] = HAND_ERASED.code
    return origin


def with_last_word(origin: np.ndarray, result: Restoration) -> np.ndarray:
    """The map with what was protected and retouched. That is read from the result, so it cannot go unrecorded."""
    origin, codes = origin.copy(), done_by_hand(result)
    if result.protected is not None:
        origin[result.protected] = PROTECTED.code
    for code, kind in RETOUCHED.items():
        origin[codes == code] = kind.code
    return origin


def counts(origin: np.ndarray) -> dict[Origin, int]:
    """The pixels of each origin that occurs."""
    return {kind: count for kind in ORIGINS if (count := int(np.count_nonzero(origin == kind.code)))}


def describe_retouches(result: Restoration) -> list[str]:
    """A line for each retouch that touches the mask, in the order in which they were made."""
    lines = []
    for retouch in (each for each in result.retouches if each.action != "leave"):  # The kinds tell of that.
        window = retouch.window
        if len(places := np.argwhere(pixels_in(retouch.runs, window) & result.mask[window])):
            row, column = np.rint(places.mean(axis=0)).astype(int) + np.array([window[0].start, window[1].start])
            line = f"{RETOUCHED[CODES[retouch.action]].title}: {len(places):,} pixels around row {row}, column {column}"
            source = f", from around row {row + retouch.shift[0]}, column {column + retouch.shift[1]}"
            lines.append(f"{line}{source * (retouch.action == 'copy')}.")
    return lines
