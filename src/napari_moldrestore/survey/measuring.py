"""The quick half of a survey: the numbered spots, and each kind's area and spectrum."""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from ..detection.kinds import Kinds, counts
from ..detection.spots import grow
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from ..spectra.curves import Curve, mean_curve
from ..tiling import scattered
from .fit import PLAIN, Fit
from .naming import colour_word

CURVE_PIXELS = 1000


@dataclass(frozen=True)
class Kind:
    """A line of the legend."""

    number: int
    """In the marking, where decisions refer to it. Files number the kinds by their place in the list."""
    name: str
    colour: str
    removed: bool
    pixels: int
    """Those whose colour it plainly changes."""
    spots: int
    severity: float
    """Their mean CIEDE2000."""
    by_hand: tuple[str, ...] = ()
    """What was decided about it, in a few words each."""
    overlooked: bool = False
    """Whether the default method leaves most of it in place."""

    @property
    def caution(self) -> str:
        advice = "If it is damage, a second pass with a mask on it alone may remove it."
        return f"See-through takes most of “{self.name}” for paint. {advice}" * (self.overlooked and self.removed)

    def __post_init__(self) -> None:
        if not re.fullmatch("#[0-9a-f]{6}", self.colour):
            raise MoldRestoreError("The colour of a kind must be written as #rrggbb.")


@dataclass(frozen=True)
class Spot:
    number: int
    """From 1, with the largest first."""
    kind: Kind
    row: int
    column: int
    """Its own pixel that is nearest to its centre."""
    box: tuple[int, int, int, int]
    """Top, left, bottom and right. The last two are the first row and column beyond it."""
    pixels: int
    severity: float
    worst: float
    """The mean and the highest CIEDE2000."""
    paint: str
    paint_colour: str
    """The predicted paint beneath: a word, and its mean sRGB as #rrggbb."""


@dataclass(frozen=True, eq=False)
class DamageSurvey:
    fit: Fit
    sorting: Kinds
    """What was measured, with the decisions about it."""
    kinds: tuple[Kind, ...]
    spots: tuple[Spot, ...]
    labels: np.ndarray
    """(rows, columns) uint8: 1 on all of the mask that belongs to the first of `kinds`, and so on."""
    numbers: np.ndarray
    """For each pixel that counts, in row-major order, the number of its spot."""
    curves: tuple[tuple[Curve, Curve], ...]
    """For each kind, its mean spectrum as measured, and that of the paint predicted beneath."""

    @property
    def pixels(self) -> int:
        """The damaged area."""
        return len(self.numbers)

    @property
    def counted(self) -> np.ndarray:
        """`labels`, on only the pixels that count towards an area."""
        return self.labels * self.fit.plain

    def spot_at(self, row: int, column: int) -> Spot | None:
        earlier = self.fit.severity.ravel()[: row * self.labels.shape[1] + column + 1] >= PLAIN
        return self.spots[self.numbers[np.count_nonzero(earlier) - 1] - 1] if earlier[-1] else None


def measure(fit: Fit, kinds: Kinds, progress: Progress = SILENT) -> DamageSurvey:
    """The kinds must cover the fit's mask."""
    labels, plain = kinds.labels * fit.mask, fit.plain
    present = np.flatnonzero(counts(labels)).tolist()
    (rows, columns), severity, own = np.nonzero(plain), fit.severity[plain], labels[plain]
    spot, listed, curves = np.zeros(len(rows), np.intp), [], []
    owners: list[Kind] = []
    places = np.zeros(256, np.uint8)
    for number in progress.over(present, "Measuring the spots"):
        where, among = plain & (labels == number), own == number
        # Crumbs up to two pixels from a spot belong to it, or its ragged rim would fill the table.
        count, patches = cv2.connectedComponents(grow(where, 1).view(np.uint8))
        spot[among] = patches[where] - 1 + len(owners)
        name, colour, pixels = kinds.name(number), kinds.colours[number], int(among.sum())
        mean = float(severity[among].mean()) if pixels else 0.0
        removed, by_hand = kinds.decision(number).removed, _by_hand(kinds, number, labels)
        overlooked = bool(2 * np.count_nonzero(fit.left[among]) > pixels)
        listed.append(Kind(number, name, colour, removed, pixels, count - 1, mean, by_hand, overlooked))
        owners += [listed[-1]] * (count - 1)
        places[number] = len(listed)
        sample = scattered(where if pixels else labels == number, CURVE_PIXELS)
        measured = mean_curve(name, colour, fit.before, fit.before.pixels(*sample))
        beneath = mean_curve(f"{name}, paint beneath", colour, fit.after, fit.after.pixels(*sample), dashed=True)
        curves.append((measured, beneath))
    order = np.argsort(-np.bincount(spot), kind="stable")
    spot = np.argsort(order)[spot]
    spots = _spots([owners[at] for at in order], spot, rows, columns, severity, fit.paint) if owners else ()
    return DamageSurvey(fit, kinds, tuple(listed), spots, places[labels], spot + 1, tuple(curves))


def area_text(pixels: int, pixel_mm: float | None) -> str:
    if not pixel_mm:
        return f"{pixels:,} px"
    mm2 = pixels * pixel_mm**2
    value, unit = (mm2 / 100, "cm²") if mm2 >= 1000 else (mm2, "mm²")
    return f"{value:,.1f} {unit}" if value >= 1 else f"{value:.2g} {unit}"


def _spots(
    owners: list[Kind], spot: np.ndarray, rows: np.ndarray, columns: np.ndarray, severity: np.ndarray, paint: np.ndarray
) -> tuple[Spot, ...]:
    """All arrays have a row for each pixel that counts."""
    areas = np.bincount(spot)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(spot, values) / areas

    order = np.lexsort((np.hypot(rows - mean(rows)[spot], columns - mean(columns)[spot]), spot))
    starts = np.cumsum(areas) - areas
    low, high = (
        [extreme.reduceat(part[order], starts) for part in (rows, columns)] for extreme in (np.minimum, np.maximum)
    )
    rgb = np.rint(np.column_stack([mean(channel) for channel in paint.T])).astype(np.uint8)
    colours = cv2.cvtColor(rgb[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    lines = zip(
        owners,
        rows[order[starts]].tolist(),
        columns[order[starts]].tolist(),
        map(tuple, np.column_stack([*low, high[0] + 1, high[1] + 1]).tolist()),
        areas.tolist(),
        mean(severity).tolist(),
        np.maximum.reduceat(severity[order], starts).tolist(),
        (colour_word(*each) for each in colours.tolist()),
        (f"#{each.tobytes().hex()}" for each in rgb),
        strict=True,
    )
    return tuple(Spot(number, *line) for number, line in enumerate(lines, 1))


def _by_hand(kinds: Kinds, number: int, labels: np.ndarray) -> tuple[str, ...]:
    decision, notes = kinds.decision(number), []
    if decision.name:
        notes.append(f"named, in place of “{kinds.looks[number]}”" if number in kinds.looks else "made and named")
    merged = (each.number for each in kinds.decisions if each.merged_into and kinds.final(each.number) == number)
    notes += [f"merged with “{kinds.name(other)}”" for other in merged]
    if (moved := (labels == number) & (kinds.moved != 0)).any():
        count = cv2.connectedComponents(moved.view(np.uint8))[0] - 1
        notes.append(f"{count:,} spot{'s' * (count > 1)} moved here")
    return (*notes, *["unticked, and so left as measured"] * (not decision.removed))
