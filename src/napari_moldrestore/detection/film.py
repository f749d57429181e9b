"""A quick estimate of one substance of the model's layer, from dabbed pixels and the paint around them.

The restoration fits its substances far more closely, but needs a mask and takes longer than a stroke may.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..model.layer import look_of, thin_slopes
from .features import Features, whitening

PLAIN_CHANGE, MINORITY = 0.01, 0.15
"""A second film is learned if this share of the dabs changes log reflectance by this much the other way."""
TELLING, UNTELLING = 0.5, 0.02
"""Then a neighbour that differs from a dab by less than this share of the usual change has this weight."""
TAIL = 4
"""Degrees of freedom of the misfit's Student distribution: many neighbours are simply another paint."""


@dataclass(frozen=True, eq=False)
class Film:
    """All on the logs of `Features`. An amount of 1 is that of a typical dab."""

    absorption: np.ndarray
    scattering: np.ndarray
    misfits: np.ndarray
    """(examples, bands): how real mold differed from the film, per unit amount. Its changing hue is in here."""
    spread: np.ndarray
    """The covariance of those differences."""

    def over(self, paint: np.ndarray, amount: np.ndarray | float) -> np.ndarray:
        """Paint as it looks under the film."""
        amount = np.asarray(amount, np.float32)[..., None]
        return look_of(paint, amount * self.absorption, amount * self.scattering)

    def slope(self, logs: np.ndarray) -> np.ndarray:
        """How a little more mold would change these spectra."""
        by_absorption, by_scattering = thin_slopes(logs)
        return by_absorption * self.absorption + by_scattering * self.scattering

    def grown_on(self, paint: np.ndarray, thinnest: float, thickest: float, rng: np.random.Generator) -> np.ndarray:
        """Made-up moldy pixels, as varied as the real ones."""
        amount = rng.uniform(thinnest, thickest, len(paint)).astype(np.float32)
        return (
            self.over(paint, amount) + amount[:, None] * self.misfits[rng.integers(len(self.misfits), size=len(paint))]
        )


class Pairs(NamedTuple):
    moldy: np.ndarray
    """(pixels, bands)."""
    around: np.ndarray
    """(pixels, neighbours, bands). The paint under each moldy pixel is taken to be one of these."""
    plausible: np.ndarray
    """(pixels, neighbours) weights."""

    def only(self, chosen: np.ndarray) -> Pairs:
        return Pairs(*(part[chosen] for part in self))


def learn_films(features: Features, pairs: Pairs, dabs: np.ndarray, earlier: list[Film]) -> list[Film]:
    """One film, or two if some dabs darken their surroundings and others lighten them.

    `dabs` numbers each pixel's dab, or is 0. Kinds that differ only in hue share a film, whose misfits cover both.
    """
    # A veil lightens the visible bands most. A pale paint among darker ones is lighter in the last band too.
    changes = pairs.moldy[:, None] - pairs.around
    seen = changes[..., features.visible].mean(axis=2)
    lightened = seen if features.visible[-1] else np.minimum(seen, seen - changes[..., -1])
    change = np.quantile(lightened, 0.5, axis=1, weights=pairs.plausible, method="inverted_cdf")
    for dab in np.unique(dabs[dabs > 0]):
        change[dabs == dab] = np.median(change[dabs == dab])
    sides = change < -PLAIN_CHANGE, change > PLAIN_CHANGE
    if len(earlier) == 1 or (not earlier and min(np.mean(side[dabs > 0]) for side in sides) < MINORITY):
        return [_fitted(features, pairs, earlier[0] if earlier else None)]
    # A neighbour that looks like the dab may well be more of the same spot. It would make the film seem clear.
    telling = lightened * np.sign(change)[:, None] > TELLING * np.abs(change)[:, None]
    pairs = pairs._replace(plausible=pairs.plausible * np.where(telling, 1, UNTELLING))
    if not earlier:
        return [_fitted(features, pairs.only(side), None) for side in sides]
    return [
        _fitted(features, pairs.only(side), film) if side.any() else film
        for side, film in zip(sides, earlier, strict=True)
    ]


def _fitted(features: Features, pairs: Pairs, film: Film | None) -> Film:
    """By expectation-maximisation, from an earlier film if there is one."""
    moldy, around, plausible = pairs
    # At first, as in the papers, only the near infrared says which paint lies beneath.
    spread = film.spread if film else np.diag((0.03 + 0.25 * (1 - np.tanh((features.nm - 760) / 30))) ** 2)
    for _ in range(3):
        to_units = whitening(spread)
        misses = (moldy[:, None] - around) @ to_units
        amounts = np.ones(plausible.shape, np.float32)
        if film:
            effects = (film.over(around, 1.0) - around) @ to_units
            amounts = (_dot(misses, effects) / (_dot(effects, effects) + 1e-6)).clip(0.2, 2)
            misses -= amounts[..., None] * effects
        costs = _dot(misses, misses)
        weights = plausible * (1 + costs.astype(float) / TAIL) ** (-(TAIL + len(spread)) / 4)
        weights = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
        paint, amount, cost = np.einsum("nk,nkd->nd", weights, around), _dot(weights, amounts), _dot(weights, costs)
        trust = 1 / (1 + cost / (np.median(cost) + 1e-6)) ** 2
        amount /= np.median(amount)
        absorption, scattering = _regress(paint, moldy, amount, trust)
        misfits = moldy - Film(absorption, scattering, paint, spread).over(paint, amount)
        spread = (misfits.T * trust) @ misfits.astype(float) / trust.sum() + features.noise
        # Each example is repeated in proportion to its trust.
        chosen = np.searchsorted(np.cumsum(trust) / trust.sum(), np.linspace(0.001, 0.999, 500))
        film = Film(absorption, scattering, (misfits / np.maximum(amount, 0.7)[:, None])[chosen], spread)
    assert film is not None
    return film


def _regress(
    paint: np.ndarray, moldy: np.ndarray, amount: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each band's non-negative absorption and scattering, by least squares on the layer's slopes through its depth."""
    change = (moldy - paint).astype(float)
    # The mean slopes on the way from the paint to the mold, by two-point Gaussian quadrature.
    dims, veils = amount[:, None] * np.mean([thin_slopes(paint + part * change) for part in (0.21, 0.79)], axis=0)
    dd, dv, vv, dc, vc = (
        trust @ product for product in (dims**2, dims * veils, veils**2, dims * change, veils * change)
    )
    dd, vv = 1.003 * dd + 1e-9, 1.003 * vv  # On a single paint the two cannot be told apart: take the smallest.
    absorption, scattering = (dc * vv - vc * dv) / (dd * vv - dv**2), (vc * dd - dc * dv) / (dd * vv - dv**2)
    absorption, scattering = (
        np.where(scattering < 0, dc / dd, absorption),
        np.where(absorption < 0, vc / vv, scattering),
    )
    absorption = absorption.clip(5e-4, 10)
    return absorption.astype(np.float32), (scattering.clip(0, 20)).astype(np.float32)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...d,...d->...", first, second)
