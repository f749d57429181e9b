"""How a layer of damage changes the spectrum of the paint beneath it.

In each band, a layer of optical absorption K and scattering S turns the paint's reflectance P into

    R = (P + t (S - A P)) / (1 + t (A - S P)),    A = K + S,    t = tanh(q) / q,    q² = K (K + 2 S)

(Kubelka 1948, doi:10.1364/JOSA.38.000448). Substances in one pixel add up:

    K = exp(Σ hue_j tint_j) Σ amount_k absorption_k,    S = Σ amount_k scattering_k

A pixel's *state* is its amounts, followed by its hues, which are standard normal.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from .bands import DARK, from_log, to_log

HUES = 2
"""The ways in which the damage's colour may drift from place to place."""
THICKEST, WILDEST_HUE = 14.0, 3.0
LEAST_DENOMINATOR = 0.3
"""It is 1 or more for any real paint, and is held up for those that seem brighter than white."""
THIN = 0.02
"""Below this q², the derivative of t is taken at 0, where single precision would lose it."""
OPACITY_MISFIT = 0.3
"""An opaque layer's colour no longer changes with its amount, but may still misfit, as if by this much effect."""


class Held(Enum):
    """What a fit may not change of the first substance. An even stain does not scatter."""

    NOTHING = auto()
    SCATTERING = auto()
    COLOUR = auto()
    """Its absorption too, and the tints."""


@dataclass(frozen=True, eq=False)
class Layer:
    """The damage of one scan. A substance's unit amount has an optical depth, 2 K + S, of 1 in its deepest band."""

    absorption: np.ndarray
    scattering: np.ndarray
    """Both (substances, bands)."""
    tints: np.ndarray
    """(hues, bands)."""
    misfit: np.ndarray
    """For each band, the variance that the model leaves unexplained, relative to the layer's squared effect."""
    companions: np.ndarray
    """(substances, substances): how much of each row's substance lies with a unit of each column's."""
    held: Held = Held.NOTHING

    @property
    def stained(self) -> bool:
        """Whether the first substance is an even stain."""
        return self.held is not Held.NOTHING

    @property
    def substances(self) -> int:
        return len(self.absorption)

    def only(self, substances: list[int]) -> Layer:
        companions = self.companions[np.ix_(substances, substances)]
        return replace(
            self, absorption=self.absorption[substances], scattering=self.scattering[substances], companions=companions
        )

    def bounded(self, state: np.ndarray) -> np.ndarray:
        """Clips in place."""
        amounts, hues = state[: self.substances], state[self.substances :]
        np.clip(amounts, 0, THICKEST, out=amounts)
        np.clip(hues, -WILDEST_HUE, WILDEST_HUE, out=hues)
        return state


class Optics:
    """Log spectra of paint under these optical depths, in any shape: how they look, and the derivatives of that."""

    def __init__(self, paint: np.ndarray, absorbed: np.ndarray, scattered: np.ndarray) -> None:
        below, lost = from_log(paint), absorbed + scattered
        above, t, depth_squared, share = _kubelka_munk(below, absorbed, scattered)
        clarity = 1 - t * t * depth_squared
        self.look = to_log(above)
        self.per_reflectance = np.exp(-self.look)
        """The derivative of the look by its reflectance."""
        self.transmittance = np.clip(clarity * share * share, 0, 1)
        """The derivative of its reflectance by the paint's: how much of the paint shows."""
        self.by_paint = self.transmittance * (below + DARK) * self.per_reflectance
        by_depth = np.where(depth_squared < THIN, np.float32(-2 / 3), (clarity - t) / depth_squared)
        by_depth *= scattered * (1 + above * below) - lost * (below + above)
        by_lost = -t * (below + above)
        share *= self.per_reflectance
        self.by_absorbed = (by_lost + by_depth * lost) * share
        self.by_scattered = (by_lost + t * (1 + above * below) + by_depth * absorbed) * share


def look_of(paint: np.ndarray, absorbed: np.ndarray, scattered: np.ndarray) -> np.ndarray:
    """`Optics.look` alone."""
    return to_log(_kubelka_munk(from_log(paint), absorbed, scattered)[0])


def thin_slopes(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives of these log spectra by a little absorption, and by a little scattering, laid on top."""
    per_reflectance, reflectance = np.exp(-logs), from_log(logs)
    return -2 * reflectance * per_reflectance, (1 - reflectance) ** 2 * per_reflectance


def _kubelka_munk(below: np.ndarray, absorbed: np.ndarray, scattered: np.ndarray) -> tuple[np.ndarray, ...]:
    """R, t, q² and one over the denominator."""
    lost = absorbed + scattered
    depth_squared = absorbed * (lost + scattered) + 1e-8
    depth = np.sqrt(depth_squared)
    t = np.tanh(depth) / depth
    share = 1 / np.maximum(1 + t * (lost - scattered * below), LEAST_DENOMINATOR)
    return (below + t * (scattered - lost * below)) * share, t, depth_squared, share


class Covered(Optics):
    """(bands, pixels) of paint under a layer, in (substances + hues, pixels) states."""

    def __init__(self, layer: Layer, paint: np.ndarray, state: np.ndarray) -> None:
        amounts, hues = np.split(state, [layer.substances])
        tint = np.exp(layer.tints.T @ hues)
        absorbed, scattered = layer.absorption.T @ amounts * tint, layer.scattering.T @ amounts
        super().__init__(paint, absorbed, scattered)
        self._layer, self._state = layer, state
        self._by_curve = self.by_absorbed * tint, self.by_scattered, self.by_absorbed * absorbed
        by_absorption, by_scattering, by_tint = self._by_curve
        by_amounts = by_absorption * layer.absorption[:, :, None] + by_scattering * layer.scattering[:, :, None]
        self.jacobian = np.concatenate([by_amounts, by_tint * layer.tints[:, :, None]])
        """(substances + hues, bands, pixels): the derivative of the look by the state."""
        effect = np.abs(by_tint) + np.abs(by_scattering * scattered) + OPACITY_MISFIT * (1 - self.transmittance)
        effect *= effect
        self.effect = (effect + effect.mean(axis=0)) / 2
        """The squared size of the change, which the misfit is relative to."""

    def by_curves(self) -> np.ndarray:
        """(curves, bands, pixels): the derivative by the rows of absorption, scattering and tints, in that order."""
        amounts, hues = np.split(self._state[:, None], [self._layer.substances])
        return np.concatenate([size * by for size, by in zip((amounts, amounts, hues), self._by_curve, strict=True)])

    def variance(self, noise: np.ndarray, distrust: np.ndarray | float = 1) -> np.ndarray:
        """Of the measurement, given paint and state. `noise` is the sensor's variance in reflectance.

        The paint's own noise counts as paint. The layer dims it, and the sensor makes up the loss.
        """
        fresh = noise[:, None] * (1.02 - self.transmittance**2) * self.per_reflectance**2
        return fresh + distrust * self._layer.misfit[:, None] * self.effect + 1e-6
