"""Carrying the kinds' numbers, and so all decisions about them, over to a new fit that numbers them anyhow."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..detection.kinds import FIRST_BY_HAND, LAST, Kinds, counts
from ..detection.spots import label_spots
from .grouping import nearest
from .naming import unlike


def carried_over(earlier: Kinds, groups: np.ndarray, looks: Sequence[str]) -> Kinds:
    """The kinds after a new fit, whose `groups` number the mask from 1 and have these looks.

    A group takes the number of the kind whose pixels it shares. No pixel leaves or joins a kind that a decision rests
    on, except those that are new to the mask.
    """
    decided = np.isin(np.arange(LAST + 1), list(earlier.by_hand))
    numbers = _numbers(earlier, groups, looks, decided)
    found, old, mask = numbers[groups], earlier.found, groups != 0
    if decided.any():
        found = np.where((old != 0) & (decided[old] | decided[found]), old, found)
        fresh, known = mask & (old == 0), mask & (old != 0)
        if fresh.any() and known.any():  # A spot that has only grown keeps its kind.
            patches = label_spots(mask)[0] * (LAST + 1) + groups
            found = np.where(fresh & (nearest(patches * known) == patches), nearest(found * known), found)
    present = np.flatnonzero(counts(found)).tolist()
    names = dict(earlier.looks)
    taken = [earlier.name(number) for number in earlier.by_hand]
    for number in (number for number in present if not decided[number]):
        look = next((look for to, look in zip(numbers[1:], looks, strict=True) if to == number), earlier.name(number))
        names[number] = unlike(look, taken)
        taken.append(names[number])
    unchanged = names == earlier.looks and np.array_equal(found, old)
    return earlier if unchanged else replace(earlier, found=found, looks=names)


def _numbers(earlier: Kinds, groups: np.ndarray, looks: Sequence[str], decided: np.ndarray) -> np.ndarray:
    """The kind's number for each group."""
    mask = groups != 0
    pairs = groups[mask].astype(np.int32) * (LAST + 1) + earlier.found[mask]
    shared = np.bincount(pairs, minlength=(len(looks) + 1) * (LAST + 1)).reshape(-1, LAST + 1)
    of_group, of_kind = shared.sum(axis=1), shared.sum(axis=0)
    shared[:, 0] = 0
    numbers = np.zeros(len(looks) + 1, np.uint8)
    for group, number in sorted(np.argwhere(shared).tolist(), key=lambda pair: -shared[*pair]):
        same = number not in numbers and 2 * shared[group, number] >= min(of_group[group], of_kind[number])
        part = decided[number] and 2 * shared[group, number] >= of_group[group]
        if not numbers[group] and (same or part):
            numbers[group] = number
    for group, look in enumerate(looks, 1):
        if not numbers[group]:
            # A kind that comes back, or that a detail of the scan has not met yet, is known by its look.
            free = [number for number in range(1, FIRST_BY_HAND) if number not in numbers]
            alike = [number for number in free if earlier.looks.get(number) == look and not of_kind[number]]
            unused = [number for number in free if number not in earlier.looks]
            numbers[group] = (alike or unused or [number for number in free if not decided[number]] or [1])[0]
    return numbers
