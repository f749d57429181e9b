"""Each kind of damage, as substances and the places where they lie."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .colonies import Ground, colonies, edgeless, mottled
from .specks import drifts, sown
from .substances import TYPICAL, Film, Substance, draw_matter
from .tide import tide_mark

FILMS = {
    "stain": (Film(0.6, 0.0), 0.0),
    "layer": (Film(0.85, 0.24), 0.0),
    "crust": (Film(4.0, 2.0), 0.0),
    "opaque": (Film(24.0, 12.0), 0.6),
    "melanin": (Film(0.8, 0.15, infrared=0.3), 0.0),
}
"""Plain colonies of one film, and its least thickness."""
IN_HALO = 0.18
"""Specks a pixel, at the heart of a halo."""
MIXTURES = (("foxing", "layer", "halo"), ("black", "specks"), ("bloom",))
"""A mixture has one of each, from the bottom up: a coloured kind, a dark one and a pale one."""
IN_SHAPES = 0.25
"""When a mixture fills shapes, its first kind does that, and each of the others covers this share of them."""


@dataclass(frozen=True, eq=False)
class Deposit:
    kind: str
    substance: Substance
    density: np.ndarray
    """(rows, columns) float32, from 0 to 1."""
    least: float = 0.0
    """Its thickness where the density is all but 0."""

    def thickness(self, at: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """(pixels, 1), at these rows and columns."""
        return self.least + (1 - self.least) * self.density[at][:, None]


def _film(kind: str, ground: Ground, colour: str) -> list[Deposit]:
    film, least = FILMS[kind]
    film = film if colour == TYPICAL else replace(film, colour=colour)
    return [Deposit(kind, film, mottled(colonies(ground), ground.rng), least)]


def _black(ground: Ground, colour: str) -> list[Deposit]:
    """Small colonies, granular with spores."""
    melanin = draw_matter("melanin", ground.rng, colour)
    return [Deposit("black", melanin, mottled(colonies(ground, scale=0.6), ground.rng, grain=1.5))]


def _bloom(ground: Ground, colour: str) -> list[Deposit]:
    """Powdery tufts."""
    hyphae = draw_matter("hyphae", ground.rng, colour)
    return [Deposit("bloom", hyphae, mottled(colonies(ground), ground.rng, grain=2))]


def _halo(ground: Ground, colour: str) -> list[Deposit]:
    """The dye has soaked far beyond the specks that made it, and lies under them too."""
    rng = ground.rng
    dye, melanin = draw_matter("dye", rng, colour), draw_matter("melanin", rng)
    soaked = colonies(ground, lambda depth: np.sqrt(edgeless(depth)), scale=1.6)
    specks = sown(IN_HALO * soaked**4, rng)
    return [Deposit("halo", dye, mottled(soaked, rng, grain=0.4)), Deposit("halo", melanin, specks)]


def _specks(ground: Ground, colour: str) -> list[Deposit]:
    return [Deposit("specks", draw_matter("melanin", ground.rng, colour), drifts(ground))]


def _foxing(ground: Ground, colour: str) -> list[Deposit]:
    rust = draw_matter("rust", ground.rng, colour)
    return [Deposit("foxing", rust, mottled(colonies(ground, edgeless, scale=0.8), ground.rng, grain=0.4, faintest=0))]


def _tide(ground: Ground, colour: str) -> list[Deposit]:
    substances = draw_matter("wash", ground.rng, colour), draw_matter("tide line", ground.rng, colour)
    return [Deposit("tide", *layer) for layer in zip(substances, tide_mark(ground), strict=True)]


def _mixed(ground: Ground, colour: str) -> list[Deposit]:
    """Kinds that grow with no regard for each other, and so overlap here and there. The first takes the colour."""
    first, *others = (choices[ground.rng.integers(len(choices))] for choices in MIXTURES)
    if ground.coverage is None:
        below, above = ground, replace(ground, coverage=IN_SHAPES)
    else:
        below = above = replace(ground, coverage=1 - (1 - ground.coverage) ** (1 / len(MIXTURES)))
    return [*KINDS[first](below, colour), *(deposit for kind in others for deposit in KINDS[kind](above, TYPICAL))]


KINDS: dict[str, Callable[[Ground, str], list[Deposit]]] = {
    **{kind: partial(_film, kind) for kind in FILMS},
    "black": _black,
    "bloom": _bloom,
    "halo": _halo,
    "specks": _specks,
    "foxing": _foxing,
    "tide": _tide,
    "mixed": _mixed,
}
"""Each takes the ground and a colour, and gives its deposits from the bottom up."""
