"""Fitting a layer's curves to a sample, by robust Gauss-Newton steps in which each pixel's paint and state are free.

Each pixel gives two equations, both of the form `seen = layer(beneath, state) + noise`:

- *Beneath* is its class of paint, as the donors show it. Deep inside a stain that may be wrong, and the same way for
  many pixels at once, so this counts less with depth.
- *Beneath* is its partner a few steps further out, and the state is what lies on top. This needs no clean paint.
"""

from dataclasses import replace

import numpy as np

from .algebra import diagonal, dot, normal_matrix, predictive_precision, times, transposed_times
from .hypotheses import levels, substance_of
from .layer import HUES, Covered, Held, Layer
from .sample import Explanation, Sample

STEPS = 2
CLASS_SAY, CLASS_DEPTH, PARTNER_DEPTH = 0.3, 6.0, 8.0
"""The weight of the first equation against the second, and the depths at which each fades."""
OWN_FREEDOM, OTHERS_FREEDOM = 18.0, 2.0
"""How much wider than at its level a pixel's amounts may range, in variance."""
LEAST_STEP, LARGEST_STEP = 0.05, 3.0
"""The amounts between a pixel and its partner that are worth fitting."""
TAIL, HEAVIEST = 4.0, 1.5
"""Degrees of freedom of the Student's t by which pixels that misfit count less, and the most that one may count."""
PENALTIES = {"absorption": (2, 10), "scattering": (10, 300), "tints": (100, 300)}
"""On each curve's size and its bending. A veil, or a drift of colour, needs more evidence than a stain."""
LONGEST_MOVE, WIDEST_MOVE = 0.3, 1.0
"""The trust region of one step: for a curve, and for the paint."""
MISFITS = (0.005**2, 0.3**2)
STRONGEST_TINT = 0.2
"""RMS. A wider drift is two substances."""
FEWEST_PIXELS = 3
SETBACK = 0.5
"""The mean evidence that a round may lose. It does not count the partners, so a little loss is no fault."""


def fitted(layer: Layer, found: Explanation, sample: Sample, rounds: int) -> tuple[Layer, Explanation]:
    """The layer after at most this many rounds, and how it explains the sample. `found` is how it did at first.

    The steps cannot see that an opaque layer predicts more sharply than a clear one, so the evidence judges them.
    """
    for _ in range(rounds):
        trial = _improved(layer, found, sample)
        after = sample.explained(trial)
        gain = np.mean(after.evidence - found.evidence)
        if gain < -SETBACK:
            break
        layer, found = trial, after
    return layer, found


def _improved(layer: Layer, found: Explanation, sample: Sample) -> Layer:
    own, strange = substance_of(found.level), found.paint == len(sample.palette.shares) - 1
    if np.count_nonzero((own >= 0) & ~strange) < FEWEST_PIXELS:
        return layer
    equations = _by_class(layer, sample, found, (own >= 0) & ~strange), _by_partner(layer, sample, found)
    seen, beneath, covariance, mean, variance, say, own = (
        np.ascontiguousarray(np.concatenate(parts, axis=-1), np.float32) for parts in zip(*equations, strict=True)
    )
    paint, state = beneath, mean
    loose = np.ones(2 * layer.substances + HUES, bool)
    loose[[0, *range(-HUES, 0)]], loose[layer.substances] = layer.held is not Held.COLOUR, not layer.stained
    for done in range(1 + STEPS):
        covered = Covered(layer, paint, state)
        noise = covered.variance(sample.palette.noise)
        precision, _ = predictive_precision(covariance, covered.by_paint, covered.jacobian, variance, noise)
        residual = seen - covered.look + covered.by_paint * (paint - beneath)
        residual += transposed_times(covered.jacobian, state - mean)
        pull = times(precision, residual)
        weights = say * np.minimum((TAIL + len(seen)) / (TAIL + np.abs(dot(pull, residual))), HEAVIEST)
        if done:  # The first pass only settles the pixels.
            slopes = covered.by_curves()
            curves = np.vstack([layer.absorption, layer.scattering, layer.tints])
            step = _step(curves, slopes, precision, pull, weights, _penalty(layer, sample), loose)
            # MacKay's fixed point for a variance, held near its present value by a few imagined pixels.
            held = 3 / (layer.misfit + 1e-4)
            excess = (pull**2 * covered.effect @ weights + held) / (diagonal(precision) * covered.effect @ say + held)
            absorption, scattering, tints = np.split(curves + step, [layer.substances, 2 * layer.substances])
            misfit = np.clip(layer.misfit * excess.clip(1 / 3, 3), *MISFITS)
            layer = replace(
                layer, absorption=absorption.clip(0), scattering=scattering.clip(0), tints=tints, misfit=misfit
            )
            pull = times(precision, residual - np.einsum("cdn,cd->dn", slopes, step))
        paint = beneath + times(covariance, covered.by_paint * pull).clip(-WIDEST_MOVE, WIDEST_MOVE)
        state = layer.bounded(mean + variance * times(covered.jacobian, pull))

    amounts, hues = np.split(state, [layer.substances])
    known = np.array([dot(slope, times(precision, slope)) @ say for slope in covered.jacobian[layer.substances :]])
    members = (own == np.arange(layer.substances)[:, None]) * weights
    companions = amounts @ members.T / ((np.minimum(amounts, 1) * members).sum(axis=1) + 1)
    if layer.held is Held.COLOUR:
        return in_unit_amounts(replace(layer, companions=companions))
    # The hues are standard normal, so their mean goes into the absorption and their spread into the tints.
    centre, spread = hues @ weights / (known + 10), np.sqrt(np.clip((hues**2 @ weights + 1) / (known + 1), 0.5, 2))
    tints = layer.tints * spread[:, None]
    tints /= np.maximum(1, np.sqrt(np.mean(tints**2, axis=1, keepdims=True)) / STRONGEST_TINT)
    absorption = layer.absorption * np.exp(centre.clip(-1, 1) @ layer.tints)
    return in_unit_amounts(replace(layer, absorption=absorption, tints=tints, companions=companions))


def in_unit_amounts(layer: Layer) -> Layer:
    depth = (2 * layer.absorption + layer.scattering).max(axis=1, keepdims=True) + 1e-6
    return replace(layer, absorption=layer.absorption / depth, scattering=layer.scattering / depth)


def _by_class(layer: Layer, sample: Sample, found: Explanation, used: np.ndarray) -> list[np.ndarray]:
    """Seen, beneath and its covariance, the state's mean and variance, the weight, and the main substance."""
    own = substance_of(found.level)
    mean, variance = (part.take(found.level, 1) for part in levels(layer))
    variance[: layer.substances] *= np.where(own == np.arange(layer.substances)[:, None], OWN_FREEDOM, OTHERS_FREEDOM)
    say = CLASS_SAY / (1 + (sample.depth / CLASS_DEPTH) ** 2)
    covariance = sample.palette.covariances.take(found.paint, 2)
    parts = sample.seen, sample.local_paint(found.paint), covariance, mean, variance, say, own
    return [part.compress(used, -1) for part in parts]


def _by_partner(layer: Layer, sample: Sample, found: Explanation) -> list[np.ndarray]:
    """The same. No substance is the main one, since a step says nothing of what else lies there."""
    covariance, slopes = sample.texture(layer, found), sample.slopes(layer)
    ones = np.ones_like(sample.seen)
    precision, _ = predictive_precision(covariance, ones, slopes, np.ones_like(slopes[:, 0]), 0 * ones)
    steps = times(slopes, times(precision, sample.seen - sample.partners))
    steps *= substance_of(found.level) == np.arange(layer.substances)[:, None]
    mean = np.vstack([steps.clip(0, LARGEST_STEP), np.zeros((HUES, len(sample)))])
    variance = (mean + mean.sum(axis=0) / 10) ** 2
    variance[layer.substances :] = 1
    say = 1 / (1 + (sample.depth / PARTNER_DEPTH) ** 2) ** 2
    parts = sample.seen, sample.partners, covariance, mean, variance, say, np.full(len(sample), -1)
    return [part.compress(mean.sum(axis=0) > LEAST_STEP, -1) for part in parts]


def _penalty(layer: Layer, sample: Sample) -> np.ndarray:
    """The integral of each curve's squared second derivative, by 100 nm, and its size. It may jump at the split."""
    bands = sample.palette.scan.bands
    unit, gaps = np.eye(len(bands.nm)), np.maximum(np.diff(bands.nm), 5)[:, None] / 100
    bends = np.diff(np.diff(unit, axis=0) / gaps, axis=0) / np.sqrt((gaps[1:] + gaps[:-1]) / 2)
    bends = bends[bands.visible[:-2] == bands.visible[2:]]
    size, bending = np.repeat(list(PENALTIES.values()), [layer.substances, layer.substances, HUES], axis=0).T
    return np.kron(np.diag(size), unit) + np.kron(np.diag(bending), bends.T @ bends)


def _step(
    curves: np.ndarray,
    slopes: np.ndarray,
    precision: np.ndarray,
    pull: np.ndarray,
    weights: np.ndarray,
    penalty: np.ndarray,
    loose: np.ndarray,
) -> np.ndarray:
    """A damped step in the loose curves that keeps absorption and scattering from going negative."""
    hessian = normal_matrix(slopes * np.sqrt(weights), precision) + penalty
    hessian[np.diag_indices_from(hessian)] *= 1.0005
    gradient = np.einsum("cdn,dn->cd", slopes, pull * weights).ravel() - penalty @ curves.ravel()
    lowest = np.vstack([-curves[:-HUES], np.full_like(curves[-HUES:], -np.inf)]).ravel()
    free, step = (lowest < -1e-6) | (gradient > 0), np.zeros(len(gradient))
    free &= np.repeat(loose, curves.shape[1])
    for _ in range(4):  # Hold what crosses its bound, and solve again for the rest.
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], (gradient - hessian @ (step * ~free))[free])
        within, step = step >= lowest, np.maximum(step, lowest)
        if within.all():
            break
        free &= within
    return (step / max(1, np.abs(step).max() / LONGEST_MOVE)).reshape(curves.shape).astype(np.float32)
