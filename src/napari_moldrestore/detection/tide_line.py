"""Following the tide line around a dabbed stain.

Over busy or dark paint, a stained pixel may look like some clean one. But the stain's front is one and the same step on
every paint (`model/steps.py`), and it closes around the dabs or runs off the picture. Rays are drawn from the middle of
the dabs, and dynamic programming finds the smooth path that crosses most of them at such a step.
"""

import cv2
import numpy as np

from ..model.bands import from_log
from ..model.grids import median, near
from ..model.steps import LAG, LINED, Steps, brown, is_jagged, true_logs, worth
from .features import Features
from .marks import Marks
from .shapes import STAIN_SHARE, blurred

SMOOTHING, RAYS = 0.9, 240
"""All pixels here are those of the features' overview, which is smoothed by this much."""
FEWEST_STEPS = 10
"""For each band, to learn the paint's own steps from."""
PLAIN = 3.0
"""A step with this merit scores 1, and none scores more."""
OFF_PICTURE = (0.3, 0.5, 0.5)
"""What a ray scores by leaving the picture, in each round. In the first, the stain's colour is only a guess."""
DABS_WORTH = 0.6
"""What each ray loses if the path leaves out all the dabs."""
LEEWAY = 0.003
"""In log reflectance, by which a step may differ from the guess, however little noise the scan has."""
WIDEST_SWERVE, SWERVE_COST = 7, 0.025
"""From one ray to the next, the path moves by at most this many pixels. That costs this, times their power of 1.5."""
SPILL = 8
"""A hurried dab may lie this far beyond the front."""
HOPELESS, LEAST_SCORE, LEAST_ON_PICTURE = 0.3, 0.6, 0.2
"""The mean score in the picture: of a first path worth refining, and of a tide line. And its least share of rays."""
BEHIND, THICKEST = (-13, -7), 1.5
"""This far inside the line, the stain has its usual amount, which is at most this."""
DAB_SMOOTHING, GROUND_SIDE, SPOTLIKE = 1.5, 45, 0.1
"""If most dabs lie behind the line, and stand out from a square of this side by this much log reflectance, they mean
spots. What encloses them may then be a wash, which has such a line too."""
MOST_STROKED = 0.2
"""A stain holds at most this share of the Clean strokes."""


def enclosed_stain(features: Features, dabs: Marks, strokes: Marks) -> np.ndarray | None:
    """A map of the working copy, if a tide line runs around most of the dabs."""
    logs, step = features.overview
    places, weights = dabs.pixels // step, 1 / np.bincount(dabs.numbers)[dabs.numbers]
    weights /= weights.sum()
    corners = _Rays(logs, places @ weights).tide_line(features.nm, places, weights)
    if corners is None:
        return None
    corners = np.rint((corners[:, ::-1] + 0.5) * step - 0.5).astype(np.int32)
    stain = cv2.fillPoly(np.zeros(features.size, np.uint8), [corners], 1).view(bool)
    within = stain[*dabs.pixels]
    if stain.mean() < STAIN_SHARE or weights @ within < 0.5:
        return None
    if np.count_nonzero(stain[*strokes.pixels]) > MOST_STROKED * len(strokes):
        return None
    coarse, level = stain[::step, ::step], features.level_of(logs)
    return None if _on_spots(level, coarse, places[:, within], weights[within]) else stain


def _on_spots(level: np.ndarray, stain: np.ndarray, dabs: np.ndarray, weights: np.ndarray) -> bool:
    level = blurred(level, DAB_SMOOTHING)
    level -= level.min()
    contrast = (level - median(level, GROUND_SIDE, level.max() + SPOTLIKE)) * ~near(~stain, -BEHIND[0])
    return bool(abs(np.quantile(contrast[*dabs], 0.5, weights=weights, method="inverted_cdf")) > SPOTLIKE)


class _Rays:
    """Its arrays are (rays, radii)."""

    def __init__(self, logs: np.ndarray, middle: np.ndarray) -> None:
        size = logs.shape[:2]
        radii = np.arange(int(np.hypot(*np.maximum(middle, size - middle))) + 2 * WIDEST_SWERVE)
        angles = 2 * np.pi * np.arange(RAYS) / RAYS
        self._middle = middle
        self._places = middle[:, None, None] + np.array([np.sin(angles), np.cos(angles)])[..., None] * radii
        rows, columns = np.rint(self._places).astype(np.intp)
        self._on_picture = ((rows >= 0) & (rows < size[0]) & (columns >= 0) & (columns < size[1]))[:, LAG:]
        flat = np.ravel_multi_index((rows, columns), size, mode="clip")
        self._logs = true_logs(from_log(blurred(logs, SMOOTHING).reshape(-1, logs.shape[2]).take(flat, axis=0)))

    def tide_line(self, nm: np.ndarray, dabs: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        """Its (rays, 2) places, for (2, pixels) dabs whose weights add up to 1."""
        changes, rays = self._logs[:, LAG:] - self._logs[:, :-LAG], np.arange(RAYS)
        radii, left_out = np.arange(changes.shape[1]), self._left_out(dabs, weights)
        absorption, paint = brown(nm), self._on_picture
        evenly = np.random.default_rng(0).random(paint.shape) < radii / len(radii)  # Rays crowd in the middle.
        for off_picture in OFF_PICTURE:
            if len(usual := changes[paint & evenly]) < FEWEST_STEPS * len(nm):
                return None
            steps = Steps(changes, usual, LEEWAY)
            gauge = steps.gauge(absorption)
            amounts = self._logs @ (gauge * -absorption.max() / (gauge @ absorption)).astype(np.float32)
            behind, line, clean = (_mean_over(amounts, span)[:, :-LAG] for span in (BEHIND, (-1, 1), (LAG, 2 * LAG)))
            heaped = (line - behind) / np.maximum(line - clean, 1e-3)
            scores = np.clip(steps.merit(absorption) / PLAIN, 0, 1) * worth(heaped)
            scores[~self._on_picture] = off_picture
            path = _best_path(scores - DABS_WORTH * RAYS * left_out)
            along = scores[rays, path][self._on_picture[rays, path]]
            if len(along) < LEAST_ON_PICTURE * RAYS or along.mean() < HOPELESS:
                return None
            crossing = np.flatnonzero(self._on_picture[rays, path] & (scores[rays, path] > 0))
            absorption = steps.colour(absorption, crossing, path[crossing])
            paint = self._on_picture & (np.abs(radii - path[:, None]) > SPILL)
        heap, amount = (np.median(values[crossing, path[crossing]]) for values in (heaped, behind - clean))
        if along.mean() < LEAST_SCORE or heap < LINED or not 0 < amount < THICKEST or is_jagged(absorption):
            return None
        outer = np.max([np.roll(path, turn) for turn in (-1, 0, 1)], axis=0) + LAG + 1  # Past the line's scallops.
        return self._places[:, rays, outer.clip(0, len(radii) + LAG - 1)].T

    def _left_out(self, dabs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weight of the dabs on each ray that lie beyond each radius."""
        down, across = dabs - self._middle[:, None]
        rays = np.rint(np.arctan2(down, across) * RAYS / (2 * np.pi)).astype(np.intp) % RAYS
        radii = (np.hypot(down, across) - SPILL).astype(np.intp).clip(0)
        found = np.zeros(self._on_picture.shape, np.float32)
        np.add.at(found, (rays, radii), weights)
        return found[:, ::-1].cumsum(axis=1)[:, ::-1]


def _mean_over(values: np.ndarray, span: tuple[int, int]) -> np.ndarray:
    """Of this range of radii, counted from each."""
    padded = np.pad(values, ((0, 0), (-min(span[0], 0), max(span[1], 0))), "edge")[:, max(span[0], 0) :]
    return np.mean([padded[:, at : at + values.shape[1]] for at in range(span[1] - span[0])], axis=0)


def _best_path(scores: np.ndarray) -> np.ndarray:
    """A radius for each ray, by Viterbi's algorithm. It runs a quarter turn more at each end, so that the ends meet."""
    radii, swerves = np.arange(scores.shape[1]), np.arange(-WIDEST_SWERVE, WIDEST_SWERVE + 1)
    sources, costs = (radii[:, None] + swerves).clip(0, radii[-1]), SWERVE_COST * np.abs(swerves) ** 1.5
    totals = [np.zeros(len(radii))]
    for ray in range(-RAYS // 4, RAYS + RAYS // 4):
        totals.append((totals[-1][sources.T] - costs[:, None]).max(axis=0) + scores[ray % RAYS])
    path = [totals.pop().argmax()]
    for total in reversed(totals[1:]):
        path.append(sources[path[-1], np.argmax(total[sources[path[-1]]] - costs)])
    return np.array(path[::-1][RAYS // 4 : -RAYS // 4])
