"""One leaf of an album as the strip and the index show it."""

from dataclasses import dataclass, field
from enum import StrEnum

import cv2
import numpy as np

from ...colour import render
from ...cube import Cube
from ..batch.collection import Item
from .standing import Standing

NONE_MARKED = "none marked"
"""Of a leaf that was approved by eye alone."""
THUMBNAIL_SIDE = 240
TINT, TINT_OPACITY = (0, 229, 255), 0.6
"""That of the mask on the canvas."""


class State(StrEnum):
    NOT_MARKED = "Not marked"
    WAITING = "Waiting"
    TO_REVIEW = "To review"
    APPROVED = "Approved"
    FAILED = "Failed"


@dataclass(frozen=True, eq=False)
class Leaf:
    item: Item
    standing: Standing = field(default_factory=Standing)
    behind: bool = False
    """Whether its mask has yet to catch up with its own marks, or with those on the other leaves."""
    fault: str = ""
    damaged: float | None = None
    """The share of it whose colour the damage plainly changes, once that is measured."""
    thumbnail: np.ndarray | None = None
    """uint8 sRGB, with the mask tinted. None until the scan has been read."""

    @property
    def name(self) -> str:
        return self.item.name

    @property
    def state(self) -> State:
        if self.fault:
            return State.FAILED
        if self.standing.approved:
            return State.APPROVED
        if self.behind:
            return State.WAITING
        return State.TO_REVIEW if self.standing.searched else State.NOT_MARKED

    @property
    def area(self) -> str:
        """Empty where a figure would mislead: a leaf that was not searched is not clean."""
        if self.state not in (State.TO_REVIEW, State.APPROVED):
            return ""
        return area_words(self.standing.marked, self.damaged) if self.standing.searched else NONE_MARKED


def area_words(marked: float, damaged: float | None) -> str:
    if not marked:
        return "none found"
    share, what = (marked, "marked") if damaged is None else (damaged, "damaged")
    return f"{share:.1%} {what}" if share >= 0.001 else f"<0.1% {what}"


def small_picture(cube: Cube) -> np.ndarray:
    """In true colour, from as few of the scan's pixels as give a smooth one."""
    step = max(1, max(cube.size) // (2 * THUMBNAIL_SIDE))
    scale = THUMBNAIL_SIDE / max(cube.size)
    size = [max(1, round(length * scale)) for length in cube.size[::-1]]
    return cv2.resize(render(cube, np.s_[::step, ::step]), size, interpolation=cv2.INTER_AREA)


def tinted(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The root lets a spot show that is smaller than one of the picture's pixels."""
    shares = cv2.resize(mask * np.uint8(255), picture.shape[1::-1], interpolation=cv2.INTER_AREA) / 255
    opacity = TINT_OPACITY * np.sqrt(shares)[..., None]
    return np.rint(picture * (1 - opacity) + opacity * TINT).astype(np.uint8)
