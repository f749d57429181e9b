"""What is new, grown, unchanged and gone.

Only the direct difference between the two captures makes a change. The earlier survey then says what was damaged to
begin with, so a fault in its mask can misname a change, but never invent one.
"""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from functools import partial
from typing import NamedTuple

import numpy as np

from ... import colour
from ...detection.spots import grow, label_spots
from ...progress import SILENT, Progress
from ...tiling import Window, grown, in_parallel
from ..fit import PLAIN
from ..measuring import DamageSurvey
from .direction import OTHER, REACH, Tints, strangeness, tints_of
from .overlay import Overlay

AFTER_SMOOTHING = 0.9
"""A change must keep this share of its size when it is smoothed."""
MOSTLY = 0.4
"""Damage is gone only if this share of it has left. From just plain to just not plain is no success."""
FEWEST_SURE = 3
"""A change needs so many pixels that are sure, and more under a blur. Those on marked damage count this much each."""
VOTE, FOR_KNOWN_KIND, RIM_WEIGHT = 40, 0.25, 0.2
"""A spot's pixels vote on whether damage came or went. A full vote is stored as the first, and a known tint adds the
second. A pixel that has not plainly changed weighs the third."""
FOR_NEW = {0.1: 0.7, 0.5: 0.15}
"""In doubt, unmarked damage has come. That weighs less, the larger the share of the marked damage that is going."""
OTHER_KIND = "unlike any earlier kind"


class State(IntEnum):
    """The values in a map of changes. 0 is undamaged on both dates."""

    NEW = 1
    GROWN = 2
    DENSER = 3
    UNCHANGED = 4
    FAINTER = 5
    GONE = 6
    NOT_COMPARED = 7


class Key(NamedTuple):
    title: str
    colour: str
    meaning: str


COUNTED = tuple(State)[:-1]
LEGEND = {
    State.NEW: Key("New", "#d63600", "A spot that touches no earlier damage"),
    State.GROWN: Key("Grown", "#ffa030", "Newly damaged, around an earlier spot"),
    State.DENSER: Key("Denser", "#fff680", "Damaged on both dates, and now more so"),
    State.UNCHANGED: Key("Unchanged", "#202020", "Damaged alike on both dates"),
    State.FAINTER: Key("Fainter", "#9fdcff", "Less damaged, but still plain to see"),
    State.GONE: Key("Gone", "#1565e0", "Damaged then, and no longer plain to see"),
    State.NOT_COMPARED: Key("Not compared", "#ffffff", "Shown by only one of the captures"),
}
"""Warm is worse and blue is better, and lightness tells them apart too."""


class _Is(IntFlag):
    """What a tile finds out about a pixel, before the spots are put together."""

    KNOWN = 1
    DIFFERENT = 2
    SURE = 4
    PLAINLY_DIFFERENT = 8
    LIGHTER = 16
    PLAIN_IF_WORSE = 32
    PLAIN_IF_BETTER = 64


@dataclass(frozen=True, eq=False)
class Change:
    """What has changed on an object between two captures. `compare_dates` returns one.

    Attributes
    ----------
    states : (rows, columns) ndarray of uint8
        In the earlier capture's pixels: 0 undamaged, 1 new, 2 grown, 3 denser, 4 unchanged, 5 fainter, 6 gone, and
        7 not compared.
    picture : (rows, columns, 3) ndarray of uint8
        The later capture in sRGB, aligned and in the earlier one's light.
    areas : dict
        For each kind's name, the pixels in each of the states from 1 to 6.
    new_pixels, gone_pixels : int
        All that is new or grown, and all that is gone.
    threshold : float
        The CIEDE2000 from which a change counts on ordinary paint.
    """

    overlay: Overlay
    states: np.ndarray
    picture: np.ndarray
    areas: dict[str, dict[State, int]]
    not_compared: int
    gone_unmarked: int
    """The pixels that are gone from places where no damage was marked. They may have been part of the object."""

    def pixels(self, *states: State) -> int:
        return sum(by_state[state] for by_state in self.areas.values() for state in states)

    @property
    def new_pixels(self) -> int:
        return self.pixels(State.NEW, State.GROWN)

    @property
    def gone_pixels(self) -> int:
        return self.pixels(State.GONE)

    @property
    def threshold(self) -> float:
        assert self.overlay.noise is not None
        return self.overlay.noise.threshold

    @property
    def smallest(self) -> int:
        """The fewest pixels in a change."""
        return _smallest(self.overlay)


def find_change(overlay: Overlay, survey: DamageSurvey | None, progress: Progress = SILENT) -> Change:
    """`survey` is the earlier capture's, or None if no damage is marked on it."""
    size, windows = overlay.earlier.size, overlay.tiles
    flags, picture = np.zeros(size, np.uint8), np.zeros((*size, 3), np.uint8)
    votes, likes = np.zeros(size, np.int8), np.zeros((*size, 2), np.uint8)
    looked = in_parallel(partial(_look, overlay, survey, tints_of(survey, overlay)), windows)
    for window, found in zip(progress.part(0, 0.85).over(windows, "Comparing the dates"), looked, strict=True):
        flags[window], votes[window], likes[window], picture[window] = found

    def has(flag: _Is) -> np.ndarray:
        return (flags & flag.value) != 0

    spots, areas = label_spots(has(_Is.DIFFERENT))
    before = survey.fit.plain if survey else np.zeros(size, bool)
    sure = np.bincount(spots[has(_Is.SURE)], np.where(before[has(_Is.SURE)], FEWEST_SURE, 1), len(areas))
    changed = (sure >= _smallest(overlay))[spots]
    worse, kinds = np.zeros(size, bool), survey.labels.copy() if survey else np.zeros(size, np.uint8)
    going = np.mean((changed & (votes < 0))[before]) if before.any() else 0
    doubt = VOTE * np.interp(going, list(FOR_NEW), list(FOR_NEW.values()))
    plainly = changed & has(_Is.PLAINLY_DIFFERENT)
    for side in progress.part(0.85, 0.95).over((True, False), "Comparing the dates"):
        where = changed & (has(_Is.LIGHTER) == side)  # A spot that came may touch one that went.
        spot = label_spots(where)[0][where]
        cast = (votes[where] + doubt * ~before[where]) * np.where(plainly[where], 1, RIM_WEIGHT)
        worse[where] = came = (np.bincount(spot, cast) >= 0)[spot]
        kinds[where] = np.where(
            before[where], kinds[where], _commonest(spot, np.where(came, likes[where, 0], likes[where, 1]))
        )

    states = before * np.uint8(State.UNCHANGED)
    better = changed & ~worse
    states[worse & before & plainly] = State.DENSER
    states[better & plainly] = State.FAINTER
    states[better & (before | plainly) & ~has(_Is.PLAIN_IF_BETTER)] = State.GONE
    fresh = worse & ~before & has(_Is.PLAIN_IF_WORSE)
    states[fresh] = np.where(_touches(fresh, before), State.GROWN, State.NEW)
    unmarked = int(np.count_nonzero(~_touches(states == State.GONE, before)))
    states[~has(_Is.KNOWN)] = State.NOT_COMPARED

    counted = (states != 0) & has(_Is.KNOWN)
    table = np.bincount(kinds[counted].astype(np.intp) * 8 + states[counted], minlength=256 * 8).reshape(256, 8)
    names = dict(enumerate((kind.name for kind in (survey.kinds if survey else ())), 1)) | {OTHER: OTHER_KIND}
    by_kind: dict[str, dict[State, int]] = {}
    for place in np.flatnonzero(table.any(axis=1)).tolist():
        line = by_kind.setdefault(names[place], dict.fromkeys(COUNTED, 0))
        for state in line:
            line[state] += int(table[place, state])
    return Change(overlay, states, picture, by_kind, int(np.count_nonzero(states == State.NOT_COMPARED)), unmarked)


def _touches(where: np.ndarray, before: np.ndarray) -> np.ndarray:
    """For each of these pixels, whether its spot joins the earlier damage."""
    spots, areas = label_spots(grow(where | before, 1))
    return (np.bincount(spots[before], minlength=len(areas)) > 0)[spots[where]]


def _smallest(overlay: Overlay) -> int:
    return round(FEWEST_SURE + np.pi * (overlay.smoothing**2 + overlay.blur**2))


def _look(overlay: Overlay, survey: DamageSurvey | None, tints: Tints, tile: Window) -> tuple[np.ndarray, ...]:
    """A tile's flags, its votes for damage having come, its kinds if it came and if it went, and its later picture."""
    window, inner = grown(tile, overlay.margin + 2 * REACH, overlay.earlier.size)
    earlier, later, known, _ = pair = overlay.pair(window)
    first, second, difference, different, sure = overlay.differences(pair)
    flags = (
        known * _Is.KNOWN.value
        + different * _Is.DIFFERENT.value
        + sure * _Is.SURE.value
        + (second[..., 0] > first[..., 0]) * _Is.LIGHTER.value
    )
    votes, likes = np.zeros(known.shape, np.int8), np.zeros((*known.shape, 2), np.uint8)
    if different.any():
        severity = survey.fit.severity[window] if survey else np.zeros(known.shape, np.float32)
        then, now = overlay.lab(earlier, known)[different], overlay.lab(later, known, later=True)[different]
        paint = overlay.lab(overlay.xyz(survey.fit.after, window), known)[different] if survey else then
        change, was, now_is = colour.ciede2000(then, now), colour.ciede2000(paint, then), colour.ciede2000(paint, now)
        # A blur widens a spot, and noise roughens it. Neither may add to it.
        sharp = colour.relative_xyz_to_lab(earlier[different], overlay.earlier)
        least = np.minimum.reduce([change, colour.ciede2000(sharp, now), difference[different] / AFTER_SMOOTHING])
        now_is, change = np.minimum(now_is, was + least), least
        # Only what is left in the direction of the damage counts: the rest is the error of the predicted paint.
        damage = then - paint
        share = np.sum((now - paint) * damage, axis=1) / (np.sum(damage**2, axis=1) + 1e-6)
        left = share * was
        flags[different] += (
            (change >= PLAIN) * _Is.PLAINLY_DIFFERENT.value
            + (now_is >= PLAIN) * _Is.PLAIN_IF_WORSE.value
            + ((left >= PLAIN) | (change < MOSTLY * np.maximum(was, PLAIN))) * _Is.PLAIN_IF_BETTER.value
        )
        came, went = (tints.kind_of(a[different], b[different]) for a, b in ((earlier, later), (later, earlier)))
        likes[different] = np.column_stack([came, went])
        vote = strangeness(first, second, different, known & ~different & (severity < PLAIN))
        vote += FOR_KNOWN_KIND * ((came != OTHER) * 1.0 - (went != OTHER))
        vote += (severity[different] >= PLAIN) * ((now_is - was) / (change + 1e-6)).clip(-1, 1)
        votes[different] = np.rint(VOTE * vote)
    picture = colour.relative_xyz_to_picture(later[inner] * known[inner][..., None], overlay.earlier)
    return flags[inner], votes[inner], likes[inner], picture


def _commonest(spot: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """For each pixel, the kind that most of its spot has."""
    if not len(spot):
        return kinds
    present, which = np.unique(kinds, return_inverse=True)
    table = np.bincount(spot * len(present) + which, minlength=(int(spot.max()) + 1) * len(present))
    return present[table.reshape(-1, len(present)).argmax(axis=1)][spot]
