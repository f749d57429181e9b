"""From the model's substances, pixel by pixel, to the kinds that an eye would see, spot by spot."""

from collections.abc import Callable

import cv2
import numpy as np

from ..detection.spots import label_spots

NEIGHBOURHOOD = 2.0
"""The sigma in pixels over which substances vote."""
MAJORITY, LARGEST_COLONY = 0.7, 0.02
"""A spot goes whole to a kind that has this share of it, unless it fills more than this share of the picture."""
CORE, OWN_SHARE = 5, 0.05
"""But a part stays a colony of its own if it holds a square this wide, and this share of the spot."""
HOSTED, HOST_SHARE = 0.7, 0.25
"""A substance lives in another's colonies if this share of it lies in spots of which the other holds this share."""
FEWEST_COLONIES, SMALLEST_COLONY, TRACE = 3, 30, 0.05
"""It is part of their look if it is in most of them, given so many of so many pixels, or if it is only a trace."""


def group(
    substances: np.ndarray, plain: np.ndarray, mask: np.ndarray, split: Callable[[np.ndarray], np.ndarray] | None = None
) -> np.ndarray:
    """A uint8 map that gives every pixel of the mask a kind, numbered from 1 with the largest first.

    `substances` is each pixel's main one, or 0. `plain` is true where the damage is plain to see: these pixels decide,
    and fainter ones follow the nearest of them, so that a rim goes with its spot. `split` may part the kinds further.
    """
    if not substances.any():
        return mask.astype(np.uint8)
    spots, areas = label_spots(plain)
    substances = _joined(_table(spots, substances, plain, len(areas)))[substances]
    voted, most = np.zeros(mask.shape, np.uint8), np.zeros(mask.shape, np.float32)
    weights = np.where(plain, np.float32(1), np.float32(0.02))
    for number in range(1, int(substances.max()) + 1):
        votes = cv2.GaussianBlur(weights * (substances == number), (0, 0), NEIGHBOURHOOD)
        voted[votes > most] = number
        np.maximum(most, votes, out=most)
    table = _table(spots, voted, plain, len(areas))
    whole = (table.max(axis=1) >= MAJORITY * areas) & (areas <= LARGEST_COLONY * mask.size)
    winners = (table.argmax(axis=1) * whole).astype(np.uint8)[spots]
    outvoted = (winners != 0) & (winners != voted)
    voted = np.where(outvoted & ~_colonies(outvoted, spots, areas), winners, voted)
    voted = split(voted) if split else voted

    sizes = np.bincount(voted[plain if plain.any() else mask], minlength=int(voted.max()) + 1)
    sizes[0] = 0
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    by_size = np.zeros(len(sizes), np.uint8)
    by_size[order] = np.arange(1, len(order) + 1)
    patches, patch_areas = label_spots(mask)
    faint = (np.bincount(patches[plain], minlength=len(patch_areas)) == 0) & (patch_areas >= SMALLEST_COLONY)
    of_faint = (_table(patches, voted, mask, len(patch_areas)).argmax(axis=1) * faint).astype(np.uint8)
    seeds = by_size[np.where(plain, voted, of_faint[patches])]
    return (nearest(seeds) if seeds.any() else np.uint8(1)) * mask


def nearest(labels: np.ndarray) -> np.ndarray:
    """The picture with each 0 replaced by the nearest other value. It must hold one."""
    empty = (labels == 0).view(np.uint8)
    _, sources = cv2.distanceTransformWithLabels(empty, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    values = np.zeros(int(sources.max()) + 1, labels.dtype)
    values[sources[labels != 0]] = labels[labels != 0]
    return values[sources]


def _colonies(parts: np.ndarray, spots: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Of these parts of spots, those that are neither a rim nor a crumb."""
    pieces, sizes = label_spots(parts)
    cores = cv2.erode(parts.view(np.uint8), np.ones((CORE, CORE), np.uint8)).view(bool)
    own = np.zeros(len(sizes), bool)
    own[pieces[cores]] = sizes[pieces[cores]] >= OWN_SHARE * areas[spots[cores]]
    return own[pieces]


def _table(spots: np.ndarray, labels: np.ndarray, where: np.ndarray, count: int) -> np.ndarray:
    """(spots, labels): the pixels that each spot has of each label but 0."""
    width, where = int(labels.max()) + 1, where & (labels != 0)
    return np.bincount(spots[where] * width + labels[where], minlength=count * width).reshape(count, width)


def _joined(table: np.ndarray) -> np.ndarray:
    """For each substance, the one whose colonies it is a part of, as specks are of their halo, or else itself."""
    table, joined = table.copy(), np.arange(table.shape[1], dtype=np.uint8)
    areas = table.sum(axis=1)
    for guest in np.argsort(table.sum(axis=0)):
        totals = table.sum(axis=0)
        for host in np.argsort(-totals):
            if host == guest or not 0 < totals[guest] <= totals[host]:
                continue
            hosts = table[:, host] >= HOST_SHARE * areas
            colonies = table[hosts & (areas >= SMALLEST_COLONY), guest]
            usual = np.count_nonzero(colonies) >= max(FEWEST_COLONIES, len(colonies) / 2)
            if table[hosts, guest].sum() >= HOSTED * totals[guest] and (usual or totals[guest] < TRACE * totals[host]):
                table[:, host] += table[:, guest]
                table[:, guest] = 0
                joined[joined == guest] = host
                break
    return joined
