"""Trying a detector on simulated mold: marks as a person might make them, and a score for the mask."""

import cv2
import numpy as np

from ..detection import spots
from ..detection.labels import CLEAN, MOLD
from .simulate import Simulation

VISIBLE_DENSITY = 0.25
LEEWAY = 2


def imitate_marks(grown: Simulation, *, dabs: int = 8, strokes: int = 8, seed: int = 0) -> np.ndarray:
    """Round dabs in the middle of each kind's widest colonies, and straight strokes that skip the mold."""
    rng, size = np.random.default_rng(seed), grown.mask.shape
    marks = np.zeros(size, np.uint8)
    for _ in range(strokes):
        start = rng.random(2) * size[::-1]
        end = start + rng.normal(0, 0.2, 2) * size[::-1]
        cv2.line(marks, start.astype(int).tolist(), end.astype(int).tolist(), (CLEAN,), 2)
    marks[spots.grow(grown.mask, LEEWAY)] = 0
    kinds = np.unique(grown.kinds[grown.mask])
    for turn, kind in enumerate(kinds):
        colonies, _ = spots.label_spots(grown.kinds == kind)
        depth = cv2.distanceTransform((colonies > 0).astype(np.uint8), cv2.DIST_L2, 5)
        for _ in range(min(len(range(turn, dabs, len(kinds))), colonies.max())):
            row, column = np.unravel_index(depth.argmax(), size)
            cv2.circle(marks, (int(column), int(row)), max(1, int(depth[row, column] / 2)), (MOLD,), -1)
            depth[colonies == colonies[row, column]] = 0
    return marks


def mask_overlap(grown: Simulation, mask: np.ndarray) -> float:
    """Intersection over union. Mold too thin to see, and the pixels just around a colony, may be in or out."""
    visible = grown.density > VISIBLE_DENSITY
    wrongly_in = mask & ~spots.grow(grown.mask, LEEWAY)
    return float((mask & visible).sum() / (visible.sum() + wrongly_in.sum()))
