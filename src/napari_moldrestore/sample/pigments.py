"""Reflectance curves of the sample's paints: a base level with smooth steps, shaped after measured pigments."""

from typing import Any

import numpy as np

PIGMENTS: dict[str, tuple[Any, ...]] = {
    # base, then each step's (rise, middle in nm, softness in nm)
    "silk": (0.14, (0.37, 492, 46), (0.2, 750, 100)),
    "ink": (0.022, (0.02, 900, 200)),
    "lead white": (0.5, (0.24, 410, 45), (0.05, 600, 150)),
    "cinnabar": (0.05, (0.55, 601, 10), (0.12, 720, 90)),
    "azurite": (0.08, (0.29, 415, 16), (-0.31, 505, 23), (0.05, 770, 60), (0.28, 965, 42)),
    "malachite": (0.07, (0.34, 478, 24), (-0.29, 590, 29), (0.16, 985, 45)),
    "ochre": (0.04, (0.19, 570, 22), (0.17, 690, 45), (-0.06, 830, 30), (0.06, 970, 40)),
    "orpiment": (0.07, (0.59, 522, 18), (0.12, 700, 100)),
    "madder": (0.17, (-0.11, 460, 25), (0.42, 608, 15), (0.27, 700, 45)),
    "indigo": (0.1, (-0.065, 530, 30), (0.62, 745, 16)),  # Like other dyes, it vanishes in the near infrared.
}


def reflectance(pigment: str, nm: np.ndarray) -> np.ndarray:
    base, *steps = PIGMENTS[pigment]
    return base + sum(rise / (1 + np.exp((middle - nm) / softness)) for rise, middle, softness in steps)
