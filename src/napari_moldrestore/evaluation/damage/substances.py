"""What simulated damage is made of: layers that absorb and scatter, after Kubelka and Munk.

The curves have the shapes that each class of substance is known for. They are plausible, not measured.
"""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

TYPICAL = "typical"
"""In place of a colour: whichever the substance has by nature."""
GREEN_NM = 550
"""Where curves are 1, so that a substance's depths are those that an eye judges."""
TAIL_NM = (380, 2500)
"""An exponential tail is held level beyond these, so that it stays finite and above zero on any scan."""

_COLOUR_NM = (380, 440, 500, 560, 620, 680, 760, 1000)
COLOURS = {
    "brown": (1.8, 1.5, 1.05, 0.76, 0.64, 0.52, 0.38, 0.25),
    "rust": (1.5, 1.3, 0.95, 0.5, 0.24, 0.16, 0.12, 0.1),
    "olive": (1.3, 1.15, 0.7, 0.5, 0.68, 0.62, 0.3, 0.2),
    "black": (1.5, 1.45, 1.4, 1.35, 1.3, 1.2, 1.1, 0.9),
    "purple": (0.7, 0.62, 0.85, 1.15, 0.85, 0.4, 0.22, 0.15),
    "white": (0.1, 0.06, 0.04, 0.03, 0.03, 0.03, 0.03, 0.03),
}
"""Relative absorption at `_COLOUR_NM`."""


class Substance(Protocol):
    def depths(self, nm: np.ndarray, thickness: np.ndarray, hue: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(pixels, bands) optical depths of absorption and scattering.

        `thickness` is (pixels, 1), and 1 at full density. `hue` is (pixels,), about 1, and deepens the colour.
        """


@dataclass(frozen=True)
class Film:
    """Mold that clears between 640 and 805 nm, as the published methods assume."""

    absorbs: float
    scatters: float
    """Both are optical depths at full density."""
    infrared: float = 0.0
    """The share of its effect that is left in the near infrared."""
    colour: str = "brown"

    def depths(self, nm: np.ndarray, thickness: np.ndarray, hue: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fade = np.cos(np.pi / 2 * np.clip((nm - 640) / 165, 0, 1)) ** 2
        # Even a crust must clear gradually, so it is the layer's effect that fades, and not its depth.
        most = self.absorbs + self.scatters
        fade = fade / (1 + most * (1 - fade)) * (1 - self.infrared) + self.infrared * np.minimum(1, 810 / nm) ** 2
        scattering = (GREEN_NM / nm) ** 0.2
        return (
            thickness * _varied(_named(self.colour, nm), hue) * (self.absorbs * fade).astype(np.float32),
            thickness * (self.scatters * scattering * fade).astype(np.float32),
        )


@dataclass(frozen=True)
class Matter:
    """A substance that knows no split wavelength. Its optical depths at full density are

        K = absorbs * ((1 - banded) * exp((550 - nm) / decay_nm) + banded * exp(-((nm - peak_nm) / width_nm)² / 2))
        S = scatters * (550 / nm) ** fineness

    unless a named `colour` takes the place of the bracket.
    """

    absorbs: float
    decay_nm: float
    """Mixtures of many chromophores, such as melanin and oxidised cellulose, have an exponential tail."""
    scatters: float = 0.0
    fineness: float = 0.0
    """0 for particles much wider than the wavelength, and 1 or more for those of about its size."""
    banded: float = 0.0
    peak_nm: float = GREEN_NM
    width_nm: float = 50.0
    colour: str = TYPICAL

    def depths(self, nm: np.ndarray, thickness: np.ndarray, hue: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tail = np.exp((GREEN_NM - np.clip(nm, *TAIL_NM)) / self.decay_nm)
        band = np.exp(-(((nm - self.peak_nm) / self.width_nm) ** 2) / 2)
        curve = (1 - self.banded) * tail + self.banded * band if self.colour == TYPICAL else _named(self.colour, nm)
        return (
            thickness * np.float32(self.absorbs) * _varied(curve, hue),
            thickness * (self.scatters * (GREEN_NM / nm) ** self.fineness).astype(np.float32),
        )


Species = Literal["melanin", "hyphae", "dye", "rust", "wash", "tide line"]
SPECIES: dict[Species, dict[str, tuple[float, float]]] = {
    # The walls of black molds and their spores: a tail so long that a third or more is left at 1000 nm.
    "melanin": {"absorbs": (1.1, 1.7), "decay_nm": (400, 900), "scatters": (0.04, 0.16), "fineness": (0.3, 1)},
    # Colourless threads, a few micrometres wide. They scatter nearly alike in every band, and are a little cream.
    "hyphae": {"absorbs": (0.01, 0.03), "decay_nm": (110, 200), "scatters": (1.3, 2.4), "fineness": (0, 0.5)},
    # What a colony secretes: one broad band, from yellow through red to violet, over a little brown.
    "dye": {
        "absorbs": (0.4, 0.65),
        "decay_nm": (130, 220),
        "banded": (0.75, 0.9),
        "peak_nm": (440, 570),
        "width_nm": (40, 65),
    },
    # Foxing: oxidised fibres, with the shoulder of iron oxides in the blue-green.
    "rust": {
        "absorbs": (0.28, 0.45),
        "decay_nm": (130, 200),
        "banded": (0.15, 0.45),
        "peak_nm": (470, 510),
        "width_nm": (35, 55),
    },
    # Water dissolves the support's yellow decay products, and leaves most of them, with dirt, where it stops.
    "wash": {"absorbs": (0.09, 0.15), "decay_nm": (110, 180)},
    "tide line": {"absorbs": (0.25, 0.45), "decay_nm": (170, 280), "scatters": (0, 0.04)},
}
"""The range of each of `Matter`'s numbers."""


def draw_matter(species: Species, rng: np.random.Generator, colour: str = TYPICAL) -> Matter:
    return Matter(**{name: rng.uniform(*span) for name, span in SPECIES[species].items()}, colour=colour)


def kubelka_munk(paint: np.ndarray, absorbed: np.ndarray, scattered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The reflectance of a layer of these optical depths over paint, and the share of contrast that it passes."""
    depth = np.sqrt(absorbed * (absorbed + 2 * scattered)) + 1e-12
    opacity = np.tanh(depth)
    absorbed, scattered = absorbed * (opacity / depth), scattered * (opacity / depth)
    bounces = 1 + absorbed + scattered * (1 - np.minimum(paint, 1))
    return (paint * (1 - absorbed - scattered) + scattered) / bounces, (1 - opacity**2) / bounces**2


def _named(colour: str, nm: np.ndarray) -> np.ndarray:
    return np.mean([np.interp(nm + shift, _COLOUR_NM, COLOURS[colour]) for shift in range(-24, 25, 8)], 0)


def _varied(absorption: np.ndarray, hue: np.ndarray) -> np.ndarray:
    return np.exp(np.outer(hue, np.log(absorption)), dtype=np.float32)
