"""Where everything stands on the damage map, in mm from the page's top left corner, for PNG and SVG alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ....survey.fit import PLAIN
from ....survey.measuring import DamageSurvey, Spot, area_text
from ..plate import one_line, round_length

WIDTH, NARROWEST, LONGEST = 180, 140, 700
LOWEST, TALLEST = 70, 210
"""The picture is `WIDTH` wide, unless that makes a handscroll too low or a hanging scroll too tall."""
MARGIN, TOP, LINE = 5.5, 11, 4.6
NUMBER, TEXT, TITLE = 2.2, 2.7, 4
"""Sizes of type."""
DIGIT = 0.66 * NUMBER
MOST_NUMBERS = 300
INK = "#22201c"


class Words(NamedTuple):
    """They start at `x`, on the baseline `y`."""

    x: float
    y: float
    text: str
    size: float = TEXT


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str = INK

    def meets(self, other: Box) -> bool:
        across = self.x < other.x + other.width and other.x < self.x + self.width
        return across and self.y < other.y + other.height and other.y < self.y + self.height


class Group(NamedTuple):
    boxes: list[Box]
    words: list[Words]


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    picture: Box
    numbers: dict[Spot, Words]
    legend: Group
    scale_bar: Group


def lay_out(found: DamageSurvey, title: str, pixel_mm: float | None) -> Layout:
    rows, columns = found.labels.shape
    scale = min(max(WIDTH / columns, LOWEST / rows), TALLEST / rows, LONGEST / columns)
    picture = Box(MARGIN, TOP, columns * scale, rows * scale)
    numbers = _numbers(found.spots, picture, scale)

    unit, per_pixel = ("mm", pixel_mm) if pixel_mm else ("pixels (the pixel size is not known)", 1)
    length, y = round_length(min(picture.width / 3, 45) / scale * per_pixel), TOP + picture.height + LINE
    bar = Box(MARGIN, y - 1.5, length / per_pixel * scale, 1)
    scale_bar = Group([bar], [Words(MARGIN + bar.width + 2, y, f"{length:g} {unit}")])

    legend = Group([], [Words(MARGIN, TOP - 3, one_line(f"Damage map: {title}", 58), TITLE)])
    for kind in found.kinds:
        y += LINE
        amount = f"{kind.spots:,} spot{'s' * (kind.spots != 1)}, {area_text(kind.pixels, pixel_mm)}"
        legend.boxes.append(Box(MARGIN, y - TEXT + 0.2, TEXT, TEXT, kind.colour))
        legend.words.append(Words(MARGIN + TEXT + 2, y, f"{one_line(kind.name, 60)}: {amount}"))
    notes = [
        f"Coloured where the damage changes the predicted paint by {PLAIN:g} ΔE or more. Only the mask was surveyed."
    ]
    if len(numbers) < len(found.spots):
        notes.append(f"{len(numbers):,} of {len(found.spots):,} spots have room for a number. All are in spots.csv.")
    for note in notes:
        y += LINE
        legend.words.append(Words(MARGIN, y, note, NUMBER))
    return Layout(max(picture.width, NARROWEST) + 2 * MARGIN, y + MARGIN, picture, numbers, legend, scale_bar)


def _numbers(spots: Sequence[Spot], picture: Box, scale: float) -> dict[Spot, Words]:
    """Largest first: on a spot that can hold its number, and otherwise beside it, clear of others and their numbers."""
    taken: list[Box] = []
    numbers: dict[Spot, Words] = {}
    for spot in spots[: 2 * MOST_NUMBERS]:
        width, (top, left, bottom, right) = DIGIT * len(str(spot.number)) + 0.5, (at * scale for at in spot.box)
        x, y = (spot.column + 0.5) * scale - width / 2, (spot.row + 0.5) * scale - NUMBER / 2
        holds_it = spot.pixels * scale**2 > 2.5 * width * NUMBER or max(right - left, bottom - top) > 3 * NUMBER
        places = [(x, y)] if holds_it else [(right, y), (left - width, y), (x, top - NUMBER), (x, bottom)]
        boxes = (Box(picture.x + x, picture.y + y, width, NUMBER) for x, y in places)
        box = next((box for box in boxes if not any(map(box.meets, taken))), None)
        if box and len(numbers) < MOST_NUMBERS:
            taken.append(box)
            numbers[spot] = Words(box.x + 0.25, box.y + 0.87 * NUMBER, str(spot.number), NUMBER)
        if not holds_it:
            taken.append(Box(picture.x + left, picture.y + top, right - left, bottom - top))
    return numbers
