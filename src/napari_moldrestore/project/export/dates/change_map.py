"""The map of changes, for the dock and the report."""

import numpy as np
from PIL import ImageColor

from ....survey.change.states import LEGEND, Change, State
from ..dossier import grey_print

PALETTE = np.array([(180, 180, 180), *(ImageColor.getrgb(LEGEND[state].colour) for state in State)], np.uint8)


def change_map(change: Change) -> np.ndarray:
    """8-bit RGB, on a grey print of the later capture, where no paint can be taken for a change."""
    picture, marked = grey_print(change.picture, black=110), change.states != 0
    picture[marked] = PALETTE[change.states[marked]]
    return picture
