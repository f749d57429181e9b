"""Which kind of damage each pixel belongs to: what was found, and what the conservator decided about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from ..errors import MoldRestoreError
from . import spots
from .frozen import marked, remembered

COLOURS = ("#009e73", "#b5121b", "#f0d000", "#6a4cd0", "#8fd3f4", "#f09a9a", "#101060", "#202020")
"""They differ in lightness as well as in hue, for the colour-blind. None is the orange or the blue of the brushes."""
FIRST_BY_HAND, LAST = 101, 255
"""Found kinds have lower numbers, so that a new one never takes that of a kind whose making was undone."""
LONGEST_NAME = 60
MARGIN = 3
"""Pixels around a moved spot that go with it, should a later mask take them in."""


@dataclass(frozen=True)
class Decision:
    """What was decided by hand about one kind."""

    number: int
    name: str = ""
    """Empty leaves it the name that its look gives it."""
    removed: bool = True
    """False if it is unticked: surveyed, but left as measured."""
    merged_into: int = 0

    def __post_init__(self) -> None:
        numbers = type(self.number) is type(self.merged_into) is int and 0 < self.number <= LAST
        if not (numbers and 0 <= self.merged_into <= LAST and type(self.name) is str and type(self.removed) is bool):
            raise MoldRestoreError("A decision about a kind of damage is not usable. Make it again.")


@dataclass(frozen=True, eq=False)
class Kinds:
    """It never changes. The methods that make a decision return new kinds, for `Marking.decide`."""

    found: np.ndarray
    """(rows, columns) uint8: the number of the kind that was found, or 0. It may reach beyond the present mask."""
    moved: np.ndarray
    """The same, for the spots that were moved by hand."""
    looks: Mapping[int, str] = field(default_factory=dict)
    """A neutral name for each number that has been found."""
    decisions: tuple[Decision, ...] = ()

    @cached_property
    def labels(self) -> np.ndarray:
        """(rows, columns) uint8: each pixel's kind after the moves and the merges."""
        if not (marked(self.moved) or any(each.merged_into for each in self.decisions)):
            return self.found
        final = np.array([self.final(number) for number in range(LAST + 1)], np.uint8)
        return cv2.LUT(self.found * (self.moved == 0) + self.moved, final)

    @cached_property
    def numbers(self) -> tuple[int, ...]:
        """Of the kinds that hold a pixel."""
        return _numbers_in(self.labels)

    @cached_property
    def colours(self) -> dict[int, str]:
        """A kind keeps its colour when another comes or goes, as far as there are colours enough."""
        chosen = {number: COLOURS[number - 1] for number in self.numbers if number <= len(COLOURS)}
        for number in self.numbers:
            chosen.setdefault(number, min(COLOURS, key=list(chosen.values()).count))
        return chosen

    @property
    def unticked(self) -> list[int]:
        return [each.number for each in self.decisions if not (each.removed or each.merged_into)]

    @property
    def by_hand(self) -> set[int]:
        """The numbers that any decision rests on."""
        return {number for each in self.decisions for number in (each.number, each.merged_into) if number}

    def decision(self, number: int) -> Decision:
        return next((each for each in self.decisions if each.number == number), Decision(int(number)))

    def final(self, number: int) -> int:
        """The kind that this one has been merged into, or itself."""
        for _ in self.decisions if number else ():
            number = self.decision(number).merged_into or number
        return number

    def name(self, number: int) -> str:
        return plain_text(self.decision(number).name or self.looks.get(number, "other damage"))

    def renamed(self, number: int, name: str) -> Self:
        """An empty name brings back the neutral one."""
        name = plain_text(name)[:LONGEST_NAME].strip()
        if name.casefold() in (self.name(other).casefold() for other in self.numbers if other != number):
            raise MoldRestoreError(f"Another kind is called “{name}”. Choose another name, or merge the two.")
        return self if name == self.name(self._known(number)) else self._decided(number, name=name)

    def ticked(self, number: int, removed: bool) -> Self:
        """An unticked kind is surveyed, and left as it was measured."""
        return self._decided(self._known(number), removed=bool(removed))

    def merged(self, number: int, into: int) -> Self:
        """The first kind takes the name, the colour and the tick of the second."""
        if self._known(number) == self._known(into):
            raise MoldRestoreError("A kind cannot be merged with itself. Choose two kinds.")
        return self._decided(number, merged_into=int(into))

    def with_spot(self, mask: np.ndarray, pixel: tuple[int, int], number: int | None = None) -> Self:
        """Move the spot at this row and column to a kind or, given none, to a new kind of its own."""
        inside = all(0 <= at < length for at, length in zip(pixel, mask.shape, strict=True))
        if not (inside and mask[pixel] and self.labels[pixel]):
            raise MoldRestoreError("There is no spot of a listed kind there. Choose a place inside a coloured outline.")
        kinds = self
        if number is None:
            number = max({FIRST_BY_HAND - 1, *self.by_hand}) + 1
            if number > LAST:
                raise MoldRestoreError("There are too many kinds. Move the spot to one that is listed.")
            kinds = self._decided(number, name=f"new kind {number - FIRST_BY_HAND + 1}")
        elif self._known(number) == self.labels[pixel]:
            return self
        spot = spots.spot_at(mask & (self.labels == self.labels[pixel]), *pixel)
        moved = np.where(spot | (spots.grow(spot, MARGIN) & ~mask), np.uint8(number), self.moved)
        # Even an empty decision holds the kind's number fast when the kinds are found again.
        return replace(kinds if number in kinds.by_hand else kinds._decided(number), moved=moved)

    def _known(self, number: int) -> int:
        if number not in self.numbers:
            listed = ", ".join(map(str, self.numbers)) or "none yet"
            raise MoldRestoreError(f"There is no kind {number}. The kinds are: {listed}.")
        return int(number)

    def _decided(self, number: int, **values: Any) -> Self:
        others = (each for each in self.decisions if each.number != number)
        decisions = sorted([*others, replace(self.decision(number), **values)], key=lambda each: each.number)
        return replace(self, decisions=tuple(decisions))


def counts(labels: np.ndarray) -> np.ndarray:
    """How many pixels of a uint8 picture have each number."""
    return np.bincount(labels[labels != 0], minlength=LAST + 1)


@remembered
def _numbers_in(labels: np.ndarray) -> tuple[int, ...]:
    return tuple((np.flatnonzero(counts(labels)[1:]) + 1).tolist()) if marked(labels) else ()


def plain_text(text: str) -> str:
    """One line, without the control characters that XML forbids."""
    return "".join(character for character in " ".join(text.split()) if character.isprintable())
